"""Disassembling a whole program: working out where each part of its file runs."""

import re
from collections import Counter

from msxbench.assembler.output.disassembly import Stretch, disassemble
from msxbench.errors import Unsupported
from msxbench.hardware.memory.mappers import plain_address
from msxbench.msx.cartridge import header_offset
from msxbench.msx.mappers import MAPPERS
from msxbench.msx.memory import PAGE_SIZE, word_at
from msxbench.program import Program
from msxbench.runtime.boot.media import guess_mapper

_BLOAD_HEADER, _ROM_HEADER = 7, 16  # bytes
_COM_ADDRESS = 0x100


def source_of(program: Program, mapper: str | None = None, origin: int | None = None) -> str:
    """Source that assembles back to the program. `origin` is where its first byte runs."""
    lines = disassemble(program, _stretches(program, mapper, origin))
    return "".join(f"{line}\n" for line in lines)


def _stretches(program: Program, mapper: str | None, origin: int | None) -> list[Stretch]:
    data = program.data
    payload = len(data) - _BLOAD_HEADER
    if origin is None and data[:1] == b"\xfe" and 0 < payload <= 0x10000 - word_at(data, 1):
        return [
            Stretch(0, _BLOAD_HEADER, 0, header=_BLOAD_HEADER),
            Stretch(_BLOAD_HEADER, payload, word_at(data, 1), [word_at(data, 5)]),
        ]
    header = header_offset(data)
    entries = [] if header is None else [word_at(data, header + at) for at in (2, 4, 6)]
    reserved = min(_ROM_HEADER, len(data)) if header == 0 else 0
    mapper = mapper or program.mapper or _likely_mapper(program)
    if origin is None:
        origin = _likely_origin(program)
    if mapper == "plain" and origin + len(data) <= 0x10000:
        return [Stretch(0, len(data), origin, entries or [origin], reserved)]
    size = min(MAPPERS[mapper].bank_size, PAGE_SIZE)
    banks = [Stretch(0, size, 0x4000, entries, reserved, "bank0_")]
    for offset in range(size, len(data), size):
        banks.append(
            Stretch(offset, size, _window(program, offset, size), name=f"bank{offset // size}_")
        )
    return banks


def _likely_mapper(program: Program) -> str:
    if header_offset(program.data) is None:
        return "plain"
    try:
        return guess_mapper(program)
    except Unsupported:
        return "ascii16"


def _likely_origin(program: Program) -> int:
    if header_offset(program.data) is not None:
        return plain_address(program.data)
    for placed in program.placed:
        if placed.offset == 0:
            return placed.address
    return _COM_ADDRESS if program.name.lower().endswith(".com") else 0


def _window(program: Program, offset: int, size: int) -> int:
    """Where a bank runs: where its labels say, or else where most of its jumps lead."""
    for label in program.labels:
        if offset <= label.offset < offset + size:
            return label.address - label.address % size
    targets = re.findall(
        rb"[\xc2\xc3\xca\xd2\xda].([\x40-\xbf])", program.data[offset : offset + size], re.DOTALL
    )
    windows = Counter((high[0] << 8) // size * size for high in targets)
    return windows.most_common(1)[0][0] if windows else 0x8000
