import copy
import io
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from msxbench import Machine
from msxbench.analysis.trace import text as text_module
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
    stepped, cpu = (machine := Machine("shooter", model="msx1")), machine.board.cpu
    found = traced(Machine("shooter", model="msx1"), 12)
    assert any(line.endswith("interrupt") for line in found)
    for line in found[:300] + found[300::97]:
        frame, cycle, address = line.split()[:3]
        stepped.advance(cycle=int(cycle))
        assert (stepped.frame, stepped.cycles, cpu.pc) == (int(frame), int(cycle), int(address, 16))
        assert " ".join(f"{name.upper()}={cpu[name]:04X}" for name in REGISTERS) in line


def test_the_columns_of_a_line():
    text = "di | ld bc,0x1234 | ld de,0x5678 | ld hl,0x9ABC | ld ix,0xDEF0 | ld iy,0x0FED"
    machine = Machine(cartridge(lines(f"{text} | ld sp,0xCBA9 | xor a | end: | halt")))
    machine.run_until("end")
    head = f"{machine.frame:7} {machine.cycles:12}"
    tail = "AF=0044 BC=1234 DE=5678 HL=9ABC IX=DEF0 IY=0FED SP=CBA9"
    assert traced(machine, 1) == [f"{head} 4026 {'end':21} {'halt':24}{tail}"]
    assert traced(machine, 1) == []
    assert traced(Machine(machine.program), 1)[0].startswith(f"{0:7} {0:12} 0000 ")


def test_numbers_are_named_where_they_may_be_addresses():
    text = (
        "di | ld hl,table | ld hl,table+1 | ld a,(table+1) | ld hl,0x0093 | ld a,(0x0093) | "
        "ld a,(0x0094) | ld a,(0x7000) | ld hl,0x4000 | jp $+3 | halt | table: | dw 0"
    )
    found = [line.split()[5] for line in from_start(text)[1:-1]]
    assert found[:5] == ["hl,table", "hl,$402E", "a,(table+1)", "hl,$0093", "a,(WRTPSG)"]
    assert (found[6], found[8]) == ("a,($7000)", "start+28")


def test_code_without_a_name_goes_by_its_chip_or_bank():
    for mapper, name in ("plain", "(cartridge)"), ("ascii8", "bank:0"):
        data = cartridge(lines("di | ld a,0x76 | ld (0xC000),a | jp 0xC000"), mapper).data
        machine = Machine(data, mapper=mapper, model="msx1")
        machine.run_until(0x4010)
        assert [line.split()[3] for line in traced(machine, 1)] == [name] * 4 + ["(ram)"]


def test_a_program_in_c_has_a_column_for_the_line():
    program = copy.copy(cartridge(lines("di | ld a,0x76 | ld (0xC000),a | jp 0xC000")))
    program.sources = {**program.sources, "MAIN.C": ()}
    machine = Machine(program, model="msx1")
    machine.run_until("start")
    found = traced(machine, 1)
    assert [line[72:97] for line in found[::4]] == [f"{'test.asm:3':22}AF=", f"{'':22}AF="]


def test_the_text_is_written_as_it_goes_and_only_while_somebody_reads(monkeypatch):
    machine, sizes = Machine(cartridge(lines("di | jr $")), model="msx1"), []
    machine.run_until("start")
    last = machine.frame + 4
    monkeypatch.setattr(text_module, "is_abandoned", lambda stream: bool(sizes))
    trace(machine, 4, SimpleNamespace(write=lambda text: sizes.append(len(text))))
    assert machine.frame == last
    assert set(sizes[:-1]) == {128 * 1024 + 128}  # the first line that does not fit
    assert sum(sizes) <= 128 * (59736 // 13 + 2)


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


def test_the_notes_of_a_v9938():
    def out(port, *values):
        return "".join(f"ld a,{value} | out ({port}),a | " for value in values)

    text = out(0x99, 1, 0x8E, 0x34, 0x52) + out(0x98, 0xAB) + out(0x99, 12, 0x90) + out(0x9A, 0x70)
    found = from_start(f"di | {text}{out(0x99, 3, 0x8F)}in a,(0x99) | halt", model="msx2")
    notes = [line[129:] for line in found if "latch" not in line and line[129:]]
    assert notes == [
        *("VDP R#14=01", "VRAM write address=05234", "VRAM[05234]=AB", "VDP R#16=0C"),
        *("VDP palette[12] byte=70", "VDP R#15=03", "VDP S#3 is 00"),
    ]


def test_only_the_first_line_of_a_handler_says_so():
    found = from_start("ei | halt | di | halt", frames=2, model="msx1")
    assert [line.split()[2] for line in found if line.endswith("  interrupt")] == ["0038"]
    assert sum("  VDP S#0 is 8" in line or "  VDP S#0 is 9" in line for line in found) == 1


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


@pytest.mark.slow
def test_it_ends_quietly_when_the_reader_has_had_enough(mover):
    command = [sys.executable, "-m", "msxbench", "trace", mover, "--frames", "3000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"start" in process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_the_sprite_table_and_its_path(mover, tmp_path, capsysbinary):
    picture = tmp_path / "paths.png"
    options = ["--from", "10", "--frames", "20", "--sprites", "--paths", str(picture)]
    assert main(["trace", mover, *options]) == 0
    _, *rows = (line.split() for line in capsysbinary.readouterr().out.splitlines())
    table = np.array(rows, int)
    assert table[:, 0].tolist() == list(range(10, 30))
    assert (np.diff(table[:, 2]) == 2).all()
    assert (table[:, 3] == 100).all()
    ys, xs = np.nonzero(np.asarray(Image.open(picture)).min(axis=2) > 150)
    assert 100 <= ys.min() / SCALE <= ys.max() / SCALE < 108
    assert abs(xs.min() / SCALE - table[0, 2] - 4) < 2
    assert len(set((xs // SCALE).tolist())) >= 38


def test_a_long_name_in_the_very_first_line_is_whole():
    name = "a_long_name" * 6
    first, *_ = from_start(f"jp {name} | {name}: | {IDLE}")
    assert f" jp {name} AF=" in first


def test_the_last_digits_of_the_cycle_start_again_exactly_at_ten_thousand():
    machine = Machine(cartridge(lines("di | ds 4000,0 | halt")), model="msx1")
    machine.run_until("start")
    machine.board.cpu.skip(-machine.cycles % 10_000 + 5_000, 0)
    start = machine.cycles
    cycles = [int(line.split()[1]) for line in traced(machine, 1)]
    assert cycles[:1100] == list(range(start, start + 5500, 5))


def test_a_loop_that_waits_has_all_its_lines():
    found = from_start("di | jr $", model="msx1")
    assert int(found[-1].split()[1]) - int(found[1].split()[1]) == 13 * (len(found) - 2)


def test_an_address_in_another_window_is_named_by_the_bank_that_shows_there():
    text = "di | ld a,3 | ld (0x6800),a | jp 0x6000"
    banks = "bank 2,0x6000 | two: | halt | bank 3,0x6000 | three: | halt"
    source = lines(f"{text} | {banks}")
    machine = Machine(cartridge(source, "ascii8"), model="msx1")
    machine.run_until("start")
    assert traced(machine, 1)[-2].split()[4:6] == ["jp", "three"]
