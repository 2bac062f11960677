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


def by_the_handbook(vram, code, operation, sx, sy, dx, dy, nx, ny, color, arg):
    """A block command in screen 5, one unit after the other. It must keep inside the screen."""
    tx, ty, unit = -1 if arg & LEFT else 1, -1 if arg & UP else 1, 1 if code < HMMV else 2

    def place(x, y):
        shift = 4 if unit == 1 and x % 2 == 0 else 0
        return 128 * y + x // 2, shift, 15 if unit == 1 else 255

    for row in range(ny):
        for column in range(0, nx - nx % unit, unit):
            at, shift, mask = place(sx + column * tx, sy + row * ty)
            new = (color if code in (LMMV, HMMV) else vram[at] >> shift) & mask
            at, shift, mask = place(dx + column * tx, dy + row * ty)
            old = vram[at] >> shift & mask
            if unit == 1 and (operation < 8 or new):
                new = [new, old & new, old | new, old ^ new, new ^ 15][operation % 8]
            elif unit == 1:
                new = old
            vram[at] = vram[at] & ~(mask << shift) | new << shift


@pytest.mark.parametrize("code", [LMMV, LMMM, HMMV, HMMM])
def test_blocks_in_any_direction_and_in_any_pieces_follow_the_handbook(code):
    rng = cases.generator("handbook", code)
    for case in range(24):
        parameters = {
            **{
                "sx": 30 + rng.randrange(8),
                "dx": 30 + rng.randrange(8),
                "nx": rng.randrange(2, 14),
            },
            **{"sy": 5, "dy": rng.choice([5, 5, 4, 6]), "ny": 3, "color": rng.randrange(256)},
            **{"operation": rng.choice([0, 1, 2, 3, 4, 8, 11]), "arg": case % 4 * 4},
        }
        it = command(code, **parameters)
        it.canvas.vram[:0x500] = rng.randbytes(0x500)
        expected, left = bytearray(it.canvas.vram), sum(it.rows)
        by_the_handbook(expected, code, **parameters)
        while left:
            assert it.units_left() == left
            units = min(left, rng.choice([1, 2, 40]))
            it.do(units)
            left -= units
        assert it.canvas.vram == expected, parameters
        rows = -3 if parameters["arg"] & UP else 3
        sy = 5 + rows if code in (LMMM, HMMM) else 5
        after = parameters | {"sy": sy, "dy": parameters["dy"] + rows, "ny": 0}
        assert it.registers[32:] == command_bytes(code, **after)


@pytest.mark.parametrize(
    ("code", "parameters", "height"),
    [
        (HMMV, {}, 1024),
        (HMMV, {"sy": 2, "dy": 5, "arg": UP}, 6),
        (LMCM, {"sy": 5, "dy": 2, "arg": UP}, 6),
        (HMMM, {"sy": 2, "dy": 5, "arg": UP}, 3),
        (HMMM, {"sy": 5, "dy": 2, "arg": UP}, 3),
    ],
)
def test_a_command_that_goes_up_stops_at_line_0(code, parameters, height):
    assert command(code, **parameters).height == height


def test_a_copy_from_the_missing_expansion_ram_gives_ones():
    it = command(HMMM, sy=1, nx=2, ny=1, arg=0x10)
    it.do(1)
    assert it.canvas.vram[:2] == b"\xff\0"


@pytest.mark.parametrize("hz", [50, 60])
@pytest.mark.parametrize(
    ("r1", "r8", "windows"), [(0, 8, DISPLAY_OFF), (0x40, 10, SPRITES_OFF), (0x40, 8, SPRITES_ON)]
)
def test_a_command_ends_with_its_last_window_which_lies_in_the_line_as_the_beam_does(
    r1, r8, windows, hz
):
    rig = Rig("msx2", hz)  # a line begins 34 cycles before cycle 0
    rig.screen("5")
    rig.register(1, r1)
    rig.register(8, r8)
    rig.wait_for_line(20)
    rig.command(HMMV, dy=300, nx=40, ny=1)
    tick = 6 * (rig.time + 34)
    for gap in [0] + [48] * 19:
        tick += waits(windows, gap)[tick % LINE_TICKS]
    end = tick // 6 + 1 - 34
    rig.register(15, 2)
    assert rig.vdp.steady_until(0x99, 0xDF) == end
    rig.wait(end - 1 - rig.time)
    assert rig.vdp.command_running
    rig.wait(1)
    assert not rig.vdp.command_running


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize("address", [0x100, 300 * 128 + 5])
def test_a_block_takes_as_many_windows_from_a_command_as_single_accesses(is_read, address):
    states = []
    for as_block in False, True:
        rig = screen_5(display=True)
        rig.wait_for_line(20)
        rig.seek(address)
        rig.command(HMMV, dy=300, nx=200, ny=2, color=7)
        if as_block and is_read:
            data = rig.vdp.read_block(12, rig.time, 23)
        elif as_block:
            data = rig.vdp.write_block(bytes(range(12)), rig.time, 23)
        seen = []
        for value in range(12):
            if not as_block:
                seen.append(rig.read(DATA) if is_read else rig.out(DATA, value))
            rig.wait(23)
        if not as_block:
            data = bytes(seen) if is_read else None
        states.append((data, rig.vdp.save()))
    assert states[0] == states[1]


def test_screen_7_and_small_chips_move_the_bytes_of_vram():
    rig = screen_5()
    rig.vdp.poke(0x10003, b"a")
    places = []
    for index, value in (0, 0x0A), (8, 0x0A), (0, 0x06), (8, 0x02), (8, 0x00), (8, 0x08):
        rig.register(index, value)
        places.append(rig.vdp.vram.index(b"a"))
    assert places == [7, 7, 0x10003, 0x4001, 0x4001, 0x10003]
