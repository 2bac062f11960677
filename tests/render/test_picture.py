"""Whole lines of the picture against the manuals' rules. openMSX has its say in tests/hardware."""

import random

import numpy as np
import pytest

from msxbench.render.screen import draw
from msxbench.render.screen.beam import bands, same_shapes
from tests.render import data_book as book
from tests.render.data_book import MODES, TMS, V9938, V9958, crowded_vram, registers, vdp_with

LINE, TOP = 228, 5000
LINES = (0, 69, 75, 191)


def assert_line(picture, y, expected):
    if len(expected) < picture.shape[1]:
        expected = [pixel for pixel in expected for _ in range(2)]
    actual = [bytes(pixel) for pixel in picture[y].tolist()]
    assert len(actual) == len(expected)
    assert [x for x, pixel in enumerate(expected) if actual[x] != pixel] == [], f"line {y}"


def check(chip, r, vram=None, lines=LINES, **fields):
    vram = vram or crowded_vram(r, 70)
    picture = draw(vdp_with(chip, r, vram, **fields))
    assert (picture.shape, picture.dtype) == ((192, book.width_of(r), 3), np.uint8)
    for y in lines:
        assert_line(picture, y, book.line(chip, r, vram, y, **fields))


@pytest.mark.parametrize("mode", ["text 1", "graphic 1", "graphic 2", "multicolor"])
def test_the_modes_of_the_tms9918(mode):
    check(TMS, registers(mode, TMS))


@pytest.mark.parametrize("mode", MODES)
def test_the_modes_of_the_v9938(mode):
    check(V9938, registers(mode))


@pytest.mark.parametrize("mode", MODES)
def test_a_vertical_scroll_and_a_solid_colour_0(mode):
    check(V9938, registers(mode, r23=0xC3, r8=0x28, r7=0x0B), lines=(60, 70))


@pytest.mark.parametrize("mode", ["text 1", "text 2", "graphic 2", "graphic 5", "graphic 7"])
def test_a_display_that_is_off_shows_the_border(mode):
    r = registers(mode, r26=1)
    r[1] &= ~0x40
    check(V9958, r, lines=[70])


@pytest.mark.parametrize(
    ("mode", "others", "fields"),
    [
        ("text 2", {"r12": 0x3A}, {"blink": True}),
        ("text 2", {"r12": 0x09, "r7": 0x05}, {"blink": True}),
        ("text 2", {"r12": 0x3A}, {}),
        ("text 1", {"r12": 0x3A}, {"blink": True}),
        ("graphic 4", {}, {"blink": True}),
        ("graphic 5", {"r9": 0x04}, {"odd_field": False}),
        ("graphic 6", {"r9": 0x04}, {"odd_field": True}),
        ("graphic 7", {"r9": 0x8B}, {"odd_field": False}),
    ],
)
def test_blinking_text_and_pages_that_take_turns(mode, others, fields):
    check(V9938, registers(mode, **others), lines=[70], **fields)


@pytest.mark.parametrize("size", range(4))
@pytest.mark.parametrize("mode", ["graphic 1", "graphic 4"])
def test_sprites_of_each_size_overlap_and_crowd_each_other_out(mode, size):
    r = registers(mode, r1=0x40 | size)
    check(V9938, r, crowded_vram(r, 70, size), lines=range(62, 86, 3))


@pytest.mark.parametrize(("mode", "terminator"), [("graphic 1", 208), ("graphic 3", 216)])
def test_one_sprite_at_each_edge_and_those_after_the_terminator(mode, terminator):
    r, vram = registers(mode), bytearray(book.NOISE)
    table = book.attribute_table(r)
    vram[0x3800:0x3808], vram[table - 0x200 : table - 0x1C0] = b"\xff" * 8, b"\x89" * 64
    for x, early in (31, 0x80), (32, 0x80), (248, 0), (249, 0):
        vram[table - 0x200] = early | 9
        vram[table : table + 12] = 255, x, 0, early | 9, terminator, 0, 0, 0, 255, 99, 0, 3
        check(V9938, r, vram, lines=(0, 8))
    r[8] |= 0x02
    check(V9938, r, vram, lines=[0])


def test_sprites_that_combine_need_one_before_them_on_their_line():
    r, vram = registers("graphic 4", r1=0x42), bytearray(book.NOISE)
    vram[0x7600:0x760D] = 5, 10, 0, 0, 5, 12, 4, 0, 5, 14, 8, 0, 216
    by_row = [(0x41, 0x42, 0x44), (1, 0x42, 0x44), (0x41, 2, 0x44), (1, 0x42, 4), (0x41, 0x42, 4)]
    for row, colors in enumerate([*by_row, *[(0x41, 0x42, 0x44)] * 11]):
        vram[0x7400 + row : 0x7430 : 16] = colors
    check(V9938, r, vram, lines=[*range(6, 12), 21])


