"""The window of `run`, on a made-up machine: its keys, sound, picture and timing."""

from pathlib import Path
from unittest.mock import Mock, call

import pygame
import pytest
from pygame import Event, Rect, Surface

from msxbench.errors import UsageError
from msxbench.viewer import overlays, paint
from msxbench.viewer.paint import GREEN, RED, YELLOW
from msxbench.viewer.window import GameWindow, KeyCommand
from tests.viewer.grid import painted
from tests.viewer.seat import press


@pytest.fixture
def clock(monkeypatch):
    clock = Mock(now=100)
    monkeypatch.setattr("msxbench.viewer.window.time", Mock(monotonic=lambda: clock.now))
    return clock


@pytest.fixture
def window(unseen_display, clock, font, machine):
    window = GameWindow(machine, (320, 240))
    yield window
    window.close()


def after(window, *keys):
    """The MSX's keys, and the notice."""
    for key in keys:
        press(key)
        held = window.poll() | window.poll()
    return held, window._notice


def test_closing_ends_the_sound_and_sdl(window, machine):
    paint.font_of(9)
    window.close()
    machine.listen().close.assert_called_once()
    window._speaker.close.assert_called_once()
    assert (window.is_open, pygame.display.get_init(), paint.font_of.cache_info().currsize) == (
        False,
        False,
        0,
    )


def test_the_windows_keys_are_not_the_games_and_say_what_they_did(window, machine):
    assert after(window, "F10") == (set(), "Saved game.png")
    machine.screenshot.assert_called_once_with(Path("game.png"))
    assert after(window, "Shift+F10") == (set(), "Cursor keys, Space and M are joystick 1")
    assert after(window, "Up")[0] == {"joy1-up"}
    assert after(window, "Shift+F10")[1] == "Cursor keys, Space and M are keys again"
    window.commands["more"] = [KeyCommand("Ctrl+F10", "", Mock(side_effect=UsageError("no")))]
    assert (after(window, "Ctrl+F10")[1], window._notice_ink) == ("no", RED)
    press("Q", [pygame.KEYDOWN])
    assert window.poll() == {"q"}
    window.controls.let_go("q")
    assert after(window, "Q")[0] == set()  # it only repeats
    assert (after(window, "Ctrl+F12")[0], window.showing_help) == (set(), True)
    assert (after(window, "Escape")[0], window.showing_help) == (set(), False)
    assert after(window, "Escape")[0] == {"escape"}
    pygame.event.post(Event(pygame.QUIT))
    window.poll()
    assert not window.is_open


def test_the_shift_of_a_command_is_taken_from_the_game(window):
    pygame.event.post(
        Event(pygame.KEYDOWN, key=pygame.K_LSHIFT, scancode=pygame.KSCAN_LSHIFT, mod=0)
    )
    assert after(window, "F12")[0] == {"shift"}
    assert after(window, "Shift+F9")[0] == set()


def test_each_command_has_a_turn_and_only_some_repeat_while_their_key_is_really_down(window):
    done, down, up = [], pygame.KEYDOWN, pygame.KEYUP
    window.commands["more"] = [
        KeyCommand("F6", ""),
        KeyCommand("F7", "", lambda: done.append(7)),
        KeyCommand("F8", "", lambda: done.append(8), repeats=True),
    ]
    for events, expected in [
        ([("F7", down), ("F7", up), ("F7", down)], [7]),
        ([], [7]),
        ([("F7", down), ("F6", down), ("F8", down)], [8]),
        ([("F8", down), ("F7", up)], [8]),
        ([("F8", down), ("F8", down)], [8]),
        ([("F8", down), ("F8", up)], []),
    ]:
        done.clear()
        for key, kind in events:
            press(key, [kind])
        assert (window.poll(), done) == (set(), expected), events
    assert (window.is_held("F6"), window.is_held("F8")) == (True, False)


def test_sound_is_played_unless_it_is_off_or_fast_or_there_is_no_device(window, machine):
    def is_played(aloud=True):
        window._speaker.put.reset_mock()
        assert window.take_sound(aloud) is machine.listen().take()
        return window._speaker.put.called

    window.show()
    window._speaker.put.assert_called_once_with(machine.listen().take())
    assert not is_played(aloud=False)
    assert (after(window, "Shift+F9")[1], is_played()) == ("Sound off", False)
    window._speaker.present = False
    assert (after(window, "Shift+F9")[1], is_played()) == ("There is no sound device", False)


