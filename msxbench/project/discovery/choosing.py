"""Which of a folder's programs is meant."""

import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from msxbench.errors import MsxbenchError, counted, short_path
from msxbench.project.discovery import foreign
from msxbench.project.discovery.candidates import (
    Candidate,
    Survey,
    is_makefile,
    is_readme,
    place_of,
)
from msxbench.project.discovery.includes import bare_name
from msxbench.project.discovery.loaders import with_its_loader
from msxbench.project.discovery.tree import MOST_ENTRIES
from msxbench.project.project_file import FILE_NAME, Project, read_project
from msxbench.project.user import current_user, printable

_MOST_LISTED = 40
_DWARFS = 5  # a program with so many times the source of any other is the folder's
_BUILDS = re.compile(r"(?:gnu)?make|build|compil|assembl|tasks", re.IGNORECASE)
_TRANSLATED = re.compile(
    r"(?<![a-z])(?:es|esp|spanish|pt|br|ptbr|portuguese|jp|ja|japanese|nl|dutch|fr|french|de|german"
    r"|it|italian|ru|russian|ko|kr|korean)(?![a-z])"
)


def command_for(project: Project) -> str:
    """The command that opens a project with its settings, for the user to copy."""
    verb = current_user().command
    target = project.file.parent if project.file else project.source or project.program
    assert target
    name = short_path(target)
    words = ["msxbench", verb if project.source or verb != "build" else "run"]
    words.append(f"./{name}" if name.startswith("-") else name)
    if not project.file:
        if project.dialect:
            words += ["--dialect", project.dialect]
        usual = (target.parent, Path.cwd())
        elsewhere = [at for at in project.run_folders if at not in usual]
        for folder in [*elsewhere[:1], *project.include]:
            words += ["-I", short_path(folder)]
        for define, value in project.defines.items():
            words += ["-D", f"{define}={value}" if value else define]
        if verb == "build" and project.format != "raw":
            words += ["--format", project.format]
        if verb == "build" and project.output and project.output.parent.is_dir():
            words += ["-o", short_path(project.output)]
    return shlex.join(words)


def _several(survey: Survey, projects: Sequence[Project]) -> MsxbenchError:
    doubts = {repr(each.project): each.doubt for each in survey.scripted if each.doubt}
    commands = []
    for project in projects:
        doubt = doubts.get(repr(project))
        commands.append(printable(command_for(project) + (f"  # {doubt}" if doubt else "")))
    commands = list(dict.fromkeys(commands))
    lines = [f"{_place(survey)} has {counted(len(commands), 'program')}; choose one:"]
    lines += commands[:_MOST_LISTED]
    if len(commands) > _MOST_LISTED:
        lines.append(f"and {len(commands) - _MOST_LISTED} more; name a folder to see its own")
    return MsxbenchError("\n  ".join(lines))


def _place(survey: Survey) -> str:
    name = short_path(survey.tree.folder)
    return "the current folder" if name == "." else name


def _prefer(found: list[Candidate], is_better: Callable[[Candidate], object]) -> list[Candidate]:
    return list(filter(is_better, found)) or found


def _distinct(found: list[Candidate]) -> list[Candidate]:
    """Two scripts often build one program, such as one for each operating system."""
    by_settings: dict[object, Candidate] = {}
    for each in sorted(found, key=lambda each: (bool(each.doubt), not each.project.output)):
        project = each.project
        key = each.source, project.dialect, project.format, tuple(sorted(project.defines.items()))
        by_settings.setdefault(key, each)
    return sorted(by_settings.values(), key=lambda each: each.source)


def _without_parts(survey: Survey, found: list[Candidate]) -> list[Candidate]:
    """Leave out what another program includes, as source or as its output."""
    included = {file for each in found for file in each.files[1:]}
    readers: dict[str, set[Path]] = {}
    for each in found:
        for name in survey.includes.data_names(each.files):
            readers.setdefault(name, set()).add(each.source)

    def is_whole(each: Candidate) -> bool:
        output = each.project.output or each.source
        is_data = readers.get(bare_name(output.name), set()) - {each.source}
        is_rom = output.suffix.lower() == ".rom"
        return each.source not in included and (is_rom or not is_data)

    return _prefer(found, is_whole)


