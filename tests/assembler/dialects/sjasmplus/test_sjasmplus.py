"""The expected bytes are those that sjasmplus 1.23 gives."""

import pytest

from msxbench.cli import main
from tests.assembler.building import cases, errors_of, hex_of, program_of


@cases("""
 add a,(3+4)¦ and ((1)+(2))¦ ld b,(5) => c6 07 e6 03 06 05
 push af,bc¦ ld b,c,d,e¦ inc a,hl¦ jp z,1,nz,2 => f5 c5 41 53 3c 23 ca 01 00 c2 02 00
 jr $+2,$+2 => 18 00 18 00
 db 1¦ end¦ db 2 => 01
""")
def test_bytes_of_what_our_dialect_refuses(source, expected):
    assert hex_of(source, "sjasmplus") == expected
    assert errors_of(source, "msxbench")


@pytest.mark.parametrize(
    ("source", "expected", "name"),
    [
        (" ld a,300", "3e 2c", "truncated"),
        ("ret¦ nop", "00", "mnemonic-label"),
        (" module m¦ nop", "00", "unclosed-block"),
        (" org 0ffffh¦ dw 1", "01 00", "address-overflow"),
        (r' db "\x41"', "5c 78 34 31", "unknown-escape"),
        (" page 1¦ nop", "00", "no-device"),
        (" relocate_start¦x: db low x¦ relocate_end", "00", "unrelocatable"),
    ],
)
def test_what_sjasmplus_lets_through_is_an_error_in_our_dialect(source, expected, name):
    program = program_of(source, "sjasmplus")
    assert (program.data.hex(" "), program.warnings[0].name) == (expected, name)
    assert [error.name for error in errors_of(source)] == [name]


def test_savebin_takes_each_page_from_the_device():
    source = (
        " device zxspectrum128¦ slot 2¦ page 1¦ org 8001h¦one: db 1¦"
        " page 3¦ org 8000h¦ db 2,3¦ page 1¦"
        ' savebin "a.bin",8000h,4'
    )
    program = program_of(source)
    assert program.data.hex(" ") == "00 01 00 00"
    assert program.label_named["one"].offset == 1


def test_size_pads_an_output_and_fpos_patches_it():
    assert hex_of(' db 9¦ output "a.bin"¦ size 4¦ db 1,2¦ fpos 0¦ db 3') == "03 02 00 00"


@pytest.mark.parametrize(("mode", "expected"), [("r", "61 01 63"), ("a", "61 62 63 00 01")])
def test_an_output_may_be_a_changed_copy_of_a_file(mode, expected):
    assert hex_of(f' output "f.bin",{mode}¦ fpos +1¦ db 1', files={"f.bin": b"abc"}) == expected


def test_dos_encoding_converts_cyrillic():
    source = ' encoding "DOS"\n db "Яя"\n encoding "WIN"\n db "Я"\n'.encode("cp1251")
    assert hex_of(source) == "9f ef df"


def test_intel_hex_and_exports_are_written_beside_the_program(tmp_path):
    source = """
        device noslot64k
        org 1234h
        hexout "all.hex"
start:  jp last
        hexend start
last:   ret
        savehex "last.hex",last,1
        export last
    """
    (tmp_path / "a.asm").write_text(source)
    assert main(["build", str(tmp_path / "a.asm")]) == 0
    written = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert written["a.bin"] == b"\xc3\x37\x12\xc9"
    assert written["all.hex"] == b":03123400C33712AB\n:0400000300001234B3\n:00000001FF\n"
    assert written["last.hex"] == b":01123700C9ED\n:00000001FF\n"
    assert written["a.exp"] == b"last: EQU 0x00001237\n"


@pytest.mark.parametrize(
    "use",
    [
        ' savebin "a.rom",4000h,4000h',
        ' savebin "a.rom",0ff00h,100h',
        ' savedev "a.rom",1,0,4000h',
        " db {b 5800h}",
    ],
)
def test_a_spectrums_own_memory_is_not_taken_for_zeros(use):
    assert [e.name for e in errors_of(f" device zxspectrum48¦{use}")] == ["spectrum-memory"]
    assert not any(program_of(f" device zxspectrum48,-1¦{use}").data)
    assert not program_of(f" device zxspectrum48¦ org 4000h¦ ds 0c000h,1¦ org 0¦{use}").warnings


@pytest.mark.parametrize(
    ("source", "settled"),
    [
        (" db k1¦k1 equ k2¦k2 equ k3¦k3 equ 7", "07"),  # sjasmplus stores 0
        (" db x¦ ds k1¦x:¦k1 equ k2¦k2 equ 2", "03 00 00"),  # and here 1
        (" relocate_start¦ relocate_table¦ jp x¦x: relocate_end", "03 00 c3 05 00"),
    ],
)
def test_what_three_passes_do_not_settle_is_an_error_only_in_sjasmplus(source, settled):
    assert [error.name for error in errors_of(source, "sjasmplus")] == ["unsettled"]
    assert hex_of(source, "msxbench") == settled


def test_a_variable_that_a_module_makes_from_the_outer_one_of_its_name_is_an_error():
    (error,) = errors_of("n=1¦ module m¦n=n+1¦ db n¦ endmodule", "sjasmplus")  # 4 there
    assert "not settled" in error.message


@pytest.mark.parametrize(("dialect", "expected"), [("sjasmplus", "02"), ("msxbench", "01")])
def test_sjasmplus_searches_the_last_include_folder_first(tmp_path, dialect, expected):
    for name in "12":
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.asm").write_text(f" db {name}")
    folders = [tmp_path / "1", tmp_path / "2"]
    assert hex_of(' include "x.asm"', dialect, include=folders) == expected


@pytest.mark.parametrize(
    ("source", "word"),
    [
        (" lua¦print(1)¦ endlua", "Lua"),
        (' savesna "a.sna"', "savesna"),
        (" nextreg 1,2", "nextreg"),
        (" db __WARNINGS__", "__WARNINGS__"),
        (" device noslot64k¦ disp 0ffffh¦ db 1¦ db 2¦ ent", "disp"),
        (" struct s¦ db¦ ends¦ relocate_start high¦x¦y s = high x¦ relocate_end", "structure"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(source, word):
    (error,) = errors_of(source, "sjasmplus")
    assert word in error.message
    assert "not supported" in error.message
