"""Guessing at sources that are only in an editor. In the tables, ¦ divides lines."""

from pathlib import Path

from msxbench.assembler.dialects import dialect_named
from msxbench.assembler.passes.assembly import Settings
from msxbench.assembler.passes.settling import run_passes
from msxbench.assembler.source.reading import Sources

MAIN = Path("main.asm")


def given(source, main=MAIN, **settings):
    """The settings and the sources of a build."""
    return Settings(main, **settings), Sources({main: source.replace("¦", "\n") + "\n"})


def last_pass(source, dialect="msxbench", **settings):
    settings, sources = given(source, **settings)
    return run_passes(settings, dialect_named(dialect), sources)


def check_rows(table, outcome):
    """Each row is `SOURCE => OUTCOME`."""
    rows = [line.rpartition(" =>") for line in table.splitlines() if line]
    for source, _, expected in rows:
        found = outcome(source)
        assert found == expected.strip(), f"{source} => {found}"


def shown(error):
    """A `BuildError` with the place of its message, and its notes."""
    (diagnostic,) = error.diagnostics
    span = diagnostic.span
    place = f"{span.line}:{span.column}+{span.length}" if span else "nowhere"
    return " ‖ ".join([f"{place} {diagnostic.message}", *diagnostic.notes])
