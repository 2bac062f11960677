"""Calling a routine on a machine as it stands."""

from collections.abc import Callable, Mapping
from typing import Any, cast

from msxbench.errors import RunError, UsageError
from msxbench.hardware.cpu.processor import SLICE
from msxbench.hardware.cpu.registers import FLAGS, Registers
from msxbench.hardware.cpu.repeating import RegisterSetter
from msxbench.hardware.memory.banks import PLAIN_RAM, Bank
from msxbench.msx.memory import BANK_SIZE, SUBSLOT_REGISTER
from msxbench.runtime.backtrace import read_stack
from msxbench.runtime.calls.paging import Need, Pager, refusal, routine_name, symbols_in
from msxbench.runtime.memory import Memory, Pokes, fitted
from msxbench.runtime.registers import ARGUMENTS, check_inputs
from msxbench.runtime.system import System

MAX_CYCLES = 20_000_000  # five and a half seconds of an MSX's time
RETURN = 0xFFFE  # the return address of a call: RAM on every MSX, and never code
_RETURN_BYTES = RETURN.to_bytes(2, "little")
_UNSET = b"\xff" * 4  # padding, or RAM that nothing has written
_PLAIN_RAM = PLAIN_RAM[0]
_SLICE_ROOM = 2 * SLICE  # cycles in which a slice surely ends
_TOP = RETURN // BANK_SIZE  # the last window


class _MemoryNow(Memory):
    """The machine's own memory, for as long as that is as a call left it. A copy for each call
    would take half as long as a short routine, and 64 KB.
    """

    def __init__(self, system: System, cycle: int) -> None:
        super().__init__(system)
        self._cpu, self._cycle = system.board.cpu, cycle

    def _peek(self, start: int, stop: int) -> bytes:
        if self._cpu.time != self._cycle:
            raise UsageError(
                "the machine has run on since this call; read a result's memory before the next "
                "call or run, or use machine.routine, whose results keep theirs"
            )
        return super()._peek(start, stop)


class Result(Registers[int]):
    """What a routine has left: every register, `signed`, `flags`, `memory` and `cycles`.

        result = machine.call("divide", hl=100, c=7)
        assert (result.hl, result.a) == (14, 2)
        assert result.signed.a > 0 and not result.flags.carry

    `cycles` counts MSX T-states from the routine's first instruction through its `ret`.
    """

    __slots__ = ("_memory", "cycles")

    def __init__(self, snapshot: bytes, cycles: int, memory: Memory | tuple[Any, ...]) -> None:
        self._state = snapshot
        self.cycles = cycles
        self._memory = memory  # until it is wanted, which is seldom: its class and arguments

    @property
    def memory(self) -> Memory:
        """Memory as the routine left it, to be read like a machine's.

        After `Machine.call`, reading it raises `UsageError` once the machine has run on.
        """
        if not isinstance(self._memory, Memory):
            kind, *arguments = self._memory
            self._memory = cast(Memory, kind(*arguments))
        return self._memory

    def __bytes__(self) -> bytes:
        """The snapshot of the CPU."""
        return cast(bytes, self._state)

    def __repr__(self) -> str:
        return f"<Result {self} cycles={self.cycles}>"


