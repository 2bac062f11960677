"""rom-write: telling a variable that was left in ROM from a write that is meant to be lost.

Programs write to ROM on purpose: to see whether they were loaded into RAM, to find a sound chip, to
suit a cartridge with a mapper too, and to wreck a pirate's copy in RAM.
"""

from collections.abc import Hashable, Iterator

from msxbench.analysis.checks.base import Check, FinishedRun
from msxbench.analysis.checks.findings import Finding, FindingKind
from msxbench.analysis.checks.memory.stack import StackGrowth
from msxbench.hardware.watches import MemoryWatch
from msxbench.isa import Instruction, effects
from msxbench.machine import Machine
from msxbench.msx.memory import BANK_SIZE, SUBSLOT_REGISTER, WORK_AREA
from msxbench.program import Location, Placed

ROM_WRITE = FindingKind(
    "rom-write",
    "a variable in ROM, or a stray pointer into it",
    follows_damage=True,
    follows_bad_pointer=True,
    mend="keep the variable in RAM, and copy its first value there",
)
SEARCH_REACH = 40  # bytes of code around a test for RAM that belong to it
LOOK_AHEAD = 8  # instructions
LOOK_BACK = 9  # bytes
XOR_A = 0xAF
# The first and last address of the 2 KB that each register of a common mapper answers to.
MAPPER_REGISTERS = frozenset([*range(0x4000, 0xC000, 0x800), *range(0x67FF, 0x8000, 0x800)])
# FM-PAC's keys to its SRAM; its and the disk controllers' registers; the mode of the SCC-I.
CHIP_REGISTERS = frozenset([0x5FFE, 0x5FFF, *range(0x7FF0, 0x8000), 0xBFFE, 0xBFFF])
SCC_SWITCH, SCC_PAGES = 0x9000, (0x98, 0xB8)
FLASH_ADDRESSES = (0x555, 0x2AA, 0xAAA)  # their low 12 bits
FLASH_COMMANDS = b"\xaa\x55\x80\x90\xa0\xf0"
TESTS = ("cp", "or", "and", "xor", "sub", "inc", "dec")
_ON_CODE = "; it changes code, which is right only as copy protection"


