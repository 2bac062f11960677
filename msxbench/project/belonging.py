"""The project that a source file belongs to, however it was named."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msxbench.assembler import limits
from msxbench.assembler.source.finding import Finder, note_input
from msxbench.errors import MsxbenchError
from msxbench.files import read_file
from msxbench.project.project_file import FILE_NAME, Project, read_project

_INCLUDE = rb"""(?i)\binclude\s+(?:once\s+)?(?:["'<]([^"'>\n]+)|([^\s;,]+))"""


def project_of(path: Path) -> Project:
    """The project whose source it is, or whose source includes it; else a project of its own."""
    source, finder = path.resolve(), Finder()
    projects = []
    near = (part for each in _projects_near(path) for part in each.parts.values() or [each])
    for project in (each for each in near if each.source):
        for main in finder.files(str(project.source), project.folder):
            if main.samefile(source):
                return project
            projects.append((project, main))
    for project, main in projects:
        if source in _included_by(main, project, finder):
            # It is read as in the project, but is not the project's ROM.
            part = project._replace(source=source, file=None, part_of=project.file)
            return part._replace(output=None, format="raw", mapper=None)
    return _lone_project(path)


def _projects_near(path: Path) -> Iterator[Project]:
    """Those above the file, then those above the current folder, which may name a file outside."""
    as_named = Path(os.path.normpath(path.absolute()))
    folders = path.parent.resolve(), as_named.parent, path.resolve().parent  # links part them
    above = [folder for start in folders for folder in _upwards(start)]
    for folder in dict.fromkeys([*above, *_upwards(Path.cwd())]):
        note_input(folder / FILE_NAME)
        if not (folder / FILE_NAME).is_file():
            continue
        try:
            yield read_project(folder / FILE_NAME)
        except MsxbenchError:
            if folder in above:
                raise  # it may well be this source's


def _upwards(folder: Path) -> list[Path]:
    return [folder, *folder.parents]


def _included_by(main: Path, project: Project, finder: Finder) -> Iterator[Path]:
    """The files that a source names in its includes, and theirs, whatever conditions hold."""
    waiting, seen = [main], {main}
    while waiting:
        path = waiting.pop()
        folders = [path.parent, *project.include, *project.run_folders]
        text = read_file(path, limits.FILE_BYTES)
        if b"include" not in text.lower():
            continue  # going through the lines of a large file is slow
        for line in text.splitlines():
            if match := re.search(_INCLUDE, line.partition(b";")[0]):
                name = os.fsdecode(match[1] or match[2])
                files = {file for folder in folders for file in finder.files(name, folder)} - seen
                yield from files
                seen |= files
                waiting += files


def _lone_project(path: Path) -> Project:
    source, here = path.resolve(), Path.cwd().resolve()
    # Assemblers are run from a source's folder or from a folder above it. Whoever builds in the
    # first has told us which.
    run_folders = [source.parent]
    if here != source.parent:
        is_named_from_here = source.is_relative_to(here) or not path.is_absolute()
        run_folders += [*([here] if is_named_from_here else []), *repository_folders(source)]
    # The source may write anywhere in its project, so not just any current folder is taken for it.
    is_top = source.is_relative_to(here) and (here / ".git").exists()
    folder = here if is_top else source.parent
    return Project(folder, source, run_folders=list(dict.fromkeys(run_folders)))


def repository_folders(source: Path) -> list[Path]:
    """From a source's folder up to the top of its git repository, if that is near."""
    above = list(source.parents[:6])
    top = next((n for n, folder in enumerate(above) if (folder / ".git").exists()), -1)
    return above[: top + 1]
