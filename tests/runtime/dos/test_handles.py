"""The calls with file handles. Results and error codes are from MSX-DOS 2's specification."""

import pytest

from tests.runtime.dos.rig import BUFFER, DATA, DATE, FILLER

OPEN, CREATE, CLOSE, ENSURE, DUPLICATE, READ, WRITE, SEEK, CONTROL, TEST = range(0x43, 0x4D)
DELETE, RENAME, ATTRIBUTES, TIME = 0x52, 0x53, 0x55, 0x56


def opened(dos, path="data.bin", mode=0):
    error, handle = dos(OPEN, "a b", de=path, a=mode)
    assert not error
    return handle


def position(dos, handle):
    return dos(SEEK, "hl", b=handle, a=1, de=0, hl=0)


def test_a_file_gets_the_lowest_free_of_64_handles(dos):
    assert [opened(dos) for _ in range(59)] == list(range(5, 64))
    assert dos(OPEN, de="data.bin", a=0) == dos(DUPLICATE, b=5) == 0xC4
    assert [dos(CLOSE, b=handle) for handle in (63, 63, 64, 1)] == [0, 0xC2, 0xC3, 0]
    assert [dos(ENSURE, b=handle) for handle in (62, 63)] == [0, 0xC2]
    assert opened(dos) == 1


@pytest.mark.parametrize(
    ("path", "error"),
    [("none", 0xD7), ("..\\x", 0xD6), ("b:x", 0xDB), ("*.*", 0xDA), ("sub", 0xCC)],
)
def test_opening_tells_why_it_fails(dos, path, error):
    dos.m.disk["SUB/X"] = b""
    assert dos(OPEN, "a f", de=path, a=0) == (error, 0x80)
    assert dos(0x65, "a b f") == (0, error, 0x44)


def test_reading_goes_on_to_the_end_of_the_file(dos):
    handle = opened(dos, "a:\\Data.bin")
    assert dos(READ, "a hl", b=handle, de=BUFFER, hl=150) == (0, 150)
    assert dos(READ, "a hl", b=handle, de=BUFFER + 150, hl=150) == (0, 50)
    assert dos.get(BUFFER, 201) == DATA + FILLER
    assert dos(READ, "a hl", b=handle, de=BUFFER, hl=1) == (0xC7, 0)
    assert dos(READ, "a hl", b=handle, de=BUFFER, hl=0) == (0, 0)
    assert (dos(0x5E, de=BUFFER), dos.text()) == (0, "DATA.BIN")


def test_a_new_file_is_written_in_pieces(dos):
    assert dos(CREATE, "a b", de="new.txt", a=0, b=0) == (0, 5)
    for text in "abc", "de":
        assert dos(WRITE, "a hl", b=5, de=text, hl=len(text)) == (0, len(text))
    dos(SEEK, b=5, a=0, de=0, hl=9)
    dos(WRITE, b=5, de=BUFFER, hl=0)
    assert dos.m.disk["NEW.TXT"] == b"abcde"
    assert dos(CREATE, "a b", de="sub", a=0, b=0x10) == (0, 0xFF)


@pytest.mark.parametrize(
    ("mode", "attributes", "reading", "writing"),
    [(0, 0, 0, 0), (1, 0, 0, 0xC6), (2, 0, 0xC6, 0), (0, 1, 0, 0xC6), (0, 0x20, 0, 0)],
)
def test_the_mode_and_the_file_say_what_is_allowed(dos, mode, attributes, reading, writing):
    dos.set_attributes("DATA.BIN", attributes)
    handle = opened(dos, mode=mode)
    for number, error in (READ, reading), (WRITE, writing):
        assert dos(number, "a hl", b=handle, de=BUFFER, hl=2) == (error, 0 if error else 2)


@pytest.mark.parametrize(
    ("origin", "de", "hl", "result"),
    [
        (0, 2, 3, (0, 2, 3)),
        (1, 0, 3, (0, 0, 13)),
        (2, 0xFFFF, 0xFFFD, (0, 0, 197)),
        (3, 7, 8, (0xB8, 7, 8)),
    ],
)
def test_seeking_is_from_the_start_the_position_or_the_end(dos, origin, de, hl, result):
    handle = opened(dos)
    dos(READ, b=handle, de=BUFFER, hl=10)
    assert dos(SEEK, "a de hl", b=handle, a=origin, de=de, hl=hl) == result


