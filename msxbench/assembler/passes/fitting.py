"""Whether the program fits its banks, its RAM and the address space."""

from bisect import bisect_right
from itertools import pairwise
from operator import itemgetter

from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import Region, Segment
from msxbench.assembler.syntax.statements import Where
from msxbench.errors import counted


def offset_in(segment: Segment, region: Region) -> int:
    if region.position < 0:
        return segment.stored_address - region.address
    return segment.position - region.position


def statement_at(asm: Assembly, position: int) -> Where:
    """The statement that emitted a byte of the stream."""
    return asm.trail[bisect_right(asm.trail, position, key=itemgetter(0)) - 1]


def check_fit(asm: Assembly) -> None:
    excess: dict[Region, tuple[int, Where]] = {}
    for segment, size in asm.emitter.extents():
        region = segment.region
        if not size:
            continue
        if region and (over := offset_in(segment, region) + size - region.size) > 0:
            first = statement_at(asm, segment.start + max(size - over, 0))
            most, first = excess.get(region, (0, first))
            excess[region] = max(most, over), first
        elif segment.address <= 0xFFFF and (over := segment.address + size - 0x10000) > 0:
            where = statement_at(asm, segment.start + max(size - over, 0))
            message = f"the address runs past FFFFh by {counted(over, 'byte')}"
            asm.reports.warn("address-overflow", message, where=where)
    for region, (over, where) in excess.items():
        message = f"{region.name} overflows by {counted(over, 'byte')}"
        if region.is_strict:
            asm.reports.error(f"{message}; it holds {region.size:,}", where=where)
        else:
            asm.reports.warn("overflow", f"the part at {message}", where=where)
    if not excess:
        _check_overlaps(asm)


def _check_overlaps(asm: Assembly) -> None:
    for image in asm.emitter.images.values():
        pieces = sorted((p for p in image.pieces if p.end > p.start), key=lambda p: p.position)
        for low, high in pairwise(pieces):
            if high.position < low.position + low.end - low.start and image.exclusive:
                later = max(high.start, low.start + high.position - low.position)
                message = "these bytes are placed over earlier ones"
                asm.reports.warn("overlap", message, where=statement_at(asm, later))
