"""Programs under the built-in DOS. Expected values are those of the MSX-DOS manuals."""

import pytest

from msxbench import Machine, MsxbenchError, Program, assemble, saves
from msxbench.cli import main
from msxbench.disks.folders import image_of_files
from msxbench.replay import Replay

DATA = bytes(range(200))
SAVES_A_SCORE = """
        ld de,name
        xor a
        ld b,a
        ld c,0x44
        call 5
        ld de,name
        ld hl,5
        ld c,0x49
        call 5
        ld de,text
        ld c,9
        call 5
        ld bc,7 * 256 + 0x62
        jp 5
name:   db "score.dat",0
text:   db "Saved",27,"K",13,10,"$"
"""


@pytest.fixture
def source(tmp_path):
    def write(code, origin=0x100):
        (tmp_path / "data.bin").write_bytes(DATA)
        (tmp_path / "game.asm").write_text(f" org {origin}\n{code}\n")
        return tmp_path / "game.asm"

    return write


def got(m, address, size):
    return bytes(m.memory[address : address + size])


def test_a_program_prints_writes_and_ends_and_the_folder_stays(source, tmp_path):
    m = Machine(source(SAVES_A_SCORE))
    start = m.snapshot()
    assert m.exit_code is None
    assert (m.run_to_exit(), m.output, m.disk["SCORE.DAT"]) == (7, "Saved\x1bK\n", b"score")
    assert b"Saved" in bytes(m.vram[0:0x2000])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.bin", "game.asm"]
    m.restore(start)
    assert (m.exit_code, m.output, list(m.disk)) == (None, "", ["DATA.BIN"])


def test_arguments_are_in_page_0_as_text_and_as_two_fcbs(source):
    m = Machine(source(" jr $"), arguments="one.txt a:*.c")
    m.run_frames(10)
    assert got(m, 0x80, 16) == b"\x0e one.txt a:*.c\0"
    assert (got(m, 0x5C, 12), got(m, 0x6C, 12)) == (b"\0ONE     TXT", b"\1????????C  ")


def test_a_call_that_is_lacking_is_named_with_its_line(source):
    with pytest.raises(MsxbenchError, match=r"(?s)game\.asm:3.*68h \(_RAMD\)"):
        Machine(source(" ld c,0x68\n call 5\n ret")).run_frames(10)


def test_a_boot_sector_reads_sectors_in_three_ways(source):
    boot = """
        db 0xEB
        ds 0x1D,0
        ret nc
        ld hl,0x4000
        ld de,1
        ld bc,0x01F9
        xor a
        call 0xFFA7
        ld de,0x0200
        ld c,0x1A
        call 0xF37D
        ld de,2
        ld hl,0x0100
        ld c,0x2F
        call 0xF37D
        ld hl,0x9000
        ld de,1440
        ld bc,0x01F9
        xor a
        call 0x4010
        ld (0x9000),a
        ld a,(0xF342)
        ld h,0x40
        call 0x24
        jr $"""
    image = assemble(source(boot, 0xC000)).data.ljust(512) + b"1" * 512 + b"2" * 512
    m = Machine(image.ljust(737_280))
    m.run_frames(10)
    assert (got(m, 0x41FF, 1), got(m, 0x3FF, 1), m.memory[0x9000]) == (b"1", b"2", 8)


def test_autoexec_runs_its_lines_in_order(source):
    code = assemble(source(SAVES_A_SCORE)).data
    files = {"autoexec.bat": b"rem 1\r\necho Hi\r\nmissing\r\ngame\r\n\x1a", "game.com": code}
    m = Machine(Program(image_of_files(files), name="a.dsk"))
    assert (m.run_to_exit(), m.output) == (7, "Hi\nBad command or file name\nSaved\x1bK\n")


def test_a_state_holds_the_disk_as_it_was(source, tmp_path):
    m = Machine(source(SAVES_A_SCORE))
    m.run_to_exit()
    saves.save_state(m, tmp_path / "a.state")
    (tmp_path / "more.bin").write_bytes(b"since")
    later = Machine(tmp_path / "game.asm")
    saves.load_state(later, tmp_path / "a.state")
    assert (dict(later.disk), later.exit_code) == ({"DATA.BIN": DATA, "SCORE.DAT": b"score"}, 7)


def test_saving_into_a_folder_follows_no_link_out_of_it(source, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "kept"
    outside.write_bytes(b"kept")
    (tmp_path / "score.dat").symlink_to(outside)
    m = Machine(source(SAVES_A_SCORE))
    m.run_to_exit()
    with pytest.raises(MsxbenchError, match="no plain file inside"):
        m.disk.save(tmp_path)
    assert outside.read_bytes() == b"kept"


def test_a_built_disk_runs_and_changes_only_on_request(source, tmp_path, capsys):
    disk, kept = tmp_path / "out.dsk", str(tmp_path / "kept.sram")
    assert main(["build", "-q", str(source(SAVES_A_SCORE)), "-o", str(disk)]) == 0
    built = disk.read_bytes()
    assert main(["run", "--headless", str(disk), "--sram", kept]) == 7
    assert (capsys.readouterr().out, len(built), disk.read_bytes()) == ("Saved\n", 737_280, built)
    assert Machine(disk, sram=saves.read_sram(kept)).disk["score.dat"] == b"score"
    main(["run", "--headless", str(disk), "--save-disk", str(disk)])
    assert list(Machine(disk).disk) == ["OUT.COM", "AUTOEXEC.BAT", "SCORE.DAT"]


def test_a_sound_program_gives_check_nothing_to_report(source):
    assert main(["check", str(source(SAVES_A_SCORE)), "--frames", "20"]) == 0


@pytest.mark.parametrize(("neighbour", "status"), [("stage_number", 0), ("lives", 1)])
def test_a_copy_may_take_in_a_part_with_its_name(source, neighbour, status):
    copy = " ld hl,stage\n ld de,0x8000\n ld bc,6\n ldir\n ret"
    code = f"{copy}\nstage: db 1,2,3,4,5\n{neighbour}: db 1"
    assert main(["check", str(source(code)), "--frames", "20"]) == status


EXIT_WITH_LENGTH = bytes.fromhex("3a8000 47 0e62 c30500")


def test_a_replay_holds_the_arguments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.com").write_bytes(EXIT_WITH_LENGTH)
    assert main(["run", "--headless", "--record", "a.replay", "x.com", "a;#", "%20"]) == 8
    assert Replay.read("a.replay").arguments == "a;# %20"
    assert main(["run", "--headless", "--frames", "60", "--replay", "a.replay", "x.com"]) == 8
