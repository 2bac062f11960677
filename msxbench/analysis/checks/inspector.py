"""In a watch or a port's handler: which instruction is under way, and what it touches."""

import re
from collections.abc import Iterator

from msxbench.isa import Instruction, effects
from msxbench.program import Location
from msxbench.runtime.backtrace import StackReader, StackSnapshot

# ld (hl),a or cpl and ld (de),a; perhaps ld h,n to look at a mirror; then cp (hl).
_PROBE = re.compile(rb"(\x77|\x2f\x12)(\x26.)?\xbe", re.DOTALL)
_UNROLLED = re.compile(rb"\xed[\xa2\xa3](\0{0,4}\xed[\xa2\xa3])*")
_CALLS, _RESTARTS = {0xCD, *range(0xC4, 0x100, 8)}, set(range(0xC7, 0x100, 8))


class Inspector(StackReader):
    """Takes the stack snapshots that findings are reported at, and reads the code around PC."""

    def at_port(self) -> StackSnapshot:
        """In a port's handler. Every instruction that uses a port has two bytes."""
        return self.at(self._cpu.pc - 2)

    def at_access(self, address: int) -> StackSnapshot:
        instruction = self.accessing(address)
        return self.at(instruction.address if instruction else self._cpu.pc)

    def follows_call(self, address: int) -> bool:
        return self._memory[address - 3] in _CALLS or self._memory[address - 1] in _RESTARTS

    def onwards(self, address: int, count: int) -> Iterator[Instruction]:
        for _ in range(count):
            yield (instruction := self.decode(address))
            address += instruction.size

    def accessing(self, address: int) -> Instruction | None:
        """In a memory watch: the instruction under way, which ends at PC. None in an interrupt."""
        pc, is_indexed = self._cpu.pc, self._cpu.after_prefix
        for size in (4, 3, 2, 1):
            instruction = self.decode(pc - size)
            if instruction.size != size or is_indexed != (instruction.code[0] in (0xDD, 0xFD)):
                continue
            does = effects(instruction.form)
            register = self._cpu.__getitem__
            for start in instruction.load_address(register), instruction.store_address(register):
                if start is not None and address - start & 0xFFFF < does.width:
                    return instruction
        return None

    def is_probe(self, instruction: Instruction, reach: int = 4) -> bool:
        """Whether it is part of a test for RAM, which stores a byte and then compares with it."""
        if _PROBE.search(self._memory, instruction.address - reach, instruction.address + reach):
            return True
        does = effects(instruction.form)
        place, stored = does.load or does.store, False
        for following in self.onwards(instruction.address, 7):
            form = following.form
            does = effects(form)
            same = place != "nn" or following.values == instruction.values
            if stored and does.load == place and same:
                after = self.decode(following.next_address).form.mnemonic
                return bool({form.mnemonic, after} & {"cp", "xor", "sub"})
            stored |= does.store == place and same
            if form.flow != "next" or does.writes & (set(place) if len(place) == 2 else set()):
                break
        return False

    def unrolled_run(self, snapshot: StackSnapshot) -> Location | None:
        """Where the run of `outi` or `ini` ends that the snapshot is in, if it is in one."""
        run = _UNROLLED.match(self._memory[snapshot.pc :])
        return snapshot.locate(snapshot.pc + run.end() - 1) if run else None
