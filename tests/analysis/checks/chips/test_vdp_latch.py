"""The two writes to the control port, and the direction of the PSG's ports."""

from types import SimpleNamespace

import pytest

from msxbench.analysis.checks.chips.psg import PsgDirection
from msxbench.analysis.checks.chips.vdp_latch import VdpLatch, raises_interrupts
from tests.analysis.checks.running import burning_machine, findings_of, holds, line_of

CHECKS = [VdpLatch, PsgDirection]


PAIR = "out (0x99),a | out (0x99),a"


def found(text, frames=5, model="msx1", **options):
    return findings_of(CHECKS, burning_machine(text, model), frames, **options)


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


def test_either_write_with_interrupts_on_is_at_fault():
    def blamed(first, second):
        text = f"ld a,0x58 | {first} | out (153),a | {second} | out (0x99),a"
        return [line_of(finding) for finding in found(text, 3)]

    holds(blamed, {
        ("ei", "di"): ["out (153),a"], ("di", "ei | nop"): ["out (0x99),a"],
        ("di", "ei"): [], ("di", "nop"): [],
    })  # fmt: skip


def test_the_line_interrupt_of_a_v9938_can_come_between_them_too():
    def raises(v9938, r0, r1):
        return raises_interrupts(SimpleNamespace(v9938=v9938, registers=[r0, r1]))

    holds(raises, {
        (False, 0, 0x20): True, (False, 0xFF, 0xDF): False,
        (True, 0x10, 0): True, (True, 0xEF, 0xDF): False,
    })  # fmt: skip
