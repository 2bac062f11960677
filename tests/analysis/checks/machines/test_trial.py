"""What a run on another machine notes."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks import check
from tests.analysis.mistakes import IDLE
from tests.sources import cartridge, lines

IN_SLOT_1 = "ld a,1 | ld h,0x80 | call 0x24"


@pytest.mark.parametrize(
    ("use", "words"),
    [
        ("ld a,(0x801F)", None),
        ("ld a,(0x8020)", "reads 8020h"),
        ("call far", "runs 8100h"),
        ("ld hl,0x8200 | ld a,(hl) | cpl | ld (hl),a | cp (hl)", None),
    ],
)
def test_an_empty_slot_may_be_searched_but_not_used(use, words):
    program = cartridge(lines(f"{IN_SLOT_1} | {use} | {IDLE} | org 0x8100 | far: | ret"))
    findings = check(Machine(program), 4, machines="msx1").findings
    message = (
        "with the cartridge in slot 2, this pages in a slot that is empty, "
        f"and the program {words} there"
    )
    expected = [(message, 2)] if words else []
    assert [(finding.message, len(finding.machines)) for finding in findings] == expected
