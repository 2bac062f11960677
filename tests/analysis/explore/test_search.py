"""How a search shares out its time, and what it does with a fault."""

from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from unittest.mock import Mock

import numpy as np
import pytest

from msxbench.analysis.explore import search
from msxbench.analysis.explore.frontier import Node
from msxbench.analysis.explore.holds import NO_KEYS, Hold, cut, length
from msxbench.analysis.explore.jobs import JobReport, Play, Played, Probe, SearchJob
from msxbench.analysis.explore.novelty import CELLS
from msxbench.analysis.explore.player import Fault, Game
from msxbench.analysis.explore.search import Search
from msxbench.analysis.explore.shrink import Shrinker
from msxbench.analysis.explore.spelling import Spell
from msxbench.errors import Diagnostic, MsxbenchError
from msxbench.replay import Replay
from tests.analysis.checks.running import holds
from tests.analysis.mistakes import IDLE
from tests.sources import cartridge, lines

QUICK = frozenset(["interrupt-race", "interrupt-clobber", "freeze"])
ON_SPACE = "again: | ei | halt | ld a,8 | call 0x141 | rra | jr c,again"


@pytest.fixture(autouse=True)
def pool(monkeypatch):
    monkeypatch.setattr(search, "IDLE_FRAMES", 10)
    monkeypatch.setattr(search, "make_pool", make_pool := Mock())
    make_pool.return_value.submit.side_effect = lambda *job: Future()
    return make_pool


def search_in(text, start=None, jobs=1, ignored=QUICK | search.ELSEWHERE):
    return Search(Game(cartridge(lines(text)), ignored=ignored), start, jobs)


def told(discoveries):
    return [(one.diagnostic.name, one.replay.length, one.is_fatal, one.slot) for one in discoveries]


def test_a_program_that_is_dead_from_the_start_needs_no_search(pool):
    searching = search_in("di | halt")
    assert told(searching.run(9)) == [("di-halt", 4, True, None)]
    assert (searching.frames, searching.was_interrupted, pool.called) == (2, False, False)
    assert told(search_in("di | jr $").run(0)) == [] and pool.called  # it has only ended


def test_the_search_goes_on_from_the_end_of_a_replay_once_the_program_has_settled(pool):
    for frames, searched_from in (10, 32), (50, 50):
        searching = search_in(IDLE, Replay({}, frames), jobs=99)
        assert told(searching.run(0)) == [] and searching.frames == searched_from + 10
        assert (pool.call_args.args[0], searching.instructions) == (61, 0)
    pool.return_value.shutdown.assert_called_with(cancel_futures=True)


def test_a_fault_on_another_machine_has_a_replay_for_that_one():
    text = f"ld a,1 | ld h,0x80 | call 0x24 | ld a,(0x8100) | {IDLE}"
    searching = search_in(text, ignored=QUICK | {"machine-assumption"})
    assert told(searching.run(0)) == [("slot-assumption", 4, False, "2")]


def test_a_process_that_dies_is_an_error(pool):
    (future := Future()).set_exception(BrokenProcessPool())
    pool.return_value.submit.side_effect, seconds = [future], []
    with pytest.raises(MsxbenchError, match="ended unexpectedly"):
        list(search_in(IDLE).run(60, seconds.append))
    assert len(seconds) == 1 and 0 < seconds[0] < 60


def test_the_kind_of_job_that_is_furthest_behind_its_share_is_next():
    searching = search_in(IDLE)
    assert searching._most_due(0) is Probe

    def due(elapsed, *seconds, words=()):
        searching._seconds = dict(zip((Probe, Play, Spell), seconds, strict=True))
        searching._frontier._words = list(words)
        return searching._most_due(elapsed)

    holds(
        due,
        {
            (29, 3.9, 3, 2): Probe,
            (29, 4, 2.9, 2): Play,
            (29, 4, 3, 1.9): Spell,
            (30, 3.9, 3, 2): Play,
        },
    )
    assert [due(0, 4, 3, spent, words="x") for spent in (9.9, 10.1)] == [Spell, Probe]


