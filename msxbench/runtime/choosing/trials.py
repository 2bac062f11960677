"""Playing a program unseen for a short while, to find out what it needs."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from msxbench.errors import MsxbenchError
from msxbench.hardware.board import Board
from msxbench.hardware.memory.banks import Bank
from msxbench.msx.mappers import MAPPERS, USUAL_WRITES
from msxbench.msx.memory import BANK_SIZE
from msxbench.msx.models import MSX2, Model
from msxbench.program import Program
from msxbench.runtime.boot import firmware
from msxbench.runtime.boot.mapper_clues import Clues
from msxbench.runtime.boot.media import Medium, medium_of
from msxbench.runtime.guards import quietly
from msxbench.runtime.system import Setup, System

MAPPER_FRAMES = 240
_MOST_WRITES = 1000  # to the cartridge; each goes through Python, and more would tell no more
_ALL_REGISTERS = {address for addresses in USUAL_WRITES.values() for address in addresses}


def trial_board(medium: Medium, model: Model) -> Board:
    return System(Setup(Program(b""), medium, firmware.builtin(model, 60), model, 60)).board


def play(board: Board, frames: int, shows: Callable[[Board], object]) -> bool:
    """Play, pressing Space now and then, to see whether something happens."""
    with quietly():
        for frame in range(4, frames, 4):
            board.keys = frozenset(["space"] if frame % 64 > 52 else [])
            board.cpu.run(frame=frame)
            if shows(board):
                return True
    return False


class BankChoice(NamedTuple):
    register: int
    bank: int


class MapperTrial:
    """How well a program fares with one mapper.

    With the right one it does not crash, writes to registers, and finds something in the banks
    that it chose.
    """

    def __init__(self, medium: Medium) -> None:
        self.mapper = medium.mapper
        self.has_crashed = False
        self.has_chosen_past_the_rom = False
        self.uses_sram = False
        self.registers_written: set[int] = set()  # of any mapper
        self.useful_choices: set[BankChoice] = set()
        self._choices: set[BankChoice] = set()
        self._unread: dict[Bank, BankChoice] = {}
        self._writes = 0

        self._board = board = trial_board(medium, MSX2)  # which runs MSX1 programs too
        self._reads = board.watch.read(self._read)
        board.watch.write(self._write).add("cartridge", 0, len(medium.rom))
        if board.cartridge.mapper.sram_size:
            board.watch.write(self._write).add("sram", 0, BANK_SIZE)
        board.watch.execute(self._restart).add("bios", 0)
        try:
            play(board, MAPPER_FRAMES, self._is_over)
        except MsxbenchError:
            self.has_crashed = True

    def unexplained(self, registers_written: set[int]) -> set[int]:
        """The addresses that are registers only of other mappers."""
        own = USUAL_WRITES.get(self.mapper.removesuffix("-sram"), ())
        others = registers_written.difference(own)
        return {address for address in others if not (self.uses_sram and address >= 0x8000)}

    def merit(self, registers_written: set[int]) -> tuple[bool, int]:
        """Writes in the other trials count too, or a program that hangs early would look good."""
        points = len(self.useful_choices) + int(self.uses_sram)
        return self.works, points - 2 * len(self.unexplained(registers_written))

    @property
    def works(self) -> bool:
        return bool(self.useful_choices) and not self.has_crashed

    @property
    def is_convincing(self) -> bool:
        """Whether it works, and no other mapper has all the registers that it writes to."""
        written = self.registers_written
        fitting = [mapper for mapper, own in USUAL_WRITES.items() if written.issubset(own)]
        return self.works and fitting == [self.mapper]

    def _is_over(self, board: Board) -> bool:
        cpu, slots = board.cpu, board.slots
        has_stack = slots.windows[(cpu["sp"] - 1 & 0xFFFF) >> 13].is_ram
        # With interrupts off, a program may read a table with `pop`.
        if not has_stack and (cpu.interrupts_enabled or cpu.pc < 0x4000):
            self.has_crashed = True
        # SRAM is often first touched well after the first banks, but only ASCII mappers have it.
        has_told_all = self.is_convincing and f"{self.mapper}-sram" not in MAPPERS
        return self.has_crashed or has_told_all or self._writes > _MOST_WRITES

    def _restart(self, address: int) -> None:
        if self._board.cpu.time:
            self.has_crashed = True

    def _write(self, address: int, value: int) -> bool:
        self._writes += 1
        register = self._board.cartridge.register_at(address)
        if register is not None:
            self._choose(register, value)
        if register is None and self._board.slots.windows[address >> 13].chip == "sram":
            self.uses_sram = True
        elif address in _ALL_REGISTERS:
            self.registers_written.add(address)
        return self._writes > _MOST_WRITES

    def _choose(self, register: int, value: int) -> None:
        choice, cartridge = BankChoice(register, value), self._board.cartridge
        if choice in self._choices:
            return
        self._choices.add(choice)
        first = value * cartridge.banks_per_register
        if first >= cartridge.chip.count:
            self.has_chosen_past_the_rom = True
        for number in range(first, min(first + cartridge.banks_per_register, cartridge.chip.count)):
            self._unread[cartridge.chip[number]] = choice
            self._reads.add("cartridge", number * BANK_SIZE, BANK_SIZE)

    def _read(self, address: int, value: int) -> None:
        window = address >> 13
        bank = self._board.slots.windows[window]
        choice = self._unread.pop(bank)
        self._reads.discard("cartridge", bank.number * BANK_SIZE, BANK_SIZE)
        is_blank = value in (0x00, 0xFF) and bank.data.count(value) == BANK_SIZE
        if window in self._board.cartridge.mapper.windows[choice.register] and not is_blank:
            self.useful_choices.add(choice)


@lru_cache(maxsize=8)
def try_mappers(rom: bytes, clues: Clues) -> tuple[str, bool]:
    """The candidate with which the program fares best, and whether that is more than a guess."""
    likeliest = clues.candidates[0]
    trials = []
    for mapper in clues.candidates:
        if trial := _try_mapper(rom, mapper):
            if mapper == likeliest and trial.is_convincing:
                return trial.mapper, True
            trials.append(trial)
    survivors = [trial for trial in trials if not trial.has_crashed]
    written = {address for trial in survivors for address in trial.registers_written}
    if not any(trial.works or trial.unexplained(written) for trial in survivors):
        return likeliest, clues.is_likely
    best = max(trial.merit(written) for trial in trials)
    winners = [trial.mapper for trial in trials if trial.merit(written) == best]
    any_works = any(trial.works for trial in trials)
    if clues.is_likely and (winners[0] == likeliest or not any_works):
        return likeliest, True
    return winners[0], len(winners) == 1


def _try_mapper(rom: bytes, mapper: str) -> MapperTrial | None:
    """With SRAM if the program writes to it; None if the ROM does not fit the mapper."""
    try:
        trial = MapperTrial(medium_of(Program(rom), mapper))
    except MsxbenchError:
        return None
    if trial.has_chosen_past_the_rom and f"{mapper}-sram" in MAPPERS:
        with_sram = _try_mapper(rom, f"{mapper}-sram")
        if with_sram and with_sram.uses_sram and not with_sram.has_crashed:
            return with_sram
    return trial
