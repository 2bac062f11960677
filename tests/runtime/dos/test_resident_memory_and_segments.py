"""What a DOS program finds in memory, and its routines for slots and mapper segments."""

import pytest

from tests.runtime.dos.rig import BUFFER, DATA, FILLER, started

RAM, SUB_ROM = 0x8B, 0x83  # slots 3-2 and 3-0
RDSLT, WRSLT, CALSLT, ENASLT, EXTBIO = 0x0C, 0x14, 0x1C, 0x24, 0xFFCA
ALL_SEG, FRE_SEG, RD_SEG, WR_SEG, CAL_SEG, CALLS, PUT_PH, GET_PH = range(0, 24, 3)
PUT_P0, GET_P0 = 24, 27


def shown(dos):
    return [dos.m.places.locate(page * 0x4000).chip for page in range(4)]


def test_the_work_area_is_that_of_a_machine_with_one_drive(dos):
    symbols = dos.m.system.drive.dos.symbols

    def jump(label):
        return b"\xc3" + symbols[label].to_bytes(2, "little")

    assert dos.get(0xF24E, 18) == b"\0" + b"\xc9" * 15 + bytes(2)
    # RAMAD0 to RAMAD3; the drives and the master's slot; five addresses; the parameter block.
    variables = "00 8b8b8b8b 0000 0101 79de 00dc 97ed 97ed 97ed 0000 95f1"
    assert dos.get(0xF340, 40) == bytes.fromhex(variables) + bytes(14) + b"\xdb\xa8\xc9"
    jumps = jump("show_disk_rom") + jump("show_ram") + jump("transfer")
    assert dos.get(0xF368, 24) == jumps + b"\xc9" * 12 + jump("bdos")
    assert (dos.get(0xFB20, 3), dos.get(0xFD99, 1)) == (b"\1\1\1", b"\1")
    assert dos.get(0xFFA7, 5) == b"\xf7\x01\x10\x40\xc9"
    assert dos.get(0xFFCA, 5) == jump("extended_bios") + b"\xc9\xc9"
    assert dos.get(0xDBFE, 11) == bytes(8) + jump("bdos")
    assert dos.number(0xFC4A, 2) == 0xDE79


def test_page_0_has_a_jump_at_each_entry(dos):
    page = dos.get(0, 0x5C)
    entries = [at for at in range(len(page)) if page[at] == 0xC3]
    assert entries == [0x00, 0x05, 0x0C, 0x14, 0x1C, 0x24, 0x30, 0x38]
    assert (page[1:3], page[6:8]) == (b"\x03\xdd", b"\x06\xdc")


def test_a_byte_of_another_slot_is_read_and_written(dos):
    assert dos.at(RDSLT, "a e", a=0, hl=0x002D) == (1, 1)  # an MSX2
    assert dos.at(RDSLT, a=SUB_ROM, hl=0) == ord("C")
    assert dos.at(RDSLT, a=1, hl=0x4000) == ord("A")
    dos.at(WRSLT, a=1, hl=BUFFER, e=1)
    assert dos.get(BUFFER, 1) == FILLER
    dos.at(ENASLT, a=0, h=0x40)
    dos.at(WRSLT, a=RAM, hl=BUFFER, e=2)
    assert dos.at(RDSLT, a=RAM, hl=BUFFER) == 2
    assert shown(dos) == ["ram", "bios", "ram", "ram"]


def test_a_slot_with_no_subslot_named_keeps_the_one_that_its_page_has(dos):
    dos.put(0x8000, b"\7")
    dos.at(ENASLT, a=SUB_ROM, h=0x40)
    assert [dos.at(RDSLT, a=3, hl=address) for address in (0, BUFFER, 0x8000)] == [0xC3, 0xFF, 7]
    dos.at(ENASLT, a=SUB_ROM, h=0x80)
    assert dos.at(RDSLT, a=3, hl=0x8000) == 0xFF


def test_enabling_a_subslot_keeps_the_bioss_copy_of_its_register(dos):
    dos.put(0xFCC5, [9, 9, 9])
    dos.at(ENASLT, a=1, h=0x40)
    for page, register in (2, 0xBA), (1, 0xBE):
        dos.at(ENASLT, a=0x8F, h=0x40 * page)
        assert dos.get(0xFCC5, 4) == bytes([9, 9, 9, register])
    assert shown(dos) == ["ram", "empty", "empty", "ram"]


def test_a_call_to_another_slot_puts_all_back(dos):
    assert dos.at(CALSLT, iy=0, ix=0x0141, a=8) == 0xFF  # SNSMAT
    dos.put(0x8000, bytes.fromhex("3ac8fc c9"))  # ld a,(SLTTBL+3); ret
    dos.at(ENASLT, a=0x8F, h=0x80)
    assert dos.at(CALSLT, iy=RAM << 8, ix=0x8000) == 0xAA
    assert (shown(dos), dos.get(0xFCC8, 1)) == (["ram", "ram", "empty", "ram"], b"\xba")


def test_dos_sees_ram_behind_the_disk_rom(dos):
    dos.put(BUFFER, b"abc")
    dos.at(0xF368)
    assert shown(dos) == ["ram", "cartridge", "ram", "ram"]
    moved = dos.at(0xF36E, "hl de bc", hl=BUFFER, de=0x3FFF, bc=3)
    assert (moved, shown(dos)[1]) == ((BUFFER + 3, 0x4002, 0), "cartridge")
    dos.at(0xF36B)
    assert (shown(dos), dos.get(0x3FFF, 3)) == (["ram"] * 4, b"abc")


