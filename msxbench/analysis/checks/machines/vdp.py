"""machine-assumption: what a TMS9918 lets a program get away with, and other VDPs do not."""

import re
from typing import NamedTuple

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.machines.trial import MACHINE_ASSUMPTION
from msxbench.hardware.device import State
from msxbench.runtime.backtrace import StackSnapshot

SETTLING = 3  # frames, in which a program may still put a register right
MIRROR_PERIOD = 16  # frames between two looks at screen 2's tables
MOST_BLANK_LOOKS = 16
_ASKS_WHICH_MSX = re.compile(rb"[\x3a\x21]\x2d\x00")  # ld a,(002Dh) or ld hl,002Dh

# By register: the bits that a TMS9918 ignores, and what they do on a V9938.
UNUSED_BITS = {
    0: (0x7C, "choose another screen, or turn on the line or light pen interrupt"),
    2: (0x70, "move the name table out of the first 16 KB of VRAM"),
    4: (0x38, "move the pattern table out of the first 16 KB of VRAM"),
    5: (0x80, "move the sprite attributes out of the first 16 KB of VRAM"),
    6: (0x38, "move the sprite patterns out of the first 16 KB of VRAM"),
}


class _Write(NamedTuple):
    number: int  # as it was sent, up to 127
    value: int
    before: int
    snapshot: StackSnapshot
    frame: int


class VdpDifferences(Check):
    """Keeps the last write to each register, and judges those that have stood for a while."""

    KINDS = (MACHINE_ASSUMPTION,)

    def attach(self) -> None:
        self._vdp = self.board.vdp
        self._last: dict[int, _Write] = {}
        self._doubtful: dict[int, _Write] = {}
        self._number: int | None = None
        self._blank_looks = 0
        if not self._vdp.v9938:
            self.keep(self._vdp.on_missing_register.subscribe(self._missing_register))
            self.keep(self._vdp.on_register.subscribe(self._register))
            self.keep(self.findings.on_hang.subscribe(self._hangs))

    def load(self, state: State | None) -> None:
        self._last.clear()
        self._doubtful.clear()
        self._has_judged_mirrors = False

    def _missing_register(self, number: int) -> None:
        self._number = number

    def _register(self, index: int, value: int) -> None:
        number, self._number = self._number or index, None
        is_doubtful = number > 7 or (index in UNUSED_BITS and value & UNUSED_BITS[index][0])
        earlier = self._doubtful.pop(index, None)
        if not (is_doubtful or index in (3, 4)):
            return
        vdp = self._vdp
        write = _Write(number, value, vdp.registers[index], self.inspector.at_port(), vdp.frame)
        if earlier and (earlier.number, earlier.value) == (number, value):
            write = earlier  # it has stood since then
        if is_doubtful:
            self._doubtful[index] = write
        if index in (3, 4):
            self._last[index] = write
            self._has_judged_mirrors = False

    def _hangs(self) -> None:
        for index, write in list(self._doubtful.items()):
            if write.number > 7:
                self._report_number(self._doubtful.pop(index))

    def end_of_frame(self) -> None:
        vdp = self._vdp
        for index, write in list(self._doubtful.items()):
            if vdp.frame - write.frame < SETTLING:
                continue
            if write.number > 7:
                self._report_number(self._doubtful.pop(index))
            elif index == 0 or self._is_table_shown(index):
                self._report_bits(self._doubtful.pop(index))
        is_due = self._last and not self._has_judged_mirrors and vdp.frame % MIRROR_PERIOD == 0
        if is_due and vdp.screen == 2 and vdp.display_enabled:
            self._judge_mirrors()

    def _is_table_shown(self, index: int) -> bool:
        layout = self._vdp.layout
        if index in (5, 6):
            return layout.sprites_enabled and bool(self._vdp.sprites())
        return layout.enabled

    def _report_number(self, write: _Write) -> None:
        index = write.number & 7
        # A V9938 starts with 0 in each of its own registers but R#8.
        is_harmless = write.value == write.before == 0 and write.number != 8
        on_msx2 = "ignores the write" if write.number > 46 else "has a register of that number"
        self.findings.add(
            MACHINE_ASSUMPTION,
            write.snapshot,
            f"an MSX1 has no VDP register {write.number}, and puts the {write.value:02X}h in "
            f"register {index}; an MSX2 {on_msx2}",
            may_be_meant=is_harmless,
            mend="write registers past 7 only if the byte at 002Dh in the BIOS is not 0",
        )

    def _report_bits(self, write: _Write) -> None:
        bits, effect = UNUSED_BITS[write.number]
        self.findings.add(
            MACHINE_ASSUMPTION,
            write.snapshot,
            f"VDP register {write.number} is set to {write.value:02X}h; an MSX1 ignores the bits "
            f"{write.value & bits:02X}h, but on an MSX2 they {effect}",
            mend=f"write {write.value & self._vdp.register_masks[write.number]:02X}h",
        )

    def _judge_mirrors(self) -> None:
        """With low bits of R#3 or R#4 clear, the thirds of the screen share their tables.

        A Toshiba T6950 never shares them. Only a TMS9918 lets R#3 fold the patterns too.
        """
        colors, patterns = self._vdp.registers[3], self._vdp.registers[4]
        if colors & 0x7F == 0x7F and patterns & 3 == 3:
            self._has_judged_mirrors = True
            return
        layout = self._vdp.layout
        own = self._shown(layout.pattern_mask, layout.color_mask)
        v9938_mask = patterns << 11 | 0x7FF
        # If nothing is ever drawn, only the registers can tell.
        self._blank_looks = 0 if any(map(any, own[::2])) else self._blank_looks + 1
        is_blank = self._blank_looks >= MOST_BLANK_LOOKS
        unmirrored = self._shown(layout.pattern_mask | 0x1800, layout.color_mask | 0x1800)
        if own != self._shown(v9938_mask, layout.color_mask) or (is_blank and ~colors & 0x1F):
            index, others = 3, "an MSX2"
        elif own != unmirrored or is_blank:
            index, others = (3 if colors & 0x60 != 0x60 else 4), "an MSX1 with Toshiba's VDP"
        else:
            return
        self._has_judged_mirrors = True
        adapts = others == "an MSX2" and _ASKS_WHICH_MSX.search(self.machine.program.data)
        if write := self._last.get(index):
            self.findings.add(
                MACHINE_ASSUMPTION,
                write.snapshot,
                f"with R#3 = {colors:02X}h and R#4 = {patterns:02X}h, screen 2 relies on how a "
                f"TMS9918 mirrors its tables; {others} shows other tiles or colours",
                group="mirrors",
                may_be_meant=bool(adapts),
                mend=f"set R#3 to {colors | 0x7F:02X}h and R#4 to {patterns | 3:02X}h, and fill "
                "all three thirds of both tables",
            )

    def _shown(self, pattern_mask: int, color_mask: int) -> list[bytearray]:
        """The pattern and the colours of each tile on the screen, under these masks."""
        vram, names = self._vdp.vram, self._vdp.layout.name_table
        thirds = {third: set(vram[names + third : names + third + 256]) for third in (0, 256, 512)}
        tiles = [third + name for third, used in thirds.items() for name in used]
        masks = pattern_mask, color_mask
        starts = [(0x2000 | tile << 3) & mask for tile in tiles for mask in masks]
        return [vram[start : start + 8] for start in starts]
