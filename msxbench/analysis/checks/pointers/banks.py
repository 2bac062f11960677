"""wrong-bank: a label is used while another bank or slot is in its place."""

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.findings import Finding, FindingKind
from msxbench.analysis.checks.memory.rations import (
    Budget,
    Rations,
    Site,
    site_at,
    source_site,
    watch_all,
)
from msxbench.analysis.checks.pointers.origins import Target, origins_of
from msxbench.isa import Instruction
from msxbench.msx.memory import BANK_SIZE, PAGE_SIZE
from msxbench.msx.work_area import H_KEYI, H_TIMI
from msxbench.program import Location, Placed
from msxbench.runtime.backtrace import StackSnapshot

PAGE_2 = 2 * PAGE_SIZE
WRONG_BANK = FindingKind(
    "wrong-bank",
    "a label is used while another bank or slot is there, or a bank that nothing chose",
    follows_damage=True,
)
USES = Budget(income=3, savings=2000, allowance=16)
COMPARED = 64  # bytes of a label, to tell that what is there is a copy of it
_VERBS = {
    "read": "is read",
    "call": "is called",
    "jump": "is jumped to",
    "hook": "is called by an interrupt",
}


class WrongBanks(Check):
    """Watches the instructions that name a label in another window. `Pointers` does the rest."""

    KINDS = (WRONG_BANK,)

    def attach(self) -> None:
        board, self._program = self.board, self.machine.program
        self._windows, self._cpu = board.slots.windows, board.cpu
        self._is_cartridge = self.machine.system.setup.medium.kind == "cartridge"
        self._has_had_page_2 = False
        self._handlers: dict[int, Target | None] = {}
        self._homes: dict[str, Location | None] = {}
        self._uses: dict[Site, tuple[Instruction, Target]] = {}
        self._interrupted = tuple(self._windows)  # as the last interrupt found them
        self.keep(board.cpu.on_interrupt.subscribe(self._interrupt))
        watch = self.keep(board.watch.execute(self._execute))
        self._rations = Rations([watch], USES)
        for placed, instruction, target in origins_of(self._program).uses:
            is_direct = instruction.target is not None or instruction.form.operands[-1] == "(nn)"
            if is_direct and self._may_be_away(placed, target):
                self._uses[self.site_of(placed)] = instruction, target
        if WRONG_BANK.name not in self.findings.ignored:
            watch_all(board, watch, self._uses)
            if self._is_cartridge and self._program.extents and len(self._program.data) > PAGE_SIZE:
                hooks = self.keep(board.watch.execute(self._hook))
                watch_all(board, hooks, [("ram", H_KEYI), ("ram", H_TIMI)])

    def site_of(self, placed: Placed) -> Site:
        """Where an instruction runs: in its place in the ROM, or in RAM."""
        if self._is_cartridge and self.places.runs_in_rom(placed):
            return "cartridge", placed.offset
        return "ram", placed.address

    def home(self, target: Target) -> Location | None:
        if target.name not in self._homes:
            is_in_image = target.extent.offset >= 0
            self._homes[target.name] = self.places.in_rom(target.name) if is_in_image else None
        return self._homes[target.name]

    def _may_be_away(self, user: Placed, target: Target) -> bool:
        if not (home := self.home(target)):
            return False
        size = min(self.board.cartridge.mapper.bank_size, PAGE_SIZE)
        is_beside = user.address // size == home.address // size
        return not (is_beside and abs(user.offset - home.offset) < size)

    def program_starts(self, sp: int) -> None:
        self._execute(self._cpu.pc)  # its watch has had its turn before anything could be reported

    def end_of_frame(self) -> None:
        self._rations.next_frame()
        self._has_had_page_2 |= self._windows[PAGE_2 >> 13].chip == "cartridge"

    def missing_table(self, address: int) -> Target | None:
        """What the ROM has at an address of page 2, if the program has never enabled that."""
        if self._has_had_page_2 or not self._is_cartridge or address // PAGE_SIZE != 2:
            return None
        if self.places.placed_at(self.places.locate(address)):
            return None  # a variable
        targets = (Target(*item) for item in self._program.extents.items())
        tables = (one for one in targets if one.extent.kind == "table")
        return next((one for one in tables if self.is_away(one, address)), None)

    def _execute(self, address: int) -> None:
        site = source_site(self._windows, address)
        if site not in self._uses:
            return
        instruction, target = self._uses[site]
        if not self.is_away(target, instruction.values[0]):
            self._rations.spend(site_at(self._windows, address))
            return
        form = instruction.form
        is_taken = not form.condition or self._cpu["f"] & form.condition[0] == form.condition[1]
        if is_taken and self.inspector.decode(address).code == instruction.code:
            use = "read" if form.flow == "next" else form.flow
            self.report(target, instruction.values[0], use, self.inspector.here())

    def _hook(self, address: int) -> None:
        """A handler in a bank that comes and goes works until an interrupt finds it gone."""
        handler = self.inspector.decode(address).target
        if handler is None:
            return
        if handler not in self._handlers:
            self._handlers[handler] = origins_of(self._program).routine_at(handler)
        target = self._handlers[handler]
        if target and self.is_away(target, handler):
            self.report(target, handler, "hook", self.inspector.here())

    def is_away(self, target: Target, address: int) -> bool:
        """Whether something else is at an address that was made from a label of the ROM."""
        home, bank = self.home(target), self._windows[address >> 13]
        if not home or not target.start <= address < target.end:
            return False
        last = (home.offset + target.extent.size - 1) // BANK_SIZE
        if bank.chip == "cartridge" and home.bank <= bank.number <= last:
            return False
        size = min(target.end - address, COMPARED, 0x10000 - address)
        offset = home.offset + address - target.start
        return not self._program.data.startswith(self._cpu.memory[address : address + size], offset)

    def _interrupt(self) -> None:
        self._interrupted = tuple(self._windows)

    def _was_left_by_handler(self, target: Target, address: int) -> bool:
        """Whether the right bank was there until a handler that has been blamed already."""
        bank, offset = self._interrupted[address >> 13], target.extent.offset
        was_right = bank.chip == "cartridge" and bank.number == offset // BANK_SIZE
        names = (finding.name for finding in self.findings.by_key.values())
        return was_right and "interrupt-clobber" in names

    def report(
        self, target: Target, address: int, use: str, snapshot: StackSnapshot
    ) -> Finding | None:
        bank, mapper = self._windows[address >> 13], self.board.cartridge.mapper
        if self._was_left_by_handler(target, address):
            return None
        window = address - address % min(mapper.bank_size, PAGE_SIZE)
        if bank.chip == "cartridge":
            own = (target.extent.offset + address - target.start) // mapper.bank_size
            shown = bank.number * BANK_SIZE // mapper.bank_size
            name = self.places.name_at(self.places.locate(address))
            instead = f"{name} instead" if name else "other bytes"
            state = f"bank {shown} is at {window:04X}h, not its own bank {own}"
            mend = f"choose bank {own} first"
            group: object = own, shown
        else:
            what = {"ram": "RAM", "bios": "the BIOS", "empty": "an empty slot", "sram": "SRAM"}
            page = address // PAGE_SIZE
            state = f"{what.get(bank.chip, 'another ROM')} is in page {page}, not the cartridge"
            instead, mend = "other bytes", "choose its bank first"
            if bank.chip != "sram":
                mend = f"select the cartridge's slot in page {page} first, with ENASLT"
                if page == 2:
                    mend += ": the BIOS does not, and enable_page_2 in lib/slots.asm does"
            group = page, bank.chip
        if use == "hook":
            mend = "keep the handler in a bank that is always there, or in RAM"
        name = f"{target.name}+{address - target.start}" if address > target.start else target.name
        message = f"{name} ({address:04X}h) {_VERBS[use]} while {state}, so the CPU gets {instead}"
        finding = self.findings.add(WRONG_BANK, snapshot, message, group=group, mend=mend)
        self.findings.does_damage(finding)
        return finding
