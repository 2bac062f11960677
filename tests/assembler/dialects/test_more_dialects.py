"""ZMA, asMSX, z88dk and gasm80. The expected bytes are those of the real assemblers."""

import pytest

from msxbench.cli import main
from tests.assembler.building import cases, hex_of, program_of

pytestmark = pytest.mark.filterwarnings("ignore")


def test_zma_reserves_space_with_its_option():
    assert hex_of("defs 2¦ds 1,7", "zma -DEFS") == "00 00 07"


def test_a_symbol_has_its_scope_and_the_spelling_of_its_definition():
    program = program_of('scope Main¦Loop: nop¦Out:: ret¦endscope¦name = "x"', "zma")
    assert dict(program.symbols) == {"Main.Loop": 0, "Out": 1}


@pytest.mark.parametrize(("code", "size"), [(8176, 8192), (8178, 16384)])
def test_an_asmsx_rom_has_a_header_and_whole_blocks_of_8_kb(code, size):
    source = f".page 2¦.rom¦.start go¦ds {code - 1}¦go: ret¦.page 3¦v: ds 2"
    program = program_of(source, "asmsx")
    entry = (0x800F + code).to_bytes(2, "little")
    assert program.data == (b"AB" + entry + bytes(11 + code) + b"\xc9").ljust(size, b"\0")
    assert program.symbols["v"] == 0xC000


@pytest.mark.parametrize(
    ("word", "mapper", "size", "register"),
    [
        ("Konami", "konami", 0x2000, "00 80"),
        ("KonamiSCC", "konami-scc", 0x2000, "00 90"),
        ("ASCII8", "ascii8", 0x2000, "00 70"),
        ("ASCII16", "ascii16", 0x4000, "00 70"),
    ],
)
def test_an_asmsx_megarom_has_subpages(word, mapper, size, register):
    select = ".select 2 at 8000h¦.select a at 8000h¦.select b at 8000h"
    program = program_of(f".megarom {word}¦{select}¦.subpage 2 at 8000h¦dw $", "asmsx")
    code = f"f5 3e 02 32 {register} f1 32 {register} f5 78 32 {register} f1"
    first = b"AB\x10\x40" + bytes(12) + bytes.fromhex(code)
    assert program.data == first.ljust(2 * size, b"\0") + b"\0\x80".ljust(size, b"\0")
    assert program.mapper == mapper


def test_search_has_asmsxs_code():
    data = program_of(".page 1¦.rom¦.search", "asmsx").data
    assert data[16:48].hex() == "cd38010f0fe6034f21c1fc856f7ee680b14f2c2c2c2c7ee60cb12680cd240000"


def test_modules_share_sections_and_public_names_only():
    files = {"two.asm": "public far¦section data¦own: db 2¦section code¦far: dw own"}
    source = "extern far¦section code¦own: dw far,own¦section data¦db 1"
    program = program_of(source, "z88dk -r0x4000 two.asm", files=files)
    assert program.data.hex(" ") == "04 40 00 40 07 40 01 02"
    assert dict(program.symbols) == {"own": 0x4000, "two.own": 0x4007, "far": 0x4004}


def test_z88dk_fills_with_the_byte_of_its_option():
    assert hex_of("defs 1¦section s¦align 2¦nop", "z88dk -f0xff") == "ff ff 00"


@pytest.mark.parametrize(
    ("source", "files"),
    [
        (".msxdos\nret\n", {"game.com": b"\xc9"}),
        ('.basic\n.filename "A"\nret\n', {"A.bin": b"\xfe" + bytes(6) + b"\xc9"}),
        ("ret\nsection far\norg 5\nnop\n", {"game.bin": b"\xc9", "game_far.bin": b"\0"}),
    ],
)
def test_the_files_have_the_real_assemblers_names(tmp_path, source, files):
    (tmp_path / "game.asm").write_text(source)
    assert main(["build", str(tmp_path / "game.asm")]) == 0
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


@cases("""
ds k¦x: nop¦k equ 1 => 1
if k¦nop¦endif¦x: nop¦k equ 0 => 1
nop¦k equ x¦x: nop => 2
if k¦nop¦endif¦x: nop¦k equ 1 => none
x: nop¦ds k¦k equ 1 => none
""")
def test_a_name_that_asmsxs_first_pass_cannot_know_is_a_warning(source, expected):
    lines = [str(warning.span.line) for warning in program_of(source, "asmsx").warnings]
    assert (lines or ["none"]) == [expected]


@pytest.mark.parametrize(("value", "lines"), [(0, [1]), (1, [])])
def test_an_if_that_zma_enters_wrongly_is_a_warning(value, lines):
    program = program_of(f"if k¦nop¦endif¦ret¦k = {value}", "zma")
    assert [warning.span.line for warning in program.warnings] == lines
