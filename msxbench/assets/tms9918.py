"""PNG pictures as TMS9918 sprites and tiles, for the `incpng` directive.

A pixel becomes the nearest MSX colour. Palette indices are never trusted, since editors reorder
them on saving, so a picture gives the same bytes whether it is indexed, RGB or RGBA.
"""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple, TypeVar

from msxbench.errors import MsxbenchError

MAX_PIXELS = 1024 * 1024

TRANSPARENT, BLACK = 0, 1
# The palettes that artists start from are far apart, so each colour has three shades.
_COLORS = {  # number: (name, usual for the TMS9918, in our screenshots, the V9938's)
    1: ("black", "000000", "000500", "000000"),
    2: ("medium green", "21c842", "3cc548", "24db24"),
    3: ("light green", "5edc78", "73d97c", "6dff6d"),
    4: ("dark blue", "5455ed", "5b60df", "2424ff"),
    5: ("light blue", "7d76fc", "8282ee", "496dff"),
    6: ("dark red", "d4524d", "bd6950", "b62424"),
    7: ("cyan", "42ebf5", "62e4eb", "49dbff"),
    8: ("medium red", "fc5554", "dd7059", "ff2424"),
    9: ("light red", "ff7978", "fe927c", "ff6d6d"),
    10: ("dark yellow", "d4c154", "cccc5c", "dbdb24"),
    11: ("light yellow", "e6ce80", "ddd886", "dbdb92"),
    12: ("dark green", "21b03b", "37af40", "249224"),
    13: ("magenta", "c95bba", "b970b5", "db49b6"),
    14: ("gray", "cccccc", "cad3c9", "b6b6b6"),
    15: ("white", "ffffff", "f9fff8", "ffffff"),
}

P = TypeVar("P", bound="Picture")
Point = tuple[int, int]


class Tile(NamedTuple):
    """Or a sprite."""

    pattern: bytes
    colors: bytes


@cache
def _nearest_color(rgb: bytes) -> int:
    def distance(shade: str) -> int:
        return sum((a - b) ** 2 for a, b in zip(rgb, bytes.fromhex(shade), strict=True))

    return min(_COLORS, key=lambda number: min(map(distance, _COLORS[number][1:])))


