"""The beam of a V9938, to the cycle. Cycle 0 is a vertical sync, and a line has 1,368 ticks."""

import pytest

from msxbench.hardware.device import NEVER
from msxbench.hardware.video.beam import Beam, MovableBeam
from tests.hardware.video.rig import CONTROL, LINE, Rig

TOP, BORDER, FRAME = 42 * LINE, 34, 262 * LINE  # at 60 Hz, with 192 lines
END = TOP + 192 * LINE + BORDER
IE1 = 0x10


def beam_with(**registers):
    values = bytearray(64)
    for name, value in registers.items():
        values[int(name[1:])] = value
    return MovableBeam(values, 60, at_vsync=True), values


def chip_at(cycle, **registers):
    rig = Rig("msx2", at_vsync=True)
    for name, value in registers.items():
        rig.register(int(name[1:]), value)
    rig.wait(cycle)
    return rig


def test_lines_count_from_the_left_border_and_are_negative_outside_the_picture():
    beam = Beam(60, at_vsync=True)
    cycles = TOP + BORDER - 1, TOP + BORDER, END - 1, END, END + FRAME - 1, END + FRAME
    assert [beam.line_at(cycle) for cycle in cycles] == [-1, 0, 191, -70, 191, -70]
    assert (beam.last_top, Beam(50, at_vsync=True).top) == (TOP - FRAME, 69 * LINE)
    vdp = Rig(at_vsync=True).vdp
    assert [vdp.in_vertical_blank(cycle) for cycle in cycles[:4]] == [True, False, False, True]


