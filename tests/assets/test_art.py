import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from msxbench import BuildError, Machine, MsxbenchError, assemble
from msxbench.assets.pictures import KINDS, convert
from msxbench.assets.tms9918 import Picture

INKS = {
    ".": (0, 0, 0, 0),
    "k": (0, 0, 0, 255),
    "b": (0, 0, 255, 255),
    "r": (255, 0, 0, 255),
    "w": (255, 255, 255, 255),
}
ONE_COLOUR = "(1, 0) adds medium red to white, but a sprite has one colour on a black background"


def picture(size, pixels, background="k"):
    image = Image.new("RGBA", size, INKS[background])
    for point, ink in pixels.items():
        image.putpixel(point, INKS.get(ink, ink))
    return image


@pytest.fixture
def saved(tmp_path):
    def saved(image, **options):
        image.save(tmp_path / "art.png", **options)
        return tmp_path / "art.png"

    return saved


def test_a_large_sprite_is_its_left_half_and_then_its_right(saved):
    path = saved(picture((32, 16), {(0, 0): "r", (7, 15): "r", (8, 1): "r", (31, 15): "w"}, "."))
    first = b"\x80" + bytes(14) + b"\x01" + b"\x00\x80" + bytes(14)
    assert convert(path, "sprites") == first + bytes(31) + b"\x01"
    assert convert(path, "sprite_colors") == bytes([8, 15])


def test_small_sprites_go_in_reading_order(saved):
    path = saved(picture((16, 16), {(8, 0): "b", (1, 9): "w"}))
    assert convert(path, "small_sprites") == bytes(8) + b"\x80" + bytes(8) + b"\x40" + bytes(14)
    assert convert(path, "small_sprite_colors") == bytes([0, 4, 15, 0])


def test_an_overlay_is_two_sprites_with_the_lower_colour_first(saved):
    path = saved(picture((32, 16), {(0, 0): "w", (1, 0): "k", (16, 0): "r"}, "."))
    layers = [b"\x40", b"\x80", b"\x80", b"\x00"]
    assert convert(path, "overlays") == b"".join(layer + bytes(31) for layer in layers)
    assert convert(path, "overlay_colors") == bytes([1, 15, 8, 0])


def test_a_tile_has_two_colours_in_each_line(saved):
    lines = ["wwkkkkkw", "rrrrbbbb", "rrrrrrrr", "kkkkkkkk", "........", "w.......", "k" * 8]
    pixels = {(x, y): ink for y, line in enumerate(lines) for x, ink in enumerate(line)}
    path = saved(picture((8, 8), pixels))
    assert convert(path, "tiles").hex(" ") == "c1 f0 ff 00 00 80 00 00"
    assert convert(path, "tile_colors").hex(" ") == "f1 84 81 11 00 f0 11 11"


def test_columns_go_down_first_and_a_map_has_each_tile_once(saved):
    path = saved(picture((16, 16), {(8, 0): "w", (8, 8): "w", (1, 8): "r"}))
    assert convert(path, "tiles")[::8] == b"\x00\x80\x40\x80"
    assert convert(path, "columns")[::8] == b"\x00\x40\x80\x80"
    assert convert(path, "column_colors")[::8] == b"\x11\x81\xf1\xf1"
    assert convert(path, "map_tiles")[::8] == b"\x00\x80\x40"
    assert convert(path, "map_colors")[::8] == b"\x11\xf1\x81"
    assert convert(path, "map") == bytes([0, 1, 2, 1])


@pytest.mark.parametrize("kind", KINDS)
def test_every_way_to_save_a_picture_gives_the_same_bytes(saved, kind):
    image = picture((16, 16), {(n, 15 - n): "w" for n in range(16)})
    shuffled = image.convert("RGB").quantize(2).remap_palette([1, 0])
    sixteen_bits = Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257)
    expected = convert(saved(image), kind)
    for other in [*map(image.convert, ["RGB", "L", "LA", "1"]), shuffled, sixteen_bits]:
        assert convert(saved(other), kind) == expected, other.mode


def test_transparency_can_be_alpha_an_index_or_a_colour_key(saved):
    expected = convert(saved(picture((16, 16), {(3, 4): "k"}, ".")), "sprites")
    keyed = picture((16, 16), {(3, 4): "k"}, "r").convert("RGB")
    indexed = keyed.quantize(2)
    assert any(expected)
    assert convert(saved(keyed, transparency=(255, 0, 0)), "sprites") == expected
    assert convert(saved(indexed, transparency=indexed.getpixel((0, 0))), "sprites") == expected


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("art")


@pytest.fixture(scope="module", params=["msx1", "msx2"])
def screen_2(request):
    machine = Machine("shooter", model=request.param)
    machine.run_until("wait_for_fire")
    return machine


@settings(max_examples=8)
@given(patterns=st.binary(min_size=16, max_size=16), colors=st.binary(min_size=16, max_size=16))
def test_a_screenshot_converts_to_tiles_that_look_the_same(folder, screen_2, patterns, colors):
    def shown(patterns, colors):
        screen_2.vram.write(0, patterns)
        screen_2.vram.write(0x2000, colors)
        screen_2.vram.write(0x1800, [0, 1])
        screen_2.call("init_sprites")
        return screen_2.screen()[:8, :16]

    before, path = shown(patterns, colors), folder / "shot.png"
    Image.fromarray(before).save(path)
    assert (shown(convert(path, "tiles"), convert(path, "tile_colors")) == before).all()


