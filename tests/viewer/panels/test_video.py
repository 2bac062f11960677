"""The picture and the VDP's tables, of a made-up machine."""

from unittest.mock import Mock

import numpy as np
import pytest
from pygame import Rect

from msxbench.hardware.video import Sprite
from msxbench.render.screen.parts import PixelSource
from msxbench.viewer import paint
from msxbench.viewer.paint import (
    BACKDROP,
    DIM,
    EDGE,
    TEXT,
    YELLOW,
)
from msxbench.viewer.panels import video
from msxbench.viewer.panels.page import SELECTED
from msxbench.viewer.panels.view import Byte
from tests.viewer.grid import click, page_of, painted, rows, show


def test_trails_fade_with_age_and_stay_inside_the_picture(view, vdp):
    def at(x, y):
        return [Sprite(x - 4, y - 4, 0, 1, True)]

    view.session.machine.frame = 200
    outside = at(-1, 0) + at(0, -1) + at(256, 0) + at(0, 192)
    ages = {180: at(5, 5), 135: at(9, 7), 90: at(0, 0) + outside, 1: at(1, 1), 0: at(6, 6)}
    view.trails = [(200 - age, sprites) for age, sprites in ages.items()]
    video.screen_parts.colors.return_value = np.full((16, 3), 181)  # lightened to 202.7
    picture = np.full((192, 512, 3), 40, np.uint8)
    trails = video.GamePanel(view, None)._with_trails(picture)[..., 0]
    dots = {(x, y): trails[y, x] for y, x in np.argwhere(trails != 40)}
    assert dots == {(0, 0): 121, (2, 1): 201, (18, 7): 80}
    assert picture.max() == 40


def test_the_game_is_the_last_frame_or_live_and_with_trails_or_not(view, vdp, monkeypatch):
    machine, draw_game = view.session.machine, Mock(return_value=Rect(0, 0, 9, 9))
    machine.model, vdp.hz, vdp.screen = "msx2", 50, 5
    monkeypatch.setattr(video, "draw", lambda _, live: f"live: {live}")
    panel = video.GamePanel(view, draw_game)
    panel._with_trails, view.trails = lambda _: "trails", [(1, [])]
    for view.shows_live, view.shows_trails, picture, ending in [
        (False, False, machine.screen(), ""), (True, False, "live: True", ", live"),
        (False, True, "trails", ""),
    ]:  # fmt: skip
        page, _ = show(panel)
        assert draw_game.call_args.args[1:] == (page.area, picture)
        assert page.caption == f"MSX2, 50 Hz, screen 5{ending}"


@pytest.mark.parametrize(
    ("x", "y", "hit"), [(10, 20, 1), (17, 27, 1), (9, 20, None), (18, 20, None), (10, 19, None),
                        (10, 28, None)],
)  # fmt: skip
def test_a_sprite_is_hit_and_outlined_by_its_square(view, vdp, x, y, hit):
    view.session.machine.sprites = [Sprite(10, 20, 0, color, True) for color in (0, 1)]
    panel = video.GamePanel(view, lambda *_: Rect(4, 6, 512, 384))
    show(panel)[1][0].action((2 * x, 2 * y))
    assert view.sprite == hit
    assert [byte.address for byte in view.bytes] == [0x1B05, 0x1B04, 0x1B06, 0x1B07] * bool(hit)
    assert painted(show(panel)[0].surface, YELLOW) == ((23, 45, 18, 18) if hit else None)


def test_a_click_on_the_game_asks_about_the_bytes_behind_the_pixel(view, vdp):
    vdp.layout.width, view.session.machine.sprites = 512, []
    sources = video.screen_parts.sources
    sources.return_value = behind = [PixelSource("name", 7), PixelSource("pattern", 8)]
    _, spots = show(video.GamePanel(view, lambda *_: Rect(4, 6, 512, 384)))
    click(spots, 4 + 511, 6 + 383)
    sources.assert_called_once_with(vdp, 511, 191)
    assert view.subject == "the picture at 255, 191"
    assert view.bytes == [Byte("name", "vram", 7), Byte("pattern", "vram", 8)]
    sources.return_value = [PixelSource("sprite y", 1, 3), *behind]
    click(spots, 4, 6)
    assert [(byte.role, byte.address) for byte in view.bytes] == [
        ("sprite x", 0x1B0D), ("sprite y", 0x1B0C), ("sprite name", 0x1B0E),
        ("sprite color", 0x1B0F), ("name", 7),
    ]  # fmt: skip


