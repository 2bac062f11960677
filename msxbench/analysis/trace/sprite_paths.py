"""The sprite table frame by frame: as text, and as a picture of where the sprites went."""

import colorsys
from dataclasses import dataclass
from math import dist

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from msxbench.hardware.video import Sprite
from msxbench.machine import Machine
from msxbench.render.screen.parts import colors, sprite_images

HEADING = "  frame sprite    x    y pattern color\n"
SCALE = 4  # the picture's pixels to one of the MSX's
SMOOTHING = 2  # and the pixels that are drawn to one of those
LARGEST_STEP = 20  # pixels in a frame; further is another thing
OTHER_COLOR = 10  # pixels that a change of colour counts as
LONGEST_GAP = 4  # frames; games let sprites take turns on a crowded line
GHOST_SPACING = 36  # pixels of path between two faint copies of the sprite

Point = tuple[float, float]


def table_lines(frame: int, sprites: list[Sprite]) -> str:
    return "".join(
        f"{frame:7} {number:6} {sprite.x:4} {sprite.y:4} {sprite.pattern:7} {sprite.color:5}\n"
        for number, sprite in enumerate(sprites)
        if sprite.visible
    )


@dataclass
class _Track:
    place: Point
    color: int
    frame: int
    speed: Point = (0, 0)
    since_ghost: float = GHOST_SPACING / 2

    def cost(self, place: Point, color: int, frame: int) -> float:
        age = frame - self.frame
        expected = self.place[0] + self.speed[0] * age, self.place[1] + self.speed[1] * age
        return dist(expected, place) + (OTHER_COLOR if color != self.color else 0) + age


class SpritePaths:
    """Call `add()` after each frame. Games hand out sprite numbers afresh all the time, so a path
    goes on with the sprite that is nearest to where it was heading.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine, self._vdp = machine, machine.board.vdp
        self._tracks: list[_Track] = []
        self._unit = SCALE * SMOOTHING
        self._lines = Image.new("RGBA", (256 * self._unit, 212 * self._unit))
        self._pen = ImageDraw.Draw(self._lines)
        self._ghosts = Image.new("RGBA", (256, 212))

    def add(self) -> None:
        layout, frame = self._vdp.layout, self._machine.frame
        half = layout.sprite_size * layout.sprite_scale / 2
        sprites, images = self._machine.sprites, sprite_images(self._vdp)
        shown = [
            n for n, sprite in enumerate(sprites) if sprite.visible and images[n, ..., 3].any()
        ]
        places = {n: (sprites[n].x + half, sprites[n].y + half) for n in shown}
        tracks = [track for track in self._tracks if frame - track.frame <= LONGEST_GAP]
        matches = sorted(
            (track.cost(places[number], sprites[number].color, frame), index, number)
            for index, track in enumerate(tracks)
            for number in shown
        )
        for cost, index, number in matches:
            if cost <= LARGEST_STEP and tracks[index].frame < frame and number in places:
                self._extend(tracks[index], places.pop(number), sprites[number], images[number])
        self._tracks = tracks + [_Track(at, sprites[n].color, frame) for n, at in places.items()]

    def _extend(
        self, track: _Track, place: Point, sprite: Sprite, image: NDArray[np.uint8]
    ) -> None:
        age, start = self._machine.frame - track.frame, track.place
        track.speed = (place[0] - start[0]) / age, (place[1] - start[1]) / age
        track.place, track.color, track.frame = place, sprite.color, self._machine.frame
        if place == start:
            return
        unit, ink = self._unit, _bright(colors(self._vdp)[sprite.color])
        x, y = place[0] * unit, place[1] * unit
        self._pen.line((start[0] * unit, start[1] * unit, x, y), (*ink, 170), unit * 3 // 8)
        radius = unit * 0.45
        self._pen.ellipse((x - radius, y - radius, x + radius, y + radius), (*ink, 255))
        track.since_ghost += dist(start, place)
        if track.since_ghost >= GHOST_SPACING:
            track.since_ghost = 0
            self._stamp(self._ghosts, sprite, image, opacity=0.4)

    def _stamp(
        self, canvas: Image.Image, sprite: Sprite, image: NDArray[np.uint8], opacity: float
    ) -> None:
        scale = self._vdp.layout.sprite_scale
        pixels = image.repeat(scale, 0).repeat(scale, 1)
        faded = (pixels * (1, 1, 1, opacity)).astype(np.uint8)
        canvas.paste(Image.fromarray(faded), (sprite.x, sprite.y), Image.fromarray(pixels[..., 3]))

    def picture(self) -> NDArray[np.uint8]:
        """RGB: the paths, with a dot for each frame, over the last frame dimmed."""
        screen = self._machine.screen()
        size = 256 * SCALE, len(screen) * SCALE
        dimmed = (screen * 0.22 + (10, 12, 20)).astype(np.uint8)
        picture = Image.fromarray(dimmed).resize(size, Image.Resampling.NEAREST).convert("RGBA")
        last = Image.new("RGBA", self._ghosts.size)
        for sprite, image in zip(
            self._machine.sprites[::-1], sprite_images(self._vdp)[::-1], strict=True
        ):
            if sprite.visible:
                self._stamp(last, sprite, image, opacity=1)
        whole = 256 * SCALE, 212 * SCALE
        for layer in (self._ghosts, self._lines, last):
            is_smooth = layer is self._lines
            how = Image.Resampling.LANCZOS if is_smooth else Image.Resampling.NEAREST
            picture.alpha_composite(layer.resize(whole, how))
        return np.asarray(picture.convert("RGB"))


def _bright(color: NDArray[np.uint8]) -> tuple[int, int, int]:
    """The colour, light enough to show on the dimmed screen."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*(color / 255))
    red, green, blue = colorsys.hls_to_rgb(hue, max(lightness, 0.62), saturation)
    return round(red * 255), round(green * 255), round(blue * 255)
