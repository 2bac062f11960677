"""Keys by frame, and the text file of docs/formats.md."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msxbench.errors import MsxbenchError
from msxbench.msx.keys import KEY_NAMES
from msxbench.replay import MAX_FRAMES, Replay
from tests.folders import outcome, refusal

CLEAN = "msxbench replay 1\nlength 100\n10 left space\n20 none\n30 a\n"
frames = st.lists(st.frozensets(st.sampled_from(sorted(KEY_NAMES)), max_size=2), max_size=30)


def replay_of(frames):
    return Replay(dict(enumerate(frames)))


def test_keys_are_held_until_the_next_line_or_the_end():
    replay = Replay.parse(CLEAN)
    held = {frame: replay.keys_at(frame) for frame in (9, 10, 19, 20, 99, 100)}
    both = {"left", "space"}
    assert held == {9: set(), 10: both, 19: both, 20: set(), 99: {"a"}, 100: set()}
    assert [replay.next_change(frame) for frame in (0, 10, 25, 30, 100)] == [10, 20, 30, 100, None]


def test_without_a_length_the_last_line_is_the_last_frame():
    assert Replay.parse("msxbench replay 1\n5 up\n59 none").length == 60


@settings(max_examples=15)
@given(frames)
def test_a_file_gives_back_the_keys_of_every_frame(frames):
    replay = replay_of(frames)
    replay.rom, replay.model, replay.hz, replay.sram = (
        "ゲーム 2",
        "msx2",
        50,
        bytes(range(99)) + b"\n" * 900 + b"1",
    )
    again = Replay.parse(str(replay))
    assert again == replay
    assert [again.keys_at(frame) for frame in range(again.length)] == frames


@settings(max_examples=15)
@given(frames, st.integers(0, 30))
def test_recording_an_earlier_frame_forgets_the_future(frames, frame):
    frame = min(frame, len(frames))
    replay = replay_of(frames)
    replay.record(frame, frozenset({"up"}))
    assert replay == replay_of([*frames[:frame], "up"])


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode() + b"\x1a",
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.upper().replace(" ", " \t").encode(),
        "# ゲーム\n\n".encode("shift-jis") + CLEAN.replace("\n", " ; é\n\n").encode("latin-1"),
        b"msxbench replay 1\n  010: Left, Space\n20\n30 = a\nLength: 100",
        b"msxbench replay 1\nlength 100\n10 space+left\n20 -\n30 a\n100 none\n",
    ],
)
def test_a_file_as_people_type_it_reads_like_a_clean_one(tmp_path, data):
    (tmp_path / "keys").write_bytes(data)
    assert Replay.read(tmp_path / "keys") == Replay.parse(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "keys:1: error: a replay is UTF-8 text that starts with 'msxbench replay 1'"),
        ("msxbench replay 2", "keys:1: error: this replay is version 2"),
        (CLEAN + "40 lfet", "keys:6: error: unknown key 'lfet'; did you mean 'left'?"),
        (CLEAN + "30 up", "keys:6: error: frame 30 comes after frame 30"),
        (CLEAN + "100 up", "keys:6: error: frame 100 is past the end"),
        (CLEAN + "lenght 5", "did you mean 'length'?"),
        (CLEAN + "length 500", "length is given twice"),
        (CLEAN + "sram 0000 * 9999999", "SRAM is at most"),
        (CLEAN + "hz 55", "hz must be 50 or 60"),
        (CLEAN + "-4 up", "expected a frame number"),
        (CLEAN + "40-50 up", "expected a frame number"),
        ("msxbench replay 1\nlength " + "9" * 5000, "at most 5,184,000 frames"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(text, message):
    with pytest.raises(MsxbenchError) as error:
        Replay.parse(text, "keys")
    assert message in str(error.value)


TEXT = f"""msxbench replay 1
rom My Game
sha1 {"ab" * 20}
model msx2+
hz 50
mapper ascii8-sram
stack drive
args A%3B%20b
sram 00 * 32
sram 0102
length 9

2 a left
4 none
"""


def test_a_replay_is_written_as_the_format_says(tmp_path):
    replay = Replay({2: "left A", 3: ["a", "left"], 4: ""}, 9, sram=bytes(32) + b"\1\2")
    identity = {"rom": "My#\nGame", "sha1": "ab" * 20, "model": "msx2+", "hz": 50}
    replay.identify(identity | {"mapper": "ascii8-sram", "stack": "drive", "args": "A; b"})
    replay.write(tmp_path / "a")
    assert (tmp_path / "a").read_text() == TEXT
    replay.rom = "My Game"
    assert Replay.parse(TEXT.replace("msx2+", "MSX2+")) == replay != TEXT
    assert repr(replay) == "Replay({2: ['a', 'left'], 4: []}, 9)"
    assert str(Replay()) == "msxbench replay 1\nlength 0\n\n"


def test_frames_are_added_cut_off_and_taken_from_another_replay():
    replay = Replay()
    replay.append("a")
    replay.append("b", 0)
    replay.append(["c"], 3)
    assert replay == Replay({0: "a", 1: "c"}, 4) == Replay({0: "a", 1: "c", 4: "d"}, 4)
    twin = replay.copy()
    twin.truncate(1)
    twin.truncate(5)
    assert (twin, replay.keys_at(1)) == (Replay({0: "a"}), {"c"})
    replay.continue_with(Replay({0: "x", 3: "y", 6: "z"}), 2, 6)
    assert replay == Replay({0: "a", 1: "c", 2: "x", 3: "y"}, 6)
    replay.continue_with(None, 2, 4)
    assert replay == Replay({0: "a", 1: "c", 2: ""}, 4)
    replay.continue_with(None, 1, 1)
    assert replay == Replay({0: "a"})


def error_of(*lines):
    found = outcome(Replay.parse, "\n".join(["msxbench replay 1", *lines]))
    return found.partition("error: ")[2].split("\n")[0] if isinstance(found, str) else None


def test_a_replay_has_at_most_a_day_and_4_mb_of_sram():
    assert Replay({MAX_FRAMES - 1: "a"}).length == MAX_FRAMES
    for frame in -1, MAX_FRAMES:
        assert refusal(Replay, {frame: "a"}) == f"a replay has frames 0 to 5,183,999, not {frame:,}"
    too_long = "a replay is at most 5,184,000 frames long"
    lengths = "000005184000", "5184001", "0" * 13
    assert [error_of(f"length {digits}") for digits in lengths] == [None, too_long, too_long]
    sram = "sram 00", "sram 00 * 4194303"
    assert (error_of(*sram), error_of(*sram, "sram 00")) == (
        None,
        "SRAM is at most 4,194,304 bytes",
    )


def test_errors_name_frames_and_cut_long_words_short():
    assert error_of("5 a", "length 5") == "frame 5 is past the end: the length is 5"
    assert error_of("length 5", "6 none") == "frame 6 is past the end: the length is 5"
    assert error_of("length 6", "5 a") is None
    long = "q" * 40
    hint = "a line of keys starts with its frame number"
    assert error_of(f"{long}q 1") == f"unknown field '{long}'; {hint}"
    assert error_of(f"1 {long}") == f"unknown key '{long}'"
    assert error_of(f"1 a {long}q") == f"unknown key '{long}...'"
    assert refusal(Replay.parse, "?" * 300).endswith("'\n" + "?" * 200)
    assert refusal(Replay.parse, "\x1b[2J").endswith("'msxbench replay 1'")
