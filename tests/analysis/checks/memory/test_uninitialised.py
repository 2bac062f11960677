"""Which RAM counts as unwritten, and when reading it is a use."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.flow.runaway import Runaways
from msxbench.analysis.checks.memory.ram import UnwrittenRam
from msxbench.analysis.checks.memory.rom_writes import RomWrites
from msxbench.analysis.checks.memory.uninitialised import UninitialisedReads
from tests.analysis.checks.running import checker_of
from tests.analysis.mistakes import IDLE, VARIABLES
from tests.sources import cartridge, lines

CHECKS = [Runaways, UninitialisedReads, RomWrites]


def checked(text):
    machine = Machine(cartridge(lines(f"{text} | {IDLE} | pause: | ret | {VARIABLES}")))
    checker = checker_of(CHECKS, machine, stop=lambda finding: finding.is_fatal)
    machine.advance(3, picture=False)
    return machine, checker


def test_the_bios_has_written_its_stack_and_its_work_area():
    machine, checker = checked("di | jr $")
    ram = next(check for check in checker.checks if type(check) is UnwrittenRam)
    sp = machine.registers.sp
    assert [ram.bits(at) for at in (sp - 128, sp - 1, sp, sp + 127)] == [0xFF, 0xFF, 0, 0]
    assert not any(map(ram.bits, range(0xF380, 0x10000)))
    machine.memory[0xDFFF:0xE001] = b"\xff\xff"
    assert [ram.bits(at) for at in range(0xDFFE, 0xE002)] == [0xFF, 0, 0, 0xFF]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("ld a,(counter) | xor a", 0),
        ("ld a,(counter) | ld a,1", 1),
        ("ld a,(counter) | jr idle", 1),
        ("ld a,(counter) | push af | pop af | ld a,1", 0),
        ("ld a,(counter) | call pause | ld a,1", 0),
        ("xor a | ld a,(counter) | jr z,idle", 0),
        ("ld a,(counter) | " + "nop | " * 7 + "ld b,a", 0),
        ("ld a,(counter) | " + "nop | " * 8 + "ld b,a", 1),
        ("ld hl,counter | set 0,(hl) | ld a,(counter) | ld a,1", 0),
        # A value is followed for 400 instructions.
        ("di | ld hl,counter | ld c,(hl) | ld b,199 | spin: | nop | djnz spin | inc c", 1),
        ("di | ld hl,counter | ld c,(hl) | ld b,199 | spin: | nop | djnz spin | nop | inc c", 0),
        # One finding for each variable.
        ("ld hl,pointer | inc (hl) | inc hl | inc (hl)", 1),
        ("ld hl,counter | inc (hl) | inc hl | inc (hl)", 2),
        ("ld hl,0xD000 | inc (hl) | inc hl | inc (hl)", 2),
    ],
)
def test_what_counts_as_a_use(text, count):
    _, checker = checked(text)
    assert [finding.name for finding in checker.findings] == ["uninitialised-read"] * count


def test_each_time_is_counted_and_a_copy_is_traced_to_its_source():
    _, checker = checked(
        "ld hl,counter | ld de,buffer | ldi | ld b,3 | ld hl,buffer | "
        "again: | bit 0,(hl) | jr z,$+2 | djnz again"
    )
    [finding] = checker.findings
    assert (finding.count, finding.message) == (
        3,
        "nothing has written counter (C010h), and its value decides a branch; "
        "real RAM starts as noise",
    )
    assert finding.stack[0].startswith("the value is used at again+2")


@pytest.mark.parametrize(
    ("address", "before", "count"),
    [
        (0x1B00, [190], 1),
        (0x1B00, [191], 0),
        (0x1B00, [223], 0),
        (0x1B00, [224], 1),
        (0x1B00, [200, 0, 0], 0),
        (0x1B00, [200, 0, 0, 0], 1),
        (0x1B00, [208, 0, 0, 0], 0),
        (0x1B00, [], 1),
        (0x1B7C, [200, 0, 0], 0),
        (0x1B7C, [208, 0, 0, 0], 1),
    ],
)
def test_garbage_may_go_to_a_hidden_sprite(address, before, count):
    writes = "".join(f"ld a,{byte} | out (0x98),a | " for byte in before)
    _, checker = checked(
        f"call 0x41 | ld hl,{address} | call 0x53 | {writes} ld hl,counter | ld a,(hl) | "
        "out (0x98),a"
    )
    assert [finding.name for finding in checker.findings] == ["uninitialised-read"] * count


@pytest.mark.parametrize(
    ("use", "crash"), [("ld (start),a", ""), ("jp 0xD000", "as a result, in frame 2")]
)
def test_what_follows_an_unwritten_pointer_at_once_is_put_down_to_it(use, crash):
    _, checker = checked(f"ld hl,(pointer) | ld a,(hl) | {use}")
    [finding] = checker.findings
    assert (finding.name, finding.crash.partition(":")[0]) == ("uninitialised-read", crash)
