"""What is shown over a name, an entry of the BIOS or an instruction, in Markdown."""

import re
from collections.abc import Sequence
from functools import cache
from textwrap import dedent

from msxbench.contracts import header_of
from msxbench.errors import counted, short_path
from msxbench.files import BUNDLED
from msxbench.isa import decode, effects
from msxbench.isa.registers import CARRY, HALF_CARRY, PARITY, SIGN, SUBTRACT, ZERO
from msxbench.lsp.costs import Emitted, cycles_of, forms_of
from msxbench.lsp.documents import readable
from msxbench.lsp.editor import Cursor
from msxbench.lsp.names.index import Occurrence
from msxbench.lsp.names.words import words_of
from msxbench.lsp.programs import Analysis
from msxbench.msx.mappers import MAPPERS
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Program
from msxbench.project.targets import assemble

_FLAGS = {"S": SIGN, "Z": ZERO, "H": HALF_CARRY, "P/V": PARITY, "N": SUBTRACT, "C": CARRY}
_MOST_BYTES, _MOST_INSTRUCTIONS, _MOST_HEADER_LINES = 16, 8, 40
_BIOS_DEFINES = {"MSX2": 1, "HZ": 60, "RAM_START": 0x8000}
_NUMBER = re.compile(r"(?i)(?:[$#]|0x|&h)([\da-f]+)|(\d[\da-f]*)h")


def _block(text: str) -> str:
    """The user's text stays text, whatever Markdown it has."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{readable(text)}\n{fence}"


def _header(lines: Sequence[str], number: int) -> list[str]:
    """Without rows of dashes, which only set it apart in the source."""
    comments = [line for line in header_of(lines, number) if re.search(r"\w", line)]
    text = dedent("\n".join(comments[-_MOST_HEADER_LINES:]))
    return [_block(text)] if text else []


def hover(cursor: Cursor) -> str:
    analysis, path, line, column, names = cursor
    index = analysis.index
    if names:
        return "\n\n".join(_of_name(analysis, names[0]))
    if line >= len(index.lines.get(path, ())):
        return ""
    text, dialect = index.lines[path][line], index.scope_at(path, line).dialect
    words = [(start, start + len(word)) for start, word in words_of(dialect, text)]
    words += [match.span() for match in _NUMBER.finditer(text.partition(";")[0])]
    if not words or not min(words)[0] <= column <= max(end for _, end in words):
        return ""
    codes = analysis.costs.lines.get((path, line), [])
    parts = _of_code(codes)
    if len(codes) == 1 and codes[0].is_instruction:
        target = decode(codes[0].data, codes[0].address).target
        if target is not None and not _is_own_code(analysis, target):
            parts += _of_bios_entry(target)
    return "\n\n".join(parts)


def _of_name(analysis: Analysis, occurrence: Occurrence) -> list[str]:
    index, program = analysis.index, analysis.build.program
    place, name, key = occurrence
    key = key or next(iter(name.keys), "")
    full_name, value = index.full_name(name, key), index.value(key)
    title = full_name if value is None else f"{full_name} = {_number(value)}"
    if name.kind == "macro":
        title = f"macro {full_name} {', '.join(name.parameters)}"
    elif name.kind == "define":
        title = index.lines[name.place.path][name.place.line].strip()
    facts: list[str] = [name.kind]
    if extent := program.extents.get(full_name):
        facts = [extent.kind, counted(extent.size, "byte")]
    label = program.label_named.get(full_name)
    if label and label.offset >= 0:
        facts.append(_bank(program, label.offset))
    if len(name.keys) > 1 and name.kind == "label" and full_name not in program.symbols:
        facts.append(f"one of {len(name.keys)} expansions")
    origin = f"{short_path(name.place.path)}:{name.place.line + 1}".replace("`", "'")
    parts = [_block(title.rstrip()), f"{', '.join(facts)}; `{origin}`"]
    lines = index.lines[name.place.path]
    if name.kind != "parameter":
        parts += _header(lines, name.place.line + 1)
    if name.kind == "macro" and place not in name.definitions:
        parts += _of_code(analysis.costs.lines.get(place[:2], []))
    is_constant = name.kind == "constant"
    if is_constant and isinstance(value, int) and _means_the_bios(analysis, occurrence, value):
        parts += _of_bios_entry(value)
    return parts


def _number(value: int | float) -> str:
    if isinstance(value, float) or value < 0:
        return str(value)
    return f"${value:04X} ({value})"


def _bank(program: Program, offset: int) -> str:
    """As the mapper counts, since that is the number which the program writes."""
    mapper = MAPPERS.get(program.mapper or "")
    size = mapper.bank_size if mapper and mapper.registers else BANK_SIZE
    return f"bank {offset // size} ({size // 1024} KB), at ${offset:X} in the file"


def _means_the_bios(analysis: Analysis, occurrence: Occurrence, value: int) -> bool:
    """A constant may have an entry's address by chance. Its name or a call to it tells."""
    entry = _bios_entries().get(value)
    if not entry or _is_own_code(analysis, value):
        return False
    codes = [code for use in occurrence.name.uses for code in analysis.costs.lines.get(use[:2], ())]
    is_called = any(form.flow in ("call", "jump") for form in forms_of(codes))
    return is_called or entry in occurrence.name.text.upper()


