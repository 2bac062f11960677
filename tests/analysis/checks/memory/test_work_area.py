"""Which bytes of the work area are the BIOS's own."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.memory.work_area import WorkAreaWrites
from tests.analysis.checks.running import checker_of
from tests.analysis.mistakes import IDLE, VARIABLES
from tests.sources import cartridge, lines

CHECKS = [WorkAreaWrites]


def found(text, model="msx1", frames=8, **options):
    machine = Machine(cartridge(lines(f"{text} | {IDLE} | {VARIABLES}")), model=model)
    with checker_of(CHECKS, machine, stop=lambda finding: finding.is_fatal, **options) as attached:
        machine.advance(frames, picture=False)
    return attached.findings


@pytest.mark.parametrize(
    ("address", "count"),
    [
        *((address, 0) for address in (0xF37F, 0xF39A, 0xF3FB, 0xF41F, 0xF661, 0xFCC5, 0xFD09)),
        *((address, 1) for address in (0xF380, 0xF399, 0xF3FC, 0xF41E, 0xF662, 0xFCC4, 0xFD08)),
    ],
)
def test_the_edges_of_the_work_area(address, count):
    assert len(found(f"ld hl,{address} | ld a,(hl) | ld (hl),a", frames=4)) == count
