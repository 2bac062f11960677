"""interrupt-clobber and interrupt-race: when to look ahead on the twin, and when to report.

The real machine is hardly watched. Now and then, and whenever it comes to new code that matters,
a twin runs on to the next interrupt with every instruction recorded. What is confirmed there is
reported when the real machine gets to the line.
"""

from collections import Counter
from functools import cached_property

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.interrupts.clobbers import register_clobbers
from msxbench.analysis.checks.interrupts.hooks import HOOKS, hook_races
from msxbench.analysis.checks.interrupts.paging import paging_mistakes, stack_races
from msxbench.analysis.checks.interrupts.sample import (
    INTERRUPT_CLOBBER,
    INTERRUPT_RACE,
    Knowledge,
    Mistake,
    Sample,
    sites_among,
)
from msxbench.analysis.checks.interrupts.settings import (
    SETTINGS,
    learn_settings,
    setting_races,
    status_races,
)
from msxbench.analysis.checks.interrupts.trace import Interruption
from msxbench.analysis.checks.interrupts.triggers import suspect_bytes
from msxbench.analysis.checks.interrupts.twin import Twin, entry_of, watch_place
from msxbench.analysis.checks.interrupts.variables import carry_races, variable_races
from msxbench.hardware.device import State
from msxbench.hardware.memory.banks import Bank
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Location
from msxbench.runtime.guards import quietly
from msxbench.runtime.places import is_program

VECTOR = slice(0x38, 0x3B)
FIRST_CREDIT, CREDIT_A_FRAME = 200_000, 150  # in the twin's units of work
LONGEST_PAUSE = 256  # frames between samples
SCAN_INTERVAL = 3  # frames
MOST_HITS = 6  # of a trigger, until they are all set again
FINDERS = (
    register_clobbers, paging_mistakes, setting_races, status_races, variable_races, stack_races,
    hook_races, carry_races,
)  # fmt: skip


