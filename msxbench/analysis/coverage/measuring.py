"""Line and branch coverage of assembly, from watches that remove themselves when they are hit.

A line of a macro or repeat is covered if any of its expansions ran, and the line that uses a macro
if any of that expansion ran.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from msxbench.errors import Span
from msxbench.hardware.memory.banks import BANK_MASK
from msxbench.isa import decode, form_of
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Placed, Program
from msxbench.runtime.calls.standins import stand_ins
from msxbench.runtime.system import System

if TYPE_CHECKING:
    from msxbench.machine import Machine

_EXCLUDED = re.compile(r"(?i)(;|//).*\bno cover\b")
Way = tuple[int, int, bool]  # a line, the number of a branch on it, and whether it is taken


@dataclass
class FileCoverage:
    """Whether each line with code has run, and whether each branch has gone each way."""

    lines: dict[int, bool] = field(default_factory=dict)
    ways: dict[Way, bool] = field(default_factory=dict)


class Coverage:
    """Adds up what runs on any number of machines and on the routines that are made from them.

    Without `branches` it costs next to nothing. With them, a branch that has only ever gone one way
    may cost a call to Python each time.
    """

    def __init__(self, branches: bool = True) -> None:
        self.files: defaultdict[str, FileCoverage] = defaultdict(FileCoverage)
        # For each program without source: whether each of its labels has been reached.
        self.labels: dict[str, dict[str, bool]] = {}
        self._branches = branches
        self._programs: WeakKeyDictionary[Program, _CoveredCode] = WeakKeyDictionary()

    def watch(self, machine: "Machine") -> None:
        program, system = machine.program, machine.system
        if not program.placed:
            reached = self.labels.setdefault(program.name, {})
            reached |= {label.name: reached.get(label.name, False) for label in program.labels}
            _watch_labels(reached, system)
            system.on_copy.subscribe(partial(_watch_labels, reached))
            return
        if program not in self._programs:
            self._programs[program] = _CoveredCode(system, self.files, self._branches)
        self._programs[program].watch(system)
        system.on_copy.subscribe(self._programs[program].watch)

    def as_data(self) -> dict[str, Any]:
        """Plain data for `merge`, which may be in another process."""
        files = {path: (file.lines, file.ways) for path, file in self.files.items()}
        return {"files": files, "labels": self.labels}

    def merge(self, data: dict[str, Any]) -> None:
        for name, labels in data["labels"].items():
            _merge(self.labels.setdefault(name, {}), labels)
        for path, (lines, ways) in data["files"].items():
            _merge(self.files[path].lines, lines)
            _merge(self.files[path].ways, ways)


def _merge(ours: dict[Any, bool], theirs: dict[Any, bool]) -> None:
    ours |= {key: ran or ours.get(key, False) for key, ran in theirs.items()}


def _watch_labels(reached: dict[str, bool], system: System) -> None:
    names: defaultdict[int, list[str]] = defaultdict(list)

    def at_label(address: int) -> None:
        where = system.places.locate(address)
        for name in names[address]:
            if where.chip != "bios" and system.places.in_rom(name) in (None, where):
                reached[name] = True
        watch.discard(where.chip, where.offset)

    watch = system.board.watch.execute(at_label)
    for label in system.setup.program.labels:
        if not reached[label.name]:
            names[system.places.watch_code(watch, label.name)].append(label.name)


_Tick = tuple[dict[Any, bool], int | Way]  # an entry of a `FileCoverage`: its table and its key


class _Spot:
    """An instruction, and what is still to be learnt there."""

    __slots__ = ("address", "code", "form", "placed", "ticks", "ways")

    def __init__(self, placed: Placed, address: int, code: bytes) -> None:
        self.placed, self.address, self.code, self.form = placed, address, code, form_of(code)
        self.ticks: list[_Tick] = []  # true once it has run
        self.ways: dict[bool, _Tick] = {}  # true once it has gone that way

    def is_taken(self, b: int, f: int) -> bool:
        if self.form.condition is None:  # djnz
            return b != 1
        bit, value = self.form.condition
        return f & bit == value


class _CoveredCode:
    """The instructions of one program, and which of them still need a watch."""

    def __init__(self, system: System, files: dict[str, FileCoverage], branches: bool) -> None:
        program = system.setup.program
        spots = list(_spots(program))
        for spot in spots:
            for span in _lines_of(spot.placed.span):
                lines = files[span.path].lines
                lines.setdefault(span.line, False)
                spot.ticks.append((lines, span.line))
        if branches:
            _add_branches(spots, program, files)
        self._spots: defaultdict[tuple[str, int], list[_Spot]] = defaultdict(list)
        self._masks: defaultdict[tuple[str, int], bytearray] = defaultdict(
            lambda: bytearray(BANK_SIZE)
        )
        is_cartridge = system.setup.medium.kind == "cartridge"
        for spot in spots:
            placed, address = spot.placed, spot.address
            places = []
            if is_cartridge:
                places.append(("cartridge", placed.offset + address - placed.address))
            if not is_cartridge or not system.places.runs_in_rom(placed):
                places.append(("ram", address))
            for chip, offset in places:
                self._spots[chip, offset].append(spot)
                self._masks[chip, offset // BANK_SIZE][offset & BANK_MASK] = 1

    def watch(self, system: System) -> None:
        board = system.board
        slots, spots, b, f = board.slots, self._spots, board.cpu.view("b"), board.cpu.view("f")

        def reached(address: int) -> None:
            if system.waiting:  # to make a call: the program's first line will not run
                return
            bank = slots.windows[address >> 13]
            place = bank.chip, bank.number * BANK_SIZE + (address & BANK_MASK)
            is_done = True
            for spot in spots[place]:
                # Several pieces of code may be copied to one place in RAM.
                is_there = not bank.is_ram or slots.peek(address) == spot.code[0]
                if is_there and system.places.is_loaded(spot.placed):
                    if spot.ticks and address not in [one.address for one in stand_ins(system)]:
                        _tick(spot.ticks)
                    if spot.ways and (way := spot.is_taken(b[0], f[0])) in spot.ways:
                        _tick([spot.ways.pop(way)])
                if spot.ticks or spot.ways:
                    is_done = False
            if is_done:
                self._masks[bank.chip, bank.number][address & BANK_MASK] = 0
                watch.discard(*place)

        watch = board.watch.execute(reached)
        for (chip, number), mask in self._masks.items():
            if number < board.chips[chip].count:
                watch.set_bank(board.chips[chip][number], mask)


def _tick(ticks: list[_Tick]) -> None:
    while ticks:
        table, key = ticks.pop()
        table[key] = True


def _spots(program: Program) -> Iterator[_Spot]:
    for placed in program.placed:
        at = 0
        # Some statements stand for several instructions, such as `push hl,de`.
        while placed.kind == "code" and placed.offset >= 0 and at < placed.size:
            code = program.data[placed.offset + at : placed.offset + at + 4]
            yield (spot := _Spot(placed, placed.address + at & 0xFFFF, code or b"\0"))
            at += spot.form.size


def _lines_of(span: Span) -> list[Span]:
    """A statement's own line and those that use its macros; none if one of them is excluded."""
    spans = [span] + [used_at for what, used_at in span.expansions if what.startswith("macro")]
    return [] if _EXCLUDED.search("\n".join([span.text for span in spans])) else spans


def _add_branches(spots: list[_Spot], program: Program, files: dict[str, FileCoverage]) -> None:
    """Where a way leads to an instruction that nothing else leads to, it is noted there, once."""
    jumps_to = {decode(s.code, s.address).target for s in spots if s.form.flow != "next"}
    labelled = {label.address for label in program.labels}
    at: defaultdict[int, list[_Spot]] = defaultdict(list)
    for spot in spots:
        at[spot.address].append(spot)
    on_line: Counter[Span] = Counter()
    for spot in spots:
        form, span = spot.form, spot.placed.span
        if not form.conditional or form.flow == "repeat" or not spot.ticks:
            continue
        ways = files[span.path].ways
        for taken in True, False:
            ways.setdefault((span.line, on_line[span], taken), False)
            spot.ways[taken] = ways, (span.line, on_line[span], taken)
        on_line[span] += 1
        after = spot.address + form.size
        is_only_way = form.flow != "call" and after not in jumps_to and after not in labelled
        if is_only_way and len(at[after]) == 1:
            at[after][0].ticks.append(spot.ways.pop(False))
