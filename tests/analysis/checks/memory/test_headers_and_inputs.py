"""Routines are held to their headers while a program plays."""

from functools import partial

from msxbench.analysis.checks.memory.headers import BrokenHeaders
from tests.analysis.checks.running import (
    checker_of,
    found,
    holds,
    line_of,
    machine_for,
    part,
    without_files,
)

CHECKS = [BrokenHeaders]
STEP = "; in: a | ; clobbers: af | step:"
HOOK = "di | ld a,0xC3 | ld (0xFD9F),a | ld hl,tick | ld (0xFDA0),hl | ei"
MODE_2 = "di | ld hl,tick | ld (0xC0FF),hl | ld a,0xC0 | ld i,a | im 2 | ei"


def said(main, routine, frames=3, **options):
    findings = found(CHECKS, f"{main} || {STEP} | {routine}", frames, **options)
    return [(one.message.partition(", which")[0], line_of(one), one.count) for one in findings]


def test_a_finding_names_the_register_the_header_and_the_mend():
    [kept] = found(CHECKS, f"call step || {STEP} | inc c | inc d | ret")
    assert (kept.message, without_files(kept.stack), kept.mend) == (
        "step changes c, d, which its header says that it keeps, so a caller loses what it "
        "had there",
        ["the header is above test.asm:10", "at step", "called from start"],
        "save it with 'push' and 'pop', or add c, d to the header's 'clobbers'",
    )
    [taken] = found(CHECKS, f"call step || {STEP} | ld a,(de) | ret")
    assert (taken.message, taken.mend) == (
        "step uses de, which its header does not ask for, so it works with whatever its caller "
        "has left there",
        "give it a value first, or add de to the header's 'in'",
    )


def test_each_call_that_comes_back_changed_is_counted():
    thrice = "ld e,3 | again: | call step | dec e | jr nz,again"
    holds(said, {
        (thrice, "inc c | ret"): [("step changes c", "inc c", 3)],
        ("xor a | call z,step", "inc c | ret"): [("step changes c", "inc c", 1)],
        ("call step | call step", "inc c | ret"): [("step changes c", "inc c", 2)],
        ("ld hl,idle | push hl | jp step", "inc c | ret"): [],
        ("call step", "inc c | dec c | ret"): [],
        ("call step | back:", "inc c | pop af | nop | ds 12,0 | jp back"): [],
        ("call outer", "inc c | ret | ; clobbers: af, c | outer: | jp step"):
            [("step changes c", "inc c", 1)],
        ("call outer", "ret | ; clobbers: af | outer: | inc d | jp step"):
            [("outer changes d", "inc d", 1)],
        ("ld a,3 | call step", "dec a | jr nz,step | inc c | ret"):
            [("step changes c", "inc c", 1)],
        ("ld a,3 | call step", "dec a | ret z | inc c | jr step"): [],  # it is entered afresh
        ("call step", "exx | inc c | exx | ret"): [("step changes bc'", "exx", 1)],
    })  # fmt: skip
    assert said(thrice, "inc c | ret", ignore="contract") == []


def test_what_a_handler_changes_is_not_the_routines_fault():
    wait = "halt | ret | tick: | push af | in a,(0x99) | pop af | {} | ei | reti"
    holds(said, {
        (f"{MODE_2} | call step", wait.format("inc c"), 5): [],
        (f"{MODE_2} | call step", wait.format("exx | inc c | exx"), 5): [],
        (f"{MODE_2} | call step", "inc d | " + wait.format("nop"), 5):
            [("step changes d", "inc d", 1)],
    })  # fmt: skip


def test_the_culprit_of_a_long_call_is_looked_for_only_near_its_end():
    slow = "ld a,4 | wait: | halt | dec a | jr nz,wait"
    holds(said, {
        ("ei | call step", f"{slow} | inc d | ret", 9): [("step changes d", "inc d", 1)],
        ("ei | call step", f"nop | inc d | {slow} | ret", 9): [("step changes d", "nop", 1)],
        (f"{MODE_2} | call step", f"inc d | {slow} | ret | tick: | jp 0x38", 9): [],
    })  # fmt: skip


