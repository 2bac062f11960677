"""Intel HEX has each byte at the address where it is stored, or is refused."""

from pathlib import Path

import pytest

from msxbench.cli import main

PHASED = " org 4000h\n db 1\n {} 0C000h\n dw $\n {}\n db 3\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build(source, dialect, *words):
    Path("a.asm").write_text(source)
    return main(["build", "a.asm", "--dialect", dialect, *words])


def memory():
    found = {}
    for line in Path("a.hex").read_text().split():
        record = bytes.fromhex(line[1:])
        assert sum(record) % 256 == 0
        for address, byte in enumerate(record[4:-1], int.from_bytes(record[1:3])):
            assert address not in found
            found[address] = byte
    return found


@pytest.mark.parametrize(
    ("dialect", "source", "output"),
    [
        ("msxbench", PHASED.format("phase", "dephase"), "a.hex"),
        ("tniasm", PHASED.format("phase", "dephase"), "a.hex"),
        ("sjasm", PHASED.format("phase", "dephase"), "a.hex"),
        ("sjasmplus", PHASED.format("disp", "ent"), "a.hex"),
    ],
)
def test_phased_code(dialect, source, output):
    assert build(source, dialect, "-o", output) == 0
    assert memory() == {0x4000: 1, 0x4001: 0, 0x4002: 0xC0, 0x4003: 3}


def test_the_hexout_of_sjasmplus_has_phased_code_where_it_runs():
    assert build(' hexout "a.hex"\n' + PHASED.format("disp", "ent"), "sjasmplus") == 0
    assert memory() == {0x4000: 1, 0xC000: 0, 0xC001: 0xC0, 0x4003: 3}  # as from sjasmplus 1.23.1


def test_a_byte_that_is_patched_later_has_its_last_value():
    assert (
        build(" org 100h\n db 1,2\n org 100h\n db 3\n org 200h\n db 4", "pasmo", "-o", "a.hex") == 0
    )
    assert memory() == {0x100: 3, 0x101: 2, 0x200: 4}


def test_the_header_of_format_rom_is_in_it():
    assert build(" org 4010h\n ret", "pasmo", "-o", "a.hex", "--format", "rom") == 0
    assert [memory()[0x4000 + at] for at in (0, 1, 2, 3, 16)] == [*b"AB", 0x10, 0x40, 0xC9]


@pytest.mark.parametrize(
    ("dialect", "source", "words"),
    [
        ("msxbench", ' cartridge s, "ascii8"\ns: jr s\n bank 2\n db 1', "-o a.hex"),
        ("sjasmplus", " org 8000h\n db 1,2\n org 8001h\n db 3", "-o a.hex"),
        ("sjasmplus", " org 0FFFFh\n db 1\n disp 0\n db 2\n ent", "-o a.hex"),
        ("sjasmplus", ' hexout "a.hex"\n org 8000h\n db 1\n org 8000h\n db 3', ""),
        ("pasmo", " org 9000h\n ret", "-o a.hex --format bload"),
    ],
)
def test_what_it_cannot_hold(dialect, source, words, capsys):
    assert build(source, dialect, *words.split()) == 1
    assert "Intel HEX cannot hold" in capsys.readouterr().err
    assert not Path("a.hex").exists()
