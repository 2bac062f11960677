"""How far a stack may grow."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.memory.stack import StackGrowth
from tests.analysis.checks.running import checker_of
from tests.analysis.mistakes import IDLE
from tests.sources import cartridge, lines

CHECKS = [StackGrowth]


def messages(program, frames=3):
    machine = Machine(program)
    with checker_of(CHECKS, machine, stop=lambda finding: finding.is_fatal) as checker:
        machine.advance(frames, picture=False)
    return [finding.message for finding in checker.findings]


def pushes(count):
    return "push hl | " * count


AREA = "ram | score: | ds 2 | {}: | ds {} | top: | endram"


@pytest.mark.parametrize(
    ("name", "size", "code", "place"),
    [
        ("stack", 8, pushes(4), None),
        ("stack", 8, pushes(5), "C00Ah into score+1 (C001h)"),
        ("stack", 7, pushes(1), "C009h into stack+6 (C008h)"),
        ("area", 8, pushes(5), None),  # filling memory
        ("area", 8, pushes(4) + "call $+3 | ", "C00Ah into score+1 (C001h)"),
    ],
)
def test_a_stack_owns_the_area_that_it_starts_at(name, size, code, place):
    text = f"di | ld sp,top | {code} ld sp,0xF380 | {IDLE} | {AREA.format(name, size)}"
    found = messages(cartridge(lines(text)))
    assert found == ([f"the stack has grown from {place}"] if place else [])


@pytest.mark.parametrize(
    ("load", "count"),
    [
        ("ld sp,0xC004", 1),
        ("ld hl,0xC004 | ld sp,hl", 1),
        ("ld hl,0xC004 | ld (0xE000),hl | ld sp,(0xE000)", 1),
        ("ld (0xE000),sp | ld sp,0xC004", 0),
        ("ld hl,0 | add hl,sp | ld sp,0xC004", 0),
        ("ld (0xE000),sp | " + "nop | " * 20 + "ld sp,0xC004", 0),
        ("ld (0xE000),sp | " + "nop | " * 21 + "ld sp,0xC004", 1),
    ],
)
def test_loading_sp_starts_a_stack_unless_it_was_just_saved(load, count):
    text = f"di | {load} | push hl | ld sp,0xF380 | {IDLE} | {AREA.format('area', 2)}"
    expected = ["the stack has grown from C004h into area+1 (C003h)"] * count
    assert messages(cartridge(lines(text))) == expected


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        ("ld (0xC0FF),a", "ld a,(0xC0FF)", 1),
        ("ld (0xC0FF),a", "ld hl,0xC0FF | ld a,(hl)", 1),
        ("ld (0xC0FF),a", "nop", 0),
        ("ld (0xC0FF),a", "ld (0xC0FF),a | ld a,(0xC0FF)", 0),
        ("nop", "ld a,(0xC0FF)", 0),
    ],
)
def test_an_undeclared_variable_is_one_that_is_read_after_the_stack_took_it(before, after, count):
    text = f"di | ld a,3 | {before} | ld sp,0xC100 | push af | pop af | ld sp,0xF380 | {after}"
    expected = ["the stack has grown over the variable at C0FFh"] * count
    assert messages(cartridge(lines(f"{text} | {IDLE}"))) == expected


def test_the_depth_of_each_stack_is_saved_and_loaded():
    machine = Machine(cartridge(lines(f"di | ld sp,0xD000 | {pushes(3)} ld sp,0 | jr $")))
    with checker_of(CHECKS, machine) as checker:
        machine.advance(3, picture=False)
        stacks = next(check for check in checker.checks if type(check) is StackGrowth)
        assert stacks.save()["lowest"][1:] == [[0xD000, 0xCFFA], [0x10000, 0x10000]]
        state = {"lowest": [[0x10000, 0x10000], [0xE000, 0xDF00]], "over": [0xE000]}
        stacks.load(state)
        assert stacks.save() == state
        for pair in [0x10001, 0], [0, 0x10001]:
            with pytest.raises(ValueError, match="65537"):
                stacks.load({"lowest": [pair], "over": []})
