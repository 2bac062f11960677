import numpy as np
import pytest
from PIL import Image, ImageSequence

from msxbench.render.gif import gif_writer
from msxbench.render.png import write_png


def frames_of(path):
    with Image.open(path) as gif:
        return [
            (np.array(frame.convert("RGB")), frame.info["duration"])
            for frame in ImageSequence.Iterator(gif)
        ]


def moving_dot(frame):
    picture = np.full((192, 256, 3), (33, 200, 66), np.uint8)
    picture[frame % 192, frame % 256] = 255, 254, 253
    return picture


@pytest.mark.parametrize(("hz", "lines"), [(60, 262), (50, 313)])
def test_it_lasts_as_long_as_the_frames_and_no_browser_slows_it(tmp_path, hz, lines):
    with gif_writer(tmp_path / "a.gif", hz) as add:
        for frame in range(13):
            add(moving_dot(frame))
    elapsed = 0
    frame_ms = lines * 228 / 3579.545
    for picture, duration in frames_of(tmp_path / "a.gif"):
        frame = int(picture[..., 0].max(axis=1).argmax())
        assert np.array_equal(picture, moving_dot(frame))
        assert abs(elapsed - frame * frame_ms) <= 20
        assert duration >= 20
        elapsed += duration
    assert elapsed == pytest.approx(13 * frame_ms, abs=10)


def test_a_long_one_keeps_time(tmp_path):
    with gif_writer(tmp_path / "a.gif") as add:
        for _ in range(1200):
            add(np.zeros((1, 1, 3), np.uint8))
    assert frames_of(tmp_path / "a.gif")[0][1] == round(1200 * 262 * 228 / 3579.545 / 20) * 20


def test_a_still_picture_is_written_once(tmp_path):
    with gif_writer(tmp_path / "a.gif") as add:
        for _ in range(60):
            add(moving_dot(0))
    assert [duration for _, duration in frames_of(tmp_path / "a.gif")] == [1000]


def test_the_screen_mode_can_change_and_256_colours_stay_exact(tmp_path):
    random = np.random.default_rng(1)
    palette = random.integers(0, 256, (256, 3), np.uint8)
    wide, rich = palette[random.integers(0, 16, (212, 512))], palette[np.indices((212, 256))[1]]
    with gif_writer(tmp_path / "a.gif", 50, v9938=True) as add:
        for picture in wide, moving_dot(0), rich:
            add(picture)
    first, second, third = (picture for picture, _ in frames_of(tmp_path / "a.gif"))
    assert np.array_equal(first[::2], wide)
    assert np.array_equal(second[20:404:2, ::2], moving_dot(0))
    assert np.array_equal(third[::2, ::2], rich)


def test_a_change_at_any_edge_of_the_picture_is_kept(tmp_path):
    pictures = [moving_dot(0)]
    for rows, columns in ([0, 9], [0, 9]), ([100, 191], [7, 255]), ([0, 191], [255, 0]):
        pictures.append(pictures[-1].copy())
        pictures[-1][rows, columns] = len(pictures)
    with gif_writer(tmp_path / "a.gif", 50) as add:
        for picture in pictures:
            add(picture)
    assert np.array_equal([picture for picture, _ in frames_of(tmp_path / "a.gif")], pictures)


def written(path, pictures, **options):
    with gif_writer(path / "a.gif", 50, **options) as add:
        for picture in pictures:
            add(picture)
    return path / "a.gif"


def test_only_the_rectangle_that_has_changed_is_written_and_it_loops(tmp_path):
    second = moving_dot(0)
    second[[5, 9], [30, 7], [2, 2]] = 1
    with Image.open(written(tmp_path, [moving_dot(0), second], v9938=True)) as gif:
        assert (gif.size, gif.info["loop"], gif.dispose_extent) == ((512, 424), 0, (0, 0, 512, 424))
        gif.seek(1)
        assert (gif.dispose_extent, gif.disposal_method) == ((14, 30, 62, 40), 1)
        assert np.array_equal(np.array(gif.convert("RGB"))[20:404:2, ::2], second)
    assert (tmp_path / "a.gif").read_bytes().endswith(b"\0;")


def test_an_odd_size_stands_in_the_middle_and_a_larger_one_is_cut(tmp_path):
    small, large = np.full((100, 200, 3), 9, np.uint8), np.full((212, 512, 3), 7, np.uint8)
    changed = small.copy()
    changed[3, 4] = 50
    path = written(tmp_path, [small, changed, large])
    _, second, third = (picture for picture, _ in frames_of(path))
    assert np.array_equal(second, np.pad(changed, [(46, 46), (28, 28), (0, 0)]))
    assert np.array_equal(third, large[:192, :256])


def test_more_than_256_colours_are_brought_close(tmp_path):
    picture = np.zeros((192, 256, 3), np.uint8)
    picture[..., 0], picture[0, 0, 1] = np.arange(256), 1
    [(shown, _)] = frames_of(written(tmp_path, [picture]))
    assert np.abs(shown.astype(int) - picture).max() < 16


def test_a_still_picture_is_written_again_before_its_time_overflows(tmp_path, monkeypatch):
    monkeypatch.setattr("msxbench.render.gif._MAX_STEPS", 3)
    with Image.open(written(tmp_path, [moving_dot(0)] * 7)) as gif:
        assert [frame.info["duration"] for frame in ImageSequence.Iterator(gif)] == [60, 60, 20]


def test_no_frames_make_one_black_picture(tmp_path):
    [(picture, _)] = frames_of(written(tmp_path, []))
    assert (picture.shape, picture.any()) == ((192, 256, 3), False)


def test_a_png_has_the_pixels(tmp_path):
    write_png(tmp_path / "a", moving_dot(3))
    with Image.open(tmp_path / "a") as png:
        assert png.format == "PNG" and np.array_equal(png, moving_dot(3))
