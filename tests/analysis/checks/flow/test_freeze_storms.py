"""Where a storm of interrupts begins."""

from unittest.mock import Mock

from msxbench.analysis.checks.flow.freeze import Freezes
from tests.analysis.checks.running import checker_of, holds, machine_for, part


def test_a_storm_takes_three_interrupts_with_at_most_one_instruction_between_the_last_two():
    own = "di | ld hl,tick | ld (0xD0FF),hl | ld a,0xD0 | ld i,a | im 2 | ei"
    machine = machine_for(f"{own} || tick: | nop | ei | ret")
    ignore = ["interrupt-race", "interrupt-clobber"]
    freezes = part(checker_of([Freezes], machine, ignore=ignore), Freezes)
    machine.advance(4, picture=False)
    twin, start = freezes._races.twin, machine.system.save()
    twin.load(start)
    trace = twin.record(lambda: twin.run(twin.cpu.time + 999))
    visits, twin.record, twin.run = trace.visits, lambda run: trace, Mock()

    def is_storm(count, between):
        last = visits[count - 1]._replace(start=visits[count - 2].stop + between)
        trace.visits = [*visits[: count - 1], last]
        return freezes._check_storm(start)

    holds(is_storm, {(2, 0): False, (3, 0): True, (3, 1): True, (3, 2): False})


def test_watching_the_vdps_registers_leaves_the_shortcuts_on():
    machine = machine_for("")
    with checker_of([Freezes], machine):
        assert 0x99 not in machine.board.ports.outputs.watched
