"""Habits that a few dialects have in common."""

import re
from collections.abc import Callable, Sequence

from msxbench.assembler.directives import control
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax.statements import Directive, Statement, position_of
from msxbench.assembler.syntax.symbols import Symbols

TIGHTEST = 20  # the precedence of unary operators, above that of any binary one
OTHER_PROCESSOR = control.refused("it is an instruction of another processor")
_CONTROL_CODES = dict(zip("abefnrtv", b"\a\b\x1b\f\n\r\t\v", strict=True))


class BlindToCase(Dialect):
    """A label that starts with a dot belongs to the last one that does not."""

    def qualify(self, symbols: Symbols, label: str) -> str:
        if label[0] != ".":
            symbols.parent = label
        written = symbols.parent + label if label[0] == "." else label
        symbols.spellings[written.lower()] = written
        return written.lower()

    def candidates(self, symbols: Symbols, name: str) -> Sequence[str]:
        return ((symbols.parent + name if name[0] == "." else name).lower(),)

    def is_plain(self, name: str) -> bool:
        return name[0] != "." and name.islower()


def split_at_labels(text: str, parse: Callable[[str], Statement]) -> Statement:
    """Where labels and definitions may follow a label, each is a statement of its own."""
    statements = [parse(text)]
    while statements[-1].label and (label := re.match(r"\s*[\w.$@]+\s*::?+(?=\s*\S)", text)):
        following = parse(text := text[label.end() :])
        if not following.label:
            break
        statements[-1:] = parse(label[0]), following
    statements[0].more = statements[1:]
    return statements[0]


def unescaped(text: str, escapes: str, letters: str) -> bytes:
    """A string with C's escapes. `escapes` is a pattern for what may follow a backslash.

    `letters` stand for control codes, and other characters for themselves.
    """

    def value(match: re.Match[bytes]) -> bytes:
        escape = match[1].decode("latin-1")
        if escape[0] in "01234567":
            return bytes([int(escape, 8) & 0xFF])
        if len(escape) > 1:
            return bytes([int(escape[1:], 16)])
        return bytes([_CONTROL_CODES[escape]]) if escape in letters else match[1]

    return re.sub(rf"\\({escapes})".encode(), value, text.encode("utf-8", "surrogateescape"))


def with_end_mark(text: bytes) -> bytes:
    """With bit 7 set in the last byte."""
    return text[:-1] + bytes(last | 0x80 for last in text[-1:])


def file_position(asm: Assembly) -> int:
    """Of the statement's first byte."""
    return asm.emitter.cursor.position - len(asm.emitter.stream) + position_of(asm.where)


def define_if_wanted(asm: Assembly, name: str, value: int) -> None:
    """A name that a linker gives to those who use it and have none of their own."""
    if name in asm.symbols.used and name not in asm.symbols.values:
        asm.define(name, value)


def processor(*names: str) -> Directive:
    """A directive that chooses the processor, of which only these are known."""

    def check(_: Dialect, statement: Statement) -> bytes:
        if statement.rest.lower() not in names:
            raise Problem(f"the processor {statement.rest} is not supported", statement.rest)
        return b""

    return Directive(compile=check)


def multiplications(by_sp: int = 0xF3) -> dict[str, Directive]:
    """The two instructions of the turbo R's R800, with the last byte of `muluw hl,sp`."""

    def instruction(word: str, target: str, **sources: int) -> Directive:
        def encode(dialect: Dialect, statement: Statement) -> bytes:
            *first, source = dialect.split(statement.rest.lower()) or [""]
            if first not in ([], [target]) or source not in sources:
                message = f"'{word}' multiplies {target} by one of {', '.join(sources)}"
                raise Problem(message, statement.rest or word)
            return bytes([0xED, sources[source]])

        return Directive(compile=encode, kind="code")

    return {
        "mulub": instruction("mulub", "a", b=0xC1, c=0xC9, d=0xD1, e=0xD9),
        "muluw": instruction("muluw", "hl", bc=0xC3, sp=by_sp),
    }
