"""Expected bytes come from sjasm 0.42 and 0.39, glass 0.6, pasmo, sdasz80 and tniASM's manual."""

import re

import pytest

from msxbench.project.building import build
from msxbench.project.settings import resolve
from msxbench.project.targets import find_project
from tests.assembler.building import errors_of, hex_of, program_of


@pytest.mark.parametrize(
    "source",
    [
        "k equ n¦ if k=0¦ nop¦ endif¦n equ 3",  # its first pass leaves a byte behind
        " if 0¦x: else¦ nop¦ endif",  # no byte there
    ],
)
def test_what_pasmo_gets_wrong_is_an_error(source):
    assert "pasmo" in errors_of(source, "pasmo")[0].message


def test_pasmo_ignores_case_if_the_source_needs_that():
    assert hex_of("Loop: jr LOOP", "pasmo") == "18 fe"
    assert hex_of("Loop: nop¦LOOP: db Loop,LOOP", "pasmo") == "00 00 01"


@pytest.mark.parametrize(
    ("dialect", "expected"), [("pasmo", "01"), ("tniasm", "01"), ("glass", "02"), ("sjasm", "02")]
)
def test_which_of_two_files_of_one_name_an_included_file_includes(dialect, expected):
    files = {"lib/all.asm": ' include "x.asm"', "x.asm": " db 1", "lib/x.asm": " db 2"}
    assert hex_of(' include "lib/all.asm"', dialect, files=files) == expected


@pytest.mark.parametrize(("ending", "entry"), [("", "00 00"), (" end 9001h", "01 90")])
def test_pasmos_bload_header_has_only_the_entry_that_end_gives(tmp_path, ending, entry):
    (tmp_path / "main.asm").write_text(f" org 9000h\n nop\n ret\n{ending}")
    settings = resolve(find_project(tmp_path / "main.asm"), dialect="pasmo", format="bload")
    assert build(settings).program.data.hex(" ") == f"fe 00 90 01 90 {entry} 00 c9"


def test_symbols_keep_their_spelling_where_case_is_ignored():
    assert program_of("Main: nop¦.Loop: jr MAIN.loop", "tniasm").symbols == {
        "Main": 0,
        "Main.Loop": 1,
    }


@pytest.mark.parametrize(
    ("dialect", "source", "expected", "name"),
    [
        ("glass", " ld b,256", "06 00", "truncated"),
        ("glass", " nop¦ ENDIF", "00", "stray-end"),
        ("glass", "ret¦ nop", "00", "mnemonic-label"),
        ("sjasm", "ret¦ nop", "00", "mnemonic-label"),
        ("pasmo", " db 300", "2c", "truncated"),
        ("sdas", " ld a,#0x1234", "3e 34", "truncated"),
        ("tniasm", " org 0,1¦ db 1,2,3", "01 02 03", "overflow"),
    ],
)
def test_what_an_assembler_lets_through_gives_its_bytes_and_a_warning(
    dialect, source, expected, name
):
    program = program_of(source, dialect)
    assert program.data.hex(" ") == expected
    assert [warning.name for warning in program.warnings] == [name]


DIALECTS = "sjasmplus", "sjasm", "sdas", "tniasm", "glass", "pasmo"
# A column for each of those, with - where its own assembler refuses the text, and ? where it
# refuses and we need not.
SAME_TEXT = r"""
 ld a,#10                | 3e10   | 3e10   | 3e0a   | -      | 3e10   | 3e10
 ld a,(16)               | 3a1000 | 3a1000 | 3a1000 | 3a1000 | 3a1000 | 3a1000
 ld a,2(ix)              | -      | -      | dd7e02 | -      | -      | -
 db 2>1                  | ff     | ff     | -      | ff     | ff     | ff
 db 1<<2+1               | 08     | 08     | 08     | 05     | 08     | 05
 db -1+2                 | 01     | 01     | 01     | 01     | 01     | fd
 db 2^3                  | 01     | 01     | 01     | 08     | 01     | -
 db 010                  | 0a     | 0a     | 0a     | 0a     | 0a     | 0a
 db nowhere              | -      | -      | -      | -      | -      | -
 db 1¦ ds 2              | 010000 | 010000 | 01     | 010000 | 010000 | 010000
 db 1¦ org 2¦ db 2       | 0102   | 0102   | -      | 0102   | 0102   | 010002
ret¦ nop                 | 00     | 00     | c900   | c900   | 00     | c900
 sub a,b                 | 9790   | 90     | 90     | 90     | ?      | ?
1: nop¦ jp 1b            | 00c30000 | 00c30000 | -  | -      | -      | ?
 jp 1b                   | -      | -      | -      | c30100 | c30100 | c30100
 ld b,(iy+(4))           | fd4604 | fd4604 | ?      | fd4604 | fd4604 | fd4604
 ld de,(3<<8)+7          | 110703 | 110703 | ?      | 110703 | 110703 | ?
 ld c,(ix-2)¦ ld c,(ix)  | dd4efedd4e00 | dd4efedd4e00 | ? | dd4efedd4e00 | dd4efedd4e00 | dd4efedd4e00
top: ld e,c¦ djnz top    | 5910fd | 5910fd | 5910fd | 5910fd | 5910fd | 5910fd
"""  # noqa: E501


@pytest.mark.parametrize("row", SAME_TEXT.strip("\n").splitlines())
def test_the_same_text_in_each_dialect(row):
    source, *cells = row.split("|")
    for dialect, expected in zip(DIALECTS, map(str.strip, cells), strict=True):
        text = re.sub(" (d[bs]) ", r" .\1 ", source) if dialect == "sdas" else source
        if expected == "-":
            assert errors_of(text, dialect)
        elif expected != "?":
            assert (dialect, program_of(text, dialect).data.hex()) == (dialect, expected)


@pytest.mark.parametrize(
    ("dialect", "macro", "repeat"),
    [
        ("sjasmplus", " macro k v¦.l: dw .l,v¦ endm", " dup {}¦ nop¦ edup"),
        ("sjasm", " macro k v¦.l: dw .l,v¦ endmacro", " repeat {}¦ nop¦ endrepeat"),
        ("sdas", " .macro k v,?n¦n: .dw n,v¦ .endm", " .rept {}¦ nop¦ .endm"),
        ("glass", "k: MACRO ?v¦n: dw n,?v¦ ENDM", " REPT {}¦ nop¦ ENDM"),
        ("pasmo", "k macro v¦ local n¦n: dw n,v¦ endm", " rept {}¦ nop¦ endm"),
    ],
)
def test_macros_and_repeats_in_each_dialect(dialect, macro, repeat):
    source = f"{macro}¦ k below¦here: k here¦{repeat.format(0)}¦below:"
    assert hex_of(source, dialect) == "00 00 08 00 04 00 04 00"
    assert errors_of(repeat.format(-1), dialect)
