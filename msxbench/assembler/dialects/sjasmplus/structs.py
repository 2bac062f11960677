"""Structures: their definitions, and instances with initial values."""

from __future__ import annotations

import operator
import re
from collections import deque
from typing import NamedTuple

from msxbench.assembler import limits
from msxbench.assembler.dialects.sjasmplus import device, relocation
from msxbench.assembler.dialects.sjasmplus.labels import Labels, note_constant
from msxbench.assembler.directives.data import encode_values, operands
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax import fields
from msxbench.assembler.syntax.fields import Field
from msxbench.assembler.syntax.statements import Frame, Statement, position_of
from msxbench.assembler.syntax.symbols import Later, Value

_FIELDS = {
    **dict.fromkeys(("byte", "db", "defb"), fields.BYTE),
    **dict.fromkeys(("word", "dw", "defw"), fields.WORD),
    **dict.fromkeys(("d24", "dt"), fields.TRIPLE),
    **dict.fromkeys(("dword", "dd", "defd"), fields.DOUBLE_WORD),
}


class Member(NamedTuple):
    """A number (with a `field`), a text, an inner structure, or else a block of its `default`.

    A block without one leaves a device's memory as it is.
    """

    size: int
    field: Field | None = None
    default: Value | bytes | None = None
    inner: tuple[Member, ...] | None = None


class Structure(NamedTuple):
    members: tuple[Member, ...]
    offsets: dict[str, int]
    size: int


class _Structures(dict[str, Structure]):
    pass


def _is_sjasm(asm: Assembly) -> bool:
    return asm.dialect.name == "sjasm"


def find(asm: Assembly, word: str) -> Structure | None:
    known = asm.state(_Structures)
    return next((known[n] for n in asm.candidates(word) if n in known), None)


def define(asm: Assembly, statement: Statement) -> None:
    """In sjasm, a first offset takes no room in an instance, and a `ds` takes initial values."""
    where, end, is_sjasm = asm.where, _end(asm.frame), _is_sjasm(asm)
    if end is None:
        raise Problem("this 'struct' has no 'ends'", statement.word)
    try:
        most = 3 if is_sjasm else 2
        written, first_offset, alignment = [*operands(asm, statement, 1, most), ""][:3]
        size, boundary = _size(asm, first_offset or "0"), _size(asm, alignment or "1") or 1
    except Problem:
        asm.frame.index = end + 1
        raise
    parent = asm.symbols.parent
    name = asm.dialect.qualify(asm.symbols, written or "_")
    if not is_sjasm:
        asm.symbols.parent = parent
    unstored = size if is_sjasm else 0
    members, offsets = [Member(size - unstored)], dict[str, int]()
    while asm.frame.index <= end and (line := asm.next_statement()):
        member, inner = None, dict[str, int]()
        try:
            if asm.frame.index <= end:
                member, inner = _member(asm, line, size)
        except Problem as problem:
            asm.reports.error(problem.message, problem.token)
        if (member or line.label) and size % boundary:
            members.append(Member(-size % boundary))
            size += members[-1].size
        if line.label and (asm.frame.index <= end or line.word):
            label = line.label.lstrip(".")
            added = {label: size} | {f"{label}.{key}": size + at for key, at in inner.items()}
            asm.spend(4 * len(added))
            for key, offset in added.items():
                asm.define(f"{name}.{key}", offset)
                offsets[key] = offset
        if member:
            members.append(member)
            size += member.size
    asm.where, asm.symbols.parent, size = where, parent, size - unstored
    asm.define(name, size)
    note_constant(asm, name)
    asm.state(Labels).facts["size", name] = size
    asm.state(_Structures)[name] = Structure(tuple(members), offsets, size)
    if written.lower() in asm.dialect.directives or written.lower() in asm.dialect.mnemonics:
        asm.macros[written] = _hiding


