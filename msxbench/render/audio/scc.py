"""The SCC's five wave-table channels."""

from collections.abc import Iterable

import numpy as np

from msxbench.hardware.sound import scc
from msxbench.hardware.sound.psg import Write
from msxbench.hardware.sound.scc import DEFORMATION, ENABLE, PERIODS, VOLUMES, WAVE_LENGTH
from msxbench.render.audio import timeline
from msxbench.render.audio.timeline import TICK_CYCLES, Changes, Divider, RegisterLog, Signal

_CHANNELS = range(5)
_WAVES = [range(at, at + WAVE_LENGTH) for at in range(0, PERIODS, WAVE_LENGTH)]
_PERIODS = [range(PERIODS + 2 * channel, PERIODS + 2 * channel + 2) for channel in _CHANNELS]
_VOLUMES = [range(VOLUMES + channel, VOLUMES + channel + 1) for channel in _CHANNELS]
_ENABLE, _DEFORMATION = range(ENABLE, ENABLE + 1), range(DEFORMATION, DEFORMATION + 1)

_BYTES = np.arange(256)
_GAIN = ((_BYTES & 15) / 16 / 128).astype(np.float32)
_ENABLED = ((_BYTES >> np.arange(5)[:, None]) & 1).astype(np.float32)
# With a shorter period a channel stands still.
_LEAST_PERIOD = 9
_STANDING = 1 << 20


class SccVoices:
    """A channel at full volume moves between about -1 and 1."""

    def __init__(self, chip: scc.Scc) -> None:
        groups = [*_WAVES, *_PERIODS, *_VOLUMES, _ENABLE, _DEFORMATION]
        self.timeline = RegisterLog(bytes(chip.registers), groups, range(PERIODS, VOLUMES))
        self._dividers = [Divider(WAVE_LENGTH, TICK_CYCLES) for _ in _CHANNELS]

    def render(self, writes: Iterable[Write], start: int, ticks: int) -> Signal:
        history = self.timeline.advance(writes, start, ticks)
        mix = np.zeros(ticks, np.float32)
        for channel, divider in enumerate(self._dividers):
            stretches = _run(divider, history[_PERIODS[channel]], history[_DEFORMATION])
            gain = history[_VOLUMES[channel]].by_tick(_GAIN)
            gain = gain * history[_ENABLE].by_tick(_ENABLED[channel])
            if gain.any():
                waves = history[_WAVES[min(channel, 3)]]
                index = divider.expand(stretches) & WAVE_LENGTH - 1
                if len(waves.values) > 1:
                    versions = np.arange(len(waves.values), dtype=np.int32) * WAVE_LENGTH
                    index += versions.repeat(waves.lengths)
                table = np.frombuffer(b"".join(waves.values), np.int8).astype(np.float32)
                mix += table.take(index) * gain
        return mix


def _run(divider: Divider, periods: Changes, deformations: Changes) -> list[timeline.Stretch]:
    stretches = []
    for (value, written, length), at in zip(periods, periods.starts, strict=True):
        deformation = deformations.at(at)[0]
        if written >= 0:
            # Any write to a period starts the current byte of the wave again.
            divider.count = 0
            if deformation & scc.RESTART_ON_PERIOD:
                divider.steps = 0
        period = scc.counted_period(int.from_bytes(value, "little") & 0xFFF, deformation)
        if period < _LEAST_PERIOD:
            divider.count = 0
        stretches.append(divider.run(period + 1 if period >= _LEAST_PERIOD else _STANDING, length))
    return stretches
