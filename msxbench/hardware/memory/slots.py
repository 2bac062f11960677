"""Slots and subslots: which bank the CPU sees in each 8 KB window of its address space.

The core's memory holds a copy of the banks in view, so reading never leaves C++. Paging copies
banks in, and RAM back out.
"""

from collections.abc import Iterable, Sequence

from msxbench.hardware.cpu.core import BREAK, READ, WRITE, Core
from msxbench.hardware.device import Device
from msxbench.hardware.events import Event
from msxbench.hardware.memory.banks import (
    BANK_MASK,
    GUARDED_MARKS,
    KNOWN,
    OPCODE,
    PLAIN_RAM,
    TRAP,
    WATCH_READ,
    WATCH_WRITE,
    Bank,
)
from msxbench.msx.memory import BANK_SIZE, SUBSLOT_REGISTER

ALL_WINDOWS = range(8)
_WINDOW = [slice(window * BANK_SIZE, (window + 1) * BANK_SIZE) for window in ALL_WINDOWS]
# What a register holds can change at any time, so the CPU never gets to know it as code.
_REGISTER_MARKS = bytes(mark & ~(KNOWN | TRAP) | BREAK | WRITE for mark in range(256))
_READ_MARKS = bytes(mark | READ for mark in _REGISTER_MARKS)


class SlotDevice(Device):
    """What sits in a slot: as it is, memory that ignores writes."""

    slots: "Slots"

    def __init__(self, banks: list[Bank]) -> None:
        self.banks = banks  # one for each window
        # Addresses at which reading reaches registers, not memory. They lie within one window.
        self.registers = range(0)

    def write(self, address: int, value: int) -> None:
        """A write that did not land in RAM."""

    def is_writable(self, address: int) -> bool:
        """Whether a write here means anything to the hardware."""
        return self.banks[address >> 13].is_ram

    def read(self, address: int) -> int:
        return self.peek(address)

    def peek(self, address: int) -> int:
        raise NotImplementedError


