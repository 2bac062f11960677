"""Collecting names, lines and types by linked address, and making a `Program`'s tables of them."""

import re
from collections.abc import Iterable
from typing import Literal

from msxbench.datatypes import CField, CType
from msxbench.errors import Span
from msxbench.program import Label, Placed, Program
from msxbench.project.c.cdb import Cdb
from msxbench.project.c.images import Layout
from msxbench.project.c.prototypes import NESTING, without_comments
from msxbench.project.c.signatures import SourceDeclarations
from msxbench.project.c.sources import SourceFiles


def c_name(name: str) -> str:
    """The compiler puts an underscore before each name. Its own helpers have two, and keep them."""
    return name[1:] if re.match(r"_[A-Za-z]", name) else name


class DebugMap:
    def __init__(self, layout: Layout, files: SourceFiles) -> None:
        self.layout, self.files = layout, files
        self.symbols: dict[str, int] = {}
        self.linked: dict[str, int] = {}  # the address of each label, with its bank
        self.spans: dict[str, Span] = {}
        self.placed: dict[int, Placed] = {}  # by linked address
        self.declarations = SourceDeclarations(files, layout, self.linked)
        self._mentions: dict[str, dict[str, int]] = {}

    def add_publics(self, symbols: dict[str, int], labels: Iterable[str]) -> None:
        self.symbols |= {name: value & 0xFFFF for name, value in symbols.items()}
        for name in labels:
            short = c_name(name)
            is_taken = short in symbols and symbols[short] != symbols[name]
            self.add_label(name if is_taken else short, symbols[name])

    def add_label(self, name: str, linked: int, module: str = "") -> str:
        """Returns its name, which is `name@module` for a static one whose own is taken."""
        if module and self.symbols.get(name, linked & 0xFFFF) != linked & 0xFFFF:
            name = f"{name}@{module}"
        self.symbols[name], self.linked[name] = linked & 0xFFFF, linked
        return name

    def place(
        self, linked: int, size: int, kind: Literal["code", "data", "variable"], span: Span
    ) -> None:
        offset = self.layout.offset(linked)
        if kind == "variable" and offset >= 0:
            kind = "data"
        if size and (offset >= 0 or kind == "variable"):
            self.placed.setdefault(linked, Placed(offset, linked & 0xFFFF, size, kind, span))

    def place_lines(self, start: int, stop: int, lines: dict[int, Span]) -> None:
        """A function's code, of which only the start of each line is known."""
        span = None
        while start < stop and (offset := self.layout.offset(start)) >= 0:
            size, span = self.layout.form_at(offset).size, lines.get(start, span)
            if span:
                self.place(start, size, "code", span)
            start += size

    def declared_at(self, name: str, path: str) -> Span:
        """Nothing says where a variable is declared. That is where its file first names it."""
        if path not in self._mentions:
            mentions = self._mentions[path] = {}
            code = without_comments("\n".join(self.files.lines.get(path, ())))
            depth = 0
            for number, line in enumerate(code.split("\n"), 1):
                for word in re.findall(r"\w+|[{}()]", line):
                    depth += NESTING.get(word, 0)
                    mentions.setdefault(word if depth <= 0 else f".{word}", number)
        word = name.partition("@")[0].rpartition(".")[2]
        mentions = self._mentions[path]
        inner, outer = mentions.get(f".{word}"), mentions.get(word)
        return self.files.span(path, (inner if "." in name else outer) or inner or 1)

    def add_types(self, cdb: Cdb, names: dict[tuple[str, str], str]) -> None:
        """`names` has the label of each symbol, by its scope and name."""
        declared = self.declarations
        declared.structures = cdb.structures
        functions = {f"L{s[1:]}.{n}": label for (s, n), label in names.items() if s[0] == "F"}
        for symbol in cdb.symbols:
            label, kind = names.get((symbol.scope, symbol.name)), symbol.type
            if kind.kind == "function":
                if label and kind.target:
                    declared.results[label] = kind.target
            elif label and symbol.in_memory:
                known = declared.variables.get(label)
                if not known or known.size < kind.size:  # `extern char table[]` has no size
                    declared.variables[label] = kind
            elif symbol.scope[0] == "L" and not re.match(r"sloc\d|__\d", symbol.name):
                function = functions.get(symbol.scope, symbol.scope.rpartition(".")[2])
                self._add_local(function, symbol.name, symbol.level, kind, symbol.stack)

    def _add_local(self, function: str, name: str, level: int, kind: CType, at: int | None) -> None:
        if level <= 1:
            self.declarations.outermost.setdefault(function, {}).setdefault(name, (kind, at))
        if at is not None:
            self.declarations.locals.setdefault(function, {}).setdefault(name, CField(at, kind))

    def fill(self, program: Program) -> None:
        labels = []
        for name, linked in self.linked.items():
            placed, offset = self.placed.get(linked), self.layout.offset(linked)
            span = self.spans.get(name) or (placed.span if placed else None)
            labels.append(Label(name, linked & 0xFFFF, offset, span))
            if span:
                self.declarations.homes[name] = span
        program.symbols, program.labels = self.symbols, labels
        program.placed = [self.placed[linked] for linked in sorted(self.placed)]
        program.sources = dict(self.files.lines)
        program.declarations = declared = self.declarations
        for label in labels:
            first = self.placed.get(self.linked[label.name])
            if "." in label.name and first and first.kind != "code":
                declared.statics.add(label.name)
        declared.sizes = {n: e.size for n, e in program.extents.items() if e.kind != "routine"}
