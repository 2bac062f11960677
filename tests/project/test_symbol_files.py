"""The symbol file beside a binary, and whether it is of that build."""

import os
import warnings
from pathlib import Path

import pytest

from msxbench.assembler.output.symbol_files import STAMP
from msxbench.files import digest
from msxbench.program import Label, Program
from msxbench.project import debug_files, records, targets
from msxbench.project.targets import load
from tests.folders import HEAD_BYTES, ROM, short, write
from tests.project.c.formats import noi


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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


@pytest.mark.parametrize(
    ("suffix", "text", "offset"),
    [
        (".sym", "go: equ 8010h", -1),
        (".sym", "go: EQU 0x00008010", -1),
        (".sym", "go: equ 8010h ; offset 006010h\r\n", 0x6010),
        (".sym", "go: equ 8010h ; offset 0F0010h", -1),
        (".sym", "; banks\n02:8010 go", 0x8010),
        (".noi", "DEF go 0x28010", 0x8010),
    ],
)
def test_a_rom_takes_its_symbols_from_a_file_beside_it(tmp_path, suffix, text, offset):
    (tmp_path / "game.rom").write_bytes(bytes(0x20000))
    (tmp_path / f"game{suffix}").write_text(text)
    program = load(tmp_path / "game.rom")
    assert program.symbols == {"go": 0x8010}
    assert program.labels[0].offset == offset


@pytest.mark.parametrize(
    ("lines", "size", "expected"),
    [
        ("a equ 3FFFh\nb equ 4000h\nc equ 0FFFFh\nd equ 10000h", 9, [-1, -1]),
        ("a equ 4000h ; offset 8h\nb equ 4001h ; offset 9h", 9, [8, -1]),
        ("a equ 0BFFFh ; offset 0h\nb equ 0C000h ; offset 0h", 9, [0, -1]),
        ("01:4000 a", 0x4001, [0x4000]),
        ("01:4000 a", 0x4000, [0x2000]),
        ("01:6001 a", 0x8000, [0x2001]),
        ("01:4000 a\n01:6001 b\n10:C000 c", 0x8000, [0x4000, 0x6001, -1]),
        ("def a 0x28003", 0x10000, [0x8003]),
        ("00:4000 a", 0x8000, [-1]),
        ("10:4000 a", 0x80000, [0x40000]),
    ],
)
def test_where_the_labels_of_a_symbol_file_are_in_the_rom(lines, size, expected):
    Path("a.sym").write_text(lines)
    assert [label.offset for label in debug_files._read(Path("a.sym"), size)[1]] == expected


@pytest.mark.parametrize(
    ("page", "size", "names", "expected"),
    [
        (0x40, 0xC000, {0x10, 0x14}, True),
        (0x40, 0xC001, {0x10, 0x14}, None),
        (0x80, 0x4000, {0x10, 0x14}, True),
        (0x40, 0x4000, {0x10}, None),
        (0x40, 0x4000, {0x10, 0x11}, False),
        (0x40, 0x4000, {0x10, 0x11, 0x14}, None),
    ],
)
def test_whether_symbols_fit_a_call_and_two_returns(page, size, names, expected):
    rom = bytes([65, 66, 0x10, page, *[0] * 12, 0xCD, 0x14, page, 0xC9, 0xC9]).ljust(size, b"\0")
    assert debug_files._fits_code({page * 256 + low for low in names}, rom) is expected


def test_symbols_may_be_five_seconds_older_than_their_binary():
    Path("a.sym").write_text("a equ 1")
    Path("a.bin").write_bytes(b"\0")
    os.utime("a.sym", (100, 100))
    os.utime("a.bin", (105, 105))
    assert targets.load("a.bin").symbols == {"a": 1}
    os.utime("a.bin", (106, 106))
    with pytest.warns(UserWarning, match="another build"):
        assert targets.load("a.bin").symbols == {}


CALLING = HEAD_BYTES + b"\xcd\x14\x40\xc9\xc9"
FITTING, MISFITTING = "a equ 4010h\r\nb equ 4014h", "a equ 4010h\nb equ 4011h"


