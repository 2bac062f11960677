"""Choosing a dialect by its marks, and refusing by name those that we do not read."""

import pytest

from tests.assembler.building import cases, errors_of, hex_of

MARKED = r"""
 .db #72¦ ld a,2(ix) => 48 dd 7e 02
 .area _CODE¦ ld a,#10 => 3e 0a
 ld a,#0x10 => 3e 10
main:: ld a,#10 => 3e 0a
table:: .db 1<<2+1 => 08
 fname "a.rom"¦ db 2^3 => 08
org 0e000h,0f380h¦ db 2^3 => 08
 xor a | ld b,2^3 => af 06 08
 defpage 0¦ sub a,b => 90
 map 5¦x #(1)¦ db x => 05
[2] sub a,b => 90 90
x: jr. x => 18 fe
n := 1¦ ld a,(hl)¦ sub a,b => 7e 90
 output a.rom¦ ld a,(hl++) => 7e 23
 output a.rom¦ dup 1¦ sub a,b¦ edup => 97 90
 db &h10,&b11 => 10 03
 db &b10000 => 10
x: ds virtual 2¦ db $ => 02
 proc¦ local x¦x: db -1+2¦ endp => fd
 device none¦ db 300 => 2c
 device none¦ .db #10 => 10
m macro @n¦ local x@sym¦x@sym db @n¦ endm¦ m -1+2 => fd
 times 3 db 2^3 => 01 01 01
 scope main¦ ld a,(16)¦ endscope => 3e 10
entry::¦ ld [5],a¦ ld a,(16) => 32 05 00 3e 10
wait macro @n¦ db n¦ endm¦ wait ab => 41 42
 defs "AB"¦ defs 10 => 41 42 31 30
n = 2¦ ld a,[hl]¦ space n¦ cp a,b => 7e 00 00 b8
 .bios¦ ld a,(CHGMOD) => 3e 5f
.page 2¦ ld hl,($) => 21 00 80
.zilog¦ ld a,(16)¦ db 010 => 3a 10 00 08
wait: macro @n¦ db @n¦ endmacro¦ wait 010 => 08
BASIC¦START go¦nop¦go: ret => fe 00 00 01 00 01 00 00 c9
 defc x = 1¦ db x<2 => 01
SECTION game¦ ld hl,de => 62 6b
org 0¦BINARY "empty.asm"¦ db 1<2 => 0a 01
org 0¦ add hl,1¦ ld (hl),de¦ ld b,(de) => d5 11 01 00 19 d1 73 23 72 2b eb 46 eb
"""

UNMARKED = r"""
 org 0¦ ld a,#10 => 3e 10
map incbin "main.asm",0,1¦.start ld a,(16)¦/*¦ scope x¦*/¦ db round(0.6) => 6d 3a 10 00 01
 macro fname¦ endm¦ fname¦ db 2^3 => 01
scope equ 1¦rb: db scope,"#0x1 " ; .area _CODE => 01 23 30 78 31 20
main: jr .rom¦.rom¦.search¦ ld a,(16) => 18 00 3a 10 00
section .db 1¦public: ret => 01 c9
 exa => 08
k = 2.5¦ db round(k) => 03
 ld a,[hl]¦ db 007,010h,1<<2¦ ld a,(1)+(2) => 7e 07 10 04 3e 03
 ld a,[hl]¦ ld a,(16)¦ ld (17),a => 7e 3a 10 00 32 11 00
pop equ 2¦ db 1 | pop => 03
"""

FREE_LAYOUT = r"""
org 100h¦ld a,1¦ one nop¦ two nop => 3e 01 00 00
org 0¦call search¦search: ret => cd 03 00 c9
@@x: ld a,(hl)¦  y: jr @@x => 7e 18 fd
  one: nop¦  two: jr one => 00 18 fd
include "empty.asm"¦Main: jr MAIN => 18 fe
"""


@cases(MARKED)
def test_marks_choose_the_dialect(source, expected):
    assert hex_of(source, files={"empty.asm": ""}) == expected


@cases(UNMARKED)
def test_what_only_looks_like_a_mark_leaves_a_source_ours(source, expected):
    assert hex_of(source) == expected


def test_a_mark_counts_in_an_included_file():
    assert hex_of(' include "ram.asm"¦ db 2^3', files={"ram.asm": "v: rb 1"}) == "08"


@cases(FREE_LAYOUT)
def test_a_layout_that_is_not_ours_is_read_if_the_dialects_agree(source, expected):
    assert hex_of(source, files={"empty.asm": ""}) == expected


@cases(r"""
PUBLIC main => z88dk
 aseg => M80
.Z80 => M80
 .label 18 => Compass
wait: macro @n¦ endm => Compass
 irp x,<1,2>¦ endm => M80
""")
def test_a_dialect_that_we_do_not_read_is_refused_by_name(source, expected):
    (error,) = errors_of(f" ld a,(16)¦{source}")
    assert expected in error.message
    assert error.span.text in f" ld a,(16)¦{source}".split("¦")


@pytest.mark.parametrize(
    "line", [" ld hl,((1+2)*3)", " db 010", " db 1<<2+1", " db 1+2&2", " db 2>1"]
)
def test_what_asmsx_or_zma_would_read_otherwise_is_refused_among_square_brackets(line):
    (error,) = errors_of(f" ld a,[hl]¦{line}")
    assert all(word in error.message for word in ("asmsx", "zma", "--dialect"))


def test_asmsxs_header_directives_count_in_column_0_where_they_could_be_labels():
    assert hex_of(".bios¦.basic¦ ld a,(16)") == "fe 00 00 01 00 00 00 3e 10"


@pytest.mark.parametrize("source", ["@@x: ld a,(16)", "m macro @n¦ endm¦ ld a,(16)"])
def test_a_mark_that_others_can_read_too_does_not_decide_the_bytes(source):
    (error,) = errors_of(source)
    assert "fits several assemblers" in error.message
