"""msxbench build"""

import argparse
import gc
import sys
from pathlib import Path

from msxbench.assembler.output import symbol_files
from msxbench.assembler.output.build import room_to_work
from msxbench.assembler.output.usage import usage
from msxbench.cli.sources import add_source_arguments, source_options
from msxbench.errors import MsxbenchError, UsageError, counted, short_path
from msxbench.project.project_file import WRAPPINGS, Project, members
from msxbench.project.settings import BuildSettings, resolve
from msxbench.project.targets import assemble, find_project, open_project, run_steps
from msxbench.project.writing import TargetBuild, Wanted, build_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="a source file, an sdld link file, a project folder or a bundled game "
        "(default: the project in the current folder)",
    )
    add("-o", "--output", type=Path, metavar="FILE", help="what to write; Intel HEX for a .ihx")
    add_source_arguments(parser)
    add(
        "--format",
        choices=WRAPPINGS,
        help="pad the bytes to a ROM's size, or put a BLOAD header before them "
        "(default: raw, as they are)",
    )
    add("--sym", type=Path, metavar="FILE", help="write symbols for openMSX; with banks in a .noi")
    add("--sym-format", choices=symbol_files.FORMATS, help="the format for --sym")
    add("--list", type=Path, metavar="FILE", help="write a listing with T-states")
    add("-q", "--quiet", action="store_true", help="print only errors and warnings")


def main(args: argparse.Namespace) -> int:
    targets = [find_project(target) for target in args.targets or [None]]
    options = source_options(args)
    wanted = Wanted(args.output, args.sym, args.list, args.sym_format)
    targets = [project for target in targets for project in _to_assemble(target, args, wanted)]
    prepared: list[Project] = []

    def with_options(project: Project) -> BuildSettings:
        if project not in prepared:
            prepared.append(project)
            run_steps(project)
        return resolve(project, format=args.format, output=args.output, **options)

    status = 0
    with room_to_work():
        for job in build_files(targets, with_options, wanted):
            for diagnostic in job.diagnostics:
                print(diagnostic, file=sys.stderr)
            if not job.result:
                status = 1
            elif not args.quiet:
                _report(job)
        gc.freeze()  # the process is about to end, and need not look through all this again
    return status


def _to_assemble(target: Project, args: argparse.Namespace, wanted: Wanted) -> list[Project]:
    """What is left of a target, once the programs that its own steps make have been made."""
    if target.members:
        run_steps(target)
    projects = members(target)
    loaded = [project for project in projects if project.program]
    for project in loaded:
        assert project.program
        name = short_path(project.program)
        if not project.file:
            raise MsxbenchError(
                f"there is nothing to assemble. The other commands open {name} as it is; "
                "'msxbench init' lets the project's own tools build it"
            )
        if args.output or args.sym or args.list or args.format:
            raise MsxbenchError(f"the project's own steps make {name}, and name their own files")
        program = assemble(project.file, **source_options(args))
        if not args.quiet:
            print(f"{name}: {counted(len(program.data), 'byte')}")
    in_c = [p for p in projects if p.source and p.source.suffix.lower() == ".c"]
    for project in in_c:
        _compile(project, args, wanted)
    if loaded or in_c:
        return [project for project in projects if project.source and project not in in_c]
    return [target]


def _compile(project: Project, args: argparse.Namespace, wanted: Wanted) -> None:
    from msxbench.project.c.writing import write_cartridge

    if args.format not in (None, "rom"):
        raise UsageError("a source in C always gives a ROM")
    program = open_project(project, **source_options(args))
    for warning in program.warnings:
        print(warning, file=sys.stderr)
    for output in write_cartridge(project, program, wanted):
        if not args.quiet:
            print(f"{short_path(output.path)}: {counted(len(output.data), 'byte')}")


def _report(job: TargetBuild) -> None:
    assert job.result
    if job.guess:
        print(f"dialect {job.result.assembly.dialect.name}: {job.guess}")
    for output in job.outputs:
        print(f"{short_path(output.path)}: {counted(len(output.data), 'byte')}")
        if output is job.outputs[0]:
            for region, used in usage(job.result):
                print(f"  {region.name:<8} {used:>7,} used {region.size - used:>7,} free")
