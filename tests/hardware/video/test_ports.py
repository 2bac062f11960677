"""Each byte on a VDP's ports does what the data sheet says, at the edges too."""

import pytest

from tests.hardware.video.rig import (
    CONTROL,
    DATA,
    HMMC,
    HMMV,
    INDIRECT,
    LINE,
    LMCM,
    LMMC,
    PALETTE,
    SRCH,
    Rig,
)


def told(rig, *names):
    events = []
    for name in names:
        getattr(rig.vdp, f"on_{name}").subscribe(lambda *a, name=name: events.append((name, *a)))
    return events


@pytest.mark.parametrize(
    ("second", "on_tms9918", "on_v9938"),
    [
        (0x3F, [("address", 0x3F05, False)], [("address", 0x3F05, False)]),
        (0x40, [("address", 0x0005, True)], [("address", 0x0005, True)]),
        (0x7F, [("address", 0x3F05, True)], [("address", 0x3F05, True)]),
        (0x80, [("register", 0, 5)], [("register", 0, 5)]),
        (0x87, [("register", 7, 5)], [("register", 7, 5)]),
        (0x88, [("missing_register", 8), ("register", 0, 5)], [("register", 8, 5)]),
        (0xBF, [("missing_register", 63), ("register", 7, 5)], [("register", 63, 5)]),
        (0xC0, [("missing_register", 64), ("register", 0, 5)], []),
    ],
)
def test_the_second_byte_for_the_control_port(second, on_tms9918, on_v9938):
    for model, expected in ("msx1", on_tms9918), ("msx2", on_v9938):
        rig = Rig(model)
        events = told(rig, "latch", "address", "register", "missing_register")
        rig.out(CONTROL, 5)
        assert rig.vdp.latch == 5
        rig.out(CONTROL, second)
        assert (events, rig.vdp.latch) == ([("latch", 5), *expected], None)
        if second < 0x80:
            assert rig.vdp.address == (second & 0x3F) << 8 | (6 if second < 0x40 else 5)


@pytest.mark.parametrize("model", ["msx1", "msx2"])
@pytest.mark.parametrize(
    "access",
    [
        lambda rig: rig.out(DATA, 1),
        lambda rig: rig.read(DATA),
        lambda rig: rig.vdp.write_block(b"ab", 0, 1),
        lambda rig: rig.vdp.read_block(2, 0, 1),
        lambda rig: rig.read(CONTROL),
    ],
)
def test_any_other_access_abandons_a_half_written_address(model, access):
    rig = Rig(model)
    if model == "msx2":
        rig.register(8, 0x08)
        rig.register(15, 2)
    rig.out(CONTROL, 5)
    assert rig.vdp.steady_until(CONTROL) == 0
    access(rig)
    assert (rig.vdp.latch, rig.vdp.steady_until(DATA)) == (None, 0)


@pytest.mark.parametrize(("model", "screen"), [("msx1", "2"), ("msx2", "2"), ("msx2", "5")])
def test_blocks_wrap_or_carry_and_reads_are_told_with_the_address_that_they_came_from(
    model, screen
):
    rig, after = Rig(model), 0x4000 if screen == "5" else 0
    rig.screen(screen)
    rig.seek(0x3FFE)
    rig.vdp.write_block(b"abcd", 0, 1)
    assert (rig.vdp.address, rig.vdp.vram[after : after + 2]) == (after + 2, b"cd")
    rig.seek(0x3FFE, write=False)
    assert (rig.vdp.read_block(3, 0, 1), rig.read(DATA)) == (b"abc", ord("d"))
    rig.seek(0x3FFE, write=False)
    events = told(rig, "read")
    assert rig.vdp.read_block(3, 0, 1) == b"abc"
    assert events == [("read", 0x3FFE, 97), ("read", 0x3FFF, 98), ("read", after, 99)]


@pytest.mark.parametrize("is_observed", [False, True])
def test_each_byte_of_a_block_keeps_its_cycle_across_the_wrap(is_observed):
    rig = Rig()
    rig.vdp.record_picture = True
    if is_observed:
        told(rig, "write")
    rig.seek(0x3FFE)
    rig.vdp.write_block(b"abc", 50_000, 30)
    rig.finish_frame()
    changes = rig.vdp.last_frame().vram_changes
    assert (changes[0][:3], changes[-1][:3]) == ((50_000, 30, 0x3FFE), (50_060, 30, 0))


@pytest.mark.parametrize(("number", "first"), [(3, 0x11), (4, 0x22)])
def test_choosing_another_colour_abandons_half_of_one(number, first):
    rig = Rig("msx2")
    events = told(rig, "palette")
    rig.register(16, 3)
    rig.out(PALETTE, 0x11)
    rig.register(16, number)
    rig.vdp.write_indirect(0x11)  # the latch is shared, and R#17 points at R#0
    rig.out(PALETTE, *([0x22] if number == 4 else []), 0x05)
    assert rig.vdp.palette[2 * number : 2 * number + 2] == bytes([first, 5])
    assert (rig.vdp.registers[16], events[-1]) == (number + 1, ("palette", number, 5))


def test_the_pointers_of_the_palette_and_the_registers_wrap():
    rig = Rig("msx2")
    rig.register(16, 15)
    rig.out(PALETTE, 0x77, 0x06)
    rig.register(17, 63)
    rig.out(INDIRECT, 0)
    assert (rig.vdp.registers[16:18], rig.vdp.palette[31]) == (bytes(2), 6)
    rig.register(17, 0x80 | 7)
    rig.out(INDIRECT, 1, 2)
    assert (rig.vdp.registers[7], rig.vdp.registers[17]) == (2, 0x87)


