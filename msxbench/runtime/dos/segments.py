"""The memory mapper's routines of MSX-DOS 2, which a program finds through EXTBIO."""

from collections.abc import Callable
from functools import partial

from msxbench.hardware.memory.ram import MappedRam
from msxbench.msx.memory import PAGE_SIZE
from msxbench.runtime.dos.context import Dos
from msxbench.runtime.dos.memory import slot_byte

FREE, USER, SYSTEM = range(3)
_MAPPER_DEVICE = 4


class Segments:
    def __init__(self, dos: Dos, ram: MappedRam) -> None:
        self._dos, self._cpu, self._memory, self._ram = dos, dos.cpu, dos.memory, ram
        model = dos.board.parts.model
        self._slot, self._count = slot_byte(model.ram_slot), min(model.ram_size // PAGE_SIZE, 255)
        # In the order of the jump table, from ALL_SEG to GET_P3.
        self.routines: list[Callable[[], None]] = [
            self._allocate,
            self._free,
            self._read,
            self._write,
            self._call,
            self._call_inline,
            lambda: self._put(dos.cpu["h"] >> 6),
            lambda: self._get(dos.cpu["h"] >> 6),
        ]
        for page in range(4):
            self.routines += partial(self._put, page), partial(self._get, page)

    def start_program(self) -> None:
        """What the last program had is free again. DOS itself has the last two segments."""
        owners = self._dos.variables.segments.replace(bytes([USER]), bytes([FREE]))
        if len(owners) != self._count:
            owners = (bytes([SYSTEM]) * 4).ljust(self._count - 2, bytes([FREE]))
        self._set_owners(owners.ljust(self._count, bytes([SYSTEM])))
        for page in range(3):
            self._ram.select(page, 3 - page)

    def _set_owners(self, owners: bytes) -> None:
        self._dos.variables.segments = owners
        counts = map(owners.count, (FREE, SYSTEM, USER))
        table = bytes([self._slot, self._count, *counts])
        self._memory.write(self._dos.symbols["mapper_variables"], table)

    def _set_owner(self, segment: int, owner: int) -> None:
        owners = self._dos.variables.segments
        self._set_owners(owners[:segment] + bytes([owner]) + owners[segment + 1 :])

    def extended_bios(self) -> None:
        cpu, symbols = self._cpu, self._dos.symbols
        device, call = cpu["d"], cpu["e"]
        if device == _MAPPER_DEVICE and call == 1:
            cpu["a"], cpu["hl"] = self._slot, symbols["mapper_variables"]
        elif device == _MAPPER_DEVICE and call == 2:
            cpu["a"], cpu["b"], cpu["hl"] = self._count, self._slot, symbols["mapper_routines"]
            cpu["c"] = self._dos.variables.segments.count(FREE)

    def _allocate(self) -> None:
        cpu, owners = self._cpu, self._dos.variables.segments
        is_system, slot, choice = cpu["a"] & 1, cpu["b"] & 0x8F, cpu["b"] >> 4 & 7
        # Choice 0 is this slot only, and 1 any other. The rest take any slot.
        is_ours = slot in (0, self._slot)
        may_be_ours = choice > 1 or is_ours == (choice == 0)
        segment = owners.rfind(FREE) if is_system else owners.find(FREE)
        self._dos.set_carry(segment < 0 or not may_be_ours)
        if segment >= 0 and may_be_ours:
            self._set_owner(segment, SYSTEM if is_system else USER)
            cpu["a"], cpu["b"] = segment, self._slot if cpu["b"] else 0

    def _free(self) -> None:
        segment, owners = self._cpu["a"], self._dos.variables.segments
        is_taken = segment < len(owners) and owners[segment] != FREE
        self._dos.set_carry(not is_taken)
        if is_taken:
            self._set_owner(segment, FREE)

    def _put(self, page: int) -> None:
        if page != 3:  # which has DOS
            self._ram.select(page, self._cpu["a"])

    def _get(self, page: int) -> None:
        self._cpu["a"] = self._ram.segments[page]

    def _read(self) -> None:
        before = self._ram.segments[2]
        self._put(2)
        with self._memory.showing(self._ram, [2]):
            self._cpu["a"] = self._memory.number(0x8000 + self._cpu["hl"] % PAGE_SIZE, 1)
        self._ram.select(2, before)

    def _write(self) -> None:
        before = self._ram.segments[2]
        self._put(2)
        self._memory.set_number(0x8000 + self._cpu["hl"] % PAGE_SIZE, self._cpu["e"], 1)
        self._ram.select(2, before)

    def _call(self) -> None:
        self._cpu["pc"] = self._dos.symbols["call_segment"]

    def _call_inline(self) -> None:
        """The segment and the address follow the call."""
        cpu, memory = self._cpu, self._memory
        after = memory.number(cpu["sp"])
        cpu["iy"], cpu["ix"] = memory.number(after, 1) << 8, memory.number(after + 1 & 0xFFFF)
        memory.set_number(cpu["sp"], after + 3)
        self._call()

    def open_segment(self) -> None:
        cpu, page = self._cpu, self._cpu["ix"] // PAGE_SIZE
        cpu["b"], cpu["c"] = self._ram.segments[page], page
        if page != 3:
            self._ram.select(page, cpu["iy"] >> 8)

    def close_segment(self) -> None:
        self._ram.select(self._cpu["c"] & 3, self._cpu["b"])
