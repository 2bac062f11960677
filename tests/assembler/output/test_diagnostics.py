"""One cause is one message, and it leads with the user's own line."""

import pytest

from msxbench.errors import BUNDLED
from tests.assembler.building import errors_of


def test_a_missing_name_is_one_error_with_a_count():
    (error,) = errors_of(" cartridge s¦s:¦" + " call pirnt¦" * 200 + "print: ret")
    assert error.span.line == 3
    assert "did you mean 'print'" in error.message
    assert "199 more" in error.notes[0]


def test_different_names_are_different_causes():
    errors = errors_of(" call one¦ call two¦ call one¦ wait 1¦ wait 2", "msxbench")
    assert [error.span.line for error in errors] == [1, 2, 4]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (" macro wait¦ halt¦one: ret¦two: ret", "has no 'endm'"),
        (" if 0¦one: ret¦two: ret", "has no 'endif'"),
        (' include "gone.asm"', "gone.asm"),
        ("one equ 1+¦two: ret", ""),
        ("  one: ret¦two: ret", "column 0"),
    ],
)
def test_what_follows_from_a_fault_is_not_reported_apart(fault, cause):
    (error,) = errors_of(f" call one¦ call two¦{fault}", "msxbench")
    assert error.span.line == 3
    assert cause in error.message


def test_a_name_that_the_library_has_too_is_reported_at_the_users_label():
    (error,) = errors_of(' cartridge s¦s: jr s¦wait_frame: ret¦ include "lib/game.asm"')
    assert (error.span.line, error.span.text) == (3, "wait_frame: ret")
    assert str(BUNDLED) not in str(error)


@pytest.mark.parametrize("use", [' text 1,nope,"hi"', " tone 0,1,2", ' picture "bad.png"'])
def test_an_error_in_a_library_macro_leads_with_the_line_that_uses_it(use):
    source = f' cartridge s¦ include "lib/game.asm"¦s: jr s¦{use}'
    (error,) = errors_of(source, files={"bad.png": b"no picture"})
    assert (error.span.line, error.span.text) == (4, use)
    assert error.notes[0].startswith("in the library at lib/")
