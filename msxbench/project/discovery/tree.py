"""The files of a folder, nearest first, within limits that keep a huge tree quick."""

import os
import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msxbench.assembler.source.finding import Finder
from msxbench.project.belonging import repository_folders

MOST_ENTRIES = 50_000
MOST_FILES_READ = 4_000
MOST_BYTES_READ = 24 << 20
_LONGEST_TEXT = 1 << 20  # of a longer file, only so much is looked at
_SKIPPED = ("node_modules", "__pycache__", "site-packages", "venv")
_ASIDE = re.compile(
    r"(?:.*[-_ .])?(?:tools?|utils?|tests?|testing|examples?|samples?|docs?|lib|libs|libext|old"
    r"|backups?|bak|vendor|external|third.?party|deps|templates?|emulators?|systemroms|unused)"
    r"|(?:sjasm|pasmo|tniasm|asmsx|openmsx|bluemsx|sdcc|z88dk)(?:plus|src)?[-_.\dv]*"
)


class Tree:
    """`top` is the git repository that the folder is in, or else the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.above = repository_folders(self.folder / "file")[1:]
        if Path.home() in self.above:
            self.above = []
        self.top = self.above[-1] if self.above else self.folder
        self.is_whole = True  # until a limit is met
        self._texts: dict[Path, str] = {}
        self._bytes_read = 0
        self._finder = Finder()

    @cached_property
    def files(self) -> list[Path]:
        files: list[Path] = []
        waiting, count = deque([self.folder]), 0
        while waiting and self.is_whole:
            folder, names = waiting.popleft(), []
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    count += 1
                    if count > MOST_ENTRIES:
                        self.is_whole = False
                        break
                    is_folder = entry.is_dir(follow_symlinks=False)
                    if is_folder or entry.is_file():
                        names.append((entry.name, is_folder))
            for name, is_folder in sorted(names):
                if name != ".vscode" and (name.startswith(".") or name in _SKIPPED):
                    continue
                (waiting if is_folder else files).append(folder / name)
        return files

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [file for file in self.files if file.name.lower().endswith(suffixes)]

    def not_aside(self, *suffixes: str) -> list[Path]:
        return [file for file in self.with_suffix(*suffixes) if not self.is_aside(file)]

    def text(self, file: Path) -> str:
        """With plain line ends. It is empty if the file cannot be read, or a limit is met."""
        if file not in self._texts:
            if len(self._texts) >= MOST_FILES_READ or self._bytes_read > MOST_BYTES_READ:
                self.is_whole = False
                return ""
            data = b""
            with suppress(OSError), file.open("rb") as stream:
                data = stream.read(_LONGEST_TEXT)
            self._bytes_read += len(data)
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            self._texts[file] = data.decode("utf-8-sig", "surrogateescape")
        return self._texts[file]

    def find(self, name: str, folder: Path) -> Path | None:
        """A file of the repository, named as on Windows."""
        if "\0" in name:
            return None
        found = self._finder.files(name, folder)
        return found[0] if len(found) == 1 and found[0].is_relative_to(self.top) else None

    def find_any(self, name: str, endings: Iterable[str], folder: Path) -> Path | None:
        return next(filter(None, (self.find(name + end, folder) for end in endings)), None)

    def place(self, name: str, folder: Path) -> Path:
        """Where a name leads, in the letter case of what is there already. It need not exist."""
        path = Path(os.path.normpath(folder / name.replace("\\", "/")))
        if not path.is_relative_to(self.top):
            return path
        found = self.top
        for part in path.relative_to(self.top).parts:
            spellings = []
            with suppress(OSError, ValueError):
                if not (found / part).exists():
                    spellings = [at for at in found.iterdir() if at.name.lower() == part.lower()]
            found = spellings[0] if len(spellings) == 1 else found / part
        return found

    def name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def is_aside(self, file: Path) -> bool:
        """Whether it is in a folder such as tools/ or examples/, and so hardly the program."""
        return any(_ASIDE.fullmatch(part) for part in self.name(file).lower().split("/")[:-1])
