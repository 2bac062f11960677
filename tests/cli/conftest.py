"""A made-up machine for the commands to open."""

import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from msxbench.cli import (
    options,
    playing,
)
from msxbench.cli.commands import (
    trace,
)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """It is what every command opens, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    machine = Mock(frame=0, hz=50, model="msx1", replay=None, sram=None, output="", exit_code=None)
    machine.program.name, machine.program.files = "game", [Path("game.asm")]
    machine.snapshot().program = None
    for module in options, playing, trace:
        monkeypatch.setattr(module, "open_machine", lambda _: machine)
    return machine


@pytest.fixture
def terminal(monkeypatch):
    """Makes standard input a terminal with this typed into it, and standard error one too."""

    def type_in(text):
        monkeypatch.setattr(sys, "stdin", Mock(readline=lambda: text))
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)

    return type_in