@pytest.mark.parametrize(("columns", "across", "pitch"), [(38, 1, 30), (39, 2, 20), (90, 2, 30)])
def test_sprites_take_as_many_columns_as_they_need_and_fit(view, vdp, columns, across, pitch):
    view.session.machine.sprites = [Sprite(1, 2, 3, 4, number == 0) for number in range(4)]
    page, spots = show(video.SpritesPanel(view), columns, 56)
    assert [spot.place for spot in spots] == [
        (18 + 8 * pitch * column, y, 152, 16) for y in (40, 56) for column in range(across)
    ]
    assert page.font.texts[0][0] == " #      x   y pt c".ljust(pitch) * across
    assert [color for *_, color in page.font.texts[1:5]] == [DIM, TEXT, DIM, EDGE]
    assert paint.draw_scaled.call_args.args[2] == (38, 40, 16, 16)


def test_the_chosen_sprite_is_marked_and_a_mode_without_sprites_says_so(view, vdp):
    view.session.machine.sprites = [Sprite(1, 2, 0x3C, 10, number == 2) for number in range(3)]
    _, spots = show(video.SpritesPanel(view), 46, 40)
    assert [spot.place.x for spot in spots] == [18, 18 + 23 * 8]
    click(spots, 18 + 23 * 8, 40)
    page, _ = show(video.SpritesPanel(view), 46, 40)
    assert rows(page)[1] == " 0      1   2 3C A 2      1   2 3C A"
    assert (page.caption, painted(page.surface, SELECTED)) == (
        "1 on show, at 1B00h",
        (202, 40, 152, 16),
    )
    assert paint.draw_scaled.call_args.args[2] == (222, 40, 16, 16)
    assert len(show(video.SpritesPanel(view), 90, 40)[1]) == 3
    vdp.layout.sprite_mode = 0
    assert rows(show(video.SpritesPanel(view))[0]) == ["This screen mode has no sprites."]


@pytest.mark.parametrize(
    ("screen", "subject", "addresses"),
    [(1, "pattern 23h", [0x3918]), (2, "pattern 23h, third 1", [0x2918, 0x918]),
     (4, "pattern 23h, third 1", [0x2918, 0x918])],
)  # fmt: skip
def test_a_click_on_a_pattern(view, vdp, screen, subject, addresses):
    video.screen_parts.pattern_sheet.return_value = [0] * 192
    vdp.layout.configure_mock(
        screen=screen, pattern_table=0, pattern_mask=0x3FFF, color_mask=0x1FFF
    )
    page, spots = show(video.PatternsPanel(view), 32, 200)
    spots[0].action((3 * 8 + 7, 9 * 8))
    assert (view.subject, [byte.address for byte in view.bytes]) == (subject, addresses)
    assert painted(page.surface, EDGE).topleft == (17, 23)


def test_the_last_pattern_of_a_third_and_the_captions(view, vdp):
    video.screen_parts.pattern_sheet.return_value = [0] * 192
    vdp.layout.configure_mock(screen=2, pattern_table=0x2000, pattern_mask=0, color_mask=0)
    page, spots = show(video.PatternsPanel(view), 32, 200)
    for point, subject in ((248, 63), "FFh, third 0"), ((0, 64), "00h, third 1"):
        spots[0].action(point)
        assert (view.subject, page.caption) == (f"pattern {subject}", "at 2000h")
    vdp.layout.bitmap = True
    page, spots = show(video.PatternsPanel(view))
    assert (page.caption, spots) == ("the page at 01800h", [])
    assert rows(show(video.NamesPanel(view), 60)[0]) == [
        "This screen mode is a bitmap, and has no name table."
    ]


