"""The calls that take paths. Results and error codes are from MSX-DOS 2's specification."""

import struct

import pytest

from msxbench import MsxbenchError, Unsupported
from tests.runtime.dos.rig import BUFFER, DATA, DATE, PATH, SECOND

FIRST, NEXT, NEW, OPEN, CREATE = range(0x40, 0x45)
DELETE, RENAME, MOVE, ATTRIBUTES, TIME = range(0x4D, 0x52)
GET_DIRECTORY, SET_DIRECTORY, PARSE, PARSE_NAME, CHARACTER, WHOLE_PATH = range(0x59, 0x5F)
INFO, OTHER_INFO = 0x5100, 0x5200


def found(dos, path, attributes=0, **given):
    names, error = [], dos(FIRST, de=path, b=attributes, ix=INFO, **given)
    while not error:
        names.append(dos.text(INFO + 1))
        error = dos(NEXT, ix=INFO)
    assert error == 0xD7
    return " ".join(names)


def test_a_file_info_block_has_the_documented_fields(dos):
    assert dos(FIRST, de="*.bin", b=0, ix=INFO) == 0
    fields = struct.pack("<B13sBHHHIB", 0xFF, b"DATA.BIN", 0x20, 0, DATE, 2, 200, 1)
    assert dos.get(INFO, 26) == fields
    assert dos(OPEN, "a b", de=INFO, a=0) == (0, 5)


def test_hidden_system_directory_and_label_entries_are_found_only_on_request(dos):
    for name, attributes in ("H", 2), ("S", 4), ("R", 1), ("L", 8):
        dos.m.disk[name] = b""
        dos.set_attributes(name, attributes)
    dos.m.disk["D/X"] = b""
    expected = {0: "DATA.BIN R", 2: "DATA.BIN H R", 4: "DATA.BIN S R", 16: "DATA.BIN R D", 8: "L"}
    assert {wanted: found(dos, "", wanted) for wanted in expected} == expected
    assert found(dos, "?", 0x16) == "H S R D"


def test_a_search_goes_into_the_directory_of_a_file_info_block(dos):
    dos.m.disk["A/B/X.Y"] = dos.m.disk["A/B/Z"] = b""
    dos(FIRST, de="a\\b", b=0x10, ix=OTHER_INFO)
    assert found(dos, OTHER_INFO, hl="*.y") == "X.Y"
    assert (dos(WHOLE_PATH, "a hl", de=BUFFER), dos.text()) == ((0, BUFFER + 4), "A\\B\\X.Y")


def test_finding_a_new_entry_makes_it_from_the_template(dos):
    dos.put(INFO, b"\xffDATA.BIN\0")
    assert dos(NEW, de="*.bak", b=0, ix=INFO) == 0
    assert (dos.text(INFO + 1), list(dos.m.disk)) == ("DATA.BAK", ["DATA.BIN", "DATA.BAK"])


@pytest.mark.parametrize(
    ("asked", "kept"), [(0, 0x20), (0x87, 0x27), (0x48, 0x20), (0x10, 0x10), (0x12, 0x12)]
)
def test_a_new_file_has_the_attributes_asked_for_and_the_archive_bit(dos, asked, kept):
    assert dos(CREATE, de="new", a=0, b=asked) == 0
    assert dos(ATTRIBUTES, "a l", de="new", a=0) == (0, kept)


@pytest.mark.parametrize(
    ("path", "asked", "error"),
    [
        ("data.bin", 0, 0),
        ("data.bin", 0x80, 0xCB),
        ("data.bin", 0x10, 0xCB),
        ("sub", 0, 0xCC),
        ("a?", 0, 0xDA),
        ("locked", 0, 0xD1),
        ("sub\\open", 0, 0xCA),
    ],
)
def test_creating_tells_why_it_fails(dos, path, asked, error):
    dos.m.disk["SUB/OPEN"] = dos.m.disk["LOCKED"] = b"x"
    dos.set_attributes("LOCKED", 1)
    dos(OPEN, de="sub\\open", a=0)
    assert dos(CREATE, de=path, a=0, b=asked) == error
    assert dos.m.disk["DATA.BIN"] == (DATA if error else b"")


def test_only_what_is_free_or_empty_is_deleted(dos):
    dos.m.disk["SUB/X"] = b""
    dos.set_attributes("DATA.BIN", 1)
    paths = "data.bin", "sub", "sub\\x", "sub\\.", "sub", "sub"
    assert [dos(DELETE, de=path) for path in paths] == [0xD1, 0xD0, 0, 0xD0, 0, 0xD7]


