"""The explorer's odds and limits, with scripted dice and clocks."""

from collections import Counter
from unittest.mock import MagicMock, Mock, call

import numpy as np
import pytest

from msxbench.analysis.explore import jobs, novelty, spelling
from msxbench.analysis.explore.frontier import Frontier, Node
from msxbench.analysis.explore.holds import NO_KEYS, Hold
from msxbench.analysis.explore.jobs import Play, Probe, Worker
from msxbench.analysis.explore.player import CheckedPlayer, Game
from msxbench.analysis.explore.spelling import Spell, Speller
from msxbench.isa import form_of
from msxbench.msx.keys import KEY_NAMES
from tests.analysis.checks.running import machine_for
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
