"""The MSX2+: its chip beside openMSX's and the data sheet, and its BIOS."""

import pytest

from msxbench import Machine, assemble
from msxbench.render.screen import draw
from tests.hardware.video import cases
from tests.hardware.video.rig import HMMV, LINE, LMMM, PALETTE, Rig, Script

YJK, YJK_WITH_PALETTE = 0x08, 0x18


@pytest.mark.parametrize(
    ("screen", "colors"),
    [(screen, 0) for screen in ("0", "1", "2", "3", "80 columns", "4", "5", "6", "7", "8")]
    + [("8", YJK), ("8", YJK_WITH_PALETTE), ("7", YJK)],
)
def test_scrolled_random_vram_gives_openmsxs_pixels(screen, colors, peer):
    rng = cases.generator("msx2+", screen)
    script = Script("msx2+")
    script.screen(screen)
    script.finish_frame()
    script.poke(0, rng.randbytes(0x20000))
    if colors == YJK_WITH_PALETTE:
        script.register(8, 0x28)  # openMSX 18 does not let the backdrop through colour 0 here
    for mode in range(4):  # one or two pages, with and without the mask
        script.label = f"R#25 {mode}"
        script.out(PALETTE, *rng.randbytes(32))
        script.register(2, rng.randrange(128) | 0x3F)
        script.register(7, rng.randrange(256))
        script.register(25, colors | mode)
        script.register(26, rng.randrange(64))
        script.register(27, rng.randrange(8))
        script.wait(40 * LINE)
        script.status(1)
        script.finish_frame()
        script.compare_picture()
        script.wait(21 * LINE)
    script.compare_registers()
    script.check(peer)


def test_commands_work_in_a_tiled_screen_as_in_openmsx(peer):
    script = Script("msx2+")
    script.screen("2")
    script.finish_frame()
    script.poke(0, cases.generator("msx2+", "2").randbytes(0x20000))
    script.register(25, 0x40)
    script.command(HMMV, dx=3, dy=300, nx=20, ny=9, color=0x5A)
    script.wait_for_command(200)
    script.command(LMMM, 3, sx=9, sy=2, dx=31, dy=40, nx=50, ny=7)
    script.wait_for_command(200)
    script.compare_vram()
    script.check(peer)


def picture(screen, vram, **registers):
    rig = Rig("msx2+")
    rig.screen(screen)
    rig.register(8, 0x0A)  # no sprites
    for name, value in registers.items():
        rig.register(int(name[1:]), value)
    for address, data in vram.items():
        rig.vdp.poke(address, bytes(data))
    return draw(rig.vdp, live=True)


def lit(row):
    return row.any(axis=1).nonzero()[0].tolist()


@pytest.mark.parametrize(
    ("data", "rgb"),
    [
        ([0xF8] * 4, [255, 255, 255]),  # y = 31
        ([0, 0, 7, 3], [255, 0, 0]),  # j = 31
        ([7, 3, 0, 0], [0, 255, 0]),  # k = 31
        ([0, 4, 0, 4], [0, 0, 202]),  # j = k = -32, so blue is 24 of 31, with a gamma of 1.1
    ],
)
def test_yjk_colours(data, rgb):
    assert picture("8", {0: data}, r25=YJK)[0, 4:8].tolist() == [rgb] * 4


def test_blue_is_rounded():
    assert picture("8", {0: [0x10] * 4}, r25=YJK)[0, 4].tolist() == [21, 21, 30]  # 2, 2 and 3


def test_an_odd_brightness_is_a_colour_of_the_palette():
    row = picture("8", {0: [0xF8, 0x18, 0, 0]}, r25=YJK_WITH_PALETTE)[0]
    assert row[4:6].tolist() == [[255, 255, 255], [0, 0, 0]]  # colours 15 and 1


def test_scrolling_goes_left_by_characters_and_right_by_pixels():
    assert lit(picture("5", {50: [0xF0]}, r26=2, r27=3)[0]) == [100 - 16 + 3]


def test_with_two_pages_the_even_one_is_on_the_left():
    vram = {50: [0xF0], 0x8000: [0xF0]}
    assert lit(picture("5", vram, r2=0x3F, r25=1, r26=1)[0]) == [92, 248]


def test_the_mask_shows_the_border_in_eight_pixels():
    assert lit(picture("5", {0: [0xFF] * 5}, r25=2)[0]) == [8, 9]


@pytest.mark.parametrize(("model", "number"), [("msx2", 0), ("msx2+", 2)])
def test_the_chip_tells_its_number(model, number):
    assert Rig(model).status(1) >> 1 & 31 == number


def test_a_game_that_scrolls_gets_an_msx2_plus_and_its_bios(tmp_path):
    (tmp_path / "a.asm").write_text(
        " cartridge s\ns: ld bc,051Ah\n call 0047h\n call 017Ah\n ld (0E000h),a\n"
        " ld a,80h\n call 017Dh\n call 017Ah\n ld (0E001h),a\nidle: ei\n halt\n jr idle\n"
    )
    machine = Machine(assemble(tmp_path / "a.asm").data)
    machine.run_frames(20)
    assert (machine.model, machine.memory[0x2D]) == ("msx2+", 2)
    assert machine.board.vdp.registers[26] == 5
    assert machine.memory[0xFFFA:0xFFFD] == bytes([0, 5, 0])  # the copies of R#25 to R#27
    assert machine.memory[0xE000:0xE002] == bytes([0, 0x80])
