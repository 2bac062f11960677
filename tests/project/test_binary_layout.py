"""What is made out of a binary that has no source: its banks, origin and symbols."""

import pytest

from msxbench.analysis.disassembling import source_of
from msxbench.msx.cartridge import header_offset, rom_size
from msxbench.program import Label, Program
from msxbench.project.targets import load


@pytest.mark.parametrize(
    ("used", "mapper", "kilobytes"),
    [
        (1, "plain", 16),
        (0x4000, "plain", 16),
        (0x4001, "plain", 32),
        (1, "ascii8", 128),
        (0x20001, "konami", 256),
    ],
)
def test_a_rom_is_as_large_as_a_chip(used, mapper, kilobytes):
    assert rom_size(used, mapper) == kilobytes * 1024


def test_a_header_starts_a_page():
    starts = [0, 1, 0x4000, 0x8000]
    assert [header_offset(bytes(at) + b"AB") for at in starts] == [0, None, 0x4000, None]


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


@pytest.mark.parametrize(
    ("text", "address", "offset"),
    [
        ("x: equ 4000h", 0x4000, -1),
        ("x equ 16384", 0x4000, -1),
        ("x: %equ &HFFFF", 0xFFFF, -1),
        ("x = #BFFF ; offset 00FFFFh", 0xBFFF, 0xFFFF),
        ("x: equ $8000 ; offset 010000h", 0x8000, -1),  # past the end of the ROM
        ("x: equ 0xC000 ; offset 000010h", 0xC000, -1),  # in RAM
        ("DEF x 0x38001", 0x8001, 0xC001),
        ("04:8001 x", 0x8001, 0x8001),  # 64 KB have no fifth bank of 16 KB
        ("01:A001 x", 0xA001, 0x2001),  # no bank of 16 KB starts at A000h
        ("x: equ 3FFFh", None, None),
    ],
)
def test_a_symbol_beside_a_rom_becomes_a_label(tmp_path, text, address, offset):
    (tmp_path / "a.rom").write_bytes(bytes(0x10000))
    (tmp_path / "a.sym").write_text(text)
    program = load(tmp_path / "a.rom")
    assert list(program.symbols) == ["x"]
    assert program.labels == ([Label("x", address, offset)] if address else [])
