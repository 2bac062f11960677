"""What the beam met on each line: a frame's VRAM and registers at the time, from its history."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msxbench.hardware.video.history import VideoFrame, adjustment
from msxbench.hardware.video.layout import LAYOUT_REGISTERS, ScreenLayout, layout_of
from msxbench.msx.timing import LINE_CYCLES
from msxbench.render.screen.colors import Bytes

Ints = NDArray[np.intp]

# Lines are drawn whole. A change shows on a line if it comes before this cycle of it.
SPRITE_DEADLINE = 0
PIXEL_DEADLINE = 67
_TIME_BITS = 17
_LATEST = (1 << _TIME_BITS) - 1

# The bits of R#25.
TWO_PAGES, MASK_LEFT, YJK, YJK_WITH_PALETTE = 0x01, 0x02, 0x08, 0x10


class Band(NamedTuple):
    """Lines that are drawn with the same registers and palette."""

    first: int
    stop: int
    settings: bytes
    layout: ScreenLayout
    scrolls: bytes  # R#23: one value, or one for each line

    @property
    def shift(self) -> int:
        """How far to the right it is. YJK needs four bytes for its first pixel."""
        return adjustment(self.settings[18]) + (4 if self.settings[25] & YJK else 0)

    @property
    def hidden(self) -> int:
        """How many pixels at the left show the border, for a V9958's horizontal scroll."""
        return 8 if self.settings[25] & MASK_LEFT else self.settings[27]


def scrolled(first: int, stop: int, scrolls: bytes) -> Ints:
    """The line of the page that each of these lines of the screen shows."""
    return np.arange(first, stop) + np.frombuffer(scrolls, np.uint8) & 255


def bands(frame: VideoFrame, deadline: int = PIXEL_DEADLINE) -> list[Band]:
    found = []
    settings, stop = bytearray(frame.settings), frame.lines

    def add(first: int) -> None:
        now = bytes(settings)
        layout = layout_of(now[:LAYOUT_REGISTERS], frame.v9938, bool(now[25] & YJK))
        found.append(Band(first, stop, now, layout, now[23:24]))

    for cycle, index, old in sorted(frame.setting_changes, key=itemgetter(0))[::-1]:
        line = (cycle - frame.top - deadline) // LINE_CYCLES + 1
        if line <= 0:
            break
        if line < stop:
            add(line)
            stop = line
        settings[index] = old
    add(0)
    return found[::-1]


def same_shapes(all_bands: list[Band]) -> Iterator[Band]:
    """Join neighbours that differ only in their colours, scroll or shift."""

    def shape(band: Band) -> bytes:
        return band.settings[:7] + band.settings[8:12] + band.settings[25:28]

    for _, group in groupby(all_bands, shape):
        first, *rest = run = list(group)
        if rest:
            scrolls = b"".join([band.scrolls * (band.stop - band.first) for band in run])
            first = first._replace(stop=rest[-1].stop, scrolls=scrolls)
        yield first


class FrameVram:
    """VRAM through the course of a frame."""

    def __init__(self, frame: VideoFrame) -> None:
        self._final = np.frombuffer(frame.vram, np.uint8)
        self._changed: NDArray[np.bool_] | None = None
        if not frame.vram_changes:
            return
        cycles, steps, starts, olds = zip(*frame.vram_changes, strict=True)
        counts = np.array([len(old) for old in olds])
        offsets = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
        addresses = np.repeat(starts, counts) + offsets
        old = np.frombuffer(b"".join(olds), np.uint8)
        # Most of what a game uploads was there already.
        changed = np.zeros(len(self._final), np.bool_)
        changed[addresses[old != self._final.take(addresses)]] = True
        kept = changed.take(addresses).nonzero()[0]
        writes = counts.cumsum().searchsorted(kept, side="right")
        times = np.take(cycles, writes) - frame.top + 1 + offsets[kept] * np.take(steps, writes)
        times = np.minimum(np.maximum(times, 0), _LATEST).astype(np.intp)
        keys = addresses[kept] << _TIME_BITS | times
        order = keys.argsort(kind="stable")
        self._keys = np.append(keys[order], 1 << 62)
        self._olds, self._changed = old[kept[order]], changed

    def read(self, addresses: Ints, lines: Ints, deadline: int = PIXEL_DEADLINE) -> Bytes:
        """The bytes as the lines saw them. There is a row of addresses for each, or one for all."""
        values = self._final.take(addresses)
        if self._changed is None or not (changed := self._changed.take(addresses)).any():
            return values
        if addresses.ndim == 1:
            return self.read(np.tile(addresses, (len(lines), 1)), lines, deadline)
        places = changed.ravel().nonzero()[0]
        wanted = addresses.take(places)
        times = (lines * LINE_CYCLES + (deadline + 1)).take(places // addresses.shape[1])
        # The first later write to an address knows what was there before it.
        later = self._keys.searchsorted(wanted << _TIME_BITS | times)
        overwritten = (self._keys.take(later) >> _TIME_BITS == wanted).nonzero()[0]
        values.put(places.take(overwritten), self._olds.take(later.take(overwritten)))
        return values

    def read_rows(self, starts: Ints, size: int, lines: Ints) -> Bytes:
        """`size` bytes for each line, from addresses that are multiples of it."""
        rows = starts // size
        values = self._final.reshape(-1, size).take(rows, axis=0)
        if self._changed is not None:
            some = self._changed.reshape(-1, size).take(rows, axis=0).any(axis=1)
            values[some] = self.read(starts[some, None] + np.arange(size), lines[some, None])
        return values
