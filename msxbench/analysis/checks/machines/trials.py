"""Which machines a program is tried on, and running those trials on all cores."""

import multiprocessing
import pickle
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, suppress
from functools import lru_cache, partial
from multiprocessing.process import BaseProcess

from msxbench.analysis.checks.findings import Finding, Variant
from msxbench.analysis.checks.machines.comparing import compare, needs_more_ram
from msxbench.analysis.checks.machines.trial import (
    MACHINE_ASSUMPTION,
    SLOT_ASSUMPTION,
    TrialReport,
    try_on,
)
from msxbench.analysis.workers import can_fork, make_pool
from msxbench.errors import UnknownName
from msxbench.msx.models import MODELS, MSX2, Model, Slot
from msxbench.replay import Replay
from msxbench.runtime.guards import quietly
from msxbench.runtime.signals import ctrl_c_after_spawning
from msxbench.runtime.system import Setup

OTHER_SLOTS = ("2", "2-1")
WORTH_A_PROCESS = 200  # frames


def usual_names(home: Model) -> list[str]:
    """The models of its own generation, and for an MSX1 program one MSX2."""
    return [one.name for one in MODELS.values() if one.generation == home.generation or one == MSX2]


def model_names(machines: Iterable[str] | str) -> list[str]:
    """From "all", names with commas between them, or a list."""
    given = machines.split(",") if isinstance(machines, str) else machines
    names = [name.strip().lower() for name in given]
    for name in names:
        if name != "all" and name not in MODELS:
            error = UnknownName("machine", name, MODELS)
            error.hint = error.hint or f"; there are {', '.join(MODELS)}"
            raise error
    return list(MODELS if "all" in names else dict.fromkeys(names))


_unpack = lru_cache(maxsize=1)(pickle.loads)
_inherited: list[tuple[Setup, Replay]] = []  # in a fork, which needs nothing packed


def _try(packed: bytes, variant: Variant, frames: int) -> TrialReport | None:
    """In another process."""
    setup, replay = _inherited[0] if _inherited else _unpack(packed)
    return try_on(setup, variant, replay, frames)


class Trials(AbstractContextManager["Trials"]):
    """The runs on other machines. With more than one job, other processes begin them at once.

    `tried` and `left_out`, which has a reason for each model, are complete after `findings`.
    """

    def __init__(
        self, setup: Setup, names: list[str], ignored: frozenset[str], replay: Replay, frames: int
    ) -> None:
        self._setup = setup._replace(slot=Slot(setup.model.cartridge_slots[0]))
        self._replay, self.frames = replay, frames
        self.home = Variant(setup.model.name, setup.hz)
        self.tried: list[Variant] = []
        self.left_out: dict[str, str] = {}
        self.variants: list[Variant] = []
        self._futures: dict[Variant, Future[TrialReport | None]] = {}
        self._pool: ProcessPoolExecutor | None = None
        self._workers: set[BaseProcess] = set()
        has_room = {1, 2} <= set(setup.model.cartridge_slots)
        is_movable = names and has_room and setup.medium.kind == "cartridge"
        if is_movable and SLOT_ASSUMPTION.name not in ignored:
            self.variants += [self.home._replace(slot=slot) for slot in OTHER_SLOTS]
        if MACHINE_ASSUMPTION.name not in ignored:
            for model in (MODELS[name] for name in names):
                if model.generation < setup.model.generation:
                    self.left_out[model.name] = "the program is for a later MSX"
                elif Variant(model.name, model.hz) != self.home:
                    self.variants.append(Variant(model.name, model.hz))
        if self.variants:
            self.variants.insert(0, self.home)

    def start(self, jobs: int) -> None:
        workers = min(jobs - 1, len(self.variants))
        if workers > 0 and self.frames >= WORTH_A_PROCESS:
            job = self._setup, self._replay
            if can_fork():
                self._pool, packed = make_pool(workers, partial(_inherited.append, job)), b""
            else:
                # The pool would pickle it in a thread, while the main run fills its caches.
                self._pool, packed = make_pool(workers), pickle.dumps(job)
            before = set(multiprocessing.active_children())
            with ctrl_c_after_spawning():
                for variant in self.variants:
                    self._futures[variant] = self._pool.submit(_try, packed, variant, self.frames)
                self._workers = set(multiprocessing.active_children()) - before

    def __exit__(self, *details: object) -> None:
        if self._pool:
            for worker in self._workers:
                worker.terminate()  # after Ctrl-C, it may be far from the end of its run
            self._pool.shutdown(cancel_futures=True)

    def _report(self, variant: Variant) -> TrialReport | None:
        """What no other process has begun is done here."""
        future = self._futures.get(variant)
        if future and not future.cancel():
            with suppress(BrokenProcessPool):
                return future.result()
        with quietly():
            return try_on(self._setup, variant, self._replay, self.frames)

    def findings(self, progress: Callable[[int], object]) -> list[Finding]:
        """One for each line, with all the machines on which it shows."""
        reports = {}
        for variant in reversed(self.variants):
            reports[variant] = self._report(variant)
            progress(self.frames)
        home = reports.get(self.home)
        if home is None:
            return []
        pressed = (frame for frame, keys in self._replay.changes.items() if keys)
        first_key = min(pressed, default=self.frames)
        found: dict[object, Finding] = {}
        for variant in self.variants[1:]:
            report = reports[variant]
            if report is None:
                self.left_out[variant.model] = "the program cannot be started there"
            elif needs_more_ram(self._setup, home, report):
                self.left_out[variant.model] = "the program is for more RAM"
            else:
                self.tried.append(variant)
                for finding in compare(home, report, first_key):
                    first = found.setdefault(finding.cause, finding)
                    if finding.machines[0] not in first.machines:
                        first.machines += finding.machines
        return list(found.values())
