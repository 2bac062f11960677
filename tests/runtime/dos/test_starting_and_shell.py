"""What a disk starts, and what a batch file does."""

import pytest

from msxbench import Machine, MsxbenchError, Program, Unsupported
from msxbench.disks.fat import Volume
from msxbench.disks.folders import image_of_files
from msxbench.disks.sectors import Sectors
from msxbench.runtime.dos.starting import first_command, has_own_boot_code, loader_needs_msx2_plus
from tests.runtime.dos.rig import BUFFER, IDLE, Rig, with_disk

ENDS_WITH_7 = bytes.fromhex("016207 c30500")  # ld bc,0762h; jp 5
LOADER = b'10 BLOAD"G.BIN",R'


def volume(files):
    return Volume(Sectors(image_of_files(files)))


def batch(text, files=()):
    m = with_disk({"AUTOEXEC.BAT": text, **dict(files)})
    m.run_to_exit(30)
    return m


def at_program(files, **options):
    m = with_disk(files, **options)
    m.run_until(0x100, 30)
    return Rig(m)


def test_the_first_command_is_an_autoexec_file_or_the_only_program():
    for names, command in [
        ("AUTOEXEC.BAT AUTOEXEC.BAS", "AUTOEXEC.BAS"),
        ("AUTOEXEC.BAT AUTOEXEC.BAS COMMAND.COM", "AUTOEXEC.BAT"),
        ("COMMAND.COM A.COM B.BAS", "A.COM"),
        ("A.COM B.COM C.BAS", None),
        ("A.BAS B.BIN", "A.BAS"),
        ("B.BIN D/A.COM", "B.BIN"),
        ("A.TXT", None),
    ]:
        assert first_command(volume(dict.fromkeys(names.split(), b"1 CLS"))) == command, names
    loaders = {"A.BAS": b"1 CLS", "GO.BAS": LOADER, "G.BIN": b"\xfe"}
    assert first_command(volume(loaders)) == "GO.BAS"
    assert first_command(volume(loaders | {"A.COM": IDLE})) == "A.COM"


def test_only_a_games_own_boot_code_counts():
    for jump, code, names, is_own in [
        (0xEB, b"\xd0", "", True),
        (0xE9, bytes(5) + b"\xd0", "", True),
        (0xEB, bytes(6) + b"\xd0", "", False),
        (0xEA, b"\xd0", "", False),
        (0xEB, b"\xc9", "", False),
        (0xEB, b"\xd0IO      SYS", "", False),
        (0xEB, b"\xd0IBMBIO  COM", "", False),
        (0xEB, b"\xd0MSXDOS  SYS", "", False),
        (0xEB, b"\xd0MSXDOS  SYS", "MSXDOS.SYS", True),
        (0xEB, b"\xd0MSXDOS  SYS", "MSXDOS.SYS COMMAND.COM", False),
        (0xEB, b"\xd0MSXDOS  SYS", "MSXDOS.SYS AUTOEXEC.BAS", False),
    ]:
        disk = volume(dict.fromkeys(names.split(), b"1"))
        disk.sectors.write(0, bytes([jump]))
        disk.sectors.write(0x1E, code)
        assert has_own_boot_code(disk) == is_own, (jump, code, names)


def test_a_loader_or_one_that_it_runs_may_ask_for_an_msx2_plus():
    files = {"AUTOEXEC.BAS": b'1 RUN"B.BAS"', "B.BAS": b"1 SCREEN 12", "C.BAS": b"1 SCREEN 8"}
    commands = {"": True, "BASIC B.BAS": True, "C.BAS": False, "NONE": False}
    assert {one: loader_needs_msx2_plus(volume(files), one) for one in commands} == commands
    damaged = volume(files)
    damaged.store(damaged.entry_of("B.BAS")._replace(cluster=1))
    assert loader_needs_msx2_plus(damaged, "") is False


