"""What a panel is, and the area that it draws on."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pygame
from pygame import Rect, Surface

from msxbench.machine import Machine
from msxbench.viewer import paint
from msxbench.viewer.paint import Color, Font
from msxbench.viewer.panels.view import View

Point = tuple[int, int]
Runs = Sequence[tuple[str, Color]]

NOWHERE: Point = (-1, -1)
SELECTED: Color = (44, 56, 82)
PRESENT: Color = (74, 66, 34)


class Spot(NamedTuple):
    """A place that can be clicked. The action is told where, from the place's corner."""

    place: Rect
    action: Callable[[Point], object]


class PanelPage:
    """Rows of text from the top down, and pictures. Nothing is drawn outside its area."""

    def __init__(self, surface: Surface, area: Rect, font: Font, spots: list[Spot]) -> None:
        self.surface, self.area, self.font, self._spots = surface, area, font, spots
        self.left = area.x + font.width
        self.y = area.y + font.height // 4
        self.columns = area.width // font.width - 2
        self.rows = max((area.bottom - self.y) // font.height, 1)
        self.pointer = NOWHERE  # where the mouse is
        self.tip = ""  # shown beside it
        self.caption = ""  # shown at the right of the panel's tabs

    @property
    def rest(self) -> Rect:
        """What is left below the rows so far, within the margins."""
        height = self.area.bottom - self.y - self.font.height // 4
        return Rect(self.left, self.y, max(self.columns * self.font.width, 1), max(height, 1))

    def row(
        self, runs: Runs, action: Callable[[], object] | None = None, fill: Color | None = None
    ) -> Rect:
        place = Rect(self.area.x, self.y, self.area.width, self.font.height)
        self.y += place.height
        if place.bottom <= self.area.bottom:
            if fill:
                self.surface.fill(fill, place)
            if self.write(runs, self.left, place.y) > place.right:
                self.on_hover(place, "".join(text for text, _ in runs))
            if action:
                self.on_click(place, action)
        return place

    def write(self, runs: Runs, x: int, y: int) -> int:
        edge = self.surface.get_clip().right
        for number, (text, color) in enumerate(runs, 1):
            is_at_edge = len(text) == (edge - x) // self.font.width
            if is_at_edge and any(later for later, _ in runs[number:]):
                text += " "  # so that it is cut, and shows that more follows
            x = self.font.draw(self.surface, text, x, y, color)
        return x

    def hint(self, text: str) -> None:
        """What an empty panel says."""
        for line in paint.wrapped(text, self.columns):
            self.row([(line, paint.DIM)])

    def cells(self, row: Rect, column: int, count: int) -> Rect:
        width = self.font.width
        return Rect(self.left + column * width, row.y, count * width, row.height)

    def on_click(self, place: Rect, action: Callable[[], object]) -> None:
        self.on_click_at(place, lambda _: action())

    def on_click_at(self, place: Rect, action: Callable[[Point], object]) -> None:
        if place.colliderect(self.area):
            self._spots.append(Spot(place, action))

    def on_hover(self, place: Rect, tip: str) -> None:
        if place.collidepoint(self.pointer):
            self.tip = tip

    def picture(self, picture: paint.Picture) -> Rect:
        """Draw a picture of the MSX as large as fits, in a frame, and return where it is."""
        place = paint.fitted((256, len(picture)), self.rest, least_use=0.95)
        paint.draw_scaled(self.surface, picture, place)
        self.outline(place, paint.EDGE)
        return place

    def outline(self, place: Rect, color: Color = paint.YELLOW) -> None:
        pygame.draw.rect(self.surface, color, place.inflate(2, 2), 1)


class Panel:
    title: str

    def __init__(self, view: View) -> None:
        self.view = view
        self.top = 0  # the first row on show

    @property
    def machine(self) -> Machine:
        return self.view.session.machine

    def draw(self, page: PanelPage) -> None:
        raise NotImplementedError

    def scroll(self, rows: int) -> None:
        self.top += rows

    def scroll_sideways(self, columns: int) -> None:
        """Only the source does."""

    def visible(self, page: PanelPage, count: int, rows: int | None = None) -> range:
        """Those of `count` rows that are on show. If that is not all, it draws a scroll bar."""
        rows = max(page.rows if rows is None else rows, 1)
        self.top = max(min(self.top, count - rows), 0)
        if count > rows:
            area = page.area
            height = max(area.height * rows // count, page.font.height)
            y = area.y + (area.height - height) * self.top // (count - rows)
            page.surface.fill(paint.EDGE, (area.right - 4, y, 3, height))
        return range(self.top, min(self.top + rows, count))
