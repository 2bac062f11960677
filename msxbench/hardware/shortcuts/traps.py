"""Which instructions need Python, found out the first time that each is reached."""

from msxbench.hardware.cpu.processor import FIRST_SAMPLE, Cpu
from msxbench.hardware.io.ports import Ports
from msxbench.hardware.memory.banks import BANK_MASK, KNOWN, NOTABLE_OPCODES, OPCODE, Bank, Trap
from msxbench.hardware.memory.slots import Slots
from msxbench.hardware.shortcuts import bulk, loops
from msxbench.hardware.shortcuts.polling import Polling, PollingTrap
from msxbench.hardware.shortcuts.status_loops import StatusLoopFinder
from msxbench.hardware.shortcuts.status_waits import StatusWait, is_status_read
from msxbench.hardware.shortcuts.table import TrapTable
from msxbench.hardware.video.chip import Vdp
from msxbench.msx.mappers import SCC_REGISTERS
from msxbench.msx.memory import SUBSLOT_REGISTER

EI, HALT = 0xFB, 0x76
LD_R_A, LD_A_R, LDIR = 0x4F, 0x5F, 0xB0

FIRST_REGISTERS = (SCC_REGISTERS.start, SUBSLOT_REGISTER)

RAREST_SAMPLE = 400_000  # cycles


class Traps(TrapTable):
    """Traps keep time exact (`ld r,a`, `ei`) or take shortcuts (`bulk`, `polling`)."""

    def __init__(self, cpu: Cpu, slots: Slots, ports: Ports, vdp: Vdp) -> None:
        super().__init__(cpu, slots, ports, vdp)
        self._polling = Polling(self)
        self._status_loops: StatusLoopFinder | None = None  # made when first needed
        self._status_waits: dict[tuple[Bank, int], StatusWait] = {}
        self._sample_interval = FIRST_SAMPLE

    def inspect(self, address: int) -> None:
        opcode = self.memory[address]
        self.slots.rely_on(address, KNOWN)
        if opcode not in NOTABLE_OPCODES:
            return
        if opcode == EI:
            self.place(address, self._enable_interrupts)
        elif opcode == HALT:
            self.place(address, self._halt)
        elif opcode != 0xED:
            self._place_loop(loops.loop_start(self.memory, address))
        elif address & BANK_MASK != BANK_MASK and address + 1 not in FIRST_REGISTERS:
            self.slots.rely_on(address + 1, OPCODE)
            if trap := self._extended(address):
                self.place(address, trap)
        else:  # the rest is in another bank, which may be switched, or in a register
            self.place(address, self._look_again)

    def run_register(self, address: int, deadline: int) -> bool:
        """Stands for the trap of an instruction that a crashed program reads from a chip."""
        self.cpu.wake()  # it may be `ei`
        return self.slots.peek(address) == 0xED and self._look_again(address, deadline)

    def _extended(self, address: int) -> Trap | None:
        opcode = self.memory[address + 1 & 0xFFFF]
        if opcode == LD_R_A:
            return self._set_refresh
        if opcode == LD_A_R:
            return self._read_refresh
        if opcode == LDIR:
            return bulk.Copy(self, address, bytes([0xED, LDIR])).run
        return self._transfer(address)

    def _transfer(self, address: int) -> Trap | None:
        loop = loops.loop_at(self.memory, address)
        return bulk.Transfer(self, address, loop).run if loop else None

    def _place_loop(self, start: int | None) -> None:
        if start is None or not self._is_free(start):
            return
        if trap := self._transfer(start):
            self.place(start, trap)

    def _is_free(self, address: int) -> bool:
        traps = self.slots.windows[address >> 13].traps
        return bool(self.marks[address] & KNOWN) and address & BANK_MASK not in traps

    def sample(self, address: int) -> int:
        """Try a shortcut where the CPU happens to be. Returns the cycles until the next try."""
        while self.dozing:
            self.dozing.pop()()
        if self.vdp.v9938 and self.skip_waits.on:
            self._place_status_waits(address)
        if self._is_free(address) and self.skip_waits.on:
            self.place(address, PollingTrap(self, self._polling, self._give_up).run)
        if self.found_wait:
            self.found_wait = False
            self._sample_interval = FIRST_SAMPLE
        # An odd ratio, so that the samples do not keep step with the frames.
        self._sample_interval = min(self._sample_interval * 11 // 8, RAREST_SAMPLE)
        return self._sample_interval

    def _place_status_waits(self, near: int) -> None:
        if self.vdp.registers[15] != 2 and not self.vdp.command_running:
            return
        for address in range(max(near - 16, 0), min(near + 16, 0xFFFF)):
            if is_status_read(self.memory, address) and self._is_free(address):
                key = self.slots.windows[address >> 13], address
                if self._status_loops is None:
                    self._status_loops = StatusLoopFinder(self.cpu)
                if key not in self._status_waits:
                    self._status_waits[key] = StatusWait(self, self._status_loops)
                self._status_waits[key].place(address)

    def _give_up(self, address: int) -> None:
        self.remove(address)
        self._place_loop(address)  # the trap may have kept a better one out

    def _enable_interrupts(self, address: int, deadline: int) -> bool:
        """Ends the slice, so that a waiting interrupt is taken on time. With none, it sleeps."""
        if self.vdp.irq and self.cpu.listening:
            self.cpu.wake()
        else:
            self.suspend(address, self.sleeping)
        return False

    def _halt(self, address: int, deadline: int) -> bool:
        """Ends the slice, so that the wait is skipped."""
        self.cpu.wake()
        return False

    def _set_refresh(self, address: int, deadline: int) -> bool:
        """`ld r,a` spoils the count of M1 cycles."""
        start = self.cpu.time
        self.cpu.step_past()
        self.cpu.time = start + 11
        self._read_refresh(address, deadline)
        return True

    def _read_refresh(self, address: int, deadline: int) -> bool:
        """A loop that looks at R is not waiting, however alike its iterations are."""
        self.cpu.disturbances += 1
        return False

    def _look_again(self, address: int, deadline: int) -> bool:
        opcode = self.slots.peek(address + 1 & 0xFFFF)
        trap = self._set_refresh if opcode == LD_R_A else self._read_refresh
        return trap(address, deadline)
