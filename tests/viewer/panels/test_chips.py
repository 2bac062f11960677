"""The chips' registers in words, by the bits of their manuals."""

import pytest
from pygame import Surface

from msxbench.viewer.paint import (
    BLUE,
    DIM,
    GREEN,
    TEXT,
    VIOLET,
)
from msxbench.viewer.panels import chips
from tests.render.data_book import TMS, V9938, V9958, registers, vdp_with
from tests.viewer.grid import page_of, painted, rows, show

REGISTERS = """
    0 10 screen 1, line interrupt on
    0 61 screen 1, line interrupt off
    0 0C an undocumented screen, line interrupt off
    1 40 display on, interrupt off, sprites 8x8
    1 21 display off, interrupt on, sprites 8x8 doubled
    1 83 display off, interrupt off, sprites 16x16 doubled
    2 07 names at 1C00h
    3 81 colours at 2040h
    4 03 patterns at 1800h
    5 37 sprite attributes at 1B80h
    6 05 sprite patterns at 2800h
    7 DB text 13, backdrop 11
    8 22 sprites off, colour 0 solid
    8 DD sprites on, colour 0 transparent
    9 8A 212 lines, 50 Hz, interlace on
    9 75 192 lines, 60 Hz, interlace off
    10 00 high bits of R3
    11 00 high bits of R5
    12 DB blinking text 13 on 11
    13 DB blink 130 frames on, 110 off
    14 FD VRAM access from 14000h
    15 F9 port 99h reads S9
    16 FB port 9Ah sets colour 11
    17 61 port 9Bh sets R33 and on
    17 A0 port 9Bh sets R32
    18 87 picture moved by -7, 8
    18 1F picture moved by 1, -1
    19 64 line interrupt at 100
    23 C8 scrolled up by 200
    25 01 two pages
    25 02 left edge masked
    25 18 YJK, with palette
    25 E5 two pages
    25 00 -
    26 E5 scrolled left by 296
    27 FD and back by 5
    44 00 command colour
    45 04 command goes left, down
    45 FB command goes right, up
    45 F3 command goes right, down
    46 7F command LINE
    46 D0 command HMMM
"""


def vdp_rows(view, r, chip=V9958, status=(0, 0, 0), latch=None):
    vdp = view.session.machine.board.vdp = vdp_with(chip, r, b"")
    vdp.screen, vdp.latch, vdp.peek_status = vdp.layout.screen, latch, lambda n=0: status[n]
    view.session.machine.specification.vdp = chip
    page, _ = show(chips.VdpPanel(view), height=900)
    return {row[:4].strip(): row[4:] for row in rows(page)}, page


def test_each_register_of_the_vdp(view):
    for row in REGISTERS.strip().splitlines():
        number, value, meaning = row.split(maxsplit=2)
        r = registers("graphic 1", **{f"r{number}": int(value, 16)})
        assert vdp_rows(view, r)[0][f"R{number}"] == f"{value}  {meaning}"


def test_the_places_and_size_of_a_command(view):
    r = registers("graphic 4")
    r[32:44] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
    assert [vdp_rows(view, r)[0][name] for name in ("R32", "R36", "R40")] == [
        f"01  command from {0x201}, {0x403}",
        f"05  command to {0x605}, {0x807}",
        f"09  command size {0xA09}, {0xC0B}",
    ]


def test_a_table_that_the_mode_does_not_use_is_a_dash(view):
    for mode, expected in {
        "graphic 2": ["names at 1800h", "colours at 2000h", "patterns at 0000h"],
        "graphic 3": ["names at 1800h", "colours at 2000h", "patterns at 0000h"],
        "multicolor": ["names at 0800h", "-", "patterns at 1000h"],
        "graphic 7": ["page at 10000h", "-", "-"],
    }.items():
        found, _ = vdp_rows(view, registers(mode))
        assert [found[name][4:] for name in ("R2", "R3", "R4")] == expected
    assert found["R7"] == "E6  backdrop 230"


