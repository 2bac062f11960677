"""The calls with an FCB. Its layout and the results are those of MSX-DOS 1's specification."""

import struct

import pytest

from msxbench import Unsupported
from tests.runtime.dos.rig import BUFFER, DATA, DATE, FILLER, ROOT_DIRECTORY

FCB = 0x4400
OPEN, CLOSE, FIRST, NEXT, DELETE, READ, WRITE, CREATE, RENAME = range(0x0F, 0x18)
READ_RANDOM, WRITE_RANDOM, SIZE, SET_RANDOM, WRITE_BLOCK, READ_BLOCK = 33, 34, 35, 36, 38, 39
EXTENT, RECORD_SIZE, FILE_SIZE, RECORD, RANDOM = (FCB + n for n in (12, 14, 16, 32, 33))
DONE, FAILED = (0, 0, 0), (0xFF, 0, 0xFF)


def call(dos, number, name=None, extent=0, drive=0):
    """With a name, on a new FCB. Gives A, B and HL."""
    if name:
        dos(0x1A, de=BUFFER)
        dos.put(FCB, (bytes([drive]) + name + bytes([extent])).ljust(40, b"\0"))
    return dos(number, "a b hl", de=FCB)


def test_opening_fills_in_the_name_size_and_date(dos):
    dos.put(FCB, b"\1d?t*    bin" + bytes(2) + FILLER * 24)
    assert call(dos, OPEN) == DONE
    details = struct.pack("<BBIHHBBHI", 0, 2, 200, DATE, 0, 0x40, 0, 2, ROOT_DIRECTORY)
    assert dos.get(FCB, 33) == b"\1DATA    BIN\0\0" + details + FILLER
    assert call(dos, CLOSE) == DONE


@pytest.mark.parametrize(("extent", "records"), [(0, 128), (1, 3), (2, 0)])
def test_the_record_count_is_that_of_the_extent(dos, extent, records):
    dos.m.disk["BIG"] = bytes(130 * 128 + 1)
    call(dos, OPEN, b"BIG        ", extent)
    assert dos.get(FCB + 15, 1)[0] == records


def test_what_is_no_file_on_drive_a_is_not_opened(dos):
    dos.m.disk["SUB/X"] = b""
    assert call(dos, OPEN, b"MISSING    ") == call(dos, OPEN, b"SUB        ") == FAILED
    assert dos(0x65, "b") == 0xD7
    assert call(dos, OPEN, b"DATA    BIN", drive=2) == FAILED


@pytest.mark.parametrize("attributes", [2, 4])
def test_a_hidden_or_system_file_is_found_only_by_its_whole_name(dos, attributes):
    dos.set_attributes("DATA.BIN", attributes)
    assert (call(dos, OPEN, b"DATA    BI?"), call(dos, OPEN, b"DATA    BIN")) == (FAILED, DONE)


def test_records_are_read_in_sequence_and_the_last_is_padded(dos):
    call(dos, OPEN, b"DATA    BIN")
    assert (call(dos, READ), dos.get(BUFFER, 129)) == (DONE, DATA[:128] + FILLER)
    assert (call(dos, READ), dos.get(BUFFER, 129)) == (DONE, DATA[128:] + bytes(56) + FILLER)
    assert (call(dos, READ), dos.number(RECORD, 1)) == ((1, 0, 1), 2)


def test_the_record_after_127_is_in_the_next_extent(dos):
    dos.m.disk["BIG"] = b"".join(bytes([n]) * 128 for n in range(131))
    call(dos, OPEN, b"BIG        ")
    dos.put(RECORD, [127, 0xEE, 0xEE, 0xEE, 0xEE])
    for record in 127, 128, 129:
        call(dos, READ)
        assert dos.number(BUFFER, 1) == record
    assert (dos.get(EXTENT, 2), dos.number(RECORD, 1)) == (b"\1\0", 2)
    dos(SET_RANDOM, de=FCB)
    assert dos.get(RANDOM, 4) == bytes([130, 0, 0, 0xEE])


