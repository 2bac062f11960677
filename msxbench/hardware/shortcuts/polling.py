"""Skipping loops that only wait.

This tests the live machine for what `cpu.waiting` describes, with each chip saying for how long its
status will stay as it is. Such iterations are skipped up to the next event. Nothing is assumed
about the loop's instructions, so it may call routines and use the stack.
"""

from collections.abc import Callable

from msxbench.hardware.cpu.waiting import COMPARED_BYTES
from msxbench.hardware.device import NEVER, Device, Pointer8
from msxbench.hardware.io.ports import PortListener
from msxbench.hardware.shortcuts.table import TrapTable

# How many iterations without a skip cost a loop its trap, at first and once it has been skipped.
FIRST_CREDIT, PROVEN_CREDIT = 6, 40
WORTHWHILE = 2000  # cycles that take the core as long as finding out that they can be skipped
MOST_WRITES = 64  # to ports, in one iteration


class Polling(PortListener):
    def __init__(self, traps: TrapTable) -> None:
        self._cpu, self._slots, self._ports = traps.cpu, traps.slots, traps.ports
        self._refresh: Pointer8 = traps.cpu.view("r")
        # The iteration under way: how it began, and what it has done on the I/O bus.
        self._start: object = None
        self._ram = b""  # empty unless the iteration before it seemed idle too
        self._time = self._r = 0
        self.steady_until = 0
        self._writes: list[int] = []
        self._last_writes: list[int] = []

    def next_iteration(self, deadline: int) -> int:
        """End one iteration and begin the next. Returns the cycles skipped between them."""
        cpu, ram = self._cpu, self._ram
        start = COMPARED_BYTES.unpack(cpu.state), cpu.disturbances, self._slots.changes
        period, count = cpu.time - self._time, 0
        if period > 0 and self._ports.listener is not None and start == self._start:
            count = (min(deadline, self.steady_until) - cpu.time) // period
        self._ram = b""
        if count > 0:  # only now is RAM worth copying and comparing
            first = self._slots.ram_start()
            # One that chooses a register may begin with another one chosen. Two alike do not.
            is_alike = self._writes == self._last_writes
            if ram and is_alike and ram.startswith(cpu.memory[first:0x10000]):
                cpu.skip(count * period, count * (self._refresh[0] - self._r))
                cpu.waited += count * period
                self._ports.listener = None
                return count * period
            self._ram = bytes(cpu.memory[first:0x10000])
        self._last_writes, self._writes = self._writes, []
        self._start, self._time, self._r = start, cpu.time, self._refresh[0]
        self.steady_until, self._ports.listener = NEVER, self
        return 0

    def before_read(self, port: int) -> None:
        ports = self._ports
        owner: Device | None = ports.owners.get(port)
        steady = NEVER if owner is None else owner.steady_until(port)
        if steady <= self._cpu.time or port in ports.inputs.watched:
            ports.listener = None
        self.steady_until = min(self.steady_until, steady)

    def before_write(self, port: int, value: int) -> None:
        ports = self._ports
        owner: Device | None = ports.owners.get(port)
        self._writes.append(port << 8 | value)
        is_idle = owner is not None and owner.only_selects(port, value)
        if not is_idle or port in ports.outputs.watched or len(self._writes) > MOST_WRITES:
            ports.listener = None


class PollingTrap:
    """For an address that may be in such a loop. It calls `remove` if it is not."""

    def __init__(self, traps: TrapTable, polling: Polling, remove: Callable[[int], None]) -> None:
        self._traps, self._polling, self._remove = traps, polling, remove
        self._credit, self._is_proven = FIRST_CREDIT, False
        self._skipped_to = self._wait_ends = 0  # between them lies the last iteration of a wait

    def run(self, address: int, deadline: int) -> bool:
        traps = self._traps
        if self._skipped_to <= traps.cpu.time < self._wait_ends:
            return False
        skipped = self._polling.next_iteration(deadline) if traps.skip_waits.on else 0
        if skipped >= WORTHWHILE:
            traps.found_wait |= not self._is_proven
            self._credit, self._is_proven = PROVEN_CREDIT, True
            self._skipped_to = traps.cpu.time
            self._wait_ends = min(deadline, self._polling.steady_until)
        else:
            self._credit -= 1
        if self._credit <= 0:
            traps.ports.listener = None
            self._remove(address)
        return skipped > 0
