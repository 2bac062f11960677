"""Which inputs `assert_same` tries, and what it says of the first that differs."""

import numpy as np
import pytest
from hypothesis import strategies as st

from msxbench import Machine
from msxbench.datatypes import VOID, Signature
from msxbench.errors import UnknownName, UsageError
from msxbench.testing import assert_same, same
from tests.runtime.declared import BOOL, FLOAT, INT8, POINT, POINTER, UINT16, declaring
from tests.sources import cartridge, lines

VARIABLES = lines("ram | one: | ds 1 | two: | ds 2 | many: | ds 10 | endram")


def pair(old, new, header="", **declared):
    """The header is above the new one, and the declarations of C are for both."""
    source = f"{VARIABLES}\n jr $\nold:\n{lines(old)}\n ret\n{header}\nnew:\n{lines(new)}\n ret"
    program = cartridge(source)
    if signature := declared.pop("signature", None):
        program = declaring(program, old=signature, new=signature, **declared)
    m = Machine(program, contracts=False)
    return m.routine("old"), m.routine("new")


def failure(routines, *arguments, **inputs):
    with pytest.raises(AssertionError) as caught:
        assert_same(*routines, *arguments, **inputs)
    assert caught.traceback[-1].ishidden(caught)
    return str(caught.value).removeprefix("old and new differ").split("\n  ")


@pytest.fixture(autouse=True)
def few_examples(monkeypatch):
    monkeypatch.setattr(same, "EXAMPLES", 20)


@pytest.fixture
def tried(monkeypatch):
    """The inputs, of which none is run."""
    values = []
    monkeypatch.setattr(same._Pair, "differences", lambda self, given: values.append(given))
    return values


def test_the_header_gives_every_value_of_each_input(tried):
    assert_same(*pair("", "", "; in: b, carry\n; clobbers: af"))
    assert tried == [(b, carry) for b in range(256) for carry in (0, 1)]


def test_small_values_are_tried_first_and_a_name_or_a_number_is_one_value(tried):
    assert_same(*pair("", ""), outputs=[], a=np.array([2, -1, 1, 0]), hl="two", b=3)
    assert tried == [(a, "two", 3) for a in (0, 1, -1, 2)]


def test_beyond_a_limit_hypothesis_chooses_the_inputs(tried, monkeypatch):
    monkeypatch.setattr(same, "FEW", 6)
    routines = pair("", "")
    assert_same(*routines, outputs=[], a=range(3), b=range(2))
    assert tried == [(a, b) for a in range(3) for b in range(2)]
    tried.clear()
    assert_same(*routines, outputs=[], a=range(5, 8), b=range(0, 4, 2), c=[-2, 1])
    assert tried[0] == (5, 0, 1)
    assert set(tried) == {(a, b, c) for a in (5, 6, 7) for b in (0, 2) for c in (1, -2)}
    first = tried.copy()
    assert_same(*routines, outputs=[], a=range(5, 8), b=range(0, 4, 2), c=[-2, 1])
    assert tried == first * 2


def test_a_difference_among_a_strategys_values_is_shrunk():
    routines = pair("", "res 7,a")
    assert failure(routines, outputs="a", a=st.integers(0, 255)) == [
        " for a=128",
        "a: old 128, new 0",
    ]


def test_the_header_may_name_pairs_halves_and_alternate_registers():
    header = "; in: de\n; out: hl, b, hl'\n; clobbers: af"
    routines = pair(
        "ld hl,1 | ld b,1 | exx | ld hl,1 | exx", "ld hl,2 | ld b,2 | exx | ld hl,2 | exx", header
    )
    names = ["b", "hl", "alt_hl"]
    assert failure(routines) == [" for de=0", *(f"{name}: old 1, new 2" for name in names)]


@pytest.mark.parametrize(("count", "last"), [(8, "many+7: old 1, new 2"), (9, "and 1 more")])
def test_eight_differences_are_shown(count, last):
    fill = "ld hl,many | ld b,{} | ld (hl),{} | inc hl | djnz $-3".format
    routines = pair(fill(count, 1), fill(count, 2))
    found = failure(routines, outputs=[])
    assert (found[:2], found[-1], len(found)) == (["", "many: old 1, new 2"], last, count + 1)
    assert_same(*routines, outputs=[], ignore="many")


