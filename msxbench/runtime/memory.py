"""`Machine.memory` and `Machine.vram`: bytes to read and write by address, slice or symbol."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

from msxbench.datatypes import CField, CType, decode, encode
from msxbench.errors import UsageError, counted
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Location
from msxbench.runtime.system import System

Place = int | str
Pokes = Mapping[Any, Any]  # by `Place`: a number, a symbol, bytes, or a value of a C type
Settled = dict[int, bytes]  # the same, as the bytes for each address
Writes = Sequence[tuple[int, bytes]]  # what one call of a sweep has in its swept variables


def fitted(value: int, bits: int, what: str) -> int:
    """A signed or unsigned number as the unsigned one with the same bits."""
    if not hasattr(value, "__index__"):
        raise UsageError(f"{what} takes a whole number, not {value!r}")
    if not -(1 << bits - 1) <= value < 1 << bits:
        raise UsageError(f"{value} does not fit in {what}, which has {bits} bits")
    return value.__index__() & (1 << bits) - 1


def _as_bytes(values: int | Iterable[int]) -> bytes:
    if isinstance(values, bytes):
        return values
    if not isinstance(values, Iterable):
        values = [values]
    if isinstance(values, str):
        raise UsageError(
            f"memory takes numbers, not {values!r}; give text as bytes, "
            "and a label's address with set_word(place, program.symbols[label])"
        )
    return bytes(fitted(value, 8, "a byte") for value in values)


def name_of(place: Place) -> str:
    return f"'{place}'" if isinstance(place, str) else f"{place:04X}h"


class Bytes:
    """An address space. Reading it never changes the machine.

    A place is an address or a symbol. `space[place]` is a byte, `space[start:stop]` is `bytes`, and
    both can be assigned. An unknown symbol raises `UnknownName`; other mistakes raise `UsageError`.
    """

    on_write: Callable[[], None] | None = None

    def __len__(self) -> int:
        raise NotImplementedError

    def address_of(self, place: Place) -> int:
        raise NotImplementedError

    def _read(self, start: int, stop: int, place: Place) -> bytes:
        raise NotImplementedError

    def _write(self, start: int, data: bytes) -> None:
        raise NotImplementedError

    def _start(self, place: Place, size: int) -> int:
        start = self.address_of(place)
        if not 0 <= start <= start + size <= len(self):
            raise AddressError(
                f"{counted(size, 'byte')} at {start:#x} is outside 0 to {len(self) - 1:#x}"
            )
        return start

    def read(self, place: Place, size: int) -> bytes:
        """`size` bytes from a place on."""
        start = self._start(place, size)
        return self._read(start, start + size, place)

    def write(self, place: Place, values: Iterable[int]) -> None:
        """Write bytes from a place on, however many. A negative one is two's complement."""
        data = _as_bytes(values)
        self.store(self._start(place, len(data)), data)

    def store(self, start: int, data: bytes) -> None:
        """Write bytes that are known to lie inside."""
        self._write(start, data)
        if self.on_write:
            self.on_write()

    def _contents(self, place: Place, value: int | Iterable[int]) -> bytes:
        """The bytes that a value stands for when it is assigned to a place."""
        return _as_bytes(value)

    def update(self, pokes: Mapping[Place, int | Iterable[int]]) -> None:
        """Write a byte, or several, to each of some places."""
        for place, value in pokes.items():
            self[place] = value

    def word(self, place: Place) -> int:
        """The 16 bits at a place, low byte first."""
        return int.from_bytes(self.read(place, 2), "little")

    def set_word(self, place: Place, value: int) -> None:
        """Write 16 bits, signed or not, low byte first."""
        self.write(place, fitted(value, 16, "a word").to_bytes(2, "little"))

    def _extent(self, span: slice) -> tuple[Place, int]:
        start = span.start or 0
        stop = self.address_of(span.stop) if isinstance(span.stop, str) else span.stop
        return start, max(0, (len(self) if stop is None else stop) - self.address_of(start))

    @overload
    def __getitem__(self, place: Place) -> int: ...
    @overload
    def __getitem__(self, place: slice) -> bytes: ...
    def __getitem__(self, place: Place | slice) -> int | bytes:
        if isinstance(place, slice):
            return self.read(*self._extent(place))[:: place.step]
        return self._number(place)

    def _number(self, place: Place) -> int:
        return self.read(place, 1)[0]

    def __setitem__(self, place: Place | slice, value: int | Iterable[int]) -> None:
        if not isinstance(place, slice):
            self.write(place, self._contents(place, value))
            return
        data = _as_bytes(value)
        start, size = self._extent(place)
        if place.step or size != len(data):
            raise UsageError(f"{len(data)} bytes do not fill a slice of {size}")
        self.write(start, data)

    def __bytes__(self) -> bytes:
        return self.read(0, len(self))

    def __iter__(self) -> Iterator[int]:
        return iter(bytes(self))


