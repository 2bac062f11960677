"""A recording on the twin, split into the main program and its interrupts."""

import numpy as np

from msxbench.analysis.checks.interrupts.twin import FRAME, entry_of
from tests.analysis.checks.interrupts.sampling import (
    OWN,
    SAVING,
    at_go,
    own_sample,
    sample_of,
    twin_of,
)
from tests.analysis.checks.running import holds


def test_each_instruction_has_the_addresses_and_ports_that_it_uses():
    main = """ld a,(0xC001) | ld (ix-1),a | ld (0xC010),hl | push bc | pop de | in a,(c) | out (5),a
        in a,(0) | outi | ld a,(de) | ld sp,0xE000 | ld a,(iy+1)"""
    setup = "ld ix,0xD000 | ld iy,0xFFFF | ld bc,0x0207 | ld hl,0xC020 | ld sp,0xE000"
    trace = own_sample(main, "nop", setup).trace

    def used(array):
        return {index: value for index, value in enumerate(array[:13].tolist()) if value != -1}

    assert used(trace.load) == {0: 0xC001, 8: 0xC020, 9: 0x0207, 11: 0}
    assert used(trace.any_load) == used(trace.load) | {4: 0xDFFE}
    assert used(trace.store) == {1: 0xCFFF, 2: 0xC010}
    assert used(trace.any_store) == used(trace.store) | {3: 0xDFFE}
    assert (used(trace.port_in), used(trace.port_out)) == ({5: 7, 7: 0}, {6: 5, 8: 7})
    assert trace.width[:4].tolist() == [1, 1, 2, 2]
    assert np.flatnonzero(trace.sets_sp[:13]).tolist() == [10]
    start = trace.visits[0].start
    arrays = (
        trace.any_load,
        trace.any_store,
        trace.port_in,
        trace.port_out,
        trace.width,
        trace.sets_sp,
    )
    assert [array[start] for array in arrays] == [-1, -1, -1, -1, 0, 0]


def test_a_visit_is_from_the_interrupt_to_the_first_instruction_after_it():
    sample = own_sample("nop | di | nop | ei | nop | halt | nop", "nop")
    trace, [visit] = sample.trace, sample.trace.visits
    assert (visit.start, visit.stop, visit.returns) == (6, 15, True)
    assert (visit.entry.pc, visit.entry.sp) == (trace.pc[0] + 6, trace.sp[0])
    assert visit.entry.layout[1:3] == (("bios", 1), ("cartridge", 0))
    assert (trace.main[:8].tolist(), trace.open[:4].tolist()) == (
        [*range(6), 15, 16],
        [0, 1, 5, 15],
    )
    assert trace.main_from(6)[0] == 15
    holds(
        trace.last_open, {(0, 1): 1, (0, 4): 1, (1, 4): None, (1, 5): 5, (-1, 0): 0, (-2, -1): None}
    )


def test_an_interrupt_inside_another_is_part_of_it_and_one_may_not_return():
    twin = twin_of(at_go("halt", "in a,(0x99) | ei | halt | ret", start=OWN))
    trace = twin.record(lambda: twin.run(twin.cpu.time + 3 * FRAME))
    assert [visit[1:] for visit in trace.visits] == [(1, trace.length, False)]
    twin = twin_of(at_go("halt", "ei | ret", start=OWN))  # never acknowledged
    trace = twin.record(lambda: twin.run(twin.vdp.beam.end + 110))
    assert [visit[1:3] for visit in trace.visits[:2]] == [(1, 4), (4, 7)]


def test_a_recording_may_begin_inside_an_interrupt():
    twin = twin_of(at_go("nop", "in a,(0x99) | ei | ret", start=OWN))
    twin.raise_interrupt()
    entry = entry_of(twin.board)
    twin.cpu.take_interrupt()
    trace = twin.record(lambda: twin.finish(entry), entry)
    assert (trace.visits, twin.cpu.pc) == ([(entry, 0, 3, True)], entry.pc)


def test_paging_and_the_vdps_choices_are_placed_at_their_instructions():
    main = "di | ld a,0xE4 | out (0xA8),a | out (0x99),a | ld a,0x47 | out (0x99),a | out (0x99),a"
    trace = own_sample(f"{main} | ld a,0x87 | out (0x99),a", "nop").trace
    assert [trace.layout(index)[4][0] for index in (2, 3)] == ["ram", "empty"]
    assert {key: at.tolist() for key, at in trace.chosen.items()} == {-1: [5], 7: [8]}


def test_the_first_of_each_instruction_is_told_apart_by_the_stack():
    trace = own_sample(
        "ld b,2 | again: | call work | djnz again | push af | call work", "nop", more="work: | ret"
    ).trace
    assert trace.first_at_each_site(np.arange(10)) == [0, 1, 2, 3, 7, 8, 9]


def test_a_loop_waits_if_it_reads_the_status_or_what_the_handler_writes():
    def size(main):
        return len(own_sample(main, "ld a,1 | ld (ticks),a").waits[0])

    loop = "again: | {} | jr again".format
    holds(size, {
        "halt": 1, "nop": 0, loop("ld a,(ticks)"): 2, loop("ld a,(flag)"): 0,
        loop("ld c,0x98 | inc c | ld a,(ticks) | inc e"): 5,
        loop("ld a,(ticks) | " + "inc e | " * 57): 59, loop("ld a,(ticks) | " + "inc e | " * 58): 0,
    })  # fmt: skip
    trace = sample_of("di | again: | in a,(0x99) | inc e | jr again").trace
    nothing = np.zeros(0x10001, bool)
    assert [len(trace.wait_before(index, nothing)) for index in (0, 4, 5)] == [0, 0, 3]


def test_an_interrupt_is_delivered_only_if_it_can_come_and_counts_as_work():
    def delivered(setup, tick=""):
        twin = twin_of(at_go("nop", tick or SAVING("nop"), setup, start=OWN))
        start, end = twin.cpu.time, twin.vdp.beam.end
        is_back = twin.deliver()
        return is_back, (twin.cpu.time - end) // 100 * 100, twin.work, start < end

    # A load costs 600, a delivery 300, and 50 cycles in the handler 1.
    holds(delivered, {
        "nop": (True, 100, 901, True), "di": (False, 0, 600, True),
        ("nop", "jr $"): (False, 2 * FRAME // 100 * 100, 900 + 2 * FRAME // 50, True),
        ("nop", "ei | ret"): (True, 0, 900, True),
        ("nop", "inc sp | inc sp | dec sp | jp go"): (False, 2 * FRAME // 100 * 100, 3754, True),
    })  # fmt: skip
    twin = twin_of(at_go("nop", "ret", "ld bc,0xC001 | call 0x47 | ei", start=OWN))
    start, r = twin.cpu.time, twin.cpu["r"]
    assert not twin.raise_interrupt()
    assert (2 * FRAME <= twin.cpu.time - start < 3 * FRAME, twin.cpu["r"]) == (True, r)


def test_the_twin_can_run_with_no_interrupt_and_survives_a_crash():
    twin = twin_of(at_go("nop", "jp 0x3456", start=OWN))
    trace = twin.record(lambda: twin.run_undisturbed(twin.cpu.time + 2 * FRAME))
    assert (trace.visits, twin.work) == ([], 600 + 1500 + trace.length)
    assert not twin.cpu.tracing.is_on
    assert twin.run(twin.cpu.time + FRAME) is False and twin.cpu.pc == 0x3456
