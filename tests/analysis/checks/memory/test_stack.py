"""How far a stack may grow."""

from functools import partial
from types import SimpleNamespace

import pytest

from msxbench import Machine
from msxbench.analysis.checks.flow.halts import DeadHalts
from msxbench.analysis.checks.memory.rom_writes import RomWrites
from msxbench.analysis.checks.memory.stack import StackGrowth
from msxbench.hardware.events import Event
from tests.analysis.checks import running
from tests.analysis.checks.running import (
    checker_of,
    holds,
    line_of,
    machine_for,
    part,
    program_messages,
    without_files,
)
from tests.analysis.mistakes import IDLE
from tests.sources import build, cartridge, lines

CHECKS = [StackGrowth]


messages = partial(program_messages, CHECKS)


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


def said(text, frames=3, classes=(StackGrowth, RomWrites)):
    findings = running.found(list(classes), f"{text} || {AREA.format('stack', 8)}", frames)
    return [(finding.message, line_of(finding)) for finding in findings]


def stacks_after(text, frames=3):
    """The top and the lowest address of each stack but the BIOS's."""
    machine = machine_for(text)
    with checker_of(CHECKS, machine) as checker:
        machine.advance(frames, picture=False)
        return [tuple(pair) for pair in part(checker, StackGrowth).save()["lowest"][1:]]


def test_sp_belongs_to_the_nearest_stack_above_it():
    def stacks(text):
        return stacks_after(f"ld bc,0xC001 | call 0x47 | di | ld sp,0xD000 | {text} | jr $")

    leap = "ld hl,-{} | add hl,sp | ld sp,hl | ei".format
    holds(stacks, {
        "push hl | ld sp,0xD000": [(0xD000, 0xCFFE)],
        "push hl | ld hl,0xCFFE | ld sp,hl": [(0xD000, 0xCFFE)],
        "push hl | ld hl,0xCFFD | ld sp,hl": [(0xD000, 0xCFFE), (0xCFFD, 0xCFFD)],
        "ld hl,0xD001 | ld sp,hl": [(0xD000, 0xD000), (0xD001, 0xD001)],
        "ld hl,0 | ld sp,hl": [(0xD000, 0xD000), (0x10000, 0x10000)],
        "ld sp,0xCFFC | push hl": [(0xD000, 0xD000), (0xCFFC, 0xCFFA)],
        "ld (0xCFFD),a | ld (0xCFFF),a | nop": [(0xD000, 0xCFFF)],
        leap(1024): [(0xD000, 0xCC00)], leap(1025): [(0xD000, 0xD000), (0xCBFF, 0xCBFF)],
        leap(100) + " | di": [(0xD000, 0xD000)],
        leap(6) + " | di | push hl": [(0xD000, 0xCFF8)],
        leap(8) + " | di | push hl": [(0xD000, 0xD000)],
    })  # fmt: skip


def test_no_more_than_64_stacks_are_known():
    loop = "di | ld hl,0xC100 | ld b,99 | again: | inc hl | ld sp,hl | djnz again | jr $"
    assert len(stacks_after(loop)) == 63


def test_a_stack_may_not_be_in_the_work_area_while_the_bios_is_used():
    holds(said, {
        "di | ld sp,0xF381 | push hl | jr $":
            [("the stack is at F380h, in the BIOS work area", "push hl")],
        "di | im 2 | ld sp,0xF381 | push hl | jr $": [],
        "di | ld sp,0xF500 | push hl | jr $":
            [("the stack is at F4FFh, in the BIOS work area", "push hl")],
    })  # fmt: skip


def test_with_a_drive_the_stack_may_be_in_basics_line_buffer():
    machine = machine_for("")
    with checker_of(CHECKS, machine) as checker:
        machine.advance(3, picture=False)
        machine.system.drive, judge = object(), part(checker, StackGrowth)._judge
        is_harmful = [bool(judge(0, at, None, True)) for at in (0xF41E, 0xF41F, 0xF55D, 0xF55E)]
    assert is_harmful == [True, False, False, True]


def test_a_stack_in_rom_is_blamed_at_the_push_or_for_an_interrupt_at_the_load():
    lost = "the stack has left RAM: SP is 7000h"
    holds(said, {
        "di | ld sp,0x7000 | push hl | push de | jr $": [(lost, "push hl")],
        ("ld sp,0x7000 | ei | halt", 4): [(lost, "ld sp,0x7000")],
        "di | ld sp,0xC000 | ld sp,0x7000 | ld sp,0xF000 | jr $": [],
    })  # fmt: skip
    [finding] = running.found(
        [StackGrowth, RomWrites], "di | ld sp,0x7000 | push hl | push de | jr $"
    )
    assert (without_files(finding.stack), finding.count) == (
        ["SP was set at start+1", "at start+4"],
        4,
    )


def test_an_area_is_the_stacks_own_if_sp_is_set_within_two_bytes_of_its_end():
    holds(said, {
        "di | ld sp,top-2 | push hl | jr $": [],
        "di | ld sp,top-3 | push hl | jr $":
            [("the stack has grown from C007h into stack+4 (C006h)", "push hl")],
        "di | ld sp,top+2 | push hl | push de | jr $":
            [("the stack has grown from C00Ch into stack+7 (C009h)", "push de")],
    })  # fmt: skip


