"""`msxbench debug` in a real window, with real key presses and clicks."""

import re

import pytest

from tests.viewer.desktop import until
from tests.viewer.seat import line_of

pytestmark = [pytest.mark.needs("Xvfb", "xdotool"), pytest.mark.slow]


def shows(app, text, frame=r"\d+"):
    """Wait until the cursor is on the line with this text, and return the frame."""
    pattern = rf"Paused at frame ({frame}), game\.asm:{line_of(text)} "
    return int(until(lambda: re.search(pattern, app.title))[1])


def answer(app, key, text):
    app.press(key)
    app.type(text)
    app.press("Return")


def test_breakpoints_by_key_by_click_and_by_name_and_an_edited_variable(start):
    with start("debug", "--break", "move") as app:
        frame = shows(app, "move:")
        app.press("F9", "Up", "Up", "F9", "Up", "Up")
        shows(app, "one more step", frame)
        app.press("F5")
        shows(app, "jr loop", frame)

        dots = (app.picture()[60:500, 545:560] == (255, 112, 112)).all(axis=2).any(axis=1)
        y = 60 + int(dots.nonzero()[0].mean())
        app.click(560, y)
        app.click(560, y - 2 * 18)
        app.press("F5")
        shows(app, "one more step", frame + 1)

        answer(app, "s", "x = 7")
        answer(app, "x", "vram 1B01h if [x] == 7")
        app.press("F9", "F5")
        until(lambda: f"frame {frame + 2}," in app.title)
        answer(app, "g", "fi\t")
        shows(app, "fire:")


def test_a_finding_of_check_stops_the_game_at_its_line(start, tmp_path):
    source = tmp_path / "game.asm"
    source.write_text(source.read_text().replace("dec (hl)", "ld (square),a"))
    with start("debug", "--check") as app, app.holding("Left"):
        until(lambda: re.search(rf"asm:({line_of('dec (hl)')}|{line_of('.show:')}) ", app.title))
