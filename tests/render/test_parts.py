"""The pieces of the picture that the debugger shows, and the bytes behind a pixel."""

import numpy as np
import pytest

from msxbench.render.screen import parts
from tests.render import data_book as book
from tests.render.data_book import NOISE, TMS, V9938, V9958, registers, vdp_with
from tests.render.test_picture import assert_line


@pytest.mark.parametrize("chip", [TMS, V9938, V9958])
def test_the_colours_and_the_border_are_those_of_the_picture(chip):
    for mode in ["graphic 2"] if chip == TMS else ["graphic 2", "graphic 5", "graphic 7"]:
        r = registers(mode, chip)
        vdp = vdp_with(chip, r, NOISE)
        assert [bytes(color) for color in parts.colors(vdp)] == book.palette(chip, r)
        assert bytes(parts.border_color(vdp)) == book.border(chip, r)[0]


@pytest.mark.parametrize(
    ("chip", "mode", "height"),
    [(TMS, "graphic 1", 192), (V9958, "graphic 4", 256), (V9938, "text 2", 192)],
)
def test_the_map_is_unscrolled_and_shows_while_the_display_is_off(chip, mode, height):
    plain = registers(mode, chip)
    r = registers(mode, chip, r1=plain[1] & ~0x40, r23=9, r25=1, r26=3, r27=2)
    picture = parts.name_picture(vdp_with(chip, r, NOISE))
    assert len(picture) == height
    assert_line(picture, height - 1, book.line(chip, plain, NOISE, height - 1, dots={}))


@pytest.mark.parametrize(
    ("mode", "height"),
    [("graphic 1", 64), ("graphic 2", 192), ("graphic 3", 192), ("graphic 4", 256)],
)
def test_the_pattern_sheet_is_the_screen_with_every_name_in_order(mode, height):
    r, in_order = registers(mode), NOISE[:0x1800] + bytes(range(256)) * 3 + NOISE[0x1B00:]
    sheet = parts.pattern_sheet(vdp_with(V9938, r, NOISE))
    assert len(sheet) == height
    for y in 8, 128 % height, height - 1:
        assert_line(sheet, y, book.line(V9938, r, in_order, y, dots={}))


def test_the_pattern_sheet_of_text_and_of_multicolour():
    r = registers("text 1")
    colors, row = book.palette(V9938, r), NOISE[0x1800 + 32 * 8 + 3 :: 8][:32]
    expected = [colors[14 if bit else 6] for byte in row for bit in book.bits(byte)]
    assert_line(parts.pattern_sheet(vdp_with(V9938, r, NOISE)), 11, expected)
    r, row = registers("multicolor"), NOISE[0x1000 + 32 * 8 + 3 :: 8][:32]
    expected = [colors[half or 6] for byte in row for half in divmod(byte, 16) for _ in range(4)]
    assert_line(parts.pattern_sheet(vdp_with(V9938, r, NOISE)), 11, expected)


@pytest.mark.parametrize(
    ("mode", "r1", "r8"),
    [("graphic 1", 0x40, 8), ("graphic 4", 0x43, 0x28), ("graphic 7", 0x42, 8),
     ("graphic 7", 2, 8)],
)  # fmt: skip
def test_a_sprites_image_is_its_pattern_in_its_colours(mode, r1, r8):
    r, size = registers(mode, r1=r1, r8=r8), 16 if r1 & 2 else 8
    vram, table, colors = bytearray(NOISE), book.attribute_table(r), book.palette(V9938, r)
    if mode == "graphic 7" and r1 & 0x40:
        colors = [
            book.rgb(V9938, *map(int, c[1] + c[0] + c[2])) for c in book.FIXED_SPRITES.split()
        ]
    vram[table + 7], vram[table - 0x200 + 16 + 5] = 0x80, 0x80  # colour 0
    images = parts.sprite_images(vdp_with(V9938, r, vram))
    assert images.shape == (32, size, size, 4)
    for number, row in (1, 5), (2, 0), (31, size - 1):
        _, _, name, color = vram[table + 4 * number :][:4]
        if mode != "graphic 1":
            color = vram[table - 0x200 + 16 * number + row]
        start = (r[6] << 11) + (name & 0xFC if size == 16 else name) * 8 + row
        pattern = (book.bits(vram[start]) + book.bits(vram[start + 16]))[:size]
        alpha = 255 if color & 15 or r8 & 0x20 else 0
        expected = [[*colors[color & 15], alpha * bit] for bit in pattern]
        assert np.array_equal(images[number, row], expected), (number, row)