def test_a_stack_that_has_overflowed_goes_on_doing_damage_as_it_grows():
    def names(later):
        text = f"ld sp,top+60 | ld b,31 | more: | push hl | djnz more | ld sp,0xF300 | {later}"
        text = text.format(wait="ld b,4 | wait: | ei | halt | djnz wait | di")
        findings = running.found(
            [StackGrowth, DeadHalts], f"{text} || {AREA.format('stack', 8)}", 9
        )
        return [finding.name for finding in findings]

    holds(names, {
        "di | halt": ["stack-overflow"], "{wait} | halt": ["stack-overflow", "di-halt"],
        "{wait} | ld hl,top-2 | ld sp,hl | push hl | halt": ["stack-overflow"],
    })  # fmt: skip


def test_a_byte_under_the_stack_is_a_variable_only_if_it_is_used_as_one():
    def count(before, after):
        text = f"di | ld a,3 | {before} | ld sp,0xC100 | push af | {after} | jr $"
        return len(said(text, 4))

    def fill(size):
        return f"ld hl,0xC0FF | ld b,{size} | fill: | ld (hl),a | dec hl | djnz fill"

    def as_stack(times):
        return f"ld b,{times} | again: | pop af | push af | djnz again | ld a,(0xC0FF)"

    assign, read = "ld (0xC0FF),a", "ld a,(0xC0FF)"
    holds(count, {
        (assign, read): 1, (assign, "ld hl,0xC0FF | ld a,(hl)"): 0, (assign, "pop af | push af"): 0,
        (assign, "inc sp | ld hl,0xC0FF | ld a,(hl)"): 0,
        (assign, "pop af | ld hl,0xC0FF | ld a,(hl)"): 1,
        (assign, f"pop af | push af | {read}"): 1,
        (assign, as_stack(249)): 1, (assign, as_stack(250)): 0,
        (fill(7), read): 1, (fill(8), read): 0, (fill(8) + " | inc a | ld (0xC0F8),a", read): 1,
        ("ld sp,0xC102 | push af | push af", read): 0,
    })  # fmt: skip


def test_the_reader_of_an_overwritten_variable_is_named():
    text = "di | ld (0xC0FE),hl | ld sp,0xC100 | push af | ld hl,(0xC0FE) | ld hl,(0xC0FE) | jr $"
    [finding] = running.found(CHECKS, text)
    assert (without_files(finding.stack), finding.count) == (
        ["what it left there is read at start+8", "at start+7"],
        1,
    )


def test_a_loaded_state_guards_its_stacks_and_none_begins_one_at_sp():
    machine = machine_for("|| deep: | di | ld hl,0xD000 | ld sp,hl | push hl | jr $")
    machine.advance(3, picture=False)
    with checker_of(CHECKS, machine) as checker:
        stacks, sp = part(checker, StackGrowth), machine.registers.sp
        assert stacks.save() == {"lowest": [[sp, sp]], "over": []}
        stacks.load({"lowest": [[0xD100, 0xD000]], "over": []})
        machine.board.cpu["pc"] = machine.program.symbols["deep"]
        machine.advance(4, picture=False)
        assert stacks.save()["lowest"] == [[0xD100, 0xCFFE]]


def test_a_program_in_ram_has_its_loads_of_sp_watched_too():
    text = "org 0xC000-7 | db 0xFE | dw start,last,start | start: | di | ld sp,0xF381 | push hl"
    program = build(lines(f"{text} | jr $ | last: | nop"))
    assert messages(program, 8) == ["the stack is at F380h, in the BIOS work area"]


def test_only_a_push_with_no_call_and_no_interrupt_fills_memory():
    def count(code):
        return len(running.found(CHECKS, f"{code} | jr $ || {AREA.format('area', 8)}"))

    holds(count, {
        f"di | ld sp,top | {pushes(5)} nop": 0, f"ei | nop | ld sp,top | {pushes(5)} nop": 1,
        f"di | ld sp,top | call on | on: | {pushes(4)} nop": 1,
    })  # fmt: skip


def test_watches_are_taken_off_where_they_have_no_more_to_tell():
    text = "di | ld (0xC0FF),a | ld sp,0xC100 | push af | pop af | push af | ld (0xC0FF),a"
    machine = machine_for(f"{text} | ld (0xE000),sp | borrow: | ld sp,0xD000 | jr $")
    with checker_of(CHECKS, machine) as checker:
        machine.advance(3, picture=False)
        stacks, windows = part(checker, StackGrowth), machine.board.slots.windows
        assert [at for at in range(0xF0, 0x104) if stacks._guard.looks_at(windows[6], at)] == [
            *range(0xF6, 0xFE)
        ]
        assert not stacks._suspect_reads.looks_at(windows[6], 0xFF)
        assert not stacks._suspect_writes.looks_at(windows[6], 0xFF)
        assert not stacks._loads.looks_at(windows[2], machine.program.symbols["borrow"] - 0x4000)


def test_a_backtrace_ends_at_the_top_of_a_stack_that_the_program_has_set():
    text = "call on | on: | pop hl | ld (0xD000),hl | ld sp,0xD000 | ld (5),a"
    [finding] = running.found([StackGrowth, RomWrites], f"di | {text} | jr $")
    assert len(finding.stack) == 1


def test_code_that_a_drive_loads_has_its_loads_of_sp_watched():
    machine = machine_for("")
    machine.system.drive = SimpleNamespace(on_load=Event())
    stacks = part(checker_of(CHECKS, machine), StackGrowth)
    machine.memory[0xD000:0xD004] = b"\x31\0\xf9\x31"
    machine.system.drive.on_load.emit("A.BIN", 0, 0xD000, 3)
    bank = machine.board.slots.windows[6]
    assert [at for at in range(0xFF0, 0x1010) if stacks._loads.looks_at(bank, at)] == [
        0x1000,
        0x1002,
    ]
