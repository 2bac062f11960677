"""Seeing every instruction as it begins, for traces, profiles and the debugger."""

from array import array
from typing import NamedTuple, Protocol, Self

from msxbench.hardware.board import Board
from msxbench.hardware.cpu.core import (
    BREAK,
    BREAKPOINT_HIT,
    HALTED,
    LIMIT_HIT,
    PC,
    PREFIX,
    STATE_SIZE,
    WORD_REGISTERS,
)
from msxbench.hardware.cpu.processor import Cpu
from msxbench.hardware.device import Pointer8, Pointer16, Pointer32, Pointer64
from msxbench.hardware.events import Event
from msxbench.hardware.memory.banks import BANK_MASK, Bank
from msxbench.isa import form_of
from msxbench.msx.memory import BANK_SIZE

_IGNORES_PREFIX = bytes(form_of(bytes([0xDD, opcode, 0, 0])).size == 1 for opcode in range(256))
_PAIR_OFFSETS = bytes(2 * index for index in WORD_REGISTERS.values())
_LONGEST_CODE = 4
_FIRST_ROOM = 1024  # instructions


class SiteTable:
    """For each address of a bank in one window: the site last met there, and its four bytes."""

    def __init__(self) -> None:
        self.sites = memoryview(array("i", [0]) * BANK_SIZE)
        self.codes = memoryview(array("q", [-1]) * BANK_SIZE)


class SiteNumbers(Protocol):
    """Gives each instruction in its place a number; see `analysis.sites`."""

    tables: list[dict[Bank, SiteTable]]  # by window
    on_load: Event[[]]  # the same bytes in RAM may now be another site

    def number_of(self, bank: Bank, address: int, code: bytes) -> int: ...


class InstructionObserver:
    """While it is open, each instruction is run singly, and first shown to `_instruction`.

    With `skip_waits`, loops that only wait are still skipped, and leave a gap in the time, unless
    another observer needs to see them. Any number can be open together.
    """

    def __init__(self, board: Board, sites: SiteNumbers, skip_waits: bool) -> None:
        self._cpu: Cpu = board.cpu
        self._windows: list[Bank] = board.slots.windows
        self._sites = sites
        core = board.cpu.core
        self._step = core.step
        self._state: Pointer8 = core.state
        self._words: Pointer16 = core.words
        self._marks: Pointer8 = core.marks
        self._memory: Pointer8 = core.memory
        self._snapshot = core.state
        self._window = -1  # the one whose table is chosen
        self._is_rom = False
        self._subscriptions = [
            board.traps.bulk.hold_off(),
            sites.on_load.subscribe(self._forget_ram),
            board.slots.on_paging.subscribe(self._paged),
            board.cpu.on_interrupt.subscribe(self._interrupt),
            board.cpu.tracing.subscribe_with_loop(self._before_step, self._run),
        ]
        if not skip_waits:
            self._subscriptions.append(board.traps.skip_waits.hold_off())

    def close(self) -> None:
        for subscription in self._subscriptions:
            subscription.remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _instruction(self, site: int, cycle: int) -> None:
        raise NotImplementedError

    def _interrupt(self) -> None:
        raise NotImplementedError

    def _paged(self) -> None:
        self._window = -1

    def _forget_ram(self) -> None:
        for tables in self._sites.tables:
            for bank in list(tables):
                if bank.is_ram:
                    del tables[bank]
        self._window = -1

    def _next_site(self) -> int:
        """That of the instruction at PC."""
        memory, pc = self._memory, self._words[PC]
        if pc >> 13 != self._window:
            self._choose_table(pc >> 13)
        offset, code = pc & BANK_MASK, 0
        if not self._is_rom or offset > BANK_SIZE - _LONGEST_CODE:  # or else it cannot change
            for index in range(_LONGEST_CODE):
                code = code << 8 | memory[pc + index & 0xFFFF]
        if self._known_codes[offset] != code:
            found = bytes([memory[pc + at & 0xFFFF] for at in range(_LONGEST_CODE)])
            self._known_sites[offset] = self._sites.number_of(self._windows[pc >> 13], pc, found)
            self._known_codes[offset] = code
        return self._known_sites[offset]

    def _choose_table(self, window: int) -> None:
        tables: dict[Bank, SiteTable] = self._sites.tables[window]
        bank = self._windows[window]
        if bank not in tables:
            tables[bank] = SiteTable()
        table: SiteTable = tables[bank]
        self._known_sites: Pointer32 = table.sites
        self._known_codes: Pointer64 = table.codes
        self._window, self._is_rom = window, isinstance(bank.data, bytes)

    def _keep_registers(self, snapshots: bytearray, row: int) -> None:
        snapshots[STATE_SIZE * row : STATE_SIZE * (row + 1)] = self._snapshot

    def _has_registers_of(self, snapshot: bytearray) -> bool:
        """Whether all the register pairs, SP and PC are as they were."""
        pairs: bytes = _PAIR_OFFSETS
        for at in pairs:
            if snapshot[at] != self._state[at] or snapshot[at + 1] != self._state[at + 1]:
                return False
        return True

    def _before_step(self) -> None:
        """A DD or FD prefix is a step of its own, and so are some of a halted CPU's fetches."""
        if self._state[HALTED]:
            return
        if not self._state[PREFIX] or _IGNORES_PREFIX[self._memory[self._words[PC]]]:
            self._instruction(self._next_site(), self._cpu.time + self._cpu.slice_cycles())

    def _run(self) -> int:
        """`Tracing.run` with no callbacks in between, which is twice as fast."""
        while self._state[HALTED] or not self._marks[self._words[PC]] & BREAK:
            self._before_step()
            if self._step():
                return LIMIT_HIT
        return BREAKPOINT_HIT


