"""Between a linker's addresses and a binary. Above FFFFh, the upper bits number a bank."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msxbench.errors import MsxbenchError, short_path
from msxbench.files import read_file
from msxbench.isa.decoding import form_of
from msxbench.isa.table import Form
from msxbench.msx import bload
from msxbench.msx.cartridge import header_offset, rom_size
from msxbench.msx.mappers import LARGEST_ROM
from msxbench.msx.memory import BANK_SIZE, PAGE_SIZE
from msxbench.project.c.cdb import damaged

Chunk = tuple[int, Sequence[int | None]]  # a linked address, and the bytes from there on
_RAM = 0xC000
_DOS_START = 0x100


class Layout(NamedTuple):
    """`origin` is the address that the file's first byte would have."""

    data: bytes
    origin: int
    top: int
    bank_size: int

    def offset(self, linked: int) -> int:
        """Where a linked address is in the file, or -1."""
        bank, address = divmod(linked, 0x10000)
        offset = bank * self.bank_size + address % self.bank_size if bank else address - self.origin
        return offset if 0 <= offset < len(self.data) and address < self.top else -1

    def word_at(self, linked: int) -> int | None:
        offset = self.offset(linked)
        return int.from_bytes(self.data[offset : offset + 2], "little") if offset >= 0 else None

    def form_at(self, offset: int) -> Form:
        return form_of(self.data[offset : offset + 4].ljust(4, b"\0"))

    def compare(self, chunks: Iterable[Chunk]) -> tuple[int, int]:
        """How many of these bytes the file has as they are, and how many it has otherwise."""
        same = different = 0
        for linked, values in chunks:
            offset = self.offset(linked)
            found = self.data[offset : offset + len(values)] if offset >= 0 else b""
            for value, byte in zip(values, found, strict=False):
                if value == byte:
                    same += 1
                elif value is not None:
                    different += 1
        return same, different


def bank_size_of(addresses: list[tuple[int, int]], size: int) -> int:
    """Neither file nor ROM says how large banks are: 16 KB, if that fits all that is seen."""
    in_upper_half = {bank for bank, address in addresses if address & BANK_SIZE}
    in_lower_half = {bank for bank, address in addresses if not address & BANK_SIZE}
    too_many = max((bank for bank, _ in addresses), default=0) * PAGE_SIZE >= size
    return BANK_SIZE if too_many or in_upper_half - in_lower_half else PAGE_SIZE


def layout_of(data: bytes, name: str, addresses: Iterable[int], known: Sequence[Chunk]) -> Layout:
    """Of the ways in which a file can hold a program, the one that most `known` bytes fit."""
    header, top = header_offset(data), 0x10000
    if name.lower().endswith(".com"):
        origins = [_DOS_START]
    elif header is not None:
        entry = int.from_bytes(data[header + 2 : header + 4], "little")
        origins, top = [PAGE_SIZE - header, 2 * PAGE_SIZE - header, 0], _RAM
        if entry >= 2 * PAGE_SIZE and len(data) <= PAGE_SIZE:
            origins.insert(0, 2 * PAGE_SIZE)
    elif data[:1] == b"\xfe":
        origins = [int.from_bytes(data[1:3], "little") - bload.HEADER.size]
    else:
        origins = [min((address for address, _ in known), default=0), 0, _DOS_START]
    banked = [divmod(address, 0x10000) for address in addresses if address > 0xFFFF]
    likely = bank_size_of(banked, len(data))
    sizes = [likely, BANK_SIZE + PAGE_SIZE - likely] if banked else [likely]
    layouts = [Layout(data, origin, top, size) for origin in origins for size in sizes]
    sample = known[:: len(known) // 2000 + 1]
    return max(layouts, key=lambda layout: layout.compare(sample)[0])


def read_hex(path: Path) -> list[tuple[int, bytes]]:
    """The records of an Intel HEX file."""
    chunks, upper = [], 0
    lines = read_file(path, 4 * LARGEST_ROM).decode("utf-8-sig", "replace").splitlines()
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line:
            continue
        try:
            record = bytes.fromhex(line[1:])
        except ValueError:
            record = b""
        if line[0] != ":" or len(record) < 5 or len(record) != record[0] + 5 or sum(record) & 0xFF:
            raise damaged(path, "this is no record of Intel HEX with the right checksum", number)
        kind, content = record[3], record[4:-1]
        if kind == 0 and content:
            chunks.append((upper + int.from_bytes(record[1:3]), content))
        elif kind == 1:
            return chunks
        elif kind in (2, 4):
            upper = int.from_bytes(content[:2]) << (16 if kind == 4 else 4)
    raise damaged(path, "its last record is missing")


def from_hex(path: Path) -> bytes:
    """The cartridge, DOS program or BLOAD file that an .ihx file stands for."""
    chunks = read_hex(path)
    memory, used = bytearray(b"\xff" * 0x10000), []
    for address, content in chunks:
        if address + len(content) <= 0x10000:
            memory[address : address + len(content)] = content
            used += [address, address + len(content)]
    if not used:
        raise MsxbenchError(f"{short_path(path)} has no bytes")
    start, end = min(used), max(used)
    header = next((at for at in (0x4000, 0x8000) if memory[at : at + 2] == b"AB"), None)
    if header is None and start == _DOS_START:
        return bytes(memory[start:end])
    if header is None and start >= 0x8000:
        return bload.HEADER.pack(bload.MARK, start, end - 1, start) + memory[start:end]
    if header is None:
        raise MsxbenchError(
            f"{short_path(path)} is no MSX program: it starts at {start:04X}h, and has no "
            "cartridge header at 4000h or 8000h; link it with a crt0 for the MSX"
        )
    origin = 0 if start < PAGE_SIZE else min(header, start - start % PAGE_SIZE)
    end = max(address for address in used if address <= _RAM)
    rom = memory[origin : end + -end % PAGE_SIZE]
    return bytes(_with_banks(rom, [chunk for chunk in chunks if chunk[0] > 0xFFFF], path))


def _with_banks(rom: bytearray, chunks: list[tuple[int, bytes]], path: Path) -> bytearray:
    size = bank_size_of([divmod(address, 0x10000) for address, _ in chunks], 1 << 32)
    for linked, content in chunks:
        offset = (linked >> 16) * size + linked % size
        if offset + len(content) > LARGEST_ROM:
            raise MsxbenchError(f"{short_path(path)} is larger than {LARGEST_ROM:,} bytes")
        rom += b"\xff" * (rom_size(offset + len(content), "banked") - len(rom))
        rom[offset : offset + len(content)] = content
    return rom
