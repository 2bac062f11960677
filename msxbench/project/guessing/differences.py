"""Comparing what several dialects make of one source."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.syntax.statements import Where, position_of, span_of
from msxbench.errors import Span


class _Line(NamedTuple):
    """A source line that puts bytes into an output file."""

    where: Where
    position: int
    data: bytes
    placed_by: Where  # the `org` or the like just above it, or else the line itself


def output_of(asm: Assembly) -> tuple[bytes, ...]:
    """The contents of every file that is not empty."""
    contents = [image.compose(asm.emitter.stream) for image in asm.emitter.images.values()]
    return tuple(sorted(data for data in contents if data))


def first_difference(assemblies: Sequence[Assembly]) -> tuple[Span | None, list[str]]:
    """The first line on which their outputs part, and what each of them has there."""
    sizes = [f"size {sum(map(len, output_of(asm))):,}" for asm in assemblies]
    rows = list(zip(*map(_lines, assemblies), strict=False))
    # A change of layout comes first, since it also changes the addresses in lines above it.
    moved = (row for row in rows if len({(line.position, len(line.data)) for line in row}) > 1)
    changed = (row for row in rows if len({line.data for line in row}) > 1)
    row = next(moved, None) or next(changed, None)
    if not row:
        return None, sizes
    is_moved = len({line.position for line in row}) > 1
    span = span_of(row[0].placed_by if is_moved else row[0].where)
    results = []
    for line, size in zip(row, sizes, strict=True):
        shown = line.data[:8].hex(" ").upper() + (" ..." if len(line.data) > 8 else "")
        results.append(f"{shown} at offset {line.position:X}h; {size}")
    return span, results


def _lines(asm: Assembly) -> list[_Line]:
    pieces = [piece for image in asm.emitter.images.values() for piece in image.pieces]
    pieces = sorted((piece for piece in pieces if piece.end > piece.start), key=lambda p: p.start)
    starts = [piece.start for piece in pieces]
    ends = [position_of(where) for where in asm.trail[1:]] + [len(asm.emitter.stream)]
    lines = []
    for where, end in zip(asm.trail, ends, strict=False):
        start = position_of(where)
        index = bisect_right(starts, start) - 1
        if end <= start or index < 0 or start >= pieces[index].end:
            continue
        piece = pieces[index]
        mover = asm.emitter.segments[piece.segment].where if start == piece.start else None
        position = piece.position + start - piece.start
        lines.append(_Line(where, position, bytes(asm.emitter.stream[start:end]), mover or where))
    return lines
