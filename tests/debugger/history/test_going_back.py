import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msxbench import Machine, assemble
from msxbench.debugger import Session
from msxbench.debugger.history import keyframes
from msxbench.errors import UsageError
from msxbench.replay import Replay
from tests.debugger.game import at, run_to, state

PLAY = st.lists(st.sampled_from([(), ("right",), ("space",), ("left", "space")]), max_size=25)
OPPOSITES = [("step_back", "step_into"), ("step_back_instruction", "step_instruction")]
FEW = settings(max_examples=settings().max_examples // 10)  # each example plays a game


@pytest.fixture(scope="module")
def programs(game):
    return {"game": game, "shooter": assemble("shooter")}


@FEW
@given(
    name=st.sampled_from(["game", "shooter"]),
    model=st.sampled_from(["msx1", "msx2"]),
    play=PLAY,
    into_frame=st.integers(0, 20_000),
    steps=st.sampled_from(OPPOSITES),
    count=st.integers(1, 30),
    afresh=st.booleans(),
)
def test_back_n_steps_and_forward_n_gives_the_same_state(
    programs, name, model, play, into_frame, steps, count, afresh
):
    session = Session(programs[name], model=model)
    session.run_frames(30)
    for keys in play:
        session.run_frame(keys)
    session.run_frame()
    session.go_to(session.machine.cycles - 59_736 + into_frame)
    back, forward = (getattr(session, step) for step in steps)
    if afresh:
        while any(f.kind == "interrupt" or f.where.chip == "bios" for f in session.stack()):
            session.step_out()
        forward()
    states = []
    for _ in range(count):
        states.append(state(session.machine))
        assert back().reason == "step"
        assert session.machine.cycles < states[-1]["cpu"]["time"]
    if afresh:  # a jump makes it forget that it has stepped back, so that it must find the way
        session.go_to(session.machine.cycles)
    for expected in reversed(states):
        forward()
        assert state(session.machine) == expected


@FEW
@given(play=PLAY, frames=st.lists(st.integers(0, 325), min_size=1, max_size=4))
def test_a_jump_gives_the_state_and_picture_of_a_plain_run(programs, play, frames):
    session = Session(programs["shooter"])
    for keys in [("space",), *play]:
        session.hold(*keys)
        session.run_frames(12)
    keys = session.keys_so_far()
    for frame in frames:
        session.go_to_frame(frame)
        plain = Machine(programs["shooter"])
        plain.play(keys)
        plain.run_frames(min(frame, keys.length))
        assert state(session.machine) == state(plain)
        assert (session.machine.screen() == plain.screen()).all()


def test_back_to_breakpoints_and_then_to_the_start(session):
    run_to(session, "total", "[turns] == 3")
    session.break_at("inner", "[turns] != 2")
    for turn in 3, 1:
        assert session.resume_back().reason == "breakpoint"
        assert (at(session), session.machine.memory["turns"]) == ("inner1", turn)
    assert (session.resume_back().reason, at(session)) == ("start", "start")
    assert (session.step_back().reason, at(session)) == ("start", "start")
    session.resume()
    assert session.machine.memory["turns"] == 1


def test_the_first_instruction_looks_the_same_from_either_side(session):
    run_to(session, "start")
    before = state(session.machine), session.stack()
    session.step_over()
    for move in session.step_back, session.resume_back:
        move()
        assert (state(session.machine), session.stack()) == before


def test_back_to_a_watchpoint_stands_before_the_write(session):
    session.run_frames(10)
    session.run_frame(["right"])
    session.hold()
    session.run_frames(100)
    session.watch("moves")
    assert session.resume_back().reason == "watchpoint"
    assert (at(session), session.machine.memory["moves"]) == ("move", 0)
    assert (session.resume().reason, session.machine.memory["moves"]) == ("watchpoint", 1)


def test_recorded_keys_repeat_until_others_cut_them_off(session):
    for frame in range(40):
        session.run_frame(["right"] * (frame >= 20))
    end = state(session.machine)
    session.go_to_frame(10)
    assert session.in_past and session.keys_so_far().length == 10
    session.run_frames(30)
    assert state(session.machine) == end and not session.in_past
    session.go_to_frame(15)
    session.run_frame(["left"])
    assert session.last_frame == 16
    session.run_frames(24)
    assert session.machine.memory["moves"] == 0
    assert session.keys_so_far().changes == {15: {"left"}}


def test_a_key_may_be_given_by_its_name_alone(session):
    session.run_frame("left")
    assert session.machine.held == {"left"}


def test_what_would_have_no_effect_is_refused(session):
    with pytest.raises(UsageError, match="takes no model"):
        Session(session.machine, model="msx2")
    with pytest.raises(UsageError, match="whole and not negative"):
        session.run_frames(-1)


def test_a_replay_is_the_future_of_a_new_session(game):
    machine = Machine(game, model="msx1")
    machine.play(Replay({900: "right", 901: ""}, 1000))
    session = Session(machine)
    session.go_to_frame(5000)
    assert (machine.frame, machine.memory["moves"]) == (1000, 1)


def test_edits_are_part_of_history(session):
    run_to(session, "count", "[turns] == 2")
    before = session.machine.cycles
    session.step_over()
    session.assign("turns", 100)
    session.step_over()
    session.machine.memory["never"] = 7
    session.run_frames(20)
    end, frame = state(session.machine), session.machine.frame
    session.go_to(before)
    assert session.machine.memory["turns"] == 2
    session.run_frames(20)
    assert state(session.machine) == end
    session.go_to_frame(0)
    session.go_to_frame(frame)
    assert state(session.machine) == end
    assert "by an edit" in str(session.last_write("never"))


def test_history_stays_within_its_budget_and_reaches_back_all_the_same(session, monkeypatch):
    monkeypatch.setattr(keyframes, "BUDGET", 100_000)
    monkeypatch.setattr("msxbench.debugger.history.playhead.KEYFRAME_SECONDS", 0)
    session.run_frames(100)
    early = state(session.machine)
    session.run_frames(600)
    assert session._timeline.history.size <= 100_000
    session.go_to_frame(100)
    assert state(session.machine) == early


def test_loads_tell_busy_frames_from_idle_ones(session):
    session.run_frames(20)
    session.run_frame(["right"])
    session.run_frame([])
    *idle, _, busy = session.loads(6)
    assert busy == 1 and len(idle) == 4 and all(0.03 < load < 0.25 for load in idle)


def test_an_edit_where_history_begins_forgets_the_future(game):
    machine = Machine(game, model="msx1")
    machine.run_frames(10)
    session = Session(machine)
    session.run_frames(40)
    session.go_to_frame(10)
    session.assign("never", 7)
    session.go_to_frame(40)
    assert machine.memory["never"] == 7


def test_keys_of_the_first_frame_replace_those_of_a_replay(game):
    machine = Machine(game, model="msx1")
    machine.play(Replay({5: "right"}, 10))
    session = Session(machine)
    session.run_frame("left")
    assert (session.last_frame, session.keys_so_far().changes) == (1, {0: {"left"}})
