"""Renaming. It is complete or it is refused: the edited source must build to the same bytes."""

import re
from collections.abc import Iterator
from pathlib import Path

from msxbench.errors import UsageError, short_path
from msxbench.files import BUNDLED
from msxbench.lsp.names.index import Index, Name, Place
from msxbench.lsp.names.words import MARKS, bare
from msxbench.lsp.programs import Analysis, OpenProgram, Texts, projects_of
from msxbench.project.belonging import repository_folders
from msxbench.project.discovery.tree import Tree
from msxbench.project.project_file import SOURCE_SUFFIXES

Places = dict[Place, Index]  # each with the index whose lines it counts in
_NAME = re.compile(r"[^\W\d][\w.?@]*")


def _at(place: Place) -> str:
    return f"{short_path(place.path)}:{place.line + 1}"


def check_can_rename(analysis: Analysis, name: Name) -> None:
    is_bundled_game = analysis.asm.settings.source.is_relative_to(BUNDLED)
    for place in *name.definitions, *name.uses:
        if place.path.is_relative_to(BUNDLED) and not is_bundled_game:
            raise UsageError(f"'{name.text}' belongs to msxbench's library, at {_at(place)}")
        written = analysis.index.lines[place.path][place.line][place.column :][: place.length]
        if written.lower() != name.text.lower():
            raise UsageError(
                f"'{name.text}' is put together or spelt in another way at {_at(place)}"
            )
    if name.text[0].isdigit() and not name.marks:
        raise UsageError("a numbered label has no name to change")


def rename(analysis: Analysis, name: Name, new: str, texts: Texts) -> tuple[str, Places]:
    """The text to put in, and where."""
    check_can_rename(analysis, name)
    new = new.removeprefix(name.marks)
    dialect = analysis.asm.first_dialect
    if not _NAME.fullmatch(f"_{new}" if name.marks else new) or not new or new != bare(new):
        raise UsageError(f"'{new}' cannot be a name")
    is_reserved = new.lower() in {*dialect.registers, *dialect.mnemonics}
    if is_reserved and not name.marks and name.kind != "field":
        raise UsageError(f"'{new}' is the name of a register or an instruction")
    sharing = [(analysis, name), *_other_programs(analysis, name, texts)]
    places: Places = {}
    for each, its_name in sharing:
        check_can_rename(each, its_name)
        _check_all_is_seen(each.index, its_name)
        places |= dict.fromkeys([*its_name.definitions, *its_name.uses], each.index)
    edited = {**texts, **_edited(places, new)}
    for each, _ in sharing:
        _check_same(each, Analysis(each.settings, edited), new)
    return new, places


def _check_all_is_seen(index: Index, name: Name) -> None:
    for place, word in index.unresolved:
        if name.text in re.split(f"[{MARKS}:]", word):
            message = f"cannot tell whether '{word}' at {_at(place)} means '{name.text}'"
            raise UsageError(f"{message}, since that line is not assembled")


def _other_programs(
    analysis: Analysis, name: Name, texts: Texts
) -> Iterator[tuple[Analysis, Name]]:
    """Those that include the definition too, as the ROMs of one repository often do."""
    if name.kind == "parameter":
        return
    source = analysis.asm.settings.source
    top = (repository_folders(source) or [analysis.settings.project.folder])[-1]
    mention = re.compile(rf"(?i)(?<!\w){re.escape(name.text)}(?!\w)")
    known = set(analysis.index.lines)
    tree = Tree(top)
    for path in map(Path.resolve, tree.with_suffix(*SOURCE_SUFFIXES)):
        if path in known or not mention.search(texts.get(path) or tree.text(path)):
            continue
        for project in projects_of(path):
            other = OpenProgram(project, texts).analysis
            if not other:
                continue
            known |= other.index.lines.keys()
            found = other.index.occurrences.get(name.place[:2], ())
            if same := next((each.name for each in found if each.place == name.place), None):
                yield other, same
    if not tree.is_whole:
        raise UsageError(f"{short_path(top)} has too many files to look for other uses in")


def _edited(places: Places, new: str) -> dict[Path, str]:
    files: dict[Path, list[str]] = {}
    for place in sorted(places, reverse=True):
        path, line, column, length = place
        if path not in files:
            files[path] = list(places[place].lines[path])
        text = files[path][line]
        files[path][line] = text[:column] + new + text[column + length :]
    return {path: "\n".join(lines) for path, lines in files.items()}


def _meanings(index: Index) -> dict[tuple[Path, int], list[tuple[Path, int]]]:
    """For each line, the lines that define the names in it."""
    return {
        line: sorted(each.name.place[:2] for each in occurrences)
        for line, occurrences in index.occurrences.items()
    }


def _check_same(before: Analysis, after: Analysis, new: str) -> None:
    def faults(analysis: Analysis) -> dict[tuple[str, int] | None, str]:
        return {
            each.span[:2] if each.span else None: each.message
            for each in analysis.build.diagnostics
            if each.severity == "error" or each.name == "redefined"
        }

    old_faults = faults(before)
    for line, message in faults(after).items():
        if line not in old_faults:
            place = f" at {short_path(line[0])}:{line[1]}" if line else ""
            raise UsageError(f"'{new}' would give an error{place}: {message}")
    old, changed = _meanings(before.index), _meanings(after.index)
    for path, number in sorted(old.keys() | changed.keys()):
        if old.get((path, number)) != changed.get((path, number)):
            raise UsageError(f"'{new}' would change what {short_path(path)}:{number + 1} means")
    if before.asm.emitter.stream != after.asm.emitter.stream:
        raise UsageError(f"with '{new}' the program would have other bytes")
