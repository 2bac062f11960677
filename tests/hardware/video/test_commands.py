"""The command engine's parts: its pace, what it says that it touches, and what it records."""

import pytest

from msxbench.hardware.video.access_windows import (
    DISPLAY_OFF,
    SPRITES_OFF,
    SPRITES_ON,
    AccessWindows,
    CommandPace,
    CommandProgress,
    waits,
)
from msxbench.hardware.video.beam import MovableBeam
from msxbench.hardware.video.canvas import Canvas
from msxbench.hardware.video.commands import GAPS, KINDS, Counters
from msxbench.hardware.video.layout import GRAPHIC4
from tests.hardware.video import cases
from tests.hardware.video.rig import (
    DATA,
    HMMC,
    HMMM,
    HMMV,
    INDIRECT,
    LINE,
    LINE_COMMAND,
    LMCM,
    LMMC,
    LMMM,
    LMMV,
    POINT,
    PSET,
    SRCH,
    YMMM,
    Rig,
    command_bytes,
)

LINE_TICKS = 1368
LEFT, UP = 4, 8


@pytest.mark.parametrize("code", [LMMM, HMMV, LINE_COMMAND])
def test_the_pace_is_that_of_taking_one_window_after_the_other(code):
    rng, (gaps, row_gap) = cases.generator("pace", code), GAPS[code]
    pace, rows = CommandPace(SPRITES_ON, gaps, row_gap), [512, 1, 40]
    accesses, tick = [], 28
    for row, units in enumerate(rows):
        for access in range(units * len(gaps)):
            accesses.append((tick, row, access, len(accesses)))
            gap = row_gap if access == units * len(gaps) - 1 else gaps[access % len(gaps)]
            tick += waits(SPRITES_ON, gap)[tick % LINE_TICKS]
    accesses.append((accesses[-1][0], len(rows), 0, len(accesses)))
    for number in [*rng.sample(range(len(accesses) - 2), 30), len(accesses) - 2]:
        for late in 0, 1:
            at = CommandProgress(28, 0, 0, 0)
            pace.advance(at, rows, accesses[number][0] + late)
            assert (at.tick, at.row, at.access, at.done) == accesses[number + late]


def test_the_windows_follow_the_picture_and_change_at_the_tick_that_is_named():
    beam = MovableBeam(bytearray(64), 60, at_vsync=True)
    windows, start = AccessWindows(beam), 42 * LINE_TICKS + 202
    end, change = start + 192 * LINE_TICKS, start + 5000
    windows.change(SPRITES_ON, 0, 0)
    windows.change(DISPLAY_OFF, 0, change - 9)
    windows.change(SPRITES_OFF, change - 10, change)  # before the last has taken effect
    windows.change(SPRITES_OFF, change - 10, change + 9)
    ticks = start - 1, start, change - 1, change
    assert [windows.at(tick) for tick in ticks] == [DISPLAY_OFF, *[SPRITES_ON] * 2, SPRITES_OFF]
    assert [windows.end_of(tick) for tick in ticks] == [start, change, change, end]
    beam.missed_start = True
    assert (windows.at(start), windows.end_of(start)) == (DISPLAY_OFF, end)


def command(code, **parameters):
    """In screen 5, where a line has 128 bytes."""
    registers = bytearray(32) + command_bytes(code, **parameters)
    return KINDS[code](Canvas(bytearray(0x20000), GRAPHIC4, 0x20000), registers, Counters(), True)


@pytest.mark.parametrize(
    ("code", "parameters", "written", "read"),
    [
        (POINT, {}, [], [9]),
        (SRCH, {}, [], [9]),
        (PSET, {}, [20], []),
        (LINE_COMMAND, {"nx": 2, "ny": 0, "arg": 1}, [20, 21, 22, 23], []),
        (LMCM, {"ny": 2}, [], [9, 10]),
        (LMMC, {"ny": 2}, [20, 21], []),
        (HMMV, {"ny": 2, "arg": UP}, [19, 20], []),
        (HMMM, {"ny": 2}, [20, 21], [9, 10]),
        (YMMM, {"ny": 2, "arg": UP}, [19, 20], [8, 9]),
        (LMMM, {"ny": 30, "arg": UP}, range(11, 21), range(10)),
        (LMMV, {"ny": 2, "dy": 1023}, [0], []),
    ],
)
def test_which_lines_a_command_may_touch(code, parameters, written, read):
    it = command(code, **{"sy": 9, "dy": 20, "nx": 4} | parameters)
    for start, size in (0, 1), (127, 1), (0, 128):
        spans = [(128 * y + start, 128 * y + start + size) for y in range(26)]
        assert [y for y, span in enumerate(spans) if it.writes(*span)] == list(written)
        assert [y for y, span in enumerate(spans) if it.touches(*span)] == [*read, *written]


