"""Setting and removing breakpoints and watchpoints."""

import os
import re

from msxbench.debugger.breakpoints import Breakpoint
from msxbench.debugger.lines import Lines, SourceLine
from msxbench.debugger.reloading import moved
from msxbench.debugger.timeline import Timeline
from msxbench.errors import Span, UnknownName
from msxbench.machine import Machine
from msxbench.program import Location


def _breakpoint_at(place: Span | Location) -> Breakpoint:
    return Breakpoint(place if isinstance(place, Location) else SourceLine.of(place))


class Stopping:
    """The part of `Session` that says where the machine is to stop."""

    machine: Machine
    _timeline: Timeline

    def __init__(self) -> None:
        self.breakpoints: list[Breakpoint] = []
        self.goal: Breakpoint | None = None  # that of `stop_once_at`

    def break_at(
        self, place: str | int | Location, condition: str = "", *, hits: str = "", log: str = ""
    ) -> Breakpoint:
        """Stop before a symbol, "label+3", an address, or a line such as "enemy.asm:41".

        With a `condition`, such as "[lives] == 0", it stops only when that is true. `hits`,
        such as "5", ">= 5" or "% 5", picks among those times. With a `log`, such as "x is {x}",
        it prints that and does not stop.

        Raises `UsageError` or `UnknownName` if there is no such place, or a text cannot be read.
        """
        if isinstance(place, str) and (match := re.fullmatch(r"(.+):(\d{1,9})", place)):
            return self.break_at_line(match[1], int(match[2]), condition, hits=hits, log=log)
        return self._add(Breakpoint(place, condition=condition, hits=hits, log=log))

    def break_at_line(
        self,
        path: str | os.PathLike[str],
        line: int,
        condition: str = "",
        *,
        hits: str = "",
        log: str = "",
    ) -> Breakpoint:
        """Stop before a line, or the next that has an instruction, wherever it was assembled."""
        place = SourceLine(self._timeline.lines.find_file(path), line)
        return self._add(Breakpoint(place, condition=condition, hits=hits, log=log))

    def break_at_start(self) -> Breakpoint:
        """Stop where the BIOS hands over to the program."""
        return self.break_at(self._timeline.entry)

    def watch(
        self,
        place: str | int | Location,
        size: int | None = None,
        *,
        space: str = "memory",
        access: str = "write",
        condition: str = "",
        hits: str = "",
        log: str = "",
    ) -> Breakpoint:
        """Stop after a "write", a "read" or "any" access to "memory", "vram" or a "port".

        `size` is in bytes; without it, a variable is watched whole. In `condition`, `value` is
        the byte that was read or written: `session.watch("lives", condition="value == 0")`.
        """
        if space == "code":
            raise UnknownName("space", space)
        return self._add(Breakpoint(place, space, access, size, condition, hits, log))

    def _add(self, point: Breakpoint) -> Breakpoint:
        point.resolve(self.machine.system, self._timeline.lines)
        self.breakpoints.append(point)
        self._timeline.disarm()
        return point

    def restore(self, point: Breakpoint) -> None:
        """Add one of an earlier run. If this build has no place for it, it gets a `problem`."""
        point.try_to_resolve(self.machine.system, self._timeline.lines)
        self.breakpoints.append(point)
        self._timeline.disarm()

    def _move_breakpoints(self, old: Lines) -> None:
        """From another build to the present one."""
        for point in self.breakpoints:
            if isinstance(point.place, SourceLine):
                point.place = moved(point.place, old, self._timeline.lines)
            point.try_to_resolve(self.machine.system, self._timeline.lines)

    def remove(self, *points: Breakpoint) -> None:
        """Take away breakpoints and watchpoints; `remove(*session.breakpoints)` takes all."""
        self.breakpoints[:] = [point for point in self.breakpoints if point not in points]
        self._timeline.disarm()

    def enable(self, point: Breakpoint, on: bool = True) -> None:
        """Switch a breakpoint or watchpoint on, or off without losing it."""
        point.enabled = on
        self._timeline.disarm()

    def stop_once_at(self, place: Span | Location) -> None:
        """Run to the cursor: a breakpoint that goes at the next stop, whatever that is for."""
        point = self._add(_breakpoint_at(place))
        if self.goal:
            self.remove(self.goal)
        self.goal, self._timeline.passed = point, self.machine.cycles

    def breakpoints_at(self, place: Span | Location) -> list[Breakpoint]:
        """Those that stop at a line or an instruction."""
        point = _breakpoint_at(place)
        point.resolve(self.machine.system, self._timeline.lines)
        return [one for one in self.breakpoints if one.space == "code" and one.is_with(point)]

    def toggle(self, place: Span | Location) -> Breakpoint | None:
        """Set a breakpoint at a line or an instruction, or take away those that are there."""
        there = self.breakpoints_at(place)
        self.remove(*there)
        return None if there else self._add(_breakpoint_at(place))

    @property
    def stop_on_findings(self) -> bool:
        """Whether the mistakes that `msxbench check` finds stop a run, each the first time."""
        return self._timeline.findings is not None

    @stop_on_findings.setter
    def stop_on_findings(self, on: bool) -> None:
        self._timeline.check(on)
