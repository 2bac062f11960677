"""What is noted of a machine while a test uses it."""

from dataclasses import replace

from msxbench import Machine, Program
from msxbench.testing import journal as module
from msxbench.testing.journal import Journal

IDLE = b"AB\x10\x40".ljust(16, b"\0") + b"\x18\xfe\xc9"


def frames(journal):
    keys = journal.keys()
    return ["".join(keys.keys_at(frame)) for frame in range(keys.length)]


def test_the_keys_reach_to_the_present_frame_and_follow_a_snapshot():
    m, used = Machine(IDLE, contracts=False), []
    journal = Journal(m, used.append)
    m.tap("a", frames=1)
    earlier = m.snapshot()
    m.hold("b")
    m.run_frames(2)
    assert (frames(journal), used) == (["a", "", "b", "b", "b"], [journal] * 3)
    m.reset()
    assert (frames(journal), journal.last) == (["a"], None)
    m.tap("c", frames=1)
    m.restore(earlier)
    assert frames(journal) == ["a", "", ""]
    m.call(0x4012)
    assert (journal.last.call.routine, len(used)) == (0x4012, 6)


def test_keys_past_the_longest_replay_are_not_kept(monkeypatch):
    monkeypatch.setattr(module, "MAX_FRAMES", 2)
    m = Machine(IDLE)
    journal = Journal(m, id)
    for key in "abc":
        m.held = key
        m.run_frames(1)
    assert frames(journal) == ["a", "b"] and journal._played.length == 2


def test_sram_goes_into_the_replay_unless_it_is_blank():
    for sram, kept in (b"\xff" * 8192, None), (bytes(8192), bytes(8192)):
        assert Journal(Machine(IDLE, mapper="ascii8-sram", sram=sram), id).keys().sram == kept


def test_it_follows_the_machine_to_another_build():
    m, used = Machine(Program(IDLE, name="game")), []
    Journal(m, used.append)
    own, other = m.system, Machine(Program(IDLE + b"\0", name="game"))
    m.restore(replace(other.snapshot(), program=other.program))
    m.run_frames(1)
    assert len(used) == 1
    own.on_run.emit()
    assert len(used) == 1
