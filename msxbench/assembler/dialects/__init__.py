"""The dialects by name. Each is imported only when a build uses it."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msxbench.errors import UsageError

if TYPE_CHECKING:
    from msxbench.assembler.passes.assembly import Dialect

OURS = "msxbench"


class Registration(NamedTuple):
    """Where a dialect's class is, and the directives that no other dialect has.

    A source with one of those is read in this dialect. They are in lower case, with spaces between.
    Subtler marks, whose order matters, are in `project/guessing/marks.py`.
    """

    class_path: str  # from this package
    own_directives: str = ""  # that take operands
    own_lone_directives: str = ""  # that stand alone


DIALECTS = {
    OURS: Registration(
        "sjasmplus.ours.Msxbench", "cartridge incpng incobjects bload", "endram endpack"
    ),
    "sjasmplus": Registration("sjasmplus.language.Sjasmplus", "", "endlua"),
    "sjasm": Registration("sjasm.language.Sjasm"),
    "sdas": Registration("sdas.language.Sdas", ".ascii .asciz .optsdcc .blkb"),
    "tniasm": Registration("tniasm.Tniasm"),
    "glass": Registration("glass.Glass"),
    "pasmo": Registration("pasmo.Pasmo"),
    "zma": Registration("zma.language.Zma"),
    "asmsx": Registration("asmsx.language.Asmsx"),
    "z88dk": Registration("z88dk.language.Z88dk"),
    "gasm80": Registration("gasm80.Gasm80"),
}
NAMES = tuple(DIALECTS)
UNREAD = {"m80": "M80", "compass": "Compass"}


def is_link_file(path: Path) -> bool:
    """Whether it names the modules of an sdas program, in place of being a source."""
    return path.suffix.lower() in (".lk", ".lnk") or path.name.lower() == "makefile"


@cache
def dialect_named(text: str) -> Dialect:
    """A dialect from its name and any options of its assembler, such as "pasmo --nocase"."""
    name, *options = text.split() or [""]
    name = name.lower()
    if name in UNREAD:
        raise UsageError(f"msxbench does not read {UNREAD[name]} sources yet")
    if name not in DIALECTS:
        raise UsageError(f"unknown dialect '{name}'; there are {', '.join(NAMES)}")
    module, _, class_name = DIALECTS[name].class_path.rpartition(".")
    kind: type[Dialect] = getattr(import_module(f"{__name__}.{module}"), class_name)
    return kind(options)
