"""What a loop waits for, and whether that can still come."""

from unittest.mock import patch

import numpy as np

from msxbench.analysis.checks.flow import stuck
from msxbench.analysis.checks.flow.stuck import find_wait, is_for_ever
from tests.analysis.checks.interrupts.cases import register
from tests.analysis.checks.interrupts.sampling import CLEAR, OWN, SAVING, at_go, twin_of
from tests.analysis.checks.running import holds

FLAG, X, Y = 0xC004, 0xC006, 0xC007
WAIT = "again: | ld a,(flag) | or a | jr z,again"


def waiting(main, tick="nop", **options):
    machine = at_go(main, SAVING(tick), start=f"{CLEAR} | {OWN}", **options)
    twin = twin_of(machine)
    return twin, find_wait(twin), machine.registers.pc


def test_a_wait_is_a_small_loop_with_a_way_out_that_reads_ram_or_the_status():
    def wait(main, model="msx1"):
        _, found, go = waiting(main, model=model)
        return found and (
            found.test - go,
            found.variables,
            [one.address - go for one in found.exits],
        )

    loop = "again: | {} | ld a,(flag) | or a | jr z,again".format
    status = "again: | in a,(0x99) | and 0x20 | jr z,again"
    holds(wait, {
        WAIT: (0, [FLAG], [6]), f"di | {WAIT}": None, "again: | ld a,(flag) | jr again": None,
        loop("ld hl,(count)"): (3, [FLAG, 0xC000, 0xC001], [9]),
        loop("ld a,(0x4000) | push af | pop af"): (5, [FLAG], [11]),
        loop("ld a,(0)"): (3, [FLAG], [9]), loop("out (0x98),a"): None, loop("in a,(0xA9)"): None,
        loop("nop | " * 117): (117, [FLAG], [123]), loop("nop | " * 118): None,
        f"di | {status}": (1, [], [7]), status: None,
        (f"di | {register(15, 1)} | {register(1, 0xC0)} | ei | {status}", "msx2"): (18, [], [24]),
        "again: | ld a,(flag) | or a | jr nz,idle | ld a,(x) | jr again": (0, [FLAG, X], [11]),
        "call again | nop | again: | ld a,(flag) | or a | ret nz | jr again": (4, [FLAG], [3]),
        "again: | ld a,(flag) | or a | call nz,idle | jr again": None,
        "again: | ld a,(flag) | or a | jp z,on | ds 61,0 | on: | jr again": None,
        "again: | ld a,(flag) | or a | jp z,on | ds 62,0 | on: | jr again": (0, [FLAG], [7]),
        "xor a | again: | or a | jr z,again": None,
    })  # fmt: skip


def test_a_branch_of_the_handler_is_known_with_the_bytes_that_decide_it():
    def tested(code):
        _, wait, _ = waiting(WAIT, f"ld hl,y | ld b,0 | {code} | jr z,on | nop | on:")
        return [sorted(branch.tested) for branch in wait.branches]

    holds(tested, {
        "ld a,(x) | or a": [[X]], "ld a,(x) | cp (hl)": [[X, Y]], "bit 0,(hl)": [[Y]],
        "ld a,(x) | and 1 | or a": [[X]], "ld a,(x) | and 1 | and 1 | or a": [[]],
        "ld a,(x) | cp b": [[]], "ld a,(x) | in a,(0) | inc a": [[]],
        "ld a,(x) | jr $+2 | or a": [[]],
        "xor a | ld c,(hl)": [[]],
    })  # fmt: skip
    _, wait, _ = waiting(WAIT, "ld a,(x) | ld a,(0)")
    assert (wait.handler_loads, len(wait.handler)) == ([X, 0], 9)