def test_only_the_first_two_calls_are_followed_for_their_inputs():
    def calls(bad):
        return said(" | ".join(f"ld a,{int(n == bad)} | call step" for n in range(1, 4)), use)

    use = "or a | ret z | ld a,(hl) | ret"
    holds(
        calls, {1: [("step uses hl", "ld a,(hl)", 1)], 2: [("step uses hl", "ld a,(hl)", 1)], 3: []}
    )


def test_an_input_counts_if_every_bit_of_it_matters():
    def used(code):
        return [words[10:] for words, _, _ in said("call step", f"{code} | ret") if "uses" in words]

    holds(used, {
        "add a,c": ["c"], "cp e": ["e"], "and c": [], "rl c": [], "ld a,c": [], "inc c": [],
        "ld (0xC000),a": [], "ld a,b | ld (0xC000),a": ["b"], "ld (0xC000),bc": [],
        "push bc | pop bc": [],
        "djnz $+2": ["b"], "ld a,d | out (0x2F),a": ["d"], "ld hl,0 | add hl,de": ["e"],
        "add hl,hl": [], "ld hl,0 | sbc hl,de": [], "ld a,(ix+0)": ["ix"], "ld c,1 | add a,c": [],
        "ld hl,0xC000 | ld de,0xC000 | ldir": ["bc"], "ld de,0 | ex de,hl | ld a,(hl)": [],
        "ld hl,0 | ex de,hl | ld a,(hl)": ["de"], "ld c,a | ld a,b | sub a | add a,c": [],
        "nop | " * 39 + "add a,c": ["c"], "nop | " * 40 + "add a,c": [],
        "inc ix | " * 39 + "add a,c": ["c"], "ei | halt | add a,c": [],
    })  # fmt: skip
    assert said("call step | add a,c", "ret") == []


def test_a_routine_that_is_proved_right_is_no_longer_watched():
    def calls_seen(routine):
        loop = "ld de,1500 | again: | ld a,1 | call step | dec de | ld a,d | or e | jr nz,again"
        machine = machine_for(f"di | {loop} || {STEP} | {routine}")
        attached = checker_of(CHECKS, machine)
        machine.run_until("idle")
        return sum(part(attached, BrokenHeaders)._calls.values())

    assert calls_seen("ret") == 24
    assert calls_seen("or a | ret nz | inc c | ret") == 1500  # a path seems to break it
    assert 1000 < calls_seen("push hl | ld hl,$+4 | jp (hl) | pop hl | ret") < 1100


def test_a_call_from_python_begins_afresh_and_clearing_finds_it_again():
    machine = machine_for(f"|| outer: | call step | ret | {STEP} | inc c | ret")
    with checker_of(CHECKS, machine) as checker:
        for _ in range(2):
            checker.clear()
            machine.call("outer")
            assert [(line_of(one), one.count) for one in checker.findings] == [("inc c", 1)]


def test_a_place_of_return_is_watched_only_while_calls_come_back_there():
    text = "di | ld b,2 | call step | back: | nop | djnz back | done: | jr $"
    machine = machine_for(f"{text} || {STEP} | ret")
    with checker_of(CHECKS, machine) as checker:
        machine.run_until("done")
        check, offset = part(checker, BrokenHeaders), machine.program.symbols["back"] - 0x4000
        assert not check._watched and not check._returns.looks_at(
            machine.board.slots.windows[2], offset
        )


def test_calls_that_never_return_are_forgotten():
    def under_way(depth, then=list):
        machine = machine_for(
            f"di | ld a,{depth} | call step || {STEP} | dec a | jr z,$ | call step"
        )
        checker = checker_of(CHECKS, machine)
        machine.advance(3, picture=False)
        {
            list: list,
            "clear": checker.clear,
            "call": partial(machine.system.on_call.emit, 0, 0, False),
        }[then]()
        return len(part(checker, BrokenHeaders)._under_way)

    holds(under_way, {65: 65, 66: 1, (3, "clear"): 0, (3, "call"): 0})
