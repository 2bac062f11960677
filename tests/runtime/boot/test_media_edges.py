"""Which medium a file is, at the edges of each kind."""

import pytest

from msxbench import Machine, MsxbenchError, Program, Unsupported
from msxbench.disks.folders import image_of_files
from msxbench.runtime.boot.mapper_clues import read_clues
from msxbench.runtime.boot.media import guess_mapper, medium_of
from msxbench.runtime.dos.resident import DISK_ROM, DOS_ROM
from tests.runtime.basic.rig import bload
from tests.runtime.boot.test_rom_bytes import KB, rom, switch
from tests.sources import build, lines

CALLS_DRIVE = bytes.fromhex("0e0c cd7df3")


def medium(data, name="program", mapper=None):
    return medium_of(Program(data, name=name), mapper)


def header(init):
    return b"AB" + init.to_bytes(2, "little")


def test_a_disk_gets_the_text_screen_if_it_starts_under_dos():
    for name, expected in ("A.COM", DOS_ROM), ("A.TXT", DOS_ROM), ("A.BAS", DISK_ROM):
        found = medium(image_of_files({name: b"1 CLS"}), "a.dsk")
        assert (found.kind, found.rom, found.entry) == ("disk", expected, 0x100), name
    found = medium(image_of_files({}), "go.bas")
    assert (found.rom, found.entry, found.command) == (DISK_ROM, 0, "BASIC GO.BAS")


def test_a_file_of_a_floppys_size_is_a_disk_unless_it_has_a_header():
    assert medium(b"\xeb".ljust(360 * KB, b"\1")).entry == 0xC01E
    assert medium(rom(360 * KB), mapper="ascii8").kind == "cartridge"
    with pytest.raises(MsxbenchError, match="its 513 bytes are no whole number of sectors of 512"):
        medium(bytes(513), "a.dsk")
    with pytest.raises(MsxbenchError, match=r"a\.com has 56,063 bytes"):
        medium(bytes(56_063), "a.com")
    with pytest.raises(MsxbenchError, match="it has no bytes"):
        medium(b"")


@pytest.mark.parametrize(("arguments", "names"), [("", ["A.COM"]), ("b.asm", ["A.COM", "B.ASM"])])
def test_a_dos_program_sees_only_the_sources_that_are_named(tmp_path, arguments, names):
    for name in "a.com", "b.asm", "c.asm":
        (tmp_path / name).write_bytes(b"\xc9")
    assert sorted(Machine(tmp_path / "a.com", arguments=arguments).disk) == names


def test_source_that_starts_with_cp_is_bare_code_and_no_bload_file():
    source = "org 9000h | cp 1 | ret | org 0C000h | ds virtual 1"
    assert medium_of(build(lines(source)), None)[::4][:2] == (
        "bare",
        ((0x9000, b"\xfe\1"), (0x9002, b"\xc9")),
    )
    assert medium_of(build(lines("bload go | go: | ret")), None).kind == "bload"


@pytest.mark.parametrize(
    ("data", "init"),
    [
        (header(0x4010).ljust(0x11), 0x4010),
        (header(0x4003), 0x4003),
        (header(0x60FF).ljust(8 * KB), 0x60FF),  # where a small ROM repeats
        (header(0xC000).ljust(16), 0xC000),
        (header(0x4010).ljust(24 * KB), 0x4010),
        (header(0x4010).ljust(16 * KB) + header(0x8010).ljust(16 * KB), 0x4010),
        (header(0x0010).ljust(16 * KB) + header(0x4020).ljust(32 * KB), 0x4020),
    ],
    ids=range(7),
)
def test_the_start_of_a_cartridge(data, init):
    assert medium(data, mapper="plain").init == init


@pytest.mark.parametrize(
    "data",
    [header(0x6100).ljust(8 * KB), header(0x4014).ljust(20), header(0x7FFF).ljust(20)],
    ids=range(3),
)
def test_a_start_past_the_end_means_that_it_is_truncated(data):
    with pytest.raises(MsxbenchError, match="is truncated: it starts at"):
        medium(data, mapper="plain")


def test_the_edges_of_other_files():
    with pytest.raises(Unsupported, match="is a BASIC program"):
        medium(b"\xff\x09\x80\x0a")
    assert medium(bload(0xC000, b"a")).loads == ((0xC000, b"a"),)


@pytest.mark.parametrize(
    ("start", "body", "has_drive"),
    [
        (0xDA8B, CALLS_DRIVE, True),
        (0xDA8C, CALLS_DRIVE, False),
        (0xE000, CALLS_DRIVE, False),
        (0xC000, b"\xc9", False),
    ],
)
def test_a_lone_file_has_a_drive_if_it_calls_one_and_leaves_it_room(start, body, has_drive):
    assert (medium(bload(start, body)).disk is not None) == has_drive


@pytest.mark.parametrize(("address", "is_low"), [(0xDA8E, True), (0xDA8F, False), (0xDB93, True)])
def test_variables_where_the_stack_would_be_move_it(address, is_low):
    program = build(lines(f"bload go | go: | ret | ram {address} | ds 2 | endram"))
    assert medium_of(program, None).has_low_stack == is_low


@pytest.mark.parametrize(
    ("size", "code", "name", "first", "count"),
    [
        (128, switch(0x6000) * 3, "", "ascii16", 4),
        (128, switch(0x7000) * 4 + switch(0x6800), "", "ascii8", 4),
        (128, switch(0x9000), "[konami]", "konami", 4),
        (128, switch(0x9000) * 2, "[konami]", "konami-scc", 4),
        (128, switch(0x7000, 16) + switch(0x6800), "", "ascii8-sram", 1),
        (128, switch(0x7000, 16) + switch(0x77FF), "", "ascii16-sram", 1),
        (128, switch(0x7000, 16) + switch(0x9000), "", "konami-scc", 4),
        (48, b"", "", "plain", 5),
    ],
)
def test_the_writes_rank_the_mappers(size, code, name, first, count):
    data = rom(size * KB, code)
    candidates = read_clues(data, name).candidates
    assert (candidates[0], len(set(candidates)), len(candidates)) == (first, count, count)
    assert guess_mapper(Program(data, name=name)) == first


def test_ascii8_falls_back_when_it_has_no_write_of_its_own():
    code = switch(0x6000) * 6 + switch(0x5000) * 3
    assert read_clues(rom(128 * KB, code), "").candidates[2:] == ("ascii8", "konami-scc")
    code = switch(0x6000) * 5 + switch(0x5000) * 3
    assert read_clues(rom(128 * KB, code), "").candidates[2:] == ("konami-scc", "ascii8")


@pytest.mark.parametrize(
    ("size", "code", "count"),
    [(64, b"", 1), (64, switch(0x7000), 4), (48, switch(0x7000), 1)],
)
def test_a_second_header_means_a_plain_rom_unless_it_switches_banks(size, code, count):
    assert len(read_clues(rom(16 * KB, code) + rom((size - 16) * KB), "").candidates) == count


def test_sram_needs_a_bank_number_that_fits_a_byte():
    assert read_clues(rom(1024 * KB, switch(0x7800, 128)), "ascii8").candidates == ("ascii8-sram",)
    assert read_clues(rom(128 * KB, switch(0x7800, 16)), "ascii16").candidates == ("ascii16",)
