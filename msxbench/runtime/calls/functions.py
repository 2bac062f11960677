"""Calling a C function with Python values.

Its arguments become registers and bytes on the stack, so the call itself is like any other. What a
pointer points to is put on the stack too, above the arguments, as a caller's local array would be.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from msxbench.datatypes import BYTE, CType, Signature, decode, encode
from msxbench.errors import RunError, UsageError, counted
from msxbench.runtime.backtrace import read_stack
from msxbench.runtime.calls.caller import MAX_CYCLES, Caller, Result
from msxbench.runtime.calls.conventions import StackLayout, frame_of
from msxbench.runtime.calls.routine import MOST_VARIANTS, Routine
from msxbench.runtime.memory import Memory, Pokes, Settled
from msxbench.runtime.system import System

if TYPE_CHECKING:
    from msxbench.runtime.calls.sweep import Sweep

LONGEST_START = 600  # frames from the cartridge's entry to `main`
_LEAST_STACK = 64  # bytes between the arguments and the program's variables


class Buffer(NamedTuple):
    """What an argument points to, and how far that is from the start of the arguments."""

    type: CType
    offset: int
    data: bytes
    given: Any


class FunctionResult(Result):
    """A `Result` with the function's `value`.

    `after` has what each list, dictionary or bytes that was passed by pointer holds afterwards,
    by the name of its parameter.
    """

    __slots__ = ("after", "value")
    after: dict[str, Any]
    value: Any

    def __repr__(self) -> str:
        return f"<Result value={self.value!r} cycles={self.cycles}>"


class CallArguments:
    """Those of one call. `room` is the bytes of stack that they need."""

    def __init__(
        self, function: str, signature: Signature, frame: StackLayout, values: Sequence[Any]
    ) -> None:
        self._function, self._signature, self._frame = function, signature, frame
        self._values, self.room = values, frame.size
        self.buffers: dict[str, Buffer] = {}
        for home, value in zip(frame.homes, values, strict=True):
            if (
                home.type.kind == "pointer"
                and isinstance(value, Iterable)
                and not isinstance(value, str)
            ):
                self._add_buffer(home.name, home.type.target, value)

    def _add_buffer(self, name: str, target: CType | None, value: Any) -> None:
        what = f"'{name}' of {self._function}()"
        if isinstance(value, bytes | bytearray):
            kind, data = BYTE, bytes(value)
        elif target is None or (target.kind == "struct" and not target.size):
            raise UsageError(f"the type that {what} points to is not known; give it bytes")
        elif isinstance(value, Mapping):
            kind, data = target, encode(target, value, what)
        else:
            items, element = list(value), target if target.size else BYTE
            kind = CType("array", element.size * len(items), target=element)
            data = encode(kind, items, what)
        self.buffers[name] = Buffer(kind, self.room, data, value)
        self.room += len(data) + 1  # with a zero, which ends a string

    def laid_out(self, start: int, view: Memory) -> tuple[dict[str, Any], dict[Any, Any]]:
        """The registers, and the bytes for the stack from `start` on."""
        registers: dict[str, Any] = {}
        stack = bytearray(self.room)
        for home, value in zip(self._frame.homes, self._values, strict=True):
            what, symbol = f"'{home.name}' of {self._function}()", None
            if buffer := self.buffers.get(home.name):
                stack[buffer.offset : buffer.offset + len(buffer.data)] = buffer.data
                value = start + buffer.offset
            elif home.type.kind == "pointer" and isinstance(value, str):
                symbol, value = value, address_of(view, value, what)
            elif home.type.kind == "pointer" and value is None:
                value = 0
            data = encode(home.type, value, what)
            if not home.registers:
                stack[home.offset : home.offset + len(data)] = data
            elif symbol in view.program.label_named:  # as a symbol, it brings its bank along
                registers["".join(reversed(home.registers))] = symbol
            else:
                registers.update(zip(home.registers, data, strict=True))
        return registers, {start: bytes(stack)} if stack else {}

    def result_of(self, plain: Result, start: int) -> FunctionResult:
        result = FunctionResult(bytes(plain), plain.cycles, plain._memory)
        data = bytes(getattr(plain, register) for register in self._frame.result)
        result.value, result.after = decode(self._signature.result, data), {}
        for name, (kind, offset, before, given) in self.buffers.items():
            data = result.memory.read(start + offset, len(before))
            result.after[name] = data if kind is BYTE else decode(kind, data)
            if isinstance(given, bytearray):
                given[:] = data
        return result


def address_of(view: Memory, symbol: str, what: str) -> int:
    try:
        return view.address_of(symbol)
    except KeyError as error:
        raise UsageError(f"{error}; for {what} give text as bytes") from None


def signature_for(
    system: System, name: str | int, values: Sequence[Any], named: Mapping[str, Any]
) -> Signature | None:
    """None if a call is one with registers, as of a routine in assembly."""
    declared = system.setup.program.declarations
    if not declared or not isinstance(name, str):
        if values:
            raise TypeError(f"{name} is no C function: give its arguments in registers, as in a=1")
        return None
    system.places.address_of(name)
    try:
        signature = declared.signature(name)
    except UsageError:
        if values:
            raise
        return None
    return signature if values or named.keys() <= signature.parameters.keys() else None


def in_order(
    name: str | int, signature: Signature, values: Sequence[Any], named: Mapping[str, Any]
) -> list[Any]:
    names = list(signature.parameters)
    rest = names[len(values) :]
    if len(values) > len(names) or named.keys() != set(rest):
        given = ", ".join([*(["a value"] * len(values)), *named]) or "nothing"
        raise UsageError(
            f"{name}({', '.join(names)}) takes {counted(len(names), 'argument')}, "
            f"and was given {given}"
        )
    return [*values, *(named[parameter] for parameter in rest)]


def reach_main(system: System, written: Settled) -> None:
    """On a new machine, let the start-up code give C's variables their first values.

    What the user has `written` before that is kept.
    """
    board, program = system.board, system.setup.program
    if system.started or "main" not in program.label_named:
        return
    if not any(path.lower().endswith(".c") for path in program.sources):
        return  # assembly for SDCC's linker often has a `_main` too
    kept = {at: data for at, data in written.items() if board.slots.peek(at) == data[0]}
    system.start()
    last = board.vdp.frame + LONGEST_START
    main = program.symbols["main"]
    with board.watch.execute(lambda at: at == main) as watch:
        system.places.watch_code(watch, "main")
        while board.cpu.pc != main and board.cpu.run(frame=last):
            pass
    if board.cpu.pc != main:
        raise RunError([read_stack(system.places).diagnostic("the program never reached main()")])
    for at, data in kept.items():
        board.slots.poke(at, data)


def _lower_stack(system: System, room: int) -> int:
    """Returns the new SP, from which the arguments go up."""
    cpu, program = system.board.cpu, system.setup.program
    ends = (e.address + e.size for e in program.extents.values() if e.kind == "variable")
    floor = max([0xC000 if cpu.sp > 0xC000 else 0, *(end for end in ends if end <= cpu.sp)])
    if room > _LEAST_STACK and cpu.sp - room < floor + _LEAST_STACK:
        raise UsageError(
            f"the arguments take {room:,} bytes, and the stack has {cpu.sp - floor:,} free"
        )
    cpu["sp"] = cpu.sp - room & 0xFFFF
    return cpu.sp


def call_function(
    caller: Caller,
    name: str,
    signature: Signature,
    values: Sequence[Any],
    max_cycles: int,
    interrupts: bool,
) -> FunctionResult:
    """On the machine as it stands."""
    system, cpu = caller.system, caller.system.board.cpu
    arguments = CallArguments(name, signature, frame_of(name, signature), values)
    if not system.started:
        system.start()
    sp, view, enforcer = cpu.sp, Memory(system), caller.enforcer
    try:
        start = _lower_stack(system, arguments.room)
        registers, stack = arguments.laid_out(start, view)
        view.update(stack)
        caller.enforcer = None  # the function may well take its arguments off the stack
        return arguments.result_of(caller.call(name, registers, max_cycles, interrupts), start)
    finally:
        cpu["sp"], caller.enforcer = sp, enforcer


class Function(Routine):
    """A C function as a pure function: arguments and result are of its declared types.

    assert machine.routine("mix")(200, -7).value == 193
    assert (machine.routine("mix").sweep(range(256), 0).value >= 0).all()
    """

    def __init__(self, system: System, name: str, max_cycles: int = MAX_CYCLES) -> None:
        super().__init__(system, name, max_cycles)
        self._by_room: dict[int, tuple[Routine, int]] = {}
        self._frame: StackLayout | None = None

    def _with_room(self, room: int) -> tuple[Routine, int]:
        """The routine with so many bytes free above its return address, and where they start."""
        room += -room % 64
        if room not in self._by_room:
            if len(self._by_room) == MOST_VARIANTS:
                self._by_room.clear()
            system = self._before_entry()
            start = _lower_stack(system, room)
            self._by_room[room] = Routine(system, self.name, self.max_cycles), start
        self.last = self._by_room[room][0]
        return self._by_room[room]

    def _arguments(self, signature: Signature, values: Sequence[Any]) -> CallArguments:
        self._frame = self._frame or frame_of(str(self.name), signature)
        return CallArguments(str(self.name), signature, self._frame, values)

    def __call__(self, /, *values: Any, memory: Pokes | None = None, **named: Any) -> Result:
        """Call it with its arguments, in order or by name. Other names are taken for registers."""
        signature = signature_for(self.system, self.name, values, named)
        if not signature:
            return super().__call__(memory=memory, **named)
        arguments = self._arguments(signature, in_order(self.name, signature, values, named))
        routine, start = self._with_room(arguments.room)
        registers, stack = arguments.laid_out(start, self.view)
        return arguments.result_of(routine(memory={**(memory or {}), **stack}, **registers), start)

    def sweep(self, /, *values: Any, memory: Pokes | None = None, **named: Any) -> "Sweep":
        """Call it with every combination. Several values for a number are an axis."""
        from msxbench.runtime.calls.function_sweeps import axes_of, sweep_function

        signature = signature_for(self.system, self.name, values, named)
        if not signature:
            return super().sweep(memory=memory, **named)
        given = in_order(self.name, signature, values, named)
        axes = axes_of(str(self.name), signature, given)
        fixed = [0 if n in axes else v for n, v in zip(signature.parameters, given, strict=True)]
        arguments = self._arguments(signature, fixed)
        routine, start = self._with_room(arguments.room)
        registers, stack = arguments.laid_out(start, self.view)
        assert self._frame
        memory = {**(memory or {}), **stack}
        routine = routine._variant_for(registers, memory) or routine
        self.last = routine
        done = sweep_function(routine, signature, self._frame, start, axes, registers, memory)
        self.last = None
        return done


def function_of(system: System, name: str, max_cycles: int, written: Settled) -> Function:
    if not system.started:
        system = system.copy()
        reach_main(system, written)
    return Function(system, name, max_cycles)
