import base64
import gzip
import json
import struct
import subprocess
import sys
import zlib

import pytest

from msxbench import BuildError, assemble

CELLS = [1, 2, 0, 256, 5, 1]
TILES = bytes([0, 1, 0, 255, 4, 0])
RAW = struct.pack("<6I", *CELLS)
PACKED = {"": RAW, "zlib": zlib.compress(RAW), "gzip": gzip.compress(RAW)}
TILESET = """<tileset name="t" tilewidth="8" tileheight="8"><tile id="4" type="BAT">
<properties><property name="speed" type="int" value="300"/></properties></tile></tileset>"""
TEMPLATE = """<template><tileset firstgid="9" source="t.tsx"/>
<object type="RAT" gid="13" width="8" height="8"/></template>"""


def tmx(*layers, more=""):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<map tilewidth="8" tileheight="8" {more}>'
        f'<tileset firstgid="1" source="t.tsx"/><tileset firstgid="301"/>{"".join(layers)}</map>'
    )


def tmj(**layer):
    tilesets = [{"firstgid": 1, "source": "t.tsx"}]
    return json.dumps({"tilewidth": 8, "tileheight": 8, "tilesets": tilesets, "layers": [layer]})


def layer(cells=CELLS, name="ground", data=None, size='width="3" height="2"'):
    data = data or f'<data encoding="csv">\n{",".join(map(str, cells))}\n</data>'
    return f'<layer name="{name}" {size}>{data}</layer>'


def text(data):
    return base64.b64encode(data).decode()


def encoded(data, how):
    return layer(data=f'<data encoding="base64" compression="{how}">\n {text(data)}\n</data>')


def json_layer(**more):
    return tmj(type="tilelayer", name="ground", width=3, height=2, **more)


def objects(*each):
    return tmx(f'<objectgroup name="foes">{"".join(each)}</objectgroup>')


@pytest.fixture
def build(tmp_path):
    def build(tiled, line='incmap "m.tmx"'):
        source = f"it: {line}\nBAT equ 7\nRAT equ 9\n"
        files = {"m.tmx": tiled, "t.tsx": TILESET, "rat.tx": TEMPLATE, "main.asm": source}
        for name, contents in files.items():
            (tmp_path / name).write_bytes(contents.encode())
        return assemble(tmp_path / "main.asm")

    return build


@pytest.mark.parametrize(
    "tiled",
    [
        tmx(layer()),
        "\ufeff" + tmx(layer()).replace("\n", "\r\n"),
        tmx(layer(data="<data>" + "".join(f'<tile gid="{c}"/>' for c in CELLS) + "</data>")),
        tmx(layer([cell + 300 if cell else 0 for cell in CELLS])),
        json_layer(data=CELLS),
        json_layer(data=CELLS, encoding="csv"),
        *(tmx(encoded(data, how)) for how, data in PACKED.items()),
        *(json_layer(data=text(d), encoding="base64", compression=h) for h, d in PACKED.items()),
    ],
    ids=range(12),
)
def test_every_way_of_saving_gives_the_same_tiles(build, tiled, tmp_path):
    program = build(tiled)
    assert program.data == TILES
    assert (program.symbols["it.width"], program.symbols["it.height"]) == (3, 2)
    assert {tmp_path / "m.tmx", tmp_path / "t.tsx"} < set(program.files)


def test_a_layer_is_chosen_by_its_name_or_with_its_groups(build):
    tiled = tmx(layer(), f'<group name="g">{layer([258] * 6, "sky")}</group>')
    assert build(tiled, 'incmap "m.tmx", "ground"').data == TILES
    for name in "sky", "g/sky":
        assert build(tiled, f'incmap "m.tmx", "{name}", word').data == b"\1\1" * 6


def test_objects_are_the_same_in_both_formats(build):
    xml = objects(
        '<object id="1" type="RAT" x="17.6" y="24" width="16" height="8"><properties>'
        '<property name="speed" type="bool" value="true"/></properties></object>',
        '<object id="2" gid="5" x="40" y="48" width="16" height="16"/>',
        '<object id="3" template="rat.tx" x="0" y="8"/>',
    )
    speed = [{"name": "speed", "type": "bool", "value": True}]
    things = [
        {"id": 1, "type": "RAT", "x": 17.6, "y": 24, "width": 16, "properties": speed},
        {"id": 2, "type": "", "gid": 5, "x": 40, "y": 48, "width": 16, "height": 16},
        {"id": 3, "template": "rat.tx", "x": 0, "y": 8},
    ]
    for tiled in xml, tmj(type="objectgroup", name="foes", objects=things):
        program = build(tiled, 'incobjects "m.tmx", "foes", type, x, y, row, tile=99, word speed')
        rows = [9, 18, 24, 3, 99, 1, 0], [7, 40, 32, 4, 4, 44, 1], [9, 0, 0, 0, 4, 44, 1]
        assert program.data == b"".join(map(bytes, rows))
        assert program.symbols["it.count"] == 3


@pytest.mark.parametrize(
    ("tiled", "message"),
    [
        (tmx(layer([1, 1, 1, 1, 257, 1])), r"cell \(1, 1\) is tile 256, but only 0 to 255"),
        (tmx(layer([1, 1, 0x80000001, 1, 1, 1])), r"cell \(2, 0\) is flipped"),
        (tmx(layer([1] * 5)), "is 3×2, but has 5 cells"),
        (tmx(layer(), layer(name="sky")), "say which tile layer is meant; it has 'ground', 'sky'"),
        (tmx(), "has no tile layer"),
        (tmx(layer(), more='infinite="1"'), "is infinite"),
        (tmx(layer(size='width="1025" height="1024"')), "1 to 1,048,576 cells"),
        (tmx(encoded(zlib.compress(bytes(9999)), "zlib")), "not 3×2 cells"),
        (tmx(encoded(gzip.compress(RAW) * 2, "gzip")), "not 3×2 cells"),
        (tmx(encoded(RAW, "zstd")), "choose zlib"),
        (tmx(layer())[:-3], "damaged: .*line"),
        ('<!DOCTYPE m [<!ENTITY a "b">]><map/>', "declares XML entities"),
        ("[" * 99_999, "damaged"),
        (json_layer(data=None), "has 0 cells"),
    ],
    ids=range(14),
)
def test_a_bad_layer_is_an_error(build, tiled, message):
    with pytest.raises(BuildError, match=f"main.asm:1.*m.tmx.*{message}"):
        build(tiled)


@pytest.mark.parametrize(
    ("attributes", "field", "message"),
    [
        ('x="256"', "x", r"object 4 at \(256, 0\): 'x' is 256, .*write 'word x'"),
        ('type="BATS"', "type", "object 4.*'type' names an unknown symbol 'BATS'"),
        ('name="1+1"', "name", "object 4.*neither a whole number"),
        ("", "speed", "object 4.*'speed' is missing"),
        ('template="gone.tx"', "x", "cannot find the template 'gone.tx'"),
    ],
)
def test_a_bad_object_is_an_error(build, attributes, field, message):
    with pytest.raises(BuildError, match=message):
        build(objects(f'<object id="4" {attributes}/>'), f'incobjects "m.tmx", {field}')


def test_a_build_without_assets_imports_nothing_for_them(tmp_path):
    (tmp_path / "main.asm").write_text(" nop\n")
    code = "import sys, msxbench; msxbench.assemble('main.asm'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert "msxbench.assembler.directives.maps" in modules
    assert "pytiled" not in modules and "msxbench.assets" not in modules
