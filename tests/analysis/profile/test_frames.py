"""Frames, their causes, the flame graph, of a program whose load is known."""

import json

import pytest

from msxbench import Machine
from msxbench.analysis.profile import Profile, counting, profile
from msxbench.analysis.profile.report import speedscope
from msxbench.errors import UnknownName, UsageError
from tests.analysis.profile.rig import CALL, DELAY, DELAY_CYCLES, FRAME, IDLE, RET, started
from tests.sources import cartridge, lines

CHAIN = " | ".join(f"r{n}: | call r{n + 1} | ret" for n in range(6))
ROUTINES = f"di | halt | {CHAIN} | r6: | call delay | ret | {DELAY}"


def by_frame(*loads):
    """After an idle frame, each frame calls `delay` so many times."""
    work = " | ".join("halt" + " | call delay" * load for load in loads)
    machine, _ = started(f"ei | halt | halt | go: | {work} | {IDLE} | {DELAY}")
    machine.run_until("go")
    return profile(machine, len(loads) + 1)


def test_a_cause_has_five_routines_and_four_callers_of_each():
    machine, _ = started(f"ei | halt | call r0 | di | halt | {ROUTINES}")
    machine.run_until("r0")
    result = profile(machine, 2)
    said = list(result.cause(result.samples[0]))
    span = result.routines["delay"].span
    assert said[0] == f"  2,814 (usually  1,407)  delay ({span}) < r6 < r5 < r4 < r3"
    assert said[2] == f"     29 (usually     14)  r1 ({result.routines['r1'].span}) < r0"
    assert (DELAY_CYCLES, CALL + RET, len(said)) == (2814, 29, 5)
    assert list(result.cause(result.samples[1])) == []


def test_a_cause_names_the_heaviest_way_to_a_routine():
    callers = "one: | call delay | ret | two: | call delay | call delay | ret"
    text = f"di | call two | call one | halt | {callers} | {DELAY}"
    result = profile(started(text)[0], 1)
    assert next(result.cause(result.samples[0])).endswith(" < two < start")
    in_frame = result.routines_in(result.samples[0])
    assert [(r.name, r.own, r.inclusive, r.calls, r.waiting) for r in in_frame.values()] == [
        ("delay", 3 * DELAY_CYCLES, 3 * DELAY_CYCLES, 0, 0),
        ("two", 2 * CALL + RET, 2 * CALL + RET + 2 * DELAY_CYCLES, 0, 0),
        ("start", 2 * CALL + 10, 5 * CALL + 2 * RET + 10 + 3 * DELAY_CYCLES, 0, 0),
        ("one", CALL + RET, CALL + RET + DELAY_CYCLES, 0, 0),
    ]
    with pytest.raises(UnknownName, match="did you mean 'delay'"):
        result.routines["dealy"]


def test_without_source_a_line_is_an_instruction_at_its_address():
    result = profile(started("di | ld a,7 | halt", bare=True)[0], 1)
    assert [(line.place, line.text, line.cycles) for line in result.lines] == [
        ("4011h", "ld a,$07", 8),
        ("4010h", "di", 5),
        ("4013h", "halt", 5),
    ]


def test_frames_before_the_first_wait_and_with_the_display_off_are_setting_up():
    busy = "ld c,40 | more: | call delay | dec c | jr nz,more"
    text = f"ei | {busy} | halt | halt | call 0x41 | halt | call 0x44 | {IDLE} | {DELAY}"
    machine, _ = started(text)
    result = profile(machine, 7)
    assert result.load[1] == 1 > result.load[2]
    assert list(result.is_setup) == [1, 1, 1, 0, 1, 0, 0]
    assert result.worst_frame.number >= result.first_frame + 3
    machine, _ = started(text)
    machine.run_until("more")
    assert not profile(machine, 1).is_setup[0]
    with pytest.raises(UsageError, match="no frame has been finished"):
        profile(machine, 0).worst_frame  # noqa: B018


