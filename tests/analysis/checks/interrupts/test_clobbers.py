"""Registers that a handler leaves changed."""

from msxbench.analysis.checks.interrupts import clobbers
from msxbench.analysis.checks.interrupts.clobbers import register_clobbers
from tests.analysis.checks.interrupts.sampling import (
    CLEAR,
    OWN,
    lines_of,
    own_sample,
    sample_of,
    told,
)
from tests.analysis.checks.running import holds

ANSWER = "push af | in a,(0x99) | pop af"


def clobbered(main, tick, **options):
    return sample_of(main, f"{ANSWER} | {tick} | ei | reti", start=f"{CLEAR} | {OWN}", **options)


def test_a_changed_register_is_needed_when_its_value_is_used():
    def need(main, part="e", bits=0xFF):
        return clobbers._first_need(own_sample(main, "nop").trace, 0, {part: (part, bits)})

    holds(need, {
        "nop | inc e": (1, "e"), "inc d": None, "ld e,1 | inc e": None,
        "ld c,e | ld e,0 | inc c": (2, "e"), "ld e,c | inc e": None,
        "ex de,hl | inc e | inc l": (2, "e"),
        "push de | ld e,0 | pop bc | inc b | inc c": (4, "e"), "push de | pop de | inc e": (2, "e"),
        ("push de | ld d,0 | pop bc | inc c | inc b", "d"): (4, "d"),
        "push de | inc sp | inc sp | push bc | pop hl | inc l": None,
        ("sub a", "a"): None, ("jr z,$+2", "f", 0x40): (0, "f"), ("jr z,$+2", "f", 0x01): None,
        ("inc b | jr c,$+2", "f", 0x41): (1, "f"), ("inc b | jr z,$+2", "f", 0x41): None,
    })  # fmt: skip


def test_a_clobber_names_the_pair_the_changer_and_the_user():
    [mistake] = told(register_clobbers, clobbered("halt | ld (x),de", "nop | ld e,7 | ld e,8"))
    assert mistake == (
        "ld e,7",
        "the interrupt handler changes DE and does not put it back, so the interrupted code goes "
        "on with a wrong value",
        "the interrupted code needs it at go+1",
    )


def test_the_changer_is_the_last_to_have_seen_the_old_value():
    def blamed(tick, main="halt | ld (x),bc"):
        return lines_of(register_clobbers, clobbered(f"ld bc,0x0505 | {main}", tick))

    holds(blamed, {
        "ld c,1 | ld c,5 | ld c,2": ["ld c,2"], "push bc | ld c,1 | pop bc": [],
        "exx | ld c,1 | exx | ld c,2": ["ld c,2"], "ld c,2 | exx | ld c,5 | exx": ["ld c,2"],
        ("exx | ld c,2 | exx", "exx | halt | exx | ld (x),bc"): ["ld c,2"],
        ("ex af,af' | ld a,2 | ex af,af'", "ld a,5 | ex af,af' | halt | ex af,af' | ld (x),a"):
            ["ld a,2"],
        "exx | ld bc,0x0101": ["exx"], "jr $": [],
    })  # fmt: skip


def test_a_handler_may_count_in_a_register_or_set_one_that_is_waited_for():
    def count(main, tick):
        return len(lines_of(register_clobbers, clobbered(main, tick, setup="ld de,0")))

    wait = "again: | ld a,e | {} | or a | jr z,again".format
    holds(count, {
        ("halt | ld (x),de", "inc de"): 0, ("halt | ld (x),de | ld de,0", "inc de"): 1,
        ("ld a,1 | or a | halt | jr z,$+2", "ld h,1 | dec h"): 1,
        (wait(""), "ld e,1"): 0, (wait("nop"), "ld e,1"): 0, (wait("nop | nop"), "ld e,1"): 1,
        (wait("ld b,a"), "ld e,1"): 1, (wait("ld (x),a"), "ld e,1"): 1,
        (wait("and (hl)"), "ld e,1"): 1, (wait("out (0),a"), "ld e,1"): 1,
        ("xor a | again: | or a | jr z,again", "ld a,1"): 1,  # the loop itself writes A
    })  # fmt: skip


def test_a_register_that_is_dead_at_the_interrupt_may_be_needed_where_it_could_have_come():
    def count(main, was_waiting=False):
        return len(lines_of(register_clobbers, clobbered(main, "ld e,9", was_waiting=was_waiting)))

    use = "ld e,1 | ld (x),de | halt"
    holds(count, {use: 1, (use, True): 0, "di | ld e,1 | ld (x),de | ei | halt": 0,
                  "ld e,9 | ld (x),de | ld e,1 | halt": 0})  # fmt: skip