class Steps(NamedTuple):
    """A row for each instruction and interrupt as it began, and one more as the last one ended."""

    states: bytearray  # snapshots of the CPU, end to end
    sites: "array[int]"  # of the instruction at PC
    cycles: "array[int]"
    interrupts: list[int]  # the rows that are interrupts
    pagings: list[tuple[int, tuple[Bank, ...]]]  # from which row on; the first is row 0


class Recorder(InstructionObserver):
    """Keeps the registers before each instruction. Call `take()` often: a frame is 400 KB."""

    def __init__(self, board: Board, sites: SiteNumbers, skip_waits: bool) -> None:
        super().__init__(board, sites, skip_waits)
        self.count = 0  # rows since the last `take()`; in a watch's callback, the last is under way
        self._states = bytearray(STATE_SIZE * _FIRST_ROOM)
        self._site_array = array("q", [0]) * _FIRST_ROOM
        self._cycle_array = array("q", [0]) * _FIRST_ROOM
        self._room = _FIRST_ROOM
        self._double_room()
        self._interrupts: list[int] = []
        self._pagings = [(0, tuple(self._windows))]

    def take(self) -> Steps:
        """Hand over what has been recorded so far. Not for use inside a callback."""
        self._instruction(self._next_site(), self._cpu.time)
        steps = Steps(
            self._states[: STATE_SIZE * self.count],
            self._site_array[: self.count],
            self._cycle_array[: self.count],
            self._interrupts,
            self._pagings,
        )
        self.count, self._interrupts, self._pagings = 0, [], [(0, tuple(self._windows))]
        return steps

    def _double_room(self) -> None:
        self._room *= 2
        self._states *= 2
        self._site_array, self._cycle_array = self._site_array * 2, self._cycle_array * 2
        self._site_column: Pointer64 = memoryview(self._site_array)
        self._cycle_column: Pointer64 = memoryview(self._cycle_array)

    def _instruction(self, site: int, cycle: int) -> None:
        row = self.count
        if row == self._room:
            self._double_room()
        self._keep_registers(self._states, row)
        self._site_column[row], self._cycle_column[row] = site, cycle
        self.count = row + 1

    def _interrupt(self) -> None:
        self._interrupts.append(self.count)
        self._instruction(self._next_site(), self._cpu.time)

    def _paged(self) -> None:
        super()._paged()
        self._pagings.append((self.count, tuple(self._windows)))
