"""Pieces of the picture for a debugger's panels, from VRAM and the registers as they are now."""

from typing import NamedTuple

import numpy as np

from msxbench.hardware.video import Vdp
from msxbench.hardware.video import layout as modes
from msxbench.hardware.video.history import VideoFrame
from msxbench.render.screen import background
from msxbench.render.screen import colors as inks
from msxbench.render.screen import sprites as screen_sprites
from msxbench.render.screen.beam import TWO_PAGES, Band, FrameVram, bands
from msxbench.render.screen.colors import Bytes, palette_of, to_rgb


class PixelSource(NamedTuple):
    """A byte of VRAM that has a say in a pixel."""

    role: str  # sprite y, x, name, pattern or color; name, pattern or color; bitmap
    address: int
    sprite: int | None = None


def colors(vdp: Vdp) -> Bytes:
    """RGB of the 16 colours, (16, 3)."""
    frame = vdp.present_frame()
    return inks.sixteen_colors(frame.settings, frame.v9938, frame.v9958).copy()


def border_color(vdp: Vdp) -> tuple[int, int, int]:
    """RGB of the border around the picture."""
    frame, layout = vdp.present_frame(), vdp.layout
    ink = inks.border_inks(frame.settings, layout)[0]
    red, green, blue = palette_of(frame, frame.settings, layout)[3 * ink : 3 * ink + 3]
    return red, green, blue


def _unscrolled(vdp: Vdp, lines: int) -> tuple[VideoFrame, Band, bytes]:
    """The present frame with the display on, its one band, and its palette."""
    frame = vdp.present_frame()
    settings = bytearray(frame.settings)
    settings[1] |= 0x40
    settings[23] = settings[26] = settings[27] = 0
    settings[25] &= ~TWO_PAGES
    frame = frame._replace(settings=bytes(settings), lines=lines)
    [band] = bands(frame)
    return frame, band, palette_of(frame, band.settings, band.layout)


def name_picture(vdp: Vdp) -> Bytes:
    """RGB of the name table or the page, without sprites; with the rows that can scroll in."""
    frame, band, palette = _unscrolled(vdp, 256 if vdp.v9938 and not vdp.layout.text else vdp.lines)
    return to_rgb(background.background(frame, FrameVram(frame), band), palette)


def pattern_sheet(vdp: Vdp) -> Bytes:
    """RGB of all the patterns, 32 to a row; in screens 5 to 8, the 256 lines of the page."""
    if vdp.layout.bitmap:
        return name_picture(vdp)
    frame, band, palette = _unscrolled(vdp, 256)
    layout, vram = band.layout, FrameVram(frame)
    banked = layout.mode in (modes.GRAPHIC2, modes.GRAPHIC3)
    lines = np.arange(192 if banked else 64)[:, None]
    names = lines % 64 // 8 * 32 + np.arange(32)
    offsets = lines & 7 | (lines >> 6 << 11 | -0x2000 if banked else -0x800)
    patterns = vram.read(background.pattern_addresses(layout, names, offsets), lines)
    if layout.text:
        pixels = np.where(np.unpackbits(patterns, axis=1), inks.TEXT, inks.TEXT_PAPER).astype(
            np.uint8
        )
    elif layout.mode & modes.MULTICOLOR:
        pixels = background.tile_rows(np.full_like(patterns, 0xF0), patterns)
    else:
        shades = vram.read(background.color_addresses(layout, names, offsets), lines)
        pixels = background.tile_rows(patterns, shades)
    return to_rgb(pixels, palette)


def sprite_images(vdp: Vdp) -> Bytes:
    """RGBA of the 32 sprites, unmagnified: (32, size, size, 4)."""
    frame, layout = vdp.present_frame(), vdp.layout
    vram, size = np.frombuffer(frame.vram, np.uint8), layout.sprite_size
    numbers, rows = np.divmod(np.arange(32 * size), size)
    entries = layout.sprite_attribute_table + 4 * numbers
    bits = np.unpackbits(vram[screen_sprites.pattern_addresses(layout, vram[entries + 2], rows)], 1)
    mode2 = layout.sprite_mode == 2
    shades = vram[screen_sprites.color_addresses(layout, numbers, rows) if mode2 else entries + 3]
    shades &= 15
    palette = colors(vdp)
    if layout.mode == modes.GRAPHIC7 and layout.enabled:
        palette = inks.as_array(palette_of(frame, frame.settings, layout))[
            inks.GRAPHIC7_SPRITE_INKS
        ]
    images = np.empty((32 * size, size, 4), np.uint8)
    images[..., :3] = palette[shades, None]
    images[..., 3] = 255 * bits * ((shades != 0) | (not layout.transparent))[:, None]
    return images.reshape(32, size, size, 4)


def sources(vdp: Vdp, x: int, y: int) -> list[PixelSource]:
    """The bytes behind a pixel of `draw(vdp, live=True)`: a sprite's first, if one is in front."""
    frame = vdp.present_frame()
    [band] = bands(frame)
    x, y = x - band.shift * band.layout.width // 256, y - frame.drop
    band = band._replace(first=y, stop=y + 1)
    layout, vram = band.layout, FrameVram(frame)
    if not (layout.enabled and 0 <= x < layout.width and 0 <= y < frame.lines):
        return []
    found = _sprite_sources(vdp, vram, band, x * 256 // layout.width)
    x -= background.scroll_shift(band) * layout.width // 256
    if (even := background.even_page(band)) and x // layout.width % 2 == 0:
        band, layout = even, even.layout
    x %= layout.width
    if layout.bitmap:
        starts, size = background.bitmap_rows(frame, band)
        return [*found, PixelSource("bitmap", int(starts[0]) + x * size // layout.width)]

    lines, name_addresses, offsets = background.cells(layout, band.scrolls, y, y + 1)
    column = background.column_at(layout, x)
    if not 0 <= column < name_addresses.shape[1]:
        return found
    names = vram.read(name_addresses, lines).astype(np.intp)
    tables = {
        "name": name_addresses,
        "pattern": background.pattern_addresses(layout, names, offsets),
    }
    if layout.screen in (1, 2, 4):
        tables["color"] = background.color_addresses(layout, names, offsets)
    elif layout.mode == modes.TEXT2:
        tables["color"] = background.blink_addresses(layout, lines).repeat(8, axis=1)
    return found + [PixelSource(role, int(table[0, column])) for role, table in tables.items()]


def _sprite_sources(vdp: Vdp, vram: FrameVram, band: Band, x: int) -> list[PixelSource]:
    dots, layout = screen_sprites.dots(vram, band), band.layout
    if dots is None or not len(here := (dots.places & 255 == x).nonzero()[0]):
        return []
    numbers, rows = dots.numbers[here[-1:]], dots.rows[here[-1:]]
    number = int(numbers[0])
    entry = layout.sprite_attribute_table + 4 * number
    color = entry + 3
    if layout.sprite_mode == 2:
        color = int(screen_sprites.color_addresses(layout, numbers, rows)[0])
    halves = screen_sprites.pattern_addresses(layout, np.array([vdp.vram[entry + 2]]), rows)[0]
    across = (x - vdp.vram[entry + 1]) % 32 // layout.sprite_scale
    addresses = {"y": entry, "x": entry + 1, "name": entry + 2, "color": color}
    addresses["pattern"] = int(halves[across // 8])
    return [PixelSource(f"sprite {role}", address, number) for role, address in addresses.items()]
