"""A V9938 does one command at a time."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.chips.vdp_busy import VdpBusy
from tests.analysis.checks.running import checker_of
from tests.analysis.mistakes import FILL, FILL_DATA, IDLE, VARIABLES
from tests.sources import cartridge, lines

CHECKS = [VdpBusy]


def found(text, model="msx1", frames=8, **options):
    machine = Machine(cartridge(lines(f"{text} | {IDLE} | {VARIABLES}")), model=model)
    with checker_of(CHECKS, machine, stop=lambda finding: finding.is_fatal, **options) as attached:
        machine.advance(frames, picture=False)
    return attached.findings


COMMAND = (
    f"ld a,5 | call 0x5F | di | {FILL} | otir | ld a,{{}} | out (0x99),a | ld a,0xAE | out (0x99),a"
)


@pytest.mark.parametrize(("command", "count"), [(0x00, 0), (0x0F, 0), (0x40, 1), (0xC0, 1)])
def test_only_stop_may_follow_a_command_that_runs(command, count):
    text = f"{COMMAND.format(command)} | jr idle | {FILL_DATA}"
    assert len(found(text, "msx2", frames=30)) == count
