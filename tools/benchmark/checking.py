"""`check` with every check on, on all cores, as the command runs it."""

import warnings
from collections.abc import Iterator

from msxbench import Machine, Program
from msxbench.analysis.checks import check
from msxbench.analysis.checks.session import FRAMES
from msxbench.analysis.workers import cores
from msxbench.errors import MachineWarning
from msxbench.project.targets import load
from tools.benchmark.rows import Figure, best_of

REPEATS = 3


def checked(job: str, program: Program, frames: int = FRAMES, target: float = 30) -> Figure:
    """A check that ends early, at a crash, counts only the frames that it has played."""
    played = []

    def work() -> None:
        machine = Machine(program)
        played.append(check(machine, frames, jobs=cores()).frames / machine.hz)

    with warnings.catch_warnings(action="ignore", category=MachineWarning):
        seconds = best_of(REPEATS, work)
    return Figure(job, played[0] / seconds, "× real time", target)


def rows() -> Iterator[Figure]:
    yield checked("check, a minute of the shooter", load("shooter"), 3600, 92)
