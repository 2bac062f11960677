"""Whether variables have RAM to themselves, and claim no value that nothing would store."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter, itemgetter
from typing import NamedTuple

from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.fitting import statement_at
from msxbench.assembler.passes.images import Segment
from msxbench.assembler.syntax.statements import (
    Statement,
    Where,
    position_of,
    span_of,
    statement_of,
)
from msxbench.msx.memory import WORK_AREA


class _Claim(NamedTuple):
    """Addresses that a segment takes, up to but without `end`."""

    address: int
    end: int
    segment: Segment

    def statement(self, asm: Assembly, address: int) -> Where:
        return statement_at(asm, self.segment.start + address - self.address)


def _variables(asm: Assembly) -> Iterator[tuple[Segment, int]]:
    is_ram = False
    for segment, size in asm.emitter.extents():
        opens_ram = bool(segment.where and statement_of(segment.where).role == "ram")
        is_ram = segment.image is None and (is_ram or opens_ram or bool(asm.mapper))
        if is_ram and size:
            yield segment, size


def check_values(asm: Assembly) -> None:
    """RAM starts as garbage, so code or values that are given to it would silently be lost."""
    trail = asm.trail
    for segment, size in _variables(asm):
        first = bisect_left(trail, segment.start, key=itemgetter(0))
        last = bisect_left(trail, segment.start + size, key=itemgetter(0))
        ends = [position_of(where) for where in trail[first + 1 : last]] + [segment.start + size]
        for where, end in zip(trail[first:last], ends, strict=False):
            if end == position_of(where) or not _gives_value(asm, statement_of(where)):
                continue
            if statement_of(where).kind == "code":
                advice = "put code after 'endram', or in the ROM"
            else:
                advice = (
                    f"reserve space with 'ds {end - position_of(where)}', and set it in your code"
                )
            message = f"this is in RAM, where nothing stores it; {advice}"
            asm.reports.warn("ram-data", message, statement_of(where).word, where)


def _gives_value(asm: Assembly, statement: Statement) -> bool:
    if statement.action == asm.dialect.unknown:  # a structure, whose defaults are no claim
        return bool(statement.rest)
    if statement.kind == "space":
        return len(asm.dialect.split(statement.rest)) > 1
    return statement.kind != "padding"


def check_places(asm: Assembly) -> None:
    """For variables outside the usual RAM, whose own end is checked as a region's."""
    for segment, size in _variables(asm):
        where = segment.where
        if segment.region or not where:
            continue
        if (
            segment.address < 0x4000
            and statement_of(where).role == "ram"
            and statement_of(where).rest.isdecimal()
        ):
            message = "'ram' takes an address, not a size; leave it out, or write it in hexadecimal"
            asm.reports.warn("shared-ram", message, statement_of(where).rest, where)
        elif segment.address < WORK_AREA < segment.address + size:
            message = f"this runs into the BIOS's work area, which starts at {WORK_AREA:X}h"
            last = statement_at(asm, segment.start + WORK_AREA - segment.address)
            asm.reports.warn("shared-ram", message, statement_of(last).label, last)


def _is_at_fixed_address(segment: Segment) -> bool:
    """Not so for `phase buffer`: that code is meant to be copied into a variable."""
    if segment.stored_at is None:
        return True
    return bool(segment.where and re.fullmatch(r"[\d$#]\w+", statement_of(segment.where).rest))


def check_sharing(asm: Assembly) -> None:
    claims = [_Claim(s.address, s.address + size, s) for s, size in _variables(asm)]
    if not claims:
        return
    is_banked = asm.mapper not in (None, "plain")  # so that SRAM may take a bank's place
    for segment, size in asm.emitter.extents():
        is_in_bank = is_banked and segment.stored_at is None
        if size and segment.image and not is_in_bank and _is_at_fixed_address(segment):
            end, region = segment.address + size, segment.region
            if region and segment.stored_at is None:  # an overflow has its own error
                end = min(end, region.address + region.size)
            if end > segment.address:
                claims.append(_Claim(segment.address, end, segment))
    furthest: dict[bool, _Claim] = {}  # of the variables so far, and of the code
    for claim in sorted(claims, key=attrgetter("address")):
        is_code = claim.segment.image is not None
        for other_is_code, other in furthest.items():
            if claim.address < other.end and not (is_code and other_is_code):
                _report_sharing(asm, other, claim)
        if is_code not in furthest or claim.end > furthest[is_code].end:
            furthest[is_code] = claim


def _report_sharing(asm: Assembly, low: _Claim, high: _Claim) -> None:
    def blame(claim: _Claim) -> tuple[bool, int]:
        """Whoever named an address is more to blame than a block that followed the others."""
        where = claim.segment.where
        return bool(where and statement_of(where).rest), claim.segment.start

    other, culprit = sorted((low, high), key=blame)
    where, other_where = (claim.statement(asm, high.address) for claim in (culprit, other))
    what = "the code or data" if other.segment.image else "the variable"
    if low.segment.image or high.segment.image:
        advice = "move one of them; after a block 'ram ADDRESS', later blocks follow it"
    else:
        advice = "use 'ram' ... 'endram' without an address, or 'equ' for a second name"
    message = f"{high.address:04X}h is also taken by {what} at {span_of(other_where)}; {advice}"
    asm.reports.warn("shared-ram", message, statement_of(where).label, where)
