"""What `msxbench check` does: play the program under a checker, and let each check follow up."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from msxbench.analysis.autoplay import autoplay
from msxbench.analysis.checks.base import FinishedRun
from msxbench.analysis.checks.checker import Checker, CheckFailed
from msxbench.analysis.checks.findings import Finding, Variant
from msxbench.analysis.checks.machines.trials import Trials, model_names, usual_names
from msxbench.errors import MsxbenchError
from msxbench.machine import Machine
from msxbench.replay import Replay

FRAMES = 1800
FRAMES_ELSEWHERE = 600  # on other machines, with no replay; programs look around as they start
SNAPSHOTS = 15  # of a run, from which the checks play parts of it again
STEP = 60  # frames between two reports of progress


class Outcome(NamedTuple):
    """`error` is what the machine stopped with, if it could not go on; `replay` has the keys.

    `machines` are the others that it was tried on, and `left_out` says why some models were not.
    """

    findings: list[Finding]
    frames: int
    replay: Replay
    error: MsxbenchError | None
    was_interrupted: bool = False
    machines: tuple[Variant, ...] = ()
    left_out: Mapping[str, str] = {}

    @property
    def errors(self) -> list[Finding]:
        """The findings that are more than notes."""
        return [finding for finding in self.findings if not finding.is_note]

    def assert_clean(self) -> None:
        """Raise `CheckFailed` if there are errors, or else what the machine stopped with."""
        __tracebackhide__ = True
        if self.errors:
            raise CheckFailed(self.errors)
        if self.error:
            raise self.error


def check(
    machine: Machine,
    frames: int | None = None,
    ignore: Iterable[str] | str = (),
    seed: int = 0,
    interruptible: bool = False,
    machines: Iterable[str] | str | None = None,
    jobs: int = 1,
    progress: Callable[[int, int], object] = lambda frames, total: None,
) -> Outcome:
    """Run a new machine with its replay, or else with keys made from `seed`.

        check(Machine("game.asm"), frames=300).assert_clean()

    `ignore` has the names of findings to leave out; an unknown one raises `UnknownName`.
    The run ends early if the program crashes or hangs. If it is `interruptible`, Ctrl-C ends it
    too, and the outcome has what was found until then.

    `machines` are the models to try as well, or "all"; each then plays all the frames. With `jobs`,
    that many processes share the work. `progress` is told of frames played, and how many are due.
    """
    machine.system.require_entry()
    names = usual_names(machine.specification) if machines is None else model_names(machines)
    if frames is None:
        frames = machine.replay.length if machine.replay is not None else FRAMES
    has_replay = machine.replay is not None
    replay = autoplay(machine, frames, seed) if machine.replay is None else machine.replay
    machine.play(replay)
    last, error = machine.frame + frames, None
    run = FinishedRun(machine.setup, replay, {machine.cycles: machine.snapshot()})
    first_key = min([last, *(frame for frame, keys in replay.changes.items() if keys)])
    checker = Checker(machine, ignore, stop=lambda finding: finding.is_fatal)
    is_whole = has_replay or machines is not None
    elsewhere = last if is_whole else min(last, FRAMES_ELSEWHERE)
    trials = Trials(machine.setup, names, checker.ignored, replay, elsewhere)
    total = frames + elsewhere * len(trials.variants)

    def advanced(count: int) -> None:
        progress(count, total)

    def play(goal: int, picture: bool) -> None:
        while machine.frame < goal and not any(finding.is_fatal for finding in checker.findings):
            before = machine.frame
            stop = min(goal, before + STEP)
            machine.advance(stop, picture=picture and stop == goal)
            advanced(machine.frame - before)
            if len(run.snapshots) * frames <= machine.frame * SNAPSHOTS:
                run.snapshots[machine.cycles] = machine.snapshot()

    played = None
    try:
        with trials:
            trials.start(jobs)
            with checker:
                try:
                    play(first_key, first_key == last)
                    # A program may end in `di / jr $`. If keys lead there, it is taken as a crash.
                    if has_replay:
                        checker.report_hangs()
                    play(last, True)
                except MsxbenchError as raised:
                    error = None if checker.explains(raised) else raised
            played = machine.frame
            # After a crash, the program goes anywhere on any machine.
            crashes = [finding.frame - 1 for finding in checker.findings if finding.has_crashed]
            limit = min([elsewhere, *crashes])
            for one in checker.checks:
                one.after_run(run)
            for finding in trials.findings(advanced):
                if finding.frame <= limit:
                    checker.take(finding)
    except KeyboardInterrupt:
        if not interruptible:
            raise
        played = machine.frame if played is None else played
        return Outcome(checker.findings, played, replay, error, was_interrupted=True)
    tried = tuple(trials.tried)
    return Outcome(checker.findings, played, replay, error, False, tried, trials.left_out)
