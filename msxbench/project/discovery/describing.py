"""The project file for what discovery has worked out."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from msxbench.assembler.dialects import OURS, dialect_named, is_link_file
from msxbench.errors import MsxbenchError
from msxbench.project.building import build
from msxbench.project.discovery import foreign
from msxbench.project.discovery.candidates import Survey
from msxbench.project.discovery.choosing import discover, in_assembly
from msxbench.project.project_file import Project
from msxbench.project.settings import resolve

_NEEDS_TOOLS = re.compile("cannot find the file|does not read|not supported|steps]]")
_UNKNOWN_PROGRAM = "game.rom"


def project_for(
    folder: Path,
    chosen: Path | None,
    dialect: str | None,
    defines: Mapping[str, str],
    include: Iterable[str],
) -> Project:
    """That of a folder, or of the `chosen` file in it. Options count before what was found."""
    survey = Survey(folder)
    if chosen and chosen.suffix.lower() in foreign.BINARIES:
        lone = Project(folder, program=chosen, reason="you named it")
        return foreign.proposal(survey, chosen) or lone
    if chosen:
        found = [each.project for each in (*survey.scripted, *survey.unscripted)]
        found = [project for project in found if project.source == chosen]
        found.sort(key=lambda project: project.defines != defines)
        project = found[0] if found else Project(folder, chosen, reason="you named it")
    else:
        candidates = in_assembly(survey)
        if candidates:
            is_foreign = all(each.doubt for each in candidates)
        else:
            is_foreign = foreign.has_own_tools(survey)
        if is_foreign and (proposal := foreign.proposal(survey)):
            return proposal
        project = discover(survey)
    if project.program:
        return foreign.proposal(survey) or project
    if dialect:
        dialect_named(dialect)
    project = project._replace(
        dialect=dialect or project.dialect,
        defines={**project.defines, **defines},
        include=list(dict.fromkeys([*(Path(at).resolve() for at in include), *project.include])),
    )
    assert project.source
    if settled := _settled(project, project.source, folder):
        return settled
    if steps := foreign.steps_for(survey, survey.includes.missing.get(project.source, [])):
        return project._replace(steps=steps)
    if not chosen and _needs_own_tools(survey, project):
        return foreign.proposal(survey, project.output) or project
    return project


def _needs_own_tools(survey: Survey, project: Project) -> bool:
    """Whether its assembler is one that we do not read, or it reads files yet to be made."""
    try:
        messages = [each.message for each in build(resolve(project)).diagnostics]
    except MsxbenchError as error:
        messages = [str(error)]
    is_scripted = any(each.project.source == project.source for each in survey.scripted)
    return (is_scripted and not project.dialect) or any(map(_NEEDS_TOOLS.search, messages))


def _settled(project: Project, source: Path, folder: Path) -> Project | None:
    """With what only a build can tell, and a project file does not guess. None if that fails."""
    if source.suffix.lower() == ".c":
        return project
    with suppress(MsxbenchError):
        settings = resolve(project)
        result = build(settings)
        if result.has_failed:
            return None
        if not is_link_file(source) and settings.dialect != OURS:
            project = project._replace(dialect=settings.dialect)
        name = result.image.name
        if name and not project.output:
            project = project._replace(output=project.folder / name.replace("\\", "/"))
        elif not project.output:
            suffix = ".rom" if result.program.data[:2] == b"AB" else ".bin"
            project = project._replace(output=source.with_suffix(suffix))
        # Without a project file, includes are also looked for in the folders above the source.
        between = [at for at in source.parents[1:] if at.is_relative_to(folder)][:-1]
        as_written = project._replace(folder=folder, part_of=folder)
        if between and build(resolve(as_written)).has_failed:
            project = project._replace(include=[*project.include, *between])
        return project
    return None


def project_text(project: Project, folder: Path) -> str:
    def name(path: Path) -> str:
        return Path(os.path.relpath(path, folder)).as_posix()

    keys: dict[str, object]
    lines = []
    if project.source:
        keys = {
            "source": name(project.source),
            "dialect": project.dialect,
            "output": project.output and name(project.output),
            "format": project.format != "raw" and project.format,
            "include": [name(path) for path in project.include],
        }
        is_all_here = {*project.run_folders, project.source.parent} == {folder}
        if len(project.run_folders) == 1 and not is_all_here:
            keys["run_from"] = name(project.run_folders[0])
        if project.loader:
            keys = {"loader": name(project.loader), **keys, "source": None, "output": None}
    elif project.program:
        keys = {"program": name(project.program)}
    else:
        lines.append("# Change this name to that of the file which the step makes.")
        keys = {"program": _UNKNOWN_PROGRAM}
    lines += [f"{key} = {_toml(value)}" for key, value in keys.items() if value]
    if project.parts:
        lines += ["", "[files]"]
    for file, part in project.parts.items():
        lines.append(f"{_toml(file.lower())} = {_toml(name(part.source))}")
    if project.defines:
        lines += ["", "[defines]"]
    for define, value in project.defines.items():
        lines.append(f"{define if define.isidentifier() else _toml(define)} = {_toml(value)}")
    for step in project.steps:
        lines += ["", "[[steps]]"]
        lines += [f"{key} = {_toml(value)}" for key, value in step._asdict().items() if value]
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    """TOML writes a text, and a list of texts, as JSON does."""
    return json.dumps(value, ensure_ascii=False)
