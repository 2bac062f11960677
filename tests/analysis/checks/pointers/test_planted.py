"""overrun, wrong-bank and contract. `{wrong / right}` is a mistake and its mend; `;!` is blamed."""

import re
import shutil
from pathlib import Path

import pytest

from msxbench import Machine
from msxbench.analysis.checks import Checker, check
from msxbench.analysis.checks.flow.runaway import Runaways
from msxbench.analysis.checks.memory.headers import BrokenHeaders
from msxbench.analysis.checks.memory.rom_writes import RomWrites
from msxbench.analysis.checks.memory.unchosen import UnchosenBanks
from msxbench.analysis.checks.memory.uninitialised import UninitialisedReads
from msxbench.analysis.checks.pointers import following
from msxbench.analysis.checks.pointers.banks import WrongBanks
from msxbench.analysis.checks.pointers.following import Pointers
from tests.analysis.checks.running import checker_of
from tests.analysis.mistakes import IDLE
from tests.sources import cartridge, lines

RAM = """ram | before: | ds 1 | shots: | ds 8 | lives: | ds 1 | score: | ds 6 | pointer: | ds 2
    tick: | ds 1 | foes: | .x: | ds 1 | .y: | ds 3 | ds 12 | level: | ds 1 | name: | ds 10
    ball_x: | ds 8 | ball_y: | ds 8 | screen: | ds 768 | mode: | ds 1 | endram"""
ROM = """speeds: | db 1,2,3,4 | colours: | db 9,8,7,6,5,4 | tables: | dw speeds,colours
    add_a: | add a,l | ld l,a | ret nc | inc h | ret
    align 256 | page: | ds 16,1 | rest: | ds 9,2"""
CLEAR = "ld hl,0xC000 | ld de,0xC001 | ld bc,255 | ld (hl),0 | ldir"
INDEX = "ld a,{8 / 7} | ld e,a | ld d,0"
EACH_FRAME = "again: | ei | halt | ld hl,tick | inc (hl) | ld a,(hl)"
PAGE_2 = "call 0x138 | and 0xCF | or 0x10 | call 0x13B"
BANKS = "bank 4 | map: | ds 16,1 | draw: | ld a,4 | ret | bank 5 | tune: | ds 16,2 | play: | ret"
HIGH = "org 0x8000 | high: | db 1,2,3 | far: | ret"

