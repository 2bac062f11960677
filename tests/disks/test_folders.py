"""A folder as a disk, what of it a state withholds, and keeping what a program wrote."""

import json
import zlib
from pathlib import Path

import pytest

from msxbench import MsxbenchError
from msxbench.disks import folders
from msxbench.disks.folders import files_of_folder, image_of_files, image_of_folder, is_named
from msxbench.disks.sectors import DOUBLE_SIDED, LARGE
from msxbench.disks.withholding import refilled, without_unrelated
from msxbench.disks.writes import changed_files, pack_writes, take_writes
from tests.disks.volumes import LONG, contents, volume_of
from tests.folders import check, refusal, write


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_folder_gives_nothing_hidden_and_nothing_from_outside(tmp_path):
    inside, outside = tmp_path / "game", tmp_path / "other"
    (inside / "sub").mkdir(parents=True)
    outside.mkdir()
    for path in outside / "secret", inside / ".env", inside / "sub" / "a_long_name.dat":
        path.write_bytes(b"1")
    (inside / "file").symlink_to(outside / "secret")
    (inside / "folder").symlink_to(outside)
    volume = volume_of(image_of_folder(inside))
    assert contents(volume) == {"SUB/A_LONG_N.DAT": b"1"}
    assert volume.entry_of("..\\other\\secret") is None


def test_a_file_too_large_for_the_drive_is_named_when_it_is_read(tmp_path):
    with (tmp_path / "film.dat").open("wb") as film:
        film.truncate(8 << 20)
    with pytest.raises(MsxbenchError, match=r"FILM\.DAT is not on the disk"):
        volume_of(image_of_folder(tmp_path)).read_file("film.dat")


def test_which_names_get_onto_the_disk():
    wanted = ["12345678", "Same", "a.bin", "b/c/d/e/f"]
    others = ["12345678-long", "same", "a.text", "a.b.c", "é", "a+", "b/c/d/e/g/h", "B.dsk"]
    write(dict.fromkeys([*wanted, *others, "same.d/x", "SAME.D/y"], ""))
    found = files_of_folder(Path(), without=[".dsk"])
    assert [path.relative_to(Path.cwd()).as_posix() for path in found.values()] == [
        *("12345678", "a.bin", "b/c/d/e/f", "Same", "SAME.D/y")
    ]
    assert "B.DSK" in volume_of(image_of_folder(Path(), [".dsk"], b"b.dsk")).files()
    table = {("D/A.B", b"xa.b"): True, ("A.B", b"A       B  "): True, ("A", b"A"): False}
    check(is_named, table | {("A.B", b"A"): False})


def test_a_name_that_fits_comes_before_one_that_is_cut_to_it():
    write({"ABCDEFGH9": "long", "abcdefgh": "short"})
    assert files_of_folder(Path())["ABCDEFGH"].name == "abcdefgh"


def test_if_not_all_fit_the_nearest_and_smallest_are_taken(monkeypatch):
    write({"a": "333", "b": "22", "c": "1", "d/e": ""})
    for room, expected in (3 * 4096 + 6, "A B C"), (3 * 4096 + 5, "B C D/E"):
        monkeypatch.setattr(folders, "MOST_BYTES", room)
        assert " ".join(files_of_folder(Path())) == expected
    for limit, value in ("MOST_FILES", 3), ("MOST_LOOKED_AT", 4):
        with monkeypatch.context() as patch:
            patch.setattr(folders, limit, value)
            assert " ".join(files_of_folder(Path())) == "B C"


def test_a_folder_is_a_floppy_up_to_600_kb_and_100_files():
    for size, geometry in (599 * 1024, DOUBLE_SIDED), (599 * 1024 + 1, LARGE):
        write({"big/a": bytes(size)})
        assert volume_of(image_of_folder(Path("big"))).geometry == geometry
    for names, geometry in (range(100), DOUBLE_SIDED), ([100], LARGE):
        write({f"many/{name}": "" for name in names})
        assert volume_of(image_of_folder(Path("many"))).geometry == geometry


def kept(program, files):
    volume = volume_of(without_unrelated(image_of_files(files), program, (".c",)))
    return " ".join(name for name, entry in volume.files().items() if not volume.is_withheld(entry))


