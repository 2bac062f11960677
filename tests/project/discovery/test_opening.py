"""A folder with no project file opens by what its scripts and includes say."""

import os
import shlex
import subprocess
import sys
import tomllib

import pytest

from msxbench import assemble
from msxbench.cli import main
from msxbench.errors import BuildError, MsxbenchError
from msxbench.project.discovery import tree
from msxbench.project.targets import find_project, load, program_of
from tests.folders import HEAD, HEAD_BYTES, PLAIN, ROM

GAME = HEAD + '  ld a,LIVES\n  include "part.asm"\n'
GAME_BYTES = HEAD_BYTES + b"\x3e\x07\xc9"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write


SCRIPTS = [
    ("Makefile", "all:\n\tpasmo -I inc --equ LIVES=7 src/game.asm out/game.rom\n"),
    (
        "Makefile",
        "AS ?= tools/pasmo\nN := 7\nFLAGS = $(addprefix -I ,inc) \\\n  -E LIVES=$(N) # lives\n"
        "ROMS = $(patsubst src/%.asm,out/%.rom,$(wildcard src/*.asm))\n"
        ".PHONY: all\nall: $(ROMS)\nout/%.rom: src/%.asm\n\t@$(AS) $(FLAGS) $< $@ | tee log\n",
    ),
    (
        "GNUmakefile",
        "ifeq ($(shell uname),Linux)\nAS = pasmo\nelse\nAS = pasmo.exe\nendif\n"
        "ifdef DEBUG\nN = 9\nelse ifeq (a,a)\nN = 7\nelse\nN = 8\nendif\n"
        "out/game.rom: src/game.asm\n\t${AS} -I inc -E LIVES=$N $^ $@\n"
        "cheat:\n\t${AS} -I inc -E LIVES=99 src/game.asm out/cheat.rom\n",
    ),
    (
        "makefile",
        "N = 1\nall: N = 7\nall: out/game.rom\n"
        "out/game.rom: ; cd src && pasmo -I ../inc -E LIVES=$(N) game.asm ../$@\n",
    ),
    (
        "MAKE.BAT",
        "\ufeff@echo off\r\nrem pasmo src\\old.asm\r\nset Name=game\r\ncd /d %~dp0SRC\r\n"
        '"C:\\Program Files\\pasmo.exe" -I ..\\INC ^\r\n -E LIVES=7 %NAME%.ASM ..\\out\\%name%.rom'
        " > log.txt\r\n",
    ),
    (
        "build.sh",
        '#!/bin/sh\ncd "$(dirname "$0")"\n# pasmo old.asm\nN=${N:-7}\nfor f in game; do\n'
        '  wine $PASMO -I inc -E "LIVES=$N" src/$f.asm "out/${f}.rom" || exit 1\ndone\n',
    ),
    (
        ".vscode/tasks.json",
        '{ // ours\n"tasks": [{"command": "C:\\\\my tools\\\\pasmo.exe", "args": ["-I", "inc",'
        ' "-E", {"value": "LIVES=7"}, "${workspaceFolder}/src/game.asm", "out/game.rom",],},]}',
    ),
    ("README.md", "Build it with `pasmo -I inc -E LIVES=7 src/game.asm out/game.rom`.\n"),
]


@pytest.mark.parametrize(("name", "script"), SCRIPTS, ids=[name for name, _ in SCRIPTS])
def test_a_script_gives_the_settings_and_init_keeps_them(write, tmp_path, capsys, name, script):
    write({name: script, "src/game.asm": GAME, "inc/part.asm": "  ret\n", "x/part.asm": "  nop\n"})
    before = sorted(tmp_path.rglob("*"))
    assert load(tmp_path).data == GAME_BYTES
    assert sorted(tmp_path.rglob("*")) == before
    assert capsys.readouterr().err.startswith(
        f"msxbench: chose src/game.asm (pasmo -I inc -D LIVES=7): {name}:"
    )
    assert main(["build"]) == 0
    assert (tmp_path / "out/game.rom").read_bytes() == GAME_BYTES
    assert main(["init"]) == 0
    table = tomllib.loads((tmp_path / "msxbench.toml").read_text())
    assert table.pop("run_from") in (".", "src")
    assert table == {
        "source": "src/game.asm",
        "dialect": "pasmo",
        "output": "out/game.rom",
        "include": ["inc"],
        "defines": {"LIVES": "7"},
    }
    assert assemble().data == GAME_BYTES
    assert main(["init"]) == 1


