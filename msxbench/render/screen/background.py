"""Everything but the sprites, in inks, for each display mode."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from msxbench.hardware.video import layout as modes
from msxbench.hardware.video.history import VideoFrame
from msxbench.hardware.video.layout import ScreenLayout
from msxbench.render.screen import colors as inks
from msxbench.render.screen.beam import TWO_PAGES, YJK_WITH_PALETTE, Band, FrameVram, Ints, scrolled
from msxbench.render.screen.colors import Bytes

_ODD_PAGE = 0x20  # in R#2
_BYTES = np.arange(256, dtype=np.uint8)
_BITS = np.unpackbits(_BYTES[:, None], axis=1)
_NIBBLES = np.stack([_BYTES >> 4, _BYTES & 15], axis=1)
_BLOCKS = _NIBBLES.repeat(4, axis=1)
_QUARTERS = np.stack([_BYTES >> shift & 3 for shift in (6, 4, 2, 0)], axis=1)
_QUARTERS[:, 1::2][_QUARTERS[:, 1::2] == 0] = inks.COLOR_0_ODD
_TEXT = np.concatenate(
    [
        np.where(_BITS[:, :6], inks.TEXT, inks.TEXT_PAPER),
        np.where(_BITS[:, :6], inks.BLINK_TEXT, inks.BLINK_PAPER),
    ]
).astype(np.uint8)


def background(frame: VideoFrame, vram: FrameVram, band: Band) -> Bytes:
    pixels = _page(frame, vram, band)
    if not frame.v9958 or not band.layout.enabled:
        return pixels
    width, shift = pixels.shape[1], scroll_shift(band)
    if even := even_page(band):
        pixels = np.concatenate([_page(frame, vram, even), pixels], axis=1)
    pixels = np.ascontiguousarray(np.roll(pixels, shift * width // 256, axis=1)[:, :width])
    if band.layout.text:  # its right border stays where it is
        pixels[:, text_margin(band.layout) + 240 * width // 256 :] = inks.BACKDROP
    return pixels


def scroll_shift(band: Band) -> int:
    """A V9958 moves the background left by R#26 characters, and then right by R#27 pixels."""
    return band.settings[27] - (0 if band.layout.text else 8 * band.settings[26])


def even_page(band: Band) -> Band | None:
    """What lies left of the page, when a V9958 scrolls through two."""
    if band.layout.text or not (band.settings[25] & TWO_PAGES and band.settings[2] & _ODD_PAGE):
        return None
    registers = bytearray(band.settings[: modes.LAYOUT_REGISTERS])
    registers[2] &= ~_ODD_PAGE
    return band._replace(layout=modes.layout_of(bytes(registers), True, band.layout.yjk))


def _page(frame: VideoFrame, vram: FrameVram, band: Band) -> Bytes:
    layout, height = band.layout, band.stop - band.first
    if not layout.enabled:
        return _plain(height, layout.width)
    if layout.screen is None and frame.v9938:
        return np.full((height, 256), 15, np.uint8)
    if layout.bitmap:
        return _bitmap(frame, vram, band)
    if layout.mode & 3 == 3:  # text and multicolour at once: the TMS9918 draws 40 fixed bars
        pixels = np.full((height, 256), inks.TEXT_PAPER, np.uint8)
        pixels[:, 8:248] = np.tile(_TEXT[0xF0], 40)
        return pixels

    lines, name_addresses, offsets = cells(layout, band.scrolls, band.first, band.stop)
    names = vram.read(name_addresses, lines).astype(np.intp)
    patterns = vram.read(pattern_addresses(layout, names, offsets), lines)
    if layout.text:
        return _text(vram, band, patterns, lines)
    if layout.mode & modes.MULTICOLOR:
        return _BLOCKS.take(patterns, axis=0).reshape(height, 256)
    return tile_rows(patterns, vram.read(color_addresses(layout, names, offsets), lines))


def tile_rows(patterns: Bytes, colors: Bytes) -> Bytes:
    """Eight inks for each pattern byte and the colour byte that goes with it."""
    both = colors.astype(np.uint16) << 8 | patterns
    return _tile_table().take(both).view(np.uint8)


