"""The programs that the open files belong to, built as the editor has them.

Nothing here runs a project's steps or writes a file.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msxbench.assembler.dialects import OURS, dialect_named
from msxbench.assembler.output.build import room_to_work
from msxbench.assembler.passes.settling import run_passes
from msxbench.assembler.source.finding import recording_inputs
from msxbench.assembler.source.reading import Sources
from msxbench.errors import Diagnostic, DiagnosticError, MsxbenchError, is_c_source
from msxbench.lsp.costs import Costs
from msxbench.lsp.names.index import Index
from msxbench.lsp.names.noting import NotingAssembly
from msxbench.lsp.names.reading import NameReader
from msxbench.project.building import build
from msxbench.project.discovery.choosing import owner_of
from msxbench.project.project_file import Project
from msxbench.project.settings import BuildSettings, resolve
from msxbench.project.targets import find_project, program_of

Texts = Mapping[Path, str]
Stamps = dict[Path, tuple[int, int] | None]


class Analysis:
    """One build. What only some questions need is worked out when the first is asked."""

    def __init__(self, settings: BuildSettings, texts: Texts) -> None:
        self.settings, sources = settings, Sources(texts)
        with room_to_work():
            dialect = dialect_named(settings.dialect)
            asm = run_passes(settings.assembler, dialect, sources, NotingAssembly)
        assert isinstance(asm, NotingAssembly)
        self.asm = asm
        self.build = build(settings._replace(sources=sources, trial=asm))

    @cached_property
    def index(self) -> Index:
        with room_to_work():
            return NameReader(self.asm).read()

    @cached_property
    def costs(self) -> Costs:
        with room_to_work():
            return Costs(self.build)

    def has(self, path: Path) -> bool:
        """Whether the source includes a file, if only in a branch that is skipped."""
        return path in self.asm.sources.contents or path in self.index.lines


def projects_of(path: Path) -> list[Project]:
    """What is assembled for the program of a file: one source, or one for each of its files."""
    project = program_of(path)
    if project.program:  # its steps build it, and may show how
        project = owner_of(path, project.folder) or project
    parts = list(project.parts.values()) or [project]
    return [part for part in parts if part.source and not is_c_source(part.source)]


class OpenProgram:
    """Guessing the dialect is slow, and half a line can mislead it. So while the user types the
    settings stay, and `reconsider` guesses again in a pause.
    """

    def __init__(self, project: Project, texts: Texts) -> None:
        self.project = project
        self.analysis: Analysis | None = None
        self.refusal: list[Diagnostic] = []  # why `msxbench build` would not choose a dialect
        self.is_in_doubt = False
        self._settings: BuildSettings | None = None
        self._has_worked = False
        self._stamps: Stamps = {}
        self.reconsider(texts)

    def reconsider(self, texts: Texts) -> None:
        self.refusal, self.is_in_doubt = [], False
        settings = self._settings
        with recording_inputs() as inputs, suppress(MsxbenchError):
            try:
                settings = resolve(self.project, unsaved=texts)
            except MsxbenchError as error:
                self.refusal = diagnostics_of(error)
                # Where several assemblers fit, ours still finds the names.
                settings = settings or resolve(self.project, dialect=OURS, unsaved=texts)
        self._stamps |= _stamps_of(inputs)
        if not settings:
            return
        has_errors = bool(settings.trial and settings.trial.reports.errors)
        if not (has_errors and self._has_worked):
            self._settings = settings._replace(trial=None, sources=Sources())
        self._build(self._settings or settings, texts)
        self.is_in_doubt = False

    def rebuild(self, texts: Texts) -> None:
        if self._settings and not self.refusal:
            self._build(self._settings, texts)
        else:
            self.reconsider(texts)

    def _build(self, settings: BuildSettings, texts: Texts) -> None:
        with recording_inputs() as inputs:
            self.analysis = Analysis(settings, texts)
        self._stamps |= _stamps_of(inputs)
        has_failed = self.analysis.build.has_failed
        self._has_worked |= not has_failed
        self.is_in_doubt = has_failed and not self.project.dialect

    @property
    def diagnostics(self) -> list[Diagnostic]:
        if self.refusal or not self.analysis:
            return self.refusal
        return self.analysis.build.diagnostics

    def has(self, path: Path) -> bool:
        return path == self.project.source or bool(self.analysis and self.analysis.has(path))

    def has_changed_on_disk(self) -> bool:
        old, self._stamps = self._stamps, _stamps_of(self._stamps)
        return old != self._stamps


def _stamps_of(paths: Iterable[Path]) -> Stamps:
    stamps: Stamps = dict.fromkeys(paths)
    for path in stamps:
        with suppress(OSError, ValueError):
            status = os.stat(path)  # noqa: PTH116 (twice as fast, for hundreds of files a second)
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps


def diagnostics_of(error: MsxbenchError) -> list[Diagnostic]:
    return error.diagnostics if isinstance(error, DiagnosticError) else [Diagnostic(str(error))]


class Programs:
    """The program of each open file. Building waits until a result is needed."""

    def __init__(self) -> None:
        self.by_file: dict[Path, OpenProgram | None] = {}
        self.problems: dict[Path, list[Diagnostic]] = {}  # of files whose project cannot be read
        self._stale: set[OpenProgram] = set()
        self._stamps: Stamps = {}  # of the project files

    @property
    def all(self) -> list[OpenProgram]:
        return [program for program in dict.fromkeys(self.by_file.values()) if program]

    def of(self, path: Path, texts: Texts) -> OpenProgram | None:
        if path not in self.by_file:
            self.by_file[path] = self._find(path, texts)
        program = self.by_file[path]
        if program and program in self._stale:
            self._stale.remove(program)
            program.rebuild(texts)
            self._adopt(program)
        return program

    def _find(self, path: Path, texts: Texts) -> OpenProgram | None:
        self.problems.pop(path, None)
        if is_c_source(path) or path.suffix.lower() == ".toml":
            return None
        for other in list(self.by_file):
            program = self.of(other, texts)
            if program and program.has(path):
                return program
        with recording_inputs() as inputs:
            try:
                projects = projects_of(path) if path.exists() else [Project(path.parent, path)]
            except MsxbenchError as error:
                projects, self.problems[path] = [], diagnostics_of(error)
        self._stamps |= _stamps_of(each for each in inputs if each.suffix == ".toml")
        programs = []
        for project in projects:
            programs.append(OpenProgram(project, texts))
            if programs[-1].has(path):
                self._adopt(programs[-1])
                return programs[-1]
        return programs[0] if programs else None

    def open_folder(self, folder: Path, texts: Texts) -> None:
        """For a question about the workspace while no file is open."""
        with suppress(MsxbenchError):
            if source := find_project(folder).source:
                self.of(source.resolve(), texts)

    def _adopt(self, program: OpenProgram) -> None:
        """A file that seemed to stand alone may turn out to be a part of this program."""
        files = program.analysis.asm.sources.contents if program.analysis else {}
        for path, old in self.by_file.items():
            if old and not old.project.file and old.project.source in files:
                self.by_file[path] = program

    def note_change(self, path: Path) -> None:
        for program in self.all:
            if not program.analysis or path in program.analysis.asm.sources.contents:
                self._stale.add(program)

    def forget(self, path: Path) -> None:
        self.note_change(path)
        self.by_file.pop(path, None)
        self.problems.pop(path, None)
        self._stale &= set(self.all)

    def note_saving(self, texts: Texts) -> None:
        """The file may have gained or lost an `include`, and with it another file a program."""
        for path in list(self.by_file):
            program = self.of(path, texts)
            is_alone = program and program.project.source == path and not program.project.file
            has_failed = program and program.analysis and program.analysis.build.has_failed
            if not program or not program.has(path) or (is_alone and has_failed):
                del self.by_file[path]

    def look_at_disk(self) -> bool:
        """Whether anything has changed there, as it does when the user switches branches."""
        if _stamps_of(self._stamps) != self._stamps:
            self.by_file, self._stamps, self._stale = {}, {}, set()
            return True
        changed = [program for program in self.all if program.has_changed_on_disk()]
        self._stale.update(changed)
        return bool(changed)
