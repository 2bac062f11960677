"""Maps of the Tiled editor, in XML or JSON: their tile layers and their objects.

pytiled-parser is given single layers and lists of properties. Given a whole map it would open and
expand without limit whatever that names, and refuse the maps of Tiled before 1.2.
"""

import base64
import json
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pytiled_parser import TileLayer
from pytiled_parser.parsers.json import layer as json_layer
from pytiled_parser.parsers.json import properties as json_properties
from pytiled_parser.parsers.tmx import layer as xml_layer
from pytiled_parser.parsers.tmx import properties as xml_properties

from msxbench.errors import MsxbenchError, did_you_mean, short_path

MAX_CELLS = 1024 * 1024  # of a layer
MAX_OBJECTS = 16_384  # of a layer
MAX_PROPERTIES = 256  # of an object
_LONGEST_PATH = 1000  # characters, of the names of the groups around a layer
_ZLIB_OR_GZIP = zlib.MAX_WBITS | 32
_NEEDED_KEYS = {"name": "", "opacity": 1, "visible": True}  # by the library, in a JSON layer
TILE_BITS = 0x0FFFFFFF  # of a cell; the others flip and turn the tile

Node = Any  # an XML element or a JSON object: both have `get` and `items`, with the same names
Fields = dict[str, object]


class Files(NamedTuple):
    """How the build finds a file from a folder, and reads it."""

    find: Callable[[str, Path], Path | None]
    read: Callable[[Path], bytes]


class Layer(NamedTuple):
    width: int
    height: int
    tiles: list[int]


