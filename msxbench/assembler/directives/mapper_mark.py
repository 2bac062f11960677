"""Making a MegaROM tell its mapper, since a ROM file is all that a player's emulator gets.

Two things go into bytes that the program leaves unused. The mark names the mapper, for msxbench.
The decoys are `ld (nn),a` instructions that never run, for openMSX and others that choose the
mapper whose registers the ROM writes most. Those know no way to ask for SRAM.
"""

import re
from collections import Counter

from msxbench.assembler.passes.images import Image
from msxbench.msx.mappers import MAPPERS, USUAL_WRITES

_WRITE = re.compile(rb"\x32(\x00[\x40\x50\x60\x68\x70\x78\x80\x90\xa0\xb0]|\xff\x77)")
_SPARE_DECOYS = 8  # for emulators that count a little differently

_MAPPER_OF_CODE = {mapper.mark: name for name, mapper in MAPPERS.items() if mapper.mark}
# The mark ends in its own offset, so that of a ROM which is included in another does not count.
_MARK = re.compile(rb"mapper:(.{6})(.{3})", re.DOTALL)
_MARK_SIZE = 16
_RESERVED = slice(10, 16)  # the header's last bytes, which hold the code if the ROM is full


def count_writes(data: bytes | bytearray) -> dict[str, int]:
    """How often `ld (nn),a` seems to write to each mapper's registers."""
    writes = Counter(int.from_bytes(found, "little") for found in _WRITE.findall(data))
    return {mapper: sum(writes[at] for at in USUAL_WRITES[mapper]) for mapper in USUAL_WRITES}


def marked_mapper(data: bytes) -> str | None:
    for mark in _MARK.finditer(data):
        if int.from_bytes(mark[2], "little") == mark.start():
            return _MAPPER_OF_CODE.get(mark[1])
    return _MAPPER_OF_CODE.get(data[_RESERVED])


def add_mark(image: Image, stream: bytearray, mapper: str) -> None:
    """Mark an image whose pieces are all placed. One with no room for its decoys is doubled."""
    if MAPPERS[mapper].signature:
        return  # that says it all
    rom, is_known = _marked(image, stream, mapper)
    # With SRAM the size must stay, since the number of the SRAM's bank follows from it.
    if not is_known and not MAPPERS[mapper].sram_size and len(rom) < MAPPERS[mapper].largest_rom:
        image.size = 2 * len(rom)
        rom, _ = _marked(image, stream, mapper)
    image.original = bytes(rom)
    if marked_mapper(image.original) != mapper:
        header = next(piece for piece in image.pieces if piece.end > piece.start).start
        stream[header + _RESERVED.start : header + _RESERVED.stop] = MAPPERS[mapper].mark


def _marked(image: Image, stream: bytearray, mapper: str) -> tuple[bytearray, bool]:
    """The ROM with as much as fits, and whether openMSX will choose its mapper."""
    rom = bytearray(image.compose(stream))
    gaps = _gaps(image, len(rom))
    for number, gap in enumerate(gaps):
        if len(gap) >= _MARK_SIZE:
            start = gap.stop - _MARK_SIZE
            rom[start : gap.stop] = b"mapper:" + MAPPERS[mapper].mark + start.to_bytes(3, "little")
            gaps[number] = range(gap.start, start)
            break

    family = mapper.removesuffix("-sram")
    decoy = b"\x32" + USUAL_WRITES[family][-1].to_bytes(2, "little")
    wanted = max(_decoys_needed(rom, family) + _SPARE_DECOYS, 0)
    for gap in gaps:
        count = min(wanted, len(gap) // len(decoy))
        rom[gap.stop - count * len(decoy) : gap.stop] = decoy * count
        wanted -= count
    return rom, _decoys_needed(rom, family) <= 0


def _decoys_needed(rom: bytearray, family: str) -> int:
    counts = count_writes(rom[:-1])  # openMSX does not see a write that ends with the ROM
    counts["ascii8"] -= 1  # as openMSX does
    own = counts.pop(family)
    return max(counts.values()) + 1 - own


def _gaps(image: Image, size: int) -> list[range]:
    """What the program leaves unused, from the end of the ROM back."""
    gaps, position = [], 0
    for piece in sorted(image.pieces, key=lambda piece: piece.position):
        if piece.end > piece.start:
            gaps.append(range(position, piece.position))
            position = max(position, piece.position + piece.end - piece.start)
    gaps.append(range(position, size))
    return [gap for gap in reversed(gaps) if gap]
