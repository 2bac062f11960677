"""Where the parts of a file are taken to run."""

from types import SimpleNamespace

import pytest

from msxbench.analysis.disassembling import _stretches, _window
from msxbench.assembler.output.disassembly import Stretch


def program(data, name="a.bin", mapper=None):
    return SimpleNamespace(data=data, name=name, mapper=mapper, placed=[], labels=[])


@pytest.mark.parametrize(
    ("name", "given", "origin"), [("a.bin", None, 0), ("A.COM", None, 256), ("a.com", 65534, 65534)]
)
def test_plain_code_runs_from_its_origin(name, given, origin):
    assert _stretches(program(b"\0\xc9", name), None, given) == [Stretch(0, 2, origin, [origin], 0)]


def test_a_bload_file_runs_where_its_header_says_if_it_fits():
    data = bytes.fromhex("fe feff ffff ffff 00c9")
    assert _stretches(program(data), None, None) == [
        Stretch(0, 7, 0, header=7),
        Stretch(7, 2, 0xFFFE, [0xFFFF]),
    ]
    assert len(_stretches(program(data + b"\0"), None, None)) == 1
    assert len(_stretches(program(data[:7]), None, None)) == 1


def test_a_megarom_has_a_stretch_for_each_bank():
    data = bytes.fromhex("4142 1040 2040 3040").ljust(0x4000, b"\0")
    assert _stretches(program(data, mapper="ascii8"), None, 0x4000) == [
        Stretch(0, 0x2000, 0x4000, [0x4010, 0x4020, 0x4030], 16, "bank0_"),
        Stretch(0x2000, 0x2000, 0x8000, name="bank1_"),
    ]


def test_a_bank_runs_where_its_labels_or_most_of_its_jumps_say():
    rom = program(bytes(0x2000) + bytes.fromhex("c30060 c201a1 cafebf"))
    rom.labels = [SimpleNamespace(offset=0x4000, address=0x4000)]
    assert _window(rom, 0x2000, 0x2000) == 0xA000
    rom.labels.append(SimpleNamespace(offset=0x2000, address=0x6123))
    assert _window(rom, 0x2000, 0x2000) == 0x6000
