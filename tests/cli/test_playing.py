"""What `run` and `debug` share: the state, the SRAM, the session and the first build."""

from pathlib import Path
from unittest.mock import Mock, call

import pytest

from msxbench.cli import (
    playing,
)
from msxbench.errors import UsageError
from msxbench.replay import Replay
from tests.cli.stand_ins import arguments, replace


@pytest.fixture
def stored(machine, monkeypatch):
    return replace(monkeypatch, playing, "saves", "project", "is_bundled", "has_display")


def test_a_state_without_a_target_names_the_project_here_a_bundled_game_or_its_own_build(stored):
    snapshot = stored.saves.read_state().snapshot
    snapshot.identity, program = {"hz": 50, "model": "msx2"}, snapshot.program
    program.name, program.files = "game", [Path("games/shooter/main.asm")]

    def opened(line):
        playing.open_when_mended(args := arguments(f"run --headless {line}"))
        return args.target, args.hz, args.model

    assert opened("") == (None, None, None)
    assert opened("a --state s") == ("a", None, None)
    assert opened("--state s") == (Path("games/shooter"), None, None)
    stored.is_bundled.return_value, stored.project.find_project().name = False, "game"
    assert opened("--state s --hz 60") == (program, 60, "msx2")
    Path("msxbench.toml").touch()
    assert opened("--state s") == (None, None, None)
    stored.project.find_project().name = "other"
    assert opened("--state s")[0] is program


def test_only_someone_at_a_terminal_with_a_window_waits_for_a_mend(
    stored, machine, terminal, monkeypatch, capsys
):
    def wait(build, report):
        report("bad")
        return build()

    def waits(line):
        assert playing.open_when_mended(arguments(line)) is machine
        return capsys.readouterr().err

    monkeypatch.setattr("msxbench.debugger.reloading.build_when_mended", wait)
    assert not waits("run")
    terminal("")
    told = "bad\nmsxbench: it starts once that is mended and saved; Ctrl-C gives up\n"
    assert [waits(line) for line in ("run", "debug", "run --headless", "run --frames 0")] == [
        told,
        told,
        "",
        "",
    ]
    stored.has_display.return_value = False
    assert not waits("run")
    assert machine.system.require_entry.call_count == 6


def test_where_the_sram_is_kept(stored, machine):
    stored.saves.SramFile = lambda path, _: path
    own = stored.saves.own_file()
    for line, machine.sram, machine.replay, is_seen, expected in [
        ("", b"s", None, True, own), ("", b"s", None, False, None), ("", None, None, True, None),
        ("", b"s", Replay(), True, None), ("--sram f", b"s", Replay(), False, Path("f")),
    ]:  # fmt: skip
        sram, keys = playing.open_saved(arguments(f"run {line}"), machine, is_seen)
        assert (sram, keys.sram) == (expected, machine.sram)
    machine.replay = Replay(sram=b"s")
    with pytest.raises(UsageError, match="r holds the SRAM that it starts from"):
        playing.open_saved(arguments("run --sram f --replay r"), machine, False)


def test_a_state_of_another_build_is_told(stored, machine, capsys):
    machine.snapshot().program = "another"
    assert playing.open_saved(arguments("run --state s"), machine, False) == (
        None,
        stored.saves.load_state().keys,
    )
    assert (
        capsys.readouterr().err
        == "msxbench: s is of another build of game, which runs until a reset or a reload\n"
    )


def test_a_session_goes_on_with_the_rest_of_the_replay_and_rebuilds_without_its_sram(
    machine, monkeypatch
):
    made = replace(monkeypatch, playing, "Machine", "load_target")
    monkeypatch.setattr("msxbench.debugger.Session", lambda _, rebuild: rebuild())
    args, machine.replay = arguments("run --state s"), Replay(length=9, sram=b"s")
    rest = call.continue_with(machine.replay, 8, 9)
    for machine.frame, calls in (8, [rest]), (9, []):
        playing.open_session(args, machine, keys := Mock())
        assert (keys.mock_calls, machine.play.call_args) == (calls, call(keys))
    assert "sram" not in made.Machine.call_args.kwargs
    with pytest.raises(UsageError, match="s does not hold the keys that led to it"):
        playing.open_session(args, machine, None)
    machine.replay = None
    playing.open_session(args, machine, None)
