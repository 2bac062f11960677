"""How a search keeps its time, and which faults it counts as new."""

from concurrent.futures import Future
from unittest.mock import Mock, call

import pytest

from msxbench.analysis.explore import search
from msxbench.analysis.explore.player import Fault, Game
from msxbench.analysis.explore.search import Search
from msxbench.errors import Diagnostic
from tests.analysis.checks.running import holds
from tests.analysis.explore.test_limits import QUICK
from tests.analysis.mistakes import IDLE
from tests.sources import cartridge, lines


@pytest.fixture
def searching(monkeypatch):
    monkeypatch.setattr(search, "IDLE_FRAMES", 1)
    monkeypatch.setattr(search, "make_pool", Mock())
    return Search(Game(cartridge(lines(IDLE)), ignored=QUICK), jobs=1)


def test_a_search_counts_its_time_from_its_start(searching, monkeypatch):
    monkeypatch.setattr(search, "time", Mock(monotonic=Mock(side_effect=[100, 103, 105])))
    monkeypatch.setattr(search, "wait", Mock(return_value=Mock(done=[])))
    searching._fill, searching._from_other_machines, seconds = Mock(), list, []
    assert list(searching.run(5, seconds.append)) == []
    assert ([one.args[2] for one in searching._fill.mock_calls], seconds) == ([0, 3], [3])


def test_an_invariant_that_was_never_true_is_no_crash(searching):
    searching._player.invariants = [Mock(diagnostic=Diagnostic, broken=lambda machine: True)]
    search.make_pool.return_value.submit.side_effect = lambda *job: Future()
    searching._from_other_machines = list
    [found] = searching.run(0)
    assert (found.diagnostic.message, found.is_fatal) == ("was never true", False)


def test_only_an_error_that_names_another_machine_is_taken_from_there(searching):
    def count(machines, is_note):
        searching._check = Mock(return_value=[Mock(machines=machines, is_note=is_note, frame=1)])
        return len(list(searching._from_other_machines()))

    other = (("msx2", 50, None),)
    holds(count, {(other, False): 1, (other, True): 0, ((), False): 0})


def test_a_check_of_a_replay_leaves_out_the_other_machines_unless_they_are_asked_for(
    searching, monkeypatch
):
    monkeypatch.setattr(search, "check", check := Mock(return_value=Mock(findings=[])))
    searching._game = Mock(ignored=frozenset(["overrun"]))
    searching._check("replay", {"slot-assumption"})
    machine = searching._game.machine()
    machine.play.assert_called_once_with("replay")
    check.assert_called_once_with(machine, ignore={"overrun", "machine-assumption"})


def test_a_lesser_fault_is_shrunk_for_two_seconds_when_no_time_is_left(searching, monkeypatch):
    monkeypatch.setattr(search, "time", Mock(monotonic=lambda: 10))
    shrinker, searching._check = Mock(holds=(), fault=Fault("", Diagnostic("lesser"), 1)), Mock()
    assert searching._shrink(shrinker, 10).message == "lesser"
    assert (shrinker.run.mock_calls, searching._check.called) == ([call(2)], False)


def test_a_fault_is_known_by_its_cause_and_by_its_line(searching):
    searching._shrink = Mock()
    list(searching._discoveries([Fault("cause", None, 1, line="line")], (), 0))
    faults = [Fault("cause", None, 1), Fault("new", None, 1, line="line"), Fault("new", None, 1)]
    assert [searching._is_new(fault) for fault in faults] == [False, False, True]
