"""Pictures of a chip that is driven through its ports."""

import numpy as np

from msxbench.render.screen.picture import draw
from tests.hardware.video.rig import DATA, LINE, PALETTE, Rig

BLACK, RED, WHITE = [0, 0, 0], [255, 0, 0], [255, 255, 255]


def split_at_line_100():
    rig = Rig("msx2")
    rig.screen("5")
    rig.wait_for_line(99)
    rig.wait(LINE // 2)
    rig.out(PALETTE, 0x70, 0)
    rig.finish_frame()
    return rig


def test_a_palette_swap_shows_from_its_line_even_after_a_load():
    state = split_at_line_100().vdp.save()
    rig = Rig("msx2")
    rig.vdp.load(state)
    assert draw(rig.vdp)[:, 0].tolist() == [BLACK] * 100 + [RED] * 92


def test_more_than_256_colours_in_a_frame_are_all_drawn():
    rig = Rig("msx2")
    rig.screen("5")
    rig.vdp.poke(0, b"\x01" * 128 * 192)
    rig.wait_for_line(0)
    for color in range(0, 380, 2):
        rig.register(16, 0)
        for c in color, color + 1:
            rig.out(PALETTE, c >> 6 << 4 | c & 7, c >> 3 & 7)
        rig.wait(LINE)
    rig.finish_frame()
    picture = draw(rig.vdp)
    assert len(np.unique(picture[:, :2].reshape(-1, 3), axis=0)) >= 380


def test_the_last_frame_stays_while_the_next_is_made_and_live_shows_the_present():
    rig = Rig("msx2")
    rig.vdp.record_picture = True
    rig.screen("5")
    rig.finish_frame()
    rig.register(9, 0x80)
    rig.seek(0)
    rig.out(DATA, 0xF0)
    assert not draw(rig.vdp).any()
    assert draw(rig.vdp).shape == (192, 256, 3)
    assert draw(rig.vdp, live=True).shape == (212, 256, 3)
    assert draw(rig.vdp, live=True)[0, :2].tolist() == [WHITE, BLACK]
