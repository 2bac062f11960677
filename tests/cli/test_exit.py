"""How the command's own process ends."""

import os
import subprocess
import sys

import pytest

from msxbench import cli


@pytest.mark.parametrize(
    ("command", "status", "is_quick"), [("build", 0, True), ("build", 1, False), ("run", 0, False)]
)
def test_only_a_good_build_ends_without_pythons_tidying(monkeypatch, command, status, is_quick):
    quick = []
    monkeypatch.setattr(sys, "argv", ["msxbench", command, "game.asm"])
    monkeypatch.setattr(cli, "main", lambda: status)
    monkeypatch.setattr(os, "_exit", quick.append)
    with pytest.raises(SystemExit) as ending:
        cli.run()
    assert (ending.value.code, quick) == (status, [0] if is_quick else [])


def test_such_a_build_has_written_its_files_and_its_messages(tmp_path):
    (tmp_path / "game.asm").write_text('        org 0x4000\n        display "hi"\n        db 1,2\n')
    words = [sys.executable, "-m", "msxbench", "build", "game.asm", "-o", "game.bin"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (tmp_path / "game.bin").read_bytes() == b"\1\2"
    assert "hi" in done.stdout + done.stderr
    assert "game.bin" in done.stdout + done.stderr
