"""Which file a name means. The orders are those of the real assemblers, run from the top folder."""

import os

import pytest

from msxbench import BuildError, assemble
from msxbench.assembler.dialects import dialect_named
from msxbench.assembler.passes.assembly import Settings
from msxbench.assembler.passes.settling import run_passes
from msxbench.assembler.source.reading import Sources
from msxbench.errors import BUNDLED
from tests.assembler.building import errors_of, hex_of


@pytest.fixture
def top(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("dialect", "order"),
    [
        ("pasmo", [".", "one", "two"]),
        ("sdas", [".", "one", "two"]),
        ("sjasmplus", ["src/sub", "two", "one", "."]),
        ("sjasm", ["src/sub", "one", "two"]),
        ("glass", ["src/sub", "one", "two"]),
        ("msxbench", ["src/sub", "one", "two", "src", "."]),
    ],
)
def test_each_dialect_searches_in_its_own_order(top, dialect, order):
    dot = "." if dialect == "sdas" else ""
    folders = [".", "src", "src/sub", "one", "two"]
    write(top, {f"{folder}/x.asm": f" {dot}db {n}\n" for n, folder in enumerate(folders)})
    write(
        top,
        {
            "msxbench.toml": 'source = "src/main.asm"\nrun_from = "."\ninclude = ["one", "two"]',
            "src/main.asm": f' {dot}include "../src/sub/part.asm"\n',
            "src/sub/part.asm": f' {dot}include "x.asm"\n',
        },
    )
    for folder in order:
        assert assemble(dialect=dialect).data == bytes([folders.index(folder)])
        (top / folder / "x.asm").unlink()


@pytest.mark.parametrize("dialect", ["pasmo", "tniasm"])
@pytest.mark.parametrize("word", ["include", "incbin"])
def test_the_folder_of_the_run_is_not_guessed(top, monkeypatch, dialect, word):
    write(top, {"x": " db 1", "src/x": " db 3", "src/main.asm": f' {word} "x"'})
    with pytest.raises(BuildError, match=r"may be src.x or x, which differ.*run_from"):
        assemble("src/main.asm", dialect=dialect)
    monkeypatch.chdir("src")
    assert assemble("main.asm", dialect=dialect).data in (b"\3", b" db 3")


def test_copies_of_a_file_leave_nothing_to_guess(top):
    write(top, {"x": " db 1", "src/x": " db 1", "src/main.asm": ' include "x"'})
    assert assemble("src/main.asm", dialect="pasmo").data == b"\1"


@pytest.mark.parametrize(("dialect", "expected"), [("sjasmplus", "01"), ("glass", "02")])
def test_a_name_in_a_macro(dialect, expected):
    files = {"x": b"\1", "lib/x": b"\2", "lib/m.asm": 'm: macro¦ incbin "x"¦ endm'}
    assert hex_of(' include "lib/m.asm"¦ m', dialect, files=files) == expected


def test_a_folder_that_the_assembler_must_have_been_given_is_not_guessed(top):
    files = {"x": " db 1", "src/x": " db 2", "src/sub/a": ' include "x"'}
    write(top, {**files, "src/main.asm": ' include "sub/a"'})
    with pytest.raises(BuildError, match=r"which differ.*-I"):
        assemble("src/main.asm", dialect="glass")
    assert assemble("src/main.asm", dialect="glass", include=["src"]).data == b"\2"


def test_sjasm_does_not_search_for_a_file_that_it_only_asks_about():
    files = {"x": "", "lib/a.asm": ' ifexists "x"¦ db 1¦ else¦ db 2¦ endif'}
    assert hex_of(' include "lib/a.asm"', "sjasm", files=files) == "02"


def test_letter_case_is_not_guessed(top):
    write(top, {"Data": "1", "DATA": "2", "main.asm": ' incbin "data"'})
    if (top / "data").exists():
        pytest.skip("this file system ignores letter case")
    with pytest.raises(BuildError, match="may be DATA or Data"):
        assemble("main.asm")


def test_a_folder_is_listed_once_for_all_names_in_the_wrong_case(top, monkeypatch):
    write(top, {f"lib/f{n}.asm": f" db {n}" for n in range(50)})
    write(top, {"main.asm": "".join(f' include "LIB/F{n}.ASM"\n' for n in range(50))})
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    assert assemble("main.asm").data == bytes(range(50))
    assert len(listed) == len(set(listed))


@pytest.mark.parametrize("dialect", ["msxbench", "sjasmplus", "sjasm", "glass", "pasmo"])
def test_ctrl_z_in_a_comment_or_string_ends_nothing(dialect):
    assert hex_of(' db 1 ; "\x1a¦ db "\x1a"¦ db 2¦\x1a\x1a', dialect) == "01 1a 02"


def test_sjasmplus_takes_ctrl_z_for_a_space():
    assert hex_of(" db 1¦\x1a¦\x1adb 2", "sjasmplus") == "01 02"


@pytest.mark.parametrize("dialect", ["msxbench", "sjasm", "glass", "pasmo", "tniasm"])
def test_code_after_ctrl_z_is_not_dropped(dialect):
    (error,) = errors_of(" db 1¦\x1a¦ db 2", dialect)
    assert "Ctrl-Z" in error.message
    assert error.span.line == 2


@pytest.mark.parametrize("dialect", ["msxbench", "sjasmplus", "sjasm", "pasmo", "tniasm"])
def test_scraps_of_older_text_in_the_last_record_are_dropped(dialect):
    assert hex_of(" db 1¦\x1aITE_X  db 0,2¦SPR", dialect) == "01"


@pytest.mark.parametrize("dialect", ["sjasmplus", "sjasm", "glass"])
def test_a_linked_file_names_its_neighbours_from_where_the_link_is(top, dialect):
    write(
        top, {"main.asm": ' include "a"', "x": " db 1", "lib/x": " db 2", "lib/a": ' include "x"'}
    )
    (top / "a").symlink_to(top / "lib/a")
    assert assemble("main.asm", dialect=dialect).data == b"\1"


def test_angle_brackets_search_the_named_folders_before_the_files_own(top):
    write(top, {"main.asm": ' incbin "x"\n incbin <x>', "x": "a", "lib/x": "b"})
    assert assemble("main.asm", dialect="sjasmplus", include=["lib"]).data == b"ab"


def test_a_name_in_the_wrong_case_must_agree_with_a_later_exact_one(top):
    write(top, {"main.asm": ' incbin "x"', "X": "a", "lib/x": "b"})
    if (top / "x").exists():
        pytest.skip("this file system ignores letter case")
    with pytest.raises(BuildError, match="write the name in the letter case of the right one"):
        assemble("main.asm", dialect="sjasmplus", include=["lib"])


def test_a_file_that_was_included_through_a_link_is_at_home_when_named_itself(top):
    files = {"x": " db 1", "lib/x": " db 2", "lib/a": ' include "x"'}
    write(top, {**files, "main.asm": ' include "a"\n include "lib/a"'})
    (top / "a").symlink_to(top / "lib/a")
    assert assemble("main.asm", dialect="sjasmplus").data == b"\1\2"


def test_a_projects_folder_is_searched_before_the_library(top):
    write(top, {"main.asm": ' include "lib/msx.asm"', "far/lib/msx.asm": " db 7"})
    settings = Settings(top / "main.asm", [top / "far", BUNDLED])
    assert run_passes(settings, dialect_named("glass"), Sources()).emitter.stream == b"\7"
