"""Directives that decide what is assembled: conditions, includes, constants and messages."""

from collections.abc import Callable

from msxbench.assembler.directives.data import named_file
from msxbench.assembler.passes.assembly import Assembly, SourceEnds
from msxbench.assembler.passes.reports import PassReport
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax.arithmetic import whole
from msxbench.assembler.syntax.statements import Directive, Statement

Test = Callable[[Assembly, Statement], object]


class _Branches:
    def __init__(self) -> None:
        self.seeking = False  # true when an `else` is reached because no branch was taken yet
        self.skipping = False  # true when an `else` or `endif` is reached past skipped lines


def _skip(asm: Assembly, *stops: str) -> None:
    frame = asm.frame
    index = frame.find(("if",), ("endif",), stops)
    start, frame.index = frame.index, frame.end if index is None else index
    if index is not None:
        asm.dialect.skip(asm, start, index)
        branches = asm.state(_Branches)
        branches.skipping = True
        branches.seeking = frame.body.statements[index].role != "endif"


def skipped_with_branch(directive: Directive) -> Directive:
    """An `else` or `endif` whose label is the last of the branch above it."""

    def run(asm: Assembly, statement: Statement) -> None:
        branches = asm.state(_Branches)
        is_skipped, branches.skipping = branches.skipping, False
        if statement.label and not is_skipped:
            asm.label(statement.label)
        assert directive.run
        directive.run(asm, statement)

    return directive._replace(run=run, takes_label=True)


def _branch(asm: Assembly, statement: Statement, test: Test) -> None:
    try:
        holds = test(asm, statement)
    except Problem:
        _skip(asm)
        raise
    if not holds:
        _skip(asm, "else")


def condition(test: Test) -> Directive:
    """An `if` of any kind."""

    def run(asm: Assembly, statement: Statement) -> None:
        asm.conditions.append(asm.where)
        _branch(asm, statement, test)

    return Directive(run, role="if")


def both_ways(yes: str, no: str, test: Test) -> dict[str, Directive]:
    """Table entries for a condition and its opposite, such as `ifdef` and `ifndef`."""
    return {yes: condition(test), no: condition(lambda asm, statement: not test(asm, statement))}


def alternative(test: Test) -> Directive:
    """An `else` or `elseif`."""

    def run(asm: Assembly, statement: Statement) -> None:
        branches = asm.state(_Branches)
        if not asm.conditions:
            raise Problem(f"this '{statement.word}' has no 'if'", statement.word)
        if branches.seeking:
            branches.seeking = False
            _branch(asm, statement, test)
        else:
            _skip(asm)

    return Directive(run, role="else")


def stray(asm: Assembly, statement: Statement) -> None:
    asm.reports.warn("stray-end", f"this '{statement.word}' closes nothing", statement.word)


def _endif(asm: Assembly, statement: Statement) -> None:
    if asm.conditions:
        asm.conditions.pop()
    else:
        stray(asm, statement)


def is_symbol(asm: Assembly, statement: Statement) -> bool:
    """Whether the operand is defined above."""
    return bool(asm.symbols.find(asm.candidates(statement.rest or " ")))


def is_true(asm: Assembly, statement: Statement) -> bool:
    return asm.waiting.settle(asm.value(statement.rest)) != 0


def _always(asm: Assembly, statement: Statement) -> bool:
    if statement.rest:
        asm.reports.warn("extra-text", f"unexpected {quoted(statement.rest)}", statement.rest)
    return True


def _include(asm: Assembly, statement: Statement) -> None:
    path, rest = named_file(asm, statement.rest)
    if rest:
        asm.reports.warn("extra-text", f"unexpected {quoted(rest[0])}", rest[0])
    asm.include(path)


def label_of(statement: Statement) -> str:
    if not statement.label:
        raise Problem(f"'{statement.word}' needs a name before it, in column 0", statement.word)
    return statement.label


def _constant(asm: Assembly, statement: Statement) -> None:
    name = asm.dialect.qualify(asm.symbols, label_of(statement))
    define_constant(asm, name, statement.rest)


def define_constant(asm: Assembly, name: str, text: str) -> None:
    try:
        value = asm.value(text)
    except Problem:
        asm.define(name, 0)  # so that its users are not reported too
        raise
    asm.define(name, value)


def _variable(asm: Assembly, statement: Statement) -> None:
    name = asm.dialect.qualify(asm.symbols, label_of(statement))
    asm.define(name, asm.waiting.settle(asm.value(statement.rest)), variable=True)


def _assert(asm: Assembly, statement: Statement) -> None:
    text, *remarks = asm.dialect.split(statement.rest) or [""]
    value = asm.value(text)

    def check() -> None:
        if not asm.symbols.force(value):
            raise Problem("assertion failed: " + (", ".join(remarks).strip('"') or text), text)

    asm.waiting.defer(check)


def message_of(statement: Statement) -> str:
    return statement.rest.strip("\"'") or f"'{statement.word}' is reached"


def _error(asm: Assembly, statement: Statement) -> None:
    raise Problem(message_of(statement), statement.word)


def _warning(asm: Assembly, statement: Statement) -> None:
    asm.reports.warn("user", message_of(statement), statement.word)


def note(asm: Assembly, text: str) -> None:
    """Pass on something that the source prints."""
    asm.reports.add(PassReport("note", text, "", asm.where))


def end(asm: Assembly, statement: Statement) -> None:
    if statement.rest:
        entry = asm.value(statement.rest)
        asm.waiting.defer(lambda: setattr(asm, "entry", whole(asm.symbols.force(entry)) & 0xFFFF))
    asm.conditions.clear()
    raise SourceEnds


def refused(reason: str) -> Directive:
    """A directive that is known and not supported."""

    def run(asm: Assembly, statement: Statement) -> None:
        raise Problem(f"'{statement.word}' is not supported: {reason}", statement.word)

    return Directive(run)


IF = condition(is_true)
ELSE = alternative(_always)
ELSE_IF = alternative(is_true)
END_IF = Directive(_endif, role="endif")
# Where a label before an `else` or `endif` belongs to the branch above it.
CONDITIONS = {"if": IF, "else": skipped_with_branch(ELSE), "endif": skipped_with_branch(END_IF)}
INCLUDE = Directive(_include)
CONSTANT = Directive(_constant, takes_label=True)
VARIABLE = Directive(_variable, takes_label=True)
ASSERT = Directive(_assert)
ERROR = Directive(_error)
WARNING = Directive(_warning)
END = Directive(end)
NOTHING = Directive(compile=lambda *_: b"")
