"""The work of one process: playing, probing and spelling."""

from itertools import islice
from random import Random

import numpy as np
import pytest

from msxbench import Machine
from msxbench.analysis.explore import jobs, spelling
from msxbench.analysis.explore.holds import NO_KEYS, Hold
from msxbench.analysis.explore.jobs import TAPS, Play, Probe, SearchJob, Worker
from msxbench.analysis.explore.player import CheckedPlayer, Game
from msxbench.analysis.explore.spelling import Spell, Speller
from msxbench.errors import MsxbenchError
from msxbench.msx.keys import GAME_KEYS, KEY_NAMES
from tests.analysis.checks.running import holds, machine_for
from tests.analysis.mistakes import IDLE
from tests.sources import build, cartridge, lines

QUICK = frozenset(["interrupt-race", "interrupt-clobber", "freeze"])
# Space counts up, up halts for good, and left calls a routine that the BIOS lacks.
KEYS = """xor a | ld (count),a | again: | ei | halt | ld a,8 | call 0x141 | ld hl,count
    bit 0,a | jr nz,no_space | space: | inc (hl) | no_space: | bit 4,a | call z,0x159
    bit 5,a | jr nz,again | di | halt | ram | count: | ds 1 | endram"""
START = (Hold(NO_KEYS, 5),)


def worker_for(text=KEYS):
    return Worker(Game(cartridge(lines(text)), ignored=QUICK))


def held(keys, frames):
    return Hold(frozenset(keys.split()), frames)


def test_a_probe_taps_each_key_and_tells_what_only_that_key_does():
    worker, symbols = worker_for(), cartridge(lines(KEYS)).symbols
    report = worker.do(SearchJob(None, START, Probe(NO_KEYS, 2, 1, 0)))
    probed, space = report.result, [("cartridge", symbols["space"] - 0x4000)]
    assert probed.suspects == ["left", "up", "up left", "up right", "down left"]
    assert (probed.code_when_down["space"], probed.code_when_up) == (space, {})
    assert set(probed.code_when_down) == {"space", "up"}
    column = probed.cells.tolist().index(0xC000)
    counts = {key: int(value) for key, value in zip(TAPS, probed.values[:, column], strict=True)}
    assert ({key for key in TAPS if counts[key]}, counts["space"], probed.idle[column]) == (
        {"space"},
        2,
        0,
    )
    assert report.frames == 5 + 3 * (1 + len(TAPS)) - 5
    assert 0 < report.seconds < 60 and ("cartridge", 0x10) in report.code

    def is_new(epoch):
        return (
            "space"
            in worker.do(
                SearchJob(report.position, (), Probe(NO_KEYS, 1, 0, epoch))
            ).result.code_when_down
        )

    assert [is_new(0), is_new(1)] == [False, True]


def test_a_key_is_tapped_beside_those_that_are_held():
    assert Probe(frozenset("a"), 2, 3, 0).holds("up left") == (held("a up left", 2), held("a", 3))


def test_a_job_whose_way_there_crashes_has_no_position():
    report = worker_for().do(SearchJob(None, (*START, held("up", 9)), Play(0, {"a": 1})))
    assert (report.position, report.result, [fault.is_fatal for fault in report.faults]) == (
        None,
        None,
        [True],
    )


def test_a_play_goes_on_for_its_frames_its_time_or_until_a_crash(monkeypatch):
    def played(holds, seconds=60, seed=1):  # this seed plays for 120 frames
        monkeypatch.setattr(Play, "holds", lambda self, dice: iter(holds))
        monkeypatch.setattr(jobs, "LONGEST_PLAY", seconds)
        result = worker_for().do(SearchJob(None, START, Play(seed, {}))).result
        return len(result.holds), list(result.code), int(result.cells[0xC000])

    space, idle = held("space", 1), held("", 119)
    assert played([idle, space, space]) == (2, [2], 1)
    assert played([space, held("up", 3), idle]) == (2, [1, 2], 1)
    assert played([space, space], seconds=0) == (1, [1], 1)
    assert played([held("", 399), space, space], seed=7) == (2, [2], 1)


