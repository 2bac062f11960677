"""A save state of a folder carries the program's files and no others."""

import base64
import gzip
import re

import pytest

from msxbench import Machine, saves
from msxbench.disks.folders import image_of_files
from msxbench.errors import MsxbenchError

COM = b"\x18\xfeLEVEL1.DAT\0HELP.TXT\0MAIN.C\0"
PRIVATE = ("notes.txt", "id_rsa", "main.c", "tax.pdf", "keys.dat", ".env")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "game"
    folder.mkdir()
    (folder / "GAME.COM").write_bytes(COM)
    (folder / "AUTOEXEC.BAT").write_text("game\r\n")
    (folder / "go.bas").write_text('10 GOTO 10\r\n20 BLOAD"LEVEL1.DAT":BLOAD"HELP.TXT"\r\n')
    (folder / "level2.dat").write_bytes(b"\0second level")
    (folder / "help.txt").write_text("press space")
    for name in PRIVATE:
        (folder / name).write_text(f"SECRET of {name}")
    return folder


def carried(path):
    text = gzip.decompress(path.read_bytes())
    return text + b"".join(map(base64.b64decode, re.findall(rb'"base64": ?"([^"]*)"', text)))


@pytest.mark.parametrize("target", ["", "GAME.COM", "go.bas"])
def test_unrelated_files_stay_at_home_and_come_back_from_the_folder(folder, target):
    machine, state = Machine(folder / target), folder.parent / "shared.state"
    machine.disk["SCORE.DAT"] = b"99"
    saves.save_state(machine, state)
    assert b"SECRET" not in carried(state)
    assert b"second level" in carried(state)
    assert b"press space" in carried(state)
    again = Machine(folder / target)
    saves.load_state(again, state)
    assert again.disk.image == machine.disk.image
    assert again.snapshot().program is None


def test_without_the_folder_a_file_that_was_left_out_is_an_error(folder):
    state = folder.parent / "shared.state"
    saves.save_state(Machine(folder), state)
    friend = Machine(saves.read_state(state).snapshot.program)
    saves.load_state(friend, state)
    assert friend.disk["LEVEL2.DAT"] == b"\0second level"
    with pytest.raises(MsxbenchError, match=r"NOTES\.TXT was left out of the save state"):
        friend.disk["NOTES.TXT"]


def test_a_link_does_not_bring_a_hidden_file_onto_the_disk(folder):
    (folder / "level1.dat").symlink_to(".env")
    assert "LEVEL1.DAT" not in list(Machine(folder).disk)


def test_an_image_is_the_users_own_choice_and_is_kept_whole_and_once(folder):
    (folder / "a.dsk").write_bytes(image_of_files({"GAME.COM": COM, "N.TXT": b"SECRET"}))
    saves.save_state(Machine(folder / "a.dsk"), folder / "a.state")
    assert carried(folder / "a.state").count(b"SECRET") == 1
