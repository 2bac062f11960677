"""What a test has done with a machine: the keys since power-on, and its last run or call."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from msxbench.hardware.device import State
from msxbench.hardware.events import Subscription
from msxbench.hardware.memory.banks import Bank
from msxbench.machine import Machine
from msxbench.replay import MAX_FRAMES, Replay
from msxbench.runtime.calls.rerun import Call
from msxbench.runtime.stored.snapshots import Snapshot
from msxbench.runtime.tape import Answers

RAM = slice(0x8000, None)


class LastRun(NamedTuple):
    saved: State
    answers: Answers


class LastCall(NamedTuple):
    """Saving the chips would cost ten times a short call, so it has only the CPU's view."""

    call: Call  # with nothing `saved`
    ram: bytes
    windows: list[Bank]


class Journal:
    """Observes a machine for as long as that lives, and calls `on_use` at each run or call."""

    def __init__(self, machine: Machine, on_use: Callable[[Journal], object]) -> None:
        self.machine, self._on_use = machine, on_use
        has_sram = set(machine.sram or b"") - {0xFF}
        self._played = Replay(sram=machine.sram if has_sram else None)
        self._subscriptions: list[Subscription] = []
        self._follow_system()
        machine.on_build_change.subscribe(self._follow_system)
        machine.on_snapshot.subscribe(self._note_keys)
        machine.on_restore.subscribe(self._restore_keys)

    def _follow_system(self) -> None:
        for subscription in self._subscriptions:
            subscription.remove()
        self.last: LastRun | LastCall | None = None
        self._system = system = self.machine.system
        self._state, self._ram = system.board.cpu.state, system.board.cpu.memory[RAM]
        self._windows = system.board.slots.windows
        self._subscriptions = [
            system.on_run.subscribe(self._will_run),
            system.on_keys.subscribe(self._record_keys),
            system.on_call.subscribe(self._will_call),
        ]

    def keys(self) -> Replay:
        """Those of each frame from power-on to the present one."""
        replay, frame = self._played.copy(), min(self.machine.frame, MAX_FRAMES - 1)
        replay.truncate(frame + 1)
        replay.record(frame, replay.keys_at(replay.length - 1))
        return replay

    def _will_run(self) -> None:
        self.last = LastRun(self._system.save(), self._system.tape.record())
        self._on_use(self)

    def _record_keys(self) -> None:
        board = self._system.board
        if board.vdp.frame < MAX_FRAMES:
            self._played.record(board.vdp.frame, board.keys)

    def _will_call(self, routine: str | int, max_cycles: int, interrupts: bool) -> None:
        entry, answers = self._state.tobytes(), self._system.tape.record()
        call = Call(routine, {}, entry, None, max_cycles, interrupts, answers)
        self.last = LastCall(call, self._ram.tobytes(), self._windows.copy())
        self._on_use(self)

    def _note_keys(self, snapshot: Snapshot) -> None:
        """So that a machine that goes to the snapshot knows how that was reached."""
        snapshot.notes["keys"] = self._played.copy()

    def _restore_keys(self, snapshot: Snapshot) -> None:
        self.last = None
        if "keys" in snapshot.notes:
            self._played = snapshot.notes["keys"].copy()
