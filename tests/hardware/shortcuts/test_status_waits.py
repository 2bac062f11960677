"""Loops that wait for the V9938 are skipped, and leave the state of running every iteration."""

from itertools import pairwise

import pytest

from msxbench import Machine
from msxbench.analysis.profile import Profile
from msxbench.msx.timing import FRAME_CYCLES
from tests.hardware.shortcuts.test_exactness import run_plainly
from tests.sources import cartridge, lines

SELECT_2 = "ld a,2 | di | out (0x99),a | ld a,0x8F | out (0x99),a"
SELECT_0 = "ld a,0 | out (0x99),a | ld a,0x8F | ei | out (0x99),a"
WAITS = {
    "rrca": f"{SELECT_2} | wait: | in a,(0x99) | rrca | jp c,wait | {SELECT_0}",
    "rra": f"{SELECT_2} | wait: | in a,(0x99) | rra | jr c,wait | {SELECT_0}",
    "bit": f"{SELECT_2} | wait: | in a,(0x99) | bit 0,a | jr nz,wait | {SELECT_0}",
    "selects each time": f"wait: | {SELECT_2} | in a,(0x99) | rra | {SELECT_0} | jr c,wait",
    "through c": f"wait: | ld c,0x99 | {SELECT_2} | in b,(c) | xor a | out (c),a | ld a,0x8F"
    " | out (c),a | ei | ld a,b | and 1 | jp nz,wait",
    "routine": "wait: | call status | and 1 | jr nz,wait | ret | status:"
    f" | {SELECT_2} | in a,(0x99) | push af | {SELECT_0} | pop af",
    "other af": f"wait: | {SELECT_2} | in a,(0x99) | ex af,af' | {SELECT_0} | ex af,af'"
    " | rrca | ret nc | jr wait",
    "keeps hl": f"wait: | push hl | {SELECT_2} | in a,(0x99) | ld l,a | {SELECT_0} | bit 0,l"
    " | pop hl | jr nz,wait",
    "with a mask": f"ld e,1 | {SELECT_2} | wait: | in a,(0x99) | and e | jr nz,wait | {SELECT_0}",
    "vertical retrace": f"{SELECT_2} | wait: | in a,(0x99) | rlca | rlca | jr nc,wait"
    " | again: | in a,(0x99) | and 0x40 | jr nz,again | " + SELECT_0,
}
NOT_WAITS = {
    "counts": f"{SELECT_2} | wait: | inc de | in a,(0x99) | rrca | jr c,wait | {SELECT_0}",
    "swaps": f"{SELECT_2} | wait: | ld a,d | ld d,e | ld e,a | in a,(0x99) | rrca | jr c,wait"
    f" | {SELECT_0}",
    "swaps af": f"{SELECT_2} | wait: | ex af,af' | in a,(0x99) | rrca | jr c,wait | {SELECT_0}",
    "slower in hr": f"{SELECT_2} | wait: | in a,(0x99) | bit 5,a | jr z,on | nop | on:"
    f" | rrca | jr c,wait | {SELECT_0}",
    "counts in memory": f"ld hl,0xC001 | {SELECT_2} | wait: | in a,(0x99) | inc (hl) | rrca"
    f" | jr c,wait | {SELECT_0}",
    "gathers hr": f"{SELECT_2} | ld e,0 | wait: | in a,(0x99) | ld d,a | or e | ld e,a | bit 0,d"
    f" | jr nz,wait | {SELECT_0}",
    "reads r": f"{SELECT_2} | wait: | ld a,r | ld e,a | in a,(0x99) | rrca | jr c,wait"
    f" | {SELECT_0}",
    "adds the last count": f"ld e,b | {SELECT_2} | wait: | in a,(0x99) | ld b,a | ld a,d | add a,e"
    f" | ld d,a | bit 0,b | jr nz,wait | {SELECT_0}",
    "writes vram": f"{SELECT_2} | wait: | in a,(0x99) | out (0x98),a | rrca | jr c,wait"
    f" | {SELECT_0}",
    "waits for hr": f"{SELECT_2} | wait: | in a,(0x99) | and 0x20 | jr z,wait | {SELECT_0}",
    "sets the border": f"{SELECT_2} | wait: | in a,(0x99) | out (0x99),a | ld b,a | ld a,0x87"
    f" | out (0x99),a | bit 0,b | jr nz,wait | {SELECT_0}",
}


def drawing(wait):
    """Fills of changing heights in screen 5, with this routine between them."""
    return cartridge(
        lines(f"""
        ld a,5 | call 0x5F | ld de,0x1234
        next: | ld a,(0xC000) | add a,7 | and 63 | ld (0xC000),a | inc a | ld b,a
        di | ld a,b | out (0x99),a | ld a,0x80+42 | out (0x99),a
        ld a,0xC0 | out (0x99),a | ld a,0x80+46 | out (0x99),a | ei
        call finish | jr next
        finish: | {wait} | ret
        """)
    )


@pytest.mark.parametrize("name", WAITS | NOT_WAITS)
def test_the_state_is_exact_wherever_the_run_stops(name):
    program = drawing((WAITS | NOT_WAITS)[name])
    fast, plain = Machine(program, model="msx2"), Machine(program, model="msx2")
    for machine in fast, plain:
        machine.run_until("next")
    for step in range(80):
        until = fast.cycles + 50 + step * 397 % 2900
        fast.board.cpu.run(until)
        run_plainly(plain.board, until)
        assert fast.board.cpu.save() == plain.board.cpu.save()
    assert fast.snapshot().state == plain.snapshot().state


@pytest.mark.parametrize("name", WAITS)
def test_most_of_a_wait_is_skipped(name):
    machine = Machine(drawing(WAITS[name]), model="msx2")
    machine.run_frames(30)
    before = machine.board.cpu.waited
    machine.run_frames(10)
    assert machine.board.cpu.waited - before > 8 * FRAME_CYCLES[60]


def test_a_breakpoint_in_the_loop_sees_every_iteration():
    machine = Machine(drawing(WAITS["rrca"]), model="msx2")
    machine.run_frames(60)
    times = []
    for _ in range(40):
        machine.run_until(machine.program.symbols["wait"] + 2)
        times.append(machine.cycles)
    assert [b - a for a, b in pairwise(times)].count(28) > 30


@pytest.mark.parametrize("name", ["rrca", "routine"])
def test_a_profile_is_the_same_whether_or_not_a_wait_is_skipped(name):
    results = []
    for skips in True, False:
        machine = Machine(drawing(WAITS[name]), model="msx2")
        machine.run_frames(30)
        if not skips:
            machine.board.traps.skip_waits.hold_off()
        with Profile(machine) as profile:
            machine.run_frames(4)
        results.append(profile.routines)
    assert results[0] == results[1]
