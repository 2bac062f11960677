import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from msxbench import Machine
from msxbench.analysis.executed import Recording
from msxbench.analysis.trace.sprite_paths import SCALE
from msxbench.analysis.trace.text import trace
from msxbench.cli import main
from tests.sources import cartridge, lines
from tools import openmsx

REGISTERS = ("af", "bc", "de", "hl", "ix", "iy", "sp")
IDLE = "idle: | ei | halt | jr idle"


def traced(machine, frames):
    trace(machine, frames, stream := io.BytesIO())
    return stream.getvalue().decode().splitlines()


def from_start(text, frames=1, **options):
    machine = Machine(cartridge(lines(text)), **options)
    machine.run_until("start")
    return traced(machine, frames)


def test_each_line_is_the_machine_before_that_instruction():
    stepped, cpu = (machine := Machine("shooter")), machine.board.cpu
    found = traced(Machine("shooter"), 24)
    assert any(line.endswith("interrupt") for line in found)
    for line in found[:2000] + found[2000::37]:
        frame, cycle, address = line.split()[:3]
        stepped.advance(cycle=int(cycle))
        assert (stepped.frame, stepped.cycles, cpu.pc) == (int(frame), int(cycle), int(address, 16))
        assert " ".join(f"{name.upper()}={cpu[name]:04X}" for name in REGISTERS) in line


@given(st.lists(st.sampled_from(["\xdd", "\xfd", "\x3c", "\x23", "\xed\x44", "\xcb\x00"])))
def test_prefixes_make_one_instruction_or_stand_alone(parts):
    code = "".join(parts).encode("latin-1") + b"\x00\x76"
    machine = Machine(b"AB\x10\x40".ljust(16, b"\0") + code.ljust(0x4000 - 16, b"\0"))
    machine.run_until(0x4010)
    with Recording(machine.board) as recording:
        machine.run_frames(1)
        executed = recording.take()
    assert b"".join(instruction.code for _, instruction in executed) == code
    assert np.diff(executed.cycle).tolist() == [one.form.cycles for _, one in executed][:-1]


def test_a_line_says_what_was_done_to_the_vdp():
    found = from_start(
        "di | ld a,0x34 | out (0x99),a | ld a,0x52 | out (0x99),a | out (0x98),a | out (0x99),a | "
        "ld a,0x87 | out (0x99),a | ld a,0x34 | out (0x99),a | ld a,0x12 | out (0x99),a | "
        "in a,(0x98) | halt"
    )
    assert [line.split("  ")[-1] for line in found if "($9" in line] == [
        *("VDP latch=34", "VRAM write address=1234", "VRAM[1234]=52"),
        *("VDP latch=52", "VDP R#7=52"),
        *("VDP latch=34", "VRAM read address=1234", "VRAM[1234] is 52"),
    ]


def test_a_v9938_command_is_named():
    text = (
        "di | ld a,46 | out (0x99),a | ld a,0x91 | out (0x99),a | ld a,0xC0 | out (0x9B),a | halt"
    )
    assert from_start(text, model="msx2")[-2].endswith("VDP R#46=C0 HMMV")


def test_long_names_are_whole():
    name = "a_very_long_name_" * 4
    found = from_start(f"di | call {name} | halt | {name}: | out (0x98),a | ret")
    assert found[1].split()[3:6] == ["start+1", "call", name]
    assert found[2].split()[3] == name
    assert [word[:3] for word in found[2].split()[6:]] == [
        *(f"{register.upper()}=" for register in REGISTERS),
        "VRA",
    ]


def test_code_that_changes_itself_shows_as_it_ran():
    found = from_start(
        "di | ld hl,0x013E | ld (0xC000),hl | ld a,0xC9 | ld (0xC002),a | call 0xC000 | "
        "ld hl,0xC001 | inc (hl) | call 0xC000 | halt"
    )
    assert [line.split()[5] for line in found if line.split()[2] == "C000"] == ["a,$01", "a,$02"]


def test_banks_at_one_address_keep_their_own_names():
    source = lines(
        "di | ld a,2 | ld (0x6800),a | call 0x6000 | ld a,3 | ld (0x6800),a | call 0x6000 | halt | "
        "bank 2,0x6000 | two: | inc b | ret | bank 3,0x6000 | three: | inc c | ret"
    )
    found = [line.split()[2:6] for line in traced(Machine(cartridge(source, "ascii8")), 4)]
    assert [row[1:] for row in found if row[0] == "6000"] == [
        ["two", "inc", "b"],
        ["three", "inc", "c"],
    ]


