"""Running a call or a stretch of play again, on a twin that no test or watch can see."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msxbench.errors import MsxbenchError
from msxbench.hardware.device import State
from msxbench.isa import Instruction, decode
from msxbench.msx.memory import word_at
from msxbench.program import Location
from msxbench.replay import Replay
from msxbench.runtime.backtrace import Backtrace, CallTracker
from msxbench.runtime.backtrace.tracker import ReturnAddress
from msxbench.runtime.calls.caller import RETURN, Caller
from msxbench.runtime.calls.standins import stand_ins
from msxbench.runtime.memory import Memory, Settled
from msxbench.runtime.system import System
from msxbench.runtime.tape import Answers


class Call(NamedTuple):
    """A call, from its first instruction: the system then, with `entry` as its registers."""

    routine: str | int
    saved: State
    entry: bytes
    memory: Settled | None
    max_cycles: int
    interrupts: bool
    answers: Answers


class TracedStep(NamedTuple):
    """One instruction, with the CPU before and after it."""

    where: Location
    instruction: Instruction | None  # None for an interrupt or a stand-in
    calls: ReturnAddress | None  # those that led to it
    before: bytes
    after: bytes
    sp: int
    next_sp: int
    next_pc: int


class Rerun:
    def __init__(self, original: System) -> None:
        self.system = system = System(original.setup)
        self.stand_ins = stand_ins(original)
        for stand_in in self.stand_ins:
            stand_in.install_in_copy(system)
        self.caller = Caller(system)

    def backtrace(self, step: TracedStep) -> Backtrace:
        return CallTracker(self.system.places).backtrace(step.where, step.calls)

    def load(self, saved: State, answers: Answers) -> None:
        self.system.load(saved)
        self.system.tape.play(answers)

    def begin(self, call: Call) -> None:
        cpu = self.system.board.cpu
        self.load(call.saved, call.answers)
        cpu.rewind(call.entry, cpu.time)
        for start, data in (call.memory or {}).items():
            Memory(self.system).write(start, data)
        self.caller.expect_return()

    def finish(self, call: Call) -> int:
        """Run a call that has begun to its end, and return its cycles."""
        cpu = self.system.board.cpu
        start = cpu.time
        self.caller.finish(call.routine, start + call.max_cycles, call.interrupts)
        return cpu.time - start

    def steps_of(self, call: Call, most_cycles: int) -> Iterator[TracedStep]:
        self.begin(call)
        until = self.system.board.cpu.time + min(call.max_cycles, most_cycles)
        for step in self.steps(until, call.interrupts):
            yield step
            if step.next_pc == RETURN:
                return

    def steps(
        self, until: int, interrupts: bool = True, keys: Replay | None = None
    ) -> Iterator[TracedStep]:
        """Run singly up to cycle `until`, or until the program fails."""
        board, places = self.system.board, self.system.places
        cpu, vdp, tracker = board.cpu, board.vdp, CallTracker(places)
        replaced = {stand_in.address for stand_in in self.stand_ins}
        cpu.listening = interrupts
        with suppress(MsxbenchError):
            while cpu.time < until:
                is_interrupted = interrupts and vdp.irq and cpu.accepts_interrupt
                if cpu.halted and not is_interrupted:
                    cpu.run(cpu.time + 1 if cpu.interrupt_delayed else min(vdp.next_event, until))
                    continue
                pc, sp, before, time = cpu.pc, cpu.sp, cpu.snapshot(), cpu.time
                where, calls, instruction = places.locate(pc), tracker.innermost, None
                if not is_interrupted and pc not in replaced:
                    instruction = decode(board.slots.peek_block(pc, pc + 4), pc)
                self.system.run(cycle=time + 1, keys=keys)
                if cpu.time > time:
                    top = word_at(cpu.memory, cpu.sp)
                    tracker.follow(where, instruction, sp, cpu.sp, top)
                    yield TracedStep(
                        where, instruction, calls, before, cpu.snapshot(), sp, cpu.sp, cpu.pc
                    )
