"""What a TARGET means: a ROM, a BLOAD file, a source file, a project folder or a bundled game."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msxbench.assembler.source.finding import Finder, note_input
from msxbench.errors import BuildError, MsxbenchError, UsageError, did_you_mean, short_path
from msxbench.files import BUNDLED, StrPath, read_file
from msxbench.msx.mappers import LARGEST_ROM
from msxbench.program import Program, Recipe
from msxbench.project.belonging import project_of, repository_folders
from msxbench.project.discovery.scripted import with_script_settings
from msxbench.project.project_file import (
    FILE_NAME,
    LOADER_SUFFIXES,
    SOURCE_SUFFIXES,
    Project,
    read_project,
    recipe_of,
)
from msxbench.project.user import current_user, printable

_IMAGE_SUFFIXES = (
    *(".rom", ".bin", ".mx1", ".mx2", ".com", ".dsk", ".cas", ".zip", ".ihx"),
    *LOADER_SUFFIXES,
)


def bundled_games() -> list[str]:
    return sorted(file.parent.name for file in (BUNDLED / "games").glob(f"*/{FILE_NAME}"))


def _path_of(target: StrPath | None) -> Path:
    path = Path("." if target is None else target)
    is_plain_folder = path.is_dir() and not (path / FILE_NAME).is_file()
    if (is_plain_folder or not path.exists()) and str(target) in bundled_games():
        return BUNDLED / "games" / str(target)
    note_input(path / FILE_NAME if path.is_dir() else path)
    if not path.exists():
        in_other_case = Finder().files(str(path), Path())
        if len(in_other_case) == 1:
            return in_other_case[0]
        hint = did_you_mean(str(target), bundled_games()) if not path.suffix else ""
        raise MsxbenchError(f"cannot find {path}{hint}")
    return path


def _is_source(path: Path) -> bool:
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in (*SOURCE_SUFFIXES, ".c", ".toml"):
        return True
    if suffix in _IMAGE_SUFFIXES or not path.is_file():
        return False
    with path.open("rb") as stream:
        start = stream.read(4096)
    return bool(start) and b"\0" not in start and b"\xff" not in start


def find_project(target: StrPath | None) -> Project:
    """The project that a TARGET names. A project's own main source brings its settings along."""
    path = _path_of(target)
    if not _is_source(path):
        from msxbench.assembler.source.reading import Sources
        from msxbench.project.guessing.languages import refuse_other_language

        refuse_other_language(path, Sources())
        raise MsxbenchError(f"{path} is not a source file or a project")
    if path.suffix.lower() == ".toml" and path.is_file():
        return read_project(path)
    if path.is_dir():
        if (path / FILE_NAME).is_file():
            return read_project(path / FILE_NAME)
        return _announced(_discovered(path))
    project = project_of(path)
    if project.settings_file or path.suffix.lower() == ".c":
        return project
    project = with_script_settings(project)
    return _announced(project) if project.reason else project


def _discovered(folder: Path) -> Project:
    from msxbench.project.discovery.candidates import Survey
    from msxbench.project.discovery.choosing import discover

    project = discover(Survey(folder))
    if project.source and not project.file:
        named = project_of(project.source)
        if named.settings_file:  # in a folder above
            return named._replace(reason=f"{short_path(named.settings_file)} has its settings")
    return project._replace(found_in=folder.resolve())


def _announced(project: Project) -> Project:
    chosen = short_path(project.source or project.program or project.folder)
    settings = [project.dialect] if project.dialect else []
    settings += [f"-I {short_path(folder)}" for folder in project.include]
    settings += [f"-D {name}={value}".rstrip("=") for name, value in project.defines.items()]
    if settings:
        chosen += f" ({' '.join(settings)})"
    current_user().tell_choice(printable(f"chose {chosen}: {project.reason}"))
    return project


def program_of(file: StrPath) -> Project:
    """The project that a source file is the whole or a part of. Nothing is run or printed.

    Its `source` is the main one, which may include `file`. If nothing does, that is `file` itself.
    """
    from msxbench.project.discovery.choosing import owner_of

    path = Path(file).resolve()
    named = project_of(path)
    if named.settings_file:
        return read_project(named.settings_file)
    tops = repository_folders(path)[-1:] or [path.parent]
    if not (tops[0] / ".git").exists() and path.is_relative_to(Path.cwd().resolve()):
        tops.insert(0, Path.cwd())
    if not (tops[-1] / ".git").exists():
        tops += [at for at in path.parents[1:3] if at not in Path.home().parents]
    # With no repository to mark the top, a part that looks whole may belong to a folder above.
    alone = None
    for top in dict.fromkeys(tops):
        found = owner_of(path, top)
        if found and found.source != path:
            return found
        alone = alone or found
    return alone or named


def run_steps(project: Project) -> list[Path]:
    """Run those of a project's steps that are due. Returns the inputs of them all."""
    if not project.steps:
        return []
    from msxbench.project import steps

    return steps.run_steps(project)


def assemble(
    target: StrPath | None = None,
    *,
    dialect: str | None = None,
    defines: Mapping[str, object] | None = None,
    include: Iterable[StrPath] = (),
) -> Program:
    """Assemble a source file, a project folder or a bundled game. Nothing is written.

    With no `target` it is the project in the current folder. `dialect` names the assembler, with
    any options, as in "pasmo --nocase"; without it, that is told from the source. `defines` gives
    names their values, and `include` lists more folders to look for included files in.

    Raises `BuildError`, with its `diagnostics`, if the source has errors.

        program = assemble("main.asm", defines={"LIVES": 9})
        program.data, program.symbols["start"]
    """
    return open_project(find_project(target), dialect, defines, include)


