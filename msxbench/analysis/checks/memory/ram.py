"""Which bits of RAM hold nothing that was written, and watching the bytes that have any."""

from msxbench.analysis.checks.base import Check
from msxbench.hardware.device import State
from msxbench.hardware.events import Event
from msxbench.hardware.memory.banks import BANK_MASK, BLANK, Bank
from msxbench.msx.memory import BANK_SIZE, WORK_AREA

BIOS_STACK = 128  # bytes on either side of SP that the BIOS has used when the program starts
PATIENCE = 64  # needless calls that cost as much as taking a bank's marks off
_UNTOUCHED = bytes(0xFF if byte == 0xFF else 0 for byte in range(256))


class UnwrittenRam(Check):
    """Reports nothing itself. A write only clears bits here; the marks go later, many at a time."""

    STATE_KEY = "ram"

    def attach(self) -> None:
        board = self.board
        self._slots, self._windows = board.slots, board.slots.windows
        self.on_read: Event[[int]] = Event()  # told the address of an unwritten byte
        self._bits: dict[Bank, bytearray] = {}  # empty until the program starts
        self._loaded: set[tuple[Bank, int, int]] = set()  # what was put there before that
        self._needless, self._first_write = 0, -1
        self.storing: dict[int, int] = {}  # the bits that the instruction under way will store
        self._reads = self.keep(board.watch.read(self._read))
        self._watches = [self._reads, self.keep(board.watch.write(self._write))]
        self.keep(board.slots.on_poke.subscribe(self._fill))

    def program_starts(self, sp: int) -> None:
        """RAM is FFh at power-on, so whatever is not has been written."""
        chip = self.board.ram.chip
        for number in range(chip.count):
            bank = chip[number]
            self._bits[bank] = bytearray(self._slots.contents(bank).translate(_UNTOUCHED))
        self._fill(sp - BIOS_STACK, sp, 0xFF)
        self._fill(sp, sp + BIOS_STACK)
        self._fill(WORK_AREA, 0x10000)
        for address, data in self.machine.system.setup.medium.loads:
            self._fill(address, address + len(data))
        for bank, offset, size in self._loaded:
            self._bits[bank][offset : offset + size] = bytes(size)
        for bank in self._bits:
            self._mark(bank)

    def _fill(self, start: int, stop: int, bits: int = 0) -> None:
        start, stop = max(start, 0), min(stop, 0x10000)
        while start < stop:
            end = min(stop, (start | BANK_MASK) + 1)
            bank, offset = self._windows[start >> 13], start & BANK_MASK
            if bank_bits := self._bits.get(bank):
                bank_bits[offset : offset + end - start] = bytes([bits]) * (end - start)
            elif bank.is_ram:
                self._loaded.add((bank, offset, end - start))
            start = end

    def _mark(self, bank: Bank) -> None:
        bits = self._bits.get(bank) or bytearray(BANK_SIZE)
        for watch in self._watches:
            watch.set_bank(bank, bits)

    def bits(self, address: int) -> int:
        bits = self._bits.get(self._windows[address >> 13 & 7])
        return bits[address & BANK_MASK] if bits else 0

    def was_written(self, address: int) -> bool:
        """In another watch on a write: whether the byte had been written before."""
        return not self.bits(address) and address != self._first_write

    def set_bits(self, address: int, value: int) -> None:
        bank, offset = self._windows[address >> 13 & 7], address & BANK_MASK
        if bits := self._bits.get(bank):
            bits[offset] = value
            if value and not self._reads.masks[bank][offset]:
                for watch in self._watches:
                    watch.add("ram", bank.number * BANK_SIZE + offset)

    def _read(self, address: int, value: int) -> None:
        bank = self._windows[address >> 13]
        if self._bits[bank][address & BANK_MASK]:
            for callback in self.on_read.callbacks:
                callback(address)
        else:
            self._in_vain(bank)

    def _write(self, address: int, value: int) -> None:
        bank = self._windows[address >> 13]
        bits = self._bits[bank]
        self._first_write = address if bits[address & BANK_MASK] else -1
        if self._first_write < 0:
            self._in_vain(bank)
        bits[address & BANK_MASK] = self.storing.pop(address, 0)

    def _in_vain(self, bank: Bank) -> None:
        self._needless += 1
        if self._needless >= PATIENCE:
            self._needless = 0
            self._mark(bank)

    def save(self) -> State:
        known = {str(one.number): bytes(bits) for one, bits in self._bits.items() if bits != BLANK}
        return {"started": bool(self._bits), "banks": known}

    def load(self, state: State | None) -> None:
        """With no state, nothing is known of what was written, so all is taken to be."""
        self.storing.clear()
        if not state or not state["started"]:
            banks, self._bits = self._bits, {}
            for bank in banks:
                self._mark(bank)
            return
        chip = self.board.ram.chip
        for number in range(chip.count):
            bank, bits = chip[number], state["banks"].get(str(number), BLANK)
            if not isinstance(bits, bytes) or len(bits) != BANK_SIZE:
                raise ValueError("a bank of the checker's RAM is not 8 KB")
            if bits != bytes(self._bits.get(bank, b"")):
                self._bits[bank] = bytearray(bits)
                self._mark(bank)
