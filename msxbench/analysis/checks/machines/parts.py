"""machine-assumption: PSGs, BIOSes and Konami's mappers are not all as lenient as ours."""

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.chips.sieves import NumberSieve, Sieve
from msxbench.analysis.checks.machines.trial import MACHINE_ASSUMPTION, SLOT_ASSUMPTION
from msxbench.hardware.device import State
from msxbench.msx.memory import BANK_SIZE
from msxbench.msx.ports import PSG_ADDRESS, PSG_READ, PSG_WRITE
from msxbench.runtime.backtrace import StackSnapshot

REAL_BANKS = {"konami": 32, "konami-scc": 64}  # as many as the mapper chip has address lines for
DI = b"\xf3"


class PsgNumbers(Check):
    """Choosing a register past 15 does no harm until it is written or read."""

    KINDS = (MACHINE_ASSUMPTION, SLOT_ASSUMPTION)  # the second comes of the runs on other machines

    def attach(self) -> None:
        watch = self.board.watch
        numbers, self._uses = NumberSieve(self._select), Sieve(self._report)
        self.keep(watch.wrap_writer(PSG_ADDRESS, numbers.wrap_writer, quiet=True))
        self.keep(watch.wrap_writer(PSG_WRITE, self._uses.wrap_writer, quiet=True))
        self.keep(watch.wrap_reader(PSG_READ, self._uses.wrap_reader, quiet=True))

    def load(self, state: State | None) -> None:
        self._uses.is_on = False

    def _select(self, number: int) -> None:
        self._uses.is_on, self._chosen = number > 15, (number, self.inspector.at_port())

    def _report(self) -> None:
        number, snapshot = self._chosen
        self.findings.add(
            MACHINE_ASSUMPTION,
            snapshot,
            f"PSG register {number} does not exist: some machines take it as register "
            f"{number & 15}, and on others the PSG does not answer",
            mend="keep the register's number from 0 to 15",
        )


class KonamiSize(Check):
    """An emulator gives a Konami mapper as many banks as the ROM has."""

    KINDS = (MACHINE_ASSUMPTION,)

    def attach(self) -> None:
        self._limit = REAL_BANKS.get(self.machine.mapper, 0)
        self._selected = list(self.board.cartridge.selected)
        if 0 < self._limit < self.board.cartridge.chip.count:
            self.keep(self.board.slots.on_paging.subscribe(self._paged))

    def _paged(self) -> None:
        cartridge = self.board.cartridge
        before, self._selected = self._selected, list(cartridge.selected)
        for register, (old, bank) in enumerate(zip(before, self._selected, strict=True)):
            is_scc = register == 2 and cartridge.scc and bank & 0x3F == 0x3F
            if bank != old and self._limit <= bank < cartridge.chip.count and not is_scc:
                self._report(bank)

    def _report(self, bank: int) -> None:
        # The register's address is not told, but the store that has just ended has only one.
        cpu, inspector = self.board.cpu, self.inspector
        addresses = inspector.word(cpu.pc - 2), cpu["hl"], cpu["de"], cpu["bc"]
        store = next(filter(None, map(inspector.accessing, addresses)), None)
        self.findings.add(
            MACHINE_ASSUMPTION,
            inspector.at(store.address if store else cpu.pc),
            f"bank {bank} is chosen, but a real {self.machine.mapper} cartridge ends at "
            f"{self._limit * BANK_SIZE // 1024} KB, and shows bank {bank % self._limit} instead",
            group="konami size",
            mend="make the ROM smaller, or use the ascii8 mapper",
        )


class InterruptsAfterCalslt(Check):
    """Some BIOSes give back the interrupts that a routine has turned on. Ours does not."""

    KINDS = (MACHINE_ASSUMPTION,)

    def attach(self) -> None:
        self._call: StackSnapshot | None = None
        self._time = 0
        back = self.machine.setup.firmware.main.symbols.get("call_slot.back")
        if back is not None:
            self.keep(self.board.watch.execute(self._returning)).add("bios", back)
            self.keep(self.findings.on_hang.subscribe(self._hangs))

    def load(self, state: State | None) -> None:
        self._call = None

    def _returning(self, address: int) -> None:
        cpu = self.board.cpu
        self._call = self.inspector.here() if cpu.interrupts_enabled else None
        self._time = cpu.time

    def _hangs(self) -> None:
        call, self._call = self._call, None
        cpu, inspector = self.board.cpu, self.inspector
        if not call or cpu.interrupts_enabled or inspector.interrupt_time > self._time + 50:
            return
        caller = inspector.backtrace(call).blamed
        if caller and not self._has_own_di(caller.address):
            finding = self.findings.add(
                MACHINE_ASSUMPTION,
                call,
                "on some BIOSes, CALSLT and CALLF return with interrupts off although the routine "
                "has turned them on; the program then waits for an interrupt for ever",
                mend="put 'ei' after the call",
            )
            self.findings.does_damage(finding)

    def _has_own_di(self, caller: int) -> bool:
        """Whether the program turns them off itself, soon after the call or before the wait."""
        pc = self.board.cpu.pc
        for instruction in self.inspector.onwards(caller, 40):
            if instruction.code == DI:
                return True
            if instruction.address == pc or not instruction.form.falls_through:
                break
        return self.inspector.decode(pc - 1).code == DI