class _Tileset(NamedTuple):
    first: int  # the number that its first tile has in the file that uses it
    node: Node | None  # none if its own file is missing
    source: str
    key: tuple[Path, int]  # its file, and its place there if that has several


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Neither format has a schema, so a damaged file fails wherever it is first used."""
    try:
        yield
    except (SyntaxError, json.JSONDecodeError, UnicodeError, zlib.error) as error:
        raise MsxbenchError(f"{short_path(path)} is no Tiled file, or damaged: {error}") from None
    except (
        ArithmeticError, AttributeError, EOFError, LookupError, OSError, RuntimeError, TypeError,
        ValueError,
    ):  # fmt: skip
        raise MsxbenchError(f"{short_path(path)} is no Tiled file, or damaged") from None


@lru_cache(maxsize=8)
def _document(data: bytes) -> Node:
    text = data.decode("utf-8-sig").lstrip()
    if "<!ENTITY" in text:
        raise SyntaxError("it declares XML entities")
    return ElementTree.fromstring(text) if text.startswith("<") else json.loads(text)


def _children(node: Node, tag: str, key: str) -> list[Node]:
    return node.findall(tag) if isinstance(node, Element) else list(node.get(key, ()))


def _layers(node: Node, folder: str = "") -> Iterator[tuple[str, str, Node]]:
    """Each layer with its kind, and its name after those of its groups."""
    for child in _children(node, "*", "layers"):
        kind = child.tag if isinstance(child, Element) else child["type"]
        name = folder + child.get("name", "")
        if kind == "group":
            yield from _layers(child, name[-_LONGEST_PATH:] + "/")
        else:
            yield "layer" if kind == "tilelayer" else kind, name, child


def _properties(node: Node) -> Fields:
    if isinstance(node, Element):
        found = node.find("properties")
        return {} if found is None else dict(xml_properties.parse(found))
    return dict(json_properties.parse(node.get("properties", [])))


def _own_fields(node: Node, *names: str) -> Fields:
    """Those attributes that are set, and the custom properties."""
    fields = {name: node.get(name) for name in names if node.get(name) not in (None, "")}
    if kind := node.get("type") or node.get("class"):  # only Tiled 1.9 says class
        fields["type"] = kind
    properties = _properties(node)
    if len(properties) > MAX_PROPERTIES:
        raise SyntaxError(f"an object has more than the limit of {MAX_PROPERTIES} properties")
    return fields | {f".{name}": value for name, value in properties.items()}


class Map:
    def __init__(self, path: Path, files: Files) -> None:
        self.name = short_path(path)
        self._path, self._files = path, files
        self._documents: dict[Path, Node] = {}
        self._templates: dict[str, Fields] = {}
        self._tiles: dict[tuple[Path, int], dict[int, Fields]] = {}  # by tileset, then by number
        with _reading(path):
            self._root = _document(files.read(path))
            self._tile_size = int(self._root.get("tilewidth")), int(self._root.get("tileheight"))
            self._layers = list(_layers(self._root))
            self._tilesets = self._tilesets_of(_children(self._root, "tileset", "tilesets"), path)

    def _error(self, problem: str) -> MsxbenchError:
        return MsxbenchError(f"{self.name}: {problem}")

    def _open(self, name: str, beside: Path) -> tuple[Node | None, Path]:
        path = self._files.find(name, beside.parent)
        if path is None:
            return None, beside
        if path not in self._documents:
            with _reading(path):
                self._documents[path] = _document(self._files.read(path))
        return self._documents[path], path

    def _tilesets_of(self, nodes: list[Node], beside: Path) -> list[_Tileset]:
        if len(nodes) > 256:
            raise MsxbenchError(f"{short_path(beside)} has more than the limit of 256 tilesets")
        tilesets: list[_Tileset] = []
        for node in nodes:
            source = node.get("source")
            contents, path = self._open(source, beside) if source else (node, beside)
            key = path, 0 if source else len(tilesets)
            tilesets.append(_Tileset(int(node.get("firstgid")), contents, source, key))
        return sorted(tilesets, key=lambda tileset: tileset.first)

    def _layer(self, kind: str, name: str) -> Node:
        what = "tile layer" if kind == "layer" else "object layer"
        layers = [(path, node) for each, path, node in self._layers if each == kind]
        found = [node for path, node in layers if path == name]
        found = found or [node for _, node in layers if name in ("", node.get("name"))]
        if len(found) == 1:
            return found[0]
        names = [path for path, _ in layers[:20]]
        listed = f"; it has {', '.join(map(repr, names))}" if names else ""
        if found:
            raise self._error(f"say which {what} is meant{listed}")
        named = f" '{name}'{did_you_mean(name, names) or listed}" if name else ""
        raise MsxbenchError(f"{self.name} has no {what}{named}")

    def tile_layer(self, name: str, highest: int) -> Layer:
        """Tiles count from the first of the first tileset that the layer uses. Empty is 0."""
        node = self._layer("layer", name)
        with _reading(self._path):
            width, height = int(node.get("width")), int(node.get("height"))
            if self._root.get("infinite") in ("1", True):
                raise MsxbenchError(f"{self.name} is infinite; turn that off in Map Properties")
            if width < 1 or not 0 < width * height <= MAX_CELLS:
                message = f"a layer has 1 to {MAX_CELLS:,} cells, but this is {width}×{height}"
                raise self._error(message)
            cells = self._cells(node, width, height)
            if len(cells) != width * height:
                raise self._error(f"the layer is {width}×{height}, but has {len(cells):,} cells")
            lowest = min((cell & TILE_BITS for cell in cells if cell), default=0)
            first = _tileset_with(self._tilesets, lowest).first if lowest else 1
        for index, cell in enumerate(cells):
            if cell and not first <= cell <= first + highest:
                problem = f"is tile {cell - first}, but only 0 to {highest:,} fit"
                if cell > TILE_BITS:
                    problem = "is flipped or turned, which an MSX cannot do to a tile"
                raise self._error(f"cell {index % width, index // width} {problem}")
        return Layer(width, height, [cell - first if cell else 0 for cell in cells])

    def _cells(self, node: Node, width: int, height: int) -> list[int]:
        is_xml = isinstance(node, Element)
        data = node.find("data") if is_xml else node
        compression = data.get("compression") or ""
        if compression not in ("", "zlib", "gzip"):
            message = "the layer's compression is not known here; choose zlib in Map Properties"
            raise self._error(message)
        if compression:  # it is tried with a limit first
            packed = base64.b64decode(data.text if is_xml else data["data"])
            stream = zlib.decompressobj(_ZLIB_OR_GZIP)
            stream.decompress(packed, 4 * width * height + 1)
            if not stream.eof or stream.unused_data:
                raise self._error(f"the layer's data is not {width}×{height} cells")
        if is_xml and not data.get("encoding"):
            return [int(tile.get("gid", 0)) for tile in data.iter("tile")]
        if is_xml:
            layer = xml_layer.parse(node, "utf-8")
        else:
            # The library takes any encoding for Base64.
            usual: Any = {**_NEEDED_KEYS, **node, "chunks": None}
            usual["compression"] = compression
            usual["encoding"] = "base64" if node.get("encoding") == "base64" else None
            layer = json_layer.parse(usual, "utf-8")
        assert isinstance(layer, TileLayer)
        return [int(cell) for row in layer.data or () for cell in row]

    def objects(self, name: str) -> list[Fields]:
        """The fields of each object of a layer. A custom property's name starts with a dot."""
        layer = self._layer("objectgroup", name)
        with _reading(self._path):
            nodes = _children(layer, "object", "objects")
            if len(nodes) > MAX_OBJECTS:
                raise self._error(f"the layer has more than the limit of {MAX_OBJECTS:,} objects")
            return [self._placed(node) for node in nodes]

    def _placed(self, node: Node) -> Fields:
        template = self._template(node.get("template")) if node.get("template") else {}
        fields: dict[str, Any] = template | self._object(node, self._tilesets)
        fields = fields.pop("inherited", {}) | fields
        width, height = float(fields.get("width", 0)), float(fields.get("height", 0))
        # An object's position is its top left corner, but a tile's is where its tileset says.
        anchor = fields.get("anchor", "topleft")
        across, down = _share(anchor, "left", "right"), _share(anchor, "top", "bottom")
        x = round(float(fields.get("x", 0)) - across * width)
        y = round(float(fields.get("y", 0)) - down * height)
        return {
            **fields,
            "x": x,
            "y": y,
            "width": round(width),
            "height": round(height),
            "column": x // self._tile_size[0],
            "row": y // self._tile_size[1],
            "rotation": round(float(fields.get("rotation", 0))),
        }

    def _object(self, node: Node, tilesets: list[_Tileset]) -> Fields:
        fields = _own_fields(node, "id", "name", "x", "y", "width", "height", "rotation")
        if cell := int(node.get("gid", 0)):
            tileset = _tileset_with(tilesets, cell & TILE_BITS)
            if tileset.node is None:
                raise self._error(f"cannot find the tileset '{tileset.source}'")
            if tileset.key not in self._tiles:
                tiles = _children(tileset.node, "tile", "tiles")
                known = {int(tile.get("id")): _own_fields(tile) for tile in tiles}
                self._tiles[tileset.key] = known
            number = (cell & TILE_BITS) - tileset.first
            anchor = tileset.node.get("objectalignment", "unspecified")
            fields["anchor"] = "bottomleft" if anchor == "unspecified" else anchor
            fields["inherited"] = self._tiles[tileset.key].get(number, {})
            fields["tile"], fields["flipped"] = number, cell >> 31
        return fields

    def _template(self, name: str) -> Fields:
        if name not in self._templates:
            root, path = self._open(name, self._path)
            if root is None:
                raise self._error(f"cannot find the template '{name}'")
            with _reading(path):
                part = root.find if isinstance(root, Element) else root.get
                used = [] if part("tileset") is None else [part("tileset")]
                tilesets = self._tilesets_of(used, path)
                self._templates[name] = self._object(part("object"), tilesets)
        return self._templates[name]


def _tileset_with(tilesets: list[_Tileset], tile: int) -> _Tileset:
    return tilesets[max(bisect_right(tilesets, tile, key=lambda each: each.first) - 1, 0)]


def _share(anchor: str, near_side: str, far_side: str) -> float:
    """How far across an object its anchor lies, from 0 to 1."""
    if near_side in anchor:
        return 0
    return 1 if far_side in anchor else 0.5
