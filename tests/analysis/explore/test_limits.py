"""The explorer's odds, limits and savings, with scripted dice, clocks and players."""

from collections import Counter
from concurrent.futures import Future
from itertools import islice
from unittest.mock import MagicMock, Mock, call

import numpy as np
import pytest

from msxbench.analysis.explore import jobs, novelty, search, shrink, spelling
from msxbench.analysis.explore.frontier import Frontier, Node
from msxbench.analysis.explore.holds import NO_KEYS, Hold
from msxbench.analysis.explore.jobs import Play, Probe, Worker
from msxbench.analysis.explore.player import CheckedPlayer, Fault, Game
from msxbench.analysis.explore.search import Search
from msxbench.analysis.explore.shrink import Shrinker
from msxbench.analysis.explore.spelling import Spell, Speller
from msxbench.errors import Diagnostic
from msxbench.isa import form_of
from msxbench.msx.keys import KEY_NAMES
from tests.analysis.checks.running import holds, machine_for
from tests.analysis.mistakes import IDLE
from tests.sources import cartridge, lines

QUICK = frozenset(["interrupt-race", "interrupt-clobber", "freeze"])


def held(text):
    """From "ab4 2": the keys a and b for four frames, and then none for two."""
    return tuple(Hold(frozenset(word[:-1]), int(word[-1])) for word in text.split())


def dice(*throws):
    """It chooses the first of anything, and the lowest of a range."""
    return Mock(
        random=Mock(side_effect=throws),
        choice=Mock(side_effect=lambda options: options[0]),
        choices=Mock(side_effect=lambda options, weights=None, k=1: options[:1]),
        randint=Mock(side_effect=min),
    )


def test_half_of_the_plays_go_on_from_an_end_and_two_in_five_words_are_unlikely_ones():
    front, end = Frontier(Node(None, ()), 0), Node(None, ())
    front._ends, front._dice = [end], dice(0.49, 0.5, 0.4, 0.39)
    assert [front.next_job(Play)[0] is end for _ in range(2)] == [True, False]
    front._unlikely_words = [(end, Spell((), 1, 1))]
    assert [front.next_job(Spell)[0] is end for _ in range(2)] == [False, True]


def test_each_of_the_four_turns_is_asked_once_for_a_probe():
    front, turn = Frontier(Node(None, ()), 0), Mock(return_value=None)
    front._turns, front._probing = iter(lambda: turn, None), 1
    assert (front._next_to_probe(), turn.call_count) == (None, 4)


def test_a_play_taps_three_times_in_ten_and_holds_any_key_once_in_twenty():
    def first(*throws):
        thrown = dice(*throws)
        return next(Play(0, {"a": 1}).holds(thrown)).keys, thrown

    assert first(0.29)[1].randint.mock_calls == [call(1, 3)]
    assert first(0.3, 0.049, 0)[0] == {KEY_NAMES[0]}
    keys, thrown = first(0.3, 0.05, 0)
    assert (keys, thrown.randint.mock_calls) == ({"a"}, [call(2, 8), call(1, 4)])
    styles = [(4, 10, 30, 100), (0, 0.3, 0.6), (1, 1, 2, 3)]
    assert thrown.choice.mock_calls == [call(options) for options in styles]


@pytest.fixture
def game():
    return Game(cartridge(lines(IDLE)), ignored=QUICK)


def test_a_play_lasts_up_to_twenty_seconds_of_the_game_and_half_a_second_of_ours(game, monkeypatch):
    thrown, worker = dice(), Worker(game)
    monkeypatch.setattr(jobs, "random", Mock(Random=lambda seed: thrown))
    monkeypatch.setattr(jobs, "time", Mock(perf_counter=Mock(side_effect=[1, 1.5, 1.6])))
    played = worker._play(Mock(holds=lambda dice: held("a1 b1 c1")))
    assert (played.holds, thrown.choice.mock_calls) == (held("a1 b1"), [call((120, 400, 1200))])


def test_a_probe_draws_no_picture_and_forgets_its_code_only_in_a_new_epoch(game, monkeypatch):
    worker, machine = Worker(game), Mock(frame=7)
    assert worker._run(machine, Hold(NO_KEYS, 2)) and worker._frames == 2
    machine.advance.assert_called_once_with(9, picture=False)
    monkeypatch.setattr(jobs, "TAPS", ("a",))
    worker._probed_code = code = Mock(take=list)
    for epoch, times in (0, 0), (1, 1), (1, 1):
        worker._probe(Probe(NO_KEYS, 0, 0, epoch))
        assert code.forget.call_count == times


def test_a_player_without_invariants_looks_for_faults_every_30_frames(game):
    player = CheckedPlayer(game)
    player.machine.advance = advance = Mock(wraps=player.machine.advance)
    player.play(Hold(NO_KEYS, 31))
    assert advance.mock_calls == [call(30, picture=False), call(31, picture=False)]


def test_only_an_invariant_that_has_held_can_break(game):
    player = CheckedPlayer(game)
    player.invariants = [Mock(broken=lambda machine: "broken")]
    assert player.invariants_hold_on(player.machine)
    player.held = frozenset([player.invariants[0].name])
    assert not player.invariants_hold_on(player.machine)