@pytest.mark.parametrize(
    ("code", "parameters", "columns"),
    [
        (HMMV, {"dx": 20, "nx": 6}, [10, 11, 12]),
        (HMMV, {"dx": 20, "nx": 6, "arg": LEFT}, [8, 9, 10]),
        (HMMM, {"sx": 4, "dx": 20, "nx": 4}, [2, 3, 10, 11]),
        (LMMM, {"sx": 5, "dx": 20, "nx": 2}, [2, 3, 10]),
        (LMMV, {"dx": 21, "nx": 3, "arg": LEFT}, [9, 10]),
        (YMMM, {"dx": 250}, [125, 126, 127]),
        (HMMV, {"dx": 256}, range(128)),
        (HMMM, {"sx": 256}, range(128)),
        (PSET, {}, range(128)),
    ],
)
def test_which_columns_a_command_may_touch(code, parameters, columns):
    it = command(code, **parameters)
    assert [x for x in range(128) if not it.is_beside(384 + x, 385 + x)] == list(columns)
    assert not it.is_beside(127, 129)


def screen_5(display=False):
    rig = Rig("msx2")
    rig.screen("5")
    rig.register(1, 0x40 if display else 0)
    return rig


@pytest.mark.parametrize(("address", "after"), [(0x3FFF, 0x4000), (0x1FFFF, 0)])
def test_the_address_carries_while_a_command_runs_elsewhere(address, after):
    rig = screen_5()
    rig.command(HMMV, dy=300, nx=8, ny=200)
    rig.seek(address)
    rig.out(DATA, 1, 2)
    assert (rig.vdp.vram[address], rig.vdp.vram[after]) == (1, 2)
    assert (rig.vdp.registers[14], rig.vdp.command_running) == (after >> 14, True)


def test_the_data_port_and_a_command_meet_in_the_order_of_their_accesses():
    rig = screen_5()
    rig.command(HMMV, nx=256, ny=100, color=7)
    rig.wait(10 * LINE)
    for address in 0, 99 * 128:
        rig.seek(address)
        rig.out(DATA, 9)
    rig.seek(1, write=False)
    assert rig.read(DATA) == 7
    rig.wait(1000 * LINE)
    rig.vdp.sync()
    assert (rig.vdp.vram[0], rig.vdp.vram[99 * 128]) == (9, 7)


@pytest.mark.parametrize("table", [0x7600, 0x7800])
def test_sprites_see_what_a_command_has_drawn_on_their_tables_by_then(table):
    flags = []
    for line in 30, 60:
        rig = screen_5(display=True)
        rig.vdp.poke(0x7400, b"\1" * 32)
        rig.vdp.poke(0x7600, bytes([49, 7, 0, 0, 49, 7, 0, 0, 216]))
        rig.vdp.poke(0x7800, b"\x80")
        rig.wait_for_line(line)
        rig.command(HMMV, dy=table // 128, nx=2, ny=1, color=0)  # parts the two, or blanks them
        rig.finish_frame()
        flags.append(rig.status(0) & 0x20)
    assert flags == [0, 0x20]


def recorded_changes(rig):
    rig.finish_frame()
    return rig.vdp.last_frame().vram_changes


@pytest.mark.parametrize(
    ("code", "arg", "first_byte", "size"),
    [(HMMV, 0, 10, 4), (HMMV, LEFT, 7, 4), (LMMV, 0, 10, 4), (LMMV, LEFT, 6, 5)],
)
def test_a_command_is_recorded_row_by_row_and_spread_over_its_time(code, arg, first_byte, size):
    rig = screen_5(display=True)
    rig.vdp.record_picture = True
    rig.wait_for_line(20)
    rig.command(code, dx=20, dy=3, nx=8, ny=2, color=0x11, arg=arg)
    start = rig.time
    while rig.status(2) & 1:
        rig.wait(1)
    took, changes = rig.time - start, recorded_changes(rig)
    assert [change[2:] for change in changes] == [
        (128 * y + first_byte, bytes(size)) for y in (3, 4)
    ]
    (first, step, *_), (second, *_) = changes
    assert step == pytest.approx((-took if arg else took) / 8, rel=0.2)
    assert second - first == pytest.approx(size * abs(step))
    unit = abs(step) / 2 if code == LMMV else abs(step)
    assert first - start == pytest.approx(unit + (size - 1) * abs(step) * bool(arg), abs=12)


def test_bytes_from_the_cpu_are_recorded_at_their_own_cycles():
    rig = screen_5(display=True)
    rig.vdp.record_picture = True
    rig.wait_for_line(20)
    rig.command(HMMC, dy=1, nx=10, ny=1, color=1)
    rig.register(17, 0x80 | 44)
    start = rig.time
    rig.wait(30)
    rig.out(INDIRECT, 2)
    rig.vdp.write_indirect_block(bytes([3, 4, 5, 6]), start + 50, 23)
    _, single, block = recorded_changes(rig)
    assert single == pytest.approx((start + 30, 0, 129, b"\0"))
    assert block == pytest.approx((start + 50, 23, 130, bytes(3)))
    assert (rig.vdp.vram[128:134], rig.vdp.registers[44]) == (bytes([1, 2, 3, 4, 5, 0]), 6)
