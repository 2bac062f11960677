"""Directives that emit bytes or reserve space."""

from collections.abc import Callable, Iterable
from pathlib import Path

from msxbench.assembler.directives import includes
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import Fatal, Problem, quoted
from msxbench.assembler.syntax import fields
from msxbench.assembler.syntax.expressions import Expression
from msxbench.assembler.syntax.fields import Field, with_values
from msxbench.assembler.syntax.statements import Action, Directive, Statement
from msxbench.errors import MsxbenchError, counted


def operands(asm: Assembly, statement: Statement, least: int, most: int | None = None) -> list[str]:
    """A directive's operands, with empty ones added for those that may be left out."""
    parts = asm.dialect.split(statement.rest)
    most = least if most is None else most
    if not least <= len(parts) <= most:
        if least < most:
            wanted = f"{least} to {most} operands"
        else:
            wanted = counted(most, "operand") if most else "no operands"
        raise Problem(f"'{statement.word}' takes {wanted}", statement.rest or statement.word)
    return parts + [""] * (most - len(parts))


def encode_values(
    dialect: Dialect, texts: Iterable[str], field: Field, *, strings: bool
) -> bytes | Action:
    code = bytearray()
    values: list[tuple[int, Field, Expression, str]] = []
    expressions, size = dialect.expressions, field.size
    for text in texts:
        if strings and text[:1] in "\"'_" and (data := dialect.text_of(text)) is not None:
            code += data + bytes(-len(data) % size)
            continue
        value = expressions[text]
        if size == 1 and type(value) is int and 0 <= value <= 0xFF:
            code.append(value)
        else:
            values.append((len(code), field, value, text))
            code += bytes(size)
    return with_values(bytes(code), values) if values else bytes(code)


def values_of(field: Field, *, strings: bool = False) -> Directive:
    """A directive such as `db` or `dw`."""

    def compile_values(dialect: Dialect, statement: Statement) -> bytes | Action:
        if not statement.rest:
            raise Problem(f"'{statement.word}' needs a value", statement.word)
        return encode_values(dialect, dialect.split(statement.rest), field, strings=strings)

    return Directive(compile=compile_values)


def perform(asm: Assembly, compiled: bytes | Action) -> None:
    if isinstance(compiled, bytes):
        asm.emitter.emit(compiled)
    else:
        compiled(asm, asm.statement)


def negative_size(count: int, text: str) -> str:
    if "$" in text:  # as in `ds 8000h-$`
        return (
            f"cannot reserve {count} bytes: what comes before is {counted(-count, 'byte')} too long"
        )
    return f"cannot reserve {count} bytes"


def reserve(asm: Assembly, count: int, fill: str = "", default: int = 0) -> None:
    """Emit `count` bytes, of the value of the expression `fill` if there is one."""
    if count < 0:
        raise Problem(negative_size(count, asm.statement.rest), asm.statement.rest)
    value = asm.now(fill) if fill else default
    if not fields.BYTE.low <= value <= fields.BYTE.high:
        asm.reports.warn("truncated", fields.complaint(fields.BYTE, value), fill)
    asm.emitter.emit(bytes([value & 0xFF]), count)


def _space(asm: Assembly, statement: Statement) -> None:
    count, fill = operands(asm, statement, 1, 2)
    reserve(asm, asm.now(count), fill)


def align(asm: Assembly, statement: Statement) -> None:
    size, fill = operands(asm, statement, 0, 2)
    boundary = asm.now(size) if size else 4
    if not 0 < boundary <= 0x10000:
        raise Problem(f"cannot align to {boundary}", size)
    reserve(asm, -asm.emitter.address % boundary, fill)


def file_name(text: str) -> tuple[str, str]:
    """The name at the start of `text`, and the rest after its comma. Backslashes are plain."""
    closer = {'"': '"', "'": "'", "<": ">"}.get(text[:1])
    if closer:
        name, found, rest = text[1:].partition(closer)
        if not found:
            raise Problem(f"this file name has no closing {closer}", text)
    else:
        name, comma, rest = text.partition(",")
        rest = comma + rest
    if not name.strip():
        raise Problem("expected a file name", text)
    rest = rest.strip()
    if rest.startswith(".."):
        more, rest = file_name(rest[2:].strip())
        return name + more, rest
    return name.strip(), rest.removeprefix(",").strip()


def named_file(asm: Assembly, text: str, *, is_data: bool = False) -> tuple[Path, list[str]]:
    """The file that a directive names, and the operands after the name.

    After a missing source the pass goes on for an editor's sake, but reports nothing more:
    each use of what that file defines would be an error too.
    """
    name, rest = file_name(text)
    path = includes.find_file(asm, name, folders_first=text[0] == "<")
    if path is None:
        message = f"cannot find the file {quoted(name)}; add its folder with -I"
        if not is_data:
            asm.reports.close(Fatal(message, name))
        raise Problem(message, name)
    return path, asm.dialect.split(rest)


def _incbin(asm: Assembly, statement: Statement) -> None:
    path, rest = named_file(asm, statement.rest, is_data=True)
    if len(rest) > 2:
        raise Problem(f"'{statement.word}' takes a file, an offset and a length", statement.rest)
    data = asm.sources.data(path)
    offset, length = [*rest, "", ""][:2]
    start = asm.now(offset) if offset else 0
    if start < 0:
        start += len(data)
    count = asm.now(length) if length else len(data) - start
    end = len(data) + count if count < 0 and length else start + count
    if not 0 <= start <= min(end, len(data)):
        raise Problem(f"{path.name} has only {len(data):,} bytes", offset or length)
    if end > len(data):
        asm.reports.warn("truncated", f"{path.name} has only {len(data):,} bytes", length)
    asm.emitter.emit(data[start:end])


def _incpng(asm: Assembly, statement: Statement) -> None:
    from msxbench.assets.pictures import convert

    path, rest = named_file(asm, statement.rest, is_data=True)
    if len(rest) not in (1, 2):
        message = "'incpng' takes a file, the kind of data to make of it, and perhaps a palette"
        raise Problem(message, statement.rest)
    palette = named_file(asm, rest[1], is_data=True)[0] if rest[1:] and rest[1] else None
    for each in filter(None, [path, palette]):
        asm.sources.data(each)  # so that it counts among the program's files
    try:
        asm.emitter.emit(convert(path, rest[0].strip("\"'").lower(), palette))
    except MsxbenchError as error:
        raise Problem(str(error), statement.rest) from None


def named(
    names: str, directive: Directive | Callable[[Assembly, Statement], None]
) -> dict[str, Directive]:
    """Entries for a dialect's table: one directive under each of several names."""
    entry = directive if isinstance(directive, Directive) else Directive(directive)
    return dict.fromkeys(names.split(), entry)


BYTES = values_of(fields.BYTE, strings=True)
WORDS = values_of(fields.WORD)
TRIPLES = values_of(fields.TRIPLE)
DOUBLE_WORDS = values_of(fields.DOUBLE_WORD)
SPACE = Directive(_space, kind="space")
ALIGN = Directive(align, kind="padding")
INCBIN = Directive(_incbin)
INCPNG = Directive(_incpng)
