"""gasm80: it looks like tniASM, but has `times`, C's operators and escapes, and fills gaps."""

import re
from itertools import pairwise

from msxbench.assembler.dialects import common
from msxbench.assembler.directives import control, data, layout, macros
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.fitting import statement_at
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax import arithmetic
from msxbench.assembler.syntax.arithmetic import number, ranked
from msxbench.assembler.syntax.expressions import Atom, Grammar
from msxbench.assembler.syntax.language import ESCAPED_STRING
from msxbench.assembler.syntax.statements import Directive, Statement

_NAME = r"[A-Za-z_.#][\w.#]*"
_STRING = rf"{ESCAPED_STRING}|(?<![\w'])'(?:\\[0-7]+|\\?.)'"


def _grammar() -> Grammar:
    atoms: dict[str, Atom] = {
        _NAME: arithmetic.symbol,
        r"\d\w*": arithmetic.affixed({"0x": 16, "0b": 2}, {}),
        r"\$[\da-fA-F]+": number(16, prefix=1),
        r"\$": arithmetic.here,
        _STRING: arithmetic.characters,
    }
    table, unsigned = arithmetic.operations(), arithmetic.operations(signed=False)
    table["/"] = lambda left, right: unsigned["/"](left & 0xFFFFFFFF, right & 0xFFFFFFFF)
    binary = ranked(table, "|", "^", "&", "<< >>", "+ -", "* / %")
    return Grammar(atoms, ranked(table, "+:pos -:neg", start=common.TIGHTEST), binary)


class _Parts(list[tuple[int, int]]):
    """For the start and each `forg`, the number of its segment and its place in the file."""


def _go_to(asm: Assembly, address: int) -> None:
    asm.emitter.change(address=address, position=address, image=asm.emitter.images[""])


def _forg(asm: Assembly, statement: Statement) -> None:
    position = asm.now(statement.rest)
    asm.emitter.change(position=position)  # which checks it
    asm.state(_Parts).append((len(asm.emitter.segments), position))
    _go_to(asm, 0)


def _rb(asm: Assembly, statement: Statement) -> None:
    layout.leave_hole(asm, asm.now(statement.rest))


def _align(asm: Assembly, statement: Statement) -> None:
    """An address that is aligned already moves on to the next."""
    boundary = layout.boundary(asm, statement.rest)
    data.reserve(asm, boundary - asm.emitter.address % boundary)


def _times(asm: Assembly, statement: Statement) -> None:
    words = "|".join(["d[bw]", "rb", *asm.dialect.mnemonics])
    match = re.fullmatch(rf"(?i)(.*?[\w)$'])\s+((?:{words})\b.*)", statement.rest)
    if not match:
        raise Problem("'times' takes a count and a statement, as in: times 8 db 0", statement.word)
    count, repeated = asm.now(match[1]), asm.dialect.statements[match[2]]
    if count < 0:
        raise Problem(data.negative_size(count, match[1]), match[1])
    code, kind = asm.dialect.compile(repeated)
    if isinstance(code, bytes) and kind == "data":
        return asm.emitter.emit(code, count)
    macros.repeat_line(asm, count, match[2], match[1])


def _with_capitals(match: re.Match[str]) -> str:
    """gasm80 puts all but strings into capitals, and thinks that a backslash ends one."""
    line = match[0]
    if re.search(r"(?<!\\)\\[abefnrtv]", line):  # only earlier versions read such a line
        return line
    kept = r""";.*|(?<!\\)(?:"[^"\\]*(?:"|\\[^a-z]?)?|'[^'\\]*(?:'|\\[^a-z]?)?)"""
    return re.sub(f"{kept}|([a-z])", lambda part: part[1].upper() if part[1] else part[0], line)


class Gasm80(common.BlindToCase):
    name = "gasm80"
    grammar = _grammar()
    head = rf"\s*(?:({_NAME}):)?\s*({_NAME})?"
    string = _STRING
    include_order = ("run", "named")
    brackets_may_group = True
    lenient = frozenset({"truncated", "overlap", "address-overflow"})
    directives = (
        named("db", data.BYTES)
        | named("dw", data.WORDS)
        | named("rb", Directive(_rb, kind="space"))
        | named("times", Directive(_times, kind="space"))
        | named("align", Directive(_align, kind="padding"))
        | named("equ", control.CONSTANT)
        | named("org", lambda asm, statement: _go_to(asm, layout.address_of(asm, statement.rest)))
        | named("forg", _forg)
        | named("include", control.INCLUDE)
        | named("incbin", data.INCBIN)
        | control.CONDITIONS
        | control.both_ways("ifdef", "ifndef", control.is_symbol)
        | named("cpu", common.processor("z80"))
    )

    def prepare(self, text: str) -> str:
        return re.sub(r"(?im)^[^;\n]*\bdb\s.*\\.*", _with_capitals, text) if "\\" in text else text

    def unquote(self, token: str) -> bytes:
        for escape in re.findall(r"\\.", token[1:-1]):
            if escape[1] not in "01234567abefnrtv'\"\\":
                raise Problem(f"unknown escape '{escape}' in a string")
        return common.unescaped(token[1:-1], "[0-7]+|.", "abefnrtv")

    def finish(self, asm: Assembly) -> None:
        """A part begins at its first byte, or at address 0 if anything stands above its `org`."""
        emitter, reached = asm.emitter, 0
        emitter.images[""].fill = 0xFF
        sizes = [size for _, size in emitter.extents()]
        labelled = {segment for _, _, segment, _ in emitter.labels}
        parts = [(0, 0), *asm.state(_Parts), (len(sizes), 0)]
        for (first, place), (after, _) in pairwise(parts):
            filled = [n for n in range(first, after) if sizes[n] and emitter.segments[n].image]
            if not filled:
                continue
            start = end = emitter.segments[filled[0]].address
            if first in labelled or (filled[0] > first and not emitter.segments[first + 1].image):
                start = end = 0
            for index in filled:
                segment = emitter.segments[index]
                if segment.address < end:
                    message = "these bytes lie below earlier ones, which needs a 'forg'"
                    raise Problem(message, where=statement_at(asm, segment.start))
                emitter.segments[index] = segment._replace(position=place + segment.address - start)
                end = segment.address + sizes[index]
            if place > reached:
                message = "a 'forg' that passes over bytes is not supported; fill them with 'times'"
                raise Problem(message, where=emitter.segments[first].where)
            reached = max(reached, place + end - start)
