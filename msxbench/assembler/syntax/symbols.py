"""The symbol table, and values that wait for a symbol further down.

A forward reference does not cost a pass. It gives a `Later`, which is worked out when the pass
ends. Only where the layout depends on one (`ds`, `if`, `org`) is it guessed from the pass before.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax import advice
from msxbench.assembler.syntax.statements import Where
from msxbench.errors import did_you_mean

Number = int | float
HIDDEN = ">"  # in the names of symbols that are not the user's to see, such as a macro's own
_SUGGESTIONS = 10  # searching for near names is slow, and the first few tell enough


class Later:
    """`function(*arguments)`, to be called once the arguments that are `Later` are known."""

    __slots__ = ("arguments", "epoch", "function", "value")

    def __init__(self, function: Callable[..., Number], *arguments: Any) -> None:
        self.function = function
        self.arguments = arguments
        self.epoch = 0
        self.value: Number | Problem | None = None


Value = int | float | Later


class Symbols:
    def __init__(self, previous: Symbols | None, constants: Mapping[str, Number]) -> None:
        self.values: dict[str, Value] = {}
        self.defined_at: dict[str, Where] = {}
        self.variables: set[str] = set()
        self.used: set[str] = set()
        self.constants = constants  # built in, for names that the source does not define
        earlier = previous.values.items() if previous else ()
        self.earlier_values = {name: value for name, value in earlier if type(value) is not Later}
        self.earlier_used: set[str] = previous.used | previous.earlier_used if previous else set()
        self.guessing = False
        # These tell whether an assembler with fixed passes may have other values.
        self.waited: list[str] = []  # the names whose definitions have waited for others
        self.awaited: set[str] = set()  # those that were waited for
        self.guessed: set[str] = set()  # those that a guess has asked for
        self.has_chains = False  # whether a value has waited for one that was itself waiting
        self._epoch = 1
        self._suggestions = 0

        # Where in the source we are. What these mean for a name is up to the dialect.
        self.prefixes: tuple[str, ...] = ()  # of the enclosing modules, innermost first
        self.parent = ""  # the label that local labels belong to
        self.expansions: tuple[str, ...] = ()  # a prefix for each macro being expanded
        self.counts: dict[str, int] = {}  # how often each reusable label has been defined
        self.aliases: dict[str, str] = {}  # names that stand for others here
        self.spellings: dict[str, str] = {}  # what the user calls a symbol, if not by its key

    def shown(self, name: str) -> str | None:
        """A symbol's name in the built program, if it has one."""
        name = self.spellings.get(name, name)
        return None if HIDDEN in name else name

    def look_up(self, names: Sequence[str], written: str, where: Where) -> Value:
        """The value of the first of `names` that the source defines, above or below."""
        value = self.values.get(names[0])
        if value is not None:
            self.used.add(names[0])
            return value
        self.used.update(names)
        for name in names:
            if name in self.variables:
                return Later(self._unless_hidden, names, name, [self.values[name]])
        return Later(self._resolve, names, written, where)

    def _unless_hidden(self, names: Sequence[str], variable: str, was: list[Value]) -> Number:
        """What a variable was when it was used, unless a nearer scope has the name further down."""
        name = self.find(names) or variable
        return self.force(was[0]) if name == variable else self._value_of(name)

    def _value_of(self, name: str) -> Number:
        self.awaited.add(name)
        value = self.values[name] if name in self.values else self.earlier_values[name]
        if type(value) is Later:
            self.has_chains = True
        return self.force(value)

    def find(self, names: Sequence[str]) -> str | None:
        """The first of `names` that is defined; while guessing, in the pass before as well."""
        for name in names:
            if name in self.values or (self.guessing and name in self.earlier_values):
                return name
        return None

    def _resolve(self, names: Sequence[str], written: str, where: Where) -> Number:
        value = self.values.get(names[0])
        if type(value) is int and not self.guessing:  # a label further down, as nearly all are
            self.awaited.add(names[0])
            return value
        name = self.find(names)
        if self.guessing:
            self.guessed.update(names)
        if name is not None:
            return self._value_of(name)
        if written in self.constants:
            return self.constants[written]
        if self.guessing:
            return 0
        self._suggestions += 1
        hint = self._hint(written) if self._suggestions <= _SUGGESTIONS else ""
        raise Problem(f"unknown symbol {quoted(written)}{hint}", written, where)

    def _hint(self, written: str) -> str:
        if hint := advice.for_symbol(written):
            return hint
        known = [name for name in map(self.shown, self.values) if name and name != written]
        inside = [name for name in known if name.endswith("." + written.lstrip("."))]
        if inside:
            return f"; did you mean '{inside[0]}'?"
        if written.startswith("."):
            return did_you_mean(written, {"." + name.rpartition(".")[2] for name in known})
        return did_you_mean(written[:100], known[:20_000])

    def guess(self, later: Later) -> Number:
        """The best that can be said of a value now. What is not known at all counts as 0."""
        self.guessing = True
        self._epoch += 1
        try:
            return self.force(later)
        except Problem:
            return 0
        finally:
            self.guessing = False
            self._epoch += 1

    def force(self, value: Value) -> Number:
        if not isinstance(value, Later):
            return value
        if value.epoch != self._epoch:
            value.epoch, value.value = self._epoch, None
            try:
                arguments = [self.force(a) if type(a) is Later else a for a in value.arguments]
                value.value = value.function(*arguments)
            except Problem as problem:
                value.value = problem.with_traceback(None)
            except RecursionError:
                value.value = Problem("this value depends on too long a chain of others")
        result = value.value
        if result is None:
            raise Problem("this value is defined in terms of itself")
        if isinstance(result, Problem):
            raise result.with_traceback(None)
        return result
