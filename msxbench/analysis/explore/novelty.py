"""Telling what a machine has not done before: new code, and new values in memory."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from msxbench.analysis.checks.memory.rations import Site, site_at
from msxbench.isa import Form, form_of
from msxbench.machine import Machine
from msxbench.msx.memory import BANK_SIZE

Bytes = NDArray[np.uint8]

# A program may keep its state in registers for good, so they count as memory after the 64 KB.
_REGISTERS = ("bc", "de", "hl", "af", "sp", "ix", "iy", "alt_bc", "alt_de", "alt_hl", "alt_af")
CELLS = 0x10000 + 2 * len(_REGISTERS)


def cells(machine: Machine) -> Bytes:
    cpu = machine.board.cpu
    registers = np.array([cpu[name] for name in _REGISTERS], "<u2").view(np.uint8)
    found = np.concatenate([np.frombuffer(cpu.memory, np.uint8), registers])
    for window, bank in enumerate(machine.board.slots.windows):
        if isinstance(bank.data, bytes):  # a switch of banks is not 8,192 new values
            found[window * BANK_SIZE : (window + 1) * BANK_SIZE] = 0
    return found


class NewCode:
    """Notes each instruction outside the BIOS the first time that it runs."""

    def __init__(
        self, machine: Machine, on_new: Callable[[Site, Form], None] = lambda place, form: None
    ) -> None:
        self._board, self._on_new = machine.board, on_new
        self._found: list[Site] = []
        self._watch = self._board.watch.execute(self._reached)
        self.forget()

    def forget(self) -> None:
        for chip in "cartridge", "ram":
            self._watch.add(chip, 0, self._board.chips[chip].count * BANK_SIZE)

    def take(self) -> list[Site]:
        found, self._found = self._found, []
        return found

    def _reached(self, address: int) -> None:
        place = site_at(self._board.slots.windows, address)
        form = form_of(self._board.slots.peek_block(address, address + 4))
        self._found.append(place)
        self._on_new(place, form)
        # Its operands too: a watch anywhere in a loop keeps the CPU from taking its shortcuts.
        self._watch.discard(*place, form.size)


class SeenValues:
    """For each cell, the values that it has had."""

    def __init__(self) -> None:
        self._bits = np.zeros((CELLS, 32), np.uint8)

    def are_new(self, where: NDArray[np.intp], values: Bytes) -> NDArray[np.bool_]:
        return np.asarray(self._bits[where, values >> 3] >> (values & 7) & 1 == 0)

    def add(self, where: NDArray[np.intp], values: Bytes) -> None:
        np.bitwise_or.at(self._bits, (where, values >> 3), np.uint8(1) << (values & 7))

    def count(self, where: NDArray[np.intp]) -> NDArray[np.int64]:
        return np.asarray(np.bitwise_count(self._bits[where]).sum(axis=1), np.int64)