class Slots:
    def __init__(self, core: Core, layout: Sequence[Sequence[SlotDevice]], empty: Bank) -> None:
        """`layout` has one device for each primary slot, or four if it is expanded."""
        self._core = core
        self._memory, self.marks = core.memory, core.marks
        self.layout = layout
        self.primary = 0
        self.secondary = [0] * 4
        self.windows: list[Bank] = [empty] * 8
        empty.shown += ALL_WINDOWS
        self.devices: list[SlotDevice] = [layout[0][0]] * 4
        self._expanded = False  # whether FFFFh is a subslot register now
        self._byte_under_register = 0xFF
        # Counts whatever went through Python, so that others can tell that nothing did.
        self.changes = 0
        self.on_paging: Event[[]] = Event()  # after a write to a slot or mapper register
        self.on_poke: Event[[int, int]] = Event()  # before `poke`, with its start and stop
        # Before an access to a byte that is marked as watched: the bank, address and value.
        self.on_read: Event[[Bank, int, int]] = Event()
        self.on_write: Event[[Bank, int, int]] = Event()
        self._callbacks = self._read, self._write
        core.connect_memory(*self._callbacks)
        for slot in layout:
            for device in slot:
                device.slots = self
        for window in ALL_WINDOWS:
            self._show(window, layout[0][0])

    def select(self, primary: int) -> None:
        """Write the primary slot register."""
        self.primary = primary
        devices = self.devices
        for page, shift in (0, 0), (1, 2), (2, 4), (3, 6):
            number = primary >> shift & 3
            slot = self.layout[number]
            device: SlotDevice = (
                slot[self.secondary[number] >> shift & 3] if len(slot) > 1 else slot[0]
            )
            if device is not devices[page]:
                devices[page] = device
                self._show(2 * page, device)
                self._show(2 * page + 1, device)
        if self._expanded:
            self._memory[SUBSLOT_REGISTER] = self.secondary[number] ^ 0xFF
        self.changes += 1
        for callback in self.on_paging.callbacks:
            callback()

    def page_in(self, device: SlotDevice, page: int) -> None:
        """Show a device in one 16 KB page, as ENASLT does."""
        shift = 2 * page
        number = next(number for number, slot in enumerate(self.layout) if device in slot)
        subslot = self.layout[number].index(device)
        self.secondary[number] = self.secondary[number] & ~(3 << shift) | subslot << shift
        self.select(self.primary & ~(3 << shift) | number << shift)

    def update(self, device: SlotDevice, windows: Iterable[int]) -> None:
        """A device has switched banks or registers in these windows."""
        for window in windows:
            if self.devices[window >> 1] is device:
                self._show(window, device)
        self.changes += 1
        for callback in self.on_paging.callbacks:
            callback()

    def _show(self, window: int, device: SlotDevice) -> None:
        memory, start = self._memory, window * BANK_SIZE
        stop = start + BANK_SIZE
        old, bank = self.windows[window], device.banks[window]
        if old.is_ram:
            assert isinstance(old.data, bytearray)
            old.data[0:BANK_SIZE] = memory[start:stop]
            if window == 7 and self._expanded:
                old.data[-1] = self._byte_under_register
        old.shown.remove(window)
        memory[start:stop] = self.contents(bank) if bank.is_ram and bank.shown else bank.data
        self.windows[window] = bank
        bank.shown.append(window)
        self.marks[start:stop] = bank.marks
        if window == 7:
            self._expanded = len(self.layout[self.primary >> 6]) > 1
            self._show_register()
        if window == 7 or device.registers:
            self._copy_marks(window)
        if (old.is_ram and old.shown) or (bank.is_ram and len(bank.shown) > 1):
            for other in old.shown + bank.shown:
                self._copy_marks(other)

    def _show_register(self) -> None:
        """Lay the subslot register, which reads inverted, over the last byte of memory."""
        if self._expanded:
            self._byte_under_register = self._memory[SUBSLOT_REGISTER]
            self._memory[SUBSLOT_REGISTER] = self.secondary[self.primary >> 6] ^ 0xFF

    def _copy_marks(self, window: int, start: int = 0, stop: int = BANK_SIZE) -> None:
        bank, base, marks = self.windows[window], window * BANK_SIZE, self.marks
        # RAM that shows twice has two copies, and only a write through Python reaches both.
        if bank.is_ram and len(bank.shown) > 1:
            marks[base + start : base + stop] = bank.marks[start:stop].translate(GUARDED_MARKS)
        else:
            marks[base + start : base + stop] = bank.marks[start:stop]
        device = self.devices[window >> 1]
        registers = device.registers
        if registers and registers.start >> 13 == window:
            span = slice(registers.start, registers.stop)
            marks[span] = marks[span].tobytes().translate(_READ_MARKS)
        if window == 7 and self._expanded:
            marks[SUBSLOT_REGISTER] = _REGISTER_MARKS[marks[SUBSLOT_REGISTER]]

    def set_mark(self, bank: Bank, offset: int, mark: int) -> None:
        bank.marks[offset] = bank.rule[mark]
        for window in bank.shown:
            self._copy_marks(window, offset, offset + 1)

    def set_marks(self, bank: Bank, start: int, marks: bytes) -> None:
        bank.marks[start : start + len(marks)] = marks.translate(bank.rule)
        for window in bank.shown:
            self._copy_marks(window, start, start + len(marks))

    def refresh_mark(self, address: int) -> None:
        self._copy_marks(address >> 13, address & BANK_MASK, (address & BANK_MASK) + 1)

    def rely_on(self, address: int, reason: int) -> None:
        """Mark a byte as known code. If it is ever changed, the CPU will look at it afresh."""
        bank, offset = self.windows[address >> 13], address & BANK_MASK
        self.set_mark(bank, offset, bank.marks[offset] | reason)
        if isinstance(bank.data, bytearray):
            bank.code[offset] = self._memory[address]
            self.changes += 1

    def _forget(self, bank: Bank, offset: int) -> None:
        mark = bank.marks[offset]
        del bank.code[offset]
        bank.traps.pop(offset, None)
        self.set_mark(bank, offset, mark & ~(KNOWN | TRAP | OPCODE))
        if mark & OPCODE and offset - 1 in bank.code:
            self._forget(bank, offset - 1)

    def _read(self, address: int) -> int:
        self.changes += 1
        device, bank = self.devices[address >> 14], self.windows[address >> 13]
        value = device.read(address) if address in device.registers else self._memory[address]
        if bank.marks[address & BANK_MASK] & WATCH_READ:
            for callback in self.on_read.callbacks:
                callback(bank, address, value)
        return value

    def _write(self, address: int, value: int) -> None:
        if address == SUBSLOT_REGISTER and self._expanded:
            self.secondary[self.primary >> 6] = value
            self.select(self.primary)
            return
        bank = self.windows[address >> 13]
        offset = address & BANK_MASK
        if bank.marks[offset] & WATCH_WRITE:
            for callback in self.on_write.callbacks:
                callback(bank, address, value)
        if bank.is_ram:
            self.store(bank, offset, value)
        else:
            self.devices[address >> 14].write(address, value)

    def store(self, bank: Bank, offset: int, value: int) -> None:
        """Change a byte of RAM or SRAM, wherever it shows."""
        assert isinstance(bank.data, bytearray)
        bank.data[offset] = value
        for window in bank.shown:
            address = window * BANK_SIZE + offset
            if address == SUBSLOT_REGISTER and self._expanded:
                self._byte_under_register = value
            else:
                self._memory[address] = value
        if not bank.is_ram or len(bank.shown) > 1:
            self.changes += 1
        if bank.code.get(offset, value) != value:
            self.changes += 1
            self._forget(bank, offset)

    def poke(self, start: int, data: bytes) -> None:
        """Write to RAM or SRAM from outside the machine, unseen by watches."""
        stop = start + len(data)
        for callback in self.on_poke.callbacks:
            callback(start, stop)
        if PLAIN_RAM.startswith(self.marks[start:stop]):
            self._memory[start:stop] = data
            return
        for address, value in enumerate(data, start):
            bank = self.windows[address >> 13]
            if bank.is_ram:
                self.store(bank, address & BANK_MASK, value)
            else:
                self.devices[address >> 14].write(address, value)

    def contents(self, bank: Bank) -> bytes:
        if not (bank.is_ram and bank.shown):
            return bytes(bank.data)
        window = bank.shown[0]
        data = self._memory[_WINDOW[window]].tobytes()
        if window == 7 and self._expanded:
            return data[:-1] + bytes([self._byte_under_register])
        return data

    def replace(self, bank: Bank, data: bytes) -> None:
        """Give a bank of RAM or SRAM new contents."""
        bank.data = bytearray(data)
        for window in bank.shown:
            self._memory[_WINDOW[window]] = data
            if window == 7:
                self._show_register()
        for offset in [offset for offset, byte in bank.code.items() if data[offset] != byte]:
            if offset in bank.code:
                self._forget(bank, offset)
        self.changes += 1

    def peek(self, address: int) -> int:
        device = self.devices[address >> 14]
        return device.peek(address) if address in device.registers else self._memory[address]

    def peek_block(self, start: int, stop: int) -> bytes:
        if self.has_registers(start, stop):
            return bytes(map(self.peek, range(start, stop)))
        return self._memory[start:stop].tobytes()

    def has_registers(self, start: int, stop: int) -> bool:
        device = self.devices[2]  # only cartridges have any, in page 2
        registers = device.registers
        return bool(registers) and start < registers.stop and registers.start < stop

    def is_register(self, address: int) -> bool:
        """Whether a read here gives a register, not memory."""
        is_subslot_register = address == SUBSLOT_REGISTER and self._expanded
        return is_subslot_register or address in self.devices[address >> 14].registers

    def is_writable(self, address: int) -> bool:
        """Whether a write reaches RAM, SRAM or a register, as opposed to ROM or nothing."""
        return self.is_register(address) or self.devices[address >> 14].is_writable(address)

    def ram_start(self) -> int:
        """An address below which no RAM is in view."""
        for window in range(7):
            bank = self.windows[window]
            if bank.is_ram:
                return window * BANK_SIZE
        return 7 * BANK_SIZE
