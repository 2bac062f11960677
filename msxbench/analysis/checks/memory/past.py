"""Running the last few frames again on a second machine, to look closely at what led up to now."""

from msxbench.analysis.checks.base import Check
from msxbench.errors import MsxbenchError
from msxbench.hardware.device import State
from msxbench.runtime.system import System

SAVE_EVERY = 12  # frames


class RecentPast(Check):
    """Reports nothing itself. It keeps two states, and the keys since, once `wanted` is set."""

    def attach(self) -> None:
        self.wanted = False
        self._system = self.machine.system
        self._twin: System | None = None
        self._states: list[tuple[int, State]] = []  # each with its cycle
        self._keys: list[tuple[int, frozenset[str]]] = []
        self._saved_in = 0
        self.keep(self._system.on_keys.subscribe(self._note_keys))
        self.keep(self._system.on_call.subscribe(self._called))
        self.keep(self.board.slots.on_poke.subscribe(lambda start, stop: self.forget()))

    def forget(self) -> None:
        self._states.clear()
        self._keys.clear()

    def _called(self, routine: str | int, max_cycles: int, interrupts: bool) -> None:
        self.forget()
        self._note_keys()

    def _note_keys(self) -> None:
        if not self.wanted:
            return
        board = self.board
        if not self._states or board.vdp.frame >= self._saved_in + SAVE_EVERY:
            state = {**board.save(), "started": self._system.started}
            self._states = [*self._states[-1:], (board.cpu.time, state)]
            self._keys = [change for change in self._keys if change[0] >= self._states[0][0]]
            self._saved_in = board.vdp.frame
        self._keys.append((board.cpu.time, board.keys))

    def twin_at(self, cycle: int) -> System | None:
        """The second machine at that cycle, or as soon after it as is remembered."""
        if not self._states:
            return None
        if not self._twin or self._twin.setup is not self._system.setup:
            self._twin = System(self._system.setup)
        earlier = [state for time, state in self._states if time <= cycle]
        self._twin.load(earlier[-1] if earlier else self._states[0][1])
        self._twin.board.cpu.listening = self.board.cpu.listening
        return self._twin if self.run(self._twin, cycle) else None

    def run(self, twin: System, cycle: int) -> bool:
        """With the keys that were held. False if it has failed, or a watch has stopped it."""
        board = twin.board
        try:
            for time, keys in self._keys:
                if board.cpu.time <= time < cycle and keys != board.keys:
                    if twin.run(cycle=time):
                        return False
                    board.keys = keys
            return not twin.run(cycle=cycle)
        except MsxbenchError:
            return False
