"""ZMA, asMSX, z88dk and gasm80. The expected bytes are those of the real assemblers."""

import pytest

from msxbench.cli import main
from tests.assembler.building import program_of

pytestmark = pytest.mark.filterwarnings("ignore")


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


def test_modules_share_sections_and_public_names_only():
    files = {"two.asm": "public far¦section data¦own: db 2¦section code¦far: dw own"}
    source = "extern far¦section code¦own: dw far,own¦section data¦db 1"
    program = program_of(source, "z88dk -r0x4000 two.asm", files=files)
    assert program.data.hex(" ") == "04 40 00 40 07 40 01 02"
    assert dict(program.symbols) == {"own": 0x4000, "two.own": 0x4007, "far": 0x4004}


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
