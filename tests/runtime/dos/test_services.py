"""The calls about the drive, the time and DOS itself, and the entries of the disk ROM."""

import struct

import pytest

from msxbench import Unsupported
from tests.runtime.dos.rig import BUFFER, DATA, FILLER, started

# The parameter block of a 720 KB disk, as the MSX2 Technical Handbook has it.
PARAMETERS = bytes.fromhex("f9 0002 0f 04 01 02 0100 02 70 0e00 ca02 03 0700")
SET_VARIABLE, GET_VARIABLE, FIND_VARIABLE = 0x6C, 0x6B, 0x6D


def test_calls_that_have_nothing_to_do_succeed(dos):
    for number in 0x1C, 0x1D, 0x1E, 0x1F, 0x20, 0x25, 0x29, 0x2E, 0x5F, 0x63, 0x64:
        assert dos(number, "a b hl") == (0, 0x52, 0x5657), number
    for number, b in {0x58: 0, 0x65: 0, 0x69: 2, 0x6E: 0, 0x70: 0}.items():
        assert dos(number, "a b") == (0, b), number
    assert dos(0x6A, "a d", b=1) == (0, 1)


@pytest.mark.parametrize(
    ("number", "message"),
    [
        (0x68, r"the built-in DOS lacks the call 68h \(_RAMD\)"),
        (0x32, "the program makes the call 32h, which MSX-DOS does not have"),
    ],
)
def test_any_other_call_is_named(dos, number, message):
    with pytest.raises(Unsupported, match=message):
        dos(number)


def test_a_call_takes_500_cycles_and_the_z80s_own(dos):
    # Two jumps lead there from 0005h, and it ends with `ei` and `ret`.
    assert dos(0x19, "cycles") == 2 * 11 + 500 + 5 + 11
    assert (dos(0x19, "r") - dos.m.registers.r) % 128 == 2 + 1 + 2


def test_the_flags_are_as_after_or_a(dos):
    assert [dos(number, "f") for number in (0x19, 0x18)] == [0x44, 0]


def test_the_transfer_address_is_80h_until_it_is_set_and_after_a_reset(dos):
    assert dos(0x57, "de") == 0x80
    assert (dos(0x1A, de=0x1234), dos(0x57, "de")) == (0, 0x1234)
    assert (dos(0x0D), dos(0x57, "de")) == (0, 0x80)


def test_only_a_machine_with_a_memory_mapper_has_dos_2(dos):
    assert dos(0x6F, "a bc de") == (0, 0x0231, 0x0231)
    assert started("msx1")(0x6F, "a b") == (0, 0)


def test_error_codes_are_explained(dos):
    for code, b, text in [
        (0xD7, 0, "File not found"),
        (0x40, 0x40, "System error 64"),
        (0x3F, 0x3F, "User error 63"),
    ]:
        assert (dos(0x66, "b", b=code, de=BUFFER), dos.text()) == (b, text)


def test_the_clock_starts_in_1990_on_a_monday_and_counts_frames(dos):
    assert dos(0x2A, "hl d e a") == (1990, 1, 1, 1)
    assert dos(0x2C, "h l d e a") == (0, 0, 0, 0, 0)
    assert dos(0x2D, h=23, l=59, d=58, e=0) == 0
    dos.m.run_frames(60)
    assert dos(0x2C, "h l d") == (23, 59, 59)


def test_only_a_day_from_1980_to_2079_is_taken(dos):
    for year, month, day, error, weekday in [
        (1980, 1, 1, 0, 2),
        (2079, 12, 31, 0, 0),
        (2024, 2, 29, 0, 4),
        (1979, 12, 31, 0xFF, 4),
        (2080, 1, 1, 0xFF, 4),
        (2023, 2, 29, 0xFF, 4),
    ]:
        assert dos(0x2B, hl=year, d=month, e=day) == error
        today = (2024, 2, 29) if error else (year, month, day)
        assert dos(0x2A, "hl d e a") == (*today, weekday)
    assert dos(0x2D, h=24, l=0, d=0) == 0xFF


def test_variables_are_set_listed_and_removed(dos):
    assert dos(SET_VARIABLE, hl="level", de="One") == 0
    assert (dos(GET_VARIABLE, hl="Level", de=BUFFER, b=4), dos.text()) == (0, "One")
    names = []
    for number in range(5):
        assert dos(FIND_VARIABLE, de=number, hl=BUFFER, b=255) == 0
        names.append(dos.text())
    assert names == ["", "PROGRAM", "PARAMETERS", "LEVEL", ""]
    dos(SET_VARIABLE, hl="level", de="")
    assert (dos(GET_VARIABLE, hl="level", de=BUFFER, b=4), dos.text()) == (0, "")
    assert (dos(FIND_VARIABLE, de=3, hl=BUFFER, b=255), dos.text()) == (0, "")


def test_a_value_is_cut_to_its_buffer(dos):
    assert dos(GET_VARIABLE, hl="program", de=BUFFER, b=11) == 0xBF
    assert dos.get(BUFFER, 12) == b"A:\\GAME.COM" + FILLER


