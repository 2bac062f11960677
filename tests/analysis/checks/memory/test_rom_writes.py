"""Which writes to ROM are mistakes, and what is said of them."""

import re

import pytest

from msxbench import Machine
from msxbench.analysis.checks import check
from msxbench.analysis.checks.memory.rom_writes import RomWrites
from msxbench.program import Program
from tests.analysis.checks.running import checker_of, holds
from tests.analysis.mistakes import IDLE
from tests.sources import cartridge, lines

CHECKS = [RomWrites]

DATA = "org 0x4100 | lives: | db 3 | level: | db 4,5 | org 0x4200 | work: | ld a,1 | jp work"
SEEK_SCC = "ld a,0x3F | ld (0x9000),a"
LOST = "the write to {} is lost, as that is in the cartridge's ROM"
ON_CODE = "; it changes code, which is right only as copy protection"


def found(text):
    machine = Machine(cartridge(lines(f"{text} | {IDLE} | {DATA}")))
    with checker_of(CHECKS, machine) as checker:
        machine.advance(3, picture=False)
    return [finding for finding in checker.findings if finding.name == "rom-write"]


def write(address, value=1):
    return f"ld a,{value} | ld ({address}),a"


def lost_writes(text, mapper="plain"):
    """The addresses that are reported, with the cartridge in page 2 as well."""
    source = f"ld a,1 | ld h,0x80 | call 0x24 | {text} | {IDLE}"
    if mapper == "plain":
        source += " | org 0xBF00 | db 1"
    machine = Machine(cartridge(lines(source), mapper))
    with checker_of(CHECKS, machine) as checker:
        machine.advance(3, picture=False)
    return [int(re.search(r"(\w{4})h", finding.message)[1], 16) for finding in checker.findings]


@pytest.mark.parametrize(
    ("switch", "value", "address", "is_lost"),
    [
        (0x9000, 0x3F, 0x9801, False),
        (0x9000, 0x3F, 0x98FF, False),
        (0x9000, 0x3F, 0xB801, False),
        (0x9000, 0xFF, 0x9880, False),  # the SCC looks at six bits
        (0x9000, 0x3F, 0x97FF, True),
        (0x9000, 0x3F, 0x9901, True),
        (0x9000, 0x3F, 0xB901, True),
        (0x9000, 0x3E, 0x9880, True),
        (0x9000, 0x1F, 0x9880, True),
        (0x8800, 0x3F, 0x9880, True),
    ],
)
def test_an_scc_may_be_written_once_it_is_switched_on(switch, value, address, is_lost):
    lost = lost_writes(f"{write(switch, value)} | {write(address)}")
    assert lost == [address] * is_lost


def test_an_scc_is_not_assumed():
    assert lost_writes(write(0x9880)) == [0x9880]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (f"{SEEK_SCC} | {write(0x9880)}", 0),
        (write(0x9000, 2), 1),
        (write(0x4000), 0),
        (write(0x5000), 1),
        (f"{SEEK_SCC} | {write(0x5000)}", 1),
    ],
)
def test_a_megarom_may_seek_an_scc_but_not_use_another_mappers_register(text, count):
    assert len(lost_writes(text, "ascii8")) == count


MEANT = (0x4800, 0x5FFE, 0x5FFF, 0x67FF, 0x6FFF, 0x7FF0, 0x7FFE, 0xB800, 0xBFFE, 0xBFFF)
STRAY = (0x4801, 0x57FF, 0x5FFD, 0x6801, 0x7FEF, 0x8001, 0x87FF, 0xBFFD)


@pytest.mark.parametrize("address", MEANT + STRAY, ids=hex)
def test_registers_of_other_cartridges_may_be_written(address):
    assert lost_writes(write(address)) == [address] * (address in STRAY)


