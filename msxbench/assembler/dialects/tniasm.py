"""tniASM 0.45: blind to case, with labels anywhere and any number of statements on a line."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msxbench.assembler import limits
from msxbench.assembler.dialects import common
from msxbench.assembler.directives import control, data, includes, layout
from msxbench.assembler.directives.data import file_name, named, operands
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.passes.images import Region
from msxbench.assembler.problems import Problem
from msxbench.assembler.source.multiline import without_block_comments
from msxbench.assembler.syntax import arithmetic, fields, instructions
from msxbench.assembler.syntax.arithmetic import number, ranked
from msxbench.assembler.syntax.expressions import Atom, Grammar, Parser
from msxbench.assembler.syntax.instructions import Instruction, Operand
from msxbench.assembler.syntax.language import PLAIN_STRING
from msxbench.assembler.syntax.statements import Directive, Statement
from msxbench.assembler.syntax.symbols import Symbols
from msxbench.isa.table import CONDITIONS, FORMS

_NAME = r"[A-Za-z_.?!~@#][\w.?!~@#]*(?<!!(?==))"
_STRING = rf"{PLAIN_STRING}|(?<![fF])'[^']*'"
_SPACED_BINARY = r"%[01\s]{0,99}[01]|[01][01\s]{0,99}[bB](?![\w.:])"
_WORD_OPERATORS = ("and", "or", "xor", "mod", "not")
_ALONE = {form.mnemonic for form in FORMS if not form.operands} | {"else", "endif", "dephase"}
_MAY_BE_SEVERAL = re.compile(r"""[|:]|[\w)\]"'$]\s+[A-Za-z_.?!~@#]""").search
_TOKENS = re.compile(rf"{_STRING}|(?i:af')|{_SPACED_BINARY}|[$\d]\w*|&?{_NAME}:?|\S").finditer
_REGISTER = "|".join(instructions.REGISTERS)
# After a register or a place in memory, `and`, `or` and `xor` begin the next instruction.
_ENDS_IN_NO_NUMBER = (
    rf"(?i)(?!d[bws]|equ|if).*[\s,](?:{_REGISTER}|[(\[]\s*(?:{_REGISTER})\b[^][()]*[])])\s*"
    r"|(?:ld|in)\s+(?:a|bc|de|hl|sp|i[xy])\s*,\s*[(\[](?:[^][()]|\([^()]*\))*[])]\s*"
)


def _characters(parser: Parser, token: str) -> int:
    """The first character is the least significant."""
    arithmetic.characters(parser, token)
    return int.from_bytes(parser.dialect.unquote(token), "little")


def _power(base: int, exponent: int) -> int:
    """Worked out in floating point, so that what is too large becomes the lowest number."""
    try:
        result = int(math.pow(base, exponent))
    except (OverflowError, ValueError):
        return -(1 << 31)
    return result if abs(result) < 1 << 31 else -(1 << 31)


def _grammar() -> Grammar:
    table = arithmetic.operations() | {"**": _power}
    atoms: dict[str, Atom] = {
        rf"&?{_NAME}": lambda parser, token: parser.dialect.reference(token.removeprefix("&")),
        _SPACED_BINARY: lambda _, token: arithmetic.integer(re.sub("[^01]", "", token), 2, token),
        r"\d\w*": arithmetic.affixed({"0x": 16}, arithmetic.INTEL_SUFFIXES),
        r"\$\w+": number(16, prefix=1),
        r"\$\$": lambda *_: common.file_position,
        r"\$": arithmetic.here,
        _STRING: _characters,
    }
    binary = ranked(
        table,
        "=:== <>:!= ><:!= != < > <= =<:<= >= =>:>=",
        "+ - or:| xor:^",
        "^:** * / mod:% << >>:>>> and:&",
    )
    unary = ranked(table, "+:pos -:neg not:~", start=4)
    return Grammar(atoms, unary, binary, brackets=("()", "[]"))


def _statement_end(word: str, rest: str) -> int:
    """Where the next statement starts: at a name that follows a complete operand."""
    is_complete = word in _ALONE
    for index, match in enumerate(_TOKENS(rest)):
        token = match[0].lower()
        is_name = bool(re.match(_NAME, token)) and token != "!"
        if token == "|" or (is_name and token[-1] == ":"):
            return match.start()
        if not index and word == "ret" and token in CONDITIONS:
            continue
        is_operator = token in _WORD_OPERATORS and word not in _ALONE
        if is_operator and re.fullmatch(_ENDS_IN_NO_NUMBER, f"{word} {rest[: match.start()]}"):
            return match.start()
        if is_name and is_complete and not is_operator:
            return match.start()
        is_complete = not is_operator and (is_name or token[-1].isalnum() or token[-1] in ")]\"'$")
    return len(rest)


def _org(asm: Assembly, statement: Statement) -> None:
    first, last = operands(asm, statement, 1, 2)
    address, limit = layout.address_of(asm, first), asm.now(last or "0")
    region = Region(f"{address:04X}h", address, limit - address + 1, is_strict=False)
    asm.emitter.change(address=address, stored_at=None, region=region if limit else None)


def _fname(asm: Assembly, statement: Statement) -> None:
    name, position = file_name(statement.rest)
    if position and name not in asm.emitter.images:  # a patch, whose file is an input
        old = asm.sources.data(data.named_file(asm, statement.rest)[0])
        cursor = asm.emitter.cursor
        asm.emitter.change(image=layout.new_image(asm, name), position=0, region=None)
        asm.emitter.emit(old)
        asm.emitter.move(cursor)
    image = asm.emitter.images[name] if position else layout.new_image(asm, name)
    asm.emitter.change(image=image, position=asm.now(position or "0"))


