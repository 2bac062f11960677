"""psg-direction: the PSG's port A must be an input, and port B an output."""

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.chips.sieves import MixerSieve
from msxbench.analysis.checks.findings import FindingKind
from msxbench.msx.ports import PSG_WRITE

PSG_DIRECTION = FindingKind(
    "psg-direction",
    "the top bits of PSG register 7 are not 10",
    mend="'and 3Fh' and 'or 80h' the value before it goes to register 7",
)


class PsgDirection(Check):
    KINDS = (PSG_DIRECTION,)

    def attach(self) -> None:
        sieve = MixerSieve(self.board.psg, self._report)
        self.keep(self.board.watch.wrap_writer(PSG_WRITE, sieve.wrap_writer, quiet=True))

    def _report(self, value: int) -> None:
        harm = "can damage a machine" if value & 0x40 else "stops some machines' joysticks"
        self.findings.add(
            PSG_DIRECTION,
            self.inspector.at_port(),
            f"PSG register 7 is set to {value:02X}h; its top bits must be 10, "
            f"and {value >> 6:02b} {harm}",
        )