def test_the_handler_may_yet_set_it_unless_its_way_there_is_shut():
    def may_be_set(tick, *changing):
        twin, wait, _ = waiting(WAIT, tick)
        changed = np.zeros(0x10000, bool)
        changed[list(changing)] = True
        return stuck._may_be_set(twin, wait, changed)

    def locked(code, test="ld a,(x) | or a"):
        return f"{test} | jr z,on | {code} | on:"

    opens = "ld a,(y) | or a | jr z,shut | ld (x),a | shut:"
    holds(may_be_set, {
        "nop": False, "xor a | ld (flag),a": True, "ld hl,0 | ld (flag-1),hl": True,
        "ld hl,0 | ld (flag-2),hl": False, "ld (flag+1),a": False,
        locked("ld (flag),a"): False, (locked("ld (flag),a"), X): True,
        (locked("ld (y),a"), X): False, (locked("ld a,(flag)"), X): False,
        locked("ld (flag),a", "xor a"): True,
        (f"{opens} | {locked('ld (flag),a')}", Y): True,
        f"{opens} | {locked('ld (flag),a')}": False,
        (locked("ld (de),a"), X): True, (locked("jp (hl)"), X): True,
        (locked("ld hl,flag | ld (hl),a"), X): True, (locked("ld hl,y | ld (hl),a"), X): False,
        (locked("ld (hl),a"), X): True, (locked("ld hl,y | inc hl | ld (hl),a"), X): True,
        (locked("inc hl"), X): False,
        ("ld hl,flag | " + locked("ld hl,y | ld (hl),a"), X): True,
        ("ld hl,flag | " + locked("nop"), X): False,
    })  # fmt: skip


def test_a_wait_is_for_ever_if_no_key_and_no_count_ends_it():
    def for_ever(main, tick="nop"):
        twin, wait, _ = waiting(main, tick)
        return is_for_ever(twin, wait)

    halting = WAIT.replace("again:", "again: | halt")
    count = "ld hl,(count) | inc hl | ld (count),hl"
    on_key = "ld a,0x54 | out (0xAA),a | in a,(0xA9) | cp {} | jr nz,on | ld (flag),a | on:".format
    holds(for_ever, {
        halting: True, (halting, on_key(0xFE)): False, (halting, on_key(0x7E)): True,
        (halting, "ld hl,ticks | inc (hl)"): True,
        (halting, f"{count} | ld a,h | cp 9 | jr nz,$+5 | ld (flag),a"): False,
        halting.replace("halt", "halt | inc de"): False,
        "ld b,30 | again: | halt | ld a,(flag) | djnz again": False,
        "di | again: | in a,(0x99) | and 0x20 | jr z,again": True,
    })  # fmt: skip


def test_the_variable_that_is_waited_for_is_the_last_one_before_the_way_out():
    _, wait, go = waiting(
        "again: | halt | ld a,(x) | ld a,(flag) | or a | jr nz,idle | ld a,(y) | jr again"
    )
    assert (wait.test - go, wait.variables) == (4, [FLAG, X, Y])
    _, wait, go = waiting(
        "xor a | again: | halt | jr nz,idle | ld a,(x) | ld a,(y) | or a | jr again"
    )
    assert (wait.test - go, wait.variables) == (7, [Y, X])


def test_a_loop_that_is_left_without_its_variable_changing_is_not_for_ever():
    twin, wait, _ = waiting("ld b,3 | again: | halt | ld a,(flag) | djnz again | jr again")
    start = twin.cpu.time
    assert not is_for_ever(twin, wait) and twin.cpu.time - start < 3 * 71364


def test_what_a_handler_leaves_on_the_stack_is_no_work():
    def is_at_work(offset):
        tick = f"ld a,r | ld (0xE000+{offset}),a"
        twin, wait, _ = waiting(
            "ld sp,0xE000 | again: | halt | ld a,(flag) | or a | jr z,again", tick
        )
        with (
            patch.object(stuck, "_may_be_set", return_value=True),
            patch.object(stuck, "PLACES", ["a"] * 9),
        ):
            return not is_for_ever(twin, wait)

    holds(is_at_work, {-257: True, -256: False, 31: False, 32: True})
