"""The end of a pass: working out all that has waited for symbols further down."""

from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.emitter import Emitter
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax.statements import Where, statement_of
from msxbench.assembler.syntax.symbols import Later


def resolve_symbols(asm: Assembly) -> None:
    """Give every symbol its number. One that has none keeps waiting, so its users say why."""
    symbols, values = asm.symbols, asm.symbols.values
    symbols.waited = [name for name, value in values.items() if type(value) is Later]
    for name in symbols.waited:
        try:
            values[name] = symbols.force(values[name])
        except Problem as problem:
            problem.where = problem.where or symbols.defined_at[name]
            problem.token = problem.token or statement_of(problem.where).rest
            if not asm.dialect.lazy_constants:
                asm.reports.failed(problem)


def wrong_guesses(asm: Assembly) -> list[Where]:
    """The statements that went by a value that has turned out otherwise."""
    facts, foreseen = asm.waiting.facts, asm.waiting.foreseen.items()
    wrong = [where for key, (guess, where) in foreseen if facts.get(key, guess) != guess]
    for later, guess, where in asm.waiting.guesses:
        asm.where = where
        try:
            if asm.symbols.force(later) != guess:
                wrong.append(where)
        except Problem as problem:
            asm.reports.failed(problem)
    return wrong


def resolve_fixups(asm: Assembly, emitter: Emitter, start: int = 0) -> None:
    """`start` is the position in the whole stream of the emitter's first byte."""
    force, put = asm.symbols.force, emitter.put
    for at, field, later, origin, text, where in emitter.fixups:
        asm.where = where
        try:
            put(at - start, field, force(later), origin, text)
        except Problem as problem:
            asm.reports.error(problem.message, problem.token or text, problem.where)


def resolve_bytes(asm: Assembly) -> None:
    resolve_fixups(asm, asm.emitter)
    for check, where in asm.waiting.checks:
        asm.where = where
        try:
            check()
        except Problem as problem:
            asm.reports.failed(problem)