def symbol_file(rom=CALLING):
    """The one that is used for a.rom, or else the warning."""
    write({"a.rom": rom}, time=1000)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        used = load("a.rom").files[1:]
    return " ".join([*map(short, used), *(str(each.message) for each in caught)])


def test_the_newest_that_fits_is_used_unless_one_has_the_roms_hash():
    write({"a.sym": FITTING}, time=1)
    write({"a.symbol": MISFITTING}, time=1000)
    assert symbol_file() == "a.sym"
    write({"a.symbol": FITTING}, time=2)
    assert symbol_file() == "a.symbol"
    write({"a.sym": f"{STAMP}{digest(CALLING)}\n{MISFITTING}"}, time=1)
    write({"a.noi": noi(s__CODE=0x4010, _main=0x4014)})
    assert symbol_file() == "a.sym"
    Path("a.noi").unlink()
    write({"a.symbol": f"{STAMP}{'0' * 40}\n{FITTING}"})
    assert symbol_file(CALLING + b"!") == (
        "a.symbol seems to be of another build than a.rom, so its symbols are not used; "
        "write it again with the ROM"
    )


@pytest.mark.parametrize(
    ("text", "symbols", "is_outdated"),
    [
        (FITTING, {"a": 0x4011}, True),
        (FITTING, {"a": 0x14010, "c": 1}, False),
        (f"{STAMP}0\n{FITTING}", {"a": 0x4011}, False),
    ],
)
def test_a_build_remembers_the_symbols_that_it_has_outdated(text, symbols, is_outdated):
    write({"a.sym": text})
    debug_files.record_outdated(Path("a.rom"), Program(CALLING, symbols=symbols))
    assert Path(records.FILE_NAME).exists() == is_outdated
    write({"a.sym": FITTING.replace("\r", "")})
    assert symbol_file().startswith("a.sym seems") == is_outdated


def test_how_many_names_may_miss_the_code():
    def fits(starts, middles, unnamed):
        """The ROM calls 20 routines, of which the first is its start."""
        targets = [0x4010, *range(0x404D, 0x4060)]
        calls = b"".join(b"\xcd" + at.to_bytes(2, "little") for at in targets)
        names = {*targets[: 20 - unnamed], *range(0x4013, 0x404C, 3)[: starts - 20 + unnamed]}
        names |= {0x4012 + 3 * n for n in range(middles)}
        return debug_files._fits_code(names, HEAD_BYTES + calls + b"\xc9" * 20)

    assert [fits(24, 4, 0), fits(23, 4, 0), fits(24, 4, 2)] == [True, None, None]
    assert [fits(23, 4, 1), fits(23, 4, 2)] == [None, False]


@pytest.mark.parametrize(
    ("before", "start", "size", "routine", "expected"),
    [
        (0x4000, 0x4010, 0xC000, 0xBFFF, True),
        (0, 0x8000, 0x4004, 0x4014, True),
        (0, 0x4010, 0xC000, 0xC000, None),
        (0x4000, 0x4010, 0x6000, 0x6000, None),
        (0, 0x4010, 0xC001, 0x5FFF, False),
        (0, 0x4010, 0xC001, 0x6000, None),
    ],
)
def test_only_code_that_is_in_view_at_the_start_tells(before, start, size, routine, expected):
    rom = bytearray(bytes(before) + b"AB" + start.to_bytes(2, "little")).ljust(size, b"\xc9")
    at = before + start - 0x4000
    rom[at : at + 3] = b"\xcd" + routine.to_bytes(2, "little")
    names = {start, start + 1} if size > 0xC000 else {start, routine}
    assert debug_files._fits_code(names, bytes(rom)) is expected


def test_a_small_rom_that_starts_from_8000h_on_lies_there():
    for size, expected in (0x4000, True), (0x4001, None):
        rom = (b"AB\x04\x80" + b"\xcd\x08\x80\xc9\xc9").ljust(size, b"\xc9")
        assert debug_files._fits_code({0x8004, 0x8008}, rom) is expected


def test_a_noi_file_of_assembly_is_only_a_symbol_file():
    for names in {"s__CODE": 0x4010}, {"_main": 0x4010}:
        write({"a.noi": noi(**names), "a.rom": ROM})
        assert (load("a.rom").symbols, load("a.rom").declarations) == (names, None)
