"""Each way of writing that gives an assembler away, and what only looks like one."""

from pathlib import Path

from msxbench import BuildError
from msxbench.errors import BUNDLED
from msxbench.project.guessing.detection import Evidence
from msxbench.project.guessing.marks import UNMARKED
from tests.project.guessing.guessed import check_rows, given, shown


def summary(find):
    try:
        found = find()
    except BuildError as error:
        return shown(error)
    if not found or found.dialects == list(UNMARKED):
        return ""
    return f"{' '.join(found.dialects)} {found.reason.replace('main.asm:', '')}".strip()


def candidates(source, **settings):
    return summary(Evidence(*given(source, **settings)).candidates)


def test_a_mark_names_its_dialects_and_its_place():
    check_rows(
        """
 cartridge start => msxbench
 endram => msxbench
 exa => msxbench sjasmplus
 nop¦x: .ASCII "é" => sdas '.ASCII' at 2
.area _CODE (ABS) => sdas '.area' at 1
12$: nop => sdas '12$:' at 1
 ld a,#_name => sdas '#_name' at 1
 ld a,-2 (ix) => sdas '-2 (ix)' at 1
x:: ld a,#1 => sdas 'x::' at 1
 .db #72 => sdas sjasmplus sjasm '.db #72' at 1
 .db #72¦ output a => sjasmplus sjasm '.db #72' at 1
 .db #72¦ exa => sjasmplus '.db #72' at 1
 .db #72¦ rb 1 => sdas sjasmplus sjasm '.db #72' at 1
 .db #72¦ extrn x => sdas sjasmplus sjasm '.db #72' at 1
 .bios => asmsx '.bios' at 1
.bios¦ ret => asmsx '.bios' at 1
.zilog => asmsx '.zilog' at 1
 .start go => asmsx '.start' at 1
megarom konami => asmsx 'megarom' at 1
select 1 at 8000h => asmsx 'select' at 1
 printtext "a" => asmsx 'printtext' at 1
.callbios x => asmsx '.callbios' at 1
.page 2 => asmsx '.page' at 1
m: macro¦endmacro => asmsx 'endmacro' at 2
@@x: nop => asmsx tniasm pasmo sjasm '@@x' at 1
 scope x => zma 'scope' at 1
 binary_link "a" => zma 'binary_link' at 1
 endl => zma 'endl' at 1
 defs "AB" => zma 'defs' at 1
 repeat i,3 => zma 'repeat' at 1
m macro @n => zma pasmo 'macro @n' at 1
x := 1¦y:: => zma ':=' at 1
y:: ld a,[hl] => zma 'y::' at 1
x := 1 => zma sjasm ':=' at 1
x := 1¦ ld a,(hl) => sjasm ':=' at 1
 device none => sjasmplus 'device' at 1
 opt reset => sjasmplus 'opt' at 1
 defpage 0 => sjasm 'defpage' at 1
 code @ 4000h => sjasm 'code' at 1
 macro m¦ endmacro => sjasm 'endmacro' at 2
 jr. x => sjasm 'jr.' at 1
[2] nop => sjasm '[2]' at 1
 map 0 => sjasm 'map' at 1
 db &b10000 => sjasm '&b10000' at 1
 db &b1,&h1 => sjasm '&b1' at 1
 db &h1 => pasmo sjasm tniasm '&h1' at 1
fname "a" => tniasm 'fname' at 1
ifexist x => tniasm 'ifexist' at 1
x: rw 1 => tniasm 'rw' at 1
 cpu z80 => tniasm 'cpu' at 1
org 4000h,7fffh => tniasm 'org 4000h,7fffh' at 1
 nop | ld a,b => tniasm '| ld' at 1
 ds   virtual 2 => glass 'ds virtual' at 1
m: macro ?n => glass 'macro ?n' at 1
 include once "a" => glass 'include once' at 1
section x¦ ends => glass 'section' at 1
x: proc => glass pasmo 'proc' at 1
 proc => pasmo glass 'proc' at 1
 irp x,1 => pasmo glass 'irp' at 1
 local x¦x@sym: => pasmo 'local' at 1
 .error "a" => pasmo sjasm glass sdas '.error' at 1
 exitm => pasmo 'exitm' at 1
defc x=1 => z88dk 'defc' at 1
extern x => z88dk 'extern' at 1
 defgroup { => z88dk 'defgroup' at 1
section x => z88dk 'section' at 1
 times 3 db 1 => gasm80 'times' at 1
 ld a,[hl]¦ db 010 => asmsx zma sjasmplus sjasm sdas tniasm glass pasmo '010' at 2
""",
        candidates,
    )


