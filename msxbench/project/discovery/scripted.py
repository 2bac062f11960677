"""The settings that a build script gives to a source which the user has named."""

import re
from contextlib import suppress
from pathlib import Path

from msxbench.project.belonging import repository_folders
from msxbench.project.project_file import Project

_SCRIPT = (
    r"(?i).*\.(?:bat|cmd|sh|bash|zsh|command|ps1|mak|sublime-\w+)|tasks\.json"
    r"|(?:gnu)?makefile(?:\.\w+)?|(?:build|make|compile|assemble)[\w-]*"
)
_LONGEST_SCRIPT = 1 << 20


def with_script_settings(project: Project) -> Project:
    """The dialect, folders and defines, if the lines that assemble the source agree on them.

    The output and its format stay the user's to name.
    """
    assert project.source
    source, here = project.source, Path.cwd().resolve()
    folders = repository_folders(source)
    if not folders:
        folders = [at for at in source.parents[:3] if at.is_relative_to(here)] or [source.parent]
    scripted = [folder for folder in folders if _has_script_for(source, folder)]
    if not scripted:
        return project  # most builds end here, and do not pay for the search
    from msxbench.project.discovery.candidates import Survey, is_readme
    from msxbench.project.discovery.choosing import main_one

    survey = Survey(scripted[-1])
    lines = [
        each
        for each in survey.scripted
        if each.source == source and each.command and not is_readme(each.command.file)
    ]
    lines = main_one(survey, [x for x in lines if x.command and x.command.is_default] or lines)
    found = [each.project for each in lines]
    settings = {repr((each.dialect, each.include, each.defines)) for each in found}
    if len(settings) != 1 or any(each.doubt for each in lines):
        return project
    return project._replace(
        dialect=found[0].dialect,
        include=found[0].include,
        defines=found[0].defines,
        run_folders=found[0].run_folders,
        reason=found[0].reason,
    )


def _has_script_for(source: Path, folder: Path) -> bool:
    name = source.stem.lower().encode(errors="replace")
    with suppress(OSError):
        for file in (*folder.iterdir(), folder / ".vscode" / "tasks.json"):
            if re.fullmatch(_SCRIPT, file.name) and file.is_file():
                with file.open("rb") as stream:
                    if name in stream.read(_LONGEST_SCRIPT).lower():
                        return True
    return False
