"""From addresses to names and source lines, and back."""

from typing import NamedTuple

from msxbench.errors import Span, UnknownName, UsageError, is_library
from msxbench.hardware.board import Board
from msxbench.hardware.events import Event
from msxbench.hardware.watches import MemoryWatch
from msxbench.msx.memory import BANK_SIZE, WORK_AREA
from msxbench.program import Label, Location, Placed, Program
from msxbench.runtime.boot.firmware import Firmware
from msxbench.runtime.dos.resident import is_resident, resident

FARTHEST_LABEL = 256  # from which RAM that nothing declares is named


def is_program(where: Location) -> bool:
    """The BIOS has a few routines and the hooks in its work area."""
    if where.chip == "ram":
        return where.address < WORK_AREA
    return where.chip in ("cartridge", "sram")


class Load(NamedTuple):
    """Bytes that a file has brought into one bank of RAM."""

    file: str
    bank: int
    address: int
    size: int

    def has(self, address: int) -> bool:
        return 0 <= address - self.address < self.size

    def repeats(self, other: "Load") -> bool:
        is_same_file = (self.file, self.bank) == (other.file, other.bank)
        return is_same_file and self.has(other.address) and self.has(other.address + other.size - 1)


class Places:
    """The program's symbols and source map, with the BIOS's behind them.

    In a program of several files, a place belongs to the file that was last loaded there.
    """

    def __init__(self, board: Board, program: Program, firmware: Firmware, in_ram: bool) -> None:
        self.board, self._program, self._in_ram = board, program, in_ram
        self._owners = {"ram": program} if in_ram else {"ram": program, "cartridge": program}
        self.has_drive = False
        self.loads: list[Load] = []  # the latest first
        self.on_load: Event[[]] = Event()  # after `loads` has changed
        self.use_firmware(firmware)

    def use_firmware(self, firmware: Firmware) -> None:
        self._bios = firmware.main
        self._owners |= firmware.roms

    def locate(self, address: int) -> Location:
        """What the CPU sees at an address now."""
        bank = self.board.slots.windows[address >> 13]
        return Location(bank.chip, bank.number, address)

    def owner(self, where: Location) -> Program | None:
        """Whose symbols and source tell about a location."""
        if self.loads and where.chip == "ram" and self._program.parts:
            return self._part_at(where)
        return self._owners.get(where.chip)

    def note_load(self, file: str, address: int, size: int) -> None:
        """A file has been loaded into the memory that the CPU sees now."""
        if not self._program.parts:
            return
        end = address + size
        while address < end:
            stop = min(end, (address // BANK_SIZE + 1) * BANK_SIZE)
            where = self.locate(address)
            if where.chip == "ram":
                load = Load(file, where.bank, address, stop - address)
                last = self.loads[0] if self.loads else load
                if last[:2] == load[:2] and last.address + last.size == address:  # read in pieces
                    load = last._replace(size=last.size + load.size)
                self.loads = [load, *(x for x in self.loads if not load.repeats(x))]
                self.on_load.emit()
            address = stop

    def restore_loads(self, loads: list[Load]) -> None:
        self.loads = loads
        self.on_load.emit()

    def file_at(self, where: Location) -> str | None:
        """The file that was last loaded there."""
        for load in self.loads:
            if load.bank == where.bank and load.has(where.address):
                return load.file if where.chip == "ram" else None
        return None

    def _loaded_parts(self) -> dict[str, Program]:
        """The latest first."""
        parts = self._program.parts
        return {load.file: parts[load.file] for load in self.loads if load.file in parts}

    def _part_at(self, where: Location) -> Program | None:
        file, parts = where.file or self.file_at(where), self._loaded_parts()
        own = parts.get(file or "")
        if own and own.placed_at(where):
            return own
        # Variables, and code that was copied here from where it was loaded.
        for name, part in parts.items():
            placed = part.placed_at(where)
            if placed and (placed.offset < 0 or not file or not self._was_loaded(name, where)):
                return part
        if file:
            return own
        before = [(x.address, part) for part in parts.values() if (x := part.label_before(where))]
        return max(before, key=lambda pair: pair[0])[1] if before else None

    def _was_loaded(self, file: str, where: Location) -> bool:
        return any(load.file == file and load.has(where.address) for load in self.loads)

    def file_to_load(self, place: str | int) -> str | None:
        """The file that has a label's code or data, if something else is at its address now."""
        files = []
        for file, part in self._program.parts.items():
            label = part.label_named.get(place) if isinstance(place, str) else None
            if label and (label.offset >= 0 or not part.placed):
                if self.loads and self.owner(self.locate(label.address)) is part:
                    return None
                files.append(file)
        return files[-1] if files else None

    def is_loaded(self, placed: Placed) -> bool:
        """False for a statement of a file while another has its address."""
        return not self._program.parts or self.placed_at(self.locate(placed.address)) == placed

    def address_of(self, place: str | int) -> int:
        if isinstance(place, str):
            # Of the files that have a symbol, the one that was loaded last counts.
            owners = *self._loaded_parts().values(), self._program, self._bios
            address = next((one.symbols[place] for one in owners if place in one.symbols), None)
            if address is None and not self._program.symbols:
                error = UnknownName("symbol", place)
                error.hint = f"; {self._program.why_no_symbols}"
                raise error
            if address is None:
                raise UnknownName("symbol", place, [*self._program.symbols, *self._bios.symbols])
            place = address
        if not 0 <= place <= 0xFFFF:
            raise UsageError(f"{place:#x} is no address: they go from 0 to 0xffff")
        return place.__index__()

    def in_rom(self, place: str | int) -> Location | None:
        """Where in the cartridge a label is, whether or not that is paged in."""
        label = self._program.label_named.get(place) if isinstance(place, str) else None
        if self._in_ram or not label or label.offset < 0:
            return None
        where = Location("cartridge", label.offset // BANK_SIZE, label.address)
        cartridge = self.board.cartridge
        if cartridge.mapper.windows:
            runs_there = 0x4000 <= label.address < 0xC000
        else:
            runs_there = label.address == cartridge.address + label.offset
        # Anything else was assembled to be copied to RAM.
        return where if runs_there and where.offset == label.offset else None

    def watch_code(self, watch: MemoryWatch, place: str | int) -> int:
        """Add a symbol or an address to a watch, and return the address.

        An address that names no bank is watched in them all. As a bank can show at other addresses
        too, the callback should compare.
        """
        address = self.address_of(place)
        if where := self.in_rom(place):
            watch.add(where.chip, where.offset)
        elif isinstance(place, str) and place not in self._program.symbols and address < 0x8000:
            watch.add("bios", address)
        else:
            watch.add("ram", address).add("bios", address)
            for bank in range(self.board.cartridge.chip.count):
                watch.add("cartridge", bank * BANK_SIZE + address % BANK_SIZE)
        return address

    def placed_at(self, where: Location) -> Placed | None:
        owner = self.owner(where)
        placed = owner.placed_at(where) if owner else None
        if placed and where.chip == "ram" and not self._in_ram and self.runs_in_rom(placed):
            return None  # RAM that happens to be where the cartridge belongs
        return placed

    def runs_in_rom(self, placed: Placed) -> bool:
        aligned = (placed.address - placed.offset) % BANK_SIZE == 0
        return placed.offset >= 0 and placed.address < 0xC000 and aligned

    def span_at(self, where: Location) -> Span | None:
        placed = self.placed_at(where)
        return placed.span if placed else None

    def users_span_at(self, where: Location) -> Span | None:
        """The user's own line there: for a macro of the library, the line that uses it."""
        span = self.span_at(where) if is_program(where) else None
        while span and is_library(span.path):
            span = span.expansion.used_at if span.expansion else None
        return span

    def is_users(self, where: Location) -> bool:
        """Whether the code there is the program's, and not from the bundled library."""
        if not is_program(where) or self._is_of_drive(where):
            return False
        return bool(self.users_span_at(where) or not self.span_at(where))

    def _is_of_drive(self, where: Location) -> bool:
        is_ram = self.has_drive and where.chip == "ram"
        return is_ram and is_resident(self.board.slots, where.address)

    def label_before(self, where: Location) -> tuple[Label | None, int]:
        """The label that names a place, if one is near, and how many bytes before it that is."""
        owner = self.owner(where)
        label = owner.label_before(where) if owner else None
        if self._is_of_drive(where):
            label = resident().label_before(where)
        if not label:
            return None, 0
        by_offset = where.chip != "ram" and label.offset >= 0
        distance = where.offset - label.offset if by_offset else where.address - label.address
        if distance > FARTHEST_LABEL and where.chip == "ram" and not self.placed_at(where):
            return None, 0
        return label, distance

    def label_at(self, where: Location) -> Label | None:
        label, distance = self.label_before(where)
        return label if distance == 0 else None

    def name_at(self, where: Location) -> str:
        """Such as "sincos+3", or "" if no label is near."""
        label, distance = self.label_before(where)
        if not label:
            return ""
        return f"{label.name}+{distance}" if distance else label.name

    def name_or_address(self, where: Location) -> str:
        return self.name_at(where) or f"{where.address:04X}h"

    def routine_at(self, where: Location) -> str:
        """Such as "sincos" for "sincos.loop+3". With no source line, the distance stays."""
        name, owner = self.name_or_address(where), self.owner(where)
        if not owner or not self.span_at(where):
            return name
        label = name.partition("+")[0]
        parent = label.rpartition(".")[0]
        return parent if parent in owner.label_named else label

    def describe(self, where: Location) -> str:
        """Such as "sincos+3 (trig.asm:21)", or as much of it as is known."""
        name, span = self.name_or_address(where), self.span_at(where)
        return f"{name} ({span})" if span else name

    def next_instruction(self) -> Location:
        """The instruction that the CPU is at; if it is halted, the `halt`."""
        cpu = self.board.cpu
        return self.locate(cpu.pc - 1 & 0xFFFF if cpu.halted else cpu.pc)
