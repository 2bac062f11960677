"""How a program gets in: as a cartridge, a disk, a DOS or BLOAD file, or as bare code."""

import re
from typing import Literal, NamedTuple

from msxbench.basic.finding import disk_name
from msxbench.disks.fat import Volume
from msxbench.disks.folders import image_of_files, image_of_folder
from msxbench.disks.sectors import FLOPPY_SIZES, SECTOR_SIZE, DamagedDisk, Sectors
from msxbench.errors import MsxbenchError, Unsupported
from msxbench.hardware.memory.mappers import plain_address
from msxbench.msx.bload import HEADER as BLOAD_HEADER
from msxbench.msx.mappers import MAPPERS
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Program
from msxbench.project.project_file import LOADER_SUFFIXES, SOURCE_SUFFIXES
from msxbench.runtime.boot.mapper_clues import read_clues
from msxbench.runtime.dos.resident import BOOT_ENTRY, DISK_ROM, DOS_ROM, PROGRAM_START, ROM_INIT
from msxbench.runtime.dos.shell import require_room
from msxbench.runtime.dos.starting import first_command, has_own_boot_code

_STACK_WITH_DRIVE = range(0xDA90, 0xDB93)
_CALLS_DRIVE = re.compile(rb"\x0e..{0,8}[\xcd\xc3]\x7d\xf3", re.DOTALL)  # ld c,n and then BDOS

# A program for RAM is started by a cartridge that is nothing but a header, so any BIOS will do.
LOADER_ENTRY = 0x4010
LOADER = (b"AB" + LOADER_ENTRY.to_bytes(2, "little")).ljust(BANK_SIZE, b"\0")


class Medium(NamedTuple):
    kind: Literal["cartridge", "bload", "bare", "dos", "disk"]
    rom: bytes
    mapper: str
    init: int  # where the BIOS enters the ROM
    loads: tuple[tuple[int, bytes], ...] = ()  # what goes into RAM, by address
    entry: int = 0  # of a program in RAM
    disk: bytes | None = None  # the image in drive A, if there is a drive
    command: str = ""  # a DOS program's arguments, or what a disk starts in the place of its own
    has_low_stack: bool = False  # whether a BLOAD file starts as on a machine with a drive


def medium_of(program: Program, mapper: str | None) -> Medium:
    data = program.data
    if not data:
        raise MsxbenchError(f"{program.name} is no cartridge: it has no bytes")
    if _is_disk(program):
        return _disk(program)
    if program.is_for_dos:
        return _dos(program)
    if b"AB" in (data[:2], data[0x4000:0x4002]):
        return _cartridge(program, mapper or guess_mapper(program))
    if data[:1] == b"\xfe" and (not program.placed or _starts_with_data(program)):
        return _bload(program)
    if not program.placed:
        raise _no_cartridge(program)
    placed = (p for p in program.placed if p.offset >= 0 and p.size)
    loads = tuple((p.address, data[p.offset : p.offset + p.size]) for p in placed)
    return Medium("bare", LOADER, "plain", LOADER_ENTRY, loads)


def has_drive(program: Program) -> bool:
    return _is_disk(program) or program.is_for_dos


def _is_disk(program: Program) -> bool:
    has_size = len(program.data) in FLOPPY_SIZES and program.data[:2] != b"AB"
    return has_size or program.name.lower().endswith((".dsk", *LOADER_SUFFIXES))


def _disk(program: Program) -> Medium:
    sectors = Sectors(program.data)
    if len(program.data) % SECTOR_SIZE:
        raise DamagedDisk(
            f"{program.name} is truncated, or no disk image: its {len(program.data):,} bytes "
            f"are no whole number of sectors of {SECTOR_SIZE}"
        )
    if program.name.lower().endswith(LOADER_SUFFIXES):
        command = f"BASIC {disk_name(program.name)}"
        return Medium("disk", DISK_ROM, "plain", ROM_INIT, (), 0, program.data, command)
    volume = Volume(sectors)
    if has_own_boot_code(volume):
        return Medium("disk", DISK_ROM, "plain", ROM_INIT, (), BOOT_ENTRY, program.data)
    rom = DOS_ROM if (first_command(volume) or ".COM").endswith((".BAT", ".COM")) else DISK_ROM
    return Medium("disk", rom, "plain", ROM_INIT, (), PROGRAM_START, program.data)


