"""Running and stopping, and what each of them does to a step that has begun."""

import pytest

from msxbench import Machine, MachineWarning, assemble
from msxbench.debugger import Session, control
from msxbench.errors import MsxbenchError, UsageError
from msxbench.render.screen.picture import draw
from msxbench.replay import MAX_FRAMES, Replay

IDLE = "ei|idle: halt| jr idle"
STUCK = "call stuck| jr $|stuck: di| halt"
# With the display off, it makes the backdrop black, and in mid-picture a new colour each frame.
SPLIT = "call 0041h| ld h,2|on: ei| halt| ld b,1| call paint| ld de,1200|"
SPLIT += (
    ".w: dec de| ld a,d| or e| jr nz,.w| inc h| ld b,h| call paint| jr on|paint: ld c,7| jp 0047h"
)


def test_a_step_that_never_ends_is_cut_short(small):
    session = small(STUCK)
    frame = session.machine.frame
    assert session.step_over(max_frames=2) == ("limit", "it did not end in 2 frames", (), ())
    assert session.machine.frame == frame + 3
    assert str(session.resume(2)) == "nothing stopped it in 2 frames"
    assert session.machine.frame == frame + 5


@pytest.mark.parametrize(
    "act",
    [
        lambda session: session.pause(),
        lambda session: session.run_frames(0),
        lambda session: session.go_to(session.machine.cycles),
        lambda session: session.go_to_frame(1),
        lambda session: session.step_back_instruction(),
        lambda session: session.begin("over-instruction"),
        lambda session: session.adopt(None),
        lambda session: session.step_back(),
    ],
)
def test_anything_else_gives_up_a_step_that_has_begun(small, act):
    session = small(STUCK)
    session.begin("over")
    session.run_frame()
    motion = session._motion
    act(session)
    assert next(motion, "closed") == "closed"


def test_ctrl_c_gives_up_a_step_and_waits_for_an_instruction_only_in_a_long_run(small, monkeypatch):
    session, asked, guard = small(STUCK), [], control.ctrl_c_between_instructions
    monkeypatch.setattr(
        control, "ctrl_c_between_instructions", lambda cpu, on: asked.append(on) or guard(cpu, on)
    )
    session.run_frames(1)
    session.run_frames(2)
    assert asked == [False, True]

    def interrupted():
        raise KeyboardInterrupt

    session.run_frame = interrupted
    with pytest.raises(KeyboardInterrupt):
        session.step_into()
    assert session._motion is None


def test_a_breakpoint_is_passed_after_a_step_to_it_but_not_after_a_pause(small):
    session = small("nop|on: inc a| jr on")
    session.step_over()
    cycles = session.machine.cycles
    session.break_at("on")
    session.resume()
    assert session.machine.cycles == cycles + 5 + 13
    session.go_to(cycles)
    session.pause()
    session.resume()
    assert session.machine.cycles == cycles


def test_the_users_line_is_named_only_where_the_user_has_not_asked_to_be(small):
    session = small("call 009Fh")
    session.pause()
    assert session.users_caller() is None
    session.step_instruction()
    assert session.users_caller() is None
    session.pause()
    assert session.users_caller().span.line == 2


def test_keys_so_far_end_with_the_frame_that_has_begun(small):
    session = small(IDLE)
    frame = session.machine.frame
    session.machine.hold("left")
    session.run_frames(3)
    session.go_to_frame(frame + 2)
    keys = session.keys_so_far()
    assert (keys.changes, keys.length, keys.model) == ({frame + 1: {"left"}}, frame + 2, "msx1")
    session.run_frame("left")
    session.go_to_frame(frame)
    session.run_frame([])  # the same keys, so the future stays
    assert session.last_frame == frame + 3
    session.step_instruction()
    session.run_frame("up")  # too late for this frame
    assert (session.last_frame, session.machine.held) == (frame + 3, {"left"})


def test_a_run_that_is_stopped_records_no_keys_beyond_it(small):
    session = small(IDLE)
    assert (session.last_frame, session.in_past) == (session.machine.frame + 1, False)


def test_a_machine_that_has_run_keeps_its_keys_only_with_a_replay(build):
    machine = Machine(build(IDLE), model="msx1")
    machine.play(Replay({0: "left"}, 2))
    machine.run_frames(4)
    session = Session(machine)
    assert machine.replay is None
    session.hold("up")
    session.run_frames(1)
    assert session.keys_so_far().changes == {0: {"left"}, 2: set(), 4: {"up"}}


def test_a_run_behind_its_back_or_a_reset_starts_history_anew(small):
    session = small(IDLE)
    point = session.break_at("idle")
    session.resume()
    session.machine.run_frames(2)
    assert (session.first_frame, session.keys_so_far()) == (session.machine.frame, None)
    session.remove(point)
    assert session.resume(2).reason == "limit"
    session.reset()
    assert (session.first_frame, session.keys_so_far().length) == (0, 0)


def test_sram_at_power_on_is_a_part_of_the_keys(build):
    machine = Machine(build(IDLE, "ascii8-sram"), model="msx1")
    machine.load_sram(b"\7" * 0x2000)
    assert Session(machine).keys_so_far().sram == b"\7" * 0x2000


