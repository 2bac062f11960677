"""The sprites' pixels, for all lines at once."""

from typing import NamedTuple

import numpy as np

from msxbench.hardware.video.layout import GRAPHIC5, ScreenLayout
from msxbench.hardware.video.sprites import COMBINE, EARLY_CLOCK
from msxbench.render.screen.beam import SPRITE_DEADLINE, Band, FrameVram, Ints, scrolled
from msxbench.render.screen.colors import GRAPHIC7_SPRITE_INKS, SOLID_0, Bytes

_ENTRIES = np.arange(0, 128, 4)
_PLACES = 256 * 256
_HALVES = np.array([0, 16])
_INKS = np.array([SOLID_0, *range(1, 16)], np.uint8)


class Dots(NamedTuple):
    """Pixels of sprites, from back to front."""

    places: Ints  # 256 times the line, plus x
    colors: Bytes
    numbers: Ints
    rows: Ints  # of the pattern


def dots(vram: FrameVram, band: Band) -> Dots | None:
    layout = band.layout
    if not layout.sprites_enabled:
        return None
    lines, numbers, rows = _chosen(vram, band)
    if not len(lines):
        return None

    def read(addresses: Ints) -> Bytes:
        return vram.read(addresses, lines[:, None], SPRITE_DEADLINE)

    entries = read(layout.sprite_attribute_table + 4 * numbers[:, None] + np.arange(1, 4))
    xs, patterns, colors = entries.T
    if layout.sprite_mode == 2:
        colors = read(color_addresses(layout, numbers, rows)[:, None])[:, 0]
    bits = np.unpackbits(read(pattern_addresses(layout, patterns, rows)), axis=1)
    if layout.sprite_scale == 2:
        bits = bits.repeat(2, axis=1)
    if layout.transparent:
        bits[colors & 15 == 0] = 0

    groups = None
    if layout.sprite_mode == 2 and (combined := colors & COMBINE != 0).any():
        # A line with CC set belongs to the nearest sprite before it without, and needs one.
        order = np.arange(len(lines))
        groups = np.minimum.accumulate(np.where(combined, len(lines), order)[::-1])[::-1]
        bits[np.append(lines, -1)[groups] != lines] = 0

    width = bits.shape[1]
    found = bits.view(np.bool_).ravel().nonzero()[0]
    owners = found // width
    x = (xs.astype(np.intp) - (colors & EARLY_CLOCK) // 4).take(owners) + (found & width - 1)
    if not (inside := x >> 8 == 0).all():
        owners, x = owners[inside], x[inside]
    places = (lines << 8).take(owners) + x
    dot_colors = (colors & 15).take(owners)
    if groups is not None:
        dot_colors = _combine(places, dot_colors, groups.take(owners))
    return Dots(places, dot_colors, numbers.take(owners), rows.take(owners))


def _chosen(vram: FrameVram, band: Band) -> tuple[Ints, Ints, Ints]:
    """Line, number and pattern row of each sprite that a line has room for, from back to front."""
    layout = band.layout
    all_lines = np.arange(band.first, band.stop)[:, None]
    ys = vram.read(layout.sprite_attribute_table + _ENTRIES, all_lines, SPRITE_DEADLINE)
    rows = (scrolled(band.first, band.stop, band.scrolls) - 1).astype(np.uint8)[:, None] - ys
    ended = np.logical_or.accumulate(ys == layout.sprite_terminator, axis=-1)
    found = ((rows < layout.sprite_height) & ~ended).ravel().nonzero()[0]
    limit = layout.sprites_per_line
    crowded = found[limit:] >> 5 == found[:-limit] >> 5
    if crowded.any():
        found = np.concatenate([found[:limit], found[limit:][~crowded]])
    found = found[::-1]
    rows = rows.ravel().take(found) // layout.sprite_scale
    return (found >> 5) + band.first, found & 31, rows.astype(np.intp)


def _combine(places: Ints, colors: Bytes, groups: Ints) -> Bytes:
    """At each place, the OR of the colours of the group in front."""
    front = np.empty(_PLACES, np.int16)
    front[places] = groups
    shown = front.take(places) == groups
    mixed = np.zeros(_PLACES, np.uint8)
    np.bitwise_or.at(mixed, places[shown], colors[shown])
    return mixed.take(places)


def pattern_addresses(layout: ScreenLayout, patterns: Bytes, rows: Ints) -> Ints:
    """For each row of a pattern, the address of its one byte or two."""
    large = layout.sprite_size == 16
    starts = (patterns & (0xFC if large else 0xFF)).astype(np.intp) * 8
    addresses: Ints = (layout.sprite_pattern_table + starts + rows)[:, None] + _HALVES[: 1 + large]
    return addresses


def color_addresses(layout: ScreenLayout, numbers: Ints, rows: Ints) -> Ints:
    return (layout.sprite_color_table + 16 * numbers + rows) & layout.sprite_color_mask


def paint(pixels: Bytes, band: Band, found: Dots, clip: bool) -> None:
    """Put the dots over the background of a band. Of several at one place, the last stays."""
    places, colors = found.places - (band.first << 8), found.colors
    if clip:
        inside = (places >= 0) & (places < len(pixels) << 8)
        places, colors = places[inside], colors[inside]
    flat, mode = pixels.ravel(), band.layout.mode
    if mode == GRAPHIC5:
        flat[2 * places], flat[2 * places + 1] = _INKS.take(colors >> 2), _INKS.take(colors & 3)
    elif band.layout.width == 512:
        flat[2 * places] = flat[2 * places + 1] = _INKS.take(colors)
    else:
        flat[places] = (GRAPHIC7_SPRITE_INKS if band.layout.direct_colors else _INKS).take(colors)
