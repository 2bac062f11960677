"""The engine lags behind, and catches up whenever someone could tell."""

import pytest

from msxbench.hardware.video.beam import MovableBeam
from msxbench.hardware.video.command_unit import CommandUnit
from msxbench.hardware.video.history import FrameLog
from msxbench.hardware.video.layout import layout_of
from msxbench.hardware.video.sprites import SpriteScanner, SpriteStatus
from msxbench.hardware.video.vram import VideoMemory
from tests.hardware.video.rig import (
    CONTROL,
    HMMC,
    HMMV,
    INDIRECT,
    LINE,
    LMCM,
    LMMC,
    LMMV,
    SCREENS,
    Rig,
    command_bytes,
)

APART, TOGETHER = [49, 7, 0, 0, 49, 9, 0, 0, 216], [49, 7, 0, 0, 49, 7, 0, 0, 216]


def with_two_sprites(attributes, line=30):
    """Each is a column of eight dots, on lines 50 to 57."""
    rig = Rig("msx2", at_vsync=True)
    rig.screen("5")
    rig.vdp.poke(0x7400, b"\1" * 32)
    rig.vdp.poke(0x7600, bytes(attributes))
    rig.vdp.poke(0x7800, b"\x80" * 8)
    rig.wait(rig.vdp.beam.top + line * LINE + 100)
    return rig


