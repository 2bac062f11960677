import numpy as np
import pytest
from PIL import Image

from msxbench.testing import assert_screen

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
