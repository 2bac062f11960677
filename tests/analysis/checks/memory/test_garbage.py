"""What each instruction does to the bits that hold garbage."""

from functools import cache

import pytest

from msxbench import Machine
from msxbench.analysis.checks.memory.garbage import Garbage
from msxbench.analysis.checks.memory.uninitialised import UninitialisedReads
from msxbench.isa import decode
from tests.analysis.checks.running import checker_of, holds, machine_for
from tests.analysis.mistakes import IDLE, VARIABLES
from tests.sources import build, cartridge, lines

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


class Ram:
    def __init__(self, bits):
        self.held, self.storing = bits, {}

    def bits(self, address):
        return self.held.get(address, 0)

    def set_bits(self, address, bits):
        self.held[address] = bits


@cache
def cpu():
    return machine_for("").board.cpu


def after(text, garbage, values=""):
    """`garbage` has the bits of registers, and of the bytes at HL (m) and after it (n).

    HL and SP are C000h, where memory has 0Fh; DE is C100h, and all else is 0.
    """
    registers = dict.fromkeys(("af", "bc", "ix"), 0) | {"hl": 0xC000, "de": 0xC100, "sp": 0xC000}
    for name, value in (registers | numbers(values)).items():
        cpu()[name] = value
    cpu().memory[0xC000] = 0x0F
    bits = numbers(garbage)
    ram = Ram({0xC000: bits.pop("m", 0), 0xC001: bits.pop("n", 0)})
    state = Garbage(cpu(), ram)
    state._registers = {name: (held, name) for name, held in bits.items()}
    use, source = state.apply(decode(build(f" org 0\n {text}").data), "memory")
    if use:
        return f"{use.name} of {source}"
    assert ram.storing.items() <= ram.held.items()
    left = {name: bits for name, (bits, _) in state._registers.items()}
    left |= {f"{address:04X}": bits for address, bits in ram.storing.items()}
    return " ".join(f"{name}={bits:02X}" for name, bits in sorted(left.items()))


def numbers(text):
    return {name: int(value, 16) for name, value in (one.split("=") for one in text.split())}


def test_what_is_a_use():
    holds(after, {
        ("ld a,(hl)", "l=01"): "ADDRESS of l", ("ld (ix+1),a", "ixh=80"): "ADDRESS of ixh",
        ("jp (hl)", "h=01"): "ADDRESS of h", ("jp (hl)", "a=01"): "a=01",
        ("ret", "n=01"): "ADDRESS of memory", ("ret", "h=01"): "h=01", ("call 0", "m=01"): "",
        ("djnz $", "b=01"): "DECISION of b", ("djnz $", "f=FF"): "f=FF",
        ("jr z,$", "f=40"): "DECISION of f", ("jr z,$", "f=BF"): "f=BF", ("ret c", "b=01"): "b=01",
        ("out (1),a", "a=01"): "OUTPUT of a", ("out (c),e", "a=01"): "a=01",
        ("outi", "m=01"): "OUTPUT of memory", ("outi", "a=01"): "a=01",
        ("adc a,1", "f=01"): "ARITHMETIC of f", ("adc a,1", "f=FE"): "", ("add a,1", "f=01"): "",
        ("inc (hl)", "m=10"): "ARITHMETIC of memory", ("inc c", "m=10 b=01"): "b=01",
        ("sub a", "a=FF"): "", ("ld sp,hl", "h=01"): "ARITHMETIC of h",
        ("cp b", "b=01"): "b=01 f=C5", ("cp b", "f=FF"): "", ("cpi", "m=01"): "f=C0",
        ("cpir", "m=01"): "DECISION of memory", ("ldir", "c=01"): "ARITHMETIC of c",
    })  # fmt: skip


