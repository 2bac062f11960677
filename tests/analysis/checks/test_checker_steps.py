"""When a checker calls its checks, and what attaching them leaves as it was."""

from unittest.mock import Mock, call, patch

import pytest

from msxbench import Machine
from msxbench.analysis.checks import CheckFailed, base
from msxbench.analysis.checks.base import Check, FinishedRun
from msxbench.analysis.checks.chips.psg import PsgDirection
from msxbench.analysis.checks.chips.vdp_latch import VdpLatch
from msxbench.analysis.checks.chips.vram_timing import VramTiming
from msxbench.analysis.checks.flow.freeze import Freezes
from msxbench.analysis.checks.flow.runaway import Runaways
from msxbench.analysis.checks.memory.rom_writes import RomWrites
from msxbench.analysis.checks.session import Outcome
from msxbench.replay import Replay
from tests.analysis.checks.running import checker_of, holds, machine_for, part


class Listener(Check):
    def attach(self):
        self.starts, self.forgotten = [], 0

    def program_starts(self, sp):
        self.starts.append((self.board.cpu.pc, sp))

    def forget(self):
        self.forgotten += 1


def test_a_check_forgets_at_each_load_clear_and_close():
    checker, counts = checker_of([Listener], machine_for("")), []
    for step in list, checker.clear, checker.close:
        step()
        counts.append(part(checker, Listener).forgotten)
    assert counts == [1, 2, 3]


def test_the_program_starts_once_even_in_its_second_bank():
    machine = Machine(b"AB\x10\x60".ljust(0x2010, b"\xc9") + b"\xf3\x18\xfd".ljust(0x1FF0, b"\xc9"))
    with checker_of([Listener], machine) as checker:
        machine.run_until(0x6013 - 2)
        machine.advance(cycle=machine.cycles + 99, picture=False)
    listener = part(checker, Listener)
    assert listener.starts == [(0x6010, machine.registers.sp)]
    assert machine.registers.sp in listener.inspector.stack_tops


def test_a_restart_is_reported_before_its_first_instruction():
    machine = machine_for("jp 0")
    with checker_of([Runaways], machine) as checker:
        machine.advance(3, picture=False)
    assert checker.findings[0].stack[1].startswith("reached from start")


def test_a_checker_knows_when_the_last_interrupt_came():
    machine = machine_for("")
    with checker_of([Listener], machine) as checker:
        machine.advance(4, picture=False)
    assert 0 <= machine.cycles - part(checker, Listener).inspector.interrupt_time < 60_000


def test_a_failure_shows_the_users_test_and_not_our_frame():
    machine = machine_for("ld (5),a")
    with checker_of([RomWrites], machine) as checker:
        machine.advance(3, picture=False)
    for result in checker, Outcome(checker.findings, 3, Replay(), None):
        with pytest.raises(CheckFailed) as raised:
            result.assert_clean()
        assert [entry.ishidden(raised) for entry in raised.traceback] == [False, True]


def test_a_run_is_played_again_from_the_last_snapshot_up_to_that_cycle():
    replay = Replay()
    run = FinishedRun(None, replay, {10: "first", 20: "second", 30: "third"})

    def restored(cycle):
        with patch.object(base, "spare_machine", return_value=Mock()):
            restore, *others = run.machine_at(cycle).mock_calls
        assert others == [call.play(replay), call.advance(cycle=cycle, picture=False)]
        return restore.args[0]

    holds(restored, {9: "first", 19: "first", 20: "second", 99: "third"})


def test_the_checks_of_the_chips_leave_the_shortcuts_on():
    machine = machine_for("", model="msx2")
    with checker_of([PsgDirection, VdpLatch, VramTiming, Freezes], machine):
        ports = machine.board.ports
        assert not {0x98, 0x99, 0x9B, 0xA1} & (ports.inputs.watched | ports.outputs.watched)