def test_ram_beside_rom_keeps_its_cells_and_all_of_ram_can_be_new_code():
    machine = machine_for("")
    machine.run_until(0x4010)
    windows = machine.board.slots.windows
    board = Mock(cpu=MagicMock(memory=b"\1" * 0x10000, __getitem__=lambda self, name: 0))
    board.slots.windows = [windows[6], windows[0]] * 4
    assert np.array_equal(novelty.cells(Mock(board=board))[:0x10000], np.repeat([1, 0] * 4, 0x2000))
    watch = novelty.NewCode(machine)._watch
    assert watch.looks_at(windows[2], 0) and watch.looks_at(windows[7], 0x1FFF)


def test_each_word_begins_with_all_comparisons_watched_and_counted_afresh():
    machine = machine_for("")
    machine.run_until(0x4010)
    speller, place = Speller(machine, lambda machine, hold: True), ("cartridge", 0x10)
    speller._on_new_code(("cartridge", 0x0E), form_of(b"\xfe\1\0\0"))  # cp 1
    machine.board.cpu["f"] = 0x40  # equal
    speller._after_comparison(0x4010)
    assert speller._equal == speller._runs == Counter({place: 1})
    speller._watch.discard(*place)
    speller._code._found.append(place)
    speller._choose_comparisons(machine.system.save(), Spell((), 1, 1))
    assert speller._watch.looks_at(machine.board.slots.windows[2], 0x10)
    assert (speller._runs, speller._code.take()) == (Counter(), [])


def test_a_spelling_ends_after_two_seconds(monkeypatch):
    monkeypatch.setattr(spelling, "time", Mock(process_time=Mock(side_effect=[1, 3, 3.1])))
    machine = machine_for("")
    speller = Speller(machine, lambda machine, hold: False)
    assert speller.spell(machine.system.save(), Spell(tuple("abc"), 1, 1)).suspects == ["a", "b"]


class Door:
    """A player without a machine: the fault comes with the first frame of `z`."""

    is_dead = False

    def load(self, position):
        self.past, self.played, self.faults = list(position or ()), [], []

    def save(self):
        return (*self.past, *self.played)

    def play(self, hold):
        if "z" in hold.keys:
            self.faults = [Fault("door", None, sum(one.frames for one in self.save()) + 1)]
        self.played.append(hold)


def test_shrinking_keeps_the_positions_that_a_candidate_shares_with_the_best_so_far():
    door = Door()
    shrinker = Shrinker(door, held("a2 b2 c2 z1"), Fault("door", None, 7))

    def tried(text):
        shrinker._try(held(text))
        return tuple(door.past), shrinker._positions[1:], shrinker.holds

    a, ab, abc = held("a2"), held("a2 b2"), held("a2 b2 c2")
    assert tried("a2 b2 c2 y1") == ((), [a, ab, abc], held("a2 b2 c2 z1"))
    assert tried("a2 b2 d2 z1") == (ab, [a, ab, abc], held("a2 b2 c2 z1"))  # it is no smaller
    assert tried("a2 b2 z1") == (ab, [a, ab], held("a2 b2 z1"))
    assert tried("a2 b1 z1") == (a, [a], held("a2 b1 z1"))
    assert tried("a1 b1 z1") == ((), [], held("a1 b1 z1"))


def test_a_position_after_the_fault_is_not_kept():
    shrinker = Shrinker(Door(), held("a2 b2 z1"), Fault("door", None, 5))
    shrinker._positions = [None, held("a2"), held("a2 b2")]
    shrinker._player.play = lambda hold: shrinker._player.faults.append(Fault("door", None, 4))
    shrinker._try(held("a2 b2 y1"))
    assert (shrinker.holds, shrinker._positions) == (held("a2 b2"), [None, held("a2")])


def test_each_hold_is_shortened_by_itself_and_to_no_less_than_one_frame():
    shrinker = Shrinker(None, held("4 a2"), Fault("", None, 6))
    assert list(shrinker._candidates())[-3:] == [held("4 a1"), held("2 a2"), held("3 a2")]
    shrinker = Shrinker(None, held("4"), Fault("", None, 4))
    candidates = shrinker._candidates()
    assert list(islice(candidates, 2)) == [held("4"), held("2")]
    shrinker.holds = held("1")
    assert list(candidates) == [held("1")]


def test_holds_that_have_gone_meanwhile_are_not_shortened():
    shrinker = Shrinker(None, held("a1 b1 c1"), Fault("", None, 3))
    candidates = shrinker._candidates()
    assert list(islice(candidates, 8))[-1] == held("a1 b1 1")
    shrinker.holds = held("a1")
    assert list(candidates) == [held("1")]


def test_shrinking_ends_when_its_time_has_passed(monkeypatch):
    monkeypatch.setattr(shrink, "time", Mock(perf_counter=Mock(side_effect=[1, 3, 3.1])))
    shrinker = Shrinker(None, held("a1"), Fault("", None, 1))
    shrinker._try = Mock()
    shrinker.run(2)
    assert shrinker._try.call_count == 1


@pytest.fixture
def searching(game, monkeypatch):
    monkeypatch.setattr(search, "IDLE_FRAMES", 1)
    monkeypatch.setattr(search, "make_pool", Mock())
    return Search(game, jobs=1)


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
