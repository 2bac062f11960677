"""All that the server knows, and the loop that keeps it up to date."""

import gc
import logging
from collections import deque
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from msxbench.lsp.documents import Documents, path_of, same_column
from msxbench.lsp.names.index import Occurrence
from msxbench.lsp.programs import Analysis, Programs
from msxbench.lsp.publishing import diagnostics_by_file
from msxbench.lsp.results import Results
from msxbench.lsp.transport import Protocol, cancelled_in, deliver

PAUSE_SECONDS = 0.7  # with no message, after which we look at the disk and guess dialects again
_GARBAGE_IN_A_PAUSE, _MOST_GARBAGE = 50_000, 2_000_000  # new objects
_PAUSE = ""  # no frame is this


def _next_frames(frames: SimpleQueue[bytes | str | None]) -> list[bytes | str | None]:
    """All that have come."""
    try:
        first = frames.get(timeout=PAUSE_SECONDS)
    except Empty:
        return [_PAUSE]
    return [first, *(frames.get() for _ in range(frames.qsize()))]


class Cursor(NamedTuple):
    """The column counts in the text that was assembled."""

    analysis: Analysis
    path: Path
    line: int
    column: int
    names: list[Occurrence]


class Editor(LanguageServer):
    """It builds when no message is waiting, so that fast typing costs one build and not many."""

    def __init__(self, version: str) -> None:
        super().__init__("msxbench", version, protocol_cls=Protocol)
        self.documents = Documents()
        self.programs = Programs()
        self.results = Results()
        self.must_publish: set[Path] = set()  # even if their diagnostics are as before
        self.is_behind = False
        self._published: dict[Path, list[types.Diagnostic]] = {}

    def serve(self, frames: SimpleQueue[bytes | str | None]) -> None:
        """Until the client says `exit`, which raises `SystemExit`, or the queue ends."""
        # Looking for garbage takes as long as a build, so it waits until the editor has its answer.
        gc.disable()
        gc.freeze()
        waiting: deque[bytes | str | None] = deque()
        while True:
            if not waiting:
                waiting.extend(_next_frames(frames))
                cancelled = cancelled_in(waiting)
            frame = waiting.popleft()
            if frame is None:
                return
            try:
                if frame == _PAUSE:
                    self.use_pause()
                else:
                    deliver(self.protocol, frame, cancelled)
                if not waiting and frames.empty():
                    self.catch_up()
                if gc.get_count()[0] > (_GARBAGE_IN_A_PAUSE if frame == _PAUSE else _MOST_GARBAGE):
                    gc.collect()
            except BrokenPipeError:
                return
            except Exception:  # one file that we fail on must not end the editor's day
                logging.getLogger(__name__).exception("msxbench lsp has a fault")

    def use_pause(self) -> None:
        for program in self.programs.all:
            if program.is_in_doubt:
                program.reconsider(self.documents.sources())
                self.is_behind = True
        if self.documents:
            self.look_around()

    def look_around(self) -> None:
        """For what other programs have changed: sources, and the results of a check or profile."""
        has_new_results = self.results.have_changed()
        if not self.programs.look_at_disk() and not has_new_results:
            return
        self.is_behind = True
        can = self.client_capabilities.workspace
        if can and can.code_lens and can.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)
        if can and can.inlay_hint and can.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)

    def catch_up(self) -> None:
        if not self.is_behind:
            return
        self.is_behind = False
        texts = self.documents.sources()
        for path in self.documents:
            self.programs.of(path, texts)
        found = diagnostics_by_file(self.documents, self.programs, self.results)
        # The file that was edited comes first.
        for path in dict.fromkeys([*self.must_publish, *found, *self._published]):
            diagnostics = found.get(path, [])
            if path in self.must_publish or diagnostics != self._published.get(path, []):
                version = self.documents[path].version if path in self.documents else None
                self.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(self.documents.uri(path), diagnostics, version)
                )
        self._published, self.must_publish = found, set()

    def analysis_of(self, uri: str) -> tuple[Analysis, Path] | None:
        path = path_of(uri)
        if not path or not (path in self.documents or path.is_file()):
            return None
        self.catch_up()  # errors do not wait for the answer
        program = self.programs.of(path, self.documents.sources())
        return (program.analysis, path) if program and program.analysis else None

    def cursor(self, uri: str, position: types.Position) -> Cursor | None:
        found = self.analysis_of(uri)
        if not found:
            return None
        analysis, path = found
        line, column = self.documents.position(path, position)
        lines = analysis.index.lines.get(path, ())
        if path in self.documents and line < len(lines):
            column = same_column(self.documents[path].lines[line], column, lines[line])
        return Cursor(analysis, path, line, column, analysis.index.at(path, line, column))
