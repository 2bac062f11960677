"""Waiting for an interrupt that cannot come."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.flow.halts import DeadHalts
from msxbench.analysis.checks.flow.pace import Pace
from tests.analysis.checks.running import checker_of, machine_for
from tests.analysis.mistakes import IDLE, VARIABLES
from tests.sources import cartridge, lines

CHECKS = [DeadHalts, Pace]


def found(text, model="msx1", frames=8, **options):
    machine = Machine(cartridge(lines(f"{text} | {IDLE} | {VARIABLES}")), model=model)
    with checker_of(CHECKS, machine, stop=lambda finding: finding.is_fatal, **options) as attached:
        machine.advance(frames, picture=False)
    return attached.findings


def test_a_halt_also_hangs_with_the_vdps_interrupt_off():
    [finding] = found("ld bc,0xC001 | call 0x47 | ei | halt")
    assert "bit 5 of R#1" in finding.message
    assert finding.is_fatal


def test_a_halt_in_ram_is_found_once():
    [finding] = found("ld a,0x76 | ld (first),a | di | jp first")
    assert (finding.name, finding.count, finding.where.address) == ("di-halt", 1, 0xC000)


@pytest.mark.parametrize(
    ("text", "hangs", "count"),
    [
        ("di | jr $", False, 0),
        ("di | jr $", True, 1),
        ("ei | jr $", True, 0),
        ("di | wait: | in a,(0xA9) | inc a | jr z,wait", True, 0),
    ],
)
def test_a_loop_hangs_only_if_no_port_or_interrupt_can_end_it(text, hangs, count):
    assert len(found(text, hangs=hangs)) == count


def test_a_halt_in_rom_is_found_before_it_runs_and_each_time_once():
    machine = machine_for("di | nop | stop: | halt")
    with checker_of(CHECKS, machine, stop=lambda finding: True) as checker:
        machine.advance(9, picture=False)
        assert (machine.registers.pc, machine.board.cpu.halted) == (0x4012, False)
        machine.advance(5, picture=False)
        assert (checker.last.count, machine.frame) == (1, 5)
        machine.restore(machine.snapshot())
        machine.advance(6, picture=False)
        assert checker.last.count == 2
