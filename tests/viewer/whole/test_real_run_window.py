"""`msxbench run` in a real window, with real key presses."""

import re
import time

import numpy as np
import pytest
from PIL import Image

from msxbench import Machine, saves
from msxbench.replay import Replay
from tests.render.sound_bench import pitch
from tests.viewer.desktop import PATIENCE, until
from tests.viewer.games import write_game

pytestmark = [pytest.mark.needs("Xvfb", "xdotool"), pytest.mark.slow]

GREEN = 2


def square(app):
    """Where the square is in the MSX's picture and whether it is white, once it shows."""

    def find():
        line = app.picture()[48 + 3 * 104, 48:-48:3]
        is_bright = line[:, 1] > 150  # white or green, on blue
        x = int(is_bright.argmax())
        return is_bright.sum() == 8 and (x, line[x].min() > 200)

    return until(find)


def paused_frame(app):
    return int(until(lambda: re.search(r"Paused at frame (\d+)", app.title))[1])


def pause(app):
    app.press("F7")
    return paused_frame(app)


def move_right(app, to):
    with app.holding("Right"):
        until(lambda: square(app)[0] >= to)


def test_what_is_played_is_recorded_and_replays_to_the_same_state(start, tmp_path):
    with start("run", "--record", "keys", "--save-state", "end") as app:
        app.press("space", "F1", "End")
        with app.holding("F6"):
            until(lambda: "Rewinding" in app.title)
        move_right(app, 115)
        app.press("a", "Escape", "shift+F10", "Left", "shift+F10")
        assert app.quit() == 0
    replay = Replay.read(tmp_path / "keys")
    assert set().union(*replay.changes.values()) >= {"right", "a", "escape", "joy1-left"}
    machine = Machine(tmp_path / "game.asm", sram=replay.sram)
    machine.play(replay)
    machine.run_frames(replay.length)
    end = saves.read_state(tmp_path / "end").snapshot.state
    assert machine.snapshot().state | {"keys": []} == end | {"keys": []}


def test_pause_step_help_screenshot_and_resize(start, tmp_path):
    with start("run") as app:
        square(app)
        frame = pause(app)
        with app.holding("Right"):
            app.press("F8", "F8", "F8")
            until(lambda: paused_frame(app) == frame + 3)
        until(lambda: square(app)[0] == 103)

        app.press("F10", "F10")
        until((tmp_path / "game-2.png").exists)
        shot = np.array(Image.open(tmp_path / "game.png").convert("RGB"))
        assert shot.shape == (192, 256, 3)

        middle = app.picture()[336, 600]
        app.press("F12")
        until(lambda: (app.picture()[336, 600] != middle).any())
        app.press("Escape")
        app.resize(1024, 768)
        until(lambda: np.array_equal(app.picture()[200:600:4, ::4], shot[50:150]))


def test_a_long_reload_shows_its_progress_and_can_be_interrupted(start, tmp_path):
    """The state is hours into the game, with no time spent on getting there."""
    machine = Machine(tmp_path / "game.asm")
    machine.run_frames(20)
    machine.board.vdp.frame = 1_000_000
    saves.save_state(machine, tmp_path / "late", Replay(length=machine.frame))
    with start("run", "--state", "late") as app:
        write_game(tmp_path, color=GREEN)
        until(lambda: re.search(r"Reloading: [1-9]\d?%", app.title))
        assert app.quit() == 0


def test_a_recording_is_kept_when_the_scores_cannot_be(start, tmp_path):
    (tmp_path / "data").write_text("in the way of the data folder")
    with start("run", "--record", "keys") as app:
        square(app)
        app.press("space")
        move_right(app, 105)
        assert app.quit() == 1
        assert "cannot make" in app.stderr
    assert {"space"} in Replay.read(tmp_path / "keys").changes.values()


def test_scores_outlive_a_kill_and_a_rebuild_and_a_reset(start, tmp_path):
    def score():
        return [saves.read_sram(path)[0] for path in tmp_path.glob("data/msxbench/*.sram")]

    with start("run") as app:
        square(app)
        with app.holding("space"):
            until(score)
    [first] = score()
    write_game(tmp_path, color=GREEN)
    with start("run", "--record", "keys") as app:
        square(app)
        app.press("shift+F6")
        with app.holding("space"):
            until(lambda: score() != [first])
        assert app.quit() == 0
    assert Replay.read(tmp_path / "keys").sram[0] == first


def test_a_replay_takes_its_real_time_and_reaches_the_sound_device(start, tmp_path):
    Replay({5: "space"}, 90).write(tmp_path / "keys")
    raw = tmp_path / "sound.raw"
    began = time.monotonic()
    app = start("run", "--replay", "keys", SDL_AUDIODRIVER="disk", SDL_DISKAUDIOFILE=str(raw))
    assert app.process.wait(PATIENCE) == 0
    assert time.monotonic() - began > 1.5
    assert pitch(np.fromfile(raw, np.int16)) == pytest.approx(440, abs=5)
    assert not (tmp_path / "data").exists()


def test_without_a_sound_device_it_runs_in_silence(start):
    with start("run", SDL_AUDIODRIVER="none-such") as app:
        move_right(app, 105)
        assert (app.quit(), app.stderr) == (0, "")
