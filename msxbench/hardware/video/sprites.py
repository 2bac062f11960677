"""The sprites without their drawing: where they are, and what they do to the status register."""

from array import array
from typing import NamedTuple

from msxbench.hardware.device import Pointer8, Pointer16, Pointer64
from msxbench.hardware.video.beam import Beam
from msxbench.hardware.video.layout import ScreenLayout
from msxbench.msx.timing import LINE_CYCLES

EARLY_CLOCK = 0x80  # in a colour byte: 32 pixels further left
COMBINE = 0x40  # sprite mode 2 (CC): OR this colour into the sprite before
NO_COLLISION = 0x20  # sprite mode 2 (IC)

# Status register 0.
FRAME_FLAG = 0x80
FIFTH_SPRITE = 0x40
COLLISION = 0x20
SPRITE_NUMBER = 0x1F
_BOTH = FIFTH_SPRITE | COLLISION  # once both are set, no sprite can change the register

NO_LINE = 999
MOST_LINES = 213  # that are checked in a frame
NO_HIT, ANY_HIT, FIRST_HIT = range(3)  # which collision a scan is to find

# The pixels of a pattern's byte, with the leftmost in bit 0; after those, the same magnified.
_PIXELS = array("H", [int(f"{byte:08b}"[::-1], 2) for byte in range(256)])
_PIXELS.extend([3 * int(f"{pixels:b}", 4) for pixels in _PIXELS])
_NO_SPRITES = bytes(256)


class Sprite(NamedTuple):
    x: int
    y: int
    pattern: int
    color: int
    visible: bool


def list_sprites(
    vram: bytes | bytearray, layout: ScreenLayout, scroll: int, lines: int
) -> list[Sprite]:
    """The 32 sprites where they show. In sprite mode 2, the colour is that of the top line."""
    sprites = []
    shown = layout.sprites_enabled
    height = layout.sprite_height
    table = layout.sprite_attribute_table
    for number in range(32):
        attributes = vram[table + 4 * number : table + 4 * number + 4]
        y, x, pattern, color = attributes  # Cython cannot unpack a slice directly
        shown = shown and y != layout.sprite_terminator
        if layout.sprite_mode == 2:
            color = vram[layout.sprite_colors(number)]
        y = (y + 1 - scroll + 31 & 255) - 31
        x -= 32 if color & EARLY_CLOCK else 0
        visible = shown and -height < y < lines and -height < x
        sprites.append(Sprite(x, y, pattern, color & 15, visible))
    return sprites


