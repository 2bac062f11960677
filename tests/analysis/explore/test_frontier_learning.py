"""What the frontier keeps of a probe or a play, and in which order it comes back to it."""

from unittest.mock import Mock

import numpy as np
import pytest

from msxbench.analysis.explore import frontier
from msxbench.analysis.explore.frontier import Frontier, Node
from msxbench.analysis.explore.holds import NO_KEYS, Hold
from msxbench.analysis.explore.jobs import TAPS, Play, Played, Probe, Probed
from msxbench.analysis.explore.novelty import CELLS
from msxbench.msx.keys import KEY_NAMES
from tests.analysis.checks.running import holds

PROBE, CELL = Probe(NO_KEYS, 3, 3, 0), 0xC000


@pytest.fixture
def front():
    return Frontier(Node(None, ()), seed=0)


def probed(changes=(), cells=(CELL,), idle=0, up=None, suspects=()):
    """`changes` has the values of the cells for the keys that change any."""
    rows = [dict(changes).get(key, [idle] * len(cells)) for key in TAPS]
    values = np.array(rows, np.uint8), np.full(len(cells), idle, np.uint8)
    return Probed({}, up or {}, list(suspects), np.array(cells), *values)


def marks_of(front, result, **node):
    marks = front._new_values(Node(None, (), **node), result)
    return {key: found for key, found in zip(TAPS, marks, strict=True) if found}


def test_a_value_counts_from_the_idle_one_and_a_diagonal_only_in_the_programs_own_cells(front):
    assert marks_of(front, probed({"a": [102]}, idle=100)) == {"a": {CELL: 1}}
    cells = 0xF37F, 0xF380, 0xFFFF, 0x10000
    found = marks_of(front, probed({"up left": [1] * 4, "a": [2] * 4}, cells))
    assert (sorted(found["up left"]), sorted(found["a"])) == ([0xF37F, 0x10000], [*cells])
    many = range(0xD000, 0xD000 + 201)
    assert sorted(marks_of(front, probed({"a": [9] + [1] * 200}, many))["a"]) == [*many[1:]]


def test_where_most_keys_are_counted_the_one_that_leaves_a_flag_alone_is_marked():
    def odd(counted, step=1, counters=1, **node):
        changes = {key: [step] * counters + [9] for key in KEY_NAMES[:counted]}
        changes[KEY_NAMES[3]] = [step] * counters + [8]
        result = probed(changes, range(CELL, CELL + counters + 1))
        marks = marks_of(Frontier(Node(None, ()), 0), result, **node)[KEY_NAMES[3]]
        return {cell - CELLS - CELL: weight for cell, weight in marks.items() if cell >= CELLS}

    most = len(KEY_NAMES) // 2 + 1
    holds(odd, {most: {0: 2}, most - 1: {}, (most, 2): {0: 2}, (most, 3): {}})
    assert odd(most, 1, 5) == dict.fromkeys(range(4), 2)
    assert odd(most, marks={CELLS + CELL: 2}) == {0: 0.2}


def learn(front, result):
    front._learn_probe(Node(None, ()), PROBE, result)


def test_a_key_gains_weight_if_it_finds_code_or_a_promising_value(front):
    code = [("cartridge", 1)]
    learn(front, probed({"q": [3], "up left": [1]}, up={"w": code, "e": code}))
    learn(front, probed({"r": [5], "t": [6], "y": [7]}, (CELL + 1,)))  # each weighs 6
    assert {key for key in [*"qwerty", "up left"] if key in front._weights} == {
        "q",
        min("we", key=TAPS.index),
    }
    assert (len(front._steps), len(front._suspects), len(front._scenes)) == (1, 1, 4)
    learn(front, probed(suspects="abcd"))
    assert len(front._suspects) == 1 + 3


def test_a_cell_gets_dearer_with_each_probe_until_it_is_hopeless(front):
    def probes(count):
        for value in range(count):
            learn(front, probed({"a": [10 + value]}))  # a large step, which weighs 3
        front._turns = iter(lambda: front._next_value, None)
        front._probing = 1
        return [front.next_job(Probe)[0].key for _ in range(count)].count("a")

    assert probes(6) == 4  # at costs of 3, 6, 9 and 12
    assert (front._probes, front._spent[CELL]) == (4, 4)
    front._epoch = len(frontier.TEMPOS)  # patience is doubled once all tempos have been tried
    assert [bool(front._next_value()) for _ in range(3)] == [True, True, False]


def test_an_epoch_has_a_limited_number_of_probes(front, monkeypatch):
    monkeypatch.setattr(frontier, "PROBES_AN_EPOCH", 2)
    assert [front.next_job(Probe)[1].task.epoch for _ in range(5)] == [0, 0, 1, 1, 2]


def test_the_smallest_scene_makes_room(front, monkeypatch):
    monkeypatch.setattr(frontier, "MOST_SCENES", 5)
    for size in 7, 5, 6:
        front._add_scene(Node(None, (), size=size))
    assert [node.size for node in front._scenes] == [1_000_000, 999_880, 999_400, 7, 6]


def test_a_scene_is_played_from_less_often_the_more_it_has_been(front):
    front._dice = dice = Mock(choices=Mock(side_effect=lambda nodes, weights: nodes[:1]))
    for _ in range(3):
        front.next_job(Play)
    assert dice.choices.call_args.args[1] == [1 / 9, 1, 1]
    dice.getrandbits.assert_called_with(32)


def test_the_end_of_a_play_is_kept_if_it_is_alive_near_and_has_a_rare_new_value(front):
    front._dice = Mock(random=lambda: 0.3)
    kept = Node(Node(None, (Hold(NO_KEYS, 17_000),), position=b"kept"), ())

    def is_kept(value, frames=999, is_alive=True):
        cells, before = np.zeros(CELLS, np.uint8), len(front._ends)
        cells[CELL] = value
        front._learn_play(kept, Played((Hold(NO_KEYS, frames),), {}, b"end", cells), is_alive)
        return len(front._ends) > before

    assert [is_kept(0), is_kept(0), is_kept(1, 1000), is_kept(2, is_alive=False)] == [True] + [
        False
    ] * 3
    assert [is_kept(value) for value in range(3, 10)] == [True] * 5 + [False] * 2
