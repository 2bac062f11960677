"""The steps of `check`, with stand-ins for the machine, the checker and the other machines."""

from types import SimpleNamespace
from unittest.mock import MagicMock, Mock, call, patch

from msxbench.analysis.checks import check, session
from msxbench.analysis.checks.registry import usual_mend
from msxbench.replay import Replay


def played(frames, keys=None, findings=(), elsewhere=(), **options):
    """A frame takes one cycle."""
    machine = Mock(frame=0, cycles=0, replay=Replay(keys or {}, frames))

    def advance(frame, picture):
        machine.frame = machine.cycles = frame

    machine.advance.side_effect = advance
    checker = MagicMock(findings=list(findings), checks=[Mock()])
    trials = MagicMock(**{"findings.return_value": elsewhere})
    with patch.multiple(
        session, Checker=Mock(return_value=checker), Trials=Mock(return_value=trials)
    ):
        outcome = check(machine, machines=(), **options)
    return SimpleNamespace(machine=machine, checker=checker, trials=trials, outcome=outcome)


def test_the_keys_are_played_60_frames_at_a_time_and_only_the_end_is_drawn():
    def steps(keys):
        machine = played(100, keys).machine
        machine.play.assert_called_once_with(machine.replay)
        return [(step.args[0], step.kwargs["picture"]) for step in machine.advance.mock_calls]

    assert steps({}) == [(60, False), (100, True)]
    assert steps({9: "space"}) == [(9, False), (69, False), (100, True)]


def test_each_check_follows_up_with_a_snapshot_of_every_fifteenth_of_the_run():
    [follow_up] = played(1800).checker.checks[0].after_run.mock_calls
    assert list(follow_up.args[0].snapshots) == list(range(0, 1801, 120))


def test_the_other_machines_get_the_jobs_and_count_up_to_the_frame_before_a_crash():
    crash = Mock(frame=7, has_crashed=True, is_fatal=False)
    early, late = Mock(frame=6), Mock(frame=7)
    run = played(9, findings=[crash], elsewhere=[early, late], jobs=3)
    assert (run.trials.start.mock_calls, run.checker.take.mock_calls) == ([call(3)], [call(early)])
    assert (run.outcome.frames, run.outcome.was_interrupted) == (9, False)


def test_only_a_known_name_has_a_usual_mend():
    assert usual_mend("di-halt") == "put 'ei' before the wait, and keep bit 5 of R#1 set"
    assert usual_mend("freeze") == usual_mend("unheard-of") == ""
