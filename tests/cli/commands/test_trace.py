"""What `msxbench trace` and `msxbench profile` run, and where their output goes."""

from pathlib import Path
from unittest.mock import Mock, call

import pytest

from msxbench.analysis.trace import sprite_paths
from msxbench.cli import (
    starting,
)
from msxbench.cli.commands import (
    profile,
    trace,
)
from msxbench.errors import MsxbenchError
from tests.cli.stand_ins import command, replace


@pytest.fixture
def begin(machine, monkeypatch):
    monkeypatch.setattr(starting, "begin", begin := Mock(return_value=(2, "no keys")))
    return begin


@pytest.fixture
def write_png(monkeypatch):
    monkeypatch.setattr("msxbench.render.png.write_png", write_png := Mock())
    return write_png


def test_the_trace_of_a_crash_is_kept(begin, monkeypatch, capsys):
    def crash(machine, frames, stream):
        stream.write(b"%d frames" % frames)
        raise MsxbenchError("lost")

    monkeypatch.setattr(trace, "trace", crash)
    for words, keys in ("", "none"), ("--from 5", "none"), ("--from go", "start"):
        assert command(f"trace {words}", capsys) == (1, "2 frames", "msxbench: error: lost\n")
        assert begin.call_args.args[2:] == (keys, 60)
    assert (command("trace -o t", capsys)[:2], Path("t").read_text()) == ((1, ""), "2 frames")


def test_sprites_are_listed_or_drawn_or_both(begin, machine, write_png, monkeypatch, capsys):
    paths = replace(monkeypatch, sprite_paths, "SpritePaths").SpritePaths()
    monkeypatch.setattr(sprite_paths, "HEADING", "frames")
    monkeypatch.setattr(sprite_paths, "table_lines", lambda frame, _: f" {frame}")
    machine.run_frames = lambda count: setattr(machine, "frame", machine.frame + count)
    for words, out in (
        ("--sprites", "frames 0 1"),
        ("--paths p.png", ""),
        ("--paths p.png -o t", ""),
    ):
        assert command(f"trace {words}", capsys) == (0, out, "")
        assert begin.call_args.args[2:] == ("start", 300)
    assert (Path("t").read_text(), paths.add.call_count) == ("frames 4 5", 4)
    assert write_png.call_args_list == [call("p.png", paths.picture())] * 2


@pytest.fixture
def counts(begin, write_png, monkeypatch):
    work = replace(monkeypatch, profile, "Profile", "kept", "report", "speedscope")
    work.report.side_effect, work.speedscope.return_value = lambda _, top: ["top", str(top)], b"{}"
    monkeypatch.setattr("msxbench.analysis.profile.load_picture.load_picture", lambda _: "load")
    counts = work.Profile().__enter__.return_value = Mock(frames=2, first_frame=7, cycles=1000)
    counts.keep = work.kept.keep_profile
    return counts


def test_a_profile_is_reported_and_written(counts, machine, write_png, capsys):
    counts.keep.side_effect = OSError("full")
    assert command("profile --top 3 --picture p.png --speedscope s", capsys) == (
        0,
        "game: 2 frames from frame 7, 1,000 cycles, with no keys.\n\ntop\n3\n",
        "msxbench: warning: the profile is not kept: full\n",
    )
    machine.run_frames.assert_called_once_with(2)
    assert (Path("s").read_text(), write_png.call_args) == ("{}", call("p.png", "load"))
    assert command("profile --picture game.asm", capsys)[:2] == (2, "")


def test_a_profile_that_fails_has_a_picture_only_if_it_has_a_frame(
    counts, machine, write_png, capsys
):
    for counts.frames, machine.run_frames.side_effect, status, pictures in [
        (0, MsxbenchError("lost"), 1, 0), (0, None, 0, 1), (1, KeyboardInterrupt, 130, 2),
    ]:  # fmt: skip
        result, out, _ = command("profile --picture p.png", capsys)
        assert (result, write_png.call_count, "until Ctrl-C" in out) == (
            status,
            pictures,
            status == 130,
        )
    assert counts.keep.call_count == 1
