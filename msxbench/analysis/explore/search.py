"""Handing jobs to the processes, and shrinking what they find."""

import time
from collections.abc import Callable, Generator, Hashable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import NamedTuple

from msxbench.analysis.autoplay import autoplay
from msxbench.analysis.checks import Finding, check
from msxbench.analysis.explore.frontier import Frontier, Node
from msxbench.analysis.explore.holds import NO_KEYS, Hold, Holds, cut, from_replay, length
from msxbench.analysis.explore.jobs import (
    JobReport,
    Play,
    Played,
    Probe,
    SearchJob,
    Task,
    do_in_worker,
    start_worker,
)
from msxbench.analysis.explore.player import AFTERWARDS, CheckedPlayer, Fault, Game
from msxbench.analysis.explore.shrink import Shrinker
from msxbench.analysis.explore.spelling import Spell
from msxbench.analysis.workers import cores, make_pool
from msxbench.errors import Diagnostic, MsxbenchError
from msxbench.replay import Replay
from msxbench.runtime.signals import ctrl_c_after_spawning

SHRINKING = 8.0  # seconds for one fault, at most
IDLE_FRAMES = 300
ELSEWHERE = {"slot-assumption", "machine-assumption"}  # what only other machines may show
MOST_JOBS = 61  # Windows can wait for no more processes
EARLY_SHARES: dict[type[Task], int] = {Probe: 4, Play: 3, Spell: 2}  # of the time
LATE_SHARES: dict[type[Task], int] = {Probe: 2, Play: 7, Spell: 1}
_Running = dict[Future[JobReport], tuple[Node, SearchJob]]


class Discovery(NamedTuple):
    """A fault, and a replay that leads to it."""

    diagnostic: Diagnostic
    replay: Replay
    is_fatal: bool
    slot: str | None = None  # the cartridge's, if it shows only from there


