"""Exact cycles by routine, by line and by frame."""

from array import array
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msxbench.analysis.profile.callstack import CallPath, CallStack
from msxbench.analysis.profile.routines import Routines
from msxbench.analysis.profile.tally import FrameWork, SiteCount, Tally
from msxbench.analysis.sites import Sites
from msxbench.errors import Span, UnknownName, UsageError
from msxbench.hardware.events import Subscription
from msxbench.machine import Machine
from msxbench.msx.timing import FRAME_CYCLES

MOST_SAMPLES = 1024  # frames that are kept with their routines' cycles, for the picture
MOST_CAUSES, MOST_CALLERS = 5, 4  # that are named for a frame


@dataclass
class RoutineCycles:
    """`own` is its work, `inclusive` adds that of what it calls, and neither has `waiting`."""

    name: str
    span: Span | None
    calls: int = 0
    own: int = 0
    inclusive: int = 0
    waiting: int = 0


@dataclass
class LineCycles:
    """A source line, or with no source an instruction, which `name` then locates."""

    text: str
    span: Span | None
    name: str
    runs: int = 0
    cycles: int = 0
    waiting: int = 0

    @property
    def place(self) -> str:
        return str(self.span) if self.span else self.name


class FrameLoad(NamedTuple):
    """`busy` of the frame's `cycles` were work. `by_path` splits them up."""

    number: int
    busy: int
    cycles: int
    by_path: FrameWork

    @property
    def share(self) -> float:
        """The part of the frame in which the CPU was busy, from 0 to 1."""
        return self.busy / self.cycles


class BudgetExceeded(AssertionError):
    """Names the worst frame, and the routines that took it."""


class _Routines(dict[str, RoutineCycles]):
    def __missing__(self, name: str) -> RoutineCycles:
        raise UnknownName("routine", name, self)


