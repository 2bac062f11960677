"""Finding the files that debug information names, often by no more than their last part."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from msxbench.errors import Span
from msxbench.files import read_file

LARGEST = 64 << 20
OUTPUT_FOLDERS = ("out", "build", "obj", "objs", "objects", "bin", "dist", "output", "tmp")
_DELIVERY_FOLDERS = ("emul", "rom", "roms", "disk", "dsk", "dos1", "dos2", "debug", "release")
_MOST_FOLDERS = 2000
_FARTHEST_MATCH = 200  # lines of assembly


def text_of(path: Path) -> str:
    return read_file(path, LARGEST).decode("utf-8-sig", "replace")


def folders_up(folder: Path) -> list[Path]:
    """A binary's folder and, while that is only one for outputs, those above it."""
    folders = [folder]
    while len(folders) < 4 and folders[-1].name.lower() in OUTPUT_FOLDERS + _DELIVERY_FOLDERS:
        if len(folders[-1].parts) <= 2 or (folders[-1] / ".git").exists():
            break
        folders.append(folders[-1].parent)
    return folders


def files_below(folder: Path, most_folders: int = _MOST_FOLDERS) -> Iterator[Path]:
    for parent, folders, names in islice(os.walk(folder), most_folders):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names))


def _key(name: str) -> str:
    """SDCC writes my_game.c for my-game.c into its symbols."""
    return re.sub(r"[^\w.]", "_", name.lower())


class SourceFiles:
    """`lines` has those that have been read, by their paths."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.top = folder, folders_up(folder)[-1]
        self.lines: dict[str, list[str]] = {}
        self.near: tuple[Path, ...] = ()  # from where the compiler may have been run
        self._found: dict[tuple[str, tuple[Path, ...]], str] = {}

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        index: dict[str, list[Path]] = {}
        for path in files_below(self.top):
            index.setdefault(_key(path.name), []).append(path)
        return index

    def candidates(self, name: str, folders: Iterable[Path] = ()) -> Iterator[Path]:
        path = Path(name.replace("\\", "/").replace("\0", ""))
        near = [*folders, self.folder, self.top, self.top / "src"]
        yield from (Path(os.path.normpath(f / path)) for f in near if os.path.isfile(f / path))  # noqa: PTH113 (a name may be too long)
        namesakes = self._by_name.get(_key(path.name), [])

        def likeness(other: Path) -> tuple[int, int]:
            pairs = zip(path.parts[::-1], other.parts[::-1], strict=False)
            return -sum(part == other_part for part, other_part in pairs), len(other.parts)

        yield from filter(Path.is_file, sorted(namesakes, key=likeness))

    def read(self, path: str) -> Sequence[str]:
        if path not in self.lines:
            # Not splitlines(), for which a form feed ends a line.
            self.lines[path] = re.split(r"\r\n|\n|\r", text_of(Path(path)))
        return self.lines[path]

    def find(self, name: str, line: int = 0, text: str = "") -> str:
        """The file of that name, best one with this line. If there is none, the name."""
        key = name, self.near
        if key not in self._found:
            paths = map(str, self.candidates(name, self.near))
            found = first = next(paths, None)
            if first and text and not self.has_line(first, line, text):
                found = next((path for path in paths if self.has_line(path, line, text)), first)
            if found:
                self.read(found)
            self._found[key] = found or name
        return self._found[key]

    def has_line(self, path: str, line: int, text: str) -> bool:
        """The compiler cuts long lines short, and comments may be in any encoding."""
        found = "".join(self.read(path)[line - 1 : line])
        return re.sub(r"[^!-~]", "", found).startswith(re.sub(r"[^!-~]", "", text)[:60])

    def span(self, name: str, line: int, text: str = "") -> Span:
        path = self.find(name, line, text)
        lines = self.lines.get(path, ())
        return Span(path, line, lines[line - 1] if 0 < line <= len(lines) else text)


class InlineAssembly:
    """The compiler counts a whole `__asm` block as its last line. This finds each one's own."""

    def __init__(self, files: SourceFiles) -> None:
        self._files = files
        self._end: Span | None = None
        self._rest: list[tuple[int, list[str]]] = []  # the block's lines from the last match on

    def line_of(self, instruction: str, end: Span) -> Span:
        """Instructions must come in order. A macro may have changed one's operands."""
        if end != self._end:
            lines = self._files.lines.get(end.path, [])
            above = range(min(end.line, len(lines)), 0, -1)
            start = next((n for n in above if re.search(r"\b__asm\b", lines[n - 1])), end.line)
            self._end = end
            self._rest = [(n, _words(lines[n - 1])) for n in reversed(above) if n >= start]
        words, near = _words(instruction), self._rest[:_FARTHEST_MATCH]
        exact = (index for index, (_, other) in enumerate(near) if other == words)
        alike = (index for index, (_, other) in enumerate(near) if other[:1] == words[:1])
        first_alike = next(alike, None)
        if first_alike is None:
            return end
        # An exact match further on is right only if `#if` has left out what lies between.
        index = next(exact, first_alike)
        if not any(other[:1] == ["#"] for _, other in near[:index]):
            index = first_alike
        del self._rest[: index + 1]
        return self._files.span(end.path, near[index][0])


def _words(line: str) -> list[str]:
    code = re.sub(r"^\s*(?:__asm\b)?\s*(?:[\w$]+::?)?|(?:;|//|/\*).*", "", line)
    return re.findall(r"[\w.]+|\S", code.lower())
