"""Save states and cartridge SRAM on disk.

Both are JSON inside gzip, whose checksum and length show any damage.
"""

import gzip
import os
import re
import zlib
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from msxbench.disks.withholding import refilled, without_unrelated
from msxbench.errors import MsxbenchError
from msxbench.files import StrPath, data_folder, digest, read_file, write_file
from msxbench.hardware.cpu.record import name_registers, raw_registers
from msxbench.machine import Machine, Snapshot
from msxbench.program import Program
from msxbench.project.project_file import SOURCE_SUFFIXES
from msxbench.replay import Replay
from msxbench.runtime.stored import carried, migrations

__all__ = ["load_state", "read_sram", "save_state", "write_sram"]

VERSIONS = {"state": 2, "sram": 1}
MAX_BYTES = 64 << 20  # packed or not; an MSX2's state unpacks to under 1 MB, beside its program

_SOURCES = (*(one for one in SOURCE_SUFFIXES if one != ".asc"), ".c", ".h")  # .asc is BASIC too
_NAMES = {"state": "save state", "sram": "SRAM file"}


class SavedState(NamedTuple):
    """`keys` are those that led from power-on to the snapshot, if they are known."""

    snapshot: Snapshot
    keys: Replay | None = None


def save_state(machine: Machine, path: StrPath, keys: Replay | None = None) -> None:
    """Write the whole machine to a file, with its program and its built-in BIOS."""
    snapshot = machine.snapshot()
    cpu = snapshot.state["cpu"]
    program, disk = _for_sharing(machine, snapshot.disk)
    _write(
        path,
        "state",
        identity=snapshot.identity,
        state={**snapshot.state, "cpu": {**cpu, "registers": name_registers(cpu["registers"])}},
        keys=None if keys is None else str(keys),
        bios=carried.pack_firmware(snapshot.firmware) if snapshot.firmware else None,
        program=carried.pack_program(program),
        data_sha1=digest(program.data),
        disk=None if disk == program.data else disk,
    )


def _for_sharing(machine: Machine, disk: bytes | None) -> tuple[Program, bytes | None]:
    """A folder has files that are no part of the program. An image is the user's own choice."""
    program, medium = machine.program, machine.system.setup.medium
    if disk is None or (program.files and program.files[0].suffix.lower() == ".dsk"):
        return program, disk
    start = b"\0".join([*(code for _, code in medium.loads), medium.command.encode()])
    if medium.kind == "disk":
        program = _with_data(program, without_unrelated(program.data, start, _SOURCES))
    is_same = disk == machine.program.data
    return program, program.data if is_same else without_unrelated(disk, start, _SOURCES)


def _with_data(program: Program, data: bytes) -> Program:
    other = copy(program)
    other.data = data
    return other


def _with_files_of(machine: Machine, snapshot: Snapshot) -> Snapshot:
    """What a state has left out of its disk comes from the machine's own."""
    present, program = machine.system.setup.medium.disk, snapshot.program
    if present is None or program is None:
        return snapshot
    program = _with_data(program, refilled(program.data, present))
    return replace(
        snapshot,
        program=program,
        identity={**snapshot.identity, "sha1": digest(program.data)},
        disk=refilled(snapshot.disk, present) if snapshot.disk else None,
    )


def read_state(path: StrPath) -> SavedState:
    content = _read(path, "state")
    identity, state, keys = (content.get(name) for name in ("identity", "state", "keys"))
    if not (
        isinstance(identity, dict)
        and all(isinstance(value, str | int) for value in identity.values())
        and isinstance(state, dict)
        and isinstance(keys, str | None)
    ):
        raise _damaged(path, "state", "a part is missing")
    try:
        migrations.upgrade(content)
        state["cpu"]["registers"] = raw_registers(state["cpu"]["registers"])
    except ValueError as error:
        raise _damaged(path, "state", str(error)) from None
    except carried.MALFORMED:
        raise _damaged(path, "state", "a part is missing") from None
    replay = None if keys is None else Replay.parse(keys, f"the keys in {path}")
    firmware = program = None
    try:
        part = "BIOS"
        if content.get("bios") is not None:
            firmware = carried.unpack_firmware(content["bios"])
            if firmware.sha1 != identity["bios_sha1"]:
                raise ValueError
        part = "program"
        if content.get("program") is not None:
            program = carried.unpack_program(content["program"])
            if digest(program.data) != content.get("data_sha1", identity.get("sha1")):
                raise ValueError
    except carried.MALFORMED:
        raise _damaged(path, "state", f"its {part} is not the one that it names") from None
    disk = content.get("disk")
    if not isinstance(disk, bytes | None):
        raise _damaged(path, "state", "its disk is no image")
    return SavedState(Snapshot(state, identity, firmware, program=program, disk=disk), replay)


