import pytest

from msxbench.errors import UsageError
from tests.debugger.game import NAME, SOURCE, at, run_to


def walk(session, step, count):
    return " ".join((getattr(session, step)(), at(session))[1] for _ in range(count))


def frames(session):
    return [
        (f.name, NAME.get(f.span.line) if f.span.path == str(SOURCE) else "")
        for f in session.stack()
    ]


def test_into_follows_calls_and_macros(session):
    lines = "outer1 outer2 inner inner1 inner2 outer4 outer5 after use1 macro2 use2 macro2 total"
    assert walk(run_to(session, "outer"), "step_into", 13) == lines
    assert walk(session, "step_back", 12).split() == lines.split()[-2::-1]


def test_over_takes_a_call_or_a_macro_as_one_line(session):
    assert walk(run_to(session, "count"), "step_over", 5) == "outer after use1 use2 total"
    assert walk(session, "step_back_over", 5) == "use2 use1 after outer count"


def test_out_goes_to_the_caller(session):
    assert walk(run_to(session, "inner1"), "step_out", 2) == "outer4 after"
    with pytest.raises(UsageError, match="nothing to step out of"):
        session.step_out()


@pytest.mark.parametrize(
    ("start", "step", "end"),
    [
        ("print", "step_over", "printed"),  # it returns past its data, with a jump
        ("ldir", "step_instruction", "copied"),
        ("upload", "step_into", "uploaded"),  # the BIOS is not entered
        ("halt", "step_into", "turn"),
        ("halt", "step_instruction", "turn"),
    ],
)
def test_one_step_is_enough_for(session, start, step, end):
    assert walk(run_to(session, start), step, 1) == end


def test_an_instruction_step_does_enter_the_bios(session):
    run_to(session, "upload").step_instruction()
    assert session.machine.registers.pc == 0x5C
    assert walk(session, "step_out", 1) == "uploaded"


def test_interrupts_do_not_derail_steps_either_way(session):
    session.hold("right")
    run_to(session, "wait1", "frame > 9 && cycles % 59736 > 59600")
    ticks, lap = session.evaluate("word(ticks)"), "wait2 wait3 wait4 wait1"
    assert walk(session, "step_into", 32) == " ".join([lap] * 8)
    assert session.evaluate("word(ticks)") == ticks + 1
    assert walk(session, "step_back", 32) == " ".join(["wait4 wait3 wait2 wait1"] * 8)
    assert session.evaluate("word(ticks)") == ticks


def test_a_breakpoint_ends_a_step_and_steps_lead_back_out_of_the_handler(session):
    session.hold("right")
    run_to(session, "slow")
    point = session.break_at("tick")
    assert session.step_over().breakpoints == (point,)
    assert [frame.kind for frame in session.stack()][-2:] == ["interrupt", "call"]
    assert frames(session)[-1] == ("loop", "slow")
    session.step_out()
    assert at(session).startswith("wait")


def test_data_that_looks_like_a_return_address_is_no_frame(session):
    run_to(session, "inner2")
    assert frames(session) == [("inner", "inner2"), ("outer", "inner"), ("loop", "outer")]


def test_a_caller_that_is_paged_out_is_still_found(session):
    run_to(session, "shared")
    assert frames(session) == [("shared", "shared"), ("in_bank2", "bank2_call"), ("loop", "far2")]


def test_a_macro_is_a_frame(session):
    run_to(session, "macro2")
    assert frames(session) == [("macro 'add_twice'", "macro2"), ("loop", "use1")]


@pytest.mark.parametrize(
    ("ending", "line"),
    [("ret", 3), ("or 1| ret z| nop| ret", 3), ("ld hl,done| jp (hl)", 4), ("jp far", 5)],
)
def test_a_step_out_finishes_a_routine_that_drops_its_return_address(small, ending, line):
    code = f"call one| nop|done: jr $|far: jr $| ds 200|one: call two| nop|two: pop hl| {ending}"
    session = small(code, "two")
    session.step_out()
    assert session.span.line == line


def test_a_step_over_a_return_stops_inside_the_macro_that_called(small):
    macro = "nop| macro twice| call one| call one| endm| twice| jr $|one: ret"
    session = small(macro, "one")
    session.step_over()
    assert session.span.line == 5
    assert session.machine.registers.pc == session.evaluate("start+4")


