"""Memory as instructions, with the source's word on what is data."""

from typing import NamedTuple

from msxbench.errors import Span
from msxbench.isa import Instruction, decode
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Location
from msxbench.runtime.system import System

LONGEST_INSTRUCTION = 4
_RUN_UP = 16  # bytes
_ROMS = ("cartridge", "bios", "subrom")


class Line(NamedTuple):
    """One line of disassembly: its bytes as `code` and as `text`, and any label and source line."""

    where: Location
    code: bytes
    text: str
    label: str
    span: Span | None


class Disassembler:
    """It sees what the CPU sees; but if `shown` is in a ROM, that bank as if it were paged in."""

    def __init__(self, system: System, shown: Location | None = None) -> None:
        self._board, self._places = system.board, system.places
        self._shown = shown if shown and shown.chip in _ROMS else None

    def _locate(self, address: int) -> Location:
        if self._shown and address // BANK_SIZE == self._shown.address // BANK_SIZE:
            return self._shown._replace(address=address)
        return self._places.locate(address)

    def _peek(self, address: int) -> int:
        if (where := self._locate(address)) == self._places.locate(address):
            return self._board.slots.peek(address)
        return self._board.chips[where.chip][where.bank].data[address % BANK_SIZE]

    def _bytes_at(self, address: int) -> bytes:
        return bytes(self._peek(address + n & 0xFFFF) for n in range(LONGEST_INSTRUCTION))

    def instruction(self, address: int) -> Instruction:
        return decode(self._bytes_at(address), address)

    def lines(self, address: int, before: int, count: int) -> list[Line]:
        """Up to `count` lines, of which `before` precede `address`; fewer at the ends of memory."""
        lines = [self._line(at, address) for at in self._starts_before(address, before)]
        while len(lines) < count and address <= 0xFFFF:
            lines.append(self._line(address, 0x10000))
            address += len(lines[-1].code)
        return lines[:count]

    def _starts_before(self, address: int, count: int) -> list[int]:
        """Decoding falls into step by itself within a few instructions, so it starts early."""
        starts, at = [], max(address - LONGEST_INSTRUCTION * count - _RUN_UP, 0)
        while at < address and count:
            starts.append(at)
            at += len(self._line(at, address).code)
        return starts[-count:]

    def _line(self, address: int, limit: int) -> Line:
        """What lies at an address, as data if the source says so or it would pass `limit`."""
        where, instruction = self._locate(address), self.instruction(address)
        placed, code = self._places.placed_at(where), instruction.code
        text = instruction.text(self._operand_name)
        if placed and placed.kind != "variable":
            done = address - placed.address if where.chip == "ram" else where.offset - placed.offset
            limit = min(limit, address + placed.size - done)
        is_data = placed and placed.kind in ("data", "padding")
        if address + len(code) > limit or (is_data and address != self._board.cpu.pc):
            code = self._bytes_at(address)[: limit - address]
            text = "db " + ",".join(f"${byte:02X}" for byte in code)
        span, label = self._places.span_at(where), self._places.label_at(where)
        return Line(where, code, text, label.name if label else "", span)

    def _operand_name(self, address: int) -> str | None:
        """A small number is more likely a count than an address in the BIOS."""
        label = self._places.label_at(self._locate(address)) if address >= 0x20 else None
        return label.name if label else None
