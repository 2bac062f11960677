"""What is made out of a binary that has no source: its banks and its origin."""

import pytest

from msxbench.analysis.disassembling import source_of
from msxbench.program import Label, Program


@pytest.mark.parametrize(
    ("program", "origin"),
    [
        (Program(b"\xc9", name="A.COM"), "$0100"),
        (Program(b"\xc9", name="a.bin"), "$0000"),
        (Program(b"\xfe\xff\xff\xff\xff\xff\xff\xc9"), "$FFFF"),  # a BLOAD file that just fits
        (Program(b"AB\x10\x80" + bytes(12) + b"\xc9"), "$8000"),
    ],
)
def test_the_origin_of_a_binary(program, origin):
    source = source_of(program)
    assert f"org {origin}" in source and " ret" in source


@pytest.mark.parametrize(
    ("start", "labels", "window"),
    [
        (b"", [], "$8000"),
        (b"\xc3\x00\x60\xc3\x00\xa0\xca\x34\xb2", [], "$A000"),
        (b"\xc3\x00\xa0", [Label("here", 0x6003, 0x2003)], "$6000"),
    ],
)
def test_a_bank_runs_where_its_labels_or_most_of_its_jumps_are(start, labels, window):
    data = b"AB\x10\x40".ljust(0x2000, b"\xc9") + start.ljust(16, b"\0")
    assert f"org {window}" in source_of(Program(data, labels=labels), "ascii8")
