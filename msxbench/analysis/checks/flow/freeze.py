"""freeze: the program has stopped for good, and why.

A program that is in the same place frame after frame is looked at on the twin. It is frozen if
its interrupt is never acknowledged, or if it waits for something that no key and no time changes.
"""

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.chips.sieves import (
    FRAME_INTERRUPT,
    STATUS_REGISTER,
    IndirectSieve,
    RegisterSieve,
)
from msxbench.analysis.checks.chips.vdp_latch import raises_interrupts
from msxbench.analysis.checks.findings import FindingKind
from msxbench.analysis.checks.flow.stuck import Wait, find_wait, is_for_ever
from msxbench.analysis.checks.interrupts.hooks import HOOKS
from msxbench.analysis.checks.interrupts.races import InterruptRaces
from msxbench.analysis.checks.interrupts.twin import FRAME
from msxbench.hardware.device import State, checked
from msxbench.msx.memory import WORK_AREA
from msxbench.msx.ports import VDP_CONTROL, VDP_INDIRECT
from msxbench.msx.work_area import HOOK_SIZE
from msxbench.runtime.backtrace import StackSnapshot
from msxbench.runtime.guards import quietly
from msxbench.runtime.places import is_program

FREEZE = FindingKind(
    "freeze",
    "an interrupt is never acknowledged, or a wait can never end",
    "hang",
    follows_damage=True,
)
FIRST_LOOK = 8  # frames in one place
MOST_PATIENCE = 40  # what that grows to, in a program that often rests
LONGEST_PAUSE = 128  # frames between looks
NEAR = 48  # bytes of code that count as one place
STORM_FRAMES = 30  # for which the twin must stay in the handler
JUMPS = (0xC3, 0xCD, 0xF7)  # what a hook that is in use begins with


