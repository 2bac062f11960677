"""VRAM as the command engine sees it: a grid of pixels, changed a part of a line at a time."""

from collections.abc import Callable

from msxbench.hardware.video.layout import GRAPHIC4, GRAPHIC5, GRAPHIC6, GRAPHIC7

# For each bitmap mode, the bits in a pixel and the pixels in a line.
SHAPES = {GRAPHIC4: (4, 256), GRAPHIC5: (2, 512), GRAPHIC6: (4, 512), GRAPHIC7: (8, 256)}

IMP, AND, OR, XOR, NOT = range(5)  # the operations past these do nothing
TRANSPARENT = 8  # added to an operation: a source pixel of colour 0 leaves the old one


class Canvas:
    """The place of a pixel is the number of its first bit, counted from the start of VRAM."""

    def __init__(self, vram: bytearray, mode: int, reach: int) -> None:
        self.vram = vram
        shape: tuple[int, int] = SHAPES[mode]
        self.bits, self.width = shape
        self.per_byte = 8 // self.bits
        self.pitch = self.width // self.per_byte
        self.reach = reach  # how much of VRAM the chip can address
        self.color_mask = (1 << self.bits) - 1
        self._color = bytearray(1)
        # Told of the start and stop of some addresses, just before they change.
        self.observer: Callable[[int, int], None] | None = None

    def address(self, byte: int, y: int) -> int:
        return (y * self.pitch & self.reach - 1) + (byte & self.pitch - 1)

    def place(self, x: int, y: int) -> int:
        return 8 * self.address(0, y) + (x & self.width - 1) * self.bits

    def point(self, x: int, y: int) -> int:
        place = self.place(x, y)
        return self.vram[place >> 3] >> 8 - self.bits - (place & 7) & self.color_mask

    def put_bytes(self, address: int, count: int, source: bytearray, start: int) -> None:
        if self.observer is not None:
            self.observer(address, address + count)
        self.vram[address : address + count] = source[start : start + count]

    def fill(self, place: int, count: int, direction: int, operation: int, color: int) -> None:
        self._color[0] = color
        self.blend(place, count, direction, operation, self._color, 8 - self.bits, 0)

    def blend(
        self,
        place: int,
        count: int,
        direction: int,
        operation: int,
        source: bytearray,
        source_place: int,
        source_step: int,
    ) -> None:
        """Draw pixels one after the other, so that each may change the source of a later one."""
        vram, mask, first_shift = self.vram, self.color_mask, 8 - self.bits
        step, logic = direction * self.bits, operation & 7
        if self.observer is not None:
            last = place + (count - 1) * step
            self.observer(min(place, last) >> 3, (max(place, last) >> 3) + 1)
        for _ in range(count):
            color = source[source_place >> 3] >> first_shift - (source_place & 7) & mask
            if color or operation < TRANSPARENT:
                byte, shift = vram[place >> 3], first_shift - (place & 7)
                old = byte >> shift & mask
                if logic != IMP:
                    color = self._combine(logic, old, color)
                vram[place >> 3] = byte ^ (old ^ color) << shift
            place += step
            source_place += source_step

    def _combine(self, logic: int, old: int, new: int) -> int:
        if logic == AND:
            return old & new
        if logic == OR:
            return old | new
        if logic == XOR:
            return old ^ new
        return new ^ self.color_mask if logic == NOT else old
