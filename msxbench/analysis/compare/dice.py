"""Giving two builds the same numbers from `ld a,r`, which games use for chance."""

import re

from msxbench.machine import Machine
from msxbench.msx.memory import BANK_SIZE

_LD_A_R = re.compile(b"\xed\x5f")


class Dice:
    """Both sides share `thrown`. Whichever comes first to its nth `ld a,r` decides for both."""

    def __init__(self, machine: Machine, thrown: list[int]) -> None:
        self.has_changed = False  # whether this side has got another number than its own
        self._machine, self._thrown, self._count = machine, thrown, 0
        self._watch = machine.board.watch.execute(self._throw)
        for found in _LD_A_R.finditer(machine.setup.medium.rom):
            self._watch.add("cartridge", found.start())

    def look_in_ram(self) -> None:
        for bank in self._machine.board.slots.windows:
            if bank.is_ram:
                for found in _LD_A_R.finditer(self._machine.board.slots.contents(bank)):
                    self._watch.add("ram", bank.number * BANK_SIZE + found.start())

    def _throw(self, address: int) -> None:
        board = self._machine.board
        if not _LD_A_R.match(board.slots.peek_block(address, address + 2)):
            return
        if self._count == len(self._thrown):
            self._thrown.append(board.cpu["r"])
        if board.cpu["r"] != self._thrown[self._count]:
            board.cpu["r"], self.has_changed = self._thrown[self._count], True
        self._count += 1