@pytest.mark.parametrize("number", [WRITE_RANDOM, 0x28])
def test_a_random_record_is_written_and_read_and_becomes_the_current_one(dos, number):
    call(dos, CREATE, b"NEW        ")
    dos.put(RANDOM, [130, 0, 0, 9])
    assert call(dos, number) == DONE
    assert dos.m.disk["NEW"] == bytes(130 * 128) + FILLER * 128
    assert (dos.number(EXTENT, 1), dos.number(RECORD, 1)) == (1, 2)
    dos.put(RANDOM, [129])
    assert (call(dos, READ_RANDOM), dos.get(BUFFER, 129)) == (DONE, bytes(128) + FILLER)
    dos.put(RANDOM, [131])
    assert call(dos, READ_RANDOM) == (1, 0, 1)


def test_writing_in_sequence_keeps_the_size_in_the_fcb(dos):
    assert call(dos, CREATE, b"new     txt") == DONE
    assert [call(dos, WRITE), call(dos, WRITE)] == [DONE, DONE]
    assert dos.get(FILE_SIZE, 6) == struct.pack("<IH", 256, DATE)
    assert dos.m.disk["NEW.TXT"] == FILLER * 256


def test_the_size_is_given_in_whole_records(dos):
    dos.put(FCB, b"\0DATA    BIN" + FILLER * 25)
    assert (call(dos, SIZE), dos.get(RANDOM, 4)) == (DONE, b"\2\0\0" + FILLER)


@pytest.mark.parametrize(("extent", "left"), [(0, b""), (1, DATA)])
def test_creating_empties_a_file_unless_a_later_extent_is_meant(dos, extent, left):
    assert call(dos, CREATE, b"DATA    BIN", extent) == DONE
    assert dict(dos.m.disk) == {"DATA.BIN": left}
    assert call(dos, CREATE, b"NEW        ", extent) == DONE


def test_what_may_not_be_changed_is_left_alone(dos):
    dos.m.disk["SUB/X"] = b""
    dos.set_attributes("DATA.BIN", 1)
    for name in b"DATA    BIN", b"SUB        ", b"A?         ":
        assert call(dos, CREATE, name) == FAILED
    assert call(dos, DELETE, b"DATA    BIN") == FAILED
    call(dos, OPEN, b"DATA    BIN")
    assert call(dos, WRITE) == (1, 0, 1)
    assert dict(dos.m.disk) == {"DATA.BIN": DATA, "SUB/X": b""}


def test_deleting_takes_all_that_match_but_the_read_only(dos):
    dos.m.disk["A.BIN"] = dos.m.disk["B.BIN"] = dos.m.disk["C.TXT"] = b""
    dos.set_attributes("A.BIN", 1)
    assert (call(dos, DELETE, b"????????BIN"), list(dos.m.disk)) == (DONE, ["A.BIN", "C.TXT"])


def test_renaming_keeps_the_letters_under_question_marks(dos):
    dos.m.disk["B.BIN"] = b""
    for new, result in (b"????????OLD", DONE), (b"B       OLD", FAILED), (b"A+         ", FAILED):
        dos.put(FCB, b"\0" + b"?" * 11 + bytes(5) + new)
        assert (call(dos, RENAME), list(dos.m.disk)) == (result, ["DATA.OLD", "B.OLD"])


def test_a_search_gives_each_entry_as_an_unopened_fcb(dos):
    dos.m.disk["A.TXT"] = dos.m.disk["B.BIN"] = dos.m.disk["C.BIN"] = b"1"
    assert call(dos, FIRST, b"????????BIN") == DONE
    entry = b"\1DATA    BIN\0\x20" + bytes(9) + struct.pack("<HHHI", 0, DATE, 2, 200)
    assert dos.get(BUFFER, 34) == entry + FILLER
    found = [(call(dos, NEXT), dos.get(BUFFER, 2)) for _ in range(3)]
    assert found == [(DONE, b"\1B"), (DONE, b"\1C"), (FAILED, b"\1C")]


