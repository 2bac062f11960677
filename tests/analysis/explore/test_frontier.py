"""What the explorer does next, and how it judges invariants, without a search."""

import sys

import numpy as np
import pytest

from msxbench.analysis.explore import frontier, invariants, player
from msxbench.analysis.explore.frontier import Frontier, Node
from msxbench.analysis.explore.holds import NO_KEYS, Hold
from msxbench.analysis.explore.jobs import (
    TAPS,
    JobReport,
    Play,
    Played,
    Probe,
    Probed,
    SearchJob,
    Worker,
)
from msxbench.analysis.explore.novelty import CELLS
from msxbench.analysis.explore.player import CheckedPlayer, Game
from msxbench.analysis.explore.spelling import Spell, Spelt
from msxbench.errors import MsxbenchError
from tests.sources import cartridge, lines

COUNTER = """xor a | ld (ticks),a | ei | again: | halt | ld hl,ticks | count: | inc (hl) | jr again
    ram | ticks: | ds 1 | endram"""
RULES = """\
from os.path import basename
def few(m):
    assert m.memory["ticks"] < 40, "too many"
def never(m): return False
def not_one(m, other): return False
"""


def wait(frames):
    return Hold(NO_KEYS, frames)


def tap(key, frames=3):
    return Hold(frozenset([key]), frames), wait(frames)


def report(result=None, position=b"here", code=()):
    return JobReport([], position, result, list(code), frozenset(), 0, 0)


def code(size):
    return [("cartridge", offset) for offset in range(size)]


@pytest.fixture
def front():
    return Frontier(Node(None, ()), seed=0)


def test_a_route_begins_at_the_nearest_kept_position():
    kept = Node(Node(None, (wait(1),)), (wait(2),), position=b"kept")
    node = Node(Node(kept, (wait(3),)), (wait(4),))
    assert node.route() == (b"kept", (wait(3), wait(4)))
    assert node.route(to_power_on=True) == (None, tuple(map(wait, (1, 2, 3, 4))))


def test_each_epoch_probes_the_first_scenes_at_its_own_tempo(front):
    tempos = [(3, 3), (8, 8), (3, 3), (1, 1), (20, 20), (3, 15), (45, 8), (3, 3)]
    for epoch, tempo in enumerate(tempos):
        jobs = [front.next_job(Probe) for _ in range(3)]
        assert [job.lead for _, job in jobs] == [(wait(0),), (wait(120),), (wait(600),)]
        assert {job.task for _, job in jobs} == {Probe(NO_KEYS, *tempo, epoch)}
        assert isinstance(front.next_job(Probe)[1].task, Play)  # while the probes are out
        for node, job in jobs:
            front.learn(node, job, report(code=code(2)))
            node.position = None
    assert front.code == set(code(2))


def test_each_scene_is_spelt_in_three_styles(front):
    jobs = [front.next_job(Spell)[1] for _ in range(9)]
    assert [job.lead[0].frames for job in jobs] == [0, 120, 600] * 3
    assert [job.task[1:3] for job in jobs[::3]] == [(6, 3), (10, 3), (6, 10)]


def test_a_scene_that_crashes_is_given_up_but_never_the_first(front):
    for node, job in [front.next_job(Spell) for _ in range(3)]:
        front.learn(node, job, report(position=None))
    assert {front.next_job(Play)[1].lead for _ in range(20)} == {(wait(0),)}


def test_the_oldest_position_makes_room(front, monkeypatch):
    monkeypatch.setattr(frontier, "MOST_POSITIONS", 2)
    jobs = [front.next_job(Spell) for _ in range(3)]
    for node, job in jobs:
        front.learn(node, job, report())
    assert [node.position for node, _ in jobs] == [None, b"here", b"here"]


def test_three_suspects_come_first_and_a_word_goes_on_once(front):
    node, job = front.next_job(Spell)
    control, letter = (job.task._replace(known=(key,)) for key in ("left", "q"))
    spelt = Spelt([letter, letter, control], {"e": code(1), "f": code(1)}, list("abcd"))
    front.learn(node, job, report(spelt))
    for key in "abce":
        assert front.next_job(Play)[1] == SearchJob(b"here", job.task.holds(key), None)
    assert front.has_promising_word and front.next_job(Spell)[1].task == letter
    assert not front.has_promising_word
    assert [front.next_job(Spell)[1].task for _ in range(30)].count(control) == 1


