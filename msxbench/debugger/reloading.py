"""Noticing that sources have changed, and finding a line again in the new build."""

import glob
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from pathlib import Path
from time import monotonic, sleep
from typing import Generic, NamedTuple, TypeVar

from msxbench.assembler.source.finding import Finder, recording_inputs
from msxbench.debugger.lines import Lines, SourceLine, chain_of, file_key
from msxbench.errors import BuildError, MsxbenchError

# An editor empties or renames a file before it writes it. Only if that lasts is it meant.
SAVING_SECONDS = 0.5
WAITING_SECONDS = 0.1  # between two looks at the files, while there is no build

T = TypeVar("T")


class Stamp(NamedTuple):
    time: int = 0
    size: int = 0
    inode: int = 0


def _stamp(path: Path) -> Stamp:
    if "*" in str(path) or "?" in str(path):  # a step's pattern, which changes with its matches
        matches = glob.glob(str(path).replace("[", "[[]"), recursive=True)  # noqa: PTH207
        if matches != [str(path)]:
            return Stamp(time=1, inode=hash(frozenset(matches)))
    try:
        status = path.stat()
    except (OSError, ValueError):
        return Stamp()
    return Stamp(status.st_mtime_ns, status.st_size, status.st_ino)


def _stamps(paths: Iterable[Path]) -> dict[Path, Stamp]:
    """A file that is missing may turn up in another letter case."""
    stamps, finder = {path: _stamp(path) for path in paths}, Finder()
    for path, stamp in stamps.items():
        if not stamp.time and (found := finder.files(path.name, path.parent)):
            stamps[path] = _stamp(found[0])
    return stamps


class WatchedFiles:
    def __init__(self, paths: Iterable[Path], earlier: "WatchedFiles | None" = None) -> None:
        """It keeps the stamps from before a build, so that a save during it is not missed."""
        before = earlier.stamps if earlier else {}
        self.stamps: dict[Path, Stamp] = {
            path: before.get(path, stamp) for path, stamp in _stamps(paths).items()
        }
        self._saving_since: float | None = None

    def changed(self) -> bool:
        now = _stamps(self.stamps)
        if any(stamp.size and not now[path].size for path, stamp in self.stamps.items()):
            self._saving_since = self._saving_since or monotonic()
            return monotonic() - self._saving_since >= SAVING_SECONDS
        self._saving_since = None
        return now != self.stamps


class BuildAttempts(Generic[T]):
    """A build that may fail until its source is mended. `watched` is what it last depended on."""

    def __init__(self, build: Callable[[], T]) -> None:
        self._build, self.watched = build, WatchedFiles(())

    def attempt(self) -> T | MsxbenchError:
        before = WatchedFiles(self.watched.stamps)
        try:
            with recording_inputs() as inputs:
                return self._build()
        except MsxbenchError as error:
            if not self.watched.stamps and not isinstance(error, BuildError):
                raise  # such as a wrong TARGET or option, which no edit mends
            self.watched = WatchedFiles(inputs, before)
            return error


def build_when_mended(build: Callable[[], T], report: Callable[[MsxbenchError], None]) -> T:
    """Build; after each failure, report it and wait until a file that it depends on is saved."""
    attempts = BuildAttempts(build)
    while isinstance(result := attempts.attempt(), MsxbenchError):
        report(result)
        while not attempts.watched.changed():
            sleep(WAITING_SECONDS)
    return result


class CodeLines(NamedTuple):
    """A file's lines of code, as they were when it was built."""

    numbers: list[int]
    texts: list[str]


def code_lines(lines: Lines, file: str) -> CodeLines:
    starts = lines.index.get(file, {})
    texts = {
        span.line: " ".join(span.text.partition(";")[0].split())
        for placed in starts.values()
        for span in chain_of(placed[0].span)
        if span.line in starts and file_key(span.path) == file
    }
    return CodeLines(sorted(texts), [texts[number] for number in sorted(texts)])


def moved(place: SourceLine, old: Lines, new: Lines) -> SourceLine:
    file = place.file
    return SourceLine(file, moved_line(place.line, code_lines(old, file), code_lines(new, file)))


def moved_line(line: int, old: CodeLines, new: CodeLines) -> int:
    """Where a line has gone. If it was changed or deleted, the line that stands in its place."""
    if line not in old.numbers or not new.numbers:
        return line
    index = old.numbers.index(line)
    if old.texts != new.texts:
        changes = SequenceMatcher(None, old.texts, new.texts, autojunk=False).get_opcodes()
        _, start, _, new_start, new_stop = next(each for each in changes if index < each[2])
        index = min(new_start + index - start, max(new_stop - 1, new_start))
    return new.numbers[min(index, len(new.numbers) - 1)]
