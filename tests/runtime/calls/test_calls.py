"""`Machine.call`, `routine` and `sweep`, against Python's arithmetic and the Z80's timings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msxbench import Machine, RunError
from msxbench.errors import UsageError
from tests.sources import build, cartridge, machine

SOURCE = """
        ei
        halt
        jr start
sum:    add a,b
        ret
count:  ld hl,total
        inc (hl)
        ld a,(hl)
        ret
times:  ld hl,0                 ; longer than a slice for most b
.again: add hl,de
        djnz .again
        ret
next_vram:
        in a,(0x98)
        inc a
        out (0x98),a
        ret
flip:   ld hl,0xD000            ; writes a routine, and runs it
        ld (hl),b
        inc hl
        ld (hl),0xC9
        dec hl
        jp (hl)
outer:  call inner
        ret
inner:  or a
        ret nz
stuck:  jr stuck
waits:  ei
        halt
        ret
        ram
total:  ds 1
        endram
"""


@pytest.fixture(scope="module")
def routines():
    m = machine(SOURCE)
    m.memory["total"] = 10
    return {name: m.routine(name) for name in ("sum", "count", "times", "next_vram", "flip")}


@given(a=st.integers(-128, 255), b=st.integers(0, 255))
def test_registers_flags_and_cycles_come_back(routines, a, b):
    result = routines["sum"](a=a, b=b)
    total = a % 256 + b
    assert (result.a, result.flags.carry, result.cycles) == (total % 256, total > 255, 5 + 11)
    assert result.signed.a == int.from_bytes([total % 256], signed=True)


def test_a_call_keeps_its_changes_and_a_routine_does_not(routines):
    m = machine(SOURCE)
    m.memory["total"] = 10
    assert [m.call("count").a for _ in range(3)] == [11, 12, 13]
    assert [routines["count"]().a for _ in range(3)] == [11, 11, 11]
    assert len({routines["next_vram"]().a for _ in range(3)}) == 1


def test_memory_goes_into_and_out_of_a_routine(routines):
    first = routines["count"](memory={"total": 41})
    second = routines["count"]()
    assert (first.memory["total"], second.memory["total"]) == (42, 11)


def test_a_routine_that_writes_code_is_still_pure(routines):
    inc_a, dec_a = 0x3C, 0x3D
    assert [routines["flip"](a=5, b=op).a for op in (inc_a, dec_a, inc_a)] == [6, 4, 6]


def test_the_game_goes_on_after_a_call():
    m = machine(SOURCE)
    m.run_frames(10)
    before = str(m.registers), m.registers.pc
    m.call("times", b=200, de=3)
    assert (str(m.registers), m.registers.pc) == before
    ticks = m.memory.word("JIFFY")
    m.run_frames(5)
    assert m.memory.word("JIFFY") == ticks + 5


def test_a_sweep_has_an_axis_for_each_register(routines):
    swept = routines["times"].sweep(b=range(1, 256), de=[0, 7, 257])
    b, de = np.meshgrid(range(1, 256), [0, 7, 257], indexing="ij")
    assert np.array_equal(swept.hl, b * de)
    assert np.array_equal(swept.cycles, 11 + b * 12 + (b - 1) * 14 + 9 + 11)


def test_each_call_of_a_sweep_starts_from_the_same_memory(routines):
    assert set(routines["count"].sweep(b=range(100)).a) == {11}


@pytest.mark.parametrize(
    ("registers", "message"),
    [
        ({"hx": 1}, "unknown register 'hx'"),
        ({"a": 256}, "256 does not fit"),
        ({"hl": -32769}, "does not fit"),
        ({"a": 1.5}, "whole number"),
        ({"hl": 1, "h": 2}, "overlap"),
    ],
)
def test_wrong_registers_are_refused(routines, registers, message):
    for call in (
        routines["sum"],
        routines["sum"].sweep,
        lambda **r: machine(SOURCE).call("sum", **r),
    ):
        with pytest.raises(UsageError, match=message):
            call(**registers)


def test_a_routine_that_never_returns_names_its_line_and_callers():
    m = machine(SOURCE)
    outer = m.routine("outer", max_cycles=100_000)
    line = m.program.label_named["stuck"].span.line
    for call in lambda: m.call("outer", a=0), lambda: outer(a=0), lambda: outer.sweep(a=[1, 0]):
        with pytest.raises(RunError, match=rf"(?s)test.asm:{line}: error: 'outer'.*from outer"):
            call()
    assert outer(a=1).cycles == 18 + 5 + 12 + 11


def test_interrupts_stay_off_unless_asked_for():
    m = machine(SOURCE)
    with pytest.raises(RunError, match="waits for an interrupt"):
        m.call("waits")
    assert m.call("waits", interrupts=True).cycles > 0


@pytest.mark.parametrize("origin", [0, 0x100, 0x4000, 0x8000, 0xC000])
def test_a_routine_needs_no_cartridge_around_it(origin):
    m = Machine(build(f"        org {origin}\ndouble: add hl,hl\n        ret\n"))
    assert m.call("double", hl=21).hl == m.routine("double")(hl=21).hl == 42


def test_a_routine_in_the_second_half_of_a_rom_or_another_bank_is_paged_in():
    far = "        jr start\n        ds 0x5000\nfar:    ld a,(table)\n        ret\ntable:  db 7"
    assert machine(far).call("far").a == 7
    banked = "        jr start\n        bank 5, 0x8000\nfar:    ld a,9\n        ret"
    for mapper in "konami", "ascii8", "ascii16":
        m = Machine(cartridge(banked, mapper))
        assert m.call("far").a == m.routine("far")().a == 9


def test_memory_from_an_iterator_is_there_for_every_call_of_a_sweep():
    swept = machine(SOURCE).routine("count").sweep(b=[0] * 5000, memory={"total": iter([7])})
    assert set(swept.a.tolist()) == {8}


@pytest.mark.parametrize(("address", "remedy"), [(0x7000, "paged its bank"), (0xD000, "copied")])
def test_blank_memory_is_not_called(address, remedy):
    m = machine(SOURCE)
    with pytest.raises(UsageError, match=f"no code at .*{remedy}"):
        m.call(address)
    m.replace(address, lambda: {"a": 3})
    assert m.call(address).a == 3


def test_a_result_never_shows_memory_that_a_later_call_has_changed():
    m = machine(SOURCE)
    first = m.call("count", memory={"total": 0})
    assert first.memory["total"] == 1
    assert m.call("count").memory["total"] == 2
    with pytest.raises(UsageError, match="has run on"):
        first.memory["total"]


def test_a_symbol_without_a_bank_is_not_called_in_the_wrong_one(tmp_path):
    source = " ld a,1\n ld h,80h\n call 24h\n ld a,3\n ld (7000h),a\n jr $\n bank 3\n ld a,3\n ret"
    (tmp_path / "a.rom").write_bytes(cartridge(source, "ascii16").data)
    (tmp_path / "a.sym").write_text("three: equ 8000h")
    m = Machine(tmp_path / "a.rom", mapper="ascii16")
    with pytest.raises(UsageError, match="which bank 'three' is in"):
        m.call("three")
    m.run_frames(5)
    assert m.call("three", a=0).a == 3


def test_a_symbol_file_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "a.rom").write_bytes(cartridge(" ret").data)
    (tmp_path / "a.sym").write_text("start: equ 4010h", encoding="utf-16")
    with pytest.raises(UsageError, match=r"no line of a\.sym"):
        Machine(tmp_path / "a.rom").call("start")