def test_a_play_gives_a_scene_for_its_new_code_and_an_end_to_go_on_from(front):
    node, job = front.next_job(Play)
    played = Played(tap("a", 9), {1: code(2), 2: code(1)}, b"end", np.zeros(CELLS, np.uint8))
    front.learn(node, job, report(played))
    assert front.code == set(code(2))
    starts = {front.next_job(Play)[1][:2] for _ in range(60)}
    assert {(b"end", ()), (b"here", (played.holds[0], wait(3)))} < starts and len(starts) == 5


def probed(changes=None, when_down=None):
    """One cell, which is 0 but for the keys in `changes`."""
    values = np.array([[(changes or {}).get(key, 0)] for key in TAPS], np.uint8)
    return Probed(when_down or {}, {}, [], np.array([0xC000]), values, np.zeros(1, np.uint8))


@pytest.mark.parametrize(
    ("changes", "before", "weight"),
    [
        ({"a": 2}, {}, 1),
        ({"a": 254}, {}, 1),
        ({"a": 3}, {}, 3),
        ({"a": 1, "b": 2}, {}, 1),
        ({"a": 1, "b": 2, "c": 3}, {}, 2),
        ({"a": 1}, {"key": "b", "marks": {0xC000: 3}}, 0.1),
        ({"a": 1}, {"key": "a", "marks": {0xC000: 3}}, 0.3),
        ({"a": 1}, {"key": "a", "marks": {0xC000: 3.5}}, 1),
    ],
)
def test_a_small_step_on_one_key_is_most_promising(front, changes, before, weight):
    node = Node(None, (), **before)
    marks = dict(zip(TAPS, front._new_values(node, probed(changes)), strict=True))
    assert marks["a"] == {0xC000: weight} and marks["z"] == {}
    assert not any(front._new_values(node, probed(changes)))


@pytest.mark.parametrize(("size", "steps"), [(0, 0), (1, 2), (30, 2), (31, 0)])
def test_a_little_new_code_is_a_step_with_the_key_down_and_up(front, size, steps):
    node, job = front.next_job(Probe)
    front.learn(node, job, report(probed(when_down={"a": code(size)})))
    expected = [(tap("a")[:1], {"a"}), (tap("a"), NO_KEYS)]
    assert [(step.holds, step.held) for step in front._steps] == expected[:steps]
    assert front.code == set(code(size))
    weights = [front.next_job(Play)[1] for _ in range(2)][-1].task.weights
    assert (weights.get("a"), weights["space"]) == (0.5 if size else None, 3)


def test_the_odd_one_out_differs_alone():
    values = np.array([[1, 0], [1, 0], [5, 0], [1, 7], [1, 7], [9, 9], [1, 0]], np.uint8)
    assert frontier._odd_ones_out(values, np.arange(7) != 5) == [2]


@pytest.fixture
def game(tmp_path):
    (tmp_path / "rules.py").write_text(RULES)
    return Game(cartridge(lines(COUNTER)), invariants=tmp_path / "rules.py")


def test_invariants_are_a_files_own_functions_of_one_argument(game):
    before = list(sys.path)
    few, never = invariants.load(game.invariants)
    assert (few.name, never.name, sys.path) == ("few", "never", before)
    broken = never.broken(None)
    assert (broken.message, broken.span.line) == ("the invariant 'never' is broken", 4)


def test_an_invariant_breaks_once_after_it_has_held_and_the_write_is_named(game):
    playing = CheckedPlayer(game)
    playing.play(wait(60))
    [fault] = playing.faults
    assert fault.diagnostic.message == "the invariant 'few' is broken: too many"
    assert (fault.diagnostic.span.line, playing.is_dead, playing.held) == (3, False, {"few"})
    assert not playing.invariants_hold_on(playing.machine)
    assert playing.last_write("few", (wait(fault.frame),))[0].startswith(
        "ticks was set to 40 at count "
    )
    playing.load(None)
    assert (playing.faults, playing.held, playing.machine.frame) == ([], set(), 0)


def test_a_job_counts_its_own_frames_and_watches_a_suspect_for_thirty(game):
    worker = Worker(game._replace(invariants=None))
    first = worker.do(SearchJob(None, (wait(5),), None))
    second = worker.do(SearchJob(first.position, (wait(2),), None))
    assert (first.frames, second.frames) == (35, 32)


def test_the_further_lines_of_a_crash_are_its_notes():
    diagnostic = player._as_diagnostic(MsxbenchError("what\n  where"))
    assert (diagnostic.message, diagnostic.notes) == ("what", ("where",))
