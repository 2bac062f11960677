"""The last `check` and the last profile of each program, in the user's cache folder.

An editor shows them beside the source. A line number is right only while the file's bytes have
the hash that is kept with it.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from msxbench.files import StrPath, cache_folder, digest, write_file
from msxbench.program import Program

if TYPE_CHECKING:  # an editor reads this, and has no need of the emulator
    from msxbench.analysis.checks import Finding
    from msxbench.analysis.profile.counting import Profile

VERSION = 1
T = TypeVar("T")


class KeptFinding(NamedTuple):
    """`line` counts from 1. It is right only while the file's bytes have the hash `sha1`."""

    path: str
    line: int
    sha1: str
    name: str
    severity: str  # "error" or "note"
    message: str
    notes: tuple[str, ...]


class KeptRoutine(NamedTuple):
    """`line` counts from 1. `own` and `inclusive` are shares of all the cycles of the frames."""

    path: str
    line: int
    sha1: str
    name: str
    own: float
    inclusive: float
    calls: int
    frames: int


def _root() -> Path:
    return cache_folder("checks")


def folder_of(program: Program) -> Path:
    """It goes by where the program is, so each result takes the place of the last."""
    origin = os.fsencode(program.files[0].resolve()) if program.files else program.data
    name = re.sub(r"[^\w.-]", "_", program.name, flags=re.ASCII)[:40]
    return _root() / f"{name}-{digest(origin)[:8]}"


def source_hashes(program: Program) -> dict[str, str]:
    """By full path. Take them before the run, during which the user may go on editing."""
    hashes = {}
    for path in program.files:
        with suppress(OSError):
            hashes[str(path.resolve())] = digest(path.read_bytes())
    return hashes


def keep_entries(
    program: Program, hashes: dict[str, str], kind: str, entries: Sequence[NamedTuple]
) -> None:
    """Each entry has the `path` of a source file."""
    folder = folder_of(program)
    folder.mkdir(parents=True, exist_ok=True)
    record = {"version": VERSION, "sources": hashes, kind: [entry._asdict() for entry in entries]}
    write_file(folder / f"{kind}.json", json.dumps(record).encode())


def last_entries(source: StrPath, kind: str, make: Callable[..., T]) -> list[T]:
    """Those for a source file, from the newest result of any program that has the file."""
    path = str(Path(source).resolve())
    for file, stamp in sorted(stamps().items(), key=lambda item: -item[1]):
        # A cache may be damaged or emptied at any time.
        with suppress(OSError, ValueError, KeyError, TypeError):
            record = _read(file, stamp) if file.stem == kind else None
            if record and record["version"] == VERSION and path in record["sources"]:
                return [make(**entry) for entry in record[kind] if entry["path"] == path]
    return []


@lru_cache(maxsize=512)  # an editor asks for each file of a program
def _read(file: Path, stamp: int) -> Any:
    return json.loads(file.read_bytes())


def stamps() -> dict[Path, int]:
    """When each result was written."""
    found = {}
    for file in _root().glob("*/*.json"):
        with suppress(OSError):
            found[file] = file.stat().st_mtime_ns
    return found


def keep_profile(profile: Profile, hashes: dict[str, str]) -> None:
    routines = []
    for routine in profile.routines.values():
        path = str(Path(routine.span.path).resolve()) if routine.span else ""
        if routine.span and path in hashes:
            place = path, routine.span.line, hashes[path]
            shares = routine.own / profile.cycles, routine.inclusive / profile.cycles
            routines.append(
                KeptRoutine(*place, routine.name, *shares, routine.calls, profile.frames)
            )
    keep_entries(profile.machine.program, hashes, "routines", routines)


def last_profile(source: StrPath) -> list[KeptRoutine]:
    """The routines of a source file in the newest profile of a program that has it."""
    return last_entries(source, "routines", KeptRoutine)


def keep_findings(
    program: Program,
    hashes: dict[str, str],
    findings: Sequence[Finding],
    advice: Callable[[Finding], Sequence[str]],
) -> None:
    kept = []
    for finding in findings:
        if finding.span:
            path, diagnostic = str(Path(finding.span.path).resolve()), finding.diagnostic
            place = path, finding.span.line, hashes.get(path, "")
            notes = (*diagnostic.notes, *advice(finding))
            one = KeptFinding(*place, finding.name, diagnostic.severity, finding.message, notes)
            kept.append(one)
    keep_entries(program, hashes, "findings", kept)


def last_findings(source: StrPath) -> list[KeptFinding]:
    """What the newest `check` of a program with this source file has found in that file."""
    found = last_entries(source, "findings", KeptFinding)
    return [one._replace(notes=tuple(one.notes)) for one in found]
