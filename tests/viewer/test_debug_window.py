"""The debugger's window around made-up panels, in a font with cells of 8 by 16 pixels."""

from unittest.mock import Mock, call

import numpy as np
import pygame
import pytest
from pygame import Event, Rect, Surface

from msxbench.errors import UsageError
from msxbench.viewer import paint
from msxbench.viewer.controls import Controls
from msxbench.viewer.debug_window import WHILE_PAUSED, DebugWindow
from msxbench.viewer.paint import BLUE, DIM, RED, TEXT, YELLOW
from msxbench.viewer.panels.layout import Pane
from msxbench.viewer.panels.view import Prompt, View
from msxbench.viewer.window import KeyCommand
from tests.viewer.grid import painted
from tests.viewer.seat import press


class Probe:
    """A panel that notes what is done to it."""

    def __init__(self, title):
        self.title, self.pages, self.scrolls, self.tip, self.caption = title, [], [], "", ""

    def draw(self, page):
        self.pages.append((page.area, page.surface.get_clip(), page.pointer))
        page.tip, page.caption = self.tip, self.caption

    def scroll(self, rows):
        self.scrolls.append(("rows", rows))

    def scroll_sideways(self, columns):
        self.scrolls.append(("columns", columns))


@pytest.fixture
def window(unseen_display, font, machine, monkeypatch):
    """Paused, with three panes: the game from y 24, the code from 152 and the rest from 248."""
    monkeypatch.setattr("msxbench.viewer.debug_window._SIZE", (360, 360))
    machine.program.placed, machine.program.sources = [], {}
    machine.program.symbols = ["square", "start", "steps", "step2"]
    window = DebugWindow(View(Mock(machine=machine, in_past=False), print))
    window.commands[WHILE_PAUSED] = [KeyCommand("Up", "", Mock()), KeyCommand("B", "", Mock())]
    window.view.is_stopped, window.real_panels = True, window._panels
    window._panels = {title: Probe(title) for title in window._panels}
    draw(window)
    yield window
    window.close()


def draw(window, size=(360, 360)):
    paint.font_near().texts.clear()
    window.draw(surface := Surface(size))
    return surface


def send(window, kind, **fields):
    window.handle(Event(kind, fields))


def click(window, x, y, button=1):
    send(window, pygame.MOUSEBUTTONDOWN, button=button, pos=(x, y))


def key(window, code):
    for kind in pygame.KEYDOWN, pygame.KEYUP:
        send(window, kind, key=code, scancode=0, mod=0)


def texts(font, y):
    return [(text, x, color) for text, x, top, color in font.texts if top == y and text]


def test_each_panel_has_a_place_and_is_clipped_to_it(window, font):
    assert sorted(title for pane in window._places for title in pane.titles) == sorted(
        window._panels
    )
    assert [pane.area for pane in window._places] == [
        (4, 24, 352, 124),
        (4, 152, 352, 92),
        (4, 248, 352, 88),
    ]
    assert window._panels["Source"].pages == [((4, 172, 352, 72), (4, 172, 352, 72), (-1, -1))]
    surface = draw(window)
    assert [painted(surface, color) for color in (paint.BACKDROP, paint.PANEL, paint.RAISED)] == [
        (0, 0, 360, 360), (4, 44, 352, 292), (4, 24, 352, 244),
    ]  # fmt: skip
    assert (font.clips["Source"], window._canvas.get_clip()) == (
        (4, 152, 352, 20),
        (0, 0, 360, 360),
    )


def test_the_font_follows_the_size_of_the_window(window, font):
    for size, wanted in ((1, 1), 360 / 110), ((880, 1), 360 / 68), ((440, 400), 4):
        draw(window, size)
        font.asked.assert_called_with(wanted, 11, 26)


def test_while_the_game_runs_only_every_fourth_picture_has_the_panels(window):
    window.view.is_stopped, counts = False, []
    for _ in range(5):
        draw(window)
        counts.append([len(window._panels[title].pages) for title in ("Game", "Source")])
    assert counts == [[2, 1], [3, 1], [4, 1], [5, 2], [6, 2]]
    draw(window, (400, 360))
    assert len(window._panels["Source"].pages) == 3


