"""Screens, colours and VRAM. Tables and registers are those of the MSX2 Technical Handbook."""

import struct

import pytest

from tests.runtime.basic.rig import bload, mistake, run, values

SCRMOD, LINLEN, CLIKSW, FORCLR, ATRBYT = 0xFCAF, 0xF3B0, 0xF3DB, 0xF3E9, 0xF3F2
NEEDS_MSX2 = "needs an MSX2, so use --model msx2"


def on_msx2(text, files=()):
    return run(text, files, "msx2")


def test_screen_sets_the_mode_sprites_and_click_and_leaves_the_rest():
    m = run("VPOKE&H3800,1:SCREEN,3:A=VPEEK(&H3800):B=VDP(1):SCREEN 3,2,0:C=VDP(1):SCREEN,0")
    assert values(m) == {"A": 0, "B": 0xE3, "C": 0xEA}
    assert (m.memory[SCRMOD], m.memory[CLIKSW], m.board.vdp.registers[1]) == (3, 0, 0xE8)


def test_interlace_is_in_register_9():
    m = on_msx2("VDP(10)=&H80:SCREEN,,,,,3:A=VDP(10):SCREEN,,,,,1:B=VDP(10):SCREEN,,,,,0")
    assert (values(m), m.board.vdp.registers[9]) == ({"A": 0x8C, "B": 0x88}, 0x80)


def test_screens_10_to_12_are_screen_8_with_bits_of_register_25():
    m = run("SCREEN 10:A=VDP(26):SCREEN 12:B=VDP(26):S=PEEK(&HFCAF):SCREEN 0", model="msx2+")
    assert (values(m), m.board.vdp.registers[25]) == ({"A": 0x18, "B": 0x08, "S": 8}, 0)


@pytest.mark.parametrize(
    ("text", "mode", "columns"),
    [
        ("WIDTH 32", 1, 32),
        ("WIDTH 33", 0, 33),
        ("WIDTH 40:WIDTH 1", 0, 1),
        ("SCREEN 2:WIDTH 20:A=PEEK(&HFCAF):SCREEN 1", 1, 20),
    ],
)
def test_width_above_32_changes_to_screen_0(text, mode, columns):
    m = run(text)
    assert (m.memory[SCRMOD], m.memory[LINLEN], values(m).get("A", 2)) == (mode, columns, 2)


def test_the_same_width_does_not_clear_the_screen():
    assert run("WIDTH 20:VPOKE&H1800,65:WIDTH 20").vram[0x1800] == 65
    assert on_msx2("WIDTH 80").memory[LINLEN] == 80


def test_color_keeps_what_is_left_out():
    m = run("COLOR 1,2,3:COLOR ,15")
    assert (m.memory.read(FORCLR, 3), m.memory[ATRBYT]) == (b"\1\x0f\3", 1)
    assert (m.vram[0x2000], m.board.vdp.registers[7] & 15) == (0x1F, 3)
    assert run("COLOR=NEW:A=1").memory[SCRMOD] == 1


def test_the_palette_is_set_renewed_and_restored():
    # Its copy in screen 1 is at 2020h. Colour 3 starts as red 3, green 7, blue 3.
    look = "{0}R=VPEEK(&H2026):{0}G=VPEEK(&H2027)".format
    text = f"SCREEN 1:COLOR=(3,1,,6):{look('A')}:COLOR=(3,,2):COLOR=(3,1):{look('B')}"
    text += f":COLOR=NEW:{look('C')}"
    m = on_msx2(f"{text}:VPOKE&H2020,&H77:VPOKE&H2021,7:COLOR=RESTORE:COLOR 0,0,0:VDP(9)=&H28")
    assert list(values(m).values()) == [0x16, 7, 0x16, 2, 0x33, 7]
    m.run_frames(2)
    assert m.screen().min() == 255


@pytest.mark.parametrize(("mode", "page", "start"), [(5, 3, 0x18000), (7, 1, 0x10000)])
def test_vram_is_reached_in_the_active_page(mode, page, start):
    text = f'SCREEN {mode}:SET PAGE {page},{page}:BLOAD"P",S,2:VPOKE 1,VPEEK(3)+1'
    m = on_msx2(text, {"P": bload(0, b"\5\6")})
    assert (m.vram.read(start + 1, 3), m.board.vdp.registers[2]) == (b"\7\5\6", 0x20 * page + 0x1F)


