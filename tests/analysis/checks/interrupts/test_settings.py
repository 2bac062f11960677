"""Races for what is chosen in a chip."""

from msxbench.analysis.checks.interrupts.settings import setting_races, status_races
from tests.analysis.checks.interrupts.cases import register
from tests.analysis.checks.interrupts.sampling import lines_of, own_sample, told
from tests.analysis.checks.running import holds

PSG = "xor a | out (0xA0),a"
VRAM = "ld a,{} | out (0x99),a | ld a,0x40 | out (0x99),a".format


def test_a_setting_is_raced_for_between_its_choice_and_its_use():
    def blamed(main, tick=PSG, model="msx1"):
        return lines_of(setting_races, own_sample(main, tick, model=model))

    choose, off, on = "ld a,8 | out (0xA0),a", "di", "ei | nop"
    third = "ld hl,ticks | inc (hl) | ld a,(hl) | and 15 | dec a | jr nz,$+4 | out (0xA0),a"
    holds(blamed, {
        f"{choose} | out (0xA1),a | in a,(0xA2)": ["out (0xA1),a"],
        f"{choose} | in a,(0xA2) | ld a,9 | out (160),a | out (161),a":
            ["in a,(0xA2)", "out (161),a"],
        f"{off} | {choose} | out (0xA1),a | {on} | in a,(0xA2)": ["in a,(0xA2)"],
        f"{choose} | {off} | out (0xA1),a | {on}": ["out (0xA1),a"],
        f"{off} | {choose} | out (0xA1),a | {on}": [], "in a,(0xA2)": [],
        f"{PSG} | out (0xA1),a": [], (f"{choose} | out (0xA1),a", "nop"): [],
        (f"{choose} | out (0xA1),a", third): ["out (0xA1),a"],
        (f"{VRAM(1)} | out (0x98),a", "out (0x98),a"): ["out (0x98),a"],
        ("out (0x98),a | out (152),a", VRAM(9)): ["out (152),a"], ("out (0x98),a", VRAM(9)): [],
        ("ld a,0x53 | out (0xAA),a | in a,(0xA9)", "ld a,0x43 | out (0xAA),a"): [],
        ("ld a,0x53 | out (0xAA),a | in a,(0xA9)", "ld a,0x52 | out (0xAA),a"): ["in a,(0xA9)"],
        (f"{register(16, 1)} | out (0x9A),a", register(16, 2), "msx2"): ["out (0x9A),a"],
        (f"{register(17, 7)} | out (0x9B),a", register(17, 2), "msx2"): ["out (0x9B),a"],
    })  # fmt: skip
    assert told(setting_races, own_sample(f"{choose} | in a,(0xA2)", PSG)) == [(
        "in a,(0xA2)",
        "an interrupt here changes the PSG's chosen register, so another register is written or "
        "read",
        "the handler, at tick+5, changes it",
        "confirmed by delivering an interrupt just before go+4",
    )]  # fmt: skip


def test_a_status_register_must_not_be_chosen_with_interrupts_on():
    def said(number, between="ei | nop | nop | di", tick="nop", model="msx2"):
        main = f"di | {register(15, number, '; !')} | {between} | {register(15, 0)} | ei"
        return [one[:2] for one in told(status_races, own_sample(main, tick, model=model))]

    hang = "status register 2 is chosen with interrupts on; an interrupt now is never acknowledged"
    holds(said, {
        2: [("out (0x99),a ; !", f"{hang}, and the machine hangs")], 0: [], (2, "nop"): [],
        (2, "ei | nop | di", register(15, 0)): [], (2, "ei | nop | di", "nop", "msx1"): [],
    })  # fmt: skip
