"""Finding files as Windows does, and noting which ones a build depends on."""

import pytest

from msxbench.assembler.source.finding import Finder, note_input, recording_inputs
from msxbench.assembler.source.reading import Sources
from tests.assembler.tables import write_files


def test_files_that_are_read_or_looked_for_are_inputs_while_that_is_recorded(tmp_path):
    write_files(tmp_path, {"a": "", "b": ""})
    with recording_inputs() as inputs:
        Sources().data(tmp_path / "a")
        Sources({tmp_path / "b": "unsaved"}).data(tmp_path / "b")
        assert Sources().find("gone", tmp_path) is None
    note_input(tmp_path / "later")
    assert inputs == {tmp_path / "a", tmp_path / "gone"}


def test_of_folders_that_differ_in_case_the_exact_one_is_taken(tmp_path):
    write_files(tmp_path, {"lib/a": "", "Lib/a": "", "Lib/sub/b": ""})
    if (tmp_path / "LIB").exists():
        pytest.skip("this file system ignores letter case")
    top, files = tmp_path.resolve(), Finder().files
    assert files("lib\\A", top) == [top / "lib/a"]
    assert files("LIB/A", top) == [top / "Lib/a", top / "lib/a"]
    assert files("LIB/SUB/../SUB/B", top) == [top / "Lib/sub/b"]
    assert files("LIB/SUB", top) == files("lib/b", top) == files("a\0b", top) == []
