"""What a checker does with its findings and its state, and how a check is added."""

from unittest.mock import Mock

import pytest

from msxbench import Machine
from msxbench.analysis.checks import Checker, CheckFailed, base
from msxbench.errors import MsxbenchError
from msxbench.runtime.observers import on_new_machine
from tests.analysis.mistakes import BURN, IDLE
from tests.sources import cartridge, lines


def machine_for(text, model="msx1"):
    return Machine(cartridge(lines(f"{text} | {IDLE} | {BURN}")), model=model)


def test_the_last_finding_is_the_one_that_occurred_last():
    machine = machine_for("ld b,2 | twice: | ld (5),a | dec b | jr z,idle | ld (9),a | jr twice")
    with Checker(machine) as checker:
        machine.advance(3, picture=False)
        first, second = checker.findings
        assert (checker.last, first.count, second.count) == (first, 2, 1)
        assert second.diagnostic.notes[-1] == "once, in frame 2"
        checker.clear()
        assert (checker.last, checker.findings) == (None, [])


def test_two_checkers_keep_their_own_parts_of_a_snapshot():
    machine = machine_for("nop")
    before = set(machine.system.saved_observers)
    with Checker(machine), Checker(machine):
        assert set(machine.system.saved_observers) - before == {"checker", "checker+"}
    assert set(machine.system.saved_observers) == before


def test_a_failure_lists_each_finding_with_its_mend():
    machine = machine_for("ld (5),a | di | halt")
    with Checker(machine) as checker:
        machine.advance(3, picture=False)
    with pytest.raises(CheckFailed) as raised:
        checker.assert_clean()
    first, second = raised.value.findings
    expected = [first, f"  to mend it: {first.mend}", second, f"  to mend it: {second.mend}"]
    assert str(raised.value) == "\n".join(map(str, expected))
    assert raised.value.args == ([first, second],)


def test_nothing_is_reported_after_a_restart_until_the_program_starts_again():
    machine = machine_for("ld (5),a | jp 0")
    with Checker(machine, ignore="runaway") as checker:
        machine.advance(3, picture=False)
        assert (checker.save()["started"], checker.save()["open"]) == (False, False)
        machine.advance(7, picture=False)
    assert [(finding.name, finding.count) for finding in checker.findings] == [("rom-write", 3)]


def test_a_crash_during_damage_is_explained_by_it():
    machine = machine_for("di | ld sp,0x7000 | push hl | jp 0x3456")
    with Checker(machine) as checker, pytest.raises(MsxbenchError) as raised:
        machine.advance(3, picture=False)
    assert checker.explains(raised.value)
    assert checker.findings[0].crash == "as a result, in frame 2: the program crashes, at 3456h"
    checker.load(None)
    assert checker._findings.damage is None


def test_a_finding_at_the_end_of_a_frame_stops_that_run_only():
    machine = machine_for("di | wait: | xor a | jr z,wait")
    with Checker(machine, stop=lambda finding: True):
        assert (machine.advance(9, picture=False), machine.frame) == (True, 3)
        assert (machine.advance(9, picture=False), machine.frame) == (False, 9)


def test_a_checker_follows_the_machine_to_another_build():
    machine = machine_for("ld (5),a | di | jr $")
    with Checker(machine, hangs=True) as checker:
        machine.advance(cycle=machine.board.vdp.beam.end * 5 // 2, picture=False)
        before = checker.checks
        machine.on_build_change.emit()
        machine.advance(4, picture=False)
        assert checker.checks != before and list(machine.system.saved_observers) == ["checker"]
    assert [finding.name for finding in checker.findings] == ["rom-write", "di-halt"]


def test_a_checks_own_machines_are_not_shown_to_the_plugin():
    on_new_machine.append(observer := Mock())
    try:
        base.spare_machine(machine_for("").setup)
        assert observer.call_count == 1 and observer in on_new_machine
    finally:
        on_new_machine.remove(observer)
