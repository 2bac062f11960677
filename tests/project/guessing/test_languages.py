"""A file that is not assembly gets one error, which names its language."""

from pathlib import Path

import pytest

from msxbench import BuildError
from msxbench.assembler.source.reading import Sources
from msxbench.project.guessing.languages import refuse_other_language
from tests.project.guessing.guessed import shown

BASIC = "1:0+0 this is a BASIC program, not assembly; msxbench has no BASIC"
OTHER = (
    "1:0+0 this is a {} program, not assembly; "
    "build it with its own compiler, and give msxbench the ROM"
)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        *[("a.asm", b"\xff\0" + bytes([page]), BASIC) for page in (0x80, 0x81, 0xC0)],
        ("a.asm", b"\xff\0\x82", ""),
        ("a.asm", b"\xff\1\x80", ""),
        ("a.asm", b"\xfe\0\x80", ""),
        ("a.asm", b"\xff\0", ""),
        ("a.asm", b"", ""),
        ("a.asm", b"\xef\xbb\xbf10 CLS\na\n\nb", BASIC),
        ("a.asm", b"10 CLS\na\nb\nc", ""),
        ("a.asm", b"10 CLS\n20 CLS\na\nb\nc\nd", BASIC),
        ("a.asm", b"10 ld a,1\n20 call gone", ""),
        ("a.asm", b"\n" * 19_994 + b"10 CLS", BASIC),
        ("a.asm", b"\n" * 19_995 + b"10 CLS", ""),
        ("a.asm", b"void f() {", OTHER.format("C")),
        ("a.asm", b'\n#include "msx.h"', OTHER.format("C")),
        ("a.asm", b"void f() {\n ld a,1", ""),
        ("a.PAS", b"begin", OTHER.format("Pascal")),
        ("a.bas", b"cls", BASIC),
    ],
    ids=lambda value: repr(value[-12:]),
)
def test_the_language_of_a_file(name, data, expected):
    sources, message = Sources(), ""
    sources.contents[Path(name)] = data
    try:
        refuse_other_language(Path(name), sources)
    except BuildError as error:
        message = shown(error)
    assert message == expected


def test_a_missing_file_is_left_to_the_build():
    assert refuse_other_language(Path("gone.c"), Sources()) is None
