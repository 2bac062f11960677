"""Many snapshots of the CPU as a numpy table: a row for each, and a column for each register."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msxbench.hardware.cpu.core import (
    BYTE_REGISTERS,
    DELAYED,
    IFF1,
    STATE_SIZE,
    TICKS,
    WORD_REGISTERS,
    R,
)
from msxbench.hardware.cpu.registers import FLAGS


class Columns:
    """`columns["hl"]` is a view of one register in every row; a register or flag can be set."""

    def __init__(self, rows: NDArray[np.uint8]) -> None:
        self.rows = rows  # the bytes of each snapshot, for bitwise work with a mask
        self._words = rows.view("<u2")

    @classmethod
    def of(cls, snapshots: bytes | bytearray) -> Columns:
        """Of snapshots that are joined end to end. Nothing is copied."""
        return cls(np.frombuffer(snapshots, np.uint8).reshape(-1, STATE_SIZE))

    @classmethod
    def repeating(cls, snapshot: bytes, count: int) -> Columns:
        return cls(np.tile(np.frombuffer(snapshot, np.uint8), (count, 1)))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name in WORD_REGISTERS:
            return self._words[:, WORD_REGISTERS[name]]
        return self.rows[:, BYTE_REGISTERS[name]]

    def __setitem__(self, name: str, values: NDArray[Any]) -> None:
        """Negative values are stored as two's complement."""
        if name in FLAGS:
            self["f"][:] = self["f"] & (FLAGS[name] ^ 0xFF) | values * FLAGS[name]
        else:
            self[name][:] = values

    def take(self, indices: NDArray[np.intp] | slice) -> Columns:
        return Columns(self.rows[indices])

    def snapshots(self) -> list[bytes]:
        snapshots: list[bytes] = self.rows.view(f"V{STATE_SIZE}").ravel().tolist()
        return snapshots

    def by_byte(self, shape: tuple[int, ...]) -> ByteColumns:
        """What `Registers` takes in place of a snapshot, to give arrays of this shape."""
        return ByteColumns(self.rows, shape)

    def interrupts_enabled(self) -> NDArray[np.bool_]:
        enabled: NDArray[np.bool_] = self.rows[:, IFF1] != 0
        return enabled

    def accepts_interrupt(self) -> NDArray[np.bool_]:
        accepts: NDArray[np.bool_] = (self.rows[:, IFF1] != 0) & (self.rows[:, DELAYED] == 0)
        return accepts

    def slice_cycles(self, first_r: int) -> NDArray[np.uint32]:
        """`Cpu.slice_cycles()` for each row, given R at the start of its slice."""
        waits = self.rows[:, R] - np.uint8(first_r) & 127
        cycles: NDArray[np.uint32] = self.rows[:, TICKS].view("<u4")[:, 0] + waits
        return cycles


class ByteColumns:
    def __init__(self, rows: NDArray[np.uint8], shape: tuple[int, ...]) -> None:
        self._rows, self._shape = rows, shape

    def __getitem__(self, offset: int) -> NDArray[np.int64]:
        # Wide, so that arithmetic on them does not wrap round.
        return self._rows[:, offset].astype(np.int64).reshape(self._shape)