@pytest.mark.parametrize(
    ("place", "values", "written"),
    [
        ("one", 5, b"\5"),
        ("two", 5, b"\5\0"),
        ("two", -0x8000, b"\0\x80"),
        ("two", 0xFFFF, b"\xff\xff"),
        ("two", b"ab", b"ab"),
        ("two", range(1), b"\0\0"),
        (0xD000, range(255, 256), b"\xff"),
        (0xD000, range(256, 0, -256), b"\0\1"),
        (0xD000, range(0, 257, 256), b"\0\0"),
    ],
)
def test_a_number_for_a_variable_of_two_bytes_fills_both(place, values, written):
    old, new = pair("xor a", "ld a,1")
    name = place if isinstance(place, str) else "D000h"
    assert failure((old, new), outputs="a", memory={place: values})[0].startswith(f" for {name}=")
    assert list(old.last_call().memory.values()) == [written]


def test_what_cannot_be_compared_is_refused():
    old, new = pair("", "")
    with pytest.raises(UsageError, match=r"takes what machine.routine\(name\) gives, not 'new'"):
        assert_same(old, "new")
    for wrong in {"outputs": ["value"]}, {"outputs": [], "q": []}:
        with pytest.raises(UnknownName, match="unknown register"):
            assert_same(old, new, **wrong)
    for value in 0x10000, -0x8001:
        with pytest.raises(UsageError, match=f"{value} does not fit"):
            assert_same(old, new, outputs=[], memory={"two": value})


def test_the_parameters_of_c_give_every_value_of_their_types(tried):
    routines = pair("", "", signature=Signature({"n": INT8, "on": BOOL}, VOID, 1))
    assert_same(*routines)
    assert (len(tried), tried[:3], tried[-1]) == (512, [(0, 0), (0, 1), (1, 0)], (-128, 1))
    assert max(tried) == (127, 1)
    tried.clear()
    assert_same(*routines, [3], on=1)
    assert tried == [(3, 1)]
    tried.clear()
    assert_same(*pair("", "", signature=Signature({"x": FLOAT}, VOID, 1)))
    assert all(np.isfinite(x) and np.float32(x) == x for (x,) in tried)
    with pytest.raises(UsageError, match="give the arguments, as nothing tells what 'at' may be"):
        assert_same(*pair("", "", signature=Signature({"at": POINT}, VOID, 1)))


def test_the_value_of_a_function_and_what_it_leaves_behind_a_pointer_are_compared():
    signature = Signature({"p": POINTER}, INT8, 1)
    routines = pair(
        "ld a,(two+1) | ld (hl),1", "ld a,-1 | ld (hl),2", signature=signature, two=UINT16
    )
    assert failure(routines, bytearray(1), memory={"two": 0x0300})[1:] == [
        "value: old 3, new -1",
        r"p: old b'\x01', new b'\x02'",
    ]


@pytest.mark.parametrize(("result", "is_same"), [(POINTER, True), (UINT16, False)])
def test_only_a_pointer_may_follow_its_variable_to_another_address(result, is_same):
    def function(gap):
        program = cartridge(
            lines(f"ram | ds {gap} | it: | ds 1 | endram | jr $ | f: | ld de,it | ret")
        )
        return Machine(declaring(program, f=Signature({}, result, 1))).routine("f")

    if is_same:
        assert_same(function(1), function(2))
    else:
        assert failure((function(1), function(2)))[1] == "value: old 49153, new 49154"


def test_what_only_one_sends_to_the_chips_differs_and_can_be_ignored():
    routines = pair("out (10h),a | out (11h),a", "out (11h),a | out (12h),a")
    assert failure(routines, outputs=[], a=5)[1:] == [
        "port 10h: old [5], new nothing",
        "port 12h: old nothing, new [5]",
    ]
    assert failure(routines, outputs=[], a=5, ignore="port 10h")[1:] == [
        "port 12h: old nothing, new [5]"
    ]


def test_a_routine_whose_own_call_fails_is_the_only_difference():
    assert failure(pair("", "di | halt"), outputs=[])[1].startswith("only the new one fails: ")


def test_a_function_is_compared_by_its_value_and_its_registers_but_not_by_a_header():
    signature = Signature({}, INT8, 1)
    routines = pair(
        "xor a | ld hl,one", "xor a | ld hl,two", "; out: hl\n; clobbers: af", signature=signature
    )
    assert_same(*routines)
    assert failure(routines, outputs="hl")[1] == "hl: old 49152, new 49153"
