"""A first week's mistakes: each gives an error that says what to write, or the bytes meant."""

import pytest

from tests.assembler.building import cases, errors_of, hex_of, program_of

START = " cartridge main¦ ram¦score: ds 2¦ endram¦main:¦"


@cases("""
 add b¦ jp hl¦ ld hl,de => 80 e9 62 6b
 push af,bc¦ pop bc,af => f5 c5 c1 f1
 sub a,,b¦ ld b,1,c,2 => 97 90 06 01 0e 02
 db (1<<32)>>30, 65536*65536/40000000h => 04 04
 db (1<<31)>>30, 80000000h/40000000h, 0FFFFFFFFh>0, 1>>32 => 02 02 ff 00
 db -1>>>28, -8>>1, ~80h => 0f fc 7f
 dd (12345*1103515245+12345)&7FFFFFFFh => 7e 16 dc 53
 ld de,(3<<8)+7¦ and (1<<3) => 11 07 03 e6 08
N equ 4¦ ld b,(N)¦ ld hl,(N)*2 => 06 04 21 08 00
 ld a,high (main)¦ ld a,(main) => 3e 40 3a 10 40
 macro twice n¦ ld hl,(n)*2¦ endm¦ twice 3 => 21 06 00
 dup 2,i¦ ld b,i¦ ld a,+i¦ edup¦ ld a,i => 06 00 3e 00 06 01 3e 01 ed 57
.b: ld a,b => 78
size db 1¦ jr end¦end => 01 18 00
 macro vsync¦ halt¦ endm¦vsync: vsync => 76
 ifndef N¦N equ 2¦ endif¦ db N => 02
 phase score¦ db low $¦ dephase => 00
 struct point¦x db 5¦ ends¦ ram¦ align 4¦hero point¦ endram¦ dw hero => 04 c0
 nop¦ if 1¦ end¦ endif¦ ret => 00
 nop¦ end¦Written in 1985 => 00
""")
def test_what_is_plain_gives_the_bytes_that_were_meant(source, expected):
    assert hex_of(START + source)[16 * 3 :].startswith(expected + " ff")


@cases("""
 add e,2 => 83 c6 02
 dup 1,i¦ ld a,i¦ edup => ed 57
 jp (5)¦ ld b,(5) => c3 05 00 06 05
 db (1<<32)>>30 => 00
 nop¦END¦ nop¦ end¦ ret => 00 00
""")
def test_sjasmplus_keeps_its_own_bytes(source, expected):
    assert hex_of(source, "sjasmplus") == expected


def test_a_variable_on_top_of_the_librarys_is_blamed_and_not_the_library():
    for source in ("{library}¦{mine}", "{mine}¦ org 4100h¦{library}"):
        text = source.format(library=' include "lib/game.asm"', mine=" org 0C000h¦lives: ds 1")
        (error,) = errors_of(" cartridge main¦main: jr main¦" + text)
        assert error.span.text == "lives: ds 1"


def test_the_library_does_not_mind_a_symbol_named_like_a_register():
    assert program_of(' cartridge main¦h equ 24¦main: db h¦ include "lib/game.asm"').data[16] == 24


@pytest.mark.parametrize(
    ("rest", "expected"),
    [(" ram¦ ds 1¦ endram", "'ram ADDRESS'"), (" org 0C000h¦ nop", "over earlier ones")],
)
def test_nothing_lies_over_a_bload_files_code(rest, expected):
    assert expected in errors_of(" bload main¦main: ret¦" + rest)[0].message


def test_ram_that_starts_below_c000h_stops_at_the_work_area_too():
    source = " cartridge main¦main: ret¦ ram 8000h¦ ds {}¦ endram"
    assert program_of(source.format("7380h"))
    assert "work area" in errors_of(source.format("7381h"))[0].message


def test_end_in_an_included_file_does_not_drop_the_rest():
    (error,) = errors_of(START + ' include "x.asm"¦ ret', files={"x.asm": " nop¦ end"})
    assert "ends the whole source" in error.message
