"""A machine with the checks and the user's invariants on, which can go back to any position."""

import pickle
import zlib
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, NewType

from msxbench.analysis.checks import Checker
from msxbench.analysis.checks.inspector import Inspector
from msxbench.analysis.checks.registry import NOTES
from msxbench.analysis.explore import invariants
from msxbench.analysis.explore.holds import Hold
from msxbench.errors import Diagnostic, DiagnosticError, MsxbenchError
from msxbench.machine import Machine
from msxbench.program import Program
from msxbench.runtime.system import Setup

SETTLING = 30  # frames from a program's start in which it sets its variables up
AFTERWARDS = 2  # frames; a hang shows only when its frame has ended
Position = NewType("Position", bytes)


class Game(NamedTuple):
    """What is explored: all that a process needs to do its share."""

    program: Program | Setup  # with a setup, the BIOS of an old replay's release comes along
    options: Mapping[str, Any] = {}  # the keywords for `Machine`
    invariants: Path | None = None
    ignored: frozenset[str] = frozenset()  # names of checks
    hangs: bool = True  # whether an endless loop with interrupts off is a crash, or just the end

    def machine(self) -> Machine:
        return Machine(self.program, **self.options)


class Fault(NamedTuple):
    """`key` is the same wherever the same fault shows. A replay of `frame` frames reaches it."""

    key: Hashable
    diagnostic: Diagnostic
    frame: int
    is_fatal: bool = False  # the program cannot go on
    line: Hashable = None  # of a check's finding; a second fault there is no news


class CheckedPlayer:
    def __init__(self, game: Game) -> None:
        self.machine = machine = game.machine()
        machine.system.require_entry()
        self.invariants = invariants.load(game.invariants) if game.invariants else []
        self.faults: list[Fault] = []
        # An invariant counts once it has been true: before that, its variables may be unset.
        self.held: frozenset[str] = frozenset()
        started = machine.system.copy()
        started.start()
        self.settled_at = started.board.vdp.frame + SETTLING
        self._checker = Checker(
            machine, game.ignored | NOTES, lambda found: found.is_fatal, game.hangs
        )
        self._power_on = self.save()

    @property
    def is_dead(self) -> bool:
        return any(fault.is_fatal for fault in self.faults)

    def save(self) -> Position:
        state = self.machine.system.save(), self.held
        return Position(zlib.compress(pickle.dumps(state), 1))

    def load(self, position: Position | None) -> None:
        """Go to a position that a like player has saved, or to power-on, and forget the faults."""
        system, self.held = pickle.loads(zlib.decompress(position or self._power_on))
        self.machine.system.load(system)
        self._checker.clear()
        self.faults = []

    def play(self, hold: Hold) -> None:
        machine = self.machine
        machine.board.keys = hold.keys
        last = machine.frame + hold.frames
        while machine.frame < last and not self.is_dead:
            self._advance(machine.frame + 1 if self.invariants else min(last, machine.frame + 30))
            if machine.frame >= self.settled_at and not self.is_dead:
                self._judge()

    def _advance(self, frame: int) -> None:
        machine, crash = self.machine, None
        try:
            machine.advance(frame, picture=False)
        except MsxbenchError as error:
            crash = None if self._checker.explains(error) else error
        for found in self._checker.errors:
            known = [fault for fault in self.faults if fault.key == found.cause]
            is_new_crash = bool(found.crash) and not self.is_dead
            if is_new_crash or not known:
                self.faults = [fault for fault in self.faults if fault not in known]
                frames = (machine.frame if is_new_crash else found.frame) + AFTERWARDS
                fault = Fault(found.cause, found.diagnostic, frames, found.is_fatal, found.key)
                self.faults.append(fault)
        if crash and not self.is_dead:
            key = "crash", machine.places.next_instruction()
            self.faults.append(Fault(key, _as_diagnostic(crash), machine.frame + AFTERWARDS, True))

    def _judge(self) -> None:
        for invariant in self.invariants:
            broken = invariant.broken(self.machine)
            if not broken:
                self.held |= {invariant.name}
            elif invariant.name in self.held and all(f.key != invariant.name for f in self.faults):
                self.faults.append(Fault(invariant.name, broken, self.machine.frame))

    def invariants_hold_on(self, machine: Machine) -> bool:
        return not any(one.broken(machine) for one in self.invariants if one.name in self.held)

    def last_write(self, name: Hashable, holds: tuple[Hold, ...]) -> tuple[str, ...]:
        """Notes on what last changed the memory that a broken invariant looks at."""
        machine, places = self.machine, self.machine.places
        invariant = next((one for one in self.invariants if one.name == name), None)
        if not invariant:
            return ()
        self.load(None)
        for hold in (*holds[:-1], holds[-1]._replace(frames=holds[-1].frames - 1)):
            self.play(hold)
        position, last_frame = self.save(), holds[-1]._replace(frames=1)
        self.play(last_frame)
        looked_at = invariant.addresses(machine)
        inspector, notes = Inspector(places), list[str]()

        def on_write(address: int, value: int) -> None:
            if value != machine.memory[address]:
                what = places.name_or_address(places.locate(address))
                here, *callers = inspector.backtrace(inspector.at_access(address)).lines()
                notes[:] = f"{what} was set to {value} {here}", *callers

        self.load(position)
        with machine.board.watch.write(on_write) as watch:
            for where in looked_at:
                watch.add(where.chip, where.offset)
            self.play(last_frame)
        return tuple(notes)


def _as_diagnostic(error: MsxbenchError) -> Diagnostic:
    if isinstance(error, DiagnosticError):
        return error.diagnostics[0]
    message, *notes = str(error).splitlines()
    return Diagnostic(message, notes=tuple(note.strip() for note in notes))
