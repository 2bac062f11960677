"""wrong-bank: a MegaROM uses 8000h to BFFFh before it has chosen a bank there. Needs no source."""

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.pointers.banks import WRONG_BANK
from msxbench.hardware.device import State
from msxbench.hardware.events import Subscription
from msxbench.hardware.memory.banks import BLANK
from msxbench.msx.memory import BANK_SIZE, WORK_AREA

PAGE_2 = (4, 5)  # the windows in which a BIOS looks for RAM
HEADER = 0x20  # programs look into every slot for a signature
PATIENCE = 2000  # reads of the same bank in another window, after which it is no longer watched


class UnchosenBanks(Check):
    STATE_KEY = "unchosen banks"

    def attach(self) -> None:
        board = self.board
        self._cartridge, self._cpu = board.cartridge, board.cpu
        self._unchosen: set[int] = set()  # windows
        self._watched: set[int] = set()  # banks
        self._patience = PATIENCE
        self._reads = self.keep(board.watch.read(self._read))
        self._writes = self.keep(board.watch.write(self._write))
        self._paging: Subscription | None = None
        self.keep(Subscription(lambda: self._set(set())))

    def program_starts(self, sp: int) -> None:
        if self._cartridge.mapper.registers and WRONG_BANK.name not in self.findings.ignored:
            self._set(set(PAGE_2))

    def _set(self, unchosen: set[int]) -> None:
        size = self._cartridge.chip.count * BANK_SIZE
        if unchosen and not self._paging:
            self._writes.add("cartridge", 0, size)
            self._paging = self.board.slots.on_paging.subscribe(self._paged)
        elif self._paging and not unchosen:
            self._writes.discard("cartridge", 0, size)
            self._paging.remove()
            self._paging = None
        self._unchosen = unchosen
        self._paged()

    def _paged(self) -> None:
        shown = [self.board.slots.windows[window] for window in self._unchosen]
        wanted = {bank.number for bank in shown if bank.chip == "cartridge"}
        for number in wanted ^ self._watched:
            marks = BLANK if number in wanted else bytes(BANK_SIZE)
            self._reads.set_bank(self._cartridge.chip[number], marks)
        self._watched = wanted

    def _write(self, address: int, value: int) -> None:
        register = self._cartridge.register_at(address)
        if register is not None:
            windows = self._cartridge.mapper.windows[register]
            if not self._unchosen.isdisjoint(windows):
                self._set(self._unchosen.difference(windows))

    def _read(self, address: int, value: int) -> None:
        window, pc, mapper = address >> 13, self._cpu.pc, self._cartridge.mapper
        if window not in self._unchosen:
            self._patience -= 1
            if self._patience < 0:
                self._set(set())
            return
        load, where = self.inspector.accessing(address), self.places.locate(address)
        placed = self.places.placed_at(where)
        is_signature = address < 0x8000 + HEADER and not placed
        if pc >= WORK_AREA or (load and (is_signature or self.inspector.is_probe(load))):
            return
        register = next(n for n, windows in enumerate(mapper.windows) if window in windows)
        start = address - address % mapper.bank_size
        name = self.places.name_at(where) if placed and placed.kind != "padding" else ""
        what = f"{name} ({address:04X}h)" if name else f"{address:04X}h"
        message = (
            f"{what} is {'read' if load else 'run'}, but nothing has chosen the bank at "
            f"{start:04X}h; it is bank {self._cartridge.selected[register]} here, but after a real "
            "BIOS's search for RAM, a reset or a loader it can be any"
        )
        mend = f"write the bank's number to {mapper.registers[register].start:04X}h first"
        snapshot = self.inspector.at_access(address)
        if not self.findings.damage:
            self.findings.add(
                WRONG_BANK, snapshot, message, group=("unchosen", register), mend=mend
            )
        self._set(self._unchosen.difference(mapper.windows[register]))

    def save(self) -> State:
        return {"windows": sorted(self._unchosen)}

    def load(self, state: State | None) -> None:
        self._set(set(state["windows"]) & set(PAGE_2) if state else set())
