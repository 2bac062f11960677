"""The watches by which the real machine asks for a look ahead, one step at a time."""

from unittest.mock import Mock, patch

import numpy as np

from msxbench.analysis.checks.interrupts import races
from msxbench.analysis.checks.interrupts.races import InterruptRaces
from msxbench.analysis.checks.interrupts.sample import INTERRUPT_RACE, Mistake
from msxbench.analysis.checks.interrupts.trace import Interruption
from msxbench.program import Location
from tests.analysis.checks.interrupts.sampling import OWN, at_go, own_sample
from tests.analysis.checks.running import checker_of, holds, machine_for, part

START = Location("cartridge", 0, 0x4010)
ENTRY = Interruption(0x4010, 0xE000, b"", ())


def at_start(text="nop"):
    """A check that is attached as the program starts, and has not looked yet."""
    machine = machine_for(text)
    machine.run_until(0x4010)
    check = part(checker_of([InterruptRaces], machine), InterruptRaces)
    return machine.board.cpu, check


def watched(watch, chip="cartridge"):
    masks = [(bank.number, mask) for bank, mask in watch.masks.items() if bank.chip == chip]
    return sorted(n * 0x2000 + int(at) for n, mask in masks for at in np.flatnonzero(mask))


def test_a_new_check_has_seen_no_interrupt_and_looks_at_the_first_two_frames():
    _, check = at_start()
    assert (check.interrupts, check.interrupt_time, check._has_returned) == (0, 0, False)
    assert (check._pause, check._frames_left, check._footprint) == (1, 1, (0, 0))


def test_starting_afresh_takes_the_watches_off():
    _, check = at_start()
    watches = [one.add("cartridge", 5) for one in (check._triggers, check._once, check._arrivals)]
    check.forget()
    assert [watched(watch) for watch in watches] == [[5]] * 3
    check._has_reported = True
    check.forget()
    assert [watched(watch) for watch in watches] == [[]] * 3


def test_an_interrupt_lasts_while_its_return_address_is_on_the_stack():
    cpu, check = at_start()
    check.entry = ENTRY

    def is_inside(sp, pushed):
        cpu["sp"], check.machine.memory[0xDFFE:0xE000] = sp, pushed
        return check.inside() is ENTRY

    holds(is_inside, {
        (0xDFFF, b"\x10\x40"): True, (0xE000, b"\x10\x40"): False, (0xDFFE, b"\x11\x40"): False,
    })  # fmt: skip


def test_the_handler_has_returned_only_at_the_same_place_and_depth():
    def arrive(address, sp):
        cpu, check = at_start()
        check.entry, cpu["sp"] = ENTRY, sp
        check._returns.add("cartridge", address - 0x4000)
        check._return(address)
        return check._has_returned, watched(check._returns)

    holds(arrive, {
        (0x4010, 0xE000): (True, []), (0x4010, 0xDFFF): (False, [0x10]),
        (0x4011, 0xE000): (False, []),
    })  # fmt: skip


def test_an_interrupt_inside_another_leaves_the_first_one_noted():
    cpu, check = at_start()
    cpu["sp"] = 0xE000
    check._interrupt()
    assert (check.entry[:2], check.interrupt_time) == (ENTRY[:2], cpu.time)
    check.machine.memory[0xDFFE:0xE000] = b"\x10\x40"
    cpu["sp"] = 0xDFF0
    check._interrupt()
    assert (check.entry[:2], check.interrupts) == (ENTRY[:2], 2)


def test_as_the_program_starts_it_meets_the_bios_looks_and_sets_the_triggers():
    _, check = at_start()
    steps = Mock()
    check._meet_bios, check._look_here, check._set_triggers = steps.meet, steps.look, steps.set
    check.program_starts(0xE000)
    assert [name for name, *_ in steps.mock_calls] == ["meet", "look", "set"]


def test_only_the_first_choice_of_a_setting_counts_and_only_in_the_bios():
    def chooser(*chips):
        _, check = at_start()
        check.twin = Mock()
        check.twin.record.return_value.where = lambda at: Location(chips[at], 0, at)
        setting = Mock(choices=lambda trace: range(len(chips)))
        with patch.object(races, "SETTINGS", [setting]):
            check._meet_bios()
        return [where.address for where in check._known.choosers.values()]

    holds(chooser, {("bios", "ram"): [0], ("ram", "bios"): [], (): []})


def test_a_frame_brings_a_look_when_one_is_due_and_there_is_credit():
    def steps(frames_left, credit, is_waiting=False):
        cpu, check = at_start()
        check._sample, check._set_triggers = (made := Mock()).look, made.set
        check.end_of_frame()
        made.reset_mock()
        check._frames_left, check._credit = frames_left, credit - 150
        check._known.waits = {cpu.pc} if is_waiting else set()
        check.end_of_frame()
        return [(name, *arguments) for name, arguments, _ in made.mock_calls]

    holds(steps, {
        (1, 1): [("look", False), ("set",)], (1, 1, True): [("look", True), ("set",)],
        (2, 1): [], (1, 0): [],
    })  # fmt: skip


