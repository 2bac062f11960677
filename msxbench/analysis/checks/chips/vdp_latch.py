"""vdp-latch: the two writes to the VDP's control port must not be interrupted."""

from collections.abc import Hashable

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.chips.sieves import FRAME_INTERRUPT, LINE_INTERRUPT, LatchSieve
from msxbench.analysis.checks.findings import Finding, FindingKind
from msxbench.hardware.video.chip import Vdp
from msxbench.msx.ports import VDP_CONTROL
from msxbench.runtime.backtrace import StackSnapshot

VDP_LATCH = FindingKind(
    "vdp-latch",
    "an interrupt can come between the two writes to port 99h",
    mend="put 'di' before the first write to port 99h, and 'ei' just before the second",
)
LATCH_RUN = 400  # cycles within which the next pair of writes lacks the same `di`


def raises_interrupts(vdp: Vdp) -> bool:
    """Whether the interrupt of each frame is switched on, or the V9938's of one line."""
    registers = vdp.registers
    return bool(registers[1] & FRAME_INTERRUPT or (vdp.v9938 and registers[0] & LINE_INTERRUPT))


class VdpLatch(Check):
    KINDS = (VDP_LATCH,)

    def attach(self) -> None:
        board = self.board
        self._sieve = LatchSieve(board.cpu, board.vdp, self.inspector.at_port, self._report)
        self._run: Finding | None = None  # of the last pair of writes that was at fault
        self._run_end = 0
        self.keep(board.watch.wrap_writer(VDP_CONTROL, self._sieve.wrap_writer, quiet=True))

    def _report(self) -> None:
        if not raises_interrupts(self.board.vdp):
            return
        sieve, now = self._sieve, self.board.now()
        snapshot = sieve.first or self.inspector.at_port()
        is_in_run = not sieve.was_safe and 0 <= now - self._run_end <= LATCH_RUN
        self._run_end, sieve.was_safe = now, False
        self._run = self.findings.repeat(VDP_LATCH, snapshot) or self._add(snapshot, is_in_run)

    def _add(self, snapshot: StackSnapshot, is_in_run: bool) -> Finding | None:
        group: Hashable = self.places.locate(snapshot.pc)
        if self.inspector.in_interrupt():
            group = "handler"  # one early `ei` lays all of it open
        elif self._run and is_in_run:
            group = self._run.group
        return self.findings.add(
            VDP_LATCH,
            snapshot,
            "the two writes to port 99h are made with interrupts on; one that comes between "
            "them makes the VDP forget the first",
            group=group,
        )
