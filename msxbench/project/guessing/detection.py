"""Searching a source for marks, to find the dialects that it may be written in."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msxbench.assembler.dialects import NAMES, OURS, UNREAD, is_link_file
from msxbench.assembler.passes.assembly import Settings
from msxbench.assembler.problems import Fatal
from msxbench.assembler.source.reading import Sources
from msxbench.errors import BuildError, Diagnostic, Span, is_library
from msxbench.project.guessing.common_ground import folded, outline
from msxbench.project.guessing.marks import (
    BEFORE_WORD,
    FREE_LAYOUT,
    INSTRUCTION,
    LAST_RESORT,
    MARKS,
    ONLY_SQUARE,
    OPEN_ORDER,
    REAL_FUNCTION,
    SQUARE_MEMORY,
    UNMARKED,
    Mark,
)

_LONGEST_LINE = 2000  # that is searched
_MOST_FILES = 1000
_COMMENT = r";.*|/\*(?s:.*?)(?:\*/|\Z)"
_CLUE_WORDS = {clue for mark in MARKS for clue in mark.clues if clue.lstrip(".").isalpha()}
_INCLUDE = rf"(?i){BEFORE_WORD}?\.?include\s+(?:once\s+)?[\"'<]?([^\"'>;\n]+)"
# How `msxbench disasm` begins a source.
_DISASSEMBLY = r"; .*, [\d,]+ bytes\n(?:\S+: equ \$\w{4}\n)*\n {8}org \$\w{4}\b"


class _Text:
    """A file in lower case, searched by line."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.text = path, text
        if "/*" in text:
            text = re.sub(_COMMENT, lambda match: re.sub(".", " ", match[0]), text)
        self.lower = text.encode("ascii", "replace").lower().decode() + "\n"
        # Searching the whole text for each of a hundred clues would take a third of a rebuild.
        self._outline = outline(text)
        self._words = _CLUE_WORDS.intersection(self._outline.split())

    def lines_with(self, clue: str) -> Iterator[tuple[int, int]]:
        """Where each line that has `clue` before any comment starts, and where its code ends."""
        is_likely = clue in self._words if clue in _CLUE_WORDS else folded(clue) in self._outline
        at = self.lower.find(clue) if is_likely else -1
        while at >= 0:
            start = self.lower.rfind("\n", 0, at) + 1
            end = self.lower.index("\n", at)
            code = self.lower[start:end].partition(";")[0] if end - start < _LONGEST_LINE else ""
            if clue in code:
                yield start, start + len(code)
            at = self.lower.find(clue, end)


def _texts(settings: Settings, sources: Sources) -> list[_Text]:
    paths, texts = [settings.source], []
    for path in paths:
        try:
            text = _Text(path, sources.text(path))
        except Fatal:
            continue  # the build will say what is wrong, if the file matters
        texts.append(text)
        for start, end in text.lines_with("include"):
            match = re.match(_INCLUDE, text.text[start:end])
            if not match:
                continue
            found = sources.find(match[1].strip(), path.parent, *settings.folders)
            if found and found not in paths and len(paths) < _MOST_FILES:
                paths.append(found)
    return texts


def _find(mark: Mark, texts: list[_Text]) -> Span | None:
    if mark.is_common and mark.needs and not _find(mark.needs, texts):
        return None
    lines = ((t, *line) for t in texts for clue in mark.clues for line in t.lines_with(clue))
    for text, start, end in lines:
        if match := re.match(mark.pattern, text.lower[start:end]):
            if (
                (mark.leads and re.search(INSTRUCTION, text.lower[:start]))
                or (mark.needs and not _find(mark.needs, texts))
                or (mark.unless and _find(mark.unless, texts))
            ):
                return None
            line = text.text[start:].partition("\n")[0]
            number = text.lower.count("\n", 0, start) + 1
            return Span(str(text.path), number, line, match.start(1) + 1, len(match[1]))
    return None


