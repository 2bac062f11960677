"""Reading within limits, writing files whole, and the cache."""

import io
import os
from pathlib import Path

import pytest

from msxbench import files
from tests.folders import refusal


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("count", "first_kept"), [(8, 0), (9, 3), (20, 14)])
def test_a_cache_with_too_many_files_keeps_the_newest(tmp_path, count, first_kept):
    for second in range(count):
        (tmp_path / str(second)).touch()
        os.utime(tmp_path / str(second), (second, second))
    files.trim_cache(tmp_path, most_files=8)
    assert sorted(int(file.name) for file in tmp_path.iterdir()) == list(range(first_kept, count))


def test_a_file_may_be_as_large_as_the_limit():
    Path("a").write_bytes(b"123")
    assert files.read_file("a", 3) == b"123"
    assert refusal(files.read_file, "a", 2) == "a is larger than the limit of 2 bytes"


def test_only_a_durable_file_waits_for_the_disk_and_with_all_its_bytes(monkeypatch):
    sizes = []
    monkeypatch.setattr(os, "fsync", lambda number: sizes.append(os.fstat(number).st_size))
    files.write_file("a", b"123")
    with files.replacing("a", durable=False) as stream:
        stream.write(b"4")
    assert (sizes, list(Path().iterdir()), Path("a").read_bytes()) == ([3], [Path("a")], b"4")


def test_what_cannot_be_written_is_known_beforehand(tmp_path, monkeypatch):
    check = files.require_writable
    check("a/b/c", makes_folders=True)
    assert refusal(check, "a/b") == f"cannot write a/b: there is no folder {tmp_path / 'a'}"
    assert refusal(check, ".") == "cannot write .: that is the name of a folder"
    assert refusal(check, "a/") == "cannot write a/: that is the name of a folder"
    Path("a").touch()
    monkeypatch.setattr(os, "access", lambda path, mode: path != "a")
    assert refusal(check, "a") == "cannot write a: it is read-only"
    assert refusal(files.write_file, "a", b"") == "cannot write a: it is read-only"
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    assert refusal(check, "b") == "cannot write b: its folder is read-only"


def test_a_failed_write_leaves_the_old_file_and_a_good_one_its_mode_and_links():
    Path("a").write_bytes(b"old")
    Path("a").chmod(0o750)
    Path("link").symlink_to("a")

    def fail():
        with files.replacing("link") as stream:
            stream.write(b"half")
            raise OSError(28, "full")

    assert refusal(fail) == "cannot write link: full"
    assert (len(list(Path().iterdir())), Path("a").read_bytes()) == (2, b"old")
    files.write_file("link", b"new")
    assert (Path("a").read_bytes(), Path("a").stat().st_mode & 0o777) == (b"new", 0o750)


def test_the_systems_reason_is_given():
    Path("d").mkdir()
    assert refusal(files.read_file, "a", 1) == "cannot read a: No such file or directory"
    assert refusal(files.write_file, "d", b"") == "cannot write d: Is a directory"
    assert refusal(files.write_file, "d/", b"") == "cannot write d/: that is the name of a folder"


@pytest.mark.skipif(os.name != "posix", reason="it needs a named pipe")
def test_a_pipe_is_written_in_place_and_its_reader_may_leave():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    files.require_writable("pipe")
    with files.replacing("pipe") as stream:
        stream.write(b"one")
        stream.flush()
        assert (os.read(reader, 9), files.is_abandoned(stream)) == (b"one", False)
        os.close(reader)
        assert (stream.raw.write(b"two"), files.is_abandoned(stream)) == (3, True)
    assert Path("pipe").is_fifo() and not files.is_abandoned(io.BytesIO())
    with files.Pipe("pipe", "r+") as pipe, pytest.raises(OSError, match="Bad file"):
        other = os.open(".", os.O_RDONLY)
        os.dup2(other, pipe.fileno())
        os.close(other)
        pipe.write(b"x")


def test_a_name_that_is_taken_gets_a_number():
    for expected in "a.png", "a-2.png", "a-3.png":
        assert files.unused_path(Path("a.png")) == Path(expected)
        Path(expected).symlink_to("nowhere")
