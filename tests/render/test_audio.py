"""Pitch, level and envelope against the YM2149's and the SCC's data sheets."""

import wave

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msxbench.errors import MsxbenchError
from msxbench.render.audio import Sound, wav_writer, write_wav
from msxbench.render.audio.wav import require_room
from tests.render.sound_bench import (
    ALL_OFF,
    CPU_HZ,
    NOISE_A,
    PSG_HZ,
    RATE,
    TONE_A,
    Bench,
    pitch,
    spectrum,
)


def loudness(samples, pieces):
    """The strength of a high tone in each piece; the difference takes slow drift away."""
    return np.array([np.diff(piece).std() for piece in np.array_split(samples, pieces)])


@pytest.mark.parametrize(("channel", "period"), [(0, 8), (1, 0xFE), (2, 0xFFF)])
def test_a_tone_is_the_clock_over_16_times_its_period(channel, period):
    registers = {2 * channel: period & 255, 2 * channel + 1: period >> 8 | 0xF0, 8 + channel: 15}
    bench = Bench().set(r7=ALL_OFF ^ 1 << channel, **{f"r{n}": v for n, v in registers.items()})
    assert pitch(bench.hear(1)) == pytest.approx(PSG_HZ / 16 / period, abs=1)


def test_each_step_of_volume_is_3_decibels():
    bench = Bench().set(r0=100, r7=TONE_A)
    levels = [bench.set(r8=volume).hear(0.2)[-4000:].std() for volume in range(16)]
    assert levels[0] == 0
    assert np.diff(20 * np.log10(levels[1:])) == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(("shape", "drawing"), [(10, "\\/\\"), (13, "/^^")])
def test_envelope_shapes_take_256_times_their_period(shape, drawing):
    period = 0x500
    bench = Bench().set(r0=12, r7=TONE_A, r8=15)
    full = loudness(bench.hear(0.1), 2)[1]
    bench.set(r8=16, r11=0, r12=5, r13=shape)
    ramp = np.append(0, 2 ** (np.arange(-30, 1) / 4))
    parts = {"/": ramp, "\\": ramp[::-1], "_": np.zeros(32), "^": np.ones(32)}
    expected = np.concatenate([parts[sign] for sign in drawing + drawing[1:]])
    samples = bench.hear(5 * 256 * period / PSG_HZ)
    starts = np.linspace(0, len(samples), 5 * 32, endpoint=False).astype(int)
    heard = [np.diff(samples[start + 40 : start + 240]).std() / full for start in starts]
    assert heard == pytest.approx(expected, abs=0.015)


def test_writing_the_same_shape_starts_the_envelope_again():
    bench = Bench().set(r0=12, r7=TONE_A, r8=16, r12=2, r13=0)
    first = loudness(bench.hear(0.2), 8)
    assert loudness(bench.set(r13=0).hear(0.2), 8) == pytest.approx(first, rel=0.05, abs=1)


def test_a_late_listener_hears_the_rest_of_an_envelope():
    early, late = Bench(), Bench(listen=False)
    for bench in early, late:
        bench.cycle = 1000
        bench.set(r0=12, r7=TONE_A, r8=16, r12=16, r13=0)
    early.hear(0.2)
    late.cycle = early.cycle
    late.sound = Sound(late)
    assert loudness(late.hear(0.2), 4) == pytest.approx(loudness(early.hear(0.2), 4), rel=0.05)


@pytest.mark.parametrize("period", [31])
def test_noise_takes_a_new_random_value_at_the_clock_over_16_times_its_period(period):
    samples = Bench().set(r6=period, r7=NOISE_A, r8=15).hear(2)[RATE:]
    changes = np.count_nonzero(np.diff(samples > 0))
    assert changes == pytest.approx(PSG_HZ / 16 / period / 2, rel=0.05)


def test_the_volume_register_plays_samples():
    bench = Bench().set(r7=ALL_OFF)
    for index in range(8000):
        bench.cycle = index * CPU_HZ // 8000
        bench.set(r8=round(11 + 4 * np.sin(2 * np.pi * 500 * index / 8000)))
    assert pitch(bench.hear(0)) == pytest.approx(500, abs=1)


def test_a_high_tone_has_no_false_tones_below_it():
    heard = spectrum(Bench().set(r0=11, r7=TONE_A, r8=15).hear(1.5)[-RATE:])
    assert np.delete(heard[:20_000], range(10_150, 10_190)).max() < heard.max() / 1000


@pytest.mark.parametrize(("channel", "period"), [(0, 30), (2, 0xFD), (4, 0x6AF)])
def test_an_scc_wave_repeats_at_the_clock_over_32_times_one_more_than_its_period(channel, period):
    samples = Bench().set_scc(channel, period).hear(1)
    assert pitch(samples) == pytest.approx(CPU_HZ / 32 / (period + 1), abs=1)


def test_scc_volume_is_linear_and_a_period_below_9_is_silent():
    loud, soft = (Bench().set_scc(0, 200, volume).hear(0.5).std() for volume in (15, 5))
    assert loud / soft == pytest.approx(3, rel=0.01)
    assert not Bench().set_scc(0, 8).hear(0.2).any()


def test_the_key_click_is_heard():
    bench = Bench()
    for index in range(2000):
        bench.cycle = index * CPU_HZ // 2000
        bench.ppi.outputs()[0xAB](0x0E | index & 1)
    assert pitch(bench.hear(1 / 2000)) == pytest.approx(1000, abs=1)


