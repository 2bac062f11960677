"""Expressions. A dialect's `Grammar` turns text into a constant, or into a function of the pass."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Protocol

from msxbench.assembler import limits
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax import advice
from msxbench.assembler.syntax.protocols import Pass
from msxbench.assembler.syntax.symbols import Later, Number, Value
from msxbench.errors import counted

Evaluator = Callable[[Any], Value]  # of a pass, or of whatever else a grammar's atoms read
Expression = int | float | Evaluator
Atom = Callable[["Parser", str], Expression]
Operator = tuple[int, Callable[..., Number]]  # the higher the number, the tighter it binds


def apply(function: Callable[..., Number], *operands: Expression) -> Expression:
    """The expression `function(*operands)`, worked out as early as its operands allow."""
    if not any(map(callable, operands)):
        return function(*operands)
    left, right = operands[0], operands[-1]
    if len(operands) == 2 and callable(left) and not callable(right):
        # `label+1` is by far the commonest shape.
        def with_constant(asm: Pass) -> Value:
            value = left(asm)
            return Later(function, value, right) if type(value) is Later else function(value, right)

        return with_constant

    def evaluate(asm: Pass) -> Value:
        values = [operand(asm) if callable(operand) else operand for operand in operands]
        return Later(function, *values) if Later in map(type, values) else function(*values)

    return evaluate


class Grammar:
    """The forms and operators of a dialect's expressions.

    `atoms` maps a pattern, without capturing groups and tried in order, to what reads it.
    `functions` are written `name(a, b)`. If there is a `choice` precedence, `a ? b : c` is read.
    """

    def __init__(
        self,
        atoms: Mapping[str, Atom],
        unary: Mapping[str, Operator],
        binary: Mapping[str, Operator],
        *,
        functions: Mapping[str, tuple[int, Callable[..., Number]]] | None = None,
        brackets: tuple[str, ...] = ("()",),
        choice: int | None = None,
    ) -> None:
        self.atoms = list(atoms.values())
        self.unary = unary
        self.binary = binary
        self.functions = functions or {}
        self.brackets = {pair[0]: pair[1] for pair in brackets}
        self.choice = choice
        self._forms = list(atoms)

    # The patterns take a millisecond to compile, and a build imports grammars that it never uses.

    @cached_property
    def operand(self) -> re.Pattern[str]:
        unary = [sign for sign in self.unary if not sign.isalnum()]
        forms = [*self._forms, _alternatives([*unary, *self.brackets])]
        return re.compile(rf"\s*(?:({')|('.join(forms)}))")

    @cached_property
    def operator(self) -> re.Pattern[str]:
        signs = list(self.binary) if self.choice is None else [*self.binary, "?"]
        return re.compile(rf"\s*({_alternatives(signs)})", re.IGNORECASE)


def _alternatives(signs: list[str]) -> str:
    longest_first = sorted(signs, key=len, reverse=True)
    return "|".join(re.escape(s) + (r"\b" if s[-1].isalpha() else "") for s in longest_first)


class Vocabulary(Protocol):
    """What a parser asks of its dialect."""

    grammar: Grammar
    options: tuple[str, ...]

    def reference(self, name: str) -> Expression: ...

    def unquote(self, token: str) -> bytes: ...


class Parser:
    """Reads one expression by precedence climbing. Atoms may read on through its methods."""

    def __init__(self, dialect: Vocabulary, text: str) -> None:
        self.dialect = dialect
        self.grammar = dialect.grammar
        self.text = text
        self.at = 0
        self._depth = 0

    @property
    def rest(self) -> str:
        return self.text[self.at :].strip()

    def whole(self) -> Expression:
        self._depth = 1
        expression = self.operand()
        if self.at == len(self.text):  # most are one name or number
            return expression
        expression = self.continued(expression, 0)
        if self.rest:
            raise Problem(f"unexpected {quoted(self.rest)}{advice.for_rest(self.rest)}", self.rest)
        return expression

    def accept(self, sign: str) -> bool:
        at = self.at
        while self.text[at : at + 1].isspace():
            at += 1
        found = self.text.startswith(sign, at)
        if found:
            self.at = at + len(sign)
        return found

    def expect(self, sign: str) -> None:
        if not self.accept(sign):
            raise Problem(f"expected '{sign}' in {quoted(self.text)}", self.rest or self.text)

    def expression(self, least: int = 0) -> Expression:
        self._depth += 1
        if self._depth > limits.BRACKETS:
            raise Problem(f"an expression is nested more than {limits.BRACKETS} deep")
        left = self.continued(self.operand(), least)
        self._depth -= 1
        return left

    def continued(self, left: Expression, least: int) -> Expression:
        """`left` with the operators that follow it, as long as they bind at least so tightly."""
        grammar = self.grammar
        while self.at < len(self.text) and (match := grammar.operator.match(self.text, self.at)):
            sign = match[1].lower()
            precedence, function = grammar.binary.get(sign) or (grammar.choice or 0, _choose)
            if precedence < least:
                break
            self.at = match.end()
            if function is _choose:
                chosen = self.expression()
                self.expect(":")
                left = _choice(left, chosen, self.expression(precedence))
            else:
                left = apply(function, left, self.expression(precedence + 1))
        return left

    def operand(self) -> Expression:
        grammar = self.grammar
        match = grammar.operand.match(self.text, self.at)
        if not match:
            if self.rest[:1] in ("'", '"') and self.rest.count(self.rest[0]) == 1:
                raise Problem("this string is never closed", self.rest)
            if self.rest:
                hint = advice.for_rest(self.rest) if self.rest[0] in "&?" else ""
                raise Problem(f"expected a value, not {quoted(self.rest)}{hint}", self.rest)
            after = f" after {quoted(self.text.strip())}" if self.text.strip() else ""
            raise Problem(f"expected a value{after}", self.text.strip())
        group = match.lastindex or 0
        token, self.at = match[group], match.end()
        lower = token.lower()
        if token in grammar.brackets:
            inner = self.expression()
            self.expect(grammar.brackets[token])
            return inner
        if lower in grammar.functions and self.accept("("):
            return self._call(token, *grammar.functions[lower])
        # A word such as `low` with nothing to work on is somebody's label.
        if lower in grammar.unary and (
            not token.isalnum() or grammar.operand.match(self.text, self.at)
        ):
            precedence, function = grammar.unary[lower]
            return apply(function, self.expression(precedence))
        return grammar.atoms[group - 1](self, token)

    def _call(self, name: str, count: int, function: Callable[..., Number]) -> Expression:
        arguments = [self.expression()]
        while self.accept(","):
            arguments.append(self.expression())
        self.expect(")")
        if len(arguments) != count:
            raise Problem(f"'{name}' takes {counted(count, 'value')}", name)
        return apply(function, *arguments)


def _choose(condition: Number, chosen: Any, other: Any) -> Any:
    return chosen if condition else other


def _choice(condition: Expression, chosen: Expression, other: Expression) -> Expression:
    """`a ? b : c`, in which only the branch that is taken needs to make sense."""

    def evaluate(asm: Pass) -> Value:
        branch = chosen if asm.now(condition) else other
        return branch(asm) if callable(branch) else branch

    return evaluate