def test_moving_carries_the_bits_along():
    holds(after, {
        ("ld b,c", "c=12"): "b=12 c=12", ("ld b,1", "b=12"): "", ("ld a,(hl)", "m=12 n=34"): "a=12",
        ("ld bc,(0xC000)", "m=12 n=34"): "b=34 c=12", ("ld a,(0)", "m=12"): "",
        ("ld (de),a", "a=81"): "C100=81 a=81", ("ld (0),a", "a=81"): "0000=81 a=81",
        ("ld (0xC200),bc", "b=81 c=03"): "C200=03 C201=81 b=81 c=03",
        ("ld (0xC200),bc", "b=81"): "C201=81 b=81",
        ("push bc", "c=05"): "BFFE=05 c=05", ("pop bc", "n=05 c=FF"): "b=05",
        ("ldi", "m=07"): "C100=07", ("ex (sp),ix", "m=01 ixh=02"): "C001=02 ixl=01",
        ("ex af,af'", "a=01 b=02"): "a'=01 b=02", ("exx", "a=01 b=02"): "a=01 b'=02",
    })  # fmt: skip


def test_a_known_bit_hides_garbage():
    """Parity is 04h, zero 40h and sign 80h. A known 1 in the result settles the zero flag."""
    holds(after, {
        ("and 0x0C", "a=06"): "a=04 f=44", ("and 0x80", "a=FF"): "a=80 f=C4",
        ("and 0x0C", "a=03"): "", ("and 0x0C", "a=04", "a=08"): "a=04 f=04",
        ("and 0x0C", "a=04", "a=10"): "a=04 f=44", ("and (hl)", "a=18"): "a=08 f=44",
        ("and b", "b=0F", "a=06"): "a=06 b=0F f=44", ("and b", "a=01 b=01"): "a=01 b=01 f=44",
        ("or 0x0C", "a=06"): "a=02 f=04", ("or 0", "a=06"): "a=06 f=44",
        ("or b", "b=0F", "a=06"): "a=09 b=0F f=04",
        ("or b", "a=01 b=01", "a=01 b=01"): "a=01 b=01 f=44",
        ("xor b", "a=01 b=02"): "a=03 b=02 f=44", ("xor 4", "a=01"): "a=01 f=04",
        ("xor 4", "a=01", "a=04"): "a=01 f=44", ("xor a", "a=FF f=FF"): "",
        ("cpl", "a=12"): "a=12", ("bit 1,c", "c=02"): "c=02 f=40", ("bit 0,c", "c=FE f=40"): "c=FE",
        ("set 1,c", "c=07"): "c=05", ("res 7,(hl)", "m=81"): "C000=01",
    })  # fmt: skip


def test_shifts_move_the_bits_through_the_carry():
    holds(after, {
        ("rlca", "a=81"): "a=03 f=01", ("rrca", "a=81"): "a=C0 f=01", ("rrca", "a=02 f=01"): "a=01",
        ("rla", "a=41 f=01"): "a=83", ("rla", "a=41 f=FE"): "a=82", ("rra", "a=82 f=01"): "a=C1",
        ("sla c", "c=81 f=01"): "c=02 f=01", ("sra c", "c=81"): "c=C0 f=01",
        ("srl c", "c=81 f=01"): "c=40 f=01", ("sra c", "c=42"): "c=21",
        ("rld", "a=12 m=34"): "C000=42 a=13", ("rrd", "a=12 m=34"): "C000=23 a=14",
        ("rld", "a=0F m=F0"): "C000=0F a=0F", ("rrd", "a=F1 m=0F"): "C000=10 a=FF",
    })  # fmt: skip


def test_garbage_in_a_high_byte_never_comes_down():
    holds(after, {
        ("inc bc", "b=01"): "b=FF", ("dec bc", "c=80"): "ARITHMETIC of c",
        ("inc bc", "f=01"): "f=01",
        ("add hl,bc", "b=01"): "b=01 f=01 h=FF", ("add hl,bc", "h=01"): "f=01 h=FF",
        ("add hl,bc", "c=01"): "ARITHMETIC of c", ("add hl,bc", "f=01"): "",
    })  # fmt: skip