def open_project(
    project: Project,
    dialect: str | None = None,
    defines: Mapping[str, object] | None = None,
    include: Iterable[StrPath] = (),
) -> Program:
    if project.program and (dialect or defines or include):
        name = short_path(project.program)
        raise UsageError(f"{name} is only loaded, so it takes no dialect, defines or includes")
    inputs = run_steps(project)
    target = project.file or project.found_in or project.source or project.folder
    recipe = recipe_of(target, dialect, defines, include)
    if project.program:
        program = _binary(_file_of(project, "program", project.program))
        project.configure(program)
    elif project.loader:
        program = _with_parts(project, project.loader, recipe)
    else:
        program = _assembled(project, recipe)
    program.files = list(dict.fromkeys([*program.files, *inputs]))
    names = (name.replace("\\", "/") for step in project.steps for name in step.inputs)
    paths = (project.folder / name for name in names)
    paths = (path / "**" / "*" if path.is_dir() else path for path in paths)
    program.patterns = [path for path in paths if "*" in str(path) or "?" in str(path)]
    return program


def _file_of(project: Project, kind: str, path: Path) -> Path:
    found = Finder().files(str(path), project.folder)
    if len(found) != 1:
        raise MsxbenchError(f"{project.settings_file}: cannot find the {kind} {short_path(path)}")
    return found[0]


def _with_parts(project: Project, loader: Path, recipe: Recipe) -> Program:
    from msxbench.project.disks import with_loader

    built = {name: _assembled(part, recipe) for name, part in project.parts.items()}
    program = with_loader(_file_of(project, "loader", loader), built)
    if program.name.upper() == "AUTOEXEC.BAS":
        program.name = f"{project.name}.dsk"
    program.model, program.hz = project.model, project.hz
    program.ignored_checks, program.recipe = project.ignored_checks, recipe
    return program


def with_other_files(program: Program) -> Program:
    """For a BLOAD file from source whose loader brings in other files too, the whole program."""
    recipe = program.recipe
    if not recipe or not program.data.startswith(b"\xfe") or recipe.target.is_dir():
        return program
    from msxbench.project.discovery.loaders import loader_near

    own = find_project(recipe.target)
    whole = own if own.file else loader_near(own)
    if not whole or not whole.loader:
        return program
    if not whole.file:
        _announced(whole)
    loaded = open_project(whole, recipe.dialect, recipe.defines, recipe.include)
    loaded.recipe = recipe
    return loaded


def _assembled(project: Project, recipe: Recipe) -> Program:
    _, dialect, defines, include, _ = recipe
    if project.source and project.source.suffix.lower() == ".c":
        from msxbench.project.c.compiling import compile_project

        if dialect:
            raise UsageError(f"{short_path(project.source)} is in C, so it takes no dialect")
        return compile_project(project, recipe)
    # Running a ROM should not pay for loading the assembler.
    from msxbench.project.building import build
    from msxbench.project.settings import resolve

    settings = resolve(project, dialect=dialect, defines=defines, include=include)
    scripts, ours = (project.dialect or "").partition(" ")[0], settings.dialect.partition(" ")[0]
    if project.reason and scripts not in ("", ours) and not dialect:
        current_user().tell(
            printable(f"it fails as {scripts}, so read as {ours}: {settings.guess}")
        )
    result = build(settings)
    if result.has_failed:
        raise BuildError(result.diagnostics)
    return result.program


def load(target: StrPath | bytes | Program | None) -> Program:
    """The program of any TARGET. A ROM's symbols come from a symbol file beside it."""
    if isinstance(target, Program):
        return target
    if isinstance(target, bytes | bytearray | memoryview):
        return Program(_checked(bytes(target), "the program"))
    path = _path_of(target)
    if path.suffix.lower() in LOADER_SUFFIXES and path.is_file():
        from msxbench.project.disks import with_loader

        return with_loader(path, {})
    if not _is_source(path):
        return _binary(path)
    if not path.is_dir() or (path / FILE_NAME).is_file():
        return with_other_files(assemble(path))
    return _of_folder(path)


def _of_folder(path: Path) -> Program:
    """With no project file, what is already built stands in for a source that gives nothing."""
    from msxbench.project.discovery import fallback

    autoexec = fallback.autoexec_in(path)
    if autoexec and not fallback.has_sources(path):
        return fallback.folder_as_disk(autoexec)
    project = None
    try:
        project = find_project(path)
        program = open_project(project)
    except MsxbenchError as error:
        is_no_slip = not project or fallback.beyond_us(error)
        if autoexec and is_no_slip and fallback.is_up_to_date(path):
            why = "msxbench cannot build the source" if project else "it starts what is built"
            current_user().tell_choice(printable(f"chose {short_path(autoexec)}: {why}"))
            return fallback.folder_as_disk(autoexec)
        built = fallback.built_instead(path, project, error)
        if not built:
            raise
    else:
        built = fallback.in_place_of_bare_code(path, project, program)
        if not built:
            return program
    return load(_announced(built).program)


def _binary(path: Path) -> Program:
    from msxbench.project.c.images import from_hex
    from msxbench.project.debug_files import described_binary

    data = from_hex(path) if path.suffix.lower() == ".ihx" else read_file(path, LARGEST_ROM)
    return described_binary(_checked(data, str(path)), path)


def _checked(data: bytes, what: str) -> bytes:
    if not data:
        raise MsxbenchError(f"{what} is empty")
    if len(data) > LARGEST_ROM:
        raise MsxbenchError(f"{what} is larger than the limit of {LARGEST_ROM:,} bytes")
    return data