def _forg(asm: Assembly, statement: Statement) -> None:
    cursor = asm.emitter.cursor._replace(position=asm.now(statement.rest))
    asm.emitter.move(cursor)
    if cursor.image:
        cursor.image.size = max(cursor.image.size, cursor.position)


def _count(asm: Assembly, text: str) -> int:
    count = asm.now(text)
    if count < 0:
        asm.reports.warn("negative-size", f"{count} bytes cannot be reserved, so none are", text)
    return max(count, 0)


def _ds(asm: Assembly, statement: Statement) -> None:
    count, fill = operands(asm, statement, 1, 2)
    data.reserve(asm, _count(asm, count), fill)


def _variables(size: int) -> Directive:
    return Directive(lambda asm, s: layout.skip(asm, _count(asm, s.rest) * size), kind="space")


def _dc(dialect: Dialect, statement: Statement) -> bytes:
    strings = [dialect.text_of(text) for text in dialect.split(statement.rest)]
    if not strings or not all(strings):
        raise Problem("'dc' takes only strings", statement.rest or statement.word)
    return b"".join(common.with_end_mark(text) for text in strings if text)


class _Written(set[str]):
    """All labels of the source. They exist even in a branch that is skipped."""


def _labels_in(asm: Assembly, statements: Sequence[Statement], files: list[Path]) -> Iterator[str]:
    """tniASM reads every label and included file before it looks at any condition."""
    asm.spend(len(statements) // 16)
    for statement in statements:
        if statement.label:
            yield statement.label
        if statement.rest and statement.word.lower() == "include":
            name = file_name(statement.rest)[0]
            path = includes.find_file(asm, name) or asm.sources.find(name, files[-1].parent)
            if path and path not in files and len(files) < limits.NESTING:
                body = asm.body(path)
                yield from _labels_in(asm, body.statements, [*files, path])


def _exists(asm: Assembly, statement: Statement) -> object:
    if statement.rest[:1] in ("'", '"'):
        return includes.find_as_assembler(asm, file_name(statement.rest)[0])
    written = asm.state(_Written)
    if not written:
        scope, main = Symbols(None, {}), asm.body(asm.settings.source)
        labels = _labels_in(asm, main.statements, [main.path])
        written.update(["", *(asm.dialect.qualify(scope, label) for label in labels)])
    (name,) = asm.candidates(statement.rest or " ")
    return name in written or name in asm.symbols.values


class Tniasm(common.BlindToCase):
    name = "tniasm"
    grammar = _grammar()
    head = rf"\s*(?:({_NAME}):)?\s*({_NAME})?"
    string = _STRING
    indirection = ("()", "[]")
    include_order = ("run", "named")
    ctrl_z = "unknown"
    fixed_passes, extra_passes = 3, 3
    brackets_may_group = has_long_addresses = True
    mnemonics = dict(Dialect.mnemonics) | {"sli": "sll"}
    lenient = frozenset({"truncated", "negative-size", "stray-end", "address-overflow", "overflow"})
    directives = (
        named("db", data.BYTES)
        | named("dw", data.values_of(fields.WORD, strings=True))
        | named("dc", Directive(compile=_dc))
        | named("ds", Directive(_ds, kind="space"))
        | named("rb", _variables(1))
        | named("rw", _variables(2))
        | named("equ", control.CONSTANT)
        | named("org", _org)
        | named("fname", _fname)
        | named("forg", _forg)
        | named("phase", layout.PHASE)
        | named("dephase", layout.DEPHASE)
        | named("include", control.INCLUDE)
        | named("incbin", data.INCBIN)
        | control.CONDITIONS
        | named("ifdef", control.condition(control.is_symbol))
        | named("ifexist", control.condition(_exists))
        | named("cpu", common.processor("z80", "r800", "msx"))
        | named("mulub muluw", common.OTHER_PROCESSOR)
    )

    def prepare(self, text: str) -> str:
        return without_block_comments(text, f"{_STRING}|;.*", "{", "}") if "{" in text else text

    def parse_statement(self, text: str) -> Statement:
        statements = []
        while True:
            head = self._head(text)
            assert head
            label, word, rest = head[1] or "", head[2] or "", text[head.end() :]
            if label and rest[:1] == ":":  # a second label
                word, rest, end = "", word + rest, 0
            elif _MAY_BE_SEVERAL(rest) or (rest and word.lower() in _ALONE):
                end = _statement_end(word.lower(), rest)
            else:
                end = len(rest)
            if not (label or word or end or rest[:1] == "|"):
                end = len(rest)
            own = text[: len(text) - len(rest) + end]
            statements.append(self.statement(own, label, word, rest[:end].strip()))
            text = rest[end:].removeprefix("|")
            if not text:
                statements[0].more = statements[1:]
                return statements[0]

    def rewrite(self, mnemonic: str, operands: Sequence[Operand]) -> Sequence[Instruction] | None:
        if mnemonic in ("push", "pop") and len(operands) > 1:
            return [(mnemonic, [operand]) for operand in operands]
        return instructions.usual_spellings(mnemonic, operands)

    def unquote(self, token: str) -> bytes:
        return token[1:-1].encode("utf-8", "surrogateescape")

    def skip(self, asm: Assembly, start: int, end: int) -> None:
        body = asm.frame.body
        for label in _labels_in(asm, body.statements[start : end + 1], [body.path]):
            self.qualify(asm.symbols, label)  # local labels below belong to it
