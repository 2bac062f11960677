"""Making a ROM or a BLOAD file of bytes whose source leaves that to its assembler's options."""

from msxbench.assembler.directives.hex_files import hex_fault, hex_records
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import Image
from msxbench.errors import MsxbenchError
from msxbench.msx import bload
from msxbench.msx.cartridge import rom_size


def wrap(asm: Assembly, image: Image, data: bytes, wrapping: str) -> bytes:
    pieces = [piece for piece in image.pieces if piece.end > piece.start]
    if wrapping == "raw" or not pieces:
        return data
    first = min(pieces, key=lambda piece: piece.position)
    segment = asm.emitter.segments[first.segment]
    start = segment.address + first.start - segment.start - first.position
    entry = start if asm.entry is None else asm.entry
    if wrapping == "bload":
        if not 0 <= start <= 0x10000 - len(data):
            raise MsxbenchError("the program does not fit in the 64 KB that a BLOAD file can hold")
        header = bload.HEADER.pack(bload.MARK, start, start + len(data) - 1, entry)
    elif 0x4010 <= start < 0xC000 and start % 0x4000 >= 0x10:  # room is left for a header
        header = (b"AB" + (entry or start).to_bytes(2, "little")).ljust(start % 0x4000, b"\0")
    else:
        header = b""
    image.pieces = [piece._replace(position=piece.position + len(header)) for piece in pieces]
    size = rom_size(len(header + data), asm.mapper or "plain") if wrapping == "rom" else 0
    return (header + data).ljust(size, bytes([image.fill]))


def intel_hex(asm: Assembly, image: Image, data: bytes, wrapping: str) -> bytes:
    """The bytes of an image, `data`, by the addresses where they are stored, without holes."""
    if wrapping == "bload":
        raise MsxbenchError("Intel HEX cannot hold a BLOAD header; write a .bin file")
    if asm.mapper not in (None, "plain") or len(data) > 0x10000:
        raise MsxbenchError("Intel HEX cannot hold banks or more than 64 KB; write a .rom file")
    # The address that the image's first byte would have, and where a piece starts and ends in it.
    parts = []
    for number, start, end, position in image.pieces:
        segment = asm.emitter.segments[number]
        if end > start:
            origin = segment.stored_address + start - segment.start - position
            parts.append((origin, position, position + end - start))
    if parts and (wrapping == "rom" or image.original):  # these have bytes that are in no piece
        if len({origin for origin, _, _ in parts}) > 1:
            raise MsxbenchError("the bytes of this file have no one address in Intel HEX")
        parts = [(parts[0][0], 0, len(data))]
    joined: list[tuple[int, int, int]] = []
    for origin, start, end in sorted(parts):
        if joined and joined[-1][0] == origin and start <= joined[-1][2]:
            joined[-1] = origin, joined[-1][1], max(end, joined[-1][2])
        else:
            joined.append((origin, start, end))
    runs = sorted((origin + start, data[start:end]) for origin, start, end in joined)
    if fault := hex_fault(runs):
        raise MsxbenchError(f"{fault}; write a .bin or .rom file")
    return hex_records(runs, 32)
