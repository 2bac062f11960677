"""The Z80 as an MSX runs it: a wait state in each M1 cycle, and a level-triggered interrupt.

The core counts plain T-states, but its R register counts M1 cycles. So the CPU runs in slices too
short for R's seven bits to go round, and adds the change in R to the time.

Not emulated: the NMI, which no MSX wires up, and the undocumented flag bits 3 and 5 after `scf`,
`ccf` and a block instruction that repeats.
"""

from collections.abc import Callable
from typing import Protocol

from msxbench.hardware.cpu.core import (
    BREAK,
    BREAKPOINT_HIT,
    BYTE_REGISTERS,
    DELAYED,
    HALTED,
    IFF1,
    IFF2,
    LIMIT_HIT,
    MODE,
    PC,
    PREFIX,
    SCRATCH,
    SP,
    STATE_SIZE,
    WORD_REGISTERS,
    WZ,
    Core,
    R,
)
from msxbench.hardware.cpu.registers import Registers
from msxbench.hardware.cpu.tracing import Runner, Tracing
from msxbench.hardware.device import (
    NEVER,
    Clock,
    Pointer8,
    Pointer16,
    Pointer32,
    Pointer64,
    State,
    checked,
)
from msxbench.hardware.events import Event
from msxbench.hardware.memory.banks import BANK_MASK, KNOWN, TRAP, WATCH_EXECUTE
from msxbench.hardware.memory.slots import Slots
from msxbench.hardware.video.chip import Vdp
from msxbench.isa.registers import PARITY

__all__ = ["BREAKPOINT_HIT", "FIRST_SAMPLE", "SLICE", "Cpu"]

SLICE = 504  # with the 19 ticks that it can overshoot, at most 127 M1 cycles
SLICE_CYCLES = SLICE * 5 // 4  # the most that pass before its last instruction starts
LONGEST_SLICE = SLICE_CYCLES + 25
PROLOGUE = 256  # ticks in which an interrupt handler is expected to answer the VDP
# The core calls a port handler 3 ticks into the I/O cycle; the chips answer after 1.
ACCESS_LAG = 2
FIRST_SAMPLE = 5_000  # cycles of plain running before the first look at where the time goes
_A, _F, _I = BYTE_REGISTERS["a"], BYTE_REGISTERS["f"], BYTE_REGISTERS["i"]


class Trapper(Protocol):
    """Decides which instructions need Python; see `shortcuts.traps`."""

    sleeping: list[Callable[[], None]]

    def inspect(self, address: int) -> None: ...

    def run_register(self, address: int, deadline: int) -> bool: ...

    def sample(self, address: int) -> int: ...