def _end(frame: Frame) -> int | None:
    """The index of the `ends`, which may stand in column 0."""
    for index in range(frame.index, frame.end):
        line = frame.body.statements[index]
        if line.role == "ends" or line.text.rstrip() in ("ends", "ENDS"):
            return index
    return None


def _hiding(asm: Assembly, statement: Statement) -> None:
    """An instance of a structure with the name of a directive. Its label is already defined."""
    instance(asm, statement, is_labelled=True)


def _size(asm: Assembly, text: str) -> int:
    size = asm.now(text)
    if not 0 <= size <= limits.EMITTED_BYTES:
        raise Problem(f"a member cannot have {size} bytes", text)
    return size


def _member(asm: Assembly, line: Statement, offset: int) -> tuple[Member | None, dict[str, int]]:
    word = line.word.lower().lstrip(".")
    if not word and not line.rest:
        return None, {}
    if word in _FIELDS:
        return Member(_FIELDS[word].size, _FIELDS[word], asm.value(line.rest or "0")), {}
    if word in ("block", "ds", "defs") and _is_sjasm(asm):
        count, *values = asm.dialect.split(line.rest) or [""]
        size, data = _size(asm, count), _text(asm, "{" + ",".join(values) + "}")
        return Member(size, None, _fitted(data, size).ljust(size, b"\0")), {}
    if word in ("block", "ds", "defs", "#", "align", "##"):
        count, fill = operands(asm, line, 0 if word in ("align", "##") else 1, 2)
        size = _size(asm, count or "4")
        if word in ("align", "##"):
            size = -offset % max(size, 1)
        return Member(size, None, asm.now(fill) & 0xFF if fill else None), {}
    if word == "text":
        count, text = [*asm.dialect.split(_all_lines(asm, line.rest)), "", ""][:2]
        size, data = _size(asm, count), _text(asm, text or "{0}")
        return Member(size, None, _fitted(data, size).ljust(size, data[-1:] or b"\0")), {}
    structure = find(asm, line.word) if line.word else None
    if not structure:
        message = f"{quoted(line.word or line.rest)} cannot be a member of a structure"
        raise Problem(message, line.word or line.rest)
    members = _initialised(asm, structure, line.rest)
    return Member(structure.size, inner=members), structure.offsets


def _all_lines(asm: Assembly, text: str) -> str:
    """Values in braces may go on over several lines, whose ends then count as commas."""

    def depth(line: str) -> int:
        bare = re.sub(asm.dialect.string, "", line)
        return bare.count("{") - bare.count("}")

    where, parts, still_open = asm.where, [text], depth(text)
    while still_open > 0:
        statement = asm.next_statement()
        if statement is None:
            raise Problem("this '{' is never closed", "{", where)
        if line := statement.text.strip():
            needs_comma = parts[-1][-1] not in ",{" and line[0] != "}"
            parts.append("," + line if needs_comma else line)
            still_open += depth(line)
    asm.where = where
    # A brace ends a value as well as a comma does.
    unmarked = rf"({asm.dialect.string})|(?<=[^\s,{{])\s*(?=\{{)|(?<=\}})\s*(?=[^\s,}}])"
    return re.sub(unmarked, lambda match: match[1] or ",", "".join(parts))


def _braced(asm: Assembly, text: str) -> deque[str] | None:
    if text[:1] + text[-1:] != "{}":
        return None
    return deque(asm.dialect.split(text[1:-1].strip()))


def _text(asm: Assembly, text: str) -> bytes:
    items = _braced(asm, text)
    texts = [text] if items is None else items
    data = encode_values(asm.dialect, texts, fields.BYTE, strings=True)
    if isinstance(data, bytes):
        return data
    return b"".join(asm.dialect.text_of(each) or bytes([asm.now(each) & 0xFF]) for each in texts)


def _fitted(data: bytes, size: int) -> bytes:
    if len(data) > size:
        raise Problem(f"this text has {len(data)} bytes, and its member {size}")
    return data


