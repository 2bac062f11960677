"""Loops that move bytes, to or from the VDP or within memory, done many iterations at a time.

A shortcut stops at least one whole iteration before the loop's end and before the next event. The
core runs that one, which leaves A, the flags and the hidden registers as plain running would.
"""

from msxbench.hardware.cpu.core import (
    BC,
    BREAK,
    DE,
    HALF_REGISTERS,
    HL,
    PREFIX,
    READ,
    WORD_REGISTERS,
    WZ,
)
from msxbench.hardware.device import Pointer8, Pointer16
from msxbench.hardware.memory.banks import BANK_MASK, PLAIN_RAM, WATCH_EXECUTE, WATCH_READ
from msxbench.hardware.shortcuts.loops import PortLoop
from msxbench.hardware.shortcuts.table import TrapTable
from msxbench.hardware.video.commands import CLR, SX
from msxbench.hardware.video.v9938 import V9938
from msxbench.msx.ports import VDP_DATA, VDP_INDIRECT

ACCESSES_WORTH = 8  # a shortcut costs about as much as this many calls to a port's handler
COPIES_WORTH = 96  # or as much as the core takes to copy this many bytes
# What a trap has saved, in shortcuts. At zero it dozes, as its loop is too short to be worth it.
FIRST_PATIENCE, MOST_PATIENCE = 6, 60
LDIR_CYCLES = 23
_IS_READ = bytes(bool(mark & READ) for mark in range(256))


def _steps(loop: PortLoop, registers: dict[str, int]) -> list[tuple[int, int]]:
    """The index of each of these registers that an iteration changes, and what it gains."""
    return [(registers[name], step) for name, step in loop.steps.items() if name in registers]


class Shortcut:
    """The trap at the start of a loop."""

    def __init__(self, traps: TrapTable, address: int, code: bytes) -> None:
        self._traps, self._cpu, self._address, self._code = traps, traps.cpu, address, code
        core = traps.cpu.core
        self._state: Pointer8 = core.state
        self._words: Pointer16 = core.words
        self._memory = core.memory
        self._patience = FIRST_PATIENCE
        self._checked = -1  # `traps.version` when the loop was last found to be in order
        bank = traps.slots.windows[address >> 13]
        self._is_fixed: bool = (
            isinstance(bank.data, bytes) and (address & BANK_MASK) + len(code) <= BANK_MASK
        )

    def _is_in_order(self, address: int) -> bool:
        """Whether it is still this code at this address, with nobody watching it."""
        if address != self._address:
            return False
        if self._checked == self._traps.version:
            return True
        stop = address + len(self._code)
        if not self._code.startswith(self._memory[address:stop]):
            return False
        if self._traps.has_marks(address, stop, WATCH_EXECUTE | WATCH_READ):
            return False
        if self._is_fixed:
            self._checked = self._traps.version
        return True

    def _may_run(self, address: int, count: int) -> bool:
        if count < 1 or self._state[PREFIX] or not self._traps.bulk.on:
            return False
        return self._is_in_order(address)

    def _earn(self, address: int, saved: int) -> None:
        self._patience = max(0, min(self._patience + saved - 1, MOST_PATIENCE))
        if not self._patience:
            self._traps.suspend(address, self._traps.dozing)

    def _decline(self, address: int, deadline: int, is_last: bool = False) -> bool:
        """Run a slice with the trap lifted, or it would stop every iteration of the loop."""
        traps = self._traps
        self._earn(address, 0)
        if is_last or not self._patience or not self._is_in_order(address):
            return False
        traps.marks[address] &= ~BREAK
        try:
            self._cpu.slice_to(deadline)
        finally:
            traps.slots.refresh_mark(address)
        return True

    def _unwatched(self, start: int, count: int) -> int:
        """How many of `count` bytes from `start` on can be read without anyone noticing."""
        count = min(count, 0x10000 - start)
        if self._traps.reads_watched or self._traps.slots.has_registers(start, start + count):
            marks = self._traps.marks[start : start + count].tobytes()
            return (marks.translate(_IS_READ) + b"\1").index(1)
        return count

    def _is_plain_ram(self, start: int, count: int) -> bool:
        stop = start + count
        return stop <= 0x10000 and PLAIN_RAM.startswith(self._traps.marks[start:stop])


