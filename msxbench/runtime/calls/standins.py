"""Python functions that stand in for a routine or a port.

Contracts and failure reports run a call a second time. A test's functions must not notice that, so
their answers go on a tape, and the second run is answered from it.
"""

import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Self

from msxbench.errors import UnknownName, UsageError
from msxbench.hardware.cpu.registers import FLAGS, SIZES
from msxbench.hardware.events import Subscription
from msxbench.hardware.io.ports import Reader, Writer
from msxbench.runtime.calls.caller import Caller
from msxbench.runtime.memory import Memory, fitted
from msxbench.runtime.system import System

_Pokes = list[tuple[int, bytes]]


class StandIn(AbstractContextManager["StandIn"]):
    """What `Machine.replace` and `Machine.replace_port` return.

    It is in force until `remove()`, or to the end of its `with` block. A routine that is made
    from the machine meanwhile keeps it. It leaves the BIOS alone until the program has started.
    """

    address = -1  # of the routine that is replaced

    def install(self, system: System) -> Self:
        self._subscriptions = [*self(system), system.on_copy.subscribe(self)]
        return self

    def install_in_copy(self, system: System) -> None:
        """There it stays, even after `remove()`."""
        self(system)
        system.on_copy.subscribe(self)

    def __call__(self, system: System) -> list[Subscription]:
        raise NotImplementedError

    def remove(self) -> None:
        """Give the routine or port back to the machine. Doing so twice does no harm."""
        while self._subscriptions:
            self._subscriptions.pop().remove()

    def __exit__(self, *details: object) -> None:
        self.remove()


def stand_ins(system: System) -> tuple[StandIn, ...]:
    return tuple(one for one in system.on_copy.callbacks if isinstance(one, StandIn))


class _LoggedMemory(Memory):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.pokes: _Pokes = []

    def _write(self, start: int, data: bytes) -> None:
        super()._write(start, data)
        self.pokes.append((start, data))


class RoutineStandIn(StandIn):
    def __init__(self, system: System, routine: str | int, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise UsageError(f"a routine is replaced with a function, not with {function!r}")
        self._routine, self._function = routine, function
        self.address = system.places.address_of(routine)
        known = [*SIZES, *FLAGS, "memory"]
        self._names = []
        for name, parameter in inspect.signature(function).parameters.items():
            is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if parameter.default is parameter.empty and not is_variadic:
                if name not in known:
                    error = UnknownName("register", name)
                    error.hint = "; name each parameter after a register or flag, or 'memory'"
                    raise error
                self._names.append(name)

    def __call__(self, system: System) -> list[Subscription]:
        watch = system.board.watch.execute(partial(self._run, system, Caller(system)))
        system.places.watch_code(watch, self._routine)
        return [watch]

    def _run(self, system: System, caller: Caller, address: int) -> None:
        cpu, slots = system.board.cpu, system.board.slots
        # Of two stand-ins for one routine, the later is in force.
        latest = (other for other in reversed(stand_ins(system)) if other.address == address)
        if next(latest, None) is not self or not system.started or system.waiting:
            return
        if system.places.file_to_load(self._routine):
            return
        registers = cpu.registers
        arguments = {
            name: getattr(registers.flags if name in FLAGS else registers, name)
            for name in self._names
            if name != "memory"
        }
        question = (address, arguments)
        results, pokes = system.tape.answer(question, partial(self._ask, system, arguments))
        for start, data in pokes:
            slots.poke(start, data)
            slots.changes += 1  # so that a `Routine` puts this back too
        if caller.setter.set_all(results):
            caller.require_shown(results)
        cpu.leave_routine()

    def _ask(self, system: System, arguments: dict[str, Any]) -> tuple[Mapping[str, Any], _Pokes]:
        memory = _LoggedMemory(system)
        if "memory" in self._names:
            arguments = {**arguments, "memory": memory}
        results = self._function(**arguments)
        if results is not None and not isinstance(results, Mapping):
            raise UsageError(
                f"the function that replaces {self._routine!r} returned {results!r}; "
                "it should return registers, such as {'a': 1}, or None"
            )
        return dict(results or {}), memory.pokes


class PortStandIn(StandIn):
    def __init__(
        self, port: int, read: Callable[[], int] | None, write: Callable[[int], object] | None
    ) -> None:
        if not isinstance(port, int) or not 0 <= port <= 0xFF:
            raise UsageError(f"ports go from 0 to 0xff, unlike {port!r}")
        given = [one for one in (read, write) if one is not None]
        if not given or not all(map(callable, given)):
            raise UsageError("a port is replaced with functions: give read=, write= or both")
        self._port, self._read, self._write = port, read, write

    def __call__(self, system: System) -> list[Subscription]:
        watch, watches = system.board.watch, []
        if read := self._read:
            watches.append(
                watch.wrap_reader(self._port, lambda chip: partial(self._in, system, chip, read))
            )
        if write := self._write:
            watches.append(
                watch.wrap_writer(self._port, lambda chip: partial(self._out, system, chip, write))
            )
        return watches

    def _in(self, system: System, chip: Reader, read: Reader) -> int:
        if not system.started:
            return chip()
        return fitted(system.tape.answer(self._port, read), 8, f"port {self._port:02X}h")

    def _out(
        self, system: System, chip: Writer, write: Callable[[int], object], value: int
    ) -> None:
        if system.started:
            system.tape.answer((self._port, value), partial(write, value))
        else:
            chip(value)
