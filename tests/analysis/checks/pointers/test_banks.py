"""A label is used while something else is in its place."""

from msxbench.analysis.checks.findings import Finding
from msxbench.analysis.checks.flow.halts import DeadHalts
from msxbench.analysis.checks.interrupts.sample import INTERRUPT_CLOBBER
from msxbench.analysis.checks.pointers.banks import WrongBanks
from msxbench.analysis.checks.pointers.following import Pointers
from msxbench.analysis.checks.pointers.origins import origins_of
from msxbench.program import Location
from tests.analysis.checks.running import checker_of, found, holds, machine_for, part

CHECKS = [WrongBanks, Pointers]
PAGE_2 = "call 0x138 | and 0xCF | or 0x10 | call 0x13B"
BANKS = """bank 4 | map: | ds 80,1 | draw: | ret | bank 5 | tune: | ds 64,2 | play: | nop | ret
    bank 6 | ds 63,2 | db 3 | bank 7 | ds 64,2 | db 0"""
HIGH = "org 0x8000 | high: | db 1,2,3 | far: | ret"


def said(text, **options):
    findings = found(CHECKS, f"{PAGE_2} | {text} || {BANKS}", mapper="ascii8", **options)
    return [(finding.message, finding.mend) for finding in findings]


def bank(number):
    return f"ld a,{number} | ld (0x7000),a"


def test_a_finding_names_both_banks_and_what_is_there():
    holds(said, {
        f"{bank(4)} | ld a,(tune+3)": [(
            "tune+3 (8003h) is read while bank 4 is at 8000h, not its own bank 5, so the CPU gets "
            "map+3 instead", "choose bank 5 first")],
        f"{bank(4)} | call play": [(
            "play (8040h) is called while bank 4 is at 8000h, not its own bank 5, so the CPU gets "
            "map+64 instead", "choose bank 5 first")],
        f"{bank(5)} | ld a,(tune)": [], f"{bank(4)} | xor a | call nz,play": [],
        f"{bank(7)} | ld a,(tune)": [],  # a copy
        "ld a,0xE4 | out (0xA8),a | ld a,(tune)": [(
            "tune (8000h) is read while an empty slot is in page 2, not the cartridge, so the CPU "
            "gets other bytes", "select the cartridge's slot in page 2 first, with ENASLT: the "
            "BIOS does not, and enable_page_2 in lib/slots.asm does")],
    })  # fmt: skip
    assert len(said(f"{bank(6)} | ld a,(tune)")) == 1
    assert len(said(f"{bank(4)} | xor a | call z,play")) == 1
    assert said(f"{bank(4)} | ld a,(tune)", ignore="wrong-bank") == []


def test_only_the_labels_own_bytes_can_be_away():
    machine = machine_for(f"{PAGE_2} | {bank(4)} || {BANKS}", "ascii8")
    with checker_of(CHECKS, machine) as checker:
        machine.advance(3, picture=False)
        banks, known = part(checker, WrongBanks), origins_of(machine.program)
        tune, own = known.target("tune"), known.target("map")
        away = [banks.is_away(tune, at) for at in (0x7FFF, 0x8000, 0x803F, 0x8040)]
        assert away == [False, True, True, False] and not banks.is_away(own, 0x8000)


def test_an_instruction_in_ram_is_judged_if_it_is_still_what_the_source_has():
    def count(patch):
        copy = "ld hl,image | ld de,0xC000 | ld bc,4 | ldir"
        image = "image: | phase 0xC000 | ld a,(high) | ret | dephase"
        return len(found(CHECKS, f"{copy} | {patch} | call 0xC000 || {image} | {HIGH}"))

    holds(count, {"nop": 1, "ld (0xC001),a": 0})


def test_noise_in_page_2_is_a_missing_table_only_if_the_rom_was_never_there():
    def missing(text, address):
        machine = machine_for(f"{text} || {HIGH}")
        with checker_of(CHECKS, machine) as checker:
            machine.advance(5, picture=False)
            table = part(checker, WrongBanks).missing_table(address)
        return table and table.name

    there_once = f"{PAGE_2} | ei | halt | ld a,0xF4 | out (0xA8),a"
    holds(missing, {
        ("nop", 0x8002): "high", ("nop", 0x8003): None, (there_once, 0x8002): None,
    })  # fmt: skip


def test_what_goes_wrong_next_is_put_down_to_the_wrong_bank():
    findings = found([WrongBanks, DeadHalts], f"ld a,(high) | di | halt || {HIGH}")
    assert [(one.name, one.crash[:11]) for one in findings] == [("wrong-bank", "as a result")]


def test_a_handler_is_to_be_kept_where_it_always_is():
    hook = "di | ld hl,far | ld (0xFDA0),hl | ld a,0xC3 | ld (0xFD9F),a"
    [finding] = found(
        CHECKS, f"ld a,0xC9 | ld (0x8003),a | inc a | ld (0x8003),a | {hook} || {HIGH}", 4
    )
    assert finding.mend == "keep the handler in a bank that is always there, or in RAM"


def test_a_label_beside_its_user_needs_no_watch_and_a_busy_user_rests():
    text = f"{PAGE_2} | {bank(5)} | ld de,2100 | again: | ld a,(tune) | ld a,(near) | dec de"
    machine = machine_for(
        f"di | {text} | ld a,d | or e | jr nz,again || near: | db 0 | {BANKS}", "ascii8"
    )
    with checker_of([WrongBanks], machine) as checker:
        [banks] = checker.checks
        assert [target.name for _, target in banks._uses.values()] == ["tune"]
        machine.run_until("idle")
        assert banks._rations._resting == set(banks._uses) and banks._rations._frames > 0


def test_a_bank_that_a_blamed_handler_has_left_is_not_reported_again():
    def count(before, has_clobber):
        hook = "di | ld hl,tick | ld (0xFDA0),hl | ld a,0xC3 | ld (0xFD9F),a"
        text = f"{PAGE_2} | {hook} | {bank(before)} | ei | halt | ld a,(tune)"
        text += f" || tick: | {bank(4)} | ret"
        machine = machine_for(f"{text} | {BANKS}", "ascii8")
        with checker_of([WrongBanks], machine) as checker:
            if has_clobber:
                checker.take(Finding(INTERRUPT_CLOBBER, "", Location("ram", 0, 0), None, (), 0, 0))
            machine.advance(4, picture=False)
        return len(checker.findings) - has_clobber

    holds(count, {(5, True): 0, (5, False): 1, (6, True): 1})


def test_a_block_counts_as_read_up_to_its_tables_last_byte_and_a_write_does_not():
    copy = f"{bank(4)} | ld hl,tune | ld de,0xC000 | ld bc,70 | ldir"
    assert said(copy)[0][0].startswith("tune+63 (803Fh) is read")
    assert said(f"{bank(4)} | ld hl,tune | ld (hl),a") == []