def test_a_state_keeps_the_files_that_the_program_leads_to():
    files = {"AUTOEXEC.BAT": b"go", "GO.COM": b"a.txt", "A.TXT": b"a", "B.TXT": b"b", "G.COM": b"g"}
    assert kept(b"", files) == "AUTOEXEC.BAT GO.COM A.TXT"
    files = {"D/L.DAT": b"\0", "K.DAT": b"text", "M.C": b"c", "X": b"x", "Y.Z": b"y", "E": b""}
    table = {
        b"l1.dat m.c": "E D/L.DAT",
        b"K       DAT": "K.DAT E D/L.DAT",
        b"update x": "X E",
        b"l xx Y       Z  ": "Y.Z E",
    }
    check(lambda program: kept(program, files), table)


def test_what_is_withheld_comes_back_from_a_disk_that_has_it_in_the_same_size():
    files = {"A": LONG, "B": b"secret", "C": b"3", "D": None}
    whole = image_of_files(files)
    shared = without_unrelated(whole, b"c", ())
    assert len(shared) == len(whole) and LONG[100:200] not in shared and b"secret" not in shared
    message = "B was left out of the save state; load that with the program's folder"
    assert refusal(volume_of(shared).read_file, "b") == message
    assert (refilled(shared, whole), refilled(shared, None)) == (whole, shared)
    partly = volume_of(refilled(shared, image_of_files({"A": b"1", "B": b"public", "C": b"4"})))
    assert partly.is_withheld(partly.entry_of("a"))
    assert (partly.read_file("b"), partly.read_file("c")) == (b"public", b"3")
    foreign = b"x" + shared[1:]
    assert refilled(foreign, whole) == without_unrelated(foreign, b"", ()) == foreign


def test_the_files_that_a_program_has_changed():
    volume = volume_of({"same": b"1", "edited": LONG, "longer": b"3", "gone": b"4", "left": b"5"})
    assert (changed_files(volume), pack_writes(volume)) == ({}, b"")
    volume.write(volume.entry_of("same"), 0, b"1")
    volume.sectors.write((14 + 2 + 6) * 512, b"x")
    volume.resize(volume.entry_of("longer"), 2)
    volume.write_file("new", b"")
    volume.delete(volume.entry_of("gone"))
    edited = LONG[:3072] + b"x" + LONG[3073:]
    assert changed_files(volume) == {"GONE": None, "EDITED": edited, "LONGER": b"3\0", "NEW": b""}
    assert [volume.is_written(volume.entry_of(name)) for name in ("same", "left")] == [True, False]


def test_what_was_written_outlives_a_change_of_the_disk():
    played = volume_of({"game": b"1", "old": b"2", "other": b""})
    played.write_file("score", b"99")
    played.delete(played.entry_of("old"))
    played.delete(played.entry_of("other"))
    same, rebuilt = volume_of(played.sectors.image), volume_of({"game": LONG, "old": b"2"})
    for volume in same, rebuilt:
        take_writes(volume, pack_writes(played))
    assert same.sectors.written == played.sectors.written
    assert contents(rebuilt) == {"GAME": LONG, "SCORE": b"99"}
    take_writes(same, b"")
    assert same.sectors.written == {}


@pytest.mark.parametrize(
    ("sector", "files", "is_kept"), [(14, {}, True), (13, {}, False), (20, {"a": b""}, False)]
)
def test_bare_sectors_outlive_it_only_on_a_disk_that_has_no_files(sector, files, is_kept):
    played = volume_of({})
    played.sectors.write(sector * 512, b"\xe5")
    rebuilt = volume_of(image_of_files(files) + b"changed")
    take_writes(rebuilt, pack_writes(played))
    assert list(rebuilt.sectors.written) == ([sector] if is_kept else [])


def test_writes_that_are_damaged_or_do_not_fit_change_nothing():
    volume = volume_of({})
    content = {"image": "", "sectors": {0: ""}, "files": {"A": "", "B+": ""}}
    for packed, message in (
        (b"junk", "they are not what was written to a disk"),
        (zlib.compress(json.dumps(content).encode()), "cannot be called B"),
    ):
        with pytest.raises(ValueError, match=message):
            take_writes(volume, packed)
    assert volume.sectors.written == {}