def test_an_open_file_is_known_by_its_place_and_else_by_its_name(dos):
    dos.m.disk["SUB/X"], dos.m.disk["OTHER"], dos.m.disk["GONE"] = b"", b"o", b"g"
    dos.volume.delete(dos.volume.entry_of("GONE"))
    last = 1440 * 512 - 32
    for place in ROOT_DIRECTORY - 32, ROOT_DIRECTORY + 165, last:
        dos.volume.store(dos.volume.entry_of("DATA.BIN")._replace(place=place))
    directory, deleted = ROOT_DIRECTORY + 32, ROOT_DIRECTORY + 96
    wrong = ROOT_DIRECTORY - 32, ROOT_DIRECTORY + 165, directory, deleted, last + 32
    for place in (ROOT_DIRECTORY, last, *wrong):
        call(dos, OPEN, b"OTHER      ")
        dos.put(FCB + 28, struct.pack("<I", place))
        dos.put(BUFFER, FILLER)
        dos.put(RANDOM, [0])
        call(dos, READ_RANDOM)
        assert dos.get(BUFFER, 2) == (b"o\0" if place in wrong else DATA[:2]), place


def block(dos, number, size, first, count):
    """Gives A, HL and the record that follows."""
    dos.put(RECORD_SIZE, struct.pack("<H", size))
    dos.put(RANDOM, struct.pack("<IB", first, 0xEE))
    result = dos(number, "a hl", de=FCB, hl=count)
    assert dos.get(RANDOM + 4, 1) == FILLER
    return *result, dos.number(RANDOM, 4)


@pytest.mark.parametrize(
    ("size", "first", "count", "result", "data"),
    [
        (16, 10, 2, (0, 2, 12), DATA[160:192]),
        (16, 10, 5, (1, 3, 13), DATA[160:] + bytes(8)),
        (0, 1, 1, (0, 1, 2), DATA[128:] + bytes(56)),
        (256, 0, 1, (0, 1, 1), DATA + bytes(56)),
        (63, 1 << 24, 1, (1, 0, 1 << 24), b""),  # the record has four bytes
        (64, 1 << 24, 1, (0, 1, (1 << 24) + 1), DATA[:64]),  # and from this size on, three
    ],
    ids=range(6),
)
def test_blocks_are_read_by_their_record_size(dos, size, first, count, result, data):
    call(dos, OPEN, b"DATA    BIN")
    assert block(dos, READ_BLOCK, size, first, count) == result
    assert dos.get(BUFFER, len(data) + 1) == data + FILLER


def test_a_block_of_a_missing_file_has_no_records(dos):
    call(dos, OPEN, b"MISSING    ")
    assert block(dos, READ_BLOCK, 1, 0, 5) == (1, 0, 0)


def test_blocks_are_written_and_one_of_no_records_ends_the_file(dos):
    call(dos, OPEN, b"DATA    BIN")
    assert block(dos, WRITE_BLOCK, 3, 2, 4) == (0, 4, 6)
    assert dos.m.disk["DATA.BIN"] == DATA[:6] + FILLER * 12 + DATA[18:]
    assert block(dos, WRITE_BLOCK, 2, 3, 0) == (0, 0, 3)
    assert dos.m.disk["DATA.BIN"] == DATA[:6]


def test_a_block_is_at_most_all_of_memory(dos):
    call(dos, CREATE, b"NEW        ")
    assert block(dos, WRITE_BLOCK, 0x100, 0, 0x100)[0] == 0
    assert block(dos, WRITE_BLOCK, 0x100, 0, 0x101)[0] == 1
    assert (len(dos.m.disk["NEW"]), dos(0x65, "b")) == (0x10000, 0xD4)


@pytest.mark.parametrize("start", [OPEN, CREATE])
@pytest.mark.parametrize(("name", "text"), [(b"con     TXT", "Hi"), (b"NUL        ", "")])
def test_a_device_is_written_up_to_ctrl_z_and_is_no_file(dos, start, name, text):
    assert call(dos, start, name) == DONE
    dos.put(BUFFER, b"Hi\x1a")
    assert (call(dos, WRITE), dos.m.output, list(dos.m.disk)) == (DONE, text, ["DATA.BIN"])
    with pytest.raises(Unsupported, match="cannot read a device, such as CON, with an FCB"):
        call(dos, READ)