def test_full_screen_has_the_desktops_size_and_goes_back_to_the_windows(window, monkeypatch):
    sdl = Mock(get_window_size=lambda: (400, 300), get_desktop_sizes=lambda: [(800, 600)])
    with monkeypatch.context() as patch:
        patch.setattr(pygame, "display", sdl)
        for sdl.is_fullscreen.return_value in False, True:
            window.toggle_full_screen()
    back = call((400, 300), pygame.RESIZABLE)
    assert sdl.set_mode.call_args_list == [call((800, 600), pygame.FULLSCREEN), back, back]


def test_the_picture_is_in_its_border_and_stays_put_when_it_has_fewer_lines(window, machine):
    window.show()
    surface = pygame.display.get_surface()
    assert painted(surface, "white") == (32, 24, 256, 192)
    assert painted(surface, (0x5B, 0x60, 0xDF)) == (0, 0, 320, 240)
    machine.specification.most_lines = 212
    assert window.draw_game(Surface((512, 424)), Rect(0, 0, 512, 424), machine.screen()) == (
        0,
        20,
        512,
        384,
    )


def test_the_status_is_at_the_top_and_a_notice_above_an_error(window, drawn, monkeypatch):
    monkeypatch.setattr(pygame.display, "flip", flip := Mock())
    window.status, window.error = "Paused", "bad"
    window.notify("hi", GREEN)
    window.show()
    assert drawn == [
        ("bad".ljust(36), 16, 212, RED),
        ("hi", 16, 180, GREEN),
        ("Paused", 256, 12, YELLOW),
    ]
    assert (pygame.display.get_caption()[0], flip.call_count) == ("game.rom - Paused - msxbench", 1)


def test_the_help_has_the_msxs_keys_after_the_first_group(window, monkeypatch):
    monkeypatch.setattr(overlays, "draw_help", Mock())
    window.commands = {"A": [KeyCommand("F6", "one"), KeyCommand("F7", "")], "B": []}
    window.toggle_help()
    window.show()
    assert overlays.draw_help.call_args.args[1] == [
        ("A", [("F6", "one")]),
        overlays.MSX_KEYS,
        ("B", []),
    ]


def test_it_draws_only_after_a_change_and_waits_a_frames_time(window, machine):
    window.draw, window._pacer, window._speaker.pace = Mock(), Mock(), 1.005
    other = Mock(wraps=machine, cycles=0, board=machine.board, program=machine.program)
    for change, count in (
        (print, 1),
        (print, 1),
        (lambda: after(window, "A"), 2),
        (lambda: window.follow(other), 3),
    ):
        change()
        window.show()
        assert window.draw.call_count == count
    machine.listen().close.assert_called_once()
    window._pacer.wait.assert_called_with(pytest.approx(313 * 228 / 3_579_545 * 1.005))


def test_notices_end_late_pictures_are_left_out_and_a_long_job_can_be_quit(window, clock, drawn):
    window.draw, window.status, window.shows_status = Mock(), "Paused", False
    window.notify("x" * 30)
    for clock.now, texts in (103.75, ["x" * 30]), (103.75, []), (104.01, []):
        drawn.clear()
        window.show()
        assert [text for text, *_ in drawn] == texts
    assert window.draw.call_count == 2
    window._pacer = Mock(wait=lambda _: False)
    counts = []
    for _ in range(7):
        window.redraw()
        window.show()
        counts.append(window.draw.call_count)
    assert counts == [3, 3, 3, 3, 3, 4, 4]
    for clock.now, texts in (104.15, []), (104.17, ["Busy"]), (104.18, ["Busy"]):
        window.show_busy("Busy")
        assert [text for text, *_ in drawn] == texts
    assert window.is_open
    press("Shift+F12")
    clock.now = 105
    window.show_busy("Busy")
    assert not window.is_open


def test_a_long_job_keeps_other_keys_for_later_and_ends_when_the_window_is_closed(window, clock):
    press("F12")
    press("A")
    clock.now += 1
    window.show_busy("Busy")
    assert (window.is_open, window.showing_help) == (True, False)
    pygame.event.post(Event(pygame.QUIT))
    clock.now += 1
    window.show_busy("Busy")
    window.poll()
    assert (window.is_open, window.showing_help) == (False, True)
