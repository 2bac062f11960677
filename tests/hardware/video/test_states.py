"""The limits of each number in a VDP's state, and the frames that it keeps for drawing."""

import copy

import pytest

from msxbench.hardware.device import NEVER
from tests.hardware.video.rig import DATA, HMMM, HMMV, LINE, PALETTE, Rig

TOP = 42 * LINE  # of the first picture, after a vertical sync
LIMITS = {
    "address": (0, 0x3FFF),
    **dict.fromkeys(["buffer", "latch", "status"], (0, 255)),
    "frame": (0, NEVER),
    "checked": (0, 213),
    "last_top": (-(1 << 20), NEVER),
}
V9938_LIMITS = {
    **dict.fromkeys(["collision_x", "collision_y"], (0, 511)),
    "vsync": (TOP - 100 * LINE, TOP),
    "last_drop": (-100, 100),
    "shift": (-7, 8),
    **dict.fromkeys(["shift_event", "line_event", "second_flag"], (TOP - 313 * LINE, NEVER)),
    "blink_start": (-1, NEVER),
    "slots_change": (0, NEVER),
    "slots_before": (0, 2),
    "engine.tick": (-1368, NEVER),
    "engine.step": (0, 0),
    **dict.fromkeys(["engine.source_x", "engine.x", "engine.count"], (0, 1023)),
}


def loads(rig, name, value):
    good = rig.vdp.save()
    state = part = copy.deepcopy(good)
    *outer, key = name.split(".")
    for step in outer:
        part = part[step]
    part[key] = value
    try:
        rig.vdp.load(state)
    except ValueError as error:
        assert str(error) == f"the VDP's '{key}' is missing or impossible"
        return False
    rig.vdp.load(good)
    return True


@pytest.mark.parametrize(
    ("model", "limits"), [("msx1", LIMITS | {"top": (0, NEVER)}), ("msx2", LIMITS | V9938_LIMITS)]
)
def test_each_number_has_its_range(model, limits):
    rig = Rig(model, at_vsync=True)
    for name, (low, high) in limits.items():
        taken = [loads(rig, name, value) for value in (low - 1, low, high, high + 1)]
        assert taken == [False, True, True, False], name


def test_choices():
    old, new = Rig("msx1", hz=50), Rig("msx2")
    assert [loads(old, "hz", hz) for hz in (50, 60)] == [True, False]
    assert [loads(new, "hz", hz) for hz in (50, 60, 51, 61)] == [True, True, False, False]
    for name in "lines", "last_lines":
        assert [loads(new, name, n) for n in (192, 212, 193, 213)] == [True, True, False, False]


def test_the_address_must_agree_with_r14_and_the_step_with_the_command():
    rig = Rig("msx2")
    rig.screen("5")
    rig.register(14, 3)
    assert [loads(rig, "address", a) for a in (0xBFFF, 0xC000, 0xFFFF, 0x10000)] == [0, 1, 1, 0]
    rig.command(HMMM, nx=200, ny=200)
    assert [loads(rig, "engine.step", step) for step in (1, 2)] == [True, False]
    for code, is_known in (0x30, False), (0x0F, True), (0xF0, True):
        state = rig.vdp.save()
        state["engine"]["step"] = 0
        state["registers"] = state["registers"][:46] + bytes([code]) + bytes(17)
        if is_known:
            rig.vdp.load(state)
        else:
            with pytest.raises(ValueError, match="registers"):
                rig.vdp.load(state)


@pytest.mark.parametrize(
    ("change", "is_possible"),
    [
        *(([0, 0, 3], True), ([NEVER - 1, 95, 7], True), ([0, 64, 0x77], True)),
        *(([-1, 0, 0], False), ([NEVER, 0, 0], False), ([0, -1, 0], False), ([0, 96, 0], False)),
        *(([0, 0, 4], False), ([0, 8, 1], False), ((0, 0, 0), False), ([0, 0, 0, 0], False)),
    ],
)
def test_a_change_of_a_setting_must_be_one_that_the_chip_could_have_had(change, is_possible):
    assert (
        loads(Rig(), "changes", [change]) == loads(Rig(), "last_changes", [change]) == is_possible
    )


