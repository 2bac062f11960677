"""Where the registers put the tables, by the data sheets of the TMS9918 and the V9938."""

import pytest

from msxbench.hardware.video.layout import layout_of
from msxbench.hardware.video.sprites import Sprite, list_sprites
from msxbench.hardware.video.vram import from_planar, tms9918_chip_size, to_planar, v9938_chip_size
from tests.hardware.video.rig import SCREENS


def layout(screen, v9938=True, yjk=False, **changed):
    registers = bytearray(SCREENS[screen]) + bytes([0, 0x08 if v9938 else 0, 0, 0, 0])
    for name, value in changed.items():
        registers[int(name[1:])] = value
    return layout_of(bytes(registers), v9938, yjk)


@pytest.mark.parametrize(
    ("screen", "number", "kind", "width", "sprite_mode", "name_and_color_and_pattern_sizes"),
    [
        ("0", 0, "text", 256, 0, (0x400, 0x40, 0x800)),
        ("80 columns", 0, "text", 512, 0, (0x1000, 0x200, 0x800)),
        ("1", 1, "", 256, 1, (0x400, 0x40, 0x800)),
        ("2", 2, "", 256, 1, (0x400, 0x2000, 0x2000)),
        ("3", 3, "", 256, 1, (0x400, 0x40, 0x800)),
        ("4", 4, "", 256, 2, (0x400, 0x2000, 0x2000)),
        ("5", 5, "bitmap", 256, 2, (0x8000, 0x40, 0x800)),
        ("6", 6, "bitmap", 512, 2, (0x8000, 0x40, 0x800)),
        ("7", 7, "bitmap planar", 512, 2, (0x10000, 0x40, 0x800)),
        ("8", 8, "bitmap planar direct_colors", 256, 2, (0x10000, 0x40, 0x800)),
    ],
)
def test_each_screen(screen, number, kind, width, sprite_mode, name_and_color_and_pattern_sizes):
    it = layout(screen, r2=0x7F, r3=0xFF, r4=0x3F, r10=7)  # each table at the end of VRAM
    assert (it.screen, it.width, it.sprite_mode) == (number, width, sprite_mode)
    kinds = "text", "bitmap", "planar", "direct_colors", "yjk"
    assert [name for name in kinds if getattr(it, name)] == kind.split()
    tables = it.name_table, it.color_table, it.pattern_table
    assert tuple(0x20000 - start for start in tables) == name_and_color_and_pattern_sizes
    assert it.name_mask == it.color_mask == it.pattern_mask == 0x1FFFF
    assert it.sprites_enabled == (sprite_mode != 0)
    assert (it.sprites_per_line, it.sprite_terminator) == ((8, 216) if number > 3 else (4, 208))


def test_each_bit_of_a_base_register_is_one_of_the_address():
    it = layout("1", r2=0x55, r3=0xAA, r4=0x2A, r5=0x56, r6=0x15, r10=5, r11=2)
    assert (it.name_mask, it.color_mask, it.pattern_mask) == (0x157FF, 0x16ABF, 0x157FF)
    assert (it.sprite_attribute_table, it.sprite_pattern_table) == (0x12B00, 0xA800)
    assert layout("8", r2=0x1A).name_mask == 0xD7FF
    assert layout("1", r2=0x7F, r5=0xFF, r6=0x3F, r11=3, r8=0).name_table == 0x7C00
    assert [layout(screen, r8=0).reach for screen in "57"] == [0x8000, 0x20000]


def test_only_the_tms9918_folds_its_patterns_by_r3_and_has_sprites_in_its_mixed_mode():
    assert [layout("2", v9938, r3=0x80).pattern_mask for v9938 in (0, 1)] == [0x183F, 0x1FFF]
    assert [layout("3", v9938, r0=2).sprite_mode for v9938 in (0, 1)] == [1, 0]


def test_yjk_needs_a_planar_screen():
    seen = [(it.yjk, it.direct_colors, it.width) for it in (layout(s, yjk=True) for s in "678")]
    assert seen == [(False, False, 512), (True, False, 256), (True, False, 256)]


def test_sizes_and_switches_of_sprites():
    sizes = [layout("1", r1=0xC0 | bits) for bits in range(4)]
    assert [(it.sprite_size, it.sprite_scale, it.sprite_height) for it in sizes] == [
        *((8, 1, 8), (8, 2, 16), (16, 1, 16), (16, 2, 32))
    ]
    assert not layout("1", r1=0xBF & ~0x18).sprites_enabled
    assert [layout("1", r8=bits).sprites_enabled for bits in (2, 0xFD)] == [False, True]
    assert [layout("1", r8=bits).transparent for bits in (0x20, 0xDF)] == [False, True]
    assert [layout("1", r8=bits).color0_collides for bits in (0x20, 0)] == [True, False]
    assert layout("1", v9938=False).color0_collides


@pytest.mark.parametrize(
    ("screen", "tables"),
    [("2", [(0x1B00, 0x1B80), (0x3800, 0x4000)]), ("5", [(0x7400, 0x7680), (0x7800, 0x8000)])],
)
def test_which_addresses_hold_sprites(screen, tables):
    for start, stop in tables:
        edges = start - 1, start, stop - 1, stop
        assert [layout(screen).has_sprites_in(at, at + 1) for at in edges] == [0, 1, 1, 0]
        assert not layout(screen, r8=0x0A).has_sprites_in(start, stop)


def test_clear_low_bits_of_r5_fold_the_sprite_colours():
    assert [layout("5").sprite_colors(n) for n in (0, 1, 31)] == [0x7400, 0x7410, 0x75F0]
    assert layout("5", r5=0xEC).sprite_colors(31) == 0x7470
    assert layout("5", r5=0xEC).sprite_attribute_table == 0x7600


def test_a_sprite_is_visible_while_any_of_it_is_in_the_picture():
    vram = bytearray(0x8000)
    vram[0x7600:0x7620] = bytes.fromhex("f8000000 f7000000 d2000000 d3000000 00190700 00180000"
                                        "d8000000 00000000")  # fmt: skip
    vram[0x7440], vram[0x7450] = 0x9C, 0x80
    sprites = list_sprites(vram, layout("5"), 0, 212)
    assert [each.visible for each in sprites] == [1, 0, 1, 0, 1, 0] + [0] * 26
    assert (sprites[0].y, sprites[4]) == (-7, Sprite(-7, 1, 7, 12, True))
    assert [list_sprites(vram, layout("5"), n, 212)[4].y for n in (32, 33)] == [-31, 224]


def test_the_address_lines_of_small_memory_chips():
    vram = bytearray(n % 251 for n in range(0x4000))
    small = tms9918_chip_size(vram, large=False)
    assert tms9918_chip_size(small, large=True) == vram
    assert [small[0x1000], small[0x40], small[0x2801]] == [vram[0x40], vram[0x80], vram[0x3001]]
    vram *= 8
    assert v9938_chip_size(v9938_chip_size(vram, large=False), large=True) == vram
    assert v9938_chip_size(vram, large=False)[0x4001] == vram[0x10003]


def test_planar_screens_take_bytes_from_the_two_halves_by_turns():
    vram = bytearray(b"ab".ljust(0x10000, b"\0") + b"cd".ljust(0x10000, b"\0"))
    assert to_planar(vram)[:5] == b"acbd\0"
    assert from_planar(to_planar(vram)) == vram
