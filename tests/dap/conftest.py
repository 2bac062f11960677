import pytest

from tests.dap.editor import NO_DISPLAY, TINY, Editor, InProcess
from tests.debugger.game import SOURCE


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "my ゲーム" / "game.asm"
    path.parent.mkdir()
    path.write_text(SOURCE.read_text())
    return path


@pytest.fixture
def editor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in NO_DISPLAY.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("msxbench.dap.debuggee.WATCH_SECONDS", 0)
    monkeypatch.setattr("msxbench.dap.adapter.PATIENCE", 0)
    monkeypatch.setattr("msxbench.debugger.reloading.SAVING_SECONDS", 0)
    (tmp_path / ".git").mkdir()  # where the search for a file's program ends
    return Editor(InProcess())


@pytest.fixture
def tiny(tmp_path):
    (path := tmp_path / "tiny.asm").write_text(TINY)
    return path