def test_a_frame_has_its_last_settings_and_the_changes_that_led_to_them():
    rig = Rig("msx2")
    rig.screen("5")
    rig.finish_frame()
    rig.finish_frame()
    rig.wait_for_line(10)
    cycle, top = rig.time, rig.vdp.beam.top
    for index, value in (7, 5), (12, 6), (13, 0x10), (16, 1), (19, 9), (23, 4):
        rig.register(index, value)
    rig.out(PALETTE, 0xFF, 0xFF)
    rig.finish_frame()
    rig.register(7, 8)
    rig.register(9, 0x80)
    rig.register(18, 0x10)
    frame, now = rig.vdp.last_frame(), rig.vdp.present_frame()
    assert frame.setting_changes == [(cycle, index, 0) for index in (7, 12, 23, 66, 67)]
    assert (frame.settings[7], frame.settings[66:68]) == (5, b"\x77\x07")
    assert (frame.top, frame.lines, frame.drop, frame.odd_field) == (top, 192, 0, True)
    assert (now.settings[7], now.lines, now.drop, now.v9958) == (8, 212, -1, False)
    rig.finish_frame()
    frame = rig.vdp.last_frame()
    assert (frame.lines, frame.drop, frame.odd_field) == (212, -1, False)
    rig.finish_frame()
    assert rig.vdp.last_frame().setting_changes == []


def test_r13_counts_in_tens_of_fields_from_when_it_is_written():
    rig, shown = Rig("msx2"), []
    rig.finish_frame()
    rig.wait_for_line(10)
    rig.register(13, 0x12)
    for _ in range(41):
        assert rig.vdp.present_frame().blink == (len(shown) % 30 < 10)
        rig.finish_frame()
        shown.append(rig.vdp.last_frame().blink)
    assert shown == [True] * 10 + [False] * 20 + [True] * 10 + [False]
    rig.register(13, 0x02)
    assert not rig.vdp.present_frame().blink


def test_only_writes_from_the_top_of_the_picture_on_are_recorded():
    rig = Rig()
    rig.vdp.record_picture = True
    top = rig.vdp.beam.top
    rig.seek(0x100)
    rig.vdp.write_block(b"ab", top - 11, 10)
    rig.wait(top - 1)
    rig.out(DATA, 1)
    rig.vdp.write_block(b"cd", top - 10, 10)
    rig.wait(1)
    rig.out(DATA, 2, 0)
    rig.vdp.write_block(bytes(2), top, 10)
    rig.register(1, 0x80)
    rig.finish_frame()
    rig.vdp.record_picture = False
    rig.out(DATA, 9)
    frame = rig.vdp.last_frame()
    block, byte, rewiring = frame.vram_changes
    assert (block, byte) == ((top - 10, 10, 0x103, bytes(2)), (top, 0, 0x105, b"\0"))
    assert (rewiring[:3], rewiring[3][0x100:0x107]) == ((top, 0, 0), b"ab\1cd\2\0")
    assert 9 not in frame.vram
    rig.vdp.poke(0, b"x")
    assert rig.vdp.last_frame().vram_changes == []


def test_a_poke_brings_a_command_up_to_date_first():
    rig = Rig("msx2")
    rig.screen("5")
    rig.command(HMMV, nx=4, ny=1, color=7)
    rig.wait(1000)
    rig.vdp.poke(0, b"\1")
    rig.vdp.poke(0x1FFFF, b"\2")
    assert rig.vdp.save()["vram"][:3] == b"\1\7\0"
    with pytest.raises(ValueError, match=r"^VRAM has addresses 0 to 1FFFFh$"):
        rig.vdp.poke(-1, b"\1")


def test_a_v9958_logs_its_scroll_and_r18_logs_its_shift_for_the_next_line():
    rig = Rig("msx2+", at_vsync=True)
    rig.wait(TOP + 100)
    for index, value in (26, 5), (26, 6), (24, 1), (18, 0x10), (18, 0x11), (8, 0x20):
        rig.register(index, value)
    rig.finish_frame()
    now, next_line = TOP + 100, TOP + LINE + 24
    assert rig.vdp.last_frame().setting_changes == [
        *((now, 26, 0), (now, 26, 5), (next_line, 18, 0x10), (now, 8, 0))
    ]


def test_a_loaded_chip_has_the_retrace_and_the_complaint_of_the_saved_one():
    rig, other = Rig("msx2"), Rig("msx2")
    rig.register(1, 0x10)
    rig.register(26, 1)
    other.vdp.load(rig.vdp.save())
    assert other.vdp.beam.retrace == rig.vdp.beam.retrace
    assert other.vdp.unsupported == "the V9958's horizontal scroll"
    other.vdp.load(Rig("msx2").vdp.save())
    assert other.vdp.unsupported is None


def test_only_r9s_top_bit_makes_a_picture_long():
    rig = Rig("msx2", at_vsync=True)
    rig.register(9, 0x01)
    assert (rig.vdp.present_frame().lines, rig.vdp.hz) == (192, 60)
    rig.finish_frame()
    assert (rig.vdp.lines, rig.vdp.hz, rig.vdp.last_frame().lines) == (192, 60, 192)
