"""Cartridges: plain ROMs and the mappers of MegaROMs.

Not emulated: the SCC+, flash ROM, and mappers other than those in `msx/mappers.py`.
"""

from msxbench.hardware.device import Clock, State, checked_list
from msxbench.hardware.memory.banks import Bank, Chip
from msxbench.hardware.memory.slots import ALL_WINDOWS, SlotDevice
from msxbench.hardware.sound.scc import Scc
from msxbench.msx.mappers import MAPPERS, SCC_REGISTERS, Mapper
from msxbench.msx.memory import BANK_SIZE, PAGE_SIZE

_REGISTER_SPACING = 0x800  # no mapper tells addresses apart more finely


class Cartridge(SlotDevice):
    """Bank registers over a ROM, as a `Mapper` describes them. Subclasses add what it cannot."""

    bank_numbers = 256  # how many a register can hold

    def __init__(self, mapper: Mapper, image: bytes, empty: Bank, clock: Clock) -> None:
        super().__init__([empty] * 8)
        self.mapper = mapper
        self.scc: Scc | None = None
        self.address = 0x4000  # of the ROM's first byte at power-on
        self.banks_per_register = mapper.bank_size // BANK_SIZE
        self.chip = Chip("cartridge", len(image), image)
        self.sram_chip = Chip("sram", mapper.sram_size)
        self._empty = empty
        self._rom_banks: int = self.chip.count
        self._windows: list[list[int]] = [list(windows) for windows in mapper.windows]
        self._register_in: list[int | None] = [None] * (0x10000 // _REGISTER_SPACING)
        for register, addresses in enumerate(mapper.registers):
            for start in addresses[::_REGISTER_SPACING]:
                self._register_in[start // _REGISTER_SPACING] = register
        # A number past the end loses its top bits. If the size is no power of two, as in openMSX.
        self._mask: int = mapper.bank_mask or (self.chip.count - 1) | (self.banks_per_register - 1)
        self._past_the_end = 1 << (self.chip.count - 1).bit_length()
        self.selected: list[int] = list(mapper.power_on)
        for register, value in enumerate(self.selected):
            self._place(register, value)

    def register_at(self, address: int) -> int | None:
        return self._register_in[address // _REGISTER_SPACING]

    def _rom(self, number: int) -> Bank:
        if number >= self._rom_banks:
            number &= self._mask
        return self.chip[number] if number < self._rom_banks else self._empty

    def _place(self, register: int, value: int) -> None:
        """A register of a 16 KB mapper chooses two of our 8 KB banks."""
        count = self.banks_per_register
        for window in self._windows[register]:
            self.banks[window] = self._rom(count * value + window % count)

    def _select(self, register: int, value: int) -> None:
        if value != self.selected[register]:
            self.selected[register] = value
            self._place(register, value)
            self.slots.update(self, self._windows[register])

    def page_in(self, number: int, window: int) -> None:
        """Set whichever register makes a window show an 8 KB bank of the ROM."""
        for register, windows in enumerate(self._windows):
            if window in windows:
                self._select(register, number // self.banks_per_register)

    def _is_sram(self, address: int) -> bool:
        return 0x8000 <= address < 0xC000 and self.banks[address >> 13].chip == "sram"

    def write(self, address: int, value: int) -> None:
        register = self.register_at(address)
        if register is not None:
            self._select(register, value)
        elif self._is_sram(address):
            size = self.mapper.sram_size
            for offset in range(address % size, BANK_SIZE, size):
                self.slots.store(self.sram_chip[0], offset, value)

    def is_writable(self, address: int) -> bool:
        return self.register_at(address) is not None or self._is_sram(address)

    @property
    def sram(self) -> bytes | None:
        size = self.mapper.sram_size
        return bytes(self.sram_chip[0].data[:size]) if size else None

    def load_sram(self, data: bytes) -> None:
        if not isinstance(data, bytes) or len(data) != self.mapper.sram_size:
            raise ValueError(f"this cartridge has {self.mapper.sram_size} bytes of SRAM")
        if data:
            self.slots.replace(self.sram_chip[0], data * (BANK_SIZE // self.mapper.sram_size))

    def save(self) -> State:
        return {"selected": list(self.selected), "sram": self.sram or b""}

    def load(self, state: State) -> None:
        selected = checked_list(state["selected"], len(self.selected), self.bank_numbers)
        for register, value in enumerate(selected):
            self._select(register, value)
        self.load_sram(state["sram"])


class Plain(Cartridge):
    """Up to 64 KB with no mapper. It ignores the address lines that it lacks, so it repeats."""

    def __init__(self, mapper: Mapper, image: bytes, empty: Bank, clock: Clock) -> None:
        super().__init__(mapper, image, empty, clock)
        self.address = plain_address(image)
        first, count = self.address // BANK_SIZE, self.chip.count
        for window in ALL_WINDOWS:
            number = window - first
            if not 0 <= number < count:
                number &= count - 1
            self.banks[window] = self.chip[number]


def plain_address(image: bytes) -> int:
    """The address of a plain ROM's first byte, from where its header is and where that points."""
    if image[0x4000:0x4002] == b"AB" and (len(image) > 0x8000 or image[:2] != b"AB"):
        points_to_page_2 = image[0x4003] >= 0x80 and len(image) <= 0x8000
        return 0x4000 if points_to_page_2 else 0
    pointers = [page for page in image[3:10:2] if page]
    if pointers and pointers[0] >= 0x80 and len(image) <= 0x4000:
        return 0x8000
    return 0 if len(image) > 0xC000 else 0x4000


class KonamiScc(Cartridge):
    """Konami mapper with the SCC, which shows at 9800h while bank 3Fh is chosen there."""

    scc: Scc

    def __init__(self, mapper: Mapper, image: bytes, empty: Bank, clock: Clock) -> None:
        super().__init__(mapper, image, empty, clock)
        self.scc = Scc(clock)

    def _place(self, register: int, value: int) -> None:
        super()._place(register, value)
        if register == 2:
            self.registers = SCC_REGISTERS if value & 0x3F == 0x3F else range(0)

    def write(self, address: int, value: int) -> None:
        if address in self.registers:
            self.slots.changes += 1
            self.scc.write(address & 0xFF, value)
        else:
            super().write(address, value)

    def is_writable(self, address: int) -> bool:
        return address in self.registers or super().is_writable(address)

    def read(self, address: int) -> int:
        return self.scc.read(address & 0xFF)

    def peek(self, address: int) -> int:
        return self.scc.peek(address & 0xFF)

    def save(self) -> State:
        return {**super().save(), "scc": self.scc.save()}

    def load(self, state: State) -> None:
        super().load(state)
        self.scc.load(state["scc"])


class Ascii8Sram(Cartridge):
    """The bit above those that choose a ROM bank chooses 8 KB of SRAM."""

    def _rom(self, number: int) -> Bank:
        return self.sram_chip[0] if number & self._past_the_end else super()._rom(number)


class Ascii16Sram(Cartridge):
    """Bank 10h, or the first past a larger ROM, is 2 KB of SRAM, repeated."""

    def _rom(self, number: int) -> Bank:
        is_sram = number // 2 * 2 == max(0x20, self._past_the_end)
        return self.sram_chip[0] if is_sram else super()._rom(number)


class WideCartridge(Cartridge):
    """A bank's number has 12 bits, and the registers repeat in each of the four pages."""

    bank_numbers = 0x1000

    def register_at(self, address: int) -> int | None:
        return super().register_at(0x4000 + address % PAGE_SIZE)

    def write(self, address: int, value: int) -> None:
        register = self.register_at(address)
        if register is not None:
            self._select(register, self._number(self.selected[register], address, value))

    def _number(self, before: int, address: int, value: int) -> int:
        """NEO-8 and NEO-16 take the low byte at an even address, and the rest at an odd one."""
        if address & 1:
            return (value & 0x0F) << 8 | before & 0xFF
        return before & 0xF00 | value


class Ascii16X(WideCartridge):
    def _number(self, before: int, address: int, value: int) -> int:
        """The top four bits come from the address."""
        return address & 0xF00 | value


# The mappers that do more than their row in `MAPPERS` says.
_CLASSES: dict[str, type[Cartridge]] = {
    "plain": Plain,
    "konami-scc": KonamiScc,
    "ascii8-sram": Ascii8Sram,
    "ascii16-sram": Ascii16Sram,
    "ascii16-x": Ascii16X,
    "neo8": WideCartridge,
    "neo16": WideCartridge,
}


def make_cartridge(mapper: str, image: bytes, empty: Bank, clock: Clock) -> Cartridge:
    return _CLASSES.get(mapper, Cartridge)(MAPPERS[mapper], image, empty, clock)
