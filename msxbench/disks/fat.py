"""FAT12 files on `Sectors`. It keeps nothing of its own, so the sectors are the whole state.

The libraries for FAT need a boot sector, which MSX disks may lack, stamp files with the host's
clock, and keep tables in memory that a program's own sector writes or a rewind would outdate.

Not done: long names, FAT16, and the time of a write, which is always the same.
"""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from msxbench.disks import names
from msxbench.disks.sectors import ENTRY_SIZE, SECTOR_SIZE, DamagedDisk, Geometry, Sectors
from msxbench.errors import MsxbenchError

ROOT = 0  # a directory goes by its first cluster
READ_ONLY, HIDDEN, SYSTEM, LABEL, DIRECTORY, ARCHIVE = 1, 2, 4, 8, 16, 32
YEAR = 1990  # it is always the first of January
_DATE = (YEAR - 1980) << 9 | 1 << 5 | 1
_ENTRY = struct.Struct("<11sB10sHHHI")
_FREE = re.compile(rb"[\x00\xe5]")  # the first byte of an entry
_OUR_START = b"\xeb\xfe\x90MSXBENCH"
_WITHHELD = b"\xe5\xa7withheld from the state"  # in the place of a file's first bytes
LEFT_OFF = b"\0left off\0"  # in the reserved bytes, for a folder's file that found no room
_DELETED, _LAST_CLUSTER, _RET = 0xE5, 0xFFF, 0xC9


class DiskFull(MsxbenchError):
    """There is no free cluster, or no room in the root directory."""


class Entry(NamedTuple):
    """A file or directory. `place` is the offset of its entry on the disk."""

    place: int
    name: bytes
    attributes: int = ARCHIVE
    reserved: bytes = bytes(10)
    time: int = 0
    date: int = _DATE
    cluster: int = 0
    size: int = 0

    @property
    def is_file(self) -> bool:
        return not self.attributes & (LABEL | DIRECTORY)

    @property
    def is_directory(self) -> bool:
        return self.attributes & (LABEL | DIRECTORY) == DIRECTORY

    @property
    def exists(self) -> bool:
        return self.name[0] not in (0, _DELETED)

    def pack(self) -> bytes:
        return _ENTRY.pack(*self[1:])


def blank_image(geometry: Geometry) -> bytes:
    """The sectors before the data. The boot code, at 1Eh, only returns."""
    boot = _OUR_START + geometry.pack() + bytes([0, 0, _RET])
    fat = bytes([geometry.media, 0xFF, 0xFF]).ljust(geometry.fat_sectors * SECTOR_SIZE, b"\0")
    image = boot.ljust(SECTOR_SIZE, b"\0") + fat * geometry.fats
    return image.ljust(geometry.data_start * SECTOR_SIZE, b"\0")


def is_our_image(image: bytes) -> bool:
    return image.startswith(_OUR_START)


