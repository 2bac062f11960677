"""Where the guards begin and end, and what a machine tells its observers."""

import re
import warnings

import pytest

from msxbench import Machine, RunError, Unsupported
from msxbench.errors import MachineWarning, MsxbenchError, UsageError
from tests.sources import build, lines, machine

START = b"AB\x10\x40".ljust(16, b"\0")
IDLE = START + b"\x18\xfe"


def called(code, **registers):
    Machine(START + code, contracts=False).call(0x4010, **registers)


@pytest.mark.parametrize(
    ("register", "value", "count"),
    [(0x1F, 0x10, 0), (0x20, 0x10, 1), (0x28, 0x10, 1), (0x29, 0x10, 0), (0x20, 0xEF, 0)],
)
def test_only_the_start_of_an_fm_note_warns_and_only_once(register, value, count):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        called(bytes([0x3E, register, 0xD3, 0x7C, 0x3E, value, 0xD3, 0x7D, 0xD3, 0x7D, 0xC9]))
    assert sum("FM sound" in str(warning.message) for warning in caught) == count


def test_a_rom_may_read_256_bytes_past_its_end_and_16_more():
    copy = b"\xed\xb0\xc9"  # ldir, ret
    called(copy, hl=0x4013, de=0xC000, bc=256 + 16)
    with pytest.raises(MsxbenchError, match="uses 4123h, past the end of its 19 bytes"):
        called(copy, hl=0x4013, de=0xC000, bc=256 + 17)


def test_a_tap_takes_three_frames_each_way_and_leaves_other_keys():
    m = Machine(IDLE)
    m.hold("a")
    m.tap("b")
    assert (m.frame, m.held) == (6, {"a"})
    m.run_frames()
    m.run_frames(0)
    assert repr(m) == "<Machine msx1 with program, at frame 7>"
    assert repr(m.snapshot()) == "<Snapshot of program at frame 7>"
    with pytest.raises(UsageError, match="unlike -1"):
        m.run_frames(-1)


def test_a_condition_is_tried_in_each_frame_up_to_the_limit():
    m = Machine(IDLE)
    m.run_until(lambda m: True)
    assert m.frame == 0
    m.run_until(lambda m: m.frame == 3, max_frames=3)
    with pytest.raises(RunError, match="the condition was not met in 2 frames"):
        m.run_until(lambda m: False, max_frames=2)
    assert m.frame == 5
    with pytest.raises(RunError, match="C000h was not reached in 1 frames"):
        m.run_until(0xC000, max_frames=1)


def test_observers_hear_of_each_step():
    m, heard = Machine(IDLE, contracts=False), []
    m.system.on_run.subscribe(lambda: heard.append("run"))
    m.system.on_frame_end.subscribe(lambda: heard.append(m.frame))
    m.on_snapshot.subscribe(lambda snapshot: heard.append("snapshot"))
    m.on_restore.subscribe(lambda snapshot: heard.append("restore"))
    m.on_routine.subscribe(lambda routine: heard.append(routine.name))
    m.run_frames(2)
    m.restore(m.snapshot())
    m.reset()
    m.routine(0x4010)
    assert heard == ["run", 1, 2, "snapshot", "restore", "restore", 0x4010]


@pytest.mark.parametrize(
    ("size", "variable_at", "chip"),
    [(0x4000, 0xC000, "ram"), (0x4001, 0xC000, "cartridge"), (0x4001, 0xBFF0, "ram")],
)
def test_page_2_shows_a_rom_that_reaches_it_unless_variables_are_there(size, variable_at, chip):
    source = f'org 4000h | db "AB" | dw 4010h | ds {size - 4},0 | org {variable_at} | ds virtual 1'
    assert Machine(build(lines(source))).places.locate(0x8000).chip == chip


