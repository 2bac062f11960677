"""How often a call is repeated to check it, and the rarer ways to break a contract."""

import pytest

from msxbench import Machine, RunError
from msxbench.errors import ContractError
from msxbench.runtime.contracts import enforce, judge, sweeps
from msxbench.runtime.contracts.bits import mask_of
from tests.runtime.contracts.rig import HEADER, build

UNPROVED = "ld hl,far | jp (hl) | far: ld l,a | ld h,0 | ret"


@pytest.fixture
def tries(monkeypatch):
    """The calls that are made again to check a contract."""
    made, difference = [], judge.Judge._difference

    def noted(self, call, outcome, entry):
        made.append(entry)
        return difference(self, call, outcome, entry)

    monkeypatch.setattr(judge.Judge, "_difference", noted)
    return made


@pytest.mark.parametrize("is_pure", [False, True])
def test_the_first_four_calls_get_twenty_other_garbages_and_later_ones_two(tries, is_pure):
    m, counts = build(UNPROVED), []
    call = m.routine("subject") if is_pure else lambda a: m.call("subject", a=a)
    for _ in range(6):
        tries.clear()
        call(a=1)
        assert len(set(tries)) == len(tries)
        counts.append(len(tries))
    assert counts == [20, 20, 20, 20, 2, 2]


def test_a_routine_that_is_proved_or_has_no_header_is_not_called_again(tries):
    for m in build("ld l,a | ld h,0 | ret"), build(UNPROVED, header=""):
        m.call("subject", a=1), m.routine("subject")(a=1)
    assert tries == []


def test_a_dependence_that_takes_many_tries_to_find_is_found_every_time():
    subject = build("ld hl,0 | ld a,e | inc a | ret nz | inc l | ret").routine("subject")
    for _ in range(6):
        with pytest.raises(ContractError, match="depends on e"):
            subject(a=1)


@pytest.mark.parametrize(("calls", "checked"), [(256, 256), (257, 2)])
def test_a_large_sweep_is_checked_closely_only_in_a_sample(monkeypatch, calls, checked):
    subject, seen = build(UNPROVED).routine("subject"), []
    monkeypatch.setattr(judge.Judge, "check", lambda *given: seen.append(given))
    assert list(subject.sweep(a=[7] * calls).l) == [7] * calls
    assert len(seen) == checked


def test_a_sweep_of_a_variable_is_checked_with_each_value(monkeypatch):
    body = "ld hl,far | jp (hl) | far: ld hl,(kept) | ld a,l | cp 200 | ret nz | inc b | ret"
    subject = build(body).routine("subject")
    for most in 0, 256:
        monkeypatch.setattr(enforce, "FEW_CALLS", most)
        assert list(subject.sweep(a=0, memory={"kept": range(3)}).hl) == [0, 1, 2]
        with pytest.raises(ContractError, match=r"(?s)changes b.*200"):
            subject.sweep(a=0, memory={"kept": range(198, 203)})


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("inc b", "changes b"),
        ("ld h,b", "depends on b"),
        ("bit 0,b | jr z,same | same: or a", "the time that it takes"),
        ("jr subject", "did not return"),
    ],
)
def test_a_large_sweep_finds_a_fault_that_only_one_call_has(fault, message):
    # Both ways take the same time, so that the sample does not have that call for its own sake.
    body = f"ld hl,0 | cp 7 | jp nz,fine | {fault} | ret | fine: nop | ret"
    with pytest.raises(RunError, match=f"(?s){message}.*a=7"):
        build(body).routine("subject", 500).sweep(a=[*range(8, 200), 7, *range(8, 200)])


def test_the_alternate_registers_belong_to_an_interrupt_handler():
    m = build("ld hl,0 | exx | inc b | exx | ret")
    m.call("subject", a=1, interrupts=True)
    with pytest.raises(ContractError, match="changes bc'"):
        m.call("subject", a=1)


def test_an_entry_in_a_table_of_jumps_takes_the_header_of_where_it_leads():
    jumps = "".join(f"to{n}: jp to{n - 1}\n" for n in (4, 3, 2, 1)) + f"{HEADER}to0:\n"
    m = build("ld hl,0 | inc b | ret", header=jumps)
    m.call("to4", a=1)
    for name in "to3", m.program.symbols["to3"]:
        with pytest.raises(ContractError, match="changes b"):
            m.call(name, a=1)


def test_code_in_ram_is_checked_once_it_is_not_as_it_was_built():
    m = build("ld hl,0 | nop | ret", start="org 9000h")
    m.memory[m.program.symbols["subject"] + 3] = 0x04  # inc b
    with pytest.raises(ContractError, match="changes b"):
        m.call("subject", a=1)


def test_a_fault_in_the_library_is_shown_at_the_header_of_the_users_routine():
    m = build('jp enable_page_2 | include "lib/slots.asm"', "; clobbers: af\n")
    with pytest.raises(ContractError) as raised:
        m.call("subject")
    assert raised.value.diagnostics[0].span.text == "subject:"


def test_sp_and_r_are_no_part_of_a_contract():
    assert mask_of([]) == mask_of(["sp", "r", "(hl)"]) == 0


def test_with_every_register_an_input_a_change_is_still_found():
    m = build("ld hl,far | jp (hl) | far: inc b | ret", "; in: all\n; clobbers: af, hl\n")
    with pytest.raises(ContractError, match="changes b"):
        m.call("subject")


def test_a_flag_that_is_used_and_handed_back_is_a_dependence():
    m = build("jr z,over! | nop | over: ret", "; out: zero\n; clobbers: af\n")
    with pytest.raises(ContractError, match=r"depends on f, .* for its result in f.*\n.*blame"):
        m.call("subject")


