"""What every command makes of its arguments, and what it says at the end."""

from pathlib import Path

import pytest

from msxbench.cli import COMMANDS, main
from msxbench.errors import MsxbenchError, counted
from msxbench.files import read_file, unused_path

IDLE = " cartridge start\nstart: ei\nidle: halt\n jr idle\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.asm").write_text(IDLE)
    Path("b.asm").write_text(" db N")


def status_of(words):
    try:
        return main(words.split(" "))
    except SystemExit as error:
        return error.code


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_its_help(name, capsys):
    assert status_of(f"{name} --help") == 0
    assert COMMANDS[name] in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("run a.asm --frames x", 2, "'x' is not a whole number"),
        ("run a.asm --replay ", 2, "the name of the file is empty"),
        ("run a.asm --headless --sram s", 2, "a has no SRAM: its mapper is plain"),
        ("run a.asm --headless --screenshot a.gif", 2, "--screenshot writes a PNG file"),
        ("run a.asm --headless --gif x --wav X", 2, "which is also given to --gif"),
        ("run a.asm --headless --record r --frames 999999999", 2, "a replay is at most"),
        ("trace a.asm -o .", 2, "-o needs the name of a file; '.' is a folder"),
        ("trace a.asm -o a.asm", 2, "would overwrite a.asm, which is an input"),
        ("trace a.asm -o no/file", 1, "there is no folder"),
        ("profile a.asm --top 1.5", 2, "'1.5' is not a whole number"),
        ("explore a.asm --seconds 0", 2, "'0' is not a number of seconds above 0"),
        ("explore a.asm --seconds inf", 2, "'inf' is not a number of seconds"),
        ("explore a.asm --seconds x", 2, "'x' is not a number of seconds"),
        ("explore a.asm --jobs 0", 2, "'0' is not a number of processes"),
        ("disasm a.asm --org 65536", 2, "'65536' is not an address"),
        ("disasm a.asm -o a.asm", 1, "a.asm is an input; nothing is written"),
        ("build a.asm b.asm -o x", 2, "they need a single TARGET"),
        ("build a.asm b.asm --sym x", 2, "they need a single TARGET"),
        ("build a.asm b.asm --list x", 2, "they need a single TARGET"),
        ("build a.asm -D 1=2", 2, "-D needs a name"),
        ("build shootr", 1, "cannot find shootr; did you mean 'shooter'?"),
        ("build nowhere", 1, "cannot find nowhere"),
        ("new a.asm", 1, "a.asm already exists, and is no folder"),
        ("new ", 2, "the game needs a name"),
    ],
)
def test_wrong_arguments_are_named_and_nothing_is_written(words, status, message, capsys):
    assert status_of(words) == status
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["a.asm", "b.asm"]


@pytest.mark.parametrize("address", ["65535", "0xFFFF", "$ffff", "#FFFF", "0FFFFh"])
def test_an_origin_is_written_in_any_usual_way(address, capsys):
    assert status_of(f"disasm b.asm -D N=0 --org {address}") == 0
    assert "org $FFFF" in capsys.readouterr().out


def test_a_target_that_fails_does_not_stop_the_next(capsys):
    assert status_of("build b.asm a.asm -q") == 1
    out, err = capsys.readouterr()
    assert out == "" and err.startswith("b.asm:1:5: error: unknown symbol 'N'")
    assert Path("a.rom").read_bytes()[:2] == b"AB" and not Path("b.bin").exists()


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("build b.asm -D N", "b.bin: 1 byte\n"),
        ("check a.asm --frames 9", "3 of 3 lines of code.\nFound no errors.\n"),
        ("profile a.asm --from 20 --frames 2 --keys none", "a: 2 frames from frame 20, "),
        ("profile a.asm --frames 1 --keys start", "with taps of Space at the start.\n"),
        ("profile a.asm --frames 1 --seed 4", "with random keys (--seed 4).\n"),
    ],
)
def test_reports(words, text, capsys):
    assert status_of(words) == 0
    assert text in capsys.readouterr().out


def test_counts_are_singular_only_for_one():
    assert [counted(n, "byte") for n in (0, 1, 2048)] == ["0 bytes", "1 byte", "2,048 bytes"]


def test_a_file_may_be_as_large_as_its_limit():
    assert read_file("b.asm", 5) == b" db N"
    with pytest.raises(MsxbenchError, match="larger than the limit of 4 bytes"):
        read_file("b.asm", 4)


def test_a_taken_name_is_numbered_from_two():
    assert [unused_path(Path(n)).name for n in ("a.asm", "c.asm")] == ["a-2.asm", "c.asm"]


@pytest.mark.parametrize(("options", "status"), [("", 1), (" --sym s", 0), (" --list s", 0)])
def test_a_source_without_bytes_is_built_only_for_its_descriptions(options, status):
    Path("c.asm").write_text("N: equ 1")
    assert status_of(f"build c.asm{options}") == status
    assert Path("s").exists() == (status == 0)
