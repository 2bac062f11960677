"""Where text and panels go, worked out for a font with cells of 8 by 16 pixels."""

from unittest.mock import Mock

import pytest
from pygame import Rect

from msxbench.viewer import paint
from msxbench.viewer.paint import (
    BLUE,
    DIM,
    EDGE,
    RED,
    TEXT,
    YELLOW,
)
from msxbench.viewer.panels import layout
from msxbench.viewer.panels.page import Panel
from tests.viewer.grid import GridFont, page_of, painted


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


def test_a_page_with_no_room_still_has_one_row_on_show():
    assert Panel(None).visible(page_of(20)[0], 5, 0) == range(1)


def test_a_row_that_is_cut_off_shows_whole_under_the_mouse():
    for text, pointer, tip in ("abc", 24, ""), ("abcd", 24, "<abcd"), ("abcd", 40, ""):
        page, _ = page_of(3)
        page.pointer = 10, pointer
        page.row([("<", DIM), (text, TEXT)])
        assert page.tip == tip


def test_a_text_that_ends_at_the_edge_is_made_too_long_if_more_follows():
    for runs, first in (["abc", "d"], "abc "), (["abc", ""], "abc"), (["ab", "d"], "ab"):
        page, _ = page_of(20)
        page.write([(text, TEXT) for text in runs], 800 - 24, 0)
        assert page.font.texts[0][0] == first


def test_a_hint_is_wrapped_and_a_place_out_of_sight_takes_no_click():
    page, spots = page_of(8)
    page.hint("one two three")
    page.on_click(Rect(0, 0, 10, 10), print)
    assert (page.font.texts, spots) == ([("one two", 18, 24, DIM), ("three", 18, 40, DIM)], [])


def test_a_picture_fills_the_page_in_a_frame(monkeypatch):
    monkeypatch.setattr(paint, "draw_scaled", Mock())
    page, picture = page_of(48, 108)[0], [0] * 64
    assert page.picture(picture) == (18, 26, 384, 96)
    paint.draw_scaled.assert_called_once_with(page.surface, picture, (18, 26, 384, 96))
    assert painted(page.surface, EDGE) == (17, 25, 386, 98)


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
