"""What the sound generators share: time in ticks, registers over time, and frequency dividers."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from msxbench.hardware.sound.psg import Write

# A PSG tone can change once in 16 CPU cycles, so a signal sampled this often holds all of it.
TICK_CYCLES = 16
BLOCK_TICKS = 1 << 15

Signal = NDArray[np.float32]
Steps = NDArray[np.int32]
# A stretch of a divider's work: the total counted at its start, period, and length in ticks.
Stretch = tuple[int, int, int]

_RAMP = np.arange(BLOCK_TICKS, dtype=np.int32)


class Changes:
    """The values that a few neighbouring registers take on during one block."""

    def __init__(self, initial: bytes) -> None:
        self.values = [initial]
        self.written = [-1]  # which of the registers was written to give each value
        self.starts = [0]
        self.lengths: list[int] = []

    def __iter__(self) -> Iterator[tuple[bytes, int, int]]:
        return zip(self.values, self.written, self.lengths, strict=True)

    def at(self, tick: int) -> bytes:
        return self.values[bisect_right(self.starts, tick) - 1]

    def by_tick(self, table: Signal) -> Signal:
        """For one register: `table[value]` at each tick, or just once if it never changes."""
        looked_up = table[np.frombuffer(b"".join(self.values), np.uint8)]
        return looked_up.repeat(self.lengths) if len(looked_up) > 1 else looked_up


class RegisterLog:
    """A copy of a chip's registers that follows its log, block by block.

    Writing a register's own value again does nothing, unless it is one of `triggers`.
    """

    def __init__(self, registers: bytes, groups: Sequence[range], triggers: Iterable[int] = ()):
        self.registers = bytearray(registers)
        self._groups = groups
        self._triggers = frozenset(triggers)
        self._group_of = {register: group for group in groups for register in group}

    def advance(self, writes: Iterable[Write], start: int, ticks: int) -> dict[range, Changes]:
        """The history of each group over `ticks` ticks from cycle `start`."""
        registers = self.registers
        histories = {
            group: Changes(bytes(registers[group.start : group.stop])) for group in self._groups
        }
        for cycle, register, value in writes:
            if registers[register] == value and register not in self._triggers:
                continue
            registers[register] = value
            if group := self._group_of.get(register):
                history = histories[group]
                history.values.append(bytes(registers[group.start : group.stop]))
                history.written.append(register - group.start)
                tick = min((cycle - start) // TICK_CYCLES, ticks)
                history.starts.append(max(tick, history.starts[-1]))
        for history in histories.values():
            history.lengths = [end - at for at, end in pairwise([*history.starts, ticks])]
        return histories


class Divider:
    """Takes a step each time it has counted a period. It counts `stride` in each tick."""

    def __init__(self, wrap: int, stride: int = 1) -> None:
        self.steps = 0
        self.count = 0
        self._wrap = wrap
        self._stride = stride

    def run(self, period: int, ticks: int) -> Stretch:
        """Move on. Only a divider that can be heard has to `expand` what this returns."""
        # The chips count up, so a period that is shortened past the count ends at once.
        counted = self.steps % self._wrap * period + min(self.count, period - 1)
        self.steps, self.count = divmod(counted + ticks * self._stride, period)
        return counted, period, ticks

    def expand(self, stretches: Sequence[Stretch]) -> Steps:
        """The number of steps taken by each tick of the stretches, not yet wrapped."""
        parts = [
            (_RAMP[:ticks] * self._stride + counted) // period
            for counted, period, ticks in stretches
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
