"""Intel HEX, headers, symbol files and the sizes of banks, with values worked out by hand."""

from types import SimpleNamespace

import pytest

from msxbench.assembler.dialects import dialect_named
from msxbench.assembler.directives.hex_files import hex_fault, hex_records
from msxbench.assembler.output import symbol_files
from msxbench.assembler.output.build import build_of
from msxbench.assembler.output.usage import bank_size, usage
from msxbench.assembler.output.wrapping import intel_hex, wrap
from msxbench.assembler.problems import quoted
from msxbench.errors import MsxbenchError, UsageError
from tests.assembler.building import last_pass

OUTSIDE = "Intel HEX cannot hold bytes outside the addresses 0 to FFFFh"
END = ":00000001FF"


def written(writer, folder, source, wrapping, dialect="pasmo"):
    build = build_of(last_pass(folder, source + "¦", dialect))
    return writer(build.assembly, build.image, build.program.data, wrapping)


def program(size, *places, mapper=None, symbols=None):
    labels = [SimpleNamespace(name="x", offset=offset, address=at) for offset, at in places]
    return SimpleNamespace(data=bytes(size), mapper=mapper, labels=labels, symbols=symbols)


@pytest.mark.parametrize(
    ("runs", "fault"),
    [
        ([(0, b"a"), (1, b"b"), (0xFFFF, b"c"), (-5, b"")], None),
        ([(-1, b"a")], OUTSIDE),
        ([(0xFFFF, b"ab")], OUTSIDE),
        ([(17, b"c"), (16, b"ab")], "Intel HEX cannot hold two bytes for the address 0011h"),
    ],
)
def test_intel_hex_holds_one_byte_for_each_address(runs, fault):
    assert hex_fault(runs) == fault


@pytest.mark.parametrize(
    ("entry", "record"),
    [(None, []), (-1, []), (0, [":0400000300000000F9"]), (0x11234, [":0400000300001234B3"])],
)
def test_records_have_length_address_and_checksum(entry, record):
    lines = hex_records([(0x100, b"\1\2\3")], 2, entry).decode().split()
    assert lines == [":020100000102FA", ":0101020003F9", *record, END]


@pytest.mark.parametrize(
    ("source", "records"),
    [
        (" org 1¦ db 1¦ org 2¦ db 2", [":020001000102FA"]),
        (" org 1¦ db 1¦ org 3¦ db 2", [":0100010001FD", ":0100030002FA"]),
        (" ds 33", [":20000000" + "00" * 32 + "E0", ":0100200000DF"]),
    ],
)
def test_intel_hex_joins_neighbours_and_leaves_holes_out(tmp_path, source, records):
    assert written(intel_hex, tmp_path, source, "raw").decode().split() == [*records, END]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (" org 9000h¦ db 1,2", "fe 00 90 01 90 00 90 01 02"),
        (" org 9000h¦ db 1,2¦ end 9001h", "fe 00 90 01 90 01 90 01 02"),
        (" org 0¦ db 1", "fe 00 00 00 00 00 00 01"),
        (" org 0FFFFh¦ db 1", "fe ff ff ff ff ff ff 01"),
    ],
)
def test_a_bload_header_has_the_first_last_and_entry_address(tmp_path, source, expected):
    assert written(wrap, tmp_path, source, "bload", "sjasmplus").hex(" ") == expected


def test_a_bload_file_cannot_pass_the_end_of_memory(tmp_path):
    with pytest.raises(MsxbenchError, match="does not fit in the 64 KB"):
        written(wrap, tmp_path, " org 0FFFFh¦ db 1¦ org 0¦ db 2", "bload", "sjasmplus")


@pytest.mark.parametrize(
    ("address", "start"),
    [
        (0x4010, b"AB\x10\x40" + bytes(12) + b"\7"),
        (0x8011, b"AB\x11\x80" + bytes(13) + b"\7"),
        (0x400F, b"\7"),
        (0x800F, b"\7"),
        (0x0010, b"\7"),
        (0xC010, b"\7"),
    ],
)
def test_a_rom_gets_a_header_where_room_is_left_for_one(tmp_path, address, start):
    assert written(wrap, tmp_path, f" org {address}¦ db 7", "rom").startswith(start)


@pytest.mark.parametrize(
    ("dialect", "source", "wrapping", "expected"),
    [
        ("pasmo", " org 9001h¦ db 2¦ org 9000h¦ db 1", "bload", "fe 0090 0190 0000 0102"),
        ("sjasmplus", " org 9001h¦ fpos 1¦ db 2", "bload", "fe 0090 0190 0090 0002"),
        (
            "sjasmplus",
            ' device noslot64k¦ db 1,2¦ savebin "a",1,1',
            "bload",
            "fe010001000100 02",
        ),
        ("sjasmplus", " org 9000h¦ org 9005h¦ db 1", "bload", "fe 0590 0590 0590 01"),
        ("sjasmplus", "", "bload", ""),
        ("sjasmplus", " org 4010h¦ db 1", "raw", "01"),
    ],
)
def test_a_header_is_for_the_address_of_the_first_byte(
    tmp_path, dialect, source, wrapping, expected
):
    assert written(wrap, tmp_path, source, wrapping, dialect) == bytes.fromhex(expected)


def test_a_wrapped_rom_is_padded_and_its_labels_move_past_the_header(tmp_path):
    source = " org 4010h¦ nop¦go: ret¦ end go"
    wrapped = build_of(last_pass(tmp_path, source, "pasmo"), "rom").program
    assert wrapped.data == b"AB\x11\x40" + bytes(13) + b"\xc9" + bytes(0x4000 - 18)
    assert wrapped.labels[0].offset == 17


