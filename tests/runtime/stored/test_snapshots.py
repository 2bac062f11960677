"""Going to another build for a replay, and back to the machine's own."""

import pytest

from msxbench import Machine, Program
from msxbench.errors import UsageError
from msxbench.replay import Replay
from msxbench.runtime.stored import builds

ROM = b"AB\x10\x40".ljust(16, b"\0") + b"\x18\xfe"


@pytest.fixture
def m(monkeypatch):
    """For it, every replay is of an earlier release, whose ROM is a byte longer."""
    earlier = Machine(Program(ROM + b"\0", name="game")).setup
    monkeypatch.setattr(builds, "setup_of_replay", lambda *given: earlier)
    return Machine(Program(ROM, name="game"))


def play(m, sha1="old"):
    replay = Replay()
    replay.sha1 = sha1
    m.play(replay)
    return len(m.program.data) - len(ROM)


def test_only_a_machine_that_has_not_run_changes_to_another_build(m):
    assert play(m, m.identity["sha1"]) == 0
    m.run_frames(1)
    assert play(m) == 0
    m.reset()
    assert play(m) == 1


def test_a_stand_in_is_not_left_behind_but_on_the_way_home(m):
    own = m.snapshot()
    with m.replace(0x4010, lambda: None), pytest.raises(UsageError, match="needs another build"):
        play(m)
    play(m)
    m.replace(0x4010, lambda: None)
    m.restore(own)
    assert m.program.data == ROM