def test_a_duplicate_shares_its_position_and_a_second_opening_does_not(dos):
    first, other = opened(dos), opened(dos)
    twin = dos(DUPLICATE, "b", b=first)
    dos(READ, b=first, de=BUFFER, hl=10)
    assert [position(dos, handle) for handle in (first, other, twin, 0, 4)] == [10, 0, 10, 0, 0]


def test_the_standard_handles_are_three_of_the_console_then_aux_and_the_printer(dos):
    for handle in range(5):
        assert dos(WRITE, "a hl", b=handle, de=str(handle), hl=1) == (0, 1)
    assert dos.m.output == "012"
    assert dos(READ, "a hl", b=3, de=BUFFER, hl=1) == (0xC7, 0)
    assert dos(SEEK, "a de hl", b=3, a=2, de=0, hl=0) == (0, 0, 0)
    assert [dos(number, b=3, a=0) for number in (DELETE, ATTRIBUTES)] == [0xC1, 0xC1]


@pytest.mark.parametrize("start", [OPEN, CREATE])
@pytest.mark.parametrize(("name", "text"), [("con.txt", "x"), ("nul", "")])
def test_a_device_is_opened_by_its_name(dos, start, name, text):
    assert dos(start, "a b", de=name, a=0, b=0) == (0, 5)
    dos(WRITE, b=5, de="x", hl=1)
    assert (dos.m.output, list(dos.m.disk)) == (text, ["DATA.BIN"])


def test_control_tells_of_devices(dos):
    # Bit 7: a device. Bit 5: in ASCII mode. Bits 0 and 1: the console's input and output.
    for function in 0, 1:
        assert [dos(CONTROL, "de", b=handle, a=function) for handle in (0, 3)] == [0xA3, 0xA0]
    assert [dos(CONTROL, "e", b=handle, a=2) for handle in (0, 3)] == [0, 0xFF]
    dos.type(b"x")
    assert dos(CONTROL, "e", b=0, a=2) == dos(CONTROL, "e", b=0, a=3) == 0xFF
    dos.put("LINLEN", [37, 24])
    assert [dos(CONTROL, "d e", b=handle, a=4) for handle in (1, 3)] == [(24, 37), (0, 0)]
    assert dos(CONTROL, b=0, a=5) == 0xB8


@pytest.mark.parametrize(("at", "status", "is_ready"), [(199, 0, 0xFF), (200, 0x40, 0)])
def test_control_tells_of_the_end_of_a_file(dos, at, status, is_ready):
    handle = opened(dos)
    dos(SEEK, b=handle, a=0, de=0, hl=at)
    assert dos(CONTROL, "a de", b=handle, a=0) == (0, status)
    assert dos(CONTROL, "a e", b=handle, a=2) == (0, is_ready)
    assert dos(CONTROL, b=handle, a=1) == 0xB8


def test_a_handle_is_tested_against_a_path(dos):
    dos.m.disk["OTHER"], handle = b"", opened(dos)
    assert [dos(TEST, "b", b=handle, de=path) for path in ("data.bin", "other")] == [0xFF, 0]


def test_a_file_is_changed_and_deleted_through_its_handle(dos):
    handle = opened(dos)
    assert dos(ATTRIBUTES, "a l", b=handle, a=1, l=0x02) == (0, 0x02)
    assert dos(TIME, "a de hl", b=handle, a=0) == (0, 0, DATE)
    assert (dos(RENAME, b=handle, hl="*.old"), list(dos.m.disk)) == (0, ["DATA.OLD"])
    assert (dos(DELETE, b=handle), list(dos.m.disk), dos(CLOSE, b=handle)) == (0, [], 0xC2)


def test_a_full_disk_is_an_error_of_the_call(dos):
    handle = opened(dos)
    dos(SEEK, b=handle, a=0, de=12, hl=0)
    assert dos(WRITE, "a hl", b=handle, de=BUFFER, hl=1) == (0xD4, 0)
