"""Steps forwards and backwards. An interrupt handler runs unseen, unless it has a breakpoint.

A step forwards may wait for many frames, so it is a generator that yields as each one ends.
"""

from collections.abc import Callable, Generator, Iterator
from itertools import groupby

from msxbench.debugger.disassembly import Disassembler
from msxbench.debugger.history.past import Past, PastStep
from msxbench.debugger.history.stack import DEEPEST, last_push, taking
from msxbench.debugger.lines import Lines
from msxbench.hardware.device import NEVER
from msxbench.program import Location
from msxbench.runtime.system import System

Motion = Generator[None, None, None]
LONGEST_EPILOGUE = 2000  # instructions from the `pop` of a return address to the jump back


class Stepper:
    """`advance(cycle)` runs up to a cycle, the end of the frame, or a watch that stops it."""

    def __init__(self, system: System, lines: Lines, advance: Callable[[int], None]) -> None:
        self._board, self._places, self._lines = system.board, system.places, lines
        self._cpu, self._vdp, self._advance = system.board.cpu, system.board.vdp, advance
        self._code = Disassembler(system)

    def run_to(self, cycle: int, is_done: Callable[[], object] = lambda: False) -> Motion:
        while True:
            frame = self._vdp.frame
            self._advance(cycle)
            if self._vdp.frame != frame:
                yield
            if is_done() or self._cpu.time >= cycle:
                return

    def _run_once(self) -> Motion:
        yield from self.run_to(self._cpu.time + 1)

    def _leave(self, stack_address: int) -> Motion:
        """Run until the return address at `stack_address` has been used or given up."""
        board, cpu, where = self._board, self._cpu, self._places.locate(stack_address)
        ending = ""
        back = board.slots.peek(stack_address) | board.slots.peek(stack_address + 1 & 0xFFFF) << 8

        def read(address: int, value: int) -> bool:
            nonlocal ending
            ending = ending or taking(board, address)
            return bool(ending)

        def written(address: int, value: int) -> bool:
            nonlocal ending
            if not ending and address == cpu.sp - 2 & 0xFFFF:
                ending = "reset"  # SP was loaded anew
            return bool(ending)

        with board.watch.read(read) as reads, board.watch.write(written) as writes:
            reads.add(where.chip, where.offset)
            writes.add(where.chip, where.offset)
            yield from self.run_to(NEVER, lambda: ending)
        if ending == "pop":
            yield from self._finish_epilogue(back)

    def _finish_epilogue(self, back: int) -> Motion:
        """A routine that has popped its return address ends with a return or a far jump."""
        start = self._cpu.pc
        for _ in range(LONGEST_EPILOGUE):
            yield from self._finish_interrupts()
            form = self._code.instruction(self._cpu.pc).form
            if form.flow == "halt" or self._cpu.pc == back:
                return
            sp = self._cpu.sp
            yield from self.instruction(over=True)
            is_far = form.flow == "jump" and not -128 < self._cpu.pc - start < 128
            if is_far or form.jumps_by_register or (form.flow == "return" and self._cpu.sp != sp):
                return

    def _is_away(self) -> bool:
        return self._lines.is_foreign(self._places.locate(self._cpu.pc))

    def _is_interrupted(self) -> bool:
        return self._vdp.irq and self._cpu.accepts_interrupt

    def _finish_interrupts(self) -> Motion:
        """Run until the next thing to happen is an instruction of the code that was running."""
        while self._cpu.halted or self._is_interrupted():
            if self._is_interrupted():
                stack_address = self._cpu.sp - 2 & 0xFFFF
                yield from self._run_once()
                yield from self._leave(stack_address)
            else:
                yield from self._wait()

    def _wait(self) -> Motion:
        """Run up to the next moment at which an interrupt might be taken."""
        is_due = self._vdp.irq and self._cpu.interrupts_enabled
        yield from self._run_once() if is_due else self.run_to(self._vdp.next_event)

    def instruction(self, over: bool, over_foreign: bool = False) -> Motion:
        """One instruction, with all its repeats. With `over`, a call runs until it returns."""
        cpu = self._cpu
        yield from self._finish_interrupts()
        pc, sp = cpu.pc, cpu.sp
        form = self._code.instruction(pc).form
        if form.flow == "repeat":
            yield from self._repeat(pc + form.size & 0xFFFF)
        else:
            yield from self._run_once()
        if form.flow == "call" and cpu.sp != sp and (over or (over_foreign and self._is_away())):
            yield from self._leave(cpu.sp)
        yield from self._finish_interrupts()

    def _repeat(self, after: int) -> Motion:
        cpu, where = self._cpu, self._places.locate(after)
        sp, has_ended = cpu.sp, False

        def reached(address: int) -> bool:
            nonlocal has_ended
            has_ended |= cpu.sp == sp  # an interrupt may use the same routine
            return has_ended

        with self._board.watch.execute(reached).add(where.chip, where.offset):
            yield from self.run_to(NEVER, lambda: has_ended)

    def line(self, depth: int | None) -> Motion:
        """To the next line; with a `depth`, over calls and the macros that lie deeper."""
        lines, cpu = self._lines, self._cpu
        stays_home = not lines.is_foreign(self._places.next_instruction())
        if cpu.halted:  # it shows as the `halt`, which ends with the interrupt
            yield from self._finish_interrupts()
        elif depth is None and self._only_waits():
            yield from self._enter_interrupt(stays_home)
        else:
            yield from self._finish_interrupts()
            sp, flow = cpu.sp, self._code.instruction(cpu.pc).form.flow
            yield from self.instruction(depth is not None, stays_home)
            if flow == "return" and cpu.sp != sp and depth is not None:
                depth = DEEPEST
        yield from self._reach_line(depth, stays_home)

    def _only_waits(self) -> bool:
        """Many games sit in a `jr $`, and do all their work in the interrupt."""
        instruction = self._code.instruction(self._cpu.pc)
        is_endless = not instruction.form.falls_through and instruction.target == self._cpu.pc
        return is_endless and self._cpu.interrupts_enabled

    def _enter_interrupt(self, stays_home: bool) -> Motion:
        """To the handler, or through the BIOS's to the program's own hook if it has one."""
        while not self._is_interrupted():
            yield from self._wait()
        yield from self._run_once()
        while stays_home and self._is_away():
            yield from self.instruction(over=False)

    def _reach_line(self, depth: int | None, stays_home: bool) -> Motion:
        while True:
            is_away = stays_home and self._is_away()
            level = self._lines.level(self._places.locate(self._cpu.pc))
            if not is_away and level is not None and (depth is None or level <= depth):
                return
            yield from self.instruction(depth is not None or is_away, stays_home)

    def out(self, stack_address: int) -> Motion:
        stays_home = not self._lines.is_foreign(self._places.next_instruction())
        yield from self._leave(stack_address)
        yield from self._finish_interrupts()
        while stays_home and self._is_away():
            yield from self.instruction(over=True)


