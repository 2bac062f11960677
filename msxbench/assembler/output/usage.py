"""How much of each bank and of the RAM a program uses."""

from collections.abc import Iterable

from msxbench.assembler.output.build import Build
from msxbench.assembler.passes.fitting import offset_in
from msxbench.assembler.passes.images import RAM, Region
from msxbench.msx.cartridge import header_offset
from msxbench.msx.mappers import MAPPERS
from msxbench.program import Program

_Spans = dict[Region, list[tuple[int, int]]]


def bank_size(program: Program) -> int:
    """That of the program's mapper, or else what its labels suggest."""
    if program.mapper not in (None, "plain"):
        return MAPPERS[program.mapper or ""].bank_size
    if len(program.data) <= 0x10000:
        return 0x10000
    # Only with 8 KB banks can a byte be in one half of 16 KB in the file and run in the other.
    placed = [label for label in program.labels if label.offset >= 0]
    return 0x2000 if any((p.offset ^ p.address) & 0x2000 for p in placed) else 0x4000


def usage(build: Build) -> list[tuple[Region, int]]:
    """The regions that the source names; or, where it names none, what can be made out."""
    asm, program = build.assembly, build.program
    spans: _Spans = {region: [(0, used)] for region, used in asm.emitter.usage}
    variables = []
    for segment, size in asm.emitter.extents():
        if size and segment.region and segment.region.is_strict:
            start = offset_in(segment, segment.region)
            spans.setdefault(segment.region, []).append((start, start + size))
        elif size and segment.image is None and 0 <= segment.address - RAM.address < RAM.size:
            variables.append((segment.address, min(segment.address + size, RAM.address + RAM.size)))
    if variables and all(region.address < RAM.address for region in spans):
        spans[RAM] = variables
    is_cartridge = header_offset(program.data) is not None
    if is_cartridge and all(region.address >= RAM.address for region in spans):
        spans |= _banks(program)
    in_order = sorted(spans, key=lambda r: (r.position < 0, r.position, r.address))
    return [(region, _covered(spans[region])) for region in in_order]


def _banks(program: Program) -> _Spans:
    size, length = bank_size(program), len(program.data)
    if size == 0x10000:
        regions = [Region("ROM", 0, max(length, 0x8000), 0)]
    else:
        regions = [Region(f"bank {at // size}", 0, size, at) for at in range(0, length, size)]
    spans: _Spans = {region: [] for region in regions}
    for start, end in _filled(program):
        for region in regions[start // size : (end - 1) // size + 1]:
            low, high = region.position, region.position + region.size
            spans[region].append((max(start, low), min(end, high)))
    return spans


def _filled(program: Program) -> list[list[int]]:
    """The start and end of each run of code and data."""
    runs: list[list[int]] = []
    for start, _, count, kind, _ in program.placed:
        is_blank = count >= 0x100 and len(set(program.data[start : start + count])) == 1
        if kind not in ("code", "data") or is_blank:
            continue
        if runs and runs[-1][1] == start:
            runs[-1][1] += count
        else:
            runs.append([start, start + count])
    return runs


def _covered(spans: Iterable[tuple[int, int]]) -> int:
    """Bytes that several spans share count once."""
    used = reached = 0
    for start, end in sorted(spans):
        used += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return used
