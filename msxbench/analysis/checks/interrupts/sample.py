"""What is known of the handler, and one look ahead at the program."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msxbench.analysis.checks.findings import FindingKind
from msxbench.analysis.checks.interrupts.trace import Interruption, Trace, Visit
from msxbench.analysis.checks.interrupts.twin import FRAME, Twin, entry_of
from msxbench.analysis.sites import INTERRUPT, Site
from msxbench.hardware.device import State
from msxbench.program import Location

INTERRUPT_CLOBBER = FindingKind(
    "interrupt-clobber", "a handler leaves changed a register, bank or slot that is still needed"
)
INTERRUPT_RACE = FindingKind(
    "interrupt-race", "an interrupt at one instruction would spoil a variable or a chip's setting"
)
MOST_TRIES = 3  # of one suspect, in different samples
LONGEST_CALL = 400  # instructions that are searched backwards for the user's line
STACK_REACH = 128  # bytes above SP that are a routine's own, as C keeps its locals there
LONGEST_DELAY = 100  # cycles from the end of a frame in which its interrupt is looked for
AFTER_INTERRUPT = 3000  # cycles of the main program that are seen after the handler


class Mistake(NamedTuple):
    """A confirmed mistake, to be reported when the real machine gets to `where`."""

    kind: FindingKind
    where: Location
    sp: int | None  # if only one caller is meant
    message: str
    mend: str
    notes: tuple[str, ...]
    group: Hashable
    is_note: bool = False


def sites_among(trace: Trace, which: NDArray[Any]) -> list[Site]:
    """The different instructions at some indices or under a mask. `np.unique` is slower."""
    numbers = np.flatnonzero(np.bincount(trace.site[which])).tolist()
    return [trace.sites[number] for number in numbers if number != INTERRUPT]


class Knowledge:
    """What the handler has been seen to do, and which suspects have been tried."""

    def __init__(self) -> None:
        self.reads, self.writes = np.zeros(0x10001, bool), np.zeros(0x10001, bool)
        self.words: set[int] = set()  # addresses that it uses as words
        self.users: dict[tuple[str, int], Location] = {}  # by "reads" or "writes", and address
        self.choosers: dict[str, Location] = {}  # by the name of a chip's setting
        self.code: set[Location] = set()
        self.waits: set[int] = set()  # addresses of the loops that wait for it
        self.tries: dict[Hashable, int] = {}

    def learn(self, sample: "Sample", visit: Visit) -> None:
        trace, span = sample.trace, slice(visit.start, visit.stop)
        pagings = [visit.start, *(at for at in trace.pagings if visit.start < at < visit.stop)]
        is_ram = np.any([[chip == "ram" for chip, _ in trace.layout(at)] for at in pagings], axis=0)
        sides = ("reads", trace.load, self.reads), ("writes", trace.store, self.writes)
        for verb, addresses, known in sides:
            used = addresses[span]
            is_local = (used >= trace.sp[span]) & (used < visit.entry.sp)
            at = np.flatnonzero((used >= 0) & ~is_local)
            at = at[~known[used[at]] & is_ram[used[at] >> 13]]
            for index in (at + visit.start).tolist():
                address, width = int(addresses[index]), int(trace.width[index])
                if trace.layout(index)[address >> 13][0] != "ram":
                    continue
                known[address : address + width] = True
                for byte in range(address, address + width):
                    self.users.setdefault((verb, byte), trace.where(index))
                if width == 2:
                    self.words.add(address)


class Sample:
    """The rest of a frame, and the interrupt that ends it, as the twin has run them."""

    def __init__(
        self,
        twin: Twin,
        known: Knowledge,
        start: State,
        inside: Interruption | None,
        was_waiting: bool,
    ) -> None:
        self.twin, self.known, self.places = twin, known, twin.places
        self._start, self._was_waiting = start, was_waiting
        self._on_trial: Hashable = None
        twin.load(start)
        self.trace = trace = twin.record(self._run_ahead, inside)
        for visit in trace.visits:
            known.learn(self, visit)
        self.waits = [trace.wait_before(visit.start, known.writes) for visit in trace.visits]
        for loop in self.waits:
            known.waits |= loop

    def _run_ahead(self) -> None:
        twin, entries = self.twin, list[Interruption]()
        twin.run(twin.vdp.beam.end)
        with twin.cpu.on_interrupt.subscribe(lambda: entries.append(entry_of(twin.board))):
            twin.run(twin.cpu.time + LONGEST_DELAY)
        if entries and twin.cpu.sp < entries[0].sp and not self._is_back(entries[0]):
            twin.finish(entries[0], FRAME // 2)
        twin.run(twin.cpu.time + AFTER_INTERRUPT)

    def _is_back(self, entry: Interruption) -> bool:
        pushed = self.twin.cpu.memory[entry.sp - 2 : entry.sp]
        return int.from_bytes(pushed, "little") != entry.pc

    def is_exposed(self, index: int) -> bool:
        """Whether an interrupt can come here in play.

        It cannot in code that starts when one interrupt ends a wait, and is done before the next.
        """
        trace, pc = self.trace, int(self.trace.pc[index])
        count = sum(visit.start <= index for visit in trace.visits)
        after_wait = self._was_waiting
        if count and trace.visits[count - 1].start:
            after_wait = bool(self.waits[count - 1])
        if not after_wait or (pc in self.known.waits and trace.cycle[index] > self._settled(count)):
            return True
        if count == len(trace.visits) or self.waits[count]:
            return False
        return bool(trace.cycle[trace.visits[count].start] - trace.cycle[index] < FRAME // 2)

    def _settled(self, count: int) -> int:
        """A loop that is still going round at this cycle was not ended by the last interrupt."""
        trace = self.trace
        return int(trace.cycle[trace.visits[count - 1].stop - 1]) if count else -1

    def is_new(self, what: Hashable, index: int, point: int) -> bool:
        """Whether a suspect is worth a trial, which is then counted."""
        key = what, self.trace.where(index), self.users_line(index), self.is_exposed(point)
        self._on_trial = key
        tries = self.known.tries[key] = self.known.tries.get(key, 0) + 1
        return tries <= (MOST_TRIES if key[-1] else 1)

    def go_to(self, index: int) -> None:
        """Put the twin just before an instruction."""
        self.twin.load(self._start)
        self.twin.run(int(self.trace.cycle[index]))

    def users_line(self, index: int, trace: Trace | None = None) -> Location:
        """The instruction, or if that is in the BIOS or the library, the user's call of it."""
        trace = trace or self.trace
        is_users = self.places.is_users
        if is_users(trace.where(index)):
            return trace.where(index)
        first = max(0, index - LONGEST_CALL)
        same_side = np.flatnonzero(trace.is_main[first:index] == trace.is_main[index]) + first
        for earlier in reversed(trace.first_at_each_site(same_side)):
            if trace.sp[earlier] >= trace.sp[index] and is_users(trace.where(earlier)):
                return trace.where(earlier)
        return trace.where(index)

    def handler_at(self, where: Location) -> str:
        whose = "the BIOS's handler" if where.chip == "bios" else "the handler"
        return f"{whose}, at {self.places.describe(where)},"

    def race(
        self, index: int, point: int, message: str, mend: str, other_side: str, group: Hashable
    ) -> Mistake:
        """A race that shows at one instruction if the interrupt comes before another."""
        trace, is_exposed = self.trace, self.is_exposed(point)
        self.known.tries[self._on_trial] = MOST_TRIES  # once is enough
        place = self.places.describe(trace.where(point))
        notes = [other_side, f"confirmed by delivering an interrupt just before {place}"]
        if not is_exposed:
            notes.append("today this runs between two interrupts; it fails once a frame is missed")
        sp = int(trace.sp[index])
        where = trace.where(index)
        return Mistake(
            INTERRUPT_RACE, where, sp, message, mend, tuple(notes), group, not is_exposed
        )
