"""vdp-busy: a V9938 does one command at a time."""

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.findings import FindingKind

VDP_BUSY = FindingKind(
    "vdp-busy",
    "a V9938 command is started while one runs",
    mend="wait until bit 0 of status register 2 is clear before the next command",
)
STOP = 0


class VdpBusy(Check):
    KINDS = (VDP_BUSY,)

    def attach(self) -> None:
        self.keep(self.board.vdp.on_command.subscribe(self._command_starts))

    def _command_starts(self, value: int) -> None:
        if value >> 4 != STOP and self.board.vdp.command_running:
            self.findings.add(
                VDP_BUSY,
                self.inspector.at_port(),
                "a command is started while the last one still runs, which cuts that one short; "
                "wait for bit 0 of S#2 to clear",
            )
