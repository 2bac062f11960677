"""A command's files and report: losing neither to a bad path or to a reader that leaves early."""

import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msxbench.errors import MsxbenchError, UsageError
from msxbench.files import Pipe, require_writable

_PNG_OPTIONS = ("--screenshot", "--picture", "--paths")


def check_outputs(outputs: Mapping[str, str | None], inputs: Iterable[str | Path | None]) -> None:
    """Find out before a long run, not after it, that the file of an option cannot be written."""
    taken = {Path(path).resolve(): "an input" for path in inputs if path}
    for option, text in outputs.items():
        if text is None:
            continue
        path = Path(os.path.realpath(text))
        if path.is_dir():
            raise UsageError(f"{option} needs the name of a file; '{text}' is a folder")
        if Path(text).exists() and not Path(text).is_file():
            continue  # such as the null device
        for other, what in taken.items():
            is_same_name = str(path).casefold() == str(other).casefold()
            if is_same_name or (path.exists() and other.exists() and path.samefile(other)):
                raise UsageError(f"{option} would overwrite {text}, which is {what}")
        taken[path] = f"also given to {option}"
        if option in _PNG_OPTIONS and path.suffix.lower() not in ("", ".png"):
            raise UsageError(f"{option} writes a PNG file, so it cannot be called {text}")
        require_writable(text)


def prepare_streams() -> None:
    """If nobody reads on, as after `head`, a command has the same files and exit status."""
    for name in "stdout", "stderr":
        stream = getattr(sys, name)
        if stream is None:  # it is closed, or this is pythonw
            stream = io.TextIOWrapper(io.BufferedWriter(Pipe(os.devnull, "wb")))
        elif stream is getattr(sys, f"__{name}__") and not stream.isatty():
            stream.flush()
            pipe = io.BufferedWriter(Pipe(stream.fileno(), "wb", closefd=False))
            is_prompt = stream.line_buffering or stream.write_through
            stream = io.TextIOWrapper(pipe, stream.encoding, line_buffering=is_prompt)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # sources come in any encoding
        setattr(sys, name, stream)


@contextmanager
def warning_if_not_kept(what: str) -> Iterator[None]:
    """What a command keeps for an editor is not worth its failure."""
    try:
        yield
    except (OSError, MsxbenchError) as error:
        print(f"msxbench: warning: {what} not kept: {error}", file=sys.stderr)


def show(text: str) -> None:
    """Print a part of a report at once, as the next may take long."""
    print(text, flush=True)
