"""What a loop that only waits is, and finding one by running a copy of the CPU ahead.

A loop waits if one iteration leaves the registers and memory as it found them, and uses ports only
to choose and read a status. Then the next iteration does the same, until something else changes.
"""

import struct
from collections.abc import Callable
from typing import NamedTuple

from msxbench.hardware.cpu.core import HALTED, IFF1, PC, PREFIX, READ, WRITE, Core, R
from msxbench.hardware.cpu.processor import Cpu
from msxbench.hardware.cpu.registers import SNAPSHOT_SIZE, as_bits, as_snapshot
from msxbench.hardware.device import Bits, Pointer8, Pointer16
from msxbench.isa import Instruction, effects
from msxbench.msx.ports import SELECTING, VDP_CONTROL, VDP_DATA

LONGEST_ITERATION = 120  # steps
# What of a snapshot must be as it was: all but the core's tick counters and R.
COMPARED_BYTES = struct.Struct("14s 10x 12s x 7s")
COMPARED = as_bits(
    COMPARED_BYTES.pack(*COMPARED_BYTES.unpack(b"\xff" * SNAPSHOT_SIZE))
)  # as a mask


def is_work(instruction: Instruction) -> bool:
    """Whether it changes more than registers and the stack, so that a loop with it is no wait."""
    does = effects(instruction.form)
    port = instruction.values[0] if does.port == "n" else None
    if does.writes_port:
        return port not in SELECTING
    return does.store not in ("", "sp") or port == VDP_DATA


class Iteration(NamedTuple):
    """Once round a loop."""

    addresses: tuple[int, ...]  # of its instructions, in order
    cycles: int
    m1: int
    accesses: tuple[tuple[int, int | None], ...]  # each port, with the byte or None for a read
    has_interrupts: bool  # whether they are ever enabled


class Rehearsal:
    """A spare CPU with no chips. The VDP's status port reads `status`, and all others FFh."""

    def __init__(self, cpu: Cpu) -> None:
        self.status = 0
        self._real, self._core = cpu, Core()
        self._state: Pointer8 = self._core.state
        self._words: Pointer16 = self._core.words
        self._accesses: list[tuple[int, int | None]] = []
        self._callbacks = self._read_port, self._write_port
        self._core.connect_ports(*self._callbacks)

    def _read_port(self, port: int) -> int:
        self._accesses.append((port & 255, None))
        return self.status if port & 255 == VDP_CONTROL else 0xFF

    def _write_port(self, port: int, value: int) -> None:
        self._accesses.append((port & 255, value))

    def route_memory(self, read: Callable[[int], int], write: Callable[[int, int], None]) -> None:
        """Send every access to these, which the caller must keep alive."""
        self._core.connect_memory(read, write)
        self._core.marks[:] = bytes([READ | WRITE]) * 0x10000

    @property
    def registers(self) -> Bits:
        """The `COMPARED` bits of a snapshot."""
        return as_bits(self._core.state) & COMPARED

    def iterate(self, registers: Bits, alike: Bits, most_steps: int) -> Iteration | None:
        """Run from `registers` until PC and the bits in `alike` are back as they were."""
        core = self._core
        state, words, step = self._state, self._words, core.step
        core.state[:] = as_snapshot(registers)
        self._accesses.clear()
        start, addresses, has_interrupts = words[PC], [], False
        for _ in range(most_steps):
            if not state[PREFIX]:
                addresses.append(words[PC])
            step()
            if state[IFF1]:
                has_interrupts = True
            is_back = words[PC] == start and not state[HALTED]
            if is_back and self.registers & alike == registers & alike:
                cycles, accesses = core.ticks[0] + state[R], tuple(self._accesses)
                return Iteration(tuple(addresses), cycles, state[R], accesses, has_interrupts)
        return None

    def waiting_loop(self) -> Iteration | None:
        """The loop that the real CPU is in, if that waits as long as no key is down."""
        core, real, step = self._core, self._real, self._core.step
        core.state[:], core.memory[:] = real.state, real.memory
        self._accesses.clear()
        for _ in range(LONGEST_ITERATION):  # into the loop, past what it was doing before
            step()
        for access in self._accesses:
            if access[0] == VDP_DATA:
                return None
        memory = core.memory.tobytes()
        iteration = self.iterate(self.registers, COMPARED, LONGEST_ITERATION)
        if iteration is None or not memory.startswith(core.memory):
            return None
        return iteration if real.pc in iteration.addresses or real.after_prefix else None
