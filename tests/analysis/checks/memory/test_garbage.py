"""What each instruction does to the bits that hold garbage."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.memory.uninitialised import UninitialisedReads
from tests.analysis.checks.running import checker_of
from tests.analysis.mistakes import IDLE, VARIABLES
from tests.sources import cartridge, lines

CHECKS = [UninitialisedReads]


def found(text, model="msx1", frames=8, **options):
    machine = Machine(cartridge(lines(f"{text} | {IDLE} | {VARIABLES}")), model=model)
    with checker_of(CHECKS, machine, stop=lambda finding: finding.is_fatal, **options) as attached:
        machine.advance(frames, picture=False)
    return attached.findings


UNWRITTEN = "ld hl,counter | ld b,(hl) | ld a,b"


GARBAGE = {
    f"{UNWRITTEN} | rrca | jr c,$+2": True,
    f"{UNWRITTEN} | and 0xFE | rrca | jr c,$+2": False,
    f"{UNWRITTEN} | and 0x7F | rlca | jr c,$+2": False,
    f"{UNWRITTEN} | and 0x80 | sra a | and 0x40 | jr z,$+2": True,
    f"{UNWRITTEN} | and 0x80 | srl a | and 0xBF | jr z,$+2": False,
    f"{UNWRITTEN} | and 1 | rra | ld a,0 | rla | and 1 | jr z,$+2": True,
    f"{UNWRITTEN} | or 1 | jr z,$+2": False,
    f"{UNWRITTEN} | or 1 | jp m,$+3": True,
    f"{UNWRITTEN} | or 0x80 | jp m,$+3": False,
    f"{UNWRITTEN} | xor 1 | jr c,$+2": False,
    f"{UNWRITTEN} | xor 1 | jr z,$+2": True,
    f"{UNWRITTEN} | cpl | and 4 | jr z,$+2": True,
    f"{UNWRITTEN} | res 3,a | bit 3,a | jr z,$+2": False,
    f"{UNWRITTEN} | res 3,a | bit 4,a | jr z,$+2": True,
    f"{UNWRITTEN} | sub a | jr z,$+2": False,
    f"{UNWRITTEN} | cp 1 | ld a,0 | adc a,0": True,
    f"{UNWRITTEN} | djnz $+2": True,
    f"{UNWRITTEN} | exx | inc b": False,
    f"{UNWRITTEN} | exx | exx | inc b": True,
    f"{UNWRITTEN} | ex af,af' | inc a": False,
    f"{UNWRITTEN} | ld d,b | ex de,hl | ld a,(hl)": True,
    f"{UNWRITTEN} | ld d,b | ex de,hl | ld a,(de)": False,
    f"{UNWRITTEN} | push bc | ex (sp),hl | pop de | inc d": False,
    f"{UNWRITTEN} | push bc | ex (sp),hl | pop de | inc h": True,
    f"{UNWRITTEN} | push bc | pop de | inc e": False,
    f"{UNWRITTEN} | ld h,b | inc hl | inc l": False,
    f"{UNWRITTEN} | ld l,b | inc hl": True,
    f"{UNWRITTEN} | add hl,bc | jr c,$+2": True,
    f"{UNWRITTEN} | out (0x90),a": True,
    "ld hl,counter | xor a | rld | and 0xF0 | jr z,$+2": False,
    "ld hl,counter | xor a | rld | and 0x01 | jr z,$+2": True,
    "ld hl,counter | xor a | rld | ld a,(hl) | and 0x0F | jr z,$+2": False,
    "ld hl,counter | xor a | rrd | ld a,(hl) | and 0xF0 | jr z,$+2": False,
    "ld hl,counter | xor a | rrd | ld a,(hl) | and 0x08 | jr z,$+2": True,
    # A test for RAM compares with the byte that it has just stored.
    "ld a,(counter) | cpl | ld (counter),a | ld b,a | ld a,(counter) | cp b | jr z,$+2": False,
    "ld a,(counter) | cpl | ld (buffer),a | ld b,a | ld a,(buffer) | cp b | jr z,$+2": True,
}


@pytest.mark.parametrize(("text", "is_used"), GARBAGE.items())
def test_garbage_is_followed_bit_by_bit(text, is_used):
    names = [finding.name for finding in found(text, frames=4)]
    assert names == (["uninitialised-read"] if is_used else [])
