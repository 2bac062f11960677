"""How messages show places, names and counts."""

import pickle

import pytest

from msxbench import errors
from msxbench.errors import BUNDLED, Diagnostic, Expansion, Span, is_library, short_path


def test_a_bundled_file_is_shown_as_it_is_included(tmp_path, monkeypatch):
    # A virtual environment is often inside the project, as the package is inside BUNDLED's parent.
    for folder in (tmp_path, BUNDLED.parent.parent):
        monkeypatch.chdir(folder)
        assert str(Span(str(BUNDLED / "lib" / "vram.asm"), 7)) == "lib/vram.asm:7"
        assert short_path(BUNDLED / "games" / "shooter" / "main.asm") == "games/shooter/main.asm"


def test_a_bundled_game_is_shown_from_its_own_folder(monkeypatch):
    monkeypatch.chdir(BUNDLED / "games" / "shooter")
    assert short_path(BUNDLED / "games" / "shooter" / "main.asm") == "main.asm"
    assert short_path(BUNDLED / "lib" / "vram.asm") == "lib/vram.asm"


def test_only_the_library_and_the_bios_are_not_the_users(tmp_path):
    assert is_library(BUNDLED / "lib" / "vram.asm")
    assert is_library(BUNDLED / "bios" / "vdp.asm")
    assert not is_library(BUNDLED / "games" / "shooter" / "main.asm")
    assert not is_library(tmp_path / "lib" / "vram.asm")


@pytest.mark.parametrize(
    ("span", "text"),
    [
        (Span("a", 2), "a:2: error: bad"),
        (Span("a", 2, "nop"), "a:2: error: bad\nnop"),
        (Span("a", 2, "nop", 2), "a:2:2: error: bad\nnop\n ^"),
        (Span("a", 2, "\tnop", 2, 3), "a:2:2: error: bad\n        nop\n        ^^^"),
    ],
)
def test_a_diagnostic_points_at_its_place(span, text):
    assert str(Diagnostic("bad", span)) == text


def test_counts():
    assert [errors.counted(n, "byte") for n in (1, 2, 2048)] == ["1 byte", "2 bytes", "2,048 bytes"]


def test_a_diagnostic_with_its_name_expansions_and_notes():
    inner = Expansion("macro 'a'", Span("b", 3, expansion=Expansion("rept", Span("c", 4))))
    first = Diagnostic("bad", Span("a", 2, expansion=inner), "warning", "odd", ("why",))
    error = errors.BuildError([first, Diagnostic("worse", notes=("so",))])
    assert str(pickle.loads(pickle.dumps(error))).split("\n") == [
        "a:2: warning: bad [odd]",
        "  in macro 'a', used at b:3",
        "  in rept, used at c:4",
        "  why",
        "error: worse",
        "  so",
    ]
    assert error.args == (error.diagnostics,)


def test_an_unknown_name_comes_with_the_nearest_known_one():
    error = errors.UnknownName("symbol", "SCOR", ["Scores", "Score", "lives"])
    assert str(error) == "unknown symbol 'SCOR'; did you mean 'Score'?"
    assert str(errors.UnknownName("key", "x", ["lives"])) == "unknown key 'x'"


def test_a_path_is_short_only_inside_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "a").mkdir()
    monkeypatch.chdir(tmp_path / "a")
    assert (short_path(tmp_path / "a/b"), short_path(tmp_path)) == ("b", str(tmp_path))
    (tmp_path / "a").rmdir()
    assert short_path(tmp_path / "a/b") == str(tmp_path / "a/b")
