"""Numbers, strings and operators."""

import re
from functools import cache

from msxbench.assembler.dialects import common
from msxbench.assembler.dialects.sjasmplus import device, fakes, labels
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.syntax import arithmetic
from msxbench.assembler.syntax.arithmetic import number, ranked, whole
from msxbench.assembler.syntax.expressions import Atom, Expression, Grammar, Parser, apply
from msxbench.assembler.syntax.language import APOSTROPHES, ESCAPED_STRING
from msxbench.assembler.syntax.symbols import Value

STRING = rf"(?:{ESCAPED_STRING}|{APOSTROPHES})(?:[ZC]\b)?"
STRINGS = rf"{STRING}(?:\s*\.\.\s*{STRING})*"  # joined with two dots
ESCAPES = {"\\": 92, "?": 63, "'": 39, '"': 34, "0": 0} | {
    letter: value
    for letters, value in zip("abdefnrtv", (7, 8, 127, 27, 12, 10, 13, 9, 11), strict=True)
    for letter in (letters, letters.upper())
}
LEVELS = ["||", "&&", "| or:|", "^ xor:^", "& and:&", "== =:== !=", "< > <= >=", "<? >?"]
LEVELS += ["<< >> >>> shl:<< shr:>>", "+ -", "* / % mod:%"]
_NAME = re.compile(rf"\s*({labels.NAME})").match
_number = arithmetic.affixed({"0x": 16, "0b": 2, "0q": 8}, arithmetic.INTEL_SUFFIXES)


def _about_label(parser: Parser, token: str) -> Expression:
    """`exist label` and `sizeof(label)`, unless the word is itself somebody's label."""
    bracketed = parser.accept("(")
    match = _NAME(parser.text, parser.at)
    if not match:
        return parser.dialect.reference(token)
    parser.at = match.end()
    if bracketed:
        parser.expect(")")
    return labels.exists(match[1]) if token.lower() == "exist" else labels.fact("size", match[1])


def _dollars(_: Parser, token: str) -> Expression:
    name = token.lstrip("$")
    kind = ("page" if name else "current page", "stored at", "stored page")[token.count("$") - 2]
    return labels.fact(kind, name) if name else lambda asm: device.fact_here(asm, kind)


def _here(asm: Assembly) -> Value:
    return asm.relocated(asm.statement_address) if asm.relocated else asm.statement_address


def _not_relocated(parser: Parser, _: str) -> Expression:
    operand = parser.operand()
    return lambda asm: asm.waiting.settle(asm.value(operand))


def _memory(parser: Parser, token: str) -> Expression:
    address = parser.expression()
    parser.expect("}")

    def read(asm: Assembly) -> Value:
        value = device.peek(asm, asm.now(address), 2 if token == "{" else 1)
        return asm.waiting.settle(value) if asm.relocated else value

    return read


def _truncated(_: Parser, token: str) -> Expression:
    value = arithmetic.integer(token.partition(".")[0], 10, token)

    def evaluate(asm: Assembly) -> int:
        asm.reports.warn("truncated", f"sjasmplus ignores the fraction of {token}", token)
        return value

    return evaluate


def _real_function(parser: Parser, token: str) -> Expression:
    """Within it, dividing integers keeps the fraction, or `cos(i / 256 * pi)` would be 1."""
    outer, parser.grammar = parser.grammar, grammar(real=True, exact_division=True)
    argument = parser.operand()
    parser.grammar = outer
    return apply(arithmetic.real_function(token.lower()), argument)


def _unsigned(read: Atom) -> Atom:
    """So that 80000000h is no negative number."""

    def read_unsigned(parser: Parser, token: str) -> Expression:
        value = read(parser, token)
        return value & 0xFFFFFFFF if type(value) is int else value

    return read_unsigned


@cache
def grammar(*, real: bool, exact_division: bool = False) -> Grammar:
    """With `real` it is ours, in which numbers have fractions and do not wrap around."""
    table = arithmetic.exact_operations() if real else arithmetic.operations()
    if exact_division:
        divide = table["/"]
        table["/"] = lambda left, right: divide(left * 1.0, right)
    numbers: dict[str, Atom] = {
        r"\d(?:\w|'(?=\w))*": _number,
        r"[$#]\w(?:\w|'(?=\w))*": number(16, prefix=1),
        r"%\w(?:\w|'(?=\w))*": number(2, prefix=1),
    }
    if real:
        numbers = {pattern: _unsigned(read) for pattern, read in numbers.items()}
    atoms: dict[str, Atom] = {
        rf"(?i:{'|'.join(arithmetic.REAL_FUNCTIONS)})(?=\s*\()": _real_function,
        r"(?:exist|EXIST|sizeof|SIZEOF)(?![\w.?!#@])": _about_label,
        r"(?:norel|NOREL)(?=\s+[\w.@$]|\s*\()": _not_relocated,
        labels.NAME: arithmetic.symbol,
        rf"\?(?:{labels.NAME})": lambda parser, token: parser.dialect.reference(token[1:]),
        rf"\d+_[bfBF]\b|{fakes.NUMBERED}": lambda _, token: labels.temporary(token),
        r"\d+\.\d+\b": (lambda _, token: float(token)) if real else _truncated,
        **numbers,
        rf"\${{2,4}}(?:{labels.NAME})?": _dollars,
        r"\$": lambda *_: _here,
        r"\{(?:[bB]\s)?": _memory,
        STRINGS: arithmetic.characters,
    }
    binary = ranked(table, *LEVELS)
    unary = ranked(table, "! not:! ~ +:pos -:neg low high abs u16", start=common.TIGHTEST)
    functions = {"pair": (2, lambda high, low: (whole(high) & 0xFF) << 8 | whole(low) & 0xFF)}
    return Grammar(atoms, unary, binary, functions=functions)
