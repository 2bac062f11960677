"""Moving through history, on a stand-in machine whose frames are those of 60 Hz."""

from types import SimpleNamespace as Stub

import pytest

from msxbench.debugger.history import playhead
from msxbench.debugger.history.playhead import Playhead
from msxbench.hardware.device import NEVER

FRAME = 59_736


class Toy:
    """Both the system and its history. It notes what it is asked."""

    def __init__(self, *edits):
        self.board = self.cpu = self.vdp = self
        self.time, self.hz, self.saved_observers, self.keys = 0, 60, {}, None
        self.edits = [self.keyframe(cycle) for cycle in edits]
        self.first = self.last = self.keyframe(0)
        self.runs, self.loads, self.added, self.scratch = [], [], [], []

    frame = property(lambda self: self.time // FRAME)

    def keyframe(self, cycle):
        return Stub(cycle=cycle, frame=cycle // FRAME, at_frame_start=True, state=lambda: cycle)

    def run(self, frame, cycle, keys, picture):
        self.time = min(frame * FRAME, cycle)
        self.at_frame_start = self.time % FRAME == 0
        self.runs.append((self.frame, picture))

    def load(self, cycle):
        self.time = cycle
        self.loads.append(cycle)

    def edit_after(self, cycle):
        return next((edit for edit in self.edits if edit.cycle > cycle), None)

    def latest(self, cycle, frame, observers):
        self.asked = cycle
        return self.first

    def add(self, system, at_frame_start):
        self.last = self.keyframe(self.time)
        self.added.append(self.frame if at_frame_start else None)

    def add_scratch(self, system):
        self.scratch.append(self.frame)


def head_of(toy):
    return Playhead(toy, toy)


@pytest.mark.parametrize(
    ("cycle", "options", "loads"),
    [(200, {}, [100, 200]), (200, {"last_edit": False}, [100]), (199, {}, [100])],
)
def test_edits_are_made_again_on_the_way(cycle, options, loads):
    head_of(toy := Toy(100, 200)).run(cycle=cycle, **options)
    assert (toy.time, toy.loads) == (cycle, loads)


@pytest.mark.parametrize(
    ("seconds_a_frame", "frames"), [(0, [240]), (1 / 16, range(16, 251, 16)), (1, range(6, 251, 6))]
)
def test_keyframes_go_by_running_time_and_are_6_to_240_frames_apart(
    monkeypatch, seconds_a_frame, frames
):
    head = head_of(toy := Toy())
    monkeypatch.setattr(playhead, "KEYFRAME_SECONDS", 1)
    monkeypatch.setattr(playhead, "perf_counter", lambda: 7 + toy.frame * seconds_a_frame)
    for frame in range(1, 251):
        head.record(frame)
    assert toy.added == list(frames)


def test_only_the_last_frame_is_recorded_for_drawing():
    head_of(toy := Toy()).record(20, picture=True)
    assert toy.runs == [(12, False), (20, True)]


def test_a_jump_goes_half_of_the_way_at_a_time():
    head_of(toy := Toy()).seek(12)
    assert (toy.scratch, toy.asked) == ([6, 9, 10, 11, 12], NEVER)
    assert not any(picture for _, picture in toy.runs)


def test_a_jump_for_a_picture_starts_two_frames_early_and_records_the_last():
    cycle = 12 * FRAME + 5
    head_of(toy := Toy()).seek(cycle=cycle, picture=True)
    assert (toy.time, toy.asked) == (cycle, cycle - 2 * 71_364)
    assert toy.runs == [(6, False), (9, False), (10, False), (11, True), (12, True), (12, True)]