def test_vram_goes_round():
    m = run('BLOAD"P",S:VPOKE&H4002,9', {"P": bload(0x3FFF, b"abc")})
    assert (m.vram[0x3FFF], m.vram[:3]) == (ord("a"), b"bc\x09")


def test_vdp_from_9_on_is_the_register_before():
    text = "VDP(7)=5:VDP(9)=10:VDP(24)=3:VDP(28)=2:A=VDP(7):B=VDP(9):C=VDP(24):D=VDP(28)"
    m = run(
        f"{text}:E=VDP(8)AND 128:F=VDP(0):SET ADJUST(8,-7):G=VDP(19):SET ADJUST(0,1)", model="msx2+"
    )
    assert list(values(m).values()) == [5, 10, 3, 2, 128, 0, 0x78]
    assert [m.board.vdp.registers[n] for n in (7, 8, 23, 27, 18)] == [5, 10, 3, 2, 0xF0]


def test_base_moves_a_table_of_the_present_screen_at_once():
    m = run(
        "A=BASE(5):B=BASE(19):BASE(5)=&H1C00:C=VDP(2):BASE(9)=&H800:VDP(2)=1:BASE(10)=0:D=BASE(10)"
    )
    assert values(m) == {"A": 0x1800, "B": 0x3800, "C": 7, "D": 0}
    assert (m.board.vdp.registers[2], m.board.vdp.registers[6], m.board.vdp.registers[0]) == (
        1,
        1,
        0,
    )


@pytest.mark.parametrize(("size", "length"), [(1, 8), (2, 32)])
def test_a_sprite_pattern_is_cut_or_filled_up_with_zeros(size, length):
    m = run(f'SCREEN 1,{size}:SPRITE$(2)=STRING$(40,1):SPRITE$(1)=STRING$(9,1):SPRITE$(1)="A"')
    expected = b"A".ljust(length, b"\0") + b"\1" * length + b"\0"
    assert m.vram.read(0x3800 + length, len(expected)) == expected


def test_copy_goes_between_pages_in_either_direction():
    m = on_msx2(
        """
        1 COLOR 15,0:SCREEN 5:SET PAGE 0,1:CLS:VPOKE 128,&H12:VPOKE 129,&H34
        2 VPOKE 257,&H56:VPOKE 385,&H77
        3 COPY(1,1)-(2,2) TO (4,1),0:COPY(2,2)-(1,1),1 TO (9,5),0:COPY(2,1)-(2,1) TO (0,1),,OR
        4 A=VPEEK(128)
        """
    )
    assert [m.vram.read(128 * y + 1, 5).hex() for y in range(1, 7)] == [
        "0023000000", "0005000000", "0000000000", "0000002300", "0000000500", "0000000000"
    ]  # fmt: skip
    assert values(m) == {"A": 0x32}