class Caller:
    """The steps of a call, for `Machine.call` and `Routine` to put together."""

    def __init__(self, system: System) -> None:
        self.system = system
        board, cpu = system.board, system.board.cpu
        self._cpu, self._slots, self._places = cpu, board.slots, system.places
        self._state, self._pc, self._sp = cpu.state, cpu.view("pc"), cpu.view("sp")
        self._vdp, self._marks, self._memory = board.vdp, board.slots.marks, cpu.memory
        self.pager = Pager(system)
        self._targets: dict[str | int, tuple[int, Bank | None]] = {}
        self._views = {name: cpu.view(name) for name in ARGUMENTS}
        self.setter = RegisterSetter(self._views, check_inputs, self._set_other)
        self._return_watch = board.watch.execute(self._at_return)
        self._entry_sp = -1  # SP at the first instruction of the routine being called, if any
        # Asked at each call's first instruction; returns whether it has run the call itself.
        self.enforcer: Callable[[str | int, Mapping[str, Any], int, bool], bool] | None = None

    def _at_return(self, address: int) -> bool:
        return address == RETURN and self._entry_sp >= 0 and self._entry_sp != self._sp[0]

    def target(self, routine: str | int) -> tuple[int, Bank | None]:
        """The routine's address, and the bank of ROM that must show there."""
        if routine not in self._targets:
            where = self._places.in_rom(routine)
            bank = self.system.board.cartridge.chip[where.bank] if where else None
            address = self._places.address_of(routine)
            if isinstance(routine, str) and not where:
                self._require_chosen_bank(routine, address)
            self._targets[routine] = address, bank
        return self._targets[routine]

    def _require_chosen_bank(self, name: str, address: int) -> None:
        """Most symbol files name no banks, and at power-on a mapper may show its first all over."""
        cartridge, program = self.system.board.cartridge, self.system.setup.program
        if cartridge.mapper.windows and not program.placed and name in program.symbols:
            window = address // BANK_SIZE
            is_ram = self._slots.windows[window].is_ram and self.system.started
            if window < 6 and not is_ram and cartridge.banks[window] in cartridge.banks[2:window]:
                raise UsageError(
                    f"the symbol file does not say which bank '{name}' is in; first run the "
                    "program until it has paged that in, or use a .noi file, which has banks"
                )

    def need_of(self, routine: str | int) -> Need:
        """A routine that names no bank needs whichever shows at its address now."""
        address, bank = self.target(routine)
        return Need(routine, address, bank or self._slots.windows[address // BANK_SIZE])

    def enter(self, address: int) -> None:
        """Do what `di` and `call` would, in no time."""
        slots, marks = self._slots, self._marks
        if self._memory[address] == _UNSET[0]:
            self._require_code(address)
        sp = self._sp[0] - 2 & 0xFFFF
        if sp != SUBSLOT_REGISTER and marks[sp] == marks[sp + 1] == _PLAIN_RAM:
            self._memory[sp], self._memory[sp + 1] = _RETURN_BYTES  # much quicker than `poke`
        elif sp != SUBSLOT_REGISTER and slots.windows[sp // BANK_SIZE].is_ram:
            slots.poke(sp, _RETURN_BYTES)
        else:
            raise UsageError(f"no routine can be called now: SP is {self._sp[0]:04X}h, outside RAM")
        self._cpu.enter_routine(address, sp)
        self._entry_sp = sp
        if slots.windows[_TOP] not in self._return_watch.masks:
            self.expect_return()

    def _require_code(self, address: int) -> None:
        """A run from blank memory can go on for long, and even return by chance."""
        observers = self.system.on_copy.callbacks  # among which are the stand-ins
        is_replaced = any(getattr(one, "address", -1) == address for one in observers)
        if self._slots.peek_block(address, address + len(_UNSET)) == _UNSET and not is_replaced:
            where = self._places.locate(address)
            remedy = "copied it to RAM" if where.chip == "ram" else "paged its bank in"
            raise UsageError(
                f"there is no code at {self._places.describe(where)}; "
                f"if a routine belongs there, first run the program until it has {remedy}"
            )

    def expect_return(self) -> None:
        """For a CPU that is at a routine's first instruction, as `enter` leaves it."""
        bank = self._slots.windows[_TOP]
        if bank not in self._return_watch.masks:
            self._return_watch.add(bank.chip, bank.number * BANK_SIZE + RETURN % BANK_SIZE)
        self._entry_sp = self._sp[0]

    def require_shown(self, registers: Mapping[str, Any]) -> None:
        """For values that come in the middle of a run, where paging would upset the program."""
        for label in self.pager.needs(symbols_in(registers, None)):
            if not self.pager.all_shown([label]):
                raise refusal(label, "a function that replaces a routine switches no banks")

    def _set_other(self, name: str, value: Any) -> None:
        check_inputs([name])
        if name in FLAGS:
            if value not in (0, 1):
                raise UsageError(f"the flag '{name}' is True or False, not {value!r}")
            others = self._cpu["f"] & ~FLAGS[name]
            self._cpu["f"] = others | FLAGS[name] if value else others
            return
        number = self._places.address_of(value) if isinstance(value, str) else value
        self._views[name][0] = fitted(number, 8 * ARGUMENTS[name], f"register '{name}'")

    def finish(self, routine: str | int, until: int, interrupts: bool = False) -> None:
        """Run until the routine has returned, which must be no later than cycle `until`."""
        cpu, pc = self._cpu, self._pc
        cpu.listening = interrupts
        try:
            while not self._at_return(pc[0]) and cpu.run(until):
                pass  # someone else's watch
        finally:
            cpu.listening = True
        if not self._at_return(pc[0]) or cpu.halted or cpu.time > until:
            reason = "it is still running; if it needs longer, raise max_cycles"
            if cpu.halted and not interrupts:
                reason = "it waits for an interrupt, and a call has none without interrupts=True"
            message = f"{routine_name(routine)} did not return: {reason}"
            raise RunError([read_stack(self._places, self._entry_sp).diagnostic(message)])

    def call(
        self,
        routine: str | int,
        registers: Mapping[str, Any],
        max_cycles: int,
        interrupts: bool,
        memory: Pokes | None = None,
    ) -> Result:
        """Afterwards the CPU is back where it was; memory and the chips are as it left them.

        `memory` has been written. The labels among its values bring their banks.
        """
        if self.system.basic:
            self.system.prepare_call(routine)
            self._targets.clear()  # two files may have the same name
        address, bank = self._targets.get(routine) or self.target(routine)
        if not self.system.started:
            self.system.start()
        if bank and self._slots.windows[address // BANK_SIZE] is not bank:
            with self.pager.showing(self.need_of(routine), []):
                return self.call(routine, registers, max_cycles, interrupts, memory)
        cpu, state = self._cpu, self._state
        before, start = state.tobytes(), cpu.time
        try:
            if self.setter.set_all(registers) or (memory and symbols_in({}, memory)):
                labels = self.pager.needs(symbols_in(registers, memory))
                if not self.pager.all_shown(labels):
                    with self.pager.showing(self.need_of(routine), labels):
                        return self.call(routine, registers, max_cycles, interrupts, memory)
            self.enter(address)
            if interrupts:
                cpu.interrupts_enabled = True
            if not self.enforcer or not self.enforcer(routine, registers, max_cycles, interrupts):
                for callback in self.system.on_call.callbacks:
                    callback(routine, max_cycles, interrupts)
                # Most routines end within one slice, which needs none of what `finish` looks after.
                has_room = max_cycles > _SLICE_ROOM and self._vdp.next_event - start > _SLICE_ROOM
                if has_room and not interrupts and not cpu.tracing.is_on:
                    cpu.slice(cpu.run_core, SLICE)
                if self._pc[0] != RETURN:
                    self.finish(routine, start + max_cycles, interrupts)
            end = cpu.time
            return Result(state.tobytes(), end - start, (_MemoryNow, self.system, end))
        finally:
            self._entry_sp = -1
            cpu.rewind(before, cpu.time)
