"""Sound on its way to the device."""

import os
import subprocess
import sys
from unittest.mock import Mock, call

import numpy as np
import pygame
import pytest

from msxbench.viewer.speaker import SampleQueue, Speaker


@pytest.mark.parametrize("seed", range(3))
def test_sound_that_comes_late_stops_and_starts_without_a_click(seed):
    random = np.random.default_rng(seed)
    wave = (10_000 * np.cos(np.arange(735 * 200) / 50)).astype(np.int16)
    queue, heard = SampleQueue(), []
    for frame in np.split(wave, 200):
        queue.put(frame)
        heard += [
            queue.get(512) for _ in range(random.choice([0, 1, 2, 12], p=[0.2, 0.4, 0.3, 0.1]))
        ]
    samples = np.concatenate(heard).astype(int)
    assert 0.1 < np.mean(samples == 0) < 0.7
    assert np.abs(np.diff(samples)).max() < 250  # the wave's own steepest step is 200


def test_sound_starts_with_75_ms_in_hand_and_fades_in_and_out():
    queue = SampleQueue()
    queue.put(np.full(3306, 2550, np.int16))
    assert not queue.get(1024).any()
    queue.put(np.full(1, 2550, np.int16))
    assert queue.pace == 1
    ramp = np.arange(256) * 10
    assert np.allclose(queue.get(3051), [*ramp, *[2550] * 2795], atol=1)
    assert np.allclose(queue.get(300), [*ramp[::-1], *[0] * 44], atol=1)


@pytest.mark.parametrize(("more", "pace"), [(3000, 1 + 100 / 3307 / 50), (99_000, 1.005)])
def test_a_queue_that_fills_slows_the_frames_a_little(more, pace):
    queue = SampleQueue()
    queue.put(np.zeros(3308, np.int16))
    queue.get(1)
    queue.put(np.zeros(more, np.int16))
    assert queue.pace == pytest.approx(pace, abs=1e-9)


def test_a_large_request_waits_for_enough_and_a_device_that_has_stopped_gets_no_more():
    queue = SampleQueue()
    queue.put(np.ones(4000 + 255, np.int16))
    assert not queue.get(4000).any()
    for count in 4 * 3307 - 4255, 1000, 1000:  # up to the limit, past it, and refused
        queue.put(np.ones(count, np.int16))
    assert queue.get(4000).any()
    assert np.count_nonzero(queue.get(20_000)) == 4 * 3307 + 1000 - 4000 - 255


def test_without_a_sound_device_the_speaker_is_absent(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none-such")
    speaker = Speaker()
    assert not speaker.present
    speaker.close()


def test_the_speaker_streams_16_bit_mono_and_closes_before_it_unhooks(monkeypatch):
    sdl = Mock()
    monkeypatch.setattr(pygame, "mixer", sdl)
    monkeypatch.setattr("msxbench.viewer.speaker.set_post_mix", sdl.hook)
    speaker, buffer = Speaker(), bytearray(2 * 300)
    speaker.put(np.full(4000, 0x1234, np.int16))
    sdl.hook.call_args.args[0](None, memoryview(buffer))
    assert buffer[-2:] == np.int16(0x1234).tobytes()
    speaker.close()
    assert sdl.mock_calls[0] == call.init(44_100, -16, 1, 1024, allowedchanges=0)
    assert sdl.mock_calls[2:] == [call.quit(), call.hook(None)]


@pytest.mark.slow
def test_closing_the_speaker_does_not_wait_for_its_own_callback():
    code = """if True:
        import sys, time
        from msxbench.viewer.speaker import Speaker
        sys.setswitchinterval(10)
        for _ in range(2):
            speaker, end = Speaker(), time.monotonic() + 0.1
            while time.monotonic() < end:  # so that the callback is waiting for the GIL
                assert speaker.present
            speaker.close()
    """
    environment = os.environ | {"SDL_AUDIODRIVER": "dummy"}
    subprocess.run([sys.executable, "-c", code], env=environment, timeout=30, check=True)