def test_history_ends_after_a_day(build):
    machine = Machine(build(IDLE), model="msx1")
    machine.run_frames(1)
    machine.board.vdp.frame = MAX_FRAMES - 2
    assert "a day of play" in Session(machine).resume().message
    assert machine.frame == MAX_FRAMES


def test_what_cannot_run_or_be_built_again_is_refused(small, tmp_path):
    with pytest.raises(UsageError, match="no files to build from"):
        small(IDLE).reload()
    (source := tmp_path / "bare.asm").write_text(" org 4000h\n ret\n")
    bare = Machine(assemble(source, dialect="msxbench"), model="msx1")
    with pytest.raises(MsxbenchError, match="is no cartridge"):
        Session(bare)


def test_a_run_warns_of_what_the_model_lacks(small):
    session = small("ld bc,0819h| call 0047h| jr $", model="msx2")
    session.machine.board.vdp.unsupported = "YJK"
    with pytest.warns(MachineWarning, match="YJK"):
        session.run_frames(1)


def test_an_edit_counts_from_its_cycle_on(small):
    session = small(IDLE)
    before = session.machine.cycles
    session.step_over()
    session.assign("b", 1)
    assert session.is_edited
    session.go_to(before)
    assert not session.is_edited


def test_an_edit_may_mend_what_went_wrong(small):
    session = small("call 0F37Dh|done: jr $")
    assert session.resume().reason == "error"
    session.assign("pc", "done")
    assert session.resume(1).reason == "limit"


def test_the_load_of_a_frame_is_the_share_in_which_it_does_not_wait(small):
    """A turn of the loop takes 7 + 5 + 5 + 13 cycles, so 1,000 are half of a frame."""
    session = small("ei|on: halt| ld de,1000|.w: dec de| ld a,d| or e| jr nz,.w| jr on")
    for _ in range(4):
        session.run_frame()
    known = session.loads(2)
    assert "past" not in vars(session._timeline)  # those of frames that were just run are kept
    assert known == pytest.approx([0.53] * 2, abs=0.025)
    session.run_frames(2)
    assert session.loads(2) == pytest.approx([0.53] * 2, abs=0.025)
    assert len(session.loads(999)) == session.machine.frame - 1
    frame = session.machine.frame
    assert [each[0] for each in session.past_sprites(2)] == [frame - 1, frame]


def backdrops(picture):
    """The colours of its top and its bottom line."""
    return [tuple(picture[line, 0]) for line in (0, -1)]


def test_pictures_of_the_past_have_what_changed_in_the_middle_of_their_frames(small):
    session = small(SPLIT)
    vdp, seen = session.machine.board.vdp, {}
    session.run_frames(2)
    for _ in range(3):
        session.run_frame()
        seen[vdp.frame - 1] = backdrops(draw(vdp))
    assert len({colour for pair in seen.values() for colour in pair}) == 4
    frames = range(min(seen), max(seen) + 1)
    assert [backdrops(each) for each in session.past_pictures(frames)] == list(seen.values())
    session.go_to_frame(max(seen))
    assert backdrops(draw(vdp)) == seen[max(seen) - 1]


def test_a_jump_into_keys_not_yet_played_leaves_keyframes(build, dense):
    machine = Machine(build(IDLE), model="msx1")
    machine.play(Replay({}, 999))
    session = Session(machine)
    history = session._timeline.history
    session.go_to_frame(240)
    assert history.last.frame == 0
    session.go_to_frame(241)
    assert [keyframe.frame for keyframe in history.keyframes] == list(range(0, 241, 12))


def test_a_session_that_begins_in_the_middle_of_a_replay_may_be_in_mid_frame(build):
    for frames, length, expected in (0, 9, True), (2, 9, False), (2, 2, True):
        machine = Machine(build(IDLE), model="msx1")
        machine.play(Replay({}, length))
        machine.run_frames(frames)
        assert Session(machine).machine.system.at_frame_start == expected


def test_keys_that_are_held_at_the_end_of_history_keep_what_is_known(small):
    session = small(IDLE)
    session.hold("left")
    assert session._timeline.history.version == 0


def test_the_way_back_ends_at_the_first_instruction_with_the_program_started(small):
    session = small("nop| ei| halt| jr $-1")
    system, start = session.machine.system, session.machine.cycles
    session.run_frames(1)
    for move in session.resume_back, lambda: session.go_to(start):
        move()
        assert (session.machine.cycles, system.started, session.first_frame) == (start, True, 0)
    session.go_to(start - 100)
    assert not system.started


def test_running_back_stops_before_a_write_that_an_edit_follows(small):
    session = small("ld hl,0C000h| ld (hl),1|on: nop| ld (hl),2|done: jr $", "on")
    session.assign("[0C000h]", 7)
    session.step_over()
    session.watch(0xC000, condition="[0C000h] == 1")
    assert (session.resume_back().reason, session.span.line) == ("watchpoint", 3)


def test_running_back_stops_at_a_breakpoint_on_the_shortest_instruction(small):
    session = small("nop| nop| nop|done: jr $", "done")
    session.break_at("start+1")
    assert (session.resume_back().reason, session.evaluate("pc")) == ("breakpoint", 0x4011)


def test_breakpoints_follow_a_machine_into_another_build(small):
    session = small(IDLE)
    point, other = session.break_at("idle"), small("nop| nop|" + IDLE.replace("ei", " ei"))
    session.machine = other.machine
    session.adopt(None)
    assert point.address == 0x4013
