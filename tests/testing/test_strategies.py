import pytest
from hypothesis import Phase, find, given, settings
from hypothesis.errors import NoSuchExample

from msxbench.errors import UsageError
from msxbench.testing import (
    angle,
    byte,
    key_sequences,
    play,
    signed_byte,
    signed_word,
    word,
)
from tests.sources import machine

PATIENT = settings(max_examples=2000, phases=[Phase.generate, Phase.shrink])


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


def test_play_warns_if_it_is_not_looped_over(recwarn):
    m = machine(" jr $")
    assert list(play(m, ["a b", []])) == [{"a", "b"}, set()]
    assert (m.frame, len(recwarn)) == (2, 0)
    with pytest.warns(UserWarning, match="ran no frame"):
        play(m, ["a"])