class InterruptRaces(Check):
    KINDS = (INTERRUPT_CLOBBER, INTERRUPT_RACE)
    STATE_KEY = "races"

    def attach(self) -> None:
        self._cpu, self._slots, watch = self.board.cpu, self.board.slots, self.board.watch
        self._is_on = not {kind.name for kind in self.KINDS} <= self.findings.ignored
        self._returns = self.keep(watch.execute(self._return))
        self._triggers = self.keep(watch.execute(self._trigger))
        self._once = self.keep(watch.execute(self._new_code))
        self._arrivals = self.keep(watch.execute(self._arrive))
        self.keep(self._cpu.on_interrupt.subscribe(self._interrupt))
        self.keep(self._slots.on_paging.subscribe(self._paged))
        self.entry: Interruption | None = None  # of the last interrupt that was not inside another
        self.interrupts = self.interrupt_time = 0  # how many have been taken, and when the last
        self._was_waiting = self._has_returned = False
        self._start_afresh()

    def _start_afresh(self) -> None:
        for watch in self._triggers, self._once, self._arrivals:
            for bank in watch.masks:
                watch.set_bank(bank, bytes(BANK_SIZE))
        self._known, self._credit = Knowledge(), FIRST_CREDIT
        self.return_without_ei: Location | None = None  # if no `ei` has followed either
        self._pending: dict[Location, list[Mistake]] = {}
        self._seen: set[tuple[int, int, bool]] = set()  # PC, SP, and whether it came after a wait
        self._hits: Counter[int] = Counter()
        self._armed: set[Bank] = set()  # whose triggers suit what is known
        self._spent: list[Location] = []  # triggers that are off for now
        self._handler: object = None
        self._footprint = (0, 0)
        self._pause = self._frames_left = 1
        self._has_reported = False

    @cached_property
    def twin(self) -> Twin:
        return Twin(self.machine.system)

    def inside(self) -> Interruption | None:
        """The interrupt that is being handled, if any."""
        entry = self.entry
        if entry is None or self._has_returned or self._cpu.sp >= entry.sp:
            return None
        return entry if self.inspector.word(entry.sp - 2) == entry.pc else None

    def _interrupt(self) -> None:
        self.interrupts += 1
        self.interrupt_time = self._cpu.time
        if not self.inside():
            cpu = self._cpu
            self.entry, self._has_returned = entry_of(self.board), False
            self._was_waiting = cpu.halted or cpu.pc in self._known.waits
            # Just after a call, the stack cannot tell this interrupt from the next such call.
            if self.inspector.follows_call(cpu.pc):
                watch_place(self._returns, self.places.locate(cpu.pc))

    def _return(self, address: int) -> None:
        entry, where = self.entry, self.places.locate(address)
        if entry and entry.pc == address:
            if self._cpu.sp < entry.sp:
                return  # the handler uses the same routine
            self._has_returned = True
        self._returns.discard(where.chip, where.offset)

    def program_starts(self, sp: int) -> None:
        if self._is_on:
            self._meet_bios()
            self._look_here()
            self._set_triggers()

    def _meet_bios(self) -> None:
        """Its handler scans keys and joysticks only in every third frame: too late for code that
        runs as the program starts.
        """
        twin = self.twin

        def interrupts() -> None:
            for _ in range(SCAN_INTERVAL):
                twin.cpu.allow_interrupt()
                twin.deliver()

        with quietly():
            twin.load(self.machine.system.save())
            trace = twin.record(interrupts)
        for setting in SETTINGS:
            if len(at := setting.choices(trace)) and trace.where(int(at[0])).chip == "bios":
                self._known.choosers.setdefault(setting.name, trace.where(int(at[0])))

    def end_of_frame(self) -> None:
        cpu = self._cpu
        self._credit = min(self._credit + CREDIT_A_FRAME, FIRST_CREDIT)
        self._frames_left -= 1
        handler = bytes(cpu.memory[HOOKS]), bytes(cpu.memory[VECTOR]), cpu.interrupt_mode
        if handler != self._handler:
            self._handler, self._pause, self._frames_left = handler, 1, 0
            self._seen.clear()
        is_waiting = cpu.halted or cpu.pc in self._known.waits
        if self._frames_left <= 0 and self._credit > 0 and self._is_on:
            self._frames_left = self._pause
            self._pause = min(2 * self._pause + 1, LONGEST_PAUSE)
            self._sample(is_waiting)
            self._set_triggers()
        elif self._was_waiting and not is_waiting and self._credit > FIRST_CREDIT // 4:
            self._set_triggers()  # what has been safe so far can be interrupted now

    def _set_triggers(self) -> None:
        known, chips = self._known, self.board.chips
        footprint = len(known.users), len(known.choosers)
        if footprint != self._footprint:
            self._footprint = footprint
            self._armed.clear()
        while self._spent:
            watch_place(self._triggers, self._spent.pop())
        for bank in {*self._slots.windows, *self._triggers.masks, chips["bios"][0]} - self._armed:
            if bank.chip in ("cartridge", "bios") or (bank.is_ram and bank.code):
                code = self._slots.contents(bank)
                self._triggers.set_bank(bank, suspect_bytes(code, known, bank.chip == "bios"))
                self._armed.add(bank)
        self._hits.clear()

    def _trigger(self, address: int) -> None:
        self._hits[address] += 1
        if self._hits[address] >= MOST_HITS:
            where = self.places.locate(address)
            self._triggers.discard(where.chip, where.offset)
            self._spent.append(where)
        key = address, self._cpu.sp, self._was_waiting
        if key not in self._seen and not self.inside():
            self._look_here()

    def _paged(self) -> None:
        """This is inside an instruction, so look ahead as soon as that has ended."""
        key = self._cpu.pc, self._cpu.sp, self._was_waiting
        if key not in self._seen and self.findings.is_open and self._credit > 0 and self._is_on:
            self._seen.add(key)
            if not self.inside():
                watch_place(self._once, self.places.locate(key[0]))

    def _new_code(self, address: int) -> None:
        where = self.places.locate(address)
        self._once.discard(where.chip, where.offset)
        if where not in self._known.code:
            self._look_here()

    def _look_here(self) -> None:
        # Code that no interrupt can reach today is only worth a note, so it gets what is to spare.
        reserve = FIRST_CREDIT // 2 if self._was_waiting and not self.inside() else 0
        if not self.findings.is_open or self._credit <= reserve:
            return
        self._seen.add((self._cpu.pc, self._cpu.sp, self._was_waiting))
        self._sample(self._was_waiting)
        if (len(self._known.users), len(self._known.choosers)) != self._footprint:
            self._frames_left = min(self._frames_left, 4)
        self._arrive(self._cpu.pc)

    def _sample(self, was_waiting: bool) -> None:
        twin, work = self.twin, self.twin.work
        with quietly():
            start = self.machine.system.save()
            sample = Sample(twin, self._known, start, self.inside(), was_waiting)
            learn_settings(sample)
            reports = [report for find in FINDERS for report in find(sample)]
        self._credit -= twin.work - work
        self._mark_seen(sample, was_waiting)
        trace = sample.trace
        for visit in trace.visits:
            if visit.returns and not trace.registers.interrupts_enabled()[visit.stop :].any():
                self.return_without_ei = trace.where(visit.stop - 1)
        for report in reports:
            self._pending.setdefault(report.where, []).append(report)
            watch_place(self._arrivals, report.where)

    def _mark_seen(self, sample: Sample, was_waiting: bool) -> None:
        """No need to look again at this code, but at the handler's branches that it has left."""
        trace, code = sample.trace, self._known.code
        firsts = trace.first_at_each_site(trace.main)
        places = zip(trace.pc[firsts].tolist(), trace.sp[firsts].tolist(), strict=True)
        self._seen.update([(pc, sp, was_waiting) for pc, sp in places])
        new = [site for site in sites_among(trace, ~trace.is_main) if site.location not in code]
        code.update(site.location for site in new)
        for where, instruction in new:
            if instruction.form.conditional and is_program(where):
                for address in instruction.target, instruction.next_address:
                    if address is not None and address >> 13 == where.address >> 13:
                        branch = where._replace(address=address)
                        if branch not in code:
                            watch_place(self._once, branch)

    def _arrive(self, address: int) -> None:
        where = self.places.locate(address)
        reports = self._pending.pop(where, [])
        for report in reports:
            if report.sp in (None, self._cpu.sp):
                self._report(report)
            else:
                self._pending.setdefault(where, []).append(report)
        if where not in self._pending:
            self._arrivals.discard(where.chip, where.offset)

    def _report(self, report: Mistake) -> None:
        is_bios = report.kind == INTERRUPT_RACE and not is_program(report.where)
        if is_bios and self.inspector.in_interrupt():
            return  # its own handler, which was taken for the main program
        self._has_reported |= not report.is_note
        finding = self.findings.add(
            report.kind,
            self.inspector.here(),
            report.message,
            mend=report.mend,
            notes=report.notes,
            group=report.group,
            may_be_meant=report.is_note,
        )
        if finding and finding.may_be_meant and not report.is_note:
            finding.may_be_meant = False
            finding.stack = (*report.notes, *finding.stack[len(report.notes) + 1 :])
        if report.kind == INTERRUPT_CLOBBER:
            self.findings.does_damage(finding)

    def forget(self) -> None:
        if self._has_reported:  # so that it is found again
            self._start_afresh()

    def save(self) -> State:
        return {"was_waiting": self._was_waiting}

    def load(self, state: State | None) -> None:
        self.entry = None
        self._was_waiting = bool(state["was_waiting"]) if state else False
