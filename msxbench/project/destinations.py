"""Where a build may write. A project may come from anyone, so its names are not trusted."""

import os
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from msxbench.assembler import limits
from msxbench.errors import MsxbenchError, short_path
from msxbench.files import digest, read_file, require_writable, write_file
from msxbench.project import records
from msxbench.project.project_file import SOURCE_SUFFIXES

_PROGRAM_SUFFIXES = (".rom", ".bin", ".com", ".mx1", ".mx2")
_TEXT_OUTPUTS = {
    ".hex": rb"(:[0-9A-Fa-f]+\s+)*:[0-9A-Fa-f]+\s*",
    ".ihx": rb"(:[0-9A-Fa-f]+\s+)*:[0-9A-Fa-f]+\s*",
    ".exp": rb"(\S+: EQU 0x[0-9A-F]+\s+)*",
}
# Files that people make by hand, and that are much like any other of their kind.
_PICTURE_SUFFIXES = (".png", ".gif", ".bmp", ".pcx", ".jpg")
_STORE_SUFFIXES = (".dsk", ".sav", ".sram", ".state", ".zip")
_HANDMADE_SUFFIXES = (*SOURCE_SUFFIXES, *_PICTURE_SUFFIXES, *_STORE_SUFFIXES, ".txt", ".md", ".wav")
_FOREIGN_STARTS = (b"#!/", b"\x89PNG", b"GIF8", b"PK\3\4", b"\x7fELF")
_CONTROL_CODE = rb"[\x00-\x08\x0e-\x19\x1c-\x1f\xff]"
_VERSION_CONTROL = (".git", "git~1", ".hg", ".svn")  # the second is Windows's short name
_LONGEST_NAME = 255  # bytes


class Output(NamedTuple):
    """A file to write. `named_by` is an option, or else who chose the name, as in "the source"."""

    path: Path
    data: bytes
    named_by: str
    folders: Sequence[Path] = ()  # in one of which it must lie, unless an option named it

    @property
    def is_users_choice(self) -> bool:
        return self.named_by.startswith("-")


def project_top(folder: Path) -> Path:
    """The git repository that a folder is in, or else the folder. A home folder does not count."""
    for above in (folder, *folder.parents):
        if (above / ".git").exists():
            return folder if above == Path.home().resolve() else above
    return folder


def name_key(path: Path) -> str:
    """Equal for two paths that are one file on any system, as Windows and macOS ignore case."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()


def check_output(output: Output, inputs: Collection[Path], read_by_others: bool = False) -> None:
    """The one rule for every file of a build. `inputs` are the files that this build has read."""
    path = output.path
    if not output.is_users_choice:
        reason = _fault_of_name(output)
        if reason:
            raise _refusal(output, f"{reason}; change that name, or give one with -o")
    if _is_among(path, inputs):
        raise MsxbenchError(
            f"{short_path(path)} is an input of this build, so nothing is written; "
            "give the output another name"
        )
    if output.is_users_choice:
        require_writable(path)
        return
    path = Path(os.path.normpath(path))
    if path.exists() and not _is_earlier_output(path, output.data, read_by_others):
        raise _refusal(
            output,
            "a file that does not look like the output of a build; "
            "change that name, give one with -o, or delete the file if it is an old output",
        )
    require_writable(path, makes_folders=True)


def check_distinct(outputs: Sequence[Output]) -> None:
    """No two outputs have one name, and none has the name of another's folder."""
    taken: dict[Path, Output] = {}
    for output in outputs:
        if output.path.exists() and not output.path.is_file():
            continue  # such as the null device
        other = taken.setdefault(Path(name_key(output.path)), output)
        if other is not output:
            names = dict.fromkeys(short_path(each.path) for each in (other, output))
            raise MsxbenchError(
                f"two outputs are both named {' or '.join(names)}, so nothing is written; "
                "give each a name of its own, which differs in more than letter case"
            )
    for key in taken:
        for folder in key.parents:
            if folder in taken:
                name = short_path(taken[folder].path)
                raise MsxbenchError(f"{name} is named both as an output and as the folder of one")


