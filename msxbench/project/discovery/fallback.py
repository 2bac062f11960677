"""The binary that a folder already has, for when its source gives nothing that runs."""

import re
from pathlib import Path

from msxbench.disks.folders import image_of_folder
from msxbench.errors import BuildError, MsxbenchError
from msxbench.msx.cartridge import header_offset
from msxbench.program import Program
from msxbench.project.discovery import foreign
from msxbench.project.discovery.candidates import Survey
from msxbench.project.discovery.tree import Tree
from msxbench.project.project_file import SOURCE_SUFFIXES, Project
from msxbench.project.user import current_user

_CHECKOUT_SECONDS = 60  # between the first and the last file of a fresh copy
_NO_TIME_TO_EDIT = 2  # seconds
_BEYOND_US = re.compile(
    "cannot find the file|does not read|not supported|cannot copy|fits several|steps]]"
)
_AUTOEXEC = ("AUTOEXEC.BAT", "AUTOEXEC.BAS")
_FOREIGN_ERRORS = 10  # fewer are more likely slips than another assembler's language


def _errors(error: MsxbenchError) -> list[str]:
    found = error.diagnostics if isinstance(error, BuildError) else []
    messages = [each.message for each in found if each.severity == "error"]
    return messages or [str(error).partition(". ")[0]]


def beyond_us(error: MsxbenchError) -> str | None:
    """The cause of a failure, if that is something which we lack and not a slip in the source."""
    errors = _errors(error)
    many = errors[0] if len(errors) >= _FOREIGN_ERRORS else None
    return next(filter(_BEYOND_US.search, errors), many)


def built_instead(folder: Path, project: Project | None, error: MsxbenchError) -> Project | None:
    """For a build that takes more than we have, or that fails just as it was checked out."""
    if project and project.file:
        return None
    survey, cause = Survey(folder), beyond_us(error)
    why = f"msxbench cannot build the source ({cause or _errors(error)[0]})"
    if cause:
        return _built_beside(survey, project, why)
    git = survey.tree.top / ".git"  # which is written after the files that are checked out
    if project and git.exists() and _last_edit(survey, project) < git.stat().st_mtime:
        return _built_beside(survey, project, why, _NO_TIME_TO_EDIT)
    return None


def in_place_of_bare_code(folder: Path, project: Project, program: Program) -> Project | None:
    """A source with no header cannot be started, but the binary that is made of it can."""
    data = program.data
    has_header = header_offset(data) is not None or data[:1] in (b"\xfe", b"\xeb", b"\xe9")
    is_bare = not (has_header or program.is_for_dos or project.program or project.file)
    if not is_bare or not current_user().starts_programs:
        return None
    return _built_beside(Survey(folder), project, "what the source gives has no header to start it")


def _built_beside(
    survey: Survey, project: Project | None, why: str, seconds: float = _CHECKOUT_SECONDS
) -> Project | None:
    """Whoever has just edited the source wants to see its error, and not an old binary."""
    tree = survey.tree
    if project and project.loader:
        files = [tree.find(name, project.loader.parent) for name in project.parts]
        binary = files[0] if all(files) else None
    else:
        binary = _main_binary(tree, project)
    if not binary or _last_edit(survey, project) > binary.stat().st_mtime + seconds:
        return None
    program = project.loader if project and project.loader else binary
    return Project(tree.folder, program=program, reason=foreign.as_built(tree, binary, why))


def _main_binary(tree: Tree, project: Project | None) -> Path | None:
    """The source's own output; else the only ROM; else the only disk."""
    files = foreign.binaries(tree) or tree.not_aside(".dsk")
    own = [file for file in files if project and file == project.output]
    roms = [file for file in files if file.suffix.lower() in (".rom", ".mx1", ".mx2")]
    return next((found[0] for found in (own, files, roms) if len(found) == 1), None)


def _last_edit(survey: Survey, project: Project | None) -> float:
    mains = [each.source for each in (project, *project.parts.values())] if project else []
    files = [file for main in mains if main for file in survey.includes.family(main)[0]]
    if any(file.suffix in ("", ".lk", ".lnk") for file in files):  # modules that are linked
        files += survey.tree.with_suffix(*SOURCE_SUFFIXES)
    return max((file.stat().st_mtime for file in files), default=0)


def autoexec_in(folder: Path) -> Path | None:
    found = (path for path in sorted(folder.iterdir()) if path.name.upper() in _AUTOEXEC)
    return next(filter(Path.is_file, found), None)


def _times(folder: Path, suffixes: tuple[str, ...]) -> list[float]:
    files = filter(Path.is_file, [*folder.glob("*"), *folder.glob("*/*")])
    return [path.stat().st_mtime for path in files if path.suffix.lower() in suffixes]


def has_sources(folder: Path) -> bool:
    return bool(_times(folder, SOURCE_SUFFIXES))


def is_up_to_date(folder: Path) -> bool:
    built = max(_times(folder, (".com", ".bin")), default=0)
    return all(edited <= built + _CHECKOUT_SECONDS for edited in _times(folder, SOURCE_SUFFIXES))


def folder_as_disk(autoexec: Path) -> Program:
    folder = autoexec.parent.resolve()
    image = image_of_folder(folder, without=(".dsk",))
    return Program(image, name=f"{folder.name}.dsk", files=[folder / autoexec.name])
