"""Running a few lines of BASIC from a disk."""

import re
import struct

import pytest

from msxbench import MsxbenchError
from tests.runtime.dos.rig import with_disk


def bload(start, body, entry=0):
    return struct.pack("<BHHH", 0xFE, start, start + len(body) - 1, entry) + body


def loader(text, files=(), model="msx1"):
    """Text with no line number is line 10."""
    text = text if text.lstrip()[0].isdigit() else f"10 {text}"
    return with_disk({"AUTOEXEC.BAS": text.encode("latin-1"), **dict(files)}, model)


def finish(m):
    """Run until the loader has ended, and the BIOS has done what it asked last."""
    m.run_until(lambda m: progress(m)["file"] and m.system.basic.is_over, 200)
    m.run_until(lambda m: not progress(m)["calls"] and m.registers.pc in (0x38, 0x4601))
    return m


def run(text, files=(), model="msx1"):
    return finish(loader(text, files, model))


def progress(m):
    return m.system.basic.save()["progress"]


def values(m):
    """The variables, with no mark on those of the usual type."""
    return {name.replace("#", ""): value for name, value in progress(m)["variables"].items()}


def rows(m):
    """Of screen 1, without its margin."""
    names = m.vram[0x1800:0x1B00].decode("latin-1")
    left = (32 - m.memory["LINLEN"] + 1) // 2
    return [names[at + left : at + 32].rstrip() for at in range(0, 768, 32)]


def mistake(text, files=(), model="msx1"):
    """The message, after the number of its line."""
    with pytest.raises(MsxbenchError) as raised:
        run(text, files, model)
    return re.sub(r"^in line 10: ", "", raised.value.diagnostics[0].message)
