"""The limits and the messages of calls, routines and sweeps."""

from functools import partial
from itertools import islice

import numpy as np
import pytest

from msxbench import Machine, RunError
from msxbench.errors import UsageError
from msxbench.runtime.calls import routine as routine_module
from msxbench.runtime.calls import sweep as sweep_module
from msxbench.runtime.calls.caller import RETURN
from msxbench.runtime.calls.paging import Need, Pager
from msxbench.runtime.calls.rerun import Rerun
from tests.sources import cartridge, lines

SOURCE = lines(
    """jr start | nothing: | ret | delay: | djnz delay | ret | waits: | halt | ret
    store: | ld a,(hl) | inc (hl) | ret | peek: | ld a,(hl) | ret
    vram: | in a,(0x98) | ret | outer: | call nothing | ret | blank: | db 255,255,255,0xC9
    bank 4,0x6000 | four: | db 4 | bank 5,0x6000 | five: | db 5 | far: | ld a,(hl) | ret
    bank 6,0x8000 | six: | db 6 | bank 7,0xA000 | seven: | db 7
    ram | count: | ds 1 | wide: | ds 2 | block: | ds 3 | endram"""
)


@pytest.fixture
def m():
    machine = Machine(cartridge(SOURCE, "ascii8"), model="msx1", contracts=False)
    machine.run_until("start")
    return machine


def test_results_print_their_registers_and_cycles(m):
    pairs = {"af": 1, "bc": 2, "de": 3, "hl": 4, "ix": 5, "iy": 6}
    routine, sp = m.routine("nothing"), m.registers.sp
    text = f"<Result af=0001 bc=0002 de=0003 hl=0004 ix=0005 iy=0006 sp={sp:04X} cycles=11>"
    assert repr(m.call("nothing", **pairs)) == repr(routine(**pairs)) == text
    assert repr(routine) == "<Routine nothing>"
    assert str(m.routine("delay").sweep(b=[1, 2, 3])) == "<Sweep of 3 calls, 20 to 48 cycles>"
    with pytest.raises(TypeError, match="cannot be changed"):
        routine().memory["count"] = 1


def test_flags_are_set_and_cleared_and_the_others_stay(m):
    m.board.cpu["f"] = 0x41
    assert m.call("nothing", carry=False, sign=1).f == 0xC0
    assert m.call("nothing", carry=True).f == 0x41
    assert m.routine("nothing").sweep(carry=[0, 1], sign=True).f.tolist() == [0xC0, 0xC1]
    with pytest.raises(UsageError, match="the flag 'zero' is True or False, not 2"):
        m.call("nothing", zero=2)


@pytest.mark.parametrize("count", [2, 100])
def test_a_call_may_take_exactly_its_most_cycles(m, count):
    cycles = 14 * count - 5 + 11
    assert m.call("delay", b=count, max_cycles=cycles).cycles == cycles
    assert m.routine("delay", cycles)(b=count).cycles == cycles
    for call in m.routine("delay", cycles - 1), partial(m.call, "delay", max_cycles=cycles - 1):
        with pytest.raises(RunError, match="'delay' did not return: it is still running"):
            call(b=count)


def test_a_routine_is_named_by_its_address_and_may_wait_for_an_interrupt(m):
    address = m.program.symbols["waits"]
    with pytest.raises(RunError, match=f"the routine at {address:04X}h did not return: it waits"):
        m.call(address, max_cycles=70_000)
    with pytest.raises(RunError, match="it is still running"):
        m.call(address, max_cycles=20, interrupts=True)
    assert m.call(address, interrupts=True).pc == RETURN
    assert m.board.cpu.listening


def test_the_return_address_needs_ram(m):
    for sp in 0x4002, 1:
        m.board.cpu["sp"] = sp
        with pytest.raises(UsageError, match=f"SP is {sp:04X}h, outside RAM"):
            m.call("nothing")
    m.board.cpu["sp"] = 0xE002
    with m.board.watch.write(lambda *_: False).add("ram", m.places.locate(0xE001).offset):
        assert m.call("nothing").sp == 0xE002
    assert m.memory.word(0xE000) == RETURN


def test_only_four_blank_bytes_are_no_code_and_those_may_be_replaced(m):
    with pytest.raises(RunError):
        m.call("blank", max_cycles=10)
    m.replace(0xD000, lambda: {"a": 3})
    assert m.call(0xD000).a == 3
    with pytest.raises(UsageError, match="there is no code at D001h"):
        m.call(0xD001)


