"""What all traps share: the chips, the switches of the shortcuts, and the placing of a trap."""

from collections.abc import Callable

from msxbench.hardware.cpu.processor import Cpu
from msxbench.hardware.device import Pointer8
from msxbench.hardware.events import Event, Switch
from msxbench.hardware.io.ports import Ports
from msxbench.hardware.memory.banks import BANK_MASK, TRAP, Trap
from msxbench.hardware.memory.slots import Slots
from msxbench.hardware.video.chip import Vdp


class TrapTable:
    def __init__(self, cpu: Cpu, slots: Slots, ports: Ports, vdp: Vdp) -> None:
        self.cpu, self.slots, self.ports, self.vdp = cpu, slots, ports, vdp
        self.memory, self.marks = cpu.memory, slots.marks
        self._marks: Pointer8 = slots.marks
        self.bulk = Switch()  # doing many iterations of a loop that moves bytes at once
        self.skip_waits = Switch()  # skipping the iterations of a loop that only waits
        self.found_wait = False  # since the last sample
        self.reads_watched = False
        self.version = 0  # changes whenever a watch on memory does
        # Called with the first cycle, the step and the count before a block goes to or from VRAM.
        self.on_block: Event[[int, int, int]] = Event()
        # Each puts back a trap: on an `ei` when an interrupt waits, on a short loop now and then.
        self.sleeping: list[Callable[[], None]] = []
        self.dozing: list[Callable[[], None]] = []

    def has_marks(self, start: int, stop: int, bits: int) -> bool:
        found = 0
        for address in range(start, min(stop, 0x10000)):
            found |= self._marks[address]
        return found & bits != 0

    def place(self, address: int, trap: Trap) -> None:
        bank, offset = self.slots.windows[address >> 13], address & BANK_MASK
        bank.traps[offset] = trap
        self.slots.set_mark(bank, offset, bank.marks[offset] | TRAP)

    def remove(self, address: int) -> None:
        bank, offset = self.slots.windows[address >> 13], address & BANK_MASK
        del bank.traps[offset]
        self.slots.set_mark(bank, offset, bank.marks[offset] & ~TRAP)

    def suspend(self, address: int, wakers: list[Callable[[], None]]) -> None:
        """Take a trap away until the function that this adds to `wakers` is called."""
        bank, offset = self.slots.windows[address >> 13], address & BANK_MASK
        trap = bank.traps[offset]

        def wake() -> None:
            if bank.traps.get(offset) is trap:  # else the code has changed
                self.slots.set_mark(bank, offset, bank.marks[offset] | TRAP)

        wakers.append(wake)
        self.slots.set_mark(bank, offset, bank.marks[offset] & ~TRAP)
