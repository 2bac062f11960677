"""Reading Tiled's files. What the attributes mean is from its manual."""

import base64
import json
import struct
import zlib
from pathlib import Path

import pytest

from msxbench import MsxbenchError
from msxbench.assets import tiled
from msxbench.assets.tiled import Files, Layer, Map

ONE_TILESET = '<tileset firstgid="1"/>'


def opened(body, others=None, head=ONE_TILESET):
    text = body if body[:1] == "{" else f'<map tilewidth="8" tileheight="16">{head}{body}</map>'
    files = {Path(name): text.encode() for name, text in {"m.tmx": text, **(others or {})}.items()}

    def find(name, folder):
        return folder / name if folder / name in files else None

    return Map(Path("m.tmx"), Files(find, files.get))


def refusal(function, *arguments):
    with pytest.raises(MsxbenchError) as caught:
        function(*arguments)
    return str(caught.value)


def layer(*cells, name="a", size=None):
    width, height = size or (len(cells), 1)
    tiles = "".join(f'<tile gid="{cell}"/>' if cell else "<tile/>" for cell in cells)
    return f'<layer name="{name}" width="{width}" height="{height}"><data>{tiles}</data></layer>'


def objects(*each, head=ONE_TILESET, others=None):
    tags = "".join(each if each[0][:1] == "<" else (f"<object {text}/>" for text in each))
    return opened(f"<objectgroup>{tags}</objectgroup>", others, head).objects("")


def properties(count):
    tags = "".join(f'<property name="p{n}" value="v"/>' for n in range(count))
    return f"<properties>{tags}</properties>"


@pytest.mark.parametrize(
    ("cells", "tiles"),
    [((0, 0), [0, 0]), ((1, 0, 10), [0, 0, 9]), ((0, 10, 12), [0, 0, 2]), ((9, 11), [8, 10])],
)
def test_tiles_count_from_the_first_tileset_that_is_used(cells, tiles):
    found = opened(layer(*cells), head='<tileset firstgid="10"/>' + ONE_TILESET)
    assert found.tile_layer("", 255) == Layer(len(cells), 1, tiles)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (layer(5, 4, 0, 9, size=(2, 2)), "cell (0, 0) is tile 4, but only 0 to 3 fit"),
        (layer(1, 0x0FFFFFFF), "cell (1, 0) is tile 268435454, but only 0 to 3 fit"),
        (layer(0x10000001), "cell (0, 0) is flipped or turned, which an MSX cannot do to a tile"),
        (layer(size=(0, 1)), "a layer has 1 to 1,048,576 cells, but this is 0×1"),
        (layer(size=(1, 0)), "a layer has 1 to 1,048,576 cells, but this is 1×0"),
        (layer(1, size=(-1, -1)), "a layer has 1 to 1,048,576 cells, but this is -1×-1"),
        (layer(size=(1024, 1024)), "the layer is 1024×1024, but has 0 cells"),
        (layer(1) * 2, "say which tile layer is meant; it has 'a', 'a'"),
    ],
    ids=range(8),
)
def test_a_layer_that_cannot_be_stored_is_refused(text, message):
    assert refusal(opened(text).tile_layer, "", 3) == f"m.tmx: {message}"


def test_a_tile_below_every_tileset_is_refused():
    found = opened(layer(4), head='<tileset firstgid="5"/><tileset firstgid="9"/>')
    assert refusal(found.tile_layer, "", 3) == "m.tmx: cell (0, 0) is tile -1, but only 0 to 3 fit"


@pytest.mark.parametrize("more", [1, 2])
def test_packed_data_is_expanded_no_further_than_one_byte_past_its_layer(more):
    data = base64.b64encode(zlib.compress(struct.pack("<6I", *range(6)) + bytes(more))).decode()
    packed = {"type": "tilelayer", "width": 3, "height": 2, "data": data, "compression": "zlib"}
    document = {"tilewidth": 8, "tileheight": 8, "tilesets": [{"firstgid": 1}]}
    found = opened(json.dumps({**document, "layers": [{**packed, "encoding": "base64"}]}))
    if more == 1:
        assert found.tile_layer("", 255).tiles == [0, 0, 1, 2, 3, 4]
    else:
        assert refusal(found.tile_layer, "", 255) == "m.tmx: the layer's data is not 3×2 cells"


