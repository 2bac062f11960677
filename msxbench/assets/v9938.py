"""PNG pictures as MSX2 art: palettes, screens 4, 5 and 8, and sprites with a colour for each line.

Unlike on the TMS9918, the numbers of an indexed file count: a program may fade or cycle by them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import permutations

from msxbench.assets import tms9918
from msxbench.assets.tms9918 import Picture, Point, Tile, bits_of, two_kinds
from msxbench.errors import MsxbenchError

COLORS = 16
MIXES = 0x40  # the CC bit of a sprite's colour: it is ORed with that of the sprite before
CLEAR = bytes(4)
BLACK = b"\0\0\0\xff"


def _nearest(levels: Sequence[int]) -> bytes:
    """For each brightness in a file, its place among `levels`, which run from 0 to 7."""
    places = range(len(levels))
    return bytes(min(places, key=lambda n: abs(255 * levels[n] - 7 * v)) for v in range(256))


_THREE_BITS = _nearest(range(8))
_TWO_BITS = _nearest([0, 2, 4, 7])  # the blues of screen 8


def _levels(rgba: bytes) -> bytes:
    return rgba[:3].translate(_THREE_BITS)


def _pixels(picture: Picture) -> list[bytes]:
    """Red, green, blue and alpha of each pixel. All transparent ones are `CLEAR`."""
    rgba = picture.rgba
    for index, alpha in enumerate(rgba[3::4]):
        if 0 < alpha < 255:
            message = "is partly transparent; draw without anti-aliasing"
            raise picture.error(_point(picture, index), message)
    return [rgba[at : at + 4] if rgba[at + 3] else CLEAR for at in range(0, len(rgba), 4)]


def _point(picture: Picture, index: int) -> Point:
    return index % picture.width, index // picture.width


class PalettePicture(Picture):
    """A picture whose pixels are numbers in a palette: its own, or that of the `shared` one."""

    def __init__(self, path: str, data: bytes, shared: PalettePicture | None = None) -> None:
        super().__init__(path, data)
        self.pixels = _pixels(self)
        self._indices = self.image.tobytes() if self.image.mode == "P" else b""
        self._indexed = set(zip(self._indices, self.pixels, strict=False))
        # The numbers of an indexed file are usable if they are below 16 and only 0 is transparent.
        if any(index >= COLORS or (index and pixel == CLEAR) for index, pixel in self._indexed):
            self._indexed = set()
        self._owner = shared or self
        self.palette: list[bytes] = shared.palette if shared else self._own_palette()

    def _own_palette(self) -> list[bytes]:
        if self._indexed:
            rgb = bytes(self.image.getpalette() or ())[: 3 * COLORS]
            return [rgb[at : at + 3] + b"\xff" for at in range(0, len(rgb), 3)]
        shades: dict[bytes, bytes] = {}  # by what the MSX2 makes of them
        for pixel in dict.fromkeys(self.pixels):
            first = shades.setdefault(CLEAR if pixel == CLEAR else _levels(pixel), pixel)
            if first != pixel:
                problem = f"and the MSX2 would show it as it shows #{first[:3].hex()}"
                raise self._color_error(pixel, problem)
            if len(shades) > COLORS:
                counted = ", transparent included" if CLEAR in shades else ""
                raise self._color_error(pixel, f"the 17th colour, but a palette has 16{counted}")
        palette = list(shades.values())
        # Colour 0 shows the backdrop and hides a sprite, so it is the last to be given away.
        zero = next((color for color in (CLEAR, BLACK) if color in palette), None)
        if zero:
            palette.remove(zero)
        return palette if len(palette) == COLORS else [zero or CLEAR, *palette]

    def _color_error(self, pixel: bytes, problem: str) -> MsxbenchError:
        color = "transparent" if pixel == CLEAR else f"#{pixel[:3].hex()}"
        return self.error(_point(self, self.pixels.index(pixel)), f"is {color}, {problem}")

    def _number_of(self, pixel: bytes, order: Iterable[int]) -> int:
        if pixel == CLEAR:
            return 0
        for number in order:
            color = self.palette[number]
            if color != CLEAR and _levels(color) == _levels(pixel):
                return number
        raise self._color_error(pixel, f"which is not in the palette of {self._owner.path}")

    def _keeps_indices(self) -> bool:
        """Whether the file's own numbers mean the same colours in the palette."""
        levels = [*map(_levels, self.palette)]
        return bool(self._indexed) and all(
            pixel == CLEAR or levels[index : index + 1] == [_levels(pixel)]
            for index, pixel in self._indexed
        )

    @cached_property
    def numbers(self) -> bytes:
        """The colour number of each pixel."""
        if self._keeps_indices():
            return self._indices
        order = [*range(len(self.palette))]
        if CLEAR in self.pixels:  # then what is drawn should show, as a sprite too
            order = [*order[1:], 0]
        numbers = {pixel: self._number_of(pixel, order) for pixel in dict.fromkeys(self.pixels)}
        return bytes(numbers[pixel] for pixel in self.pixels)

    @cached_property
    def sprite_numbers(self) -> bytes:
        """As `numbers`, where 0 is the background and nothing else."""
        background = CLEAR if CLEAR in self.pixels else BLACK
        if background == BLACK and self._keeps_indices():
            return self.numbers
        pairs = [*zip(self.pixels, self.numbers, strict=True)]
        for pixel, number in dict.fromkeys(pairs):
            if number == 0 and pixel != background:
                raise self._color_error(pixel, "which is colour 0, but a sprite does not show that")
        return bytes(0 if pixel == background else number for pixel, number in pairs)

    def name(self, color: int) -> str:
        is_shade = color < len(self.palette) and self.palette[color] != CLEAR
        return f"colour {color} (#{self.palette[color][:3].hex()})" if is_shade else "transparent"

    def colors(self, points: Iterable[Point]) -> Iterator[tuple[Point, int]]:
        return (((x, y), self.numbers[y * self.width + x]) for x, y in points)

    def line_key(self, start: int) -> bytes:
        return self.numbers[start : start + 8]


