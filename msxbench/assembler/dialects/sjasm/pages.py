"""Outputs, their pages, and the code parts that are fitted into those when a pass ends."""

from __future__ import annotations

import re
from bisect import bisect_right, insort
from itertools import accumulate

from msxbench.assembler.dialects.sjasmplus.labels import Labels
from msxbench.assembler.directives import layout
from msxbench.assembler.directives.data import file_name, named, operands
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.fitting import statement_at
from msxbench.assembler.passes.images import Image, Region
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax.statements import Statement, Where, line_number
from msxbench.assembler.syntax.symbols import HIDDEN
from msxbench.errors import counted

_ANYWHERE = 1 << 30


class FilePage:
    def __init__(self, origin: int | None, size: int | None) -> None:
        self.follows = origin is None  # whether it starts where the page before it ends
        self.origin = origin or 0
        self.size = size
        self.taken: list[tuple[int, int]] = []
        self.position = 0

    @property
    def used(self) -> int:
        return self.taken[-1][1] - self.origin if self.taken else 0

    def room_for(self, part: Part) -> int:
        """The lowest address at which the part is clear of the others."""
        address = part.aligned(max(self.origin, part.lowest))
        for start, end in () if part.is_overlay else self.taken:
            if address + part.size <= start:
                break
            address = max(address, part.aligned(end))
        return address


class PagedFile:
    def __init__(self, image: Image) -> None:
        self.image = image
        self.pages: dict[int, FilePage] = {}
        self.origin: int | None = None  # the first `org`, which is page 0's if none is defined


class Part:
    def __init__(self, output: PagedFile, pages: list[int], where: Where) -> None:
        self.output, self.pages, self.where = output, pages, where
        self.lowest, self.highest = 0, _ANYWHERE
        self.alignment = 1
        self.is_overlay = self.is_optional = self.keeps_high_byte = False
        self.first_segment = self.first_label = self.size = 0
        self.address, self.page = 0, pages[0]
        self.uses: set[str] = set()

    def aligned(self, address: int) -> int:
        if self.keeps_high_byte and (address + self.size) >> 8 != address >> 8:
            return address + self.size & ~0xFF
        return address + -address % self.alignment

    def rank(self) -> tuple[int, ...]:
        """Parts with least freedom are placed first, and of equals the largest."""
        if self.lowest == self.highest:
            return self.is_overlay, 0, len(self.pages), self.lowest
        freedom = 2 if self.highest == _ANYWHERE else 1
        alignment = self.size if self.keeps_high_byte else self.alignment
        within = -alignment, self.highest - self.lowest, -self.size
        return self.is_overlay, freedom, len(self.pages), *within


class Placement:
    def __init__(self) -> None:
        self.outputs: list[PagedFile] = []
        self.parts: list[Part] = []
        self.pages = [0]
        self.last_origin: int | None = 0
        self.last_size: int | None = None


def begin_output(asm: Assembly, image: Image) -> None:
    asm.state(Placement).outputs.append(PagedFile(image))
    _begin(asm, _new_part(asm))


def used(asm: Assembly, output: PagedFile, page: int) -> int:
    """How far a page is filled, which is known only when the pass ends."""
    return asm.waiting.foresee(("used", output.image.name, page), 0)


def _new_part(asm: Assembly) -> Part:
    state = asm.state(Placement)
    return Part(state.outputs[-1], state.pages, asm.where)


def _begin(asm: Assembly, part: Part) -> None:
    parts = asm.state(Placement).parts
    page = part.output.pages.get(part.page)
    usual = part.lowest or (page.origin if page else 0), part.page
    part.address, part.page = asm.waiting.foresee(("part", len(parts)), usual)
    part.first_segment, part.first_label = len(asm.emitter.segments), len(asm.emitter.labels)
    parts.append(part)
    asm.symbols.used = part.uses
    asm.emitter.change(address=part.address, image=part.output.image, position=0, stored_at=None)


def _range(asm: Assembly, text: str) -> list[int]:
    first, _, last = text.partition("..")
    low, high = asm.now(first), asm.now(last or first)
    if not 0 <= low <= high <= 255:
        raise Problem("pages are numbered from 0 to 255", text)
    return list(range(low, high + 1))


