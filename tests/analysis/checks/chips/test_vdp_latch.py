"""The two writes to the control port, and the direction of the PSG's ports."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.chips.psg import PsgDirection
from msxbench.analysis.checks.chips.vdp_latch import VdpLatch
from tests.analysis.checks.running import checker_of
from tests.analysis.mistakes import BURN, IDLE
from tests.sources import cartridge, lines

CHECKS = [VdpLatch, PsgDirection]


PAIR = "out (0x99),a | out (0x99),a"


def machine_for(text, model="msx1"):
    return Machine(cartridge(lines(f"{text} | {IDLE} | {BURN}")), model=model)


def found(text, frames=5, model="msx1", **options):
    machine = machine_for(text, model)
    with checker_of(CHECKS, machine, **options) as checker:
        machine.advance(frames, picture=False)
    return checker.findings


@pytest.mark.parametrize(
    ("between", "count"),
    [
        ("nop", 1),
        ("nop | " * 75, 1),  # 375 and 24 cycles from the end of one pair to the end of the next
        ("nop | " * 76, 2),
        (f"di | {PAIR} | ei | nop", 2),
    ],
)
def test_pairs_of_writes_that_lack_the_same_di_are_one_finding(between, count):
    findings = found(f"ld a,0x58 | ei | halt | ld a,0x58 | {PAIR} | {between} | {PAIR}")
    assert [finding.name for finding in findings] == ["vdp-latch"] * count


def test_the_latch_is_safe_when_the_vdp_raises_no_interrupt():
    assert found(f"ld bc,0xC001 | call 0x47 | ei | ld a,0x58 | {PAIR} | jr $") == []


@pytest.mark.parametrize(
    ("register", "value", "ending"),
    [
        (7, 0x80, None),
        (6, 0x00, None),
        (7, 0x01, "01h; its top bits must be 10, and 00 stops some machines' joysticks"),
        (7, 0x40, "40h; its top bits must be 10, and 01 can damage a machine"),
    ],
)
def test_only_the_top_bits_of_the_mixer_matter(register, value, ending):
    findings = found(f"ld a,{register} | out (0xA0),a | ld a,{value} | out (0xA1),a", 3)
    expected = [f"PSG register 7 is set to {ending}"] if ending else []
    assert [finding.message for finding in findings] == expected