@pytest.mark.parametrize(
    ("port", "value", "is_latched", "only_selects"),
    [(0x99, 2, False, True), (0x99, 0x8F, True, True), (0x99, 0x8E, True, False), (0x98, 0, 0, 0)],
)
def test_only_a_write_to_r15_merely_chooses(port, value, is_latched, only_selects):
    rig = Rig("msx2")
    if is_latched:
        rig.out(CONTROL, 0)
    assert rig.vdp.only_selects(port, value) == only_selects


def screen_5():
    rig = Rig("msx2", at_vsync=True)
    rig.screen("5")
    return rig


def test_the_status_registers_of_a_collision_and_a_search_have_their_high_bits_set():
    rig = screen_5()
    rig.register(0, 0x08)
    rig.register(9, 0x80)
    rig.vdp.poke(0x7400, b"\1" * 32)
    rig.vdp.poke(0x7600, bytes([199, 250, 0, 0] * 2 + [216]))
    rig.vdp.poke(0x7800, b"\x80")
    rig.vdp.poke(100, b"\x40")
    rig.command(SRCH, color=1)
    rig.finish_frame()
    looks = [rig.vdp.peek_status(number) for number in range(3, 11)]
    assert looks == [262 & 255, 0xFF, 207, 0xFC, 1, 400 & 255, 0xFF, 0xFF]
    rig.register(15, 3)
    assert rig.vdp.steady_until(CONTROL) == 0
    assert [rig.status(number) for number in (3, 5, 3, 4, 5)] == [6, 207, 0, 0xFE, 0]


@pytest.mark.parametrize("by_port", [False, True])
def test_a_search_sees_a_dot_that_is_put_in_its_way(by_port):
    rig = screen_5()
    rig.command(SRCH, color=1)
    rig.wait(100)
    if by_port:
        rig.seek(100)
        rig.out(DATA, 0x01)
    else:
        rig.vdp.poke(100, b"\x01")
    rig.wait(50 * LINE)
    assert (rig.status(2) & 0x11, rig.status(8)) == (0x10, 201)


@pytest.mark.parametrize(("code", "nx", "drawn"), [(HMMC, 4, "01020304"), (LMMC, 2, "12003400")])
@pytest.mark.parametrize("as_block", [False, True])
def test_a_transfer_ends_with_its_last_byte_and_keeps_one_more_for_the_next(
    code, nx, drawn, as_block
):
    rig = screen_5()
    rig.command(code, nx=nx, ny=2, color=1)
    rig.register(17, 0x80 | 44)

    def send(data):
        if as_block:
            rig.vdp.write_indirect_block(data, rig.time, 23)
        else:
            rig.out(INDIRECT, *data)

    send(b"\2\3")
    assert rig.status(2) & 0x81 == 0x81
    send(b"\4")
    assert rig.status(2) & 0x81 == 0x80
    send(b"\5")
    assert (rig.status(2) & 0x81, rig.vdp.registers[44]) == (0, 5)
    vram = rig.vdp.vram
    assert (vram[:2] + vram[128:130]).hex() == drawn


def test_pixels_for_the_cpu_come_one_with_each_read_of_s7():
    rig = screen_5()
    rig.vdp.poke(0, b"\x12\x34")
    rig.command(LMCM, nx=3, ny=1)
    assert [(rig.status(2) & 0x81, rig.status(7)) for _ in range(3)] == [
        *((0x81, 1), (0x81, 2), (0x80, 3))
    ]


def test_leaving_the_bitmap_screens_ends_a_command_where_it_is():
    rig = screen_5()
    rig.command(HMMV, nx=256, ny=100, color=7)
    rig.wait(10 * LINE)
    rig.register(0, 0x04)
    assert (rig.vdp.command_running, rig.vdp.vram[0], rig.vdp.vram[99 * 128]) == (False, 7, 0)
    rig.command(HMMV, dy=99, nx=2, ny=1, color=7)
    assert not rig.vdp.command_running


def test_a_frame_ends_with_vram_as_far_as_the_command_has_got():
    rig = screen_5()
    rig.vdp.record_picture = True
    rig.wait_for_line(190)
    rig.command(HMMV, nx=256, ny=100, color=7)
    rig.finish_frame()
    vram = rig.vdp.last_frame().vram
    assert (vram[0], vram[127]) == (7, 0)


def test_expansion_ram_reads_as_ones_and_small_chips_repeat():
    rig = screen_5()
    rig.register(45, 0x40)
    rig.seek(5)
    rig.out(DATA, 1)
    assert (rig.read(DATA), rig.read(DATA), rig.vdp.vram[5]) == (1, 0xFF, 0)
    rig.register(45, 0)
    rig.register(8, 0)
    rig.seek(0x18005)
    rig.out(DATA, 2)
    assert (rig.vdp.vram[5], rig.vdp.address) == (2, 0x18006)


def test_r17_can_stay_on_r0():
    rig = Rig("msx2")
    rig.register(17, 0x80)
    rig.out(INDIRECT, 2, 4)
    assert (rig.vdp.registers[0], rig.vdp.registers[17]) == (4, 0x80)
