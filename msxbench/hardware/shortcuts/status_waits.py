"""Skipping a loop that waits for the V9938: for a command to end, or for the beam."""

from msxbench.hardware.cpu.registers import as_bits
from msxbench.hardware.device import Bits, Pointer8, Pointer16
from msxbench.hardware.memory.banks import PLAIN_RAM, WATCH_EXECUTE, WATCH_READ, WATCH_WRITE
from msxbench.hardware.shortcuts.status_loops import StatusLoop, StatusLoopFinder
from msxbench.hardware.shortcuts.table import TrapTable
from msxbench.hardware.video.beam import HORIZONTAL_RETRACE
from msxbench.msx.ports import VDP_CONTROL

_WATCHED = WATCH_EXECUTE | WATCH_READ | WATCH_WRITE
_SHORTEST = 150  # cycles: a wait too short to look into
# A trap is weighed in iterations: a visit costs about two, and one that stops paying is removed.
_VISIT, _FIRST_CREDIT, _MOST_CREDIT = 2, 60, 600
_MOST_TRIES = 3  # at finding a loop, as the registers that it uses have other values


def is_status_read(memory: memoryview, address: int) -> bool:
    """Whether `in a,(99h)` or `in r,(c)` is here. Too many places are asked to decode each."""
    first, second = memory[address], memory[address + 1 & 0xFFFF]
    return (first, second) == (0xDB, VDP_CONTROL) or (first == 0xED and second & 0xC7 == 0x40)


class _KnownLoop:
    """What `StatusLoop` says, in a form that is quick to look at."""

    def __init__(self, loop: StatusLoop) -> None:
        self.inputs: Bits = loop.inputs
        self.starts = loop.starts
        self.cycles: int = loop.iteration.cycles
        self.m1: int = loop.iteration.m1
        self.has_interrupts: bool = loop.iteration.has_interrupts
        self.ignores_retrace: bool = loop.ignores_retrace
        self.settling: int = loop.settling
        self.read: list[tuple[int, int, bytes]] = _spans(loop.read)
        self.written: list[int] = list(loop.written)


class StatusWait:
    """The trap on one read of the status port. It keeps what it knows when it is removed.

    A situation is a number made of the address, SP, the word on the stack, and S#2.
    """

    def __init__(self, traps: TrapTable, finder: StatusLoopFinder) -> None:
        self._traps, self._finder = traps, finder
        self._sp: Pointer16 = traps.cpu.view("sp")
        self._memory: Pointer8 = traps.memory
        self._credit = self._last_visit = 0
        self._unknown = -1  # the last situation that was not looked into
        self._skipped_to = self._settled_at = 0  # the iterations that must follow the last skip
        self._known: dict[int, list[_KnownLoop] | None] = {}  # None where there is no such loop

    def place(self, address: int) -> None:
        self._credit = _FIRST_CREDIT
        self._traps.place(address, self.run)

    def run(self, address: int, deadline: int) -> bool:
        traps = self._traps
        if self._skipped_to <= traps.cpu.time < self._settled_at:
            return False
        skipped = self._skip(address, deadline) if traps.vdp.registers[15] == 2 else 0
        self._last_visit = traps.cpu.time
        self._credit = min(self._credit + skipped - _VISIT, _MOST_CREDIT)
        if self._credit < 0:
            traps.remove(address)
        return False

    def _skip(self, address: int, deadline: int) -> int:
        """Returns how many iterations it has skipped."""
        traps = self._traps
        cpu, vdp, memory, sp = traps.cpu, traps.vdp, self._memory, self._sp[0]
        if sp == 0xFFFF or not traps.skip_waits.on:
            return 0
        until = vdp.steady_until(VDP_CONTROL, 0xFF ^ HORIZONTAL_RETRACE)
        if until - cpu.time < _SHORTEST:
            return 0
        situation = (address << 16 | sp) << 24 | memory[sp + 1] << 16 | memory[sp] << 8
        situation |= vdp.peek_status(2)
        loop = self._find(situation)
        if loop is None:
            return 0
        if not loop.ignores_retrace:
            until = vdp.steady_until(VDP_CONTROL)
        until = min(until, deadline)
        count = (until - cpu.time) // loop.cycles - loop.settling
        if count <= 0 or (vdp.irq and loop.has_interrupts):
            return 0
        if cpu.tracing.is_on and cpu.time - self._last_visit != loop.cycles:
            return 0  # an observer takes the skipped iterations to be like the one that it saw last
        ports = traps.ports
        if VDP_CONTROL in ports.inputs.watched or VDP_CONTROL in ports.outputs.watched:
            return 0
        for start, stop, data in loop.read:
            if not data.startswith(traps.memory[start:stop]):
                del self._known[situation]
                return 0
            if traps.has_marks(start, stop, _WATCHED):
                return 0
        for place in loop.written:
            if traps.marks[place] != PLAIN_RAM[0]:
                return 0
        cpu.skip(count * loop.cycles, count * loop.m1)
        self._skipped_to, self._settled_at = cpu.time, until + loop.cycles
        cpu.waited += count * loop.cycles
        cpu.disturbances += 1
        if self._credit <= _FIRST_CREDIT:
            traps.found_wait = True
        return count

    def _find(self, situation: int) -> _KnownLoop | None:
        known = self._known.get(situation, [])
        if known is None:
            return None
        cpu = self._traps.cpu
        registers: Bits = as_bits(cpu.state)
        loop: _KnownLoop
        for loop in known:
            if registers & loop.inputs in loop.starts:
                return loop
        if len(known) == _MOST_TRIES or cpu.after_prefix:
            return None
        if situation != self._unknown:  # most are the way out of a loop, and do not come twice
            self._unknown = situation
            return None
        new = self._finder.find(situation & 0xFF)
        if len(self._known) > 1024:
            self._known.clear()
        if new is None:
            self._known[situation] = None
            return None
        found = _KnownLoop(new)
        self._known[situation] = [*known, found]
        if new.ignores_retrace:
            self._known.setdefault(situation ^ HORIZONTAL_RETRACE, [found])
        return found


def _spans(contents: dict[int, int]) -> list[tuple[int, int, bytes]]:
    """The bytes in runs of neighbours, each with its start and stop."""
    spans: list[tuple[int, int, bytes]] = []
    for address in sorted(contents):
        start, data = address, b""
        if spans and spans[-1][1] == address:
            start, _, data = spans.pop()
        spans.append((start, address + 1, data + bytes([contents[address]])))
    return spans