def refusal(body, model="msx1"):
    m = machine(lines(body), model=model)
    with pytest.raises(Unsupported) as raised:
        m.run_frames(20)
    return m, raised.value


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        (
            0x0008,
            "a program that has crashed often gets there by 'rst'; else it needs BASIC, so give",
        ),
        (0x0144, "it needs a drive, which only a program on a disk has"),
        (0x0177, "it needs an MSX2, so use --model msx2"),
        (0x017A, "it needs an MSX2+, so use --model msx2+"),
        (0x0180, "it needs a turbo R, which is not emulated"),
    ],
)
def test_a_missing_entry_is_named_at_the_line_that_called_it(entry, advice):
    m, error = refusal(f"ld sp,0E000h | call {entry}")
    [diagnostic] = error.diagnostics
    assert diagnostic.message.startswith("the built-in BIOS lacks the entry ")
    assert f" ({entry:04X}h); {advice}" in diagnostic.message
    assert (diagnostic.span.line, m.registers.pc, m.registers.sp) == (4, entry, 0xDFFE)


def test_a_missing_entry_of_the_sub_rom_needs_a_real_bios():
    _, error = refusal("ld ix,0069h | call 015Fh", "msx2")
    assert re.search(r"built-in sub-ROM lacks the entry \w+ \(0069h\); give --bios", str(error))


@pytest.mark.parametrize(
    ("address", "hint", "what"),
    [
        (0x015B, False, "code of its own"),
        (0x015C, True, "code of its own"),
        (0x017F, True, "code of its own"),
        (0x0180, False, "code of its own"),
        (0x2680, False, "BASIC or its mathematics"),
    ],
)
def test_a_jump_into_the_bioss_filler_says_what_a_real_one_has_there(address, hint, what):
    with pytest.raises(
        Unsupported, match=f"jumped to {address:04X}h .* has {what} there"
    ) as raised:
        Machine(IDLE).system.guards._stray(address)
    assert ("--model msx2" in str(raised.value)) == hint


def test_with_no_source_the_callers_follow_the_message():
    with pytest.raises(Unsupported, match=r"(?s)run it from a disk image\n  .*4010h"):
        called(b"\xcd\x7d\xf3")


def test_a_program_may_put_its_own_jump_at_the_disk_systems_entry():
    m = Machine(START + b"\xc9", contracts=False)
    m.call(0xF37D, memory={0xF37D: b"\xc3\x10\x40"})


def test_a_search_of_the_slots_may_read_here_and_there_past_the_end():
    # ld a,(hl); inc hl; inc hl; djnz; ret
    called(bytes.fromhex("7e 23 23 10fb c9"), hl=0x5000, b=40)
    with pytest.raises(MsxbenchError, match="uses 5FFFh, past the end") as raised:
        called(b"\xed\xb0\xc9", hl=0x5FEF, de=0xC000, bc=17)
    assert not isinstance(raised.value, Unsupported)


def test_source_may_read_past_its_end_but_not_run_there():
    m = Machine(
        build(lines('org 4000h | db "AB" | dw go | ds 12 | go: | ldir | ret | last: | nop'))
    )
    m.call("go", hl=0x5000, de=0xC000, bc=100)
    with pytest.raises(MsxbenchError, match="uses 4014h, past the end of its 20 bytes"):
        m.call("last")


@pytest.mark.parametrize(
    ("model", "code", "advice"),
    [
        ("msx1", "out (9Bh),a", "video chip on an MSX1; try --model msx2$"),
        ("msx2", "ld a,8 | out (99h),a | ld a,99h | out (99h),a", r"use --model msx2\+$"),
    ],
)
def test_using_a_later_video_chip_warns(model, code, advice):
    with pytest.warns(MachineWarning, match=advice):
        machine(lines(f"di | {code} | jr $"), model=model).run_frames(20)


def test_a_call_into_the_filler_is_stopped():
    with pytest.raises(Unsupported, match="jumped to 3010h in the BIOS, which is no entry"):
        called(b"\xcd\x10\x30")
