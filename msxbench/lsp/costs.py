"""The bytes and MSX cycles of each line and routine of a build, even of one with errors."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msxbench.assembler.output.build import Build
from msxbench.assembler.output.sourcemap import SourceMap
from msxbench.assembler.syntax.statements import Frame, Where, line_number
from msxbench.isa import Form
from msxbench.isa.decoding import forms_in


class Emitted(NamedTuple):
    """What one statement has given."""

    address: int
    data: bytes
    is_instruction: bool


class Cycles(NamedTuple):
    """With every branch taken, and with none."""

    taken: int
    not_taken: int

    def __str__(self) -> str:
        if self.taken == self.not_taken:
            return f"{self.taken:,}"
        return f"{self.taken:,}/{self.not_taken:,}"


def forms_of(codes: Iterable[Emitted]) -> list[Form]:
    return [form for code in codes if code.is_instruction for form in forms_in(code.data)]


def cycles_of(codes: Iterable[Emitted]) -> Cycles:
    forms = forms_of(codes)
    return Cycles(sum(form.cycles for form in forms), sum(form.cycles_not_taken for form in forms))


class Costs:
    def __init__(self, build: Build) -> None:
        # For each line, what its first run has given. The use of a macro has all of the macro's.
        self.lines: dict[tuple[Path, int], list[Emitted]] = {}
        self._program = build.program
        self._positions: list[int] = []  # in the stream of emitted bytes
        self._codes: list[Emitted] = []
        self._labels: dict[tuple[Path, int], tuple[str, int]] = {}  # by line, with the position
        for key, position, _, where in build.assembly.emitter.labels:
            name, label = build.assembly.symbols.shown(key), where[3].label
            if name and not label.startswith((".", "@@")):
                line = where[1].body.path, line_number(where) - 1
                self._labels.setdefault(line, (name, position))
        stream = build.assembly.emitter.stream
        first_runs: dict[tuple[Path, int], Frame] = {}
        for where, _, address, size in SourceMap(build.assembly, build.image).statements():
            if not size:
                continue
            start = where[0]
            code = Emitted(address, bytes(stream[start : start + size]), where[3].kind == "code")
            self._positions.append(start)
            self._codes.append(code)
            for _, frame, index, _ in _with_macro_uses(where):
                line = frame.body.path, frame.body.numbers[index] - 1
                if first_runs.setdefault(line, frame) is frame:
                    self.lines.setdefault(line, []).append(code)

    def routine(self, path: Path, line: int) -> tuple[int, Cycles] | None:
        """For one that starts on a line: its bytes, and the cycles of each instruction once."""
        label, start = self._labels.get((path, line), ("", 0))
        extent = self._program.extents.get(label)
        if not extent or extent.kind != "routine":
            return None
        first, end = (bisect_left(self._positions, at) for at in (start, start + extent.size))
        return extent.size, cycles_of(self._codes[first:end])


def _with_macro_uses(where: Where) -> Iterator[Where]:
    yield where
    frame = where[1]
    while frame.used_at:
        if frame.what and frame.used_at[2] >= 0:
            yield frame.used_at
        frame = frame.used_at[1]
