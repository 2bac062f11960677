import json

import pytest
from PIL import Image

from msxbench import Machine
from msxbench.analysis.autoplay import autoplay
from msxbench.analysis.profile import counting as module
from msxbench.analysis.profile.counting import BudgetExceeded, Profile, profile
from msxbench.analysis.profile.report import speedscope
from msxbench.cli import main
from tests.analysis.profile.rig import CALL, DELAY, DELAY_CYCLES, DJNZ, DJNZ_END, IDLE, RET, started
from tests.sources import cartridge, lines


def test_own_and_inclusive_cycles_are_exact_under_interrupts():
    machine, _ = started(
        f"ei | ld c,100 | again: | call outer | dec c | jr nz,again | {IDLE} | "
        f"outer: | call delay | call delay | ret | {DELAY}"
    )
    start, result = machine.cycles, profile(machine, 20)
    outer, delay = result.routines["outer"], result.routines["delay"]
    assert (delay.calls, delay.own, delay.inclusive) == (200, *[200 * DELAY_CYCLES] * 2)
    assert (outer.calls, outer.own) == (100, 100 * (2 * CALL + RET))
    assert outer.inclusive == outer.own + delay.own
    assert result.routines["KEYINT"].calls == 19
    assert result.cycles == machine.cycles - start
    hottest = result.lines[0]
    assert (hottest.text, hottest.runs) == ("djnz spin", 200 * 200)
    assert hottest.cycles == 200 * (199 * DJNZ + DJNZ_END)


def test_recursion_counts_once():
    machine, _ = started(f"ld b,90 | call deep | {IDLE} | deep: | dec b | call nz,deep | ret")
    deep = profile(machine, 2).routines["deep"]
    assert (deep.calls, deep.inclusive) == (90, 90 * (5 + RET) + 89 * CALL + 11)


# Each `trick` is called from `game`, which then calls `after`. `probe` is called inside the trick.
TRICKS = {
    "data after the call": (
        "call trick | db 1,2",
        "pop hl | inc hl | call probe | inc hl | jp (hl)",
        ["trick"],
    ),
    "moved return address": (
        "call trick | db 1",
        "ex (sp),hl | inc hl | ex (sp),hl | call probe | ret",
        ["trick"],
    ),
    "return to the caller's caller": (
        "call outer",
        "call probe | pop hl | ret | outer: | call trick | rst 0",
        ["trick", "outer"],
    ),
    "push and ret": (
        "call trick",
        "ld hl,handler | push hl | ret | handler: | call probe | ret",
        ["handler", "trick"],
    ),
    "jump table": (
        "call trick",
        "ld hl,handler | jp (hl) | handler: | call probe | ret",
        ["handler", "trick"],
    ),
    "tail call": (
        "call handler | call trick",
        "jp handler | handler: | call probe | ret",
        ["handler", "trick"],
    ),
    "a call by hand": (
        "call trick",
        "ld hl,.back | push hl | ld hl,handler | jp (hl) | .back: | call probe | ret | "
        "handler: | ret",
        ["trick"],
    ),
    "arguments dropped by the callee": (
        "push hl | call trick",
        "call probe | pop hl | pop af | push hl | ret",
        ["trick"],
    ),
    "borrowed SP": (
        "call trick",
        "ld (0xC000),sp | ld sp,0xF300 | call probe | ld sp,(0xC000) | ret",
        ["trick"],
    ),
    "long jump": (
        "ld (0xC000),sp | call outer",
        "call probe | ld sp,(0xC000) | jp resume | outer: | call trick | rst 0",
        ["trick", "outer"],
    ),
    "dropped return address": ("call trick", "call probe | pop hl | jp resume", ["trick"]),
}


def stack_at(machine, symbols, name, result):
    machine.run_until(symbols[name])
    result.chains()
    names = {address: name for name, address in reversed(symbols.items())}
    return [names.get(frame.routine.address) for frame in reversed(result.stack.frames)]


@pytest.mark.parametrize("bare", [False, True], ids=["source", "bare"])
@pytest.mark.parametrize(("call", "trick", "inside"), TRICKS.values(), ids=TRICKS)
def test_stack_tricks_do_not_confuse_the_call_stack(call, trick, inside, bare):
    machine, symbols = started(
        f"ld sp,0xE000 | call game | {IDLE} | game: | {call} | nop | resume: | call after | ret | "
        f"trick: | {trick} | probe: | ret | after: | ret",
        bare,
    )
    with Profile(machine) as result:
        found = stack_at(machine, symbols, "probe", result)
        if "call handler" in call:
            found = stack_at(machine, symbols, "probe", result)
        assert found == ["probe", *inside, "game", "start"]
        assert stack_at(machine, symbols, "after", result) == ["after", "game", "start"]


def test_an_inter_slot_call_leads_to_its_routine_and_back():
    machine, symbols = started(
        f"call game | {IDLE} | game: | rst 0x30 | db 1 | dw far | call after | ret | "
        "far: | call probe | ret | probe: | ret | after: | ret"
    )
    with Profile(machine) as result:
        found = stack_at(machine, symbols, "probe", result)
        assert (found[:2], found[-2:]) == (["probe", "far"], ["game", "start"])
        assert stack_at(machine, symbols, "after", result) == ["after", "game", "start"]


