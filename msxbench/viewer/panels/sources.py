"""What a reader of the source asks: a line's cycles, a name's value and home, where a text is."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msxbench.debugger.expressions import REGISTERS, ProgramNames, contents_text, number_text
from msxbench.debugger.lines import chain_of
from msxbench.debugger.session import Session
from msxbench.errors import MsxbenchError, Span, is_c_source, is_library
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Location, Placed, Program

_MOST_BYTES = 17  # of a variable: one more than are shown


class LineCode(NamedTuple):
    """The instructions of a line. For one in a macro's body, those of the macro's first use."""

    where: Location
    code: bytes


class Meaning(NamedTuple):
    """A name in the source. `address` is a variable's."""

    text: str
    address: int | None = None


class SourceIndex:
    """Of one build. `files` has the user's own first."""

    def __init__(self, session: Session) -> None:
        self._session, self._system = session, session.machine.system
        self._program = program = session.machine.program
        paths = {placed.span.path for placed in program.placed} | {*program.sources}
        self.files = sorted(paths, key=lambda path: (is_library(path), path))
        self._lines: dict[str, list[str]] = {}
        self._code: dict[str, dict[int, LineCode]] = {}

    def lines(self, path: str) -> list[str]:
        """As they were built: on disk they may have changed since, and then failed to build."""
        if path not in self._lines:
            lines = self._session.source_lines(path)
            # Someone who indents most lines by two tabs has narrow ones.
            tab = 4 if 3 * sum(line.startswith("\t\t") for line in lines) > len(lines) else 8
            self._lines[path] = [line.expandtabs(tab) for line in lines]
        return self._lines[path]

    def code(self, path: str) -> dict[int, LineCode]:
        if path not in self._code:
            firmware, found = self._system.setup.firmware, dict[int, LineCode]()
            for part in self._program.parts.values() or [self._program]:
                found |= _code_of(part, "cartridge", path)
            found = found or _code_of(firmware.main, "bios", path)
            self._code[path] = found or _code_of(firmware.sub, "subrom", path)
        return self._code[path]

    def _names(self, span: Span) -> ProgramNames:
        """As seen from a line, so that a local name is that of the routine which it stands in."""
        code = self.code(span.path)
        line = max((number for number in code if number <= span.line), default=None)
        where = None if line is None else code[line].where
        placed = self._system.places.placed_at(where) if where else None
        if where and not (placed and placed.address == where.address):  # it is copied to RAM
            where = Location.in_ram(where.address)
        return ProgramNames(self._system, where)

    def meaning(self, name: str, span: Span) -> Meaning | None:
        session, names = self._session, self._names(span)
        with suppress(MsxbenchError):
            if typed := names.typed(name):
                # A variable on the stack has a value only while its function is the present one.
                if (present := session.names().typed(name)) and present.address == typed.address:
                    return Meaning(f"{name} = {session.show(name)}", typed.address)
                return None
            if name.lower() in REGISTERS and not is_c_source(span.path):
                return Meaning(f"{name} = {session.show(name)}")
            if variable := names.variable(name):
                size = min(variable.size, _MOST_BYTES, 0x10000 - variable.address)
                contents = contents_text(session.machine.memory.read(variable.address, size))
                return Meaning(f"{name} at {variable.address:04X}h = {contents}", variable.address)
            if symbol := names.symbol(name):
                return Meaning(f"{symbol.name} = {number_text(symbol.value)}")
        return None

    def definition(self, name: str, span: Span) -> Span | None:
        """The line that defines a name, as it is meant on another line."""
        symbol = None if name.lower() in REGISTERS else self._names(span).symbol(name)
        if not symbol:
            return None
        label = self._program.label_named.get(symbol.name)
        if label and label.span:
            return Span(label.span.path, label.span.line)
        # A build keeps no place for a constant, or for a variable of C.
        defines = re.compile(rf"\s*{re.escape(name)}(:*\s*(?i:\.?equ\b|=|\.?defl\b)|:)")
        declares = re.compile(rf"[A-Za-z_][\w\s,*\[\]]*[\s*]{re.escape(name)}\s*[\[=;,]")
        for path in self.files:
            pattern = declares if is_c_source(path) else defines
            for number, line in enumerate(self.lines(path), 1):
                if name in line and pattern.match(line):
                    return Span(path, number)
        label = self._system.setup.firmware.main.label_named.get(symbol.name)
        return label.span if label else None

    def matches(self, text: str, first: str | None = None) -> Iterator[Span]:
        """The lines that have a text in any letter case. `first` may be a file of the BIOS."""
        wanted = text.lower()
        for path in self.files if first in (None, *self.files) else [str(first), *self.files]:
            for number, line in enumerate(self.lines(path), 1):
                if wanted in line.lower():
                    yield Span(path, number)


def _code_of(program: Program, chip: str, path: str) -> dict[int, LineCode]:
    statements: dict[int, list[Placed]] = {}
    uses: dict[int, object] = {}
    for placed in program.placed:
        for span in chain_of(placed.span) if placed.kind == "code" else ():
            if span.path == path and uses.setdefault(span.line, span.expansion) == span.expansion:
                statements.setdefault(span.line, []).append(placed)
    return {
        line: LineCode(
            Location(chip, group[0].offset // BANK_SIZE, group[0].address),
            b"".join(program.data[one.offset : one.offset + one.size] for one in group),
        )
        for line, group in statements.items()
    }