def test_a_call_goes_on_past_a_watch_and_is_seen_by_observers(m):
    calls, steps = [], []
    m.system.on_call.subscribe(lambda *given: calls.append(given))
    m.places.watch_code(m.board.watch.execute(lambda address: True), "nothing")
    assert m.call("outer", max_cycles=9999).cycles == 18 + 11 + 11
    with m.board.cpu.tracing.before_step.subscribe(lambda: steps.append(1)):
        m.call("peek")
    assert (calls[0], len(steps)) == (("outer", 9999, False), 2)


def test_a_call_pages_its_banks_in_and_out_again(m):
    before = list(m.board.slots.windows)
    assert [m.call("far", hl=name).a for name in ("five", "six", "seven")] == [5, 6, 7]
    assert m.call("peek", hl=0x8000, memory={"wide": "six"}).a == 6
    assert m.board.slots.windows == before
    with pytest.raises(UsageError) as raised:
        m.call("far", hl="four")
    assert str(raised.value) == (
        "'four' at 6000h cannot be paged in: its bank would take the place of that of 'far'; "
        "if the program pages it in itself, give its address, program.symbols['four']"
    )
    assert m.board.slots.windows == before


@pytest.mark.parametrize(
    ("address", "hidden"), [(0x10, "BIOS"), (0xC000, "stack"), (0x8000, "variables in page 2")]
)
def test_a_label_is_not_paged_in_over_what_the_call_needs(address, hidden):
    m = Machine(cartridge(lines("ret | ram 0xBFFF | ds 1 | endram"), "ascii8"), model="msx1")
    m.run_until("start")
    routine, label = (Need("x", at, m.board.cartridge.chip[0]) for at in (0x4000, address))
    with pytest.raises(UsageError, match=f"it would hide the {hidden};"):
        Pager(m.system).show(routine, [label])


def test_a_label_at_the_end_of_a_bank_brings_no_bank():
    text = "ld a,(hl) | ret | bank 2,0x6000 | ds 0x2000,2 | end: | bank 3,0x6000 | db 3"
    m = Machine(cartridge(lines(text), "ascii8"), model="msx1")
    assert m.call("start", hl="end").a == m.call("start", hl=0x8000).a


def test_a_routine_keeps_a_few_variants_for_other_banks(m, monkeypatch):
    monkeypatch.setattr(routine_module, "MOST_VARIANTS", 2)
    peek = m.routine("peek")
    assert [peek(hl=name).a for name in ("four", "five", "four", "six")] == [4, 5, 4, 6]
    assert [dict(key) for key in peek._variants] == [{3: 5}, {4: 6}]
    assert peek.last_call().entry != peek.entry_state
    assert peek.sweep(hl="five", b=[1, 2]).a.tolist() == [5, 5]
    assert (peek.last_call(), peek(hl=0x6000).a) == (None, m.memory[0x6000])


def test_whatever_a_routine_has_written_is_put_back(m):
    store = m.routine("store")
    addresses = [0xF37F, 0xF380, 0xF3C0, 0xE040, 0xE03F, 0xDFFF, 0xC000, 0x8000, 0xFFFD]
    for address in addresses * 2:
        result = store(hl=address)
        assert (result.a, result.memory[address]) == (m.memory[address], result.a + 1 & 255)
    assert (
        m.routine("store").sweep(hl=addresses * 2).a.tolist()
        == [m.memory[a] for a in addresses] * 2
    )
    for address in 0xC100, 0xFFF0:
        peek = m.routine("peek")
        assert peek(hl=address, memory={address: 7}).memory[address] == 7
        assert peek(hl=address).a == m.memory[address]


def test_a_routine_knows_when_it_has_used_a_chip_or_met_the_end_of_a_frame(m):
    vram, delay = m.routine("vram"), m.routine("delay")
    assert not vram.used_chips
    assert bytes(vram().memory)[:0xF000] == bytes(m.memory)[:0xF000]
    delay(b=100)
    assert (vram.used_chips, delay.used_chips) == (True, False)
    m.advance(cycle=m.board.vdp.next_event - 100)
    delay = m.routine("delay")
    assert delay.sweep(b=[50, 1, 50]).cycles.tolist() == [706, 20, 706]
    assert delay.used_chips


