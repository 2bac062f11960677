"""When each byte of a cartridge was first run or read, so that a new build can keep the past.

Until a byte that differs is used, two builds go through the same states. Each byte is watched
until its first read only. The shortcuts leave watched bytes to the core, so none is missed.
"""

import re
from typing import NamedTuple

from msxbench.debugger.disassembly import LONGEST_INSTRUCTION
from msxbench.hardware.device import NEVER
from msxbench.msx.memory import BANK_SIZE
from msxbench.runtime.system import Setup, System

# So many uses are noted byte by byte. After that data goes by blocks, or a MegaROM would be slow.
EXACT_USES, BLOCK = 0x4000, 64
# `ld a,i` and `ld a,r`. `Cpu.take_interrupt` looks for them behind PC, with no read to watch.
_SEEN_BY_INTERRUPTS = re.compile(rb"\xed[\x57\x5f]")


class FirstUse(NamedTuple):
    cycle: int  # no later than the read
    start: int  # offsets in the ROM
    stop: int


class FirstUses:
    """Watches a system from power-on."""

    def __init__(self, system: System) -> None:
        self._setup, self._board = system.setup, system.board
        self._uses: list[FirstUse] = []
        self._watch = self._board.watch.read(self._read)
        self._watch.add("cartridge", 0, len(self._setup.medium.rom))
        # What a `Machine` runs by itself is no part of history, and would use up the marks.
        self._runs = system.on_run.subscribe(self.close)
        self._is_complete = True

    def close(self) -> None:
        self._is_complete = False
        self._watch.remove()
        self._runs.remove()

    def _read(self, address: int, value: int) -> None:
        cpu, bank = self._board.cpu, self._board.slots.windows[address // BANK_SIZE]
        start, size = bank.number * BANK_SIZE + address % BANK_SIZE, 1
        if len(self._uses) >= EXACT_USES and abs(address - cpu.pc) > LONGEST_INSTRUCTION:
            start, size = start - start % BLOCK, BLOCK
        self._uses.append(FirstUse(cpu.time, start, start + size))
        self._watch.discard("cartridge", start, size)

    def forget_from(self, cycle: int) -> None:
        """The future has changed, and may now use these bytes sooner."""
        if not self._is_complete:
            return
        for use in self._uses:
            if use.cycle >= cycle:
                self._watch.add("cartridge", use.start, use.stop - use.start)
        self._uses = [use for use in self._uses if use.cycle < cycle]

    def take_over(self, other: "FirstUses", cycle: int) -> None:
        """Know what another build has used before a cycle, up to which the two are alike."""
        self._uses = [use for use in other._uses if use.cycle < cycle]
        chip = self._board.cartridge.chip
        unused = bytearray(b"\1") * (chip.count * BANK_SIZE)
        for _, start, stop in self._uses:
            unused[start:stop] = bytes(stop - start)
        for number in {use.start // BANK_SIZE for use in self._uses}:
            start = number * BANK_SIZE
            self._watch.set_bank(chip[number], unused[start : start + BANK_SIZE])

    def alike_until(self, setup: Setup) -> int:
        """The cycle up to which another build would have done just the same."""
        old, new = self._setup.medium.rom, setup.medium.rom
        if not self._is_complete or _all_but_the_bytes(self._setup) != _all_but_the_bytes(setup):
            return 0
        changed = (cycle for cycle, start, stop in self._uses if old[start:stop] != new[start:stop])
        return min(changed, default=NEVER)


def _all_but_the_bytes(setup: Setup) -> tuple[object, ...]:
    medium = setup.medium
    seen = [(found.start(), found[0]) for found in _SEEN_BY_INTERRUPTS.finditer(medium.rom)]
    machine = setup.firmware.sha1, setup.model, setup.hz, setup.slot
    return machine, medium._replace(rom=b""), len(medium.rom), seen