def test_an_option_counts_before_the_script(write):
    write({"b.sh": "pasmo -E LIVES=1 game.asm g.rom", "game.asm": GAME, "part.asm": "  ret\n"})
    assert assemble(defines={"LIVES": 7}).data == GAME_BYTES


def test_a_value_that_only_running_could_tell_is_not_guessed(write, tmp_path):
    script = "all:\n\tpasmo -E LIVES=$(shell touch ran) game.asm g.rom\n"
    write({"Makefile": script, "game.asm": GAME, "part.asm": "  ret\n"})
    with pytest.raises(MsxbenchError, match=r"Makefile:2 gives .* cannot copy: -E LIVES"):
        assemble()
    assert not (tmp_path / "ran").exists()


def test_with_no_script_it_is_the_file_that_includes_the_others(write, tmp_path):
    write(
        {
            "src/z.asm": "LIVES equ 7\n" + GAME,
            "inc/part.asm": "  ret\n",
            "src/unused.asm": "  ld a,1\n",
            "tools/demo.asm": PLAIN,
            ".git/HEAD": "",
        }
    )
    assert assemble(tmp_path).data == GAME_BYTES
    assert program_of("inc/part.asm").source == tmp_path / "src/z.asm"
    assert program_of("src/unused.asm").source == tmp_path / "src/unused.asm"


def test_a_user_in_the_source_folder_gets_the_settings_from_above(write, tmp_path, monkeypatch):
    write(
        {
            ".git/HEAD": "",
            "src/game.asm": GAME,
            "inc/part.asm": "  ret\n",
            "Makefile": SCRIPTS[0][1],
        }
    )
    monkeypatch.chdir("src")
    assert assemble().data == GAME_BYTES
    assert program_of("../inc/part.asm").defines == {"LIVES": "7"}


def test_several_programs_are_listed_as_commands_that_work(write, tmp_path, capsys):
    script = "pasmo -E LIVES=7 'a b/game.asm' a.rom\npasmo -E LIVES=8 'a b/game.asm' b.rom\n"
    write({"build.sh": script, "a b/game.asm": GAME, "a b/part.asm": "  ret\n"})
    assert main(["build"]) == 1
    head, *commands = capsys.readouterr().err.splitlines()
    assert head == "msxbench: error: the current folder has 2 programs; choose one:"
    for command in commands:
        assert main(shlex.split(command)[1:]) == 0
    assert [(tmp_path / name).read_bytes()[17] for name in ("a.rom", "b.rom")] == [7, 8]


def test_what_another_program_reads_as_data_is_no_program(write):
    script = "pasmo code.asm code.bin\nzx0 code.bin\npasmo game.asm game.rom\n"
    game = PLAIN + '  incbin "code.bin.zx0"\n'
    write({"build.sh": script, "game.asm": game, "code.asm": PLAIN, "code.bin.zx0": b"\1"})
    assert assemble().data == HEAD_BYTES + b"\xc9\1"


C_PROJECT = {
    "Makefile": "out/game.rom: src/main.c\n\tsdcc -mz80 $< -o out/game.ihx\n"
    "\tmakebin out/game.ihx $@",
    "src/main.c": "void main(void) {}",
    "src/crt0.s": PLAIN,
}


