"""A build as a disk: one program that starts by itself, or several files with their loader."""

from collections.abc import Mapping
from copy import copy
from pathlib import Path

from msxbench.basic.finding import disk_name, files_loaded
from msxbench.basic.listing import LARGEST_FILE, read_lines
from msxbench.disks import names
from msxbench.disks.fat import DiskFull
from msxbench.disks.folders import (
    MOST_BYTES,
    files_of_folder,
    image_of_files,
    is_named,
)
from msxbench.disks.sectors import FLOPPY_SIZES, LARGE
from msxbench.errors import MsxbenchError, short_path
from msxbench.files import read_file
from msxbench.msx.cartridge import header_offset
from msxbench.program import Program
from msxbench.project.debug_files import described_binary
from msxbench.project.project_file import SOURCE_SUFFIXES

# A state holds the disk, and a replay knows it by its bytes: these are no part of the program.
_NOT_FOR_THE_DISK = (
    *SOURCE_SUFFIXES, ".c", ".h", ".py", ".md", ".toml", ".sym", ".lst", ".log", ".json",
    ".dsk", ".zip", ".exe", ".png", ".wav",
)  # fmt: skip


def disk_of_build(path: Path, program: Program, others: Mapping[str, bytes]) -> bytes:
    """A disk of 720 KB that starts the program. It has the `others` that the source gives, and
    those files beside the source whose names are in the program.
    """
    data = program.data
    is_boot_sector = data[:1] in (b"\xeb", b"\xe9") and data[11:13] == b"\x00\x02"
    if len(data) in FLOPPY_SIZES:
        return data
    if is_boot_sector:
        is_small = data[0x15] == 0xF8  # the medium's byte
        return data.ljust(FLOPPY_SIZES[0 if is_small else 1], b"\0")
    stem = names.unpacked(names.packed(path.stem.partition(".")[0]))
    if not names.is_valid(names.packed(stem)) or " " in stem:
        stem = "PROGRAM"
    if program.is_for_dos:
        files = {f"{stem}.COM": data, "AUTOEXEC.BAT": f"{stem}\r\n".encode()}
    elif data[:1] == b"\xfe" and header_offset(data) is None:
        files = {f"{stem}.BIN": data, "AUTOEXEC.BAS": f'10 BLOAD"{stem}.BIN",R\r\n\x1a'.encode()}
    else:
        raise MsxbenchError(
            f"cannot make {short_path(path)}: a disk starts a DOS program (org 100h), "
            "a BLOAD file or a boot sector, and this is none of them"
        )
    beside = files_of_folder(program.files[0].parent, without=(".dsk",))
    named = {name: _read(file) for name, file in beside.items() if is_named(name, data)}
    try:
        return image_of_files({**named, **others, **files}).ljust(FLOPPY_SIZES[1], b"\0")
    except DiskFull:
        raise MsxbenchError(f"the files do not fit the 720 KB of {short_path(path)}") from None


def with_loader(loader: Path, built: Mapping[str, Program]) -> Program:
    """The loader's folder is the disk. The `built` files lie over those that are in it.

    Their offsets become those in the disk image, which is the program's `data`.
    """
    loader = loader.resolve()
    text = read_file(loader, LARGEST_FILE)
    if not read_lines(text, str(loader)):
        raise MsxbenchError(f"{short_path(loader)} has no line of BASIC")
    start = disk_name(loader.name)
    parts = {disk_name(name): program for name, program in built.items()}
    on_disk = files_of_folder(loader.parent) | {start: loader}
    names = files_loaded(start, lambda name: _read(on_disk.get(name)))
    loaded = {name: on_disk[name] for name in names if name in on_disk and name not in parts}
    wanted = files_of_folder(loader.parent, _NOT_FOR_THE_DISK) | loaded | {start: loader}
    files = {name: _read(path) for name, path in wanted.items()}
    files |= {name: part.data for name, part in parts.items()}
    files = dict(sorted(files.items()))
    try:
        image = image_of_files(files)
    except DiskFull:
        image = image_of_files(files, LARGE)
    for name, path in loaded.items():
        part = described_binary(_read(path), path)
        if part.symbols:
            parts[name] = part
    program = _joined(image, loader.name, parts)
    program.files = list(dict.fromkeys([loader, *program.files, *loaded.values()]))
    return program


def _read(path: Path | None) -> bytes:
    return read_file(path, MOST_BYTES) if path else b""


def _joined(image: bytes, name: str, parts: Mapping[str, Program]) -> Program:
    """A name that several files have means that of the last, until one of them is loaded."""
    moved = {file: _moved_into(image, part) for file, part in parts.items()}
    every = list(moved.values())
    program = Program(
        image,
        name=name,
        symbols={symbol: value for part in every for symbol, value in part.symbols.items()},
        labels=[label for part in every for label in part.labels],
        placed=[placed for part in every for placed in part.placed],
        files=[file for part in every for file in part.files],
        sources={path: lines for part in every for path, lines in part.sources.items()},
        warnings=[warning for part in every for warning in part.warnings],
    )
    program.parts = moved
    program.declarations = next((x.declarations for x in reversed(every) if x.declarations), None)
    return program


def _moved_into(image: bytes, part: Program) -> Program:
    """Each file of a fresh disk is in one piece."""
    shift = image.index(part.data)
    moved = copy(part)
    for cached in vars(part).keys() & vars(Program).keys() - {"recipe", "parts", "declarations"}:
        delattr(moved, cached)
    moved.data = image
    moved.labels = [
        x._replace(offset=x.offset + shift) if x.offset >= 0 else x for x in part.labels
    ]
    moved.placed = [
        x._replace(offset=x.offset + shift) if x.offset >= 0 else x for x in part.placed
    ]
    return moved
