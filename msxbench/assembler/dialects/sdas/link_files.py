"""Link files: their options, and the sources of the modules that they name."""

import re
from pathlib import Path

from msxbench.assembler.dialects.sdas.linker import Link, assemble_module
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Fatal, quoted
from msxbench.assembler.syntax.statements import Block, Body, Frame

# An option's value ends at a space, unless there is an operator beside that.
_VALUE = r"\S+(?:(?<=[-+*/|&(])\s+\S+|\s+(?:[+*|&)]|[-/](?![a-zA-Z]))\S*)*"
_LINK_WORDS = re.compile(rf"(-[bgBG][^=]+=\s*{_VALUE}|-[klKL]\s*\S+)|([^\s,]+)")
_SOURCE_SUFFIXES = (".s", ".asm", ".as", ".z80")


def run_link_file(asm: Assembly, path: Path) -> None:
    lines = asm.sources.text(path).split("\n")
    statements = [asm.dialect.statements[""]] * len(lines)
    frame = Frame(Block(Body(path, lines, statements, range(1, len(lines) + 1)), 0, len(lines), {}))
    names = []
    commands = [(index, line.partition(";")[0].strip()) for index, line in enumerate(lines)]
    if asm.settings.link_command:
        commands = [asm.settings.link_command]
    for index, line in commands:
        asm.where = (0, frame, index, statements[index])
        if line.lower() == "-e":
            break
        for option, name in _LINK_WORDS.findall(line):
            if option:
                set_option(asm, option)
            elif name[0] != "-":
                names.append((name, asm.where))
    if len(names) > 1 and _is_only_output(asm, [name for name, _ in names], path):
        del names[0]
    if not names:
        raise Fatal(f"{path.name} names no module to link")
    for name, where in names:
        asm.where = where
        assemble_module(asm, _source_of(asm, name, path))


def _is_only_output(asm: Assembly, names: list[str], link_file: Path) -> bool:
    """The first name is the output's. Older linkers link it too, so a module there counts."""
    first, *others = map(_stem, names)
    is_module = names[0].lower().endswith((".rel", ".o")) or _beside(asm, first, link_file)
    return first.name in [other.name for other in others] or not is_module


def _stem(name: str) -> Path:
    path = Path(name.replace("\\", "/"))
    return path.with_suffix("") if path.suffix.lower() in (".rel", ".o") else path


def _beside(asm: Assembly, stem: Path, link_file: Path) -> Path | None:
    names = (base + suffix for base in (str(stem), stem.name) for suffix in _SOURCE_SUFFIXES)
    found = (asm.sources.find(name, link_file.parent, *asm.folders) for name in names)
    return next(filter(None, found), None)


def set_option(asm: Assembly, line: str) -> None:
    """One of the linker's -b, -g, -k and -l."""
    name, _, text = (part.strip() for part in line[2:].partition("="))
    letter, link = line[1].lower(), asm.state(Link)
    if letter == "b":
        link.bases[name.upper()] = asm.now(text), asm.where
    elif letter == "g":
        asm.define(name, asm.value(text))
    elif letter == "l":
        link.libraries.append(name)


def _source_of(asm: Assembly, name: str, link_file: Path) -> Path:
    """Beside the object file; else in an include folder, or in one folder near the link file."""
    stem = _stem(name)
    if path := _beside(asm, stem, link_file):
        return path
    folders = [top / each for top in link_file.parents[:2] for each in ("src", "source", "sources")]
    names = [stem.name + suffix for suffix in _SOURCE_SUFFIXES]
    found = {path for each in names for at in folders if (path := asm.sources.find(each, at))}
    if len(found) == 1:
        return found.pop()
    problem = f"there are {len(found)} sources" if found else "there is no source"
    raise Fatal(f"{problem} for {quoted(name)}; put it beside it, or name its folder with -I", name)
