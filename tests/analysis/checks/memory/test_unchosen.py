"""A MegaROM must choose a bank before it uses 8000h to BFFFh."""

from msxbench.analysis.checks.memory.unchosen import UnchosenBanks
from tests.analysis.checks.running import checker_of, found, holds, line_of, machine_for, messages

CHECKS = [UnchosenBanks]
PAGE_2 = "call 0x138 | and 0xCF | or 0x10 | call 0x13B"
BANKS = "bank 2 | ds 0x40 | map: | db 1 | play: | ret | bank 7 | db 0"


def said(text, mapper="konami", **options):
    findings = messages(CHECKS, f"{PAGE_2} | {text} || {BANKS}", mapper=mapper, **options)
    return [message.partition(";")[0] for message in findings]


def test_a_finding_names_the_bank_and_its_register():
    [finding] = found(CHECKS, f"{PAGE_2} | ld a,(0xA100) || {BANKS}", mapper="konami")
    assert (line_of(finding), finding.message, finding.mend) == (
        "ld a,(0xA100)",
        "A100h is read, but nothing has chosen the bank at A000h; it is bank 3 here, but after a "
        "real BIOS's search for RAM, a reset or a loader it can be any",
        "write the bank's number to A000h first",
    )


def test_each_window_is_reported_once_until_its_register_is_written():
    read = "{} is read, but nothing has chosen the bank at {}".format
    holds(said, {
        "ld a,(0x8040) | ld a,(0x8041)": [read("map (8040h)", "8000h")],
        "call 0x8041": ["play (8041h) is run, but nothing has chosen the bank at 8000h"],
        "ld a,(0xA000) | ld a,(0x8040)": [read("A000h", "A000h"), read("map (8040h)", "8000h")],
        "ld a,2 | ld (0x8000),a | ld a,(0x8040) | ld a,(0xBFFF)": [read("BFFFh", "A000h")],
        "ld (0x6000),a | ld (0x4000),a | ld a,(0xBFFF)": [read("BFFFh", "A000h")],
        "ld (0x8000),a | ld (0xA000),a | ld a,(0xBFFF)": [],
        "ld a,1 | ld hl,0xA100 | call 0x0C": [],  # RDSLT
        "ld hl,0x9000 | ld a,(hl) | cpl | ld (hl),a | cp (hl)": [],
    })  # fmt: skip
    assert said("ld a,(0x801F)", bare=True) == []  # a signature
    assert said("ld a,(0x8020)", bare=True) == [read("8020h", "8000h")]
    assert said("ld a,(0x8040)", ignore="wrong-bank") == []


def test_a_bank_that_also_runs_in_another_window_is_given_up_after_2000_reads():
    def count(turns):
        loop = f"ld b,{turns} | again: | ld hl,(0x4000) | ld hl,(0x4000) | djnz again"
        return len(said(f"{loop} | ld a,(0x8100)", "ascii8"))

    holds(count, {150: 1, 180: 0})  # twelve reads in each turn


def test_the_unchosen_windows_go_into_a_snapshot():
    machine = machine_for(f"{PAGE_2} | ld (0x8000),a || late: | ld a,(0xA100) | ret", "konami")
    with checker_of(CHECKS, machine) as checker:
        machine.advance(3, picture=False)
        [check] = checker.checks
        assert check.save() == {"windows": [5]}
        check.load(None)
        machine.call("late")
        assert (check.save(), checker.findings) == ({"windows": []}, [])
        assert not machine.board.slots.on_paging.callbacks
        check.load({"windows": [1, 4, 5]})
        assert check.save() == {"windows": [4, 5]}
    assert not machine.board.slots.on_paging.callbacks
