"""Helpers for tests that lay out files, and for those that go through a table."""

import os
from pathlib import Path

import pytest

from msxbench import MsxbenchError

HEAD = '  org 4000h\n  db "AB"\n  dw start\n  ds 12\nstart:\n'
HEAD_BYTES = b"AB\x10\x40" + bytes(12)
PLAIN = HEAD + "  ret\n"
ROM = (HEAD_BYTES + b"\x18\xfe").ljust(0x2000, b"\0")


def write(files, time=None):
    """Text or bytes by their paths from the current folder. `time` is that of their last change."""
    for name, content in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if time is not None:
            os.utime(path, (time, time))


def short(path):
    """A path from the current folder."""
    return path and Path(os.path.relpath(path)).as_posix()


def refusal(function, *arguments, **options):
    with pytest.raises(MsxbenchError) as caught:
        function(*arguments, **options)
    return str(caught.value)


def outcome(function, *arguments, **options):
    """The result, or else the message of the error."""
    try:
        return function(*arguments, **options)
    except MsxbenchError as error:
        return str(error)


def check(function, table):
    """Each key, which is the argument or a tuple of them, gives its value."""
    for key, expected in table.items():
        found = outcome(function, *key) if isinstance(key, tuple) else outcome(function, key)
        assert found == expected, f"{key!r} gives {found!r}, not {expected!r}"
