"""frame-overrun, and loops that wait for ever: what the CPU is doing as each frame ends."""

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.findings import FindingKind
from msxbench.analysis.checks.flow.halts import DI_HALT
from msxbench.hardware.cpu.waiting import Iteration, Rehearsal
from msxbench.hardware.device import State, checked
from msxbench.isa import form_of
from msxbench.runtime.backtrace import StackSnapshot

FRAME_OVERRUN = FindingKind(
    "frame-overrun",
    "the main loop misses a frame",
    "note",
    mend="spread the work over more frames; 'msxbench profile' shows where it goes",
)
LONGEST_OVERRUN = 8  # frames; more is loading, unless it happens time after time
SHORT_INTERRUPT = 10_000  # cycles


class Pace(Check):
    """A frame is missed if it ends between two in which the main loop waits in the same place."""

    KINDS = (FRAME_OVERRUN, DI_HALT)
    STATE_KEY = "pace"

    def attach(self) -> None:
        self._cpu, self._vdp = self.board.cpu, self.board.vdp
        self.hangs = False  # whether a plain endless loop is reported too
        self._rehearsal = Rehearsal(self._cpu)
        self._waited_at = self._missed = self._missed_before = 0
        self._busy: StackSnapshot | None = None
        self._has_hung = self.is_at_end = False

    def end_of_frame(self) -> None:
        cpu, inspector = self._cpu, self.inspector
        loop = None if cpu.halted else self._rehearsal.waiting_loop()
        self.is_at_end = bool(loop and not (loop.has_interrupts or loop.accesses))
        if loop and self.is_at_end:
            self._check_hang(loop)
        if not self._vdp.display_enabled:
            self._waited_at = self._missed = 0
        elif cpu.halted or loop:
            # The same wait has other callers in other parts of a game.
            self._wait(min(loop.addresses) if loop else cpu.pc << 16 | cpu["sp"])
        elif cpu.time - inspector.interrupt_time > SHORT_INTERRUPT or not inspector.in_interrupt():
            if not self._missed:
                self._busy = inspector.here()
            self._missed += 1

    def _wait(self, place: int) -> None:
        missed, is_same = self._missed, place == self._waited_at
        if missed and is_same and self._busy and (missed <= LONGEST_OVERRUN or self._missed_before):
            frames = "a frame" if missed == 1 else f"{missed} frames"
            message = f"the main loop misses {frames}: it is still here as the next one begins"
            self.findings.add(FRAME_OVERRUN, self._busy, message, count=missed, group=place)
        self._waited_at, self._missed = place, 0
        self._missed_before = missed if is_same else 0

    def _check_hang(self, loop: Iteration) -> None:
        """A program may end in a plain loop; one that tests something expects it to change."""
        memory = self._cpu.memory
        forms = [form_of(memory[address : address + 4]) for address in loop.addresses]
        branches = [form for form in forms if form.flow != "next"]
        if not self._has_hung and (self.hangs or all(form.conditional for form in branches)):
            self._has_hung = True
            self.findings.add(
                DI_HALT,
                self.inspector.at(min(loop.addresses)),
                "this loop never ends: interrupts are off, so nothing can change what it waits for",
            )

    def save(self) -> State:
        return {"waited_at": self._waited_at, "missed": [self._missed, self._missed_before]}

    def load(self, state: State | None) -> None:
        self._waited_at = checked(state["waited_at"], 1 << 32) if state else 0
        missed = state["missed"] if state else (0, 0)
        self._missed, self._missed_before = (checked(count, 1 << 32) for count in missed)
        self._busy, self._has_hung = None, False
