import pytest

from msxbench.errors import UsageError
from msxbench.testing.helpers import as_word, parts_of_fixture, play
from tests.sources import lines, machine

IDLE = lines("ei | idle: | halt | jr idle")


def test_play_warns_if_it_is_not_looped_over(recwarn):
    m = machine(" jr $")
    assert list(play(m, ["a b", []])) == [{"a", "b"}, set()]
    assert (m.frame, len(recwarn)) == (2, 0)
    with pytest.warns(UserWarning, match="ran no frame") as caught:
        play(m, ["a"])
    assert caught[0].filename == __file__


def test_play_runs_a_frame_for_each_set_and_lets_go():
    m = machine(IDLE)
    first = m.frame
    seen = [(held, m.frame - first) for held in play(m, ["a b", ["c"]])]
    assert seen == [({"a", "b"}, 1), ({"c"}, 2)] and not m.held


def test_words_are_little_endian_and_have_sixteen_bits():
    assert as_word(0x1234, -1, 65535) == b"\x34\x12\xff\xff\xff\xff"
    with pytest.raises(UsageError):
        as_word(65536)


@pytest.mark.parametrize("value", [{"x": 1}, (1,), [1], 1])
def test_a_fixture_may_give_a_collection(value):
    assert parts_of_fixture(value) == [1]
