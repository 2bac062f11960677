"""When two builds count as the same, with machines that follow a script.

A script has a word for each frame, and its last goes on for ever. The first letter is the picture;
a capital is for a build that is still at work, and z is blank. Then may come a digit for a sound,
! for a crash, - for the display off, /x for what VRAM holds if that is not yet shown, @n for the
time of a write to VRAM, and #n for one to a register.
"""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from msxbench import Machine
from msxbench.analysis.compare import comparison, lockstep
from msxbench.analysis.compare.lockstep import Lockstep
from msxbench.errors import MsxbenchError
from msxbench.replay import Replay
from tests.sources import cartridge

IDENTITY = Machine(cartridge(" ret"), model="msx1").identity


def picture(letter):
    return np.array([[[0] * 3, [ord("z") - ord(letter.lower())] * 3]], np.uint8)


class Scripted:
    """It is its own board, CPU, VDP, ear and rehearsal."""

    sram, identity, halted = None, IDENTITY, False

    def __init__(self, script):
        self.board = self.cpu = self.vdp = self
        self.words, self.word, self.frame = script.split(), "z", 0
        self.pressed, self.untold = [], 0

    def run_frames(self, count):
        self.word = self.words[min(self.frame, len(self.words) - 1)]
        self.frame += count
        self.pressed.append("".join(self.held))
        self.display_enabled = "-" not in self.word
        if "!" in self.word:
            raise MsxbenchError("crash")

    def after(self, sign):
        return re.findall(rf"{sign}([a-z]|\d+)", self.word)

    def screen(self):
        return picture(self.word[0])

    def present_frame(self):
        return SimpleNamespace(settings=0, vram=(self.after("/") or self.word)[0].lower())

    def last_frame(self):
        writes = [(self.frame + int(time),) for time in self.after("@")]
        settings = [(self.frame, int(number), 0) for number in self.after("#")]
        return SimpleNamespace(top=self.frame, vram_changes=writes, setting_changes=settings)

    def withdraw_frame_flag(self):
        self.untold += 1

    def waiting_loop(self):
        return None if self.word[0].isupper() else "a loop"

    def take(self):
        return {"tone": self.word[1]} if self.word[1:2].isdigit() else {}

    playing = take


@pytest.fixture(autouse=True)
def scripted(monkeypatch):
    monkeypatch.setattr(lockstep, "Ear", lambda board: board)
    monkeypatch.setattr(lockstep, "Rehearsal", lambda cpu: cpu)
    monkeypatch.setattr(lockstep, "Dice", lambda *_: None)
    monkeypatch.setattr(
        lockstep, "draw", lambda vdp, live: live and picture(vdp.present_frame().vram)
    )


def play(old, new, allowances=True, quiet=(), frames=7, keys=None):
    """With the frames of both in which they first differ."""
    both = Lockstep(Scripted(old), Scripted(new), keys or Replay(), allowances, quiet)
    found = both.run(frames)
    return both, found and (found.old.frame, found.new.frame)


@pytest.mark.parametrize(
    ("old", "new", "frame"),
    [
        ("a B1 c", "a b1 C", None),
        ("a b", "a c", 1),
        ("a a1", "a a2", 1),
        ("a a! a", "a", 1),
        ("z a", "a", 0),
    ],
)
def test_strictly_each_frame_must_look_and_sound_the_same(old, new, frame):
    for both, found in play(old, new, False), play(new, old, False):
        assert found == (None if frame is None else (frame, frame))
        assert both.steps == both.old.keys.length == (7 if frame is None else frame + 1)


WITH_ALLOWANCES = [
    # One takes more frames for the same work.
    ("a b c", "a A A b c", None),
    ("a b c", "a A A x c", (1, 3)),
    ("a b1 c", "a A b2 c", (1, 2)),
    ("a b c", "a A A! b", (1, 2)),
    # The beam may show it half done in that frame and the next, if VRAM is the same.
    ("a b c", "a A x/b c", None),
    ("a b c d", "a A b x/c d", None),
    ("a b c d e", "a A b c x/d e", (3, 4)),
    ("a b/y c", "a A b x/c c", (2, 3)),
    # Both are at work, and show different stages.
    ("a B C d", "a C D d", None),
    ("a B C d", "a C D e", (1, 1)),
    ("a B B B d", "a C C C d", (1, 1)),
    ("a B B B d", "a B C C d", None),
    ("a B B C d", "a C C B d", None),
    ("a B B d", "a C D d", None),
    ("a B1 B1 d", "a B2 B1 d", None),
    ("a B1 B1 d", "a B2 B3 d", (1, 1)),
    ("a B2 B3 d", "a B1 B1 d", (1, 1)),
    ("a B B d", "a C C d", (1, 1)),
    ("b d B B d", "c/b d C C d", (0, 0)),
    ("b1 d B1 B1 d", "b1 d B2 B3 d", (2, 2)),
    ("b c d B B d", "b c d C C d", (3, 3)),
    ("a B d D d", "a C d D e", (4, 4)),
    # The same drawing at another time in the frame.
    ("a a b/c@1 c", "a a c@2 c", None),
    ("a a b/c@1 c", "a a c@1 c", (2, 2)),
    ("a b/c@1 c", "a c@2 c", None),
    ("a a b/c@1#7 c", "a a c@2 c", (2, 2)),
    *((f"a a b/c@1#{n} c", "a a c@2 c", None) for n in (14, 17, 32, 46)),
    *((f"a a b/c@1#{n} c", "a a c@2 c", (2, 2)) for n in (13, 18, 31, 47)),
    ("a a b@1 c", "a a c@2 c", (2, 2)),
    ("a a a a b/c@1 c", "a A a a a c@1 c", (4, 5)),
    ("a B b/c@1 c", "a B c@1 c", None),
    ("b/c@1 c", "c@2 c", None),
    # One takes longer to start.
    ("z a b", "z z z a b", None),
    ("z a b", "z z A a b", None),
    ("z z1 b", "z z z1 b", None),
    ("z a b", "z z c", (1, 2)),
    ("z a b", "z z z! a", (1, 2)),
    ("a z b", "a z z b", (2, 2)),
    ("z/y a", "z z x/a a", (0, 2)),
    ("z a a", "z z x/a a", None),
]