def _palette(picture: PalettePicture) -> bytes:
    """As the VDP's palette port takes it."""
    data = bytearray()
    for red, green, blue in map(_levels, picture.palette):
        data += bytes([red << 4 | blue, green])
    return bytes(data).ljust(2 * COLORS, b"\0")


def _screen5(picture: PalettePicture) -> bytes:
    if picture.width % 2:
        message = f"{picture.path} is {picture.width} pixels wide, but screen 5 has two in a byte"
        raise MsxbenchError(message)
    pairs = zip(picture.numbers[::2], picture.numbers[1::2], strict=True)
    return bytes(left << 4 | right for left, right in pairs)


def screen8(picture: Picture) -> bytes:
    return bytes(
        _THREE_BITS[green] << 5 | _THREE_BITS[red] << 2 | _TWO_BITS[blue]
        for red, green, blue, _ in _pixels(picture)
    )


def _line_colors(picture: PalettePicture, start: int, line: bytes, count: int) -> list[int]:
    """The colour bytes with which `count` sprites show a line of pixels."""
    used = [color for color in dict.fromkeys(line) if color]
    if len(used) <= count:
        return sorted(used) + [0] * (count - len(used))
    rule, extra = "a sprite has one colour in each line", count
    if count == 2:
        rule = "an overlay has two colours in each line, and the one that is their numbers ORed"
        for first, second, both in permutations(sorted(used[:3])):
            if first | second == both:
                if len(used) == 3:
                    return [first, second | MIXES]
                extra = 3
    others = " and ".join(map(picture.name, used[:extra]))
    point = _point(picture, start + line.index(used[extra]))
    raise picture.error(point, f"adds {picture.name(used[extra])} to {others}, but {rule}")


def _sprites(size: int, count: int, picture: PalettePicture) -> Iterator[Tile]:
    """`count` sprites for each square, each with its 16 bytes of the colour table."""
    for left, top in picture.cells(size):
        starts = [y * picture.width + left for y in range(top, top + size)]
        lines = [picture.sprite_numbers[start : start + size] for start in starts]
        colors = [_line_colors(picture, *each, count) for each in zip(starts, lines, strict=True)]
        for layer in range(count):
            rows = []
            for line, inks in zip(lines, colors, strict=True):
                shown = {inks[layer] & ~MIXES}
                if inks[-1] & MIXES:
                    shown.add((inks[0] | inks[1]) & ~MIXES)
                rows.append(bits_of(pixel != 0 and pixel in shown for pixel in line))
            # The VDP takes the left half of a large sprite first, then the right half.
            pattern = bytes(row[half] for half in range(size // 8) for row in rows)
            yield Tile(pattern, bytes(inks[layer] for inks in colors).ljust(16, b"\0"))


KINDS: dict[str, Callable[[PalettePicture], bytes]] = {
    "palette": _palette,
    "screen5": _screen5,
    **two_kinds("screen4_tiles", "screen4_colors", tms9918.all_tiles),
    **{f"screen4_{kind}": tms9918.KINDS[kind] for kind in ("map_tiles", "map_colors", "map")},
    **two_kinds("line_sprites", "line_sprite_colors", partial(_sprites, 16, 1)),
    **two_kinds("small_line_sprites", "small_line_sprite_colors", partial(_sprites, 8, 1)),
    **two_kinds("line_overlays", "line_overlay_colors", partial(_sprites, 16, 2)),
}
