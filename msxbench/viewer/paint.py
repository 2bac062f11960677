"""Colours, text and pictures, for all the windows."""

import warnings
from collections.abc import Sequence
from functools import cache, lru_cache
from textwrap import wrap

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect, Surface

Color = tuple[int, int, int]
Picture = NDArray[np.uint8]

BACKDROP: Color = (17, 19, 24)
PANEL: Color = (27, 30, 38)
RAISED: Color = (40, 45, 57)
EDGE: Color = (62, 69, 87)
DIM: Color = (133, 142, 163)
CYCLES: Color = (96, 150, 150)
TEXT: Color = (219, 223, 232)
BLUE: Color = (110, 175, 255)
GREEN: Color = (134, 208, 140)
YELLOW: Color = (240, 200, 105)
RED: Color = (255, 112, 112)
VIOLET: Color = (200, 155, 245)

_FACES = "dejavusansmono,menlo,consolas,liberationmono,notosansmono,ubuntumono,couriernew"


class Font:
    """Text on a grid of cells, so that columns line up even if there is no fixed-width face."""

    def __init__(self, size: int) -> None:
        self.size = size
        with warnings.catch_warnings(action="ignore"):  # that the system cannot list its fonts
            path = pygame.font.match_font(_FACES)
        # pygame shrinks its own face, which is the last resort, to two thirds.
        self._face = pygame.font.Font(path, size if path else size * 5 // 4)
        self.width = self._face.size("0")[0] + (0 if path else 1)
        self.height = round(size * 1.35)
        self._glyph = cache(self._render_glyph)
        self._line = lru_cache(maxsize=2048)(self._render_line)

    def draw(self, surface: Surface, text: str, x: int, y: int, color: Color = TEXT) -> int:
        """Draw one line, cut off at the clipping area, and return the x at which it ends."""
        room = max((surface.get_clip().right - x) // self.width, 0)
        if room:
            shown = text if len(text) <= room else text[: room - 1] + "…"
            surface.blit(self._line(shown, color), (x, y))
        return x + len(text) * self.width

    def _render_glyph(self, character: str, color: Color) -> Surface:
        # Sources in other encodings carry their bytes as surrogates, which SDL refuses.
        character = character if character.isprintable() else "·"
        # SDL lowers a text that has a tall letter in it, so each is rendered beside the same ones.
        image = self._face.render(character + "  ijl", True, color)
        return image.subsurface((0, 0, self._face.size(character)[0], image.height))

    def _render_line(self, text: str, color: Color) -> Surface:
        line = Surface((len(text) * self.width + 2, self.height), pygame.SRCALPHA)
        top = (self.height - self._face.get_height()) // 2
        for column, character in enumerate(text):
            if character != " ":
                glyph = self._glyph(character, color)
                margin = max((self.width - glyph.width) // 2, -column)
                line.blit(glyph, (column * self.width + margin, top))
        return line


@cache
def font_of(size: int) -> Font:
    return Font(size)


def size_to_fit(area: Rect, columns: int, rows: int) -> float:
    """The size of the font in which so many cells fill the area one way or the other."""
    return min(area.width / columns / 0.62, area.height / rows / 1.38)


def font_near(size: float, least: int, most: int) -> Font:
    return font_of(min(max(int(size), least), most))


def wrapped(text: str, columns: int, most_lines: int = 4) -> list[str]:
    return wrap(text, max(columns, 8), max_lines=most_lines, placeholder="…")


def fitted(size: tuple[int, int], area: Rect, least_use: float = 0.8) -> Rect:
    """`size` scaled up in the middle of `area`; by a whole number, unless that wastes much."""
    scale = min(area.width / size[0], area.height / size[1])
    if int(scale) >= least_use * scale:
        scale = int(scale)
    width, height = max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)
    return Rect(0, 0, width, height).move_to(center=area.center)


def draw_scaled(surface: Surface, picture: Picture, place: Rect) -> None:
    height, width, channels = picture.shape
    if channels == 4:
        image = pygame.image.frombuffer(picture.tobytes(), (width, height), "RGBA").convert_alpha()
    else:
        image = pygame.image.frombuffer(picture.tobytes(), (width, height), "RGB").convert()
    if place.width % image.width:
        # Columns of uneven width would make thin strokes come and go.
        if (times := place.width // image.width) > 1:
            image = pygame.transform.scale(image, (image.width * times, image.height))
        image = pygame.transform.smoothscale(image, (place.width, image.height))
    surface.blit(pygame.transform.scale(image, place.size), place)


def draw_card(surface: Surface, place: Rect, edge: Color = EDGE) -> None:
    pygame.draw.rect(surface, PANEL, place, border_radius=6)
    pygame.draw.rect(surface, edge, place, 1, border_radius=6)


def draw_message(
    surface: Surface,
    font: Font,
    lines: Sequence[tuple[str, Color]],
    edge: Color,
    **anchor: tuple[int, int],
) -> Rect:
    """Lines on a card that is just large enough, placed as by `Rect.move_to`, in sight."""
    margin = font.width
    width = max(len(text) for text, _ in lines) * font.width
    place = Rect(0, 0, width + 2 * margin, len(lines) * font.height + margin).move_to(**anchor)
    place.clamp_ip(surface.get_rect())
    draw_card(surface, place, edge)
    for row, (text, color) in enumerate(lines):
        font.draw(surface, text, place.x + margin, place.y + margin // 2 + row * font.height, color)
    return place
