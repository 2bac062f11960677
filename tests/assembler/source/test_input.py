"""Sources as people save them, telling dialects apart, and input that runs away."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msxbench import BuildError
from msxbench.assembler import limits
from msxbench.assembler.dialects import NAMES, dialect_named
from tests.assembler.building import errors_of, hex_of, program_of

CLEAN = b'start:\tld a,1 ; one\n\tdb "x"\n\tjr start\n'


@pytest.mark.parametrize("dialect", [name for name in NAMES if name != "sdas"])
@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN + b"\x1ajunk\0\0",
        CLEAN.rstrip(),
        CLEAN.replace(b"one", "caf\xe9 \x85".encode("latin-1")),
        CLEAN.replace(b"one", "表".encode("shift_jis")),
        CLEAN.replace(b"ld a", b"LD  A"),
    ],
)
def test_however_a_file_is_saved_it_gives_the_same_bytes(saved, dialect):
    assert hex_of(saved, dialect) == "3e 01 78 18 fb"


@pytest.mark.parametrize(
    "text", ["é".encode(), b"\xe9", "表".encode("shift_jis"), "ソ!".encode("shift_jis")]
)
def test_a_string_goes_out_as_it_stands_in_the_file(text):
    assert program_of(b' db "' + text + b'",0,"a"', "msxbench").data == text + b"\0a"


def test_an_include_may_have_backslashes_and_the_wrong_case():
    files = {"Lib/Part.ASM": ' incbin "DATA.bin"', "Lib/data.bin": b"\7"}
    assert hex_of(r' include "lib\part.asm"', files=files) == "07"


def test_utf_16_is_refused_by_name():
    assert "UTF-16" in errors_of(" nop".encode("utf-16"))[0].message


DOUBLING = "".join(f" macro m{n}¦ m{n + 1}¦ m{n + 1}¦ endm¦" for n in range(50))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (' include "main.asm"', "nested more than 100 deep"),
        (" macro m¦ m¦ m¦ endm¦ m", "nested more than 100 deep"),
        (DOUBLING + " macro m50¦ endm¦ m0", "steps of work"),
        (" dup 1000000000¦ nop¦ edup", "more than the limit"),
        (" dup 1000¦ dup 1000¦ nop¦ edup¦ edup", "steps of work"),
        (" while 1¦ endw", "steps of work"),
        (" ds 2000000000", "more than 16,777,216 bytes"),
        (" define x x+x¦ db x", "grows to more than"),
        (" if there==0¦ nop¦ endif¦there:", "has not settled"),
        (" db " + "(" * 5000 + "1" + ")" * 5000, "nested more than 100 deep"),
        (" dw " + "+".join("x" * 20_000) + "¦x:", "too long"),
        (" db " + "1," * 40_000 + "1", "longer than 65,536 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_what_runs_away_is_stopped(source, message, monkeypatch):
    monkeypatch.setattr(limits, "STEPS_PER_PASS", 20_000)  # only to be quick
    assert message in errors_of(source)[-1].message


VALUES = r"""a hl ix (hl) (ix+1) nz x y .l @g m 0 1 -1 256 65536 1.5 $ $$ # % , , ( ) [ ] { } < >
    + - * / : ; " ' "ab" 'c' \ _ .. = ? ! | ` @1 1$ 1b low cos( é ²"""


@st.composite
def nonsense(draw):
    dialect = draw(st.sampled_from(NAMES))
    words = st.sampled_from([*dialect_named(dialect).directives, "ld", "jr", "bit", "m", "x"])
    values = st.lists(st.sampled_from(VALUES.split()), max_size=4).map(" ".join)
    line = st.tuples(st.sampled_from(["", "", "x", "y:", ".l", "m", "1"]), words, values).map(
        " ".join
    )
    return dialect, "\n".join(draw(st.lists(line | st.text(max_size=12), max_size=6)))


@given(nonsense())
def test_nonsense_gives_nothing_but_diagnostics(case):
    dialect, source = case
    with contextlib.suppress(BuildError):
        program = program_of(source.encode(errors="replace"), dialect)
        assert all(placed.offset + placed.size <= len(program.data) for placed in program.placed)