def test_keys_reach_a_call_that_is_being_stepped_over(small):
    session = small("call 009Fh| jr start")
    session.begin("over")
    assert not any(session.run_frame([]) for _ in range(5))
    assert any(session.run_frame(["z"]) for _ in range(20))
    assert (session.span.line, chr(session.machine.registers.a)) == (3, "z")


HOOKED = "di| ld a,0C3h| ld (0FD9Fh),a| ld hl,hook| ld (0FDA0h),hl| ei|idle: jr idle|"


def test_a_step_into_an_endless_wait_leads_to_the_interrupt_hook(small):
    session = small(HOOKED + "hook: ret", "idle")
    steps = "step_over", "step_into", "step_back", "step_into", "step_into", "step_into"
    lines = [(getattr(session, step)(), session.span.text.split(":")[0])[1] for step in steps]
    assert lines == ["idle", "hook", "idle", "hook", "idle", "hook"]


def lines_after(session, *steps):
    return [(getattr(session, f"step_{step}")(), session.span.line)[1] for step in steps]


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("pop hl| call near| jr start+3|near: ret", 3),  # back to the caller, by a short way
        ("pop hl| nop| halt", 6),
        ("pop hl| jp $+127| ds 124| nop| halt", 8),  # the farthest that a `jr` would go
        ("pop hl| jp $+128| ds 125| nop| halt", 7),
        ("pop hl| ds 200| jr $+2| nop| halt", 7),
        ("pop hl| ds 200| ld b,b| halt", 7),
        ("jr on|up: nop| halt| ds 124|on: pop hl| jp up", 6),
        ("jr on|up: nop| halt| ds 125|on: pop hl| jp up", 5),
        ("inc sp| inc sp| push hl| nop", 7),  # its place on the stack is used again
        ("ld ix,0| add ix,sp| ld a,(ix)| ld (ix),a| nop| ret", 3),  # only looked at
    ],
)
def test_a_step_out_ends_where_the_return_address_is_given_up(small, code, line):
    session = small(f"call sub| jr $|sub: {code}", "sub")
    session.step_out(2)
    assert session.span.line == line


def test_a_step_over_passes_the_calls_of_a_macro_and_a_call_that_is_not_taken(small):
    session = small("xor a| macro two| nop| call sub| endm| two| call nz,sub| jr $|sub: nop| ret")
    assert lines_after(session, "over", "over", "over") == [7, 8, 9]
    assert lines_after(session, "back_over", "back_over", "back_over") == [8, 7, 2]


def test_a_return_that_is_not_taken_stays_a_step_over(small):
    session = small("or 1| macro two| ret z| nop| endm| two| jr $")
    assert lines_after(session, "over", "over") == [7, 8]


def test_a_block_instruction_is_one_step_back_too(small):
    session = small("ld bc,3| cpir| pop af| nop|done: jr $", "done")
    steps = ["back_instruction"] * 2 + ["back"]
    assert (lines_after(session, *steps), session.evaluate("bc")) == ([5, 4, 3], 3)


def test_a_loop_on_one_line_goes_back_one_turn_at_a_time(small):
    session = small("ld b,3| djnz $|done: jr $", "done")
    session.step_back()
    assert session.evaluate("b") == 1


def test_steps_back_by_line_pass_the_bios_and_those_by_instruction_do_not(small):
    session = small("nop| call 0141h|done: jr $", "done")
    session.step_back_instruction()
    assert session.machine.places.next_instruction().chip == "bios"
    session.step_instruction()
    assert lines_after(session, "back", "back") == [3, 2]
    assert session.step_back().reason == "start"
    assert session.step_back_instruction().reason == "step"


def test_a_step_from_a_halt_ends_at_once_after_the_interrupt(small):
    session = small("ei| halt| nop|on: halt| inc a| jr $", "on")
    frame = session.machine.frame
    assert lines_after(session, "instruction") == [6]
    assert session.machine.frame == frame + 1
    assert lines_after(session, "back", "back") == [5, 4]


