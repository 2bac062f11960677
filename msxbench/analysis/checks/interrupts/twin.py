"""A second machine, on which the future is tried out and interrupts are delivered at will."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from msxbench.analysis.checks.interrupts.trace import Interruption, SiteFacts, Trace, layout_of
from msxbench.analysis.executed import Executed
from msxbench.errors import MsxbenchError
from msxbench.hardware.board import Board
from msxbench.hardware.cpu.steps import Recorder
from msxbench.hardware.device import State
from msxbench.hardware.watches import MemoryWatch
from msxbench.msx.timing import LINE_CYCLES
from msxbench.program import Location
from msxbench.runtime.system import System

VRAM_ADDRESS = -1  # in `Trace.chosen`, beside the numbers of the VDP's registers
FRAME = 313 * LINE_CYCLES  # at 50 Hz
LONGEST_HANDLER = 2 * FRAME
# Work is counted in recorded instructions, not in time, so that each run finds the same.
LOAD_COST, TRACE_COST, DELIVERY_COST = 600, 1500, 300


def entry_of(board: Board) -> Interruption:
    cpu = board.cpu
    return Interruption(cpu.pc, cpu.sp, cpu.snapshot(), layout_of(tuple(board.slots.windows)))


def watch_place(watch: MemoryWatch, where: Location) -> MemoryWatch:
    return watch.add(where.chip, where.offset)


class Twin:
    def __init__(self, real: System) -> None:
        self._system = System(real.setup)
        self.board, self.places = self._system.board, self._system.places
        self.cpu, self.vdp = self.board.cpu, self.board.vdp
        self.work = 0
        self._facts = SiteFacts()

    def load(self, state: State) -> None:
        self.work += LOAD_COST
        self._system.load(state)

    def save(self) -> State:
        return self._system.save()

    def run(self, until: int) -> bool:
        """Up to a cycle. Returns whether a watch has stopped it."""
        with suppress(MsxbenchError):
            return self.cpu.run(until)
        return False

    def run_undisturbed(self, until: int) -> bool:
        """The same, with no interrupt."""
        self.cpu.listening = False
        try:
            return self.run(until)
        finally:
            self.cpu.listening = True

    def record(self, run: Callable[[], object], inside: Interruption | None = None) -> Trace:
        """Whatever `run` makes the twin do."""
        chosen: dict[int, list[int]] = defaultdict(list)
        with (
            Recorder(self.board, self._facts.sites, skip_waits=True) as recorder,
            self.vdp.on_address.subscribe(lambda *_: chosen[VRAM_ADDRESS].append(recorder.count)),
            self.vdp.on_register.subscribe(lambda at, _: chosen[at].append(recorder.count)),
        ):
            run()
            executed = Executed(recorder.take(), self._facts.sites)
        trace = Trace(executed, self._facts, inside, chosen)
        self.work += TRACE_COST + trace.length
        return trace

    def raise_interrupt(self) -> bool:
        """Let time pass, with the CPU standing still, until the VDP asks for an interrupt."""
        cpu, vdp = self.cpu, self.vdp
        last = cpu.time + 2 * FRAME
        while not vdp.irq and cpu.time < last:
            cpu.skip(max(0, vdp.next_event - cpu.time), 0)
            vdp.advance(cpu.time)
        return vdp.irq and cpu.accepts_interrupt

    def deliver(self) -> bool:
        """Interrupt the program here. Returns whether the handler has run and come back."""
        if not self.raise_interrupt():
            return False
        entry = entry_of(self.board)
        self.cpu.take_interrupt()
        return self.finish(entry)

    def finish(self, entry: Interruption, cycles: int = LONGEST_HANDLER) -> bool:
        """Run the handler to its end, and stop even if the next interrupt is already due."""
        cpu, start = self.cpu, self.cpu.time
        is_back = False

        def arrive(*_: int) -> bool:
            nonlocal is_back
            is_back = cpu.pc == entry.pc and cpu.sp == entry.sp
            return is_back or cpu.pc == 0  # after a restart, it would come here again

        def interrupt() -> None:
            if arrive():
                raise _Returned

        with self.board.watch.execute(arrive) as watch, cpu.on_interrupt.subscribe(interrupt):
            watch_place(watch, Location(*entry.layout[entry.pc >> 13], entry.pc))
            watch.add("bios", 0)
            with suppress(_Returned):
                self.run(start + cycles)
        self.work += DELIVERY_COST + (cpu.time - start) // 50
        return is_back


class _Returned(Exception):
    """The handler is back, and the CPU is about to take another interrupt."""
