"""A routine as a pure function: every call starts from the same state, on a machine of its own.

Most routines finish within one slice and touch a few bytes of stack. So a call sets the registers,
runs the core once, and puts back the one stretch of RAM that any call has ever written. Whatever
else happens is noticed, and answered by loading the whole state.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from msxbench.hardware.cpu.registers import SNAPSHOT_SIZE
from msxbench.hardware.cpu.repeating import Repeater
from msxbench.msx.memory import BANK_SIZE
from msxbench.runtime.calls.caller import MAX_CYCLES, RETURN, Caller, Result
from msxbench.runtime.calls.paging import symbols_in
from msxbench.runtime.calls.rerun import Call
from msxbench.runtime.memory import Memory, Pokes, Settled, Writes
from msxbench.runtime.system import System

if TYPE_CHECKING:
    from msxbench.runtime.calls.sweep import Sweep

MOST_VARIANTS = 32  # each has a machine of its own
LONGEST_INSTRUCTION = 23  # T-states


class _MemoryAfter(Memory):
    """Memory as one call left it: the state that it started from, with a stretch laid over."""

    def __init__(self, system: System, image: bytes, start: int, written: bytes) -> None:
        super().__init__(system)
        self._image = image[:start] + written + image[start + len(written) :]

    def _peek(self, start: int, stop: int) -> bytes:
        return self._image[start:stop]

    def _write(self, start: int, data: bytes) -> None:
        raise TypeError("a result cannot be changed; pass memory={...} to the call")


class Routine:
    """A routine as a pure function, made by `Machine.routine` or given by a pytest fixture.

        divide = machine.routine("divide")
        assert divide(hl=100, c=7).hl == 14
        assert (divide.sweep(hl=range(1000), c=1).a == 0).all()

    Every call starts from the state that the machine had then, and leaves the machine untouched.
    """

    def __init__(self, system: System, name: str | int, max_cycles: int = MAX_CYCLES) -> None:
        self.name = name
        self.system = system = system.copy()
        self.max_cycles = max_cycles
        self.last: tuple[Mapping[str, Any], Settled | None] | Call | Routine | None = None
        self._caller = caller = Caller(system)
        board, cpu = system.board, system.board.cpu
        self._cpu, self._state = cpu, cpu.state
        if system.basic:
            system.prepare_call(name)
        address, bank = caller.target(name)
        if not system.started:
            system.start()
        if bank:
            caller.pager.page_in(address, bank)
        self.view = Memory(system)
        # Makes the same routine on a system that has other banks paged in.
        self.remake: Callable[[System, str | int, int], Routine] = Routine
        self._variants: dict[frozenset[tuple[int, int]], Routine] = {}
        self._registers_before = cpu.snapshot()
        caller.enter(address)

        self.saved = system.save()
        self._time, self._next_event = cpu.time, board.vdp.next_event
        cpu.limit_slice(min(self._next_event - self._time, max_cycles - LONGEST_INSTRUCTION))
        self.entry_state = cpu.snapshot()
        self._write_watch = board.watch.write(self._on_write)
        for bank in board.slots.windows:
            if bank.is_ram:
                self._write_watch.add("ram", bank.number * BANK_SIZE, BANK_SIZE)
        self._windows = list(board.slots.windows)
        self._repeater = Repeater(
            cpu, board.slots, caller.setter, RETURN, self._finish, partial(system.load, self.saved)
        )
        self._memory_after = partial(_MemoryAfter, system, self._repeater.image)
        board.ports.on_use.subscribe(self._repeater.spoil)

    def __repr__(self) -> str:
        return f"<Routine {self.name}>"

    @property
    def used_chips(self) -> bool:
        """Whether the last call may have changed more than RAM."""
        return not self._repeater.is_intact()

    def entry_with(self, registers: Mapping[str, Any]) -> bytes:
        self._state[:] = self.entry_state
        self._caller.setter.set_all(registers)
        return self._state.tobytes()

    def last_call(self) -> Call | None:
        if isinstance(self.last, Routine):
            return self.last.last_call()
        if self.last is None or isinstance(self.last, Call):
            return self.last
        registers, memory = self.last
        entry = self.entry_with(registers)
        return Call(self.name, self.saved, entry, memory, self.max_cycles, False, [])

    def _on_write(self, address: int, value: int) -> None:
        self._cover(address, address + 1)

    def _cover(self, start: int, stop: int) -> None:
        """Widen the stretch that is put back, and stop watching it."""
        start, stop = min(start, self._repeater.first), max(stop, self._repeater.stop)
        # By whole lines of 64 bytes, so that filling a buffer does not come here for each byte.
        start, stop = start & ~63, stop + 63 & ~63
        self._repeater.cover(start, stop)
        for window in range(start // BANK_SIZE, (stop - 1) // BANK_SIZE + 1):
            bank, base = self._windows[window], window * BANK_SIZE
            low, high = max(start, base), min(stop, base + BANK_SIZE)
            if bank.is_ram:
                self._write_watch.discard("ram", bank.number * BANK_SIZE + low - base, high - low)

    def _before_entry(self) -> System:
        """The system as it was before the routine was entered, to make another from."""
        self.system.load(self.saved)
        self._repeater.spoil()
        self._cpu.rewind(self._registers_before, self._time)
        return self.system

    def _variant_for(self, registers: Mapping[str, Any], memory: Pokes | None) -> "Routine | None":
        """This routine with the banks of the labels that it is given, unless they show already."""
        if not (symbols := symbols_in(registers, memory)):
            return None
        pager = self._caller.pager
        labels = pager.needs(symbols)
        if all(self._windows[label.address // BANK_SIZE] is label.bank for label in labels):
            return None
        key = frozenset((label.address // BANK_SIZE, label.bank.number) for label in labels)
        if key not in self._variants:
            if len(self._variants) == MOST_VARIANTS:
                del self._variants[next(iter(self._variants))]
            system = self._before_entry()
            pager.show(self._caller.need_of(self.name), labels)
            self._variants[key] = self.remake(system, self.name, self.max_cycles)
        return self._variants[key]

    def _call_variant(
        self, variant: "Routine", registers: Mapping[str, Any], memory: Pokes | None
    ) -> Result:
        try:
            return variant(memory=memory, **registers)
        finally:
            self.last = variant

    def _write(self, memory: Settled) -> None:
        for start, values in memory.items():
            if start < self._repeater.first or start + len(values) > self._repeater.stop:
                self._cover(start, start + len(values))
            self.view.store(start, values)

    def _finish(self) -> int:
        """Go on with a call that one slice did not end. Returns its cycles."""
        cpu = self._cpu
        cpu.settle()
        self._caller.finish(self.name, self._time + self.max_cycles)
        cycles = cpu.time - self._time
        if cpu.time >= self._next_event:
            self._repeater.spoil()
        after = self._state.tobytes()
        cpu.rewind(self.entry_state, self._time)
        self._state[:] = after
        return cycles

    def __call__(self, *, memory: Pokes | None = None, **registers: Any) -> Result:
        """Call it with registers and flags, such as `hl=256, carry=True` or `de="buffer"`.

        `memory={"lives": 3}` is written first. Raises `RunError` if the routine does not return,
        and `ContractError` if contracts are on and it breaks its own.
        """
        settled = None
        if self._repeater.restart(self.entry_state, registers) or memory:
            if variant := self._variant_for(registers, memory):
                return self._call_variant(variant, registers, memory)
            self._write(settled := self.view.settle(memory))
        self.last = registers, settled
        return Result(*self._repeater.call(self._memory_after))

    def sweep(self, *, memory: Pokes | None = None, **registers: Any) -> "Sweep":
        """Call it with every combination of the values, such as `a=range(256), b=[0, 1]`.

        The results are numpy arrays. They have an axis for each register that is given several
        values, and then one for each variable that `memory` gives a range.
        """
        from msxbench.runtime.calls.sweep import sweep  # numpy takes long to load

        if variant := self._variant_for(registers, memory):
            self.last = variant
            return variant.sweep(memory=memory, **registers)
        done = sweep(self, registers, memory or {})
        self.last = None
        return done

    def _writing_first(self, writes: Iterator[Writes]) -> Callable[[], int]:
        """In the place of the core's `run`, so that a sweep of registers alone pays nothing."""
        poke, run = self.system.board.slots.poke, self._cpu.run_core

        def write_and_run() -> int:
            for address, data in next(writes):
                poke(address, data)
            return run()

        return write_and_run

    def run_all(
        self, memory: Settled, writes: Sequence[Writes], states: list[bytes], results: bytearray
    ) -> dict[int, int]:
        """Call it from each state, and add the state after it to `results`. The cycles of a call
        are in its tick counter and R, or else in the dictionary, by the call's number.

        `writes` is empty, or has an item for each state. `memory` covers its addresses too.
        """
        run = self._writing_first(iter(writes)) if writes else self._cpu.run_core
        long_calls = {}
        starts, size = iter(states), len(results) + len(states) * SNAPSHOT_SIZE
        while len(results) < size:
            self._repeater.restart(self.entry_state, {})
            self._write(memory)
            if cycles := self._repeater.repeat(run, starts, results):
                long_calls[len(results) // SNAPSHOT_SIZE - 1] = cycles
        return long_calls
