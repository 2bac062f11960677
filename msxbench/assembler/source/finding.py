"""Finding files by name as Windows does, and noting which ones a build depends on."""

# os.path is several times faster than pathlib, and answers "no" for a name that no file can have.
# ruff: noqa: PTH113, PTH118, PTH119, PTH208

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

_inputs: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)


@contextmanager
def recording_inputs() -> Iterator[set[Path]]:
    """Collect every file that builds read or look for, whether or not they succeed."""
    paths: set[Path] = set()
    token = _inputs.set(paths)
    try:
        yield paths
    finally:
        _inputs.reset(token)


def note_input(path: Path) -> None:
    paths = _inputs.get()
    if paths is not None:
        paths.add(path.absolute())


class Finder:
    """Lists each folder at most once, so it does not see files that are made later."""

    def __init__(self) -> None:
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._files: dict[tuple[str, Path], list[Path]] = {}

    def files(self, name: str, folder: Path) -> list[Path]:
        """The file of exactly this name; if there is none, all that differ only in letter case."""
        key = name, folder
        if key not in self._files:
            path = _joined(folder, name)
            note_input(path)
            spellings = [str(path)] if os.path.isfile(path) else self._spellings(path)
            files = filter(os.path.isfile, spellings)
            self._files[key] = [Path(os.path.realpath(file)) for file in files]
        return self._files[key]

    def is_exact(self, name: str, folder: Path) -> bool:
        return os.path.isfile(_joined(folder, name))

    def link_folder(self, name: str, folder: Path) -> Path | None:
        """The folder that a name leads to, if the file there is a link."""
        path = _joined(folder, name)
        return path.parent.resolve() if path.is_symlink() else None

    def _spellings(self, path: Path) -> list[str]:
        root, *parts = path.absolute().parts
        found = [root]
        for part in parts:
            found = [
                os.path.join(folder, entry)
                for folder in found[:100]  # links can make them double at each step
                for entry in self._listing(folder).get(part.lower(), ())
                or self._unlisted(folder, part)
            ]
            exact = [each for each in found if os.path.basename(each) == part]
            found = exact or found
        return found

    def _unlisted(self, folder: str, name: str) -> list[str]:
        """No listing has `..`, or the names in a folder that may be entered but not read."""
        return [name] if name == ".." or not self._listing(folder) else []

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            with suppress(OSError, ValueError):
                for entry in sorted(os.listdir(folder)):
                    listing.setdefault(entry.lower(), []).append(entry)
        return self._listings[folder]


def _joined(folder: Path, name: str) -> Path:
    return folder / name.replace("\\", "/")
