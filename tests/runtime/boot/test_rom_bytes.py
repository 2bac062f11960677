"""What the bytes and name of a file say about how it goes into the machine."""

import struct

import pytest

from msxbench.errors import MsxbenchError, Unsupported
from msxbench.project import targets
from msxbench.runtime.boot.mapper_clues import read_clues
from msxbench.runtime.boot.media import medium_of

KB = 1024
HEADER = b"AB\x10\x40".ljust(16, b"\0")


def rom(size, code=b"", header_at=0):
    return (bytes(header_at) + HEADER + code).ljust(size, b"\0")


def switch(register, bank=1):
    return struct.pack("<BBBH", 0x3E, bank, 0x32, register)


def medium(data, mapper=None):
    return medium_of(targets.load(data), mapper)


def bload(start, end, entry, body):
    return struct.pack("<BHHH", 0xFE, start, end, entry) + body


@pytest.mark.parametrize("header_at", [0, 0x4000])
@pytest.mark.parametrize(
    ("signature", "mapper"),
    [
        (b"ROM_AS16", "ascii16"),
        (b"ROM_ASC8", "ascii8"),
        (b"ROM_KON4", "konami"),
        (b"ROM_KON5", "konami-scc"),
    ],
)
def test_a_signature_names_the_mapper(signature, mapper, header_at):
    clues = read_clues(rom(64 * KB, signature, header_at), "game [plain]")
    assert clues == ((mapper,), True, "the ROM's signature")


@pytest.mark.parametrize(
    ("size", "header_at", "name", "first", "is_certain"),
    [
        (32 * KB, 0, "game", "plain", True),
        (32 * KB + 1, 0, "game", "plain", False),
        (48 * KB, 0, "ascii_16", "plain", False),
        (48 * KB, 0, "game [ascii16]", "ascii16", True),
        (48 * KB + 1, 0, "ascii_16", "ascii16", True),
        (48 * KB + 1, 0, "game", "konami", False),
        (48 * KB + 1, 0, "game scc", "konami-scc", False),
        (64 * KB, 0x4000, "game", "plain", True),
        (64 * KB + 1, 0x4000, "game", "konami", False),
        (2048 * KB, 0, "game", "konami", False),
        (2048 * KB + 1, 0, "game", "ascii16", True),
    ],
)
def test_size_and_name(size, header_at, name, first, is_certain):
    candidates = read_clues(rom(size, header_at=header_at), name).candidates
    assert (candidates[0], len(candidates) == 1) == (first, is_certain)


@pytest.mark.parametrize(
    ("scc", "konami", "is_likely"),
    [(1, 0, False), (2, 0, True), (4, 2, True), (5, 3, False), (8, 5, False), (9, 5, True)],
)
def test_a_likely_mapper_has_twice_the_writes_or_four_more(scc, konami, is_likely):
    clues = read_clues(rom(128 * KB, switch(0x9000) * scc + switch(0xA000) * konami), "game")
    assert (clues.candidates[0], clues.is_likely) == ("konami-scc", is_likely)


@pytest.mark.parametrize(
    ("name", "size", "register", "bank", "mapper"),
    [
        ("ascii8", 128, 0x7000, 16, "ascii8-sram"),
        ("ascii8", 128, 0x7800, 16, "ascii8-sram"),
        ("ascii8", 128, 0x7800, 15, "ascii8"),
        ("ascii8", 129, 0x7800, 32, "ascii8-sram"),
        ("ascii8", 2048, 0x7800, 0, "ascii8"),
        ("ascii16", 64, 0x7000, 16, "ascii16-sram"),
        ("ascii16", 512, 0x7000, 16, "ascii16"),
        ("ascii16", 512, 0x7000, 32, "ascii16-sram"),
    ],
)
def test_sram_is_the_bank_past_the_rom(name, size, register, bank, mapper):
    assert read_clues(rom(size * KB, switch(register, bank)), name).candidates == (mapper,)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (bytes.fromhex("1fa6debacc137d74"), "is a tape image"),
        (b"\xff\x09\x80", "is a BASIC program; to run it, call it a .bas file"),
        (b"AB\0\0\1".ljust(16, b"\0"), "BASIC program or extension"),
        (b"AB\0\0\0\0\0\0\0\1", "BASIC program or extension"),
    ],
    ids=range(4),
)
def test_media_that_are_not_emulated(data, message):
    with pytest.raises(Unsupported, match=message):
        medium(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\xff\x09\x81", "no 'AB' header"),
        (b"\x00\x09\x80", "no 'AB' header"),
        (b"\xeb\0\0", "no 'AB' header"),
        (b"AB\x10", "is truncated, or has its header"),
        (b"AB" + bytes(8) + b"\1", "has no start address"),
        (HEADER, "it starts at 4010h, past the end of its 16 bytes"),
        (bload(0x8000, 0x8000, 0, b""), "7 bytes of header"),
        (bload(0x7FFF, 0x8000, 0, b"ab"), "load at 7FFFh to 8000h"),
        (bload(0x8001, 0x8000, 0, b"ab"), "load at 8001h to 8000h"),
        (bload(0x8000, 0x8003, 0, b"ab"), "promises 4 bytes, not 2"),
    ],
)
def test_broken_media(data, message):
    with pytest.raises(MsxbenchError, match=message):
        medium(data)


@pytest.mark.parametrize(
    ("end", "entry", "loaded", "start"),
    [(0x8000, 0, b"a", 0x8000), (0x8001, 0x8001, b"ab", 0x8001), (0x8003, 0, b"abc", 0x8000)],
)
def test_what_a_bload_file_loads(end, entry, loaded, start):
    found = medium(bload(0x8000, end, entry, b"abc"))
    assert (found.kind, found.loads, found.entry) == ("bload", ((0x8000, loaded),), start)


def test_the_largest_plain_rom():
    assert medium(rom(64 * KB, header_at=0x4000), "plain").init == 0x4010
    with pytest.raises(MsxbenchError, match=r"has 65,537 bytes.* at most 64 KB"):
        medium(rom(64 * KB + 1), "plain")
