"""Listening to a board: the PSG, the SCC and the key click, mixed."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from msxbench.hardware.board import Board
from msxbench.hardware.events import Event, Subscription
from msxbench.hardware.sound.psg import Write
from msxbench.render.audio.psg import PsgVoices
from msxbench.render.audio.resample import Resampler
from msxbench.render.audio.scc import SccVoices
from msxbench.render.audio.timeline import BLOCK_TICKS, TICK_CYCLES, RegisterLog, Signal

Samples = NDArray[np.int16]

# In the proportions that openMSX mixes them, and low enough for every channel to play at once.
_PSG_LEVEL, _SCC_LEVEL, _CLICK_LEVEL = 8400, 3600, 6400

_PORT_C = range(1)
_CLICK = (np.arange(256) >> 7).astype(np.float32)


class _Click:
    """The one-bit output at the top of the PPI's port C."""

    def __init__(self, port_c: int) -> None:
        self.timeline = RegisterLog(bytes([port_c]), [_PORT_C])

    def render(self, writes: list[Write], start: int, ticks: int) -> Signal:
        return self.timeline.advance(writes, start, ticks)[_PORT_C].by_tick(_CLICK)


_Voices = PsgVoices | SccVoices | _Click


class Sound:
    """Keeps a machine's sound until `close()`. Any number can listen, and each hears all of it."""

    def __init__(self, board: Board) -> None:
        self._resampler = Resampler()
        self._subscriptions: list[Subscription] = []
        self._sources: list[tuple[_Voices, list[Write], int]] = []
        self.follow(board)

    @property
    def listening(self) -> bool:
        """True until `close()`."""
        return bool(self._subscriptions)

    def follow(self, board: Board) -> None:
        """Go on with another board, from its present moment."""
        self._board = board
        self.skip()

    def skip(self) -> None:
        """Drop what has not been taken and go on from now, as is needed after a restore."""
        board = self._board
        self._cycle = board.now()
        self.close()
        self._sources = []
        self._hear(board.psg.on_write, PsgVoices(board.psg, self._cycle), _PSG_LEVEL)
        self._hear(board.ppi.on_click, _Click(board.ppi.port_c), _CLICK_LEVEL)
        if board.scc:
            self._hear(board.scc.on_write, SccVoices(board.scc), _SCC_LEVEL)

    def _hear(self, writes: Event[[Write]], voices: _Voices, level: int) -> None:
        log: list[Write] = []
        self._sources.append((voices, log, level))
        self._subscriptions.append(writes.subscribe(log.append))

    def take(self) -> Samples:
        """The mono samples since the last `take`, 44,100 to a second."""
        now = self._board.now()
        if now < self._cycle and self.listening:
            self.skip()  # the board was put back, and nobody said so
        parts = [np.zeros(0, np.int16)]
        taken = [0] * len(self._sources)
        while now - self._cycle >= TICK_CYCLES:
            ticks = min((now - self._cycle) // TICK_CYCLES, BLOCK_TICKS)
            end = self._cycle + ticks * TICK_CYCLES
            mix = np.zeros(ticks, np.float32)
            for index, (voices, log, level) in enumerate(self._sources):
                first, taken[index] = taken[index], bisect_left(log, (end,), taken[index])
                mix += level * voices.render(log[first : taken[index]], self._cycle, ticks)
            samples = self._resampler.convert(mix)
            parts.append(samples.round().clip(-32768, 32767).astype(np.int16))
            self._cycle = end
        for (_, log, _), count in zip(self._sources, taken, strict=True):
            del log[:count]
        return np.concatenate(parts)

    def close(self) -> None:
        """Stop listening."""
        while self._subscriptions:
            self._subscriptions.pop().remove()
