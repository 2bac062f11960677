"""The work that one process does at a time, and what it sends back."""

import random
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msxbench.analysis.checks.memory.rations import Site
from msxbench.analysis.explore.holds import NO_KEYS, Hold, Holds
from msxbench.analysis.explore.novelty import Bytes, NewCode, cells
from msxbench.analysis.explore.player import CheckedPlayer, Fault, Game, Position
from msxbench.analysis.explore.spelling import Spell, Speller, Spelt
from msxbench.errors import MsxbenchError
from msxbench.machine import Machine
from msxbench.msx.keys import GAME_KEYS, KEY_NAMES

LONGEST_PLAY = 0.5  # seconds
_DIAGONALS = [
    f"{pad}{y} {pad}{x}" for pad in ("", "joy1-") for y in ("up", "down") for x in ("left", "right")
]
TAPS = (*KEY_NAMES, *_DIAGONALS)
AFTERMATH = 30  # frames for which a suspect position is watched


class Probe(NamedTuple):
    """Tap each key, beside those that are `held`. A new `epoch` makes all code new again."""

    held: frozenset[str]
    down: int
    up: int
    epoch: int

    def holds(self, key: str) -> Holds:
        keys = self.held.union(key.split())
        return Hold(keys, self.down), Hold(self.held, self.up)


class Play(NamedTuple):
    """Press keys at random, mostly by their `weights`."""

    seed: int
    weights: Mapping[str, float]

    def holds(self, dice: random.Random) -> Iterator[Hold]:
        """Each play has a style of its own: all keys at even odds would only jitter on the spot."""
        if dice.random() < 0.3:  # quick taps, which come upon short codes by sheer number
            keys, frames = dice.choice((list(GAME_KEYS), list(self.weights))), dice.randint(1, 3)
            while True:
                yield Hold(frozenset([dice.choice(keys)]), frames)
                yield Hold(NO_KEYS, frames)
        keys = dice.choices(list(self.weights), list(self.weights.values()), k=dice.randint(2, 8))
        longest, rest = dice.choice((4, 10, 30, 100)), dice.choice((0, 0.3, 0.6))
        while True:
            chosen = dice.choices(keys, k=dice.choice((1, 1, 2, 3)))
            if dice.random() < 0.05:
                chosen = [dice.choice(KEY_NAMES)]
            if dice.random() < rest:
                chosen = []
            yield Hold(frozenset(chosen), dice.randint(1, longest))


Task = Probe | Play | Spell


class SearchJob(NamedTuple):
    """Go from `start` by way of `lead`, with the checks on, and there do the `task`, if any."""

    start: Position | None
    lead: Holds
    task: Task | None


class Probed(NamedTuple):
    """For each key, a row of `values`: those of the `cells` that any key makes differ."""

    code_when_down: dict[str, list[Site]]
    code_when_up: dict[str, list[Site]]
    suspects: list[str]  # keys after which the program has crashed or broken an invariant
    cells: NDArray[np.intp]
    values: Bytes
    idle: Bytes


class Played(NamedTuple):
    holds: Holds
    code: dict[int, list[Site]]  # by the number of holds that it took
    end: Position
    cells: Bytes


class JobReport(NamedTuple):
    faults: list[Fault]
    position: Position | None  # after the lead; none if the program did not live to see it
    result: Probed | Played | Spelt | None
    code: list[Site]
    held: frozenset[str]  # the invariants that have been true
    frames: int
    seconds: float


class Worker:
    def __init__(self, game: Game) -> None:
        self._player = CheckedPlayer(game)
        self._played_code = NewCode(self._player.machine)
        self._prober = game.machine()  # without the checks, for speed
        self._probed_code = NewCode(self._prober)
        self._speller = Speller(game.machine(), self._run)
        self._epoch = 0
        self._frames = 0  # that the present job has run

    def do(self, job: SearchJob) -> JobReport:
        started, player = time.perf_counter(), self._player
        player.load(job.start)
        self._frames = -player.machine.frame
        for hold in job.lead:
            player.play(hold)
        code = self._played_code.take()
        position = None if player.is_dead else player.save()
        result: Probed | Played | Spelt | None = None
        if position and isinstance(job.task, Probe):
            result = self._probe(job.task)
        elif position and isinstance(job.task, Spell):
            result = self._speller.spell(player.machine.system.save(), job.task)
        elif position and isinstance(job.task, Play):
            result = self._play(job.task)
        elif position:
            player.play(Hold(NO_KEYS, AFTERMATH))
        frames, seconds = self._frames + player.machine.frame, time.perf_counter() - started
        return JobReport(player.faults, position, result, code, player.held, frames, seconds)

    def _play(self, task: Play) -> Played:
        player, dice = self._player, random.Random(task.seed)
        last = player.machine.frame + dice.choice((120, 400, 1200))
        until = time.perf_counter() + LONGEST_PLAY
        holds, code = [], {}
        for hold in task.holds(dice):
            holds.append(hold)
            player.play(hold)
            if new := self._played_code.take():
                code[len(holds)] = new
            if player.machine.frame >= last or player.is_dead or time.perf_counter() > until:
                break
        return Played(tuple(holds), code, player.save(), cells(player.machine))

    def _probe(self, task: Probe) -> Probed:
        machine, start = self._prober, self._player.machine.system.save()
        if task.epoch != self._epoch:
            self._epoch = task.epoch
            self._probed_code.forget()
        code: tuple[dict[str, list[Site]], ...] = {}, {}
        suspects, rows = [], []
        # With no key first, so that what happens anyway is no key's doing.
        for key in ("", *TAPS):
            machine.system.load(start)
            for hold, found in zip(task.holds(key), code, strict=True):
                is_sound = self._run(machine, hold)
                new = self._probed_code.take()
                if key and new:
                    found[key] = new
                if key and not is_sound:
                    suspects.append(key)
                    break
            rows.append(cells(machine))
        idle, differs = rows[0], np.zeros(len(rows[0]), bool)
        for row in rows:
            differs |= row != idle
        where = np.flatnonzero(differs)
        values = np.stack([row[where] for row in rows[1:]])
        return Probed(code[0], code[1], suspects, where, values, idle[where])

    def _run(self, machine: Machine, hold: Hold) -> bool:
        """Whether the program has neither crashed nor broken an invariant by the end."""
        cpu = machine.board.cpu
        machine.board.keys = hold.keys
        self._frames += hold.frames
        try:
            machine.advance(machine.frame + hold.frames, picture=False)
        except MsxbenchError:
            return False
        is_stuck = cpu.halted and not cpu.interrupts_enabled
        return not is_stuck and self._player.invariants_hold_on(machine)


_worker: Worker


def start_worker(game: Game) -> None:
    """Set up a process of the pool."""
    global _worker
    _worker = Worker(game)


def do_in_worker(job: SearchJob) -> JobReport:
    return _worker.do(job)
