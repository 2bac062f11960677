"""The one exception family, and diagnostics that point into source."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).resolve().parent
# The bundled assembly: inside the package once it is installed, and beside it in a checkout.
BUNDLED = _PACKAGE / "asm" if (_PACKAGE / "asm").is_dir() else _PACKAGE.parent / "asm"


def short_path(path: str | PathLike[str]) -> str:
    """A path for a message: from the current folder, if it is inside that.

    A bundled file is shown as `lib/vram.asm`, `bios/vdp.asm` or `games/shooter/main.asm`, wherever
    msxbench is installed. So this is for people to read: what opens files needs the path itself.
    """
    path = Path(path)
    try:
        here = Path.cwd()
    except OSError:
        here = None
    if here and here.is_relative_to(BUNDLED) and path.is_relative_to(here):
        return str(path.relative_to(here))
    if path.is_relative_to(BUNDLED):
        return path.relative_to(BUNDLED).as_posix()
    if here and path.is_relative_to(here):
        return str(path.relative_to(here))
    return str(path)


@lru_cache(maxsize=1024)  # the checks ask at every access
def is_library(path: str | PathLike[str]) -> bool:
    """Whether a file is of the bundled library or the BIOS, and so not the user's to change.

    A bundled game is the user's program while they run it.
    """
    return any(Path(path).is_relative_to(BUNDLED / folder) for folder in ("lib", "bios"))


def is_c_source(path: str | PathLike[str]) -> bool:
    return str(path).lower().endswith((".c", ".h"))


class Span(NamedTuple):
    """A place in a source file. Lines and columns count from 1; column 0 is the whole line."""

    path: str
    line: int
    text: str = ""
    column: int = 0
    length: int = 0
    expansion: "Expansion | None" = None

    @property
    def printable(self) -> str:
        """The text, with a question mark for each byte that is not UTF-8."""
        return self.text.encode(errors="replace").decode()

    @property
    def expansions(self) -> list["Expansion"]:
        """All that brought the line into the program, innermost first."""
        found, expansion = [], self.expansion
        while expansion:
            found.append(expansion)
            expansion = expansion.used_at.expansion
        return found

    def __str__(self) -> str:
        return f"{short_path(self.path)}:{self.line}"


def brief(span: Span | None) -> str:
    """Such as "enemy.asm:41", for a column that has no room for folders."""
    return f"{Path(span.path).name}:{span.line}" if span else ""


class Expansion(NamedTuple):
    """What brought a line into the program, such as "macro 'lookup'", and where that was used."""

    what: str
    used_at: Span


class Diagnostic(NamedTuple):
    """One message. `name` is what a project switches it by; `notes` are indented below it."""

    message: str
    span: Span | None = None
    severity: str = "error"
    name: str = ""
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        span = self.span
        head = f"{self.severity}: {self.message}" + (f" [{self.name}]" if self.name else "")
        notes = [f"  {note}" for note in self.notes]
        if span is None:
            return "\n".join([head, *notes])
        lines = [f"{span}:{span.column}: {head}" if span.column else f"{span}: {head}"]
        if span.text:
            lines.append(span.printable.expandtabs())
            if span.column:
                indent = len(span.text[: span.column - 1].expandtabs())
                lines.append(" " * indent + "^" * max(span.length, 1))
        lines += [f"  in {what}, used at {used_at}" for what, used_at in span.expansions]
        return "\n".join(lines + notes)


class MsxbenchError(Exception):
    """Anything that a user can put right. The command line prints it and exits with 1."""


class DiagnosticError(MsxbenchError):
    """An error whose text is complete diagnostics, each with its own place and severity."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class BuildError(DiagnosticError):
    """A source does not assemble. `diagnostics` has each message with its file and line."""


class RunError(DiagnosticError):
    """A program did not do what was asked of it, such as return or reach a symbol."""


class ContractError(RunError):
    """A routine did what its header does not allow, or unbalanced the stack."""


class Unsupported(MsxbenchError):
    """The program needs something that is not emulated; the message names it."""


class UnsupportedAt(Unsupported, DiagnosticError):
    """The same, where the line of the program that needs it is known."""


class MachineWarning(UserWarning):
    """The program runs on, but uses something that is not there, such as FM sound."""


class UsageError(MsxbenchError, ValueError):
    """A wrong argument. The command line exits with 2."""


class UnknownName(UsageError, KeyError):
    """A symbol, key or register that does not exist."""

    def __init__(self, kind: str, name: str, known: Iterable[str] = ()) -> None:
        super().__init__(kind, name)
        self.hint = did_you_mean(name, known)

    def __str__(self) -> str:
        return f"unknown {self.args[0]} '{self.args[1]}'{self.hint}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of a message that suggests the nearest known name, or nothing."""
    from difflib import get_close_matches

    spellings = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower(), spellings, n=1)
    return f"; did you mean '{spellings[close[0]]}'?" if close else ""


def counted(count: int, noun: str) -> str:
    """As in "1 byte" and "2,048 bytes"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
