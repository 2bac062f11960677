"""`Machine.disk`: the files of drive A, and writing them out on request."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from msxbench.disks.folders import files_of_folder
from msxbench.disks.writes import changed_files
from msxbench.errors import MsxbenchError, UnknownName, UsageError
from msxbench.files import StrPath, require_writable, write_file
from msxbench.runtime.system import System

__all__ = ["Disk"]


class Disk(Mapping[str, bytes]):
    """The files by their paths, such as "DATA/LEVEL1.BIN", in any letter case.

    Assigning to one puts it on the machine's disk. Only `save` changes anything outside it.
    """

    def __init__(self, system: System) -> None:
        if not system.drive:
            raise UsageError(f"{system.setup.program.name} runs on a machine with no drive")
        self._drive = system.drive

    def __getitem__(self, path: str) -> bytes:
        data = self._drive.volume.read_file(path)
        if data is None:
            raise UnknownName("file", path, self)
        return data

    def __setitem__(self, path: str, data: bytes) -> None:
        self._drive.volume.write_file(path, bytes(data))

    def __iter__(self) -> Iterator[str]:
        return iter(self._drive.volume.files())

    def __len__(self) -> int:
        return len(self._drive.volume.files())

    @property
    def image(self) -> bytes:
        """All of its sectors, as a .dsk file has them."""
        return self._drive.volume.sectors.whole()

    def save(self, path: StrPath) -> None:
        """Write the image to a file; or, into a folder that exists, the files that have changed.

        A file that the program has deleted stays in the folder.
        """
        if not Path(path).is_dir():
            write_file(path, self.image)
            return
        folder = Path(path).resolve()
        changes, known = changed_files(self._drive.volume), files_of_folder(folder)
        files = {
            known.get(name) or _place_for(folder, name): data
            for name, data in changes.items()
            if data is not None
        }
        for file in files:
            if not file.resolve().is_relative_to(folder) or (file.exists() and not file.is_file()):
                raise MsxbenchError(f"cannot write {file}: it is no plain file inside {folder}")
            require_writable(file, makes_folders=True)
        for file, data in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            write_file(file, data)


def _place_for(folder: Path, name: str) -> Path:
    """In the letter case of the folders and files that are there already."""
    for part in name.split("/"):
        others = sorted(folder.iterdir()) if folder.is_dir() else []
        folder = next((other for other in others if other.name.upper() == part), folder / part)
    return folder
