"""Two files that load at one address, and a lone BLOAD file."""

import struct

import pytest

from msxbench import Machine, MsxbenchError, RunError
from msxbench.analysis.profile import Profile
from msxbench.cli import main
from msxbench.debugger import Session
from msxbench.disks.folders import image_of_files
from msxbench.replay import Replay

FILES = {
    "autoexec.bas": '10 BLOAD"ONE.BIN",R\n20 FOR I=1 TO 20:NEXT:BLOAD"TWO.BIN",R\n',
    "one.asm": " bload first\nfirst: ld a,3\n ld (0xD000),a\nsame: ret\n",
    "two.asm": " bload second\nsecond: halt\n jr second\ndouble: add a,a\nsame: ret\n",
    "msxbench.toml": 'loader="autoexec.bas"\n[files]\n"one.bin"="one.asm"\n"two.bin"="two.asm"\n',
}
# ld (C100h),sp and then a loop
SAVE_SP = b"\xed\x73\x00\xc1\x18\xfe"


def bload(start, body):
    return struct.pack("<BHHH", 0xFE, start, start + len(body) - 1, start) + body


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def here(m):
    where = m.places.locate(0xC000)
    return m.places.name_at(where), m.places.span_at(where).text


def test_an_address_has_the_names_and_lines_of_the_file_that_is_loaded(folder):
    m = Machine(folder)
    m.run_until("first")
    assert here(m) == ("first", "first: ld a,3")
    assert m.places.address_of("same") == 0xC005
    before = m.snapshot()
    m.run_until("second")
    assert here(m) == ("second", "second: halt")
    assert m.places.address_of("same") == 0xC004
    m.restore(before)
    assert here(m)[0] == "first"


def test_a_call_waits_for_the_file_of_its_routine(folder):
    m = Machine(folder)
    assert m.routine("double")(a=21).a == 42
    assert m.call("double", a=4).a == 8
    assert m.memory[0xD000] == 3
    with pytest.raises(RunError, match=r"'first' is in ONE\.BIN, which is not loaded now"):
        m.call("first")


def test_a_breakpoint_stops_only_in_its_own_file(folder):
    session = Session(Machine(folder))
    session.break_at_line("two.asm", 2)
    assert session.resume(30).reason == "breakpoint"
    assert here(session.machine)[0] == "second"
    session.break_at("first")
    session.resume_back()
    assert here(session.machine)[0] == "first"


def test_a_profile_names_the_file_that_ran(folder):
    m = Machine(folder)
    with Profile(m) as profile:
        m.run_frames(10)
    runs = {line.text: line.runs for line in profile.lines}
    assert runs["first: ld a,3"] == 1


@pytest.mark.parametrize("target", [".", "two.asm"])
def test_the_loader_is_found_with_no_project_file(folder, target):
    (folder / "msxbench.toml").unlink()
    assert list(Machine(folder / target).program.parts) == ["ONE.BIN", "TWO.BIN"]


def test_build_writes_each_file_and_the_loader_takes_symbols_from_beside_them(folder):
    assert main(["build", str(folder), "--quiet"]) == 0
    assert (folder / "two.bin").read_bytes() == bload(0xC000, b"\x76\x18\xfd\x87\xc9")
    (folder / "two.sym").write_text("twice: equ 0C003h\n")
    assert Machine(folder / "autoexec.bas").call("twice", a=5).a == 10


def test_a_loader_needs_its_files_table(folder):
    (folder / "msxbench.toml").write_text('loader="autoexec.bas"\n')
    with pytest.raises(MsxbenchError, match=r"goes with a table \[files\]"):
        Machine(folder)


@pytest.mark.parametrize("others", [{}, {"GO.LDR": b'1 BLOAD"G.BIN",R', "X.BIN": b"\xfe"}])
def test_a_disk_starts_its_one_obvious_program(tmp_path, others):
    (tmp_path / "a.dsk").write_bytes(image_of_files({"G.BIN": bload(0xC000, SAVE_SP), **others}))
    m = Machine(tmp_path / "a.dsk")
    m.run_frames(6)
    assert m.memory.word(0xC100) == 0xDB91


def stack_of(m):
    m.run_frames(6)
    return m.memory.word(0xC100)


@pytest.mark.parametrize(
    ("start", "is_low"), [(0xDA8A, True), (0xDA8B, False), (0xDB92, False), (0xDB93, True)]
)
def test_a_lone_file_has_the_stack_of_a_drive_unless_it_is_there_itself(start, is_low):
    sp = stack_of(Machine(bload(start, SAVE_SP)))
    assert sp == 0xDB91 if is_low else 0xF080 < sp < 0xF0A0


def test_a_replay_from_before_the_drive_keeps_the_high_stack():
    m, keys = Machine(bload(0xC000, SAVE_SP)), Replay(length=6)
    keys.identify(m.identity)
    m.play(Replay.parse(str(keys)))
    assert stack_of(m) == 0xDB91
    m.reset()
    m.play(Replay.parse(str(keys).replace("stack drive\n", "")))
    assert 0xF080 < stack_of(m) < 0xF0A0


def test_a_lone_file_that_calls_the_drive_has_one():
    # ld c,0Ch (the version), call F37Dh, ld (C100h),hl
    assert stack_of(Machine(bload(0xC000, bytes.fromhex("0e0c cd7df3 2200c1 18fe")))) == 0x22


def test_a_source_can_name_its_own_file(folder):
    (folder / "msxbench.toml").unlink()
    (folder / "one.asm").unlink()
    header = ' output "one.bin"\n db 0xFE\n dw go, go, go\n org 0xC000\ngo: ret\n'
    (folder / "setup.asm").write_text(header)
    assert "go" in Machine(folder / "two.asm").program.parts["ONE.BIN"].symbols


def test_check_takes_no_pointer_of_one_file_for_a_table_of_the_other(folder):
    copy = " ld hl,0\n ld bc,{}\n ldir\n"
    one = f" bload first\nfirst: ld de,long\n{copy.format(7)} ret\n nop\nlong: ds 12,1\n"
    two = f" bload go\ngo: ld de,short\n{copy.format(4)}.l: jr .l\nshort: ds 4,1\nmore: ds 8,2\n"
    (folder / "one.asm").write_text(one)
    (folder / "two.asm").write_text(two)
    assert main(["check", str(folder), "--frames", "20", "--machines", "msx2"]) == 0
