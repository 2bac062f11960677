"""Bringing the content of an older save state up to date, one version at a time.

Each step describes the old version in its own terms, since the rest of the code has moved on.
"""

import copy
import struct
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msxbench.errors import MsxbenchError, is_library
from msxbench.files import digest
from msxbench.program import Program, Recipe
from msxbench.project.targets import assemble
from msxbench.runtime.stored.carried import pack_program, unpack_program
from msxbench.runtime.stored.released import first_library, released_game

Content = dict[str, Any]

_CORE_1 = struct.Struct("<7H10x6H8B")
_CORE_1_NAMES = (
    *("bc", "de", "hl", "af", "pc", "sp", "wz"),
    *("ix", "iy", "alt_bc", "alt_de", "alt_hl", "alt_af"),
    *("r", "i", "iff1", "iff2", "interrupt_delayed", "halted", "interrupt_mode", "prefix"),
)


def _from_version_1(content: Content) -> None:
    """It had the core's own bytes for registers, and only named its program."""
    cpu = content["state"]["cpu"]
    if len(cpu["registers"]) != _CORE_1.size:
        raise ValueError("the registers are not a Z80's")
    cpu["registers"] = dict(zip(_CORE_1_NAMES, _CORE_1.unpack(cpu["registers"]), strict=True))
    content["program"], _ = released_game(content["identity"]["sha1"])


_STEPS = {1: _from_version_1}


def upgrade(content: Content) -> None:
    while content["version"] in _STEPS:
        _STEPS[content["version"]](content)
        content["version"] += 1


def version_1_build(program: Program, sha1: object) -> Program | None:
    """What the first release made of the same source, if that has these bytes.

    A state of version 1 has no program, and a user's unchanged source now builds differently: the
    library has changed, and a MegaROM names its mapper in bytes that were blank.
    """
    build = copy.copy(_with_first_library(program))
    for data in _without_mapper_mark(build):
        if digest(data) == sha1:
            build.data = data
            return unpack_program(pack_program(build))
    return None


def assemble_again(recipe: Recipe, *more_includes: Path) -> Program:
    include = [*recipe.include, *more_includes]
    return assemble(recipe.target, dialect=recipe.dialect, defines=recipe.defines, include=include)


def _with_first_library(program: Program) -> Program:
    recipe = program.recipe
    if not recipe or not any(map(is_library, program.files)):
        return program
    with TemporaryDirectory() as folder:
        library = Path(folder) / "lib"
        library.mkdir()
        for name, data in first_library().items():
            (library / name).write_bytes(data)
        try:
            return assemble_again(recipe, Path(folder))
        except MsxbenchError:
            return program  # it needs today's library, so the first release never built it


def _without_mapper_mark(program: Program) -> Iterator[bytes]:
    """The image, and each that it may have been before it was marked."""
    yield program.data
    rom = bytearray(b"\xff") * len(program.data)
    for placed in program.placed:
        if placed.offset >= 0:
            statement = slice(placed.offset, placed.offset + placed.size)
            rom[statement] = program.data[statement]
    yield bytes(rom)
    yield bytes(rom[: len(rom) // 2])  # one with no room was doubled
    yield bytes(rom[:10] + bytes(6) + rom[16:])  # or had the mark in its header
