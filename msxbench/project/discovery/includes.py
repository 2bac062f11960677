"""Which sources include which, and which of them look like a whole program."""

import os
import re
from functools import cached_property
from pathlib import Path, PurePosixPath

from msxbench.project.discovery.tree import Tree
from msxbench.project.project_file import SOURCE_SUFFIXES

_LEAD = r"(?m)^[ \t]*(?:[\w.@]+:?[ \t]+)?[.#%]?"
_NAME = r"""[ \t]*(?:once[ \t]+)?(?:["'<]([^"'>\n]+)|(?<=[ \t])([^\s;,]+))"""
_INCLUDE = re.compile(rf"(?i){_LEAD}(include|incdir|incbin|binary_link|binary)\b{_NAME}")
_OUTPUT = re.compile(rf"(?i){_LEAD}(?:output|fname|outfile)\b{_NAME}")
_BYTES = r"(?:db|defb|byte|dm|defm|defs|ascii|str)[ \t]+"
_HEADER = re.compile(
    rf"""{_LEAD}(?:{_BYTES}(?:["']ab["']|["']a["'] *, *["']b["']"""
    r"|\W?(?:0x)?0?41h? *, *\W?(?:0x)?0?42"
    r"|(?:[$#]|0x?|&h)feh?\s*(?:;.*)?\n\s*\.?(?:dw|defw|word))"
    r"|(?:dw|defw|word)[ \t]+\W?(?:0x)?0?4241|org[ \t]+\W?(?:0x)?0*100h?\b"
    r"|(?:rom|megarom|basic|msxdos|cartridge|bload)\b(?![:_]|\s*(?:equ|=)))"
)
_ORIGIN = re.compile(rf"{_LEAD}(?:org|defpage|output|fname)\b")
_INSTRUCTION = re.compile(r"\b(?:ld|jp|jr|call|ret|halt|nop|di|xor)\b")
_MODULE = re.compile(r"(?m)^\s*\.(?:area|globl)\b")


def bare_name(name: str) -> str:
    return PurePosixPath(name).name.lower().partition(".")[0]


class Includes:
    """Conditions are not worked out, so a file counts as included if any line names it."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.missing: dict[Path, list[str]] = {}  # by main source, the names that lead nowhere
        self._named: dict[Path, list[tuple[str, str]]] = {}
        self._families: dict[tuple[Path, ...], tuple[list[Path], list[Path]]] = {}

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for file in self._tree.files:
            files.setdefault(file.name.lower(), []).append(file)
        return files

    def _names(self, file: Path) -> list[tuple[str, str]]:
        """Each directive that reads a file, with that file's name."""
        if file not in self._named:
            lines = self._lines(file, "include", "incdir", "bin")
            self._named[file] = [
                (match[1].lower(), (match[2] or match[3]).strip().replace("\\", "/"))
                for match in map(_INCLUDE.match, lines)
                if match
            ]
        return self._named[file]

    def _lines(self, file: Path, *words: str) -> list[str]:
        """The lines with one of some words: a pattern is slow to search a whole file with."""
        text = self._tree.text(file)
        lower = text.encode("ascii", "replace").decode().lower()
        starts = set()
        for word in words:
            at = lower.find(word)
            while at >= 0:
                starts.add(lower.rfind("\n", max(at - 200, 0), at) + 1)
                at = lower.find(word, at + 1)
        return [text[start : start + 300].partition("\n")[0] for start in sorted(starts)]

    def _ending_in(self, name: str) -> list[Path]:
        """The files that a name could mean, given the right include folder."""
        tail = "/" + re.sub(r"^(?:\.+/)+", "", name.lower())
        files = self._by_name.get(PurePosixPath(tail).name, [])[:100]
        return [file for file in files if file.as_posix().lower().endswith(tail)]

    def family(self, main: Path, *folders: Path) -> tuple[list[Path], list[Path]]:
        """A source with all that it includes, and the further folders that finding them takes."""
        key = (main, *folders)
        if key in self._families:
            return self._families[key]
        usual = [*folders, *(at for at in main.parents if at.is_relative_to(self._tree.top))]
        files, seen = [main], {main}
        further: list[Path] = []
        missing = self.missing[main] = []
        for file in files:
            for directive, name in self._names(file):
                if directive == "incdir":
                    usual += [main.parent / name, file.parent / name]
                    continue
                places = (self._tree.find(name, at) for at in (file.parent, *usual, *further))
                found = next(filter(None, places), None)
                if not found and ".." not in name and len(others := self._ending_in(name)) == 1:
                    found = others[0]
                    further.append(found.parents[len(PurePosixPath(name).parts) - 1])
                if not found:
                    missing.append(name)
                elif directive == "include" and found not in seen:
                    seen.add(found)
                    files.append(found)
        self._families[key] = files, list(dict.fromkeys(further))
        return self._families[key]

    def data_names(self, files: list[Path]) -> set[str]:
        """The bare names of the data that these read: a packer changes only the suffix."""
        names = (name for f in files for kind, name in self._names(f) if "bin" in kind)
        return {bare_name(name) for name in names}

    def output_name(self, files: list[Path]) -> str | None:
        """The output that the source itself names."""
        lines = (line for file in files for line in self._lines(file, "output", "fname", "outfile"))
        return next((m[1] or m[2] for m in map(_OUTPUT.match, lines) if m), None)

    def roots(self) -> list[Path]:
        """The sources that no other includes."""
        sources = [f for f in self._tree.with_suffix(*SOURCE_SUFFIXES) if f.suffix.lower() != ".lk"]
        included: set[Path] = set()
        for file in sources:
            for directive, name in self._names(file):
                if directive == "include":
                    included.update(set(self._meant_by(name, file)) - {file})
        return [file for file in sources if file not in included]

    def _meant_by(self, name: str, file: Path) -> list[Path]:
        namesakes = self._ending_in(name)
        if len(namesakes) < 2:
            return namesakes
        for folder in file.parents:
            wanted = os.path.normpath(folder / name).lower()
            if near := [each for each in namesakes if str(each).lower() == wanted]:
                return near
        return namesakes

    def likeness(self, files: list[Path]) -> int:
        """2 for code with an MSX's header, 1 for code with an origin or includes, else 0."""
        texts = [self._tree.text(file)[:30_000].lower() for file in files]
        if _MODULE.search(texts[0]) or not any(map(_INSTRUCTION.search, texts)):
            return 0
        if any(map(_HEADER.search, texts)):
            return 2
        return 1 if len(files) > 1 or _ORIGIN.search(texts[0]) else 0

    def size(self, files: list[Path]) -> int:
        return sum(len(self._tree.text(file)) for file in files)
