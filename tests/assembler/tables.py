"""The tables of sources and what they give, in the `.txt` files below this folder.

A heading such as `[sjasm] Parts are placed by size` begins a test. In its brackets are a dialect,
any options of that, any `-DNAME=VALUE`, and after a `|` the name of one of `VIEWS`.

Each row is `SOURCE => OUTCOME`. In a source, `¦` divides lines, `«nop¦»3` is a repetition, and
`§NAME: TEXT` adds a file. An outcome has these parts, with `‖` between them:

- The view, unless the build fails. By default that is each file's bytes; `00*9` is nine zeros.
- Each message in full, after its line, column and length, as in `2:5+3 error: ...`.

Bytes are those of the dialect's own assembler. For tniASM they are from its manual, and for our own
dialect from ours. A row with `~>` for `=>` is one that the real assembler refuses in part, or that
a comment excepts; its bytes are worked out by hand.
"""

import re
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msxbench.assembler.dialects import dialect_named
from msxbench.assembler.output.build import build_of
from msxbench.assembler.output.usage import usage
from msxbench.assembler.passes.assembly import Assembly, Settings
from msxbench.assembler.passes.settling import run_passes
from msxbench.assembler.source.reading import Sources
from msxbench.errors import BUNDLED

FILES = {"data.bin": "\1\2\3\4", "part.asm": " ret"}  # beside every source


class Table(NamedTuple):
    name: str
    options: str
    rows: list


class CountedPass(Assembly):
    def __init__(self, dialect, settings, sources, previous):
        super().__init__(dialect, settings, sources, previous)
        self.number = previous.number + 1 if previous else 1


def tables_in(path):
    tables = []
    for line in path.read_text("utf-8").splitlines():
        if heading := re.fullmatch(r"\[([a-z][^]]*)\] ([A-Z`].*)", line):
            tables.append(Table(f"{path.stem}: {heading[2]}", heading[1], []))
        elif line and not line.startswith("# "):
            source, expected = re.split(" [=~]> ", line, maxsplit=1)
            tables[-1].rows.append((source, expected))
    return tables


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def files_of(source):
    """The main source comes first."""
    text = re.sub(r"«(.*?)»(\d+)", lambda match: match[1] * int(match[2]), source)
    main, *others = text.replace("¦", "\n").split("§")
    named = dict(other.split(": ", 1) for other in others)
    return {"main.asm": main + "\n", **named} if main or not named else named


def build(options, source):
    """In the current folder, which has `FILES` and an empty `main.asm`."""
    folder, words = Path.cwd(), options.partition("|")[0].split()
    defines = dict(word[2:].split("=") for word in words if re.fullmatch(r"-D\w+=.*", word))
    dialect = dialect_named(" ".join(word for word in words if not re.match(r"-D\w+=", word)))
    (main, text), *others = files_of(source).items()
    write_files(folder, dict(others))
    try:
        settings = Settings(folder / main, [BUNDLED], defines=defines)
        sources = Sources({folder / main: text})
        return build_of(run_passes(settings, dialect, sources, CountedPass))
    finally:
        for name, _ in others:
            (folder / name).unlink()


def hexadecimal(data):
    words = []
    for byte, run in groupby(data):
        count = len(list(run))
        words += [f"{byte:02x}*{count}"] if count > 8 else [f"{byte:02x}"] * count
    return " ".join(words)


def files_view(built):
    parts = []
    for image, data in built.outputs.items():
        shown = data.decode().replace("\n", "¦") if image.text else hexadecimal(data)
        if image.name:
            parts.append(f"{image.name}: {shown}".rstrip())
        elif data:
            parts.append(shown)
    return " ‖ ".join(parts)


def symbols_view(built):
    return " ".join(f"{name}={value:x}" for name, value in sorted(built.program.symbols.items()))


def labels_view(built):
    """Name=address@offset:line."""
    labels = built.program.labels
    return " ".join(f"{p.name}={p.address:x}@{p.offset:x}:{p.span.line}" for p in labels)


def map_view(built):
    """Line:kind address@offset+size."""
    return ", ".join(
        f"{p.span.line}:{p.kind} {p.address:x}@{p.offset:x}+{p.size}" for p in built.program.placed
    )


def usage_view(built):
    return ", ".join(f"{region.name} {used}/{region.size}" for region, used in usage(built))


VIEWS = {
    "": files_view,
    "symbols": symbols_view,
    "labels": labels_view,
    "map": map_view,
    "usage": usage_view,
    "size": lambda built: f"{len(built.program.data)} bytes",
    "passes": lambda built: f"{built.assembly.number} passes",
}


def place_of(span):
    name = Path(span.path).name
    line = f"{span.line}" if name == "main.asm" else f"{name}:{span.line}"
    return f"{line}:{span.column}+{span.length}" if span.column else line


def message_of(diagnostic):
    span = diagnostic.span
    words = [place_of(span)] if span else []
    words.append(f"{diagnostic.severity}: {diagnostic.message}")
    if diagnostic.name:
        words.append(f"[{diagnostic.name}]")
    while span and span.expansion:
        words.append(f"(in {span.expansion.what} at {place_of(span.expansion.used_at)})")
        span = span.expansion.used_at
    return " ".join([*words, *(f"({note})" for note in diagnostic.notes)])


def outcome(options, source):
    built = build(options, source)
    view = "" if built.has_failed else VIEWS[options.partition("|")[2].strip()](built)
    return " ‖ ".join(filter(None, [view, *map(message_of, built.diagnostics)])) or "nothing"