def test_with_allowances_only_what_lasts_must_be_the_same():
    for old, new, frames in WITH_ALLOWANCES:
        assert play(old, new)[1] == frames, (old, new)
        assert play(new, old)[1] == (frames and frames[::-1]), (new, old)


def test_extra_frames_are_dropped_during_play_and_are_loading_otherwise():
    keys = Replay()
    for name in "pqrs":
        keys.append(name)
    both, _ = play("a b c d", "A a A A b B- c d", frames=4, keys=keys)
    assert (both.new.dropped, both.new.loading, both.new.machine.untold) == ([3, 4], 2, 4)
    assert (both.old.dropped, both.old.loading, both.torn) == ([], 0, 0)
    assert "".join(both.new.machine.pressed) == "ppqqqrrs"
    assert "".join("".join(both.new.keys.keys_at(n)) for n in range(8)) == "ppqqqrrs"
    assert both.new.keys.sha1
    assert play("z a", "z z z a")[0].new.loading == 2
    assert play("z", "z")[0].new.loading == 0
    assert play("a b/c@1 b/c@1 c", "a c@2 c@2 c")[0].torn == 2


def test_a_build_has_600_frames_to_come_to_wait():
    both, found = play("a", "a A")
    assert found == (1, 601)
    assert both.new.failure == "it is still at work 600 frames after the other one waits"
    both, found = play("a B", "a C")
    assert (found, both.steps) == ((1, 1), 602)
    assert play("a", "z")[1] == (0, 600)
    assert play("a B", "a B")[1] is None


def test_the_same_crash_in_both_is_an_error_unless_interrupts_were_held_back():
    with pytest.raises(MsxbenchError, match="both builds stop in frame 1: crash"):
        play("a a!", "a a!")
    assert play("a a!", "a a!", quiet=[2])[1] == (1, 1)


def test_the_last_long_job_of_both_is_known():
    for script, steps in ("a", (0, 0)), ("A A a", (1, 2)), ("a A a A A A a", (4, 6)):
        both, _ = play(script, script)
        assert (both.work_began, both.work_ended) == steps
    assert play("a A a", "a")[0].work_began == 0


@pytest.mark.parametrize(
    ("old", "new", "frames"),
    [
        ("a B B b", "a B b", None),
        ("a B B d", "a C C d", (3, 3)),
        ("a B1 B1 b", "a B2 B2 b", (3, 3)),
        ("a b1 B1 B1 b", "a b1 B2 B2 b", (2, 2)),
    ],
)
def test_in_a_quiet_step_both_finish_their_work_but_what_lasts_still_counts(old, new, frames):
    assert play(old, new, quiet=[2])[1] == frames


def trials(monkeypatch, *outcomes):
    """Each outcome is None, or a difference's step and the first and last steps of a long job.

    Returns the number of the play that is reported, and the quiet steps of each play with
    allowances.
    """
    plays = []

    def measured(both, frames):
        outcome = outcomes[len(plays)]
        plays.append(both)
        difference = None
        if outcome:
            step, both.work_began, both.work_ended, *failure = outcome
            both.new.failure = "".join(failure)
            difference = SimpleNamespace(step=step, old=SimpleNamespace(frame=step))
        return comparison.Comparison(both, difference, None, None, [])

    monkeypatch.setattr(comparison, "_measured", measured)
    monkeypatch.setattr(comparison, "partings", lambda start, steps: [start().quiet, steps])
    result = comparison.compare(lambda: Scripted("a"), lambda: Scripted("a"), Replay(), 9)
    assert [both.allowances for both in plays] == [False] + [True] * (len(plays) - 1)
    if result.difference:
        assert result.partings == [result.play.quiet, result.difference.step]
    return plays.index(result.play), [both.quiet for both in plays[1:]]


STRICT = (5, 0, 0)


@pytest.mark.parametrize(
    ("outcomes", "reported", "quiet"),
    [
        ([None], 0, []),
        ([STRICT, None], 1, [[]]),
        ([STRICT, (4, 0, 0)], 0, [[]]),
        ([STRICT, (5, 0, 0)], 1, [[]]),
        ([STRICT, (20, 2, 9)], 1, [[]]),
        ([STRICT, (19, 2, 9), None], 2, [[], [2]]),
        ([STRICT, (19, 2, 9), (30, 2, 25)], 1, [[], [2]]),
        ([STRICT, (19, 2, 9, "crash"), (30, 3, 25, "crash")], 1, [[], [2]]),
        ([STRICT, *[(9 + n, n, 9) for n in range(1, 8)]], 7, [[*range(1, n)] for n in range(1, 8)]),
    ],
)
def test_up_to_six_long_jobs_are_tried_without_interrupts(monkeypatch, outcomes, reported, quiet):
    assert trials(monkeypatch, *outcomes) == (reported, quiet)
