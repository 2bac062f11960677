"""A font with cells of 8 by 16 pixels on every platform, which notes its text and draws none."""

import pygame
from pygame import Rect, Surface

from msxbench.viewer import paint
from msxbench.viewer.panels.page import PanelPage


class GridFont:
    width, height, size = 8, 16, 12

    def __init__(self):
        self.texts, self.clips = [], {}

    def draw(self, surface, text, x, y, color=paint.TEXT):
        self.texts.append((text, x, y, color))
        self.clips[text] = surface.get_clip()
        return x + len(text) * self.width


def painted(surface, color):
    """The smallest rectangle around the pixels of a colour, or None."""
    parts = pygame.mask.from_threshold(surface, color, (1, 1, 1)).get_bounding_rects()
    return parts[0].unionall(parts) if parts else None


def page_of(columns, height=72):
    """A page whose text starts at (18, 24), and the list of its places to click."""
    spots, area = [], Rect(10, 20, (columns + 2) * 8, height)
    return PanelPage(Surface((800, 200)), area, GridFont(), spots), spots


def show(panel, columns=40, height=72, pointer=(-1, -1)):
    page, spots = page_of(columns, height)
    page.pointer = pointer
    panel.draw(page)
    return page, spots


def rows(page):
    found = {}
    for text, _, y, _ in page.font.texts:
        found[y] = found.get(y, "") + text
    return list(found.values())


def click(spots, x, y):
    """As the window does it: the last place that has the point takes it."""
    place, action = next(spot for spot in spots[::-1] if spot.place.collidepoint(x, y))
    action((x - place.x, y - place.y))
