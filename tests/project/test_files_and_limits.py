"""The small rules of files, messages and outputs, on both sides of each limit."""

import os
from pathlib import Path

import pytest

from msxbench import errors, files
from msxbench.errors import Diagnostic, MsxbenchError, Span
from msxbench.program import Label, Location, Placed, Program
from msxbench.project import belonging, debug_files, destinations, records, targets, template
from msxbench.project.destinations import Output
from msxbench.project.project_file import read_project


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(function, *args):
    with pytest.raises(MsxbenchError) as caught:
        function(*args)
    return str(caught.value)


@pytest.mark.parametrize(
    ("span", "text"),
    [
        (Span("a", 2), "a:2: error: bad"),
        (Span("a", 2, "nop"), "a:2: error: bad\nnop"),
        (Span("a", 2, "nop", 2), "a:2:2: error: bad\nnop\n ^"),
        (Span("a", 2, "\tnop", 2, 3), "a:2:2: error: bad\n        nop\n        ^^^"),
    ],
)
def test_a_diagnostic_points_at_its_place(span, text):
    assert str(Diagnostic("bad", span)) == text


def test_counts():
    assert [errors.counted(n, "byte") for n in (1, 2, 2048)] == ["1 byte", "2 bytes", "2,048 bytes"]


def test_a_file_may_be_as_large_as_the_limit():
    Path("a").write_bytes(b"123")
    assert files.read_file("a", 3) == b"123"
    assert refusal(files.read_file, "a", 2) == "a is larger than the limit of 2 bytes"


def test_only_a_durable_file_waits_for_the_disk_and_with_all_its_bytes(monkeypatch):
    sizes = []
    monkeypatch.setattr(os, "fsync", lambda number: sizes.append(os.fstat(number).st_size))
    files.write_file("a", b"123")
    with files.replacing("a", durable=False) as stream:
        stream.write(b"4")
    assert (sizes, list(Path().iterdir()), Path("a").read_bytes()) == ([3], [Path("a")], b"4")


def test_what_cannot_be_written_is_known_beforehand(tmp_path, monkeypatch):
    check = files.require_writable
    check("a/b/c", makes_folders=True)
    assert refusal(check, "a/b") == f"cannot write a/b: there is no folder {tmp_path / 'a'}"
    assert refusal(check, ".") == "cannot write .: that is the name of a folder"
    assert refusal(check, "a/") == "cannot write a/: that is the name of a folder"
    Path("a").touch()
    monkeypatch.setattr(os, "access", lambda path, mode: path != "a")
    assert refusal(check, "a") == "cannot write a: it is read-only"
    assert refusal(files.write_file, "a", b"") == "cannot write a: it is read-only"
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    assert refusal(check, "b") == "cannot write b: its folder is read-only"


def test_a_template_that_fails_halfway_leaves_nothing(monkeypatch):
    def fail(path):
        raise OSError(28, "full")

    monkeypatch.setattr(Path, "read_bytes", fail)
    assert refusal(template.make_project, Path("game")) == "cannot make game: full"
    assert not list(Path().iterdir())


def test_records_are_sorted_and_replaced():
    for name, fact in ("b", "1"), ("a", "2"), ("b", "3"):
        records.record(Path(name), fact)
    assert Path(".msxbench-outputs").read_text() == "2  a\n3  b\n"