def test_a_profile_is_of_600_frames_at_the_rate_of_the_machine():
    machine = Machine(cartridge(lines("di | halt")), model="msx1", hz=50)
    result = profile(machine)
    assert (result.frames, result.samples[-1].cycles) == (600, 228 * 313)


def test_the_busiest_of_each_few_frames_is_kept(monkeypatch):
    monkeypatch.setattr(counting, "MOST_SAMPLES", 4)
    result = by_frame(2, 1, 3, 1, 3, 1)
    numbers = [load.number - result.first_frame for load in result.samples]
    assert (result.stride, numbers[:3], len(numbers)) == (2, [1, 3, 5], 4)
    assert result.worst_frame == result.samples[1]


def test_a_budget_is_kept_when_it_is_just_reached():
    result = by_frame(2, 3, 1)
    worst = result.worst_frame
    assert worst.number == result.first_frame + list(result.busy).index(max(result.busy))
    result.assert_frame_budget(worst.share)
    result.assert_frame_budget(1)
    with pytest.raises(counting.BudgetExceeded) as raised:
        result.assert_frame_budget(0.025)
    head = f"frame {worst.number} takes {worst.busy:,} cycles ({worst.busy / FRAME:.1%})"
    assert str(raised.value).split("\n") == [f"{head}; the budget is 2.5%", *result.cause(worst)]


def test_the_whole_flame_graph():
    machine, _ = started(f"di | call delay | halt | {DELAY}")
    start, result = machine.cycles, profile(machine, 1)
    work = [CALL + 10, DELAY_CYCLES]
    waiting = machine.cycles - start - sum(work)
    file = str(result.routines["start"].span).rpartition(":")[0]
    common = {"type": "sampled", "unit": "none", "startValue": 0}
    assert json.loads(speedscope(result)) == {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "name": machine.program.name,
        "exporter": "msxbench",
        "activeProfileIndex": 0,
        "shared": {
            "frames": [
                {"name": "(waiting)"},
                {"name": "delay", "file": file, "line": 7},
                {"name": "start", "file": file, "line": 3},
            ]
        },
        "profiles": [
            {
                **common,
                "name": "cycles of 1 frames",
                "endValue": machine.cycles - start,
                "samples": [[2], [2, 0], [2, 1]],
                "weights": [work[0], waiting, work[1]],
            },
            {
                **common,
                "name": f"cycles of frame {result.first_frame}, the worst",
                "endValue": sum(work),
                "samples": [[2], [2, 1]],
                "weights": work,
            },
        ],
    }
    assert len(json.loads(speedscope(profile(machine, 0)))["profiles"]) == 1


def test_the_first_frame_of_a_program_is_setting_up_and_the_stack_starts_at_sp():
    machine, _ = started(IDLE)
    with Profile(machine) as result:
        assert result.stack.top().sp == machine.registers.sp
        machine.run_frames(2)
        assert result.lines[0].runs > 0
    assert not machine.board.cpu.tracing.is_on
    assert list(result.is_setup) == [1, 0]
    assert profile(Machine(machine.program, model="msx1"), 1).is_setup[0]


def test_a_stack_at_the_very_top_of_memory():
    machine, _ = started("di | ld sp,0 | go: | ld sp,0 | halt")
    machine.run_until("go")
    with Profile(machine) as result:
        assert result.stack.top().sp == 0x10000
        machine.run_frames(1)
    assert result.stack.top().sp == 0x10000


def test_another_build_begins_the_count_anew():
    machine, _ = started(IDLE)
    with Profile(machine) as result:
        machine.run_frames(2)
        machine.on_build_change.emit()
        machine.run_frames(1)
    assert (result.frames, machine.board.cpu.tracing.is_on) == (1, False)


def test_of_frames_that_are_alike_the_first_is_kept(monkeypatch):
    monkeypatch.setattr(counting, "MOST_SAMPLES", 2)
    machine, _ = started("di | halt")
    machine.run_frames(1)
    result = profile(machine, 8)
    assert [load.number - result.first_frame for load in result.samples] == [0, 4]
    assert result.worst_frame.number == result.first_frame
