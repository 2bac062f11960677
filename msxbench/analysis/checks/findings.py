"""Findings: whom to blame, whether it is switched off, and how often it has happened."""

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msxbench.analysis.checks.inspector import Inspector
from msxbench.errors import Diagnostic, Span
from msxbench.hardware.events import Event
from msxbench.machine import Machine
from msxbench.program import Location
from msxbench.runtime.backtrace import Backtrace, StackSnapshot, frame_at
from msxbench.runtime.places import is_program

POINTER_REACH = 300  # cycles after an unwritten pointer is fetched, in which it is used
MOST_LISTED = 3  # of a finding's other places
MOST_REMEMBERED = 4096
_IGNORE = re.compile(r"(?:;|//).*?\bcheck:\s*ignore\b([\w\s,-]*)", re.IGNORECASE)


class FindingKind(NamedTuple):
    """A name that findings have. A "hang" and a "crash" are errors that end the run."""

    name: str
    summary: str
    severity: Literal["note", "error", "hang", "crash"] = "error"
    follows_damage: bool = False  # overwritten variables and return addresses can cause it
    follows_bad_pointer: bool = False  # a pointer that nothing has written can cause it
    mend: str = ""  # what usually puts it right


class Variant(NamedTuple):
    """A machine to try a program on. With no `slot`, the cartridge is in the first free one."""

    model: str
    hz: int
    slot: str | None = None

    def __str__(self) -> str:
        return f"{self.model} at {self.hz} Hz" + (f" from slot {self.slot}" if self.slot else "")


@dataclass
class Finding:
    """One mistake. `frame` and `cycle` are those of its first time, as is its place.

    `others` are the further places that show the same mistake. If it has led to a crash or a hang,
    `crash` says how. One that `may_be_meant` is only a note. `machines` are those that it
    happens on, if that is not the one that was played.
    """

    kind: FindingKind
    message: str
    where: Location
    span: Span | None
    stack: tuple[str, ...]
    frame: int
    cycle: int
    count: int = 0
    group: Hashable = None
    others: list[str] = field(default_factory=list)
    crash: str = ""
    may_be_meant: bool = False
    machines: tuple[Variant, ...] = ()
    own_mend: str = ""

    @property
    def mend(self) -> str:
        """What usually puts it right."""
        return self.own_mend or self.kind.mend

    @property
    def place(self) -> str:
        """Such as "enemy.asm:41", or the address where there is no source."""
        return str(self.span) if self.span else f"{self.where.address:04X}h"

    @property
    def name(self) -> str:
        """Of the check, such as "interrupt-race"."""
        return self.kind.name

    @property
    def key(self) -> tuple[str, str | Location]:
        """What makes two findings the same: the name and the source line, or else the place."""
        return self.name, f"{self.span.path}:{self.span.line}" if self.span else self.where

    @property
    def cause(self) -> Hashable:
        """What is the same in any run, whichever of its places that comes to first."""
        return self.key if self.group is None else (self.name, self.group)

    @property
    def is_note(self) -> bool:
        return self.kind.severity == "note" or self.may_be_meant

    @property
    def is_fatal(self) -> bool:
        """Whether the program has hung or crashed."""
        return self.kind.severity == "hang" or self.has_crashed

    @property
    def has_crashed(self) -> bool:
        return self.kind.severity == "crash" or bool(self.crash)

    @property
    def diagnostic(self) -> Diagnostic:
        notes = list(self.stack)
        if self.others:
            listed, more = ", ".join(self.others[:MOST_LISTED]), len(self.others) - MOST_LISTED
            notes.append(f"also at {listed} and {more} more" if more > 0 else f"also at {listed}")
        times = "once, in" if self.count == 1 else f"{self.count:,} times, first in"
        if self.machines:
            notes.append(f"in frame {self.frame}, on {', '.join(map(str, self.machines))}")
        else:
            notes.append(f"{times} frame {self.frame}")
        if self.crash:
            notes.append(self.crash)
        severity = "note" if self.is_note else "error"
        span = self.span._replace(column=0) if self.span else None
        return Diagnostic(self.message, span, severity, self.name, tuple(notes))

    def __str__(self) -> str:
        return str(self.diagnostic)


