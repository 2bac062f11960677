"""How messages show the files that come with msxbench."""

from msxbench.errors import BUNDLED, Span, is_library, short_path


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
