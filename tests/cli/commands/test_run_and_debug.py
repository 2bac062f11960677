"""What `run` and `debug` give their windows, and what `run` writes at the end."""

from pathlib import Path
from unittest.mock import ANY, Mock, call

import pytest

from msxbench.cli import (
    playing,
)
from msxbench.cli.commands import (
    run,
)
from msxbench.replay import MAX_FRAMES
from tests.cli.stand_ins import command, replace


@pytest.fixture
def work(machine, monkeypatch):
    work = replace(monkeypatch, playing, "has_display", "open_session", "open_saved")
    for name in (
        "player.Player",
        "window.GameWindow",
        "debug_player.DebugPlayer",
        "panels.prompts.add_breakpoint",
    ):
        monkeypatch.setattr(f"msxbench.viewer.{name}", getattr(work, name.rpartition(".")[2]))
    monkeypatch.setattr(run, "run_unseen", work.run_unseen)
    monkeypatch.setattr(run, "saves", work.saves)
    work.session = work.open_session.return_value = Mock(machine=machine, stop_on_findings=False)
    work.open_saved.return_value = work.sram, work.keys
    work.Player().__enter__().failure = None
    return work


def test_a_window_plays_the_replay_and_records_the_sessions_keys(work, machine, capsys):
    player = work.Player().__enter__()
    assert command("run", capsys) == (0, "", "")
    work.Player.assert_called_with(
        work.session, work.GameWindow(), work.sram, (None, None), 0, False
    )
    work.GameWindow().notify.assert_called_once_with("F12 shows the keys")
    player.play.assert_called_once_with(None, ANY)
    work.sram.__exit__.assert_called_once()
    machine.replay, player.failure = Mock(length=9), "lost"
    assert command("run --record r", capsys) == (1, "", "msxbench: ran to frame 0; wrote r\n")
    assert (work.Player.call_args.args[4:], player.play.call_args.args[0]) == ((9, True), 9)
    assert work.session.keys_so_far().mock_calls == [
        call.identify(machine.identity),
        call.write("r"),
    ]


def test_without_a_window_a_dos_program_has_its_words_its_output_and_its_status(
    work, machine, capsys
):
    machine.frame, machine.exit_code, machine.output = 7, 3, "a\x1bY!!\x07b\n"
    assert command("run a.com x y --headless", capsys) == (3, "ab\n", "")
    work.run_unseen.assert_called_once_with(machine, 7 + 10 * 50, ANY, ANY, to_exit=True)
    assert (work.open_saved.call_args.args[0].arguments, work.keys.mock_calls) == ("x y", [])
    machine.frame = 0
    command("run --headless --frames 0 --save-state s --save-disk d", capsys)
    work.run_unseen.assert_called_with(machine, 0, ANY, ANY, to_exit=False)
    work.keys.continue_with.assert_called_once_with(None, 0, 0)
    work.saves.save_state.assert_called_once_with(machine, "s", work.keys)
    machine.disk.save.assert_called_once_with("d")
    work.run_unseen.side_effect = lambda *args, **_: args[3].set()
    assert command("run --headless", capsys)[0] == 130


def test_with_no_display_it_says_so_and_saves_a_picture(work, machine, capsys):
    work.has_display.return_value = False
    for words, name in ("", "game.png"), ("--screenshot a.png", "a.png"):
        assert command(f"run {words}", capsys)[2].splitlines() == [
            "msxbench: there is no display, so it runs without a window",
            f"msxbench: ran to frame 0; wrote {name}",
        ]
        machine.screenshot.assert_called_with(name)


def test_what_cannot_be_written_is_refused_before_the_run(work, machine, capsys):
    def error(words):
        return command(f"run --headless {words}", capsys)[2]

    machine.frame, machine.program.files = 7, [Path("a.DSK"), Path("game.asm")]
    assert "wrote a.DSK" in error("--save-disk a.DSK")
    assert "wrote ." in error("--save-disk .")
    assert "which is an input" in error("--save-disk game.asm")
    assert "wrote r" in error(f"--record r --frames {MAX_FRAMES - 7}")
    assert "a replay is at most" in error(f"--record r --frames {MAX_FRAMES - 6}")
    assert "wrote w" in error(f"--wav w --frames {13 * 3600 * 50 + 49}")
    assert "at most 13 hours" in error(f"--wav w --frames {13 * 3600 * 50 + 50}")
    machine.setup.medium.disk, work.open_saved.return_value = None, (None, None)
    assert "game has no drive" in error("--save-disk d")
    assert "s does not hold the keys that led to it" in error("a --state s --record r")


def test_the_debugger_gets_its_breakpoints_watches_and_checks(work, machine, capsys):
    player = work.DebugPlayer().__enter__()
    assert command("debug -b go -w hl --check", capsys) == (0, "", "")
    work.open_saved.assert_called_once_with(ANY, machine, keeps_sram=False)
    work.add_breakpoint.assert_called_once_with(work.session, "go")
    work.session.names().read.assert_called_once_with("hl")
    work.DebugPlayer.assert_called_with(work.session, work.sram, ["hl"])
    assert work.session.stop_on_findings and work.sram.__exit__.called
    player.play.side_effect = lambda last, interrupted: interrupted.set()
    assert command("debug", capsys)[0] == 130
    work.has_display.return_value = False
    assert "there is no display for the debugger's window" in command("debug", capsys)[2]
