"""The calls of MSX-DOS 2 that find, name and parse files. DE has a path, or a file info block."""

import re
import struct

from msxbench.disks import names
from msxbench.disks.fat import ARCHIVE, DIRECTORY, HIDDEN, LABEL, READ_ONLY, ROOT, SYSTEM, Entry
from msxbench.disks.sectors import DamagedDisk
from msxbench.runtime.dos.context import CallFailed, Calls, Dos, Error

# After the documented fields come the entry's place and directory, and what was searched for.
_INFO = struct.Struct("<B13sBHHHIBIH11sB")
_INFO_MARK = 0xFF
_NAME = r"""[^\x00-\x20"+,/:;<=>\[\\\]|\x7f]*"""
_PATH = re.compile(rf"([A-Za-z]:)?((?:{_NAME}\\)*)({_NAME})")
_MUST_BE_NEW = 0x80
_DEEPEST = 32


class Paths:
    def __init__(self, dos: Dos) -> None:
        self._dos, self._cpu, self._memory = dos, dos.cpu, dos.memory
        self.calls: Calls = {
            0x40: self._find_first,
            0x41: self._find_next,
            0x42: self._find_new,
            0x4D: lambda: self.delete(self.entry()),
            0x4E: lambda: self.rename(self.entry(), self.locate(dos.cpu["de"])[0]),
            0x4F: self._move,
            0x50: lambda: self.attributes(self.entry()),
            0x51: lambda: self.date(self.entry()),
            0x59: self._current_directory,
            0x5A: lambda: self.change_directory(dos.memory.text(dos.cpu["de"])),
            0x5B: self._parse_path,
            0x5C: self._parse_name,
            0x5D: self._check_character,
            0x5E: self._whole_path,
        }

    def _is_info(self, address: int) -> bool:
        return self._memory.number(address, 1) == _INFO_MARK

    def _info(self, address: int) -> tuple[int, int, bytes, int]:
        """The entry's place, its directory, and the pattern and attributes of the search."""
        return _INFO.unpack(self._memory.read(address, _INFO.size))[-4:]

    def walk(self, path: str) -> tuple[int, str]:
        if path[1:2] == ":":
            self._dos.require_drive(1 if path[0] in "Aa" else 2)
            path = path[2:]
        directory, last = self._dos.volume.walk(path, self._dos.variables.directory)
        if directory is None:
            raise CallFailed(Error.DIRECTORY_NOT_FOUND)
        return directory, last

    def locate(self, address: int) -> tuple[int, bytes]:
        """The directory and the name that a path or a file info block gives."""
        if self._is_info(address):
            place, directory, _, _ = self._info(address)
            return directory, self._dos.volume.entry_at(place).name
        directory, last = self.walk(self._memory.text(address))
        return directory, names.packed(last)

    def entry(self) -> Entry:
        directory, name = self.locate(self._cpu["de"])
        if b"?" in name:
            raise CallFailed(Error.INVALID_FILENAME)
        entry = self._dos.volume.find(directory, name)
        if not entry:
            raise CallFailed(Error.FILE_NOT_FOUND)
        return entry

    def create(self, directory: int, name: bytes, attributes: int) -> Entry:
        if not names.is_valid(name):
            raise CallFailed(Error.INVALID_FILENAME)
        if old := self._dos.volume.find(directory, name):
            if old.is_directory:
                raise CallFailed(Error.DIRECTORY_EXISTS)
            if attributes & (_MUST_BE_NEW | DIRECTORY):
                raise CallFailed(Error.FILE_EXISTS)
            self._require_free(old)
        kept = attributes & (READ_ONLY | HIDDEN | SYSTEM | DIRECTORY)
        if not kept & DIRECTORY:
            kept |= ARCHIVE
        return self._dos.volume.create(directory, name, kept)

    def _require_free(self, entry: Entry) -> None:
        if entry.attributes & READ_ONLY:
            raise CallFailed(Error.READ_ONLY_FILE)
        if any(handle[0] == entry.place for handle in self._dos.variables.handles.values()):
            raise CallFailed(Error.FILE_ALREADY_IN_USE)

    def delete(self, entry: Entry) -> None:
        volume = self._dos.volume
        self._require_free(entry)
        if entry.is_directory:
            inside = (one for one in volume.entries(entry.cluster) if one.name[:1] != b".")
            if entry.name[:1] == b"." or any(inside):
                raise CallFailed(Error.DIRECTORY_NOT_EMPTY)
        volume.delete(entry)

    def rename(self, entry: Entry, directory: int) -> None:
        name = names.renamed(entry.name, names.packed(self._memory.text(self._cpu["hl"])))
        if not names.is_valid(name):
            raise CallFailed(Error.INVALID_FILENAME)
        if self._dos.volume.find(directory, name):
            raise CallFailed(Error.DUPLICATE_FILENAME)
        self._dos.volume.store(entry._replace(name=name))

    def _move(self) -> None:
        volume, entry = self._dos.volume, self.entry()
        if entry.is_directory:
            self._dos.fail("the built-in DOS cannot move a directory (call 4Fh)")
        directory = self._directory(self._memory.text(self._cpu["hl"]))
        if volume.find(directory, entry.name):
            raise CallFailed(Error.DUPLICATE_FILENAME)
        volume.store(entry._replace(place=volume.create(directory, entry.name).place))
        volume.delete(entry._replace(cluster=0))

    def attributes(self, entry: Entry) -> None:
        if self._cpu["a"]:
            fixed = LABEL | DIRECTORY
            attributes = entry.attributes & fixed | self._cpu["l"] & ~fixed
            entry = self._dos.volume.store(entry._replace(attributes=attributes))
        self._cpu["l"] = entry.attributes

    def date(self, entry: Entry) -> None:
        if self._cpu["a"]:
            entry = entry._replace(time=self._cpu["ix"], date=self._cpu["hl"])
            self._dos.volume.store(entry)
        self._cpu["de"], self._cpu["hl"] = entry.time, entry.date

    # Searching

    def _wanted(self) -> tuple[int, bytes]:
        if self._is_info(self._cpu["de"]):
            directory, name = self.entry().cluster, names.packed(self._memory.text(self._cpu["hl"]))
        else:
            directory, name = self.locate(self._cpu["de"])
        return directory, name if name.strip() else names.ANY_NAME

    def _find_first(self) -> None:
        self._search(None, *self._wanted(), self._cpu["b"])

    def _find_next(self) -> None:
        self._search(*self._info(self._cpu["ix"]))

    def _search(self, after: int | None, directory: int, pattern: bytes, wanted: int) -> None:
        for entry in self._dos.volume.entries(directory, after):
            is_kind = not entry.attributes & (HIDDEN | SYSTEM | DIRECTORY) & ~wanted
            is_label = entry.attributes & LABEL
            if is_kind and is_label == wanted & LABEL and names.matches(pattern, entry.name):
                self._tell(entry, directory, pattern, wanted)
                return
        raise CallFailed(Error.FILE_NOT_FOUND)

    def _find_new(self) -> None:
        directory, name = self._wanted()
        name = names.renamed(names.packed(self._memory.text(self._cpu["ix"] + 1 & 0xFFFF)), name)
        self._tell(self.create(directory, name, self._cpu["b"]), directory, name, 0)

    def _tell(self, entry: Entry, directory: int, pattern: bytes, wanted: int) -> None:
        name = names.unpacked(entry.name)
        shown = name.encode("latin-1"), entry.attributes, entry.time, entry.date, entry.cluster
        own = entry.place, directory, pattern, wanted
        self._memory.write(self._cpu["ix"], _INFO.pack(_INFO_MARK, *shown, entry.size, 1, *own))
        self._dos.variables.whole_path = "\\".join([*self.parts_of(directory), name])

    # Directories

    def parts_of(self, directory: int) -> list[str]:
        volume, parts = self._dos.volume, list[str]()
        while directory != ROOT:
            up = volume.find(directory, names.packed(".."))
            siblings = volume.entries(up.cluster) if up else ()
            own = next((entry for entry in siblings if entry.cluster == directory), None)
            if not up or not own or len(parts) > _DEEPEST:
                raise DamagedDisk("the disk is damaged: a directory does not lead to the root")
            parts.insert(0, names.unpacked(own.name))
            directory = up.cluster
        return parts

    def _directory(self, path: str) -> int:
        return self.walk(path if path[-1:] in ("", ":") else path + "\\")[0]

    def change_directory(self, path: str) -> None:
        self._dos.variables.directory = self._directory(path)

    def _current_directory(self) -> None:
        self._dos.require_drive(self._cpu["b"])
        path = "\\".join(self.parts_of(self._dos.variables.directory))
        self._memory.set_text(self._cpu["de"], path)

    def _whole_path(self) -> None:
        path = self._dos.variables.whole_path
        self._memory.set_text(self._cpu["de"], path)
        self._cpu["hl"] = self._cpu["de"] + path.rfind("\\") + 1 & 0xFFFF

    # Parsing

    def _parse_path(self) -> None:
        cpu, start = self._cpu, self._cpu["de"]
        found = _PATH.match(self._memory.text(start))
        assert found  # all of its parts may be empty
        drive, directories, last = found.groups("")
        cpu["b"] = _flags({0x01: found[0], 0x02: directories, 0x04: drive}) | _name_flags(last)
        cpu["c"] = ord(drive[0].upper()) - ord("@") if drive else 1
        cpu["de"], cpu["hl"] = start + found.end() & 0xFFFF, start + found.start(3) & 0xFFFF

    def _parse_name(self) -> None:
        cpu = self._cpu
        found = re.match(_NAME, self._memory.text(cpu["de"]))
        assert found
        self._memory.write(cpu["hl"], names.packed(found[0]))
        cpu["b"], cpu["de"] = _name_flags(found[0]), cpu["de"] + found.end() & 0xFFFF

    def _check_character(self) -> None:
        cpu, character = self._cpu, bytes([self._cpu["e"]])
        ends_name = character == b"." or not re.fullmatch(_NAME, character.decode("latin-1"))
        if not cpu["d"] & 1:
            cpu["e"] = character.upper()[0]
        cpu["d"] = cpu["d"] & 0x09 | (0x10 if ends_name else 0)


def _name_flags(name: str) -> int:
    """Bits 3 to 7: it has a stem, an extension, a wildcard; it is "." or ".."; it is ".."."""
    if name in (".", ".."):
        return 0x48 if name == "." else 0xC8
    stem, _, extension = name.partition(".")
    return _flags({0x08: stem, 0x10: extension, 0x20: "?" in name or "*" in name})


def _flags(conditions: dict[int, object]) -> int:
    """The bits whose condition is true."""
    return sum(bit for bit, is_true in conditions.items() if is_true)
