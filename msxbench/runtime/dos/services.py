"""The calls about the drive, its sectors, the time, the environment and DOS itself."""

from datetime import datetime, timedelta
from typing import Any

from msxbench.disks.fat import YEAR
from msxbench.disks.sectors import SECTOR_SIZE
from msxbench.runtime.dos.context import CallFailed, Calls, Dos, Error
from msxbench.runtime.dos.resident import (
    DOS_VERSION,
    DRIVE_PARAMETERS,
    FAT_BUFFER,
    drive_parameters,
    word,
)

_RECORD_NOT_FOUND, _NOT_READY = 8, 2  # errors of DSKIO


class Services:
    def __init__(self, dos: Dos) -> None:
        self._dos, self._cpu, self._memory = dos, dos.cpu, dos.memory
        self.calls: Calls = {
            0x0C: lambda: dos.answer(0x22),  # the version of CP/M
            0x0D: lambda: self._set_transfer_address(0x0080),
            0x0E: lambda: dos.answer(1),  # how many drives there are
            0x18: lambda: dos.answer(1),  # a bit for each
            0x19: lambda: dos.answer(0),  # the current one
            0x1A: lambda: self._set_transfer_address(dos.cpu["de"]),
            0x1B: self._allocation,
            0x2A: self._date,
            0x2B: lambda: self._set_clock(year="hl", month="d", day="e"),
            0x2C: self._time,
            0x2D: lambda: self._set_clock(hour="h", minute="l", second="d"),
            0x2E: self._accept,  # verifying
            0x2F: lambda: self._absolute(is_write=False),
            0x30: lambda: self._absolute(is_write=True),
            0x31: self._disk_parameters,
            0x57: lambda: dos.give(de=dos.variables.transfer_address),
            0x58: lambda: dos.give(b=0),
            0x5F: self._accept,  # flushing buffers
            0x63: self._accept,  # the routines for an abort and a disk error, which never come
            0x64: self._accept,
            0x65: lambda: dos.give(b=dos.variables.last_error),
            0x66: self._explain,
            0x69: lambda: dos.give(b=2),  # the number of buffers
            0x6A: lambda: dos.give(d=dos.cpu["b"]),  # no drive stands for another
            0x6B: self._get_variable,
            0x6C: self._set_variable,
            0x6D: self._find_variable,
            0x6E: lambda: dos.give(b=0),  # disks are checked
            0x6F: self._version,
            0x70: lambda: dos.give(b=0),  # nothing is redirected
        }
        # CP/M has these, and MSX-DOS documents that they only return zero.
        for number in 0x1C, 0x1D, 0x1E, 0x1F, 0x20, 0x25, 0x29:
            self.calls[number] = self._accept

    def _accept(self) -> None:
        self._cpu["a"] = 0

    def _set_transfer_address(self, address: int) -> None:
        self._dos.variables.transfer_address = address
        self._accept()

    def _version(self) -> None:
        if self._memory.number(DOS_VERSION, 1):
            self._dos.give(bc=0x0231, de=0x0231)
        else:
            self._dos.give(b=0)

    def _explain(self) -> None:
        code = self._cpu["b"]
        known = {error.value: error.name.replace("_", " ").capitalize() for error in Error}
        text = known.get(code, f"{'System' if code >= 0x40 else 'User'} error {code}")
        self._memory.set_text(self._cpu["de"], text)
        self._dos.give(b=0 if code in known else code)

    # The time is that since power-on, so that every run is the same.

    def _now(self) -> datetime:
        board = self._dos.board
        seconds = board.vdp.frame // board.parts.hz + self._dos.variables.clock
        return datetime(YEAR, 1, 1) + timedelta(seconds=seconds)

    def _set_clock(self, **registers: str) -> None:
        now = self._now()
        parts: dict[str, Any] = {part: self._cpu[name] for part, name in registers.items()}
        try:
            wanted = now.replace(**parts)
        except ValueError:
            wanted = datetime.min
        is_valid = 1980 <= wanted.year < 2080
        if is_valid:
            self._dos.variables.clock += int((wanted - now).total_seconds())
        self._dos.give(a=0 if is_valid else 0xFF)

    def _date(self) -> None:
        today = self._now()
        self._dos.give(hl=today.year, d=today.month, e=today.day, a=today.isoweekday() % 7)

    def _time(self) -> None:
        now = self._now()
        self._dos.give(h=now.hour, l=now.minute, d=now.second, e=0, a=0)

    # The environment

    def _get_variable(self) -> None:
        name = self._memory.text(self._cpu["hl"]).upper()
        self._give_text(self._dos.variables.environment.get(name, ""), self._cpu["de"])

    def _find_variable(self) -> None:
        known, number = list(self._dos.variables.environment), self._cpu["de"]
        self._give_text(known[number - 1] if 0 < number <= len(known) else "", self._cpu["hl"])

    def _give_text(self, text: str, address: int) -> None:
        data = text.encode("latin-1", "replace") + b"\0"
        self._memory.write(address, data[: self._cpu["b"]])
        if len(data) > self._cpu["b"]:
            raise CallFailed(Error.ENVIRONMENT_STRING_TOO_LONG)

    def _set_variable(self) -> None:
        name, value = self._memory.text(self._cpu["hl"]).upper(), self._memory.text(self._cpu["de"])
        environment = self._dos.variables.environment
        if not name or len(environment) >= 256:
            raise CallFailed(Error.INVALID_ENVIRONMENT_STRING)
        environment.pop(name, None)
        if value:
            environment[name] = value

    # The disk

    def _allocation(self) -> None:
        volume, geometry = self._dos.volume, self._dos.volume.geometry
        self._dos.require_drive(self._cpu["e"])
        self._memory.write(FAT_BUFFER, volume.fat()[: 3 * SECTOR_SIZE])
        self._dos.give(a=geometry.cluster_sectors, bc=SECTOR_SIZE, de=geometry.clusters)
        self._dos.give(hl=volume.free_clusters(), ix=DRIVE_PARAMETERS, iy=FAT_BUFFER)

    def _disk_parameters(self) -> None:
        geometry = self._dos.volume.geometry
        self._dos.require_drive(self._cpu["l"])
        places = geometry.root_start, geometry.data_start, geometry.clusters + 1
        data = b"\x01" + geometry.pack()[:12] + b"".join(map(word, places)) + b"\0" + b"\xff" * 4
        self._memory.write(self._cpu["de"], data.ljust(32, b"\0"))

    def _move_sectors(self, first: int, count: int, address: int, is_write: bool) -> bool:
        """Returns whether the disk has them."""
        sectors, offset, size = self._dos.volume.sectors, first * SECTOR_SIZE, count * SECTOR_SIZE
        if first + count > sectors.count:
            return False
        if is_write:
            sectors.write(offset, self._memory.read(address, size))
        else:
            self._memory.write(address, sectors.read(offset, size))
        return True

    def _absolute(self, is_write: bool) -> None:
        cpu, address = self._cpu, self._dos.variables.transfer_address
        self._dos.require_drive(cpu["l"] + 1)
        if not self._move_sectors(cpu["de"], cpu["h"], address, is_write):
            raise CallFailed(Error.SECTOR_NOT_FOUND)
        self._accept()

    def disk_io(self) -> None:
        """DSKIO and PHYDIO: B sectors from DE on, to HL; with carry, from HL."""
        cpu = self._cpu
        if cpu["a"]:
            self._dos.give(a=_NOT_READY, f=1)
        elif self._move_sectors(cpu["de"], cpu["b"], cpu["hl"], is_write=bool(cpu["f"] & 1)):
            self._dos.give(a=0, b=0, f=0x44)
        else:
            self._dos.give(a=_RECORD_NOT_FOUND, f=1)

    def get_parameters(self) -> None:
        """GETDPB."""
        self._memory.write(self._cpu["hl"] + 1, drive_parameters(self._dos.volume.geometry))
        self._dos.set_carry(False)
