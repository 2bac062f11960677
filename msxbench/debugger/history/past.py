"""Looking into the past by running it again, on a second machine that nobody else sees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from msxbench.analysis.kinds import SAVE_SP
from msxbench.debugger.history.keyframes import History, Keyframe
from msxbench.debugger.history.playhead import Playhead
from msxbench.errors import MsxbenchError
from msxbench.hardware.cpu.processor import Cpu
from msxbench.hardware.cpu.registers import Registers
from msxbench.isa import Instruction
from msxbench.msx.timing import FRAME_CYCLES
from msxbench.program import Location
from msxbench.runtime.system import Setup, System

if TYPE_CHECKING:
    from msxbench.analysis.executed import Executed

NEAR = 2 * FRAME_CYCLES[50]  # cycles that are quick to trace


def load_since(cpu: Cpu, time: int, waited: int) -> float:
    """The share of the cycles since it had these two counts in which it was not waiting."""
    return max(1 - (cpu.waited - waited) / (cpu.time - time), 0)


class PastStep(NamedTuple):
    """An instruction that was run, with the registers as it began."""

    cycle: int
    where: Location
    instruction: Instruction
    registers: Registers[int]
    in_program: bool  # false only for a step that is surely part of the BIOS's start-up


class RecordedStretch(NamedTuple):
    """Every instruction from one cycle to another, in one version of history."""

    executed: Executed
    start: int
    stop: int
    version: int
    in_program: bool

    def last_before(self, cycle: int) -> PastStep | None:
        from msxbench.analysis.sites import INTERRUPT

        executed = self.executed
        index = int(executed.cycle.searchsorted(cycle)) - 1
        while index >= 0 and executed.site[index] == INTERRUPT:
            index -= 1
        if index < 0:
            return None
        registers = Registers[int](executed.registers(slice(index, index + 1)).snapshots()[0])
        where, instruction = executed.sites[executed.site[index]]
        return PastStep(int(executed.cycle[index]), where, instruction, registers, self.in_program)


class Past(Playhead):
    def __init__(self, setup: Setup, history: History) -> None:
        super().__init__(System(setup), history)
        self.board = self.system.board
        self._trace: RecordedStretch | None = None

    def frames(self, frames: Iterable[int]) -> Iterator[tuple[int, float]]:
        """Run each of some frames, and stand at its end: with the share in which the CPU worked."""
        cpu, ended = self.cpu, None
        for frame in frames:
            if frame != ended:
                self.seek(frame)
            start, waited, ended = cpu.time, cpu.waited, frame + 1
            self.run(ended)
            yield frame, load_since(cpu, start, waited)

    def stretches(self, before: int) -> Iterator[tuple[Keyframe, int]]:
        """History up to a cycle, as keyframes and end cycles; the latest and shortest first."""
        history = self.history
        if before - history.latest(before - 1).cycle > NEAR:
            self.seek(cycle=before)
        for keyframe in history.before(before):
            yield keyframe, before
            before = keyframe.cycle

    def run_stretch(self, end: int) -> None:
        """An edit at the end is left out, so that it can be told from what the program did."""
        with suppress(MsxbenchError):  # history ends where the program went wrong
            self.run(cycle=end, last_edit=False)

    def step_before(self, cycle: int) -> PastStep | None:
        """The last instruction that began before a cycle."""
        while cycle > self.history.first.cycle:
            trace, version = self._trace, self.history.version
            if not (trace and trace.version == version and trace.start < cycle <= trace.stop):
                trace = self._trace = self._record(cycle)
            if step := trace.last_before(cycle):
                return step
            cycle = trace.start
        return None

    def last_saving_of_sp(self, cycle: int, sp: int, distance: int) -> int | None:
        """When, shortly before a cycle, SP was last stored while it was far from `sp`."""
        earliest = max(cycle - NEAR, self.history.first.cycle)
        while cycle > earliest:
            trace = self._record(cycle)
            executed, cycle = trace.executed, trace.start
            is_far = abs(executed["sp"].astype(int) - sp) > distance
            if len(found := executed.cycle[is_far & (executed.kind == SAVE_SP)]):
                return int(found[-1])
        return None

    def _record(self, end: int) -> RecordedStretch:
        from msxbench.analysis.executed import Recording  # playing needs no numpy

        keyframe, _ = next(self.stretches(end))
        self.load(keyframe)
        with Recording(self.board) as recording:
            self.run_stretch(end)
            executed = recording.take()
        version = self.history.version
        return RecordedStretch(executed, keyframe.cycle, end, version, self.system.started)
