"""`msxbench new`. Its tests are run in tests/testing and in the tutorial."""

import pytest

from msxbench.cli import main


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["星 catcher", "a/b", "shooter"])
def test_the_game_builds_under_any_name(name, tmp_path, monkeypatch):
    assert main(["new", name]) == 0
    monkeypatch.chdir(name)
    assert main(["build"]) == 0
    [rom] = (tmp_path / name).glob("*.rom")
    assert rom.read_bytes().startswith(b"AB")
    assert (tmp_path / name / ".gitignore").is_file()


@pytest.mark.parametrize("name", ["taken", "taken/main.asm", "taken/main.asm/inside", ""])
def test_nothing_is_overwritten(name, tmp_path, capsys):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "main.asm").write_text("mine")
    assert main(["new", name]) != 0
    assert "error" in capsys.readouterr().err
    assert [path.name for path in tmp_path.rglob("*")] == ["taken", "main.asm"]
    assert (tmp_path / "taken" / "main.asm").read_text() == "mine"


def test_a_fresh_repository_counts_as_empty(tmp_path):
    (tmp_path / ".git").mkdir()
    assert main(["new", "."]) == 0


@pytest.mark.slow
def test_the_game_runs_and_is_clean():
    assert main(["new", "game"]) == main(["run", "game", "--headless", "--frames", "60"]) == 0
    assert main(["check", "game", "--frames", "400"]) == 0


def test_it_says_what_to_do_next_and_that_c_needs_sdcc(monkeypatch, capsys):
    monkeypatch.setattr("msxbench.project.template.make_project", lambda *_: None)
    for words, sdcc, cd, is_told in [
        (["a b"], None, '"a b"', False), (["a", "--c"], "sdcc", "a", False),
        (["a", "--c"], None, "a", True),
    ]:  # fmt: skip
        monkeypatch.setattr("shutil.which", lambda _, sdcc=sdcc: sdcc)
        assert main(["new", *words]) == 0
        out = capsys.readouterr().out
        assert out.startswith(f"Made a game in {words[0]}. Next:\n\n  cd {cd}\n")
        assert ("\nFirst " in out) == is_told
