"""Calling C functions, here written in assembly and given declarations."""

import copy

import numpy as np
import pytest

from msxbench import Machine, RunError
from msxbench.datatypes import BYTE, VOID, CType, Signature
from msxbench.errors import UsageError
from msxbench.runtime.calls import functions
from tests.runtime.declared import BOOL, FLOAT, INT8, POINT, POINTER, UINT16, declaring
from tests.sources import cartridge, lines

SOURCE = lines(
    """ld a,5 | ld (first),a | ld (second),a | main: | jr main
    minus: | sub l | same: | is_set: | same_float: | nothing: | ret
    third: | pop hl | pop de | push de | jp (hl)
    bump: | bump_any: | bump_point: | bump_opaque: | inc (hl) | address: | ex de,hl | ret
    peek: | ld a,(hl) | ret
    stacked: | pop de | pop hl | push hl | push de | inc (hl) | ret
    length: | ld a,-1 | .on: | inc a | inc (hl) | dec (hl) | inc hl | jr nz,.on | ret
    undeclared: | inc a | ret
    bank 4,0x6000 | far: | db 42 | ram | first: | ds 1 | second: | ds 0x1000 | endram"""
)


def pointing(target):
    return Signature({"p": CType("pointer", 2, target=target)}, UINT16, 1)


@pytest.fixture(scope="module")
def program():
    return declaring(
        cartridge(SOURCE, "ascii8"),
        minus=Signature({"x": INT8, "y": INT8}, INT8, 1),
        same=Signature({"x": CType("int", 4)}, CType("int", 4), 1),
        same_float=Signature({"x": FLOAT}, FLOAT, 1),
        is_set=Signature({"x": BYTE}, BOOL, 1),
        nothing=Signature({"x": BOOL}, VOID, 1),
        third=Signature({"x": UINT16, "y": BYTE, "z": BYTE}, UINT16, 1),
        bump=pointing(UINT16),
        bump_any=pointing(VOID),
        bump_point=pointing(POINT),
        bump_opaque=pointing(CType("struct", 0)),
        address=pointing(None),
        peek=Signature({"p": POINTER}, BYTE, 1),
        length=Signature({"p": POINTER}, BYTE, 1),
        stacked=Signature({"p": POINTER, "q": POINTER}, VOID, 0),
    )


@pytest.fixture
def m(program):
    machine = Machine(program, model="msx1")
    machine.run_until("main")
    return machine


@pytest.fixture(params=["call", "routine"])
def call(m, request):
    if request.param == "call":
        return m.call
    return lambda name, *values, **named: m.routine(name)(*values, **named)


def test_values_go_in_and_come_out(m, call):
    sp = m.registers.sp
    assert call("minus", 3, 5).value == call("minus", 3, y=5).value == -2
    assert repr(call("minus", y=1, x=8)) == "<Result value=7 cycles=16>"
    assert call("third", 0, 0x34, 0x12).value == 0x1234
    assert call("same_float", 1.5).value == 1.5
    assert (call("nothing", True).value, call("nothing", True).after) == (None, {})
    assert call("minus", a=9, l=2).a == 7
    assert call("undeclared", a=1).a == 2
    assert m.registers.sp == sp


def test_what_a_pointer_points_to_is_put_on_the_stack_and_read_back(call):
    assert call("bump", [0x1FF, 2]).after == {"p": [0x100, 2]}
    assert call("bump_any", iter([1, 2])).after == {"p": [2, 2]}
    assert call("bump_point", {"x": -2, "y": 300}).after == {"p": {"x": -1, "y": 300}}
    assert call("bump_opaque", b"ab").after == {"p": b"bb"}
    changed = bytearray(b"AB")
    assert call("stacked", changed, [-3]).after == {"p": b"BB", "q": [-3]}
    assert changed == b"BB"
    assert call("length", b"x" * 64).value == 64
    assert (call("address", None).value, call("address", 0x1234).value) == (0, 0x1234)


def test_a_symbol_is_its_address_and_brings_its_bank(call, program):
    assert call("peek", "far").value == 42
    assert call("address", "second").value == program.symbols["second"]
    assert call("stacked", "first", None).memory["first"] == 6


