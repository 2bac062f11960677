"""Instructions of Zilog's table are encoded as they are read, without asking the dialect."""

from pathlib import Path

import pytest

from msxbench.assembler.dialects import NAMES, dialect_named
from msxbench.assembler.passes.assembly import Settings
from msxbench.assembler.passes.settling import run_passes
from msxbench.assembler.source.reading import Sources

LINES = (
    "ld a,b|LD A, (HL) ; why|Ld a,1|ld hl,$+2|ld [ix+1],300|ld a,(5)|ld a,[5]|and (5)|ld a,(5)+1|"
    "ld a,m|bit 7,a|bit 8,a|jr $|ret nz|ret|rst 1|jp (hl)|jp 1b|ld a,(hl++)|ld a,(--hl)|ld a,(hli)|"
    "ld hl,sp+2|or equ|or .equ|or .gblequ|or defl|or macro|set 1,a|ld a,0q9|sub a,b|ld a,gone"
)


def outcome(dialect, line):
    path = Path("main.asm")
    asm = run_passes(Settings(path), dialect, Sources({path: f"\t{line}\n"}))
    return asm.emitter.stream, [(each.message, each.token) for each in asm.reports]


@pytest.mark.parametrize("name", [*NAMES, "sjasmplus --syntax=BM"])
def test_the_dialect_itself_would_have_read_them_alike(name):
    asking = dialect_named.__wrapped__(name)
    asking.statements.function = asking.parse_line
    for line in LINES.split("|"):
        assert outcome(dialect_named(name), line) == outcome(asking, line), line


def test_they_are_encoded_before_they_run_and_once_whatever_their_comment():
    statements = dialect_named.__wrapped__("msxbench").statements
    lines = [" ret", " INC A", " ld a, (ix+1) ; why", " ld a,(5)"]
    assert [statements[line].code.hex() for line in lines] == ["c9", "3c", "dd7e01", "3a0500"]
    assert statements[" ret\t; done"] is statements[" ret"]
