"""Which pairs of writes to port 99h are suspect, and which of them make one finding."""

from unittest.mock import Mock

from msxbench.analysis.checks.chips.sieves import LatchSieve
from msxbench.analysis.checks.chips.vdp_busy import VdpBusy
from msxbench.analysis.checks.chips.vdp_latch import VdpLatch
from tests.analysis.checks.running import checker_of, holds, machine_for, part


def at_start(**options):
    machine = machine_for("nop | nop | nop | nop | nop", **options)
    machine.run_until(0x4010)
    return machine


def test_a_pair_is_safe_with_interrupts_off_until_an_ei_just_before_its_end():
    machine = at_start()
    cpu, vdp = machine.board.cpu, machine.board.vdp
    cpu["pc"] = 0xC003

    def pair(first_is_on, second_is_on, before=0):
        machine.memory[0xC000:0xC001] = bytes([before])
        sieve = LatchSieve(cpu, vdp, lambda: "here", suspect := Mock())
        assert sieve.was_safe
        write, sieve.was_safe = sieve.wrap_writer(vdp.write_control), False
        for cpu.interrupts_enabled in first_is_on, second_is_on:
            write(0x40)
        return suspect.call_count, sieve.first, sieve.was_safe

    holds(pair, {
        (False, False): (0, None, True), (True, False): (1, "here", False),
        (False, True): (1, None, False), (False, True, 0xFB): (0, None, False),
    })  # fmt: skip


def test_two_pairs_within_400_cycles_or_in_a_handler_are_one_finding():
    def count(cycles, is_in_handler=False):
        machine = at_start()
        checker, cpu = checker_of([VdpLatch], machine), machine.board.cpu
        check = part(checker, VdpLatch)
        check.inspector.in_interrupt = lambda: is_in_handler
        for cpu["pc"] in 0x4012, 0x4014:
            check._report()
            cpu.time += cycles
        return len(checker.findings)

    holds(count, {-1: 2, 0: 1, 400: 1, 401: 2, (999, True): 1})


def test_any_command_but_stop_cuts_a_running_one_short():
    def count(value):
        checker = checker_of([VdpBusy], at_start())
        check = part(checker, VdpBusy)
        check.board = Mock(**{"vdp.command_running": True})
        check._command_starts(value)
        return len(checker.findings)

    holds(count, {0x0F: 0, 0x10: 1})