def sources(r, x, y, vram=NOISE, chip=V9958, **fields):
    found = parts.sources(vdp_with(chip, r, vram, **fields), x, y)
    return {source.role: source.address for source in found}


def test_the_bytes_behind_a_tile_or_a_character():
    def behind(mode, x, y):
        return sources(registers(mode, r8=0x0A), x, y)

    name = NOISE[at := 0x1800 + 9 * 32 + 2]
    assert behind("graphic 1", 23, 75) == {
        "name": at, "pattern": 0x800 + name * 8 + 3, "color": 0x2000 + name // 8,
    }  # fmt: skip
    row = 0x800 + name * 8 + 3
    for mode in "graphic 2", "graphic 3":
        assert behind(mode, 16, 75) == {"name": at, "pattern": row, "color": 0x2000 + row}
    assert behind("multicolor", 0, 4) == {"name": 0x800, "pattern": 0x1001 + NOISE[0x800] * 8}
    for x, at in (9, 0x828), (14, 0x828), (15, 0x829), (248, 0x84F):
        assert behind("text 1", x, 9) == {"name": at, "pattern": 0x1801 + NOISE[at] * 8}
    assert behind("text 1", 8, 9) == behind("text 1", 249, 9) == {}
    at = 0x1000 + 80 + 8
    assert behind("text 2", 18 + 8 * 6, 9) == {
        "name": at, "pattern": 0x2001 + NOISE[at] * 8, "color": 0x800 + 11,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("mode", "others", "x", "y", "address"),
    [
        ("graphic 4", {}, 0, 0, 0x8000),
        ("graphic 4", {"r23": 70}, 255, 191, 0x8000 + 5 * 128 + 127),
        ("graphic 5", {}, 511, 1, 0x18000 + 255),
        ("graphic 7", {"r18": 0x08}, 20, 2, 0x10000 + 512 + 12),
        ("graphic 6", {"r18": 0x02}, 20, 0, 0x10000 + 12),
        ("graphic 4", {"r26": 31, "r27": 2}, 20, 0, 0x8000 + 5),
        ("graphic 6", {"r26": 31, "r25": 1}, 15, 0, 255),
        ("graphic 6", {"r26": 31, "r25": 1}, 16, 0, 0x10000),
        ("graphic 6", {"r26": 63, "r25": 1}, 16, 0, 0),
        ("graphic 4", {}, 256, 0, None),
        ("graphic 4", {}, -1, 0, None),
        ("graphic 4", {}, 0, 192, None),
        ("graphic 4", {}, 0, -1, None),
        ("graphic 4", {"r1": 0}, 0, 0, None),
    ],
)
def test_the_byte_behind_a_pixel_of_a_bitmap(mode, others, x, y, address):
    expected = {} if address is None else {"bitmap": address}
    assert sources(registers(mode, r8=0x0A, **others), x, y) == expected


def test_a_picture_that_is_moved_down_takes_its_bytes_along():
    assert sources(registers("graphic 4", r8=0x0A), 0, 5, drop=3) == {"bitmap": 0x8100}


@pytest.mark.parametrize(
    ("mode", "r1", "x", "row", "half"),
    [("graphic 1", 0x42, 47, 5, 0), ("graphic 1", 0x42, 48, 5, 16), ("graphic 3", 0x43, 55, 2, 0),
     ("graphic 6", 0x43, 2 * 71 + 1, 2, 16), ("graphic 1", 0x42, 40, 5, 0)],
)  # fmt: skip
def test_the_sprite_in_front_comes_first(mode, r1, x, row, half):
    r, vram = registers(mode, r1=r1), bytearray(b"\x0f" * 0x20000)
    table, patterns = book.attribute_table(r), r[6] << 11
    vram[patterns : patterns + 0x100] = b"\xff" * 0x100
    vram[table : table + 16] = 150, 0, 0, 1, 150, 0, 0, 1, 99, 40, 4, 2, 99, 40, 0, 3
    color = table + 11 if mode == "graphic 1" else table - 0x200 + 32 + row
    assert parts.sources(vdp_with(V9938, r, vram), x, 105)[:5] == [
        ("sprite y", table + 8, 2),
        ("sprite x", table + 9, 2),
        ("sprite name", table + 10, 2),
        ("sprite color", color, 2),
        ("sprite pattern", patterns + 32 + half + row, 2),
    ]
    vram[table + 9], vram[color] = 40 + 32, 0x82  # the early clock moves it back again
    assert sources(r, x, 105, vram)["sprite pattern"] == patterns + 32 + half + row
    assert "sprite y" not in sources(r, 39, 105, vram)
    assert "sprite y" not in sources(r, x, 99, vram)
