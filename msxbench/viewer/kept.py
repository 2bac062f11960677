"""A program's breakpoints and watched expressions, kept from one run to the next.

The file has the code of each source with a breakpoint, so that they can follow their lines.
"""

import json
from typing import Any

from msxbench import saves
from msxbench.debugger.breakpoints import Breakpoint, Place
from msxbench.debugger.lines import SourceLine
from msxbench.debugger.reloading import CodeLines, code_lines, moved_line
from msxbench.debugger.session import Session
from msxbench.errors import MsxbenchError
from msxbench.files import read_file, write_file
from msxbench.program import Location

VERSION = 1
_LARGEST = 64 << 20
_FIELDS = {"space": str, "access": str, "condition": str, "hits": str, "log": str, "enabled": bool}


class KeptBreakpoints:
    """What the session has already, as from the command line, is for this run alone."""

    def __init__(self, session: Session, watches: list[str]) -> None:
        self._session, self._watches = session, watches
        self._given: list[object] = [*session.breakpoints, *watches]
        self.path = saves.own_file(session.machine.program, ".breakpoints")
        self._saved = session.lines, self._entries()

    def load(self) -> None:
        """Raises `MsxbenchError`, and adds nothing, if the file cannot be read."""
        if not self.path.exists():
            return
        session = self._session
        try:
            kept = json.loads(read_file(self.path, _LARGEST))
            if kept["version"] != VERSION:
                raise ValueError("it is of another version")
            points = [self._point(entry, kept["sources"]) for entry in kept["breakpoints"]]
            watches = [_typed(text, str) for text in kept["watches"]]
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise MsxbenchError(f"the breakpoints in {self.path} are damaged: {error}") from error
        given = {json.dumps(_entry(point)): point for point in session.breakpoints}
        for point in points:
            if twin := given.pop(json.dumps(_entry(point)), None):
                self._given.remove(twin)
            else:
                session.restore(point)
        self._given = [one for one in self._given if one not in watches]
        self._watches += [text for text in watches if text not in self._watches]
        self._saved = session.lines, self._entries()

    def _point(self, entry: Any, sources: Any) -> Breakpoint:
        place: Place
        if "line" in entry:
            file = _typed(entry["file"], str)
            old = CodeLines(*sources[file])
            new = code_lines(self._session.lines, file)
            place = SourceLine(file, moved_line(_typed(entry["line"], int), old, new))
        elif "chip" in entry:
            bank, address = _typed(entry["bank"], int), _typed(entry["address"], int)
            place = Location(_typed(entry["chip"], str), bank, address)
            if not 0 <= bank < self._session.machine.board.chips[place.chip].count:
                place = address  # the new build is smaller
        else:
            place = _typed(entry["place"], str | int)
        fields = {name: _typed(entry[name], kind) for name, kind in _FIELDS.items()}
        return Breakpoint(place, size=_typed(entry["size"], int | None), **fields)

    def _entries(self) -> dict[str, list[Any]]:
        session = self._session
        unkept = [*self._given, session.goal]
        return {
            "breakpoints": [_entry(point) for point in session.breakpoints if point not in unkept],
            "watches": [text for text in self._watches if text not in unkept],
        }

    def save(self) -> None:
        """If anything has changed. A failure is raised once for each change."""
        lines, entries = self._session.lines, self._entries()
        files = {entry["file"] for entry in entries["breakpoints"] if "line" in entry}
        if entries == self._saved[1] and (lines is self._saved[0] or not files):
            return
        self._saved = lines, entries
        sources = {file: code_lines(lines, file) for file in sorted(files)}
        saves.make_folder(self.path.parent)
        text = json.dumps({"version": VERSION, **entries, "sources": sources})
        write_file(self.path, text.encode())


def _entry(point: Breakpoint) -> dict[str, Any]:
    place = point.place
    where = {"place": place} if isinstance(place, str | int) else place._asdict()
    return where | {name: getattr(point, name) for name in (*_FIELDS, "size")}


def _typed(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} is of the wrong type")
    return value