def test_an_infinite_map_is_refused_in_json_too():
    layers = [{"type": "tilelayer", "width": 1, "height": 1}]
    found = opened(
        json.dumps({"tilewidth": 8, "tileheight": 8, "infinite": True, "layers": layers})
    )
    assert refusal(found.tile_layer, "", 9) == "m.tmx is infinite; turn that off in Map Properties"


def test_an_empty_layer_needs_no_tileset():
    assert opened(layer(0), head="").tile_layer("", 9).tiles == [0]


def test_a_layer_at_the_top_wins_over_one_of_its_name_in_a_group():
    found = opened(f'<group name="g"><group name="h">{layer(2)}</group></group>{layer(3)}')
    assert [found.tile_layer(name, 9).tiles for name in ("a", "g/h/a")] == [[2], [1]]


def test_a_missing_layer_is_named_with_those_that_there_are():
    found = opened("".join(layer(1, name=f"sky{n}") for n in range(21)))
    listed = ", ".join(f"'sky{n}'" for n in range(20))
    assert refusal(found.tile_layer, "x", 9) == f"m.tmx has no tile layer 'x'; it has {listed}"
    assert refusal(found.tile_layer, "sky-12", 9).endswith("'sky-12'; did you mean 'sky12'?")
    assert refusal(found.objects, "") == "m.tmx has no object layer"


def test_an_object_has_its_place_in_pixels_and_cells():
    found = objects('id="1" name="" class="BAT" x="17.6" y="40" width="3.4" rotation="90"', "")
    nothing = dict.fromkeys(("x", "y", "width", "height", "column", "row", "rotation"), 0)
    given = {"id": "1", "type": "BAT", "x": 18, "y": 40, "width": 3, "rotation": 90}
    assert found == [nothing | given | {"column": 2, "row": 2}, nothing]


@pytest.mark.parametrize(
    ("alignment", "corner"),
    [
        ("unspecified", (100, 80)),
        ("topleft", (100, 100)),
        ("top", (95, 100)),
        ("right", (90, 90)),
        ("bottomright", (90, 80)),
    ],
)
def test_a_tile_object_is_placed_by_its_top_left_corner(alignment, corner):
    head = f'<tileset firstgid="1" objectalignment="{alignment}"/>'
    (found,) = objects('gid="1" x="100" y="100" width="10" height="20"', head=head)
    assert (found["x"], found["y"]) == corner


def test_a_tile_object_has_what_its_own_tileset_says_of_the_tile():
    head = "".join(
        f'<tileset firstgid="{first}"><tile id="1" type="{kind}"/></tileset>'
        for first, kind in ((1, "BAT"), (5, "RAT"))
    )
    flipped, upside_down = 0x80000006, 0x40000002
    found = objects(f'gid="{flipped}"', f'gid="{upside_down}"', 'gid="2" type="OWN"', head=head)
    assert [(each["type"], each["tile"], each["flipped"]) for each in found] == [
        ("RAT", 1, 1),
        ("BAT", 1, 0),
        ("OWN", 1, 0),
    ]


def test_a_template_gives_what_the_object_leaves_out():
    others = {"t/a.tj": json.dumps({"object": {"type": "BAT", "width": 8, "height": 4}})}
    (found,) = objects('template="t/a.tj" height="2"', others=others)
    assert (found["type"], found["width"], found["height"]) == ("BAT", 8, 2)
    message = refusal(lambda: objects('template="a.tx"', others={"a.tx": "<template/>"}))
    assert message == "a.tx is no Tiled file, or damaged"


def test_only_an_object_needs_its_tilesets_file():
    head = '<tileset firstgid="1" source="gone.tsx"/>'
    assert opened(layer(2), head=head).tile_layer("", 9).tiles == [1]
    message = refusal(lambda: objects('gid="1"', head=head))
    assert message == "m.tmx: cannot find the tileset 'gone.tsx'"


def test_the_limits_are_reached_and_not_passed(monkeypatch):
    monkeypatch.setattr(tiled, "MAX_OBJECTS", 2)
    assert len(objects("", "", head=ONE_TILESET * 256)) == 2
    assert objects(f"<object>{properties(256)}</object>")[0][".p255"] == "v"
    assert refusal(objects, "", "", "") == "m.tmx: the layer has more than the limit of 2 objects"
    assert refusal(opened, "", {}, ONE_TILESET * 257) == (
        "m.tmx has more than the limit of 256 tilesets"
    )
    assert refusal(objects, f"<object>{properties(257)}</object>") == (
        "m.tmx is no Tiled file, or damaged: an object has more than the limit of 256 properties"
    )