def _is_own_code(analysis: Analysis, address: int) -> bool:
    labels = analysis.build.program.labels
    return any(label.address == address and label.offset >= 0 for label in labels)


@cache
def _bios() -> Program:
    return assemble(BUNDLED / "bios" / "main.asm", defines=_BIOS_DEFINES)


@cache
def _bios_entries() -> dict[int, str]:
    return {
        label.address: label.name
        for label in _bios().labels
        if label.span and label.span.path.endswith("entries.asm") and " db " not in label.span.text
    }


def _of_bios_entry(address: int) -> list[str]:
    """From the header of the routine that the entry of our own BIOS jumps to."""
    bios, name = _bios(), _bios_entries().get(address)
    if not name:
        return []
    parts = [f"**{name}**, the BIOS entry at ${address:04X}"]
    jump = decode(bios.data[address : address + 4], address)
    if jump.target == bios.symbols["unsupported"]:
        return [*parts, "The built-in BIOS lacks it."]
    for label in bios.labels:
        span = label.span if label.address == jump.target else None
        if span and (header := _header(bios.sources[span.path], span.line)):
            return parts + header
    return parts


def _of_code(codes: Sequence[Emitted]) -> list[str]:
    if not codes:
        return []
    data = b"".join(code.data for code in codes)
    shown = data[:_MOST_BYTES].hex(" ").upper() + (" ..." if len(data) > _MOST_BYTES else "")
    parts = [f"`{shown}`, {counted(len(data), 'byte')} at ${codes[0].address:04X}"]
    forms = forms_of(codes)
    if not forms:
        return parts
    if len(forms) <= _MOST_INSTRUCTIONS:
        parts.insert(0, _block("\n".join(map(str, forms))))
    taken, not_taken = cycles_of(codes)
    if taken == not_taken:
        parts.append(f"{taken:,} MSX cycles")
    elif any(form.flow == "repeat" for form in forms):
        parts.append(f"{taken:,} MSX cycles if it repeats, {not_taken:,} the last time")
    else:
        parts.append(f"{taken:,} MSX cycles if taken, {not_taken:,} if not")
    changed = read = 0
    for does in map(effects, forms):
        read |= does.flags_read & ~changed
        changed |= does.flags_written
    flags = f"Changes flags {_flag_names(changed)}" if changed else "Changes no flags"
    return [*parts, f"{flags}; reads {_flag_names(read)}" if read else flags]


def _flag_names(bits: int) -> str:
    return " ".join(name for name, bit in _FLAGS.items() if bits & bit)
