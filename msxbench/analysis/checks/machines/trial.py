"""One run of the program on another machine, and what is worth comparing of it.

Two runs need not be alike, as a BIOS takes longer to find one slot than another. What gives a
mistake away is that the program uses a place where there is nothing, or stops.
"""

import operator
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msxbench.analysis.checks.base import AttachedChecks, spare_machine
from msxbench.analysis.checks.findings import Finding, FindingKind, Findings, Variant
from msxbench.analysis.checks.flow.halts import DeadHalts
from msxbench.analysis.checks.flow.pace import FRAME_OVERRUN, Pace
from msxbench.errors import MsxbenchError, Unsupported
from msxbench.machine import Machine
from msxbench.msx.memory import BANK_SIZE, PAGE_SIZE, SUBSLOT_REGISTER, WORK_AREA
from msxbench.msx.ports import MEMORY_MAPPER
from msxbench.replay import Replay
from msxbench.runtime.backtrace import StackSnapshot
from msxbench.runtime.choosing.choices import with_builtin_bios
from msxbench.runtime.system import Setup

MACHINE_ASSUMPTION = FindingKind("machine-assumption", "it works here and not on another real MSX")
SLOT_ASSUMPTION = FindingKind(
    "slot-assumption",
    "the program does not work from every slot",
    mend="work out the cartridge's slot from RSLREG, EXPTBL and SLTTBL, "
    "as enable_page_2 in lib/slots.asm does",
)
HEADER = 0x20  # programs look into every slot for the signature at the start of a page
MOST_ACCESSES = 20_000
MOST_USES = 64
STEP = 30  # frames between two looks at whether the program has ended


class EmptyUse(NamedTuple):
    """An access to an empty slot, or a write to the BIOS. It `is_search` if it may be a test."""

    verb: str
    address: int
    is_search: bool
    at: Finding | None  # for the line that makes it
    paged_by: Finding | None  # for the line that made the page empty, if the program did


@dataclass
class TrialReport:
    """What a trial has seen. It goes from one process to another."""

    variant: Variant
    uses: dict[Hashable, EmptyUse] = field(default_factory=dict)
    failure: str = ""
    failed_at: Finding | None = None
    overruns: list[Finding] = field(default_factory=list)
    frames: int = 0
    ram_pages: set[int] = field(default_factory=set)  # into which the program has paged RAM
    last_ram_pages: set[int] = field(default_factory=set)  # which have RAM as the run ends
    uses_mapper: bool = False
    low_ram_bytes: int = 0  # how many it has changed below C000h


def try_on(setup: Setup, variant: Variant, replay: Replay, frames: int) -> TrialReport | None:
    """None if the program cannot be put in that machine, or needs what is not emulated there."""
    # C-BIOS's ENASLT sets the wrong slot's subslot register.
    is_cbios = b"C-BIOS" in setup.firmware.main.data
    if setup.bios and (is_cbios or (variant.model, variant.hz) != (setup.model.name, setup.hz)):
        setup = with_builtin_bios(setup)
    model = setup.model if variant.model == setup.model.name else variant.model
    try:
        machine = spare_machine(
            setup, model=model, hz=variant.hz, slot=variant.slot, sram=replay.sram
        )
    except MsxbenchError:
        return None
    machine.play(replay)
    return _MachineTrial(machine, variant).run(frames)