@pytest.mark.parametrize("r18", [0x01, 0x07, 0x08, 0x0F])
@pytest.mark.parametrize("mode", ["graphic 2", "graphic 5", "graphic 7"])
def test_r18_moves_the_picture_sideways(mode, r18):
    check(V9938, registers(mode, r18=r18), lines=(70, 191))


@pytest.mark.parametrize(
    ("mode", "others"),
    [
        ("graphic 2", {"r26": 3, "r27": 2}),
        ("graphic 2", {"r26": 17, "r25": 1, "r2": 0x26}),
        ("graphic 4", {"r26": 20, "r25": 3}),
        ("graphic 4", {"r26": 45, "r25": 1, "r27": 7}),
        ("graphic 4", {"r26": 20, "r25": 1, "r2": 0x5F}),
        ("graphic 2", {"r26": 9, "r25": 1, "r2": 0x26, "r3": 0x7F, "r4": 0x07}),
        ("graphic 4", {"r26": 40, "r25": 1, "r2": 0x1F}),
        ("graphic 5", {"r26": 20, "r27": 5}),
        ("graphic 7", {}),
        ("text 1", {"r26": 3, "r27": 5, "r25": 1, "r2": 0x22}),
        ("text 2", {"r25": 2, "r27": 1}),
        ("graphic 7", {"r25": 0x08}),
        ("graphic 7", {"r25": 0x19, "r26": 9}),
        ("graphic 6", {"r25": 0x18}),
    ],
)
def test_the_v9958_scrolls_sideways_and_has_yjk(mode, others):
    check(V9958, registers(mode, **others), lines=(70, 191))


def test_a_v9938_ignores_the_scroll_of_a_v9958():
    plain, scrolled = (registers("graphic 4", r26=r26) for r26 in (0, 3))
    assert np.array_equal(*(draw(vdp_with(V9938, r, book.NOISE, 8)) for r in (plain, scrolled)))


def test_the_undocumented_modes():
    def line(chip, r0, r1):
        r = registers("graphic 1", chip, r0=r0, r1=r1)
        return draw(vdp_with(chip, r, book.NOISE, 1)), book.palette(chip, r)

    picture, colors = line(TMS, 0, 0x58)  # text and multicolour at once: 40 bars
    paper, ink = [colors[6]], [colors[14]]
    assert_line(picture, 0, paper * 8 + (ink * 4 + paper * 2) * 40 + paper * 8)
    for r0, r1 in (0, 0x58), (0x0C, 0x40):
        picture, colors = line(V9938, r0, r1)
        assert_line(picture, 0, [colors[15]] * 256)


class Frame:
    """Six lines, and the changes that are made while the beam draws them."""

    def __init__(self, chip, r):
        self.chip, self.r, self.vram = chip, r, crowded_vram(r, 3)
        self.states = [(-TOP, bytes(r), bytes(self.vram))]
        self.settings, self.writes = [], []

    def set(self, cycle, index, value):
        self.settings.append((TOP + cycle, index, self.r[index]))
        self.r[index] = value
        self.states.append((cycle, bytes(self.r), self.states[-1][2]))

    def write(self, cycle, step, address, data):
        self.writes.append((TOP + cycle, step, address, self.vram[address : address + len(data)]))
        for offset, byte in enumerate(data):
            self.vram[address + offset] = byte
            self.states.append((cycle + offset * step, bytes(self.r), bytes(self.vram)))

    def before(self, cycle):
        return [state[1:] for state in self.states if state[0] < cycle][-1]

    def check(self, drop=0):
        """A line takes its sprites as it begins, and all else 67 cycles later."""
        changes = {"setting_changes": self.settings, "vram_changes": self.writes}
        picture = draw(vdp_with(self.chip, self.r, self.vram, 6, top=TOP, drop=drop, **changes))
        assert len(picture) == 6
        for row in range(6):
            y = min(max(row - drop, 0), 5)
            r, vram = self.before(y * LINE + 67)
            dots = book.sprites(*self.before(y * LINE), y)
            line = book.line(self.chip, r, vram, y, dots)
            assert_line(picture, row, line if y == row - drop else book.border(self.chip, r))


