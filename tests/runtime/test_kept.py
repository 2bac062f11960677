"""The built-in BIOS is assembled once, and a cache that is stale or damaged does no harm."""

import os

import pytest

from msxbench.runtime import kept
from msxbench.runtime.boot import firmware


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "cache_folder", lambda name: tmp_path / "cache" / name)
    return tmp_path / "cache"


def test_each_name_is_made_once():
    pairs = ("a", 1), ("b", 2), ("a", 3)
    assert [kept.kept(name, lambda n=n: n) for name, n in pairs] == [1, 2, 1]


def test_a_result_serves_only_its_own_subject():
    pairs = (b"x", 1), (b"x", 2), (b"y", 3)
    assert [kept.kept("a", lambda n=n: n, subject) for subject, n in pairs] == [1, 1, 3]


def test_the_kept_bios_is_the_assembled_one():
    made = kept.kept("msx1", lambda: firmware._assemble(0, 60, 0x8000, False))
    again = kept.kept("msx1", list)
    assert (again.sha1, again.filler) == (made.sha1, made.filler)
    assert list(again.main.placed) == list(made.main.placed)


def test_an_edit_of_the_source_makes_it_again(tmp_path, monkeypatch):
    (tmp_path / "bios").mkdir()
    monkeypatch.setattr(kept, "BUNDLED", tmp_path)
    monkeypatch.setattr(kept, "_installation", kept._installation.__wrapped__)
    for text in "nop", "halt":
        (tmp_path / "bios" / "main.asm").write_text(text)
        assert kept.kept("a", lambda text=text: text) == text


def test_a_damaged_file_is_made_again(folder):
    kept.kept("a", lambda: "right")
    (file,) = (folder / "starts").iterdir()
    file.write_bytes(file.read_bytes().replace(b"right", b"wrong"))
    assert kept.kept("a", lambda: "anew") == "anew"


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file")
    assert [kept.kept("a", lambda n=n: n) for n in (1, 2)] == [1, 2]


def test_only_sources_count_as_the_installation(tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "BUNDLED", tmp_path)
    monkeypatch.setattr(kept, "_PACKAGE", tmp_path)
    stamps = []
    for folder in "one", "__pycache__", "two":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "file").touch()
        stamps.append(kept._installation.__wrapped__())
    assert stamps[0] == stamps[1] != stamps[2]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_the_folder_is_the_users_own_and_takes_many_results(folder):
    kept.kept("a", list), kept.kept("b", list)
    assert (folder / "starts").stat().st_mode & 0o777 == 0o700
    assert len(list((folder / "starts").iterdir())) == 2
