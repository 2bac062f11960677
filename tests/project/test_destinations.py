"""Where a build may write, and which files it may replace."""

import os
from pathlib import Path

import pytest

from msxbench.project import destinations, records
from msxbench.project.destinations import Output, check_distinct, check_output, write_output
from tests.folders import outcome, refusal, write


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
        ("a\0", "the build", "no name that a file can have"),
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
        ("a.dat", b"GIF8\0", b"GIF8\1", False, False),
        ("a.dat", b"AC\0", b"AC12", False, False),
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


def test_a_record_is_written_only_if_it_is_new_and_never_through_a_link():
    records.record(Path("a"), "1")
    os.utime(records.FILE_NAME, (1, 1))
    records.record(Path("a"), "1")
    assert (Path(records.FILE_NAME).stat().st_mtime, records.fact_about(Path("a"))) == (1, "1")
    Path("d").mkdir()
    Path("d", records.FILE_NAME).symlink_to(f"../{records.FILE_NAME}")
    records.record(Path("d/a"), "2")
    assert (records.fact_about(Path("d/a")), records.fact_about(Path("a"))) == (None, "1")


def named(name, data=b"new", by="the source"):
    return Output(Path.cwd() / name, data, by, [Path.cwd()])


def test_each_refusal_says_what_to_do():
    write({"a.txt": "notes", "m.asm": "", "d/x": ""})
    Path("link").symlink_to("d")
    os.link("m.asm", "same")
    inputs = [Path.cwd() / "m.asm", Path.cwd() / "gone.bin"]
    wrong = "the source names the output {}, which is {}; change that name, {}".format
    is_input = "{} is an input of this build, so nothing is written; give the output another name"
    unlike = "a file that does not look like the output of a build"
    for output, expected in (
        (named("link/a"), wrong("link/a", "reached through the link link", "or give one with -o")),
        (named("\0"), wrong("'\\x00'", "no name that a file can have", "or give one with -o")),
        (
            named("a.txt"),
            wrong("a.txt", unlike, "give one with -o, or delete the file if it is an old output"),
        ),
        (named("same", by="-o"), is_input.format("same")),
        (named("GONE.BIN"), is_input.format("GONE.BIN")),
        (Output(Path("d"), b"", "-o"), "cannot write d: that is the name of a folder"),
        (
            named("a.txt/b"),
            f"cannot write {named('a.txt/b').path}: there is no folder {named('a.txt').path}",
        ),
        (named("a.txt", by="-o"), None),
        (named("new/gone.bin"), None),
    ):
        assert outcome(check_output, output, inputs) == expected


def test_a_name_that_a_build_may_use_must_lie_in_sight_of_one_of_its_folders(tmp_path):
    output = Output(tmp_path / ".out/a", b"", "the source", [tmp_path, tmp_path / ".out"])
    assert destinations._fault_of_name(output) is None


def test_no_two_outputs_share_a_name():
    null = Output(Path(os.devnull), b"", "-o")
    check_distinct([named("a"), named("b"), null, null._replace(named_by="--sym")])
    write({"a": ""})
    assert refusal(check_distinct, [named("a"), named("A")]) == (
        "two outputs are both named a or A, so nothing is written; "
        "give each a name of its own, which differs in more than letter case"
    )
    assert refusal(check_distinct, [named("b/c/d"), named("b")]) == (
        "b is named both as an output and as the folder of one"
    )


def test_an_output_that_does_not_look_like_one_is_remembered():
    write_output(named("a.txt", by="-o"))
    write_output(named("d/e/a.rom"))
    assert not list(Path().rglob(records.FILE_NAME))
    write_output(named("d/e/a.txt"))
    assert [path.read_bytes() for path in sorted(Path().rglob("a.*"))] == [b"new"] * 3
    check_output(named("d/e/a.txt", b"newer"), [])
    write({"d/e/a.txt": "edited"})
    assert "does not look like" in refusal(check_output, named("d/e/a.txt"), [])


def test_a_project_may_write_in_all_its_repository_but_not_all_over_home(tmp_path, monkeypatch):
    inner = tmp_path / "a"
    assert destinations.project_top(inner) == inner
    write({".git/x": ""})
    assert destinations.project_top(inner) == tmp_path
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    assert destinations.project_top(inner) == inner