@pytest.mark.parametrize(("text", "across", "pitch"), [(False, 32, 20), (True, 40, 17)])
def test_names_are_a_grid_with_the_commonest_dimmed(view, vdp, monkeypatch, text, across, pitch):
    page, spots = page_of(80, 36)
    monkeypatch.setattr(paint, "font_near", Mock(return_value=page.font))
    vdp.layout.text, vram = text, view.session.machine.vram
    vram.read.return_value = (b"A".ljust(across) + b"B").ljust(24 * across)
    video.NamesPanel(view).draw(page)
    vram.read.assert_called_once_with(0x1800, 24 * across)
    paint.font_near.assert_called_once_with(pytest.approx((640 // across - 3) / 1.2), 8, 12)
    assert page.font.texts[:2] == [("41", 18, 24, TEXT), ("20", 18 + pitch, 24, EDGE)]
    assert page.font.texts[across] == ("42", 18, 38, TEXT)
    assert [spot.place for spot in spots] == [(18, y, across * pitch, 14) for y in (24, 38)]
    spots[1].action((2 * pitch, 0))
    assert view.bytes == [Byte("name", "vram", 0x1802 + across)]


@pytest.mark.parametrize(
    ("text", "width", "x", "column", "across"),
    [(False, 256, 511, 31, 32), (True, 256, 17, None, 0), (True, 256, 18, 0, 40),
     (True, 256, 497, 39, 40), (True, 256, 498, None, 0), (True, 512, 497, 79, 80)],
)  # fmt: skip
def test_a_tile_of_the_map_is_named_under_the_mouse_and_asked_about(
    view, vdp, text, width, x, column, across
):
    video.screen_parts.name_picture.return_value = [0] * 32
    vdp.layout.configure_mock(text=text, width=width)
    view.session.machine.vram.read = lambda address, count: {1: [address & 255]}[count]
    page, spots = show(video.MapPanel(view), 64, 72, pointer=(18 + x, 24 + 32))
    click(spots, *page.pointer)
    assert page.caption == "at 1800h"
    if column is None:
        assert (page.tip, view.bytes) == ("", [])
    else:
        address = 0x1800 + 2 * across + column
        assert page.tip == f"the tile at {column}, 2: {address & 255:02X}h, at {address:04X}h"
        assert (view.subject, view.bytes) == (
            f"the tile at {column}, 2",
            [Byte("name", "vram", address)],
        )
    assert show(video.MapPanel(view), 64, 72, pointer=(100, 23))[0].tip == ""


@pytest.mark.parametrize(("room", "height"), [(20, 16), (152, 32), (154, 33), (400, 64)])
def test_the_palette_has_two_rows_of_swatches_above_the_registers(view, vdp, room, height):
    vdp.registers, vdp.palette = range(47), b"\0\0\x75\x03" * 8
    video.screen_parts.colors.return_value = np.array([(110, 110, 0), (111, 110, 0)] * 8)
    page, _ = show(video.PalettePanel(view), 46, room)
    assert painted(page.surface, (111, 110, 0)) == (65, 25, 7 * 46 - 2, 2 * height - 2)
    texts = page.font.texts
    assert {("0", 22, 25, TEXT), ("9", 68, 25 + height, BACKDROP)} <= set(texts)
    assert (("735", 68, 6 + height, BACKDROP) in texts) == (height > 32)
    assert page.y == 24 + 2 * height + 8 + 4 * 16
    if room > 20:
        assert texts[-1][0] == "R18 12  R19 13  R20 14  R21 15  R22 16  R23 17"


def test_the_palette_has_one_to_eight_registers_in_a_row(view, vdp):
    vdp.registers, vdp.v9938 = range(24), False
    video.screen_parts.colors.return_value = np.zeros((16, 3), int)
    for columns, count in (4, 1), (45, 5), (90, 8):
        page, _ = show(video.PalettePanel(view), columns, 900)
        assert (page.font.texts[16][0].count("R"), page.caption) == (count, "fixed")
    assert page.font.texts[8][:3] == ("8", 22, 25 + 64)
