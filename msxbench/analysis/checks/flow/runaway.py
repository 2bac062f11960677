"""runaway: the CPU executes what is not code."""

import re

from msxbench.analysis.checks.base import Check, FinishedRun
from msxbench.analysis.checks.findings import Finding, FindingKind
from msxbench.analysis.executed import Recording
from msxbench.isa import decode
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Location, Placed
from msxbench.runtime.backtrace import Backtrace, frame_at
from msxbench.runtime.places import is_program

LONGEST_OPCODES = 8  # bytes of `db` that may be instructions spelt as numbers
LAST_STRETCH = 20_000  # cycles before a runaway that are searched for the jump
BIOS_ENTRIES = 0x200
_FILLER = re.compile(rb"\xff{8,}|\0{128,}")
# Prefixes, jumps, and the loads and compares that are used to skip the next instruction.
_SPELT_OPCODES = b"\xcb\xdd\xed\xfd\xc3\xcd\x21\x3e\xfe\xf6\xe6"
_IMPORTS = re.compile(r"\b(incbin|insert|binary)\b", re.IGNORECASE)
RUNAWAY = FindingKind(
    "runaway",
    "executing data, padding or unwritten RAM",
    "crash",
    follows_damage=True,
    follows_bad_pointer=True,
    mend="see that each 'push' has its 'pop', each routine its 'ret', each jump its target",
)


class Runaways(Check):
    KINDS = (RUNAWAY,)

    def attach(self) -> None:
        self._program, self._cpu = self.machine.program, self.board.cpu
        self._watch = self.keep(self.board.watch.execute(self._execute)).add("empty", 0, BANK_SIZE)
        self._in_ram = self.machine.system.setup.medium.kind != "cartridge"
        runs: list[list[int]] = []
        for placed in self._program.placed:
            if placed.kind in ("data", "padding") and placed.offset >= 0 and placed.size:
                start = placed.address if self._in_ram else placed.offset
                if runs and runs[-1][1] == start:
                    runs[-1][1] += placed.size
                else:
                    runs.append([start, start + placed.size])
        if not self._in_ram:
            runs += [list(found.span()) for found in _FILLER.finditer(self._program.data)]
        for start, stop in runs:
            self._watch.add("ram" if self._in_ram else "cartridge", start, stop - start)

    def _execute(self, address: int) -> None:
        where = self.places.locate(address)
        placed = self.places.placed_at(where)
        if placed and (size := self._is_meant_as_code(placed, where)):
            self._watch.discard(where.chip, where.offset - (address - placed.address), size)
            return
        if where.chip == "empty":
            what = f"{address:04X}h, where there is no memory in the chosen slot"
        elif placed and placed.kind == "data":
            name = self.places.name_at(where)
            what = f"data, at {name} ({address:04X}h)" if name else f"data at {address:04X}h"
        else:
            what = f"padding at {address:04X}h"
        self.report(f"the program runs into {what}")

    def report(self, message: str) -> None:
        where = self.places.locate(self._cpu.pc)
        self.findings.add(RUNAWAY, self.inspector.here(), message, origin=self._origin(where))

    def explain_refusal(self) -> bool:
        """The machine itself refuses to run into the BIOS's padding or past the end of the ROM.

        If that is why it has stopped, and no call asked for it, this makes a finding of it.
        """
        where = self.places.locate(self._cpu.pc)
        placed = self.places.placed_at(where)
        if where.chip == "cartridge" and where.offset >= len(self._program.data):
            what = "past the end of its ROM"
        elif where.chip == "bios" and placed and placed.kind == "padding":
            caller = self.inspector.decode(self.inspector.word(self._cpu["sp"]) - 3)
            if caller.target == where.address or where.address < BIOS_ENTRIES:
                return False
            what = "where the BIOS has no code"
        else:
            return False
        self.report(f"the program runs to {where.address:04X}h, {what}")
        return self.findings.last is not None and self.findings.last.kind == RUNAWAY

    def _origin(self, where: Location) -> Location | None:
        """The instruction that led here, if the source leaves no doubt."""
        data, address = self._program.data, where.address
        before = where._replace(address=address - 1, bank=max(0, where.offset - 1) // BANK_SIZE)
        if (placed := self.places.placed_at(before)) and placed.kind == "code":
            form = decode(data[placed.offset : placed.offset + placed.size]).form
            if form.falls_through:
                return before._replace(address=placed.address)
        jumps = []
        for placed in self._program.placed:
            if placed.kind == "code" and placed.size in (2, 3):
                found = decode(data[placed.offset : placed.offset + 3], placed.address)
                if found.form.flow == "jump" and found.target == address:
                    jumps.append(placed)
        if len(jumps) != 1 or self._cpu.wz != address:
            return None
        offset, address = jumps[0].offset, jumps[0].address
        if self._in_ram:
            return self.places.locate(address)
        return Location("cartridge", offset // BANK_SIZE, address)

    def _is_meant_as_code(self, placed: Placed, where: Location) -> int:
        """The size of the data from this statement on that is code in disguise, or 0."""
        data, cpu = self._program.data, self._cpu
        offset = placed.offset + where.address - placed.address
        if self._in_ram and cpu.memory[where.address] != data[offset]:
            return placed.size  # the program has put code there
        if placed.kind != "data":
            return placed.size if placed.kind == "code" else 0
        if _IMPORTS.search(placed.span.text):
            has_returned = self.inspector.word(cpu.sp - 2) == where.address
            has_jumped = cpu.wz == where.address and not has_returned
            return placed.size if has_jumped else 0
        if where.address != placed.address:
            return 0
        size, following = 0, self.places.placed_at(where)
        while following and following.kind == "data" and size <= LONGEST_OPCODES:
            size += following.size
            address = where.address + size & 0xFFFF
            following = self.places.placed_at(self.places.locate(address))
        is_labelled = "+" not in self.places.name_at(where)
        if is_labelled and data[placed.offset] not in _SPELT_OPCODES:
            return 0
        leads_on = (following and following.kind == "code") or data[placed.offset] == 0xC3
        return size if leads_on and size <= LONGEST_OPCODES else 0

    def after_run(self, run: FinishedRun) -> None:
        for finding in self.findings.by_key.values():
            if finding.kind == RUNAWAY:
                self._trace_back(run, finding)

    def _trace_back(self, run: FinishedRun, runaway: Finding) -> None:
        """Run up to a runaway again, to name the `ret` or `jp (hl)` that no watch can have seen."""
        if len(runaway.stack) > 1 and runaway.stack[1].startswith("reached from"):
            return
        machine, places = run.machine_at(runaway.cycle - LAST_STRETCH), self.places
        with Recording(machine.board) as recording:
            machine.advance(cycle=runaway.cycle - 3, picture=False)  # it was noticed in its fetch
            sites = [where for where, _ in recording.take()][::-1]
        origin = next(filter(is_program, sites), None)
        if origin is None:
            return
        at, *callers = runaway.stack
        if not callers or places.describe(origin) not in callers[0]:
            runaway.stack = (at, f"reached from {places.describe(origin)}", *callers)
        placed = places.placed_at(runaway.where)
        if not placed or placed.kind != "data":
            # If the library jumped, the user's last line gave it the address.
            runaway.where = next(filter(places.is_users, sites), origin)
            runaway.span = Backtrace(places, [frame_at(places, runaway.where)]).span
