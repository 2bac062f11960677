"""Writes to RAM that is the BIOS's."""

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.findings import FindingKind
from msxbench.machine import Machine
from msxbench.msx.memory import WORK_AREA
from msxbench.runtime.places import is_program

STACK_OVERFLOW = FindingKind(
    "stack-overflow",
    "the stack grows into variables, or the BIOS work area is overwritten",
    follows_damage=True,
    follows_bad_pointer=True,
    mend="move the stack or the variables apart, and see that each 'call' returns",
)
SWEEP = 16  # bytes written in a row, from which on it is a loop that has run too far
LONGEST_STRIDE = 4  # bytes from one write of a row to the next
SWEEP_FRAMES = 30  # in which `ldir` goes through all of memory

# What programs are meant to set, or commonly borrow while BASIC does not run.
_THEIRS_TO_WRITE = (
    (0xF39A, 0xF3FC),  # USR addresses, the screen, colours, VDP registers, key repeat
    (0xF40B, 0xF40F),  # the aspect ratio
    (0xF41F, 0xF662),  # BASIC's two line buffers, which hold the V9938's command too
    (0xF7F6, 0xF857),  # the accumulators of BASIC's mathematics
    (0xF87F, 0xF92D),  # function keys, the font's place, table addresses, the graphic cursor
    (0xFAF5, 0xFB04),  # MSX2: pages and logical operation
    (0xFBB0, 0xFCC1),  # keys, scratch lines, limits of memory, JIFFY, the screen mode
    (0xFCC5, 0xFCC9),  # copies of the subslot registers
    (0xFD09, 0x10000),  # each slot's own work area, hooks, VDP registers
)


def uses_bios(machine: Machine) -> bool:
    """False for a program that has paged the BIOS out, or takes interrupts by itself."""
    board = machine.board
    return board.slots.windows[0].chip == "bios" and board.cpu.interrupt_mode != 2


class WorkAreaWrites(Check):
    KINDS = (STACK_OVERFLOW,)

    def attach(self) -> None:
        self._last_address = self._in_a_row = self._sweep_start = 0
        watch = self.keep(self.board.watch.write(self._write))
        watch.add("ram", WORK_AREA, 0x10000 - WORK_AREA)
        for start, stop in _THEIRS_TO_WRITE:
            watch.discard("ram", start, stop - start)
        # A block of variables that has grown too long is a mistake wherever it ends.
        end = 0
        variables = [placed for placed in self.machine.program.placed if placed.kind == "variable"]
        for address, size in sorted((placed.address, placed.size) for placed in variables):
            if address < WORK_AREA or address == end:
                end = max(end, address + size)
        if WORK_AREA < end <= 0x10000:
            watch.add("ram", WORK_AREA, end - WORK_AREA)

    def _write(self, address: int, value: int) -> None:
        cpu, places = self.board.cpu, self.places
        is_push = 0 < cpu.sp - address & 0xFFFF <= 2
        if is_push or address < WORK_AREA or not uses_bios(self.machine):
            return
        where = places.locate(cpu.pc)
        if not is_program(where):
            return
        if not 0 < abs(address - self._last_address) <= LONGEST_STRIDE:
            self._in_a_row, self._sweep_start = 0, address
        self._last_address, self._in_a_row = address, self._in_a_row + 1
        finding = self.findings.add(
            STACK_OVERFLOW,
            self.inspector.at_access(address),
            f"the write to {address:04X}h is in the BIOS work area, which starts at F380h",
            group=self._sweep_start if places.span_at(where) else (where.bank, where.address >> 8),
        )
        if self._in_a_row >= SWEEP:
            self.findings.does_damage(finding, frames=SWEEP_FRAMES)