@settings(max_examples=2, deadline=None)
@given(st.randoms(use_true_random=True))
def test_the_samples_do_not_depend_on_when_they_are_taken(random):
    whole, cut = Bench(), Bench()
    pieces = []
    for _ in range(300):
        whole.cycle = cut.cycle = cut.cycle + random.choice([0, 11, 300, 9000])
        register, value = random.randrange(14), random.choice([0, 1, 16, random.randrange(256)])
        offset = random.choice([random.randrange(0x80), random.randrange(0x80, 0x90)])
        for bench in whole, cut:
            bench.set(**{f"r{register}": value}).scc.write(offset, value)
        if random.random() < 0.1:
            pieces.append(cut.hear(0))
    expected = whole.hear(0)
    assert len(expected) == pytest.approx(whole.cycle * RATE / CPU_HZ, abs=1.5)
    assert np.abs(np.concatenate([*pieces, cut.hear(0)]) - expected).max() <= 1


def test_taking_twice_at_one_moment_loses_nothing():
    once, twice = (Bench().set(r0=100, r7=TONE_A, r8=15) for _ in range(2))
    for bench in once, twice:
        bench.cycle = 16 * 150
        bench.hear(0)
    assert len(twice.hear(0)) == 0
    assert np.array_equal(once.hear(0.002), twice.hear(0.002))


def test_sound_goes_on_after_the_clock_is_put_back():
    bench = Bench().set(r0=100, r7=TONE_A, r8=15)
    saved = bench.psg.save()
    bench.set(r0=50).hear(1)
    bench.cycle = 0
    bench.psg.load(saved)
    assert len(bench.hear(0)) == 0
    assert pitch(bench.hear(1)) == pytest.approx(PSG_HZ / 1600, abs=1)


def test_listeners_come_and_go_without_disturbing_each_other():
    alone, shared = Bench(), Bench()
    visitor = Sound(shared)
    for bench in alone, shared:
        bench.set(r0=100, r7=TONE_A, r8=15).set_scc(0, 200).cycle = 90_000
    assert visitor.take().any()
    visitor.close()
    assert (visitor.listening, shared.sound.listening) == (False, True)
    assert (alone.set(r0=50).hear(0.1) == shared.set(r0=50).hear(0.1)).all()
    shared.sound.close()
    for event in shared.psg.on_write, shared.scc.on_write, shared.ppi.on_click:
        assert not event.callbacks


def test_the_sources_are_mixed_in_the_proportions_of_openmsx():
    def step(change):
        bench = Bench().set(r7=ALL_OFF).set_scc(0, 200, 0, [64] * 32)
        bench.hear(0.001)
        change(bench)
        return bench.hear(0.002)[22:].max() * 1.016  # a little of it has died away by then

    assert step(lambda bench: bench.set(r8=15)) == pytest.approx(8400, rel=0.03)
    assert step(lambda bench: bench.scc.write(0x8A, 8)) == pytest.approx(3600 / 4, rel=0.03)
    assert step(lambda bench: bench.ppi.outputs()[0xAB](0x0F)) == pytest.approx(6400, rel=0.03)


def test_a_sound_that_is_too_loud_is_clipped():
    bench = Bench().set(r7=ALL_OFF)
    for channel in range(5):
        bench.set_scc(channel, 200, 15, [128] * 32)
    bench.scc.write(0x8F, 0x1F)
    for volume, sample, limit in (15, 127, 32767), (0, 128, -32768):
        bench.hear(0.1)
        bench.set(r8=volume, r9=volume, r10=volume)
        for offset in range(128):
            bench.scc.write(offset, sample)
        assert bench.hear(0.001)[30] == limit


def test_what_was_taken_or_skipped_is_not_heard_again():
    bench = Bench().set(r7=ALL_OFF)
    bench.cycle = 16
    assert len(bench.hear(0)) == 1
    bench.set(r8=15).hear(0.01)
    assert not any(log for _, log, _ in bench.sound._sources)
    bench.set(r8=0).cycle += CPU_HZ
    bench.sound.skip()
    assert len(bench.psg.on_write.callbacks) == 1
    assert len(bench.hear(0.01)) == pytest.approx(441, abs=1)
    bench.sound.close()
    bench.cycle = 0
    assert (len(bench.hear(0)), bench.sound.listening) == (0, False)


def test_a_wav_file_holds_at_most_13_hours(tmp_path, monkeypatch):
    require_room("a.wav", 13 * 3600)
    with pytest.raises(MsxbenchError, match=r"^a\.wav: a WAV file holds at most 13 hours$"):
        require_room("a.wav", 13 * 3600 + 1)
    monkeypatch.setattr("msxbench.render.audio.wav.MAX_SECONDS", 1)
    with pytest.raises(MsxbenchError), wav_writer(tmp_path / "a.wav") as add:
        add(np.zeros(RATE, np.int16))
        add(np.zeros(1, np.int16))
    assert not list(tmp_path.iterdir())


def test_a_wav_file_holds_the_samples(tmp_path):
    write_wav(tmp_path / "a.wav", np.array([1, -2, 300], np.int16))
    with wave.open(str(tmp_path / "a.wav")) as wav:
        assert wav.getparams()[:4] == (1, 2, RATE, 3)
        assert wav.readframes(3) == b"\x01\x00\xfe\xff\x2c\x01"