class RomWrites(Check):
    KINDS = (ROM_WRITE,)

    def attach(self) -> None:
        board = self.board
        self._slots, self._cpu = board.slots, board.cpu
        self._has_mapper = bool(board.cartridge.mapper.windows)
        self._seeks_scc = False
        # With no source, a byte is known to be code only once it runs. By the offset in the ROM.
        self._if_code: dict[int, Finding] = {}
        self._runs: MemoryWatch = self.keep(
            board.watch.execute(lambda address: self._has_run(self.machine, self._runs, address))
        )
        writes = self.keep(board.watch.write(self._write))
        for chip in ("cartridge", "bios", "empty"):
            writes.add(chip, 0, board.chips[chip].count * BANK_SIZE)

    def _write(self, address: int, value: int) -> None:
        is_push = 0 < self._cpu.sp - address & 0xFFFF <= 2
        self._seeks_scc |= address == SCC_SWITCH and value & 0x3F == 0x3F
        if not is_push and self._slots.is_writable(address):
            return
        store, where = self.inspector.accessing(address), self.places.locate(address)
        if is_push and not (store and store.form.mnemonic == "ld"):
            self.need(StackGrowth).left_ram(address)
            return
        # Programs look for RAM and sound cartridges by writing into every slot, often by WRSLT.
        if self._cpu.pc >= WORK_AREA or where.chip == "empty" or address == SUBSLOT_REGISTER:
            return
        if not (store and self._is_deliberate(store, where, value)):
            self._report_write(store, where, value)

    def _is_deliberate(self, store: Instruction, where: Location, value: int) -> bool:
        if store.form.mnemonic in ("ldir", "lddr") and self._cpu["hl"] == self._cpu["de"]:
            return True  # copying ROM onto itself passes the time
        if self._is_variable(store, where):
            return self._is_read_back(store, value, strictly=True)
        address = _start_of(store, where)
        return (
            self._is_register(address, value)
            or self.inspector.is_probe(store, SEARCH_REACH)
            or self._is_read_back(store, value, strictly=False)
            or self._patches_what_follows(store, address, value)
        )

    def _is_variable(self, store: Instruction, where: Location) -> bool:
        """Whether the write goes to data that the source names, and not by a mere number."""
        placed = self.places.placed_at(where)
        if where.chip != "cartridge" or not placed or placed.kind == "code":
            return False
        name, _, distance = self.places.name_at(where).partition("+")
        span = self.places.span_at(self.places.locate(store.address))
        if span and _way(store) == "nn":
            return bool(name) and name.rpartition(".")[2].lower() in span.text.lower()
        return bool(name) and not distance and where.address not in MAPPER_REGISTERS

    def _is_register(self, address: int, value: int) -> bool:
        """Whether some cartridge has a register there, although this one has none."""
        if address in CHIP_REGISTERS or (self._seeks_scc and address >> 8 in SCC_PAGES):
            return True
        if address >= 0x4000 and address & 0xFFF in FLASH_ADDRESSES and value in FLASH_COMMANDS:
            return True
        if address not in MAPPER_REGISTERS:
            return False
        # In a MegaROM, it is more likely that the register of the wrong mapper is used.
        is_known = address == 0x4000 or (address == SCC_SWITCH and self._seeks_scc)
        return not self._has_mapper or is_known

    def _straight_on(self, store: Instruction) -> Iterator[Instruction]:
        for following in self.inspector.onwards(store.next_address, LOOK_AHEAD):
            yield following
            if following.form.flow != "next" and not following.form.conditional:
                return

    def _is_read_back(self, store: Instruction, value: int, strictly: bool) -> bool:
        """Whether it tests for RAM. `strictly` leaves out counting down and then looking for 0."""
        is_known = self._is_constant(store, value)
        for following in self._straight_on(store):
            form, does = following.form, effects(following.form)
            is_same = _way(store) != "nn" or following.values == store.values
            if does.load == _way(store) and is_same and not does.store:
                test = following
                if form.mnemonic == "ld":
                    test = self.inspector.decode(following.next_address)
                if is_known:
                    return test.form.mnemonic in TESTS
                is_with_number = test.form.operands[-1:] == ("n",)
                return test.form.mnemonic in ("cp", "xor") and not (strictly and is_with_number)
            if form.flow != "next" or does.writes & set(_way(store)):
                break
        return False

    def _is_constant(self, store: Instruction, value: int) -> bool:
        """Whether the value stands in the instruction, or in one just before it."""
        if store.form.operands[-1:] == ("n",):
            return True
        if store.form.mnemonic != "ld":
            return False
        source = store.form.operands[-1]
        for distance in range(1, LOOK_BACK + 1):
            before = self.inspector.decode(store.address - distance)
            if before.size > distance or not self._leads_to(before, store, source):
                continue
            if before.code[0] == XOR_A and source == "a" and value == 0:
                return True
            if before.form.mnemonic != "ld" or before.form.operands[0] != source:
                continue
            if before.form.operands[1] in ("n", "nn") and value in before.code[1:]:
                return True
            is_from_rom = before.form.operands[1] == "(nn)" and before.values[0] < 0xC000
            if is_from_rom and before.values != store.values:
                return self.places.locate(before.values[0]).chip == "cartridge"
        return False

    def _leads_to(self, first: Instruction, last: Instruction, register: str) -> bool:
        """Whether the code from one to the other runs straight, and leaves the register alone."""
        address = first.next_address
        while address < last.address:
            between = self.inspector.decode(address)
            if between.form.flow != "next" or effects(between.form).writes & set(register):
                return False
            address += between.size
        return address == last.address

    def _patches_what_follows(self, store: Instruction, address: int, value: int) -> bool:
        """The usual test for having been loaded into RAM: make the next opcode a `ret` or `jr`."""
        is_ahead = any(following.address == address for following in self._straight_on(store))
        return is_ahead and self._is_constant(store, value)

    def _wrecked_instructions(self, store: Instruction, address: int, value: int) -> list[int]:
        """Where the instruction may start that this write spoils, if it is copy protection.

        It overwrites an opcode, or the target of a jump. Other operands are variables in disguise.
        """
        before = self.inspector.decode(address - 1)
        placed = self.places.placed_at(self.places.locate(address))
        is_opcode = not placed or placed.address == address
        is_operand = not placed or placed.address == address - 1
        starts = []
        if is_operand and before.size > 1 and before.form.flow in ("jump", "call"):
            starts.append(before.address)
        if is_opcode and self._is_constant(store, value):
            starts.append(address)
        return starts

    def _report_write(self, store: Instruction | None, where: Location, value: int) -> None:
        places, address = self.places, where.address
        placed = places.placed_at(where) if where.chip == "cartridge" else None
        is_padding = placed.kind == "padding" if placed else bool(self.machine.program.placed)
        is_named = where.chip == "cartridge" and (not is_padding or places.label_at(where))
        name = places.name_at(where) if is_named else ""
        wrecked = []
        if store and where.chip == "cartridge" and (not placed or placed.kind == "code"):
            wrecked = self._wrecked_instructions(store, _start_of(store, where), value)
        what = f"{name} ({address:04X}h)" if name else f"{address:04X}h"
        chip = "the cartridge's ROM" if where.chip == "cartridge" else "the BIOS's ROM"
        lost = f"the write to {what} is lost, as that is in {chip}"
        may_be_meant = bool(wrecked and placed)
        hint = "; a variable belongs in RAM" if name else ""
        finding = self.findings.add(
            ROM_WRITE,
            self.inspector.at_access(address),
            lost + (_ON_CODE if may_be_meant else hint),
            group=self._cause(store, where, placed, name),
            may_be_meant=may_be_meant,
        )
        if finding and finding.count == 1 and not placed:
            for start in map(places.locate, wrecked):
                self._if_code[start.offset] = finding
                self._runs.add("cartridge", start.offset)

    def _cause(
        self, store: Instruction | None, where: Location, placed: Placed | None, name: str
    ) -> Hashable:
        """All writes to one variable have one cause, as have those through one stray pointer."""
        if name and placed and placed.kind != "code":
            return name.partition("+")[0]
        if store and _way(store) == "nn":
            return where.chip, where.bank, store.values[0]
        return where.chip, where.bank, "page", where.address >> 8

    def after_run(self, run: FinishedRun) -> None:
        """Run again to see whether what was overwritten had run before."""
        if not self._if_code:
            return
        machine = run.machine_at(0)
        runs = machine.board.watch.execute(lambda address: self._has_run(machine, runs, address))
        for offset in self._if_code:
            runs.add("cartridge", offset)
        last = max(finding.cycle for finding in self._if_code.values())
        machine.advance(cycle=last, picture=False)

    def _has_run(self, machine: Machine, watch: MemoryWatch, address: int) -> None:
        offset = machine.places.locate(address).offset
        watch.discard("cartridge", offset)
        finding = self._if_code.pop(offset)
        finding.may_be_meant = True
        finding.message = finding.message.partition(";")[0] + _ON_CODE


def _start_of(store: Instruction, where: Location) -> int:
    """The address that it names, also while it writes the second byte of a word."""
    return store.values[0] if _way(store) == "nn" else where.address


def _way(store: Instruction) -> str:
    """How it addresses memory: "nn", or a register pair."""
    return effects(store.form).store