def test_a_step_back_over_a_return_passes_an_interrupt_just_after_it(small):
    code = "di| call wait|done: jr $|wait: ld bc,3000|.on: dec bc| ld a,b| or c| jr nz,.on| ei| ret"
    session = small(code, "done")
    assert lines_after(session, "back_over") == [3]


def test_a_step_out_of_a_hook_passes_the_rest_of_the_bios(small):
    session = small(HOOKED + "hook: ret", "hook")
    assert lines_after(session, "out") == [8]


def test_a_step_out_ends_where_a_popped_return_address_is_jumped_to(small):
    session = small("ld sp,0E000h| call sub|back: nop| halt|sub: pop hl| jr back", "sub")
    assert lines_after(session, "out") == [4]


@pytest.mark.parametrize("step", ["into", "instruction"])
def test_an_interrupt_that_waits_for_ei_is_taken_at_once(small, step):
    session = small("di| ld b,0|.w: ds 60| djnz .w|on: ei| halt| nop| halt", "on")
    frame, jiffy = session.machine.frame, session.evaluate("[JIFFY]")
    assert lines_after(session, step, step) == [7, 8]
    assert (session.machine.frame, session.evaluate("[JIFFY]")) == (frame, jiffy + 1 & 0xFF)


def test_a_block_instruction_runs_on_while_an_interrupt_uses_the_same_routine(small):
    code = "hook: ld bc,1|scan: ld hl,0| ld de,0|slow: ldir| ret"
    session = small(HOOKED.replace("idle: jr idle", " ld bc,4000| call scan| jr $") + code, "slow")
    sp = session.evaluate("sp")
    session.step_instruction()
    assert (session.span.text.strip(), session.evaluate("sp")) == ("ret", sp)


def test_a_step_back_finds_a_call_whose_return_was_interrupted(small):
    """The interrupt comes after the `ret`, so it is undone first."""
    code = "di| call wait|done: nop|on: jr $|wait: ld b,0|.w: ds 60| djnz .w| ei| ret"
    session = small(code, "on")
    assert lines_after(session, "back_over", "back_over", "back_over") == [4, 3, 2]


def test_a_step_back_over_a_return_that_was_not_taken_stays_in_the_routine(small):
    session = small("call sub|sub: or 1| ret z|on: jr $", "on")
    assert lines_after(session, "back_over") == [4]


def test_a_step_back_from_a_routine_that_ends_in_the_bios_goes_to_its_jump(small):
    session = small("call sub|on: jr $|sub: nop| jp 0141h", "on")
    assert lines_after(session, "back", "back") == [5, 4]
    session = small(HOOKED + "hook: ret", "idle")
    session.step_into()
    session.step_into()
    assert lines_after(session, "back_instruction") == [8]


def test_a_step_back_passes_the_users_code_that_the_bios_has_called(small):
    session = small("ld ix,sub| ld iy,100h| call 001Ch|on: jr $|sub: ret", "on")
    assert lines_after(session, "back") == [4]


A_FRAME = " ld b,0|.w: ds 60| djnz .w|"


def test_a_step_into_an_endless_wait_takes_an_interrupt_that_is_due(small):
    session = small(HOOKED.replace(" ei|", A_FRAME + " ei|") + "hook: ret", "idle")
    frame = session.machine.frame
    assert (lines_after(session, "into"), session.machine.frame) == ([12], frame)


def test_a_step_back_over_an_interrupt_tells_that_the_return_before_it_was_not_taken(small):
    session = small(f"di| call sub|sub:{A_FRAME} or 1| ei| ret z| nop|on: jr $", "on")
    assert lines_after(session, "back_over", "back_over") == [10, 9]


def test_a_step_out_of_one_hook_passes_the_next(small):
    hooks = HOOKED.replace(" ei|", " ld (0FD9Ah),a| ld hl,first| ld (0FD9Bh),hl| ei|")
    assert lines_after(small(hooks + "hook: ret|first: ret", "first"), "out") == [11]


def test_only_a_step_by_instruction_goes_back_through_the_start_up(small):
    session = small("jr $")
    session.go_to(session.machine.cycles - 1000)
    assert session.step_back_instruction().reason == "step"
