"""Breakpoints and watchpoints: what the user asked for, and the watches that find it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import NamedTuple

from msxbench.debugger import vram
from msxbench.debugger.expressions import Formula, ProgramNames
from msxbench.debugger.hits import HitCounter, LogMessage, read_hit_test
from msxbench.debugger.lines import Lines, SourceLine
from msxbench.errors import Diagnostic, MsxbenchError, Span, UnknownName, UsageError
from msxbench.hardware.events import Subscription
from msxbench.hardware.watches import MemoryWatch
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Location
from msxbench.runtime.system import System

SPACES = ("memory", "vram", "port")
ACCESSES = ("write", "read", "any")
_NUMBERS = count(1)

Place = str | int | Location | SourceLine


@dataclass(eq=False)
class Breakpoint:
    """In the space "code" it stops before an instruction; in the others, after an access.

    `hits` picks the hits that count, as "5", ">= 5" or "% 5" do. With a `log` it does not stop,
    but gives that text to `on_log`, with the values of the expressions in its braces.
    The fields from `address` on are worked out from those before, anew for each build. One that
    a build has no place for has a `problem`, and waits for the next.
    """

    place: Place
    space: str = "code"
    access: str = "write"
    size: int | None = None
    condition: str = ""
    hits: str = ""
    log: str = ""
    enabled: bool = True
    on_log: Callable[[str], object] = print
    counter: HitCounter = field(default_factory=HitCounter)
    last_seen: int | None = None  # the cycle of the last hit that was counted or logged
    id: int = field(default_factory=partial(next, _NUMBERS))
    address: int = 0
    length: int = 1
    span: Span | None = None
    locations: list[Location] = field(default_factory=list)
    problem: str = ""
    formula: Formula | None = None
    hit_test: Callable[[int], bool] | None = None
    message: LogMessage | None = None

    @property
    def text(self) -> str:
        if isinstance(self.place, SourceLine):
            return str(self.span or Span(*self.place))
        digits = 2 if self.space == "port" else 4
        name = self.place if isinstance(self.place, str) else f"{self.address:0{digits}X}h"
        return {"vram": "VRAM ", "port": "port "}.get(self.space, "") + name

    @property
    def is_active(self) -> bool:
        return self.enabled and not self.problem

    def __repr__(self) -> str:
        kind = "Breakpoint at" if self.space == "code" else "Watchpoint on"
        condition = f" if {self.condition}" if self.condition else ""
        return f"<{kind} {self.text}{condition}>"

    def is_with(self, other: Breakpoint) -> bool:
        """Whether both stop at the same instruction."""
        is_in_any_bank = not (self.locations and other.locations)
        return self.address == other.address and (
            is_in_any_bank or self.locations[0] == other.locations[0]
        )

    def is_at(self, where: Location) -> bool:
        return where in self.locations if self.locations else where.address == self.address

    def try_to_resolve(self, system: System, lines: Lines) -> None:
        try:
            self.resolve(system, lines)
        except MsxbenchError as error:
            self.problem = str(error)

    def resolve(self, system: System, lines: Lines) -> None:
        self.span, self.locations, self.problem = None, [], ""
        if self.space == "code":
            self._find_code(system, lines)
        else:
            self._find_data(system)
        where = self.locations[0] if self.locations else None
        names = ProgramNames(system, where)
        self.formula = names.read(self.condition) if self.condition else None
        self.hit_test = read_hit_test(self.hits) if self.hits else None
        self.message = LogMessage(self.log, names) if self.log else None

    def _find_code(self, system: System, lines: Lines) -> None:
        place = self.place
        if isinstance(place, SourceLine):
            self.span, self.locations = lines.find_code(*place)
            self.place = place._replace(line=self.span.line)
            self.address = self.locations[0].address if self.locations else 0
            return
        self.address = address = _address(system, place, 0x10000)
        self.locations = _homes(system, place, address)
        where = next(iter(self.locations), Location.in_ram(address))
        if chain := lines.chain(where):
            self.span = chain[lines.level(where) or 0]

    def _find_data(self, system: System) -> None:
        for kind, value, known in ("space", self.space, SPACES), ("access", self.access, ACCESSES):
            if value not in known:
                raise UnknownName(kind, value, known)
        limit = {"memory": 0x10000, "vram": len(system.board.vdp.vram), "port": 0x100}[self.space]
        self.address = _address(system, self.place, limit)
        if self.space == "memory":
            self.locations = _homes(system, self.place, self.address)
        named = ProgramNames(system).variable(self.place) if isinstance(self.place, str) else None
        self.length = named.size if named and self.space == "memory" else 1
        if self.size is not None:
            self.length = self.size
        if not 0 < self.length <= limit - self.address:
            raise UsageError(f"{self.length} bytes at {self.address:#x} do not fit in {self.space}")


def _address(system: System, place: Place, limit: int) -> int:
    if isinstance(place, Location):
        return place.address
    address = ProgramNames(system).address(place) if isinstance(place, str) else place
    if not isinstance(address, int) or not 0 <= address < limit:
        raise UsageError(f"{place!r} is no address from 0 to {limit - 1:#x}")
    return address


def _homes(system: System, place: Place, address: int) -> list[Location]:
    """The one bank that a place means, if it does: a label in ROM, or a distance from it."""
    if not isinstance(place, str):
        return [place] if isinstance(place, Location) else []
    name = re.split(r"[\s+-]", place.strip())[0]
    if start := system.places.in_rom(name):
        offset = start.offset + address - start.address
        return [Location(start.chip, offset // BANK_SIZE, address)] if offset >= 0 else []
    setup = system.setup
    is_bios = name in setup.firmware.main.symbols and name not in setup.program.symbols
    return [Location("bios", address // BANK_SIZE, address)] if is_bios and address < 0x8000 else []


class Stop(NamedTuple):
    """Why a session stands still.

    `reason` is "breakpoint", "watchpoint", "step", "finding" (of a check), "error" (the program
    needs what is not emulated), "start" (of history), "pause", or "limit" (of frames).
    """

    reason: str
    message: str = ""
    breakpoints: tuple[Breakpoint, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()

    def __str__(self) -> str:
        return self.message or self.reason


class Hit(NamedTuple):
    breakpoint: Breakpoint
    cycle: int  # for an access, within its instruction
    message: str = ""


class Probes:
    """Breakpoints set on one machine. When they have stopped it, `take()` tells why.

    Those that look back, on a machine that runs the past again, count nothing and log nothing.
    """

    def __init__(
        self, system: System, breakpoints: list[Breakpoint], looks_back: bool = False
    ) -> None:
        self._looks_back = looks_back
        self.passed: int | None = None  # a cycle at which breakpoints have been seen to
        self._system, self._board = system, system.board
        self._hits: list[Hit] = []
        self._accesses: list[tuple[Breakpoint, int, str, int, int]] = []
        self._watches: list[Subscription] = []
        for point in breakpoints:
            if point.is_active and point.space == "code":
                self._watch_code(point)
            elif point.is_active:
                self._watch_data(point)

    def remove(self) -> None:
        for watch in self._watches:
            watch.remove()

    def _watch_code(self, point: Breakpoint) -> None:
        cpu = self._board.cpu

        def reached(address: int) -> bool:
            is_there = bool(point.locations) or address == point.address
            is_there = is_there and Lines(self._system).is_loaded(point.place, address)
            return is_there and self._test(point, cpu.time, f"breakpoint at {point.text}")

        self._cover(self._board.watch.execute(reached), point)

    def _watch_data(self, point: Breakpoint) -> None:
        board, addresses = self._board, range(point.address, point.address + point.length)
        for verb in ("read", "write") if point.access == "any" else (point.access,):

            def seen(address: int, value: int, verb: str = verb) -> bool:
                if address in addresses:
                    self._accesses.append((point, board.cpu.now(), verb, address, value))
                return address in addresses

            if point.space == "vram":
                self._watches.append(vram.watch(board, verb, addresses, seen))
            elif point.space == "port":
                watch_port = board.watch.port_read if verb == "read" else board.watch.port_write
                self._watches += [watch_port(port, partial(seen, port)) for port in addresses]
            else:
                watch_memory = board.watch.read if verb == "read" else board.watch.write
                self._cover(watch_memory(seen), point)

    def _cover(self, watch: MemoryWatch, point: Breakpoint) -> None:
        """Give a watch its bytes: for a plain address, all that can show there."""
        self._watches.append(watch)
        for where in point.locations:
            watch.add(where.chip, where.offset, point.length)
        start = point.address % BANK_SIZE
        for chip, banks in self._board.chips.items():
            # No program keeps anything but RAM in the last 16 KB.
            if not point.locations and (chip == "ram" or point.address < 0xC000):
                # This is what runs over into a bank from the one that shows before it.
                watch.add(chip, 0, start + point.length - BANK_SIZE)
                for bank in range(banks.count):
                    watch.add(chip, bank * BANK_SIZE + start, point.length)

    def _test(self, point: Breakpoint, cycle: int, message: str, value: int = 0) -> bool:
        try:
            if point.formula and not point.formula(self._system, value):
                return False
        except MsxbenchError as error:
            message += f"; its condition has no value: {error}"
        is_new = not self._looks_back and cycle != point.last_seen
        if is_new:
            point.last_seen = cycle
        if point.hit_test:
            if is_new:
                point.counter.add(cycle)
            number = point.counter.until(cycle)
            if not (number and point.hit_test(number)):
                return False
            message += f", hit {number}"
        if point.message:
            if is_new:
                point.on_log(point.message(self._system, value))
            return False
        if point.space == "code" and cycle == self.passed:
            return False
        self._hits.append(Hit(point, cycle, message))
        return True

    def take(self) -> list[Hit]:
        """The hits since the last call. A watchpoint's condition sees memory after the access."""
        for point, cycle, verb, address, value in self._accesses:
            if not any(hit.breakpoint is point for hit in self._hits):
                offset = f"+{address - point.address}" if address != point.address else ""
                done = "written to" if verb == "write" else "read from"
                self._test(point, cycle, f"{value:02X}h {done} {point.text}{offset}", value)
        hits, self._hits, self._accesses = self._hits, [], []
        return hits


def stop_for(hits: list[Hit]) -> Stop:
    points = tuple(hit.breakpoint for hit in hits)
    reason = "breakpoint" if points[0].space == "code" else "watchpoint"
    return Stop(reason, "; ".join(hit.message for hit in hits), points)
