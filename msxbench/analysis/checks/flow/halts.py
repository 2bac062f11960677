"""di-halt: a `halt` that no interrupt can end. One in RAM is noticed at the end of its frame."""

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.chips.vdp_latch import raises_interrupts
from msxbench.analysis.checks.findings import FindingKind
from msxbench.hardware.device import State

DI_HALT = FindingKind(
    "di-halt",
    "waiting for an interrupt with interrupts off",
    "hang",
    follows_damage=True,
    mend="put 'ei' before the wait, and keep bit 5 of R#1 set",
)
_HALTS = bytes(byte == 0x76 for byte in range(256))


class DeadHalts(Check):
    KINDS = (DI_HALT,)

    def attach(self) -> None:
        self._cpu, self._has_hung = self.board.cpu, False
        watch, chip = self.keep(self.board.watch.execute(self._halt)), self.board.cartridge.chip
        for number in range(chip.count):
            watch.set_bank(chip[number], chip[number].data.translate(_HALTS))

    def _halt(self, address: int) -> None:
        if not self._cpu.interrupts_enabled:
            cause = "interrupts off"
        elif not raises_interrupts(self.board.vdp):
            cause = "the VDP's interrupt off (bit 5 of R#1)"
        else:
            return
        self._has_hung = True
        message = f"halt with {cause}: the machine hangs"
        self.findings.add(DI_HALT, self.inspector.here(), message)

    def end_of_frame(self) -> None:
        if not self._cpu.halted:
            self._has_hung = False
        elif not self._has_hung:
            self._halt(self._cpu.pc)

    def load(self, state: State | None) -> None:
        self._has_hung = False