def test_init_proposes_a_step_for_a_build_in_c(write, tmp_path):
    write(C_PROJECT)
    with pytest.raises(MsxbenchError, match="built by Makefile with tools of its own"):
        load(None)
    assert main(["init"]) == 0
    inputs = ["Makefile", "src/**/*.c", "src/**/*.s"]
    assert tomllib.loads((tmp_path / "msxbench.toml").read_text()) == {
        "program": "out/game.rom",
        "steps": [{"run": "make", "inputs": inputs, "outputs": ["out/game.rom"]}],
    }


@pytest.mark.parametrize("sources", [C_PROJECT, {"game.asm": PLAIN + '  incbin "made.bin"\n'}])
def test_what_we_cannot_build_opens_as_its_binary(write, capsys, sources):
    write({**sources, "out/game.rom": ROM, "out/game.sym": "start: equ 4010h\n"})
    assert load(None).symbols == {"start": 0x4010}
    assert "chose out/game.rom: it is already built, with its debug" in capsys.readouterr().err
    assert main(["build"]) == 1


@pytest.mark.parametrize(("line", "age"), [("  ld a,livs", 0), ('  incbin "mispelt"', 100)])
def test_an_old_binary_does_not_hide_a_slip(write, line, age):
    write({"game.asm": PLAIN + line, "game.rom": ROM, "game.sym": "start: equ 4010h\n"})
    time = os.path.getmtime("game.asm") - age  # noqa: PTH204
    os.utime("game.rom", (time, time))
    with pytest.raises(BuildError):
        load(None)


@pytest.mark.parametrize(
    "files",
    [
        {"notes.txt": ""},
        {"Makefile": "A = $(A) $(A)\nall: all\n\t$(A)\n"},
        {"Makefile": "%: %.x\n\tcp $< $@\nall: a\ninclude Makefile\nifeq (\n$(("},
        {".vscode/tasks.json": '{"tasks": [1, {"command": {}, "linux": 2}, {"command": [3]}]}'},
        {"a.bat": b"call a\r\ncd \0\r\n\xff\xfe)\r\npasmo \0", "b.sh": ". b.sh\ncd -\nfi\nfor"},
    ],
)
def test_a_folder_with_no_program_says_so(write, files):
    write(files)
    with pytest.raises(MsxbenchError, match="no program was found there; name a source"):
        load(None)


def test_the_search_stops_at_its_limit(write, monkeypatch):
    write({"a/1": "", "a/2": "", "a/b/game.asm": PLAIN})
    monkeypatch.setattr(tree, "MOST_ENTRIES", 5)
    assert find_project(None).source.name == "game.asm"
    monkeypatch.setattr(tree, "MOST_ENTRIES", 4)
    with pytest.raises(MsxbenchError, match="too large to search"):
        find_project(None)


@pytest.mark.parametrize(
    ("name", "script", "run"),
    [
        (
            "Makefile",
            "g.rom: g.asm map.bin\n\tpasmo $< $@\n%.bin: %.txt\n\tsort $< > $@\n",
            "make map.bin",
        ),
        ("build.bat", "pack map.txt map.bin\npasmo g.asm g.rom\n", "pack map.txt map.bin"),
    ],
)
def test_init_adds_the_step_that_makes_a_missing_file(write, tmp_path, name, script, run):
    write({name: script, "g.asm": PLAIN + '  incbin "map.bin"\n', "map.txt": ""})
    assert main(["init"]) == 0
    table = tomllib.loads((tmp_path / "msxbench.toml").read_text())
    assert table["source"] == "g.asm"
    assert table["steps"] == [{"run": run, "inputs": ["map.txt"], "outputs": ["map.bin"]}]


def test_the_readme_settles_a_dialect_that_the_source_leaves_open(write):
    write({"g.asm": PLAIN + "  ds 2\n  db -1+2\n"})
    with pytest.raises(BuildError, match="fits several assemblers"):
        assemble()
    write({"README.md": "Made with Pasmo 0.5."})
    assert assemble().data[-1] == 0x100 - 3  # its minus takes the whole sum