@pytest.mark.parametrize(
    ("name", "by", "fault"),
    [
        ("a" * 256, "the source", "no name that a file can have"),
        ("a" * 255, "the source", None),
        ("C:x.rom", "the source", "outside the project"),
        ("../x.rom", "the source", "outside the project"),
        (".GIT./x.rom", "the build", "among the files of version control"),
        (".x.rom", "the source", "hidden"),
        (".x.rom", "the build", None),
        (".x.cfg", "the build", "hidden"),
        ("", "the build", "a folder"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_names_of_outputs(name, by, fault, tmp_path):
    assert destinations._fault_of_name(Output(tmp_path / name, b"", by, [tmp_path])) == fault


@pytest.mark.parametrize(
    ("name", "old", "new", "is_read", "expected"),
    [
        ("a.rom", b"a b\n", b"", False, True),
        ("a.rom", b"a b\n\n", b"", False, False),
        ("a.rom", b"ab\n\n", b"", False, True),
        ("a.rom", b"a b\n\n\0", b"", False, True),
        ("a.rom", b"GIF8\0", b"12345", False, False),
        ("a.rom", b"\0bcd", b"", True, False),
        ("a.hex", b":00\n", b"", False, True),
        ("a.hex", b"00\n", b"", False, False),
        ("a.txt", b"same", b"same", False, True),
        ("a.sav", b"\0a", b"\0b", False, False),
        ("a.dat", b"\0a", b"\0b", False, True),
        ("a.dat", b"xa", b"xb", False, False),
        ("a.dat", b"AB\0", b"AB12", False, True),
        ("a.dat", b"AB\0", b"AC12", False, False),
        ("a.dat", b"\0bcde", b"\0bcd", False, True),
        ("a.dat", b"\0bcdef", b"\0bcd", False, False),
        ("a.dat", b"\0bc", b"x\0bc", False, True),
    ],
)
def test_what_counts_as_an_earlier_output(name, old, new, is_read, expected):
    Path(name).write_bytes(old)
    assert destinations._is_earlier_output(Path(name), new, is_read) is expected


def test_a_file_past_twice_the_largest_output_is_none(monkeypatch):
    monkeypatch.setattr(destinations.limits, "EMITTED_BYTES", 2)
    for size, expected in (4, True), (5, False):
        Path("a.rom").write_bytes(bytes(size))
        assert destinations._is_earlier_output(Path("a.rom"), b"", False) is expected


@pytest.mark.parametrize(
    ("lines", "size", "expected"),
    [
        ("a equ 3FFFh\nb equ 4000h\nc equ 0FFFFh\nd equ 10000h", 9, [-1, -1]),
        ("a equ 4000h ; offset 8h\nb equ 4001h ; offset 9h", 9, [8, -1]),
        ("a equ 0BFFFh ; offset 0h\nb equ 0C000h ; offset 0h", 9, [0, -1]),
        ("01:4000 a", 0x4001, [0x4000]),
        ("01:4000 a", 0x4000, [0x2000]),
        ("01:6001 a", 0x8000, [0x2001]),
        ("01:4000 a\n01:6001 b\n10:C000 c", 0x8000, [0x4000, 0x6001, -1]),
        ("def a 0x28003", 0x10000, [0x8003]),
        ("00:4000 a", 0x8000, [-1]),
    ],
)
def test_where_the_labels_of_a_symbol_file_are_in_the_rom(lines, size, expected):
    Path("a.sym").write_text(lines)
    assert [label.offset for label in debug_files._read(Path("a.sym"), size)[1]] == expected


@pytest.mark.parametrize(
    ("page", "size", "names", "expected"),
    [
        (0x40, 0xC000, {0x10, 0x14}, True),
        (0x40, 0xC001, {0x10, 0x14}, None),
        (0x80, 0x4000, {0x10, 0x14}, True),
        (0x40, 0x4000, {0x10}, None),
        (0x40, 0x4000, {0x10, 0x11}, False),
        (0x40, 0x4000, {0x10, 0x11, 0x14}, None),
    ],
)
def test_whether_symbols_fit_a_call_and_two_returns(page, size, names, expected):
    rom = bytes([65, 66, 0x10, page, *[0] * 12, 0xCD, 0x14, page, 0xC9, 0xC9]).ljust(size, b"\0")
    assert debug_files._fits_code({page * 256 + low for low in names}, rom) is expected


def test_symbols_may_be_five_seconds_older_than_their_binary():
    Path("a.sym").write_text("a equ 1")
    Path("a.bin").write_bytes(b"\0")
    os.utime("a.sym", (100, 100))
    os.utime("a.bin", (105, 105))
    assert targets.load("a.bin").symbols == {"a": 1}
    os.utime("a.bin", (106, 106))
    with pytest.warns(UserWarning, match="another build"):
        assert targets.load("a.bin").symbols == {}


@pytest.mark.parametrize(("size", "expected"), [(4095, False), (4096, True)])
def test_the_first_4_kb_tell_a_source_from_a_binary(size, expected):
    Path("a").write_bytes(b" " * size + b"\0")
    assert targets._is_source(Path("a")) is expected


def test_a_project_file_may_have_one_megabyte():
    file = Path("msxbench.toml")
    file.write_bytes(b'source = "a"'.ljust(1 << 20))
    assert read_project(file).source.name == "a"
    file.write_bytes(bytes((1 << 20) + 1))
    assert "limit of 1,048,576 bytes" in refusal(read_project, file)


def test_a_repository_is_near_within_six_folders(tmp_path):
    Path(".git").mkdir()
    near = tmp_path / "a/b/c/d/e/main.asm"
    assert belonging.repository_folders(near) == list(near.parents)[:6]
    assert belonging.repository_folders(near / "deeper.asm") == []


def test_a_source_map_ends_where_its_statements_do():
    code = Placed(0, 0x4000, 1, "code", Span("a", 1))
    variable = Placed(-1, 0xFFFE, 3, "variable", Span("a", 2))
    labels = [Label("go", 0x4000, 0), Label("top", 0xFFFE)]
    program = Program(b"\0", labels=labels, placed=[code, variable])
    assert program.extents == {"go": (0x4000, 0, 1, "routine"), "top": (0xFFFE, -1, 3, "variable")}
    assert (program.room_from(0xFFFE), program.room_from(0x4000)) == (2, 0)
    assert program.placed_at(Location("cartridge", 0, 0x4001)) is None
    found = [program.label_before(Location("ram", 0, at)) for at in (0x3FFF, 0x7FFF, 0x8000)]
    assert found == [None, labels[0], None]
    assert repr(program) == "<Program program: 1 bytes, 0 symbols>"
