"""PNG pictures as bytes for a VDP, for the `incpng` directive."""

from functools import lru_cache

from msxbench.assets import v9938
from msxbench.assets.tms9918 import KINDS as KINDS
from msxbench.assets.tms9918 import Picture
from msxbench.errors import MsxbenchError, did_you_mean, short_path
from msxbench.files import StrPath, read_file

MAX_FILE_SIZE = 16 * 1024 * 1024

_File = tuple[str, bytes]  # its name for messages, and what it holds


def convert(path: StrPath, kind: str, palette: StrPath | None = None) -> bytes:
    """The bytes of one kind of art for the picture at `path`.

    MSX2 art numbers its colours as the picture at `palette` does, if one is given.
    """
    kinds = [*KINDS, *v9938.KINDS, "screen8"]
    if kind.lower() not in kinds:
        hint = did_you_mean(kind, kinds) or f"; the kinds are {', '.join(kinds)}"
        raise MsxbenchError(f"unknown kind of art '{kind}'{hint}")
    if palette and kind.lower() not in v9938.KINDS:
        raise MsxbenchError(f"'{kind}' has fixed colours, so it takes no palette")
    return _converted(_read(path), kind.lower(), _read(palette) if palette else None)


def _read(path: StrPath) -> _File:
    return short_path(path), read_file(path, MAX_FILE_SIZE)


@lru_cache(maxsize=64)
def _converted(file: _File, kind: str, palette: _File | None) -> bytes:
    """Pictures take half of a game's build, and a hot reload seldom has a new one."""
    if kind in KINDS:
        return KINDS[kind](Picture(*file))
    if kind == "screen8":
        return v9938.screen8(Picture(*file))
    shared = v9938.PalettePicture(*palette) if palette else None
    return v9938.KINDS[kind](v9938.PalettePicture(*file, shared))
