"""The names of a program, each with the places where it is written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from msxbench.assembler.syntax.symbols import Symbols
from msxbench.lsp.names.noting import NotingAssembly, Scope

Scopes = dict[tuple[Path, int], Scope]  # by line
Kind = Literal[
    "label", "constant", "variable", "structure", "field", "module", "macro", "parameter", "define"
]


class Place(NamedTuple):
    """Lines and columns count from 0. A name that a macro has put together has no length."""

    path: Path
    line: int
    column: int
    length: int


@dataclass(eq=False)
class Name:
    """One thing that the source names. A label in a macro has a key for each expansion."""

    text: str  # as its definition has it, without a mark such as the dot of a local label
    kind: Kind
    definitions: list[Place]
    keys: list[str] = field(default_factory=list)  # in the assembler's table of symbols
    marks: str = ""
    uses: list[Place] = field(default_factory=list)
    last_line: int = 0  # of a macro
    parameters: dict[str, Name] = field(default_factory=dict)

    @property
    def place(self) -> Place:
        return self.definitions[0]


class Occurrence(NamedTuple):
    """In `player.x` the name is the field of the structure, and the key is that of the whole."""

    place: Place
    name: Name
    key: str


class Index:
    """What a `NameReader` makes of a pass."""

    def __init__(self, asm: NotingAssembly) -> None:
        self.asm, self.outermost = asm, Scope(asm.first_dialect, (), "", (), {})
        self.names: list[Name] = []
        self.by_key: dict[str, Name] = {}
        self.modules: dict[str, Name] = {}  # by what they put before a key
        self.macros: dict[str, Name] = {}  # and defines, which are as free of scope
        self.lines: dict[Path, Sequence[str]] = {}
        self.occurrences: dict[tuple[Path, int], list[Occurrence]] = {}  # by line
        self.scopes: Scopes = {}  # after each line's label
        self.parameters: dict[tuple[Path, int], dict[str, Name]] = {}  # by line of a macro
        self.unresolved: list[tuple[Place, str]] = []  # words of lines that have not run
        self._symbols = Symbols(None, {})  # for the dialect to work on, apart from the pass's

    def entered(self, scope: Scope) -> Symbols:
        symbols = self._symbols
        _, symbols.prefixes, symbols.parent, symbols.expansions, symbols.aliases = scope
        return symbols

    def key_of(self, word: str, scope: Scope) -> str | None:
        """The symbol that a word means in a scope."""
        self._symbols.counts = self.asm.symbols.counts
        for key in scope.dialect.candidates(self.entered(scope), word):
            if key in self.by_key:
                return key
        return None

    def scope_at(self, path: Path, line: int, among: Scopes | None = None) -> Scope:
        """That of the nearest statement at or above a line."""
        scopes = self.scopes if among is None else among
        places = ((path, above) for above in reversed(range(line + 1)))
        return next((scopes[place] for place in places if place in scopes), self.outermost)

    def at(self, path: Path, line: int, column: int) -> list[Occurrence]:
        """There are several if a line of a macro means another name in each expansion."""
        on_line = self.occurrences.get((path, line), [])
        for reach in 0, 1:  # the cursor may stand just after the word
            found = [
                each
                for each in on_line
                if each.place.column - reach * max(len(each.name.marks), 1) <= column
                and column < each.place.column + each.place.length + reach
            ]
            if found:
                return found
        return []

    def full_name(self, name: Name, key: str = "") -> str:
        """As the program's symbols have it, if they do."""
        keys = [key] if key else name.keys
        shown = self.asm.symbols.shown(keys[0]) if keys else None
        return shown or name.marks + name.text

    def value(self, key: str) -> int | float | None:
        value = self.asm.symbols.values.get(key)
        return value if isinstance(value, int | float) else None
