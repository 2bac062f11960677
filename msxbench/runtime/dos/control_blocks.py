"""The file calls of MSX-DOS 1, which take a file control block (FCB) in DE."""

import struct
from collections.abc import Callable
from functools import partial
from math import ceil

from msxbench.disks import names
from msxbench.disks.fat import HIDDEN, READ_ONLY, SYSTEM, DiskFull, Entry
from msxbench.disks.sectors import ENTRY_SIZE, SECTOR_SIZE
from msxbench.runtime.dos.context import CONSOLE, DEVICES, CallFailed, Calls, Dos, Error

RECORD = 128
# Offsets in an FCB. PLACE is among the bytes that are DOS's own.
NAME, EXTENT, RECORD_SIZE, RECORD_COUNT, FILE_SIZE, NEW_NAME = 1, 12, 14, 15, 16, 17
PLACE, CURRENT_RECORD, RANDOM_RECORD = 28, 32, 33
FAIL_WITH_1 = (0x14, 0x15, 0x21, 0x22, 0x26, 0x27, 0x28)  # the others fail with FFh
_DEVICE = 0x40  # drive A, and a file that was not changed


class ControlBlocks:
    def __init__(self, dos: Dos) -> None:
        self._dos, self._cpu, self._memory = dos, dos.cpu, dos.memory
        plain: Calls = {
            0x0F: self._open,
            0x10: lambda: None,  # close: all was written at once
            0x11: self._search_first,
            0x12: self._search_next,
            0x13: self._delete,
            0x14: lambda: self._in_sequence(is_write=False),
            0x15: lambda: self._in_sequence(is_write=True),
            0x16: self._create,
            0x17: self._rename,
            0x21: lambda: self._at_random(is_write=False),
            0x22: lambda: self._at_random(is_write=True),
            0x23: self._file_size,
            0x28: lambda: self._at_random(is_write=True),
        }
        self.calls: Calls = {
            **{number: partial(self._then_succeed, work) for number, work in plain.items()},
            0x24: lambda: self._set(RANDOM_RECORD, self._current_record(), 3),
            0x26: self._write_block,
            0x27: self._read_block,
        }

    def _then_succeed(self, work: Callable[[], object]) -> None:
        work()
        self._dos.answer(0)

    def _get(self, offset: int, size: int = 1) -> int:
        return self._memory.number(self._cpu["de"] + offset & 0xFFFF, size)

    def _set(self, offset: int, value: int, size: int = 1) -> None:
        self._memory.set_number(self._cpu["de"] + offset, value, size)

    def _name(self, offset: int = NAME) -> bytes:
        self._dos.require_drive(self._get(0))
        name = self._memory.read(self._cpu["de"] + offset & 0xFFFF, 11)
        if b"*" in name:
            return names.packed(names.unpacked(name))
        return name

    def _files(self, pattern: bytes, after: int | None = None) -> list[Entry]:
        entries = self._dos.volume.entries(self._dos.variables.directory, after)
        found = [one for one in entries if one.is_file and names.matches(pattern, one.name)]
        if b"?" in pattern:
            found = [entry for entry in found if not entry.attributes & (HIDDEN | SYSTEM)]
        if not found:
            raise CallFailed(Error.FILE_NOT_FOUND)
        return found

    def _matching(self) -> list[Entry]:
        return self._files(self._name())

    def _device(self) -> int | None:
        return DEVICES.get(self._memory.read(self._cpu["de"] + NAME & 0xFFFF, 8).upper().rstrip())

    def _open(self) -> None:
        if self._device() is None:
            self._opened(self._matching()[0])

    def _opened(self, entry: Entry) -> None:
        details = entry.size, entry.date, entry.time, _DEVICE, 0, entry.cluster, entry.place
        self._memory.write(self._cpu["de"] + NAME, entry.name)
        self._memory.write(self._cpu["de"] + FILE_SIZE, struct.pack("<IHHBBHI", *details))
        self._set(RECORD_SIZE, 0)
        left = ceil(entry.size / RECORD) - self._get(EXTENT) * RECORD
        self._set(RECORD_COUNT, max(0, min(left, RECORD)))

    def _entry(self) -> Entry:
        """The file that the FCB was opened with."""
        volume, place = self._dos.volume, self._get(PLACE, 4)
        first = volume.geometry.root_start * SECTOR_SIZE
        if first <= place < volume.sectors.count * SECTOR_SIZE and not place % ENTRY_SIZE:
            entry = volume.entry_at(place)
            if entry.exists and entry.is_file:
                return entry
        return self._matching()[0]

    def _create(self) -> None:
        volume, directory, name = self._dos.volume, self._dos.variables.directory, self._name()
        if self._device() is not None:
            return
        if not names.is_valid(name):
            raise CallFailed(Error.INVALID_FILENAME)
        old = volume.find(directory, name)
        if old and (not old.is_file or old.attributes & READ_ONLY):
            raise CallFailed(Error.READ_ONLY_FILE)
        self._opened(old if old and self._get(EXTENT) else volume.create(directory, name))

    def _delete(self) -> None:
        entries = [entry for entry in self._matching() if not entry.attributes & READ_ONLY]
        for entry in entries:
            self._dos.volume.delete(entry)
        if not entries:
            raise CallFailed(Error.READ_ONLY_FILE)

    def _rename(self) -> None:
        volume = self._dos.volume
        for entry in self._matching():
            name = names.renamed(entry.name, self._name(NEW_NAME))
            if not names.is_valid(name) or volume.find(self._dos.variables.directory, name):
                raise CallFailed(Error.DUPLICATE_FILENAME)
            volume.store(entry._replace(name=name))

    def _search_first(self) -> None:
        self._dos.variables.pattern = self._name()
        self._found(self._matching()[0])

    def _search_next(self) -> None:
        variables = self._dos.variables
        self._found(self._files(variables.pattern, variables.found_place)[0])

    def _found(self, entry: Entry) -> None:
        """The drive and the entry, whose attributes have moved to make it an unopened FCB."""
        self._dos.variables.found_place = entry.place
        data = b"\x01" + entry.name + bytes([0, entry.attributes]) + entry.pack()[13:]
        self._memory.write(self._dos.variables.transfer_address, data)

    def _file_size(self) -> None:
        self._set(RANDOM_RECORD, ceil(self._matching()[0].size / RECORD), 3)

    # Records of 128 bytes

    def _current_record(self) -> int:
        return self._get(EXTENT) * RECORD + self._get(CURRENT_RECORD)

    def _go_to(self, record: int) -> None:
        self._set(EXTENT, record // RECORD)
        self._set(CURRENT_RECORD, record % RECORD)

    def _in_sequence(self, is_write: bool) -> None:
        record = self._current_record()
        self._move_record(record, is_write)
        self._go_to(record + 1)

    def _at_random(self, is_write: bool) -> None:
        record = self._get(RANDOM_RECORD, 3)
        self._go_to(record)
        self._move_record(record, is_write)

    def _move_record(self, record: int, is_write: bool) -> None:
        if is_write:
            self._write(record * RECORD, RECORD)
        elif not self._read(record, RECORD, 1):
            raise CallFailed(Error.END_OF_FILE)

    def _read(self, record: int, record_size: int, count: int) -> int:
        """Returns how many records there were. A last one that is short is filled with zeros."""
        if self._device() is not None:
            self._dos.fail("the built-in DOS cannot read a device, such as CON, with an FCB")
        address = self._dos.variables.transfer_address
        wanted = min(count * record_size, 0x10000)
        size = self._dos.load_part(self._entry(), record * record_size, address, wanted)
        self._memory.write(address + size, bytes(-size % record_size))
        return ceil(size / record_size)

    def _write(self, position: int, size: int) -> None:
        """With no bytes to write, the file is made to end there."""
        if self._device() is not None:
            if self._device() == CONSOLE:
                text = self._memory.read(self._dos.variables.transfer_address, min(size, 0xFFFF))
                self._dos.print(text.partition(b"\x1a")[0])
            return
        volume, entry = self._dos.volume, self._entry()
        if entry.attributes & READ_ONLY:
            raise CallFailed(Error.READ_ONLY_FILE)
        if size > 0x10000:
            raise DiskFull("more than all of memory")
        data = self._memory.read(self._dos.variables.transfer_address, size)
        entry = volume.write(entry, position, data) if size else volume.resize(entry, position)
        self._set(FILE_SIZE, entry.size, 4)

    # Blocks of records of any size

    def _block(self) -> tuple[int, int, int]:
        """The size of a record, the first record, and how many bytes hold its number."""
        record_size = self._get(RECORD_SIZE, 2) or RECORD
        width = 4 if record_size < 64 else 3
        return record_size, self._get(RANDOM_RECORD, width), width

    def _read_block(self) -> None:
        record_size, record, width = self._block()
        wanted, self._cpu["hl"] = self._cpu["hl"], 0
        count = self._read(record, record_size, wanted)
        self._set(RANDOM_RECORD, record + count, width)
        self._cpu["a"], self._cpu["hl"] = int(count < wanted), count

    def _write_block(self) -> None:
        record_size, record, width = self._block()
        self._write(record * record_size, self._cpu["hl"] * record_size)
        self._set(RANDOM_RECORD, record + self._cpu["hl"], width)
        self._cpu["a"] = 0
