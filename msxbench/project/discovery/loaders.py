"""Finding the BASIC loader that makes one program of several files."""

import re
from collections.abc import Sequence
from pathlib import Path

from msxbench.basic.finding import AUTOEXEC, disk_name, files_loaded
from msxbench.basic.listing import LARGEST_FILE
from msxbench.errors import MsxbenchError, short_path
from msxbench.files import read_file
from msxbench.project.discovery.candidates import Survey
from msxbench.project.project_file import Project

MOST_LOADERS = 200


def file_of(survey: Survey, project: Project) -> str:
    """What a project's output is called on a disk."""
    assert project.source
    if project.output:
        return disk_name(project.output.name)
    if named := survey.includes.output_name([project.source]):
        return disk_name(re.split(r"[/\\]", named)[-1])
    return disk_name(project.source.with_suffix(".bin").name)


def with_its_loader(
    survey: Survey, projects: Sequence[Project], least_files: int = 1
) -> Project | None:
    """One project for all of these, if a loader loads them all and finds every other file too.

    It is that of the file which is loaded last. The survey's other programs may build the rest.
    """
    wanted = {file_of(survey, project): project for project in projects if project.source}
    if not wanted or len(wanted) < len(projects):
        return None
    tree = survey.tree
    others = (each.project for each in (*survey.unscripted, *survey.scripted) if not each.doubt)
    makers = {file_of(survey, project): project for project in others if project.source} | wanted
    loaders = tree.not_aside(".bas")
    loaders.sort(key=lambda file: (disk_name(file.name) != AUTOEXEC, len(file.parts)))
    for loader in loaders[:MOST_LOADERS]:
        beside = {disk_name(file.name): file for file in tree.files if file.parent == loader.parent}
        names = _loaded_by(loader, beside)
        binaries = [name for name in names if not name.endswith(".BAS")]
        is_complete = all(name in makers or name in beside for name in names)
        if is_complete and wanted.keys() <= set(names) and len(binaries) >= least_files:
            parts = {name: makers[name] for name in names if name in makers}
            last = next(project for name, project in reversed(parts.items()) if name in wanted)
            reason = f"{short_path(loader)} loads {', '.join(binaries).lower()}"
            return last._replace(loader=loader, parts=parts, reason=reason)
    return None


def _loaded_by(loader: Path, beside: dict[str, Path]) -> list[str]:
    def read(name: str) -> bytes:
        try:
            return read_file(beside[name], LARGEST_FILE) if name in beside else b""
        except MsxbenchError:
            return b""

    return files_loaded(disk_name(loader.name), read)


def loader_near(project: Project) -> Project | None:
    """For a source that was named, and whose loader brings in other files as well."""
    assert project.source
    folder = project.source.parent
    if folder.name.lower() in ("src", "source", "sources", "asm", "code"):
        folder = folder.parent
    if not any(folder.glob("*.[bB][aA][sS]")) and not any(folder.glob("*/*.[bB][aA][sS]")):
        return None
    survey = Survey(folder)
    scripted = (each.project for each in survey.scripted if each.source == project.source)
    output = next((each.output for each in scripted if each.output), None)
    return with_its_loader(survey, [project._replace(output=output)], least_files=2)
