"""What was written to a disk, packed so that it can be laid over that disk on another day.

It has the sectors, and also the files. If the disk has changed meanwhile, as a folder does with
each build, the sectors would wreck it, so then the files are written again.
"""

import json
import zlib
from base64 import b64decode, b64encode

from msxbench.disks.fat import Volume
from msxbench.disks.sectors import LARGEST_DISK, DamagedDisk, Sectors
from msxbench.errors import MsxbenchError
from msxbench.files import digest

_LONGEST = 4 * LARGEST_DISK


def changed_files(volume: Volume) -> dict[str, bytes | None]:
    """Those that differ from the image's, by their paths. None is for one that was deleted."""
    if not volume.sectors.written:
        return {}
    original = Volume(Sectors(volume.sectors.image))
    before, after = original.files(), volume.files()
    changes: dict[str, bytes | None] = dict.fromkeys(sorted(before.keys() - after.keys()))
    for path, entry in after.items():
        if before.get(path) != entry or volume.is_written(entry):
            data = volume.read(entry)
            old = before.get(path)
            if not old or old.size != len(data) or original.read(old) != data:
                changes[path] = data
    return changes


def pack_writes(volume: Volume) -> bytes:
    """No bytes if nothing was written."""
    sectors = volume.sectors
    if not sectors.written:
        return b""
    try:
        files = changed_files(volume)
    except DamagedDisk:
        files = {}  # as on the disk of a game that has only sectors
    content = {
        "image": digest(sectors.image),
        "sectors": {number: _text(data) for number, data in sorted(sectors.written.items())},
        "files": {path: None if data is None else _text(data) for path, data in files.items()},
    }
    return zlib.compress(json.dumps(content).encode(), 1)


def _text(data: bytes) -> str:
    return b64encode(data).decode()


def take_writes(volume: Volume, packed: bytes) -> None:
    """Lay them over the image. Raises `ValueError`, and changes nothing, if they are damaged."""
    fresh = Volume(Sectors(volume.sectors.image))
    try:
        if packed:
            _write(fresh, packed)
    except (zlib.error, LookupError, TypeError, AttributeError, ValueError):
        raise ValueError("they are not what was written to a disk") from None
    except MsxbenchError as error:
        raise ValueError(str(error)) from None
    volume.sectors.replace_written(fresh.sectors.written)


def _write(volume: Volume, packed: bytes) -> None:
    content = json.loads(zlib.decompressobj().decompress(packed, _LONGEST))
    written = {int(number): b64decode(text) for number, text in content["sectors"].items()}
    is_same_disk = content["image"] == digest(volume.sectors.image)
    has_only_sectors = min(written) >= volume.geometry.data_start
    if is_same_disk or (has_only_sectors and not content["files"] and not volume.files()):
        volume.sectors.replace_written(written)
        return
    for path, text in content["files"].items():
        if text is not None:
            volume.write_file(path, b64decode(text))
        elif entry := volume.entry_of(path):
            volume.delete(entry)