def test_a_game_that_resets_its_stack_does_not_grow_a_call_stack():
    machine, _ = started(
        f"ld sp,0xF000 | call play | play: | call over | over: | call delay | jp start | {DELAY}"
    )
    result = profile(machine, 3)
    assert result.routines["delay"].calls > 50
    assert max(map(len, result.chains().values())) == 4


WAITS = {
    "halt": "halt",
    "RAM": "ld hl,0xFC9E | ld a,(hl) | wait: | cp (hl) | jr z,wait",
    "a routine": "call jiffy | ld c,a | wait: | call jiffy | cp c | jr z,wait",
    "the VDP": "di | wait: | in a,(0x99) | rla | jr nc,wait",
}


@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)
def test_waiting_is_no_load_and_skipping_it_loses_no_cycle(wait):
    text = (
        f"again: | ei | {wait} | call delay | call delay | call delay | call delay | jr again | "
        f"{DELAY} | jiffy: | ld a,(0xFC9E) | ret"
    )
    results = []
    for skips in (True, False):
        machine, _ = started(text)
        if not skips:
            machine.board.traps.skip_waits.hold_off()
        machine.run_frames(2)
        results.append(result := profile(machine, 4))
        assert 4 * DELAY_CYCLES < min(result.busy) <= max(result.busy) < 4 * DELAY_CYCLES + 4000
    totals = [
        (
            {line.place: (line.runs, line.cycles + line.waiting) for line in result.lines},
            {name: (r.calls, r.own + r.waiting) for name, r in result.routines.items()},
        )
        for result in results
    ]
    assert totals[0] == totals[1]


def test_a_loop_that_counts_in_memory_is_work():
    machine, _ = started("di | ld hl,0xC000 | again: | inc (hl) | xor a | jr again")
    assert profile(machine, 5).load[1:].min() == 1


SPIKE = (
    "again: | ei | halt | ld a,(0xFC9E) | cp 20 | call z,spike | jr again | "
    f"spike: | ld c,12 | .more: | call delay | dec c | jr nz,.more | ret | {DELAY}"
)


def test_the_worst_frame_is_named_with_its_cause():
    machine, _ = started(SPIKE)
    result = profile(machine, 40)
    twin, _ = started(SPIKE)
    twin.run_until("spike")
    assert result.worst_frame.number == twin.frame
    assert 12 * DELAY_CYCLES < result.worst_frame.busy < 12 * DELAY_CYCLES + 4000
    result.assert_frame_budget()
    result.assert_frame_budget(0.7)
    result.assert_frame_budget(cycles=result.worst_frame.busy)
    for budget in ({"share": 0.5}, {"cycles": result.worst_frame.busy - 1}):
        with pytest.raises(BudgetExceeded, match=rf"(?s)frame {twin.frame} .* delay .* < spike"):
            result.assert_frame_budget(**budget)


def test_a_long_run_keeps_few_frames_but_its_peak(monkeypatch):
    monkeypatch.setattr(module, "MOST_SAMPLES", 8)
    result = profile(started(SPIKE)[0], 100)
    assert len(result.samples) <= 8
    assert max(load.busy for load in result.samples) == max(result.busy)


def test_profiling_does_not_change_the_run():
    plain, counted = (Machine("shooter", model="msx1") for _ in range(2))
    with Profile(counted) as result:
        for machine in plain, counted:
            machine.play(autoplay(machine, 50))
            machine.run_frames(50)
    assert plain.snapshot() == counted.snapshot()
    assert sum(r.own + r.waiting for r in result.routines.values()) == plain.cycles


def test_the_speedscope_file_adds_up():
    result = profile(started(SPIKE)[0], 40)
    document = json.loads(speedscope(result))
    names = [frame["name"] for frame in document["shared"]["frames"]]
    whole, worst = document["profiles"]
    assert sum(whole["weights"]) == whole["endValue"] == result.cycles
    stacks = [tuple(names[index] for index in sample) for sample in worst["samples"]]
    assert worst["weights"][stacks.index(("start", "spike", "delay"))] == 12 * DELAY_CYCLES


def test_the_command_works_on_a_bare_rom(tmp_path, capsys):
    program = cartridge(lines(SPIKE))
    (rom := tmp_path / "game.rom").write_bytes(program.data)
    picture = tmp_path / "load.png"
    assert main(["profile", str(rom), "--frames", "40", "--picture", str(picture)]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [f"{program.symbols['delay']:04X}h", "12", f"{12 * DELAY_CYCLES:,}"] in [
        row[:3] for row in rows
    ]
    assert len(Image.open(picture).getcolors(1 << 16)) > 5
    assert main(["profile", str(rom), "--frames", "0"]) == 0
    assert main(["profile", str(rom), "--speedscope", str(rom)]) == 2


def test_a_machine_that_has_hung_only_waits():
    machine, _ = started("di | halt")
    machine.run_frames(1)
    start, result = machine.cycles, profile(machine, 300)
    assert (result.cycles, result.load.max()) == (machine.cycles - start, 0)


def test_a_routine_is_not_named_after_the_end_of_what_stands_before_it():
    machine, _ = started(f"call delay | {IDLE} | table: | db 1 | table_end: | {DELAY}")
    assert profile(machine, 2).routines["delay"].own == DELAY_CYCLES


def test_the_start_of_the_bios_is_outside_the_budget():
    profile(Machine(cartridge(lines(IDLE))), 30).assert_frame_budget(0.1)
