"""The edges of what counts as an assumption about the machine."""

from unittest.mock import Mock

from msxbench.analysis.checks.findings import Variant
from msxbench.analysis.checks.machines import trial
from msxbench.analysis.checks.machines.parts import InterruptsAfterCalslt
from msxbench.analysis.checks.machines.trials import Trials
from msxbench.analysis.checks.machines.vdp import VdpDifferences
from msxbench.replay import Replay
from tests.analysis.checks.running import checker_of, holds, machine_for, part


def started(text="di | jr $"):
    machine = machine_for(text)
    machine.advance(3, picture=False)
    return machine


def test_an_interrupt_more_than_50_cycles_after_calslt_shows_that_they_were_on():
    def count(cycles):
        checker = checker_of([InterruptsAfterCalslt], started("di | nop | jr $"))
        check = part(checker, InterruptsAfterCalslt)
        check._call, check._time = check.inspector.here(), 1000
        check.inspector.interrupt_time = 1000 + cycles
        check._hangs()
        return len(checker.findings)

    holds(count, {50: 1, 51: 0})


def test_code_from_f380h_up_is_the_bioses_and_may_search_the_slots():
    def is_search(pc):
        machine = started()
        run = trial._MachineTrial(machine, Variant("msx1", 60))
        machine.board.cpu["pc"] = pc
        run._use("reads", 0x8100)
        return [use.is_search for use in run._report.uses.values()]

    holds(is_search, {0xF37F: [False], 0xF380: [True]})


def test_a_trial_knows_of_interrupts_and_draws_no_picture():
    machine, pictures = machine_for(""), []
    machine.system.on_frame_end.subscribe(lambda: pictures.append(machine.board.vdp.record_picture))
    run = trial._MachineTrial(machine, Variant("msx1", 60))
    run.run(4)
    assert pictures == [False] * 4
    assert 0 <= machine.cycles - run._inspector.interrupt_time < 60_000


def test_other_processes_are_ended_with_the_trials():
    worker = Mock()
    with Trials(machine_for("").setup, [], frozenset(), Replay(), 3) as trials:
        trials._pool, trials._workers = Mock(), {worker}
    worker.terminate.assert_called_once_with()


def test_tables_are_judged_for_good_only_if_no_third_shares_them():
    machine = started()
    check = part(checker_of([VdpDifferences], machine), VdpDifferences)
    check._shown = lambda *masks: [b"\1"]

    def is_judged(colors, patterns):
        check.load(None)
        machine.board.vdp.registers[3], machine.board.vdp.registers[4] = colors, patterns
        check._judge_mirrors()
        return check._has_judged_mirrors

    holds(is_judged, {(0x7F, 3): True, (0xFF, 7): True, (0xFE, 3): False, (0xFF, 6): False})


def test_the_16th_blank_look_is_counted_from_the_last_one_with_a_pattern():
    check = part(checker_of([VdpDifferences], started()), VdpDifferences)

    def blank_looks(*shown):
        check._blank_looks, check._shown = 5, lambda *masks: list(shown)
        check._judge_mirrors()
        return check._blank_looks

    holds(blank_looks, {(b"\0", b"\1", b"\0"): 6, (b"\0", b"\0", b"\1"): 0})
