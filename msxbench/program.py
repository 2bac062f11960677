"""A built program: its image, symbols and source map."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from msxbench.errors import Diagnostic, Span, UnknownName
from msxbench.msx.memory import BANK_SIZE, PAGE_SIZE

if TYPE_CHECKING:
    from msxbench.datatypes import Declarations

_END = r"(^|[._])(end|END)($|[._])|End($|[A-Z_])"
_DATA = ("data", "variable")
_ADDRESS = attrgetter("address")
_OFFSET = attrgetter("offset")


class Location(NamedTuple):
    """Where a byte is: in which chip, in which 8 KB of it, and at which address the CPU sees it.

    `chip` is "cartridge", "bios", "subrom", "ram", "sram" or "empty". Banks count 8 KB whatever
    the mapper, so that a location means the same to the assembler and to the machine.
    """

    chip: str
    bank: int
    address: int
    file: str = ""  # in a recording of a program of several files, the one that was loaded there

    @classmethod
    def in_ram(cls, address: int) -> "Location":
        """In RAM as it is at power-on, when each bank is at its own address."""
        return cls("ram", address // BANK_SIZE, address)

    @property
    def offset(self) -> int:
        """The byte's position in its chip; for a ROM, in the file."""
        return self.bank * BANK_SIZE + self.address % BANK_SIZE


class Label(NamedTuple):
    """A symbol that names a place. `offset` is its position in the image, or -1 if it has none."""

    name: str
    address: int
    offset: int = -1
    span: Span | None = None


class Placed(NamedTuple):
    """The bytes of one statement. Variables take addresses but no bytes: their `offset` is -1."""

    offset: int
    address: int
    size: int
    kind: Literal["code", "data", "padding", "variable"]
    span: Span


class Extent(NamedTuple):
    """The bytes that a label starts. A variable has no place in the image: its `offset` is -1."""

    address: int
    offset: int
    size: int
    kind: Literal["routine", "table", "variable"]


class Recipe(NamedTuple):
    """What was asked of the build that made a program, and the folder that was current then."""

    target: Path
    dialect: str | None
    defines: Mapping[str, str]
    include: Sequence[Path]
    folder: Path