def test_each_chip_lists_the_registers_that_it_has(view):
    common, commands = [*range(20), 23], [32, 36, 40, 44, 45, 46]
    for chip, statuses, numbers in [
        (V9958, 3, [*common, 25, 26, 27, *commands]),
        (V9938, 3, common + commands),
        (TMS, 1, range(8)),
    ]:  # fmt: skip
        found, page = vdp_rows(view, registers("graphic 1", chip), chip)
        assert list(found) == [f"S{n}" for n in range(statuses)] + [f"R{n}" for n in numbers]
    assert (found["R0"], page.caption) == ("00  screen 1", "")
    assert [color for *_, color in page.font.texts[:3]] == [DIM, BLUE, TEXT]
    assert vdp_rows(view, registers("graphic 1"), latch=0)[1].caption == "half written: 00"


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ((0x80, 0x01, 0x81), ["frame ended", "line reached", "ready, busy"]),
        ((0x53, 0xFE, 0x41), ["too many sprites at 19", "-", "vertical blank, busy"]),
        ((0x21, 0x00, 0x3E), ["collision", "-", "horizontal blank"]),
    ],
)
def test_the_status_registers(view, status, expected):
    found, _ = vdp_rows(view, registers("graphic 1"), status=status)
    assert list(found.values())[:3] == [
        f"{n:02X}  {text}" for n, text in zip(status, expected, strict=True)
    ]


def test_a_pitch_has_its_nearest_note_while_it_can_be_heard():
    for hz, text in {
        16: "inaudible", 16.4: "   16 Hz C0", 261.6: "  262 Hz C4", 452.8: "  453 Hz A4",
        453: "  453 Hz A#4", 19_999: "19999 Hz D#10", 20_000: "inaudible",
    }.items():  # fmt: skip
        assert chips.pitch_text(hz) == text


def test_the_psg():
    r = bytes.fromhex("fe00 acf1 0000 fb e6 ef 10 20 3412 fd 0000")
    assert chips.psg_rows(r) == [
        [("PSG A ", BLUE), ("0FE   440 Hz A4   volume 15  tone, noise", TEXT)],
        [("PSG B ", BLUE), ("1AC   261 Hz C4   envelope   noise", TEXT)],
        [("PSG C ", BLUE), ("000 inaudible     volume 0   -", DIM)],
        [(f"noise period 27; envelope period {0x1234}, shape 13", TEXT)],
        [("FE 00 AC F1 00 00 FB E6 EF 10 20 34 12 FD 00 00", DIM)],
    ]
    assert chips.psg_rows(r[:7] + b"\x3e" + r[8:])[0][1][0].endswith("15  tone")


SCC = bytes([127, 0, 128, 64] * 8 + [0] * 64 + [192] * 32) + bytes.fromhex(
    "fd00 abf1 0000 3f00 7e00  fc 00 01 0f 09  13 00"
)


def test_the_scc():
    assert chips.scc_rows(SCC) == [
        [("SCC 1 ", VIOLET), ("0FD   440 Hz A4   volume 12  on", TEXT)],
        [("SCC 2 ", VIOLET), ("1AB   261 Hz C4   volume 0   on", DIM)],
        [("SCC 3 ", VIOLET), ("000 inaudible     volume 1   off", DIM)],
        [("SCC 4 ", VIOLET), ("03F  1748 Hz A6   volume 15  off", DIM)],
        [("SCC 5 ", VIOLET), ("07E   881 Hz A5   volume 9   on", TEXT)],
    ]


@pytest.mark.parametrize(("columns", "x", "y"), [(103, 18, 24 + 5 * 16), (104, 18 + 52 * 8, 24)])
def test_the_scc_stands_below_or_beside_the_psg_with_its_waves(view, columns, x, y):
    board = view.session.machine.board
    board.psg.registers, board.scc.registers = bytes(16), SCC
    page, _ = page_of(columns, 180)
    page.surface = Surface((900, 200))
    chips.SoundPanel(view).draw(page)
    assert len(page.font.texts) == 18
    names = [text[:3] for text in page.font.texts if text[0].startswith("SCC")]
    assert names == [(f"SCC {n + 1} ", x, y + 16 * n) for n in range(5)]
    x, middle = x + 40 * 8, y + 8
    assert painted(page.surface, GREEN) == (x, middle - 7, 96, 7 + 4 * 16 + 4)

    def bar(number, channel=0):
        return painted(page.surface.subsurface(x + 3 * number, y + 16 * channel, 3, 16), GREEN)

    assert [bar(n) for n in range(4)] == [(0, 1, 3, 7), (0, 8, 3, 1), (0, 8, 3, 7), (0, 4, 3, 4)]
    assert [bar(31, channel) for channel in (2, 3, 4)] == [(0, 8, 3, 1), (0, 8, 3, 4), (0, 8, 3, 4)]
    board.scc = None
    assert len(rows(show(chips.SoundPanel(view), columns, 180)[0])) == 5
