"""Text, pictures and overlays. Most are worked out for cells of 8 by 16 pixels."""

from unittest.mock import Mock

import numpy as np
import pygame
import pytest
from pygame import Rect, Surface

from msxbench.viewer import overlays, paint
from msxbench.viewer.paint import (
    BLUE,
    DIM,
    EDGE,
    PANEL,
    RED,
    TEXT,
    YELLOW,
)
from msxbench.viewer.panels.code import colored
from tests.viewer.grid import GridFont, painted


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


def test_the_sizes_of_overlays_have_their_limits(font):
    overlays.draw_help(surface := Surface((2000, 400)), [("A", []), ("B", [])])
    font.asked.assert_called_once_with(20, 8, 20)
    assert painted(surface, EDGE) == (816, 168, 46 * 8, 4 * 16)  # one column, as two are no larger
    font.texts.clear()
    overlays.draw_error(surface, Rect(0, 0, 40, 40), "a\n" + "b" * 9 + "\nc\nd")
    assert [text for text, *_ in font.texts] == [
        "a       ",
        "b" * 8,
        "… the rest is in the terminal",
    ]
    overlays.draw_notice(surface, Rect(0, 0, 360, 900), "hi", RED, True)
    font.asked.assert_called_with(pytest.approx(360 / 72 / 0.62), 11, 18)


def test_a_message_stays_in_sight_on_a_card_with_round_corners():
    surface, round_card = Surface((100, 50)), Surface((100, 50))
    card = paint.draw_message(surface, GridFont(), [("ab", TEXT)], RED, topleft=(90, 40))
    assert card == (68, 26, 32, 24)
    pygame.draw.rect(round_card, PANEL, card, border_radius=6)
    pygame.draw.rect(round_card, RED, card, 1, border_radius=6)
    assert surface.get_buffer().raw == round_card.get_buffer().raw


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


def test_a_letter_stands_in_the_middle_of_its_cell_and_a_wide_one_is_not_cut(monkeypatch):
    glyph = Surface((40, 27))
    glyph.fill(RED)
    face = Mock(size=lambda text: ({"i": 3, "W": 13}.get(text, 9), 27), get_height=lambda: 27)
    face.render.return_value = glyph
    monkeypatch.setattr(pygame.font, "match_font", lambda _: "a.ttf")
    monkeypatch.setattr(pygame.font, "Font", Mock(return_value=face))
    font = paint.Font(20)
    for text, x, place in [
        ("i", 0, (3, 0, 3, 27)), ("W", 0, (0, 0, 11, 27)), ("  W", 0, (16, 0, 13, 27)),
        ("i", 92, None), ("i", 120, None),
    ]:  # fmt: skip
        font.draw(surface := Surface((100, 40)), text, x, 0, BLUE)
        assert painted(surface, RED) == place
    face.render.assert_called_with("W  ijl", True, BLUE)


def test_a_font_is_the_nearest_size_within_limits(monkeypatch):
    monkeypatch.setattr(paint, "font_of", lambda size: size)
    assert [paint.font_near(size, 8, 20) for size in (3, 12.9, 99)] == [8, 12, 20]


def test_long_text_is_cut():
    assert paint.wrapped("abcd efg " * 5, 1) == ["abcd efg"] * 3 + ["abcd…"]
    assert colored("x" * 1001) == [("x" * 1000, YELLOW)]
    assert colored(" ld a")[1:] == [("ld", BLUE), (" ", TEXT), ("a", TEXT)]


@pytest.mark.parametrize(
    ("area", "place"),
    [
        ((512, 900), (0, 258, 512, 384)),
        ((600, 420), (44, 18, 512, 384)),
        ((640, 480), (64, 48, 512, 384)),
        ((644, 483), (0, 0, 644, 483)),
        ((0, 0), (0, 0, 1, 1)),
    ],
)
def test_a_picture_is_scaled_by_a_whole_number_unless_that_wastes_over_a_fifth(area, place):
    assert paint.fitted((256, 192), Rect((0, 0), area)) == place


def test_columns_are_blended_only_if_they_cannot_be_equally_wide(unseen_display):
    def drawn(pixels, width):
        surface = pygame.display.set_mode((width + 1, 2))
        surface.fill((9, 9, 9))
        paint.draw_scaled(surface, np.array([pixels], np.uint8), Rect(1, 0, width, 2))
        return [surface.get_at((x, 1)).r for x in range(1, width + 1)]

    stripes = [[0, 0, 0], [200, 0, 0]] * 2
    assert drawn(stripes, 8) == [0, 0, 200, 200] * 2
    assert drawn([[200, 0, 0, 255], [200, 0, 0, 0]], 4) == [200, 200, 9, 9]
    blended = drawn(stripes, 9)
    assert (blended[0], blended[1], max(blended)) == (0, 0, pytest.approx(200, abs=3))
    assert any(20 < red < 180 for red in blended)
