"""What a report leads with, that one cause is one message, and which writes to ROM are meant."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks import check
from msxbench.debugger import Session
from msxbench.errors import BUNDLED, RunError
from msxbench.program import Program
from tests.analysis.mistakes import IDLE, VARIABLES
from tests.sources import cartridge, lines

LIBRARY = 'include "lib/game.asm"'
IGNORED = ("frame-overrun", "interrupt-race", "interrupt-clobber", "freeze")  # for speed
# A cartridge of 32 KB, with page 2 left to the BIOS's choice.
FILLED = "ds 0xC000-$"


def findings(text, bare=False, frames=5):
    program = cartridge(lines(text))
    outcome = check(
        Machine(Program(program.data) if bare else program), frames, IGNORED, machines=()
    )
    assert outcome.error is None
    return outcome.findings


DELIBERATE = {
    "ret over the next opcode": "ld a,0xC9 | ld (probe),a | probe: | nop",
    "jr over an opcode further on": "ld a,0x18 | ld (probe),a | or a | probe: | scf | nop",
    "through a pointer": "ld hl,probe | ld (hl),0xC9 | probe: | nop",
    "a flag that is read back": "ld a,1 | ld (flag),a | ld a,(flag) | or a | ret z | ret | "
    "flag: | db 0",
    "a byte that is changed and compared": "ld hl,flag | ld a,(hl) | inc (hl) | cp (hl) | ret | "
    "flag: | db 0",
    "ASCII16's register": "ld a,1 | ld (0x7000),a",
    "the end of that register": "ld a,(0xFC9E) | ld (0x77FF),a",
    "a register by a pointer": "ld hl,0x6000 | ld (hl),0",
    "a bank of 16 bits": "ld hl,1 | ld (0x7000),hl",
    "FM-PAC's keys": "ld hl,0x694D | ld (0x5FFE),hl | ld a,1 | ld (0x7FF6),a",
    "flash": "ld a,0xAA | ld (0x4555),a | ld a,0x55 | ld (0x42AA),a",
    "a delay": "ld hl,0 | ld de,0 | ld bc,100 | ldir",
    "protection of an opcode": "xor a | ld (idle),a",
    "protection of code that has run": "logo: | nop | ld hl,logo | ld (hl),0xC9",
    "protection of a jump": "ld (far+1),de | far: | jp nc,near | near:",
}


@pytest.mark.parametrize("bare", [False, True], ids=["source", "bare"])
@pytest.mark.parametrize("text", DELIBERATE.values(), ids=DELIBERATE)
def test_a_deliberate_write_to_rom_is_no_error(text, bare):
    found = findings(f"call go | {IDLE} | go: | {text} | ret | {FILLED}", bare)
    assert [finding for finding in found if not finding.is_note] == []


MISTAKEN = {
    "just behind its routine": "ld a,3 | ld (lives),a | ret | lives: | db 0",
    "counted down and tested": "ld hl,lives | dec (hl) | ld a,(hl) | cp 0 | ret | lives: | db 3",
    "at a mapper's address": "ld (lives),a | ret | ds 0x7000-$ | lives: | db 3",
    "in an operand": "ld a,3 | ld (speed+1),a | speed: | ld b,0 | ret",
    "a field": "ld ix,hero | ld (ix+2),1 | ret | hero: | ds 4",
}


@pytest.mark.parametrize("text", MISTAKEN.values(), ids=MISTAKEN)
def test_a_variable_left_in_rom_is_an_error(text):
    [finding] = findings(f"call go | {IDLE} | go: | {text}")
    assert (finding.name, finding.is_note) == ("rom-write", False)


LATCH = "out (0x99),a | ld a,0x87 | out (0x99),a"
ONE_CAUSE = {
    "a stack in ROM": ("stack-overflow", f"ld sp,0x7F00 ;! | {IDLE}"),
    "a lost return address": ("stack-overflow", f"ld sp,0x7000 | call go ;! | {IDLE} | go: | ret"),
    "endless recursion": ("stack-overflow", f"ld sp,0xC100 | go: | call go ;! | {VARIABLES}"),
    "a leak": (
        "stack-overflow",
        f"ld sp,0xC060 | di | go: | push hl ;! | call work | jr go | work: | ret | {VARIABLES}",
    ),
    "a fill of 64 KB": (
        "stack-overflow",
        f"call go | {IDLE} | go: | di | ld sp,0xD000 | ld hl,0xE000 | ld de,0xE001 | ld bc,0 | "
        "ld (hl),0 | ldir ;! | ret",
    ),
    "a loop with two stores": (
        "stack-overflow",
        "di | ld hl,0xF300 | ld b,0 | go: | ld (hl),0 ;! | inc hl | ld (hl),0 | inc hl | djnz go | "
        "jr $",
    ),
    "a variable in ROM": (
        "rom-write",
        f"ld (score),a ;! | ld (score+1),a | ld hl,score | inc (hl) | {IDLE} | score: | dw 0",
    ),
    "a null pointer": ("rom-write", f"ld ix,0 | ld (ix+1),a ;! | ld (ix+9),a | {IDLE}"),
    "an unwritten variable": (
        "uninitialised-read",
        f"ld a,(buffer) ;! | add a,a | ld a,(buffer+1) | add a,a | ld hl,buffer+9 | inc (hl) | "
        f"{IDLE} | {VARIABLES}",
    ),
    "a write by an unwritten pointer": (
        "uninitialised-read",
        f"ld hl,(pointer) ;! | inc hl | ld (hl),a | inc hl | ld (hl),a | {IDLE} | {VARIABLES}",
    ),
    "a jump by an unwritten pointer": (
        "uninitialised-read",
        f"ld hl,(pointer) ;! | inc hl | jp (hl) | {VARIABLES}",
    ),
    "a missing di": ("vdp-latch", f"ei | out (0x99),a ;! | out (0x99),a | {LATCH} | {IDLE}"),
}


@pytest.mark.parametrize(
    "case", [pytest.param(key, marks=[pytest.mark.slow] * ("64 KB" in key)) for key in ONE_CAUSE]
)
def test_one_cause_is_one_finding(case):
    name, text = ONE_CAUSE[case]
    [finding] = findings(text, frames=30 if "ld bc,0 |" in text else 5)
    assert finding.name == name
    assert finding.span.text.endswith(";!") or "call work" in finding.span.text


def test_a_finding_names_its_other_places_and_the_crash_that_it_led_to():
    [finding] = findings(ONE_CAUSE["a variable in ROM"][1])
    assert (finding.count, len(finding.others)) == (3, 2)
    assert "also at " in str(finding)
    [finding] = findings(ONE_CAUSE["a lost return address"][1])
    assert finding.is_fatal
    assert "SP was set at start" in str(finding)
    assert "as a result" in str(finding)


def test_separate_mistakes_stay_separate():
    found = findings(
        "ld (lives),a | ld (score),a | ld (0xF700),a | ld hl,counter | inc (hl) | ld hl,first | "
        f"inc (hl) | di | halt | lives: | db 3 | score: | db 0 | {VARIABLES}"
    )
    assert [finding.name for finding in found] == [
        *("rom-write", "rom-write", "stack-overflow"),
        *("uninitialised-read", "uninitialised-read", "di-halt"),
    ]


@pytest.mark.parametrize("call", ["call send_vram ;!", "call go | jr idle | go: | jp send_vram ;!"])
def test_a_finding_in_the_library_leads_with_the_users_line(call):
    [finding] = findings(f"ld hl,0xD000 | ld bc,8 | {call} | {IDLE} | {LIBRARY}")
    assert finding.span.text.endswith(";!")
    assert "(lib/vram.asm:" in str(finding)
    assert str(BUNDLED) not in str(finding)


@pytest.mark.parametrize(
    "wait", ["call init_game | go: | call wait_frame ;! | jr go", "call 0x9F ;!"]
)
def test_a_run_error_leads_with_the_users_line(wait):
    machine = Machine(cartridge(lines(f"{wait} | never: | {IDLE} | {LIBRARY}")))
    with pytest.raises(RunError) as raised:
        machine.run_until("never", 30)
    assert raised.value.diagnostics[0].span.text.endswith(";!")


def test_who_leads_with_the_users_line(tmp_path):
    (tmp_path / "main.asm").write_text(
        lines(f"cartridge start | start: | call init_game | {IDLE} | {LIBRARY}")
    )
    session = Session(tmp_path / "main.asm")
    for _ in range(20):
        session.run_frame()
    first, second, *_ = str(session.last_write("frame_count")).splitlines()
    assert first.endswith("main.asm:3)")
    assert "(lib/" in second
