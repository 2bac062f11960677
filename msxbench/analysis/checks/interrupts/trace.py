"""A recorded stretch of a run, split into the main program and its interrupts."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msxbench.analysis.executed import Executed
from msxbench.analysis.sites import INTERRUPT, Sites
from msxbench.hardware.cpu.registers import Registers
from msxbench.hardware.memory.banks import Bank
from msxbench.isa import Instruction, effects
from msxbench.msx.ports import VDP_CONTROL
from msxbench.program import Location

Indices = NDArray[np.intp]
Layout = tuple[tuple[str, int], ...]  # the chip and the bank in each window of 8 KB

NOTHING = -1  # in place of an address or a port
LONGEST_WAIT = 60  # instructions in a loop that waits for the interrupt
_PORT_C = 256
_BASES = {"": 0, "nn": 1, "bc": 2, "de": 3, "hl": 4, "ix": 5, "iy": 6, "sp": 7}


class Interruption(NamedTuple):
    """The CPU as an interrupt was taken."""

    pc: int
    sp: int
    registers: bytes
    layout: Layout


class Visit(NamedTuple):
    """One run of the handler. The main program goes on at `stop`, if it `returns`."""

    entry: Interruption
    start: int
    stop: int
    returns: bool


@lru_cache(maxsize=16)  # each interrupt asks
def layout_of(windows: tuple[Bank, ...]) -> Layout:
    return tuple((bank.chip, bank.number) for bank in windows)


@cache
def _facts(instruction: Instruction) -> tuple[int, ...]:
    does = effects(instruction.form)
    offset = instruction.values[0] if {does.load, does.store} & {"nn", "ix+d", "iy+d"} else 0
    store_offset = -2 if does.sp_change < 0 else offset
    port = instruction.values[0] if does.port == "n" else _PORT_C
    return (
        _BASES[does.load[:2]],
        offset,
        _BASES[does.store[:2]],
        store_offset,
        does.width,
        port if does.reads_port else NOTHING,
        port if does.writes_port else NOTHING,
        "sp" in (does.load, does.store),
        does.sets_sp,
    )


class SiteFacts:
    """How each instruction met so far forms its addresses, as a table with a row for each."""

    def __init__(self) -> None:
        self.sites = Sites()
        self._table = np.array([[0, 0, 0, 0, 0, NOTHING, NOTHING, 0, 0]], np.int32)

    def of(self, site: Indices) -> NDArray[np.int32]:
        if new := [_facts(one.instruction) for one in self.sites[len(self._table) :]]:
            self._table = np.vstack([self._table, np.array(new, np.int32)])
        return self._table.T.take(site, axis=1)


class Trace:
    """Each array has an element for each instruction. `load` and `store` leave the stack out.

    `inside` is the interrupt that was under way as it began. `chosen` has the steps at which the
    VDP's address (key -1) or one of its registers was set.
    """

    def __init__(
        self,
        executed: Executed,
        facts: SiteFacts,
        inside: Interruption | None,
        chosen: dict[int, list[int]],
    ) -> None:
        self.sites, self.site, self.cycle = facts.sites, executed.site, executed.cycle
        self.length, self.end = len(executed), executed.end
        self.registers = registers = executed.registers(slice(None))  # and once more at the end
        self.pc, self.sp = registers["pc"], registers["sp"]
        self._find_accesses(facts.of(self.site))
        self.chosen: dict[int, Indices] = {key: np.array(at) - 1 for key, at in chosen.items()}
        self.pagings = np.array([index for index, _ in executed.pagings])
        self._windows = [windows for _, windows in executed.pagings]
        self.visits = self._find_visits(inside)
        self.is_main = np.ones(self.length, bool)
        for visit in self.visits:
            self.is_main[visit.start : visit.stop] = False
        self.main = np.flatnonzero(self.is_main)
        # The instructions of the main program before which an interrupt would be taken.
        self.open = np.flatnonzero(self.is_main & registers.accepts_interrupt()[:-1])

    def _find_accesses(self, facts: NDArray[np.int32]) -> None:
        load, load_offset, store, store_offset, self.width, reads, writes, stack, sets_sp = facts
        bases = np.zeros((len(_BASES), self.length), np.int32)
        for name in list(_BASES)[2:]:
            bases[_BASES[name]] = self.registers[name][:-1]
        each = np.arange(self.length)
        load_base = bases.take(load * self.length + each)  # quicker than bases[load, each]
        store_base = bases.take(store * self.length + each)
        self.any_load = np.where(load, load_base + load_offset & 0xFFFF, NOTHING)
        self.any_store = np.where(store, store_base + store_offset & 0xFFFF, NOTHING)
        self.load = np.where(stack, NOTHING, self.any_load)
        self.store = np.where(stack, NOTHING, self.any_store)
        c = bases[_BASES["bc"]] & 255
        self.port_in = np.where(reads == _PORT_C, c, reads)
        self.port_out = np.where(writes == _PORT_C, c, writes)
        self.sets_sp = sets_sp != 0

    def _find_visits(self, inside: Interruption | None) -> list[Visit]:
        visits = [self._visit(inside, 0)] if inside else []
        for start in np.flatnonzero(self.site == INTERRUPT).tolist():
            if not visits or start >= visits[-1].stop:
                registers = self.snapshot(start)
                named = Registers[int](registers)
                entry = Interruption(named.pc, named.sp, registers, self.layout(start))
                visits.append(self._visit(entry, start))
        return visits

    def _visit(self, entry: Interruption, start: int) -> Visit:
        is_back = (self.pc[start + 1 :] == entry.pc) & (self.sp[start + 1 :] == entry.sp)
        if not is_back.any():
            return Visit(entry, start, self.length, False)
        return Visit(entry, start, start + 1 + int(is_back.argmax()), True)

    def snapshot(self, index: int) -> bytes:
        return bytes(self.registers.rows[index])

    def layout(self, index: int) -> Layout:
        """What is paged in before an instruction."""
        return layout_of(self._windows[self.pagings.searchsorted(index, "right") - 1])

    def where(self, index: int) -> Location:
        return self.sites[int(self.site[index])].location

    def instruction(self, index: int) -> Instruction:
        return self.sites[int(self.site[index])].instruction

    def main_from(self, index: int) -> Indices:
        return self.main[self.main.searchsorted(index) :]

    def last_open(self, after: int, until: int) -> int | None:
        """The last place where an interrupt can come between two instructions."""
        count = self.open.searchsorted(until, "right")
        return int(self.open[count - 1]) if count and self.open[count - 1] > after else None

    def first_at_each_site(self, indices: Indices) -> list[int]:
        """One for each instruction and depth of the stack, which tells most callers apart."""
        keys = self.site[indices] << 16 | self.sp[indices]
        return sorted(indices[np.unique(keys, return_index=True)[1]].tolist())

    def wait_before(self, index: int, written: NDArray[np.bool_]) -> set[int]:
        """The addresses of the `halt` or loop in which the main program waits here, if it does.

        A loop waits if it reads the VDP's status, or a byte that the handler has `written`.
        """
        recent = self.main[: self.main.searchsorted(index)][-LONGEST_WAIT:]
        if not len(recent):
            return set()
        if self.instruction(recent[-1]).form.mnemonic == "halt":
            return {int(self.pc[recent[-1]])}
        turns = np.flatnonzero(self.site[recent] == self.site[recent[-1]])
        loop = recent[turns[-2] + 1 :] if len(turns) > 1 else recent[:0]
        loads = self.load[loop]
        if written[loads[loads >= 0]].any() or VDP_CONTROL in self.port_in[loop]:
            return set(self.pc[loop].tolist())
        return set()