class Profile(AbstractContextManager["Profile"]):
    """Counts whatever the machine runs, until `close()`.

        with Profile(machine) as result:
            machine.run_frames(200)
        result.assert_frame_budget(0.8)

    Frames of setting up, which are those with the display off and those up to the one in which
    the program first waits, count for the routines, but are never the worst frame.
    If a state or a replay brings another build of the program, the count begins anew.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._begin()

    def _begin(self) -> None:
        machine = self.machine
        self.first_frame = machine.frame
        self.busy = array("i")  # for each finished frame
        self.shares = array("f")
        self.is_setup = bytearray()
        self.samples: list[FrameLoad] = []  # of every `stride` frames, the busiest
        self.stride = 1
        self._worst: dict[bool, FrameLoad] = {}  # by whether it is setting up
        self._frame_start = machine.cycles
        init = machine.system.setup.medium.init
        self._is_starting = not machine.system.started or machine.board.cpu.pc == init
        self._sites, self._routines = Sites(machine.places), Routines(machine)
        here = self._routines.code_place(machine.places.next_instruction())
        self.stack = CallStack(here, machine.board.cpu.sp or 0x10000, self._routines.around)
        self._tally = Tally(machine.board, self._sites, self._new_count, self.stack)
        self._is_open = True
        self._subscription = Subscription(
            self._tally.close,
            machine.system.on_frame_end.subscribe(self._end_of_frame).remove,
            machine.on_build_change.subscribe(self._follow_build).remove,
        )

    def _new_count(self, site: int) -> SiteCount:
        where, instruction = self._sites[site]
        return SiteCount(instruction, self._routines.code_place(where))

    def _follow_build(self) -> None:
        self._subscription.remove()
        self._begin()

    def close(self) -> None:
        """Stop counting. The results stay."""
        self._count()
        self._subscription.remove()
        self._is_open = False

    def __exit__(self, *details: object) -> None:
        self.close()

    def _count(self) -> None:
        if self._is_open:
            self._tally.add_up()

    def _end_of_frame(self) -> None:
        machine, vdp = self.machine, self.machine.board.vdp
        ending = machine.cycles, vdp.hz, vdp.display_enabled, machine.system.started
        self._tally.end_frame(partial(self._finish_frame, *ending))

    def _finish_frame(
        self, end: int, hz: int, is_shown: bool, has_started: bool, by_path: FrameWork
    ) -> None:
        busy, elapsed = sum(by_path.values()), end - self._frame_start
        is_setup = self._is_starting or not is_shown
        if has_started and busy < elapsed:
            self._is_starting = False
        # The first frame may have been under way, and the last instruction runs over the end.
        cycles = busy
        if busy < elapsed or not self.busy:
            cycles = max(busy, FRAME_CYCLES[hz])
        load = FrameLoad(self.first_frame + len(self.busy), busy, max(cycles, 1), by_path)
        if is_setup not in self._worst or load.share > self._worst[is_setup].share:
            self._worst[is_setup] = load
        if len(self.busy) == MOST_SAMPLES * self.stride:
            pairs = zip(self.samples[::2], self.samples[1::2], strict=True)
            self.samples = [max(pair, key=lambda load: load.busy) for pair in pairs]
            self.stride *= 2
        if len(self.busy) % self.stride == 0:
            self.samples.append(load)
        elif busy > self.samples[-1].busy:
            self.samples[-1] = load
        self.busy.append(busy)
        self.shares.append(load.share)
        self.is_setup.append(is_setup)
        self._frame_start = end

    # Results

    @property
    def frames(self) -> int:
        """How many frames have been counted."""
        self._count()
        return len(self.busy)

    @property
    def cycles(self) -> int:
        """All that were counted, of work and of waiting."""
        self._count()
        return sum(path.work + path.waiting for path in self.stack.paths)

    @property
    def load(self) -> NDArray[np.float32]:
        """The share of each frame that was work, from 0 to 1."""
        self._count()
        return np.array(self.shares, np.float32)

    @property
    def worst_frame(self) -> FrameLoad:
        """The one with the most work. Raises `UsageError` if no frame has been finished."""
        if not self.frames:
            raise UsageError("no frame has been finished, so there is no worst one")
        return self._worst.get(False) or self._worst[True]

    def chains(self) -> dict[CallPath, tuple[str, ...]]:
        """For each of the stack's paths, the names of its routines from the outside in."""
        self._count()
        routines = {path.routine for path in self.stack.paths}
        names = {one: self._routines.name(self._routines.locations[one]) for one in routines}
        chains: dict[CallPath, tuple[str, ...]] = {}
        for path in self.stack.paths:
            above = chains[path.parent] if path.parent and path.depth > 1 else ()
            chains[path] = (*above, names[path.routine])
        return chains

    def routines_in(self, frame: FrameLoad) -> dict[str, RoutineCycles]:
        """The `own` and `inclusive` cycles of one frame, most first."""
        return self._by_routine(frame)

    @property
    def routines(self) -> dict[str, RoutineCycles]:
        """By name, from the most `own` cycles down."""
        return self._by_routine(None)

    def _by_routine(self, frame: FrameLoad | None) -> _Routines:
        found: dict[str, RoutineCycles] = {}
        for path, chain in self.chains().items():
            if chain[-1] not in found:
                span = self.machine.places.span_at(self._routines.locations[path.routine])
                found[chain[-1]] = RoutineCycles(chain[-1], span)
            routine, work = found[chain[-1]], frame.by_path.get(path, 0) if frame else path.work
            routine.own += work
            for name in set(chain):
                found[name].inclusive += work
            if not frame:
                routine.calls += path.entries
                routine.waiting += path.waiting
        ranked = sorted(found.values(), key=lambda routine: -routine.own)
        return _Routines({r.name: r for r in ranked if r.inclusive or r.waiting})

    @property
    def lines(self) -> list[LineCycles]:
        """From the most cycles down. All the expansions of a macro's line add up in that line."""
        self._count()
        found: dict[object, LineCycles] = {}
        places = self.machine.places
        for (where, instruction), count in zip(self._sites, self._tally.counts, strict=True):
            if not count.runs:
                continue
            span = places.span_at(where)
            key = (span.path, span.line) if span else where
            if key not in found:
                text = " ".join(span.printable.split()) if span else str(instruction)
                name = "" if span else places.name_at(where) or self._routines.name(where)
                found[key] = LineCycles(text, span, name)
            line = found[key]
            line.runs += count.runs
            line.cycles += count.work
            line.waiting += count.waiting
        return sorted(found.values(), key=lambda line: -line.cycles)

    def cause(self, frame: FrameLoad) -> Iterator[str]:
        """Lines that name the routines that took most of a frame, and how they were called."""
        usual, chains = self.routines, self.chains()
        ranked = sorted((cycles, chains[path]) for path, cycles in frame.by_path.items())
        heaviest = {chain[-1]: chain for _, chain in ranked}
        for routine in list(self.routines_in(frame).values())[:MOST_CAUSES]:
            if routine.own:
                name, place = routine.name, f" ({routine.span})" if routine.span else ""
                callers = heaviest[name][-2::-1][:MOST_CALLERS]
                head = f"{routine.own:7,} (usually {usual[name].own // self.frames:6,})"
                yield " < ".join([f"{head}  {name}{place}", *callers])

    def assert_frame_budget(self, share: float | None = None, *, cycles: int | None = None) -> None:
        """Fail if a frame's work takes more than a `share` of it, or more than so many `cycles`.

        With neither, fail if any frame has no time left at all.
        """
        __tracebackhide__ = True
        if share is not None and not 0 < share <= 1:
            raise UsageError(f"a share is from 0 to 1, not {share}; for cycles, say cycles={share}")
        worst = self.worst_frame
        if cycles is not None and worst.busy > cycles:
            budget = f"{cycles:,} cycles"
        elif worst.share > (share or 1) or (cycles is None and worst.share == 1):
            budget = f"{100 * (share or 1):g}%"
        else:
            return
        head = f"frame {worst.number} takes {worst.busy:,} cycles ({worst.share:.1%})"
        raise BudgetExceeded("\n".join([f"{head}; the budget is {budget}", *self.cause(worst)]))


def profile(machine: Machine, frames: int = 600) -> Profile:
    """Run some frames from where the machine is, and return their profile."""
    with Profile(machine) as result:
        machine.run_frames(frames)
    return result