def test_a_report_adds_to_the_counts_and_a_fault_is_given_once_for_its_line():
    searching, root = search_in(f"{ON_SPACE} | di | halt"), Node(None, (Hold(NO_KEYS, 9),))
    played = Played((Hold(frozenset(["space"]), 5),), {}, b"", np.zeros(CELLS, np.uint8))
    searching._player.load(None)
    for hold in root.holds + played.holds:
        searching._player.play(hold)
    [fault] = searching._player.faults

    def take(fault):
        report = JobReport([fault], None, played, [], frozenset(["rule"]), 7, 2.0)
        return told(searching._take(root, SearchJob(None, (), None), report, 0))

    assert take(fault) == [("di-halt", 5, True, None)]
    assert take(fault) == take(fault._replace(key="other")) == take(fault._replace(line=None)) == []
    assert (searching.frames, searching._held, searching._seconds[Play]) == (28, {"rule"}, 9.0)


def test_a_lesser_fault_gets_less_time_to_shrink_and_ctrl_c_still_gives_it(monkeypatch):
    searching, seconds = search_in(IDLE), []
    monkeypatch.setattr(Shrinker, "run", lambda self, limit: seconds.append(round(limit)))
    faults = [Fault(key, Diagnostic(key), 5, key == "fatal") for key in ("fatal", "lesser")]
    assert len(list(searching._discoveries(faults, (), search.time.monotonic() + 12))) == 2
    assert seconds == [8, 5]
    monkeypatch.setattr(Shrinker, "run", run := Mock(side_effect=KeyboardInterrupt))
    given = []
    with pytest.raises(KeyboardInterrupt):
        given.extend(search_in(IDLE)._discoveries(faults, (), 0))
    assert ([one.diagnostic.message for one in given], run.call_count) == (["fatal", "lesser"], 1)


class Lock:
    """A player without a machine: the fault comes once `a` is held for 3 frames, and then `b`."""

    def __init__(self):
        self.frames = 0
        self.load(None)

    def load(self, position):
        self.keys, self.faults, self.is_dead = list(position or ()), [], False

    def save(self):
        return tuple(self.keys)

    def play(self, hold):
        self.frames += hold.frames
        for _ in range(hold.frames):
            self.keys.append(hold.keys)
            is_open = any(
                all("a" in keys for keys in self.keys[at : at + 3])
                for at in range(len(self.keys) - 3)
            )
            if is_open and "b" in hold.keys and not self.faults:
                self.faults = [Fault("lock", None, len(self.keys))]


def test_shrinking_leaves_only_the_keys_and_frames_that_matter():
    for names in "x ,a c,,a,y,b d,z", "a,b", "q,r,s,t,u,a z y,v,w,b":
        holds, player = tuple(Hold(frozenset(name.split()), 9) for name in names.split(",")), Lock()
        for hold in holds:
            player.play(hold)
        shrinker = Shrinker(player, holds, player.faults[0])
        assert shrinker.holds == cut(holds, player.faults[0].frame)
        shrinker.run(-1)
        assert length(shrinker.holds) > 9
        shrinker.run(60)
        assert (shrinker.holds, shrinker.fault.frame) == ((Hold({"a"}, 3), Hold({"b"}, 1)), 4)


def test_the_candidates_drop_or_silence_holds_and_then_keys_and_frames():
    holds = Hold(frozenset("ab"), 4), Hold(frozenset("c"), 1)
    candidates = Shrinker(None, holds, Fault("", None, 5))._candidates()
    assert [
        " ".join(f"{''.join(sorted(keys))}{frames}" for keys, frames in one) for one in candidates
    ] == [
        *("5", "ab4", "ab4 1", "c1", "4 c1"),
        *("ab4 1", "b4 c1", "a4 c1", "ab2 c1", "ab3 c1"),
    ]


def test_a_runaway_is_played_again_to_name_its_jump_in_a_replay_of_this_game():
    searching = search_in(f"{ON_SPACE} | ld hl,0xD000 | jp (hl)", Replay({5: "space"}, 9))
    [found] = searching.run(0)
    assert (found.diagnostic.name, found.diagnostic.span.text.strip()) == ("runaway", "jp (hl)")
    assert found.replay.sha1 == searching._player.machine.identity["sha1"]


def test_a_program_that_ends_in_a_loop_while_it_is_left_alone_has_not_hung(pool):
    ends = "ld b,36 | wait: | ei | halt | djnz wait | di | {}".format
    assert told(search_in(ends("jr $")).run(0)) == []
    pool.reset_mock()
    assert told(search_in(ends("halt")).run(0))[0][0] == "di-halt"
    assert pool.return_value.submit.call_count == 1  # keys before that may lead elsewhere


def test_ctrl_c_while_the_start_is_played_ends_the_search(monkeypatch):
    searching = search_in(IDLE)
    monkeypatch.setattr(searching._player, "play", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        list(searching.run(9))
    assert searching.was_interrupted