def test_a_disk_that_starts_nothing_lists_twenty_of_its_programs():
    start = "the disk starts nothing: it has no boot code, AUTOEXEC.BAT or AUTOEXEC.BAS"
    names = [f"P{number:02}.COM" for number in range(21)]
    advice = f"; name one of {', '.join(names[:20])} with --args (arguments= in Python)"
    for files, message in ([], start), (names, start + advice):
        with pytest.raises(MsxbenchError) as raised:
            with_disk(dict.fromkeys(files, IDLE)).run_frames(10)
        assert str(raised.value) == message


def booting(code, files=(), **options):
    image = bytearray(image_of_files(dict(files)))
    image[0x1E : 0x1E + len(code)] = code
    return Machine(Program(bytes(image), name="a.dsk"), model="msx2", **options), image[:512]


def test_the_boot_sector_is_called_twice_and_then_the_first_command_runs():
    m, sector = booting(b"\xd0\xc9", {"A.COM": ENDS_WITH_7})
    for carry, page_0 in (0, "bios"), (1, "ram"):
        m.run_until(0xC01E)
        r = m.registers
        assert (r.a, r.f, r.hl, r.de, r.sp) == (0, carry, 0xF323, 0xF36B, 0xC1FE)
        assert [m.places.locate(at).chip for at in (0, 0x4000)] == [page_0, "cartridge"]
        assert m.memory[0xC000:0xC1FE] == sector[:510] and m.memory.read(0xED97, 512) == sector
        assert m.board.cpu.interrupts_enabled
    assert m.run_to_exit() == 7


def test_a_command_takes_the_place_of_the_boot_sector():
    assert booting(IDLE, {"A.COM": ENDS_WITH_7}, arguments="a")[0].run_to_exit(20) == 7


def test_a_program_starts_with_its_arguments_a_stack_and_interrupts():
    dos = at_program({"SUB/GO.COM": IDLE}, arguments="sub\\go one.txt/p  b:*.c 3")
    tail = b" one.txt/p  b:*.c 3"
    assert dos.get(0x80, len(tail) + 2) == bytes([len(tail)]) + tail + b"\0"
    assert (dos.get(0x5C, 12), dos.get(0x6C, 12)) == (b"\0ONE     TXT", b"\2????????C  ")
    assert (dos.m.registers.sp, dos.get(0xDBFE, 2)) == (0xDBFE, b"\0\0")
    assert dos.m.board.cpu.interrupts_enabled
    for name, value in ("program", "A:\\SUB\\GO.COM"), ("parameters", tail.decode()):
        dos(0x6B, hl=name, de=BUFFER, b=99)
        assert dos.text() == value


def test_the_start_of_a_disk_is_its_programs_first_instruction():
    m = with_disk({"AUTOEXEC.BAT": b"rem\nset a=1\ngo", "GO.COM": IDLE})
    loads = []
    m.system.drive.on_load.subscribe(lambda *load: loads.append(load))
    m.system.start()
    assert (m.registers.pc, loads) == (0x100, [("GO.COM", 0, 0x100, 2)])


def test_arguments_and_programs_have_limits():
    at_program({"A.COM": IDLE.ljust(0xDAFE)}, arguments="a " + "x" * 125)
    with pytest.raises(MsxbenchError, match="arguments under DOS have under 126 characters"):
        at_program({"A.COM": IDLE}, arguments="a " + "x" * 126)
    with pytest.raises(MsxbenchError, match=r"has 56,063 bytes, and MSX-DOS has room for 56,062"):
        at_program({"A.COM": bytes(0xDAFF)})
    with pytest.raises(MsxbenchError, match="needs 64 KB of RAM, and the model msx1-16k has less"):
        at_program({"A.COM": IDLE}, model="msx1-16k")