def bits_of(pixels: Iterable[bool]) -> bytes:
    digits = "".join("1" if pixel else "0" for pixel in pixels)
    return int(digits, 2).to_bytes(len(digits) // 8)


class Picture:
    def __init__(self, path: str, data: bytes) -> None:
        from PIL import Image

        self.path = path
        too_large = f"{path} has more than the limit of {MAX_PIXELS:,} pixels"
        try:
            with warnings.catch_warnings(action="ignore"):
                # Decoding alone ignores the checksums, and `verify` leaves nothing to decode.
                Image.open(io.BytesIO(data), formats=["PNG"]).verify()
                image: Image.Image = Image.open(io.BytesIO(data))
            if image.width * image.height > MAX_PIXELS:
                raise MsxbenchError(too_large)
            if image.mode.startswith("I"):  # 16-bit gray, which `convert` would clip
                image = image.point(lambda level: level / 257)
            self.rgba = image.convert("RGBA").tobytes()
        except Image.DecompressionBombError:
            raise MsxbenchError(too_large) from None
        except (OSError, SyntaxError, ValueError) as error:
            raise MsxbenchError(f"{path} is not a PNG file, or is damaged") from error
        self.image = image
        self.width, self.height = image.size
        self._lines: dict[bytes, bytes] = {}  # a screen has few different ones among its 6,144

    def error(self, point: Point, problem: str) -> MsxbenchError:
        return MsxbenchError(f"{self.path}: pixel {point} {problem}")

    def name(self, color: int) -> str:
        return _COLORS[color][0] if color else "transparent"

    def cells(self, size: int) -> list[Point]:
        """The top-left corners of the picture's squares, in reading order."""
        if self.width % size or self.height % size:
            sizes = f"{self.width}×{self.height} pixels"
            raise MsxbenchError(f"{self.path} is {sizes}; both must be multiples of {size}")
        return [(x, y) for y in range(0, self.height, size) for x in range(0, self.width, size)]

    def colors(self, points: Iterable[Point]) -> Iterator[tuple[Point, int]]:
        """The MSX colour of each of `points`, which the hardware colours as one group."""
        shades: dict[int, bytes] = {}
        for point in points:
            start = 4 * (point[1] * self.width + point[0])
            rgb, alpha = self.rgba[start : start + 3], self.rgba[start + 3]
            if alpha == 0:
                yield point, TRANSPARENT
                continue
            if alpha < 255:
                raise self.error(point, "is partly transparent; draw without anti-aliasing")
            color = _nearest_color(rgb)
            if shades.setdefault(color, rgb) != rgb:
                both = f"is #{rgb.hex()} next to #{shades[color].hex()}"
                alike = f"and the MSX would show both as {self.name(color)}"
                raise self.error(point, f"{both}, {alike}")
            yield point, color

    def group(
        self, points: Iterable[Point], most: int, rule: str, background: int | None = None
    ) -> tuple[list[int], list[int]]:
        """The colours of `points`, and which they are apart from the background, lowest first."""
        pixels: list[int] = []
        used: list[int] = []
        for point, color in self.colors(points):
            pixels.append(color)
            if color != background and color not in used:
                if len(used) == most:
                    others = " and ".join(map(self.name, used))
                    raise self.error(point, f"adds {self.name(color)} to {others}, but {rule}")
                used.append(color)
        return pixels, sorted(used)

    def tile(self, corner: Point) -> Tile:
        left, top = corner
        lines = b"".join(self.tile_line(left, y) for y in range(top, top + 8))
        return Tile(lines[::2], lines[1::2])

    def line_key(self, start: int) -> bytes:
        """What tells the 8 pixels from the one numbered `start` from any other 8."""
        return self.rgba[4 * start : 4 * start + 32]

    def tile_line(self, left: int, y: int) -> bytes:
        """The pattern byte and the colour byte for 8 pixels."""
        key = self.line_key(y * self.width + left)
        if key not in self._lines:
            line = [(x, y) for x in range(left, left + 8)]
            pixels, used = self.group(line, 2, "a tile has two colours in each line of 8 pixels")
            # The lower number is the background, so that art on black is plain ones on zeros.
            background = used[0] if len(used) == 2 else min(used[0], BLACK)
            pattern = bits_of(pixel != background for pixel in pixels)
            self._lines[key] = pattern + bytes([used[-1] << 4 | background])
        return self._lines[key]

    def layers(self, size: int, count: int) -> Iterator[Tile]:
        """`count` one-colour sprites for each square, lowest colour number first."""
        background = TRANSPARENT if 0 in self.rgba[3::4] else BLACK
        limit = "a sprite has one colour" if count == 1 else "an overlay has two colours"
        rule = f"{limit} on a {self.name(background)} background"
        for left, top in self.cells(size):
            # The VDP takes the left half of a large sprite first, then the right half.
            points = [
                (x, y)
                for half in range(left, left + size, 8)
                for y in range(top, top + size)
                for x in range(half, half + 8)
            ]
            pixels, used = self.group(points, count, rule, background)
            for color in used:
                yield Tile(bits_of(pixel == color for pixel in pixels), bytes([color]))
            yield from [Tile(bytes(size * size // 8), bytes([TRANSPARENT]))] * (count - len(used))


def all_tiles(picture: Picture) -> list[Tile]:
    return [picture.tile(corner) for corner in picture.cells(8)]


def _columns(picture: Picture) -> list[Tile]:
    return [picture.tile(corner) for corner in sorted(picture.cells(8))]


def distinct_tiles(picture: Picture) -> tuple[list[Tile], bytes]:
    """Each tile once, in order of first use, and the number of the tile in each square."""
    numbers: dict[Tile, int] = {}
    names = bytearray()
    for corner in picture.cells(8):
        number = numbers.setdefault(picture.tile(corner), len(numbers))
        if number > 255:
            raise picture.error(corner, "starts the 257th different tile, but there are only 256")
        names.append(number)
    return list(numbers), bytes(names)


def two_kinds(
    patterns: str, colors: str, cells: Callable[[P], Iterable[Tile]]
) -> dict[str, Callable[[P], bytes]]:
    """The kinds of art that are the patterns and the colours of the same tiles or sprites."""
    return {
        patterns: lambda picture: b"".join(cell.pattern for cell in cells(picture)),
        colors: lambda picture: b"".join(cell.colors for cell in cells(picture)),
    }


KINDS: dict[str, Callable[[Picture], bytes]] = {
    **two_kinds("sprites", "sprite_colors", lambda picture: picture.layers(16, 1)),
    **two_kinds("small_sprites", "small_sprite_colors", lambda picture: picture.layers(8, 1)),
    **two_kinds("overlays", "overlay_colors", lambda picture: picture.layers(16, 2)),
    **two_kinds("tiles", "tile_colors", all_tiles),
    **two_kinds("columns", "column_colors", _columns),
    **two_kinds("map_tiles", "map_colors", lambda picture: distinct_tiles(picture)[0]),
    "map": lambda picture: distinct_tiles(picture)[1],
}