def test_linked_modules_become_what_the_makefile_converts_them_to(write, tmp_path):
    link = "sdcc --no-std-crt0 --code-loc 0x4020 -o g.ihx a.rel"
    write(
        {"makefile": f"all:\n\t{link}\n\tihx2rom -o G.ROM g.ihx\n", "a.s": " .area _CODE\n ret\n"}
    )
    assert main(["build"]) == 0
    rom = (tmp_path / "G.ROM").read_bytes()
    assert (rom[:4], rom[0x20], len(rom) % 0x2000) == (b"AB\x20\x40", 0xC9, 0)
    assert program_of("a.s").source == tmp_path / "makefile"


def test_a_variable_that_make_passes_to_itself_is_not_misread(write):
    script = "N = 1\nall:\n\t$(MAKE) rom N=7\nrom:\n\tpasmo -E LIVES=$(N) game.asm g.rom"
    write({"Makefile": script, "game.asm": GAME, "part.asm": "  ret\n"})
    with pytest.raises(MsxbenchError, match="cannot copy: N=7"):
        assemble()


def test_an_old_disk_does_not_hide_a_slip(write):
    write({"g.asm": "  org 100h\n  ld a,livs\n", "G.COM": b"\xc9", "AUTOEXEC.BAT": "G\r\n"})
    with pytest.raises(BuildError, match="livs"):
        load(None)


@pytest.mark.slow
def test_pytest_finds_the_program_too(write):
    test = "def test_double(double):\n    assert double(a=3).a == 6\n"
    write({"src/g.asm": PLAIN + "double: add a,a\n  ret\n", "tests/test_game.py": test})
    subprocess.run([sys.executable, "-m", "pytest", "-q"], check=True)


def test_a_source_that_has_outgrown_its_script_is_read_by_its_marks(write):
    write({"e.bat": "tniasm g.asm", "g.asm": "  org $4000\n  ret\n  times 2 db 7\n"})
    assert assemble().data == b"\xc9\7\7"


def test_the_original_is_chosen_before_its_translation(write, capsys):
    script = "pasmo -E TONGUE={} main.asm game-{}.rom\n"
    write({"build.sh": script.format(1, "es") + script.format(2, "en")})
    write({"main.asm": HEAD + "  ld a,TONGUE\n"})
    assert assemble().data[16:] == b"\x3e\x02"
    assert "also here: that of build.sh:1" in capsys.readouterr().err


def test_a_named_source_takes_the_settings_of_its_script_line(write):
    write({"make.bat": "pasmo -I inc -E LIVES=7 src\\main.asm game.rom\r\n"})
    write({"src/main.asm": HEAD + '  include "part.asm"\n', "inc/part.asm": "  ld a,LIVES\n"})
    assert assemble("src/main.asm").data[16:] == b"\x3e\x07"
    assert assemble("src/main.asm", defines={"LIVES": 9}).data[16:] == b"\x3e\x09"


def test_script_lines_that_disagree_give_no_settings(write):
    write({"make.bat": "pasmo -E LIVES=7 main.asm a.rom\npasmo -E LIVES=8 main.asm b.rom\n"})
    write({"main.asm": HEAD + "  ld a,LIVES\n"})
    with pytest.raises(MsxbenchError, match="LIVES"):
        assemble("main.asm")


def test_a_proposed_step_starts_no_emulator_and_names_the_file_that_is_written(write, capsys):
    rules = "play: G.com\n\topenmsx -diska disk\nG.com:\n\tsdcc -mz80 main.c -o G.ihx\n"
    write({"makefile": rules + "\tihx2bload G.ihx -o disk/G.BIN\n", "main.c": "void main(){}"})
    assert main(["init"]) == 0
    shown = capsys.readouterr().out
    assert 'program = "disk/G.BIN"' in shown
    assert 'run = "make G.com"' in shown