@pytest.mark.parametrize(
    ("mode", "index", "value"),
    [
        ("graphic 4", 0, 0x08), ("graphic 4", 1, 0x43), ("graphic 4", 1, 0), ("graphic 4", 2, 0x1F),
        ("graphic 4", 6, 0x03), ("graphic 4", 7, 0x03), ("graphic 4", 8, 0x0A),
        ("graphic 4", 8, 0x28), ("graphic 4", 11, 1), ("graphic 4", 18, 0x03),
        ("graphic 4", 23, 0x02), ("graphic 4", 25, 0x02), ("graphic 4", 27, 0x02),
        ("graphic 4", 70, 0x55), ("graphic 1", 4, 0), ("text 2", 7, 0x12),
    ],
)  # fmt: skip
def test_a_register_counts_from_the_line_that_it_is_in_time_for(mode, index, value):
    frame = Frame(V9958, registers(mode))
    old = frame.r[index]
    for cycle, new in (LINE - 1, value), (2 * LINE, old), (3 * LINE + 66, value):
        frame.set(cycle, index, new)
    frame.set(4 * LINE + 67, index, old)
    frame.check()


def test_registers_that_change_outside_the_lines_or_several_in_one():
    frame = Frame(V9938, registers("graphic 4", r18=0x0E))
    for cycle, value in (-500, 1), (66, 2), (67, 3), (100, 4), (5 * LINE + 67, 5), (9999, 6):
        frame.set(cycle, 7, value)
        frame.set(cycle, 23, value)
    frame.check()


def test_a_frame_has_no_empty_bands_and_those_that_differ_only_in_colour_are_drawn_as_one():
    changes = [(0, 7, 1), (LINE, 7, 2), (LINE + 1, 12, 3), (2 * LINE, 28, 4), (3 * LINE, 2, 5)]
    frame = vdp_with(V9958, registers("graphic 4"), b"", 6, setting_changes=changes).last_frame()
    found = bands(frame)
    assert [(band.first, band.stop) for band in found] == [(0, 1), (1, 2), (2, 3), (3, 6)]
    assert [(band.first, band.stop) for band in same_shapes(found)] == [(0, 3), (3, 6)]


def test_a_frame_that_is_split_once():
    frame = Frame(V9938, registers("graphic 4"))
    frame.set(3 * LINE, 2, 0x1F)
    frame.check()


def test_lines_that_are_moved_alike_keep_their_own_border():
    frame = Frame(V9938, registers("graphic 7", r18=0x0F))
    for line, index, value in (1, 7, 0x11), (2, 23, 1), (3, 23, 2), (4, 7, 0x22):
        frame.set(line * LINE - 1, index, value)
    frame.check()


@pytest.mark.parametrize("drop", [-4, -1, 1, 4])
@pytest.mark.parametrize("mode", ["graphic 4", "graphic 7"])
def test_r18_moves_the_picture_up_or_down_with_its_colours(mode, drop):
    frame = Frame(V9938, registers(mode))
    for line in 1, 2, 3, 5:
        frame.set(line * LINE, 7, line)
    frame.check(drop)


def test_a_byte_of_a_bitmap_shows_if_it_is_in_time_for_its_line():
    frame = Frame(V9938, registers("graphic 4", r8=0x0A))
    frame.write(-900, 0, 0x8000, b"\x12")
    frame.write(LINE + 64, 1, 0x8080, b"\x34\x45\x56\x67\x78")
    frame.write(2 * LINE, 0, 0x8100, bytes(frame.vram[0x8100:0x8103]) + b"\x11")
    for line, byte in (3, 0x22), (4, 0x33), (5, frame.vram[0x8200]), (900, 0x44):
        frame.write(line * LINE + 60, 7, 0x8200, bytes([byte, byte]))
    frame.check()


@pytest.mark.parametrize("mode", ["graphic 2", "graphic 3", "text 2"])
def test_tiles_and_sprites_that_are_written_while_the_beam_passes(mode):
    frame, rng = Frame(V9938, registers(mode, r1=MODES[mode][1] | 2)), random.Random(mode)
    names = 0x1000 if mode == "text 2" else 0x1800
    table = 0x1000 if mode == "text 2" else book.attribute_table(frame.r)
    frame.write(-900, 0, table, bytes([255, 90, 4, 15]))
    frame.write(LINE - 1, 0, table, bytes([255, 50, 0, 15]))
    frame.write(2 * LINE, 0, table + 1, bytes([150]))
    frame.write(3 * LINE + 65, 1, names, rng.randbytes(4))
    frame.write(4 * LINE, 0, table, bytes([100]))
    frame.check()