def test_plays_differ_in_style():
    weights = {"a": 3, "b": 1} | dict.fromkeys("cdefghijkl", 1)
    plays = [list(islice(Play(0, weights).holds(Random(seed)), 200)) for seed in range(150)]
    taps = [play for play in plays if all(not hold.keys for hold in play[1::2])]
    others = [play for play in plays if play not in taps]
    assert 30 < len(taps) < 60
    assert {frozenset(hold.frames for hold in play) for play in taps} == {
        frozenset([n]) for n in (1, 2, 3)
    }
    assert {key for play in taps for hold in play for key in hold.keys} == {*GAME_KEYS, *weights}
    assert {max(hold.frames for hold in play) for play in others} >= {4, 10, 30, 100}
    holds = [hold for play in others for hold in play]
    assert {hold.frames for hold in holds} == set(range(1, 101))
    assert {len(hold.keys) for hold in holds} == {0, 1, 2, 3}
    assert 0.55 < np.mean([len(hold.keys) == 1 for hold in holds if hold.keys]) < 0.72
    assert {key for hold in holds for key in hold.keys} == set(KEY_NAMES)
    rests = {round(np.mean([not hold.keys for hold in play]) / 0.3) for play in others}
    assert rests == {0, 1, 2}


def test_a_comparison_is_not_watched_if_it_is_busy_or_equal_without_a_key(monkeypatch):
    text = """again: | ei | halt | xor a | equal: | ld a,1 | cp 2 | rare: | ld b,{} | more: | cp 3
        busy: | djnz more | jr again"""

    def watched(turns, best=()):
        machine = Machine(cartridge(lines(text.format(turns))))
        machine.advance(4, picture=False)
        places = {
            name: ("cartridge", machine.program.symbols[name] - 0x4000)
            for name in ("equal", "rare", "busy")
        }
        speller = Speller(machine, lambda m, hold: not m.advance(m.frame + hold.frames))
        speller.spell(
            machine.system.save(), Spell((), 1, 1, best={places[name]: 1 for name in best})
        )
        bank = machine.board.slots.windows[2]
        return [
            name for name, (_, offset) in places.items() if speller._watch.looks_at(bank, offset)
        ]

    holds(watched, {2: ["rare", "busy"], 3: ["rare"], (3, ("equal",)): ["equal", "rare"]})
    monkeypatch.setattr(spelling, "LONGEST_JOB", -1)
    machine = machine_for("")
    assert Speller(machine, lambda m, hold: False).spell(
        machine.system.save(), Spell(("a", "b"), 1, 1)
    ).suspects == ["a"]


def faults(text, frames=9, invariants=None):
    player = CheckedPlayer(Game(cartridge(lines(text)), invariants=invariants, ignored=QUICK))
    player.play(Hold(NO_KEYS, frames))
    found = [(fault.diagnostic.name, fault.frame, fault.is_fatal) for fault in player.faults]
    return found, player.machine.frame


def test_a_fault_is_reached_by_two_frames_more_than_it_came_in():
    wait = "ld b,40 | wait: | ei | halt | djnz wait"
    holds(faults, {
        f"ld (5),a | {IDLE}": ([("rom-write", 4, False)], 9),
        (f"ld (5),a | {wait} | ld (9),a | jr $", 70):
            ([("rom-write", 4, False), ("rom-write", 44, False)], 70),
        "di | halt": ([("di-halt", 4, True)], 2), "call 0x159": ([("", 4, True)], 2),
        "jp 0x3456": ([("runaway", 4, True)], 2),
        "di | ld sp,0x7000 | push hl | ld sp,0xF000 | ei | halt | di | halt":
            ([("stack-overflow", 5, True)], 3),
    })  # fmt: skip


def test_invariants_are_judged_from_30_frames_after_the_start(tmp_path):
    path = tmp_path / "rules.py"
    for last, expected in (32, []), (33, [("invariant", 33, False)]):
        path.write_text(f"def early(m): return m.frame < {last}\n")
        assert faults(IDLE, 36, path) == (expected, 36)


def test_a_job_starts_where_it_is_told_to_and_a_probe_keeps_only_cells_that_differ():
    worker = worker_for()
    first = worker.do(SearchJob(None, (*START, held("space", 2)), None))
    for start, count in (None, 0), (first.position, 2):
        probed = worker.do(SearchJob(start, START, Probe(NO_KEYS, 1, 0, 0))).result
        assert probed.idle[probed.cells.tolist().index(0xC000)] == count
        assert (probed.values != probed.idle).any(axis=0).all()


def test_a_player_leaves_notes_out_and_needs_a_program_that_can_run():
    player = CheckedPlayer(Game(cartridge(lines(IDLE)), ignored=frozenset(["overrun"])))
    assert player._checker.ignored == {"overrun", "sprite-overflow", "frame-overrun"}
    with pytest.raises(MsxbenchError, match="is no cartridge"):
        CheckedPlayer(Game(build(" org 0x4000\n ret")))