def test_tabs_are_all_named_if_they_fit_and_have_arrows_if_not(window, font):
    assert texts(font, 154) == [("Source", 12, TEXT), ("Disassembly", 76, DIM), ("Files", 180, DIM)]
    assert texts(font, 250) == [
        ("<", 12, DIM),
        (">", 36, DIM),
        ("Registers", 60, TEXT),
        ("1 of 16", 148, DIM),
    ]
    for x, title in (4, "Load"), (28, "Registers"), (60, "Stack"), (150, "Watch"):
        click(window, x, 248)
        draw(window)
        assert texts(font, 250)[2][0] == title
    click(window, 180, 152)
    window.view.wanted_panels.append("Log")
    surface = draw(window)
    assert (texts(font, 154)[2], texts(font, 250)[2][0]) == (("Files", 180, TEXT), "Log")
    assert window.view.wanted_panels == []
    assert painted(surface.subsurface(0, 0, 360, 200), BLUE) == (174, 170, 52, 2)  # none for Game


def test_tabs_fit_exactly(window, font):
    for width, first in (160, "Watch"), (159, "<"):
        font.texts.clear()
        window._draw_place(Pane(Rect(0, 0, width, 90), ("Watch", "Breakpoints")), font, [])
        assert (font.texts[0][0], window._canvas.get_clip().size) == (first, (360, 360))


def test_a_caption_stands_at_the_right_if_the_tabs_leave_room(window, font):
    for length, shown in (15, [("x" * 15, 228, DIM)]), (16, []):
        window._panels["Source"].caption = "x" * length
        draw(window)
        assert texts(font, 154)[3:] == shown


def test_the_cursor_keys_go_to_the_disassembly_only_while_it_is_in_front(window):
    window._panels = window.real_panels
    for title in "Disassembly", "Source", "Source":
        window.next_tab("Source")
        assert window.code_panel.title == title


def test_the_header(window, font, machine):
    window.state, window.view.remark = ("PAUSED", YELLOW), "took 5"
    surface, badge = draw(window, (743, 360)), Surface((100, 24))
    badge.fill(paint.BACKDROP)
    pygame.draw.rect(badge, YELLOW, (4, 4, 88, 16), border_radius=4)
    assert np.array_equal(
        pygame.surfarray.array3d(surface)[:100, :24], pygame.surfarray.array3d(badge)
    )
    assert texts(font, 4) == [
        ("   PAUSED  ", 4, paint.BACKDROP), ("frame 0", 679, DIM), (" game.rom  ", 92, TEXT),
        ("took 5", 180, BLUE),
    ]  # fmt: skip
    assert font.clips["took 5"] == (0, 0, 671, 24)
    session, window.reason, machine.cycles = window.view.session, "hit", 1234
    session.in_past, session.last_frame = True, 9
    for line, beam in (0, "line 0"), (-1, "vertical blank"):
        machine.board.vdp.line_at = lambda _, line=line: line
        draw(window, (744, 360))
        assert texts(font, 4)[1][0] == f"frame 0 of 9, {beam}, cycle 1,234"
    assert texts(font, 4)[3:] == [("hit", 180, YELLOW), ("  ", 204, YELLOW), ("took 5", 220, BLUE)]
    window.view.is_stopped = False
    draw(window, (800, 360))
    assert [text for text, *_ in texts(font, 4)[1:]] == ["frame 0 of 9", " game.rom  ", "hit"]


def test_the_footer_has_as_many_keys_as_fit_and_each_is_a_button(window, font):
    for word, count in ("x" * 32, 4), ("x" * 33, 2):
        window.footer = [("F12", "help"), ("B", word)]
        draw(window)
        assert (
            texts(font, 340)
            == [("F12 ", 8, YELLOW), ("help", 40, TEXT), ("B ", 88, YELLOW), (word, 104, TEXT)][
                :count
            ]
        )
    for x, button, shows in (72, 1, False), (71, 3, False), (71, 1, True), (0, 1, False):
        click(window, x, 340, button)
        assert window.showing_help == shows


def test_a_click_goes_to_the_topmost_place_and_ends_a_prompt(window):
    points, window.view.prompt = [], Prompt("", print)
    window._spots = [(Rect(0, 0, 99, 99), None), (Rect(10, 20, 9, 9), points.append)]
    click(window, 12, 25)
    assert (points, window.view.prompt) == ([(2, 5)], None)


