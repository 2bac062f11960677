"""vram-too-fast. A burst of accesses is one finding, at the first that comes too soon."""

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.chips.sieves import SLOWEST_WRITE, TimingSieve
from msxbench.analysis.checks.findings import Finding, FindingKind
from msxbench.isa import effects
from msxbench.msx.ports import VDP_DATA
from msxbench.runtime.backtrace import StackSnapshot

VRAM_TOO_FAST = FindingKind(
    "vram-too-fast",
    "VRAM is accessed faster than the VDP can follow",
    mend="leave more time between the two, as 'outi' with 'jp nz' or a few 'nop' do, "
    "or send the data in the vertical blank",
)
LONGEST_LOOP = 24  # instructions


class VramTiming(Check):
    KINDS = (VRAM_TOO_FAST,)

    def attach(self) -> None:
        board, vdp = self.board, self.board.vdp
        self._sieve = sieve = TimingSieve(board.cpu, vdp, self._too_fast, self._address_too_soon)
        if not vdp.v9938:
            self.keep(vdp.on_latch.subscribe(sieve.address_begun))
        self.keep(board.watch.wrap_writer(VDP_DATA, sieve.wrap_writer, quiet=True))
        self.keep(board.watch.wrap_reader(VDP_DATA, sieve.wrap_reader, quiet=True))
        self.keep(vdp.on_address.subscribe(sieve.address_set))
        self.keep(board.traps.on_block.subscribe(sieve.block))

    def forget(self) -> None:
        self._sieve.forget()

    def _address_too_soon(self, gap: int) -> None:
        self.findings.add(
            VRAM_TOO_FAST,
            self.inspector.at_port(),
            f"the VRAM address changes {gap} cycles after a byte was written; while it draws "
            f"the picture the TMS9918 needs {SLOWEST_WRITE}, or the byte goes astray",
            mend="put a few 'nop' or other work between the data and the write to port 99h",
        )

    def _too_fast(self, gap: int, least: int, in_bulk: bool, count: int) -> Finding | None:
        vdp, snapshot = self.board.vdp, self._in_loop() if in_bulk else self.inspector.at_port()
        if known := self.findings.repeat(VRAM_TOO_FAST, snapshot, count):
            return known
        chip = "V9938" if vdp.v9938 else "TMS9918"
        when = "" if vdp.v9938 and not vdp.layout.bitmap else " while it draws the picture"
        if vdp.layout.text and not vdp.v9938:
            chip, when = "V9938 of an MSX2", ", though this machine's TMS9918 does not"
        return self.findings.add(
            VRAM_TOO_FAST,
            snapshot,
            f"VRAM is accessed {gap} cycles after the last time; "
            f"in screen {vdp.screen} the {chip} needs {least}{when}",
            count=count,
        )

    def _in_loop(self) -> StackSnapshot:
        """A bulk transfer is at the start of its loop; this is where that uses the port."""
        ahead = self.inspector.onwards(self.board.cpu.pc, LONGEST_LOOP)
        return self.inspector.at(next(one.address for one in ahead if effects(one.form).port))