def _dos(program: Program) -> Medium:
    require_room(program.name, program.data)
    loads = ((PROGRAM_START, program.data),)
    return Medium("dos", DOS_ROM, "plain", ROM_INIT, loads, PROGRAM_START, disk_beside(program))


def disk_beside(program: Program, arguments: str = "") -> bytes:
    """The program's folder. A state holds the disk, so sources stay off it unless it names them."""
    if not program.files:
        return image_of_files({})
    without = (".dsk", *SOURCE_SUFFIXES, ".c", ".h", ".py", ".lst", ".cdb", ".rst", ".md")
    return image_of_folder(program.files[0].parent, without, program.data + arguments.encode())


def _starts_with_data(program: Program) -> bool:
    """FEh is also `cp n`."""
    return not any(p.offset == 0 and p.kind == "code" for p in program.placed)


def _no_cartridge(program: Program) -> MsxbenchError:
    data = program.data
    if data.startswith(bytes.fromhex("1fa6debacc137d74")):
        return Unsupported(f"{program.name} is a tape image, and tapes are not emulated")
    if data[0] == 0xFF and data[2:3] == b"\x80":
        return Unsupported(f"{program.name} is a BASIC program; to run it, call it a .bas file")
    return MsxbenchError(
        f"{program.name} is no cartridge: it has no 'AB' header at offset 0 or 4000h, "
        "and does not start with FEh as a BLOAD file does"
    )


def _cartridge(program: Program, mapper: str) -> Medium:
    data, name = program.data, program.name
    limit = MAPPERS[mapper].largest_rom
    if len(data) > limit:
        raise MsxbenchError(
            f"{name} has {len(data):,} bytes, but a cartridge with the mapper '{mapper}' "
            f"holds at most {limit // 1024} KB"
        )
    base = plain_address(data) if mapper == "plain" else 0x4000
    headers = [at for at in (0x4000 - base, 0x8000 - base, 0) if at >= 0]
    header = next((data[at : at + 16] for at in headers if data[at : at + 2] == b"AB"), b"")
    if len(header) < 4:
        raise MsxbenchError(f"{name} is truncated, or has its header where '{mapper}' shows none")
    init = int.from_bytes(header[2:4], "little")
    if not init and any(header[4:10]):
        raise Unsupported(f"{name} is a BASIC program or extension, and there is no BASIC")
    if not init:
        raise MsxbenchError(f"{name} has no start address in its header")
    # A small ROM repeats, and may have been assembled for where it does.
    is_repeat = not len(data) % BANK_SIZE and (init - base) % len(data) < 0x100
    if len(data) <= init - base < 0xC000 - base and not is_repeat:
        raise MsxbenchError(
            f"{name} is truncated: it starts at {init:04X}h, past the end of its {len(data)} bytes"
        )
    return Medium("cartridge", data, mapper, init)


def _bload(program: Program) -> Medium:
    data, name = program.data, program.name
    if len(data) <= BLOAD_HEADER.size:
        raise MsxbenchError(f"{name} is truncated: a BLOAD file has 7 bytes of header, then data")
    _, start, end, entry = BLOAD_HEADER.unpack_from(data)
    body = data[BLOAD_HEADER.size :]
    if end < start or start < 0x8000:
        raise MsxbenchError(
            f"{name} is no BLOAD program: it would load at {start:04X}h to {end:04X}h, "
            "and BASIC has RAM from 8000h"
        )
    # Many files give the address after the last byte as their end.
    if len(body) < end - start:
        raise MsxbenchError(
            f"{name} is truncated: its header promises {end - start + 1} bytes, not {len(body)}"
        )
    loads = ((start, body[: end - start + 1]),)
    used = [(start, end), *((p.address, p.address + p.size - 1) for p in program.placed if p.size)]
    stack = _STACK_WITH_DRIVE
    # What has its own bytes there was made for tape, or for a loader that moves the stack.
    is_low = not any(first < stack.stop and last >= stack.start for first, last in used)
    medium = Medium("bload", LOADER, "plain", LOADER_ENTRY, loads, entry or start)
    if is_low and end < stack.start and _CALLS_DRIVE.search(body):
        medium = medium._replace(rom=DISK_ROM, init=ROM_INIT, disk=disk_beside(program))
    return medium._replace(has_low_stack=is_low)


def guess_mapper(program: Program) -> str:
    """The likeliest by the ROM's bytes and name. `choices.choose` also tries it out."""
    return read_clues(program.data, program.name).candidates[0]
