"""The address space, its slots, and the BIOS's work area at the top of RAM."""

from typing import NamedTuple

BANK_SIZE = 0x2000  # the least that a mapper switches, and what we count all memory in
PAGE_SIZE = 0x4000  # what a slot register switches
SUBSLOT_REGISTER = 0xFFFF

WORK_AREA = 0xF380  # from here on, RAM is the BIOS's
BDOS = 0xF37D  # the entry of the disk system


class Slot(NamedTuple):
    """A primary slot, with a subslot if it is expanded."""

    primary: int
    subslot: int | None = None

    def __str__(self) -> str:
        return str(self.primary) if self.subslot is None else f"{self.primary}-{self.subslot}"


def word_at(data: bytes | bytearray | memoryview, at: int) -> int:
    """The Z80 stores the low byte first."""
    return int.from_bytes(data[at : at + 2], "little")