def _steps_before(
    past: Past, lines: Lines, system: System, over: bool, home: bool
) -> Iterator[PastStep]:
    """Backwards from where `system` is, the instructions that steps forwards would have met."""
    cycle, sp = system.board.cpu.time, system.board.cpu.sp
    came_to = system.places.next_instruction()
    while (step := past.step_before(cycle)) and (step.in_program or not home):
        old_sp = step.registers.sp
        if step.instruction.form.flow == "return" and sp != old_sp:
            push = last_push(past, _in_ram(system, old_sp), step.cycle)
            if push and push.kind == "interrupt":
                cycle, sp = push.cycle, old_sp + 2 & 0xFFFF
                continue
            is_away = push and home and (lines.is_foreign(push.target) or lines.is_foreign(came_to))
            if push and (over or is_away):
                step = past.step_before(push.cycle) or step
        yield step
        cycle, sp, came_to = step.cycle, step.registers.sp, step.where


def _in_ram(system: System, address: int) -> Location:
    where = system.places.locate(address)
    return where if where.chip == "ram" else Location.in_ram(address)


def cycle_before(
    past: Past, lines: Lines, system: System, by_line: bool, depth: int | None = None
) -> int | None:
    """Where the step that leads to the present began. The arguments are those of `Stepper`."""
    home = by_line and not lines.is_foreign(system.places.next_instruction())
    steps = _steps_before(past, lines, system, depth is not None, home)

    def key(step: PastStep) -> object:
        return step.where if step.instruction.form.flow == "repeat" else step.cycle

    for _, repeats in groupby(steps, key):
        step = next(repeats)
        level = lines.level(step.where)
        is_line = level is not None and (depth is None or level <= depth)
        if not by_line or (is_line and not (home and lines.is_foreign(step.where))):
            is_repeat = step.instruction.form.flow == "repeat"
            return min(other.cycle for other in (step, *repeats)) if is_repeat else step.cycle
    return None