OVERRUNS = {
    "add hl": (
        f"{INDEX} | ld hl,shots | add hl,de | ld (hl),1 ;!",
        "at offset 8 it overwrites lives",
    ),
    "label added": (f"{INDEX} | ex de,hl | ld bc,shots | add hl,bc | inc (hl) ;!", "an index"),
    "ix": ("ld a,{16 / 12} | ld c,a | ld b,0 | ld ix,foes | add ix,bc | ld (ix+1),a ;!", "name"),
    "field": ("ld a,{16 / 12} | ld c,a | ld b,0 | ld hl,foes.y | add hl,bc | ld (hl),a ;!", "foes"),
    "helper": ("ld a,{4 / 3} | ld hl,speeds | call add_a | ld a,(hl) ;!", "it reads colours"),
    "by adc": (
        "ld a,{4 / 3} | ld de,speeds | add a,e | ld e,a | adc a,d | sub e | ld d,a | ld a,(de) ;!",
        "speeds, which has 4 bytes",
    ),
    "aligned": ("ld a,{16 / 15} | ld h,page>>8 | ld l,a | ld a,(hl) ;!", "it reads rest"),
    "stack": (
        f"{INDEX} | ld hl,shots | push hl | ld hl,0 | pop iy | add iy,de | ld (iy+0),a ;!",
        "shots",
    ),
    "exx": (f"ld hl,shots | exx | ld hl,0 | exx | {INDEX} | add hl,de | ld (hl),a ;!", "shots"),
    "memory": (
        f"ld hl,shots | ld (pointer),hl | ld hl,0 | ei | halt | {INDEX} | ld hl,(pointer)"
        "| add hl,de | ld (hl),a ;!",
        "shots",
    ),
    "table of pointers": (
        "ld hl,tables | ld e,(hl) | inc hl | ld d,(hl) | ex de,hl | ld a,{4 / 3} | call add_a"
        "| ld a,(hl) ;!",
        "of speeds",
    ),
    "from 1": (
        "ld a,{0 / 1} | ld hl,shots-1 | call add_a | ld (hl),a ;!",
        "before the start of shots, which has 8 bytes: at offset -1 it overwrites before",
    ),
    "related": (f"{INDEX} | ld hl,ball_x | add hl,de | ld (hl),1 ;!", "overwrites ball_y"),
    "into code": ("ld a,{4 / 2} | ld hl,tables | call add_a | ld a,(hl) ;!", "the code at add_a"),
    "loop": ("ld hl,shots | ld b,{9 / 8} | l1: | ld (hl),0 ;! | inc hl | djnz l1", "a loop"),
    "loop down": ("ld hl,shots+7 | ld b,{9 / 8} | l1: | ld (hl),0 ;! | dec hl | djnz l1", "-1"),
    "long loop": (
        "ld hl,screen | ld bc,{769 / 768} | l1: | ld (hl),1 ;! | inc hl | dec bc | ld a,b | or c"
        "| jr nz,l1",
        "at offset 768 it overwrites mode",
    ),
    "halting loop": (
        "ld hl,shots | ld b,{9 / 8} | l1: | ei | halt | ld (hl),0 ;! | inc hl | djnz l1",
        "offset 8",
    ),
    "jump table": (
        "ld a,{2 / 0} | ld hl,l1 | call add_a | ld e,(hl) ;! | inc hl | ld d,(hl) | ex de,hl"
        "| jp (hl) | l1: | dw idle | other: | dw 0",
        "it reads other",
    ),
    "records": (
        "ld ix,foes | ld de,4 | ld b,{5 / 4} | l1: | ld (ix+0),b ;! | add ix,de | djnz l1",
        "at offset 16 it overwrites level",
    ),
    "fill": ("ld hl,shots | ld de,shots+1 | ld bc,{8 / 7} | ldir ;!", "a copy"),
    "copy": (
        "ld hl,page | ld de,shots | ld bc,{12 / 8} | ldir ;!",
        "offset 11 it overwrites score+2",
    ),
    "LDIRVM": ("ld hl,speeds | ld de,0 | ld bc,{5 / 4} | call 0x5C ;!", "reads colours"),
    "LDIRMV": ("ld hl,0 | ld de,shots | ld bc,{9 / 8} | call 0x59 ;!", "overwrites lives"),
    "otir": ("ld hl,shots | ld bc,{0x92F / 0x82F} | otir ;!", "reads lives"),
    "ring": (
        f"ld hl,shots | ld (pointer),hl | {EACH_FRAME} | ld hl,(pointer) | ld (hl),a ;! | inc hl"
        "| ld (pointer),hl | cp {9 / 8} | jr c,again",
        "offset 8",
    ),
    "index, late": (
        f"{EACH_FRAME} | cp 20 | ld a,3 | jr nz,l1 | ld a,{{8 / 7}} | l1: | ld hl,shots"
        "| call add_a | ld (hl),a ;! | jr again",
        "offset 8",
    ),
    "loop, late": (
        f"{EACH_FRAME} | cp 20 | ld b,6 | jr nz,l1 | ld b,{{9 / 8}} | l1: | ld hl,shots"
        "| l2: | ld (hl),0 ;! | inc hl | djnz l2 | jr again",
        "offset 8",
    ),
    "copy, late": (
        f"{EACH_FRAME} | cp 20 | ld bc,6 | jr nz,l1 | ld c,{{9 / 8}} | l1: | ld de,shots"
        "| ld hl,0 | ldir ;! | jr again",
        "offset 8",
    ),
}
MEANT = {
    "overlapping tables": "ld a,12 | ld hl,sin_table | call add_a | ld a,(hl) | jr idle"
    "| sin_table: | ds 4,1 | cos_table: | ds 16,2",
    "numbered records": "ld a,4 | ld hl,wall1 | call add_a | ld a,(hl) | jr idle"
    "| wall1: | ds 4,1 | wall2: | ds 4,2",
    "one to the next": "ld hl,shots+7 | ld (hl),0 | inc hl | ld (hl),0",
    "a constant": "ld hl,shots | ld de,8 | add hl,de | ld (hl),0",
    "from a single value": "ld hl,before | ld b,12 | l1: | ld (hl),0 | inc hl | djnz l1",
    "a block": "ld hl,shots | ld de,shots+1 | ld bc,14 | ldir",
    "counted by labels": "ld hl,0 | ld de,shots | ld bc,score-shots | ldir",
    "twins": "ld hl,ball_x | ld b,16 | l1: | ld (hl),0 | inc hl | djnz l1",
    "reading ahead": "ld hl,speeds | ld b,4 | l1: | inc hl | ld a,(hl) | djnz l1",
    "a pointer reused": "ld hl,shots | ld (hl),0 | ld hl,0xC009 | ld a,1 | call add_a | ld (hl),a",
}
WRONG_BANKS = {
    "read": ("ld a,{4 / 5} | ld (0x7000),a | ld a,(tune) ;!", "ascii8", "gets map instead"),
    "call": ("ld a,{5 / 4} | ld (0x7000),a | call draw ;!", "ascii8", "draw (8010h) is called"),
    "jp (hl)": (
        "ld a,{4 / 5} | ld (0x7000),a | ld hl,idle | push hl | ld hl,play | jp (hl) ;!",
        "ascii8",
        "is jumped to while bank 4 is at 8000h, not its own bank 5",
    ),
    "switched under a pointer": (
        "ld a,5 | ld (0x7000),a | ld hl,tune| ld a,{4 / 5} | ld (0x7000),a | inc hl | ld a,(hl) ;!",
        "ascii8",
        "tune+1 (8001h) is read",
    ),
    "LDIRVM": (
        "ld a,{4 / 5} | ld (0x7000),a | ld hl,tune | ld de,0 | ld bc,16 | call 0x5C ;!",
        "ascii8",
        "is read",
    ),
    "not chosen": ("{nop / ld (0xA000),a} | ld a,(0xA100) ;!", "konami", "nothing has chosen"),
    "not chosen, SCC": ("{nop / ld (0x9000),a} | ld a,(0x8100) ;!", "konami-scc", "at 8000h"),
}
STEP = "; in: a | ; clobbers: af | step:"
CONTRACTS = {
    "an input": (
        f"call step | {IDLE} | {STEP} | ld a,{{c / 1}} | ld (lives),a ;! | ret",
        "step uses c,",
    ),
    "a register": (f"call step | {IDLE} | {STEP} | {{inc c / inc a}} ;! | ret", "step changes c,"),
    "in a callee": (
        f"call step | {IDLE} | {STEP} | call l1 | ret | l1: | {{inc ix / nop}} ;! | ret",
        "ixl",
    ),
    "after it was restored": (
        f"call step | {IDLE} | {STEP} | push bc | inc b | pop bc | {{dec b / nop}} ;! | ret",
        "changes b,",
    ),
    "late": (
        f"{EACH_FRAME} | call step | jr again | {STEP} | cp 20 | ret nz | {{inc e / nop}} ;! | ret",
        "changes e,",
    ),
}


