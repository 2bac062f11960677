"""The picture of the load: its plot is 932 by 380 pixels, with its origin at (68, 464)."""

from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import ImageColor, ImageDraw

from msxbench.analysis.profile.counting import FrameLoad
from msxbench.analysis.profile.load_picture import (
    ALARM,
    COLORS,
    FAINT,
    GRID,
    INK,
    OTHERS,
    PAPER,
    load_picture,
)

Path = namedtuple("Path", "chain work")


def made_up(*frames, is_setup=None, stride=1):
    """Frames of 100 cycles from number 100 on. Each has the work of chains, as in "main/draw"."""
    names = dict.fromkeys(name for frame in frames for name in frame)
    paths = {n: Path(tuple(n.split("/")), sum(f.get(n, 0) for f in frames)) for n in names}
    samples = [
        FrameLoad(100 + stride * n, sum(frame.values()), 100, {paths[k]: frame[k] for k in frame})
        for n, frame in enumerate(frames)
    ]
    routines = {
        name: SimpleNamespace(inclusive=sum(p.work for p in paths.values() if name in p.chain))
        for path in paths.values()
        for name in path.chain
    }
    return SimpleNamespace(
        routines=routines,
        chains=lambda: {path: path.chain for path in paths.values()},
        samples=samples,
        worst_frame=max(samples, key=lambda load: load.busy),
        first_frame=100,
        frames=stride * len(frames),
        stride=stride,
        cycles=100 * len(frames),
        is_setup=is_setup or [False] * stride * len(frames),
        machine=SimpleNamespace(program=SimpleNamespace(name="game")),
    )


@pytest.fixture
def texts(monkeypatch):
    """What is written, in place of writing it: the place, words, colour, size and anchor."""
    found = []

    def text(pen, place, words, color, font, anchor=None):
        found.append((place, words, color, font.size, anchor))

    monkeypatch.setattr(ImageDraw.ImageDraw, "text", text)
    return found


def box(picture, color):
    """Left, top, right and bottom of the pixels of a colour."""
    rgb = ImageColor.getrgb(color) if isinstance(color, str) else color
    is_color = picture[..., 0] == rgb[0]
    is_color &= (picture[..., 1] == rgb[1]) & (picture[..., 2] == rgb[2])
    xs, ys = np.flatnonzero(is_color.any(axis=0)), np.flatnonzero(is_color.any(axis=1))
    return xs[0], ys[0], xs[-1], ys[-1]


def test_the_whole_picture(texts):
    picture = load_picture(made_up({"main/big": 50, "main/small": 25}, {"main/big": 25}))
    assert picture.shape == (520, 1280, 3)
    plot, legend = picture[:, :1001], picture[:, 1001:]
    assert box(plot[:, :534], COLORS[0]) == (68, 274, 533, 463)
    assert box(plot[:, 534:], COLORS[0]) == (0, 369, 465, 463)
    assert box(plot, COLORS[1]) == (68, 179, 533, 273)
    assert box(plot, ALARM) == (296, 166, 306, 175)
    assert box(plot, GRID) == (69, 179, 1000, 464)
    assert box(plot[:400], FAINT) == (68, 84, 1000, 84)
    assert box(plot[400:], FAINT) == (68, 64, 1000, 69)
    swatches = [box(legend, color) for color in (OTHERS, COLORS[1], COLORS[0])]
    assert swatches == [(23, y - 7, 37, y + 7) for y in (116, 144, 172)]
    assert [tuple(legend[109, x]) == ImageColor.getrgb(PAPER) for x in (24, 25)] == [True, False]
    assert texts == [
        *(((58, 464 - 95 * n), f"{25 * n}%", FAINT, 15, "rm") for n in range(5)),
        *(((68 + 466 * n, 474), f"{100 + n}", FAINT, 15, "mt") for n in range(3)),
        ((534, 496), "frame", FAINT, 15, "mt"),
        ((311, 169), "worst: frame 100, 75%", ALARM, 15, "lm"),
        ((68, 20), "game: the share of each frame used", INK, 22, None),
        ((1256, 84), "mean", FAINT, 15, "rm"),
        ((1046, 116), "others", INK, 15, "lm"),
        ((1256, 116), "0.0%", FAINT, 15, "rm"),
        ((1046, 144), "small", INK, 15, "lm"),
        ((1256, 144), "12.5%", FAINT, 15, "rm"),
        ((1046, 172), "big", INK, 15, "lm"),
        ((1256, 172), "37.5%", FAINT, 15, "rm"),
    ]


def legend(texts):
    words = [words for (x, _), words, *_ in texts if x in (1046, 1256)][1:]
    return dict(zip(words[::2], words[1::2], strict=True))


def test_a_routine_with_more_than_three_tenths_of_the_work_is_split(texts):
    load_picture(made_up({"a/b": 20, "a/c": 10, "d/e": 20, "d/f": 11, "g": 39, "idle": 0}))
    expected = {"g": "39.0%", "a": "30.0%", "e": "20.0%", "f": "11.0%", "others": "0.0%"}
    assert legend(texts) == expected


def test_seven_parts_are_named_and_long_names_are_cut(texts):
    work = {"x" * 22: 20, "y" * 21: 19, **dict.fromkeys("abcde", 10), "f": 3, "g": 2}
    picture = load_picture(made_up(work))
    assert list(legend(texts)) == ["others", *"edcba", "y" * 21, "x" * 19 + "..."]
    assert legend(texts)["others"] == "5.0%"
    assert box(picture[:, :1001], OTHERS) == (68, 107, 999, 125)


def test_the_label_of_a_late_worst_frame_is_on_its_left(texts):
    picture = load_picture(made_up({"a": 25}, {"a": 50}, stride=2))
    assert box(picture[:369, :1001], COLORS[0]) == (534, 274, 999, 368)
    assert ((640, 264), "worst: frame 102, 50%", ALARM, 15, "rm") in texts


@pytest.mark.parametrize(("is_setup", "is_dim"), [([True, False], True), ([True, True], False)])
def test_frames_of_setting_up_are_dimmed_unless_there_are_no_others(texts, is_setup, is_dim):
    picture = load_picture(made_up({"a": 100}, {"a": 100}, is_setup=is_setup))
    color, paper = (np.array(ImageColor.getrgb(one)) for one in (COLORS[0], PAPER))
    first = 0.4 * color + 0.6 * paper if is_dim else color
    assert abs(picture[[84, 463], [68, 533]] - first).max() < 1
    assert (picture[84, 534] == color).all()


def test_of_frames_that_share_a_column_the_busiest_shows(texts):
    picture = load_picture(made_up({"a": 50}, {"b": 25}, *[{}] * 3998))
    assert box(picture[:, :1001], COLORS[0]) == (68, 274, 68, 463)
