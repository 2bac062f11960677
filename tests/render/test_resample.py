"""From one value a tick to 44,100 samples a second."""

import numpy as np
import pytest

from msxbench.render.audio.resample import Resampler

CPU_HZ = 3_579_545


def check_sine(hz, gain):
    ticks = np.arange(3000)
    wave = np.sin(2 * np.pi * hz * 16 / CPU_HZ * ticks).astype(np.float32)
    resampler = Resampler()
    samples = np.concatenate([resampler.convert(part) for part in np.split(wave, [1, 2, 1000])])
    assert len(samples) == 3000 * 16 * 44_100 // CPU_HZ + 1
    seconds = np.arange(len(samples)) / 44_100 - 64 * 16 / CPU_HZ
    coupling = 1j * hz / (10 + 1j * hz)
    expected = (gain * coupling * np.exp(2j * np.pi * hz * seconds)).imag
    error = (samples - expected)[40:]
    assert np.abs(error - error.mean()).max() < 0.005, hz


def test_a_sine_below_the_cutoff_comes_out_64_ticks_late_and_one_above_it_not_at_all():
    for hz, gain in (1000, 1), (15_000, 1), (19_500, 0.5), (25_000, 0):
        check_sine(hz, gain)


def test_a_step_dies_away_as_through_a_filter_at_10_hz():
    resampler = Resampler()
    assert Resampler().convert(np.array([3, 9], np.float32)) == pytest.approx([0], abs=1e-3)
    assert np.allclose(resampler.convert(np.full(500, 3, np.float32)), 0)
    resampler.convert(np.full(128, 4, np.float32))
    samples = resampler.convert(np.full(3000, 4, np.float32))
    seconds = np.arange(len(samples)) / 44_100 + 64 * 16 / CPU_HZ
    assert np.allclose(samples, np.exp(-2 * np.pi * 10 * seconds), atol=0.002)


def test_a_lone_tick_comes_out_as_a_sinc_in_a_kaiser_window():
    signal = np.zeros(400, np.float32)
    signal[100] = 1
    samples = Resampler().convert(signal)
    distances = np.arange(len(samples)) * CPU_HZ / 16 / 44_100 - 64 - 100  # in ticks
    window = np.interp(distances, np.arange(-64, 65), np.kaiser(129, 7), 0, 0)
    width = 2 * 19_500 * 16 / CPU_HZ
    expected = width * np.sinc(width * distances) * window
    assert np.allclose(samples, expected - 2 * np.pi * 10 / 44_100 * expected.cumsum(), atol=2e-4)
