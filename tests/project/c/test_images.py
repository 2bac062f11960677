"""Intel HEX, and where a linker's addresses are in a binary."""

from pathlib import Path

from msxbench.project.c.images import Layout, bank_size_of, from_hex, layout_of, read_hex
from tests.folders import check, write
from tests.project.c.formats import intel_hex, record

END = ":00000001FF"


def test_intel_hex_records(project):
    project({})

    def read(text):
        write({"a.ihx": text})
        return read_hex(Path("a.ihx"))

    damaged = "a.ihx{} is damaged: {}; build the program again, or delete that file".format
    wrong = damaged(":2", "this is no record of Intel HEX with the right checksum")
    table = {
        f"\ufeff:0300300002337A1E\r\n\r\n:0000000000\r\n{END}\r\nmore": [(0x30, b"\x02\x33\x7a")],
        f"{record(0, bytes([0x12, 0x34, 9]), 2)}:01000100AA54\n{END}": [(0x12341, b"\xaa")],
        f":020000040002F8\n{record(0, bytes(4), 3)}:01000100AA54\n{END}": [(0x20001, b"\xaa")],
        ":01000100AA54": damaged("", "its last record is missing"),
    }
    lines = ":01000100AA55", ";01000100AA54", ":02000100AA53", ":00000000", ":xy", ":"
    check(read, table | {f"\n{line}\n{END}": wrong for line in lines})


def binary(chunks):
    write({"a.ihx": intel_hex(chunks)})
    return from_hex(Path("a.ihx"))


def filled(size, pieces):
    data = bytearray(b"\xff" * size)
    for at, piece in pieces.items():
        data[at : at + len(piece)] = piece
    return data


def test_intel_hex_becomes_the_kind_of_program_that_it_is(project):
    project({})
    assert binary({0x100: b"a", 0x102: b"b"}) == b"a\xffb"
    assert binary({0x8000: b"ab"}) == b"\xfe\x00\x80\x01\x80\x00\x80ab"
    assert binary({0xFFFF: b"a", 0x10000: b"b"}) == b"\xfe" + b"\xff" * 6 + b"a"
    for chunks, origin, size in (
        ({0x4000: b"AB", 0x7FFF: b"a"}, 0x4000, 0x4000),
        ({0x4000: b"AB", 0x8000: b"a"}, 0x4000, 0x8000),
        ({0x8000: b"AB"}, 0x8000, 0x4000),
        ({0x8000: b"AB", 0x4100: b"a"}, 0x4000, 0x8000),
        ({0x4000: b"AB", 0x100: b"a"}, 0, 0x8000),
        ({0x4000: b"AB", 0x3FFF: b"a"}, 0, 0x8000),
    ):
        assert binary(chunks) == filled(size, {at - origin: x for at, x in chunks.items()}), chunks
    assert len(binary({0x4000: b"AB", 0xC001: b"a"})) == 0x4000
    assert len(binary({0x4000: b"AB", 0xC000: b"a"})) == 0x8000


def test_banks_of_intel_hex_go_where_their_numbers_say(project):
    project({})
    assert binary({0x4000: b"AB", 0x10000: b"a"})[0x4000:0x4002] == b"a\xff"
    assert binary({0x4000: b"AB", 0x18001: b"a"}) == filled(0x20000, {0: b"AB", 0x4001: b"a"})
    assert binary({0x4000: b"AB", 0x10A000: b"a"}) == filled(0x40000, {0: b"AB", 0x20000: b"a"})
    assert binary({0x4000: b"AB", 0xFFBFFF: b"a", 0xFF8000: b"b"})[0x3FFFFF:] == b"a"
    table = {
        0x1008000: "a.ihx is larger than 4,194,304 bytes",
        0x7FFF: "a.ihx is no MSX program: it starts at 7FFFh, and has no cartridge header at 4000h "
        "or 8000h; link it with a crt0 for the MSX",
    }
    check(lambda at: binary({at: b"a", 0x8000: b"AB" if at > 0xFFFF else b"a"}), table)
    check(lambda at: binary({at: b"a"}), {0x10000: "a.ihx has no bytes"})


def test_banks_are_of_16_kb_if_that_fits():
    assert bank_size_of([(1, 0x8000), (1, 0xA000)], 0x4001) == bank_size_of([], 1) == 0x4000
    assert bank_size_of([(1, 0x8000)], 0x8000) == 0x4000
    assert bank_size_of([(1, 0x8000)], 0x4000) == 0x2000
    assert bank_size_of([(1, 0x8000), (2, 0xA000)], 0x20000) == 0x2000


def test_a_layout_finds_and_compares_bytes():
    layout = Layout(b"abc".ljust(0x9000), 0x4000, 0xC000, 0x2000)
    table = {0x3FFF: -1, 0x4000: 0, 0xBFFF: 0x7FFF, 0xC000: -1, 0x3A001: 0x6001, 0x49000: -1}
    check(layout.offset, table | {0x48FFF: 0x8FFF, 0x1C000: -1})
    check(layout.word_at, {0x4000: 0x6261, 0x4001: 0x6362, 0x3FFF: None})
    chunks = [(0x4000, [97, None, 0, 32]), (0x3FFF, [1]), (0x48FFF, [32, 32])]
    assert layout.compare(chunks) == (3, 1)


def test_the_layout_is_that_which_the_header_or_the_known_bytes_tell():
    def layout(data, known=(), name="a", addresses=()):
        return layout_of(data, name, addresses, known)[1:]

    high, low = b"AB\x00\x80x".ljust(0x4000), b"AB\xff\x7fx".ljust(0x4000)
    assert layout(high, name="A.COM") == (0x100, 0x10000, 0x4000)
    assert layout(high) == (0x8000, 0xC000, 0x4000)
    assert layout(low)[0] == layout(high + b" ")[0] == 0x4000
    assert [layout(low, [(at + 4, b"x")])[0] for at in (0, 0x4000, 0x8000)] == [0, 0x4000, 0x8000]
    late = bytes(0x4000) + high
    assert [layout(late)[0], layout(late, [(0x8004, b"x")])[0]] == [0, 0x4000]
    assert layout(b"\xfe\x07\xc1\x09")[0] == 0xC100
    assert [layout(b"ab", [(at, b"b")])[0] for at in (1, 0x101)] == [0, 0x100]
    assert [layout(b"ab")[0], layout(b"ab", [(0x9001, b"b"), (0x9000, b"a")])[0]] == [0, 0x9000]
    banked = low[:0x2000] + b"y".ljust(0xE000)
    assert layout(banked, addresses=[0x18000])[2] == layout(banked, addresses=[0xFFFF])[2] == 0x4000
    assert layout(banked, addresses=[0x1A000])[2] == 0x2000
    assert layout(banked, [(0x18000, b"y")], addresses=[0x10000])[2] == 0x2000
