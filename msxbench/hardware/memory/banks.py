"""Memory in banks of 8 KB. Beside each byte, a mark says when Python must look at it."""

from collections.abc import Callable
from functools import cache

from msxbench.hardware.cpu.core import BREAK, READ, WRITE
from msxbench.msx.memory import BANK_SIZE

BANK_MASK = BANK_SIZE - 1
BLANK = b"\xff" * BANK_SIZE

# The reasons for a mark. The core's BREAK and WRITE bits follow from them.
WATCH_READ = READ
KNOWN = 8  # the CPU has seen what instruction starts here, so a write to it in RAM matters
TRAP = 16  # that instruction has a handler in `Bank.traps`
WATCH_EXECUTE = 32
WATCH_WRITE = 64
OPCODE = 128  # the second byte of a known ED instruction

# The first bytes of what may need a trap: ei, halt, ED xx, and the ends of counted loops.
NOTABLE_OPCODES = b"\xfb\x76\xed\x10\x20\xc2"

# Called with the address and the cycle that it may not pass. It returns whether it has dealt with
# the instruction there; if not, that runs next as usual.
Trap = Callable[[int, int], bool]


def _with_core_bits(mark: int, guarded: bool) -> int:
    mark &= ~(BREAK | WRITE)
    if not mark & KNOWN or mark & (TRAP | WATCH_EXECUTE):
        mark |= BREAK
    if guarded or mark & (KNOWN | OPCODE | WATCH_WRITE):
        mark |= WRITE
    return mark


_RAM_MARKS = bytes(_with_core_bits(mark, guarded=False) for mark in range(256))
GUARDED_MARKS = bytes(_with_core_bits(mark, guarded=True) for mark in range(256))
_ROM_OPCODE_MARKS = bytes(GUARDED_MARKS[0 if op in NOTABLE_OPCODES else KNOWN] for op in range(256))
PLAIN_RAM = _RAM_MARKS[:1] * 0x10000


@cache
def _blank_marks() -> bytes:
    return BLANK.translate(_ROM_OPCODE_MARKS)


class Bank:
    """8 KB of a chip. While RAM is paged in, the core's memory is newer than `data`."""

    def __init__(self, chip: str, number: int, data: bytes | bytearray) -> None:
        self.chip = chip
        self.number = number
        self.data = data
        self.is_ram: bool = chip == "ram"
        self.rule: bytes = _RAM_MARKS if self.is_ram else GUARDED_MARKS
        self.shown: list[int] = []  # the windows of the address space that show it
        self.traps: dict[int, Trap] = {}
        self.code: dict[int, int] = {}  # in memory that can change: the bytes that marks rest on
        if isinstance(data, bytearray):
            self.marks: bytearray = bytearray(self.rule[:1]) * BANK_SIZE
        else:
            self.marks = bytearray(
                _blank_marks() if data is BLANK else data.translate(_ROM_OPCODE_MARKS)
            )


class Chip(dict[int, Bank]):
    """A ROM image, or blank RAM. Its banks are made on first use, so size costs nothing."""

    def __init__(self, name: str, size: int, image: bytes | None = None) -> None:
        super().__init__()
        self.name = name
        self.count = (size + BANK_MASK) // BANK_SIZE
        self._image = image

    def __missing__(self, number: int) -> Bank:
        if not 0 <= number < self.count:
            raise KeyError(number)
        data: bytes | bytearray = bytearray(BLANK)
        if self._image is not None:
            data = self._image[number * BANK_SIZE : (number + 1) * BANK_SIZE]
            data = BLANK if data == BLANK else data.ljust(BANK_SIZE, b"\xff")
        self[number] = bank = Bank(self.name, number, data)
        return bank