@cache
def _tile_table() -> NDArray[np.uint64]:
    ones = _BITS.view(np.uint64).ravel()
    ink, paper = _NIBBLES.astype(np.uint64).T[:, :, None]
    table: NDArray[np.uint64] = (ink * ones | paper * ones[::-1]).ravel()
    return table


@lru_cache(maxsize=64)
def cells(layout: ScreenLayout, scrolls: bytes, first: int, stop: int) -> tuple[Ints, Ints, Ints]:
    """The lines; for each the addresses of its names, and what is added to 8 times a name."""
    lines = np.arange(first, stop)[:, None]
    y = scrolled(first, stop, scrolls)[:, None]
    if layout.text:
        # Scrolling a text screen only turns the rows within each character.
        columns = 80 if layout.mode == modes.TEXT2 else 40
        index = lines // 8 * columns + np.arange(columns) + (0xC00 if columns == 40 else 0)
        names = (index | -0x1000) & layout.name_mask
    else:
        names = layout.name_table + y // 8 * 32 + np.arange(32)
    offsets = y >> 2 & 7 if layout.mode & modes.MULTICOLOR else y & 7
    if layout.mode & modes.GRAPHIC2 or layout.mode == modes.GRAPHIC3:
        offsets = offsets | y >> 6 << 11 | -0x2000
    else:
        offsets = offsets | -0x800
    return lines, names, offsets


def pattern_addresses(layout: ScreenLayout, names: Ints, offsets: Ints) -> Ints:
    return (names << 3 | offsets) & layout.pattern_mask


def color_addresses(layout: ScreenLayout, names: Ints, offsets: Ints) -> Ints:
    if layout.mode == modes.GRAPHIC1:
        return layout.color_table + (names >> 3)
    return (names << 3 | offsets) & layout.color_mask


def blink_addresses(layout: ScreenLayout, lines: Ints) -> Ints:
    """In 80 columns, the ten bytes whose bits say which characters of a line blink."""
    return (lines // 8 * 10 + np.arange(10) | -0x200) & layout.color_mask


def text_margin(layout: ScreenLayout) -> int:
    return 9 * layout.width // 256


def column_at(layout: ScreenLayout, x: int) -> int:
    """The character that a pixel lies in. Beside a text it is out of range."""
    return (x - text_margin(layout)) // 6 if layout.text else x // 8


def _plain(height: int, width: int) -> Bytes:
    pair = inks.BACKDROP_ODD << 8 | inks.BACKDROP
    return np.full((height, width // 2), pair, "<u2").view(np.uint8)


def _text(vram: FrameVram, band: Band, patterns: Bytes, lines: Ints) -> Bytes:
    layout = band.layout
    index = patterns.astype(np.intp)
    if layout.mode == modes.TEXT2:
        blinking = np.unpackbits(vram.read(blink_addresses(layout, lines), lines), axis=1)
        index += blinking.astype(np.intp) << 8
    text = _TEXT.take(index, axis=0).reshape(len(lines), -1)
    pixels = _plain(len(lines), layout.width)
    left = text_margin(layout)
    pixels[:, left : left + text.shape[1]] = text
    return pixels


def bitmap_rows(frame: VideoFrame, band: Band) -> tuple[Ints, int]:
    """The address of each line, and the number of bytes in one."""
    layout = band.layout
    size = 256 if layout.planar else 128
    # An odd page takes turns with the even page before it: by R#13, or by field with R#9's EO.
    even = frame.blink or (band.settings[9] & 0x04 and not frame.odd_field)
    y = scrolled(band.first, band.stop, band.scrolls) | (0x200 if even else 0x300)
    return y * size & layout.name_mask, size


def _bitmap(frame: VideoFrame, vram: FrameVram, band: Band) -> Bytes:
    layout, height = band.layout, band.stop - band.first
    data = vram.read_rows(*bitmap_rows(frame, band), np.arange(band.first, band.stop))
    if layout.yjk:
        return inks.yjk_inks(data, bool(band.settings[25] & YJK_WITH_PALETTE))
    if layout.direct_colors:
        return data
    table = _QUARTERS if layout.mode == modes.GRAPHIC5 else _NIBBLES
    return table.take(data, axis=0).reshape(height, -1)
