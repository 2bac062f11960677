"""Where text and shapes are drawn, worked out for a font with cells of 8 by 16 pixels."""

from types import SimpleNamespace
from unittest.mock import Mock

import pygame
import pytest
from pygame import Rect, Surface

from msxbench.viewer import overlays, paint
from msxbench.viewer.paint import BLUE, DIM, EDGE, GREEN, RED, TEXT, YELLOW
from msxbench.viewer.panels import layout, memory
from msxbench.viewer.panels.code import colored
from msxbench.viewer.panels.page import Panel
from tests.viewer.grid import GridFont, page_of, painted


@pytest.fixture
def font(monkeypatch):
    """Its `asked` has the size, the least and the most that it was asked for with."""
    font = GridFont()
    font.asked = Mock(return_value=font)
    monkeypatch.setattr(paint, "font_near", font.asked)
    return font


def test_a_page_has_margins_and_drops_the_rows_that_do_not_fit():
    page, spots = page_of(20, 36)
    assert (page.columns, page.rows, page.rest) == (20, 2, (18, 24, 160, 28))
    rows = [page.row([(word, RED), ("!", DIM)], print, BLUE) for word in ("a", "bc", "d")]
    assert rows == [(10, y, 176, 16) for y in (24, 40, 56)]
    assert [text[:3] for text in page.font.texts] == [
        ("a", 18, 24), ("!", 26, 24), ("bc", 18, 40), ("!", 34, 40),
    ]  # fmt: skip
    assert [spot.place for spot in spots] == rows[:2]
    assert painted(page.surface, BLUE) == (10, 24, 176, 32)
    assert page.cells(rows[1], 3, 2) == (42, 40, 16, 16)
    page.outline(Rect(30, 30, 5, 5))
    assert painted(page.surface, YELLOW) == (29, 29, 7, 7)
    assert page.surface.get_at((30, 30))[:3] == BLUE
    tiny, _ = page_of(0, 4)
    assert (tiny.rows, tiny.rest.size) == (1, (1, 1))


@pytest.mark.parametrize(
    ("count", "scroll", "shown", "bar"),
    [
        (4, 1, range(4), None),
        (8, -1, range(4), (182, 20, 3, 36)),
        (8, 2, range(2, 6), (182, 38, 3, 36)),
        (100, 500, range(96, 100), (182, 76, 3, 16)),
    ],
)
def test_the_scroll_bar(count, scroll, shown, bar):
    (page, _), panel = page_of(20), Panel(None)
    panel.scroll(scroll)
    assert panel.visible(page, count) == shown
    assert painted(page.surface, EDGE) == bar


