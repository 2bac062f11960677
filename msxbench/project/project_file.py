"""msxbench.toml."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msxbench.assembler.problems import WARNINGS
from msxbench.assembler.source.finding import note_input
from msxbench.errors import MsxbenchError, did_you_mean, short_path
from msxbench.files import StrPath, read_file
from msxbench.msx.mappers import MAPPERS
from msxbench.msx.models import MODELS
from msxbench.program import Program, Recipe

FILE_NAME = "msxbench.toml"
VERSION = 1
WRAPPINGS = ("raw", "rom", "bload")
LOADER_SUFFIXES = (".bas", ".ldr")
SOURCE_SUFFIXES = tuple(".asm .s .z80 .a80 .as .mac .gen .inc .src .asc .lk".split())  # noqa: SIM905


class Step(NamedTuple):
    """A command of the project's own. Its files are patterns, from the project's folder."""

    run: str
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()


class Project(NamedTuple):
    """What to build and how. A lone source file is a project without a `file`."""

    folder: Path
    source: Path | None = None
    file: Path | None = None
    output: Path | None = None
    dialect: str | None = None
    format: str = "raw"
    include: Sequence[Path] = ()
    defines: Mapping[str, str] = {}
    model: str | None = None
    hz: int | None = None
    mapper: str | None = None
    warnings: Mapping[str, str] = {}
    ignored_checks: frozenset[str] = frozenset()
    members: Sequence[str] = ()  # patterns for the folders of other projects
    run_folders: Sequence[Path] = ()  # from which the source's own assembler may have been run
    part_of: Path | None = None  # for an included file, the project file that gave its settings
    program: Path | None = None  # a binary to load, in place of a source
    steps: Sequence[Step] = ()
    found_in: Path | None = None  # the folder that was searched, if nobody named the project
    likely_dialect: str | None = None  # for when the source's own text does not tell
    reason: str = ""  # why that search chose it
    loader: Path | None = None  # a BASIC file that starts the program; its folder is the disk
    parts: Mapping[str, Any] = {}  # the `Project` of each file that is built for it, by its name

    @property
    def name(self) -> str:
        if not self.source or self.file:
            return self.folder.name
        is_found_makefile = self.found_in and self.source.name.lower() == "makefile"
        return self.folder.name if is_found_makefile else self.source.stem

    @property
    def settings_file(self) -> Path | None:
        return self.file or self.part_of

    def configure(self, program: Program) -> None:
        """Give a program what the project file says of its machine and its checks."""
        program.model, program.hz = self.model, self.hz
        program.mapper = self.mapper or program.mapper
        program.ignored_checks = self.ignored_checks
        if self.settings_file:
            program.files = [*program.files, self.settings_file]


_TYPES: dict[str, tuple[type, str]] = {
    "version": (int, "a number"),
    "source": (str, "a file name in quotes"),
    "program": (str, "a file name in quotes"),
    "loader": (str, "a file name in quotes"),
    "files": (dict, 'a table with lines such as "game.bin" = "main.asm"'),
    "output": (str, "a file name in quotes"),
    "dialect": (str, "a name in quotes"),
    "format": (str, "a name in quotes"),
    "include": (list, 'a list of folders, such as ["lib"]'),
    "run_from": (str, 'a folder in quotes, such as "."'),
    "defines": (dict, "a table"),
    "model": (str, "a name in quotes"),
    "hz": (int, "50 or 60"),
    "mapper": (str, "a name in quotes"),
    "warnings": (dict, "a table"),
    "checks": (dict, "a table"),
    "members": (list, 'a list of folders, such as ["games/*"]'),
}
_CHOICES: dict[str, Collection[object]] = {
    "format": WRAPPINGS,
    "model": MODELS,
    "hz": (50, 60),
    "mapper": MAPPERS,
}


def read_project(file: Path) -> Project:
    import tomllib

    note_input(file)
    try:
        text = read_file(file, 1 << 20).decode("utf-8-sig", "surrogateescape")
        table = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
        _validate(table)
        defines = {name: _define_text(value) for name, value in table.get("defines", {}).items()}
    except (ValueError, RecursionError) as error:
        raise MsxbenchError(f"{file}: {error}") from None
    folder = file.parent.resolve()

    def path(name: str) -> Path:
        return folder / name.replace("\\", "/")

    run_folders = [path(table["source"]).parent, folder] if "source" in table else []
    if "run_from" in table:
        run_folders = [path(table["run_from"])]
        if not os.path.isdir(run_folders[0]):  # noqa: PTH112 (pathlib raises for too long a name)
            raise MsxbenchError(f"{file}: 'run_from' names no folder: {table['run_from']}")
    project = Project(
        folder,
        source=path(table["source"]) if "source" in table else None,
        file=folder / file.name,
        output=path(table["output"]) if "output" in table else None,
        include=[path(name) for name in table.get("include", ())],
        run_folders=run_folders,
        defines=defines,
        program=path(table["program"]) if "program" in table else None,
        steps=[Step(**step) for step in table.get("steps", ())],
        ignored_checks=frozenset(name for name, on in table.get("checks", {}).items() if not on),
        **{
            key: table[key] for key in (*_CHOICES, "dialect", "warnings", "members") if key in table
        },
    )
    if "loader" not in table:
        return project
    loader, parts = path(table["loader"]), {}
    for name, source in table["files"].items():
        parts[name] = project._replace(
            source=path(source),
            output=loader.parent / name,
            run_folders=run_folders or [path(source).parent, folder],
        )
    return list(parts.values())[-1]._replace(loader=loader, parts=parts)


def recipe_of(
    target: Path,
    dialect: str | None,
    defines: Mapping[str, object] | None,
    include: Iterable[StrPath],
) -> Recipe:
    """The user's options in their plain form. `include` may be a single folder."""
    folders = [include] if isinstance(include, str | os.PathLike) else include
    texts = {name: _define_text(value) for name, value in (defines or {}).items()}
    paths = [Path(folder).resolve() for folder in folders]
    return Recipe(target.resolve(), dialect, texts, paths, Path.cwd())