def twins(text):
    return [re.sub(r"\{(.*?) / (.*?)\}", rf"\{side}", text) for side in (1, 2)]


def program(text, mapper="plain", more=""):
    ending = "" if "idle:" in text else IDLE
    return cartridge(lines(f"{CLEAR} | {text} | {ending} | {ROM} | {RAM} | {more}"), mapper)


def findings(target, **options):
    machine = Machine(target, **options)
    checks = [WrongBanks, Pointers, UnchosenBanks, BrokenHeaders, UninitialisedReads, RomWrites]
    with checker_of([Runaways, *checks], machine) as checker:
        machine.advance(26, picture=False)
    return checker.findings


def assert_found(name, text, words, **options):
    wrong, right = twins(text)
    (finding,) = findings(program(wrong, **options))
    assert (finding.name, finding.is_note) == (name, False)
    assert finding.span.text.endswith(";!")
    assert words in finding.message
    assert finding.mend
    assert findings(program(right, **options)) == []


@pytest.mark.parametrize("case", OVERRUNS)
def test_an_overrun_is_found_and_its_mended_twin_is_clean(case):
    assert_found("overrun", *OVERRUNS[case])


@pytest.mark.parametrize("case", ["index, late", "loop, late", "copy, late"])
def test_an_overrun_is_found_while_its_pointer_is_not_being_followed(case, monkeypatch):
    monkeypatch.setattr(following, "CHASE_EFFORT", 100_000)
    assert_found("overrun", *OVERRUNS[case])


@pytest.mark.parametrize("case", MEANT)
def test_walking_over_labels_on_purpose_is_no_overrun(case):
    assert findings(program(MEANT[case])) == []