def _by_scripts(survey: Survey) -> list[Candidate]:
    def depth(each: Candidate) -> int:
        assert each.command
        parts = survey.tree.name(each.command.file).split("/")[:-1]
        return len([part for part in parts if part not in ("..", ".vscode")])

    found = _prefer(survey.scripted, lambda each: not survey.tree.is_aside(each.source))
    found = _prefer(found, lambda each: each.command and not is_readme(each.command.file))
    found = _without_parts(survey, found)
    found = _prefer(found, lambda each: each.likeness > 0)
    found = _prefer(found, lambda each: depth(each) == 0)
    if all(depth(each) == 0 for each in found):
        found = _prefer(found, lambda each: each.command and _BUILDS.match(each.command.file.name))
    made = {each.source for each in found if each.command and is_makefile(each.command.file)}
    if len({each.command.folder for each in found if each.command}) == 1 or len(made) == 1:
        found = _prefer(found, lambda each: each.command and each.command.is_default)
    found = _distinct(found)
    programs = {(each.source, repr(each.project.defines)) for each in found}
    assemblers = {(each.project.dialect or "").partition(" ")[0] for each in found}
    if len(programs) == 1 and len(found) > 1 and len(assemblers) == len(found):
        # The scripts disagree on the assembler, so the source itself must tell.
        return [found[0]._replace(project=found[0].project._replace(dialect=None))]
    return found


def _by_includes(survey: Survey) -> list[Candidate]:
    found = _prefer(survey.unscripted, lambda each: not survey.tree.is_aside(each.source))
    found = _prefer(found, lambda each: each.likeness == 2)
    if all(each.likeness < 2 for each in found):
        found = _prefer(found, lambda each: len(each.files) > 1)
    return _by_size(survey, found)


def _by_size(survey: Survey, found: list[Candidate]) -> list[Candidate]:
    sizes = sorted(survey.includes.size(each.files) for each in found)
    if len(sizes) < 2 or sizes[-1] < _DWARFS * sizes[-2]:
        return found
    largest = max(found, key=lambda each: survey.includes.size(each.files))
    return [largest] if len(largest.files) > 4 else found


def main_one(survey: Survey, found: list[Candidate]) -> list[Candidate]:
    """A game without its translations, and without the small trials beside it."""

    def is_translated(each: Candidate) -> bool:
        files = each.source, each.project.output, each.command and each.command.file
        names = " ".join(survey.tree.name(file) for file in files if file)
        return bool(_TRANSLATED.search(names.lower()))

    originals = [each for each in found if not is_translated(each)]
    shared = {file for each in originals for file in each.files}
    found = [each for each in found if not (is_translated(each) and shared & set(each.files))]
    return _by_size(survey, found)


def in_assembly(survey: Survey) -> list[Candidate]:
    """The programs that could be meant. A script's word counts before the look of a source."""
    scripted = _by_scripts(survey)
    if foreign.is_in_c(survey):
        return [each for each in scripted if each.likeness == 2 and not _is_minor(survey, each)]
    if any(not _is_minor(survey, each) for each in scripted):
        return scripted
    known = {each.source for each in survey.scripted}
    roots = [each for each in _by_includes(survey) if each.source not in known]
    if scripted:
        roots = [each for each in roots if each.likeness == 2 and not _is_minor(survey, each)]
    return roots or scripted


def has_program(survey: Survey) -> bool:
    built = foreign.binaries(survey.tree)
    return any(foreign.has_debug_files(survey.tree, f) for f in built) or bool(in_assembly(survey))