class Transfer(Shortcut):
    """A loop that moves bytes through the VDP's data port, or to its command registers."""

    def __init__(self, traps: TrapTable, address: int, loop: PortLoop) -> None:
        super().__init__(traps, address, loop.code)
        self._cycles, self._m1, self._access_at = loop.cycles, loop.m1, loop.access_at
        self._repeats, self._constant = loop.repeats, loop.constant
        self._port, self._reads_port = loop.port, loop.reads_port
        # Each register is an index into the core's words or bytes, or -1 if there is none.
        self._wide_counter: int = WORD_REGISTERS.get(loop.counter, -1)
        self._counter: int = HALF_REGISTERS.get(loop.counter or "b", -1)
        self._pointer: int = WORD_REGISTERS.get(loop.pointer, -1)
        self._register: int = HALF_REGISTERS.get(loop.register, -1)
        self._port_register: int = HALF_REGISTERS.get(loop.port_register, -1)
        self._word_steps = _steps(loop, WORD_REGISTERS)
        self._byte_steps = _steps(loop, HALF_REGISTERS)

    def run(self, address: int, deadline: int) -> bool:
        traps, cpu, state, words = self._traps, self._cpu, self._state, self._words
        if self._repeats:
            count = self._repeats - 1
        elif self._wide_counter >= 0:
            count = words[self._wide_counter] - 1 & 0xFFFF
        else:
            count = state[self._counter] - 1 & 0xFF
        count = min(count, (deadline - cpu.time) // self._cycles - 1)
        if not self._may_run(address, count):
            return self._decline(address, deadline, is_last=count < 1)
        port = state[self._port_register] if self._port_register >= 0 else self._port
        first = cpu.time + self._access_at
        if self._reads_port:
            count = self._receive(port, count, first)
        elif port in traps.ports.outputs.watched:
            count = 0
        elif self._pointer < 0:
            value = state[self._register] if self._register >= 0 else self._constant
            count = self._send(port, bytes([value]) * count, first)
        else:
            start = words[self._pointer]
            count = self._unwatched(start, count)
            count = self._send(port, bytes(self._memory[start : start + count]), first)
        if not count:
            return self._decline(address, deadline)
        for index, step in self._word_steps:
            words[index] = words[index] + step * count & 0xFFFF
        for index, step in self._byte_steps:
            state[index] = state[index] + step * count & 0xFF
        cpu.skip(count * self._cycles, count * self._m1)
        cpu.disturbances += 1
        self._earn(address, count // ACCESSES_WORTH)
        return False

    def _send(self, port: int, data: bytes, first: int) -> int:
        traps, vdp, step = self._traps, self._traps.vdp, self._cycles
        if port == VDP_DATA and data:
            for callback in traps.on_block.callbacks:
                callback(first, step, len(data))
            vdp.write_block(data, first, step)
            return len(data)
        if port == VDP_INDIRECT and isinstance(vdp, V9938):
            # The other registers can move the next event, so the block must stay among these.
            pointer = vdp.registers[17]
            stays = pointer & 0x80 or pointer + len(data) < 64
            # An observer of commands may stop the CPU, which must then be at the very instruction.
            is_observed = bool(vdp.on_command.callbacks) and pointer != 0x80 | CLR
            if pointer & 0x3F >= SX and stays and not is_observed:
                vdp.write_indirect_block(data, first, step)
                return len(data)
        return 0

    def _receive(self, port: int, count: int, first: int) -> int:
        traps, start, step = self._traps, self._words[HL], self._cycles
        if port != VDP_DATA or port in traps.ports.inputs.watched:
            return 0
        if not self._is_plain_ram(start, count):
            return 0
        for callback in traps.on_block.callbacks:
            callback(first, step, count)
        self._memory[start : start + count] = traps.vdp.read_block(count, first, step)
        return count


class Copy(Shortcut):
    """An `ldir`."""

    def run(self, address: int, deadline: int) -> bool:
        cpu, memory, words = self._cpu, self._memory, self._words
        source, target = words[HL], words[DE]
        count = min(words[BC] - 1 & 0xFFFF, (deadline - cpu.time) // LDIR_CYCLES - 1)
        if not self._may_run(address, count) or not self._is_plain_ram(target, count):
            return self._decline(address, deadline, is_last=words[BC] == 1)
        count = self._unwatched(source, count)
        if not count:
            return self._decline(address, deadline)
        if source < target < source + count:  # it reads what it wrote, which repeats the start
            pattern = memory[source:target].tobytes()
            memory[target : target + count] = (pattern * (count // len(pattern) + 1))[:count]
        else:
            memory[target : target + count] = memory[source : source + count]
        words[HL], words[DE] = source + count & 0xFFFF, target + count & 0xFFFF
        words[BC] = words[BC] - count & 0xFFFF
        words[WZ] = address + 1  # as a loop that repeats leaves it, and the last does not
        cpu.skip(count * LDIR_CYCLES, 2 * count)
        self._earn(address, count // COPIES_WORTH)
        return False