class Program:
    """What `assemble` gives, and a `Machine` runs.

    `data` is the bytes of the ROM or binary, and `symbols` has the value of each name. `labels` are
    the symbols that name a place, with their sizes in `extents`; `placed` is the source map.
    `warnings` are the assembler's. A bare ROM has no source map, and perhaps no symbols.

    `model`, `hz` and `mapper` are what the source or project file asks for, if anything.
    `ignored_checks` are the checks that the project file switches off.
    `sources` has the lines of each source file as they were assembled, by the path in its spans.
    A program in C has `declarations`: the types of its variables and functions.
    """

    recipe: Recipe | None = None
    parts: Mapping[str, "Program"] = {}  # the files that a loader brings in, by their names on disk
    patterns: Sequence[Path] = ()  # of the inputs of steps; a new match calls for a new build
    declarations: "Declarations | None" = None

    def __init__(
        self,
        data: bytes,
        *,
        name: str = "program",
        symbols: Mapping[str, int] | None = None,
        labels: Sequence[Label] = (),
        placed: Sequence[Placed] = (),
        files: Sequence[Path] = (),
        sources: Mapping[str, Sequence[str]] | None = None,
        warnings: Sequence[Diagnostic] = (),
        model: str | None = None,
        hz: int | None = None,
        mapper: str | None = None,
    ) -> None:
        self.data = data
        self.name = name
        self.symbols = symbols or {}
        self.labels = labels
        self.placed = placed
        self.files = files
        self.sources = sources or {}
        self.warnings = warnings
        self.model = model
        self.hz = hz
        self.mapper = mapper
        self.ignored_checks: frozenset[str] = frozenset()

    def __repr__(self) -> str:
        return f"<Program {self.name}: {len(self.data)} bytes, {len(self.symbols)} symbols>"

    @property
    def is_for_dos(self) -> bool:
        """Whether it is a .com file, or a source whose first byte is at 0100h."""
        first = next((one for one in self.placed if one.offset == 0 and one.size), None)
        has_header = b"AB" in (self.data[0x3F00:0x3F02], self.data[0x4000:0x4002])
        starts_there = first is not None and first.address == 0x0100 and not has_header
        return starts_there or self.name.lower().endswith(".com")

    @property
    def why_no_symbols(self) -> str:
        if self.placed:
            return f"{self.name} has no symbols"
        if len(self.files) > 1:
            return f"no line of {self.files[-1].name} is a symbol in a known format"
        return f"{self.name} has no symbol file beside it"

    def value_of(self, name: str) -> int:
        """The value of a symbol. Raises `UnknownName` if there is none."""
        try:
            return self.symbols[name]
        except KeyError:
            raise UnknownName("symbol", name, self.symbols) from None

    @cached_property
    def label_named(self) -> dict[str, Label]:
        named = {label.name: label for label in self.labels}
        if self.declarations:  # the linker's names, with their underscores, serve too
            return {f"_{n}": label for n, label in named.items() if f"_{n}" in self.symbols} | named
        return named

    @cached_property
    def extents(self) -> dict[str, Extent]:
        """The routine, table or variable that each label starts, where the source tells.

        It reaches to the next label. Local labels, such as `enemy.x`, are parts of the one before.
        """
        own = [label for label in self.labels if not self._is_local(label)]
        own_starts, all_starts = _starts(own), _starts(self.labels)
        extents = {}
        for label in self.labels:
            extent = self._measure(label, all_starts if self._is_local(label) else own_starts)
            if extent:
                extents[label.name] = extent
        return extents

    def data_size_of(self, place: int | str) -> int | None:
        """The size of the variable or table that starts at a label or an address, if one does."""
        extent = self._extents_by_place.get(place)
        return extent.size if extent and extent.kind != "routine" else None

    def room_from(self, address: int) -> int:
        """How many bytes from an address on belong to one variable or table or another."""
        return _run_length(self._placed_by_address, _ADDRESS, address, 0x10000, _DATA)

    def _is_local(self, label: Label) -> bool:
        parent = self.label_named.get(label.name.rpartition(".")[0])
        if parent and self.declarations and label.name in self.declarations.statics:
            return False  # a function's static variable lies elsewhere
        return parent is not None

    def _measure(self, label: Label, starts: tuple[list[int], list[int]]) -> Extent | None:
        offsets, addresses = starts
        first = _covering(self._placed_by_offset, _OFFSET, label.offset)
        # A label at the end of one stretch of the image does not start the next.
        if first and first.address - first.offset == label.address - label.offset:
            limit = min(_next(offsets, label.offset), label.offset + 0x10000 - label.address)
            is_code = first.kind == "code"
            kinds = ("code", "data") if is_code else _DATA
            size = _run_length(self._placed_by_offset, _OFFSET, label.offset, limit, kinds)
            extent = Extent(label.address, label.offset, size, "routine" if is_code else "table")
        else:
            limit = _next(addresses, label.address)
            size = _run_length(self._variables, _ADDRESS, label.address, limit, _DATA)
            extent = Extent(label.address, -1, size, "variable")
        return extent if size else None

    @cached_property
    def _extents_by_place(self) -> dict[int | str, Extent]:
        places: dict[int | str, Extent] = {}
        for name, extent in self.extents.items():
            places[name] = places[extent.address] = extent
        return places

    @cached_property
    def _variables(self) -> list[Placed]:
        return [placed for placed in self._placed_by_address if placed.kind == "variable"]

    def placed_at(self, where: Location) -> Placed | None:
        """The statement that made the byte at `where`.

        ROM is looked up by its position in the image. RAM is looked up by address, which finds
        variables, BLOAD programs, and code that was assembled to be copied there.
        """
        if where.chip == "ram":
            return _covering(self._placed_by_address, _ADDRESS, where.address)
        return _covering(self._placed_by_offset, _OFFSET, where.offset)

    def label_before(self, where: Location) -> Label | None:
        """The nearest label at or before `where`."""
        if where.chip != "ram" and self._labels_by_offset:
            index = bisect_right(self._labels_by_offset, where.offset, key=_OFFSET)
            return self._labels_by_offset[index - 1] if index else None
        index = bisect_right(self._labels_by_address, where.address, key=_ADDRESS)
        label = self._labels_by_address[index - 1] if index else None
        # Without a position in the image, a label says nothing about another 16 KB page.
        return label if label and where.address - label.address < PAGE_SIZE else None

    @cached_property
    def _placed_by_offset(self) -> list[Placed]:
        return sorted((p for p in self.placed if p.offset >= 0 and p.size), key=_OFFSET)

    @cached_property
    def _placed_by_address(self) -> list[Placed]:
        return sorted((p for p in self.placed if p.size and p.kind != "padding"), key=_ADDRESS)

    @cached_property
    def _labels_by_offset(self) -> list[Label]:
        return sorted((label for label in self._labels_by_merit if label.offset >= 0), key=_OFFSET)

    @cached_property
    def _labels_by_address(self) -> list[Label]:
        return sorted(self._labels_by_merit, key=_ADDRESS)

    @cached_property
    def _labels_by_merit(self) -> list[Label]:
        """Best last. Of several labels in one place that is the first, unless it seems to close
        what came before, as "table_end" or a routine's local label does.
        """

        def demerit(label: Label) -> tuple[bool, bool, int]:
            name = label.name
            is_numbered = name[0] in "@0123456789" or name.endswith("$")
            return is_numbered, re.search(_END, name) is not None, name.count(".")

        return sorted(self.labels, key=demerit)[::-1]


def _covering(table: list[Placed], key: Callable[[Placed], int], at: int) -> Placed | None:
    """The statement that has the byte `at` an address or offset, by which the table is sorted."""
    index = bisect_right(table, at, key=key)
    if index and at < key(table[index - 1]) + table[index - 1].size:
        return table[index - 1]
    return None


def _run_length(
    table: list[Placed], key: Callable[[Placed], int], start: int, limit: int, kinds: Sequence[str]
) -> int:
    """How many bytes from `start` on, up to `limit`, statements of these kinds cover."""
    end, first = start, _covering(table, key, start)
    index = bisect_right(table, start, key=key) - 1
    while first and end < limit:
        # Nearly always it is the next one, and searching for each took most of the time.
        while index + 1 < len(table) and key(table[index + 1]) <= end:
            index += 1
        placed = table[index]
        at = key(placed)
        if at + placed.size <= end or placed.kind not in kinds:
            break
        if placed.address - first.address != at - key(first):
            break  # next in the file, but not in memory
        end = at + placed.size
    return min(end, limit) - start


def _starts(labels: Sequence[Label]) -> tuple[list[int], list[int]]:
    """Where labels are in the image, and where in memory."""
    offsets = sorted(label.offset for label in labels if label.offset >= 0)
    return offsets, sorted(label.address for label in labels)


def _next(starts: list[int], at: int) -> int:
    index = bisect_right(starts, at)
    return starts[index] if index < len(starts) else sys.maxsize
