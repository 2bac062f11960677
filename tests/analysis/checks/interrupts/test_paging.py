"""Banks, slots and the stack, as the handler and the main program each expect them."""

from msxbench.analysis.checks.interrupts.paging import paging_mistakes, stack_races
from tests.analysis.checks.interrupts.cases import BANKS, PAGE_2
from tests.analysis.checks.interrupts.sampling import lines_of, own_sample, told
from tests.analysis.checks.running import holds, without_files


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


def test_code_in_the_bank_is_a_need_and_the_same_bank_is_a_clobber_by_its_kind():
    code = "org 0x8100 | far: | halt | nop | jr far"
    setup = f"{PAGE_2} | {bank(4)}"
    sample = own_sample(
        "jp far",
        bank(5),
        setup,
        more=f"bank 4 | {code} | bank 5 | ds 256 | other: | ds 9",
        mapper="ascii8",
    )
    [mistake] = paging_mistakes(sample)
    assert (mistake.group, without_files(mistake.notes)) == (
        ("bank", 2),
        ["the interrupted code needs it at other+1"],
    )


def test_the_variable_that_the_handler_goes_by_may_also_be_set_too_early():
    restore = "ld a,(bank) | add a,4 | ld (0x7000),a"
    done = "xor a | ld (bank),a | ld a,4 | ld (0x7000),a | ei | halt"
    main = f"ld hl,bank | ld (hl),1 | ld a,(0x8000) | ld a,5 | ld (0x7000),a | di | {done}"
    assert paged(main, restore) == []  # the bank is chosen before it is next used
    sample = own_sample(main, restore, f"{PAGE_2} | {bank(4)}", more=BANKS, mapper="ascii8")
    list(paging_mistakes(sample))
    assert [key[0] for key in sample.known.tries] == ["paging", "early"]


def test_a_race_for_the_stack_or_a_page_is_one_for_each_part_of_memory():
    sample = own_sample("ld sp,buffer+4 | nop | ld sp,0xE000", "nop", "ld sp,0xE000")
    assert [mistake.group for mistake in stack_races(sample)] == [("stack", 0xC0)]
    main = f"{bank(5)} | nop | di | {bank(4)} | ei | halt"
    sample = own_sample(main, "ld a,(0x8000)", f"{PAGE_2} | {bank(4)}", more=BANKS, mapper="ascii8")
    assert [mistake.group for mistake in paging_mistakes(sample)] == [("paged out", 2)]


def test_calls_and_other_changes_of_sp_around_a_borrowed_stack_do_not_hide_it():
    borrow = "ld sp,buffer+4 | inc sp | dec sp | ld sp,0xE000"
    sample = own_sample(f"call 0x138 | {borrow} | push af | call 0x138", "nop", "ld sp,0xE000")
    assert lines_of(stack_races, sample) == ["ld sp,buffer+4"]


def test_a_handler_that_never_returns_is_no_fault_of_a_stack_in_ram():
    sample = own_sample("ld sp,0xD800 | nop | ld sp,0xE000", "jr $", "ld sp,0xE000")
    assert lines_of(stack_races, sample) == []
