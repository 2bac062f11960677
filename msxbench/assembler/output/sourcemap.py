"""From the trail of a pass to spans, labels and placed statements."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import Image, Piece
from msxbench.assembler.syntax.statements import Frame, Where, expansion_of, position_of, span_of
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
        for piece in self._pieces.get(segment, ()):
            if piece.start <= position < piece.end:
                return piece.position + position - piece.start
            if position == piece.end:
                at_end = max(piece.position + position - piece.start, -1)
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
        starts = [segment.start for segment in asm.emitter.segments]
        ends = [position_of(where) for where in asm.trail[1:]] + [len(asm.emitter.stream)]
        for where, end in zip(asm.trail, ends, strict=False):
            start = position_of(where)
            while True:
                number = bisect_right(starts, start) - 1
                stop = min(end, starts[number + 1]) if number + 1 < len(starts) else end
                segment = asm.emitter.segments[number]
                address = (segment.address + start - segment.start) & 0xFFFF
                yield where, number, address, stop - start
                if stop == end:
                    break
                start = stop
                where = (start, *where[1:])

    def placed(self) -> Iterator[Placed]:
        expansions: dict[Frame, Expansion | None] = {}
        for (start, frame, index, statement), segment, address, size in self.statements():
            if not size:
                continue
            if frame not in expansions:
                expansions[frame] = expansion_of(frame)
            path, lines, _, numbers = frame.body
            line = numbers[index]
            span = Span(str(path), line, lines[line - 1], 0, 0, expansions[frame])
            offset, kind = self._offset(segment, start), statement.kind
            is_stored = self._asm.emitter.segments[segment].image is not None
            if offset < 0 and (kind == "space" or not is_stored):
                yield Placed(-1, address, size, "variable", span)
            elif offset >= 0:
                if kind == "space":
                    kind = "padding" if _UP_TO.search(statement.rest) else "data"
                yield Placed(offset, address, size, kind, span)
