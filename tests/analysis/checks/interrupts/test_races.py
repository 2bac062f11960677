"""When the twin looks ahead, and when what it has found is reported."""

from msxbench.analysis.checks.interrupts import races
from msxbench.analysis.checks.interrupts.races import InterruptRaces
from msxbench.analysis.checks.interrupts.sample import INTERRUPT_CLOBBER, INTERRUPT_RACE, Mistake
from msxbench.program import Location
from tests.analysis.checks.interrupts.cases import HOOK, PAGE_2, RAM
from tests.analysis.checks.interrupts.sampling import CLEAR, OWN, SAVING
from tests.analysis.checks.running import (
    checker_of,
    found,
    holds,
    line_of,
    machine_for,
    part,
    without_files,
)

TICK = "tick: | " + SAVING("ld hl,ticks | inc (hl)")
UPDATE = "ld a,(ticks) | inc a | ld (ticks),a"


def watched(text, **options):
    machine = machine_for(f"{text} || {TICK} | {RAM}", **options)
    return machine, part(checker_of([InterruptRaces], machine), InterruptRaces)


def looks(text, frames, **options):
    """For each look ahead its frame, if it is at the end of one, or else the name of its place."""
    machine, check = watched(f"{CLEAR} | {OWN} | {text}", **options)
    sample, made = check._sample, []

    def note(was_waiting):
        is_at_end = machine.board.vdp.beam.end - machine.cycles > 59_700
        place = machine.places.name_at(machine.places.next_instruction())
        made.append(machine.frame if is_at_end else place)
        sample(was_waiting)

    check._sample = note
    machine.advance(frames, picture=False)
    return made


def wait(frames):
    return f"ld b,{frames} | halt | djnz $-1"


def test_the_pauses_double_and_begin_again_when_the_handler_changes():
    assert looks("", 62) == ["start", 3, 4, 7, 14, 29, 60]
    assert looks(f"{wait(16)} | ld (0xFD9B),a", 24) == [
        "start",
        3,
        4,
        7,
        14,
        "start+34",
        19,
        20,
        23,
    ]


def test_new_code_that_uses_the_handlers_variable_or_pages_is_looked_at_once():
    def named(text):
        return [look for look in looks(f"{wait(7)} | {text}", 13)[1:] if isinstance(look, str)]

    twice = "call new | halt | call new | jr idle | new: | {} | ret".format
    holds(named, {
        twice("ld a,(ticks)"): ["new"], twice("ld a,(flag)"): [],
        twice(f"{PAGE_2} | after:"): ["after"],
        twice("ld a,(ticks)").replace("halt", "halt | halt | push af"): ["new", "new"],
    })  # fmt: skip


def test_the_work_is_bounded_by_a_credit_that_comes_back_frame_by_frame():
    machine, check = watched(f"{CLEAR} | {OWN}")
    machine.advance(3, picture=False)
    check._credit, work = -450, check.twin.work
    machine.advance(6, picture=False)
    assert (check._credit, check.twin.work) == (0, work)
    machine.advance(7, picture=False)
    assert check._credit == 150 - (check.twin.work - work) < -2100
    check._credit = races.FIRST_CREDIT
    machine.advance(8, picture=False)
    assert check._credit == races.FIRST_CREDIT


def test_a_trigger_is_taken_off_after_six_hits_until_the_next_look():
    def is_set(turns, frames):
        text = f"{CLEAR} | {OWN} | {wait(6)} | ld b,{turns} | new: | ld a,(ticks) | djnz new"
        machine, check = watched(text)
        machine.advance(frames, picture=False)
        return check._triggers.looks_at(
            machine.board.slots.windows[2], machine.program.symbols["new"] - 0x4000
        )

    holds(is_set, {(5, 10): True, (6, 10): False, (6, 14): True})


def test_an_interrupt_is_under_way_until_its_return_address_is_left():
    machine, check = watched(f"{CLEAR} | {OWN} | again: | call work | jr again | work: | ret")
    machine.run_until("tick")
    assert check.inside().sp == machine.registers.sp + 2
    for _ in range(40):
        machine.advance(cycle=machine.cycles + 23, picture=False)
        if machine.registers.pc < machine.program.symbols["tick"]:
            assert check.inside() is None


def test_a_race_is_reported_for_the_caller_that_has_it():
    main = "main: | di | push af | call add | pop af | ei | call add | jr main"
    text = f"{CLEAR} | {OWN} | halt | {main} | add: | {UPDATE} | ret"
    [finding] = found([InterruptRaces], f"{text} || {TICK} | {RAM}", 5)
    assert without_files(finding.stack)[2:] == ["at add+4", "called from main+7"]


def test_a_race_is_found_again_after_the_findings_are_cleared():
    machine = machine_for(
        f"{HOOK} | main: | {UPDATE} | jr main || tick: | ld hl,ticks | inc (hl) | ret | {RAM}"
    )
    with checker_of([InterruptRaces], machine) as checker:
        for frame in 5, 8:
            checker.clear()
            machine.advance(frame, picture=False)
            assert [(line_of(one), one.count) for one in checker.findings] == [("ld (ticks),a", 1)]


def test_whether_the_program_was_waiting_goes_into_a_snapshot():
    machine, check = watched(f"{CLEAR} | {OWN}")
    assert check.save() == {"was_waiting": False}
    machine.advance(4, picture=False)
    assert check.save() == {"was_waiting": True}
    check.load(None)
    assert (check.save(), check.entry) == ({"was_waiting": False}, None)


