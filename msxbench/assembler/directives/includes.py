"""Which file an `include` or `incbin` means.

Each dialect lists the places that its assembler searches. One of them may be the folder from which
that was run, which we often do not know. Then each likely folder is tried, and they must agree.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msxbench.assembler import limits
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Fatal, quoted
from msxbench.errors import short_path
from msxbench.files import BUNDLED

_NAME_THE_RUN_FOLDER = (
    "that depends on the folder from which the assembler is run; "
    'name it in msxbench.toml, as in run_from = ".", or build a lone source from its own folder'
)
_NAME_ITS_FOLDER = "name the right one's folder with -I"
_MEND_THE_CASE = "write the name in the letter case of the right one, or rename the other"


class AddedFolders(list[str]):
    """Those that the source adds to the search, the latest first, as named from the run folder."""


class _Links(dict[Path, Path]):
    """For a file that was included through a link, the link's folder: assemblers look there."""


def find_as_assembler(asm: Assembly, name: str, *, folders_first: bool = False) -> Path | None:
    """The file that the dialect's own assembler would open."""
    asm.spend(limits.STEPS_TO_READ)
    found = [
        _first(asm, name, _search_order(asm, run_folder, folders_first))
        for run_folder in _run_folders(asm)
    ]
    return _only(asm, name, filter(None, found), _NAME_THE_RUN_FOLDER)


def find_file(asm: Assembly, name: str, *, folders_first: bool = False) -> Path | None:
    """That file, or else one nearby, whose folder the assembler must have been given with -I."""
    if path := find_as_assembler(asm, name, folders_first=folders_first):
        return path
    near = [_being_read(asm).parent, asm.frame.body.path.parent, *_run_folders(asm)]
    further = [folder for folder in asm.folders if folder != BUNDLED]
    added = [folder / part for part in asm.state(AddedFolders) for folder in further]
    for folders in near, [*added, *further], [BUNDLED]:
        found = [_first(asm, name, [folder]) for folder in folders]
        if path := _only(asm, name, filter(None, found), _NAME_ITS_FOLDER):
            return path
    return None


def _run_folders(asm: Assembly) -> Sequence[Path]:
    return asm.settings.run_folders or [asm.settings.source.parent]


def _being_read(asm: Assembly) -> Path:
    return asm.files[-1] if asm.files else asm.settings.source


def _search_order(asm: Assembly, run_folder: Path, folders_first: bool) -> list[Path]:
    links, reading, written = asm.state(_Links), _being_read(asm), asm.frame.body.path
    places = {
        "reading": [links.get(reading, reading.parent)],
        "written": [links.get(written, written.parent)],
        "added": [run_folder / part for part in asm.state(AddedFolders)],
        "named": asm.folders[: asm.settings.named_folders],
        "main": [asm.settings.source.parent],
        "run": [run_folder],
    }
    order = asm.dialect.include_order
    if folders_first:
        order = sorted(order, key=lambda place: place in ("reading", "written"))
    return [folder for place in order for folder in places[place]]


def _first(asm: Assembly, name: str, folders: Iterable[Path]) -> Path | None:
    """Windows takes the first name in any letter case, and Linux the first exact one."""
    finder = asm.sources.finder
    found: list[Path] = []
    for folder in folders:
        files = finder.files(name, folder)
        if files and finder.is_exact(name, folder):
            found += files
            asm.state(_Links).pop(files[0], None)
            if link_folder := finder.link_folder(name, folder):
                asm.state(_Links)[files[0]] = link_folder
            break
        found = found or list(files)
    return _only(asm, name, found, _MEND_THE_CASE)


def _only(asm: Assembly, name: str, paths: Iterable[Path], advice: str) -> Path | None:
    """The first of the files, provided that all have the same bytes."""
    distinct = list(dict.fromkeys(paths))
    for other in distinct[1:]:
        if asm.sources.data(other) != asm.sources.data(distinct[0]):
            both = f"{short_path(distinct[0])} or {short_path(other)}"
            raise Fatal(f"{quoted(name)} may be {both}, which differ; {advice}", name)
    return distinct[0] if distinct else None