def test_another_handler_makes_all_code_new_again():
    _, check = at_start()
    check._credit = -999
    check._seen.add((1, 2, False))
    check.end_of_frame()
    assert (check._seen, check._frames_left, check._pause) == (set(), 0, 1)


def test_triggers_follow_what_is_known_of_the_handler():
    _, check = at_start("ld a,(0xC123)")
    check._set_triggers()
    check._known.writes[0xC123] = True
    check._set_triggers()
    assert 0x10 not in watched(check._triggers)  # a bank is searched again only after news
    check._known.users["writes", 0xC123] = START
    check._set_triggers()
    assert 0x10 in watched(check._triggers)
    assert watched(check._triggers, "bios") == []


def test_triggers_are_set_in_the_bios_while_it_is_paged_out_and_in_ram_that_has_code():
    machine = machine_for("di | ld a,0xF7 | out (0xA8),a | go: | jr $")
    machine.run_until("go")
    check = part(checker_of([InterruptRaces], machine), InterruptRaces)
    with patch.object(races, "suspect_bytes", return_value=bytes(0x2000)):
        check._set_triggers()
    armed = {(bank.chip, bank.number) for bank in check._armed}
    assert armed == {("bios", 0), ("cartridge", 0), ("cartridge", 1), ("ram", 7)}  # CLPRIM


def test_a_trigger_asks_for_a_look_only_in_new_code_of_the_main_program():
    def looks(is_seen, is_inside):
        cpu, check = at_start()
        check._look_here, check.inside = Mock(), lambda: is_inside
        check._seen = {(0x4010, cpu.sp, False)} if is_seen else set()
        check._trigger(0x4010)
        return check._look_here.call_count

    holds(looks, {(False, False): 1, (True, False): 0, (False, True): 0})


def test_paging_asks_for_one_look_if_there_is_credit():
    def asked(credit, is_open=True, is_inside=False):
        cpu, check = at_start()
        check._credit, check.findings.is_open, check.inside = credit, is_open, lambda: is_inside
        check._paged()
        return watched(check._once), (0x4010, cpu.sp, False) in check._seen

    holds(asked, {
        1: ([0x10], True), 0: ([], False), (1, False): ([], False), (1, True, True): ([], True),
    })  # fmt: skip


def test_code_that_has_been_asked_for_is_looked_at_unless_it_is_known_by_then():
    for known, looks in (set(), 1), ({START}, 0):
        _, check = at_start()
        check._look_here, check._known.code = Mock(), known
        check._once.add("cartridge", 0x10)
        check._new_code(0x4010)
        assert (check._look_here.call_count, watched(check._once)) == (looks, [])


def test_a_look_marks_its_place_and_reports_at_once_what_it_finds_there():
    cpu, check = at_start()
    check._sample, check._arrive = Mock(), Mock()
    check._look_here()
    assert check._seen == {(0x4010, cpu.sp, False)}
    check._arrive.assert_called_once_with(0x4010)


def test_a_mistake_waits_at_its_line_for_the_caller_that_has_it():
    cpu, check = at_start()
    check._report = (reported := []).append
    anyone, caller = (Mistake(INTERRUPT_RACE, START, sp, "", "", (), 0) for sp in (None, 0xD000))
    check._pending[START] = [anyone, caller]
    check._arrivals.add("cartridge", 0x10)
    check._arrive(0x4010)
    assert (reported, watched(check._arrivals)) == ([anyone], [0x10])
    cpu["sp"] = 0xD000
    check._arrive(0x4010)
    assert (reported, watched(check._arrivals)) == ([anyone, caller], [])


def test_a_look_covers_the_main_code_and_leaves_the_handlers_near_branches_for_later():
    tick = "xor a | jp nz,0x6000 | jp nz,rare | jr z,on | next: | nop | rare: | nop | on:"
    sample = own_sample("nop | halt", tick)
    _, check = at_start()
    check._mark_seen(sample, True)
    symbols = sample.places._program.symbols
    assert (symbols["go"], int(sample.trace.sp[0]), True) in check._seen
    assert watched(check._once) == [symbols["next"] - 0x4000, symbols["rare"] - 0x4000]


def test_a_look_learns_the_handlers_settings_and_notes_a_return_without_ei():
    def learnt(tick):
        machine = at_go("halt", f"in a,(0x99) | {tick} | ret", start=OWN)
        check = part(checker_of([InterruptRaces], machine), InterruptRaces)
        with patch.object(races, "FINDERS", ()):
            check._sample(False)
        where = check.return_without_ei
        return list(check._known.choosers), where and machine.places.name_at(where)

    holds(learnt, {"ei": ([], None), "out (0xA0),a": (["the PSG's chosen register"], "tick+4")})