def test_a_file_is_renamed_within_its_directory(dos):
    dos.m.disk["SUB/X"] = dos.m.disk["SUB/Y"] = b""
    names = "y", "a+", "data.bin"
    assert [dos(RENAME, de="sub\\x", hl=name) for name in names] == [0xD3, 0xDA, 0]
    assert list(dos.m.disk) == ["DATA.BIN", "SUB/DATA.BIN", "SUB/Y"]


def test_a_file_is_moved_with_its_clusters(dos):
    dos.m.disk["SUB/X"] = b""
    assert dos(MOVE, de="data.bin", hl="sub") == 0
    assert dict(dos.m.disk) == {"SUB/X": b"", "SUB/DATA.BIN": DATA}
    dos.m.disk["X"] = b""
    assert dos(MOVE, de="x", hl="sub") == 0xD3
    with pytest.raises(Unsupported, match=r"cannot move a directory \(call 4Fh\)"):
        dos(MOVE, de="sub", hl="")


def test_attributes_are_set_but_for_the_kind_of_entry(dos):
    dos.m.disk["SUB/X"] = b""
    assert dos(ATTRIBUTES, "l", de="data.bin", a=1, l=0x1B) == 0x03
    assert dos(ATTRIBUTES, "l", de="sub", a=1, l=0x02) == 0x12
    assert dos(ATTRIBUTES, "l", de="data.bin", a=0) == 0x03


def test_the_time_and_date_of_a_file_are_set_and_kept(dos):
    assert dos(TIME, "a de hl", de="data.bin", a=1, ix=0x1234, hl=0x5678) == (0, 0x1234, 0x5678)
    assert dos(TIME, "a de hl", de="data.bin", a=0) == (0, 0x1234, 0x5678)


def test_the_current_directory_follows_each_change(dos):
    dos.m.disk["A/B/X"] = dos.m.disk["A/C/X"] = b""
    steps = [("a", "A"), ("A:c", "A\\C"), ("", "A\\C"), ("a:", "A\\C"), ("..", "A"), ("\\", "")]
    for path, current in steps:
        assert dos(SET_DIRECTORY, de=path) == 0
        assert (dos(GET_DIRECTORY, b=1, de=BUFFER), dos.text()) == (0, current), path
    assert [dos(SET_DIRECTORY, de=path) for path in ("none", "b:")] == [0xD6, 0xDB]
    assert dos(GET_DIRECTORY, b=2, de=BUFFER) == 0xDB


@pytest.mark.parametrize("damage", ["no way up", "not in its parent", "its own parent"])
def test_a_directory_that_leads_nowhere_is_named(dos, damage):
    dos.m.disk["A/B/X"] = b""
    dos(SET_DIRECTORY, de="a\\b")
    own, up = dos.volume.entry_of("A/B"), dos.volume.entry_of("A/B/..")
    changes = {
        "no way up": up._replace(name=b"X          "),
        "not in its parent": own._replace(cluster=0),
        "its own parent": up._replace(cluster=own.cluster),
    }
    dos.volume.store(changes[damage])
    with pytest.raises(MsxbenchError, match="damaged: a directory does not lead to the root"):
        dos(GET_DIRECTORY, b=0, de=BUFFER)


def test_a_path_is_parsed_into_flags_a_drive_and_two_places(dos):
    # The flags: 0 any text, 1 a directory, 2 a drive, 3 a stem, 4 an extension, 5 a wildcard,
    # 6 "." or "..", 7 "..".
    for path, flags, drive, end, last in [
        ("", 0, 1, 0, 0),
        ("x y", 0x09, 1, 1, 0),
        ("c:", 0x05, 3, 2, 2),
        ("\\a\\b.c/p", 0x1B, 1, 6, 3),
        (".?", 0x31, 1, 2, 0),
        ("*", 0x29, 1, 1, 0),
        (".", 0x49, 1, 1, 0),
        ("..", 0xC9, 1, 2, 0),
    ]:
        result = dos(PARSE, "a b c de hl", de=path)
        assert result == (0, flags, drive, PATH + end, PATH + last), path


def test_a_name_is_parsed_into_eleven_bytes(dos):
    assert dos(PARSE_NAME, "a b de", de="ab*.c d", hl=SECOND) == (0, 0x38, PATH + 5)
    assert dos.get(SECOND, 11) == b"AB??????C  "


def test_a_character_is_made_upper_case_and_may_end_a_name(dos):
    for character, flags, result in [
        ("a", 0x00, ("A", 0x00)),
        ("a", 0xFF, ("a", 0x09)),
        ("a", 0x02, ("A", 0x00)),
        (".", 0x00, (".", 0x10)),
        (" ", 0x08, (" ", 0x18)),
    ]:
        e, d = dos(CHARACTER, "e d", e=ord(character), d=flags)
        assert (chr(e), d) == result, character
