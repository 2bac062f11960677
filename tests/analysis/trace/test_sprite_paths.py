"""The sprite table as text, and the paths that are drawn from it."""

from types import SimpleNamespace

import numpy as np
import pytest

from msxbench.analysis.trace import sprite_paths
from msxbench.analysis.trace.sprite_paths import SpritePaths, table_lines


def sprite(x, y=20, color=15, visible=True):
    return SimpleNamespace(x=x, y=y, color=color, pattern=4, visible=visible)


def test_the_table_has_the_visible_sprites_under_its_heading():
    text = sprite_paths.HEADING + table_lines(12, [sprite(1, visible=False), sprite(-3)])
    assert text.splitlines() == [
        "  frame sprite    x    y pattern color",
        "     12      1   -3   20       4    15",
    ]


@pytest.fixture
def drawn(monkeypatch):
    """The paths of a white 8x8 sprite, given as it is in some frames."""
    monkeypatch.setattr(sprite_paths, "sprite_images", lambda _: np.full((1, 8, 8, 4), 255, "u1"))
    monkeypatch.setattr(sprite_paths, "colors", lambda _: np.full((16, 3), 255, "u1"))

    def drawn(by_frame):
        vdp = SimpleNamespace(layout=SimpleNamespace(sprite_size=8, sprite_scale=1))
        machine = SimpleNamespace(board=SimpleNamespace(vdp=vdp))
        paths = SpritePaths(machine)
        for frame, one in by_frame.items():
            machine.frame, machine.sprites = frame, [one]
            paths.add()
        return paths

    return drawn


@pytest.mark.parametrize(
    ("later", "is_joined"),
    [
        ({1: sprite(10)}, False),
        ({1: sprite(29)}, True),
        ({1: sprite(30)}, False),
        ({1: sprite(19, color=2)}, True),
        ({1: sprite(20, color=2)}, False),
        ({4: sprite(12)}, True),
        ({5: sprite(12)}, False),
        ({1: sprite(12, visible=False)}, False),
    ],
)
def test_a_path_goes_on_with_a_sprite_that_is_near(drawn, later, is_joined):
    assert bool(drawn({0: sprite(10), **later})._lines.getbbox()) == is_joined


def test_a_step_is_a_faint_line_from_centre_to_centre_with_a_dot(drawn):
    alpha = np.asarray(drawn({0: sprite(10), 1: sprite(20)})._lines)[..., 3]
    assert alpha[190:195, 150].tolist() == [0, 170, 170, 170, 0]
    assert alpha[192, [111, 112]].tolist() == [0, 170]
    assert alpha[[192, 190, 194, 192, 192], [192, 192, 192, 190, 194]].tolist() == [255] * 5
    assert not alpha[:188].any() and not alpha[197:].any() and not alpha[:, 197:].any()


def test_a_path_follows_its_speed_and_leaves_a_ghost_every_36_pixels(drawn):
    places = {0: (0, 0), 2: (12, 9), 6: (36, 27), 7: (44, 33), 9: (60, 45), 11: (68, 51)}
    paths = drawn({frame: sprite(*place) for frame, place in places.items()})
    expected = np.zeros((212, 256), np.uint8)
    expected[27:35, 36:44] = expected[51:59, 68:76] = 102
    assert np.array_equal(np.asarray(paths._ghosts)[..., 3], expected)


@pytest.mark.parametrize(
    ("color", "ink"), [((0, 0, 0), (158, 158, 158)), ((255, 0, 0), (255, 61, 61))]
)
def test_dark_colours_are_made_lighter(color, ink):
    assert sprite_paths._bright(np.array(color, np.uint8)) == ink


def test_each_sprite_goes_on_with_one_path_the_nearest_first(monkeypatch):
    images = np.full((3, 8, 8, 4), 255, "u1")
    images[2, ..., 3] = 0
    monkeypatch.setattr(sprite_paths, "sprite_images", lambda _: images)
    monkeypatch.setattr(sprite_paths, "colors", lambda _: np.full((16, 3), 255, "u1"))
    vdp = SimpleNamespace(layout=SimpleNamespace(sprite_size=8, sprite_scale=2))
    paths = SpritePaths(machine := SimpleNamespace(board=SimpleNamespace(vdp=vdp)))
    for machine.frame, places in enumerate([(10, 20, 90), (19, 24, 90)]):
        machine.sprites = [sprite(x) for x in places]
        paths.add()
    assert [(one.place, one.speed) for one in paths._tracks] == [
        ((32, 28), (14, 0)),
        ((27, 28), (-1, 0)),
    ]


def test_the_picture_has_the_last_sprites_over_the_dimmed_screen(monkeypatch):
    images = np.full((3, 8, 8, 4), 255, "u1")
    images[0, ..., 1:3] = images[0, 0, 0, 3] = 0
    monkeypatch.setattr(sprite_paths, "sprite_images", lambda _: images)
    vdp = SimpleNamespace(layout=SimpleNamespace(sprite_size=8, sprite_scale=2))
    machine = SimpleNamespace(
        board=SimpleNamespace(vdp=vdp),
        screen=lambda: np.full((192, 256, 3), 100, "u1"),
        sprites=[sprite(10), sprite(10), sprite(100, visible=False)],
    )
    expected = np.full((192, 256, 3), (32, 34, 42), "u1")
    expected[20:36, 10:26] = 255, 0, 0
    expected[20:22, 10:12] = 255
    assert np.array_equal(SpritePaths(machine).picture(), expected.repeat(4, 0).repeat(4, 1))