def test_a_variable_needs_a_name_and_there_is_room_for_256(dos):
    assert dos(SET_VARIABLE, hl="", de="x") == 0xC0
    dos.m.system.drive.dos.variables.environment |= {str(n): "x" for n in range(253)}
    assert [dos(SET_VARIABLE, hl=name, de="x") for name in "ab"] == [0, 0xC0]


def test_the_allocation_counts_clusters_and_points_to_the_tables(dos):
    dos.put(0xE595 + 3 * 512, FILLER)
    a, bc, de, hl, ix, iy = dos(0x1B, "a bc de hl ix iy", e=1)
    assert (a, bc, de, hl) == (2, 512, 713, 712)
    assert dos.get(ix, 21) == b"\0" + PARAMETERS + struct.pack("<H", iy)
    assert dos.get(iy, 3 * 512 + 1) == b"\xf9\xff\xff\xff\x0f".ljust(3 * 512, b"\0") + FILLER
    assert dos(0x1B, e=2) == 0xFF


def test_the_disks_parameters_are_32_bytes(dos):
    fields = struct.pack("<BHBHBHHBBHHHB", 1, 512, 2, 1, 2, 112, 1440, 0xF9, 3, 7, 14, 714, 0)
    assert dos(0x31, de=BUFFER, l=1) == 0
    assert dos.get(BUFFER, 33) == fields + b"\xff" * 4 + bytes(8) + FILLER
    assert dos(0x31, de=BUFFER, l=2) == 0xDB


def test_sectors_are_read_and_written_by_number(dos):
    dos(0x1A, de=BUFFER)
    assert dos(0x30, de=1438, h=2, l=0) == 0
    assert dos.m.disk.image[-1025:] == b"\0" + FILLER * 1024
    assert dos(0x2F, de=14, h=1, l=0) == 0
    assert dos.get(BUFFER, 513) == DATA.ljust(512, b"\0") + FILLER
    assert dos(0x2F, "a b", de=1439, h=2, l=0) == (0xF9, 0x52)
    assert dos(0x2F, de=0, h=1, l=1) == 0xDB


def in_rom(dos, entry, wanted, **given):
    """Through CALSLT, to the disk ROM in the slot that F348h names."""
    return dos.at(0x1C, wanted, iy=dos.number(0xF348, 1) << 8, ix=entry, **given)


@pytest.mark.parametrize("way", ["DSKIO", "PHYDIO", "H.PHYD"])
def test_sectors_are_moved_below_dos(dos, way):
    def move(carry, **given):
        given |= {"hl": BUFFER, "carry": carry}
        if way == "H.PHYD":
            return dos.at(0xFFA7, "a b f", **given)
        if way == "PHYDIO":
            return dos.at(0x1C, "a b f", iy=0, ix=0x0144, **given)
        return in_rom(dos, 0x4010, "a b f", **given)

    assert move(True, a=0, b=1, de=1439) == (0, 0, 0x44)
    assert move(False, a=0, b=1, de=14) == (0, 0, 0x44)
    assert (dos.m.disk.image[-512:], dos.get(BUFFER, 200)) == (FILLER * 512, DATA)
    assert move(False, a=0, b=1, de=1440) == (8, 1, 1)  # record not found
    assert move(False, a=1, b=1, de=0) == (2, 1, 1)  # not ready


def test_a_program_may_take_over_the_hook_of_phydio(dos):
    cycles, r = dos.at(0xFFA7, "cycles r", a=1)
    assert (cycles, (r - dos.m.registers.r) % 128) == (11 + 100 + 5 + 11, 4)
    dos.at(0x24, a=0, h=0)
    cycles, r = dos.at(0x0144, "cycles r", a=1)
    assert (cycles, (r - dos.m.registers.r) % 128) == (2 * 11 + 100 + 5 + 11, 5)
    dos.put(0xFFA7, b"\x3e\x07\xc9")  # ld a,7; ret
    assert dos.at(0xFFA7) == dos.at(0x0144) == 7


def test_the_disk_roms_other_entries(dos):
    assert in_rom(dos, 0x4013, "a b f") == (0, 1, 0x44)  # DSKCHG: not changed
    assert in_rom(dos, 0x4016, "f", hl=BUFFER, f=0xFF) == 0xFE  # GETDPB
    assert dos.get(BUFFER, 20) == FILLER + PARAMETERS + FILLER
    assert in_rom(dos, 0x4019, "hl") == 0  # CHOICE: no text
    assert in_rom(dos, 0x401F, "a") == 0x51  # MTOFF
    assert in_rom(dos, 0x402D, "a") == 1  # GETSLT


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (0x401C, r"disk ROM lacks DSKFMT \(401Ch\)"),
        (0x4025, r"disk ROM lacks FORMAT \(4025h\)"),
        (0x4042, "jumped to 4042h in the disk ROM, which is no entry"),
        (0x7FFF, "jumped to 7FFFh in the disk ROM, which is no entry"),
    ],
)
def test_what_the_disk_rom_lacks_is_named(dos, entry, message):
    with pytest.raises(Unsupported, match=message):
        in_rom(dos, entry, "a")
