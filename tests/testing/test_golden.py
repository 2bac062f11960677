import numpy as np
import pytest
from PIL import Image

from msxbench.testing import assert_screen
from tests.testing.failures import is_hidden

BLUE = np.full((6, 10, 3), (0, 0, 90), np.uint8)


@pytest.fixture
def compare(tmp_path):
    golden = tmp_path / "golden" / "title.png"
    assert_screen(BLUE, golden, update=True)
    return lambda screen, **options: assert_screen(screen, golden, failures=tmp_path, **options)


def changed(*places):
    picture = BLUE.copy()
    for x, y in places:
        picture[y, x, 0] = 30
    return picture


def test_the_same_screen_passes_and_leaves_nothing(compare, tmp_path):
    compare(BLUE)
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.parametrize(
    ("screen", "message"),
    [
        (changed((7, 2)), r"1 pixel differs, from \(7, 2\) to \(7, 2\)"),
        (changed((7, 2), (1, 5)), r"2 pixels differ, from \(1, 2\) to \(7, 5\)"),
        (BLUE[:4, :9], "it is 9x4 pixels, not 10x6"),
    ],
)
def test_another_screen_fails_until_it_is_made_golden(compare, tmp_path, screen, message):
    with pytest.raises(AssertionError, match=message):
        compare(screen)
    assert np.array_equal(Image.open(tmp_path / "title.actual.png"), screen)
    compare(screen, update=True)
    compare(screen)


def test_a_file_that_is_no_picture_counts_as_missing(compare, tmp_path):
    (tmp_path / "golden" / "title.png").write_text("not a picture")
    with pytest.raises(AssertionError, match="there is no picture in"):
        compare(BLUE)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grey(width, height):
    return np.full((height, width, 3), 90, np.uint8)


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
