"""The windows' timing, and the bars and overlays around the panels."""

from unittest.mock import Mock

import pytest
from pygame import Rect, Surface

from msxbench.debugger import Session
from msxbench.viewer import paint
from msxbench.viewer.debug_player import DebugPlayer
from msxbench.viewer.paint import DIM, TEXT, YELLOW
from msxbench.viewer.panels.layout import Pane
from msxbench.viewer.panels.page import PanelPage
from msxbench.viewer.panels.view import Prompt
from tests.viewer.games import write_game
from tests.viewer.grid import GridFont, painted
from tests.viewer.seat import press


@pytest.fixture
def clock(monkeypatch):
    clock = Mock(now=100)
    monkeypatch.setattr("msxbench.viewer.window.time", Mock(monotonic=lambda: clock.now))
    return clock


@pytest.fixture
def window(unseen_display, clock, tmp_path, monkeypatch):
    monkeypatch.setattr("msxbench.viewer.window.Speaker", lambda: Mock(pace=1))
    with DebugPlayer(Session(write_game(tmp_path))) as player:
        yield player.window


def test_notices_end_late_pictures_are_left_out_and_a_long_job_can_be_quit(window, clock, drawn):
    window.draw, window.status = Mock(), "Paused"
    window.notify("x" * 40)
    for clock.now, texts in (104, ["x" * 40]), (104, []), (104.01, []):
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


def test_overlays_cover_the_game_only_if_it_is_tall_enough(window):
    for height, area in (301, (0, 0, 50, 301)), (300, (0, 20, 400, 440)):
        window._places = [Pane(Rect(0, 0, 50, height), ("Game",))]
        assert window.overlay_area(Surface((400, 480))) == area


def test_the_bars_and_the_tabs(window):
    def bar(width):
        spots.clear()
        return PanelPage(Surface((width, 24)), Rect(0, 0, width, 24), GridFont(), spots)

    spots = []
    window.footer = [("F12", "help"), ("F7", "pause")]
    for width, count in (152, 2), (151, 1):
        window._draw_keys(bar(width))
        assert [spot.place for spot in spots] == [(8, 4, 64, 16), (88, 4, 64, 16)][:count]

    page = bar(400)
    window._draw_prompt(page, Prompt("Set", print, "1+squ"))
    assert page.font.texts == [
        ("Set: ", 8, 4, YELLOW), ("1+squ", 48, 4, TEXT), ("square", 112, 4, DIM),
    ]  # fmt: skip
    assert painted(page.surface, TEXT) == (89, 4, 2, 16)
    assert painted(page.surface, paint.RAISED) == (0, 2, 400, 20)

    page, window.state, window.view.is_stopped = bar(736), ("PAUSED", YELLOW), True
    window._draw_header(page)
    assert painted(page.surface, YELLOW) == (4, 4, 88, 16)
    assert page.font.texts[:3] == [
        ("   PAUSED  ", 4, 4, paint.BACKDROP), ("frame 0", 672, 4, DIM), (" game  ", 92, 4, TEXT),
    ]  # fmt: skip

    for width, tabs, line in [
        (160, [("Watch", 8), ("Breakpoints", 64)], (2, 18, 52, 2)),
        (159, [("<", 8), (">", 32), ("Watch", 56), ("1 of 2", 112)], (50, 18, 52, 2)),
    ]:
        window._canvas, font = Surface((200, 100)), GridFont()
        window._draw_place(Pane(Rect(0, 0, width, 90), ("Watch", "Breakpoints")), font, [])
        assert [(text, x) for text, x, y, _ in font.texts if y == 2 and text] == tabs
        assert painted(window._canvas, paint.BLUE) == line
        assert painted(window._canvas, paint.PANEL) == (0, 20, width, 70)