@pytest.mark.parametrize(
    ("names", "version"),
    [("", 2), ("MSXDOS.SYS", 0), ("MSXDOS.SYS MSXDOS2.SYS", 2), ("MSXDOS.SYS NEXTOR.SYS", 2)],
)
def test_the_version_is_that_of_the_system_files(names, version):
    assert at_program({"A.COM": IDLE, **dict.fromkeys(names.split(), b"1")})(0x6F, "b") == version


@pytest.mark.parametrize("end", ["c9", "c7", "0e00 c30500"])
def test_each_old_way_to_end_gives_0(end):
    assert batch(b"a\nb", {"A.COM": ENDS_WITH_7, "B.COM": bytes.fromhex(end)}).exit_code == 0


def test_the_next_program_has_the_users_segments_and_the_usual_pages_again():
    dos = at_program({"AUTOEXEC.BAT": b"a\na", "A.COM": b"\xc7"})
    table = dos.at(0xFFCA, "hl", de=0x0402)
    dos.at(table, a=0, b=0)
    dos.at(table, a=1, b=0)
    for page in 1, 2:
        dos.at(table + 24 + 6 * page, a=9)
    dos.m.run_until(0x100)
    assert (dos.at(0xFFCA, "c", de=0x0402), dos.m.board.ram.segments) == (25, [3, 2, 1, 0])


def test_a_batch_file_prints():
    text = b"\xef\xbb\xbf@ECHO OFF\r\n; a\n\nver/x\n  echo Hi  you\rcls\ntype a.txt\ntype b\n"
    m = batch(text + b"missing\nexit\necho no\x1aecho no", {"A.TXT": b"one\r\n\x1atwo"})
    assert m.output == "Hi  you\n\fone\nFile not found\nBad command or file name\n"
    assert m.exit_code == 0


def test_a_batch_file_hands_its_arguments_to_another_which_does_not_return():
    m = batch(b"two x y\necho no", {"TWO.BAT": b"echo %0-%2-%1-%9.\x1a\necho no"})
    assert m.output == "two-y-x-.\n"


def test_a_batch_file_sets_variables_changes_directory_and_deletes():
    files = {"S/A.TMP": b"", "S/B.TXT": b"", "S/D.TMP/X": b"", "S/GO.COM": ENDS_WITH_7}
    m = batch(b"set a = b c\nset d e\ncd s\ndel *.tmp\ngo.com", files)
    environment = m.snapshot().state["drive"]["environment"]
    assert (environment["A"], environment["D"], m.exit_code) == ("b c", "e", 7)
    assert sorted(m.disk) == ["AUTOEXEC.BAT", "S/B.TXT", "S/D.TMP/X", "S/GO.COM"]


@pytest.mark.parametrize("line", [b'basic "go.bas"', b"go.bas"])
def test_basic_ends_the_batch_file_and_brings_back_the_bios(line):
    files = {"A.COM": b"\xc9", "GO.BAS": b"1 POKE&HC000,7"}
    m = with_disk({"AUTOEXEC.BAT": b"a\n" + line + b"\necho no", **files})
    m.run_frames(10)
    assert [m.places.locate(at).chip for at in (0, 0x4000, 0x8000)] == ["bios", "bios", "ram"]
    assert (m.memory[0xC000], m.snapshot().state["drive"]["commands"]) == (7, [])


@pytest.mark.parametrize(
    ("line", "error", "message"),
    [
        (b"dir/w", Unsupported, "the built-in DOS lacks the command DIR, in 'dir/w'"),
        (
            b"basic",
            Unsupported,
            "the command BASIC names no file, and there is no BASIC to type in",
        ),
        (b"cd x", MsxbenchError, "the command 'cd x' fails: directory not found"),
        (b"sub.d 1", MsxbenchError, "there is no program SUB.D on the disk, for 'sub.d 1'"),
    ],
)
def test_a_command_that_cannot_be_done_is_named(line, error, message):
    with pytest.raises(error) as raised:
        batch(line, {"SUB.D/X": b""})
    assert str(raised.value) == message
