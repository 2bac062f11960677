import hashlib
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from msxbench import assemble
from msxbench.cli import main
from msxbench.cli.commands import build as build_command
from tests.cli.stand_ins import command, replace

MEGAROM = """\
        cartridge main, "ascii16"
        ram
lives:  ds 1
        endram
main:   djnz main
        bank 2
far:    ret
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "game").mkdir()
    monkeypatch.chdir(tmp_path / "game")


def build(source, *words):
    Path("game.asm").write_text(source)
    return main(["build", "game.asm", *words])


def test_the_report_has_used_and_free_for_each_bank_and_ram(capsys):
    assert build(MEGAROM) == 0
    assert [line.split() for line in capsys.readouterr().out.splitlines()] == [
        ["game.rom:", "131,072", "bytes"],
        ["bank", "0", "18", "used", "16,366", "free"],
        ["bank", "2", "1", "used", "16,383", "free"],
        ["RAM", "1", "used", "13,183", "free"],
    ]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            ["a.sym"],
            "lives: equ 0C000h\nmain: equ 4010h ; offset 000010h\n"
            "far: equ 8000h ; offset 008000h\n",
        ),
        (["a.noi"], "DEF lives 0xC000\nDEF main 0x4010\nDEF far 0x28000\n"),
        (["a.sym", "--sym-format", "emulicious"], "00:C000 lives\n00:4010 main\n02:8000 far\n"),
    ],
)
def test_symbol_files(words, expected):
    build(MEGAROM, "--sym", *words)
    sha1 = hashlib.sha1(Path("game.rom").read_bytes()).hexdigest()
    assert Path(words[0]).read_text() == f"{expected}; for the program with SHA-1 {sha1}\n"


def test_the_listing_has_the_t_states_of_an_msx():
    build(MEGAROM, "--list", "game.lst")
    rows = [line.split() for line in Path("game.lst").read_text().splitlines()]
    assert ["5", "00:4010", "10", "FE", "14/9", "main:", "djnz", "main"] in rows


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--format", "bload"], bytes.fromhex("fe 10 40 11 40 11 40 00 c9")),
        (["--format", "rom"], (b"AB\x11\x40" + bytes(13) + b"\xc9").ljust(0x4000, b"\0")),
        (["-o", "out.ihx"], b":0240100000C9E5\n:00000001FF\n"),
    ],
    ids=["bload", "rom", "hex"],
)
def test_formats(words, expected):
    build(" org 4010h\n nop\ngo: ret\n end go", "-o", "out.bin", *words)
    assert next(Path().glob("out.*")).read_bytes() == expected


def test_the_build_says_which_dialect_it_chose(capsys):
    build(" .area _CODE\n .db #72")
    assert "dialect sdas: '.area' at game.asm:1" in capsys.readouterr().out


def test_a_failed_build_leaves_the_old_output(capsys):
    build(" db 1")
    assert build(" db 2\n db missing") == 1
    assert Path("game.bin").read_bytes() == b"\1"
    assert capsys.readouterr().err.startswith("game.asm:2:5: error: unknown symbol 'missing'")


def test_outputs_named_in_the_source_are_written():
    assert build(' output "out/a.bin"\n db 1\n output b.bin\n db 2') == 0
    assert (Path("out/a.bin").read_bytes(), Path("b.bin").read_bytes()) == (b"\1", b"\2")


@pytest.mark.parametrize(
    "name", ["../out.bin", "..\\out.bin", "{top}/out.bin", "game.asm", ".git/x"]
)
def test_a_source_cannot_write_outside_the_project_or_over_a_source(name, tmp_path):
    source = f' output "{name.format(top=tmp_path)}"\n db 1'
    assert build(source) == 1
    assert [path.name for path in tmp_path.rglob("*")] == ["game", "game.asm"]
    assert Path("game.asm").read_text() == source


@pytest.mark.parametrize("option", ["-o", "--sym", "--list"])
def test_an_output_never_overwrites_an_input(option):
    Path("data.bin").write_bytes(b"kept")
    assert build(' incbin "data.bin"', option, "data.bin") == 1
    assert Path("data.bin").read_bytes() == b"kept"


def test_members_are_built_into_the_output_folder():
    Path("msxbench.toml").write_text('members = ["games/*"]\noutput = "roms"')
    for name in "ab":
        Path("games", name).mkdir(parents=True)
        Path("games", name, "msxbench.toml").write_text('source = "main.asm"')
        Path("games", name, "main.asm").write_text(f" db '{name}'")
    assert main(["build"]) == 0
    assert {path.name: path.read_bytes() for path in Path("roms").iterdir()} == {
        "a.rom": b"a",
        "b.rom": b"b",
    }


def test_a_bundled_game_is_built_into_the_current_folder():
    assert main(["build", "shooter"]) == 0
    assert Path("shooter.rom").read_bytes() == assemble("shooter").data


@pytest.fixture
def work(monkeypatch):
    """In the place of all that finds, assembles and writes."""
    names = "find_project members run_steps assemble open_project build_files resolve"
    work = replace(monkeypatch, build_command, *names.split())
    monkeypatch.setattr("msxbench.project.c.writing.write_cartridge", work.write_cartridge)
    work.assemble().data, work.open_project().warnings = b"ab", ["careful"]
    work.write_cartridge.return_value = [Mock(path=Path("c.rom"), data=b"abc")]
    return work


def test_members_that_are_made_by_steps_or_in_c_leave_the_others_to_assemble(work, capsys):
    made, in_c = Mock(program=Path("made.rom"), source=None), Mock(program=None, source=Path("a.C"))
    plain = Mock(program=None, source=Path("a.asm"))
    target = work.find_project()
    for work.members.return_value, left, printed in [
        ([made, plain], plain, ("made.rom: 2 bytes\n", "")),
        ([in_c, plain], plain, ("c.rom: 3 bytes\n", "careful\n")),
        ([plain], target, ("", "")),
    ]:
        assert command("build", capsys) == (0, *printed)
        assert command("build -q", capsys) == (0, "", printed[1])
        targets, settings_of, _ = work.build_files.call_args.args
        assert targets == [left]
    assert work.run_steps.call_count == 6
    for _ in range(2):
        settings_of(plain)
    assert work.run_steps.call_count == 7


def test_options_that_do_not_fit_the_project_are_refused(work, capsys):
    for member, option, message in [
        (Mock(program=Path("a.rom"), file=None), "", "there is nothing to assemble"),
        (Mock(program=Path("a.rom")), "--list l", "the project's own steps make a.rom"),
        (Mock(program=None, source=Path("a.c")), "--format bload", "in C always gives a ROM"),
    ]:
        work.members.return_value = [member]
        assert message in command(f"build {option}", capsys)[2]


def test_building_imports_neither_numpy_nor_pygame():
    script = "import sys, msxbench.cli as c; c.main(['build', 'shooter']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "msxbench.assembler" in loaded.split()
    assert not {"numpy", "pygame", "z80"} & set(loaded.split())
