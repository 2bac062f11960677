"""Calling Python when the CPU reaches an address, touches memory or uses a port.

A watch costs nothing where it does not look, and follows its banks as they are paged. A callback
that returns a true value stops the run: before the instruction for `execute`, else after it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from msxbench.hardware.events import Subscription
from msxbench.hardware.io.ports import Reader, Writer
from msxbench.hardware.memory.banks import (
    BANK_MASK,
    WATCH_EXECUTE,
    WATCH_READ,
    WATCH_WRITE,
    Bank,
    Chip,
)
from msxbench.hardware.shortcuts.table import TrapTable
from msxbench.msx.memory import BANK_SIZE

PIECE = 512  # bytes of a bank that are marked again together, if one of them has changed
_NOWHERE = bytearray(BANK_SIZE)


class MemoryWatch(Subscription):
    """Looks at the bytes that are added to it, each given by its chip and its offset there."""

    def __init__(self, watches: Watches, kind: int, callback: Callable[..., Any]) -> None:
        super().__init__(self._unmark)
        self.callback = callback
        self.masks: dict[Bank, bytearray] = {}
        self._watches, self._kind = watches, kind
        self._last_bank: Bank | None = None  # that `looks_at` was asked about, with its mask
        self._last_mask: bytearray = _NOWHERE
        watches.memory[kind] += (self,)

    def add(self, chip: str, offset: int, size: int = 1) -> Self:
        self._change(chip, offset, size, self._kind)
        return self

    def discard(self, chip: str, offset: int, size: int = 1) -> None:
        self._change(chip, offset, size, 0)

    def set_bank(self, bank: Bank, wanted: bytes | bytearray) -> None:
        """Of this bank, look at just the bytes whose places in `wanted` are not zero."""
        old = self.masks.get(bank, _NOWHERE)
        new = bytearray(wanted.translate(b"\0" + bytes([self._kind]) * 255))
        self.masks[bank], self._last_bank = new, None
        for start in range(0, BANK_SIZE, PIECE):
            if not old.startswith(new[start : start + PIECE], start):
                self._watches.remark(self._kind, bank, start, start + PIECE)

    def looks_at(self, bank: Bank, offset: int) -> bool:
        if bank is not self._last_bank:
            self._last_bank, self._last_mask = bank, self.masks.get(bank, _NOWHERE)
        return self._last_mask[offset] != 0

    def _unmark(self) -> None:
        for bank, mask in self.masks.items():
            if self._kind in mask:
                self._mark(bank, mask.find(self._kind), mask.rfind(self._kind) + 1, 0)
        self._watches.forget(self, self._kind)

    def _change(self, chip: str, offset: int, size: int, bit: int) -> None:
        banks = self._watches.chips[chip]
        end = min(offset + size, banks.count * BANK_SIZE)
        while offset < end:
            start = offset & BANK_MASK
            stop = min(start + end - offset, BANK_SIZE)
            self._mark(banks[offset // BANK_SIZE], start, stop, bit)
            offset += stop - start

    def _mark(self, bank: Bank, start: int, stop: int, bit: int) -> None:
        if bank not in self.masks:
            self.masks[bank] = bytearray(BANK_SIZE)
            self._last_bank = None
        self.masks[bank][start:stop] = bytes([bit]) * (stop - start)
        self._watches.remark(self._kind, bank, start, stop)


class Watches:
    def __init__(self, traps: TrapTable, chips: dict[str, Chip]) -> None:
        self.chips = chips
        self.memory: dict[int, tuple[MemoryWatch, ...]] = dict.fromkeys(
            (WATCH_EXECUTE, WATCH_READ, WATCH_WRITE), ()
        )
        self._traps, self._cpu = traps, traps.cpu
        self._slots, self._ports = traps.slots, traps.ports
        self._slots.on_read.subscribe(self._read)
        self._slots.on_write.subscribe(self._write)

    def execute(self, callback: Callable[[int], Any]) -> MemoryWatch:
        """`callback(address)` before an instruction runs. It may change registers and memory."""
        return MemoryWatch(self, WATCH_EXECUTE, callback)

    def read(self, callback: Callable[[int, int], Any]) -> MemoryWatch:
        """`callback(address, value)` for each read, the fetching of instructions included."""
        self._traps.reads_watched = True
        return MemoryWatch(self, WATCH_READ, callback)

    def write(self, callback: Callable[[int, int], Any]) -> MemoryWatch:
        """`callback(address, value)` just before each write, whether or not it has any effect."""
        return MemoryWatch(self, WATCH_WRITE, callback)

    def port_read(self, port: int, callback: Callable[[int], Any]) -> Subscription:
        """`callback(value)` just after each read of a port."""

        def wrap(reader: Reader) -> Reader:
            def read() -> int:
                value = reader()
                if callback(value):
                    self._cpu.stop()
                return value

            return read

        return self.wrap_reader(port, wrap)

    def port_write(self, port: int, callback: Callable[[int], Any]) -> Subscription:
        """`callback(value)` just before each write to a port."""

        def wrap(writer: Writer) -> Writer:
            def write(value: int) -> None:
                if callback(value):
                    self._cpu.stop()
                writer(value)

            return write

        return self.wrap_writer(port, wrap)

    def wrap_reader(
        self, port: int, wrap: Callable[[Reader], Reader], quiet: bool = False
    ) -> Subscription:
        """Put `wrap(handler)` in the place of a port's handler.

        A `quiet` one leaves the shortcuts on: it misses the iterations of a loop that only waits,
        and the bytes that go to or from VRAM in bulk, of which `TrapTable.on_block` tells.
        """
        return self._ports.inputs.wrap(port, wrap, quiet)

    def wrap_writer(
        self, port: int, wrap: Callable[[Writer], Writer], quiet: bool = False
    ) -> Subscription:
        return self._ports.outputs.wrap(port, wrap, quiet)

    def at_breakpoint(self, address: int) -> bool:
        bank, offset = self._slots.windows[address >> 13], address & BANK_MASK
        watches: tuple[MemoryWatch, ...] = self.memory[WATCH_EXECUTE]
        stop = False
        for watch in watches:
            if watch.looks_at(bank, offset) and watch.callback(address):
                stop = True
        return stop

    def _read(self, bank: Bank, address: int, value: int) -> None:
        self._access(self.memory[WATCH_READ], bank, address, value)

    def _write(self, bank: Bank, address: int, value: int) -> None:
        self._access(self.memory[WATCH_WRITE], bank, address, value)

    def _access(
        self, watches: tuple[MemoryWatch, ...], bank: Bank, address: int, value: int
    ) -> None:
        self._cpu.disturbances += 1
        for watch in watches:
            if watch.looks_at(bank, address & BANK_MASK) and watch.callback(address, value):
                self._cpu.stop()

    def forget(self, watch: MemoryWatch, kind: int) -> None:
        self.memory[kind] = tuple(other for other in self.memory[kind] if other is not watch)
        self._traps.reads_watched = bool(self.memory[WATCH_READ])

    def remark(self, kind: int, bank: Bank, start: int, stop: int) -> None:
        """Set a bank's marks from all the watches of a kind; big integers do it a range at once."""
        self._traps.version += 1
        watches: tuple[MemoryWatch, ...] = self.memory[kind]
        size = stop - start
        if size == 1:  # as it mostly is
            mark = bank.marks[start] & ~kind
            for watch in watches:
                if watch.looks_at(bank, start):
                    mark |= kind
            self._slots.set_mark(bank, start, mark)
            return
        marks = int.from_bytes(bank.marks[start:stop]) & ~int.from_bytes(bytes([kind]) * size)
        for watch in watches:
            mask = watch.masks.get(bank)
            if mask is not None and mask.find(kind, start, stop) >= 0:
                marks |= int.from_bytes(mask[start:stop])
        self._slots.set_marks(bank, start, marks.to_bytes(size))
