from types import SimpleNamespace

import pytest
from hypothesis import Phase, find, given, settings
from hypothesis.errors import NoSuchExample
from hypothesis.vendor.pretty import pretty

from msxbench.errors import UsageError
from msxbench.testing import (
    angle,
    byte,
    key_sequences,
    signed_byte,
    signed_word,
    strategies,
    word,
)

PATIENT = settings(max_examples=2000, phases=[Phase.generate, Phase.shrink])
QUICK = settings(PATIENT, max_examples=60, derandomize=True, database=None, deadline=None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("strategy", "low", "high"),
    [
        (byte(), 0, 255),
        (signed_byte(), -128, 127),
        (word(), 0, 65535),
        (signed_word(), -32768, 32767),
        (angle(), 0, 511),
        (angle(256), 0, 255),
    ],
)
def test_numbers_reach_both_ends_and_go_no_further(strategy, low, high):
    assert find(strategy, lambda n: n >= high, settings=PATIENT) == high
    assert find(strategy, lambda n: n <= low, settings=PATIENT) == low
    assert find(strategy, lambda n: n >= 64, settings=PATIENT) == 64
    with pytest.raises(NoSuchExample):
        find(strategy, lambda n: not low <= n <= high, settings=settings(max_examples=120))


def test_a_lone_edge_is_found_and_a_range_beside_one_is_shrunk():
    assert find(word(), lambda n: n == 0x7FFF, settings=PATIENT) == 0x7FFF
    assert find(word(), lambda n: 0x7F00 < n < 0x8002, settings=PATIENT) == 0x7F01


@given(key_sequences("Left ENTER", max_frames=50))
def test_key_sequences_keep_to_their_keys_and_length(frames):
    assert len(frames) <= 50
    assert set().union(*frames) <= {"left", "return"}
    assert [frozenset(keys.split()) for keys in eval(repr(frames))] == frames


def test_a_key_sequence_shrinks_to_what_matters():
    def up_and_later_space(frames):
        ups = [n for n, keys in enumerate(frames) if "up" in keys]
        return bool(ups) and any("space" in keys for keys in frames[ups[0] + 1 :])

    assert len(find(key_sequences(max_frames=60), up_and_later_space, settings=PATIENT)) == 2


def test_an_unknown_key_is_refused_at_once():
    with pytest.raises(UsageError, match="did you mean 'left'"):
        key_sequences(["letf"])


@pytest.mark.parametrize(
    ("name", "low", "high", "edges"),
    [
        ("byte", 0, 255, {0, 16, 128, 255}),
        ("signed_byte", -128, 127, {-128, 0, 127}),
        ("word", 0, 65535, {0, 128, 256, 4096, 32768, 65280, 65535}),
        ("signed_word", -32768, 32767, {-32768, -256, -128, 0, 128, 256, 32767}),
    ],
)
def test_the_likely_numbers_are_on_and_beside_the_edges(name, low, high, edges, monkeypatch):
    ranges, likely = [], []
    integers, sampled_from = strategies.st.integers, strategies.st.sampled_from
    spy = SimpleNamespace(
        integers=lambda *ends: ranges.append(ends) or integers(*ends),
        sampled_from=lambda numbers: likely.extend(numbers) or sampled_from(numbers),
        one_of=strategies.st.one_of,
    )
    monkeypatch.setattr(strategies, "st", spy)
    getattr(strategies, name)()
    assert set(ranges) == {(low, high)}
    assert set(likely) == {n for n in range(low, high + 1) if edges & {n - 1, n, n + 1}}
    assert likely[0] == 0


def test_an_angle_is_an_eighth_and_a_part_of_one(monkeypatch):
    def tuples(*ranges):
        pairs = [(eighth, part) for eighth in ranges[0] for part in ranges[1]]
        return SimpleNamespace(map=lambda function: list(map(function, pairs)))

    def every(low, high, edges=None):
        assert edges in (None, (low, high))
        return range(low, high + 1)

    monkeypatch.setattr(strategies, "st", SimpleNamespace(integers=every, tuples=tuples))
    monkeypatch.setattr(strategies, "_with_edges", every)
    assert strategies.angle() == list(range(512))
    assert strategies.angle(12) == [*range(12), 0, 1, 2, 3]


@pytest.mark.parametrize("options", [{"keys": ""}, {"max_frames": 0}, {"max_hold": 0}])
def test_key_sequences_need_a_key_and_a_frame(options):
    with pytest.raises(UsageError, match="at least one key and one frame"):
        strategies.key_sequences(**options)


def test_one_key_for_one_frame_is_enough():
    sequences = strategies.key_sequences("A", max_frames=1, max_hold=1)
    assert find(sequences, any, settings=QUICK) == [{"a"}]


def test_key_sequences_hold_up_to_three_keys_and_fill_their_frames():
    seen = []

    @QUICK
    @given(strategies.key_sequences(max_frames=4, max_hold=1))
    def collect(keys):
        seen.append(keys)

    collect()
    assert max(map(len, seen)) == 4 and min(map(len, seen)) == 0
    assert max(len(held) for keys in seen for held in keys) == 3


def test_a_key_sequence_is_shown_as_python():
    assert repr(strategies.KeySequence()) == pretty(strategies.KeySequence()) == "[]"
    assert pretty(strategies.KeySequence([{"a"}])) == "['a'] * 1"
    assert repr(strategies.KeySequence([{"b", "a"}] * 2 + [set()])) == "['a b'] * 2 + [''] * 1"


@pytest.mark.parametrize(("options", "most"), [({}, 21), ({"max_frames": 1}, 1)])
def test_there_are_holds_for_half_as_many_frames_again(options, most, monkeypatch):
    ranges, integers = [], strategies.st.integers
    monkeypatch.setattr(strategies.st, "integers", lambda *a: ranges.append(a) or integers(*a))
    strategies.key_sequences(**options)
    assert ranges == [(1, 40), (0, most)]  # 450 frames, at 20.5 a hold
