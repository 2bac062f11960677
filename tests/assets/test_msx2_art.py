import random

import numpy as np
import pytest
from PIL import Image

from msxbench import BuildError, Machine, MsxbenchError, assemble
from msxbench.assets.pictures import convert

CLEAR, BLACK, RED, GREEN = (0, 0, 0, 0), (0, 0, 0, 255), (255, 0, 0, 255), (0, 182, 36, 255)
LEVELS = [round(level * 255 / 7) for level in range(8)]
SIXTEEN = [(LEVELS[n % 8], LEVELS[n // 8 * 5], LEVELS[n * 3 % 8], 255) for n in range(16)]


@pytest.fixture
def draw(tmp_path):
    def draw(size, pixels, name="art.png", background=CLEAR, palette=None):
        image = Image.new("P", size) if palette else Image.new("RGBA", size, background)
        if palette:
            image.putpalette([level for color in palette for level in color[:3]])
        for index, pixel in pixels.items() if isinstance(pixels, dict) else enumerate(pixels):
            image.putpixel((index % size[0], index // size[0]), pixel)
        image.save(tmp_path / name)
        return tmp_path / name

    return draw


@pytest.mark.parametrize(
    ("pixels", "palette", "screen"),
    [
        ([RED, GREEN, GREEN, RED], "0000 7000 0105", "12 21"),
        ([RED, BLACK, GREEN, RED], "0000 7000 0105", "10 21"),
        ([RED, BLACK, CLEAR, (9, 9, 9, 0)], "0000 7000 0000", "12 00"),
    ],
)
def test_colours_count_from_1_in_order_of_use(draw, pixels, palette, screen):
    path = draw((2, 2), pixels)
    assert convert(path, "palette") == bytes.fromhex(palette).ljust(32, b"\0")
    assert convert(path, "screen5") == bytes.fromhex(screen)


def test_sixteen_colours_count_from_0(draw):
    path = draw((16, 1), [RED, *SIXTEEN[1:]])
    assert convert(path, "screen5").hex() == "0123456789abcdef"


def test_an_indexed_file_keeps_its_numbers_though_colours_repeat(draw):
    path = draw((8, 16), [3] * 64 + [1] * 64, palette=[GREEN, RED, BLACK, RED])
    assert convert(path, "palette")[:8] == bytes.fromhex("0105 7000 0000 7000")
    assert convert(path, "screen5") == b"\x33" * 32 + b"\x11" * 32
    assert convert(path, "screen4_map") == b"\0\1"


def test_screen_8_has_green_red_and_two_bits_of_blue(draw):
    path = draw((5, 1), [RED, GREEN, (0, 0, 146, 255), (18, 19, 255, 255), (9, 99, 9, 0)])
    assert convert(path, "screen8") == bytes([0x1C, 0xA0, 0x02, 0x23, 0])


def test_sprites_take_the_numbers_of_a_shared_palette(draw):
    shared = draw((1, 1), [0], "level.png", palette=[BLACK, GREEN, RED, BLACK])
    path = draw((16, 16), {0: RED, 31: GREEN, 32: BLACK})
    assert convert(path, "line_sprites", shared) == b"\x80\0\x80" + bytes(14) + b"\1" + bytes(14)
    assert convert(path, "line_sprite_colors", shared) == b"\2\1\3" + bytes(13)
    small = draw((8, 8), {9: RED}, background=BLACK)
    assert convert(small, "small_line_sprites", shared) == b"\0\x40" + bytes(6)
    assert convert(small, "small_line_sprite_colors", shared) == b"\0\2" + bytes(14)


def test_each_level_is_the_nearest_of_eight(draw):
    path = draw((256, 1), [(level, 0, level, 255) for level in range(256)])
    reds = [round(level * 7 / 255) for level in range(256)]
    blues = [min(range(4), key=lambda n: abs((0, 2, 4, 7)[n] - v * 7 / 255)) for v in range(256)]
    assert list(convert(path, "screen8")) == [4 * r + b for r, b in zip(reds, blues, strict=True)]


def test_an_indexed_file_keeps_its_numbers_only_up_to_15(draw):
    palette = [*SIXTEEN, RED]
    assert convert(draw((2, 1), [15, 2], palette=palette), "screen5") == b"\xf2"
    assert len(convert(draw((2, 1), [15, 2], palette=palette), "palette")) == 32
    assert convert(draw((2, 1), [16, 2], palette=palette), "screen5") == b"\x12"


@pytest.mark.parametrize(("clear", "expected"), [(0, b"\x20"), (2, b"\x01")])
def test_an_indexed_file_keeps_its_numbers_only_if_0_is_the_transparent_one(draw, clear, expected):
    path = draw((2, 1), [2, 0], palette=[GREEN, BLACK, RED])
    Image.open(path).save(path, transparency=clear)
    assert convert(path, "screen5") == expected


def test_with_a_shared_palette_black_is_0_unless_something_is_transparent(draw):
    shared = draw((1, 1), [0], "level.png", palette=[BLACK, RED, GREEN, BLACK])
    assert convert(draw((2, 1), [BLACK, RED]), "screen5", shared) == b"\x01"
    assert convert(draw((2, 1), [BLACK, CLEAR]), "screen5", shared) == b"\x30"
    assert convert(draw((2, 1), [0, 1], palette=[GREEN, RED]), "screen5", shared) == b"\x21"
    assert convert(draw((2, 1), [3, 1], palette=[RED] * 3 + [BLACK]), "screen5", shared) == b"\x31"


def test_a_sprites_background_is_the_first_of_transparent_index_0_and_black(draw):
    path = draw((16, 8), {8: 1, 9: 0, 24: 2}, palette=[GREEN, BLACK, RED])
    assert convert(path, "small_line_sprites")[8:10] == b"\x80\x80"
    Image.open(path).save(path, transparency=0)
    shared = draw((1, 1), [0], "level.png", palette=[RED, BLACK, RED])
    assert convert(path, "small_line_sprite_colors", shared)[16:18] == b"\1\2"
    assert convert(path, "screen5", shared)[:5] == b"\0\0\0\0\x10"


def test_a_transparent_pixel_keeps_a_files_numbers_in_a_shared_palette(draw):
    shared = draw((1, 1), [0], "level.png", palette=[GREEN, RED, RED])
    path = draw((2, 1), [0, 2], palette=[BLACK, RED, RED])
    Image.open(path).save(path, transparency=0)
    assert convert(path, "screen5", shared) == b"\x02"


def test_an_overlay_has_its_lower_colour_first_and_mixes_a_third(draw):
    lines = [[2], [2, 1], [3, 1, 2], [6, 4, 2]]
    pixels = {16 * y + x: ink for y, line in enumerate(lines) for x, ink in enumerate(line)}
    path = draw((16, 16), pixels, palette=SIXTEEN)
    patterns, colors = convert(path, "line_overlays"), convert(path, "line_overlay_colors")
    assert (patterns[:4].hex(" "), patterns[32:36].hex(" ")) == ("80 40 c0 a0", "00 80 a0 c0")
    assert (colors[:4].hex(" "), colors[16:20].hex(" ")) == ("02 01 01 02", "00 02 42 44")


@pytest.mark.parametrize(
    ("size", "pixels", "kind", "message"),
    [
        ((18, 1), [*SIXTEEN, RED, RED], "screen5", r"\(16, 0\) is #ff0000, the 17th"),
        ((2, 1), [RED, (250, 0, 0, 255)], "palette", r"\(1, 0\) is #fa0000, and .* #ff0000$"),
        ((2, 2), {3: (1, 2, 3, 4)}, "screen8", r"\(1, 1\) is partly transparent"),
        ((1, 1), [(1, 2, 3, 1)], "screen8", "is partly transparent"),
        ((1, 1), [(1, 2, 3, 254)], "screen8", "is partly transparent"),
        ((17, 1), SIXTEEN, "screen5", r"\(16, 0\) is transparent, .* 16, transparent included$"),
        ((8, 8), [RED, GREEN], "screen4_tiles", r"adds transparent to colour 1 \(#ff0000\) and"),
        ((16, 16), [*SIXTEEN[1:3], CLEAR, *SIXTEEN[3:5]], "line_overlays", r"\(4, 0\) adds"),
        ((3, 1), {}, "screen5", "3 pixels wide"),
        ((8, 8), {9: RED, 10: GREEN}, "screen4_tiles", r"\(2, 1\) adds colour 2 \(#00b624\)"),
        ((16, 16), {16: RED, 31: GREEN}, "line_sprites", r"\(15, 1\) adds colour 2"),
        ((16, 16), SIXTEEN[1:5], "line_overlays", r"\(3, 0\) adds colour 4"),
    ],
)
def test_errors_name_the_pixel(draw, size, pixels, kind, message):
    with pytest.raises(MsxbenchError, match=message):
        convert(draw(size, pixels), kind)


def test_a_shared_palette_is_watched_and_must_have_the_colour(draw, tmp_path):
    shared = draw((1, 1), [0], "level.png", palette=[RED, GREEN])
    source = tmp_path / "main.asm"
    source.write_text(' incpng "art.png", small_line_sprites, "level.png"\n')
    draw((8, 8), [GREEN])
    assert shared in assemble(source).files
    for pixel, message in (BLACK, "not in the palette of .*level.png"), (RED, "is colour 0"):
        draw((8, 8), [GREEN, pixel])
        with pytest.raises(BuildError, match=rf"\(1, 0\).*{message}"):
            assemble(source)


def shown(tmp_path, mode, loads):
    """The levels of the pixels that an MSX2 shows, given its registers and what goes to VRAM."""
    lines = [" cartridge start", "start: di"]
    registers = {1: 0x62, 7: 0, 8: 0x08, 9: 0, 11: 0, 16: 0} | mode

    def send(*values):
        lines.extend(f" ld a,{value}\n out (99h),a" for value in values)

    for register, value in registers.items():
        send(value, 0x80 | register)
    lines.append(" ld hl,palette\n ld bc,209Ah\n otir")
    for n, address in enumerate(loads):
        send(address >> 14, 0x8E, address & 255, address >> 8 & 63 | 64)
        lines.append(f" ld hl,data{n}\n ld de,end{n}-data{n}\n call copy")
    lines.append(" ei\n jr $\ncopy: ld a,(hl)\n out (98h),a\n inc hl\n dec de\n ld a,d\n or e")
    lines.append(' jr nz,copy\n ret\npalette: incpng "art.png", palette')
    lines += [f"data{n}: {data}\nend{n}:" for n, data in enumerate(loads.values())]
    (tmp_path / "main.asm").write_text("\n".join(lines))
    machine = Machine(assemble(tmp_path / "main.asm"), model="msx2")
    machine.run_frames(8)
    return machine.screen() >> 5


def levels_of(path):
    return np.asarray(Image.open(path).convert("RGB")) >> 5


def test_screen_5_and_an_overlay_show_as_they_were_drawn(draw, tmp_path):
    pick = random.Random(1).choice
    path = draw((256, 8), [pick(range(16)) for _ in range(2048)], palette=SIXTEEN)
    lines = [(0, 1, 2, 3), (0, 5, 9), (0, 7), (4, 10, 14)] * 4
    hero = draw((16, 16), [pick(line) for line in lines for _ in range(16)], "h.png", 0, SIXTEEN)
    loads = {
        0: 'incpng "art.png", screen5\n ds 3072',
        0x7400: 'incpng "h.png", line_overlay_colors, "art.png"',
        0x7600: "db 9,0,0,0, 9,0,4,0, 216",
        0x7800: 'incpng "h.png", line_overlays, "art.png"',
    }
    screen = shown(tmp_path, {0: 6, 2: 0x1F, 5: 0xEF, 6: 0x0F}, loads)
    assert (screen[:8] == levels_of(path)).all()
    assert (screen[10:26, :16] == levels_of(hero)).all()


def test_screen_4_shows_as_it_was_drawn(draw, tmp_path):
    pick = random.Random(2)
    pairs = [pick.sample(SIXTEEN, 2) for _ in range(256)]
    path = draw((256, 8), [pick.choice(pair) for pair in pairs for _ in range(8)])
    kinds = {0: "map_tiles", 0x2000: "map_colors", 0x1800: "map"}
    loads = {address: f'incpng "art.png", screen4_{kind}' for address, kind in kinds.items()}
    screen = shown(tmp_path, {0: 4, 2: 6, 3: 0xFF, 4: 3, 8: 0x0A, 10: 0}, loads)
    assert (screen[:8] == levels_of(path)).all()
