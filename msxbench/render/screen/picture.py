"""Pictures of what the VDP shows, without the border.

A picture is 192 or 212 lines of 256 pixels, or of 512 if any line is in screen 6, screen 7 or 80
columns. A change in the middle of a frame shows from the nearest start of a line. R#18 moves the
picture within that window, as games use it to scroll. An interlaced screen shows a field at a time.
"""

from itertools import groupby

import numpy as np

from msxbench.hardware.video import Vdp
from msxbench.hardware.video.history import VideoFrame
from msxbench.render.screen import sprites as screen_sprites
from msxbench.render.screen.background import background, text_margin
from msxbench.render.screen.beam import SPRITE_DEADLINE, Band, FrameVram, bands, same_shapes
from msxbench.render.screen.colors import Bytes, border_inks, palette_of, to_rgb


def draw(vdp: Vdp, live: bool = False) -> Bytes:
    """The last finished frame, as an RGB array of shape (height, width, 3).

    With `live`, it is drawn from VRAM and the registers as they are now:

        picture = draw(machine.board.vdp, live=True)
    """
    frame = vdp.present_frame() if live else vdp.last_frame()
    vram = FrameVram(frame)
    all_bands = bands(frame)
    sprite_bands = bands(frame, SPRITE_DEADLINE) if frame.setting_changes else all_bands
    sprites = [(band, screen_sprites.dots(vram, band)) for band in same_shapes(sprite_bands)]

    parts = []
    for band in same_shapes(all_bands):
        part = background(frame, vram, band)
        for source, dots in sprites:
            if dots is None or not band.layout.sprites_enabled:
                continue
            if source.first < band.stop and band.first < source.stop:
                clip = (source.first, source.stop) != (band.first, band.stop)
                screen_sprites.paint(part, band, dots, clip)
        if band.hidden:
            margin = text_margin(band.layout) if band.layout.text else 0
            _fill_border(part[:, : margin + band.hidden * part.shape[1] // 256], band)
        parts.append(part)
    pixels = parts[0]
    if len(parts) > 1:
        width = max(part.shape[1] for part in parts)
        pixels = np.concatenate([p if p.shape[1] == width else p.repeat(2, 1) for p in parts])
    for (shift, _), group in groupby(all_bands, lambda band: (band.shift, band.settings[:8])):
        if shift:
            run = list(group)
            _shift(pixels[run[0].first : run[-1].stop], run[0])
    if frame.drop:
        pixels, all_bands = _drop(pixels, all_bands, frame.drop)
    return _colored(pixels, frame, all_bands)


def _shift(pixels: Bytes, band: Band) -> None:
    """Move lines sideways, in place."""
    shift = band.shift * pixels.shape[1] // 256
    pixels[:] = np.roll(pixels, shift, axis=1)
    _fill_border(pixels[:, :shift] if shift > 0 else pixels[:, shift:], band)


def _drop(pixels: Bytes, all_bands: list[Band], drop: int) -> tuple[Bytes, list[Band]]:
    """Move the picture down, or up, and its bands with it."""
    pixels, lines = np.roll(pixels, drop, axis=0), len(pixels)
    _fill_border(pixels[:drop] if drop > 0 else pixels[drop:], all_bands[0 if drop > 0 else -1])
    edges = [0, *(min(max(band.stop + drop, 0), lines) for band in all_bands[:-1]), lines]
    moved = zip(all_bands, edges, edges[1:], strict=False)
    return pixels, [band._replace(first=first, stop=stop) for band, first, stop in moved]


def _fill_border(pixels: Bytes, band: Band) -> None:
    pixels[:, ::2], pixels[:, 1::2] = border_inks(band.settings, band.layout)


def _colored(pixels: Bytes, frame: VideoFrame, all_bands: list[Band]) -> Bytes:
    parts = []
    for palette, group in groupby(all_bands, lambda b: palette_of(frame, b.settings, b.layout)):
        run = list(group)
        parts.append(to_rgb(pixels[run[0].first : run[-1].stop], palette))
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
