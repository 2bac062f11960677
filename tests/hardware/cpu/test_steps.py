"""The recorder of instructions, and the loop that repeats a call."""

import pytest

from msxbench.hardware.cpu.columns import Columns
from msxbench.hardware.cpu.registers import SNAPSHOT_SIZE, Registers
from msxbench.hardware.cpu.repeating import RegisterSetter, Repeater
from msxbench.hardware.cpu.steps import Recorder
from msxbench.hardware.events import Event
from tests.hardware.bare import START, bare


class Sites:
    """Numbers an instruction each time that it is asked to."""

    def __init__(self):
        self.tables, self.on_load, self.asked = [{} for _ in range(8)], Event(), []

    def number_of(self, bank, address, code):
        self.asked.append((bank.chip, bank.number, address, code.hex()))
        return len(self.asked) - 1


def recorded(board, cycles, skip_waits=False):
    sites = Sites()
    with Recorder(board, sites, skip_waits) as recorder:
        board.cpu.run(board.cpu.time + cycles)
        return recorder.take(), sites


def test_each_instruction_has_a_row_with_its_site_cycle_and_registers():
    board = bare("loop: | inc ix | db 0xDD | inc a | jr loop")
    board.cpu["ix"] = 0
    steps, sites = recorded(board, 70)
    assert list(steps.cycles) == [0, 12, 17, 22, 35, 47, 52, 57, 70]
    assert list(steps.sites) == [0, 1, 2, 3] * 2 + [0]
    assert sites.asked[0] == ("bios", 0, START, "dd23dd3c")
    assert [asked[2] - START for asked in sites.asked] == [0, 2, 3, 4]
    rows = [steps.states[at:][:SNAPSHOT_SIZE] for at in range(0, len(steps.states), SNAPSHOT_SIZE)]
    assert [Registers(row).ix for row in rows] == [0, 1, 1, 1, 1, 2, 2, 2, 2]
    assert (steps.interrupts, steps.pagings) == ([], [(0, tuple(board.slots.windows))])
    assert (board.cpu.tracing.is_on, board.traps.bulk.on, board.traps.skip_waits.on) == (0, 1, 1)


def test_a_long_run_outgrows_the_first_room_and_a_wait_may_leave_a_gap():
    steps, _ = recorded(bare("jr $"), 13 * 4200)
    assert list(steps.cycles) == list(range(0, 13 * 4201, 13))
    assert len(steps.states) == 4201 * SNAPSHOT_SIZE
    assert len(recorded(bare("jr $"), 13 * 4200, skip_waits=True)[0].cycles) < 500


def test_interrupts_and_pagings_are_noted_by_their_row_and_a_halt_is_one_row():
    board = bare("""im 1 | ld a,0x20 | out (0x99),a | ld a,0x81 | out (0x99),a
        xor a | out (0xA8),a | ei | halt""")
    before, sites = tuple(board.slots.windows), Sites()
    with Recorder(board, sites, False) as recorder:
        board.cpu.run(59_750)
        steps = recorder.take()
        assert (recorder.count, len(recorder.take().cycles)) == (0, 1)
        assert recorder.take().pagings == [(0, tuple(board.slots.windows))]
    assert (steps.interrupts, len(steps.cycles)) == ([9], 11)
    assert steps.pagings == [(0, before), (7, tuple(board.slots.windows))]


def test_code_that_can_change_is_numbered_again_when_it_has():
    board, sites = bare(), Sites()

    def site_at(address):
        board.cpu["pc"] = address
        return recorder.take().sites[0]

    with Recorder(board, sites, False) as recorder:
        board.slots.poke(0xE000, bytes(5))
        assert [site_at(0xE000), site_at(0xE000)] == [0, 0]
        for offset, site in (4, 0), (3, 1), (0, 2):
            board.slots.poke(0xE000 + offset, b"\1")
            assert site_at(0xE000) == site
        assert [site_at(at) for at in (0xFFFE, 0x2000, 0x3FFC, 0x3FFD)] == [3, 4, 5, 6]
        assert sites.asked[3:5] == [("ram", 7, 0xFFFE, "ffff0000"), ("bios", 1, 0x2000, "00000000")]
        board.slots.page_in(board.ram, 1)
        assert [site_at(at) for at in (0x3FFC, 0x3FFD, 0xE000)] == [5, 7, 2]
        sites.on_load.emit()
        assert [site_at(0xE000), site_at(0x2000)] == [8, 4]