@pytest.mark.parametrize(
    "look",
    [
        lambda vdp: vdp.sprites()[1].x == 7,
        lambda vdp: vdp.present_frame().vram[0x7605] == 7,
        lambda vdp: vdp.save()["vram"][0x7605] == 7,
        lambda vdp: vdp.peek_status() & 0x20,
        lambda vdp: vdp.peek_status(3) == 7 + 12,
    ],
)
def test_every_way_of_looking_sees_what_a_command_has_drawn(look):
    rig = with_two_sprites(APART)
    rig.command(HMMV, dx=10, dy=0x7600 // 128, nx=2, ny=1, color=7)
    rig.wait(30 * LINE)
    assert look(rig.vdp)


@pytest.mark.parametrize("start", [45, 48, 52, 56, 57])
@pytest.mark.parametrize("ends_with", ["status 2", "frame", "stop", "transfer"])
def test_sprites_first_collide_on_the_line_after_the_command_has_moved_one(start, ends_with):
    rig = with_two_sprites(APART, start)
    rig.command(HMMV, dx=10, dy=0x7600 // 128, nx=2, ny=1 if ends_with != "frame" else 900, color=7)
    assert rig.status(0) & 0x20 == rig.vdp.steady_until(CONTROL) == 0
    rig.wait(20 * LINE)
    if ends_with == "status 2":
        rig.status(2)
    elif ends_with == "stop":
        rig.register(46, 0)
    elif ends_with == "transfer":
        rig.register(46, HMMC << 4)
    rig.finish_frame()
    line = max(50, start + 1)
    assert rig.vdp.peek_status(5) == (line + 7 if line < 58 else 0)


@pytest.mark.parametrize(("code", "nx"), [(HMMC, 2), (LMMC, 1)])
def test_the_lines_before_a_transfer_keep_the_sprites_that_they_had(code, nx):
    rig = with_two_sprites(TOGETHER, 55)
    rig.command(code, dx=10, dy=0x7600 // 128, nx=nx, ny=1, color=0x99)
    assert (rig.vdp.vram[0x7605] >> 4, rig.vdp.peek_status(5)) == (9, 50 + 7)


def test_a_command_keeps_time_across_frames_however_often_it_is_asked():
    ends = []
    for first_look in 0, 100 * LINE:
        rig = with_two_sprites(APART, 150)
        rig.command(LMMV, dy=300, nx=256, ny=14)
        rig.status(2)
        rig.wait(20 * LINE)
        rig.register(8, 0x0A)
        rig.register(15, 2)
        rig.wait(first_look)
        while rig.read(CONTROL) & 1:
            rig.wait(rig.vdp.steady_until(CONTROL, 0xDF) - rig.time)
        ends.append(rig.time)
    assert ends[0] == ends[1] > 262 * LINE


def test_only_a_transfer_to_the_cpu_starts_with_no_byte_from_it():
    for code, ny in (LMCM, 0), (HMMC, 1):
        rig = with_two_sprites(APART)
        for index, value in (40, 1 if code == LMCM else 2), (42, 1), (46, code << 4):
            rig.register(index, value)
        assert (rig.vdp.registers[42], rig.vdp.command_running) == (ny, bool(ny))


def test_bytes_that_wait_to_be_drawn_come_before_a_block_and_are_dropped_by_a_load():
    rig = with_two_sprites(APART)
    rig.command(HMMC, nx=20, ny=1, color=1)
    rig.register(17, 0x80 | 44)
    state = rig.vdp.save()
    rig.out(INDIRECT, 9, 9)
    rig.vdp.load(state)
    rig.out(INDIRECT, 2, 3)
    rig.vdp.write_indirect_block(b"\4\5", rig.time, 23)
    rig.vdp.write_indirect_block(b"", rig.time, 23)
    assert rig.vdp.save()["vram"][:6] == bytes([1, 2, 3, 4, 5, 0])


def unit_with(code=0, **parameters):
    """A command unit by itself, in screen 5."""
    registers, vram, log = bytearray(64), bytearray(0x20000), FrameLog()
    registers[:9] = [*SCREENS["5"], 0, 0x08]
    beam, blank = MovableBeam(registers, 60, True), layout_of(b"", True)
    sprites = SpriteStatus(SpriteScanner(vram, blank), beam, True)
    memory = VideoMemory(vram, beam, sprites, log)
    unit = CommandUnit(registers, beam, memory, sprites, log)
    assert memory.awkward  # VR is clear at power-on
    memory.lay_out(layout_of(bytes(registers[:12]), True))
    unit.follow(0, 0x06, blank, 0)
    registers[32:47] = command_bytes(code, **parameters)
    unit.write(46, registers[46], 0)
    return unit, memory


@pytest.mark.parametrize(
    ("code", "parameters", "is_awkward", "hits_sprites", "room"),
    [
        (0, {}, False, False, 0),
        (0, {"arg": 0x40}, True, False, 0),
        (HMMV, {"dy": 231, "ny": 1}, True, False, 0),
        (HMMV, {"dy": 232, "ny": 1}, True, True, 0),
        (HMMV, {"dy": 239, "ny": 1}, True, False, 0),
        (HMMV, {"dy": 255, "ny": 1}, True, True, 0),
        (HMMV, {"dy": 256, "ny": 1}, True, False, 0),
        (HMMC, {"nx": 8, "ny": 3}, True, False, 11),
        (HMMC, {"nx": 8, "ny": 3, "dy": 240}, True, True, 0),
    ],
)
def test_who_has_to_wait_for_a_command(code, parameters, is_awkward, hits_sprites, room):
    unit, memory = unit_with(code, **parameters)
    assert (memory.awkward, unit.hits_sprites, unit.room) == (is_awkward, hits_sprites, room)
    unit.engine.backlog += b"ab"
    unit.review()
    assert unit.room == max(0, room - 2)
    unit.run(100 * LINE)
    assert memory.awkward == (code == HMMC or "arg" in parameters)


def test_which_accesses_are_apart_from_a_command():
    unit, memory = unit_with(HMMV, dx=20, dy=10, nx=4, ny=2)
    spans = (1280 + 10, 1), (1280 + 12, 1), (1280 - 128, 128), (1280 - 128, 139), (0x7FF0, 16)
    assert [unit.is_apart(*span) for span in spans] == [False, True, True, False, True]
    assert not unit.is_apart(0x7FF0, 17)
    unit.take_windows(1, 10 * LINE, 1)
    assert (memory.awkward, unit.is_apart(1280 + 10, 1)) == (False, True)


@pytest.mark.parametrize(
    ("arg", "late", "is_recorded"), [(0, -60, True), (0, -700, False), (4, -60, True)]
)
def test_a_row_is_recorded_if_it_ends_in_the_picture(arg, late, is_recorded):
    rig = Rig("msx2", at_vsync=True)
    rig.screen("5")
    rig.vdp.record_picture = True
    rig.wait(rig.vdp.beam.top + late)
    rig.command(HMMV, dx=100, dy=5, nx=60, ny=1, color=1, arg=arg)
    rig.finish_frame()
    changes = rig.vdp.last_frame().vram_changes
    assert bool(changes) == is_recorded
