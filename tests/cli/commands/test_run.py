"""`msxbench run` without a window."""

import os
import signal
import subprocess
import sys
import time
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from msxbench import Machine, saves
from msxbench.cli import main
from msxbench.replay import Replay
from tests.render.sound_bench import pitch
from tests.viewer.games import write_game

KEYS = "msxbench replay 1\nlength 90\n20 right\n30 space\n80 none\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    for name in "DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER":
        monkeypatch.delenv(name, raising=False)
    write_game(tmp_path)
    Path("keys").write_text(KEYS)


def run(words):
    return main(["run", "game.asm", "--headless", *words.split()])


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def played(frames):
    machine = Machine("game.asm")
    machine.play("keys")
    machine.run_frames(frames)
    return machine


@pytest.mark.parametrize(("option", "frames"), [("", 90), ("--frames 25", 25)])
def test_a_replay_sets_the_length_unless_frames_does(option, frames):
    assert run(f"--replay keys {option} --screenshot a.png --record again") == 0
    assert np.array_equal(np.array(Image.open("a.png").convert("RGB")), played(frames).screen())
    assert Replay.read("again").length == frames
    assert files().keys() == {"game.asm", "keys", "a.png", "again"}  # and no SRAM


def test_sound_and_animation_last_as_long_as_the_run():
    assert run("--replay keys --wav a.wav --gif a.gif") == 0
    with wave.open("a.wav") as wav:
        samples = np.frombuffer(wav.readframes(wav.getnframes()), np.int16)
    assert len(samples) / 44100 == pytest.approx(90 / 59.92, abs=0.001)
    assert not samples[:14_000].any()
    assert pitch(samples) == pytest.approx(440, abs=2)
    with Image.open("a.gif") as gif:
        assert sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif)) == 1500


def test_a_run_goes_on_from_a_state_and_its_recording_starts_at_power_on():
    assert run("--replay keys --frames 25 --save-state half") == 0
    assert run("--replay keys --state half --save-state end --record again") == 0
    assert saves.read_state("end").snapshot.state == played(90).snapshot().state
    assert Replay.read("again").changes == Replay.read("keys").changes


def test_sram_is_kept_when_asked_and_a_recording_carries_what_it_started_from():
    for _ in range(2):
        assert run("--replay keys --sram a.sram --record again --save-state end") == 0
    assert saves.read_sram("a.sram")[0] == (Machine("game.asm").sram[0] + 100) % 256
    assert run("--replay again --save-state same") == 0
    assert saves.read_state("same").snapshot == saves.read_state("end").snapshot


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--gif game.asm", 2, "would overwrite game.asm"),
        ("--replay keys --record ./keys", 2, "would overwrite ./keys"),
        ("--gif a --wav a", 2, "also given to --gif"),
        ("--gif .", 2, "is a folder"),
        ("--screenshot a.jpg", 2, "PNG"),
        ("--wav nowhere/a.wav", 1, "there is no folder"),
        ("--gif nowhere/", 1, "the name of a folder"),
        ("--wav a.wav", 1, "at most 13 hours"),
        ("--sram keys --gif a.gif", 1, "keys is left as it is"),
        ("--state keys --gif a.gif", 1, "not an msxbench save state"),
        ("--replay game.asm --gif keys", 1, "game.asm:1: error"),
    ],
)
def test_a_mistake_is_told_before_the_run_and_nothing_is_written(words, status, message, capsys):
    before = files()
    assert run(f"--frames 5000000 {words}") == status
    assert message in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize("option", ["--replay", "--state", "--sram", "--bios"])
def test_an_empty_name_is_not_taken_for_no_option(option):
    with pytest.raises(SystemExit, match="2"):
        run(f"{option}=")


def test_a_run_that_fails_leaves_the_old_files(capsys):
    Path("game.asm").write_text(" cartridge start\nstart: ret")
    Path("a.gif").write_text("old")
    before = files()
    assert run("--gif a.gif --wav a.wav") == 1
    assert "BASIC" in capsys.readouterr().err
    assert files() == before


def test_a_headless_run_imports_neither_pygame_nor_numpy():
    code = (
        "import sys; from msxbench.cli import main; main(['run', 'game.asm', '--headless']);"
        "print({'pygame', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_with_no_display_it_says_so_runs_ten_seconds_and_saves_under_a_new_name():
    Path("game.png").write_text("mine")
    command = [sys.executable, "-m", "msxbench", "run", "game.asm"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert done.stdout == ""
    assert done.stderr.splitlines() == [
        "msxbench: there is no display, so it runs without a window",
        "msxbench: ran to frame 600; wrote game-2.png",
    ]
    assert Path("game.png").read_text() == "mine"
    assert Image.open("game-2.png").size == (256, 192)


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
@pytest.mark.parametrize(
    "name", ["SIGTERM", *(pytest.param(n, marks=pytest.mark.slow) for n in ("SIGINT", "SIGHUP"))]
)
def test_ctrl_c_a_kill_or_a_closed_terminal_finishes_the_files(name):
    words = "-m msxbench run game.asm --headless --frames 1000000 --record again --wav a.wav"
    with subprocess.Popen([sys.executable, *words.split()]) as process:
        while process.poll() is None and not any(p.stat().st_size for p in Path().glob(".*.tmp")):
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
    assert process.returncode == 130
    assert files().keys() == {"game.asm", "keys", "a.wav", "again"}
    with wave.open("a.wav") as wav:
        assert wav.getnframes() * 2 + 44 == Path("a.wav").stat().st_size