def test_reading_goes_round_memory_and_writing_stops_before_the_subslot_register(dos):
    register = dos.get(0xFFFF, 1)
    dos(0x43, de="data.bin", a=0)
    loads = []
    with dos.m.system.drive.on_load.subscribe(lambda *load: loads.append(load)):
        for address, size in (0xFFFC, 9), (0xFFFF, 1), (BUFFER, 2), (BUFFER, 0):
            dos(0x48, b=5, de=address, hl=size)
    assert [load[1:] for load in loads] == [(0, 0xFFFC, 4), (9, 0xFFFF, 1), (10, BUFFER, 2)]
    dos.at(0xF36E, hl=0xFFFC, de=BUFFER, bc=6)
    assert dos.get(BUFFER, 7) == DATA[:3] + register + b"\xc3\x03" + FILLER


def test_a_programs_own_code_in_the_place_of_dos_runs_as_it_is(dos):
    trap = dos.m.system.drive.dos.symbols["trap_read_slot"]
    dos.put(trap, b"\x3c")  # inc a
    assert dos.at(trap, a=1) == 2


@pytest.fixture
def mapper(dos):
    table = dos.at(EXTBIO, "hl", de=0x0402)
    return lambda offset, wanted="a", **given: dos.at(table + offset, wanted, **given)


def counts(dos):
    """The slot; and how many segments there are, are free, are the system's and the user's."""
    slot, table = dos.at(EXTBIO, "a hl", de=0x0401)
    assert slot == RAM
    return list(dos.get(table, 5))


def test_extbio_answers_only_for_the_mapper(dos):
    assert dos.at(EXTBIO, "a b c", de=0x0402) == (32, RAM, 26)
    assert counts(dos) == [RAM, 32, 26, 6, 0]
    for de in 0x0400, 0x0501, 0x0502:
        assert dos.at(EXTBIO, "a hl", de=de) == (0x51, 0x5657)
    assert started("msx1").get(0xFB20, 1) == b"\0"


def test_users_segments_come_from_the_bottom_and_the_systems_from_the_top(dos, mapper):
    assert [mapper(ALL_SEG, "a b f", a=kind, b=0, f=1) for kind in (0, 0, 1)] == [
        (4, 0, 0),
        (5, 0, 0),
        (29, 0, 0),
    ]
    assert counts(dos) == [RAM, 32, 23, 7, 2]
    assert [mapper(FRE_SEG, "flags.carry", a=segment) for segment in (4, 4, 32, 31)] == [0, 1, 1, 0]
    assert counts(dos) == [RAM, 32, 25, 6, 1]


def test_segments_run_out_and_even_the_first_can_be_given(dos, mapper):
    assert [mapper(ALL_SEG, "flags.carry", a=0, b=0) for _ in range(27)] == [0] * 26 + [1]
    assert counts(dos) == [RAM, 32, 0, 6, 26]
    mapper(FRE_SEG, a=0)
    assert mapper(ALL_SEG, "a flags.carry", a=1, b=0) == (0, 0)


def test_b_says_in_which_slot_a_segment_may_be(mapper):
    # Bits 4 to 6: 0 only this slot, 1 only another, 2 and 3 any.
    for b, is_given in [(RAM, 1), (1, 0), (0x10 | RAM, 0), (0x11, 1), (0x21, 1), (0x30 | RAM, 1)]:
        assert mapper(ALL_SEG, "b flags.carry", a=0, b=b) == ((RAM, 0) if is_given else (b, 1)), b


def test_a_segment_is_read_and_written_without_paging_it(dos, mapper):
    dos.put(0x8001, b"\1\2")
    mapper(WR_SEG, a=9, hl=0x4002, e=41)
    mapper(WR_SEG, a=9, hl=0xC001, e=42)
    assert [mapper(RD_SEG, a=9, hl=address) for address in (1, 2)] == [42, 41]
    assert dos.get(0x8001, 2) == b"\1\2"
    mapper(PUT_PH, a=9, h=0xBF)
    assert dos.get(0x8001, 3) == bytes([42, 41, 0xFF])


def test_each_page_but_the_last_takes_a_segment(mapper):
    assert [mapper(GET_PH, h=0x40 * page + 0x3F) for page in range(4)] == [3, 2, 1, 0]
    for page in range(4):
        mapper(PUT_P0 + 6 * page, a=10 + page)
    assert [mapper(GET_P0 + 6 * page) for page in range(4)] == [10, 11, 12, 0]


def test_a_routine_in_another_segment_is_called(dos, mapper):
    for at, byte in enumerate(bytes.fromhex("3e07 c9")):  # ld a,7; ret
        mapper(WR_SEG, a=9, hl=0x100 + at, e=byte)
    assert mapper(CAL_SEG, iy=9 << 8, ix=0x8100) == 7
    calls = dos.at(EXTBIO, "hl", de=0x0402) + CALLS
    # call CALLS; db 9; dw 4100h; inc a; ret
    dos.put(0xC000, b"\xcd" + calls.to_bytes(2, "little") + bytes.fromhex("09 0041 3c c9"))
    assert dos.at(0xC000) == 8
    assert mapper(CAL_SEG, iy=9 << 8, ix=0xC006, a=1) == 2
    assert [mapper(GET_P0 + 6 * page) for page in range(4)] == [3, 2, 1, 0]
