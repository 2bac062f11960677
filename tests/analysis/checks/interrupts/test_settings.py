"""Races for what is chosen in a chip, for banks and slots, and for the stack."""

from msxbench.analysis.checks.interrupts.paging import paging_mistakes, stack_races
from msxbench.analysis.checks.interrupts.settings import setting_races, status_races
from tests.analysis.checks.interrupts.cases import BANKS, PAGE_2, register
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


def bank(number):
    return f"ld a,{number} | ld (0x7000),a"


def paged(main, tick, first=4):
    sample = own_sample(main, tick, f"{PAGE_2} | {bank(first)}", more=BANKS, mapper="ascii8")
    return told(paging_mistakes, sample)


def test_a_bank_that_the_handler_leaves_matters_if_it_is_used_before_it_is_chosen():
    def blamed(after):
        tick = f"{bank(5)} ; ! | {bank(5)} | ld (0x7800),a"
        return [one[0] for one in paged(f"halt | di | {after}", tick)]

    left = ["ld (0x7000),a ; !"]
    holds(blamed, {
        "ld a,(0x9FFF)": left, "ld a,(0x7FFF)": [], "ld (0x8000),a": [],
        "ld sp,0x8000 | pop af": left,
        "ld a,(0x8000) | ld (0x7000),a": left, f"{bank(4)} | ld a,(0x8000)": [],
        "ld (0x77FF),a | ld a,(0x8000)": [], "ld (0x7800),a | ld a,(0x8000)": left,
        "ld a,1 | ld (0x6FFF),a | ld a,(0x8000)": left,
        "in a,(0xA8) | out (0xA8),a | ld a,(0x8000)": [], "ld (0xFFFF),a | ld a,(0x8000)": [],
        "ld a,(0xA000) | ld a,(0x8000)": ["ld (0x7800),a"],
    })  # fmt: skip


def test_a_clobber_says_what_is_there_and_what_was():
    said = "the interrupt handler leaves {} at 8000h, where the interrupted code had {}".format
    needed = "the interrupted code needs it at go+1"
    assert paged("halt | ld a,(0x8000)", bank(5)) == [
        ("ld (0x7000),a", said("the ROM's 8 KB bank 5", "the ROM's 8 KB bank 4"), needed)
    ]
    sample = own_sample("halt | ld (0x8000),a", "ld a,0xE4 | out (0xA8),a")
    assert told(paging_mistakes, sample) == [("out (0xA8),a", said("an empty slot", "RAM"), needed)]
    [mistake] = paging_mistakes(sample)
    assert (
        mistake.mend
        == "keep the chosen slot in a variable, and put it back before the handler returns"
    )
    assert mistake.group == ("slot", 2)


def test_an_interrupt_is_tried_just_before_and_after_each_switch():
    def said(main, tick, first=4):
        return [(message[:34], note) for _, message, note, *_ in paged(main, tick, first)]

    restore, read = "ld a,(bank) | add a,4 | ld (0x7000),a", "ld a,(0x8000)"
    back = ("an interrupt just after this switc", "the handler, at tick+9, pages it back")
    done = "di | xor a | ld (bank),a | ld a,4 | ld (0x7000),a | ei | halt"
    shadow = "ld a,1 | ld (bank),a"
    holds(said, {
        (f"{bank(5)} | {shadow} | {read} | {done}", restore): [back],
        (f"{shadow} | {bank(5)} | {read} | {done}", restore): [],
        (f"di | {bank(5)} | {shadow} | ei | {read} | {done}", restore): [],
        (f"{bank(5)} | {'nop | ' * 6} {shadow} | {read} | {done}", restore): [back],
        (f"{bank(5)} | {'nop | ' * 7} {shadow} | {read} | {done}", restore):
            [("the interrupt handler leaves the R", "the interrupted code needs it at go+17")],
        (f"{bank(5)} | {read} | {done}", bank(0)):
            [("the interrupt handler leaves the R", "the interrupted code needs it at go+5")],
        (f"{bank(5)} | nop | {done}", read):
            [("this puts the ROM's 8 KB bank 5 at", "the handler, at tick+4, needs 8000h")],
        (f"{bank(5)} | nop | {done}", "ld a,(0xA000)"): [],
        (f"{bank(5)} | nop | {done}", f"{bank(4)} | {read}"): [],
    })  # fmt: skip


def test_the_bios_must_not_be_paged_out_unless_another_handler_takes_its_place():
    def said(code):
        poke = f"ld a,0xF7 | out (0xA8),a | ld hl,{code} | ld (0x38),hl | ld a,0xF4 | out (0xA8),a"
        main = "ld a,0xF7 | out (168),a | nop | di | ld a,0xF4 | out (0xA8),a | ei | halt"
        sample = own_sample(main, "nop", f"di | {poke} | im 1 | ei")
        return [(line, message) for line, message, *_ in told(paging_mistakes, sample)]

    message = "this puts RAM at 0000h with interrupts on, in place of what the handler needs there"
    holds(said, {0xFE18: [("out (168),a", message)], 0xC9FB: []})  # `jr $`; `ei` and `ret`


def test_sp_must_not_point_at_data_with_interrupts_on():
    def said(where, between="nop", back="0xE000"):
        sample = own_sample(f"ld sp,{where} | {between} | ld sp,{back}", "nop", "ld sp,0xE000")
        return [
            message.partition("an interrupt ")[2] for _, message, *_ in told(stack_races, sample)
        ]

    over = "pushes registers over {}".format
    holds(said, {
        "buffer+4": [over("buffer+3")], ("buffer+4", "nop", "0xE002"): [],
        ("buffer+4", "call 0x138"): [], "0xD800": [], ("0xD800", "ld a,(0xD7FE)"): [over("D7FFh")],
        ("0xD800", "ld a,(0xD7FD) | ld a,(0xD800)"): [], ("0xD7FE", "pop hl"): [over("D7FFh")],
        ("0xDEFF", "pop hl"): [], ("0xDEFE", "pop hl"): [over("DEFFh")],
        ("0xDFFE", "pop hl"): [], ("0xDFFF", "pop hl"): [over("E000h")],
        "0x4002": ["cannot push its return address, and the program crashes"],
    })  # fmt: skip
    sample = own_sample("di | ld sp,buffer | ld sp,0xE000 | ei", "nop", "ld sp,0xE000")
    assert lines_of(stack_races, sample) == []
