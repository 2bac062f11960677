"""Source lines as a debugger sees them.

An instruction from a macro has a chain of lines, from the macro's use (level 0) to its body.
"""

import os
from bisect import bisect_left
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from msxbench.errors import Span, UsageError, short_path
from msxbench.msx.memory import BANK_SIZE, WORK_AREA
from msxbench.program import Location, Placed, Program
from msxbench.runtime.system import System

BIOS_CHIPS = ("bios", "subrom")

Index = dict[str, dict[int, list[Placed]]]  # by file and line: the statements that begin it


class SourceLine(NamedTuple):
    file: str  # as `file_key` gives it
    line: int

    @classmethod
    def of(cls, span: Span) -> "SourceLine":
        return cls(file_key(span.path), span.line)


def chain_of(span: Span | None) -> list[Span]:
    chain: list[Span] = []
    while span:
        chain.insert(0, span)
        span = span.expansion.used_at if span.expansion else None
    return chain


def is_same_line(span: Span, other: Span) -> bool:
    return span.line == other.line and span.path == other.path


def _first_difference(chain: list[Span], other: list[Span]) -> int | None:
    for level, span in enumerate(chain):
        if level == len(other) or not is_same_line(span, other[level]):
            return level
    return None


_real_path = cache(os.path.realpath)


def file_key(path: str) -> str:
    """The same for all ways to spell a file's name."""
    is_absolute = os.path.isabs(path)  # noqa: PTH117 (this runs for each line of a program)
    return os.path.normcase(_real_path(path) if is_absolute else os.path.realpath(path))


def _index(program: Program) -> Index:
    index: Index = {}
    before: list[Span] = []
    for placed in program.placed:
        if placed.kind == "code":
            chain = chain_of(placed.span)
            level = _first_difference(chain, before)
            for span in chain[level:] if level is not None else ():
                index.setdefault(file_key(span.path), {}).setdefault(span.line, []).append(placed)
            before = chain
    return index


class Lines:
    """Which source line an instruction comes from, and which instructions a line has."""

    def __init__(self, system: System) -> None:
        self._system, self._places, self.program = system, system.places, system.setup.program
        self._levels: dict[tuple[Location, Program | None], int | None] = {}

    def chain(self, where: Location) -> list[Span]:
        placed = self._places.placed_at(where)
        return chain_of(placed.span) if placed and placed.kind != "variable" else []

    def level(self, where: Location) -> int | None:
        """The outermost level at which a line begins here. Without source, one always does."""
        key = where, self._places.owner(where)
        if key not in self._levels:
            self._levels[key] = self._find_level(where)
        return self._levels[key]

    def _find_level(self, where: Location) -> int | None:
        placed = self._places.placed_at(where)
        if not placed or placed.kind != "code":
            return 0
        before = Location(where.chip, (where.offset - 1) // BANK_SIZE, where.address - 1 & 0xFFFF)
        return _first_difference(chain_of(placed.span), self.chain(before))

    def is_foreign(self, where: Location) -> bool:
        """Whether it is the BIOS's, in a program that has source of its own to stay in."""
        if self.program.declarations and self.program.placed and not self.chain(where):
            return True  # as are the helpers of a C compiler, and libraries without source
        is_hook = where.chip == "ram" and where.address >= WORK_AREA and not self.chain(where)
        return (where.chip in BIOS_CHIPS or is_hook) and bool(self.program.placed)

    @cached_property
    def index(self) -> Index:
        return _index(self.program)

    @cached_property
    def _firmware_indices(self) -> dict[str, Index]:
        firmware = self._system.setup.firmware
        return {"bios": _index(firmware.main), "subrom": _index(firmware.sub)}

    def find_file(self, path: str | os.PathLike[str]) -> str:
        """The key of a source file, from its path or just the end of it."""
        key, parts = file_key(os.fspath(path)), Path(os.path.normcase(path)).parts
        alike = [other for other in self.index if Path(other).parts[-len(parts) :] == parts]
        if key in self.index or not alike:
            return key
        if len(alike) > 1:
            raise UsageError(f"{path} could be {' or '.join(map(short_path, alike))}")
        return alike[0]

    def find_code(self, key: str, line: int) -> tuple[Span, list[Location]]:
        """The first line from `line` on that has instructions, and each place where it begins."""
        indices = {"cartridge": self.index} if key in self.index else self._firmware_indices
        found = {chip: index[key] for chip, index in indices.items() if key in index}
        if not found:
            raise UsageError(f"{short_path(key)} has no instructions in {self.program.name}")
        numbers = sorted({number for lines in found.values() for number in lines})
        if not 1 <= line <= numbers[-1]:
            raise UsageError(f"{short_path(key)} has no instructions from line {line} on")
        line = numbers[bisect_left(numbers, line)]
        starts = [(chip, placed) for chip, lines in found.items() for placed in lines.get(line, ())]
        _, first = starts[0]
        chain = chain_of(first.span)
        span = next(span for span in chain if span.line == line and file_key(span.path) == key)
        return span, [where for start in starts for where in self._homes(*start)]

    def is_loaded(self, place: object, address: int) -> bool:
        """False for a line or label of a file while another file has its address."""
        if isinstance(place, SourceLine) and self.program.parts:
            return place in map(SourceLine.of, self.chain(self._places.locate(address)))
        return not (isinstance(place, str) and self._places.file_to_load(place))

    def _homes(self, chip: str, placed: Placed) -> list[Location]:
        """Where a statement may run: in its ROM, or at the address in RAM that it is meant for."""
        in_rom = Location(chip, placed.offset // BANK_SIZE, placed.address)
        in_ram = Location.in_ram(placed.address)
        homes = [in_rom] if self._places.placed_at(in_rom) == placed else []
        if chip == "cartridge" and (self.program.parts or self._places.placed_at(in_ram)):
            homes.append(in_ram)
        return homes
