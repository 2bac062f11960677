"""`pack` and `endpack`: what stands between them is assembled, and then replaced by packed bytes.

A block that names something further down can be packed only when the pass ends. It is given the
size that it had in the pass before.
"""

from typing import NamedTuple

from msxbench.assembler.directives.control import stray
from msxbench.assembler.directives.data import operands
from msxbench.assembler.directives.layout import address_of
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.emitter import Emitter
from msxbench.assembler.passes.resolving import resolve_fixups
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax.statements import Directive, Statement, Where, statement_of

# A block's size moves the labels that it holds, which may change its size back. After so many
# changes it is padded rather than shrunk.
_FREE_CHANGES = 4


class _Opening(NamedTuple):
    """The `pack` statement, and how long the pass's lists were there."""

    where: Where
    base: int
    stream: int
    segments: int
    labels: int
    fixups: int
    trail: int
    guesses: int


class _Unfinished(NamedTuple):
    opening: _Opening
    contents: Emitter
    size: int
    changes: int


class Packs:
    def __init__(self) -> None:
        self.open: list[_Opening] = []
        self.unfinished: list[_Unfinished] = []


def _pack(asm: Assembly, statement: Statement) -> None:
    packs, emitter = asm.state(Packs), asm.emitter
    opening = _Opening(
        asm.where,
        emitter.base,
        stream=len(emitter.stream),
        segments=len(emitter.segments),
        labels=len(emitter.labels),
        fixups=len(emitter.fixups),
        trail=len(asm.trail),
        guesses=len(asm.waiting.guesses),
    )
    packs.open.append(opening)
    if len(packs.open) > 1:
        raise Problem("'pack' cannot stand inside another", statement.word)
    name, address = operands(asm, statement, 1, 2)
    if name.strip("\"'").lower() != "zx0":
        raise Problem(f"unknown way of packing {quoted(name)}; there is zx0", name)
    emitter.change(address=address_of(asm, address) if address else 0, stored_at=None)


def _take_contents(asm: Assembly, opening: _Opening) -> Emitter:
    """Take the block out of the pass. Its labels stay as constants: they are no place in ROM."""
    emitter, start = asm.emitter, opening.stream
    outer = emitter.segments[opening.segments - 1]
    for inner in emitter.segments[opening.segments :]:
        expected = outer.moved(inner.start - outer.start)
        if (inner.image, inner.position) != (expected.image, expected.position) and inner.where:
            word = statement_of(inner.where).word
            asm.reports.error(f"'{word}' cannot stand inside 'pack'", word, inner.where)
            break
    contents = Emitter(asm.reports, lambda: asm.where, asm.spend)
    contents.stream = emitter.stream[start:]
    contents.fixups = emitter.fixups[opening.fixups :]
    del emitter.stream[start:], emitter.segments[opening.segments :]
    del emitter.labels[opening.labels :], emitter.fixups[opening.fixups :]
    del asm.trail[opening.trail :]
    emitter.base = opening.base
    return contents


def _endpack(asm: Assembly, statement: Statement) -> None:
    from msxbench.assets import zx0

    packs = asm.state(Packs)
    if not packs.open:
        return stray(asm, statement)
    opening = packs.open.pop()
    if packs.open:
        return None
    contents = _take_contents(asm, opening)
    size = len(contents.stream)
    if not 0 < size < zx0.MAX_SIZE:
        message = f"'pack' takes 1 to {zx0.MAX_SIZE - 1:,} bytes, but this one has {size:,}"
        raise Problem(message, "", opening.where)
    operands(asm, statement, 0)
    if not contents.fixups and len(asm.waiting.guesses) == opening.guesses:
        return asm.emitter.emit(zx0.packed(bytes(contents.stream)))
    size, changes = asm.waiting.foresee((Packs, len(packs.unfinished)), (0, 0))
    packs.unfinished.append(_Unfinished(opening, contents, size, changes))
    return asm.emitter.emit(bytes(size))


def _fill_in(asm: Assembly, block: _Unfinished) -> bytes:
    """The packed bytes, now that all symbols are there."""
    from msxbench.assets import zx0

    resolve_fixups(asm, block.contents, block.opening.stream)
    return zx0.packed(bytes(block.contents.stream))


def finish(asm: Assembly) -> None:
    packs, outer = asm.state(Packs), asm.where
    if packs.open:
        asm.reports.error("this 'pack' has no 'endpack'", "pack", packs.open[0].where)
        _take_contents(asm, packs.open[0])
    for number, block in enumerate(packs.unfinished):
        data, start = _fill_in(asm, block), block.opening.stream
        if len(data) == block.size or (len(data) < block.size and block.changes >= _FREE_CHANGES):
            asm.emitter.stream[start : start + len(data)] = data
            asm.waiting.facts[Packs, number] = block.size, block.changes
        else:
            asm.waiting.facts[Packs, number] = len(data), block.changes + 1
    asm.where = outer


DIRECTIVES = {"pack": Directive(_pack), "endpack": Directive(_endpack)}