def write_output(output: Output) -> None:
    """Write a checked file. It takes the old one's name, so a hard link keeps its content."""
    if output.is_users_choice:
        write_file(output.path, output.data)
        return
    path = Path(os.path.normpath(output.path))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, output.data)
    if not _has_form_of_output(path, output.data):
        remember(output)


def remember(output: Output) -> None:
    """Let a later build know that this file is an output, where its name would not be enough."""
    records.record(Path(os.path.normpath(output.path)), digest(output.data))


def _refusal(output: Output, reason: str) -> MsxbenchError:
    name = os.path.normpath(output.path)
    shown = short_path(Path(name)) if name.isprintable() else repr(output.path.name)
    return MsxbenchError(f"{output.named_by} names the output {shown}, which is {reason}")


def _fault_of_name(output: Output) -> str | None:
    written = output.path
    if "\0" in str(written) or any(len(os.fsencode(p)) > _LONGEST_NAME for p in written.parts):
        return "no name that a file can have"
    path = Path(os.path.normpath(written))
    inside = [path.relative_to(folder) for folder in output.folders if path.is_relative_to(folder)]
    if not inside or any(":" in part for part in inside[0].parts):  # as in C:\GAME.ROM
        return "outside the project"
    for step in (written, *written.parents, path, *path.parents):
        if step.is_symlink():
            return f"reached through the link {step.name}"
    if any(part.lower().rstrip(". ") in _VERSION_CONTROL for part in path.parts):
        return "among the files of version control"
    is_hidden = all(any(part.startswith(".") for part in way.parts) for way in inside)
    may_be_hidden = output.named_by != "the source" and _has_form_of_output(path, output.data)
    if is_hidden and not may_be_hidden:
        return "hidden"
    if path.exists() and not path.is_file():
        return "a folder" if path.is_dir() else "no ordinary file"
    return None


def _is_among(path: Path, files: Collection[Path]) -> bool:
    name = Path(name_key(path)).name
    if any(file.name.casefold() == name and name_key(file) == name_key(path) for file in files):
        return True
    return path.is_file() and any(file.exists() and path.samefile(file) for file in files)


def _has_form_of_output(path: Path, data: bytes) -> bool:
    suffix = path.suffix.lower()
    if suffix in _TEXT_OUTPUTS:
        return re.fullmatch(_TEXT_OUTPUTS[suffix], data) is not None
    is_prose = b" " in data and data.count(b"\n") > 1 and not re.search(_CONTROL_CODE, data)
    return suffix in _PROGRAM_SUFFIXES and not is_prose and not data.startswith(_FOREIGN_STARTS)


def _is_earlier_output(path: Path, new: bytes, read_by_others: bool) -> bool:
    """Another assembler leaves no record, so its outputs are known by their name and content.

    A name is not enough for a file that another target reads: its data may be called .bin too.
    """
    if path.stat().st_size > 2 * limits.EMITTED_BYTES:
        return False
    old = read_file(path, 2 * limits.EMITTED_BYTES)
    if old == new or records.fact_about(path) == digest(old):
        return True
    if read_by_others:
        return _is_mostly_in(old, new)
    if _has_form_of_output(path, old):
        return True
    if path.suffix.lower() in _HANDMADE_SUFFIXES or old.startswith(_FOREIGN_STARTS):
        return False
    if not re.search(_CONTROL_CODE, old):  # it is text
        return False
    return len(old) == len(new) or old[:2] == new[:2] == b"AB" or _is_mostly_in(old, new)


def _is_mostly_in(old: bytes, new: bytes) -> bool:
    """An edit moves code and changes addresses, but leaves most short runs of bytes as they are."""
    step = 1 + len(old) // 500
    runs = {old[at : at + 3] for at in range(0, len(old) - 2, step)}
    return sum(run in new for run in runs) * 2 > len(runs)
