"""How one client counts lines and spells paths, and what it understands."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from msxbench.dap.wire import Arguments, Json
from msxbench.debugger.lines import file_key
from msxbench.errors import Span, UsageError


@dataclass
class Client:
    first_line: int = 1
    first_column: int = 1
    uses_uris: bool = False
    takes_invalidation: bool = False
    # By `file_key`. Given a file by another name, as through a link, an editor opens it twice.
    _spellings: dict[str, Path] = field(default_factory=dict)

    @classmethod
    def of(cls, arguments: Arguments) -> "Client":
        return cls(
            int(arguments.get("linesStartAt1", bool, True)),
            int(arguments.get("columnsStartAt1", bool, True)),
            arguments.get("pathFormat", str, "path") == "uri",
            arguments.get("supportsInvalidatedEvent", bool, False),
        )

    def path_from(self, text: str) -> str:
        if "\0" in text:
            raise UsageError("a path cannot have a NUL in it")
        if self.uses_uris and text.startswith("file:"):
            from urllib.request import url2pathname

            text = url2pathname(urlsplit(text).path)
        if (path := Path(text)).is_absolute() and ".." not in path.parts:
            with suppress(ValueError):  # a name that no file can have
                self._spellings |= {file_key(str(part)): part for part in (*path.parents, path)}
        return text

    def path_of_source(self, arguments: Arguments) -> str:
        return self.path_from(arguments.part("source").get("path", str))

    def line_from(self, line: int) -> int:
        return line + 1 - self.first_line

    def line_to(self, line: int) -> int:
        return line - 1 + self.first_line

    def source(self, path: str | os.PathLike[str]) -> Json:
        path = Path(path).absolute()
        for part in path, *path.parents:
            if spelling := self._spellings.get(file_key(str(part))):
                path = spelling / path.relative_to(part)
                break
        return {"name": path.name, "path": path.as_uri() if self.uses_uris else str(path)}

    def place(self, span: Span, field: str = "source") -> Json:
        return {field: self.source(span.path), "line": self.line_to(span.line)}