def test_columns_tell_the_interrupt_state_and_the_cycles_of_each_row():
    cpu, rows = bare("nop | ei | nop | nop").cpu, b""
    cpu["r"] = 0x7E
    cpu.limit_slice(500)
    for _ in range(4):
        rows += cpu.snapshot()
        cpu.core.step()
    columns = Columns.of(rows)
    assert columns.interrupts_enabled().tolist() == [False, False, True, True]
    assert columns.accepts_interrupt().tolist() == [False, False, False, True]
    assert columns.slice_cycles(0x7E).tolist() == [0, 5, 10, 15]


def test_names_are_checked_once_and_what_no_view_takes_is_handed_on():
    cpu, calls = bare().cpu, []
    views = {name: cpu.view(name) for name in ("a", "hl")}
    setter = RegisterSetter(views, calls.append, lambda *other: calls.append(other))
    assert [setter.set_all({"a": 1}), setter.set_all({"a": 2, "hl": 3})] == [False, False]
    assert [setter.set_all({"a": "x", "hl": -1}), setter.set_all({"zero": 1})] == [True, False]
    assert calls == [("a", "hl"), ("a", "x"), ("hl", -1), ("zero", 1)]
    assert (cpu["a"], cpu["hl"]) == (2, 3)


@pytest.fixture
def repeating():
    """A routine that adds A to the byte at C000h, and pages if B is not 0."""
    board = bare("ld hl,0xC000 | add a,(hl) | ld (hl),a | out (c),b | end: | halt")
    cpu, log = board.cpu, []
    board.slots.poke(0xC000, b"\x10")
    board.traps.inspect(START + 5)  # the core now stops only at the halt
    cpu["bc"] = 0x0010
    cpu.limit_slice(500)
    setter = RegisterSetter({"a": cpu.view("a"), "c": cpu.view("c")}, len, print)
    repeater = Repeater(
        cpu, board.slots, setter, START + 7, lambda: 999, lambda: log.append("reload")
    )
    return board, repeater, cpu.snapshot(), log


def test_a_call_puts_back_only_its_stretch_while_that_is_enough(repeating):
    board, repeater, start, log = repeating
    assert (repeater.first, repeater.stop) == (0xF000, 0xF000)
    repeater.cover(0xC000, 0xC001)
    for value in 1, 2:
        repeater.restart(start, {"a": value})
        state, cycles, memory = repeater.call("tag")
        assert (Registers(state).a, cycles, log) == (0x10 + value, 11 + 8 + 8 + 14, [])
        assert memory == ("tag", 0xC000, bytes([0x10 + value]))
    repeater.restart(start, {"c": 0xA8})
    assert repeater.call("tag")[2] == ("tag", 0, board.cpu.memory.tobytes())
    repeater.restart(start, {})
    assert (log, repeater.is_intact()) == (["reload"], True)


def test_a_sweep_goes_on_until_a_call_needs_more(repeating):
    board, repeater, start, _ = repeating
    repeater.cover(0xC000, 0xC001)

    def state(**registers):
        repeater.restart(start, registers)
        return board.cpu.snapshot()

    def sweep(states, run=board.cpu.run_core):
        results = bytearray()
        cycles = repeater.repeat(run, iter(states), results)
        return cycles, Columns.of(bytes(results))["a"].tolist()

    plain, pages = [state(a=1), state(a=2)], state(a=3, c=0xA8)
    assert sweep(plain) == (0, [0x11, 0x12])
    assert sweep(plain, lambda: 4) == (999, [1])
    assert sweep(plain, lambda: 1) == (999, [1])
    state()
    assert sweep(plain, lambda: repeater.cover(0xC000, 0xC001) or board.cpu.run_core())[1] == [0x11]
    state()
    assert sweep([pages, *plain]) == (0, [0x13])
    state()
    with pytest.raises(ZeroDivisionError):
        sweep(plain, lambda: 1 // 0)
    assert not repeater.is_intact()
