"""The bundled games as each release built them, for the states and replays that it wrote.

`tools/keep_release.py` writes one archive for each release.
"""

import lzma
from functools import cache
from typing import Any

from msxbench.files import BUNDLED
from msxbench.runtime.stored.carried import from_json

FOLDER = BUNDLED / "released"
Packed = dict[str, Any]


def released_game(sha1: object) -> tuple[Packed | None, Packed]:
    """The build with these bytes, from the first release that had it; and that release's BIOSes."""
    for archive in _archives():
        if sha1 in archive["games"]:
            return archive["games"][sha1], archive["bioses"]
    return None, {}


def first_library() -> dict[str, bytes]:
    """The files in `lib/` of the first release, by name."""
    return dict(_archives()[0]["library"])


@cache
def _archives() -> list[Packed]:
    archives = [from_json(lzma.decompress(path.read_bytes())) for path in FOLDER.glob("*.json.xz")]
    return sorted(archives, key=lambda archive: archive["release"])
