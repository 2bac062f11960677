"""glass's sections: code that is assembled into the space of a `ds` elsewhere in the source."""

import re
from typing import NamedTuple

from msxbench.assembler.directives import data, layout, macros
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import Region
from msxbench.assembler.problems import quoted
from msxbench.assembler.syntax.statements import Block, Directive, Statement


class Space(NamedTuple):
    region: Region
    position: int | None  # in the output; a virtual space has none


class _Sections:
    def __init__(self) -> None:
        self.spaces: dict[str, Space] = {}
        self.sizes: list[tuple[list[str], int]] = []  # each section's candidate spaces and size


def _ds(asm: Assembly, statement: Statement) -> None:
    name = asm.label(statement.label) if statement.label else ""
    text = re.sub(r"^(?:`\d+`)?(?:virtual|VIRTUAL)\s+", "", statement.rest)
    count, fill = [*asm.dialect.split(text), "", ""][:2]
    size, cursor, is_virtual = asm.now(count), asm.emitter.cursor, text != statement.rest
    if name:
        position = None if is_virtual or not cursor.image else cursor.position
        region = Region(statement.label, cursor.address, size)
        asm.state(_Sections).spaces[name] = Space(region, position)
    if is_virtual:
        layout.skip(asm, size)
    else:
        data.reserve(asm, size, fill)


def run(asm: Assembly, statement: Statement, block: Block, names: list[str]) -> None:
    """A `section`, whose space is the first of `names` that there is."""
    written = statement.rest.rpartition("`")[2]
    sizes = asm.state(_Sections).sizes
    number = len(sizes)
    sizes.append((names, 0))
    # Sections lie in the order in which they open, so one may wait for the size of another.
    found: tuple[Space, int] | None = asm.waiting.foresee(("section", number), None)
    if found is None:
        asm.reports.error(f"{quoted(written)} is not the label of a 'ds'", written)
    (region, position), offset = found or (Space(Region("", 0, 0x10000), None), 0)
    outside = asm.emitter.cursor
    image = None if position is None else asm.emitter.images[""]
    inside = outside._replace(
        image=image, address=region.address, position=position or 0, region=region
    )
    asm.emitter.move(inside.moved(offset))
    macros.expand(asm, block, block.arguments)
    sizes[number] = names, asm.emitter.address - region.address - offset
    asm.emitter.move(outside)


def finish(asm: Assembly) -> None:
    sections, filled = asm.state(_Sections), dict[str, int]()
    for number, (names, size) in enumerate(sections.sizes):
        name = next((name for name in names if name in sections.spaces), None)
        if name:
            asm.waiting.facts["section", number] = sections.spaces[name], filled.get(name, 0)
            filled[name] = filled.get(name, 0) + size


def link(asm: Assembly) -> None:
    """A section lies over the fill of its space, wherever in the source either stands."""

    def depth(number: int) -> tuple[bool, int]:
        region = asm.emitter.segments[number].region
        return region is not None, -region.size if region else 0

    asm.emitter.images[""].pieces.sort(key=lambda piece: depth(piece.segment))


DIRECTIVES = {
    "ds": Directive(_ds, kind="space", takes_label=True),
    "ends": macros.closer("ends"),
}
