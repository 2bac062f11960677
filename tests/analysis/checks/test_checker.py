"""What a checker does with its findings and its state, and how a check is added."""

from msxbench import Machine
from msxbench.analysis.checks import Checker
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
