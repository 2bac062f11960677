"""Building projects into files: which files those are, and in what order they are written."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msxbench.assembler.output import symbol_files
from msxbench.assembler.output.build import Build
from msxbench.assembler.output.wrapping import intel_hex
from msxbench.errors import Diagnostic, DiagnosticError, MsxbenchError, UsageError, short_path
from msxbench.files import BUNDLED
from msxbench.msx.cartridge import header_offset
from msxbench.program import Program
from msxbench.project import destinations
from msxbench.project.building import build
from msxbench.project.debug_files import record_outdated
from msxbench.project.destinations import Output, name_key
from msxbench.project.project_file import Project, members
from msxbench.project.settings import BuildSettings


class Wanted(NamedTuple):
    """The files that the user has named. With no `symbol_format`, the file's suffix tells."""

    output: Path | None = None
    symbols: Path | None = None
    listing: Path | None = None
    symbol_format: str | None = None


class TargetBuild(NamedTuple):
    """One project's build. The program is the first output; a build that failed has none."""

    diagnostics: list[Diagnostic]
    result: Build | None = None
    outputs: Sequence[Output] = ()
    guess: str = ""

    @property
    def inputs(self) -> list[Path]:
        return list(self.result.program.files) if self.result else []


def build_files(
    targets: Iterable[Project], resolve: Callable[[Project], BuildSettings], wanted: Wanted
) -> Iterator[TargetBuild]:
    """Build projects and their members, and yield each once it is written or has failed.

    Nothing at all is written if any of the files would do harm.
    """
    # Each project with the folder that it may write in: that of the TARGET that lists it.
    projects: list[tuple[Project, Path]] = []
    for target in targets:
        for project in members(target):
            if all(project != other for other, _ in projects):
                projects.append((project, destinations.project_top(target.folder)))
    if len(projects) > 1 and (wanted.output or wanted.symbols or wanted.listing):
        raise UsageError("-o, --sym and --list name one file, so they need a single TARGET")
    jobs = [_job(project, top, resolve, wanted) for project, top in projects]
    _check(jobs)
    written: set[Path] = set()
    for number, (project, top) in enumerate(projects):
        job = jobs[number]
        if written and (not job.result or written.intersection(job.inputs)):
            # It reads, or may have missed, what an earlier target has just written.
            job = jobs[number] = _job(project, top, resolve, wanted)
            _check(jobs)
        for output in job.outputs:
            destinations.write_output(output)
            written.add(output.path.resolve())
        if job.result:
            record_outdated(job.outputs[0].path, job.result.program)
        yield job
    for job in jobs:
        for output in job.outputs:
            if _is_read(output, jobs):
                destinations.remember(output)


def _job(
    project: Project, top: Path, resolve: Callable[[Project], BuildSettings], wanted: Wanted
) -> TargetBuild:
    try:
        settings = resolve(project)
    except DiagnosticError as error:
        return TargetBuild(error.diagnostics)
    result = build(settings)
    if result.has_failed:
        return TargetBuild(result.diagnostics)
    outputs = [*_images(settings, top, result, wanted), *symbol_outputs(result.program, wanted)]
    if wanted.listing:
        from msxbench.assembler.output.listing import listing

        text = "".join(listing(result))
        outputs.append(Output(wanted.listing, text.encode("utf-8", "surrogateescape"), "--list"))
    return TargetBuild(result.diagnostics, result, outputs, settings.guess)


def _check(jobs: list[TargetBuild]) -> None:
    for job in jobs:
        for output in job.outputs:
            destinations.check_output(output, job.inputs, _is_read(output, jobs))
    destinations.check_distinct([output for job in jobs for output in job.outputs])


def _is_read(output: Output, jobs: list[TargetBuild]) -> bool:
    name = output.path.name
    namesakes = [path for job in jobs for path in job.inputs if path.name == name]
    return "\0" not in str(output.path) and name_key(output.path) in map(name_key, namesakes)


def _default_output(project: Project, program: Program) -> Path:
    suffix = ".bin" if header_offset(program.data) is None else ".rom"
    if program.is_for_dos:
        suffix = ".com"
    folder = project.source.parent if project.source and not project.file else project.folder
    return folder / (project.name + suffix)


def _images(settings: BuildSettings, top: Path, result: Build, wanted: Wanted) -> list[Output]:
    """The program, and then the other files that its source names."""
    project, data = settings.project, result.program.data
    if not data and not wanted.symbols and not wanted.listing:
        source = short_path(result.program.files[0])
        raise MsxbenchError(f"{source} gives no bytes; nothing is written")
    folders = [top]
    base = project.folder  # of the names in the source
    if wanted.output:
        first = Output(wanted.output, data, "-o")
        if wanted.output.is_file() or not wanted.output.exists():  # and so not the null device
            base = wanted.output.parent.resolve()
            folders.append(base)
    elif Path(os.path.normpath(project.output or base)).is_relative_to(BUNDLED.resolve()):
        base = Path.cwd().resolve()  # never inside the installed package
        folders = [base]
        first = Output(base / f"{project.name}.rom", data, "the build", folders)
    elif settings.output:
        base = settings.output.parent
        first = Output(settings.output, data, "the project file", folders)
    elif result.image.name:
        first = Output(base / result.image.name.replace("\\", "/"), data, "the source", folders)
    else:
        first = Output(_default_output(project, result.program), data, "the build", folders)
    if first.path.suffix.lower() in (".ihx", ".hex"):
        first = first._replace(data=intel_hex(result.assembly, result.image, data, settings.format))
    others = [
        Output(base / image.name.replace("\\", "/"), content, "the source", folders)
        for image, content in result.outputs.items()
        if image.name and image is not result.image
    ]
    if first.path.suffix.lower() == ".dsk" and first.named_by != "the source":
        files = {other.path.name: other.data for other in others}
        from msxbench.project.disks import disk_of_build

        return [first._replace(data=disk_of_build(first.path, result.program, files))]
    return [first, *others]


def symbol_outputs(program: Program, wanted: Wanted) -> list[Output]:
    if not wanted.symbols:
        return []
    usual = "noice" if wanted.symbols.suffix.lower() == ".noi" else "openmsx"
    text = symbol_files.text_of(program, wanted.symbol_format or usual)
    return [Output(wanted.symbols, text.encode("utf-8", "surrogateescape"), "--sym")]
