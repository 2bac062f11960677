"""What a pass keeps after errors, and what is checked when text is put for a name."""

import pytest

from msxbench.assembler.dialects import NAMES
from msxbench.assembler.output.sourcemap import SourceMap
from tests.assembler.building import cases, errors_of, hex_of, last_pass


def labels_of(asm):
    labels = SourceMap(asm, asm.emitter.images[""]).labels()
    return [(label.name, label.offset, label.span.line) for label in labels]


@pytest.mark.parametrize("dialect", [name for name in NAMES if name not in ("sdas", "asmsx")])
@pytest.mark.parametrize("fault", [' include "gone.asm"', " ld q,q,q", " db 1/0"])
def test_names_above_and_below_a_fault_are_kept(tmp_path, dialect, fault):
    asm = last_pass(tmp_path, f"size: equ two-one¦one: nop¦{fault}¦two: ret", dialect)
    assert asm.reports.errors == 1
    assert asm.symbols.values["size"] == 1
    assert labels_of(asm) == [("one", 0, 2), ("two", 1, 4)]


def test_what_a_missing_include_would_have_defined_is_not_reported():
    (error,) = errors_of(' call early¦ include "gone.asm"¦ call late¦ its_macro 1', "msxbench")
    assert (error.span.line, "gone.asm" in error.message) == (2, True)


def test_a_missing_include_under_a_wrong_guess_is_no_error():
    assert hex_of(' if !k¦ include "gone.asm"¦ endif¦ nop¦k equ 1', "msxbench") == "00"


@pytest.mark.parametrize("fault", [" dup 9999999¦ nop¦ edup", " ds 1-(two-one-1)"])
def test_what_ran_before_a_limit_is_kept(tmp_path, fault):
    asm = last_pass(tmp_path, f"five equ one+5¦one: nop¦{fault}¦two:")
    assert asm.reports.errors == 1
    assert asm.symbols.values["five"] == 5
    assert labels_of(asm)[0] == ("one", 0, 2)


@pytest.mark.parametrize(
    "mine",
    [
        " macro text¦ nop¦ endm",
        " define WHITE 3",
        " define wait_frame 3",
        " define count 5",
        "WHITE equ 15",
        "WHITE equ 3",
    ],
)
def test_a_clash_with_the_library_is_reported_at_the_users_name(mine):
    error = errors_of(f' cartridge s¦s: jr s¦{mine}¦ include "lib/game.asm"')[0]
    assert error.span.line == 3
    assert "the library defines" in error.message
    assert "at lib/" in error.message


@cases("""
 db x*2 => 1+1
 db 2 * x => 1+1
 db 9-x => 2-1
 db -x => 1+1
 db high x => 100h+1
 db 0,x+1 => 1<<2
 ld a,x*2 => later+1
 ld a,(ix-x) => 1+1
 ld hl,(x*2) => 1+1
k equ x/2 => 4+4
 if x*0¦ endif => 1+1
""")
def test_an_operator_may_not_take_a_part_of_a_macros_argument(source, expected):
    text = f" macro m x¦{source}¦ endm¦ m {expected}¦later:"
    (error,) = errors_of(text, "msxbench")
    assert (error.name, error.span.line) == ("macro-argument", 2)
    assert error.span.expansion.what == "macro 'm'"
    assert hex_of(f"{text} nop", "sjasmplus")


@pytest.mark.parametrize(
    ("line", "argument", "expected"),
    [
        (" db (x)*2", "1+1", "04"),
        (" db x*2", "(1+1)", "04"),
        (" db x*2", "2*3", "0c"),
        (" db 1+x+1", "5-2", "05"),
        (" db x*2", "-1", "fe"),
        (" ld a,x", "1+1", "3e 02"),
        (" ld a,(x+1)", "ix+1", "dd 7e 02"),
        (' db "x*",x+1', "1+1", "78 2a 03"),
    ],
)
def test_an_argument_that_keeps_its_value_is_no_error(line, argument, expected):
    assert hex_of(f" macro m x¦{line}¦ endm¦ m {argument}", "msxbench") == expected


def test_beginning_an_output_again_may_not_drop_its_bytes():
    source = ' output "a.bin"¦ db 1¦ output "a.bin"{}¦ db 2'
    (error,) = errors_of(source.format(""), "msxbench")
    assert (error.name, error.span.line) == ("output-again", 3)
    assert hex_of(source.format(",a"), "msxbench") == "01 02"
    assert hex_of(source.format(""), "sjasmplus") == "02"
