"""The files that the editor has open, and its way of counting columns."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import PositionCodec

from msxbench.assembler.problems import Fatal
from msxbench.assembler.source.reading import Sources
from msxbench.lsp.names.index import Place

_NOT_UTF_8 = re.compile("[\udc80-\udcff]")  # as `Sources.text` keeps such bytes
_ASCII_START = re.compile("[\0-\x7f]*")


def path_of(uri: str) -> Path | None:
    """None for a text that is no file, such as one that has never been saved."""
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(name).resolve() if name else None


def lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def readable(text: str) -> str:
    """JSON cannot carry the bytes that `Sources.text` could not decode."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def saved_lines(path: Path) -> list[str]:
    with suppress(Fatal):
        return Sources().text(path).split("\n")
    return []


class Document:
    def __init__(self, path: Path, uri: str, text: str, version: int) -> None:
        self.path, self.uri, self.version = path, uri, version
        self.lines = lines_of(text)
        self._as_saved: dict[str, str] = {}
        self.note_saving()

    def note_saving(self) -> None:
        """The editor has decoded it, but a Shift-JIS or Latin-1 string must keep its bytes."""
        for ours, saved in zip(self.lines, saved_lines(self.path), strict=False):
            if not ours.isascii() and _NOT_UTF_8.search(saved):
                start = _ASCII_START.findall(ours)[0]
                if start == _ASCII_START.findall(saved)[0]:
                    self._as_saved[ours] = saved

    @property
    def source(self) -> str:
        """The text to assemble."""
        if not self._as_saved:
            return "\n".join(self.lines)
        return "\n".join(self._as_saved.get(line, line) for line in self.lines)


class Documents(dict[Path, Document]):
    def __init__(self) -> None:
        self.codec = PositionCodec()

    def sources(self) -> dict[Path, str]:
        return {path: document.source for path, document in self.items()}

    def uri(self, path: Path) -> str:
        return self[path].uri if path in self else from_fs_path(str(path)) or path.as_uri()

    def edit(self, path: Path, change: types.TextDocumentContentChangeEvent) -> None:
        # pygls would also end a line at a form feed, and at other characters that old files have.
        lines = self[path].lines
        if not isinstance(change, types.TextDocumentContentChangePartial):
            lines[:] = lines_of(change.text)
            return
        first, start = self.position(path, change.range.start)
        last, end = self.position(path, change.range.end)
        lines[first : last + 1] = lines_of(lines[first][:start] + change.text + lines[last][end:])

    def position(self, path: Path, position: types.Position) -> tuple[int, int]:
        """The line, and the index in its text."""
        lines = self[path].lines if path in self else saved_lines(path) or [""]
        if position.line >= len(lines):
            return len(lines) - 1, len(lines[-1])
        text, column, units = lines[position.line], 0, 0
        while column < len(text) and units < position.character:
            units += self.codec.client_num_units(text[column])
            column += 1
        return position.line, column

    def range(self, place: Place, assembled: Sequence[str]) -> types.Range:
        """`assembled` has the lines of the file, in which the place's columns count."""
        return self.range_in(place, assembled[place.line] if place.line < len(assembled) else "")

    def end_of(self, path: Path, line: int, assembled: Sequence[str]) -> types.Position:
        lines = self[path].lines if path in self else assembled
        return types.Position(line, self.codec.client_num_units(lines[line]))

    def range_in(self, place: Place, text: str) -> types.Range:
        path, line, column, length = place
        shown = self[path].lines[line] if path in self and line < len(self[path].lines) else text
        if not (text + shown).isascii():
            column = same_column(text, column, shown)
            length = self.codec.client_num_units(shown[column : column + length])
            column = self.codec.client_num_units(shown[:column])
        return types.Range(types.Position(line, column), types.Position(line, column + length))

    def knows_column(self, place: Place, assembled: Sequence[str]) -> bool:
        """Not so after bytes in an encoding that only the editor could tell."""
        return place.path in self or not _NOT_UTF_8.search(assembled[place.line][: place.column])


def same_column(text: str, column: int, other: str) -> int:
    """Where a column of a line is in the same line as it is decoded in another way."""
    if text[:column] == other[:column]:
        return column
    rest = _ASCII_START.findall(text[column:])[0]
    found = other.rfind(rest) if rest else -1
    return found if found >= 0 else min(column, len(other))
