"""contract: a routine changes or uses a register against its header, whoever has called it."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.findings import Finding, FindingKind
from msxbench.analysis.checks.memory.inputs import UndeclaredInputs
from msxbench.analysis.checks.memory.past import RecentPast
from msxbench.analysis.checks.memory.rations import Budget, Rations, Site, site_at, watch_all
from msxbench.analysis.checks.pointers.banks import WrongBanks
from msxbench.contracts import ALTERNATES, Contract, contract_of
from msxbench.hardware.cpu.registers import as_bits
from msxbench.program import Label, Placed, Program
from msxbench.runtime.backtrace import StackReader, StackSnapshot
from msxbench.runtime.contracts.bits import ALL_BITS, mask_of, names_of
from msxbench.runtime.contracts.proof import Outlook
from msxbench.runtime.contracts.terms import outlook_of

CONTRACT = FindingKind("contract", "a routine breaks its header during play", follows_damage=True)
SUSPECTS_SHARE = 16  # times the attention that any other gets
PROVE_AFTER = 24  # calls, after which it pays to see whether any call can break the header
FOLLOWED_CALLS = 2  # of each routine, to see which registers it takes
LONGEST_SEARCH = 150_000  # cycles of a call in which the instruction to blame is looked for
CALLS = Budget(income=1, savings=1000, allowance=32)
DEEPEST = 64  # calls under way
_ALTERNATES = mask_of(ALTERNATES)


@dataclass
class Header:
    label: Label
    placed: Placed
    contract: Contract
    kept: int  # as a mask
    outlook: Outlook | None = None  # once it has been called often


class OpenCall(NamedTuple):
    header: Header
    registers: int
    cycle: int
    returns_to: int
    interrupts: int  # how many had been taken


@lru_cache(maxsize=4)  # tests check one program on many machines
def _headers(program: Program) -> list[Header]:
    starts = {placed.offset: placed for placed in program.placed if placed.kind == "code"}
    return [
        Header(label, starts[label.offset], contract, ALL_BITS & ~mask_of(contract.changes))
        for label in program.labels
        if label.offset in starts and (contract := contract_of(program, label))
    ]


class BrokenHeaders(Check):
    KINDS = (CONTRACT,)

    def attach(self) -> None:
        board = self.board
        self._cpu, self._windows = board.cpu, board.slots.windows
        self._past, site_of = self.need(RecentPast), self.need(WrongBanks).site_of
        headers = [] if CONTRACT.name in self.findings.ignored else _headers(self.machine.program)
        self._headers = {site_of(header.placed): header for header in headers}
        self._past.wanted |= bool(self._headers)
        self._under_way: dict[int, list[OpenCall]] = {}  # by SP after the return
        self._calls: dict[Site, int] = {}
        self._broken: dict[tuple[str, int], Finding | None] = {}
        self._interrupts = 0
        self._inputs = UndeclaredInputs(board.cpu, self.inspector.decode)
        entries = self.keep(board.watch.execute(self._enter))
        watch_all(board, entries, self._headers)
        self._returns = self.keep(board.watch.execute(self._return))
        self._watched: set[Site] = set()
        self._rations = Rations([entries], CALLS)
        if self._headers:
            self.keep(board.cpu.on_interrupt.subscribe(self._interrupt))
            self.keep(self.machine.system.on_call.subscribe(self._called))

    def forget(self) -> None:
        self._inputs.stop()
        self._under_way.clear()
        self._broken.clear()

    def _called(self, routine: str | int, max_cycles: int, interrupts: bool) -> None:
        self._inputs.stop()
        self._under_way.clear()
        self._rations.next_frame()

    def end_of_frame(self) -> None:
        self._rations.next_frame()

    def _interrupt(self) -> None:
        self._interrupts += 1

    def _enter(self, address: int) -> None:
        cpu, site = self._cpu, site_at(self._windows, address)
        header = self._headers.get(("ram", address) if site[0] == "ram" else site)
        if not header or header.label.address != address or not self.findings.is_open:
            return
        self._spend(site, header)
        returns_to, sp = self.inspector.word(cpu.sp), cpu.sp + 2 & 0xFFFF
        if not self.inspector.follows_call(returns_to):
            return
        if header.contract.inputs and self._calls[site] <= FOLLOWED_CALLS:
            self._inputs.start(header.contract.inputs, partial(self._report_input, header.label))
        if len(self._under_way) > DEEPEST:
            self._under_way.clear()
        entry = OpenCall(header, as_bits(cpu.state), cpu.now(), returns_to, self._interrupts)
        earlier, self._under_way[sp] = self._under_way.get(sp), [entry]
        if earlier:  # a routine that another has jumped to returns for both
            others = [old for old in earlier if old.returns_to == returns_to]
            if not any(old.header is header for old in others):
                self._under_way[sp] += others
        if (site := site_at(self._windows, returns_to)) not in self._watched:
            self._watched.add(site)
            self._returns.add(*site)

    def _spend(self, site: Site, header: Header) -> None:
        """A routine with a path that seems to break its header is watched in far more calls."""
        calls = self._calls[site] = self._calls.get(site, 0) + 1
        if calls == PROVE_AFTER:
            if header.outlook is None:
                keeps = Contract(changes=header.contract.changes)
                header.outlook = outlook_of(self.machine.system, keeps, header.label.address)
            if header.outlook is Outlook.KEPT:
                self._rations.drop(site)
                return
        if header.outlook is not Outlook.MAY_BREAK or calls % SUSPECTS_SHARE == 0:
            self._rations.spend(site)

    def _return(self, address: int) -> None:
        entries = self._under_way.pop(self._cpu.sp, None)
        if not entries:
            site = site_at(self._windows, address)
            if all(e.returns_to != address for held in self._under_way.values() for e in held):
                self._watched.discard(site)
                self._returns.discard(*site)
            return
        now = as_bits(self._cpu.state)
        for entry in entries:
            changed = (entry.registers ^ now) & entry.header.kept
            if entry.interrupts != self._interrupts:  # a handler may keep its state there
                changed &= ~_ALTERNATES
            if changed and entry.returns_to == address:
                self._report(entry, changed)
                return

    def _report_input(self, label: Label, registers: list[str]) -> None:
        listed = ", ".join(names_of(mask_of(registers)))
        self.findings.add(
            CONTRACT,
            self.inspector.here(),
            f"{label.name} uses {listed}, which its header does not ask for, so it works with "
            "whatever its caller has left there",
            notes=(f"the header is above {label.span}",),
            mend=f"give it a value first, or add {listed} to the header's 'in'",
        )

    def _report(self, entry: OpenCall, changed: int) -> None:
        label, names = entry.header.label, names_of(changed)
        key = label.name, mask_of(name.rstrip("'") for name in names)
        if key in self._broken:
            self.findings.again(self._broken[key])
            return
        self._broken[key] = None
        if snapshot := self._culprit(entry, changed):
            listed = ", ".join(names)
            message = (
                f"{label.name} changes {listed}, which its header says that it keeps, so a caller "
                f"loses what it had there"
            )
            mend = f"save it with 'push' and 'pop', or add {listed} to the header's 'clobbers'"
            notes = (f"the header is above {label.span}",)
            self._broken[key] = self.findings.add(
                CONTRACT, snapshot, message, notes=notes, mend=mend
            )

    def _culprit(self, entry: OpenCall, changed: int) -> StackSnapshot | None:
        """The instruction after which the registers never again had their first values.

        None if that was in an interrupt handler, or the routine has left without returning.
        """
        now, at_label = self._cpu.now(), self.inspector.at(entry.header.label.address)
        start = max(entry.cycle, now - LONGEST_SEARCH)
        twin, is_whole = self._past.twin_at(start), start == entry.cycle
        # The BIOS's handler saves every register, whatever its hooks do.
        is_saved = self._cpu.interrupt_mode == 1 and self._windows[0].chip == "bios"
        fallback = at_label if entry.interrupts == self._interrupts else None
        if not twin or not (is_whole or is_saved or fallback):
            return fallback
        if is_whole and (as_bits(twin.board.cpu.state) ^ entry.registers) & ALL_BITS:
            return fallback
        cpu, reader, top = twin.board.cpu, StackReader(twin.places), self._cpu.sp - 2
        last: StackSnapshot | None = None
        handler_sp, has_left = -1, False

        def interrupt() -> None:
            nonlocal handler_sp
            handler_sp = max(handler_sp, cpu.sp)

        def before_step() -> None:
            nonlocal last, handler_sp, has_left
            has_left |= top + 2 <= cpu.sp < top + 0x40 and cpu.now() < now - 40
            if cpu.sp >= handler_sp:
                handler_sp = -1
            if not cpu.after_prefix and not (as_bits(cpu.state) ^ entry.registers) & changed:
                last = reader.here() if handler_sp < 0 else None

        with cpu.tracing.before_step.subscribe(before_step), cpu.on_interrupt.subscribe(interrupt):
            self._past.run(twin, now)
        if has_left:
            return None
        if not last:
            return None if is_whole else at_label
        chips = self.board.chips
        return last._replace(windows=tuple(chips[bank.chip][bank.number] for bank in last.windows))
