"""Playing two builds side by side, up to the first frame that looks or sounds different.

Strictly, frame is compared with frame. With allowances, a build that is still at work when the
other waits gets more frames, and is not told of them. So both see the same number of interrupts,
and their music and clocks stay together whatever frames one of them drops.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from msxbench.analysis.compare.dice import Dice
from msxbench.analysis.compare.hearing import Ear, Heard
from msxbench.errors import MsxbenchError
from msxbench.hardware.cpu.waiting import Rehearsal
from msxbench.machine import Machine
from msxbench.render.screen.picture import draw
from msxbench.replay import Replay

Picture = NDArray[np.uint8]
LONGEST_WORK = 600  # frames in which a build must come to wait
_UNSEEN_REGISTERS = {*range(14, 18), *range(32, 47)}  # of the VDP: pointers, and the commands'


class Moment(NamedTuple):
    """One side at the end of a frame. Frames count from 0, as in a replay."""

    frame: int
    picture: Picture
    heard: Heard
    failure: str = ""


class Difference(NamedTuple):
    step: int
    old: Moment
    new: Moment


@dataclass
class _Stretch:
    """The pictures or the sounds since both builds last waited, and those that lasted."""

    seen: set[Hashable] = field(default_factory=set)
    held: set[Hashable] = field(default_factory=set)
    last: Hashable = None

    def add(self, item: Hashable) -> None:
        (self.held if item == self.last else self.seen).add(item)
        self.last = item

    def clashes_with(self, other: "_Stretch") -> bool:
        """What only one side has may be a stage that the other is through too quickly."""
        return bool(self.held - other.seen and other.held - self.seen)

    def restart(self) -> None:
        self.seen, self.held = {self.last}, set()


class Side:
    def __init__(self, machine: Machine, dice: Dice | None) -> None:
        self.machine, self.dice = machine, dice
        self.keys = Replay(sram=machine.sram)  # as they were really pressed
        self.keys.identify(machine.identity)
        self.dropped: list[int] = []  # the extra frames that it has needed during play
        self.loading = 0  # and those before play, or with the display off
        self.has_begun = self.waits = False
        self.pictures, self.sounds = _Stretch(), _Stretch()
        self.tunes = _Stretch()  # the sounds of its extra frames
        self.failure = ""
        self.picture: Picture = machine.screen()
        self.heard: Heard = {}
        self._ear, self._rehearsal = Ear(machine.board), Rehearsal(machine.board.cpu)

    def run_frame(self, keys: frozenset[str]) -> None:
        machine = self.machine
        self.keys.record(machine.frame, keys)
        machine.held = keys
        if self.dice:
            self.dice.look_in_ram()
        try:
            machine.run_frames(1)
        except MsxbenchError as error:
            self.failure = str(error)
        self.picture = machine.screen()
        self.pictures.add(crc32(self.picture.tobytes()))
        self.waits = machine.board.cpu.halted or self._rehearsal.waiting_loop() is not None

    def listen(self) -> None:
        self.heard = self._ear.take()
        self.sounds.add(frozenset(self.heard.items()))

    def overhear(self) -> None:
        self.tunes.add(frozenset(self._ear.playing().items()))

    @property
    def is_blank(self) -> bool:
        picture = draw(self.machine.board.vdp, live=True)
        return not self.heard and bool((picture == picture[0, 0]).all())

    @property
    def moment(self) -> Moment:
        return Moment(self.keys.length - 1, self.picture, self.heard, self.failure)

    def changes_in_frame(self) -> tuple[list[tuple[int, int]], list[float]]:
        """How the video settings changed during the last frame, and when they and VRAM did."""
        frame = self.machine.board.vdp.last_frame()
        settings = [one for one in frame.setting_changes if one[1] not in _UNSEEN_REGISTERS]
        times = [one[0] for one in frame.vram_changes] + [one[0] for one in settings]
        return [(index, value) for _, index, value in settings], [t - frame.top for t in times]


class Lockstep:
    """The keys follow the old build's frames. `torn` counts the frames in which only the beam
    has met the same drawing at another stage. In the `quiet` steps both finish their work without
    interrupts, which would come at other points of it.
    """

    def __init__(
        self, old: Machine, new: Machine, keys: Replay, allowances: bool, quiet: Collection[int]
    ) -> None:
        self.quiet = quiet
        self.work_began = self.work_ended = 0  # the steps of the last long job of both
        thrown: list[int] = []
        self.old, self.new = (Side(m, Dice(m, thrown) if allowances else None) for m in (old, new))
        self.sides = self.old, self.new
        self.allowances = allowances
        self.steps = self.torn = 0
        self._keys = keys
        self._doubt: Difference | None = None  # seen while both were in the middle of their work
        self._was_in_step = self._had_same_video = True

    def run(self, frames: int) -> Difference | None:
        while self.old.keys.length < frames or self._doubt:
            if difference := self.step():
                return difference
        return None

    def step(self) -> Difference | None:
        old, new = self.sides
        keys = self._keys.keys_at(old.keys.length)
        self.steps += 1
        for side in self.sides:
            side.run_frame(keys)
        is_in_step = old.waits and new.waits
        if not (old.waits or new.waits):
            if self.work_ended != self.steps - 1 or not self.work_began:
                self.work_began = self.steps
            self.work_ended = self.steps
        if self.steps in self.quiet or (self.allowances and old.waits != new.waits):
            for side in self.sides:
                if not side.waits:
                    self._catch_up(side, keys)
        for side in self.sides:
            side.listen()
        if self.allowances and old.waits and new.waits and not old.has_begun:
            is_in_step &= self._begin_together(keys)
        here = Difference(self.steps, old.moment, new.moment)
        if old.failure and old.failure == new.failure and self.steps not in self.quiet:
            raise MsxbenchError(f"both builds stop in frame {here.old.frame}: {old.failure}")
        if old.failure or new.failure:
            return here
        looks_same = np.array_equal(old.picture, new.picture)
        if not self.allowances:
            return None if looks_same and old.heard == new.heard else here
        if old.waits and new.waits:
            return self._judge_at_rest(here, looks_same, is_in_step)
        self._was_in_step, self._had_same_video = False, True
        if not (looks_same and old.heard == new.heard):
            self._doubt = self._doubt or here
        is_overdue = self._doubt and self.steps - self._doubt.step >= LONGEST_WORK
        return self._doubt if is_overdue else None

    def _catch_up(self, side: Side, keys: frozenset[str]) -> None:
        vdp = side.machine.board.vdp
        for _ in range(LONGEST_WORK):
            side.overhear()
            if side.has_begun and vdp.display_enabled:
                side.dropped.append(side.keys.length)
            else:
                side.loading += 1
            vdp.withdraw_frame_flag()
            side.run_frame(keys)
            if side.waits or side.failure:
                return
        side.failure = f"it is still at work {LONGEST_WORK} frames after the other one waits"

    def _begin_together(self, keys: frozenset[str]) -> bool:
        """Once one shows or plays something, the other may take longer. False if it has."""
        blank = [side for side in self.sides if side.is_blank]
        if len(blank) == 2:
            return True
        for side in blank:
            for _ in range(LONGEST_WORK):
                side.loading += 1
                side.run_frame(keys)
                side.listen()
                if side.failure or (side.waits and not side.is_blank):
                    break
        self.old.has_begun = self.new.has_begun = True
        self._had_same_video |= bool(blank)
        return not blank

    def _judge_at_rest(
        self, here: Difference, looks_same: bool, is_in_step: bool
    ) -> Difference | None:
        old, new = self.sides
        had_same_video, self._had_same_video = self._had_same_video, self._has_same_video()
        if not looks_same and had_same_video and self._had_same_video:
            if is_in_step and self._was_in_step:
                (was, old_times), (now, new_times) = old.changes_in_frame(), new.changes_in_frame()
                looks_same = was == now and old_times != new_times
                if looks_same:
                    self.torn += 1
            else:
                looks_same = True
        doubt, self._doubt, self._was_in_step = self._doubt, None, is_in_step
        if not looks_same or old.heard != new.heard:
            return doubt or here
        is_unwatched = doubt or self.steps in self.quiet
        has_clash = old.pictures.clashes_with(new.pictures) or old.tunes.clashes_with(new.tunes)
        if is_unwatched and has_clash:
            return doubt or here
        sounds = old.sounds.held - new.sounds.seen | new.sounds.held - old.sounds.seen
        if doubt and any(sounds):
            return doubt
        for side in self.sides:
            side.pictures.restart()
            side.sounds.restart()
            side.tunes = _Stretch()
        return None

    def _has_same_video(self) -> bool:
        """Whether they would show the same if nothing more were drawn."""
        vdps = [side.machine.board.vdp for side in self.sides]
        old, new = (vdp.present_frame() for vdp in vdps)
        if old.settings == new.settings and old.vram == new.vram:
            return True
        return np.array_equal(draw(vdps[0], live=True), draw(vdps[1], live=True))
