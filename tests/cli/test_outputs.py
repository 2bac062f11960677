"""What becomes of files and the exit status when a path, a device or a reader is in the way."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from msxbench.cli import main
from tests.sources import cartridge, lines

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it uses pipes, links and devices")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bad.rom").write_bytes(cartridge(lines("ld (start),a | idle: | ei | halt | jr idle")).data)


def status(words, **options):
    command = [sys.executable, "-m", "msxbench", *words.split()]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=60, **options)
    assert not done.stderr
    return done.returncode


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("check bad.rom --frames 9 --record out", 1),
        ("explore bad.rom --seconds 0.1 --jobs 1 -o out", 1),
        ("profile bad.rom --frames 9 --speedscope out", 0),
        ("trace shooter --sprites --frames 150 --paths out", 0),
    ],
)
@pytest.mark.slow
def test_a_reader_that_has_left_changes_neither_files_nor_status(words, expected):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert status(words, stdout=pipe) == expected
    assert Path("out").stat().st_size


@pytest.mark.parametrize(
    ("words", "expected", "size"),
    [
        ("build noisy.asm --dialect pasmo -o out --list /dev/stdout", 0, 400),
        ("build noisy.asm --dialect msxbench -o out", 1, 0),
        ("build --no-such-option", 2, 0),
    ],
)
def test_neither_stream_needs_a_reader(words, expected, size):
    Path("noisy.asm").write_text(" ld a,300\n" * 200)
    Path("out").touch()
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [sys.executable, "-m", "msxbench", *words.split()]
        assert subprocess.run(command, stdout=pipe, stderr=pipe).returncode == expected
    assert Path("out").stat().st_size == size


@pytest.mark.slow
def test_a_command_runs_with_no_standard_output():
    assert status("trace bad.rom --frames 2", preexec_fn=lambda: os.close(1)) == 0


@pytest.mark.parametrize("words", ["run bad.rom --headless --record out", "build shooter -o out"])
def test_a_read_only_file_is_not_replaced(words, monkeypatch, capsys):
    Path("out").write_text("mine")
    Path("out").chmod(0o444)
    # As for any user but root.
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).stat().st_mode & 0o200)
    assert main(words.split()) == 1
    assert "out: it is read-only" in capsys.readouterr().err
    assert Path("out").read_text() == "mine"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no such device")
def test_a_full_device_is_named(capsys):
    assert main(["run", "bad.rom", "--headless", "--record", "/dev/full"]) == 1
    assert "cannot write /dev/full: No space" in capsys.readouterr().err


def test_a_link_to_itself_is_no_trouble():
    Path("out").symlink_to("out")
    assert main(["run", "bad.rom", "--headless", "--record", "out"]) == 0


def test_checks_screenshot_shows_changes_in_the_middle_of_the_frame():
    source = """
        idle: | ei | halt | ld a,(0FC9Eh) | and 7 | add a,65 | ld de,1200 | ld b,a
        wait: | dec de | ld a,d | or e | jr nz,wait
        ld a,b | ld hl,1800h | call 4Dh | jr idle
    """
    Path("a.rom").write_bytes(cartridge(lines(source)).data)
    main(["check", "a.rom", "--frames", "20", "--screenshot", "check.png"])
    main(["run", "a.rom", "--headless", "--frames", "20", "--screenshot", "run.png"])
    assert np.array_equal(*(np.array(Image.open(name)) for name in ("check.png", "run.png")))
