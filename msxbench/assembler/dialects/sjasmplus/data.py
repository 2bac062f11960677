"""Data directives that only this family has."""

import re

from msxbench.assembler.dialects import common
from msxbench.assembler.directives import data
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax import fields
from msxbench.assembler.syntax.expressions import Expression, Parser, apply
from msxbench.assembler.syntax.statements import Action, Directive, Statement
from msxbench.errors import counted


def _items(dialect: Dialect, text: str, *, mark_ends: bool = False) -> list[Expression]:
    """One value for each byte of a list of strings and expressions."""
    items: list[Expression] = []
    for operand in dialect.split(text) or [""]:
        string = dialect.text_of(operand)
        if string is None:
            items.append(dialect.expressions[operand])
        else:
            is_marked = mark_ends and (operand[0] == '"' or len(string) > 1)
            items += common.with_end_mark(string) if is_marked else string
    return items


def _encode(items: list[Expression]) -> bytes | Action:
    values = [(at, fields.BYTE, item, "") for at, item in enumerate(items)]
    return fields.with_values(bytes(len(items)), values)


def _text(
    *, offset: bool = False, mark_ends: bool = False, zero: bool = False, length: bool = False
) -> Directive:
    def compile_text(dialect: Dialect, statement: Statement) -> bytes | Action:
        parser = Parser(dialect, statement.rest)
        added = parser.expression() if offset else 0
        items = _items(dialect, parser.rest, mark_ends=mark_ends)
        if offset:
            items = [apply(lambda a, b: int(a + b) & 0xFF, item, added) for item in items]
        if length:
            items.insert(0, len(items))
        return _encode([*items, 0] if zero else items)

    return Directive(compile=compile_text)


def _graphics(_: Dialect, statement: Statement) -> bytes:
    marks = "".join(statement.rest.split())
    if marks[:1] in ("'", '"') and marks[-1] == marks[0]:
        marks = marks[1:-1]
    if not marks or len(marks) % 8:
        raise Problem(f"'{statement.word}' needs eight marks to a byte", statement.rest)
    bits = "".join("0" if mark in "-._" else "1" for mark in marks)
    return int(bits, 2).to_bytes(len(bits) // 8)


def _hexadecimal(_: Dialect, statement: Statement) -> bytes:
    try:
        return bytes.fromhex(re.sub("[\"',]", " ", statement.rest) or "none")
    except ValueError:
        message = f"{quoted(statement.rest)} is not pairs of hexadecimal digits"
        raise Problem(message, statement.rest) from None


def _block(asm: Assembly, statement: Statement) -> None:
    """The last of the values fills what the others leave."""
    size, *values = asm.dialect.split(statement.rest) or [""]
    count = asm.now(size)
    if count < 0:  # sjasmplus steps back, which changes the address and leaves the file as it is
        asm.reports.warn("negative-size", data.negative_size(count, size), size)
        asm.emitter.change(address=asm.emitter.address + count)
    elif len(values) > 1 or (values and asm.dialect.text_of(values[0]) is not None):
        items = _items(asm.dialect, ",".join(values)) or [0]
        if len(items) > count:
            message = f"{len(items)} values do not fit in {counted(count, 'byte')}"
            asm.reports.warn("truncated", message, size)
        data.perform(asm, _encode(items[:count]))
        asm.emitter.emit(bytes([asm.now(items[-1]) & 0xFF]), max(count - len(items), 0))
    else:
        data.reserve(asm, count, "".join(values))


DIRECTIVES = {
    **named("db defb byte dm defm", data.BYTES),
    **named("dw defw word", data.WORDS),
    **named("d24", data.TRIPLES),
    **named("dd defd dword", data.DOUBLE_WORDS),
    **named("ds defs block", Directive(_block, kind="space")),
    **named("dz", _text(zero=True)),
    **named("dc", _text(mark_ends=True)),
    **named("dp defp", _text(length=True)),
    **named("abyte", _text(offset=True)),
    **named("abytec", _text(offset=True, mark_ends=True)),
    **named("abytez", _text(offset=True, zero=True)),
    **named("dg defg", Directive(compile=_graphics)),
    **named("dh defh hex", Directive(compile=_hexadecimal)),
    **common.multiplications(),
    **named("incbin binary insert", data.INCBIN),
}
WITH_STRINGS = {name for name, directive in DIRECTIVES.items() if directive is not data.INCBIN}
