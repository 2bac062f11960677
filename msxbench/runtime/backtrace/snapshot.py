"""The cheap backtrace: keep the top of the stack now, and read it only if someone asks.

A word counts as a return address if a call stands just before it, so pushed data can mislead.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from msxbench.hardware.memory.banks import BANK_MASK, Bank
from msxbench.hardware.watches import MemoryWatch
from msxbench.isa import Instruction, decode
from msxbench.msx.bios import INTERRUPT_ENTRY
from msxbench.msx.memory import WORK_AREA, word_at
from msxbench.program import Location
from msxbench.runtime.backtrace.frames import Backtrace, StackFrame, frame_at
from msxbench.runtime.backtrace.reach import Reach
from msxbench.runtime.places import Places, is_program

BIOS_SAVES = 20  # bytes of registers that every BIOS's handler pushes
SNAPSHOT_SIZE = 256  # bytes
LONGEST_TAIL = 200  # instructions that are searched for a routine's closing jump
_decode = lru_cache(maxsize=8192)(decode)  # the same code is walked again and again


class StackSnapshot(NamedTuple):
    """Where the CPU was, what was paged in, and the bytes from SP on."""

    pc: int
    sp: int
    windows: tuple[Bank, ...]
    stack: bytes
    interrupts: tuple[tuple[int, int], ...]  # SP and the interrupted PC, as each was taken

    def locate(self, address: int) -> Location:
        bank = self.windows[address >> 13]
        return Location(bank.chip, bank.number, address)


def read_stack(places: Places, top: int = 0x10000) -> Backtrace:
    """The backtrace of the next instruction, from the stack below `top`."""
    reader = StackReader(places)
    reader.stack_tops.add(top)
    return reader.backtrace(reader.here())


class StackReader:
    """Takes snapshots and reads them. Add to `stack_tops` where a stack is known to begin."""

    def __init__(self, places: Places) -> None:
        self._places, self._slots, self._cpu = places, places.board.slots, places.board.cpu
        self._memory = self._cpu.memory
        self._reaches: dict[tuple[Bank, ...], Reach] = {}
        self.interrupts: tuple[tuple[int, int], ...] = ()
        self.interrupt_time = 0
        self.stack_tops: set[int] = set()

    def watch_interrupts(self) -> MemoryWatch:
        """Nothing on the stack tells an interrupt from data, so only those seen become frames."""
        board = self._places.board
        watch = board.watch.execute(self._interrupted)
        watch.add("bios", INTERRUPT_ENTRY).add("ram", INTERRUPT_ENTRY)
        if (bank := board.cartridge.banks[0]).chip == "cartridge":
            watch.add("cartridge", Location(bank.chip, bank.number, INTERRUPT_ENTRY).offset)
        return watch

    def _interrupted(self, address: int) -> None:
        if address == INTERRUPT_ENTRY:
            sp = self._cpu.sp
            outer = [(at, pc) for at, pc in self.interrupts[-4:] if at > sp + BIOS_SAVES]
            self.interrupts = (*outer, (sp, self.word(sp)))
            self.interrupt_time = self._cpu.time

    def word(self, address: int) -> int:
        return self._memory[address & 0xFFFF] | self._memory[address + 1 & 0xFFFF] << 8

    def decode(self, address: int) -> Instruction:
        """What is in memory now."""
        address &= 0xFFFF
        return _decode(self._memory[address : address + 4].tobytes(), address)

    def in_interrupt(self) -> bool:
        sp = self._cpu.sp
        return any(sp <= at and self.word(at) == pc for at, pc in self.interrupts)

    def at(self, pc: int) -> StackSnapshot:
        """A snapshot of the stack as it is, for the instruction at `pc`."""
        sp = self._cpu.sp
        stack = self._memory[sp : sp + SNAPSHOT_SIZE].tobytes()
        return StackSnapshot(pc & 0xFFFF, sp, tuple(self._slots.windows), stack, self.interrupts)

    def here(self) -> StackSnapshot:
        """Between instructions: for the next one, or the `halt` that the CPU is in."""
        return self.at(self._cpu.pc - 1 if self._cpu.halted else self._cpu.pc)

    def backtrace(self, snapshot: StackSnapshot) -> Backtrace:
        frames = [frame_at(self._places, snapshot.locate(snapshot.pc))]
        for frame in self._callers(snapshot):
            if jump := self._jump_between(snapshot, frame, frames[-1]):
                frames.append(frame_at(self._places, snapshot.locate(jump.address), "jump"))
            frames.append(frame)
        return Backtrace(self._places, frames)

    def _stack_words(self, snapshot: StackSnapshot) -> Iterator[tuple[int, int]]:
        """The address and value of each word, up to where the stack begins."""
        sp = snapshot.sp
        top = min(top for top in (*self.stack_tops, WORK_AREA, 0x10000) if top >= sp)
        stack = snapshot.stack[: top - sp]
        for index in range(0, len(stack) - 1, 2):
            yield sp + index, word_at(stack, index)

    def _callers(self, snapshot: StackSnapshot) -> list[StackFrame]:
        words = dict(self._stack_words(snapshot))
        interrupts = [at for at, pc in snapshot.interrupts if words.get(at) == pc]
        has_bios = snapshot.windows[0].chip == "bios"
        frames: list[StackFrame] = []
        inner = [snapshot.pc]  # where the routines are, from the last interrupt outwards
        for at, word in words.items():
            if at in interrupts:
                is_halt = word > 0 and self._code(snapshot, word - 1).form.mnemonic == "halt"
                inner = [word - 1 if is_halt else word]
                frames.append(frame_at(self._places, snapshot.locate(inner[0]), "interrupt", at))
            elif has_bios and any(0 < start - at <= BIOS_SAVES for start in interrupts):
                continue
            elif call := self._call_before(snapshot, word):
                if self._stays_in_bios(snapshot, call) and is_program(snapshot.locate(inner[-1])):
                    continue  # data: the BIOS gets to a program through RAM
                index = self._reach(snapshot).returned_to(call, inner)
                if index is None:
                    inner.append(call.address)
                    frames.append(frame_at(self._places, snapshot.locate(call.address), "call", at))
                    continue
                for _ in inner[index + 1 :]:  # what that call left on the stack is over too
                    inner.pop()
                    frames.pop()
        return frames

    def _stays_in_bios(self, snapshot: StackSnapshot, call: Instruction) -> bool:
        return all(snapshot.locate(at).chip == "bios" for at in (call.address, call.target or 0))

    def _reach(self, snapshot: StackSnapshot) -> Reach:
        if snapshot.windows not in self._reaches:
            self._reaches[snapshot.windows] = Reach(lambda address: self._code(snapshot, address))
        return self._reaches[snapshot.windows]

    def _code(self, snapshot: StackSnapshot, address: int) -> Instruction:
        bank, offset = snapshot.windows[address >> 13], address & BANK_MASK
        if bank is self._slots.windows[address >> 13]:
            return self.decode(address)
        return _decode(bytes(bank.data[offset : offset + 4]), address)

    def _call_before(self, snapshot: StackSnapshot, after: int) -> Instruction | None:
        for address in (after - 3, after - 1):
            if address < 0:
                continue
            call = self._code(snapshot, address)
            if call.form.flow != "call" or address + call.size != after:
                continue
            if placed := self._places.placed_at(snapshot.locate(address)):
                if placed.kind == "code":
                    return call
            elif call.code != b"\xff":  # `rst 38h` is what empty memory holds
                return call
        return None

    def _is_bundled(self, where: Location) -> bool:
        return where.chip == "bios" or (is_program(where) and not self._places.is_users(where))

    def _jump_between(
        self, snapshot: StackSnapshot, caller: StackFrame, callee: StackFrame
    ) -> Instruction | None:
        """The jump with which the user's routine went on into the BIOS or the library, if any."""
        if caller.kind != "call" or not self._is_bundled(callee.where):
            return None
        address = self._code(snapshot, caller.where.address).target or 0
        if not self._places.is_users(snapshot.locate(address)):
            return None
        for _ in range(LONGEST_TAIL):
            instruction = self._code(snapshot, address)
            form, target = instruction.form, instruction.target
            if form.flow == "jump" and target and self._is_bundled(snapshot.locate(target)):
                return instruction
            if form.falls_through:
                address = instruction.next_address
            elif target is None:
                break
            else:
                address = target
        return None