def _page_list(asm: Assembly, text: str) -> list[int]:
    return [page for part in asm.dialect.split(text) or [""] for page in _range(asm, part)]


def _defpage(asm: Assembly, statement: Statement) -> None:
    pages, origin, size = operands(asm, statement, 1, 3)
    state = asm.state(Placement)
    if origin:
        state.last_origin = None if origin == "*" else layout.address_of(asm, origin)
    if size:
        state.last_size = None if size == "*" else _size_of(asm, size)
    for number in _range(asm, pages):
        if number in state.outputs[-1].pages:
            raise Problem(f"page {number} is already defined", pages)
        state.outputs[-1].pages[number] = FilePage(state.last_origin, state.last_size)


def _size_of(asm: Assembly, text: str) -> int:
    size = asm.now(text)
    if not 0 <= size <= 4 << 20:
        raise Problem(f"a page cannot have {size} bytes", text)
    return size


def _size(asm: Assembly, statement: Statement) -> None:
    state = asm.state(Placement)
    output = state.outputs[-1]
    page = output.pages.setdefault(state.parts[-1].page, FilePage(output.origin or 0, None))
    page.size = _size_of(asm, statement.rest)


def _page(asm: Assembly, statement: Statement) -> None:
    asm.state(Placement).pages = _page_list(asm, statement.rest)
    _begin(asm, _new_part(asm))


def _code(asm: Assembly, statement: Statement) -> None:
    part = _new_part(asm)
    text, *pages = re.split(r"(?i)\b(pages?)\b", statement.rest, maxsplit=1)
    if pages and pages[0].lower() == "pages":
        raise Problem("a part that spans pages is not supported", pages[0])
    if pages:
        part.pages = _page_list(asm, pages[1].strip())
        part.page = part.pages[0]
    part.is_optional = text.startswith("?")
    for option in filter(None, asm.dialect.split(text.removeprefix("?").strip())):
        sign, value = option[0], option[1:].strip()
        if option == "##":
            part.keeps_high_byte = True
        elif sign == "#":
            part.alignment = max(asm.now(value), 1)
        elif sign not in "@!":
            raise Problem("a part's options are ?, @ address, # alignment and page", option)
        elif value != "*":
            first, dots, last = value.partition("..")
            part.lowest = asm.now(first or "0")
            part.highest = asm.now(last or "0FFFFh") if dots else part.lowest
            part.is_overlay = sign == "!"
    _begin(asm, part)


def _org(asm: Assembly, statement: Statement) -> None:
    state, address = asm.state(Placement), layout.address_of(asm, statement.rest)
    part = state.parts[-1]
    if part.output.origin is None:
        part.output.origin = address
    emitter = asm.emitter
    is_empty = len(emitter.stream) == emitter.segments[part.first_segment].start
    if is_empty and len(emitter.labels) == part.first_label and not part.output.pages:
        asm.waiting.foreseen.pop(("part", len(state.parts) - 1), None)  # its address is unused
    cursor = asm.emitter.cursor  # in a phase, its distance from the place in the page stays
    stored_at = None if cursor.stored_at is None else cursor.stored_at + address - cursor.address
    asm.emitter.move(cursor._replace(address=address, stored_at=stored_at))


def _output(asm: Assembly, statement: Statement) -> None:
    name, mode = file_name(statement.rest)
    if mode.lower() not in ("", "t"):
        raise Problem("changing an existing file is not supported", mode)
    begin_output(asm, layout.new_image(asm, name))