def test_a_place_without_bytes_does_not_move_a_rom_in_intel_hex(tmp_path):
    lines = written(intel_hex, tmp_path, " org 5¦ db 1", "rom", "sjasmplus").decode().split()
    assert lines == [":0100050001F9", END]


def test_a_rom_in_intel_hex_has_its_header_and_padding(tmp_path):
    build = build_of(last_pass(tmp_path, " org 4010h¦ db 7", "pasmo"), "rom")
    lines = intel_hex(build.assembly, build.image, build.program.data, "rom").decode().split()
    assert lines[0] == ":2040000041421040" + "00" * 12 + "07" + "00" * 15 + "C6"
    assert lines[511:] == [":207FE000" + "00" * 32 + "81", END]


@pytest.mark.parametrize(
    ("source", "records"),
    [
        (" org 5¦ db 1¦ org 1¦ db 2", [":0100010002FC", ":0100050001F9"]),
        (" db 1,2,3¦ org 1¦ fpos 1¦ db 4", [":03000000010403F5"]),
        (" db 1¦ org 2¦ db 2¦ org 3¦ db 3", [":0100000001FE", ":020002000203F7"]),
        (" db 1¦ org 5¦ db 2¦ org 9¦ db 3", [":0100000001FE", ":0100050002F8", ":0100090003F3"]),
        (" disp 9¦ db 1¦ ent¦ org 7", [":0100000001FE"]),
        (' device noslot64k¦ db 1,2¦ savebin "a",1,1', [":0100010002FC"]),
        (" org 0FFFFh¦ fpos 0FFFFh¦ db 1", [":01FFFF000100"]),
    ],
)
def test_intel_hex_has_each_byte_at_the_address_where_it_is_stored(tmp_path, source, records):
    lines = written(intel_hex, tmp_path, source, "raw", "sjasmplus").decode().split()
    assert lines == [*records, END]


@pytest.mark.parametrize(
    ("source", "wrapping", "message"),
    [
        (" nop", "bload", "Intel HEX cannot hold a BLOAD header; write a .bin file"),
        (" fpos 10000h¦ nop", "raw", "Intel HEX cannot hold banks or more than 64 KB; write a"),
        (" nop¦ org 5¦ nop", "rom", "the bytes of this file have no one address in Intel HEX"),
        (" nop¦ org 0¦ nop", "raw", "two bytes for the address 0000h; write a .bin or .rom file"),
    ],
)
def test_what_intel_hex_cannot_hold_is_refused(tmp_path, source, wrapping, message):
    with pytest.raises(MsxbenchError, match=message):
        written(intel_hex, tmp_path, source, wrapping, "sjasmplus")


@pytest.mark.parametrize(
    ("size", "places", "mapper", "expected"),
    [
        (0x10000, [], None, 0x10000),
        (0x10000, [], "plain", 0x10000),
        (1, [], "ascii8", 0x2000),
        (0x10001, [(0x2000, 0x6000), (-1, 0xC000)], None, 0x4000),
        (0x10001, [(1, 0x4000)], None, 0x4000),
        (0x10001, [(0, 0x6000)], None, 0x2000),
    ],
)
def test_the_size_of_a_bank(size, places, mapper, expected):
    assert bank_size(program(size, *places, mapper=mapper)) == expected


def test_openmsx_symbols_are_words_that_start_with_a_digit():
    symbols = {"a": -0x8001, "b": -0x8000, "c": 0x9FFF, "d": 0xA000, "e": 0xFFFF, "f": 0x10000}
    text = symbol_files.openmsx(program(1, symbols=symbols))
    assert text == "b: equ 8000h\nc: equ 9FFFh\nd: equ 0A000h\ne: equ 0FFFFh\n"


@pytest.mark.parametrize(
    ("mapper", "offset", "note"),
    [("ascii8", 0, " ; offset 000000h"), ("ascii8", -1, ""), ("plain", 0, "")],
)
def test_only_a_label_in_a_bank_has_its_offset_noted(mapper, offset, note):
    banked = program(1, (offset, 0x4000), mapper=mapper, symbols={"x": 0x4000})
    assert symbol_files.openmsx(banked) == f"x: equ 4000h{note}\n"


def test_noice_and_emulicious_symbols_have_their_bank():
    banked = program(1, (0x4001, 0x8001), (-1, 0xC000), mapper="ascii8")
    assert symbol_files.noice(banked) == "DEF x 0x28001\nDEF x 0xC000\n"
    assert symbol_files.emulicious(banked) == "02:8001 x\n00:C000 x\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (" db " + "1," * 254 + "1", [("ROM", 0x8000, 259)]),
        (" db " + "1," * 255 + "1", [("ROM", 0x8000, 4)]),
        ("¦ org 0C000h¦a1: rb 3", [("ROM", 0x8000, 4), ("RAM", 0x3380, 3)]),
        ("¦ org 0F37Fh¦a1: rb 3", [("ROM", 0x8000, 4), ("RAM", 0x3380, 1)]),
        ("¦ org 0F380h¦a1: rb 3", [("ROM", 0x8000, 4)]),
    ],
)
def test_usage_leaves_out_filling_and_the_system_area(tmp_path, source, expected):
    asm = last_pass(tmp_path, f' org 4000h¦ db "AB"¦ dw 4004h¦{source}¦', "tniasm")
    assert [(region.name, region.size, used) for region, used in usage(build_of(asm))] == expected


def test_long_source_text_is_cut_in_a_message():
    assert quoted("x" * 60) == f"'{'x' * 60}'"
    assert quoted("x" * 61) == f"'{'x' * 57}...'"


def test_a_known_dialect_that_is_not_read_is_named():
    with pytest.raises(UsageError, match="does not read M80 sources yet"):
        dialect_named("m80")
