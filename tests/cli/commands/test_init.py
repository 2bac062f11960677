"""Where `msxbench init` writes the project file, and what it says."""

from pathlib import Path
from unittest.mock import Mock

import pytest

from msxbench.cli import (
    main,
)
from msxbench.cli.commands import init
from tests.cli.stand_ins import command, replace


@pytest.fixture
def work(machine, monkeypatch):
    work = replace(monkeypatch, init, "project_for", "project_text")
    work.project_for.return_value = Mock(reason="found\x1b", steps=[])
    work.project_text.return_value = "a = 1\n\n"
    Path("game/src").mkdir(parents=True)
    Path("game/src/a.asm").touch()
    return work


def test_it_shows_the_file_and_never_replaces_one(work, capsys):
    assert command("init", capsys) == (0, "wrote msxbench.toml: found\\x1b\n  a = 1\n\n", "")
    error = "msxbench: error: msxbench.toml is there already; delete it to start afresh\n"
    assert command("init", capsys) == (1, "", error)
    assert Path("msxbench.toml").read_text() == "a = 1\n\n"
    assert command("init nowhere", capsys) == (1, "", "msxbench: error: cannot find nowhere\n")


@pytest.mark.parametrize(("start", "folder"), [(".", "."), ("other", "game/src")])
def test_a_source_chooses_the_program_of_this_folder_or_else_of_its_own(
    work, monkeypatch, capsys, start, folder
):
    source, folder = Path("game/src/a.asm").resolve(), Path(folder).resolve()
    Path("other").mkdir()
    monkeypatch.chdir(start)
    work.project_for.return_value.steps = ["make"]
    assert main(["init", str(source), "-D", "X"]) == 0
    assert capsys.readouterr().out.endswith("'msxbench build --trust' then lets its command run.\n")
    work.project_for.assert_called_once_with(
        folder, source, dialect=None, defines={"X": ""}, include=[]
    )
    assert (folder / "msxbench.toml").exists()
