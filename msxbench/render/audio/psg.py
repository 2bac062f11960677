"""The YM2149's three square waves, its noise and its 32-step envelope."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from msxbench.hardware.sound.psg import ENVELOPE_SHAPE, Psg, Write
from msxbench.render.audio.timeline import TICK_CYCLES, Changes, Divider, RegisterLog, Signal

_TONES = [range(0, 2), range(2, 4), range(4, 6)]
_NOISE, _MIXER, _ENVELOPE = range(6, 7), range(7, 8), range(11, 14)
_VOLUMES = [range(8, 9), range(9, 10), range(10, 11)]

_NOISE_LENGTH = (1 << 17) - 1
_RAMP_STEPS = 32
# Tones with a shorter period are above 22 kHz, where only their mean level can be heard.
_LEAST_AUDIBLE_PERIOD = 6

# Each level is 1.5 dB above the last, and a volume register picks every second one.
_LEVELS = np.array([0] + [2 ** ((level - 31) / 4) for level in range(1, 32)], np.float32)
_BYTES = np.arange(256)
_BIT = ((_BYTES >> np.arange(8)[:, None]) & 1).astype(np.float32)
_FIXED_LEVEL = np.where((_BYTES & 16 == 0) & (_BYTES & 15 > 0), _LEVELS[_BYTES % 16 * 2 + 1], 0)


def _shape(bits: int) -> Signal:
    """Three ramps of an envelope. The last two repeat for ever."""
    proceed, attack, alternate, hold = (bool(bits & mask) for mask in (8, 4, 2, 1))
    first = _LEVELS if attack else _LEVELS[::-1]
    second = first[::-1] if alternate else first
    if proceed and not hold:
        return np.concatenate([first, second, first])
    held = second[-1] if proceed else 0
    return np.concatenate([first, np.full(2 * _RAMP_STEPS, held, np.float32)])


_SHAPES = [_shape(bits) for bits in range(16)]


@cache
def _noise() -> Signal:
    """One whole turn of the 17-bit shift register, whose input is bit 0 xor bit 3."""
    bits = np.zeros(_NOISE_LENGTH, np.uint8)
    bits[0] = 1
    known = 17
    while known < _NOISE_LENGTH:
        # The rule also holds with both distances doubled, so the steps can grow.
        spacing = 1 << (known // 17).bit_length() - 1
        count = min(14 * spacing, _NOISE_LENGTH - known)
        old, newer = known - 17 * spacing, known - 14 * spacing
        bits[known : known + count] = bits[old : old + count] ^ bits[newer : newer + count]
        known += count
    return bits.astype(np.float32)


def _period(registers: bytes, mask: int) -> int:
    return max(int.from_bytes(registers[:2], "little") & mask, 1)


class PsgVoices:
    """A channel at full volume moves between 0 and 1."""

    def __init__(self, chip: Psg, now: int) -> None:
        groups = [*_TONES, _NOISE, _MIXER, *_VOLUMES, _ENVELOPE]
        self.timeline = RegisterLog(bytes(chip.registers), groups, [ENVELOPE_SHAPE])
        self._tones = [Divider(2) for _ in _TONES]
        self._noise = Divider(_NOISE_LENGTH)
        self._envelope = Divider(3 * _RAMP_STEPS)
        elapsed = max(now - chip.envelope_started, 0) // TICK_CYCLES
        self._envelope.run(_period(bytes(chip.registers[_ENVELOPE.start :]), 0xFFFF), elapsed)

    def render(self, writes: Iterable[Write], start: int, ticks: int) -> Signal:
        history = self.timeline.advance(writes, start, ticks)
        follows_envelope = [history[volume].by_tick(_BIT[4]) for volume in _VOLUMES]
        envelope = self._run_envelope(history[_ENVELOPE], any(f.any() for f in follows_envelope))
        noise_stretches = [
            self._noise.run(2 * _period(value, 0x1F), length)
            for value, _, length in history[_NOISE]
        ]
        noise = None
        mix = np.zeros(ticks, np.float32)
        for channel, tone in enumerate(self._tones):
            stretches = [
                tone.run(_period(value, 0xFFF), length)
                for value, _, length in history[_TONES[channel]]
            ]
            level = history[_VOLUMES[channel]].by_tick(_FIXED_LEVEL)
            if envelope is not None:
                level = level + follows_envelope[channel] * envelope
            if not level.any():
                continue
            # A source that the mixer turns off counts as high, which is how samples are played.
            tone_off = history[_MIXER].by_tick(_BIT[channel])
            if not tone_off.all():
                square = (tone.expand(stretches) & 1).astype(np.float32)
                at = 0
                for _, period, length in stretches:
                    if period < _LEAST_AUDIBLE_PERIOD:
                        square[at : at + length] = 0.5
                    at += length
                level = level * np.maximum(square, tone_off)
            noise_off = history[_MIXER].by_tick(_BIT[3 + channel])
            if not noise_off.all():
                if noise is None:
                    noise = _noise().take(self._noise.expand(noise_stretches), mode="wrap")
                level = level * np.maximum(noise, noise_off)
            mix += level
        return mix

    def _run_envelope(self, history: Changes, heard: bool) -> Signal | None:
        divider = self._envelope
        parts = []
        for value, written, length in history:
            if written == ENVELOPE_SHAPE - _ENVELOPE.start:
                divider.steps = divider.count = 0
            elif divider.steps >= _RAMP_STEPS:
                divider.steps = _RAMP_STEPS + (divider.steps - _RAMP_STEPS) % (2 * _RAMP_STEPS)
            stretch = divider.run(_period(value, 0xFFFF), length)
            if heard:
                steps = divider.expand([stretch])
                repeated = _RAMP_STEPS + (steps - _RAMP_STEPS & 2 * _RAMP_STEPS - 1)
                parts.append(_SHAPES[value[2] & 15][np.minimum(steps, repeated)])
        return np.concatenate(parts) if heard else None
