"""Where the parts of a file are taken to run."""

from types import SimpleNamespace

import pytest

from msxbench.analysis import disassembling
from msxbench.analysis.disassembling import _stretches, _window
from msxbench.assembler.output.disassembly import Stretch
from msxbench.errors import Unsupported
from tests.sources import build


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


def test_a_cartridge_runs_where_its_header_is_seen_and_starts_at_its_entries():
    header = bytes.fromhex("4142 1080 0000 0000")
    rom = header.ljust(0x4000, b"\0")
    assert _stretches(program(rom), None, None) == [Stretch(0, 0x4000, 0x8000, [0x8010, 0, 0], 16)]
    assert _stretches(program(header), "plain", 0x8000)[0].header == 8
    late = bytes(0x4000) + bytes.fromhex("4142 1040").ljust(0x4000, b"\0")
    assert _stretches(program(late), None, None) == [Stretch(0, 0x8000, 0, [0x4010, 0, 0], 0)]


def test_what_does_not_fit_or_has_no_mapper_that_we_know_is_cut_in_pages(monkeypatch):
    def refuse(program):
        raise Unsupported("no such mapper")

    monkeypatch.setattr(disassembling, "guess_mapper", refuse)
    for data, origin in (b"AB".ljust(0x8000, b"\0"), None), (bytes(0x8000), 0x8001):
        found = _stretches(program(data), None, origin)
        assert [one[:3] for one in found] == [(0, 0x4000, 0x4000), (0x4000, 0x4000, 0x8000)]


def test_a_build_runs_where_it_was_assembled_for():
    built = build(" org 9000h\nagain: jr again\n")
    assert "org $9000" in " ".join(disassembling.source_of(built).split())
    assert build(disassembling.source_of(built)).data == b"\x18\xfe"
    assert "org $A000" in " ".join(disassembling.source_of(built, origin=0xA000).split())


def test_a_bload_file_may_have_one_byte():
    assert _stretches(program(bytes.fromhex("fe 0090 0090 0090 c9")), None, None)[1].size == 1
