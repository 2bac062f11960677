"""Instructions of Zilog's table are encoded as they are read, without asking the dialect."""

from pathlib import Path

import pytest

from msxbench.assembler import limits
from msxbench.assembler.dialects import NAMES, dialect_named
from msxbench.assembler.passes.assembly import Settings
from msxbench.assembler.passes.settling import run_passes
from msxbench.assembler.source.reading import Sources
from msxbench.assembler.syntax.language import Memo

LINES = (
    "ld a,b|LD A, (HL) ; why|Ld a,1|ld hl,$+2|ld [ix+1],300|ld a,(5)|ld a,[5]|and (5)|ld a,(5)+1|"
    "ld a,m|bit 7,a|bit 8,a|jr $|ret nz|ret|rst 1|jp (hl)|jp 1b|ld a,(hl++)|ld a,(--hl)|ld a,(hli)|"
    "ld hl,sp+2|or equ|or .equ|or .gblequ|or defl|or macro|set 1,a|ld a,0q9|sub a,b|ld a,gone"
)


def outcome(dialect, line):
    path = Path("main.asm")
    asm = run_passes(Settings(path), dialect, Sources({path: f"\t{line}\n"}))
    return asm.emitter.stream, [(each.message, each.token) for each in asm.reports]


def fresh(name="msxbench"):
    """A dialect that has read no line yet."""
    return dialect_named.__wrapped__(name)


def test_they_are_encoded_before_they_run_and_once_whatever_their_comment():
    statements = fresh().statements
    lines = [" ret", " INC A", " ld a, (ix-1) ; why", " ld a,(5)", " ld a,0", " bit 1,a"]
    codes = ["c9", "3c", "dd7eff", "3a0500", "3e00", "cb4f"]
    assert [statements[line].code.hex() for line in lines] == codes
    assert statements[" ret\t; done"] is statements[" ret"]
    assert statements["x: ret ; done"] is statements["x: ret"]


def test_the_lowest_value_that_fits_is_put_in_at_once_and_the_next_is_not():
    statements = fresh().statements
    assert statements[" ld a,(ix-128)"].code.hex() == "dd7e80"
    assert statements[" ld a,(ix-129)"].code is None


def test_each_jump_of_a_statement_counts_from_its_own_end():
    stream, _ = outcome(fresh(), "org 8\nx: nop\n djnz x,,x")
    assert stream.hex(" ") == "00 10 fd 10 fb"


def test_a_memo_is_emptied_when_it_is_full(monkeypatch):
    monkeypatch.setattr(limits, "CACHED_LINES", 2)
    memo = Memo(str.upper)
    assert [memo["a"], memo["b"], len(memo), memo["c"], len(memo)] == ["A", "B", 2, "C", 1]


@pytest.mark.parametrize("name", [*NAMES, "sjasmplus --syntax=BM"])
def test_the_dialect_itself_would_have_read_them_alike(name):
    quick, asking = fresh(name), fresh(name)
    asking.statements.function = asking.parse_line
    for line in LINES.split("|"):
        assert outcome(quick, line) == outcome(asking, line), line