def test_what_only_looks_like_a_mark():
    check_rows(
        """
 nop ; device none =>
;device none =>
¦ endl;why => zma 'endl' at 2
/*¦ device none¦*/ =>
/* ; */ device none => sjasmplus 'device' at 1
 device none ; why => sjasmplus 'device' at 1
device none =>
 device equ 1 =>
 call endl =>
 macro device x¦ endm¦ device none =>
Device: macro x¦ endm¦ DEVICE none =>
 define device x¦ device none =>
 struct device¦ device none =>
 ret¦.bios =>
@@x: ld a,(hl) =>
 db &b1 =>
 db 010 =>
 ld a,[hl]¦ ld a,(hl)¦ db 010 =>
""",
        candidates,
    )


def test_a_line_of_2000_characters_is_not_searched():
    assert candidates(" device " + "x" * 1991) == "sjasmplus 'device' at 1"
    assert candidates("¦ device " + "x" * 1992) == ""
    assert candidates("¦" * 2000 + " device x") == "sjasmplus 'device' at 2001"


def test_a_mark_counts_on_a_last_line_with_no_end():
    settings, sources = given("")
    sources.contents[settings.source] = b"\n endl"
    assert Evidence(settings, sources).candidates().dialects == ["zma"]


UNREAD = "which msxbench does not read yet ‖ if it is not, name its dialect with --dialect"
SHARED = "is written; name its dialect with --dialect"


def test_the_marks_of_assemblers_that_we_do_not_read():
    check_rows(
        f"""
 nop¦  .label 18 => 2:3+6 this is a source for Compass, {UNREAD}
x@sym: => 1:1+5 this is a source for Compass, {UNREAD}
m: macro @n¦ endm => 1:4+8 this is a source for Compass, {UNREAD}
 extrn x => 1:2+5 this is a source for M80, {UNREAD}
 ifb <x> => 1:2+3 this is a source for M80, {UNREAD}
 if1 => 1:2+3 this is a source for M80, {UNREAD}
.z80 => 1:1+4 this is a source for M80, {UNREAD}
x:: => 1:1+3 this is how a source for ZMA, M80 or sdas {SHARED}
public x => 1:1+6 this is how a source for z88dk, M80 or pasmo {SHARED}
""",
        candidates,
    )


def test_the_marks_that_count_only_when_all_else_has_failed():
    check_rows(
        f"""
binary "a" => z88dk 'binary' at 1
defq 1 => z88dk 'defq' at 1
basic => asmsx 'basic' at 1
start go => asmsx 'start' at 1
filename "a" => asmsx 'filename' at 1
basic¦ ld a,(hl) =>
 nop¦ ld a,[hl] => asmsx zma all memory is in [ ], as at 2
 ld a,[hl]¦ ld a,(hl) =>
 title x => 1:2+5 this is a source for M80, {UNREAD}
 mvi a,1 => 1:2+3 this is a source for an Intel 8080 assembler, {UNREAD}
.memorymap => 1:1+10 this is a source for WLA DX, {UNREAD}
.bank 0 slot 0 => 1:1+5 this is a source for WLA DX, {UNREAD}
%include "a" => 1:1+8 this is a source for tniASM 1.0, {UNREAD}
""",
        lambda source: summary(Evidence(*given(source)).last_resort),
    )


def test_a_free_layout():
    check_rows(
        """
 nop¦org 0 => pasmo tniasm glass sjasm 'org' in column 0 at 2
 x: nop => pasmo tniasm glass sjasm 'x:' is indented at 1
x: org 0 =>
""",
        lambda source: summary(Evidence(*given(source)).free_layout),
    )


def test_a_link_file_is_for_sdas_whatever_it_says():
    expected = "sdas Makefile names the modules to link"
    assert candidates(" device none", main=Path("Makefile")) == expected


def test_what_disasm_has_written_is_ours():
    assert candidates("; a.rom, 16 bytes¦x: equ $0005¦¦        org $4000¦x::") == "msxbench"


def test_a_source_that_uses_our_library_is_ours():
    assert candidates(' include "lib/trig.asm"', folders=[BUNDLED]) == "msxbench"


def test_marks_count_in_files_that_are_included_from_any_depth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sub").mkdir()
    Path("sub/one.asm").write_text(' INCLUDE "one.asm"\n include <binary>\n include two.asm\n')
    Path("sub/binary").write_bytes(b"\0a")
    Path("sub/two.asm").write_text("v: rb 1")
    source = ' include "gone"¦included:¦ include "sub/one.asm"'
    assert candidates(source) == "tniasm 'rb' at sub/two.asm:1"
