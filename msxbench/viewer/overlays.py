"""What is drawn over a window: its keys, short notices, and errors."""

from collections.abc import Sequence

import pygame
from pygame import Rect, Surface

from msxbench.viewer import paint

Section = tuple[str, Sequence[tuple[str, str]]]

_ODD_KEYS = [
    ("Left Alt", "GRAPH"),
    ("Right Alt", "CODE, KANA"),
    ("End, PgUp", "SELECT"),
    ("PgDn, Pause", "STOP"),
    ("Gamepads", "joysticks 1 and 2"),
]
MSX_KEYS: Section = ("MSX keys that a PC lacks", _ODD_KEYS)
_KEY_COLUMNS, _COLUMNS = 13, 43


def draw_help(surface: Surface, sections: Sequence[Section]) -> None:
    """In one column or two, whichever gives the larger letters."""
    area = surface.get_rect()
    surface.fill((90, 90, 90), special_flags=pygame.BLEND_RGB_MULT)
    splits = [[sections], *([sections[:at], sections[at:]] for at in range(1, len(sections)))]

    def rows(columns: Sequence[Sequence[Section]]) -> int:
        return max(sum(len(keys) + 2 for _, keys in column) for column in columns)

    def size_for(columns: Sequence[Sequence[Section]]) -> float:
        return min(paint.size_to_fit(area, len(columns) * _COLUMNS + 4, rows(columns) + 1), 20)

    columns = max(splits, key=size_for)
    font = paint.font_near(size_for(columns), 8, 20)
    card = Rect(0, 0, (len(columns) * _COLUMNS + 3) * font.width, rows(columns) * font.height)
    card = card.move_to(center=area.center).clamp(area)
    paint.draw_card(surface, card)
    for number, column in enumerate(columns):
        x, y = card.x + (2 + number * _COLUMNS) * font.width, card.y + font.height // 2
        for title, keys in column:
            font.draw(surface, title, x, y, paint.BLUE)
            for key, meaning in keys:
                y += font.height
                font.draw(surface, key, x, y, paint.YELLOW)
                font.draw(surface, meaning, x + _KEY_COLUMNS * font.width, y)
            y += 2 * font.height


def draw_notice(surface: Surface, area: Rect, text: str, color: paint.Color, bottom: bool) -> None:
    font = paint.font_near(paint.size_to_fit(area, 72, 24), 11, 18)
    inner = area.inflate(-font.height, -font.height)
    lines = [(line, color) for line in paint.wrapped(text, _columns(inner, font))]
    anchor = {"bottomleft": inner.bottomleft} if bottom else {"topright": inner.topright}
    paint.draw_message(surface, font, lines, paint.EDGE, **anchor)


def draw_error(surface: Surface, area: Rect, text: str) -> Rect:
    """The top of an error, over at most half of the area. The terminal has all of it."""
    font = paint.font_near(paint.size_to_fit(area, 90, 30), 11, 16)
    inner = area.inflate(-font.height, -font.height)
    columns, rows = _columns(inner, font), max(inner.height // 2 // font.height, 3)
    lines: list[tuple[str, paint.Color]] = []
    for line in text.splitlines()[:rows]:
        if "error: " in line or not lines:
            lines += [(part, paint.RED) for part in paint.wrapped(line, columns)]
        else:
            caret = set(line) - {" "} == {"^"}
            lines.append((line[:columns], paint.YELLOW if caret else paint.TEXT))
    if len(lines) > rows or len(text.splitlines()) > rows:
        lines[rows - 1 :] = [("… the rest is in the terminal", paint.DIM)]
    lines[0] = lines[0][0].ljust(columns), lines[0][1]
    return paint.draw_message(surface, font, lines, paint.RED, midbottom=inner.midbottom)


def _columns(area: Rect, font: paint.Font) -> int:
    return max(area.width // font.width - 2, 8)