def _is_minor(survey: Survey, candidate: Candidate) -> bool:
    return survey.tree.is_aside(candidate.source) or candidate.likeness == 0


def discover(survey: Survey) -> Project:
    """The one program of a folder with no project file. Its `reason` says why it was chosen."""
    found = in_assembly(survey)
    if files := [file for file in survey.tree.not_aside(FILE_NAME) if file.name == FILE_NAME]:
        folders = [file.parent for file in files]
        projects = [read_project(file) for file in files[:200]]
        projects += [
            each.project for each in found if not any(map(each.source.is_relative_to, folders))
        ]
        if len(projects) > 1:
            raise _several(survey, projects)
        return projects[0]._replace(reason=f"{short_path(files[0])} names it")
    sure = [each.project for each in found if not each.doubt]
    if len(sure) == len(found) and (whole := with_its_loader(survey, sure)):
        return whole
    every, found = found, main_one(survey, found)
    if len(found) > 1:
        raise _several(survey, [each.project for each in found])
    if not found:
        return _not_in_assembly(survey)
    chosen = found[0]
    if chosen.doubt:
        raise MsxbenchError(
            f"{chosen.doubt}. Let the project's own tools build it, with 'msxbench init'; or add "
            f"what is needed to this:\n  {command_for(chosen.project)}"
        )
    rivals = survey.scripted if chosen.command else survey.unscripted
    rivals = [each for each in rivals if not survey.tree.is_aside(each.source)]
    others = [each.source for each in rivals if each.likeness == 2 and each.source != chosen.source]
    names = [short_path(source) for source in dict.fromkeys(others)]
    twins = [each for each in every if each is not chosen and each.source == chosen.source]
    names += [f"that of {place_of(each.command)}" for each in twins if each.command]
    if not names:
        return chosen.project
    also = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return chosen.project._replace(reason=f"{chosen.project.reason} (also here: {also})")


def _not_in_assembly(survey: Survey) -> Project:
    """The binary that stands in for sources which we cannot build, or else a lone file of C."""
    place, tree = _place(survey), survey.tree
    built = foreign.binaries(tree)
    if len(built) > 1:
        raise _several(survey, [Project(tree.folder, program=file) for file in built])
    if built:
        why = "there is no source to assemble"
        if foreign.is_in_c(survey):
            why = "to have it rebuilt by the project's own tools, see 'msxbench init'"
        return Project(tree.folder, program=built[0], reason=foreign.as_built(tree, built[0], why))
    build, mains = foreign.build_command(survey), foreign.c_mains(tree)
    if build and foreign.has_own_tools(survey):
        raise MsxbenchError(
            f"{place} is built by {short_path(build[1])} with tools of its own, and has no binary "
            "yet. Build it; or have msxbench do so, with 'msxbench init' and then --trust"
        )
    if mains and len(mains) == len(tree.with_suffix(".c")):
        if len(mains) > 1:
            raise _several(survey, [Project(tree.folder, source=main) for main in mains])
        return Project(tree.folder, source=mains[0], reason="it is the only source")
    limit = "" if tree.is_whole else f" (it is too large to search past {MOST_ENTRIES:,} files)"
    raise MsxbenchError(
        f"there is no {FILE_NAME} in {place}, and no program was found there{limit}; "
        "name a source file or a ROM, or start a project with 'msxbench new'"
    )


def owner_of(file: Path, top: Path) -> Project | None:
    """The program under `top` that a source is the whole or a part of."""
    survey = Survey(top)
    for each in (*_by_scripts(survey), *survey.scripted):
        if file in each.files:
            return each.project
    owners = [each for each in survey.unscripted if file in each.files]
    owners.sort(key=lambda each: (survey.tree.is_aside(each.source), -each.likeness))
    if owners:
        return owners[0].project
    linked = (each.project for each in survey.scripted if each.project.dialect is None)
    is_module = ".area" in survey.tree.text(file)
    return next((each for each in linked if is_module and file.is_relative_to(each.folder)), None)
