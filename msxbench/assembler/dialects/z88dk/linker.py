"""Modules, and the sections that they fill. Sections follow each other as they are first named."""

import re
from contextlib import suppress
from pathlib import Path

from msxbench.assembler.dialects import common
from msxbench.assembler.directives import control, data, includes
from msxbench.assembler.directives.data import named, operands
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import RAM, Image, Segment
from msxbench.assembler.problems import Fatal, Problem, quoted
from msxbench.assembler.syntax.statements import Body, Directive, Statement, Where
from msxbench.assembler.syntax.symbols import HIDDEN

_OWN_FILE = -1  # as an origin


class Section:
    def __init__(self, name: str, address: int) -> None:
        self.name = name
        self.address = address  # as the pass before found it
        self.origin: int | None = None
        self.alignment = 1
        self.size = 0  # when it was last left
        self.module_start = 0  # where the current module's part begins
        self.reserved = 0  # how much of it is `defs` without a value


class Linker:
    def __init__(self) -> None:
        self.sections: dict[str, Section] = {}
        self.visits: list[tuple[int, Section]] = []  # each with the number of its first segment
        self.origin: int | None = None  # that the option -r gives
        self.filler = 0
        self.module = ""
        self.public: dict[str, Where] = {}  # of the current module
        self.main: Where | None = None  # where `_main` is made public
        self.offsets: dict[str, int] = {}  # of the labels, in their module's part of a section
        self.earlier_parent = ""  # the label before the one that `@` labels now belong to
        self.is_early = False  # while a value is worked out that the linker never sees
        self.is_testing = False  # and in a condition, where a name that is not known yet is 0
        self.next_variable = 0  # the address at which `defvars -1` goes on

    @property
    def section(self) -> Section:
        return self.visits[-1][1]


def offset(asm: Assembly) -> int:
    """All that z80asm knows of the present address before it links."""
    cursor = asm.emitter.cursor
    if cursor.stored_at is not None:
        return cursor.address
    return cursor.position - asm.state(Linker).section.module_start


def early(asm: Assembly, text: str, *, is_testing: bool = False) -> int:
    """A value that is needed before linking. In it, an address counts from its section's start."""
    link = asm.state(Linker)
    link.is_early, link.is_testing = True, is_testing
    try:
        return asm.now(text)
    finally:
        link.is_early = False


def _leave(asm: Assembly) -> None:
    link = asm.state(Linker)
    if link.visits:
        link.section.size = asm.emitter.cursor.position


def _likely_address(asm: Assembly, body: Body, start: int) -> int:
    """That of the section's `org`, if it is a number. A right guess saves a pass."""
    for index in range(start, len(body.statements)):
        statement = body.statements[index]
        if statement.word.lower() == "section":
            break
        if statement.word.lower() == "org" and re.fullmatch(r"[\d$]\w+", statement.rest):
            with suppress(Problem):
                return asm.now(statement.rest)
    return 0


def _enter(asm: Assembly, name: str, body: Body, start: int) -> None:
    link = asm.state(Linker)
    _leave(asm)
    if name not in link.sections:
        address = asm.waiting.foresee(("section", name), _likely_address(asm, body, start))
        link.sections[name] = Section(name, address)
    section = link.sections[name]
    link.visits.append((len(asm.emitter.segments), section))
    asm.symbols.parent = ""
    asm.emitter.move(Segment(0, section.address + section.size, None, section.size))


def _section(asm: Assembly, statement: Statement) -> None:
    (name,) = operands(asm, statement, 1)
    _enter(asm, name, asm.frame.body, asm.frame.index)


def _org(asm: Assembly, statement: Statement) -> None:
    section, origin = asm.state(Linker).section, early(asm, statement.rest)
    if section.origin not in (None, origin) or (section.origin is not None and offset(asm)):
        message = "a section has only one 'org'; begin another 'section' above this one"
        raise Problem(message, statement.word)
    if origin < _OWN_FILE:
        raise Problem(f"{origin} is not an address", statement.rest)
    section.origin = origin


def _defs(asm: Assembly, statement: Statement) -> None:
    size, fill = operands(asm, statement, 1, 2)
    link, count = asm.state(Linker), early(asm, size)
    if count > 0x10000:
        raise Problem(f"cannot reserve {count:,} bytes", size)
    if fill.startswith('"'):
        text = asm.dialect.text_of(fill) or b""
        if len(text) > count:
            raise Problem(f"this string is longer than {count} bytes", fill)
        asm.emitter.emit(text.ljust(count, bytes([link.filler])))
    else:
        data.reserve(asm, count, fill, link.filler)
        link.section.reserved += 0 if fill and asm.now(fill) else count


