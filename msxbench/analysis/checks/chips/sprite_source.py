"""Finding the line that placed a sprite, by playing the frames before a finding again."""

from msxbench.analysis.checks.base import FinishedRun
from msxbench.analysis.checks.findings import Finding, Findings
from msxbench.isa import effects
from msxbench.machine import Machine
from msxbench.msx.ports import VDP_DATA
from msxbench.msx.timing import FRAME_CYCLES
from msxbench.program import Location
from msxbench.runtime.backtrace import StackSnapshot

LONGEST_FRAME = max(FRAME_CYCLES.values())
LOOK_BACK = (3, 120)  # frames; most games place their sprites in each, and watching is slow


def placing_line(run: FinishedRun, finding: Finding, entry: int) -> Finding | None:
    """A draft at the last write of the sprite's Y: in VRAM, or in the RAM that was copied there.

    It is the finding itself if none is seen, and None if that line has the check switched off.
    """
    machine = run.machine_at(finding.cycle - (max(LOOK_BACK) + 1) * LONGEST_FRAME)
    start, board = machine.snapshot(), machine.board
    findings = Findings(machine, frozenset())
    inspector = findings.inspector
    inspector.watch_interrupts()
    writes: list[StackSnapshot] = []
    source: Location | None = None
    copied_at = 0

    def to_vram(value: int) -> None:
        nonlocal source, copied_at
        if board.vdp.address == entry:
            writes.append(inspector.at_port())
            source, copied_at = _source_of(machine, findings, value), board.cpu.now()

    for frames in LOOK_BACK:
        machine.restore(start)
        machine.advance(finding.frame - frames, picture=False)
        with board.watch.port_write(VDP_DATA, to_vram):
            machine.advance(finding.frame, picture=False)
        if writes:
            break

    def to_ram(address: int, value: int) -> None:
        if board.cpu.now() < copied_at:
            writes.append(inspector.at_access(address))

    if source:
        machine.restore(start)
        with board.watch.write(to_ram).add(source.chip, source.offset):
            machine.advance(finding.frame, picture=False)
    return findings.draft(finding.kind, writes[-1]) if writes else finding


def _source_of(machine: Machine, findings: Findings, value: int) -> Location | None:
    """The RAM that the byte on its way to the port has come from, by `outi` or `ld a,(hl)`."""
    cpu, inspector = machine.board.cpu, findings.inspector
    before = (inspector.decode(cpu.pc - back) for back in (2, 3, 4))
    pointer = next((load for i in before if (load := effects(i.form).load) in ("hl", "de")), None)
    if pointer is None:
        return None
    for address in cpu[pointer], cpu[pointer] - 1 & 0xFFFF:
        where = machine.places.locate(address)
        if where.chip == "ram" and cpu.memory[address] == value:
            return where
    return None