def _define_text(value: object) -> str:
    """The value of a define as a source would write it: true is 1."""
    return str(int(value) if isinstance(value, bool) else value)


def _one_of(what: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise ValueError(f"{what} is one of {', '.join(map(str, choices))}, not {value!r}")


def _is_of_kind(value: object, kind: type) -> bool:
    """A text must be fit for a name, and a list must hold such texts."""
    if type(value) is not kind:
        return False
    if isinstance(value, list):
        return all(_is_of_kind(item, str) for item in value)
    if isinstance(value, str):
        return value != "" and "\0" not in value
    return True


def _validate_steps(steps: object) -> None:
    if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
        raise ValueError("each step must be a table of its own, under [[steps]]")
    for number, step in enumerate(steps, 1):
        for key, value in step.items():
            if key not in Step._fields:
                hint = did_you_mean(key, Step._fields)
                if key in _TYPES:
                    hint = "; the project's own keys must stand above the first [[steps]]"
                raise ValueError(f"unknown key '{key}' in step {number}{hint}")
            if key != "run" and not _is_of_kind(value, list):
                raise ValueError(f"'{key}' of step {number} must be a list, such as [\"maps/*\"]")
        if not _is_of_kind(step.get("run"), str):
            raise ValueError(f'step {number} needs a command, such as run = "make"')


def _validate(table: dict[str, Any]) -> None:
    if table.get("version", VERSION) != VERSION:
        raise ValueError(
            f"it has version {table['version']}; this msxbench reads version {VERSION}"
        )
    _validate_steps(table.get("steps", []))
    for key, value in table.items():
        if key == "steps":
            continue
        if key not in _TYPES:
            raise ValueError(f"unknown key '{key}'{did_you_mean(key, [*_TYPES, 'steps'])}")
        kind, description = _TYPES[key]
        if not _is_of_kind(value, kind):
            raise ValueError(f"'{key}' must be {description}")
        if key in _CHOICES:
            _one_of(f"'{key}'", value, _CHOICES[key])
    if sum(key in table for key in ("source", "program", "members", "loader")) != 1:
        raise ValueError(
            "it needs either a 'source', such as source = \"main.asm\", or 'members', "
            "or a 'program', or a 'loader'"
        )
    if ("loader" in table) != bool(table.get("files")) or {"loader", "output"} <= table.keys():
        raise ValueError(
            "a 'loader' goes with a table [files] that names each output, "
            'such as "game.bin" = "main.asm"'
        )
    for name, value in table.get("files", {}).items():
        if not _is_of_kind(value, str) or not re.fullmatch(r"[\w-]+(\.\w+)?", name):
            raise ValueError(
                'each line of [files] is like "game.bin" = "main.asm", with the quotes'
            )
    for key in ("output", "dialect", "format", "include", "run_from", "defines"):
        if key in table and "program" in table:
            raise ValueError(f"'{key}' is for a 'source'; a 'program' is only loaded")
    if table.get("members") == []:
        raise ValueError("'members' lists no project")
    for name, value in table.get("defines", {}).items():
        if not isinstance(value, str | int | float):
            raise ValueError(f"the define '{name}' must be a number or text")
    for name, value in table.get("warnings", {}).items():
        if name not in WARNINGS:
            hint = did_you_mean(name, WARNINGS) or f"; there are {', '.join(WARNINGS)}"
            raise ValueError(f"unknown warning '{name}'{hint}")
        _one_of(f"the warning '{name}'", value, ("error", "warning", "off"))
    for name, value in table.get("checks", {}).items():
        if not isinstance(value, bool):
            raise ValueError(f"the check '{name}' must be true or false")


def members(project: Project) -> list[Project]:
    """The projects to build for one: itself, or those that it lists, with their outputs."""
    if project.source or project.program:
        return list(project.parts.values()) or [project]
    files = [file for pattern in project.members for file in _member_files(project, pattern)]
    found: dict[str, Project] = {}
    for member in map(read_project, dict.fromkeys(files)):
        if not member.source and not member.program:
            raise MsxbenchError(f"{project.file}: the member {member.file} has no 'source'")
        if project.output and member.source:
            member = member._replace(output=project.output / f"{member.name}.rom")
        # Windows and macOS take names that differ only in letter case for one.
        key = os.path.realpath(member.output).lower() if member.output else str(member.file)
        if key in found:
            raise MsxbenchError(
                f"{project.file}: {short_path(found[key].folder)} and {short_path(member.folder)} "
                f"would both be built into {short_path(member.output or '')}; rename one, "
                "or leave 'output' out here and give each its own"
            )
        found[key] = member
    return list(found.values())


def _member_files(project: Project, pattern: str) -> list[Path]:
    try:
        matches = sorted(project.folder.glob(pattern.replace("\\", "/") + f"/{FILE_NAME}"))
    except (ValueError, NotImplementedError, OSError, RecursionError) as error:
        raise MsxbenchError(f"{project.file}: '{pattern}' in 'members' is wrong: {error}") from None
    files = [match.parent.resolve() / FILE_NAME for match in matches]
    files = [file for file in files if file != project.file]
    if not files:
        raise MsxbenchError(f"{project.file}: there is no project in '{pattern}'")
    return files