class AddressError(UsageError, IndexError):
    """Bytes outside an address space."""


class Memory(Bytes):
    """The 64 KB that the CPU sees now, by address or symbol.

        machine.memory["lives"] = 3
        assert machine.memory.word("score") == 0
        table = machine.memory["table":"table_end"]

    A label in ROM reads its own bank, paged in or not. Writing to ROM raises `UsageError`.

    In a C program a place may be such as "enemies[2].x". Where its type is known, a whole number is
    read and written as that type, and `value` reads anything else.
    """

    def __init__(self, system: System) -> None:
        self._system, self._slots, self._places = system, system.board.slots, system.places
        self.before_start: Settled = {}  # what a C program's start-up code must not undo
        self._rom, self.program = system.setup.medium.rom, system.setup.program

    def __len__(self) -> int:
        return 0x10000

    def address_of(self, place: Place) -> int:
        if not isinstance(place, str):
            return place.__index__()
        if part := self._part(place):
            return self._places.address_of(part[0]) + part[1].offset
        return self._places.address_of(place)

    def _part(self, place: Place) -> tuple[str, CField] | None:
        """In a C program: the variable, and the part of it that a place names."""
        declared = self.program.declarations
        return declared.part(place) if declared and isinstance(place, str) else None

    def type_of(self, place: Place) -> CType | None:
        """The declared type of a C variable or of a part of one, if that is known."""
        part = self._part(place)
        return part[1].type if part else None

    def value(self, place: str) -> Any:
        """A C variable by its type: a number, a list for an array, or a structure with its fields.

        assert machine.memory.value("enemies")[2].x == machine.memory["enemies[2].x"]
        """
        kind = self.type_of(place)
        if not kind:
            self.address_of(re.split(r"[.\[]", place)[0])
            raise UsageError(f"the type of '{place}' is not known; build the C with --debug")
        return decode(kind, self.read(place, kind.size))

    def _number(self, place: Place) -> int:
        if isinstance(place, str) and (kind := self.type_of(place)) and kind.is_whole_number:
            return int(self.value(place))
        return self.read(place, 1)[0]

    def _in_rom(self, place: Place) -> Location | None:
        part = self._part(place)
        if part and (where := self._places.in_rom(part[0])):
            bank = (where.offset + part[1].offset) // BANK_SIZE
            return Location(where.chip, bank, where.address + part[1].offset)
        return self._places.in_rom(place)

    def _read(self, start: int, stop: int, place: Place) -> bytes:
        if where := self._in_rom(place):
            size = stop - start
            return self._rom[where.offset : where.offset + size].ljust(size, b"\xff")
        return self._peek(start, stop)

    def _extent(self, span: slice) -> tuple[Place, int]:
        start, size = super()._extent(span)
        first, last = self._places.in_rom(start), self._places.in_rom(span.stop)
        if first and last and last.offset - first.offset != last.address - first.address:
            raise UsageError(f"'{start}' and '{span.stop}' are in different banks; use read()")
        return start, size

    def _peek(self, start: int, stop: int) -> bytes:
        return self._slots.peek_block(start, stop)

    def write(self, place: Place, values: Iterable[int]) -> None:
        """Write bytes to RAM from a place on, however many."""
        self._require_ram(place)
        super().write(place, values)

    def _require_ram(self, place: Place) -> None:
        """At the address of a label in ROM there may be RAM, or a register of the mapper."""
        if where := self._in_rom(place):
            raise UsageError(f"{self._places.describe(where)} is in ROM, which cannot be written")

    def update(self, pokes: Pokes) -> None:
        """Write a byte, several, or the value of a symbol to each of some places."""
        for start, data in self.settle(pokes).items():
            self.store(start, data)

    def settle(self, pokes: Pokes | None) -> Settled:
        """What `update` would write. That can be written again, unlike an iterator."""
        found = {}
        for place, value in (pokes or {}).items():
            self._require_ram(place)
            if isinstance(value, int) and not self.program.declarations:  # usual, and quickest
                data = fitted(value, 8, "a byte").to_bytes()
            elif isinstance(value, str):
                data = self._symbol_for(place, value)
            else:
                data = self._contents(place, value)
            found[self._start(place, len(data))] = data
        return found

    def _symbol_for(self, place: Place, symbol: str) -> bytes:
        """As wide as the variable; where that tells nothing, a label is a word."""
        value, size = self._places.address_of(symbol), self.program.data_size_of(place)
        if size is None or size > 2:
            size = 2 if value > 0xFF or symbol in self.program.label_named else 1
        return fitted(value, 8 * size, name_of(place)).to_bytes(size, "little")

    def _contents(self, place: Place, value: int | Iterable[int]) -> bytes:
        kind = self.type_of(place)
        if kind and not isinstance(value, bytes | bytearray):
            is_one_value = kind.is_whole_number or kind.kind == "float"
            if is_one_value != isinstance(value, Iterable):
                return encode(kind, value, name_of(place), self.read(place, kind.size))
        if isinstance(value, range):
            self._require_array(place, value)
        data = _as_bytes(value)
        if len(data) > 1 and isinstance(place, str):
            size = self.program.data_size_of(place)
            # Variables that lie side by side may be meant, as the x and y of one thing.
            if size and len(data) > max(size, self.program.room_from(self.address_of(place))):
                raise UsageError(
                    f"{len(data)} bytes are more than '{place}' holds, which is {size}; "
                    "give each variable its own value, or give an address in place of the name"
                )
        return data

    def _require_array(self, place: Place, values: range) -> None:
        """A range is contents only where it cannot be meant as the values of one number."""
        self.address_of(place)
        size = self.program.data_size_of(place)
        is_array = not isinstance(place, str)  # an address where no variable begins
        if size:
            is_array = size > 2 and len(values) <= size
        if not is_array:
            raise UsageError(
                f"{name_of(place)} cannot be set to {values}; to try each value use a routine's "
                f"sweep(), and to store them side by side give bytes({values})"
            )

    def _write(self, start: int, data: bytes) -> None:
        for address in range(start, start + len(data)):
            if not self._slots.is_writable(address):
                where = self._places.describe(self._places.locate(address))
                raise UsageError(f"{where} is in ROM, which cannot be written")
        self._slots.poke(start, data)
        if self.program.declarations and not self._system.started:
            self.before_start.update((start + n, data[n : n + 1]) for n in range(len(data)))


class Vram(Bytes):
    """The VDP's memory, read and written like `Memory`. `bytes(machine.vram)` is all of it."""

    def __init__(self, system: System) -> None:
        self._vdp, self._symbols = system.board.vdp, system.setup.program

    def __len__(self) -> int:
        return len(self._vdp.vram)

    def address_of(self, place: Place) -> int:
        return self._symbols.value_of(place) if isinstance(place, str) else place.__index__()

    def _read(self, start: int, stop: int, place: Place) -> bytes:
        self._vdp.sync()
        return bytes(self._vdp.vram[start:stop])

    def _write(self, start: int, data: bytes) -> None:
        self._vdp.poke(start, data)
