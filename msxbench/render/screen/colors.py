"""Colours. A picture is first drawn in inks, and a palette then says what each ink looks like.

So a change of palette, backdrop or text colour costs no drawing. The levels are openMSX's.
"""

from functools import lru_cache
from typing import cast

import numpy as np
from numpy.typing import NDArray

from msxbench.hardware.video.history import PALETTE, VideoFrame
from msxbench.hardware.video.layout import GRAPHIC5, ScreenLayout

Bytes = NDArray[np.uint8]

# Inks 0 to 15 are the VDP's colours, of which 0 may let the backdrop through. In screen 8, while
# the display is on, an ink is a byte of VRAM instead.
SOLID_0 = 16  # colour 0 itself
BACKDROP = 17
BACKDROP_ODD = 18  # screen 6 has one backdrop colour for even pixels and one for odd
COLOR_0_ODD = 19
TEXT = 20
TEXT_PAPER = 21
BLINK_TEXT = 22
BLINK_PAPER = 23
# A picture with YJK has 16-bit inks. From this one on they are 5 bits each of red, green and blue.
FIRST_RGB = 256

_GAMMA = 1.1
_SATURATION = 0.54
# Y, R-Y and B-Y of each colour, in hundredths, from the TMS9918 data manual.
_TMS_SIGNALS = [
    (0, 47, 47), (0, 47, 47), (53, 7, 20), (67, 17, 27),
    (40, 40, 100), (53, 43, 93), (47, 83, 30), (73, 0, 70),
    (53, 93, 27), (67, 93, 27), (73, 57, 7), (80, 57, 17),
    (47, 13, 23), (53, 73, 67), (80, 47, 47), (100, 47, 47),
]  # fmt: skip


def _corrected(levels: NDArray[np.float64]) -> Bytes:
    return (255 * levels ** (1 / _GAMMA)).astype(np.uint8)


def _tms_colors() -> Bytes:
    y, red, blue = np.array(_TMS_SIGNALS).T / 100
    red, blue = (red - 0.5) * _SATURATION, (blue - 0.5) * _SATURATION
    rgb = np.stack([y + 1.402 * red, y - 0.344 * blue - 0.714 * red, y + 1.722 * blue], axis=1)
    return _corrected(np.round(rgb.clip(0, 1) * 255) / 255)


_TMS_COLORS = _tms_colors()
_V9938_LEVELS = _corrected(np.arange(8) / 7)
_YJK_LEVELS = _corrected(np.arange(32) / 31)
_V9958_LEVELS = _YJK_LEVELS[[0, 4, 9, 13, 18, 22, 27, 31]]
_GRAPHIC7_RGB = np.array([(c >> 2 & 7, c >> 5, (0, 2, 4, 7)[c & 3]) for c in range(256)])
# In screen 8, sprites have 16 fixed colours.
GRAPHIC7_SPRITE_INKS = np.frombuffer(bytes.fromhex("00010c0d60616c6d9d031c1fe0e3fcff"), np.uint8)


def _levels(v9958: bool) -> Bytes:
    return _V9958_LEVELS if v9958 else _V9938_LEVELS


def sixteen_colors(settings: bytes, v9938: bool, v9958: bool) -> Bytes:
    """RGB of colours 0 to 15, from the registers and palette of a `VideoFrame`."""
    if not v9938:
        return _TMS_COLORS
    red_blue, green = np.frombuffer(settings, np.uint8, 32, PALETTE).reshape(16, 2).T
    return _levels(v9958)[np.stack([red_blue >> 4, green, red_blue & 7], axis=1)]


def palette_of(frame: VideoFrame, settings: bytes, layout: ScreenLayout) -> bytes:
    """Red, green and blue of each ink, in a part of a frame."""
    relevant = settings[:13].ljust(PALETTE, b"\0") + settings[PALETTE:]
    return _palette(relevant, layout, frame.v9938, frame.blink, frame.v9958)


@lru_cache(maxsize=512)
def _palette(settings: bytes, layout: ScreenLayout, v9938: bool, blink: bool, v9958: bool) -> bytes:
    if layout.direct_colors:
        colors = _GRAPHIC7_RGB if layout.enabled else _GRAPHIC7_RGB[[settings[7]] * 32]
        return _levels(v9958).take(colors).tobytes()
    text, backdrop = divmod(settings[7], 16)
    even, odd = divmod(backdrop, 4) if layout.mode == GRAPHIC5 else (backdrop, backdrop)
    zero, zero_odd = (even, odd) if layout.transparent else (0, 0)
    blink_text, blink_paper = divmod(settings[12], 16)
    plain = [text or zero, backdrop]
    blinking = [blink_text or blink_paper, blink_paper] if blink else plain
    inks = [zero, *range(1, 16), 0, even, odd, zero_odd, *plain, *blinking]
    return sixteen_colors(settings, v9938, v9958)[inks].tobytes()


def border_inks(settings: bytes, layout: ScreenLayout) -> tuple[int, int]:
    """Of even pixels and of odd ones."""
    if layout.direct_colors and layout.enabled:
        return settings[7], settings[7]
    return BACKDROP, BACKDROP_ODD


def as_array(palette: bytes) -> Bytes:
    return np.frombuffer(palette, np.uint8).reshape(-1, 3)


def to_rgb(inks: Bytes, palette: bytes) -> Bytes:
    if inks.itemsize > 1:
        return _with_all_rgb(palette).take(inks, axis=0)
    if len(inks) < 32:
        return as_array(palette).take(inks, axis=0)
    return _pairs(palette).take(inks.view("<u2"), axis=0).reshape(*inks.shape, 3)


def yjk_inks(data: Bytes, with_palette: bool) -> Bytes:
    """Each byte has its own brightness, and four neighbours share two signed 6-bit hues."""
    fours = data.reshape(-1, 4).astype(np.int32)
    y, low = fours >> 3, fours & 7
    k = ((low[:, 0:1] | low[:, 1:2] << 3) ^ 32) - 32
    j = ((low[:, 2:3] | low[:, 3:4] << 3) ^ 32) - 32
    red, green = np.clip(y + j, 0, 31), np.clip(y + k, 0, 31)
    blue = np.clip((5 * y - 2 * j - k + 2) // 4, 0, 31)  # the chip rounds, unlike its data sheet
    inks = FIRST_RGB + (red << 10 | green << 5 | blue)
    if with_palette:
        inks = np.where(y & 1, y >> 1, inks)
    return cast(Bytes, inks.astype(np.uint16).reshape(data.shape))


@lru_cache(maxsize=4)
def _with_all_rgb(palette: bytes) -> Bytes:
    numbers = np.arange(1 << 15)
    rgb = _YJK_LEVELS[np.stack([numbers >> 10, numbers >> 5 & 31, numbers & 31], axis=1)]
    return np.concatenate([as_array(palette.ljust(3 * FIRST_RGB, b"\0")), rgb])


@lru_cache(maxsize=16)
def _pairs(palette: bytes) -> Bytes:
    """The colours of two inks at once, which halves the time of a whole picture."""
    colors = as_array(palette)
    pairs = np.zeros((len(colors), 256, 2, 3), np.uint8)
    pairs[:, : len(colors), 0] = colors
    pairs[:, : len(colors), 1] = colors[:, None]
    return pairs.reshape(-1, 6)
