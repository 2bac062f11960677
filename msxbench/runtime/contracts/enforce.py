"""`Machine.call` and `Machine.routine` with contracts on."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from msxbench.errors import MsxbenchError
from msxbench.hardware.cpu.registers import SNAPSHOT_SIZE
from msxbench.runtime.calls.caller import Caller, Result
from msxbench.runtime.calls.rerun import Call
from msxbench.runtime.calls.routine import Routine
from msxbench.runtime.calls.standins import stand_ins
from msxbench.runtime.contracts.bits import mask_of
from msxbench.runtime.contracts.judge import Ending, Judge
from msxbench.runtime.contracts.proof import Verdict
from msxbench.runtime.contracts.terms import Terms, terms_of
from msxbench.runtime.memory import Pokes, Settled, Writes
from msxbench.runtime.system import System

if TYPE_CHECKING:
    from msxbench.runtime.calls.sweep import Sweep

MOST_JUDGES = 64  # each has a machine of its own
FEW_CALLS = 256  # a sweep of no more is checked call by call


class Enforcer:
    """Takes over each call on a machine at its first instruction, unless it cannot go wrong."""

    def __init__(self, caller: Caller) -> None:
        self._caller, self._system = caller, caller.system
        self._windows = caller.system.board.slots.windows
        self._judges: dict[tuple[object, ...], Judge | None] = {}

    def __call__(
        self, routine: str | int, registers: Mapping[str, Any], max_cycles: int, interrupts: bool
    ) -> bool:
        system = self._system
        key = (routine, interrupts, *self._windows, *system.on_copy.callbacks)
        if key not in self._judges:
            if len(self._judges) == MOST_JUDGES:
                self._judges.clear()
            terms = terms_of(system, routine, system.board.cpu.pc)
            is_safe = terms.verdict is Verdict.KEPT
            self._judges[key] = None if is_safe else Judge(system, terms, interrupts)
        if not (judge := self._judges[key]):
            return False
        cpu = system.board.cpu
        entry, start = judge.with_garbage(cpu.snapshot(), mask_of(registers)), cpu.time
        cpu.state[:] = entry
        system.tape.record()
        system.on_call.emit(routine, max_cycles, interrupts)
        answers = system.tape.recorded  # an observer may have begun the recording anew
        call = Call(routine, system.save(), entry, None, max_cycles, interrupts, answers)
        judge.check_ahead(call)
        try:
            self._caller.finish(routine, start + max_cycles, interrupts)
        except MsxbenchError:
            judge.check_failure(call)
            raise
        finally:
            system.tape.stop()
        judge.check(call, Ending.of(system, cpu.time - start))
        return True


def routine_with_contract(system: System, name: str | int, max_cycles: int) -> Routine:
    routine = Routine(system, name, max_cycles)
    terms = terms_of(routine.system, name, routine.system.board.cpu.pc)
    if terms.verdict is not Verdict.KEPT:
        routine = CheckedRoutine(system, name, max_cycles, terms)
    routine.remake = routine_with_contract
    return routine


class CheckedRoutine(Routine):
    def __init__(self, system: System, name: str | int, max_cycles: int, terms: Terms) -> None:
        super().__init__(system, name, max_cycles)
        self._judge = Judge(self.system, terms, False, self._attempt)
        self._given = 0  # by the sweep that is under way

    def __call__(self, *, memory: Pokes | None = None, **registers: Any) -> Result:
        if variant := self._variant_for(registers, memory):
            return self._call_variant(variant, registers, memory)
        entry = self._judge.with_garbage(self.entry_with(registers), mask_of(registers))
        return self._checked(entry, self.view.settle(memory))

    def _checked(self, entry: bytes, memory: Settled) -> Result:
        answers = self.system.tape.record()
        call = Call(self.name, self.saved, entry, memory, self.max_cycles, False, answers)
        try:
            self._judge.check_ahead(call)
            try:
                result = self._call_from(call)
            except MsxbenchError:
                self._judge.check_failure(call)
                raise
            self._judge.check(call, Ending.of(self.system, result.cycles, self.used_chips))
        finally:
            self.last = call
        return result

    def _call_from(self, call: Call) -> Result:
        usual = self.entry_state, self.max_cycles
        self.entry_state, self.max_cycles = call.entry, call.max_cycles
        try:
            return super().__call__(memory=call.memory)
        finally:
            self.entry_state, self.max_cycles = usual

    def _attempt(self, call: Call) -> Ending:
        self.system.tape.play(call.answers)
        cycles = self._call_from(call).cycles
        self.system.tape.require_end()
        return Ending.of(self.system, cycles, self.used_chips)

    def sweep(self, *, memory: Pokes | None = None, **registers: Any) -> "Sweep":
        self._given = mask_of(registers)
        return super().sweep(memory=memory, **registers)

    def run_all(
        self, memory: Settled, writes: Sequence[Writes], states: list[bytes], results: bytearray
    ) -> dict[int, int]:
        from msxbench.runtime.contracts.sweeps import run_twice

        def memory_of(number: int) -> Settled:
            return memory | dict(writes[number]) if writes else memory

        first, judge = len(results) // SNAPSHOT_SIZE, self._judge
        if len(states) > FEW_CALLS and not stand_ins(self.system):
            done = run_twice(judge, states, self._given, partial(super().run_all, memory, writes))
            for number, entry in done.to_check:
                try:
                    self._checked(entry, memory_of(number))
                except MsxbenchError:
                    results += bytes(number * SNAPSHOT_SIZE)  # tells the sweep whose fault it is
                    raise
            if done.error:
                raise done.error
            results += done.results
            return {first + number: cycles for number, cycles in done.long_calls.items()}
        cycles = {}
        for number, state in enumerate(states):
            result = self._checked(judge.with_garbage(state, self._given), memory_of(number))
            results += bytes(result)
            cycles[first + number] = result.cycles
        return cycles