@pytest.mark.parametrize(("depth", "is_stack"), [(128, True), (129, False), (-2, False)])
def test_garbage_may_be_left_in_the_128_bytes_below_the_stack(depth, is_stack):
    scratch = "ld (kept),de | ld de,(kept)"
    m = build(f"{scratch} | ld hl,{-depth} | add hl,sp | ld (hl),e | ld hl,0 | ret")
    if is_stack:
        m.call("subject", a=1)
    else:
        with pytest.raises(ContractError, match=r"depends on e, .* for what it writes to"):
            m.call("subject", a=1)


@pytest.mark.parametrize("is_pure", [False, True])
def test_a_stand_in_that_garbage_skips_is_a_dependence(is_pure):
    # With a register of zeros it takes as long, and does not ask.
    m = build("ld hl,0 | inc e | dec e | jp z,quiet | out (10h),a | ret | quiet: in a,(0A8h) | ret")
    m.replace_port(0x10, write=lambda value: None)
    with pytest.raises(ContractError, match=r"depends on e, .* for what it does"):
        m.routine("subject")(a=1) if is_pure else m.call("subject", a=1)


def test_a_fault_after_a_stand_in_is_blamed_on_its_own_line():
    for fault, message in (
        ("inc b", "changes b"),
        ("add hl,de", "depends on"),
        ("push hl", "leaves"),
    ):
        m = build(f"call inner | ld hl,idle+2 | {fault}! | ret | inner: ret")
        m.replace("inner", lambda: None)
        with pytest.raises(ContractError, match=f"{message}.*\\n.*blame"):
            m.call("subject", a=1, max_cycles=2000)


def test_a_push_is_blamed_before_the_call_runs_astray():
    m = build("ld hl,idle+2 | push hl! | ret")
    subject = m.routine("subject")
    for call in lambda: subject(a=1), lambda: m.call("subject", a=1):
        with pytest.raises(ContractError, match="leaves 2 bytes"):
            call()
    assert m.cycles == subject.system.board.cpu.time == subject.saved["cpu"]["time"]


def test_a_stack_that_only_some_garbage_unbalances_is_blamed_as_that():
    m = build("ld hl,far | jp (hl) | far: ld a,e | or a | ret nz | push de! | ret")
    with pytest.raises(ContractError, match=r"leaves 2 bytes.*\n.*blame"):
        m.call("subject", a=1)


def test_with_no_source_a_return_to_a_pushed_address_is_a_jump_unless_the_call_fails():
    def call(body):
        program = build(body).program
        return Machine(program.data, contracts=True).call(program.symbols["subject"], bc=0)

    assert call("ld hl,far | push hl | ret | far: ld a,7 | ret").a == 7
    with pytest.raises(ContractError, match="it leaves 2 bytes on it, and returns at 4017h"):
        call("call inner | push bc | ret | inner: ret")


def test_observers_hear_of_a_checked_call_once_and_its_tape_ends_with_it(monkeypatch):
    monkeypatch.setattr("msxbench.machine.on_new_machine", [])  # as without pytest
    m, heard = build(f"out (10h),a | {UNPROVED}"), []
    m.replace_port(0x10, write=lambda value: None)
    m.system.on_call.subscribe(lambda *call: heard.append(call))
    assert m.call("subject", a=1, max_cycles=999).cycles == 12 + 11 + 5 + 5 + 8 + 11
    m.board.ports.writers[0x10](2)
    assert (heard, len(m.system.tape.recorded)) == ([("subject", 999, False)], 1)


def test_only_so_many_judges_are_kept(monkeypatch):
    monkeypatch.setattr(enforce, "MOST_JUDGES", 2)
    m, counts = build("one: nop | two: nop | three: ret", header=""), []
    for name in "one", "two", "three":
        m.call(name)
        counts.append(len(m._caller.enforcer._judges))
    assert counts == [1, 2, 1]


def test_garbage_follows_from_the_inputs_and_from_nothing_else():
    m = build(UNPROVED)
    assert m.call("subject", a=1).ix != m.call("subject", a=2).ix
    first = m.call("subject", a=1).ix
    m.board.cpu["sp"] -= 2
    assert m.call("subject", a=1).ix == first


def test_a_checked_routine_has_interrupts_off_and_exact_cycles_in_a_small_sweep():
    subject = build(
        "ld hl,loop | ld b,a | jp (hl) | loop: djnz loop | ret", "; in: a\n; clobbers: b, hl\n"
    ).routine("subject")
    subject(a=1)
    assert subject.last_call().interrupts is False
    assert list(subject.sweep(a=[1, 250, 3]).cycles) == [41 + 14 * n for n in (0, 249, 2)]


@pytest.mark.parametrize(
    ("fault", "as_long", "place", "message"),
    [
        ("push de", "inc bc | nop", 150, "leaves 2 bytes"),
        ("ld (kept),a", "ld a,(kept)", 300, "for what it writes to C000h"),
    ],
)
def test_a_large_sweep_watches_each_calls_stack_and_the_last_calls_memory(
    fault, as_long, place, message
):
    start = "ld hl,far | jp (hl) | far: pop de | push de | cp 7 | ld a,b"
    body = f"{start} | jp nz,fine | {fault} | ret | fine: {as_long} | ret"
    values = [0] * 301
    values[place] = 7
    with pytest.raises(ContractError, match=message):
        build(body, "; in: a\n; clobbers: af, bc, de, hl\n").routine("subject").sweep(a=values)


def test_in_a_large_sweep_about_a_fifth_of_the_calls_have_zeros_for_garbage():
    rows = sweeps._garbage()
    assert (~rows.any(axis=1)).mean() == pytest.approx(48 / 256, abs=0.03)
