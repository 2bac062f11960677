"""The small functions that the shortcuts and the V9938's timing rest on."""

import numpy as np
import pytest

from msxbench.hardware.cpu.columns import Columns
from msxbench.hardware.cpu.registers import SNAPSHOT_SIZE, Registers
from msxbench.hardware.cpu.waiting import Iteration
from msxbench.hardware.shortcuts.status_loops import _only_polls
from msxbench.hardware.shortcuts.status_waits import _spans, is_status_read
from msxbench.hardware.video.access_windows import (
    DISPLAY_OFF,
    SPRITES_OFF,
    SPRITES_ON,
    CommandPace,
    CommandProgress,
    waits,
)
from msxbench.hardware.video.history import adjustment


@pytest.mark.parametrize(
    ("code", "reads"),
    [("db99", True), ("db98", False), ("d399", False), ("ed40", True), ("ed78", True),
     ("ed79", False), ("cb78", False)],
)  # fmt: skip
def test_what_may_read_the_status(code, reads):
    assert is_status_read(memoryview(bytes.fromhex(code)), 0) == reads


@pytest.mark.parametrize(
    ("values", "polls"),
    [
        ([None], True),
        ([None, 2, 0x8F], True),
        ([None, 0, 0x8F, 2, 0x8F], True),
        ([None, 2, 0x8F, 0, 0x8F], False),
        ([None, 2, 0x8E], False),
        ([None, 2], False),
        ([None, None, 0x8F, 2, 0x8F], False),
        ([2], False),
    ],
)
def test_a_polling_loop_may_only_choose_status_registers(values, polls):
    for port, expected in (0x99, polls), (0x98, False):
        accesses = tuple((port, value) for value in values)
        assert _only_polls(Iteration((), 0, 0, accesses, False)) == expected


def test_neighbouring_bytes_join_into_spans():
    assert _spans({8: 3, 5: 1, 6: 2}) == [(5, 7, b"\1\2"), (8, 9, b"\3")]


@pytest.mark.parametrize(
    ("windows", "count"), [(DISPLAY_OFF, 154), (SPRITES_OFF, 88), (SPRITES_ON, 31)]
)
def test_a_line_has_as_many_access_windows_as_were_measured(windows, count):
    assert waits(windows, 0).count(0) == count


def test_a_command_takes_the_windows_that_the_cpu_leaves():
    pace = CommandPace(SPRITES_ON, (1,), 100)  # windows: 28, 92, 162, 170, 188, 220

    def until(limit, cpu_asks=False):
        progress = CommandProgress(28, 0, 0, 0)
        pace.advance(progress, [2, 2], limit)
        if cpu_asks:
            pace.give_way(progress, limit)
        return progress.tick, progress.row, progress.access, progress.done

    assert until(92) == (92, 0, 1, 1)
    assert until(93) == (220, 1, 0, 2)
    assert until(253) == (252, 2, 0, 4)
    assert until(76, cpu_asks=True) == (162, 0, 1, 1)
    assert until(77, cpu_asks=True) == (170, 0, 1, 1)


def test_r18_moves_the_picture_both_ways():
    assert [adjustment(nibble) for nibble in (0, 1, 7, 8, 15, 0x10)] == [0, -1, -7, 8, 1, 0]


def test_registers_and_flags_print_by_name():
    columns = Columns.repeating(bytes(SNAPSHOT_SIZE), 1)
    columns["af"], columns["hl"] = np.array([0x12C1]), np.array([0xBEEF])
    columns["zero"] = np.array([False])
    registers = Registers(columns.snapshots()[0])
    assert repr(registers) == "<Registers af=1281 bc=0000 de=0000 hl=BEEF ix=0000 iy=0000 sp=0000>"
    assert repr(registers.flags) == (
        "Flags(carry=True, subtract=False, parity=False, overflow=False, half=False, "
        "zero=False, sign=True)"
    )
