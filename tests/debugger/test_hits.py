"""Hit counts and log messages."""

import pytest

from msxbench.debugger import control, timeline
from msxbench.errors import UsageError

COUNTER = "xor a| ld hl,1000| ld (big),hl|loop: inc a| ld (count),a| nop| cp 10| jr nz,loop|"


@pytest.fixture
def session(small):
    return small(COUNTER + "done: jr done| ram|count: ds 1|big: ds 2| endram")


def stops(session):
    session.break_at("done")
    counts = []
    while session.resume().breakpoints[0].place != "done":
        counts.append(session.machine.registers.a)
    return counts


@pytest.mark.parametrize(
    ("hits", "counts"),
    [("3", [3]), ("== 3", [3]), (">8", [9, 10]), (">= 9", [9, 10]), ("<3", [1, 2]),
     ("<=1", [1]), ("> 0", [*range(1, 11)]), (">= 0", [*range(1, 11)]), ("% 4", [4, 8])],
)  # fmt: skip
def test_a_hit_count_picks_the_stops(session, hits, counts):
    session.break_at("t.asm:7", hits=hits)
    assert stops(session) == counts


def test_only_hits_whose_condition_is_true_count(session):
    session.watch("count", condition="value > 5", hits="2")
    assert stops(session) == [7]


def test_going_back_takes_hits_back(session):
    session.break_at("t.asm:7", hits="% 4")
    assert stops(session) == [4, 8]
    session.resume_back()
    assert session.machine.registers.a == 8
    session.resume_back()
    assert session.machine.registers.a == 4
    assert str(session.resume()).endswith("hit 8")


@pytest.mark.parametrize("hits", ["0", "% 0", "x", "-1", "3 4"])
def test_a_wrong_hit_count_is_refused(session, hits):
    with pytest.raises(UsageError, match="a hit count is written as"):
        session.break_at("loop", hits=hits)


def test_a_line_that_is_stepped_over_logs_once(session, capsys):
    session.break_at("t.asm:7", log="{count} {big} {{big}+1} {1/(a-1)}")
    session.break_at("loop")
    session.resume()
    for _ in range(4):
        session.step_over()
    session.resume_back()
    assert capsys.readouterr().out == "1 1000 1001 <division by zero>\n"


def test_a_breakpoint_that_is_off_stops_nothing(session):
    session.enable(session.break_at("loop"), False)
    assert stops(session) == []
    assert session.resume_back().reason == "start"


def test_an_access_logs_its_value_again_when_it_is_run_again(session):
    said = []
    session.watch("count", condition="value < 3", log="{value}!").on_log = said.append
    start = session.machine.cycles
    assert stops(session) == []
    session.go_to(start)
    session.resume()
    assert said == ["1!", "2!"] * 2


def test_running_back_takes_many_short_turns(session, monkeypatch):
    monkeypatch.setattr(control, "SEARCH_SECONDS", -1)
    monkeypatch.setattr(timeline, "SLICE_CYCLES", 20_000)
    session.run_frames(3)
    session.break_at("loop")
    session.begin("reverse")
    turns = 0
    while not session.run_frame():
        turns += 1
        session.loads(1)  # looking into the past does not disturb the search
    assert turns > 2 * 59_736 // 20_000
    assert session.machine.registers.a == 9
    monkeypatch.setattr(control, "SEARCH_SECONDS", 1000)
    session.begin("reverse")
    assert session.run_frame().reason == "breakpoint"


def test_running_back_counts_no_hits_and_passes_what_only_logs(session):
    session.run_frames(1)
    session.break_at("loop", hits="1")  # set after its hits, which so have no numbers
    session.break_at("done", log="here")
    assert session.resume_back().reason == "start"
    session.remove(session.breakpoints[0])
    assert list(session._timeline.search_back()) == []
