"""Finding a display, opening the window, and keeping time."""

import os
from unittest.mock import Mock, call

import pygame
import pytest

from msxbench.viewer import display


@pytest.fixture
def sdl(monkeypatch):
    monkeypatch.setattr(display, "pygame", sdl := Mock(error=pygame.error, RESIZABLE="resizable"))
    monkeypatch.setattr(os, "environ", {})
    return sdl


def test_only_what_is_printed_while_probing_is_hidden(capfd):
    def free_descriptor():
        os.close(number := os.dup(1))
        return number

    before = free_descriptor()
    with display.quiet_probing():
        os.write(2, b"hidden")
    os.write(2, b"shown")
    assert (capfd.readouterr(), free_descriptor()) == (("", "shown"), before)


def test_a_driver_that_shows_nothing_counts_only_if_it_was_asked_for(sdl):
    for driver, asked, expected in (
        ("x11", "", True),
        ("dummy", "", False),
        ("dummy", "dummy", True),
    ):
        sdl.display.get_driver.return_value, os.environ["SDL_VIDEODRIVER"] = driver, asked
        assert display.has_display() is expected
    sdl.display.init.side_effect = pygame.error
    assert display.has_display() is False


@pytest.mark.parametrize(
    ("driver", "size", "opened"),
    [("x11", (300, 200), (300, 200)), ("cocoa", (900, 700), (800, 540))],
)
def test_the_window_leaves_room_for_its_title_and_keys_repeat(sdl, driver, size, opened):
    sdl.display.get_driver.return_value = driver
    sdl.display.get_desktop_sizes.return_value = [(800, 600)]
    display.open_window("game", size)
    assert sdl.mock_calls[2:] == [
        call.font.init(),
        call.joystick.init(),
        call.display.set_caption("game"),
        call.display.set_mode(opened, "resizable"),
        call.key.stop_text_input(),
        call.key.set_repeat(350, 40),
    ]
    assert ("SDL_FRAMEBUFFER_ACCELERATION" in os.environ) == (driver == "x11")


def test_frames_are_spaced_without_drift_and_a_long_delay_is_not_made_up(monkeypatch):
    class Clock:
        now = 0.0

        def perf_counter(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    monkeypatch.setattr(display, "time", clock := Clock())
    pacer, seen = display.Pacer(), []
    for work in 5, 30, 5, 50, 0, 500, 5:  # in ms, with a frame due every 20
        clock.now += work / 1000
        seen.append((pacer.wait(0.02), round(clock.now * 1000)))
    draws, times = zip(*seen, strict=True)
    assert times == (20, 50, 60, 110, 110, 610, 630)
    assert draws == (True, True, True, False, True, True, True)
