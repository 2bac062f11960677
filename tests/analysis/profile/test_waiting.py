"""Which cycles are work and which are waiting, instruction by instruction."""

import pytest

from msxbench.analysis.profile import Profile, profile
from tests.analysis.profile.rig import FRAME, started


def counted(text, cycles=3000, skips=False, **options):
    """By its text, each line's runs, work and waiting."""
    machine, _ = started(f"di | {text}", **options)
    if not skips:
        machine.board.traps.skip_waits.hold_off()
    start = machine.cycles
    with Profile(machine) as result:
        machine.advance(cycle=start + cycles)
    assert result.cycles == machine.cycles - start
    return {line.text: (line.runs, line.cycles, line.waiting) for line in result.lines}


def test_each_instruction_has_the_cycles_of_the_way_that_it_went():
    text = (
        "xor a | jr nz,$+2 | jr z,$+2 | call nz,sub | call z,sub | ld bc,3 | ld hl,0 | ld de,0xC000"
        " | ldir | ld b,2 | djnz $ | halt | sub: | ret nz | ret z"
    )
    found = counted(text)
    lines = ["jr nz,$+2", "jr z,$+2", "call nz,sub", "call z,sub", "ret nz", "ret z"]
    assert [found[line] for line in lines] == [(1, n, 0) for n in (8, 13, 11, 18, 6, 12)]
    assert (found["ldir"], found["djnz $"]) == ((3, 23 + 23 + 18, 0), (2, 14 + 9, 0))
    assert found["halt"][:2] == (1, 5)
    assert found["halt"][2] > 2500


def test_the_first_iteration_of_a_wait_is_work_and_the_rest_are_not():
    found = counted("again: | nop | jr again", cycles=5 + 10 * 18)
    assert (found["nop"], found["jr again"]) == ((10, 5, 45), (10, 13, 117))
    assert counted("jr $", cycles=5 + 10 * 13)["jr $"] == (10, 13, 117)


COMMAND_WAIT = "in a,(0x99) | {} | xor a"
LOOPS = [
    ("ld a,(0xC000)", "msx1", True),
    ("ld (0xC000),a", "msx1", False),
    ("push af | pop af", "msx1", True),
    *((f"inc {name}", "msx1", False) for name in ("b", "c", "d", "e", "h", "l", "a")),
    *((f"inc {name}", "msx1", False) for name in ("ixh", "ixl", "iyh", "iyl")),
    ("dec sp", "msx1", False),
    ("exx | inc hl | exx", "msx1", False),
    ("out (0x98),a", "msx1", False),
    ("ld b,1 | .on: | djnz .on", "msx1", True),
    (COMMAND_WAIT.format("rra"), "msx1", True),
    (COMMAND_WAIT.format("rla"), "msx2", True),
    *((COMMAND_WAIT.format(test), "msx2", False) for test in ("rra", "rrca", "and 1", "bit 0,a")),
    ("in a,(0xA9) | rra | xor a", "msx2", True),
    ("ld c,0x99 | in a,(c) | rra | xor a", "msx2", False),
    ("ld c,0xA9 | in a,(c) | rra | xor a", "msx2", True),
    ("ld c,0x99 | rra | xor a", "msx2", True),
]


@pytest.mark.parametrize(("body", "model", "waits"), LOOPS)
def test_which_loops_wait(body, model, waits):
    runs, work, waiting = counted(f"again: | {body} | jr again", 600, model=model)["jr again"]
    assert work + waiting == 13 * runs
    assert (waiting > work) if waits else (waiting == 0)


@pytest.mark.parametrize(("length", "waits"), [(200, True), (201, False)])
def test_a_loop_that_waits_has_at_most_200_instructions(length, waits):
    text = f"again: | ds {length - 1},0 | jp again"
    assert (counted(text)["jp again"][2] > 0) == waits


@pytest.mark.parametrize("jump", ["jr nz,sub", "djnz sub", "jr z,$+2"])
def test_the_same_state_twice_is_no_loop_without_a_jump_back(jump):
    text = f"ld b,1 | xor a | call sub | ld b,1 | call sub | halt | sub: | {jump} | ret"
    assert counted(text)[jump][2] == 0


def test_an_interrupt_between_two_iterations_is_no_waiting():
    machine, _ = started("ei | jr $")
    result = profile(machine, 3)
    assert {name for name, r in result.routines.items() if r.waiting} == {"start"}
    # The CPU takes 13 cycles to get to the handler, which are in no line.
    taken = result.routines["KEYINT"].calls
    assert result.cycles - sum(line.cycles + line.waiting for line in result.lines) == 13 * taken


def test_iterations_that_are_skipped_count_as_if_they_had_run():
    text = "xor a | again: | call nz,sub | call sub | jr again | sub: | ret"
    found = []
    for skips in True, False:
        machine, _ = started(f"di | {text}")
        held = None if skips else machine.board.traps.skip_waits.hold_off()
        waited, result = machine.board.cpu.waited, profile(machine, 2)
        assert (machine.board.cpu.waited > waited) == (held is None)
        found.append((result.lines, result.routines, list(result.busy)))
    assert found[0] == found[1]
    assert found[0][2][1] == 0


def test_looking_at_a_profile_loses_no_cycle():
    machine, _ = started("di | halt")
    start = machine.cycles
    with Profile(machine) as result:
        for _ in range(3):
            machine.run_frames(1)
            assert result.cycles == machine.cycles - start
            assert result.routines["start"].own == 10
    machine.run_frames(1)
    assert (result.frames, list(result.busy)) == (3, [10, 0, 0])


def test_frames_are_finished_though_nothing_runs():
    machine, _ = started("di | halt")
    with Profile(machine) as result:
        machine.run_frames(256)
        assert len(result.busy) == 256


def test_each_frame_has_its_own_work():
    machine, _ = started("di | again: | inc hl | jr again")
    machine.run_frames(1)
    ends = [machine.cycles]
    with (
        Profile(machine) as result,
        machine.system.on_frame_end.subscribe(lambda: ends.append(machine.cycles)),
    ):
        machine.run_frames(3)
    assert list(result.busy) == [ends[n + 1] - ends[n] for n in range(3)]
    assert [load.cycles for load in result.samples] == [
        max(result.busy[0], FRAME),
        *result.busy[1:],
    ]


def test_going_back_in_time_takes_no_cycles_away():
    machine, _ = started("di | halt")
    before = machine.snapshot()
    with Profile(machine) as result:
        machine.run_frames(1)
        cycles = result.cycles
        machine.restore(before)
    assert result.cycles == cycles


def test_time_that_passes_outside_any_loop_is_waiting():
    machine, _ = started("di | call late | halt | late: | ret")
    machine.replace("late", lambda: None)  # which takes 11 cycles
    found = {line.text: line for line in profile(machine, 1).lines}
    assert [(found[text].runs, found[text].waiting) for text in ("di", "call late")] == [
        (1, 0),
        (1, 11),
    ]


def test_a_call_to_a_place_without_a_label_begins_a_routine():
    machine, _ = started("di | call $+4 | halt | ret", bare=True)
    assert [(r.name, r.own) for r in profile(machine, 1).routines.values()] == [
        ("4010h", 28),
        ("4015h", 11),
    ]