class Freezes(Check):
    KINDS = (FREEZE,)
    STATE_KEY = "freeze"

    def attach(self) -> None:
        self._cpu, self._vdp = self.board.cpu, self.board.vdp
        self._races = self.need(InterruptRaces)
        self._place = self._frames = self._interrupts = 0
        self._next_look = self._patience = FIRST_LOOK
        self._setters: dict[int, StackSnapshot] = {}  # by the number of a VDP register
        self._unhooker: StackSnapshot | None = None
        hooks = self.keep(self.board.watch.write(self._hook))
        for address in range(HOOKS.start, HOOKS.stop, HOOK_SIZE):
            hooks.add("ram", address)
        self._harmless: dict[tuple[int, ...], int] = {}  # waits, and the frame to try them again
        sieves = {VDP_CONTROL: RegisterSieve(self._vdp, self._register_set)}
        if self._vdp.v9938:
            sieves[VDP_INDIRECT] = IndirectSieve(self._vdp, self._register_set)
        for port, sieve in sieves.items():
            self.keep(self.board.watch.wrap_writer(port, sieve.wrap_writer, quiet=True))
        self.keep(self.findings.on_hang.subscribe(self._hang))

    def _hang(self) -> None:
        """A di-halt is about to be reported. The cause may be a handler that lacks its `ei`."""
        where, self._races.return_without_ei = self._races.return_without_ei, None
        is_recent = self._cpu.time - self._races.interrupt_time < 3 * FRAME
        if where and is_recent and not self._cpu.interrupts_enabled:
            message = "the game freezes: the handler returns with interrupts off, so no more come"
            mend = "put ei just before the handler's ret or reti"
            snapshot = self.inspector.at(where.address)._replace(stack=b"")
            self.findings.does_damage(self.findings.add(FREEZE, snapshot, message, mend=mend))

    def _hook(self, address: int, value: int) -> None:
        if self._cpu.memory[address] in JUMPS and value not in JUMPS and self.findings.is_open:
            self._unhooker = self.inspector.at_access(address)

    def _register_set(self, number: int) -> None:
        self._setters[number] = self.inspector.at_port()

    def end_of_frame(self) -> None:
        cpu, races = self._cpu, self._races
        entry = races.inside()
        place = entry.pc if entry else cpu.pc
        is_storm = races.interrupts - self._interrupts > 2
        self._interrupts = races.interrupts
        if abs(place - self._place) > NEAR and not is_storm:
            self._place, self._frames, self._next_look = place, 0, self._patience
        self._frames += 1
        if self._frames == self._next_look and FREEZE.name not in self.findings.ignored:
            self._next_look += min(2 * self._frames, LONGEST_PAUSE)
            self._patience = min(self._patience + 2, MOST_PATIENCE)
            with quietly():
                start = self.machine.system.save()
                if not (is_storm and self._check_storm(start)):
                    self._check_wait(start)

    def _is_hooked(self) -> bool:
        return any(byte in JUMPS for byte in self._cpu.memory[HOOKS][::HOOK_SIZE])

    def _check_storm(self, start: State) -> bool:
        twin, entry = self._races.twin, self._races.entry
        twin.load(start)
        trace = twin.record(lambda: twin.run(twin.cpu.time + FRAME))
        if entry is None or len(trace.visits) < 3:
            return False
        visit = trace.visits[-2]
        if trace.visits[-1].start > visit.stop + 1:
            return False
        for _ in range(STORM_FRAMES):
            twin.run(twin.cpu.time + FRAME)
            if not twin.vdp.irq:
                return False
        registers = self._vdp.registers
        span = slice(visit.start + 1, visit.stop)
        reads_status = VDP_CONTROL in trace.port_in[span]
        status = registers[STATUS_REGISTER] if self._vdp.v9938 else 0
        if reads_status and status:
            cause = f"status register {status} is left chosen, so the handler never reads number 0"
            mend, blamed = "set R#15 back to 0 before ei", self._setters.get(STATUS_REGISTER)
        elif reads_status:
            cause = "the line interrupt is on, and the handler never reads status register 1"
            mend, blamed = "read it in H.KEYI, or clear bit 4 of R#0", self._setters.get(0)
        else:
            cause = "the handler does not read the VDP's status"
            mend = "put in a,(99h) in it"
            own = [at for at in range(span.start, span.stop) if is_program(trace.where(at))]
            named = [at for at in own if self.places.span_at(trace.where(at))]
            blamed = self.inspector.at(int(trace.pc[(named or own or [span.start])[0]]))
        message = (
            f"the game freezes: {cause}. The interrupt is never acknowledged, and comes again as "
            f"soon as it returns"
        )
        stuck = self.places.describe(self.places.locate(entry.pc))
        notes = (f"the main program never gets past {stuck}",)
        self.findings.add(FREEZE, blamed or self.inspector.here(), message, notes=notes, mend=mend)
        return True

    def _check_wait(self, start: State) -> None:
        twin = self._races.twin
        twin.load(start)
        wait = find_wait(twin)
        if wait is None:
            return
        key = (wait.test, *wait.variables)
        if self._vdp.frame < self._harmless.get(key, 0):
            return
        if not is_for_ever(twin, wait):
            self._harmless[key] = self._vdp.frame + LONGEST_PAUSE
            return
        cause, mend, blamed = self._cause(wait)
        names = [self.places.name_or_address(self.places.locate(at)) for at in wait.variables[:1]]
        what = f"{names[0]} to change" if names else "a bit of the VDP's status"
        loop = self.inspector.at(wait.test)
        notes = (f"it waits at {self.places.describe(loop.locate(wait.test))}",) if blamed else ()
        message = f"the game freezes: it waits for {what}, {cause}"
        self.findings.add(FREEZE, blamed or loop, message, notes=notes, mend=mend)

    def _cause(self, wait: Wait) -> tuple[str, str, StackSnapshot | None]:
        """With the mend, and the line to blame if that is not the loop."""
        vdp = self._vdp
        if not wait.variables:
            number = vdp.registers[STATUS_REGISTER] if vdp.v9938 else 0
            cause = f"which never comes in status register {number}"
            return cause, "choose the status register that has it, and then test its bit", None
        if not raises_interrupts(vdp):
            cause = "but the VDP's interrupt is off, so no handler runs"
            return cause, "keep bit 5 of R#1 set", self._setters.get(1)
        if not vdp.registers[1] & FRAME_INTERRUPT and 1 in self._setters:
            cause = "but the VDP's frame interrupt is off, and only its line interrupt comes"
            return cause, "keep bit 5 of R#1 set", self._setters[1]
        if wait.variables[0] >= WORK_AREA:
            cause = "but the BIOS's handler no longer gets to set it"
            return cause, "let the BIOS's handler run, and read the VDP's status itself", None
        if not self._is_hooked() and not any(map(is_program, wait.handler)):
            how = "has been unhooked" if self._unhooker else "is not hooked"
            cause = f"but the program's interrupt handler {how}"
            return cause, "put a jump to the handler in H.TIMI before waiting", self._unhooker
        cause = "which the interrupt handler no longer sets, whatever key is pressed"
        return cause, "see that the handler gets to the line that sets it", None

    def save(self) -> State:
        return {"counts": [self._place, self._frames, self._next_look, self._patience]}

    def load(self, state: State | None) -> None:
        counts = state["counts"] if state else (0, 0, FIRST_LOOK, FIRST_LOOK)
        self._place, self._frames, self._next_look, self._patience = (
            checked(count, 1 << 32) for count in counts
        )
        self._interrupts = self._races.interrupts