def test_an_overrun_is_found_in_a_call_from_python():
    wrong, _ = twins(OVERRUNS["loop"][0])
    machine = Machine(program(f"{IDLE} | clear: | {wrong} | ret"))
    with Checker(machine) as checker:
        machine.call("clear")
    assert [finding.name for finding in checker.findings] == ["overrun"]


def test_a_snapshot_keeps_the_labels_of_pointers_in_memory():
    built = program(twins(OVERRUNS["ring"][0])[0])
    first, second = Machine(built), Machine(built)
    with Checker(first), Checker(second, ignore="freeze") as checker:
        first.advance(6, picture=False)
        second.restore(first.snapshot())
        second.advance(20, picture=False)
    assert [finding.name for finding in checker.findings] == ["overrun"]


@pytest.mark.parametrize("case", WRONG_BANKS)
def test_a_wrong_bank_is_found_and_its_mended_twin_is_clean(case):
    text, mapper, words = WRONG_BANKS[case]
    assert_found("wrong-bank", f"{PAGE_2} | {text}", words, mapper=mapper, more=BANKS)


@pytest.mark.parametrize("use", ["ld a,(high) ;!", "ld hl,high | ld a,(hl) ;!", "call far ;!"])
def test_page_2_of_a_plain_rom_must_be_enabled(use):
    text = f"call 0x138 | and 0xCF | or {{0x30 / 0x10}} | call 0x13B | {use}"
    assert_found("wrong-bank", text, "RAM is in page 2, not the cartridge", more=HIGH)


def test_a_bank_that_nothing_chose_is_found_with_no_source():
    built = program(f"{PAGE_2} | ld a,(0xA100)", "konami", BANKS)
    assert [finding.name for finding in findings(built.data, mapper="konami")] == ["wrong-bank"]


@pytest.mark.parametrize("case", CONTRACTS)
def test_a_broken_header_is_found_and_its_mended_twin_is_clean(case):
    assert_found("contract", *CONTRACTS[case])


def test_a_jump_through_an_unwritten_pointer_is_one_finding():
    text = f"ld hl,(pointer) | ld b,60 | l1: | djnz l1 | jp (hl) | {RAM}"
    assert [finding.name for finding in findings(cartridge(lines(text)))] == ["uninitialised-read"]


def test_a_write_into_padding_is_not_named_after_a_far_label():
    (finding,) = findings(program("ld (0x7123),a", more=HIGH))
    assert finding.message == "the write to 7123h is lost, as that is in the cartridge's ROM"


def test_the_first_instruction_of_a_program_is_checked_too():
    (finding,) = findings(cartridge(lines(f"call far | {IDLE} | {HIGH}")))
    assert finding.message.startswith("far (8003h) is called while ")


def test_a_hook_into_a_bank_that_is_paged_out_is_a_wrong_bank():
    text = f"""{PAGE_2} | ld a,4 | ld (0x7000),a | di | ld hl,tick_hook
        ld (0xFDA0),hl | ld a,0xC3 | ld (0xFD9F),a | ei | halt | ld a,{{5 / 4}} | ld (0x7000),a"""
    banks = "bank 4 | nop | tick_hook: | ret | bank 5 | other: | nop | nop | ret"
    wrong, right = (program(one, "ascii8", banks) for one in twins(text))
    (finding,) = findings(wrong)
    assert finding.message.startswith("tick_hook (8001h) is called by an interrupt while bank 5 is")
    assert findings(right) == []


def test_a_loop_that_is_one_too_long_is_found_in_the_shooter(tmp_path):
    game = shutil.copytree(
        Path(__file__).parents[4] / "asm" / "games" / "shooter", tmp_path / "shooter"
    )
    source = game / "bullets.asm"
    source.write_text(source.read_text().replace("ld b,MAX_BULLETS\n", "ld b,MAX_BULLETS+1\n"))
    (finding,) = check(Machine(game), frames=200, machines=()).errors
    assert finding.message.startswith("a loop goes past the end of bullets, which has 30 bytes")


@pytest.mark.slow
@pytest.mark.needs("sdcc")
@pytest.mark.parametrize(("last", "names"), [(7, []), (8, ["overrun"])])
def test_an_index_past_an_array_of_c(tmp_path, last, names):
    source = tmp_path / "main.c"
    source.write_text(
        "unsigned char shots[8], lives, n;\n"
        f"void main(void) {{ for (;;) for (n = 0; n <= {last}; n++) shots[n] = 1; }}\n"
    )
    assert [finding.name for finding in findings(source)] == names
