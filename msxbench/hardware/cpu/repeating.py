"""Running one slice again and again from the same state: the inner loop of calls and sweeps."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msxbench.hardware.cpu.core import BREAKPOINT_HIT, PC, STATE_SIZE
from msxbench.hardware.cpu.processor import Cpu
from msxbench.hardware.cpu.tracing import Runner
from msxbench.hardware.device import Pointer16
from msxbench.hardware.memory.slots import Slots


class RegisterSetter:
    """`check` sees each new set of names, and `set_other` gets whatever `views` refuse."""

    def __init__(
        self,
        views: dict[str, memoryview],
        check: Callable[[tuple[str, ...]], None],
        set_other: Callable[[str, Any], None],
    ) -> None:
        self._views, self._check, self._set_other = views, check, set_other
        self._checked: set[tuple[str, ...]] = set()

    def set_all(self, registers: Mapping[str, Any]) -> bool:
        """Returns whether any value was text."""
        if len(registers) > 1 and tuple(registers) not in self._checked:
            self._check(tuple(registers))
            self._checked.add(tuple(registers))
        has_text = False
        for name, value in registers.items():
            try:
                self._views[name][0] = value  # a view refuses all but unsigned numbers that fit
            except (KeyError, ValueError, TypeError):
                self._set_other(name, value)
                has_text = has_text or isinstance(value, str)
        return has_text


class Repeater:
    """A slice has come to its end if it stops at the mark on the address `end`. If it has not,
    `finish` goes on with it, and returns the cycles of the whole call.

    Between calls only one stretch of RAM is put back, from `first` to before `stop`. That is
    enough for as long as `is_intact()`. After that, `reload` puts back the whole machine.
    """

    def __init__(
        self,
        cpu: Cpu,
        slots: Slots,
        setter: RegisterSetter,
        end: int,
        finish: Callable[[], int],
        reload: Callable[[], None],
    ) -> None:
        self._cpu, self._slots, self._setter, self._end = cpu, slots, setter, end
        self._finish, self._reload = finish, reload
        self._words: Pointer16 = cpu.core.words
        self._read_state = cpu.state.tobytes
        self.image: bytes = cpu.memory.tobytes()
        self._changes: int = slots.changes
        self.cover(cpu.sp, cpu.sp)

    def cover(self, first: int, stop: int) -> None:
        self.first, self.stop = first, stop
        self._stretch = self._cpu.memory[first:stop]
        self._read_stretch = self._stretch.tobytes
        self._is_widened = True

    def is_intact(self) -> bool:
        return self._slots.changes == self._changes

    def spoil(self) -> None:
        """More than the stretch has changed."""
        self._changes = -1

    def restart(self, state: bytes, registers: Mapping[str, Any]) -> bool:
        """Put everything back, and set some registers. Returns whether any value was text."""
        if not self.is_intact():
            self._reload()
            self._changes = self._slots.changes
        self._cpu.memory[self.first : self.stop] = self.image[self.first : self.stop]
        self._cpu.state[0:STATE_SIZE] = state
        return self._setter.set_all(registers)

    def call(self, tag: object) -> tuple[bytes, int, tuple[object, int, bytes]]:
        """Returns the state afterwards and the cycles; and behind `tag`, the address and the
        bytes of the memory that may differ from `image`. One call for all this is much quicker.
        """
        cpu = self._cpu
        cycles: int = self._run(cpu.run_core) or cpu.slice_cycles()
        if self.is_intact():
            return self._read_state(), cycles, (tag, self.first, self._read_stretch())
        return self._read_state(), cycles, (tag, 0, cpu.memory.tobytes())

    def repeat(self, run: Runner, states: Iterator[bytes], results: bytearray) -> int:
        """Run from each state, with the stretch put back as it is now, and add the state after it
        to `results`. It goes on for as long as putting that back is enough, and up to a call that
        one slice does not end. Returns the cycles of that one, or else 0.
        """
        state, stretch = self._cpu.state, self._stretch
        original, size = stretch.tobytes(), len(stretch)
        self._is_widened = False
        for start in states:
            stretch[0:size] = original
            state[0:STATE_SIZE] = start
            cycles = self._run(run)
            results += state
            if cycles or self._is_widened or self._slots.changes != self._changes:
                return cycles
        return 0

    def _run(self, run: Runner) -> int:
        """Returns 0 if the slice has come to its end."""
        try:
            events: int = run()
            if events == BREAKPOINT_HIT and self._words[PC] == self._end:
                return 0
            return self._finish()
        except BaseException:
            self.spoil()
            raise