def finish(asm: Assembly) -> None:
    state, emitter = asm.state(Placement), asm.emitter
    ends = [(part.first_segment, part.first_label) for part in state.parts[1:]]
    ends.append((len(emitter.segments), len(emitter.labels)))
    # Variables take room in the stream too, but none in a part.
    starts = [0, *accumulate(size if s.image else 0 for s, size in emitter.extents())]
    optional: dict[Part, list[str]] = {}
    for number, (part, (end, label)) in enumerate(zip(state.parts, ends, strict=True)):
        part.size = starts[end] - starts[part.first_segment]
        names = [name for name, *_ in asm.emitter.labels[part.first_label : label]]
        if part.is_optional:
            optional[part] = names
        if not part.size and not names:
            asm.waiting.foreseen.pop(("part", number), None)
    _drop_unused(asm, state.parts, optional)
    for output in state.outputs:
        _fit(asm, output, [part for part in state.parts if part.output is output and part.size])
    for number, (part, (end, _)) in enumerate(zip(state.parts, ends, strict=True)):
        page = part.output.pages.get(part.page) or FilePage(0, None)
        if not part.size:
            part.address = part.lowest or page.origin
        asm.waiting.facts["part", number] = part.address, part.page
        shift = page.position + part.address - page.origin - starts[part.first_segment]
        for at in (at for at in range(part.first_segment, end) if asm.emitter.segments[at].image):
            image = part.output.image if part.size else None
            segment = emitter.segments[at]
            emitter.segments[at] = segment._replace(image=image, position=starts[at] + shift)
    if asm.state(Labels).asked:
        firsts = [part.first_segment for part in state.parts]
        for name, _, index, _ in asm.emitter.labels:
            part = state.parts[bisect_right(firsts, index) - 1]
            asm.symbols.values[f"{HIDDEN}page {name}"] = part.page


def _drop_unused(asm: Assembly, parts: list[Part], optional: dict[Part, list[str]]) -> None:
    """An optional part goes if no part that stays uses one of its labels."""
    while True:
        asm.symbols.used = wanted = {name for part in parts for name in part.uses}
        unused = [part for part, names in optional.items() if wanted.isdisjoint(names)]
        if not unused:
            return
        asm.spend(len(wanted))
        for part in unused:
            part.size, part.uses = 0, set()
            del optional[part]


def _fit(asm: Assembly, output: PagedFile, parts: list[Part]) -> None:
    pages = output.pages or {0: FilePage(output.origin or 0, None)}
    output.pages = pages = dict(sorted(pages.items()))
    before = None
    for number, page in pages.items():
        if page.follows and before:
            size = before.size or used(asm, output, number - 1)
            page.origin = before.origin + size
        before = page
    asm.spend(len(parts) ** 2 // 16)
    for part in sorted(parts, key=Part.rank):
        _place(asm, part, pages)
    position = 0
    for number, page in pages.items():
        page.position, size = position, page.size or page.used
        asm.waiting.facts["used", output.image.name, number] = page.used
        if page.size and parts:
            region = Region(f"page {number}", page.origin, size, position, number)
            asm.emitter.usage.append((region, sum(end - start for start, end in page.taken)))
        position += size
    if position > 16 << 20:
        raise Problem("the pages together are larger than 16 MB", where=output.image.where)
    output.image.size = position if parts or output.image.name else 0


def _place(asm: Assembly, part: Part, pages: dict[int, FilePage]) -> None:
    message = f"page {part.pages[0]} is not defined"
    for number in (number for number in part.pages if number in pages):
        page = pages[number]
        address = page.room_for(part)
        excess = address + part.size - page.origin - page.size if page.size else 0
        if address > part.highest:
            message = f"{part.lowest:04X}h is not free in page {number}"
        elif excess > 0:
            message = f"page {number} overflows by {counted(excess, 'byte')}"
        else:
            part.address, part.page = address, number
            if not part.is_overlay:
                insort(page.taken, (address, address + part.size))
            return
    where = part.where
    if not line_number(where):  # no statement begins the first part
        where = statement_at(asm, asm.emitter.segments[part.first_segment].start)
    asm.reports.error(message, where=where)
    part.size = 0


def link(asm: Assembly) -> None:
    """Overlay parts lie over the others."""
    parts = asm.state(Placement).parts
    firsts = [part.first_segment for part in parts]
    for image in asm.emitter.images.values():
        image.pieces.sort(
            key=lambda piece: parts[bisect_right(firsts, piece.segment) - 1].is_overlay
        )


DIRECTIVES = (
    named("defpage", _defpage)
    | named("page", _page)
    | named("code", _code)
    | named("org", _org)
    | named("size", _size)
    | named("output", _output)
)
