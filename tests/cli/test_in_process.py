"""What a command does with its signals, streams and defaults."""

import io
import os
import signal
import sys
from argparse import Namespace
from pathlib import Path

import pytest

from msxbench.cli import _ending_as_by_ctrl_c, main, outputs, starting
from msxbench.cli.commands import run
from msxbench.errors import UsageError
from msxbench.files import is_abandoned
from msxbench.machine import Machine
from msxbench.replay import MAX_FRAMES

LOOP = b"AB\x10\x40" + bytes(12) + b"\x18\xfe"


def test_a_kill_counts_once_as_ctrl_c():
    with _ending_as_by_ctrl_c():
        with pytest.raises(KeyboardInterrupt):
            signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None)
        assert signal.getsignal(signal.SIGTERM) is signal.SIG_IGN
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_output_is_dropped_once_its_reader_has_left(monkeypatch):
    reader, writer = os.pipe()
    with io.TextIOWrapper(os.fdopen(writer, "wb"), "ascii") as stream:
        monkeypatch.setattr(sys, "stdout", stream)
        monkeypatch.setattr(sys, "__stdout__", stream)
        stream.write("a")
        outputs.prepare_streams()
        outputs.show("é")
        assert os.read(reader, 99).strip() == b"a\\xe9"
        assert not is_abandoned(sys.stdout.buffer)
        os.close(reader)
        outputs.show("more")
        assert is_abandoned(sys.stdout.buffer)
        monkeypatch.undo()


def test_the_last_frame_of_a_run():
    machine = Namespace(frame=7, hz=50, replay=None)
    assert run._last_frame(Namespace(frames=None), machine, seen=False) == 507
    assert run._last_frame(Namespace(frames=None), machine, seen=True) is None
    longest = Namespace(frames=MAX_FRAMES - 7, record="a")
    assert run._last_frame(longest, machine, seen=False) == MAX_FRAMES
    machine.frame += 1
    with pytest.raises(UsageError, match="a replay is at most"):
        run._last_frame(longest, machine, seen=False)


@pytest.mark.parametrize(("frames", "expected"), [(None, 9), (0, 0)])
def test_beginning_at_a_frame(frames, expected):
    machine = Machine(LOOP)
    args = Namespace(frames=frames, start="2", replay=None, keys=None, seed=0)
    assert starting.begin(machine, args, "none", 9) == (expected, "no keys")
    assert machine.frame == 2


def test_the_debugger_checks_its_arguments_and_needs_a_display(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("msxbench.viewer.display.has_display", lambda: False)
    Path("a.rom").write_bytes(LOOP.ljust(0x2000, b"\0"))
    assert main(["debug", "a.rom", "--check"]) == 1
    assert "there is no display" in capsys.readouterr().err
    for option in "-b", "-w":
        assert main(["debug", "a.rom", option, "nowhere"])
        assert "nowhere" in capsys.readouterr().err