@pytest.mark.parametrize(
    ("columns", "across", "has_text"),
    [(70, 16, True), (69, 16, False), (52, 16, False), (51, 8, True), (38, 8, True),
     (37, 8, False), (28, 8, False), (27, 4, True), (21, 4, False)],
)  # fmt: skip
def test_memory_shows_as_many_bytes_as_fit(columns, across, has_text):
    data = b"\x1f ~\x7f" * 1025
    view, vram = Mock(memory_at={"vram": 0x102}), Mock(__len__=lambda _: len(data))
    vram.read = lambda start, count: data[start : start + count]
    view.memory_of.return_value = vram
    page, spots = page_of(columns)
    memory.MemoryPanel(view, "vram").draw(page)
    assert page.caption == "0102h"
    assert page.font.texts[:3] == [
        ("0100 ", 18, 24, DIM),
        (" ".join(["1F 20 7E 7F"] * (across // 4)), 58, 24, TEXT),
        ("  " + ". ~." * (across // 4) if has_text else "", 50 + 24 * across, 24, DIM),
    ]
    assert painted(page.surface, YELLOW) == (105, 23, 18, 18)
    assert spots[1].place == (58, 40, 24 * across - 8, 16)
    spots[1].action((72, 0))
    assert view.memory_at["vram"] == 0x103 + across
    assert view.ask.call_args.args[0] == f"VRAM {0x103 + across:04X}h"


@pytest.mark.parametrize(
    ("load", "color", "height"),
    [(0, GREEN, 1), (0.8, GREEN, 80), (0.81, YELLOW, 81), (0.98, YELLOW, 98), (0.99, RED, 99)],
)
def test_a_bar_of_load(load, color, height):
    session = SimpleNamespace(loads=Mock(return_value=[load] * 3), machine=Mock(frame=50))
    view, (page, spots) = SimpleNamespace(session=session), page_of(20, 108)
    memory.LoadPanel(view).draw(page)
    session.loads.assert_called_once_with(80)
    assert painted(page.surface, color) == (172, 124 - height, 6, height)
    assert [y for y in range(200) if page.surface.get_at((18, y))[:3] == paint.RAISED] == [
        24, 73, 123,
    ]  # fmt: skip
    spots[0].action((4, 0))
    assert view.wanted_frame == 49


@pytest.mark.parametrize(
    ("size", "areas"),
    [
        ((1200, 608), [(0, 0, 450, 352), (0, 356, 450, 172), (0, 532, 450, 76),
                       (454, 0, 442, 322), (454, 326, 442, 122), (900, 0, 300, 128),
                       (900, 132, 300, 113), (900, 249, 300, 199), (454, 452, 746, 156)]),
        ((704, 600), [(0, 0, 309, 255), (0, 259, 309, 341), (313, 0, 391, 348),
                      (313, 352, 391, 248)]),
        ((703, 600), [(0, 0, 703, 240), (0, 244, 703, 178), (0, 426, 703, 174)]),
    ],
)  # fmt: skip
def test_the_three_layouts(size, areas):
    assert [place.area for place in layout.arrange(Rect((0, 0), size), GridFont(), 192)] == areas


@pytest.mark.parametrize("size", [(1199, 608), (1200, 607)])
def test_the_largest_layout_needs_150_columns_and_38_rows(size):
    assert len(layout.arrange(Rect((0, 0), size), GridFont(), 192)) == 4


@pytest.mark.parametrize(
    ("bottom", "card"), [(True, (8, 368, 32, 24)), (False, (600 - 40, 8, 32, 24))]
)
def test_a_notice_is_on_a_card_in_a_corner(font, bottom, card):
    surface = Surface((600, 400))
    overlays.draw_notice(surface, surface.get_rect(), "hi", RED, bottom)
    assert painted(surface, EDGE) == card
    assert painted(surface, paint.PANEL) == Rect(card).inflate(-2, -2)
    assert font.texts == [("hi", card[0] + 8, card[1] + 4, RED)]
    font.asked.assert_called_once_with(pytest.approx(400 / 24 / 1.38), 11, 18)


@pytest.mark.parametrize(("lines", "last"), [(4, "x" * 20), (5, "… the rest is in the terminal")])
def test_an_error_takes_at_most_half_the_height(font, lines, last):
    surface = Surface((192, 144))
    text = "\n".join(["first", "^", "an error: b", "x" * 30, "more"][:lines])
    assert overlays.draw_error(surface, surface.get_rect(), text).midbottom == (96, 136)
    assert [(text, y, color) for text, _, y, color in font.texts] == [
        ("first".ljust(20), 68, RED),
        ("^", 84, YELLOW),
        ("an error: b", 100, RED),
        (last, 116, TEXT if lines == 4 else DIM),
    ]
    font.asked.assert_called_once_with(pytest.approx(192 / 90 / 0.62), 11, 16)


@pytest.mark.parametrize(
    ("size", "first", "second", "wanted"),
    [((400, 600), (32, 260), (32, 308), 400 / 47 / 0.62),
     ((1000, 60), (160, 14), (504, 14), 60 / 4 / 1.38)],
)  # fmt: skip
def test_help_has_one_column_or_two_over_a_dimmed_picture(font, size, first, second, wanted):
    surface = Surface(size)
    surface.fill("white")
    overlays.draw_help(surface, [("A", [("F1", "one")]), ("B", [("F2", "two")])])
    x, y = first
    assert font.texts[:4] == [
        ("A", x, y, BLUE), ("F1", x, y + 16, YELLOW), ("one", x + 104, y + 16, TEXT),
        ("B", *second, BLUE),
    ]  # fmt: skip
    assert surface.get_at((0, 0))[:3] == (90, 90, 90)
    font.asked.assert_called_once_with(pytest.approx(wanted), 8, 20)


@pytest.mark.parametrize(("path", "size", "width"), [("a.ttf", 20, 9), (None, 25, 10)])
def test_a_font_has_cells_and_cuts_text_at_the_edge(monkeypatch, path, size, width):
    glyph = Surface((40, 21))
    face = Mock(size=lambda _: (9, 21), get_height=lambda: 21, render=Mock(return_value=glyph))
    glyph.fill(RED)
    monkeypatch.setattr(pygame.font, "match_font", lambda _: path)
    monkeypatch.setattr(pygame.font, "Font", Mock(return_value=face))
    font, surface = paint.Font(20), Surface((5 + 3 * width, 40))
    pygame.font.Font.assert_called_once_with(path, size)
    assert (font.width, font.height) == (width, 27)
    assert font.draw(surface, "a\udc80cd", 5, 2) == 5 + 4 * width
    font.draw(surface, "x z", 5, 2)
    assert [call.args[0][0] for call in face.render.call_args_list] == list("a·…xz")
    assert painted(surface, RED) == (5, 5, 2 * width + 9, 21)


def test_long_text_is_cut():
    assert paint.wrapped("abcd efg " * 5, 1) == ["abcd efg"] * 3 + ["abcd…"]
    assert colored("x" * 1001) == [("x" * 1000, YELLOW)]
    assert colored(" ld a")[1:] == [("ld", BLUE), (" ", TEXT), ("a", TEXT)]
