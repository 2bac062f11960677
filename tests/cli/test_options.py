"""The machine that the options, a replay and a state ask for."""

import warnings
from pathlib import Path
from unittest.mock import Mock

import pytest

from msxbench import Machine, saves
from msxbench.cli import (
    options,
)
from msxbench.errors import MachineWarning
from msxbench.replay import Replay
from tests.cli.stand_ins import arguments

LOOP = (b"AB\x10\x40" + bytes(12) + b"\x18\xfe").ljust(0x2000, b"\0")


@pytest.fixture(autouse=True)
def rom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.rom").write_bytes(LOOP)


def test_a_replays_settings_stand_where_no_option_is_given():
    replay = Mock(model="msx2", hz=50, mapper="ascii8", arguments="x", sram=b"s")
    args = arguments("run --hz 60 --slot 2 --bios b --args y")
    given = {"model": None, "hz": 60, "mapper": None, "bios": "b", "slot": "2", "arguments": "y"}
    assert options.machine_options(args) == given
    assert options.machine_options(args, replay) == given | {
        "model": "msx2",
        "mapper": "ascii8",
        "sram": b"s",
    }


def test_a_state_sets_the_machine_only_for_its_own_program():
    saves.save_state(Machine(LOOP, hz=50), "state")
    assert options.open_machine(arguments("run a.rom --state state")).hz == 50
    assert options.open_machine(arguments("run a.rom --state state --hz 60")).hz == 60
    Path("a.rom").write_bytes(LOOP[:-1] + b"x")
    assert options.open_machine(arguments("run a.rom --state state")).hz == 60


def test_a_rom_that_is_cut_or_is_not_the_replays_is_warned_of_but_a_source_is_not(capsys):
    replay = Replay(length=3)
    replay.identify(Machine(LOOP).identity)
    replay.write("keys")
    Path("b.rom").write_bytes(LOOP[:-1])
    Path("b.asm").write_text(' org 4000h\n db "AB"\n dw go\n ds 12\ngo: jr go')
    with warnings.catch_warnings(action="error"):
        for name in "a.rom", "b.asm":
            assert options.open_machine(arguments(f"run {name} --replay keys")).replay.length == 3
    assert "another ROM" not in capsys.readouterr().err
    with pytest.warns(MachineWarning, match=r"b\.rom is no multiple of 8 KB"):
        options.open_machine(arguments("run b.rom --replay keys"))
    assert capsys.readouterr().err == "msxbench: warning: keys was recorded with another ROM\n"
