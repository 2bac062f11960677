"""Which RAM counts as unwritten, and when reading it is a use."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.flow.runaway import Runaways
from msxbench.analysis.checks.memory import uninitialised
from msxbench.analysis.checks.memory.rom_writes import RomWrites
from msxbench.analysis.checks.memory.uninitialised import UninitialisedReads
from tests.analysis.checks.running import (
    checker_of,
    found,
    holds,
    line_of,
    machine_for,
    without_files,
)
from tests.analysis.mistakes import BURN, IDLE, VARIABLES
from tests.sources import cartridge, lines

CHECKS = [Runaways, UninitialisedReads, RomWrites]


def checked(text):
    machine = Machine(cartridge(lines(f"{text} | {IDLE} | pause: | ret | {VARIABLES}")))
    checker = checker_of(CHECKS, machine, stop=lambda finding: finding.is_fatal)
    machine.advance(3, picture=False)
    return machine, checker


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


def said(text, **options):
    findings = found(CHECKS, f"{text} || pause: | ret | {VARIABLES}", **options)
    return [(one.message.partition("; real")[0][20:], line_of(one), one.count) for one in findings]


def test_a_message_names_the_first_unwritten_byte_and_its_use():
    holds(said, {
        "ld hl,pointer+1 | inc (hl)":
            [("pointer+1 (C012h), and its value is computed with", "inc (hl)", 1)],
        "ld hl,0xC053 | inc (hl)": [("C053h, and its value is computed with", "inc (hl)", 1)],
        "ld (pointer),a | ld bc,(pointer) | ld a,(bc)":
            [("pointer+1 (C012h), and its value is used as an address", "ld bc,(pointer)", 1)],
        "ld a,(counter) | ld (first),a | nop":
            [("counter (C010h), and its value is loaded", "ld a,(counter)", 1)],
        "ld a,(counter) | ld (first),a | ld a,(pointer) | ld b,a": [],
        "ld hl,counter | ld de,first | ldi | ld a,(first) | ld a,1": [],
        "ld a,3 | ld hl,0xD000 | call 0x0C | add a,a | inc (hl)": [],  # RDSLT
        "ld hl,counter | ld a,(hl) | cpl | ld (hl),a | cp (hl) | inc (hl)": [],
        "ld hl,counter | ld c,(hl) | push ix | pop ix | inc c":
            [("counter (C010h), and its value is computed with", "ld c,(hl)", 1)],
    })  # fmt: skip
    assert said("ld hl,counter | inc (hl)", ignore="uninitialised-read") == []


def test_a_use_elsewhere_is_named_unless_it_is_in_the_bios():
    def notes(text):
        return without_files(found(CHECKS, f"ld hl,counter | {text} || {VARIABLES}")[0].stack)

    holds(notes, {
        "inc (hl)": ["at start+3"],
        "ld c,(hl) | inc c": ["the value is used at start+4", "at start+3"],
        "ld a,(hl) | ld hl,0 | call 0x4D": ["at start+3"],
    })  # fmt: skip


def test_each_caller_of_the_bios_has_its_own_finding():
    send = "ld hl,{} | ld de,0 | ld bc,2 | call 0x5C".format
    findings = found(CHECKS, f"{send('first')} | {send('buffer')} || {VARIABLES}")
    assert [(one.message[20:26], one.count) for one in findings] == [("first ", 2), ("buffer", 2)]


def test_bytes_for_a_port_are_one_buffer_while_each_is_within_8_of_the_last():
    def count(second, between="nop"):
        send = "ld hl,{} | ld a,(hl) | out (0x2F),a".format
        return len(found(CHECKS, f"{send(0xD000)} | {between} | {send(second)}", 4))

    holds(count, {0xD000: 1, 0xD008: 1, 0xD009: 2, 0xCFFF: 2, (0xD001, "ei | halt"): 2})


def test_a_variable_that_is_an_equ_is_one_cause():
    def count(offset):
        names = "|| shots equ 0xD000 | lives equ 0xD004"
        text = f"ld hl,lives | ld hl,shots | inc (hl) | ld hl,shots+{offset} | inc (hl) {names}"
        return len(found(CHECKS, text))

    holds(count, {3: 1, 4: 2, -1: 2})


def test_a_routine_that_is_named_as_random_may_compute_with_noise():
    def said(use):
        [finding] = found(CHECKS, f"call random || random: | ld hl,0xD000 | {use} | ret")
        return finding.is_note, finding.message.partition("noise")[2]

    holds(said, {
        "inc (hl)": (True, ", which is right only as a seed of random numbers"),
        "bit 0,(hl) | ret z": (False, ""),
    })  # fmt: skip


def test_an_instruction_whose_reads_lead_to_nothing_is_believed_in_the_end(monkeypatch):
    monkeypatch.setattr(uninitialised, "MOST_EFFORT", 6)

    def count(turns):
        loop = f"ld b,{turns} | again: | inc hl | ld a,(hl) | xor a | djnz again"
        return len(found(CHECKS, f"ld hl,0xD000 | {loop} | inc (hl)"))

    holds(count, {4: 1, 5: 0})  # two instructions for each read


def test_garbage_is_dropped_when_python_changes_the_registers_but_not_by_an_interrupt():
    text = "ld hl,0xD000 | ld c,(hl) | nop | here: | nop | nop | inc c"
    for change, count in ("de", 0), ("ix", 1):
        machine = machine_for(text)
        with checker_of(CHECKS, machine) as checker:
            machine.run_until("here")
            machine.board.cpu[change] = 0x1234
            machine.advance(3, picture=False)
        assert len(checker.findings) == count
    handler = "ld hl,tick | ld (0xC0FF),hl | ld a,0xC0 | ld i,a | im 2"
    text = f"di | {handler} | ld bc,3000 | call burn | ld hl,0xD000 | ld c,(hl) | ei | nop | inc c"
    rest = f"tick: | in a,(0x99) | ei | reti | {BURN}"
    assert [line_of(one) for one in found(CHECKS, f"{text} || {rest}", 5)] == ["ld c,(hl)"]


def test_a_stray_write_just_after_a_pointer_is_fetched_is_put_down_to_that():
    def count(fetch):
        return len(found(CHECKS, f"{fetch} | ld (start),a || {VARIABLES}"))

    holds(count, {"ld de,(pointer) | inc e": 1, "ld bc,(pointer) | inc c": 2})


def test_garbage_that_is_stored_makes_a_written_byte_unwritten_again():
    forget = "ld (hl),a | " * 70
    text = f"ld hl,first | {forget} ld hl,counter | ld de,first | ldi | ld hl,first | inc (hl)"
    assert said(text) == [("counter (C010h), and its value is computed with", "inc (hl)", 1)]


def test_a_jump_through_garbage_is_blamed_for_a_later_crash_and_a_load_is_not():
    def names(use):
        text = f"ld hl,room | ld (hl),0xC3 | inc hl | ld (hl),0x20 | inc hl | ld (hl),0x41 | {use}"
        rest = "org 0x4120 | ld b,99 | djnz $ | jp 0xD000 | ram 0xE0FF | room: | ds 3 | endram"
        return [one.name for one in found(CHECKS, f"{text} || {rest} | {VARIABLES}")]

    garbage_low = "ld h,0xE0 | ld a,(0xD100) | ld l,a"
    holds(names, {
        f"{garbage_low} | jp (hl)": ["uninitialised-read"],
        f"{garbage_low} | ld a,(hl) | jp room": ["uninitialised-read", "runaway"],
    })  # fmt: skip


def test_a_chase_ends_with_its_finding_and_clearing_finds_a_read_again():
    machine = machine_for("|| work: | ld hl,0xD000 | ld c,(hl) | ld a,c | inc a | inc c | ret")
    with checker_of(CHECKS, machine) as checker:
        for _ in range(2):
            checker.clear()
            machine.call("work")
            assert [(line_of(one), one.count) for one in checker.findings] == [("ld c,(hl)", 1)]
        machine.board.cpu["pc"] = machine.program.symbols["work"]
        machine.advance(cycle=machine.cycles + 20, picture=False)
        assert machine.board.cpu.tracing.is_on
    assert not machine.board.cpu.tracing.is_on