@pytest.mark.needs("openmsx")
def test_openmsx_runs_the_same_instructions(tmp_path):
    machine = Machine("shooter", bios=openmsx.CBIOS)
    machine.run_frames(200)
    script = f"wait_for_cycle {machine.cycles}\nset cputrace on\n"
    ours = [line.split()[2].lower() for line in traced(machine, 5)]
    script += f"wait_for_cycle {machine.cycles}\nset cputrace off"
    openmsx.run(script, rom=machine.program.data, console=tmp_path / "log")
    theirs = [line[:4] for line in (tmp_path / "log").read_text().splitlines() if "AF=" in line]
    assert len(ours) > 1000
    assert ours == theirs


# The command


@pytest.fixture
def mover(tmp_path):
    """A white sprite that goes right along y = 100, two pixels a frame."""
    path = tmp_path / "mover.asm"
    path.write_text(
        lines(
            "cartridge start | start: | ld hl,0x3800 | ld bc,8 | ld a,255 | call 0x56 | "
            "ld hl,table | ld de,0x1B00 | ld bc,5 | call 0x5C | ld e,0 | again: | ei | halt | "
            "inc e | inc e | ld a,e | ld hl,0x1B01 | move: | call 0x4D | jr again | "
            "table: | db 99,0,0,15,208 | never: | ret"
        )
    )
    return str(path)


@pytest.mark.parametrize(
    ("options", "column", "expected"),
    [([], 3, "start"), (["--from", "move"], 3, "move"), (["--from", "9"], 0, "9")]
    + [(["--from", address], 2, "4013") for address in ("4013h", "0x4013", "$4013")],
)
def test_where_it_begins(mover, capsysbinary, options, column, expected):
    assert main(["trace", mover, "--frames", "2", *options]) == 0
    rows = [line.split() for line in capsysbinary.readouterr().out.decode().splitlines()]
    assert rows[0][column] == expected
    assert len({row[0] for row in rows}) == 2


def test_a_place_that_is_not_reached_leaves_the_old_file(mover, tmp_path, capsys):
    (old := tmp_path / "trace.txt").write_text("old")
    assert main(["trace", mover, "--from", "never", "-o", str(old)]) == 1
    assert main(["trace", mover, "--from", "mvoe", "-o", str(old)]) == 2
    assert "did you mean 'move'" in capsys.readouterr().err
    assert main(["trace", mover, "-o", mover]) == 2
    assert old.read_text() == "old"


def test_the_trace_of_a_crash_is_kept(tmp_path):
    (rom := tmp_path / "short.rom").write_bytes(b"AB\x10\x40" + bytes(12) + b"\x3c" * 8)
    assert main(["trace", str(rom), "-o", str(tmp_path / "trace.txt")]) == 1
    assert (tmp_path / "trace.txt").read_text().count("inc a") == 8


def test_it_ends_quietly_when_the_reader_has_had_enough(mover):
    command = [sys.executable, "-m", "msxbench", "trace", mover, "--frames", "3000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"start" in process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_the_sprite_table_and_its_path(mover, tmp_path, capsysbinary):
    picture = tmp_path / "paths.png"
    options = ["--from", "10", "--frames", "60", "--sprites", "--paths", str(picture)]
    assert main(["trace", mover, *options]) == 0
    _, *rows = (line.split() for line in capsysbinary.readouterr().out.splitlines())
    table = np.array(rows, int)
    assert table[:, 0].tolist() == list(range(10, 70))
    assert (np.diff(table[:, 2]) == 2).all()
    assert (table[:, 3] == 100).all()
    ys, xs = np.nonzero(np.asarray(Image.open(picture)).min(axis=2) > 150)
    assert 100 <= ys.min() / SCALE <= ys.max() / SCALE < 108
    assert abs(xs.min() / SCALE - table[0, 2] - 4) < 2
    assert len(set((xs // SCALE).tolist())) >= 118


def test_a_long_name_in_the_very_first_line_is_whole():
    name = "a_long_name" * 6
    first, *_ = from_start(f"jp {name} | {name}: | {IDLE}")
    assert f" jp {name} AF=" in first