WRITES = {
    # Commands to flash memory.
    write(0x4555, 0xAA): 0,
    write(0x42AA, 0x55): 0,
    write(0x5AAA, 0xF0): 0,
    write(0x4555, 0xAB): 1,
    write(0x4556, 0xAA): 1,
    write(0x0555, 0xAA): 1,
    "ld hl,0 | ld (0x6000),hl": 0,
    "ld hl,0x6000 | ld (hl),1": 0,
    "ld hl,0x6001 | ld (hl),1": 1,
    "ld hl,0x4400 | ld de,0x4400 | ld bc,4 | ldir": 0,
    "ld hl,0x4400 | ld de,0x4400 | ld bc,4 | lddr": 0,
    "ld hl,0x4500 | ld de,0x4400 | ld bc,4 | ldir": 1,
    "ld hl,0x4400 | ld de,0x4400 | ld (hl),b": 1,
    # Tests for RAM, in a variable.
    "ld a,7 | ld (lives),a | ld a,(lives) | or a": 0,
    "xor a | ld (lives),a | ld a,(lives) | or a": 0,
    "ld a,7 | ld (lives),a | ld a,(lives) | ld b,a": 1,
    "ld a,7 | ld (lives),a | ld a,(level) | or a": 1,
    "ld a,(level) | ld (lives),a | ld a,(lives) | or a": 0,
    "ld a,(0x0006) | ld (lives),a | ld a,(lives) | or a": 1,
    "ld a,(lives) | ld (lives),a | ld a,(lives) | or a": 1,
    "ld a,(lives) | dec a | ld (lives),a | ld a,(lives) | cp 0": 1,
    "ld a,(lives) | dec a | ld (lives),a | ld a,(lives) | cp b": 0,
    "ld a,7 | and a | ld (lives),a | ld a,(lives) | or a": 1,
    "ld a,7 | jr $+2 | ld (lives),a | ld a,(lives) | or a": 1,
    "ld a,7 | ld (lives),a | jr z,$+2 | ld a,(lives) | or a": 1,
    "ld a,7 | " + "nop | " * 7 + "ld (lives),a | ld a,(lives) | or a": 0,
    "ld a,7 | " + "nop | " * 8 + "ld (lives),a | ld a,(lives) | or a": 1,
    "ld a,7 | ld (lives),a | " + "nop | " * 7 + "ld a,(lives) | or a": 0,
    "ld a,7 | ld (lives),a | " + "nop | " * 8 + "ld a,(lives) | or a": 1,
    "ld hl,lives | ld (hl),7 | cp (hl)": 0,
    "ld hl,lives | ld (hl),7 | inc hl | cp (hl)": 1,
    "ld hl,lives | ld (hl),7 | dec (hl)": 1,
    "ld hl,lives | dec (hl) | ld a,(hl) | or a": 1,
    # Where there is no variable, comparing with a number will do.
    "ld a,r | ld (0x4400),a | ld a,(0x4400) | cp 3": 0,
    "ld a,r | ld (0x4400),a | ld a,(0x4400) | or a": 1,
    "ld hl,0x4400 | ld (hl),b | ld a,(hl) | xor 3": 0,
    # Patching what follows.
    "ld a,0xC9 | ld (next),a | next: | nop": 0,
    "ld a,0xC9 | ld (next),a | jr z,next | next: | nop": 0,
    "ld a,0xC9 | ld (next),a | jr next | next: | nop": 1,
    "ld a,r | ld (next),a | next: | nop": 1,
    "ld hl,0x0018 | ld (next),hl | next: | ld a,1": 0,
    # One finding for each variable, address or page behind a pointer.
    "ld (level),a | ld (level+1),a": 1,
    "ld (level),a | ld (lives),a": 2,
    "ld (0x4400),a | ld (0x4400),a": 1,
    "ld (0x4400),a | ld (0x4401),a": 2,
    "ld hl,0x4400 | ld (hl),b | ld hl,0x44FF | ld (hl),b": 1,
    "ld hl,0x4400 | ld (hl),b | ld hl,0x4500 | ld (hl),b": 2,
}


@pytest.mark.parametrize(("text", "count"), WRITES.items())
def test_a_write_is_a_mistake_unless_it_has_a_purpose(text, count):
    assert len(found(text)) == count


@pytest.mark.parametrize(
    ("text", "place", "is_note"),
    [
        ("ld (lives),a", "lives (4100h)", False),
        ("ld a,0xC9 | ld (work),a", "work (4200h)", True),
        ("ld a,r | ld (work),a", "work (4200h)", False),
        ("ld a,5 | ld (work+1),a", "work+1 (4201h)", False),
        ("ld a,r | ld (work+3),a", "work+3 (4203h)", True),
        ("ld a,5 | ld (work+4),a", "work+4 (4204h)", False),
    ],
)
def test_wrecking_an_opcode_or_a_jump_is_only_a_note(text, place, is_note):
    [finding] = found(text)
    ending = ON_CODE if is_note else "; a variable belongs in RAM"
    assert (finding.message, finding.is_note) == (LOST.format(place) + ending, is_note)


@pytest.mark.parametrize(
    ("before", "after", "is_note"),
    [("nop", "nop", False), ("call work", "nop", True), ("nop", "call work", True)],
)
def test_with_no_source_code_is_what_runs_before_or_after(before, after, is_note):
    text = f"{before} | {write('work', 0)} | {after} | {IDLE} | org 0x4200 | work: | ret"
    machine = Machine(Program(cartridge(lines(text)).data))
    outcome = check(machine, 4, machines=())
    [finding] = outcome.findings
    assert finding.message == LOST.format("4200h") + ON_CODE * is_note
    assert (finding.is_note, machine.frame) == (is_note, 4)


def test_only_a_store_that_reaches_rom_is_lost():
    def said(text):
        return [finding.message for finding in found(text)]

    in_bios = "the write to {} is lost, as that is in the BIOS's ROM".format
    holds(said, {
        "ld (0x38),a": [in_bios("0038h")],
        "ld (0x4300),a": [LOST.format("4300h")],
        "ld hl,level+1 | ld (hl),b":
            [LOST.format("level+1 (4102h)") + "; a variable belongs in RAM"],
        "di | ld sp,0x3A | ld (0x38),a | ld sp,0xF000": [in_bios("0038h")],
        "di | ld sp,0x3A | ld hl,0x38 | inc (hl) | ld sp,0xF000": [],  # taken for a push
        "di | ld sp,0x3B | ld hl,0x38 | inc (hl) | ld sp,0xF000": [in_bios("0038h")],
        "di | ld sp,0x38 | ld hl,0x38 | inc (hl) | ld sp,0xF000": [in_bios("0038h")],
        "ld a,1 | ld hl,0x4300 | call 0x14": [],  # WRSLT
        "ld a,2 | ld h,0x80 | call 0x24 | ld (0x8123),a": [],  # an empty slot
    })  # fmt: skip


def test_data_at_a_mappers_address_is_a_variable_only_if_it_is_named():
    def count(text):
        return len(found(f"{text} | jp over | org 0x6000 | speed: | db 1,2 | over:"))

    holds(count, {
        "ld (speed),a": 1, "ld (0x6000),a": 0, "ld hl,speed | ld (hl),a": 0,
        "ld hl,speed+1 | ld (hl),b | ld a,(hl) | cp 3": 0,
        "ld hl,lives | ld (hl),b | ld a,(hl) | cp 3": 1,
    })  # fmt: skip
