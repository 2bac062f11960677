"""Keeping states, and choosing among them. In these, a frame has 100 cycles."""

from types import SimpleNamespace as Stub

import pytest

from msxbench import Machine
from msxbench.debugger.history import keyframes
from msxbench.debugger.history.keyframes import History, Keyframe
from msxbench.program import Location


def keyframe(frame):
    return Keyframe(100 * frame, frame, True, 0, {}, [], b"", 0)


def history_of(frames):
    history = History(keyframe(frames[0]), None)
    history.keyframes = [keyframe(frame) for frame in frames]
    return history


def test_the_keyframe_to_start_from():
    history = history_of([1, 5, 9])
    assert [history.latest(cycle).frame for cycle in (0, 499, 500, 9999)] == [1, 1, 5, 9]
    assert [history.latest(9999, frame).frame for frame in (5, 6)] == [1, 5]
    assert [k.frame for k in history.before(900)] == [5, 1]
    history.edits = history.keyframes[1:]
    assert [history.edit_after(499).frame, history.edit_after(500).frame] == [5, 9]
    history.cut(500)
    assert (history.last.frame, history.edits, history.version) == (5, [keyframe(5)], 1)
    assert history.edit_after(500) is None


@pytest.mark.parametrize(
    ("frames", "edits", "gone"),
    [
        ([0, 1, 2, 20, 40], [], [1]),
        ([0, 20, 40, 41, 42], [], [41]),
        ([0, 20, 40, 41, 42], [41], [20]),
        ([0, 20, 40], [20], [0]),
        ([0, 10, 20, 21, 40, 41, 42, 60], [], [10, 41]),
    ],
)
def test_thinning_leaves_the_smallest_gaps(frames, edits, gone):
    history = history_of(frames)
    history.edits = [keyframe(frame) for frame in edits]
    history._thin_out()
    assert [k.frame for k in history.keyframes] == [n for n in frames if n not in gone]


def test_a_keyframe_reads_its_bytes_and_counts_its_own():
    block = bytes(keyframes.VRAM_BLOCK)
    old = keyframe(0)._replace(vram=[block, block])
    new = keyframe(1)._replace(vram=[block, b"\1\2"], ram={"3": b"\7\10\11"}, rest=b"abcd")
    assert new.peek(Location("vram", 0, len(block) + 1)) == 2
    assert new.peek(Location("ram", 3, 0xC001)) == 8
    assert new.holds(Location("ram", 3, 0xC000), b"\7\10")
    assert not new.holds(Location("ram", 3, 0xC000), b"\7\11")
    assert new.size_after(old) - keyframe(2).size_after(None) == 2 + 3 + 4


def test_what_is_older_than_ten_minutes_is_thinned_out_first():
    """There, a gap counts as a sixteenth. Here the later gap is of 2 frames."""
    for old_gap, last, gone in (31, 36_002, 1), (33, 36_002, 36_001), (31, 36_001, 36_000):
        frames = [0, 1, old_gap, 500, last - 2, last - 1, last]
        history = history_of(frames)
        history._thin_out()
        assert [k.frame for k in history.keyframes] == [n for n in frames if n != gone]


def test_history_is_thinned_out_once_it_is_over_its_budget(monkeypatch):
    monkeypatch.setattr(keyframes, "BUDGET", 3 * 1500)  # an empty one counts as 1,500 bytes
    history = History(keyframe(0), None)
    for frame, kept in (1, [0, 1]), (2, [0, 1, 2]), (3, [0, 2, 3]):
        history.append(keyframe(frame))
        assert ([k.frame for k in history.keyframes], history.size) == (kept, 1500 * len(kept))
    monkeypatch.setattr(keyframes, "BUDGET", 0)
    history.edits = [keyframe(2), keyframe(3)]
    history.append(keyframe(4))
    assert (history.keyframes, history.edits) == ([keyframe(3), keyframe(4)], [keyframe(3)])


def test_a_scratch_keyframe_is_taken_if_it_is_nearer_and_has_the_observers():
    history = history_of([0, 5])
    history._scratch += [keyframe(0)._replace(sp=1), keyframe(3), keyframe(7)]
    assert [history.latest(cycle) for cycle in (299, 300, 600)] == [*map(keyframe, (0, 3, 5))]
    assert [history.latest(999, frame).frame for frame in (7, 8)] == [5, 7]
    assert history.latest(999, observers=1).frame == 5
    history.cut(300)
    assert [(k.frame, k.sp) for k in history.before(999)] == [(3, 0), (0, 1)]


def test_a_keyframe_shares_what_has_not_changed_and_gives_the_state_back(build):
    machine = Machine(build("jr $"), model="msx1")
    machine.memory[0xC000] = machine.memory[0xE000] = 1
    first = Keyframe.of(machine.system, True, None)
    machine.memory[0xC000] = machine.vram[0] = 2
    second = Keyframe.of(machine.system, True, first)
    assert second.size_after(first) == 0x2000 + 0x800 + len(second.rest) + 1500
    assert second.state() == machine.system.save()
    assert b"started" in second.rest  # it is packed only with an observer, whose state is large
    machine.system.saved_observers["x"] = Stub(save=lambda: {"zeros": bytes(9999)})
    assert len(Keyframe.of(machine.system, True, first).rest) < len(second.rest)


def test_edits_at_one_cycle_are_one_keyframe_and_cut_off_the_future(build):
    machine = Machine(build("jr $"), model="msx1")
    system = machine.system
    history = History(Keyframe.of(system, True, None), None)
    machine.run_frames(1)
    now = machine.cycles
    history.add_scratch(system)
    history.add_scratch(system)
    assert [(k.cycle, k.at_frame_start) for k in history._scratch] == [(now, True)]
    history.keyframes += [
        keyframe(0)._replace(cycle=now - 1, vram=history.first.vram),
        keyframe(9999),
    ]
    history.add_edit(system, False)
    history.add_edit(system, False)
    assert [k.cycle for k in history.keyframes] == [0, now - 1, now]
    assert history.edits == [history.last]