class Cpu(Clock):
    def __init__(self, core: Core) -> None:
        self.core = core
        self._state: Pointer8 = core.state
        self._words: Pointer16 = core.words
        self._marks: Pointer8 = core.marks
        self._memory: Pointer8 = core.memory
        self._ticks: Pointer32 = core.ticks
        self._ticks_left: Pointer32 = core.ticks_left
        self._limit: Pointer64 = core.limit
        # Like `view()`, these are for hot paths, and must not outlive the CPU.
        self.memory = core.memory  # the 64 KB in view, without the registers of chips
        self.state = core.state  # a live snapshot: only for copying out or over, as a whole
        self.run_core = core.run  # to the next mark (BREAKPOINT_HIT) or the end of the slice
        self.time = 0  # in a port or memory handler: when the slice began
        self.counted_r = 0  # R when the wait states were last added to `time`
        self.waited = 0  # cycles skipped in `halt` and in loops that wait; not saved
        self.listening = True  # whether the interrupt line is connected
        self.tracing = Tracing(core, self.wake)
        self.on_interrupt: Event[[]] = Event()  # just before one is taken
        # Counts what makes two equal states of the registers and RAM not a loop.
        self.disturbances = 0
        self._safe_until = self._next_sample = 0
        self._stopping = False
        self._stopped_at = -1
        for name, index in WORD_REGISTERS.items():
            self._words[index] = 0 if name == "pc" else 0xFFFF
        self._ticks[0] = ACCESS_LAG  # between slices, this makes `now()` the same as `time`

    def attach(
        self, slots: Slots, vdp: Vdp, traps: Trapper, at_breakpoint: Callable[[int], bool]
    ) -> None:
        self._slots, self._vdp, self._traps, self._at_breakpoint = slots, vdp, traps, at_breakpoint

    # Registers

    def __getitem__(self, name: str) -> int:
        if name in WORD_REGISTERS:
            return self._words[WORD_REGISTERS[name]]
        return self._state[BYTE_REGISTERS[name]]

    def __setitem__(self, name: str, value: int) -> None:
        if name in WORD_REGISTERS:
            self.core.words[WORD_REGISTERS[name]] = value
        else:
            self.state[BYTE_REGISTERS[name]] = value
        if name == "pc":
            self._state[HALTED] = self._state[PREFIX] = 0
        elif name == "r":
            self.counted_r = value

    def view(self, name: str) -> memoryview:
        """For hot paths: `view[0]` reads or writes one register, with no side effects."""
        if name in WORD_REGISTERS:
            return self.core.words[WORD_REGISTERS[name] :][:1]
        return self.state[BYTE_REGISTERS[name] :][:1]

    def snapshot(self) -> bytes:
        """All of the state but the time, for `rewind` and `Registers`."""
        return self.state.tobytes()

    @property
    def registers(self) -> Registers[int]:
        """A copy, which stays as it is when the CPU runs on."""
        return Registers(self.state.tobytes())

    @property
    def pc(self) -> int:
        """The next instruction; after `halt`, the one that follows it."""
        return self._words[PC]

    @property
    def sp(self) -> int:
        return self._words[SP]

    @property
    def wz(self) -> int:
        """The Z80's hidden address register. After a jump, call or return it is the target."""
        return self._words[WZ]

    @property
    def after_prefix(self) -> bool:
        """Whether the instruction under way began with DD or FD."""
        return self._state[PREFIX] != 0

    @property
    def interrupt_delayed(self) -> bool:
        """Whether the last step was `ei` or a prefix, after which no interrupt is taken."""
        return self._state[DELAYED] != 0

    @property
    def accepts_interrupt(self) -> bool:
        """Whether an interrupt that waits would be taken before the next instruction."""
        return self._state[IFF1] != 0 and not self._state[DELAYED]

    @property
    def halted(self) -> bool:
        return bool(self._state[HALTED])

    @property
    def interrupts_enabled(self) -> bool:
        return bool(self._state[IFF1])

    @interrupts_enabled.setter
    def interrupts_enabled(self, on: bool) -> None:
        self._state[IFF1] = self._state[IFF2] = on

    def allow_interrupt(self) -> None:
        """Make `accepts_interrupt` true, even straight after `ei`."""
        self.interrupts_enabled, self._state[DELAYED] = True, 0

    @property
    def interrupt_mode(self) -> int:
        return self._state[MODE]

    def enter_routine(self, pc: int, sp: int) -> None:
        """Be at a routine's first instruction with interrupts off, in no time."""
        self._words[PC], self._words[SP] = pc, sp
        state = self._state
        state[IFF1] = state[IFF2] = state[DELAYED] = state[HALTED] = state[PREFIX] = 0
        self._stopped_at = -1  # a watch there has not yet had its turn

    def leave_routine(self) -> None:
        """Do what `ret` does, for Python that stands in for a routine."""
        slots, sp = self._slots, self._words[SP]
        self["pc"] = slots.peek(sp) | slots.peek(sp + 1 & 0xFFFF) << 8
        self._words[SP] = sp + 2 & 0xFFFF
        self.skip(11, 1)

    # Time

    def now(self) -> int:
        return self.time + self.slice_cycles() - ACCESS_LAG

    def slice_cycles(self) -> int:
        """The cycles that `run_core` has run since `limit_slice`, which `time` does not have."""
        return self._ticks[0] + (self._state[R] - self.counted_r & 127)

    def limit_slice(self, cycles: int) -> None:
        """Begin a slice for `run_core`, of at most about this length. A snapshot keeps that."""
        self._limit[0] = max(1, min(SLICE, cycles * 4 // 5))

    def wake(self) -> None:
        self._ticks_left[0] = 1
        self._safe_until = -1

    def stop(self) -> None:
        """From a handler: end `run` after this instruction."""
        self._stopping = True
        self.wake()

    def skip(self, cycles: int, m1: int) -> None:
        """Pass the time of instructions that need not be run."""
        r = self._state[R]
        self._state[R] = self.counted_r = r & 128 | r + m1 & 127
        self.time += cycles
        self._next_sample += cycles

    # Running

    def run(self, until: int = NEVER, frame: int = NEVER) -> bool:
        """Run to the first instruction that starts at or after cycle `until`, or until the VDP
        has finished `frame` frames. Returns whether a watch stopped it sooner.
        """
        vdp, state = self._vdp, self._state
        self._stopping = False
        self.disturbances += 1
        in_prologue = False
        while True:
            time = self.time
            deadline = min(vdp.next_event, until)
            if time >= deadline or self._stopping or vdp.frame >= frame:
                # A prefix is no place to stop, though memory full of prefixes must not hold us.
                if state[PREFIX] and time < deadline + 10:
                    deadline = time + 1
                elif time >= vdp.next_event:
                    vdp.advance(time)
                    self.disturbances += 1
                    continue
                else:
                    return self._stopping

            if vdp.irq and self.listening:
                if state[IFF1] and not state[DELAYED]:
                    self.take_interrupt()
                    in_prologue = not self.tracing.is_on
                    continue
                if state[IFF1]:
                    deadline = time + 1
                elif in_prologue and deadline - time > SLICE_CYCLES:
                    in_prologue = False
                    self.slice(self._creep, PROLOGUE)
                    continue
                else:
                    sleeping = self._traps.sleeping
                    while sleeping:  # the next `ei` matters
                        sleeping.pop()()

            if state[HALTED]:
                nops = (deadline - time + 4) // 5
                state[DELAYED] = 0
                self.waited += 5 * nops
                self.skip(5 * nops, nops)
                continue
            if deadline - time <= SLICE_CYCLES:
                if self.slice_to(deadline) == BREAKPOINT_HIT and not self._break(deadline):
                    self.step_past()
            elif time >= self._next_sample:
                self._next_sample = time + self._traps.sample(self._words[PC])
            else:
                self._slices(deadline)

    def _slices(self, deadline: int) -> None:
        """Whole slices, and the traps between them. Nearly all of the time is spent here."""
        state, limit, ticks_left = self._state, self._limit, self._ticks_left
        run, step, past_trap = self.tracing.run, self.tracing.step, False
        self._safe_until = min(deadline - SLICE_CYCLES, self._next_sample)
        while (start := self.time) <= self._safe_until:
            limit[0] = SLICE
            try:
                events: int = step() if past_trap else 0
                if not events:
                    events = run()
                # Each look at the core's state costs a twentieth of a slice, so the ticks are left
                # to add up there, and only the wait states are kept up to date.
                if events == LIMIT_HIT:
                    for _ in range((self._safe_until - start) // LONGEST_SLICE):
                        if self._safe_until < 0:
                            break
                        r = state[R]
                        self.time += r - self.counted_r & 127
                        self.counted_r = r
                        ticks_left[0] = SLICE
                        events = run()
                        if events != LIMIT_HIT:
                            break
            finally:
                self.settle()
            past_trap = events == BREAKPOINT_HIT and not self._break(deadline)
        if past_trap:
            self.step_past()

    def slice(self, run: Runner, ticks: int) -> int:
        self._limit[0] = ticks
        try:
            return run()
        finally:
            self.settle()

    def settle(self) -> None:
        """Add the slice that has just run to the time."""
        self.time += self.slice_cycles()
        self.counted_r = self._state[R]
        self._ticks[0] = ACCESS_LAG

    def slice_to(self, deadline: int) -> int:
        """One slice that starts no instruction at or after `deadline`."""
        # An M1 cycle has at least 4 ticks, so n ticks are at most 5n/4 cycles.
        ticks = ((deadline - self.time) * 4 + 4) // 5
        return self.slice(self.tracing.run, min(ticks, SLICE))

    def step_past(self) -> None:
        """Run one step, whatever its mark."""
        self.slice(self.tracing.step, 0)

    def _creep(self) -> int:
        """The start of an interrupt handler, step by step until it answers the VDP or does `ei`.

        That is cheaper than waking the traps on every `ei` in the program, once a frame.
        """
        state, words, marks, step = self._state, self._words, self._marks, self.core.step
        while not marks[words[PC]] & BREAK:
            if step() or state[IFF1]:
                break
        return 0

    def _break(self, deadline: int) -> bool:
        """Deal with a marked instruction. Returns False if that is now to run as usual."""
        address = self._words[PC]
        mark = self._marks[address]
        if mark & WATCH_EXECUTE and self.time != self._stopped_at and not self._state[PREFIX]:
            self.disturbances += 1
            self._safe_until = -1  # the callback may change anything
            time = self._stopped_at = self.time  # so that a run from here passes it
            if self._at_breakpoint(address):
                self._stopping = True
            if self._stopping or self.time != time or self._words[PC] != address:
                return True
            mark = self._marks[address]
        if not mark & KNOWN:
            if self._slots.is_register(address):
                return self._traps.run_register(address, deadline)
            self._traps.inspect(address)
            mark = self._marks[address]
        if mark & TRAP:
            bank = self._slots.windows[address >> 13]
            return bank.traps[address & BANK_MASK](address, deadline)
        return False

    def take_interrupt(self) -> None:
        """Enter the handler, between two instructions. The caller checks `accepts_interrupt`."""
        state, words, memory = self._state, self._words, self._memory
        pc = words[PC]
        # An NMOS Z80 that is interrupted right after `ld a,i` or `ld a,r` reports interrupts as
        # off. WZ tells whether it came here by a jump instead.
        if memory[pc - 2 & 0xFFFF] == 0xED and words[WZ] != pc:
            copied = {0x57: state[_I], 0x5F: state[R]}.get(memory[pc - 1 & 0xFFFF])
            if copied == state[_A]:
                state[_F] &= ~PARITY
        for callback in self.on_interrupt.callbacks:
            callback()
        self.disturbances += 1
        self.slice(self.core.interrupt, 0)
        self.time -= 1  # R moves, but the acknowledge cycle has no extra wait state

    # State

    def save(self) -> State:
        registers = bytearray(self.state)
        registers[SCRATCH] = bytes(SCRATCH.stop - SCRATCH.start)
        return {"registers": bytes(registers), "time": self.time}

    def load(self, state: State) -> None:
        registers = state["registers"]
        if not isinstance(registers, bytes) or len(registers) != STATE_SIZE:
            raise ValueError("the registers are not a Z80's")
        # Anything else is undefined behaviour in the C++ core.
        if max(registers[IFF1 : HALTED + 1]) > 1 or max(registers[MODE], registers[PREFIX]) > 2:
            raise ValueError("the interrupt state is not a Z80's")
        self.rewind(registers, checked(state["time"], NEVER))

    def rewind(self, registers: bytes, time: int) -> None:
        """`load` without the checks, for registers that came from this core."""
        self.state[:] = registers
        self.time = time
        self._next_sample = time + FIRST_SAMPLE
        self._stopped_at = -1
        self._ticks[0], self.counted_r = ACCESS_LAG, registers[R]
