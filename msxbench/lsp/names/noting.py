"""A pass that notes the scope of each statement, and the names that it looks up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msxbench.assembler.passes.assembly import Assembly, Dialect, Settings
from msxbench.assembler.source.reading import Sources
from msxbench.assembler.syntax.statements import Where
from msxbench.assembler.syntax.symbols import Number, Symbols, Value


class Scope(NamedTuple):
    """All that a dialect goes by when it resolves a name. See `Symbols`."""

    dialect: Dialect
    prefixes: tuple[str, ...]
    parent: str
    expansions: tuple[str, ...]
    aliases: dict[str, str]


class NotingSymbols(Symbols):
    """A plain name outside any module needs no looking up, and so is not among `look_ups`."""

    def __init__(self, previous: Symbols | None, constants: Mapping[str, Number]) -> None:
        super().__init__(previous, constants)
        self.look_ups: list[tuple[Sequence[str], str, Where]] = []

    def look_up(self, names: Sequence[str], written: str, where: Where) -> Value:
        self.look_ups.append((names, written, where))
        return super().look_up(names, written, where)


class _Trail(list[Where]):
    def __init__(self, asm: NotingAssembly) -> None:
        self._asm = asm

    def append(self, where: Where) -> None:
        list.append(self, where)
        asm = self._asm
        symbols = asm.symbols
        scope = asm.dialect, symbols.prefixes, symbols.parent, symbols.expansions, symbols.aliases
        asm.scopes.append((where, scope))


class NotingAssembly(Assembly):
    """`scopes` has each statement that has run, with the fields of the `Scope` before it."""

    symbols: NotingSymbols

    def __init__(
        self, dialect: Dialect, settings: Settings, sources: Sources, previous: Assembly | None
    ) -> None:
        super().__init__(dialect, settings, sources, previous, NotingSymbols)
        self.scopes: list[tuple[Where, tuple[Any, ...]]] = []
        self.trail = _Trail(self)
