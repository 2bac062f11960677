"""From the trail of a pass to spans, labels and placed statements."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter

from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import Image, Piece
from msxbench.assembler.syntax.statements import Frame, Where, expansion_of, span_of
from msxbench.errors import Expansion, Span
from msxbench.program import Label, Placed

_UP_TO = re.compile(r"-[\s(]*\$(?!\w)")  # as in `ds 8000h-$`


class SourceMap:
    """Relates the statements of the last pass to the bytes of one image."""

    def __init__(self, asm: Assembly, image: Image) -> None:
        self._asm = asm
        self._image = image

    @cached_property
    def _pieces(self) -> dict[int, list[Piece]]:
        by_segment: dict[int, list[Piece]] = {}
        for piece in self._image.pieces:
            by_segment.setdefault(piece.segment, []).append(piece)
        return by_segment

    def _offset(self, segment: int, position: int) -> int:
        at_end = -1
        for _, start, end, offset in self._pieces.get(segment, ()):
            if start <= position < end:
                return offset + position - start
            if position == end:
                at_end = max(offset + position - start, -1)
        return at_end

    def labels(self) -> Iterator[Label]:
        symbols = self._asm.symbols
        for name, position, segment, where in self._asm.emitter.labels:
            value, shown = symbols.values.get(name), symbols.shown(name)
            if shown and isinstance(value, int):
                yield Label(shown, value & 0xFFFF, self._offset(segment, position), span_of(where))

    def statements(self) -> Iterator[tuple[Where, int, int, int]]:
        """Each statement that ran, with its segment's number, its address and its size."""
        asm = self._asm
        segments, size = asm.emitter.segments, len(asm.emitter.stream)
        starts = [segment.start for segment in segments] + [size + 1]
        ends = [*map(itemgetter(0), asm.trail[1:]), size]
        number = low = high = base = 0  # of the segment in hand
        for where, end in zip(asm.trail, ends, strict=False):
            start = where[0]
            while True:
                if not low <= start < high:
                    number = bisect_right(starts, start) - 1
                    low, high = starts[number], starts[number + 1]
                    base = segments[number].address - low
                if end <= high:
                    yield where, number, (base + start) & 0xFFFF, end - start
                    break
                yield where, number, (base + start) & 0xFFFF, high - start
                start, where = high, (high, *where[1:])

    def placed(self) -> Iterator[Placed]:
        # Every command asks for these, so the records are made without their slow constructors.
        new, segments = tuple.__new__, self._asm.emitter.segments
        frames: dict[Frame, tuple[str, Expansion | None]] = {}
        for (start, frame, index, statement), segment, address, size in self.statements():
            if not size:
                continue
            if frame not in frames:
                frames[frame] = str(frame.body.path), expansion_of(frame)
            path, expansion = frames[frame]
            _, lines, _, numbers = frame.body
            line = numbers[index]
            span = new(Span, (path, line, lines[line - 1], 0, 0, expansion))
            offset, kind = self._offset(segment, start), statement.kind
            if offset >= 0:
                if kind == "space":
                    kind = "padding" if _UP_TO.search(statement.rest) else "data"
                yield new(Placed, (offset, address, size, kind, span))
            elif kind == "space" or segments[segment].image is None:
                yield Placed(-1, address, size, "variable", span)