@pytest.mark.parametrize(("r18", "tick"), [(0, 144), (7, 116), (8, 176), (15, 148), (1, 140)])
def test_the_mode_is_taken_144_ticks_into_a_line_and_r18_moves_that_by_four_a_pixel(r18, tick):
    beam = chip_at(LINE, r18=r18).vdp.beam
    cycle = TOP + -(-tick // 6)
    assert [beam.next_setup(now) for now in (cycle - 1, cycle)] == [cycle, cycle + LINE]


@pytest.mark.parametrize(
    ("registers", "rise", "length"),
    [({}, 1282, 312), ({"r1": 0x10}, 1254, 404), ({"r18": 8}, 1314, 312), ({"r18": 1}, 1278, 312)],
)
def test_the_horizontal_retrace_flag(registers, rise, length):
    rig = chip_at(10 * LINE, r15=2, **registers)
    flags = []
    for cycle in range(LINE):
        flags.append(rig.read(CONTROL) & 0x20 != 0)
        edges = -(-rise // 6), -(-(rise + length) // 6) - LINE, -(-(rise + length) // 6)
        assert rig.vdp.steady_until(CONTROL) == 10 * LINE + min(e for e in edges if e > cycle)
        rig.wait(1)
    assert flags == [(6 * cycle - rise) % 1368 < length for cycle in range(LINE)]


def test_the_vertical_retrace_and_the_field_flags():
    rig, seen = chip_at(0, r15=2), []
    ends = TOP + BORDER - LINE
    for cycle in ends - 1, ends, END - 1, END, FRAME - 1, FRAME:
        rig.wait(cycle - rig.time)
        seen.append((rig.read(CONTROL) & 0xDF, rig.vdp.steady_until(CONTROL, 0xDF)))
    assert seen == [
        *((0x4E, ends), (0x0E, END), (0x0E, END)),
        *((0x4E, FRAME), (0x4E, FRAME), (0x4C, FRAME + ends)),
    ]


@pytest.mark.parametrize(
    ("registers", "line", "tick"),
    [
        ({"r19": 5}, 5, 1282),
        ({"r19": 5, "r1": 0x10}, 5, 1254),
        ({"r19": 5, "r18": 0x01}, 5, 1278),
        ({"r19": 5, "r18": 0x08}, 5, 1314),
        ({"r19": 5, "r23": 0xFF}, 6, 1282),
        ({"r19": 219}, 219, 1282),  # the last before the sync
        ({"r19": 220}, 220, 1282),
        ({"r19": 234}, 234, 1282),  # the counter is reset 15 lines after the sync
        ({"r19": 235}, None, 0),
        ({"r19": 234, "r18": 0x70}, 234 - 7, 1282),
        ({"r19": 235, "r18": 0x70}, None, 0),
        ({"r19": 234, "r18": 0x80}, 234 + 8, 1282),
    ],
)
def test_when_the_line_interrupt_comes(registers, line, tick):
    rig = chip_at(FRAME + TOP - 9 * LINE, **registers)
    rig.register(0, IE1)
    while not rig.vdp.irq and rig.time < 3 * FRAME:
        rig.wait(rig.vdp.next_event - rig.time)
    expected = None if line is None else FRAME + TOP + line * LINE + -(-tick // 6)
    assert (rig.time if rig.vdp.irq else None) == expected
    assert rig.vdp.steady_until(CONTROL) == 0
    rig.register(0, 0x06 | IE1)
    assert rig.vdp.irq == (line is not None)
    rig.register(0, 0x06)
    assert not rig.vdp.irq


def test_a_line_that_has_just_matched_does_not_match_again():
    beam, _ = beam_with(r0=IE1, r19=5)
    match = TOP + 5 * LINE + 214
    for now, event in (match - 1, match), (match, END):
        beam.follow(19, 1, now)
        assert beam.first_event() == event


@pytest.mark.parametrize(("r18", "rise", "fall"), [(0, 214, 262), (8, 219, 267), (7, 209, 257)])
def test_without_its_interrupt_the_line_flag_stands_until_the_next_line_shows(r18, rise, fall):
    beam = chip_at(LINE, r18=r18, r19=5).vdp.beam
    rise, fall = TOP + 5 * LINE + rise, TOP + 5 * LINE + fall
    flags = [beam.line_status(now) for now in (rise - 1, rise, fall - 1, fall)]
    assert flags == [(0, rise), (1, fall), (1, fall), (0, NEVER)]


@pytest.mark.parametrize(("cycle", "hz", "top"), [(FRAME - 1, 50, 69 - 3), (FRAME, 60, 42)])
def test_the_rate_and_the_top_are_settled_at_the_sync(cycle, hz, top):
    rig = chip_at(cycle)
    rig.register(9, 0x02)
    rig.register(18, 0x30)
    assert (rig.vdp.hz, rig.vdp.beam.top) == (hz, FRAME + top * LINE)


@pytest.mark.parametrize(
    ("cycle", "top", "missed"),
    [
        (32 * LINE + BORDER - 1, 32, False),
        (32 * LINE + BORDER, 32, True),
        (TOP + BORDER - 1, 32, True),
        (TOP + BORDER, 42, False),
    ],
)
def test_212_lines_start_ten_sooner_unless_the_picture_has_begun(cycle, top, missed):
    rig = chip_at(cycle)
    rig.register(9, 0x80)
    beam = rig.vdp.beam
    assert (beam.top, beam.missed_start, beam.lines) == (top * LINE, missed, 212)
    assert rig.vdp.next_event == (top + 212) * LINE + BORDER
    assert (rig.vdp.save()["checked"] == 213) == missed


@pytest.mark.parametrize(("late", "flag"), [(-1, 0x80), (0, 0)])
def test_shortening_a_picture_that_is_past_line_192_loses_the_frame_flag(late, flag):
    rig = chip_at(FRAME, r9=0x80)
    rig.status(0)
    rig.wait(32 * LINE + 192 * LINE + BORDER + late)
    rig.register(9, 0)
    rig.wait(21 * LINE)
    assert (rig.vdp.frame, rig.status(0) & 0x80) == (2, flag)


@pytest.mark.parametrize(("lines", "is_raised"), [(1, True), (20, False)])
def test_lengthening_a_picture_that_has_ended_raises_the_flag_again(lines, is_raised):
    rig = chip_at(END + lines * LINE)
    rig.status(0)
    rig.register(9, 0x80)
    rig.register(9, 0x84)
    assert rig.status(2) & 0x40 == (0 if is_raised else 0x40)
    assert (rig.vdp.next_event == END + 20 * LINE) == is_raised
    rig.wait(20 * LINE)
    assert rig.status(0) & 0x80 == (0x80 if is_raised else 0)


def test_going_back_to_192_lines_takes_the_second_flag_back():
    rig = chip_at(END + LINE)
    rig.register(9, 0x80)
    rig.register(9, 0x00)
    assert rig.vdp.next_event == END + FRAME


def test_the_board_is_woken_when_the_interrupt_line_or_the_next_event_changes():
    rig, wakes = Rig("msx2", at_vsync=True), []
    rig.wake = lambda: wakes.append(step)
    steps = {
        "quiet": lambda: [rig.register(1, 0x20), rig.register(7, 1), rig.register(19, 5)],
        "sooner": lambda: rig.register(0, IE1),
        "later": lambda: rig.register(0, 0),
        "unseen frame": lambda: [setattr(rig, "time", END), rig.vdp.sync()],
        "interrupt off": lambda: rig.register(1, 0),
        "interrupt on": lambda: rig.register(1, 0x20),
        "withdrawn": rig.vdp.withdraw_frame_flag,
    }
    for step, action in steps.items():  # noqa: B007
        action()
    assert wakes == ["sooner", "unseen frame", "interrupt off", "interrupt on", "withdrawn"]
    assert rig.status(0) & 0x80 == 0