def _lines_behind(span: Span | None) -> Iterator[Span]:
    while span:
        yield span
        if not span.expansion or not span.expansion.what.startswith("macro"):
            return
        span = span.expansion.used_at


def _is_ignored_at(span: Span | None, name: str) -> bool:
    comments = (_IGNORE.search(line.text) for line in _lines_behind(span))
    lists = [comment[1].lower().replace(",", " ").split() for comment in comments if comment]
    return any(name in names or not names for names in lists)


class Findings:
    """Collects what the checks report, and makes one finding of all that has one cause."""

    def __init__(
        self,
        machine: Machine,
        ignored: frozenset[str],
        stop: Callable[[Finding], object] | None = None,
    ) -> None:
        self.inspector = Inspector(machine.places)
        self.by_key: dict[object, Finding] = {}
        self.last: Finding | None = None
        self.ignored = ignored
        self.is_open = False  # closed before the program starts, and once it has run away
        self.wants_stop = False
        self.on_hang: Event[[]] = Event()  # before a hang is reported, so that its cause can be
        self._places, self._board, self._stop = machine.places, machine.board, stop
        self._seen: dict[object, Finding | None] = {}
        self._groups: dict[object, Finding] = {}
        self._damage: Finding | None = None
        self._damage_until = 0  # a frame
        self._bad_pointer: Finding | None = None
        self._bad_pointer_time = 0

    def clear(self) -> None:
        self.by_key.clear()
        self._groups.clear()
        self._seen.clear()
        self.last = self._damage = self._bad_pointer = None

    def does_damage(self, finding: Finding | None, frames: int = 2) -> None:
        """The finding overwrites what the program needs. What goes wrong next is put down to it."""
        if finding and not finding.is_note:
            self._damage, self._damage_until = finding, self._board.vdp.frame + frames

    def gives_bad_pointer(self, finding: Finding | None) -> None:
        """The finding is of a pointer. A stray write or jump that comes at once is by that."""
        self._bad_pointer, self._bad_pointer_time = finding, self._board.cpu.now()

    def forget_damage(self) -> None:
        self._damage = self._bad_pointer = None

    @property
    def damage(self) -> Finding | None:
        """The finding that is doing damage now, if any is."""
        return self._damage if self._board.vdp.frame <= self._damage_until else None

    def add(
        self,
        kind: FindingKind,
        snapshot: StackSnapshot,
        message: str,
        *,
        count: int = 1,
        notes: tuple[str, ...] = (),
        origin: Location | None = None,
        group: Hashable = None,
        may_be_meant: bool = False,
        mend: str = "",
    ) -> Finding | None:
        """Returns None if it is switched off. `origin` is the jump that led to the snapshot.

        All the places of one `group` make one finding, as do those in a run of `outi`.
        """
        if not self.is_open or kind.name in self.ignored:
            return None
        if kind.severity == "hang":
            self.on_hang.emit()
        bank = snapshot.windows[snapshot.pc >> 13]
        # In the BIOS and the library, the blame depends on the stack.
        users_key = kind.name, bank, snapshot.pc
        quick_key = users_key if users_key in self._seen else (users_key, snapshot.stack[:24])
        if quick_key not in self._seen:
            if self._places.is_users(snapshot.locate(snapshot.pc)):
                quick_key = users_key
            if self.damage and kind.follows_damage:
                return self._aftermath(self.damage, kind, message)
            is_soon = self._board.cpu.now() - self._bad_pointer_time < POINTER_REACH
            if self._bad_pointer and is_soon and kind.follows_bad_pointer:
                if kind.severity == "crash":
                    return self._aftermath(self._bad_pointer, kind, message)
                self._groups.setdefault((kind.name, group, may_be_meant), self._bad_pointer)
            if len(self._seen) > MOST_REMEMBERED:
                self._seen.clear()
            backtrace = self.inspector.backtrace(snapshot)
            if origin:
                backtrace.frames.insert(1, frame_at(self._places, origin, "jump"))
            if finding := self._find(kind, backtrace, message, notes):
                finding.may_be_meant, finding.own_mend = may_be_meant, mend
                finding = self._merged(finding, group, snapshot, backtrace)
            self._seen[quick_key] = finding
        return self.again(self._seen[quick_key], count)

    def draft(self, kind: FindingKind, snapshot: StackSnapshot) -> Finding | None:
        """A finding with its place and no message, which is not reported."""
        return self._find(kind, self.inspector.backtrace(snapshot), "", ())

    def repeat(self, kind: FindingKind, snapshot: StackSnapshot, count: int = 1) -> Finding | None:
        """Quicker than `add`, if this line of the user's is known to be at fault. Else None."""
        key = kind.name, snapshot.windows[snapshot.pc >> 13], snapshot.pc
        return self.again(self._seen.get(key), count) if self.is_open else None

    def again(self, finding: Finding | None, count: int = 1) -> Finding | None:
        if finding and self.is_open:
            if finding is not self.last:
                self.last = finding = self.by_key.setdefault(finding.key, finding)
            finding.count += count
            self.is_open = not finding.has_crashed
            if self._stop and self._stop(finding):
                self.wants_stop = True
                self._board.cpu.stop()
        return finding

    def crashed(self, cause: Finding, message: str) -> None:
        """The program has crashed or hung because of an earlier finding."""
        if not cause.crash:
            cause.crash = f"as a result, in frame {self._board.vdp.frame}: {message}"
            self.again(cause, count=0)

    def _aftermath(self, cause: Finding, kind: FindingKind, message: str) -> Finding | None:
        """It is not remembered, so a mistake of its own is found when it next happens."""
        if kind.severity in ("hang", "crash"):
            self.crashed(cause, message)
        return cause if kind == cause.kind else None

    def _merged(
        self, finding: Finding, group: Hashable, snapshot: StackSnapshot, backtrace: Backtrace
    ) -> Finding:
        """The first finding with the same cause."""
        is_listed = group is not None and finding.kind.severity != "note"
        if group is None:
            group = self.inspector.unrolled_run(snapshot) or self._in_bundled_interrupt(backtrace)
        if group is None:
            return finding
        finding.group = group
        first = self._groups.setdefault((finding.name, group, finding.may_be_meant), finding)
        first = self.by_key.get(first.key, first)
        place = str(finding.span or self._places.describe(finding.where))
        is_new = first.key != finding.key and place not in first.others
        if is_listed and is_new and not self._in_bundled_interrupt(backtrace):
            first.others.append(place)
        return first

    def _in_bundled_interrupt(self, backtrace: Backtrace) -> Location | None:
        """The place, if no line of the user's called it: which one was interrupted is chance."""
        for frame in backtrace.frames:
            if frame.kind == "interrupt":
                return backtrace.frames[0].where
            if self._places.is_users(frame.where):
                break
        return None

    def _find(
        self, kind: FindingKind, backtrace: Backtrace, message: str, notes: tuple[str, ...]
    ) -> Finding | None:
        places, here, blaming = self._places, backtrace.frames[0].where, backtrace
        # The RAM that a runaway has got to says less than the line that it came through.
        if kind.severity == "crash" and here.chip == "ram":
            blaming = backtrace.callers()
        blamed = blaming.blamed or here
        # The library's own lines may be switched off too, for whoever calls them.
        ours = [frame.where for frame in blaming.frames if is_program(frame.where)]
        if any(_is_ignored_at(places.span_at(where), kind.name) for where in (blamed, *ours[:1])):
            return None
        span, stack = blaming.span, (*notes, *backtrace.lines())
        if span is None and is_program(here):
            span = places.span_at(here)
        if (placed := places.placed_at(blamed)) and placed.kind == "variable":
            span = span if kind.severity == "crash" else None  # code that was unpacked there
        frame, cycle = self._board.vdp.frame, self._board.cpu.now()
        return Finding(kind, message, blamed, span, stack, frame, cycle)
