"""Slots and memory as the drive's calls use them, and the slot routines of MSX-DOS's page 0."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from msxbench.hardware.board import Board
from msxbench.hardware.memory.slots import SlotDevice
from msxbench.msx.memory import PAGE_SIZE, SUBSLOT_REGISTER, Slot
from msxbench.msx.work_area import SLTTBL


def slot_byte(slot: Slot) -> int:
    """As the BIOS writes a slot: E000SSPP."""
    return slot.primary if slot.subslot is None else 0x80 | slot.subslot << 2 | slot.primary


class DosMemory:
    def __init__(self, board: Board) -> None:
        self._board, self._cpu, self._slots = board, board.cpu, board.slots

    def show(self, device: SlotDevice, *pages: int) -> None:
        for page in pages:
            if self._slots.devices[page] is not device:
                self._slots.page_in(device, page)
                self._note_subslots(self._slots.primary >> 2 * page & 3)

    def _note_subslots(self, primary: int) -> None:
        if len(self._slots.layout[primary]) > 1:
            self._slots.poke(SLTTBL + primary, bytes([self._slots.secondary[primary]]))

    def _device(self, slot: int, page: int) -> SlotDevice:
        devices = self._slots.layout[slot & 3]
        if len(devices) == 1:
            return devices[0]
        subslot = slot >> 2 if slot & 0x80 else self._slots.secondary[slot & 3] >> 2 * page
        return devices[subslot & 3]

    @contextmanager
    def showing(self, device: SlotDevice, pages: Iterable[int]) -> Iterator[None]:
        slots = self._slots
        primary, secondary = slots.primary, list(slots.secondary)
        hidden = [page for page in pages if slots.devices[page] is not device]
        for page in hidden:
            slots.page_in(device, page)
        try:
            yield
        finally:
            if hidden:
                slots.secondary[:] = secondary
                slots.select(primary)

    def read(self, address: int, size: int) -> bytes:
        """What the caller sees, but RAM in the place of the disk ROM. Addresses go round."""
        slots, stop = self._slots, address + size
        in_rom = [1] if slots.devices[1] is self._board.cartridge else []
        with self.showing(self._board.ram, in_rom):
            data = slots.peek_block(address, min(stop, 0x10000))
        return data + self.read(0, stop - 0x10000) if stop > 0x10000 else data

    def write(self, address: int, data: bytes) -> None:
        """To RAM, whether or not that is in view. What would pass the end of memory is dropped."""
        data = data[: max(SUBSLOT_REGISTER - address, 0)]
        if data:
            pages = range(address // PAGE_SIZE, (address + len(data) - 1) // PAGE_SIZE + 1)
            with self.showing(self._board.ram, pages):
                self._slots.poke(address, data)

    def number(self, address: int, size: int = 2) -> int:
        return int.from_bytes(self.read(address, size), "little")

    def set_number(self, address: int, value: int, size: int = 2) -> None:
        self.write(address, (value % (1 << 8 * size)).to_bytes(size, "little"))

    def text(self, address: int) -> str:
        """A string that ends with a zero."""
        return self.read(address, 256).partition(b"\0")[0].decode("latin-1")

    def set_text(self, address: int, text: str) -> None:
        self.write(address, text.encode("latin-1", "replace") + b"\0")

    # The slot routines

    def read_slot(self) -> None:
        cpu, page = self._cpu, self._cpu["hl"] // PAGE_SIZE
        with self.showing(self._device(cpu["a"], page), [page]):
            cpu["a"] = cpu["e"] = self._slots.peek(cpu["hl"])

    def write_slot(self) -> None:
        cpu, page = self._cpu, self._cpu["hl"] // PAGE_SIZE
        with self.showing(self._device(cpu["a"], page), [page]):
            self._slots.poke(cpu["hl"], bytes([cpu["e"]]))

    def enable_slot(self) -> None:
        page = self._cpu["hl"] // PAGE_SIZE
        self.show(self._device(self._cpu["a"], page), page)

    def open_slot(self) -> None:
        """Show IX of the slot in IYH. BC and E get what `close_slot` needs."""
        cpu, slots = self._cpu, self._slots
        slot, page = cpu["iy"] >> 8, cpu["ix"] // PAGE_SIZE
        cpu["b"], cpu["c"], cpu["de"] = slots.primary, slots.secondary[slot & 3], slot & 3
        self.show(self._device(slot, page), page)

    def close_slot(self) -> None:
        cpu, primary = self._cpu, self._cpu["e"] & 3
        self._slots.secondary[primary] = cpu["c"]
        self._slots.select(cpu["b"])
        self._note_subslots(primary)
