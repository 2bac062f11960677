"""Frames that are missed, and loops that never end."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.flow.pace import Pace
from tests.analysis.checks.running import checker_of, found, holds, line_of, part
from tests.analysis.mistakes import BURN, IDLE
from tests.sources import cartridge, lines

CHECKS = [Pace]


def machine_for(text, model="msx1"):
    return Machine(cartridge(lines(f"{text} | {IDLE} | {BURN}")), model=model)


def overruns(*missed):
    """A main loop whose turns miss so many frames each. `burn` counts about 1,950 in a frame."""
    counts = ",".join(str(1950 * frames + 700) for frames in missed)
    text = (
        "ld hl,counts | again: | ei | halt | ld c,(hl) | inc hl | ld b,(hl) | inc hl | ld a,b | "
        f"or c | jr z,idle | call burn | jr again | counts: | dw {counts},0"
    )
    machine = machine_for(text)
    with checker_of(CHECKS, machine) as checker:
        machine.advance(sum(missed) + len(missed) + 6, picture=False)
    return [(finding.message.partition(":")[0], finding.count) for finding in checker.findings]


@pytest.mark.parametrize(
    ("missed", "words", "count"),
    [
        ((0, 0), None, 0),
        ((1,), "a frame", 1),
        ((2, 0, 1), "2 frames", 3),
        ((8,), "8 frames", 8),
        ((9,), None, 0),  # loading, unless it comes again at once
        ((9, 0, 9), None, 0),
        ((9, 9), "9 frames", 9),
    ],
)
def test_missed_frames_are_counted(missed, words, count):
    assert overruns(*missed) == ([(f"the main loop misses {words}", count)] if words else [])


def test_the_pace_is_saved_and_loaded():
    with checker_of(CHECKS, machine_for("nop")) as checker:
        pace = next(check for check in checker.checks if type(check) is Pace)
        assert pace.save() == {"waited_at": 0, "missed": [0, 0]}
        state = {"waited_at": 0xFFFFFFFF, "missed": [0xFFFFFFFF, 2]}
        pace.load(state)
        assert pace.save() == state
        for damage in {"waited_at": 1 << 32}, {"missed": [0, 1 << 32]}:
            with pytest.raises(ValueError, match=str(1 << 32)):
                pace.load(state | damage)


@pytest.mark.parametrize(("frames_before", "count"), [(0, 1), (4, 0)])
def test_hangs_are_reported_from_now_on_unless_the_program_has_ended(frames_before, count):
    machine = machine_for("di | jr $")
    with checker_of(CHECKS, machine) as checker:
        machine.advance(frames_before, picture=False)
        checker.report_hangs()
        machine.advance(5, picture=False)
    assert [(f.name, f.count) for f in checker.findings] == [("di-halt", 1)] * count


def test_frames_count_only_between_two_waits_in_one_place_with_the_display_on():
    def count(text):
        return len(found(CHECKS, f"{text} || {BURN}", 10))

    slow = "ld bc,2650 | call burn"
    hook = "di | ld hl,tick | ld (0xFDA0),hl | ld a,0xC3 | ld (0xFD9F),a | jr idle | tick:"
    holds(count, {
        f"again: | ei | halt | {slow} | jr again": 1, f"ei | halt | {slow} | halt": 0,
        f"call 0x41 | again: | ei | halt | {slow} | jr again": 0,
        f"call wait | {slow} | push af | call wait | jr idle | wait: | ei | halt | ret": 0,
        f"{hook} | ld hl,0xC000 | inc (hl) | bit 0,(hl) | ret z | {slow} | ret": 1,
    })  # fmt: skip


def test_a_loop_that_tests_what_cannot_change_is_a_hang():
    text = "di | nop | wait: | ld a,(0xC000) | or a | jr nz,wait"
    assert [(line_of(one), one.count) for one in found(CHECKS, text)] == [("ld a,(0xC000)", 1)]
    assert found(CHECKS, "di | wait: | or a | jr c,idle | jr wait") == []


def test_the_start_of_a_handler_is_no_missed_frame_and_the_display_off_ends_a_count():
    def missed(cycles, is_in_handler, r1=0xE0):
        machine = machine_for("di | again: | inc de | jr again")
        pace = part(checker_of(CHECKS, machine), Pace)
        machine.advance(3, picture=False)
        assert pace.save()["missed"] == [1, 0]
        pace.inspector.interrupt_time = machine.cycles - cycles
        pace.inspector.in_interrupt = lambda: is_in_handler
        machine.board.vdp.write_control(r1)
        machine.board.vdp.write_control(0x81)
        pace.end_of_frame()
        return pace.save()["missed"][0]

    holds(missed, {(10_000, True): 1, (10_001, True): 2, (0, False): 2, (0, False, 0xA0): 0})


def test_a_halt_is_known_by_its_address_and_its_stack_and_a_plain_end_is_no_hang():
    machine = machine_for("ld sp,0xE000")
    pace = part(checker_of(CHECKS, machine), Pace)
    machine.advance(3, picture=False)
    assert pace.save()["waited_at"] == 0x4015_E000
    assert found(CHECKS, "di | jr $") == []
