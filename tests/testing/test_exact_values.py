"""The small parts of `msxbench.testing`, with whole messages and both sides of each limit."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from PIL import Image

from msxbench.errors import UsageError
from msxbench.replay import Replay
from msxbench.testing import postmortem, strategies
from msxbench.testing.bench import Bench, file_name
from msxbench.testing.golden import assert_screen
from msxbench.testing.helpers import as_word, parts_of_fixture, play
from msxbench.testing.journal import Journal
from tests.sources import lines, machine

IDLE = lines("ei | idle: | halt | jr idle | small: | ld b,1 | ld hl,2 | ret")
QUICK = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink],
)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grey(width, height):
    return np.full((height, width, 3), 90, np.uint8)


def is_hidden(failure, name):
    [entry] = [entry for entry in failure.traceback if entry.name == name]
    return entry.ishidden(failure)


@pytest.mark.parametrize(
    ("width", "changed", "what"),
    [
        (4, [(3, 1)], "1 pixel differs, from (3, 1) to (3, 1)"),
        (4, [(3, 0), (1, 2)], "2 pixels differ, from (1, 0) to (3, 2)"),
        (5, [], "it is 5x3 pixels, not 4x3"),
    ],
)
def test_a_wrong_screen_is_described(width, changed, what):
    assert_screen(grey(4, 3), "a/b/good.png", update=True)
    screen = grey(width, 3)
    for x, y in changed:
        screen[y, x, 0] = 0
    with pytest.raises(AssertionError) as failure:
        assert_screen(screen, "a/b/good.png", failures="out")
    assert str(failure.value).replace("\\", "/").splitlines() == [
        f"the screen is not a/b/good.png: {what}",
        "out/good.diff.png shows what was expected, what is there, and the difference.",
        "If the change is meant, run pytest --update-golden",
    ]
    assert is_hidden(failure, "assert_screen")
    assert np.array_equal(Image.open("out/good.actual.png"), screen)


def test_the_difference_is_three_panels_at_twice_the_size():
    assert_screen(grey(2, 1), "good.png", update=True)
    screen = grey(2, 1)
    screen[0, 1] = 7
    with pytest.raises(AssertionError):
        assert_screen(screen, "good.png", failures="out")
    greys = [90, 90, *[128] * 8, 90, 7, *[128] * 8, 30]
    row = [[level] * 3 for level in greys] + [[255, 0, 255]]
    expected = np.array([row]).repeat(2, axis=0).repeat(2, axis=1)
    assert np.array_equal(Image.open("out/good.diff.png"), expected)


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
    assert repr(strategies.KeySequence()) == "[]"
    assert repr(strategies.KeySequence([{"b", "a"}] * 2 + [set()])) == "['a b'] * 2 + [''] * 1"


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


def test_a_file_name_has_eighty_letters_and_a_checksum():
    # The check value of CRC-32 is CBF43926.
    assert file_name(SimpleNamespace(name="x" * 99, nodeid="123456789")) == "x" * 80 + "-3926"


@pytest.mark.parametrize(("options", "is_on"), [({}, True), ({"contracts": False}, False)])
def test_contracts_are_on_unless_a_mark_says_otherwise(options, is_on):
    bench, m = Bench(), machine(IDLE)
    m.contracts = None
    assert not bench.is_for(None)
    bench.adopt(m, options)
    assert m.contracts is is_on and bench.is_for(None)
    bench.end_test()
    assert not bench.is_for(None)


def test_a_finding_fails_the_test_that_made_it_and_no_later_one():
    bench, m = Bench(), machine(lines("ld (start),a | ei | idle: | halt | jr idle"))
    bench.adopt(m, {"checks": True})
    with pytest.raises(pytest.fail.Exception, match="rom-write") as failure, bench.running(None):
        m.run_frames(20)
    assert not failure.value.pytrace
    assert is_hidden(failure, "_assert_clean") and is_hidden(failure, "running")
    bench.end_test()
    with bench.running(None):
        m.run_frames(1)


def test_changed_registers_are_shown_with_all_their_digits():
    m = machine(IDLE)
    journal = Journal(m, id)
    m.call("small", bc=0, hl=0xFFFF)
    steps = list(postmortem.of_machine(journal))[2:4]
    assert [step.split()[-1] for step in steps] == ["b=01", "hl=0002"]


def test_only_the_end_of_a_run_is_stepped(monkeypatch):
    m = machine(IDLE)
    journal, starts, steps = Journal(m, id), [], postmortem.Rerun.steps

    def noted(rerun, until, **options):
        starts.append(rerun.system.board.vdp.frame)
        return steps(rerun, until, **options)

    monkeypatch.setattr(postmortem.Rerun, "steps", noted)
    m.run_frames(20)
    listing = "\n".join(postmortem.of_machine(journal))
    assert starts == [17]  # two frames of 50 Hz are 2.4 of 60 Hz
    assert f"in frame {m.frame}," in listing


def test_the_stepped_end_of_a_run_has_the_keys_of_its_last_frame():
    m = machine(lines("di | ld a,8 | out (0aah),a | again: | xor a | in a,(0a9h) | jr again"))
    journal = Journal(m, id)
    m.play(Replay({19: "space"}, 30))
    m.run_frames(20)
    reads = [line for line in postmortem.of_machine(journal) if "in a,(0a9h)" in line]
    assert reads and all(line.endswith("a=FE") for line in reads)  # space is bit 0 of row 8


@pytest.mark.parametrize(("options", "most"), [({}, 21), ({"max_frames": 1}, 1)])
def test_there_are_holds_for_half_as_many_frames_again(options, most, monkeypatch):
    ranges, integers = [], strategies.st.integers
    monkeypatch.setattr(strategies.st, "integers", lambda *a: ranges.append(a) or integers(*a))
    strategies.key_sequences(**options)
    assert ranges == [(1, 40), (0, most)]  # 450 frames, at 20.5 a hold
