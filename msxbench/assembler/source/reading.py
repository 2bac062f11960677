"""Finding and reading source files as people save them."""

from collections.abc import Mapping
from pathlib import Path

from msxbench.assembler import limits
from msxbench.assembler.problems import Fatal
from msxbench.assembler.source.finding import Finder, note_input
from msxbench.errors import MsxbenchError, Span
from msxbench.files import read_file

CTRL_Z = "\x1a"


class Sources:
    """The files of one build. Each is read once, so that all passes see the same.

    `unsaved` has an editor's texts by resolved path, which take the place of those files.
    """

    def __init__(self, unsaved: Mapping[Path, str] | None = None) -> None:
        self.contents: dict[Path, bytes] = {}
        self._texts: dict[Path, str] = {}
        self._unsaved = unsaved or {}
        self.finder = Finder()
        self._size = 0

    def find(self, name: str, *folders: Path) -> Path | None:
        """The first file that a name means, with backslashes and in any letter case."""
        return next((path for folder in folders for path in self.finder.files(name, folder)), None)

    def data(self, path: Path) -> bytes:
        if path not in self.contents and path in self._unsaved:
            self.contents[path] = self._unsaved[path].encode("utf-8", "surrogateescape")
        if path not in self.contents:
            note_input(path)
            try:
                self.contents[path] = read_file(path, limits.FILE_BYTES)
            except MsxbenchError as error:
                raise Fatal(str(error)) from None
            self._size += len(self.contents[path])
            if self._size > 4 * limits.FILE_BYTES:
                raise Fatal(f"the files together are larger than {4 * limits.FILE_BYTES:,} bytes")
        return self.contents[path]

    def text(self, path: Path) -> str:
        """Bytes that are not UTF-8 survive, so that a string goes out as it stands in the file."""
        if path not in self._texts:
            self._texts[path] = self._decoded(path)
        return self._texts[path]

    def _decoded(self, path: Path) -> str:
        data = self.data(path)
        if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
            message = f"{path.name} is saved as UTF-16; save it as UTF-8"
            raise Fatal(message, span=Span(str(path), 1))
        text = data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")
        if CTRL_Z in text:
            text = _without_padding(text)
        if "\0" in text.rstrip("\0")[:4096]:
            raise Fatal(f"{path.name} is a binary file, not source text", span=Span(str(path), 1))
        return text.rstrip("\0")


def _without_padding(text: str) -> str:
    """MSX-DOS ends a text with Ctrl-Z, and fills its last record up with what cannot be source."""
    if "\0" in text:
        line_start = text.rfind("\n", 0, text.index("\0")) + 1
        if text.startswith(CTRL_Z, line_start):
            return text[:line_start]
    end = text.find(CTRL_Z, len(text.rstrip(CTRL_Z + "\0 \t\n")))
    return text[:end] if end >= 0 else text
