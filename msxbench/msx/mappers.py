"""The mappers of cartridges, in one table. `hardware/memory/mappers.py` emulates them."""

from typing import NamedTuple

from msxbench.msx.memory import BANK_SIZE

LARGEST_ROM = 4 << 20
SCC_REGISTERS = range(0x9800, 0xA000)


class Mapper(NamedTuple):
    """One with registers needs either a `signature`, or both a `mark` and `usual_writes`."""

    bank_size: int  # as the mapper counts banks; a plain cartridge is one, from 4000h to BFFFh
    # For each register: the addresses that reach it, the 8 KB windows of the address space that
    # show its bank, and the bank that it holds at power-on.
    registers: tuple[range, ...] = ()
    windows: tuple[tuple[int, ...], ...] = ()
    power_on: tuple[int, ...] = ()
    # Where programs write, as openMSX counts it to guess a mapper. The last is this one's alone.
    usual_writes: tuple[int, ...] = ()
    mark: bytes = b""  # how a ROM that we build names it
    signature: bytes = b""  # if its maker has given it one, to stand just after the header
    largest_rom: int = 256 * BANK_SIZE
    sram_size: int = 0
    bank_mask: int = 0  # if it has the same bank lines whatever the ROM's size

    @property
    def most_banks(self) -> int:
        return self.largest_rom // self.bank_size


def _registers(size: int, *starts: int) -> tuple[range, ...]:
    return tuple(range(start, start + size) for start in starts)


_ASCII8 = Mapper(
    bank_size=0x2000,
    registers=_registers(0x800, 0x6000, 0x6800, 0x7000, 0x7800),
    windows=((2,), (3,), (4,), (5,)),
    power_on=(0, 0, 0, 0),
    usual_writes=(0x6000, 0x7000, 0x7800, 0x6800),
    mark=b"ASCII8",
)
_ASCII16 = Mapper(
    bank_size=0x4000,
    registers=_registers(0x800, 0x6000, 0x7000),
    windows=((2, 3), (4, 5)),
    power_on=(0, 0),
    usual_writes=(0x6000, 0x7000, 0x77FF),
    mark=b"ASC_16",
    largest_rom=LARGEST_ROM,
)

MAPPERS = {
    "plain": Mapper(bank_size=0x8000, largest_rom=0x10000),
    "konami": Mapper(
        bank_size=0x2000,
        registers=(range(0), *_registers(0x2000, 0x6000, 0x8000, 0xA000)),  # the first is fixed
        windows=((2, 0), (3, 1), (4, 6), (5, 7)),
        power_on=(0, 1, 2, 3),
        usual_writes=(0x4000, 0x6000, 0x8000, 0xA000),
        mark=b"KONAMI",
        bank_mask=31,  # so a small ROM does not repeat
    ),
    "konami-scc": Mapper(
        bank_size=0x2000,
        registers=_registers(0x800, 0x5000, 0x7000, 0x9000, 0xB000),
        windows=((2, 6), (3, 7), (4, 0), (5, 1)),
        power_on=(0, 1, 2, 3),
        usual_writes=(0x5000, 0x7000, 0x9000, 0xB000),
        mark=b"KONSCC",
    ),
    "ascii8": _ASCII8,
    # The bit above those of the ROM's banks chooses the SRAM, which leaves half as many.
    "ascii8-sram": _ASCII8._replace(mark=b"ASC08S", largest_rom=128 * BANK_SIZE, sram_size=0x2000),
    "ascii16": _ASCII16,
    "ascii16-sram": _ASCII16._replace(mark=b"ASC16S", sram_size=0x800),
    # These three have 12 bits for a bank's number, and their registers repeat in every page.
    "ascii16-x": Mapper(
        bank_size=0x4000,
        registers=_registers(0x1000, 0x6000, 0x7000),
        windows=((2, 3, 6, 7), (4, 5, 0, 1)),
        power_on=(0, 1),
        signature=b"ASCII16X",
        largest_rom=LARGEST_ROM,
    ),
    "neo8": Mapper(
        bank_size=0x2000,
        registers=_registers(0x800, *range(0x5000, 0x8000, 0x800)),
        windows=((0,), (1,), (2,), (3,), (4,), (5,)),
        power_on=(0,) * 6,
        signature=b"ROM_NEO8",
        largest_rom=LARGEST_ROM,
    ),
    "neo16": Mapper(
        bank_size=0x4000,
        registers=_registers(0x800, 0x5000, 0x6000, 0x7000),
        windows=((0, 1), (2, 3), (4, 5)),
        power_on=(0, 0, 0),
        signature=b"ROM_NE16",
        largest_rom=LARGEST_ROM,
    ),
}

# For each mapper that a ROM's writes can tell from the others. SRAM makes no difference to them.
USUAL_WRITES = {
    name: mapper.usual_writes
    for name, mapper in sorted(MAPPERS.items())
    if mapper.usual_writes and not mapper.sram_size
}
