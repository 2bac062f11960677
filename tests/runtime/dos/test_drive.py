"""The drive's calls as a whole; and the drive in snapshots, in SRAM, and as `Machine.disk`."""

import pytest

from msxbench import Machine, MsxbenchError, Program
from msxbench.errors import UnknownName, UsageError
from tests.runtime.dos.rig import BUFFER, DATA, IDLE, with_disk
from tests.sources import machine


def test_dos_has_the_calls_of_its_specification_but_five(dos):
    lacking = {0x54, 0x60, 0x61, 0x67, 0x68}
    assert dos.m.system.drive._calls.keys() == {*range(0x32), *range(0x40, 0x71)} - lacking


def test_a_snapshot_shares_nothing_with_the_machine(dos):
    dos(0x43, de="data.bin", a=0)
    dos(0x45, b=9)
    before = dos.m.snapshot()
    for _ in range(2):
        assert dos(0x65, "b") == 0xC2
        dos(0x48, b=5, de=BUFFER, hl=2)
        dos(0x49, b=5, de="x", hl=1)
        dos(0x02, e=ord("!"))
        assert (dos.get(BUFFER, 2), dos.m.output) == (DATA[:2], "!")
        dos.m.restore(before)
        assert dos.m.disk["DATA.BIN"] == DATA


def test_a_state_with_no_drive_leaves_the_disk_unwritten(dos):
    dos.m.system.drive.restore(None)
    assert (list(dos.m.disk), dos.m.sram) == ([], b"")


@pytest.mark.parametrize(
    ("name", "last_right", "first_wrong"),
    [
        ("transfer_address", 0xFFFF, 0x10000),
        ("last_error", 255, 256),
        ("clock", 1 - 2**32, -(2**32)),
        ("unprinted", 0, 1),
        ("pattern", bytes(11), bytes(12)),
        ("directory", 0, "0"),
        ("written", {}, []),
        ("handles", {"63": [0] * 4}, {"64": [0] * 4}),
        ("handles", {"0": [2**32 - 1] * 4}, {"0": [2**32] * 4}),
    ],
)
def test_a_damaged_state_is_refused(dos, name, last_right, first_wrong):
    drive = dos.m.system.drive
    drive.restore(drive.save() | {name: last_right})
    with pytest.raises(ValueError):
        drive.restore(drive.save() | {name: first_wrong})


def test_sram_is_what_was_written_and_outlasts_a_reset():
    m = with_disk({"A.COM": IDLE})
    for data in b"one", b"two":
        m.disk["SCORE"] = data
        assert m.sram is m.sram
        assert Machine(m.setup, sram=m.sram).disk["SCORE"] == data
    m.reset()
    assert dict(m.disk) == {"A.COM": IDLE, "SCORE": b"two"}


def test_a_snapshot_brings_the_disk_that_it_was_made_with(tmp_path):
    (tmp_path / "a.com").write_bytes(IDLE)
    before = Machine(tmp_path / "a.com").snapshot()
    (tmp_path / "new.dat").write_bytes(b"1")
    m = Machine(tmp_path / "a.com")
    m.restore(before)
    assert (list(m.disk), m.setup.medium.disk) == (["A.COM"], before.disk)


def test_a_pure_routine_forgets_what_it_wrote(dos):
    duplicate = dos.m.routine(5)
    assert [duplicate(c=0x47, b=0).b for _ in range(2)] == [5, 5]


def test_the_disk_is_a_mapping_of_its_files():
    m = with_disk({"SUB/A.TXT": b"a", "EMPTY": b""})
    assert (len(m.disk), m.disk["sub/a.txt"], m.disk["empty"]) == (2, b"a", b"")
    for path in "SUB", "SUB/B.TXT":
        with pytest.raises(UnknownName, match=f"unknown file '{path}'"):
            m.disk[path]
    with pytest.raises(UsageError, match="runs on a machine with no drive"):
        machine(" ret").disk  # noqa: B018


def test_saving_writes_an_image_or_the_changed_files_in_the_folders_letter_case(tmp_path):
    (tmp_path / "out" / "Saves").mkdir(parents=True)
    (tmp_path / "out" / "a long name.dat").write_bytes(b"old")
    m = with_disk({"SAME": b"s", "GONE": b"g"})
    m.system.drive.volume.delete(m.system.drive.volume.entry_of("GONE"))
    m.disk["SAVES/A/B/ONE"], m.disk["SAVES/A/B/TWO"] = b"1", b"2"
    m.disk.save(tmp_path / "out")
    files = {
        path.relative_to(tmp_path / "out").as_posix()
        for path in tmp_path.rglob("*")
        if path.is_file()
    }
    assert files == {"a long name.dat", "Saves/A/B/ONE", "Saves/A/B/TWO"}
    m.disk.save(tmp_path / "b.dsk")
    assert dict(Machine(Program((tmp_path / "b.dsk").read_bytes())).disk) == dict(m.disk)


def test_nothing_is_saved_if_one_file_cannot_be(tmp_path):
    m = with_disk({})
    m.disk["A"], m.disk["B/C"] = b"1", b"2"
    (tmp_path / "B" / "C").mkdir(parents=True)
    with pytest.raises(MsxbenchError, match="it is no plain file inside"):
        m.disk.save(tmp_path)
    (tmp_path / "B" / "C").rmdir()
    (tmp_path / "B").rmdir()
    (tmp_path / "B").write_bytes(b"")
    with pytest.raises(MsxbenchError):
        m.disk.save(tmp_path)
    assert not (tmp_path / "A").exists()
