"""Memory by the types of C, in ROM, and at the edges of variables."""

import struct

import pytest

from msxbench import Machine
from msxbench.datatypes import CType
from msxbench.errors import UnknownName, UsageError
from tests.runtime.declared import FLOAT, INT8, POINT, UINT16, declaring
from tests.sources import build, cartridge, lines, machine

SOURCE = """jr start | ds 8190 - 18 | table: | db -1 | dw 300 | db -2 | dw 400
    ram | speed: | ds 1 | score: | ds 2 | ratio: | ds 4 | points: | ds 6 | other: | ds 2 | endram"""
POINTS = CType("array", 6, target=POINT)


@pytest.fixture
def m():
    types = {"speed": INT8, "score": UINT16, "ratio": FLOAT, "points": POINTS, "table": POINTS}
    return Machine(declaring(cartridge(lines(SOURCE)), **types))


def test_a_variable_of_c_is_read_and_written_by_its_type(m):
    m.memory["speed"], m.memory["points[1].y"] = -3, 513
    m.memory.update({"score": 1000, "ratio": 1.5, "points[0]": {"x": 1, "y": 2}, "other": 7})
    assert m.memory["speed":"other"] == struct.pack("<bHfbHbH", -3, 1000, 1.5, 1, 2, -1, 513)
    assert [m.memory[name] for name in ("speed", "score", "points", "other")] == [-3, 1000, 1, 7]
    assert m.memory.value("points")[1].y == m.memory["points[1].y"] == 513
    m.memory.update({"score": b"\1\2", "points": 9, "ratio": [1, 2]})
    assert m.memory.read("score", 7) == b"\1\2\1\2\xc0\x3f\x09"


def test_a_part_of_a_table_is_read_from_rom_across_its_banks(m):
    assert [m.memory[f"table[{n}].{field}"] for n in (0, 1) for field in "xy"] == [-1, 300, -2, 400]
    with pytest.raises(UsageError, match=r"table\+4 .* is in ROM, which cannot be written"):
        m.memory["table[1].y"] = 0


def test_a_value_needs_a_type(m):
    with pytest.raises(UsageError, match="the type of 'other' is not known; build the C with"):
        m.memory.value("other")
    with pytest.raises(UnknownName, match="unknown symbol 'none'"):
        m.memory.value("none.x")


def test_what_is_written_before_a_c_program_starts_is_remembered(m):
    m.memory["score"] = 0x0201
    m.system.start()
    m.memory["speed"] = 1
    assert m.memory.before_start == {0xC001: b"\1", 0xC002: b"\2"}
    plain = machine(" ret")
    plain.memory[0xC000] = 1
    assert plain.memory.before_start == {}


def test_past_the_end_of_a_rom_a_label_reads_ffh():
    m = Machine(build(lines('org 4000h | db "AB" | dw last | ds 12 | last: | ret')))
    assert m.memory.read("last", 3) == b"\xc9\xff\xff"


def test_a_slice_between_labels_stays_in_one_bank():
    m = machine(
        lines("ret | bank 4,8000h | one: | db 1,2 | two: | bank 5,8000h | ds 4 | far:"), "ascii8"
    )
    assert m.memory["one":"two"] == b"\1\2"
    with pytest.raises(UsageError, match="'one' and 'far' are in different banks; use read"):
        m.memory["one":"far"]


def test_each_write_is_announced_and_none_reaches_rom():
    m, heard = machine(" ret"), []
    m.memory.on_write = m.vram.on_write = lambda: heard.append(True)
    m.memory[0xC000:0xC002], m.vram[0] = [1, -1], 5
    assert (len(heard), m.memory.word(0xC000), bytes(m.vram)[0], len(bytes(m.memory))) == (
        2,
        0xFF01,
        5,
        0x10000,
    )
    for start in 0x7FFF, 0x4010:
        with pytest.raises(UsageError, match="is in ROM, which cannot be written"):
            m.memory.write(start, b"ab")
    with pytest.raises(UsageError, match="2 bytes do not fill a slice of 2"):
        m.memory[0xC000:0xC002:2] = b"ab"
    with pytest.raises(UsageError, match=r"a byte takes a whole number, not 1\.5"):
        m.memory[0xC000] = 1.5
    with pytest.raises(UnknownName):
        m.memory["none"] = range(2)


def test_vram_is_read_after_a_command_has_finished():
    m = machine(" jr $", model="msx2")
    m.call("CHGMOD", a=5)
    for register, value in enumerate([0, 0, 0, 0, 2, 0, 1, 0, 0x77, 0, 0xC0], 36):  # HMMV
        m.call("WRTVDP", c=register, b=value)
    m.advance(cycle=m.cycles + 1000)
    assert m.vram[0] == 0x77


def test_a_byte_a_word_and_a_slice_reach_to_the_last_address():
    m = machine(lines("ret | ram | first: | ds 1 | last: | ds 1 | endram"), model="msx1")
    m.memory.set_word(0xFFFE, 0x0201)
    assert (m.memory[0xFFFF], m.memory.word(0xFFFE), m.vram[0x3FFF]) == (2, 0x0201, m.vram[0x3FFE])
    with pytest.raises(UsageError, match="2 bytes are more than 'last' holds, which is 1"):
        m.memory["last"] = b"ab"


def test_memory_for_the_first_call_is_written_after_the_bios_has_started():
    m = machine(lines("jr $ | get: | ld a,(0FC9Eh) | ret"))
    assert m.call("get", memory={"JIFFY": 7}).a == 7
