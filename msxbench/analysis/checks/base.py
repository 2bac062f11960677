"""What every check is made from. `registry.py` lists the checks."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar, cast

from msxbench.analysis.checks.findings import FindingKind, Findings
from msxbench.hardware.device import State
from msxbench.machine import Machine, Snapshot
from msxbench.replay import Replay
from msxbench.runtime.observers import on_new_machine
from msxbench.runtime.system import Setup

SomeCheck = TypeVar("SomeCheck", bound="Check")


def spare_machine(setup: Setup, **options: Any) -> Machine:
    """One for a check's own runs, which pytest's plugin neither checks nor measures."""
    observers = on_new_machine.copy()
    on_new_machine.clear()
    try:
        return Machine(setup, **options)
    finally:
        on_new_machine.extend(observers)


class FinishedRun(NamedTuple):
    """What `msxbench check` has played: its keys, and snapshots from its start on."""

    setup: Setup
    replay: Replay
    snapshots: dict[int, Snapshot]  # by their cycle

    def machine_at(self, cycle: int) -> Machine:
        """Another machine, which has played the run up to that cycle, or is at its start."""
        machine = spare_machine(self.setup, sram=self.replay.sram)
        earlier = [at for at in self.snapshots if at <= cycle]
        machine.restore(self.snapshots[max(earlier, default=min(self.snapshots))])
        machine.play(self.replay)
        machine.advance(cycle=cycle, picture=False)
        return machine


class Check:
    """One check on one machine. A subclass overrides only the methods that it needs.

    It reports with `self.findings.add(kind, self.inspector.here(), message)`, and never changes
    the machine. `chips/vdp_busy.py` is a short example.
    """

    KINDS: tuple[FindingKind, ...] = ()  # what it reports
    STATE_KEY = ""  # the name of its part of a snapshot, if it has `save`

    def __init__(self, checks: "AttachedChecks") -> None:
        self.machine, self.findings = checks.machine, checks.findings
        self.board, self.places = checks.machine.board, checks.machine.places
        self.inspector = checks.findings.inspector
        self.need = checks.need  # gives another check, for what that one knows
        self.keep = checks.watches.enter_context  # holds a watch until the checker closes
        self.attach()

    def attach(self) -> None:
        """Set up fields, and pass each new watch and subscription to `self.keep`."""

    def program_starts(self, sp: int) -> None:
        """The BIOS has handed over to the program."""

    def end_of_frame(self) -> None:
        """Called only while the program runs."""

    def after_run(self, run: FinishedRun) -> None:
        """Play again to learn more. The watches are gone."""

    def forget(self) -> None:
        """The findings are cleared, or the machine is put in another state."""

    def save(self) -> State:
        return {}

    def load(self, state: State | None) -> None:
        """Go back to what `save` gave. With None, nothing is known of the machine's past."""


class AttachedChecks:
    """The checks on one machine, one of each class."""

    def __init__(self, machine: Machine, findings: Findings) -> None:
        self.machine, self.findings = machine, findings
        self.by_class: dict[Callable[..., Check], Check] = {}
        self.watches = ExitStack()

    def need(self, check_class: type[SomeCheck]) -> SomeCheck:
        """The check of that class, which is attached now if it has not been."""
        if check_class not in self.by_class:
            self.by_class[check_class] = check_class(self)
        return cast(SomeCheck, self.by_class[check_class])