def _initialised(
    asm: Assembly, structure: Structure, text: str, at: int | None = None
) -> tuple[Member, ...]:
    items = deque(asm.dialect.split(_all_lines(asm, text)))
    if len(items) == 1 and (inner := _braced(asm, items[0])) is not None:
        items = inner
    elif items and items[0].startswith("{") and any(m.field for m in structure.members[:2]):
        raise Problem("a first '{' is the whole structure's, so it must enclose all values", "{")
    return _filled(asm, structure.members, items, at, whole=True)


def _value(asm: Assembly, text: str, at: int | None) -> Value:
    """With `$` so many bytes into the statement."""
    where = asm.where
    asm.where = (position_of(where) + (at or 0), *where[1:])
    try:
        return asm.value(text)
    finally:
        asm.where = where


def _filled(
    asm: Assembly, members: tuple[Member, ...], items: deque[str], at: int | None, *, whole: bool
) -> tuple[Member, ...]:
    """The members with the values of `items` as their defaults, as far as those go.

    If they are given an offset `at`, then `$` in a value is the address of its member.
    """
    asm.spend(len(members))
    result = []
    for member in members:
        if items and member.field and items[0].startswith("{"):
            pass  # these values are for an inner structure further on
        elif items and member.inner is not None:
            braced = _braced(asm, items[0])
            if braced is not None:
                items.popleft()
            values = items if braced is None else braced
            inner = _filled(asm, member.inner, values, at, whole=braced is not None)
            member = member._replace(inner=inner)
        elif items and (member.field or isinstance(member.default, bytes)):
            text = items.popleft()
            if text and isinstance(member.default, bytes):
                data = _fitted(_text(asm, text), member.size)
                old = bytes(member.size) if _is_sjasm(asm) else member.default
                member = member._replace(default=data + old[len(data) :])
            elif text:
                member = member._replace(default=_value(asm, text, at))
        result.append(member)
        at = None if at is None else at + member.size
    if whole and any(items):
        message = "there are more values than the structure has members"
        raise Problem(message, next(filter(None, items)))
    return tuple(result)


def _emit(asm: Assembly, members: tuple[Member, ...]) -> None:
    asm.spend(len(members))
    for size, field, default, inner in members:
        if inner is not None:
            _emit(asm, inner)
        elif default is None:
            asm.emitter.emit(b"\0", size)
            device.step_over(asm, size)
        elif isinstance(default, bytes):
            asm.emitter.emit(default)
        elif field:
            asm.emitter.emit_value(field, default)
        elif isinstance(default, int):
            asm.emitter.emit(bytes([default]), size)


def instance(asm: Assembly, statement: Statement, *, is_labelled: bool = False) -> bool:
    """Run a statement if its word is a structure."""
    structure = find(asm, statement.word)
    if not structure:
        return False
    is_overlay = statement.rest.startswith("=")
    if statement.label:
        address = asm.value(statement.rest[1:].strip()) if is_overlay else None
        if address is not None:
            relocation.expect_address(asm, address)
        name = asm.dialect.qualify(asm.symbols, statement.label)
        asm.spend(4 * len(structure.offsets))
        asm.state(Labels).facts["size", name] = structure.size
        offsets = {f"{name}.{key}": offset for key, offset in structure.offsets.items()}
        for key, offset in {name: 0, **offsets}.items():
            if is_labelled and key == name:
                continue
            if address is None:
                asm.place(key, offset)
            else:
                asm.define(key, Later(operator.add, address, offset))
                note_constant(asm, key)
                if asm.emitter.cursor.pages:  # it has the page of its line, whatever its address
                    asm.state(Labels).facts["page", key] = device.fact_here(asm, "current page")
    if not is_overlay:
        _emit(asm, _initialised(asm, structure, statement.rest, None if _is_sjasm(asm) else 0))
    return True
