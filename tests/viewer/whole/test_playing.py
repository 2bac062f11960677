"""What the keys of `msxbench run` do, and what its window says."""

import pygame
import pytest

from msxbench.debugger import Session
from msxbench.viewer import paint
from msxbench.viewer.player import Player
from msxbench.viewer.window import GameWindow
from tests.viewer.games import write_game
from tests.viewer.seat import Seat

GREEN, WHITE = 2, 15


@pytest.fixture
def seat(unseen_display, drawn, tmp_path):
    session = Session(write_game(tmp_path))
    session.run_frames(20)
    with Player(session, GameWindow(session.machine, (320, 240))) as player:
        yield Seat(player, drawn)


def title():
    return pygame.display.get_caption()[0]


def test_states_rewind_and_reset(seat):
    seat.press("F7", "Shift+F8")
    assert title() == "game - Paused at frame 20 - msxbench"
    assert "No state has been saved" in seat.text()
    seat.press("Shift+F7", "F7")
    with seat.holding("Right"), seat.holding("F9"):
        seat.turn()
        assert "Fast forward" in title()
        seat.until(lambda: seat.machine.frame > 90)
    seat.press("F7")
    latest = seat.machine.frame
    assert seat.machine.sprites[0].x > 150
    with seat.holding("F6"):
        seat.turn(31)
        assert f"Rewinding: frame {latest - 29 - 2 * 2}" in title()  # faster from the 30th on
    seat.press("Shift+F8")
    assert (seat.machine.frame, seat.machine.sprites[0].x) == (20, 100)
    assert "Loaded the state of frame 20" in seat.text()
    seat.press("Shift+F6")
    assert "Paused at frame 0" in title()
    assert len(seat.machine.board.psg.on_write.callbacks) == 1


def test_a_save_reloads_at_the_same_frame_and_an_error_leaves_the_old_game(seat, tmp_path, capsys):
    def red():
        return [text for text, _, _, color in seat.look() if color == paint.RED]

    (tmp_path / "game.asm").write_text("\n ld a,nothing\n")
    seat.until(lambda: seat.window.error)
    assert "game.asm:2" in red()[0]
    with seat.holding("Left"):
        seat.until(lambda: seat.machine.sprites[0].x < 95)
    assert capsys.readouterr().err.count("game.asm:2") == 1
    seat.press("F7")
    frame, square = seat.machine.frame, seat.machine.sprites[0]
    assert square.color == WHITE

    write_game(tmp_path, color=GREEN)
    seat.until(lambda: not seat.window.error)
    assert (seat.machine.frame, seat.machine.sprites[0]) == (frame, square._replace(color=GREEN))
    assert f"Reloaded at frame {frame} in" in seat.text() and not red()


def test_a_failure_shows_in_the_window_and_an_edit_gets_past_it(seat, tmp_path, capsys):
    source = tmp_path / "game.asm"
    source.write_text(source.read_text().replace("jr loop", "ret"))
    seat.until(lambda: seat.window.error)
    assert "BASIC" in capsys.readouterr().err and "BASIC" in seat.text()
    write_game(tmp_path)
    with seat.holding("Right"):
        seat.until(lambda: seat.machine.sprites[0].x == 105)
    assert not seat.window.error


def test_the_help_holds_the_game_up_until_escape(seat):
    seat.press("F12")
    assert "save a screenshot" in seat.text() and "GRAPH" in seat.text()
    assert seat.machine.frame == 20
    seat.press("Escape")
    assert seat.machine.frame == 22 and "GRAPH" not in seat.text()