@pytest.mark.parametrize(
    ("kind", "pixels", "message"),
    [
        ("tiles", {(9, 3): "w", (14, 3): "r"}, "(14, 3) adds medium red to black and white"),
        ("sprites", {(1, 1): "w", (2, 5): "r"}, "(2, 5) adds medium red to white"),
        ("overlays", {(0, 0): "w", (1, 0): "r", (9, 9): "b"}, "(9, 9) adds dark blue"),
        ("sprites", {(0, 0): "w", (1, 0): "r"}, ONE_COLOUR),
        ("tiles", {(0, 0): ".", (1, 0): "w"}, "(2, 0) adds black to transparent and white, but"),
        ("tiles", {(5, 6): (0, 0, 0, 1)}, "(5, 6) is partly transparent"),
        ("tiles", {(5, 6): (0, 0, 0, 254)}, "(5, 6) is partly transparent"),
        ("tiles", {(5, 6): (255, 0, 0, 128)}, "(5, 6) is partly transparent"),
        ("tiles", {(2, 0): (9, 9, 9, 255)}, "(2, 0) is #090909 next to #000000"),
    ],
)
def test_a_pixel_that_the_hardware_cannot_show_is_named(saved, kind, pixels, message):
    with pytest.raises(MsxbenchError) as error:
        convert(saved(picture((16, 16), pixels)), kind)
    assert f"art.png: pixel {message}" in str(error.value)


def test_a_picture_may_have_1048576_pixels(saved):
    assert Picture("a", saved(Image.new("1", (1024, 1024))).read_bytes()).height == 1024


@pytest.mark.parametrize("level", [256, 257, 0xFFFF])
def test_sixteen_bit_gray_is_scaled_and_not_clipped(saved, level):
    path = saved(Image.fromarray(np.full((8, 8), level, np.uint16)))
    assert Picture("a", path.read_bytes()).rgba[:4] == bytes([level // 257] * 3 + [255])


def test_a_pixel_takes_the_colour_that_is_nearest_in_a_straight_line(saved):
    shades = [(0x21, 0xC8, 0x42), (0x3C, 0xC5, 0x48), (0x24, 0x24, 0xFF), (90, 90, 90), (0, 70, 0)]
    shades.append((0xE6, 0xCE, 0x80))
    pixels = {(8 * n, 0): (*shade, 255) for n, shade in enumerate(shades)}
    path = saved(picture((48, 8), pixels, "."))
    assert list(convert(path, "small_sprite_colors")) == [2, 2, 4, 12, 1, 11]


def test_each_of_the_usual_colours_is_itself(saved):
    usual = "21c842 5edc78 5455ed 7d76fc d4524d 42ebf5 fc5554 ff7978 d4c154 e6ce80 21b03b c95bba"
    pixels = {(8 * n, 0): (*bytes.fromhex(rgb), 255) for n, rgb in enumerate(usual.split())}
    assert list(convert(saved(picture((96, 8), pixels)), "small_sprite_colors")) == [*range(2, 14)]


def test_lines_that_differ_only_in_their_last_pixels_alpha_are_different(saved):
    path = saved(picture((16, 8), {(15, 0): "."}))
    assert convert(path, "tiles")[::8] == b"\x00\xfe"


def test_a_map_has_at_most_256_tiles(saved):
    pixels = {
        (8 * n + bit % 8, bit // 8): "w" for n in range(257) for bit in range(9) if n >> bit & 1
    }
    with pytest.raises(MsxbenchError, match=r"pixel \(2048, 0\) starts the 257th"):
        convert(saved(picture((8 * 257, 8), pixels)), "map")


@pytest.mark.parametrize(
    ("size", "kind", "message"),
    [
        ((24, 16), "sprites", "24×16 pixels; both must be multiples of 16"),
        ((16, 24), "sprites", "16×24 pixels; both must be multiples of 16"),
        ((1025, 1024), "tiles", "more than the limit"),
        ((8, 8), "tile", "did you mean 'tiles'"),
        ((8, 8), "xyzzy", "the kinds are sprites, "),
    ],
)
def test_wrong_sizes_and_kinds_are_refused(saved, size, kind, message):
    with pytest.raises(MsxbenchError, match=message):
        convert(saved(Image.new("1", size)), kind)


def test_a_damaged_file_is_an_error_or_still_the_same_picture(saved):
    path = saved(picture((8, 8), {(1, 1): "w"}))
    whole, expected = path.read_bytes(), convert(path, "tiles")
    cut = [whole[:length] for length in range(0, len(whole), 3)]
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(len(whole))]
    for data in [*cut, *flipped]:
        path.write_bytes(data)
        try:
            assert convert(path, "tiles") == expected
        except MsxbenchError as error:
            assert "is not a PNG file, or is damaged" in str(error)


def test_a_build_names_the_line_and_the_pixel(saved):
    source = saved(picture((8, 8), {(1, 2): "w", (2, 2): "r"})).with_name("main.asm")
    source.write_text(' nop\n incpng "art.png", tiles\n')
    with pytest.raises(BuildError, match=r"main.asm:2.*art.png: pixel \(2, 2\)"):
        assemble(source)


def test_converting_does_not_import_numpy(saved):
    script = (
        "import sys; from msxbench.assets.pictures import convert\n"
        "assert 'PIL' not in sys.modules\n"
        "convert(sys.argv[1], 'tiles'); assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, saved(picture((8, 8), {}))], check=True)
