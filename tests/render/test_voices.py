"""The PSG and the SCC tick by tick, against counters that work as the data sheets describe."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

from msxbench.render.audio.psg import PsgVoices, _noise
from msxbench.render.audio.scc import SccVoices
from msxbench.render.audio.timeline import RegisterLog

START = 1600


def rendered(voices, writes, ticks, block=97):
    """`writes` has a register and a value for some ticks, each of which is 16 cycles."""
    parts = []
    for first in range(0, ticks, block):
        count = min(block, ticks - first)
        these = [(START + 16 * t + t % 16, *writes[t]) for t in sorted(writes)]
        start = START + 16 * first
        these = [write for write in these if start <= write[0] < start + 16 * count]
        parts.append(voices.render(these, start, count))
    return np.concatenate(parts)


def envelope_step(shape, step):
    """0 to 31, by the bits Continue, Attack, Alternate and Hold."""
    ramp, at = divmod(step, 32)
    rises = bool(shape & 4)
    if ramp and not shape & 8:
        return 0
    if ramp and shape & 1:
        return 31 if rises != bool(shape & 2) else 0
    if ramp % 2 and shape & 2:
        rises = not rises
    return at if rises else 31 - at


def psg(registers, writes, ticks):
    r, counts, steps, shifter, signal = bytearray(registers), [0] * 5, [0] * 5, 1, []
    for tick in range(ticks):
        if tick in writes:
            register, r[register] = writes[tick]
            if register == 13:
                counts[4] = steps[4] = 0
        periods = [max(r[2 * n] + 256 * (r[2 * n + 1] & 15), 1) for n in range(3)]
        periods += [2 * max(r[6] & 31, 1), max(r[11] + 256 * r[12], 1)]
        total = 0
        for n in range(3):
            fixed = 2 * (r[8 + n] & 15) + 1 if r[8 + n] & 15 else 0
            level = envelope_step(r[13], steps[4]) if r[8 + n] & 16 else fixed
            tone = 0.5 if periods[n] < 6 else steps[n] % 2  # only the mean of it can be heard
            gate = (r[7] >> n & 1 or tone) * (r[7] >> 3 + n & 1 or shifter & 1)
            total += gate * (2 ** ((level - 31) / 4) if level else 0)
        signal.append(total)
        for n, period in enumerate(periods):
            counts[n] += 1
            if counts[n] >= period:
                counts[n], steps[n] = 0, steps[n] + 1
                if n == 3:
                    shifter = shifter >> 1 | ((shifter ^ shifter >> 3) & 1) << 16
    return signal


def check_psg(settings, writes, ticks):
    registers = bytes(settings.get(number, 0) for number in range(16))
    voices = PsgVoices(SimpleNamespace(registers=registers, envelope_started=START), START)
    assert np.allclose(rendered(voices, writes, ticks), psg(registers, writes, ticks), atol=1e-5)


def test_a_log_gives_each_value_its_ticks_and_a_steady_register_just_one():
    log, table = RegisterLog(b"abc", [range(2), range(2, 3)]), np.arange(256, dtype=np.float32)
    pair, single = log.advance(
        [(START + 47, 1, ord("x")), (START + 48, 2, ord("c"))], START, 9
    ).values()
    assert list(pair) == [(b"ab", -1, 2), (b"ax", 1, 7)]
    assert single.by_tick(table).tolist() == [ord("c")]


def test_three_tones_whose_periods_volumes_and_mixer_change():
    settings = {0: 7, 2: 5, 3: 0xF0, 4: 3, 5: 1, 7: 0x38, 8: 15, 9: 0xE9, 10: 4}
    writes = {30: (0, 6), 50: (0, 2), 60: (0, 0), 70: (0, 40), 100: (0, 9), 120: (8, 0)}
    writes |= {130: (7, 0x3A), 150: (8, 7), 194: (2, 11), 200: (7, 0x38), 210: (14, 1)}
    check_psg(settings, writes, 400)


def test_noise_goes_on_unheard_and_gates_a_tone():
    writes = {40: (7, 0x36), 120: (6, 0xE3), 200: (7, 0x0F), 280: (6, 1), 300: (7, 0x2F)}
    check_psg({0: 9, 7: 0x3F, 8: 15, 9: 12, 10: 9}, writes, 400)


def test_the_noise_is_a_whole_turn_of_a_17_bit_shift_register():
    bits = _noise().astype(int)
    assert bits[:17].tolist() == [1] + [0] * 16
    assert len(bits) == 2**17 - 1
    assert np.array_equal(np.roll(bits, -17), bits ^ np.roll(bits, -3))


@pytest.mark.parametrize("shape", range(16))
def test_each_shape_of_the_envelope_step_by_step(shape):
    check_psg({7: 0x3F, 9: 16}, {3: (13, 0xF0 | shape), 150: (11, 2)}, 300)


def test_the_envelope_runs_unheard_and_restarts_only_at_a_write_of_its_shape():
    writes = {130: (10, 16), 160: (13, 10), 200: (12, 1), 500: (12, 0), 530: (10, 3)}
    check_psg({7: 0x3F, 11: 3, 13: 10}, writes | {95: (11, 1), 140: (11, 3)}, 560)


def test_a_late_listener_joins_the_envelope_where_it_is():
    registers = bytes([0, 0, 0, 0, 0, 0, 0, 0x3F, 16, 0, 0, 3, 0, 14, 0, 0])
    whole = psg(registers, {}, 400)
    for ticks in 0, 100, 310:
        chip = SimpleNamespace(registers=registers, envelope_started=START - 16 * ticks - 15)
        assert np.allclose(rendered(PsgVoices(chip, START), {}, 50), whole[ticks:][:50], atol=1e-5)


def scc(registers, writes, ticks):
    r, counts, places, signal = bytearray(registers), [0] * 5, [0] * 5, []
    for tick in range(ticks):
        if tick in writes:
            register, r[register] = writes[tick]
            if 0x80 <= register < 0x8A:
                counts[(register - 0x80) // 2] = 0
                if r[0x90] & 0x20:
                    places[(register - 0x80) // 2] = 0
        total = 0
        for n in range(5):
            sample = (r[32 * min(n, 3) + places[n] % 32] ^ 128) - 128
            total += (r[0x8F] >> n & 1) * (r[0x8A + n] & 15) / 16 * sample / 128
            period = r[0x80 + 2 * n] + 256 * (r[0x81 + 2 * n] & 15)
            if period >= 9:
                more, counts[n] = divmod(counts[n] + 16, period + 1)
                places[n] += more
        signal.append(total)
    return signal


def test_five_waves_whose_samples_periods_and_volumes_change():
    periods = b"".join(n.to_bytes(2, "little") for n in (9, 0xF123, 40, 8, 77))
    registers = random.Random(1).randbytes(128) + periods + bytes([15, 0xF3, 7, 9, 12, 0x1F, 0])
    writes = {10: (5, 99), 20: (0x84, 40), 33: (0x86, 30), 50: (0x8F, 0x0D), 60: (100, 1)}
    writes |= {70: (0x8A, 0), 101: (0x85, 1), 110: (0x90, 0x20), 121: (0x88, 50), 130: (0x8F, 0x1F)}
    writes |= {140: (0x86, 3), 150: (0x90, 0), 160: (0x86, 20), 200: (0x8A, 2)}
    heard = rendered(SccVoices(SimpleNamespace(registers=registers)), writes, 250)
    assert np.allclose(heard, scc(registers, writes, 250), atol=1e-5)


def test_a_wave_that_stands_still_never_moves():
    registers = bytes(range(128)) + bytes(10) + bytes([15, 0, 0, 0, 0, 1, 0])
    voices = SccVoices(SimpleNamespace(registers=registers))
    assert not any(voices.render([], 0, 30_000).any() for _ in range(4))
