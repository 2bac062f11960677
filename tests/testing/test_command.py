"""The command in a failure's report repeats the test's run."""

import shlex

import pytest

from msxbench import Machine, assemble, saves
from msxbench.cli import main
from msxbench.testing.command import run_command
from msxbench.testing.journal import Journal
from msxbench.testing.postmortem import save_keys

SOURCE = """ org 4000h
 db "AB"
 dw start
 ds 12
start: ld a,LIVES
 ld (0E000h),a
 include "more.asm"
idle: ei
 halt
 jr idle
 ds 8000h-$
"""


def repeated(machine, here, monkeypatch):
    """Play, run the command that the report would give, and compare the machines."""
    journal = Journal(machine, on_use=id)
    machine.run_frames(12)
    machine.tap("space")
    lines = save_keys(journal, here / "it failed" / "x.replay", here)
    words = shlex.split(list(lines)[1])
    monkeypatch.chdir(here)
    if words[0] == "cd":
        monkeypatch.chdir(words[1])
        words = words[3:]
    state = here / "end.state"
    extra = ["--headless", "--frames", str(machine.frame), "--save-state", str(state)]
    assert main([*words[1:], *extra]) == 0
    snapshot = saves.read_state(state).snapshot
    assert snapshot.identity | {"rom": ""} == machine.identity | {"rom": ""}
    memory = bytes(machine.memory)
    machine.restore(snapshot)
    assert bytes(machine.memory) == memory
    return words


@pytest.fixture
def built(tmp_path):
    (tmp_path / "my game.asm").write_text(SOURCE)
    (tmp_path / "it's here").mkdir()
    (tmp_path / "it's here" / "more.asm").write_text(" ld a,Lives\n ld (0E001h),a\n")
    options = {"defines": {"LIVES": 7}, "include": [tmp_path / "it's here"]}
    return assemble(tmp_path / "my game.asm", dialect="pasmo --nocase", **options)


def test_it_has_the_options_of_the_build_and_of_the_machine(built, tmp_path, monkeypatch):
    machine = Machine(built, model="msx2", hz=50, mapper="konami", slot="2-1")
    assert "LIVES=7" in repeated(machine, tmp_path, monkeypatch)
    assert machine.memory[0xE000:0xE002] == b"\7\7"


def test_it_has_the_bios(built, tmp_path, monkeypatch):
    (tmp_path / "my bios.rom").write_bytes(Machine(built).system.setup.firmware.main.data)
    repeated(Machine(built, bios=tmp_path / "my bios.rom"), tmp_path, monkeypatch)


def test_a_program_that_was_given_as_bytes_is_saved(built, tmp_path, monkeypatch):
    assert repeated(Machine(built.data), tmp_path, monkeypatch)[2] == "it failed/x.rom"


def test_a_bundled_game_goes_by_its_name(tmp_path, monkeypatch):
    assert repeated(Machine("breakout"), tmp_path, monkeypatch)[2] == "breakout"


def test_a_source_is_built_from_the_folder_that_the_test_went_to(tmp_path, monkeypatch):
    (tmp_path / "top/a/b/c").mkdir(parents=True)
    (tmp_path / "top/a/b/c/game.asm").write_text(SOURCE)
    (tmp_path / "top/more.asm").write_text(" nop\n")
    monkeypatch.chdir(tmp_path / "top")
    program = assemble("a/b/c/game.asm", dialect="pasmo", defines={"LIVES": 3})
    repeated(Machine(program), tmp_path, monkeypatch)


@pytest.mark.parametrize(
    "command", ["run --headless", pytest.param("check", marks=pytest.mark.slow), "profile", "trace"]
)
def test_every_command_takes_defines_for_a_source_and_not_for_a_rom(command, built, tmp_path):
    words = [*command.split(), "--frames", "1", "-D", "LIVES=1"]
    options = ["--dialect", "pasmo --nocase", "-I", str(tmp_path / "it's here")]
    assert main([*words, *options, str(tmp_path / "my game.asm")]) == 0
    (tmp_path / "game.rom").write_bytes(built.data)
    assert main([*words, str(tmp_path / "game.rom")]) == 1


def test_it_names_only_what_is_needed(tmp_path):
    def command(target, **options):
        return run_command(Machine(target, **options), tmp_path / "a.replay", tmp_path)

    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/msxbench.toml").write_text('source = "a.asm"')
    (tmp_path / "mine/a.asm").write_text(' cartridge go, "ascii8"\ngo: jr go\n')
    (tmp_path / "-a.rom").write_bytes(b"AB\x10\x40".ljust(0x4000))
    (tmp_path / "-a.sym").write_text("go: equ 4010h\n")
    assert command(tmp_path / "mine") == "msxbench run mine --replay a.replay"
    assert command(tmp_path / "-a.rom", hz=50) == "msxbench run ./-a.rom --hz 50 --replay a.replay"
    assert command("breakout", model="msx1") == "msxbench run breakout --replay a.replay"
    (tmp_path / "breakout").mkdir()
    assert "games" in command("breakout", model="msx1")
    lone = assemble(tmp_path / "mine/a.asm")
    assert command(lone).startswith("msxbench run mine")