class Search:
    """`start` is played first, and the search goes on from its end.

    The processes may be spawned, so a script that uses this needs `if __name__ == "__main__"`.
    """

    def __init__(
        self, game: Game, start: Replay | None = None, jobs: int | None = None, seed: int = 0
    ) -> None:
        self.frames = 0
        self.was_interrupted = False  # by Ctrl-C
        player = CheckedPlayer(game)
        player.play(Hold(NO_KEYS, player.settled_at + IDLE_FRAMES))
        if player.is_dead:  # perhaps it has only come to its end
            game = game._replace(hangs=False)
            player = CheckedPlayer(game)
        self._game, self._jobs, self._player = game, min(jobs or cores(), MOST_JOBS), player
        holds = from_replay(start) if start else ()
        self._root = Node(None, (*holds, Hold(NO_KEYS, max(0, player.settled_at - length(holds)))))
        self._frontier = Frontier(self._root, seed)
        self._known: set[Hashable] = set()
        self._held: frozenset[str] = frozenset()
        self._seconds: dict[type[Task], float] = {Probe: 0.0, Play: 1.0, Spell: 1.0}  # spent

    @property
    def instructions(self) -> int:
        """How many different instructions outside the BIOS have run."""
        return len(self._frontier.code)

    def run(
        self, seconds: float, progress: Callable[[float], object] = lambda seconds: None
    ) -> Generator[Discovery, None, None]:
        """Yield each fault once. `progress` is often called with the seconds that have passed."""
        started, player = time.monotonic(), self._player
        until = started + seconds
        idle = (*self._root.holds, Hold(NO_KEYS, IDLE_FRAMES))
        player.load(None)
        try:
            for hold in idle:
                player.play(hold)
        except KeyboardInterrupt:
            self.was_interrupted = True
        self.frames, self._held = player.machine.frame, player.held
        is_dead_from_the_start = player.is_dead and player.machine.frame <= length(self._root.holds)
        yield from self._discoveries(player.faults, idle, until)
        if is_dead_from_the_start:
            return
        pool = make_pool(self._jobs, partial(start_worker, self._game))
        running: _Running = {}
        try:
            self._fill(pool, running, 0)
            yield from self._from_other_machines()
            while (now := time.monotonic()) < until:
                progress(now - started)
                self._fill(pool, running, now - started)
                for future in wait(running, 0.2, FIRST_COMPLETED).done:
                    yield from self._take(*running.pop(future), future.result(), until)
        except BrokenProcessPool:
            raise MsxbenchError("a process of the search has ended unexpectedly") from None
        finally:
            pool.shutdown(cancel_futures=True)
        for invariant in player.invariants:
            if invariant.name not in self._held:
                replay = self._replay(self._root.holds)
                yield Discovery(invariant.diagnostic("was never true"), replay, False)

    def _fill(self, pool: ProcessPoolExecutor, running: _Running, elapsed: float) -> None:
        while len(running) < self._jobs:
            node, job = self._frontier.next_job(self._most_due(elapsed))
            with ctrl_c_after_spawning():  # a process is started when it is first needed
                running[pool.submit(do_in_worker, job)] = node, job

    def _from_other_machines(self) -> Iterator[Discovery]:
        keys = from_replay(autoplay(self._player.machine, IDLE_FRAMES))
        replay = self._replay(self._root.holds + keys)
        for finding in self._check(replay, ELSEWHERE):
            if not finding.machines or finding.is_note:
                continue
            shorter = replay.copy()
            shorter.model, shorter.hz, slot = finding.machines[0]
            shorter.truncate(finding.frame + AFTERWARDS)
            yield Discovery(finding.diagnostic, shorter, False, slot)

    def _most_due(self, elapsed: float) -> type[Task]:
        """What probes and spells can find, they find early; plays need time to get far."""
        shares = EARLY_SHARES if elapsed < 30 else LATE_SHARES
        if self._frontier.has_promising_word:
            shares = shares | {Spell: 5 * shares[Spell]}
        return min(shares, key=lambda kind: self._seconds[kind] / shares[kind])

    def _take(
        self, node: Node, job: SearchJob, report: JobReport, until: float
    ) -> Iterator[Discovery]:
        self.frames += report.frames
        self._held |= report.held
        self._seconds[type(job.task) if job.task else Play] += report.seconds
        self._frontier.learn(node, job, report)
        if any(map(self._is_new, report.faults)):
            holds = node.route(to_power_on=True)[1]
            if isinstance(report.result, Played):
                holds += report.result.holds
            yield from self._discoveries(report.faults, (*holds, Hold(NO_KEYS, IDLE_FRAMES)), until)

    def _is_new(self, fault: Fault) -> bool:
        return self._known.isdisjoint([fault.key, fault.line or fault.key])

    def _discoveries(self, faults: list[Fault], holds: Holds, until: float) -> Iterator[Discovery]:
        """After Ctrl-C, the faults at hand are still given, with their keys as they are."""
        for fault in filter(self._is_new, list(faults)):
            self._known.update([fault.key, fault.line or fault.key])
            shrinker, diagnostic = Shrinker(self._player, holds, fault), None
            try:
                if not self.was_interrupted:
                    diagnostic = self._shrink(shrinker, until)
            except KeyboardInterrupt:
                self.was_interrupted = True
            diagnostic = diagnostic or shrinker.fault.diagnostic
            yield Discovery(diagnostic, self._replay(shrinker.holds), fault.is_fatal)
        if self.was_interrupted:
            raise KeyboardInterrupt

    def _shrink(self, shrinker: Shrinker, until: float) -> Diagnostic:
        # The search waits meanwhile, and a real game may have dozens of lesser faults.
        fault, left = shrinker.fault, until - time.monotonic()
        shrinker.run(SHRINKING if fault.is_fatal else min(SHRINKING, (left + 8) / 4))
        diagnostic, replay = shrinker.fault.diagnostic, self._replay(shrinker.holds)
        if diagnostic.name == "runaway" and (traced := self._check(replay, {"runaway"})):
            diagnostic = traced[0].diagnostic  # which names the jump that went astray
        notes = diagnostic.notes + self._player.last_write(fault.key, shrinker.holds)
        return diagnostic._replace(notes=notes)

    def _check(self, replay: Replay, names: set[str]) -> list[Finding]:
        """What `check` finds of some kinds. It does more runs than a search has time for."""
        machine = self._game.machine()
        machine.play(replay)
        outcome = check(machine, ignore=self._game.ignored | ELSEWHERE - names)
        return [found for found in outcome.findings if found.name in names]

    def _replay(self, holds: Holds) -> Replay:
        replay = Replay(sram=self._game.options.get("sram"))
        replay.identify(self._player.machine.identity)
        for keys, frames in cut(holds, length(holds)):
            replay.append(keys, frames)
        return replay
