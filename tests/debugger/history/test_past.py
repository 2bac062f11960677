"""Questions to the second machine, which runs the past again."""

import pytest

from msxbench.debugger import Session
from msxbench.debugger.history.past import NEAR


def past_of(session):
    return session._timeline.past


def test_the_instruction_before_a_cycle_with_its_registers(small):
    session = small("ld a,1| ld a,2| ld a,3|done: jr $", "done")
    past, now = past_of(session), session.machine.cycles
    steps = [past.step_before(now - back) for back in (0, 7, 8)]
    assert [(now - step.cycle, step.registers.a) for step in steps] == [(8, 2), (8, 2), (16, 1)]


def test_the_first_instruction_of_history_has_none_before_it(build):
    session = Session(build("jr $"), model="msx1")
    session.step_instruction()
    past = past_of(session)
    assert (past.step_before(1).cycle, past.step_before(0)) == (0, None)


def test_a_recording_is_used_again_until_history_changes(small):
    session = small("nop| nop|done: jr $", "done")
    past, now = past_of(session), session.machine.cycles
    past.step_before(now)
    recording = past._trace
    past.step_before(now - 5)
    assert past._trace is recording
    session.assign("b", 1)
    past.step_before(now - 5)
    assert past._trace is not recording


@pytest.mark.parametrize(("cycles", "is_split"), [(NEAR, False), (NEAR + 1, True)])
def test_the_latest_stretch_is_made_short(build, monkeypatch, cycles, is_split):
    monkeypatch.setattr("msxbench.debugger.history.playhead.KEYFRAME_SECONDS", 1000)
    session = Session(build("jr $"), model="msx1")
    session.run_frames(3)
    keyframe, end = next(past_of(session).stretches(cycles))
    assert (keyframe.cycle > 0, end) == (is_split, cycles)


def test_a_stretch_ends_before_the_edit_at_its_end(small):
    session = small("ld b,1|done: jr $", "done")
    session.assign("b", 9)
    past = past_of(session)
    keyframe, end = next(past.stretches(session.machine.cycles))
    past.load(keyframe)
    past.run_stretch(end)
    assert past.cpu["b"] == 1


def test_when_sp_was_last_saved_far_from_where_it_is(small):
    session = small("ld sp,0E000h|save: ld (0C000h),sp| nop| ld sp,0D000h|done: jr $", "done")
    past, now = past_of(session), session.machine.cycles
    saved = now - 11 - 5 - 22
    assert past.last_saving_of_sp(now, 0xD000, 0xFFF) == saved
    assert past.last_saving_of_sp(now, 0xD000, 0x1000) != saved


def test_a_stretch_that_is_short_already_is_not_run(small):
    session = small("jr $")
    session.run_frames(3)
    session.assign("b", 1)  # which makes a keyframe
    session.step_over()
    next(past_of(session).stretches(session.machine.cycles))
    assert past_of(session).cpu.time == 0