def test_a_sweep_goes_on_from_chunk_to_chunk(m, monkeypatch):
    monkeypatch.setattr(sweep_module, "CHUNK", 2)
    done = m.routine("store").sweep(hl="wide", b=[7], memory={"wide": range(254, 259)})
    assert (len(done), done.a.tolist()) == (5, [[254, 255, 0, 1, 2]])
    assert done.memory.word("wide").tolist() == [[255, 0, 257, 258, 259]]
    assert done.memory["wide"].tolist() == [[255, 0, 1, 2, 3]]
    counts = np.array([1, 99, 2, 3, 80])
    assert (m.routine("delay").sweep(b=counts).cycles == 14 * counts + 6).all()
    with pytest.raises(RunError) as raised:
        m.routine("delay", 1200).sweep(b=[1, 2, 3, 99], memory={0xD000: range(5, 6)})
    assert raised.value.diagnostics[0].notes[-1] == "with b=99, (D000h)=5"


def test_a_sweep_has_at_most_so_many_calls(m, monkeypatch):
    assert sweep_module.MOST_CALLS == 16_777_216
    monkeypatch.setattr(sweep_module, "MOST_CALLS", 4)
    sweep = m.routine("nothing").sweep
    assert len(sweep(a=range(4))) == len(sweep(memory={"count": range(4)})) == 4
    assert (len(sweep(a=iter(range(4)))), sweep(a=1).a.shape) == (4, (1,))
    for inputs, message in [
        ({"a": range(5)}, "^a sweep makes at most 4 calls"),
        ({"a": iter(range(9))}, "that is 5 combinations"),
        ({"memory": {"count": range(5)}}, "takes a range of 1 to 4 values"),
    ]:
        with pytest.raises(UsageError, match=message):
            sweep(**inputs)


def test_a_call_is_run_again_step_by_step(m):
    outer = m.routine("outer")
    outer(a=7, memory={"count": 3})
    rerun, symbols, sp = Rerun(outer.system), m.program.symbols, m.registers.sp - 2
    steps = list(rerun.steps_of(outer.last_call(), 1000))
    assert [(s.where.address, s.instruction.form.mnemonic, s.sp, s.next_sp) for s in steps] == [
        (symbols["outer"], "call", sp, sp - 2),
        (symbols["nothing"], "ret", sp - 2, sp),
        (symbols["outer"] + 3, "ret", sp, sp + 2),
    ]
    assert [frame.name for frame in rerun.backtrace(steps[1]).frames] == ["nothing", "outer"]
    assert (rerun.system.board.cpu["a"], rerun.system.board.slots.peek(symbols["count"])) == (7, 3)
    assert [len(list(rerun.steps_of(outer.last_call(), n))) for n in (18, 19)] == [1, 2]
    rerun.begin(outer.last_call())
    assert rerun.finish(outer.last_call()) == 40


def test_a_rerun_has_no_instruction_for_an_interrupt_or_a_stand_in():
    m = Machine(cartridge(lines("call fake | ei | halt | jr $ | fake: | ret")), model="msx1")
    m.run_until("start")
    m.replace("fake", lambda: None)
    rerun = Rerun(m.system)
    rerun.system.load(m.system.save())
    steps = list(islice(rerun.steps(m.cycles + 70_000), 6))
    assert [s.instruction and s.instruction.form.mnemonic for s in steps[:5]] == [
        *("call", None, "ei", "halt", None)
    ]
    assert (steps[5].where.address, steps[5].calls.kind, steps[5].calls.value) == (
        0x38,
        "interrupt",
        0x4015,
    )


def test_the_later_of_two_stand_ins_is_in_force_and_gets_only_what_it_must(m):
    m.replace("nothing", lambda: {"a": 1})
    with m.replace("nothing", lambda b, carry, c=9, *more, **named: {"a": b + c + carry}):
        m.replace("peek", lambda: {"a": 3})
        assert m.call("outer", b=10, c=0, carry=True).a == 20
    assert m.call("outer").a == 1


def test_ports_from_0_to_255_are_replaced(m):
    for port in 0, 255:
        m.replace_port(port, write=print)
    for port in -1, 256, "98":
        with pytest.raises(UsageError, match="ports go from 0 to 0xff"):
            m.replace_port(port, read=int)
    m.replace_port(0x98, read=lambda: 256)
    with pytest.raises(UsageError, match="port 98h"):
        m.call("vram")
