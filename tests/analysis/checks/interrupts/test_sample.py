"""What one look ahead learns, and where an interrupt can come in play."""

import numpy as np

from tests.analysis.checks.interrupts.sampling import (
    own_sample,
    sample_of,
    text_at,
)
from tests.analysis.checks.running import holds, without_files


def test_the_handlers_variables_are_learnt_but_not_its_stack_or_the_rom():
    tick = """ld hl,(count) | ld a,(count) | ld (x),a | ld (0),a | ld a,(0x4000) | ld hl,0
        add hl,sp | ld a,(hl) | dec hl | ld (hl),a | ld hl,(0xDFFF) | ld a,(0xE000)"""
    sample = own_sample("nop", tick, "ld sp,0xE000")
    known = sample.known
    assert np.flatnonzero(known.reads).tolist() == [0xC000, 0xC001, 0xE000]
    assert (np.flatnonzero(known.writes).tolist(), known.words) == ([0xC006, 0xDFF9], {0xC000})
    users = [text_at(sample, known.users[key]) for key in (("reads", 0xC000), ("writes", 0xC006))]
    assert users == ["ld hl,(count)", "ld (x),a"]


def test_ram_that_the_handler_pages_in_counts_too():
    tick = "ld (0x100),a | ld a,0xF7 | out (0xA8),a | ld (0x200),a | ld a,0xF4 | out (0xA8),a"
    assert np.flatnonzero(own_sample("nop", tick).known.writes).tolist() == [0x200]


def test_a_sample_goes_on_for_3000_cycles_after_the_handler_or_half_a_frame_in_it():
    def tail(tick):
        trace = own_sample("again: | inc e | jr again", tick).trace
        [visit] = trace.visits
        return visit.returns, round(
            (trace.end - trace.cycle[min(visit.stop, trace.length - 1)]) / 200
        )

    assert tail("ld h,100 | more: | dec h | jr nz,more") == tail("nop") == (True, 15)
    trace = own_sample("nop", "more: | inc h | jr more").trace
    assert round((trace.end - trace.cycle[trace.visits[0].start]) / 100) == 1 + 357 + 30


def test_code_between_two_waits_is_not_exposed():
    def exposed(main, was_waiting, index=0):
        sample = own_sample(main, "ld (ticks),a", was_waiting=was_waiting)
        return sample.is_exposed(index if index >= 0 else sample.trace.visits[0].stop - index - 1)

    burn = "ld bc,{} | burn: | dec bc | ld a,b | or c | jr nz,burn | inc e".format
    poll = "again: | ld a,(ticks) | inc e | jr again"
    holds(exposed, {
        ("nop | halt", False): True, ("nop | halt", True): False,
        ("nop | halt | nop", False, -1): False,
        ("nop", True, -1): True, (poll, True): True, (poll, False, -1): True,
        (burn(9000), True, 0): False, (burn(9000), True, 4000): True,
    })  # fmt: skip


def test_a_suspect_is_tried_three_times_if_it_is_exposed_and_else_once():
    for was_waiting, expected in (False, [True] * 3 + [False]), (True, [True] + [False] * 3):
        sample = own_sample("nop | nop | halt", "nop", was_waiting=was_waiting)
        assert [sample.is_new("it", 0, 1) for _ in range(4)] == expected
        assert sample.is_new("it", 1, 1) and sample.is_new("other", 0, 1)
        mistake = sample.race(0, 1, "message", "mend", "the other side", "group")
        assert not sample.is_new("other", 0, 1)
        assert (mistake.is_note, mistake.sp) == (was_waiting, sample.trace.sp[0])
        assert (
            without_files(mistake.notes)
            == [
                "the other side",
                "confirmed by delivering an interrupt just before go+1",
                "today this runs between two interrupts; it fails once a frame is missed",
            ][: 2 + was_waiting]
        )


def test_an_instruction_of_the_bios_goes_by_the_line_that_called_it():
    sample = sample_of("nop | call 0x138 | halt", "nop | call 0x138 | ret")
    assert [text_at(sample, sample.users_line(index)) for index in range(4)] == [
        "nop",
        *["call 0x138"] * 3,
    ]
    start = sample.trace.visits[0].start
    assert sample.users_line(start + 2).chip == "bios"
    assert sample.handler_at(sample.trace.where(start + 1)).startswith("the BIOS's handler, at ")
