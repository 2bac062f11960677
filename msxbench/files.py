"""Writing files so that a failure leaves the old one whole, and the folders that are ours."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from msxbench.errors import BUNDLED as BUNDLED
from msxbench.errors import MsxbenchError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

StrPath = str | os.PathLike[str]


class Pipe(io.FileIO):
    """An output whose reader may leave early, as `head` does. What follows is then dropped."""

    is_abandoned = False

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            is_windows_pipe = os.name == "nt" and error.errno == errno.EINVAL
            if not isinstance(error, ConnectionError) and not is_windows_pipe:
                raise
            self.is_abandoned = True
            return memoryview(data).nbytes


def is_abandoned(stream: BinaryIO) -> bool:
    """Whether the reader of a stream has left, so that no more need be made for it."""
    raw = getattr(stream, "raw", None)
    return isinstance(raw, Pipe) and raw.is_abandoned


@contextmanager
def replacing(path: StrPath, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is written in full.

    A `durable` file also survives a power cut, at the cost of waiting for the disk.
    """
    if Path(path).exists() and not Path(path).is_file() and not Path(path).is_dir():
        # A pipe or device, such as the null device, has no old content and must not be replaced.
        with _naming(path), io.BufferedWriter(Pipe(path, "wb")) as stream:
            yield stream
        return
    require_replaceable(path)
    target = Path(os.path.realpath(path))
    draft = target.parent / f".msxbench-{os.urandom(6).hex()}.tmp"
    with _naming(path):
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                if durable:
                    os.fsync(stream.fileno())
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MsxbenchError(f"cannot write {path}: {error.strerror or error}") from error


def require_replaceable(path: StrPath) -> None:
    """Renaming a draft over a file asks only for the right to its folder, so we ask for more."""
    if os.fspath(path).endswith(("/", os.sep)):
        raise MsxbenchError(f"cannot write {path}: that is the name of a folder")
    if Path(path).is_file() and not os.access(path, os.W_OK):
        raise MsxbenchError(f"cannot write {path}: it is read-only")


def require_writable(path: StrPath, makes_folders: bool = False) -> None:
    """Find out before anything is written that this file could not be."""
    if Path(path).is_dir():
        raise MsxbenchError(f"cannot write {path}: that is the name of a folder")
    if Path(path).exists() and not Path(path).is_file():
        return  # such as the null device
    folder = Path(os.path.realpath(path)).parent
    while makes_folders and not folder.exists() and folder != folder.parent:
        folder = folder.parent
    if not folder.is_dir():
        raise MsxbenchError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK):
        raise MsxbenchError(f"cannot write {path}: its folder is read-only")
    require_replaceable(path)


def write_file(path: StrPath, data: bytes) -> None:
    with replacing(path) as stream:
        stream.write(data)


def read_file(path: StrPath, limit: int) -> bytes:
    """The bytes of a file, refused without reading it all if there are more than `limit`."""
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise MsxbenchError(f"cannot read {path}: {error.strerror or error}") from error
    if len(data) > limit:
        raise MsxbenchError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def unused_path(path: Path) -> Path:
    """`path`, or the first of name-2, name-3 and so on that is not taken."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(free for free in chain([path], numbered) if not os.path.lexists(free))


def cache_folder(name: str) -> Path:
    """One of ours in the user's cache folder. It may be missing, emptied or unwritable."""
    from platformdirs import user_cache_path  # most builds need no cache

    return user_cache_path("msxbench", appauthor=False) / name


def data_folder() -> Path:
    """Ours in the user's data folder, for what must not be lost. It may be missing."""
    from platformdirs import user_data_path

    return user_data_path("msxbench", appauthor=False)


def trim_cache(folder: Path, most_files: int) -> None:
    """If there are more than `most_files`, only the newest three quarters of that number stay."""
    files = list(folder.iterdir())
    if len(files) > most_files:
        files.sort(key=lambda file: file.stat().st_mtime)
        for old in files[: len(files) - most_files + most_files // 4]:
            old.unlink()


def digest(data: bytes) -> str:
    """The SHA-1 by which states, replays and records know a program or a file."""
    import hashlib  # it loads OpenSSL, which most builds can do without

    return hashlib.sha1(data).hexdigest()