class _MachineTrial:
    def __init__(self, machine: Machine, variant: Variant) -> None:
        self._machine, self._board, self._report = machine, machine.board, TrialReport(variant)
        self._findings = Findings(machine, frozenset())
        self._findings.is_open = True
        self._inspector = self._findings.inspector
        self._inspector.watch_interrupts()
        checks = AttachedChecks(machine, self._findings)
        self._halts, self._pace = checks.need(DeadHalts), checks.need(Pace)
        kind = SLOT_ASSUMPTION if variant.slot else MACHINE_ASSUMPTION
        self._draft = partial(self._findings.draft, kind)
        self._paged_by: list[StackSnapshot | None] = [None] * 4
        self._count = 0
        watch = self._board.watch
        self._watches = [watch.read(self._read).add("empty", 0, BANK_SIZE)]
        if not variant.slot:
            writes = watch.write(self._write).add("empty", 0, BANK_SIZE)
            self._watches.append(writes.add("bios", 0, 2 * PAGE_SIZE).add("subrom", 0, PAGE_SIZE))
        for port in MEMORY_MAPPER:
            watch.port_write(port, self._segment_chosen)
        self._note_paging()
        self._board.slots.on_paging.subscribe(self._paged)
        machine.system.on_frame_end.subscribe(self._end_of_frame)

    def _segment_chosen(self, value: int) -> None:
        if self._machine.system.started:
            self._report.uses_mapper = True

    def _paged(self) -> None:
        slots, inspector = self._board.slots, self._inspector
        if slots.devices != self._devices and self._machine.system.started:
            is_port = slots.primary != self._primary
            snapshot = inspector.at_port() if is_port else inspector.at_access(SUBSLOT_REGISTER)
            for page in range(4):
                if slots.devices[page] is not self._devices[page]:
                    # The code that did it may have paged itself out.
                    self._paged_by[page] = snapshot._replace(windows=self._windows)
                    if slots.devices[page] is self._board.ram:
                        self._report.ram_pages.add(page)
        self._note_paging()

    def _note_paging(self) -> None:
        slots = self._board.slots
        self._primary, self._devices = slots.primary, list(slots.devices)
        self._windows = tuple(slots.windows)

    def _read(self, address: int, value: int) -> bool:
        is_fetch = address == self._board.cpu.pc
        self._use("runs" if is_fetch else "reads", address)
        if is_fetch and self._machine.system.started:
            self._fail("runs in an empty slot")
            return True
        return False

    def _write(self, address: int, value: int) -> None:
        is_empty = self._board.slots.windows[address // BANK_SIZE].chip == "empty"
        # A write to the BIOS where it has always been is a stray one, on any machine.
        if is_empty or self._paged_by[address // PAGE_SIZE]:
            self._use("writes", address)

    def _use(self, verb: str, address: int) -> None:
        cpu, inspector, uses = self._board.cpu, self._inspector, self._report.uses
        if not self._machine.system.started or address == SUBSLOT_REGISTER:
            return
        self._count += 1
        if self._count == MOST_ACCESSES:
            for watch in self._watches:
                watch.remove()
        # RDSLT and WRSLT work in the BIOS's part of RAM, whoever calls them.
        is_by_bios = cpu.pc >= WORK_AREA and not self._report.variant.slot
        is_header = verb == "reads" and address % PAGE_SIZE < HEADER
        key = cpu.pc, verb, is_header
        if key in uses or len(uses) >= MOST_USES:
            return
        instruction = None if verb == "runs" else inspector.accessing(address)
        is_probe = bool(instruction and inspector.is_probe(instruction))
        is_search = verb != "runs" and (is_header or is_probe or is_by_bios)
        snapshot = inspector.at(instruction.address if instruction else cpu.pc)
        paging = self._paged_by[address // PAGE_SIZE]
        paged_by = self._draft(paging) if paging else None
        uses[key] = EmptyUse(verb, address, is_search, self._draft(snapshot), paged_by)

    def _end_of_frame(self) -> bool:
        if self._machine.system.started:
            self._halts.end_of_frame()
            self._pace.end_of_frame()
        if any(finding.is_fatal for finding in self._findings.by_key.values()):
            self._fail_by_hanging()
        return bool(self._report.failure)

    def _fail_by_hanging(self) -> None:
        self._fail("halts with interrupts off" if self._board.cpu.halted else "hangs in this loop")

    def _fail(self, how: str) -> None:
        if not self._report.failure:
            self._report.failure = how
            self._report.failed_at = self._draft(self._inspector.here())

    def run(self, frames: int) -> TrialReport | None:
        machine, report = self._machine, self._report
        low_ram = self._low_ram()
        try:
            while machine.frame < frames and not report.failure:
                machine.advance(min(frames, machine.frame + STEP), picture=False)
                if self._pace.is_at_end:
                    self._fail_by_hanging()
        except MsxbenchError as error:
            if isinstance(error, Unsupported) and not (report.uses or report.variant.slot):
                return None
            self._fail(f"stops: {str(error).splitlines()[0]}")
        found = self._findings.by_key.values()
        report.overruns = [finding for finding in found if finding.kind == FRAME_OVERRUN]
        report.frames = machine.frame
        report.last_ram_pages = {p for p in range(4) if self._devices[p] is self._board.ram}
        report.low_ram_bytes = sum(map(operator.ne, low_ram, self._low_ram()))
        return report

    def _low_ram(self) -> bytes:
        board = self._board
        return b"".join(board.slots.contents(board.ram.chip[bank]) for bank in (4, 5))
