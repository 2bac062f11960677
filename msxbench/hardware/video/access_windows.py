"""When the V9938's command engine gets to VRAM, which decides how long a command takes.

Time here is in ticks of the VDP's clock, six to a CPU cycle. The display leaves VRAM free only at
fixed ticks of each line, the access windows. They, and the least ticks between a command's
accesses, are those that the openMSX project measured on a real chip.
"""

from array import array
from bisect import bisect_left
from functools import cache

from msxbench.hardware.device import Pointer32
from msxbench.hardware.video.beam import TICKS, MovableBeam
from msxbench.msx.timing import LINE_TICKS

_CPU_DELAY = 16  # ticks from an access to the data port until it can have a window
_DISPLAY_TICK = 202  # of a line: where the display period begins and ends
_LEVELS = 11  # no row has 2 ** 11 accesses

DISPLAY_OFF, SPRITES_OFF, SPRITES_ON = range(3)


def _every(step: int, first: int, last: int) -> list[int]:
    return list(range(first, last + 1, step))


_REFRESH = _every(128, 284, 1180)  # the ticks that keep the memory alive
_WINDOWS = {
    DISPLAY_OFF: [
        *_every(8, 0, 120),
        *(tick for tick in _every(8, 164, 1228) if tick not in _REFRESH),
        *_every(8, 1268, 1324),
        *(1334, 1344, 1352, 1360),
    ],
    SPRITES_OFF: [
        *_every(8, 6, 118),
        *(162, 170),
        *_every(32, 182, 1206),
        *(tick for tick in _every(32, 188, 1212) if tick not in _REFRESH),
        *_every(8, 1266, 1322),
        *(1332, 1342, 1350, 1358, 1366),
    ],
    SPRITES_ON: [
        *(28, 92, 162, 170),
        *(tick for tick in _every(32, 188, 1212) if tick not in _REFRESH),
        *(1264, 1330),
    ],
}


@cache
def waits(windows: int, least: int) -> list[int]:
    """For each tick of a line, how far off the first window is that lies at least `least` ahead."""
    ticks = sorted(_WINDOWS[windows])
    ticks += [tick + LINE_TICKS for tick in ticks]
    return [ticks[bisect_left(ticks, tick + least)] - tick for tick in range(LINE_TICKS)]


class AccessWindows:
    """Which of the three sets of windows is in force when."""

    def __init__(self, beam: MovableBeam) -> None:
        self._beam = beam
        self.before = self.after = DISPLAY_OFF  # in the picture, before and after `changes_at`
        self.changes_at = 0

    def change(self, windows: int, tick: int, changes_at: int) -> None:
        if windows != self.after:
            if tick >= self.changes_at:
                self.before = self.after
            self.after, self.changes_at = windows, changes_at

    def at(self, tick: int) -> int:
        if tick < self._picture_start() or self._beam.missed_start:
            return DISPLAY_OFF
        return self.before if tick < self.changes_at else self.after

    def first_from(self, tick: int) -> int:
        """The first window that is not before a tick."""
        ahead: list[int] = waits(self.at(tick), 0)
        return tick + ahead[tick % LINE_TICKS]

    def end_of(self, tick: int) -> int:
        """When the windows that are in force at a tick end."""
        start = self._picture_start()
        if tick < start:
            return start
        end = start + self._beam.lines * LINE_TICKS
        if tick < self.changes_at and not self._beam.missed_start:
            return min(end, self.changes_at)
        return end

    def _picture_start(self) -> int:
        return (self._beam.top - self._beam.origin) * TICKS + _DISPLAY_TICK


class CommandProgress:
    """The next access of a command. When no row is left, `tick` is that of the last access."""

    def __init__(self, tick: int, row: int, access: int, done: int) -> None:
        self.tick, self.row = tick, row
        self.access, self.done = access, done  # how many are done in that row, and in all

    def copy_from(self, other: "CommandProgress") -> None:
        self.tick, self.row, self.access, self.done = (
            other.tick,
            other.row,
            other.access,
            other.done,
        )


class CommandPace:
    """How one kind of command gets on in one set of windows.

    A command has rows of pixels or bytes, each of which takes `len(gaps)` accesses. `gaps` has the
    least ticks after each of them, and `row_gap` replaces the last at a row's end.
    """

    def __init__(self, windows: int, gaps: tuple[int, ...], row_gap: int) -> None:
        self._steps = len(gaps)
        self._least_gap: int = min(gaps)
        self._row_waits = waits(windows, row_gap)
        self._cpu_waits, self._next_waits = waits(windows, _CPU_DELAY), waits(windows, 1)
        self._table = array("i", [ticks for gap in gaps for ticks in waits(windows, gap)] * _LEVELS)
        self._jumps: Pointer32 = memoryview(self._table)
        at = self._steps * LINE_TICKS
        for half in range(_LEVELS - 1):
            for access in range(self._steps):
                for tick in range(LINE_TICKS):
                    ticks = self._jump(half, access, tick)
                    self._jumps[at] = ticks + self._jump(half, access + (1 << half), tick + ticks)
                    at += 1

    def _jump(self, level: int, access: int, tick: int) -> int:
        """The ticks from one access of a row until 2 ** level accesses later."""
        table = level * self._steps + access % self._steps
        return self._jumps[table * LINE_TICKS + tick % LINE_TICKS]

    def advance(self, progress: CommandProgress, rows: list[int], limit: int) -> None:
        """Make the accesses before the tick `limit`."""
        tick, row, access, row_count = progress.tick, progress.row, progress.access, len(rows)
        while tick < limit and row < row_count:
            left = rows[row] * self._steps - access
            if left == 1:
                row, access = row + 1, 0
                progress.done += 1
                if row < row_count:
                    tick += self._row_waits[tick % LINE_TICKS]
                continue
            level, count = 0, 1
            while 2 * count < left and 2 * count * self._least_gap < limit - tick:
                level, count = level + 1, 2 * count
            while (later := tick + self._jump(level, access, tick)) > limit and level:
                level, count = level - 1, count // 2
            tick, access = later, access + count
            progress.done += count
        progress.tick, progress.row, progress.access = tick, row, access

    def give_way(self, progress: CommandProgress, tick: int) -> None:
        """The CPU asks for VRAM at this tick, and has priority."""
        taken = tick + self._cpu_waits[tick % LINE_TICKS]
        if progress.tick <= taken:
            progress.tick = taken + self._next_waits[taken % LINE_TICKS]