def _align(asm: Assembly, statement: Statement) -> None:
    """Only at a section's start does it align the address, and elsewhere the offset."""
    size, fill = operands(asm, statement, 1, 2)
    link, boundary = asm.state(Linker), early(asm, size)
    if not 0 < boundary <= 0xFFFF:
        raise Problem(f"cannot align to {boundary}", size)
    if not offset(asm):
        link.section.alignment = boundary
    count = -offset(asm) % boundary
    data.reserve(asm, count, fill, link.filler)
    link.section.reserved += count


def _public(asm: Assembly, statement: Statement) -> None:
    link = asm.state(Linker)
    link.public.update(dict.fromkeys(asm.dialect.split(statement.rest), asm.where))
    link.main = link.main or link.public.get("_main")


def _module(asm: Assembly, statement: Statement) -> None:
    asm.state(Linker).module = statement.rest


def _assemble_module(asm: Assembly, path: Path, prefix: str) -> None:
    link, symbols = asm.state(Linker), asm.symbols
    link.module, link.public = path.stem, {}
    symbols.prefixes = (prefix,) if prefix else ()
    asm.macros.clear()
    asm.defines.clear()
    _enter(asm, "", asm.body(path), 0)
    for section in link.sections.values():
        section.module_start = section.size
    known = len(symbols.values)
    asm.include(path)
    if not prefix:
        return
    where, shown = asm.where, set(symbols.spellings.values())
    for key in list(symbols.values)[known:]:
        name = key.removeprefix(prefix)
        if name in link.public:
            asm.where = symbols.defined_at[key]
            asm.define(name, symbols.values[key])
        is_taken = name not in link.public and (name in shown or name in symbols.values)
        symbols.spellings[key] = f"{link.module}.{name}" if is_taken else name
    asm.where = where


def assemble(asm: Assembly, others: list[str]) -> None:
    """The main file, and then each of the other modules."""
    paths = [asm.settings.source]
    for name in others:
        path = includes.find_file(asm, name)
        if path is None:
            raise Problem(f"cannot find the module {quoted(name)}")
        paths.append(path)
    for number, path in enumerate(paths):
        _assemble_module(asm, path, f"{number}{HIDDEN}" if others else "")


def _define_bounds(asm: Assembly, name: str, start: int, end: int) -> None:
    for word, value in ("head", start), ("tail", end), ("size", end - start):
        common.define_if_wanted(asm, f"__{name}{word}", value)


def _place(asm: Assembly, link: Linker) -> list[list[Section]]:
    """Give each section its address. Returns the sections of each file."""
    files: list[list[Section]] = []
    address = 0
    for section in link.sections.values():
        origin = section.origin if section.name or link.origin is None else link.origin
        if origin is not None or not files:
            files.append([])
        if origin is not None and origin != _OWN_FILE:
            address = origin
        elif section.size:
            address += -address % section.alignment
        files[-1].append(section)
        asm.waiting.facts["section", section.name] = section.address = address
        address += section.size
        _define_bounds(asm, f"{section.name}_", section.address, address)
    if files:
        _define_bounds(asm, "", files[0][0].address, address)
    return [sections for sections in files if any(section.size for section in sections)]


def _is_variables(sections: list[Section]) -> bool:
    return sections[0].address >= RAM.address and all(s.reserved == s.size for s in sections)


def finish(asm: Assembly) -> None:
    """Send each section's bytes to its file. z80asm begins another at each `org`."""
    link, segments = asm.state(Linker), asm.emitter.segments
    _leave(asm)
    files = _place(asm, link)
    files = [sections for sections in files if not _is_variables(sections)] or files
    homes: dict[Section, tuple[Image, int]] = {}
    for sections in files:
        image, first = asm.emitter.images[""], sections[0]
        if len(files) > 1:
            name = "_".join(filter(None, (asm.settings.source.stem, first.name))) + ".bin"
            image = asm.emitter.images[name] = Image(name, asm.where)
        image.fill = link.filler
        homes |= {section: (image, section.address - first.address) for section in sections}
    ends = [number for number, _ in link.visits[1:]] + [len(segments)]
    for (start, section), end in zip(link.visits, ends, strict=False):
        if section in homes:
            image, position = homes[section]
            segments[start:end] = [
                segment._replace(image=image, position=segment.position + position)
                for segment in segments[start:end]
            ]
    if link.main and link.origin is None and all(s.origin is None for s in link.sections.values()):
        message = (
            "this program has '_main' and no 'org', so it needs the start-up code that zcc adds; "
            "let zcc build it, with [[steps]] in msxbench.toml"
        )
        asm.reports.close(Fatal(message, "_main"), link.main)  # and so nothing of what is missing


DIRECTIVES = (
    named("section", _section)
    | named("module", _module)
    | named("org", _org)
    | named("defs ds", Directive(_defs, kind="space"))
    | named("align", Directive(_align, kind="padding"))
    | named("public xdef xlib global", _public)
    | named("extern xref lib", control.NOTHING)
)
