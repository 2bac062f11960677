"""A pointer is followed once. Its guard must then notice when it leaves, and look back."""

import re

import pytest

from msxbench.analysis.checks.memory.rations import Budget
from msxbench.analysis.checks.pointers import following
from msxbench.analysis.checks.pointers.following import Pointers
from tests.analysis.checks.running import checker_of, holds, machine_for, part

DATA = """add_a: | add a,l | ld l,a | ret nc | inc h | ret | ram | before: | ds 1 | shots: | ds 16
    lives: | ds 1 | map: | ds 40 | pointer: | ds 2 | screen: | ds 600 | mode: | ds 9 | endram"""
INDEXING = "ld hl,shots | call add_a | ld (hl),a"
LOOPING = "ld b,a | ld hl,shots | more: | {} | djnz more".format


@pytest.fixture(autouse=True)
def followed_only_once(monkeypatch):
    monkeypatch.setattr(following, "CHASES", Budget(income=1, savings=0, allowance=0))


def played(body, values, setup="", looks=None):
    """The body gets each value in A, one a frame. Gives the offsets found and the looks back."""
    text = f"""{setup} | ld iy,0x4400 | again: | ld hl,0 | ld de,0 | ld ix,0 | ei | halt
        ld a,(iy+0) | inc iy | cp 255 | jr z,idle | {body} | jp again
        || {DATA} | org 0x4400 | db {",".join(map(str, values))},255"""
    machine = machine_for(text)
    with checker_of([Pointers], machine) as checker:
        check = part(checker, Pointers)
        if looks is not None:
            check._looks = looks
        before = check._looks
        machine.advance(len(values) + 5, picture=False)
    offsets = [int(re.search(r"offset (-?\d+)", one.message)[1]) for one in checker.findings]
    return offsets, (before + machine.frame - 2 - check._looks) / 60


def test_an_index_is_guarded_at_the_instruction_that_uses_it():
    by_ix = "ld e,a | ld d,0 | ld ix,shots | add ix,de | ld (ix+2),a"
    either = "ld hl,shots | srl a | jr nc,on | ld hl,map | on: | call add_a | ld (hl),a"
    moved = "ld hl,shots | ld e,0 | ld d,a | add hl,de | ld a,(hl)"
    holds(played, {
        (INDEXING, (1, 0, 15, 7)): ([], 0), (INDEXING, (1, 2, 16)): ([16], 1),
        ("ld hl,shots-1 | call add_a | ld a,(hl)", (1, 2, 0)): ([-1], 1),
        ("ld hl,shots | call add_a | ld de,0 | ex de,hl | ld a,(de)", (1, 16)): ([16], 1),
        (by_ix, (1, 13)): ([], 0), (by_ix, (1, 14)): ([16], 1),
        (either, (0, 1, 0, 3)): ([], 0), (moved, (0, 5)): ([], 0),
        (moved.replace("shots", "shots+15"), (0, 4)): ([1039], 1),
        (INDEXING, (1, 16, 16, 16, 16, 16)): ([16], 3),
        (f"ld hl,(pointer) | {INDEXING[14:]}", (1, 1, 1, 16), "ld hl,shots | ld (pointer),hl"):
            ([16], 1),
    })  # fmt: skip


def test_the_last_looks_are_for_guards_that_have_never_asked():
    twice = 1, 16, 16
    assert played(INDEXING, twice, looks=-700) == ([16], 1)
    assert played(INDEXING, twice, looks=-730) == ([], 0)
    assert played(INDEXING, twice, looks=60) == ([16], 2)
    assert played(LOOPING("ld (hl),a | inc hl"), (4, 17), looks=-9) == ([], 0)


def test_a_loop_is_guarded_at_the_byte_where_it_would_leave():
    fill, records = LOOPING("ld (hl),a | inc hl"), LOOPING("inc hl | ld (hl),a | inc hl | inc hl")
    long = "ld c,a | ld b,2 | ld hl,screen | more: | ld (hl),a | inc hl"
    long += " | dec bc | ld a,b | or c | jr nz,more"
    holds(played, {
        (fill, (4, 16, 9)): ([], 0), (fill, (4, 17, 17)): ([16], 1), (fill, (4, 20)): ([19], 1),
        (fill, (4, 57)): ([], 1), (f"ld (lives),a | {fill}", (4, 5)): ([], 0),
        (records, (4, 5)): ([], 0), (records, (4, 6)): ([16], 1),
        (LOOPING("inc hl | ld a,(hl)"), (4, 16)): ([], 1),  # it reads ahead
        (LOOPING("inc hl | ld a,(hl)"), (4, 17)): ([17], 1),
        (long, (0, 88)): ([], 0), (long, (0, 89)): ([600], 1),
    })  # fmt: skip


def test_guards_rest_when_they_have_spent_their_share(monkeypatch):
    monkeypatch.setattr(following, "GUARDS", Budget(income=1, savings=0, allowance=2))
    assert played(INDEXING, (1, 1, 1, 1, 16)) == ([], 0)
    assert played(INDEXING, (1, 1, 1, 1, 1, 1, 1, 1, 16)) == ([16], 1)
    monkeypatch.setattr(following, "FENCES", Budget(income=1, savings=0, allowance=0))
    assert played("ld (lives),a | " + LOOPING("ld (hl),a | inc hl"), (4, 17)) == ([], 0)
