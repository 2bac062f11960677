"""The last `check` and the last profile, on the lines where the editor now has them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path

from msxbench.analysis import kept
from msxbench.analysis.kept import KeptRoutine, last_profile
from msxbench.errors import Diagnostic, Span
from msxbench.files import digest
from msxbench.lsp.documents import saved_lines


class Results:
    """A result counts the lines of a file as it was then. So each version that is seen is kept."""

    def __init__(self) -> None:
        self._versions: dict[tuple[Path, str], list[str]] = {}  # by the hash of its bytes
        self._findings: dict[Path, list[tuple[str, Diagnostic]]] = {}
        self._routines: dict[Path, list[KeptRoutine]] = {}
        self._stamps = kept.stamps()

    def have_changed(self) -> bool:
        old, self._stamps = self._stamps, kept.stamps()
        if has_changed := old != self._stamps:
            self._findings, self._routines = {}, {}
        return has_changed

    def note_version(self, path: Path) -> None:
        with suppress(OSError):
            self._versions[path, digest(path.read_bytes())] = saved_lines(path)

    def _line_now(self, path: Path, sha1: str, line: int, lines: Sequence[str]) -> int | None:
        """None if the line has been changed since. Lines count from 1."""
        if (path, sha1) not in self._versions:
            self.note_version(path)
        old = self._versions.get((path, sha1))
        return _moved(tuple(old), tuple(lines)).get(line) if old else None

    def findings(self, path: Path, lines: Sequence[str]) -> Iterator[Diagnostic]:
        if path not in self._findings:
            self._findings[path] = list(_findings_in(path)) if self._stamps else []
        for sha1, finding in self._findings[path]:
            assert finding.span
            if line := self._line_now(path, sha1, finding.span.line, lines):
                yield finding._replace(span=Span(str(path), line, lines[line - 1]))

    def routines(self, path: Path, lines: Sequence[str]) -> Iterator[KeptRoutine]:
        if path not in self._routines:
            self._routines[path] = last_profile(path)
        for routine in self._routines[path]:
            if line := self._line_now(path, routine.sha1, routine.line, lines):
                yield routine._replace(line=line)


def _findings_in(path: Path) -> Iterator[tuple[str, Diagnostic]]:
    for found in kept.last_findings(path):
        span = Span(found.path, found.line)
        yield found.sha1, Diagnostic(found.message, span, found.severity, found.name, found.notes)


@lru_cache(maxsize=4)
def _moved(old: tuple[str, ...], new: tuple[str, ...]) -> dict[int, int]:
    """The new number of each line that is still there. Only its code counts, and not a comment."""
    before, after = ([line.partition(";")[0].strip() for line in lines] for lines in (old, new))
    # Most edits are in one place, and the matcher is slow.
    shorter, head, tail = min(len(before), len(after)), 0, 0
    while head < shorter and before[head] == after[head]:
        head += 1
    while head + tail < shorter and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    middles = before[head : len(before) - tail], after[head : len(after) - tail]
    matches = SequenceMatcher(None, *middles).get_matching_blocks()
    blocks = [(head + was, head + now, size) for was, now, size in matches]
    blocks += [(0, 0, head), (len(before) - tail, len(after) - tail, tail)]
    return {was + n: now + n for was, now, size in blocks for n in range(1, size + 1)}
