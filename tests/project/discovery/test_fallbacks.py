"""A stranger's repository gets somewhere: a main program, a script's settings, a built ROM."""

import os

import pytest

from msxbench import Machine, assemble
from msxbench.cli import main
from msxbench.errors import MsxbenchError

HEAD = '  org 4000h\n  db "AB"\n  dw start\n  ds 12\nstart:\n'
ROM = (b"AB\x10\x40".ljust(16, b"\0") + b"\x18\xfe").ljust(8192, b"\0")
RUN = ["run", "--headless", "--frames", "1"]


@pytest.fixture
def put(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def put(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            os.utime(path, (1000, 1000))

    return put


@pytest.mark.parametrize("body", ['  incbin "made.bin"\n', "  frobnicate\n"])
def test_a_committed_rom_stands_in_until_the_source_is_edited(put, capsys, body):
    put({"main.asm": HEAD + "  nop\n" + body, "dist/game.rom": ROM, ".git/HEAD": ""})
    assert main(RUN) == 0
    assert "chose dist/game.rom: it is already built" in capsys.readouterr().err
    assert main(["build"]) == 1
    os.utime("main.asm", (1061, 1061))
    assert main(RUN) == 1


def test_a_slip_made_just_after_a_build_is_shown(put):
    put({"main.asm": HEAD + "  nop\n  frobnicate\n", "main.rom": ROM, ".git/HEAD": ""})
    os.utime("main.asm", (1003, 1003))
    assert main(RUN) == 1


def test_code_with_no_header_is_for_python_and_its_rom_for_commands(put, capsys):
    put({"main.asm": "  org 4010h\nnine: ld a,9\n  ret\n", "game.rom": ROM})
    assert main(RUN) == 0
    assert "chose game.rom" in capsys.readouterr().err
    assert Machine(".").program.data == b"\x3e\x09\xc9"


def test_the_original_is_chosen_before_its_translation(put, capsys):
    script = "pasmo -E TONGUE={} main.asm game-{}.rom\n"
    put({"build.sh": script.format(1, "es") + script.format(2, "en")})
    put({"main.asm": HEAD + "  ld a,TONGUE\n"})
    assert assemble().data[16:] == b"\x3e\x02"
    assert "also here: that of build.sh:1" in capsys.readouterr().err


def test_a_named_source_takes_the_settings_of_its_script_line(put):
    put({"make.bat": "pasmo -I inc -E LIVES=7 src\\main.asm game.rom\r\n"})
    put({"src/main.asm": HEAD + '  include "part.asm"\n', "inc/part.asm": "  ld a,LIVES\n"})
    assert assemble("src/main.asm").data[16:] == b"\x3e\x07"
    assert assemble("src/main.asm", defines={"LIVES": 9}).data[16:] == b"\x3e\x09"


def test_script_lines_that_disagree_give_no_settings(put):
    put({"make.bat": "pasmo -E LIVES=7 main.asm a.rom\npasmo -E LIVES=8 main.asm b.rom\n"})
    put({"main.asm": HEAD + "  ld a,LIVES\n"})
    with pytest.raises(MsxbenchError, match="LIVES"):
        assemble("main.asm")


def test_a_proposed_step_starts_no_emulator_and_names_the_file_that_is_written(put, capsys):
    rules = "play: G.com\n\topenmsx -diska disk\nG.com:\n\tsdcc -mz80 main.c -o G.ihx\n"
    put({"makefile": rules + "\tihx2bload G.ihx -o disk/G.BIN\n", "main.c": "void main(){}"})
    assert main(["init"]) == 0
    shown = capsys.readouterr().out
    assert 'program = "disk/G.BIN"' in shown
    assert 'run = "make G.com"' in shown
