"""What the explorer makes of its probes, plays and spellings."""

from collections import Counter

import numpy as np
import pytest

from msxbench.analysis.explore.frontier import Frontier, Node, _odd_ones_out
from msxbench.analysis.explore.holds import NO_KEYS, Hold, length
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
from msxbench.analysis.explore.player import Fault, Game
from msxbench.analysis.explore.spelling import Spell, Spelt, _sequels
from tests.sources import cartridge, lines


def holds(*pairs):
    return tuple(Hold(frozenset(keys.split()), frames) for keys, frames in pairs)


def test_a_probe_and_a_spell_press_and_release_their_keys():
    probe = Probe(frozenset(["shift"]), 3, 5, 0)
    assert probe.holds("up left") == holds(("shift up left", 3), ("shift", 5))
    spell = Spell(("x",), 3, 2, known=("a", "b"))
    assert spell.holds("x")[::2] == holds(("a", 2), ("b", 2), ("x", 2), ("return", 2))
    assert spell.holds("x")[1::2] == holds(("", 2)) * 4
    assert spell.holds("")[::2] == holds(("a", 2), ("b", 2), ("", 2), ("", 2))
    backwards = spell._replace(backwards=True)
    assert (spell.latest, backwards.latest) == ("b", "a")
    assert backwards.word("x", 2) == ("x", "x", "a", "b")


def reported(result=None, position=b"position", faults=()):
    return JobReport(list(faults), position, result, [], frozenset(), 0, 0.0)


def probed_leads(frontier, count):
    return [frontier.next_job(Probe)[1].lead for _ in range(count)]


def test_the_first_probes_wait_0_2_and_10_seconds_and_keep_their_positions():
    frontier = Frontier(Node(None, ()), seed=0)
    assert [length(lead) for lead in probed_leads(frontier, 3)] == [0, 120, 600]
    node, job = frontier.next_job(Probe)
    assert isinstance(job.task, Play)  # no probe is left, and those have not come back
    frontier.learn(node, job, reported())
    assert node.route() == (b"position", ())


def test_a_play_that_reaches_new_code_gives_a_scene_to_probe():
    frontier = Frontier(root := Node(None, ()), seed=0)
    code = {1: [("cartridge", 7)], 2: [("cartridge", 7)]}
    played = Played(holds(("a", 5), ("b", 6)), code, b"end", np.zeros(CELLS, np.uint8))
    crash = Fault("crash", None, 0, is_fatal=True)
    frontier.learn(root, SearchJob(None, (), None), reported(played, faults=[crash]))
    assert frontier.code == {("cartridge", 7)}
    assert probed_leads(frontier, 4)[-1] == holds(("a", 5), ("", 3))


def test_a_suspect_comes_first_and_then_the_word_that_is_under_way():
    frontier, spell = Frontier(root := Node(None, ()), seed=0), Spell(("x",), 2, 3)
    control, letter = spell._replace(known=("up",)), spell._replace(known=("q",))
    frontier.learn(root, SearchJob(None, (), spell), reported(Spelt([control], {}, [])))
    assert not frontier.has_promising_word
    frontier.learn(root, SearchJob(None, (), spell), reported(Spelt([letter, letter], {}, ["x"])))
    assert frontier.next_job(Spell)[1] == SearchJob(b"position", spell.holds("x"), None)
    assert frontier.next_job(Spell)[1].task == letter
    assert not frontier.has_promising_word


def test_a_worker_reports_the_frames_and_the_key_that_hangs():
    text = "again: | ei | halt | ld a,8 | call 0x141 | rra | jr c,again | di | halt"
    worker = Worker(Game(cartridge(lines(text))))
    lead = (Hold(NO_KEYS, 10),)
    assert worker.do(SearchJob(None, lead, None)).frames == 10 + 30
    probed = worker.do(SearchJob(None, lead, Probe(NO_KEYS, 2, 1, 0))).result
    assert probed.suspects == ["space"]
    assert len(probed.values) == len(TAPS)
    dead = worker.do(SearchJob(None, lead + holds(("space", 5)), Play(0, {"a": 1})))
    assert (dead.position, dead.result, dead.faults[0].is_fatal) == (None, None, True)


PLACE = "cartridge", 1


def sequels(task, **scores):
    scores = dict.fromkeys("abcde", 0) | scores
    found = _sequels(task, {key: Counter({PLACE: count}) for key, count in scores.items()})
    return [("".join(spell.known), spell.backwards, spell.best[PLACE]) for spell in found]


def test_the_key_that_compares_equal_most_is_the_next_letter():
    start = Spell(tuple("abcde"), 4, 3)
    assert sequels(start, b=1) == [("b", True, 1), ("b", False, 1)]
    assert len(sequels(start, a=1, b=1, c=1)) == 2  # three keys may give one letter
    assert sequels(start, a=1, b=1, c=1, d=1) == []
    going = start._replace(known=("b",), best={PLACE: 2})
    assert sequels(going, c=3, b=2) == [("bc", False, 3)]
    assert sequels(going._replace(backwards=True), c=3) == [("cb", True, 3)]
    assert sequels(going, b=2) == [("bb", False, 2)]
    assert sequels(going, c=2) == sequels(going, b=1) == []
    assert sequels(going._replace(letters=2), c=3) == []


def test_the_odd_one_out_is_alone_in_a_column():
    values = np.array([[1, 5], [1, 6], [9, 9], [2, 5], [1, 6], [1, 5]], np.uint8)
    assert _odd_ones_out(values, np.array([True, True, False, True, True, True])) == [3]


def probe_result(up=None, down=None, suspects=(), changes=None):
    values = np.zeros((len(TAPS), 1), np.uint8)
    for key, value in (changes or {}).items():
        values[TAPS.index(key)] = value
    idle = np.zeros(1, np.uint8)
    return Probed(down or {}, up or {}, list(suspects), np.array([0xC000]), values, idle)


@pytest.mark.parametrize(
    ("result", "checked", "probed"),
    [
        (probe_result(), [], []),
        (probe_result(suspects=["q"]), [("q", "")], []),
        (probe_result(changes={"q": 1}), [], [("q", "")]),
        (probe_result(up={"q": [PLACE]}), [("q", "")], [("q", "")]),
        (probe_result(down={"q": [PLACE]}), [("q", "")], [("q", ""), ("q",)]),
    ],
    ids=["nothing", "a crash", "a value", "code", "code while the key is down"],
)
def test_what_a_probe_finds_is_checked_and_probed_in_turn(result, checked, probed):
    frontier = Frontier(Node(None, ()), seed=0)
    node, job = frontier.next_job(Probe)
    frontier.next_job(Probe)  # this one never comes back, so the epoch goes on
    frontier.learn(node, job, reported(result))
    jobs = [frontier.next_job(Probe)[1] for _ in range(6)]
    ours = [job for job in jobs if job.start and job.lead]

    def keys(kind):
        chosen = [job for job in ours if isinstance(job.task, kind)]
        return [tuple("".join(hold.keys) for hold in job.lead) for job in chosen]

    assert (keys(type(None)), keys(Probe)) == (checked, probed)
