"""Which crowd of sprites is the first, and which frames are played again to find its line."""

from unittest.mock import MagicMock, Mock, call, patch

from msxbench.analysis.checks.chips import sprite_overflow, sprite_source
from msxbench.analysis.checks.chips.sprite_overflow import SpriteOverflow
from tests.analysis.checks.running import checker_of, holds, machine_for, part


def test_sprites_that_only_touch_the_screen_or_each_other_do_not_hide_a_later_crowd():
    def crowd(*ys):
        return sprite_overflow._first_crowd(bytes(ys), 0, 8, 1, 192)

    holds(crowd, {(247, 247, 99, 99): (100, [2, 3]), (50, 58, 99, 99): (100, [2, 3]), (): (0, [])})


def crowded(*ignore):
    """Five sprites on a line, of which the last has a pattern and a colour."""
    machine = machine_for("")
    machine.run_until(0x4010)
    vram = machine.board.vdp.vram
    vram[0x1B00:0x1B15] = bytes([50, 0, 0, 0] * 4 + [50, 0, 1, 15, 208])
    vram[0x3800:0x3810] = bytes(8) + b"\1" * 8
    return vram, part(checker_of([SpriteOverflow], machine, ignore=ignore), SpriteOverflow)


def test_a_sprite_goes_by_its_own_pattern_and_colour():
    vram, check = crowded()
    assert check._has_pixels(4)
    vram[0x1B13:0x1B15] = b"\0\1"
    assert not check._has_pixels(4)


def test_the_first_sprite_to_be_cut_is_the_one_that_is_traced():
    vram, check = crowded()
    check.end_of_frame()
    vram[0x1B13:0x1B19] = bytes([0, 50, 0, 1, 15, 208])
    check.end_of_frame()
    assert (check._first[0].count, check._first[1]) == (2, 0x1B10)


def test_no_sprite_is_looked_at_if_the_check_is_switched_off():
    _, check = crowded("sprite-overflow")
    check._has_pixels = Mock()
    check.end_of_frame()
    check._has_pixels.assert_not_called()


def test_3_frames_are_played_again_and_then_120_with_no_picture():
    run, finding = MagicMock(), Mock(frame=500, cycle=9_000_000)
    with patch.object(sprite_source, "Findings") as findings:
        assert sprite_source.placing_line(run, finding, 0x1B00) is finding
    run.machine_at.assert_called_once_with(9_000_000 - 121 * 313 * 228)
    findings.return_value.inspector.watch_interrupts.assert_called_once_with()
    steps = [call(frame, picture=False) for frame in (497, 500, 380, 500)]
    assert run.machine_at.return_value.advance.mock_calls == steps
