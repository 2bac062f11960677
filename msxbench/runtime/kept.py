"""The slow parts of a start, kept in the user's cache folder: our own code, and trials' results."""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

from msxbench.errors import MsxbenchError
from msxbench.files import BUNDLED, cache_folder, digest, write_file

_PACKAGE = Path(__file__).parents[1]
_SEAL_SIZE = hashlib.sha1().digest_size

T = TypeVar("T")


@cache
def _installation() -> bytes:
    """Changes with any file that something kept could be made from, or by."""
    stamps = []
    for top in _PACKAGE, BUNDLED / "bios", BUNDLED / "disk", BUNDLED / "lib":
        for folder, folders, names in os.walk(top):
            folders[:] = [name for name in folders if name != "__pycache__"]
            for name in names:
                status = Path(folder, name).stat()
                stamps.append((folder, name, status.st_mtime_ns, status.st_size))
    return repr(sorted(stamps)).encode()


def _seal(subject: bytes, data: bytes) -> bytes:
    """It fits neither a damaged file nor one from before an edit or an upgrade."""
    return hashlib.sha1(_installation() + subject + data).digest()


def kept(name: str, make: Callable[[], T], subject: bytes = b"") -> T:
    """What `make` gives. A name keeps one result, which serves again for the same `subject`.

    The cache may be emptied, damaged or unwritable at any time.
    """
    place = digest(os.fsencode(_PACKAGE))[:8]
    path = cache_folder("starts") / f"{name}-{place}"
    with suppress(OSError):
        _installation()  # before `make`, during which a file may be edited
        sealed = path.read_bytes()
        if sealed[:_SEAL_SIZE] == _seal(subject, sealed[_SEAL_SIZE:]):
            return cast(T, pickle.loads(sealed[_SEAL_SIZE:]))
    made = make()
    with suppress(OSError, MsxbenchError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        data = pickle.dumps(made)
        write_file(path, _seal(subject, data) + data)
    return made