class SpriteScanner:
    """Looks at the sprites on some lines, and leaves what it finds in its attributes.

    Inside, lines count from `_origin`, so that no sprite that matters starts above 0 or wraps.
    """

    def __init__(self, vram: bytearray, layout: ScreenLayout) -> None:
        self.layout, self.scroll = layout, 0
        self.last = 0  # the number of the last sprite looked at
        self.full_line = NO_LINE  # the first with too many sprites
        self.left_out = 0  # the first sprite that does not show there
        self.hit_line, self.hit_x = NO_LINE, 0
        self._origin = 0
        self._reach = 0  # two sprites whose x differ by as much cannot touch

        self._count = 0  # of the sprites on the lines, whose numbers are in `_numbers`
        self._buffers = vram, bytearray(32), bytearray(32), bytearray(256), array("q", [0] * 32)
        self._vram: Pointer8 = memoryview(vram)
        self._pixels: Pointer16 = memoryview(_PIXELS)
        self._numbers: Pointer8 = memoryview(self._buffers[1])
        self._tops: Pointer8 = memoryview(self._buffers[2])  # by number
        self._on_line: Pointer8 = memoryview(self._buffers[3])  # how many sprites, by line
        self._solid: Pointer64 = memoryview(self._buffers[4])  # by number: the rows that collide

    def scan(self, first: int, stop: int, hits: int) -> None:
        """Check screen lines `first` to `stop`."""
        self._origin = first - self.layout.sprite_height + 1
        self.full_line = self.hit_line = NO_LINE
        self._gather(stop - self._origin)
        if self._count > 1:
            self._fill_lines(stop - self._origin)
            if hits != NO_HIT:
                self._find_collision(hits)

    def _gather(self, end: int) -> None:
        vram, table = self._vram, self.layout.sprite_attribute_table
        terminator, to_top = self.layout.sprite_terminator, 1 - self.scroll - self._origin
        count = number = 0
        for number in range(32):
            y = vram[table + 4 * number]
            if y == terminator:
                break
            top = y + to_top & 255
            if top < end:
                self._numbers[count], self._tops[number] = number, top
                count += 1
        self._count, self.last = count, number

    def _fill_lines(self, end: int) -> None:
        """Give each line its first sprites, and keep only the sprites that can then collide."""
        layout, on_line = self.layout, self._on_line
        height, limit = layout.sprite_height, layout.sprites_per_line
        self._buffers[3][0:end] = _NO_SPRITES[0:end]
        self._reach, kept, hidden_top = height, 0, -1
        for at in range(self._count):
            number = self._numbers[at]
            top = self._tops[number]
            if top == hidden_top:
                continue  # one of a heap of spare sprites
            hidden_top, shown = top, 0
            for line in range(max(top, height - 1), min(top + height, end)):
                if on_line[line] < limit:
                    on_line[line] += 1
                    row_bit: int = 1
                    shown |= row_bit << line - top
                elif self._origin + line < self.full_line:
                    self.full_line, self.left_out = self._origin + line, number
            if shown:
                hidden_top = -1
                self._solid[number] = shown & self._colored_rows(number)
                if self._solid[number]:
                    self._numbers[kept] = number
                    kept += 1
        self._count = kept

    def _colored_rows(self, number: int) -> int:
        """A bit for each of a sprite's rows whose colour lets it collide."""
        layout = self.layout
        if layout.sprite_mode == 1:
            return -1 if self._collides(self._color(number, 0)) else 0
        rows = 0
        for row in range(layout.sprite_height - 1, -1, -1):
            rows <<= 1
            if self._collides(self._color(number, row)):
                rows |= 1
        return rows

    def _collides(self, color: int) -> bool:
        if color & EARLY_CLOCK:
            self._reach = self.layout.sprite_height + 32
        if color & (COMBINE | NO_COLLISION):
            return False
        return color & 15 != 0 or self.layout.color0_collides

    def _color(self, number: int, row: int) -> int:
        layout = self.layout
        if layout.sprite_mode == 1:
            return self._vram[layout.sprite_attribute_table + 4 * number + 3] & (EARLY_CLOCK | 15)
        return self._vram[layout.sprite_colors(number) + (row >> layout.sprite_scale - 1)]

    def _find_collision(self, hits: int) -> None:
        vram, numbers, tops = self._vram, self._numbers, self._tops
        xs, height = self.layout.sprite_attribute_table + 1, self.layout.sprite_height
        for at in range(1, self._count):
            one = numbers[at]
            top, x = tops[one], vram[xs + 4 * one]
            for other_at in range(at):
                other = numbers[other_at]
                if -height < tops[other] - top < height:
                    distance = vram[xs + 4 * other] - x
                    if -self._reach < distance < self._reach:
                        self._compare(one, other)
            if hits == ANY_HIT and self.hit_line != NO_LINE:
                return

    def _compare(self, one: int, other: int) -> None:
        """Note the first pixel on the screen that two sprites share, if none before is known."""
        top, other_top = self._tops[one], self._tops[other]
        line = max(top, other_top)
        rows = self._solid[one] >> line - top & self._solid[other] >> line - other_top
        left, other_left = self._left(one, 0), self._left(other, 0)
        while rows and self._origin + line <= self.hit_line:
            if rows & 1:
                if self.layout.sprite_mode == 2:  # each row has its own early clock
                    left = self._left(one, line - top)
                    other_left = self._left(other, line - other_top)
                x, both = max(max(left, other_left), 0), 0
                if x - min(left, other_left) < self.layout.sprite_height:
                    both = self._row(one, line - top) >> x - left
                    both &= self._row(other, line - other_top) >> x - other_left
                while both and not both & 1:
                    both, x = both >> 1, x + 1
                if both and x < 256:
                    if self._origin + line < self.hit_line or x < self.hit_x:
                        self.hit_line, self.hit_x = self._origin + line, x
                    return
            rows, line = rows >> 1, line + 1

    def _left(self, number: int, row: int) -> int:
        x = self._vram[self.layout.sprite_attribute_table + 4 * number + 1]
        return x - 32 if self._color(number, row) & EARLY_CLOCK else x

    def _row(self, number: int, row: int) -> int:
        """The pixels of a row of a sprite, with the leftmost in bit 0."""
        vram, layout = self._vram, self.layout
        pattern = vram[layout.sprite_attribute_table + 4 * number + 2]
        magnified = layout.sprite_scale - 1
        start = layout.sprite_pattern_table + (row >> magnified)
        if layout.sprite_size == 8:
            return self._pixels[256 * magnified + vram[start + 8 * pattern]]
        start += 8 * (pattern & 0xFC)
        right = self._pixels[256 * magnified + vram[start + 16]]
        return self._pixels[256 * magnified + vram[start]] | right << 8 * layout.sprite_scale


class SpriteStatus:
    """Status register 0, and on a V9938 the place of the collision in S#3 to S#6."""

    def __init__(self, scanner: SpriteScanner, beam: Beam, locates_collisions: bool) -> None:
        self.scanner, self._beam, self._locates = scanner, beam, locates_collisions
        self.status = 0
        self.collision = (0, 0)
        self.checked = 0  # how many lines have had their sprites checked

    def can_change(self) -> bool:
        return self.scanner.layout.sprites_enabled and self.status & _BOTH != _BOTH

    def check(self, now: int) -> None:
        """The sprites of a line are chosen as it begins, for one line past the picture too."""
        first, beam = self.checked, self._beam
        stop = min((now - beam.top) // LINE_CYCLES, beam.lines) + 1
        if stop <= first:
            return
        self.checked = stop
        if not self.can_change():
            return
        status, found = self.status, self.scanner
        if status & COLLISION:
            found.scan(first, stop, NO_HIT)
        else:
            found.scan(first, stop, FIRST_HIT if self._locates else ANY_HIT)
        if found.full_line != NO_LINE and status < FIFTH_SPRITE:  # only while the frame flag is 0
            status = status & COLLISION | FIFTH_SPRITE | found.left_out
        elif not status & FIFTH_SPRITE:
            status = status & ~SPRITE_NUMBER | found.last
        if found.hit_line != NO_LINE:
            status |= COLLISION
            if self._locates:
                self.collision = found.hit_x + 12, found.hit_line + 7
        self.status = status

    def steady_until(self) -> int:
        """Before which cycle the register stays as it is. All lines so far must be checked."""
        beam, found = self._beam, self.scanner
        if self.status > SPRITE_NUMBER:
            return 0
        if not found.layout.sprites_enabled or self.checked > beam.lines:
            return beam.end
        found.scan(self.checked, beam.lines + 1, FIRST_HIT)
        line = min(found.full_line, found.hit_line) if found.last == self.status else self.checked
        return min(beam.end, beam.top + line * LINE_CYCLES)
