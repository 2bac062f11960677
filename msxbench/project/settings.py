"""From a project and the user's options to plain settings.

All guessing about a source ends here. The build that follows only does what the settings say.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msxbench.assembler.dialects import dialect_named
from msxbench.assembler.passes.assembly import Assembly, Settings
from msxbench.assembler.source.finding import Finder
from msxbench.assembler.source.reading import Sources
from msxbench.errors import BuildError, Diagnostic, MsxbenchError, UsageError, short_path
from msxbench.files import BUNDLED, StrPath
from msxbench.program import Recipe
from msxbench.project.belonging import repository_folders
from msxbench.project.guessing.choice import Choice, choose
from msxbench.project.guessing.detection import Evidence
from msxbench.project.project_file import Project, members, recipe_of


class BuildSettings(NamedTuple):
    """All that a build needs to know."""

    project: Project
    assembler: Settings  # the source, the folders and the defines
    dialect: str  # with its options, as in "pasmo --nocase"
    format: str
    output: Path | None  # None leaves the name to the source, or to the kind of its bytes
    recipe: Recipe
    sources: Sources  # the files that have been read so far
    guess: str = ""  # the reason for the dialect, if the user should be told of it
    notes: Sequence[Diagnostic] = ()  # to show below the errors of a build that fails
    trial: Assembly | None = None  # the winning trial build, which need not be repeated


def resolve(
    project: Project,
    *,
    dialect: str | None = None,
    defines: Mapping[str, object] | None = None,
    include: Iterable[StrPath] = (),
    format: str | None = None,
    output: Path | None = None,
    unsaved: Mapping[Path, str] | None = None,
) -> BuildSettings:
    """Settle how a project is built. An option counts before the project file, and that before
    a guess. `unsaved` has the text of files as an editor holds them.

    Raises a `BuildError` if the dialect cannot be told. Errors in the source are left to the build.
    """
    source = _main_source(project, unsaved or {})
    if not dialect:
        _check_dialect(project)
    recipe = recipe_of(project.file or project.found_in or source, dialect, defines, include)
    named_folders = [*recipe.include, *project.include]
    sources = Sources({path.resolve(): text for path, text in (unsaved or {}).items()})
    assembler = Settings(
        source,
        folders=[*named_folders, *_usual_folders(project, source)],
        named_folders=len(named_folders),
        defines={**project.defines, **recipe.defines},
        severities=project.warnings,
        run_folders=project.run_folders,
    )
    if source.name.lower() == "makefile":
        from msxbench.project.discovery.make import link_command

        assembler = assembler._replace(link_command=link_command(source))
    named_dialect = dialect or project.dialect
    choice = _choose(assembler, sources, named_dialect, project.likely_dialect)
    is_from_script = named_dialect and project.reason and not (dialect or project.file)
    if choice.reading.errors and is_from_script and (marked := _by_marks(assembler, sources)):
        choice, named_dialect = marked, None
    needs = f"it needs {choice.reading.option}" if choice.reading.option else ""
    guess = "; ".join(filter(None, [choice.reason, needs]))
    return BuildSettings(
        project,
        assembler,
        dialect=f"{named_dialect or choice.reading.dialect} {choice.reading.option}".strip(),
        format=format or project.format,
        output=output or project.output,
        recipe=recipe,
        sources=sources,
        guess=guess,
        notes=_notes(choice, guess),
        trial=choice.reading.assembly,
    )


def _choose(settings: Settings, sources: Sources, named: str | None, likely: str | None) -> Choice:
    """The `likely` dialect is taken if the source leaves the choice open, or fails otherwise."""

    def likely_choice() -> Choice | None:
        if named or not likely:
            return None
        choice = choose(settings, sources, likely)
        reason = "it is the only assembler that the project names"
        return None if choice.reading.errors else choice._replace(reason=reason)

    try:
        choice = choose(settings, sources, named)
    except BuildError:
        if other := likely_choice():
            return other
        raise
    return (likely_choice() or choice) if choice.reading.errors else choice


def _by_marks(settings: Settings, sources: Sources) -> Choice | None:
    """A script may be older than its source, which has since come to need one other assembler."""
    try:
        dialects, reason = Evidence(settings, sources).candidates()
    except BuildError:
        return None
    if len(dialects) != 1 or not reason:
        return None
    choice = choose(settings, sources, dialects[0])
    return None if choice.reading.errors else choice._replace(reason=reason)


def _main_source(project: Project, unsaved: Mapping[Path, str]) -> Path:
    if project.program:
        raise MsxbenchError(f"{short_path(project.program)} is only loaded, not assembled")
    if not project.source:
        names = ", ".join(member.name for member in members(project))
        raise MsxbenchError(f"{project.file} lists several projects; name one of them: {names}")
    if project.source in unsaved:  # perhaps it has never been saved
        return project.source
    found = Finder().files(str(project.source), project.folder)
    if not found:
        raise MsxbenchError(f"{project.settings_file}: cannot find the source {project.source}")
    if len(found) > 1:
        names = " or ".join(map(short_path, found))
        raise MsxbenchError(f"{project.settings_file}: the source may be {names}")
    return found[0]


def _check_dialect(project: Project) -> None:
    """A wrong dialect in the project file is that file's fault, not the command line's."""
    if project.dialect:
        try:
            dialect_named(project.dialect)
        except UsageError as error:
            raise MsxbenchError(f"{project.settings_file or project.source}: {error}") from None


def _usual_folders(project: Project, source: Path) -> list[Path]:
    """Where included files are looked for after the folders that the user has named."""
    folders = [source.parent, *project.run_folders, project.folder]
    if not project.settings_file:
        folders += repository_folders(source) or [source.parent.parent]
    return [*folders, BUNDLED]


def _notes(choice: Choice, guess: str) -> list[Diagnostic]:
    messages = []
    if guess:
        messages.append(f"read as {choice.reading.dialect}: {guess}")
    if choice.others:
        names = " or ".join(choice.others)
        messages.append(f"the source assembles as {names}; name its dialect with --dialect")
    return [Diagnostic(message, severity="note") for message in messages]