def test_nothing_is_looked_at_if_both_kinds_are_switched_off():
    for ignore, has_looked in (
        (["interrupt-race"], True),
        (["interrupt-race", "interrupt-clobber"], False),
    ):
        machine = machine_for(PAGE_2)
        check = part(checker_of([InterruptRaces], machine, ignore=ignore), InterruptRaces)
        machine.advance(4, picture=False)
        assert ("twin" in vars(check)) == has_looked


def test_the_bioses_handler_is_known_to_scan_the_keys_as_the_program_starts():
    machine, check = watched("di | jr $")
    machine.run_until(0x4011)
    chips = {name: where.chip for name, where in check._known.choosers.items()}
    assert chips == {"the PSG's chosen register": "bios", "the keyboard's chosen row": "bios"}


def test_interrupts_are_counted_and_one_just_after_a_call_ends_when_it_returns():
    machine, check = watched(
        f"{CLEAR} | {OWN} | again: | call work | back: | jr again | work: | ret"
    )
    machine.run_until("back")
    cpu, count = machine.board.cpu, check.interrupts
    cpu.take_interrupt()
    assert (check.interrupts, check.inside().pc) == (count + 1, machine.program.symbols["back"])
    machine.run_until("work")
    assert check.inside() is None and not any(map(any, check._returns.masks.values()))


def test_a_polling_loop_counts_as_waiting():
    def was_waiting(variable):
        machine, check = watched(f"{CLEAR} | {OWN} | again: | ld a,({variable}) | inc e | jr again")
        machine.advance(5, picture=False)
        return check.save()["was_waiting"]

    holds(was_waiting, {"ticks": True, "flag": False})


def test_code_after_a_wait_gets_only_the_upper_half_of_the_credit():
    def has_looked(credit, was_waiting):
        machine, check = watched(f"{CLEAR} | {OWN} | jr $")
        machine.advance(3, picture=False)
        check._credit, check._was_waiting, work = credit, was_waiting, check.twin.work
        check._look_here()
        return check.twin.work > work

    holds(
        has_looked,
        {(100_000, True): False, (100_001, True): True, (0, False): False, (1, False): True},
    )


def test_a_branch_of_the_handler_that_has_not_run_is_looked_at_when_it_does():
    tick = SAVING("ld hl,ticks | inc (hl) | ld a,(hl) | cp 9 | jr nz,on | rare: | nop | on:")
    machine = machine_for(f"{CLEAR} | {OWN} || tick: | {tick} | {RAM}")
    check, rare = (
        part(checker_of([InterruptRaces], machine), InterruptRaces),
        machine.program.symbols["rare"],
    )
    for frame, is_known in (10, False), (13, True):
        machine.advance(frame, picture=False)
        assert (machine.places.locate(rare) in check._known.code) == is_known
        assert check._once.looks_at(machine.board.slots.windows[2], rare - 0x4000) != is_known


def reported(*mistakes, chip="cartridge", in_interrupt=False):
    machine, check = watched("nop")
    machine.run_until(0x4010)
    check.inspector.in_interrupt = lambda: in_interrupt
    for kind, is_note in mistakes:
        notes = ("other side", "not today") if is_note else ("other side",)
        check._report(Mistake(kind, Location(chip, 0, 0), None, "", "", notes, 1, is_note))
    stacks = [without_files(finding.stack) for finding in check.findings.by_key.values()]
    return stacks, bool(check.findings.damage), check._has_reported


def test_a_race_that_is_met_in_play_loses_its_excuse_and_only_a_clobber_does_damage():
    note, race, clobber = (
        (INTERRUPT_RACE, True),
        (INTERRUPT_RACE, False),
        (INTERRUPT_CLOBBER, False),
    )
    assert (
        reported(note)
        == reported(note, note)
        == ([["other side", "not today", "at start"]], False, False)
    )
    assert reported(note, race) == reported(race) == ([["other side", "at start"]], False, True)
    assert reported(clobber)[1:] == (True, True)


def test_a_race_within_the_bioses_own_handler_is_not_reported():
    def count(kind, chip, in_interrupt):
        return len(reported((kind, False), chip=chip, in_interrupt=in_interrupt)[0])

    holds(count, {
        (INTERRUPT_RACE, "bios", True): 0, (INTERRUPT_RACE, "bios", False): 1,
        (INTERRUPT_RACE, "cartridge", True): 1, (INTERRUPT_CLOBBER, "bios", True): 1,
    })  # fmt: skip


def test_triggers_are_set_again_when_code_that_was_safe_can_be_interrupted():
    def is_armed(was_waiting, credit):
        machine, check = watched(f"{CLEAR} | {OWN} | again: | inc de | jr again")
        machine.advance(5, picture=False)
        check._was_waiting, check._credit = was_waiting, credit - 150
        check._hits[5] = 1
        check.end_of_frame()
        return not check._hits

    holds(is_armed, {(True, 50_001): True, (True, 50_000): False, (False, 99_000): False})


def test_what_the_handler_newly_uses_brings_the_next_look_within_four_frames():
    def frames_left(has_news):
        machine, check = watched(f"{CLEAR} | {OWN}")
        machine.advance(8, picture=False)
        if has_news:
            check._known.users["reads", 5] = None
        check._look_here()
        return check._frames_left

    holds(frames_left, {False: 6, True: 4})