@pytest.mark.parametrize(("operation", "top"), [("", "f908"), (",,TPSET", "f9f8")])
def test_a_picture_from_a_file_is_drawn_and_cut_at_the_edge(operation, top):
    picture = struct.pack("<HH", 3, 2) + b"\x90\x81\x23"
    text = (
        f'COLOR 0,15:SCREEN 5:COPY"C" TO (1,2){operation}:COPY"C" TO (254,255),1:COPY"C" TO (0,0)'
    )
    m = on_msx2(text, {"C": picture})
    assert [m.vram.read(128 * y, 3).hex() for y in (2, 3, 4)] == [top + "ff", "f123ff", "ffffff"]
    assert m.vram.read(0xFFFF, 2) == b"\x90" + m.vram.read(0x10000, 1)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SCREEN 4", f"SCREEN 4 {NEEDS_MSX2}"),
        ("SCREEN 8", f"SCREEN 8 {NEEDS_MSX2}"),
        ("SCREEN 10", "SCREEN 10 needs an MSX2+, so use --model msx2+"),
        ("SCREEN 9", "SCREEN 9 needs BASIC"),
        ("SCREEN 13", "expected a number from 0 to 12, not 13"),
        ("SCREEN,4", "expected a number from 0 to 3, not 4"),
        ("SCREEN,,,,,0", f"interlace {NEEDS_MSX2}"),
        ("WIDTH 41", f"WIDTH 41 {NEEDS_MSX2}"),
        ("WIDTH 81", "expected a number from 1 to 80, not 81"),
        ("COLOR 16", "expected a number from 0 to 15, not 16"),
        ("COLOR=RESTORE", f"COLOR=RESTORE {NEEDS_MSX2}"),
        ("COLOR=(0)", f"COLOR= {NEEDS_MSX2}"),
        ("SET ADJUST(0,0)", f"SET ADJUST {NEEDS_MSX2}"),
        ("VDP(9)=0", f"VDP(9) {NEEDS_MSX2}"),
        ("VDP(48)=0", "expected a number from 0 to 47, not 48"),
        ("A=VDP(-1)", "reading a status register with VDP() needs BASIC"),
        ("BASE(20)=0", "BASE() of the screens from 4 on needs BASIC"),
        ('SCREEN 0:SPRITE$(0)=""', "screen 0 has no sprites"),
        ('SPRITE$(256)=""', "expected a number from 0 to 255, not 256"),
        ("COPY(0,0)-(0,0) TO (0,0)", "COPY needs one of the screens from 5 on"),
        ('COPY"C" TO (0,0)', "COPY needs one of the screens from 5 on"),
    ],
)
def test_a_mistake_on_an_msx1_is_named(statement, message):
    assert mistake(statement).startswith(message)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SCREEN,,,,,4", "expected a number from 0 to 3, not 4"),
        ("COLOR 256", "expected a number from 0 to 255, not 256"),
        ("COLOR=(16)", "expected a number from 0 to 15, not 16"),
        ("COLOR=(0,8)", "expected a number from 0 to 7, not 8"),
        ("SET ADJUST(9,0)", "expected a number from -7 to 8, not 9"),
        ("SET ADJUST(0,9)", "expected a number from -7 to 8, not 9"),
        ("A=VDP(29)", "the VDP's register 28 cannot be read"),
        ("SCREEN 4:SET PAGE 0", "SET PAGE needs one of the screens from 5 on"),
        ("SCREEN 6:SET PAGE 4", "expected a number from 0 to 3, not 4"),
        ("SCREEN 5:COPY(0,0)-(0,0) TO (0,0),,NOR", "'NOR' is no logical operation"),
        ('SCREEN 5:COPY"C" TO (0,0),,AND', "COPY from a file with AND needs BASIC"),
        ('SCREEN 5:COPY"C" TO (512,0)', "expected a number from 0 to 511, not 512"),
        ('SCREEN 5:COPY"C" TO (0,256)', "expected a number from 0 to 255, not 256"),
        ('SCREEN 5:COPY"CUT" TO (0,0)', "'CUT' is no picture that COPY has saved"),
        ('SCREEN 5:COPY"TINY" TO (0,0)', "'TINY' is no picture that COPY has saved"),
    ],
)
def test_a_mistake_on_an_msx2_is_named(statement, message):
    files = {"C": b"\1\0\1\0\0", "CUT": b"\3\0\1\0\0", "TINY": b"\1"}
    assert mistake(statement, files, "msx2").startswith(message)


def test_a_new_screen_has_the_usual_palette():
    m = on_msx2("COLOR=(15,0,0,0):COLOR 15,15,15:SCREEN 3")
    m.run_frames(2)
    assert m.screen().min() == 255


def test_sprite_patterns_go_where_register_6_says():
    m = run('VDP(6)=3:SPRITE$(255)="A"')
    assert m.vram[3 * 0x800 + 255 * 8] == ord("A")


def test_base_sets_up_the_screen_that_is_showing():
    m = run("SCREEN 2:BASE(10)=&H1C00")
    assert (m.board.vdp.registers[0], m.board.vdp.registers[2]) == (2, 7)
