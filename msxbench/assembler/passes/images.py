"""Where emitted bytes end up.

A pass appends all bytes to one stream. Segments say at which address each stretch of it runs,
and where in which output image it belongs, if in any.
"""

from collections.abc import Callable
from typing import NamedTuple

from msxbench.assembler.syntax.statements import Where
from msxbench.msx.memory import WORK_AREA


class Piece(NamedTuple):
    """A stretch of the stream, from the segment numbered `segment`, at `position` in an image."""

    segment: int
    start: int
    end: int
    position: int


class Image:
    """One output file. The one without a name takes what the source sends nowhere else."""

    def __init__(self, name: str = "", where: Where | None = None) -> None:
        self.name = name
        self.where = where
        self.fill = 0  # of gaps and padding
        self.size = 0  # the least; it is padded to this
        self.original = b""  # the file that it is a changed copy of
        self.trimmed = False  # whether it starts at its lowest byte rather than at position 0
        self.exclusive = False  # whether bytes placed over others are a mistake
        self.pieces: list[Piece] = []  # later ones lie over earlier ones
        self.text: Callable[[], bytes] | None = None  # makes a file that is not of pieces

    def compose(self, stream: bytearray) -> bytes:
        if self.text:
            return self.text()
        if self.trimmed:
            low = min(
                (piece.position for piece in self.pieces if piece.end > piece.start), default=0
            )
            self.pieces = [piece._replace(position=piece.position - low) for piece in self.pieces]
            self.trimmed = False
        filled = [piece for piece in self.pieces if piece.end > piece.start]
        size = max((piece.position + piece.end - piece.start for piece in filled), default=0)
        data = bytearray([self.fill]) * max(size, self.size)
        data[: len(self.original)] = self.original
        for _, start, end, position in filled:
            data[position : position + end - start] = stream[start:end]
        return bytes(data)


class Region(NamedTuple):
    """Room that a program is fitted into, such as a bank or the RAM."""

    name: str
    address: int
    size: int
    position: int = -1  # in the image, if it is part of one
    number: int = -1  # of the bank, as the program's mapper counts
    is_strict: bool = True  # if not, passing its end is only a warning


RAM = Region("RAM", 0xC000, WORK_AREA - 0xC000)


class Segment(NamedTuple):
    """From `start` in the stream until the next segment. Without an image, it is variables."""

    start: int
    address: int
    image: Image | None
    position: int
    region: Region | None = None
    stored_at: int | None = None  # inside `phase`, the address that its bytes have in storage
    pages: tuple[int, ...] = ()  # of an assembler's model of paged memory, one for each window
    where: Where | None = None
    device: str = ""  # the name of that model

    @property
    def stored_address(self) -> int:
        return self.address if self.stored_at is None else self.stored_at

    def moved(self, distance: int) -> "Segment":
        """The segment that would continue this one, `distance` bytes on."""
        start, address, image, position, region, stored_at, *others = self
        if stored_at is not None:
            stored_at += distance
        # This is done for each label in some dialects, and `_replace` takes three times as long.
        moved = start, address + distance, image, position + distance, region, stored_at, *others
        return Segment._make(moved)