def test_the_wheel_scrolls_the_panel_under_the_mouse(window, monkeypatch):
    monkeypatch.setattr(pygame.mouse, "get_pos", lambda: (50, 200))
    for mods in pygame.KMOD_LCTRL, pygame.KMOD_LSHIFT:
        monkeypatch.setattr(pygame.key, "get_mods", lambda mods=mods: mods)
        send(window, pygame.MOUSEWHEEL, x=1, y=-2)
    assert window._panels["Source"].scrolls == [("rows", 6), ("columns", 8), ("columns", 24)]
    assert window._panels["Game"].scrolls == []


def test_a_tip_stands_below_the_mouse_until_a_key_or_the_mouse_leaves(window, font):
    source = window._panels["Source"]
    source.tip = "a   b"
    for leave in lambda: key(window, pygame.K_q), lambda: send(window, pygame.WINDOWLEAVE):
        send(window, pygame.MOUSEMOTION, pos=(50, 200))
        draw(window)
        assert (font.texts[-1], source.pages[-1][2]) == (("a b", 58, 220, TEXT), (50, 200))
        leave()
        draw(window)
        assert source.pages[-1][2] == (-1, -1)
    source.tip = "x" * 999
    draw(window)
    assert [text for text, *_ in font.texts if "xx" in text or text == "…"] == ["x" * 41] * 11 + [
        "…"
    ]


def test_letters_are_commands_only_while_it_is_paused(window, monkeypatch):
    monkeypatch.setattr(pygame.key, "start_text_input", (typing := Mock()).start)
    monkeypatch.setattr(pygame.key, "stop_text_input", typing.stop)
    up, letter = (command.action for command in window.commands[WHILE_PAUSED])
    for window.view.is_stopped, held in (True, {"up"}), (False, {"b", "up"}):
        window.controls = Controls()
        press("B")
        press("Up", [pygame.KEYDOWN])
        assert window.poll() | window.poll() | window.poll() == held
        press("Up", [pygame.KEYUP])
    assert (up.call_count, letter.call_count) == (1, 1)
    assert typing.mock_calls == [call.start(), call.stop()]


def test_typing_completing_and_answering(window, font):
    def typed():
        return window.view.prompt and window.view.prompt.text

    key(window, pygame.K_b)
    window.view.prompt = Prompt("Set", act := Mock(side_effect=[UsageError("no\nmore"), None]))
    for text in "b", " 1+stex":
        send(window, pygame.TEXTINPUT, text=text)
    for code, expected in (pygame.K_BACKSPACE, " 1+ste"), (pygame.K_TAB, " 1+step"):
        key(window, code)
        assert typed() == expected
    surface = draw(window)
    assert texts(font, 340) == [
        ("Set: ", 8, YELLOW),
        (" 1+step", 48, TEXT),
        ("step2  steps", 128, DIM),
    ]
    bar = surface.subsurface(0, 336, 360, 24)
    assert (painted(bar, TEXT), painted(bar, paint.RAISED)) == ((105, 4, 2, 16), (0, 2, 360, 20))
    key(window, pygame.K_RETURN)
    draw(window)
    assert texts(font, 340)[2] == ("no", 128, RED)
    send(window, pygame.TEXTINPUT, text="s")
    key(window, pygame.K_KP_ENTER)
    assert (typed(), act.call_args_list) == (None, [call("1+step"), call("1+steps")])
    for text, code in ("a", pygame.K_ESCAPE), (" ", pygame.K_RETURN):
        window.view.prompt = Prompt("Set", None, text)
        key(window, code)
        assert typed() is None


def test_the_question_gives_way_to_a_long_answer_and_twelve_names_are_offered(
    window, font, machine
):
    machine.program.symbols = [f"x{letter}" for letter in "abcdefghijklmn"]
    for text, window._complaint, question in ("1" * 33, "no", "Qu: "), ("12" * 30, "", ": "):
        window.view.prompt = Prompt("Question", print, text)
        draw(window)
        assert [text for text, *_ in texts(font, 340)[:2]] == [question, text[-39:]]
    window.view.prompt = Prompt("", print, "x")
    draw(window)
    assert texts(font, 340)[2][0].split() == machine.program.symbols[:12]


def test_overlays_cover_the_game_only_if_it_is_tall_enough(window):
    for height, area in (301, (0, 0, 50, 301)), (300, (0, 20, 400, 440)):
        window._places = [Pane(Rect(0, 0, 50, height), ("Game",))]
        assert window.overlay_area(Surface((400, 480))) == area
