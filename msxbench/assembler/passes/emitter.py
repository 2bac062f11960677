"""The bytes of one pass, and the segments that say where they go."""

from collections.abc import Callable, Iterator
from typing import Any

from msxbench.assembler import limits
from msxbench.assembler.passes.images import Image, Piece, Region, Segment
from msxbench.assembler.passes.reports import Reports
from msxbench.assembler.problems import Fatal, Problem
from msxbench.assembler.syntax import advice
from msxbench.assembler.syntax.arithmetic import whole
from msxbench.assembler.syntax.fields import DISPLACEMENT, Field, complaint
from msxbench.assembler.syntax.statements import Where
from msxbench.assembler.syntax.symbols import Later, Value


class Emitter:
    def __init__(
        self, reports: Reports, here: Callable[[], Where], spend: Callable[[int], None]
    ) -> None:
        self._reports = reports
        self._here = here
        self._spend = spend
        self.stream = bytearray()
        self.images = {"": Image()}
        self.segments = [Segment(0, 0, self.images[""], 0)]
        self.usage: list[tuple[Region, int]] = []  # to report beside what segments fill
        self.base = 0  # the address that the stream's first byte would have in this segment
        self.labels: list[tuple[str, int, int, Where]] = []  # name, stream position, segment
        self.fixups: list[tuple[int, Field, Later, int, str, Where]] = []  # as `put` takes them

    @property
    def address(self) -> int:
        return self.base + len(self.stream)

    @property
    def cursor(self) -> Segment:
        """Where the next byte would go."""
        return self.segments[-1].moved(len(self.stream) - self.segments[-1].start)

    def move(self, cursor: Segment) -> None:
        if not 0 <= cursor.position <= limits.EMITTED_BYTES:
            raise Problem(f"position {cursor.position} is outside what an output file can have")
        self._spend(limits.STEPS_TO_ENTER)
        self.segments.append(cursor._replace(start=len(self.stream), where=self._here()))
        self.base = cursor.address - len(self.stream)

    def change(self, **changes: Any) -> None:
        """Go on in a segment that is the cursor but for these fields."""
        self.move(self.cursor._replace(**changes))

    def extents(self) -> Iterator[tuple[Segment, int]]:
        """Each segment with its size."""
        ends = [segment.start for segment in self.segments[1:]] + [len(self.stream)]
        return ((s, end - s.start) for s, end in zip(self.segments, ends, strict=True))

    def emit(self, data: bytes, times: int = 1) -> None:
        self.check_size(len(data) * times)
        self.stream += data * times

    def emit_value(self, field: Field, value: Value, text: str = "") -> None:
        at = len(self.stream)
        self.stream += bytes(field.size)
        self.put(at, field, value, 0, text)

    def check_size(self, more: int) -> None:
        if len(self.stream) + more > limits.EMITTED_BYTES:
            raise Fatal(f"the program grows to more than {limits.EMITTED_BYTES:,} bytes")

    def put(self, at: int, field: Field, value: Value, origin: int, text: str) -> None:
        """Put a value into bytes that have been emitted, now or when it is known."""
        if type(value) is not int:
            if isinstance(value, Later):
                self.fixups.append((at, field, value, origin, text, self._here()))
                return
            value = whole(value)
        size, low, high, _, warning, _, choices, modulus = field
        value -= origin
        if not low <= value <= high:
            if choices and value in choices:
                value = choices[value]
            elif modulus and low <= value - modulus <= high:
                pass
            elif warning:
                is_offset = low == DISPLACEMENT.low
                hint = advice.for_value(text, size) if value > high and not is_offset else ""
                self._reports.warn(warning, complaint(field, value) + hint, text)
            else:
                self._reports.error(complaint(field, value), text)
        if size == 1:
            self.stream[at] = value & 0xFF
        else:
            self.stream[at : at + size] = (value & (1 << 8 * size) - 1).to_bytes(size, "little")

    def hand_out_pieces(self) -> None:
        """Tell each image which stretches of the stream it is made of."""
        for number, (segment, size) in enumerate(self.extents()):
            if segment.image:
                piece = Piece(number, segment.start, segment.start + size, segment.position)
                segment.image.pieces.append(piece)