def _written(span: Span) -> str:
    return " ".join(span.text[span.column - 1 :][: span.length].split())


def _is_own_name(word: str, texts: list[_Text]) -> bool:
    """Whether the source itself gives the word a meaning, as a macro or a structure."""
    word = re.escape(word)
    pattern = rf"\s*(?:{word}:?\s+\.?macro\b|\.?(?:macro|struct|define)\s+{word}\b)"
    lines = (
        text.lower[start:end]
        for text in texts
        for clue in ("macro", "struct", "define")
        for start, end in text.lines_with(clue)
    )
    return any(re.match(pattern, line) for line in lines)


class Candidates(NamedTuple):
    """Dialects, the likeliest first, and what points to them. Our own needs no reason."""

    dialects: list[str]
    reason: str = ""


class Evidence:
    """What the text of a source and its includes says about its assembler."""

    def __init__(self, settings: Settings, sources: Sources) -> None:
        self._source = settings.source
        self._texts = [] if is_link_file(settings.source) else _texts(settings, sources)

    def candidates(self) -> Candidates:
        """Raises a `BuildError` if the marks are those of an assembler that we do not read."""
        if is_link_file(self._source):
            return Candidates(["sdas"], f"{self._source.name} names the modules to link")
        if self._texts and re.match(_DISASSEMBLY, self._texts[0].text):
            return Candidates([OURS])
        found = None
        for mark, span in self._marks(MARKS):
            names = mark.dialect.split()
            if found:
                shared = [name for name in found.dialects if name in names]
                found = found._replace(dialects=shared or found.dialects)
            elif names[0] in NAMES:
                found = Candidates(names, "" if OURS in names else f"'{_written(span)}' at {span}")
            else:
                raise BuildError([_refusal(mark, span)])
            if len(found.dialects) == 1:
                break
        uses_library = any(is_library(text.path) for text in self._texts)
        return found or Candidates([OURS] if uses_library else list(UNMARKED))

    def free_layout(self) -> Candidates | None:
        """Those that allow a directive in column 0 or an indented label, if there is one."""
        for _, span in self._marks(FREE_LAYOUT):
            place = "in column 0" if span.column == 1 else "is indented"
            reason = f"'{_written(span)}' {place} at {span}"
            return Candidates(["pasmo", "tniasm", "glass", "sjasm"], reason)
        return None

    def has_real_function(self) -> bool:
        return bool(_find(REAL_FUNCTION, self._texts))

    def open_order(self) -> Span | None:
        """An expression that z88dk, which has the free layout too, may work out otherwise."""
        return _find(OPEN_ORDER, self._texts)

    def last_resort(self) -> Candidates | None:
        """What else a source that has failed may be in.

        Raises a `BuildError` if it is for an assembler that we do not read.
        """
        for mark, span in self._marks(LAST_RESORT):
            if mark.dialect not in NAMES:
                raise BuildError([_refusal(mark, span)])
            return Candidates([mark.dialect], f"'{_written(span)}' at {span}")
        if square := _find(SQUARE_MEMORY, self._texts):
            return Candidates(list(ONLY_SQUARE), f"all memory is in [ ], as at {square}")
        return None

    def _marks(self, marks: list[Mark]) -> Iterator[tuple[Mark, Span]]:
        for mark in marks:
            span = _find(mark, self._texts)
            if span and not _is_own_name(_written(span).lower(), self._texts):
                yield mark, span


def _refusal(mark: Mark, span: Span) -> Diagnostic:
    if " or " in mark.dialect:
        message = f"this is how a source for {mark.dialect} is written"
        return Diagnostic(f"{message}; name its dialect with --dialect", span)
    name = UNREAD.get(mark.dialect, mark.dialect)
    message = f"this is a source for {name}, which msxbench does not read yet"
    return Diagnostic(message, span, notes=("if it is not, name its dialect with --dialect",))
