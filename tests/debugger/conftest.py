from functools import cache

import pytest

from msxbench import assemble
from msxbench.debugger import Session
from msxbench.debugger.history import playhead
from tests.debugger.game import SOURCE


@pytest.fixture(scope="session")
def game():
    return assemble(SOURCE)


@pytest.fixture
def session(game):
    return Session(game, model="msx1")


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """A cartridge from its code. Each "|" begins a line; "start" is line 2, at 4010h."""

    @cache
    def build(code, mapper=None):
        head = f' cartridge start, "{mapper}"' if mapper else " cartridge start"
        source = tmp_path_factory.mktemp("small") / "t.asm"
        source.write_text(f"{head}\nstart: {code}".replace("|", "\n"))
        return assemble(source, dialect="msxbench")

    return build


@pytest.fixture
def small(build):
    """A session of such a cartridge, that stands at `stop`."""

    def small(code, stop="start", mapper=None, model="msx1"):
        session = Session(build(code, mapper), model=model)
        point = session.break_at(stop)
        assert session.resume(200).breakpoints == (point,)
        session.remove(point)
        return session

    return small


@pytest.fixture
def dense(monkeypatch):
    """A keyframe as often as may be, however fast the computer is."""
    monkeypatch.setattr(playhead, "KEYFRAME_SECONDS", 0)