@pytest.mark.parametrize(
    ("name", "values", "named", "message"),
    [
        ("minus", [1], {}, r"^minus\(x, y\) takes 2 arguments, and was given a value$"),
        ("minus", [], {}, "and was given nothing$"),
        ("minus", [1, 2, 3], {}, "given a value, a value, a value$"),
        ("minus", [1, 2], {"y": 1}, "given a value, a value, y$"),
        ("minus", [1, 300], {}, r"'y' of minus\(\)"),
        ("undeclared", [1], {}, "undeclared is not declared"),
        ("address", [[1]], {}, r"the type that 'p' of address\(\) points to is not known"),
        ("bump_opaque", [{}], {}, "is not known; give it bytes"),
        ("peek", ["hello"], {}, r"; for 'p' of peek\(\) give text as bytes"),
    ],
)
def test_wrong_arguments_are_named(call, name, values, named, message):
    with pytest.raises(UsageError, match=message):
        call(name, *values, **named)


def test_what_is_no_function_takes_no_values(m):
    with pytest.raises(TypeError, match="16400 is no C function"):
        m.call(0x4010, 1)
    with pytest.raises(KeyError, match="did you mean 'minus'"):
        m.call("minsu", 1)


def test_arguments_leave_64_bytes_above_the_variables(m, program):
    end = program.symbols["second"] + 0x1000
    m.board.cpu["sp"] = end + 200
    assert m.call("address", bytes(135)).value == end + 64
    with pytest.raises(UsageError, match="take 137 bytes, and the stack has 200 free"):
        m.call("address", bytes(136))
    m.board.cpu["sp"] = end
    assert m.call("address", bytes(63)).value == end - 64
    with pytest.raises(UsageError, match="take 65 bytes, and the stack has 0 free"):
        m.call("address", bytes(64))
    m.board.cpu["sp"] = end - 1
    with pytest.raises(UsageError, match=f"the stack has {end - 1 - program.symbols['second']:,}"):
        m.call("address", bytes(5000))


def test_a_function_makes_room_in_steps_of_64_bytes(m, monkeypatch):
    monkeypatch.setattr(functions, "MOST_VARIANTS", 2)
    address, sp = m.routine("address"), m.registers.sp
    assert [sp - address(bytes(size)).value for size in (0, 63, 64, 128)] == [64, 64, 128, 192]
    assert list(address._by_room) == [192]
    assert address.last_call().routine == "address"


def test_sweeps_have_an_axis_for_each_number_that_is_given_several(m):
    done = m.routine("minus").sweep([127, 0], y=range(-1, 2))
    assert done.value.tolist() == [[-128, 127, 126], [1, 0, -1]]
    assert {name: values.tolist() for name, values in done.inputs.items()} == {
        "x": [[127] * 3, [0] * 3],
        "y": [[-1, 0, 1]] * 2,
    }
    assert m.routine("third").sweep([7], 1, [2, 3]).value.tolist() == [[0x201, 0x301]]
    assert m.routine("same").sweep([0x12345678, 2**32 - 1]).value.tolist() == [
        0x12345678,
        2**32 - 1,
    ]
    assert m.routine("same_float").sweep([-0.5, 3]).value.tolist() == [-0.5, 3]
    assert m.routine("is_set").sweep([0, 1]).value.tolist() == [False, True]
    assert m.routine("nothing").sweep([False, True]).value is None
    assert m.routine("minus").sweep(a=[5, 6], l=1).a.tolist() == [4, 5]


def test_a_sweep_takes_pointers_and_variables(m):
    peek = m.routine("peek")
    assert peek.sweep([9, 8]).value.tolist() == [9]
    assert peek.sweep("far").value.tolist() == [42]
    done = peek.sweep("first", memory={"first": range(3)})
    assert done.value.tolist() == done.inputs["first"].tolist() == [0, 1, 2]
    assert peek.last_call() is None


@pytest.mark.parametrize("values", [[], [[1]], [0.5], np.array([0, 256]), [-129, 0]])
def test_an_axis_has_numbers_of_its_type(m, values):
    with pytest.raises(UsageError, match=r"'x' of minus\(\)"):
        m.routine("minus").sweep(values, 0)


def test_a_new_machine_runs_to_main_if_it_is_in_c_and_keeps_what_was_written(program, monkeypatch):
    assert Machine(program, model="msx1").call("peek", "first").value == 255
    in_c = copy.copy(program)
    in_c.sources = {**program.sources, "MAIN.C": ()}
    m = Machine(in_c, model="msx1")
    m.memory["second"] = 9
    assert [m.routine("peek")(name).value for name in ("first", "second")] == [5, 9]
    assert not m.system.started
    assert [m.call("peek", name).value for name in ("first", "second")] == [5, 9]
    assert m.registers.pc == program.symbols["main"]
    monkeypatch.setattr(functions, "LONGEST_START", 0)
    with pytest.raises(RunError, match=r"never reached main\(\)"):
        Machine(in_c, model="msx1").call("minus", 1, 1)