def load_state(machine: Machine, path: StrPath) -> SavedState:
    """Put the machine in a saved state. If that does not fit it, nothing changes.

    With a state of another build of its program, it runs that build until a reset.
    """
    saved = read_state(path)
    try:
        saved = saved._replace(snapshot=_with_files_of(machine, saved.snapshot))
        machine.restore(saved.snapshot)
    except MsxbenchError as error:
        raise MsxbenchError(f"cannot load {path}: {error}") from None
    return saved


def write_sram(path: StrPath, sram: bytes, rom: str = "") -> None:
    _write(path, "sram", rom=rom, sram=sram)


def read_sram(path: StrPath) -> bytes:
    sram = _read(path, "sram").get("sram")
    if not isinstance(sram, bytes):
        raise _damaged(path, "sram", "a part is missing")
    return sram


def own_file(program: Program, suffix: str) -> Path:
    """The program's file in the user's data folder.

    It goes by where the program is and not by its bytes, so that it outlives a rebuild.
    """
    name = re.sub(r"[^\w.-]", "_", program.name)[:60]
    origin = program.files[0].resolve() if program.files else None
    if not carried.is_bundled(program):
        name += "-" + digest(os.fsencode(origin or program.data))[:8]
    return data_folder() / f"{name}{suffix}"


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MsxbenchError(f"cannot make {folder}: {error.strerror or error}") from error


class SramFile(AbstractContextManager["SramFile"]):
    """Keeps in a file what a game writes to its SRAM, at the latest when its block ends."""

    def __init__(self, path: Path, machine: Machine) -> None:
        """Put what the file holds, if it exists, into a new machine."""
        self.path = path
        self._rom = machine.program.name
        self._unsaved: bytes | None = None
        if os.path.lexists(path):
            try:
                machine.load_sram(read_sram(path))
            except MsxbenchError as error:
                raise MsxbenchError(
                    f"{error}\n  {path} is left as it is; move it away to start with blank SRAM"
                ) from None

    def __exit__(self, *details: object) -> None:
        self.flush()

    def note(self, before: bytes | None, after: bytes | None) -> None:
        """Tell it of SRAM before and after some play.

        Only play counts: loading an old state, rewinding or reloading loses no scores by itself.
        """
        if after != before:
            self._unsaved = after

    def flush(self) -> None:
        if self._unsaved is not None:
            make_folder(self.path.parent)
            write_sram(self.path, self._unsaved, self._rom)
            self._unsaved = None


def _write(path: StrPath, kind: str, **content: object) -> None:
    text = carried.to_json({"format": f"msxbench {kind}", "version": VERSIONS[kind], **content})
    if len(text) >= MAX_BYTES:
        raise MsxbenchError(f"cannot write {path}: it would be over {MAX_BYTES:,} bytes")
    write_file(path, gzip.compress(text, 6, mtime=0))


def _read(path: StrPath, kind: str) -> dict[str, Any]:
    packed = read_file(path, MAX_BYTES)
    wrong_kind = MsxbenchError(f"{path} is not an msxbench {_NAMES[kind]}, or it is damaged")
    if not packed.startswith(b"\x1f\x8b"):
        raise wrong_kind
    unpacker = zlib.decompressobj(wbits=31)
    try:
        text = unpacker.decompress(packed, MAX_BYTES)
        if len(text) == MAX_BYTES:
            raise MsxbenchError(f"{path} unpacks to more than the limit of {MAX_BYTES:,} bytes")
        if not unpacker.eof or unpacker.unused_data:
            raise _damaged(path, kind, "it has the wrong length")
        content = carried.from_json(text)
    except zlib.error:
        raise _damaged(path, kind, "it fails its checksum") from None
    except (ValueError, TypeError, RecursionError):
        raise wrong_kind from None
    if not isinstance(content, dict) or content.get("format") != f"msxbench {kind}":
        raise wrong_kind
    version, newest = content.get("version"), VERSIONS[kind]
    if version not in range(1, newest + 1):
        raise MsxbenchError(f"{path} is version {version!r:.20}; this release reads up to {newest}")
    return content


def _damaged(path: StrPath, kind: str, how: str) -> MsxbenchError:
    return MsxbenchError(f"the {_NAMES[kind]} {path} is damaged: {how}")