class Volume:
    def __init__(self, sectors: Sectors) -> None:
        self.sectors, self.geometry = sectors, sectors.geometry
        self._fat = b""
        self._links: list[int] = []
        self._chains: dict[int, list[int]] = {}

    # Clusters

    def fat(self) -> bytes:
        start, size = self.geometry.fat_start, self.geometry.fat_sectors
        return self.sectors.read(start * SECTOR_SIZE, size * SECTOR_SIZE)

    def _table(self) -> list[int]:
        """The cluster that follows each; 0 if it is free."""
        fat = self.fat()
        if fat != self._fat:
            self._fat, self._chains = fat, {}
            self._links = [
                int.from_bytes(fat[n * 3 // 2 :][:2], "little") >> 4 * (n & 1) & 0xFFF
                for n in range(self.geometry.clusters + 2)
            ]
        return self._links

    def _link(self, changes: dict[int, int]) -> None:
        links, fat, geometry = self._table(), bytearray(self._fat), self.geometry
        for cluster, following in changes.items():
            at, shift = cluster * 3 // 2, 4 * (cluster & 1)
            word = int.from_bytes(fat[at : at + 2], "little") & ~(0xFFF << shift)
            fat[at : at + 2] = (word | following << shift).to_bytes(2, "little")
            links[cluster] = following
        self._fat, self._chains = bytes(fat), {}
        self.sectors.write(geometry.fat_start * SECTOR_SIZE, self._fat * geometry.fats)

    def free_clusters(self) -> int:
        return self._table()[2:].count(0)

    def _chain(self, first: int, name: str) -> list[int]:
        links = self._table()
        if first and first not in self._chains:
            chain, cluster = list[int](), first
            while cluster < 0xFF8:
                if not 2 <= cluster < len(links):
                    raise DamagedDisk(
                        f"the disk is damaged: its FAT leads {name} to cluster {cluster}, "
                        "which it does not have"
                    )
                if len(chain) == len(links):
                    raise DamagedDisk(f"the disk is damaged: its FAT has a loop in {name}")
                chain.append(cluster)
                cluster = links[cluster]
            self._chains[first] = chain
        return self._chains[first] if first else []

    def _longer(self, chain: list[int], length: int) -> list[int]:
        """The chain with blank clusters added. If the disk has too few, nothing changes."""
        if length <= len(chain):
            return chain
        if length - len(chain) > self.free_clusters():
            raise DiskFull("the disk is full")
        links, longer, cluster = self._table(), list(chain), 1
        while len(longer) < length:
            cluster = links.index(0, cluster + 1)
            longer.append(cluster)
            self.sectors.write(self._offset(cluster), bytes(self.geometry.cluster_size))
        changed = longer[max(len(chain) - 1, 0) :]
        self._link(dict(zip(changed, [*changed[1:], _LAST_CLUSTER], strict=True)))
        return longer

    def _offset(self, cluster: int) -> int:
        return self.geometry.data_start * SECTOR_SIZE + (cluster - 2) * self.geometry.cluster_size

    def _pieces(self, chain: list[int], start: int, stop: int) -> Iterator[tuple[int, int]]:
        """The offset on the disk and the size of each part of a stretch of a file."""
        while start < stop:
            index, within = divmod(start, self.geometry.cluster_size)
            size = min(stop - start, self.geometry.cluster_size - within)
            yield self._offset(chain[index]) + within, size
            start += size

    # Directories

    def _directory(self, directory: int) -> Iterator[tuple[int, bytes]]:
        """The offset on the disk and the bytes of each of its parts."""
        if directory == ROOT:
            start = self.geometry.root_start * SECTOR_SIZE
            yield start, self.sectors.read(start, self.geometry.root_entries * ENTRY_SIZE)
        for start in map(self._offset, self._chain(directory, "a directory")):
            yield start, self.sectors.read(start, self.geometry.cluster_size)

    def entry_at(self, place: int) -> Entry:
        return Entry(place, *_ENTRY.unpack(self.sectors.read(place, ENTRY_SIZE)))

    def store(self, entry: Entry) -> Entry:
        self.sectors.write(entry.place, entry.pack())
        return entry

    def entries(self, directory: int, after: int | None = None) -> Iterator[Entry]:
        """Those in use; with `after`, those that follow the entry in that place."""
        for start, data in self._directory(directory):
            for place in range(start, start + len(data), ENTRY_SIZE):
                if after is not None:
                    after = None if place == after else after
                elif data[place - start] == 0:
                    return
                elif data[place - start] != _DELETED:
                    yield Entry(place, *_ENTRY.unpack_from(data, place - start))

    def find(self, directory: int, pattern: bytes) -> Entry | None:
        # Filling a large directory asks for each new name, so a miss must be quick.
        texts = (data.upper() for _, data in self._directory(directory))
        if b"?" not in pattern and not any(pattern.upper() in text for text in texts):
            return None
        for entry in self.entries(directory):
            if not entry.attributes & LABEL and names.matches(pattern, entry.name):
                return entry
        return None

    def walk(self, path: str, directory: int = ROOT) -> tuple[int | None, str]:
        """The directory that a path leads to, if it exists, and the path's last part."""
        path = path.replace("/", "\\")
        *parts, last = path.split("\\")
        if path.startswith("\\"):
            directory = ROOT
        for part in parts:
            if part not in ("", "."):
                entry = self.find(directory, names.packed(part))
                if not entry or not entry.is_directory:
                    return None, last
                directory = entry.cluster
        return directory, last

    def entry_of(self, path: str, directory: int = ROOT) -> Entry | None:
        found, last = self.walk(path, directory)
        return None if found is None else self.find(found, names.packed(last))

    def files(self) -> dict[str, Entry]:
        """All files, by paths such as "DATA/LEVEL1.BIN"."""
        found, seen, waiting = {}, {ROOT}, [("", ROOT)]
        for prefix, directory in waiting:
            for entry in self.entries(directory):
                path = prefix + names.unpacked(entry.name)
                if entry.is_file and names.is_valid(entry.name):
                    found[path] = entry
                elif entry.is_directory and names.is_valid(entry.name):
                    if entry.cluster in seen:
                        raise DamagedDisk(f"the disk is damaged: the directory {path} is a loop")
                    seen.add(entry.cluster)
                    waiting.append((path + "/", entry.cluster))
        return found

    def create(self, directory: int, name: bytes, attributes: int = ARCHIVE) -> Entry:
        """An empty file or directory, in the place of any file of that name."""
        if old := self.find(directory, name):
            self.delete(old)
        entry = Entry(self._free_place(directory), name.upper(), attributes)
        if entry.is_directory:
            entry = entry._replace(cluster=self._longer([], 1)[0])
            start = self._offset(entry.cluster)
            self.store(Entry(start, names.packed("."), DIRECTORY, cluster=entry.cluster))
            self.store(Entry(start + ENTRY_SIZE, names.packed(".."), DIRECTORY, cluster=directory))
        return self.store(entry)

    def _free_place(self, directory: int) -> int:
        for start, data in self._directory(directory):
            if free := _FREE.search(data[::ENTRY_SIZE]):
                return start + free.start() * ENTRY_SIZE
        if directory == ROOT:
            raise DiskFull("the disk's root directory is full")
        chain = self._chain(directory, "a directory")
        return self._offset(self._longer(chain, len(chain) + 1)[-1])

    def delete(self, entry: Entry) -> None:
        self.resize(entry, 0)
        self.sectors.write(entry.place, bytes([_DELETED]))

    # Files

    def read(self, entry: Entry, start: int = 0, size: int = 1 << 32) -> bytes:
        name, stop = names.unpacked(entry.name), min(start + size, entry.size)
        if entry.reserved == LEFT_OFF:
            raise MsxbenchError(f"{name} is not on the disk: its folder has more than a disk holds")
        if self.is_withheld(entry):
            raise MsxbenchError(
                f"{name} was left out of the save state; load that with the program's folder"
            )
        chain = self._chain(entry.cluster, name)
        if stop > len(chain) * self.geometry.cluster_size:
            raise DamagedDisk(f"the disk is damaged: its FAT ends {name} before its last byte")
        return b"".join(self.sectors.read(*piece) for piece in self._pieces(chain, start, stop))

    def is_withheld(self, entry: Entry) -> bool:
        if not (entry.size and self._chain(entry.cluster, names.unpacked(entry.name))):
            return False
        return self.sectors.read(self._offset(entry.cluster), len(_WITHHELD)) == _WITHHELD

    def withhold(self, entry: Entry) -> None:
        """Blank a file where it lies. Reading it is an error until it is put back."""
        self.write(entry, 0, bytes(entry.size))
        self.sectors.write(self._offset(entry.cluster), _WITHHELD)

    def put_back(self, entry: Entry, data: bytes) -> None:
        self.sectors.write(self._offset(entry.cluster), bytes(len(_WITHHELD)))
        self.write(entry, 0, data)

    def is_written(self, entry: Entry) -> bool:
        """Whether any sector of the file is in the layer over the image."""
        starts = map(self._offset, self._chain(entry.cluster, names.unpacked(entry.name)))
        return any(
            start // SECTOR_SIZE + number in self.sectors.written
            for start in starts
            for number in range(self.geometry.cluster_sectors)
        )

    def resize(self, entry: Entry, size: int) -> Entry:
        length = -(-size // self.geometry.cluster_size)
        chain = self._longer(self._chain(entry.cluster, names.unpacked(entry.name)), length)
        if len(chain) > length:
            last = dict.fromkeys(chain[:length][-1:], _LAST_CLUSTER)
            self._link(dict.fromkeys(chain[length:], 0) | last)
        return self.store(entry._replace(cluster=chain[0] if length else 0, size=size))

    def write(self, entry: Entry, start: int, data: bytes) -> Entry:
        entry = self.resize(entry, max(entry.size, start + len(data)))
        chain, done = self._chain(entry.cluster, names.unpacked(entry.name)), 0
        for offset, size in self._pieces(chain, start, start + len(data)):
            self.sectors.write(offset, data[done : done + size])
            done += size
        return entry

    def read_file(self, path: str) -> bytes | None:
        """None if there is no such file."""
        entry = self.entry_of(path)
        return self.read(entry) if entry and entry.is_file else None

    def make_directories(self, parts: list[str]) -> int:
        directory = ROOT
        for name in map(names.packed, parts):
            entry = self.find(directory, name)
            if not entry or not entry.is_directory:
                entry = self.create(directory, name, DIRECTORY)
            directory = entry.cluster
        return directory

    def write_file(self, path: str, data: bytes) -> Entry:
        *parts, last = path.replace("\\", "/").split("/")
        if not all(names.is_valid(names.packed(part)) for part in (*parts, last)):
            raise MsxbenchError(f"a file on a disk cannot be called {path}")
        return self.write(self.create(self.make_directories(parts), names.packed(last)), 0, data)
