"""The CPU as Python drives it: registers, time, stops and interrupts."""

import weakref

import pytest

from msxbench.hardware.cpu.core import Core
from msxbench.hardware.cpu.processor import SLICE
from tests.hardware.bare import START, bare

FRAME = 59736
VDP_INTERRUPT_ON = "ld a,0x20 | out (0x99),a | ld a,0x81 | out (0x99),a"


def test_registers_are_reached_by_name_and_by_view():
    cpu = bare().cpu
    assert (cpu["af"], cpu["iy"], cpu.waited, cpu.time, cpu.now()) == (0xFFFF, 0xFFFF, 0, 0, 0)
    cpu["hl"], cpu["a"] = 0x1234, 0x56
    assert (cpu["h"], cpu["af"]) == (0x12, 0x56FF)
    assert (cpu.view("hl").tolist(), cpu.view("l").tolist()) == ([0x1234], [0x34])


def test_setting_r_costs_no_time_and_a_skip_moves_its_low_seven_bits():
    cpu = bare().cpu
    cpu["r"] = 0xFE
    cpu.skip(100, 3)
    assert (cpu["r"], cpu.now()) == (0x81, 100)
    cpu.run(101)
    assert (cpu["r"], cpu.time) == (0x82, 105)


@pytest.mark.parametrize(("text", "state"), [("halt", "halted"), ("ld ix,0", "after_prefix")])
def test_setting_pc_ends_a_halt_or_a_prefix(text, state):
    cpu = bare(text).cpu
    cpu.step_past()
    assert getattr(cpu, state)
    cpu["hl"] = 0
    assert getattr(cpu, state)
    cpu["pc"] = 0
    assert not cpu.halted and not cpu.after_prefix


def test_the_interrupt_state_is_told_and_set():
    cpu = bare("im 2 | ei | ld a,i | jp 0x1234").cpu
    cpu.run(11)
    assert (cpu.interrupt_mode, cpu.interrupts_enabled, cpu.interrupt_delayed) == (2, True, True)
    cpu.allow_interrupt()
    assert cpu.accepts_interrupt
    cpu.interrupts_enabled = False
    cpu.run(27)
    assert (cpu.registers.flags.parity, cpu.accepts_interrupt, cpu.wz) == (False, False, 0x1234)
    cpu.allow_interrupt()
    assert cpu.accepts_interrupt


def test_a_routine_is_entered_in_no_time_and_left_in_that_of_a_ret():
    board = bare("ei | halt")
    cpu = board.cpu
    cpu.run(20)
    cpu.enter_routine(0x200, 0xFFFF)
    assert (cpu.pc, cpu.sp, cpu.time, cpu.halted, cpu.interrupts_enabled) == (
        0x200,
        0xFFFF,
        20,
        0,
        0,
    )
    board.slots.poke(0xFFFF, b"\x34")
    refresh = cpu["r"]
    cpu.leave_routine()
    assert (cpu.pc, cpu.sp, cpu.time, cpu["r"]) == (0x0034, 1, 31, refresh + 1)
    board.slots.poke(0xC000, b"\x34\x12")
    cpu["sp"] = 0xC000
    cpu.leave_routine()
    assert cpu.pc == 0x1234


@pytest.mark.parametrize(("until", "time"), [(5, 5), (6, 10), (10, 10), (11, 15), (4001, 4005)])
def test_a_halt_passes_in_steps_of_five_cycles(until, time):
    cpu = bare("halt").cpu
    cpu.run(until)
    assert (cpu.time, cpu["r"], cpu.waited) == (time, time // 5 % 128, time - 5)


def test_a_run_ends_at_the_first_instruction_from_its_cycle_on():
    for until in [*range(1, 30), *range(620, 660), *range(1280, 1330)]:
        cpu = bare().cpu
        assert cpu.run(until) is False
        assert cpu.time == -(-until // 5) * 5


@pytest.mark.parametrize(("text", "time"), [("ld ix,0", 16), ("ds 99,0xDD", 15)])
def test_a_run_does_not_end_after_a_prefix_unless_there_is_no_end_of_them(text, time):
    cpu = bare(text).cpu
    cpu.run(1)
    assert cpu.time == time


@pytest.mark.parametrize(("cycles", "ticks"), [(0, 1), (10, 8), (99, 79), (10_000, SLICE)])
def test_a_slice_is_limited_to_the_ticks_that_surely_fit(cycles, ticks):
    cpu = bare().cpu
    cpu.limit_slice(cycles)
    assert cpu.core.ticks_left[0] == ticks


def test_a_port_is_reached_one_cycle_into_its_io_cycle():
    board, times = bare("nop | out (0x10),a | in a,(0x10) | halt"), []
    board.watch.port_write(0x10, lambda value: times.append(board.now()))
    board.watch.port_read(0x10, lambda value: times.append(board.now()))
    board.cpu.run(100)
    assert (times, board.cpu["a"]) == ([5 + 9, 17 + 9], 0xFF)


@pytest.mark.parametrize("is_listening", [True, False])
def test_the_interrupt_comes_at_the_end_of_the_frame_and_takes_13_cycles(is_listening):
    board, times = bare(f"im 1 | {VDP_INTERRUPT_ON} | ei | halt"), []
    board.cpu.listening = is_listening
    board.cpu.on_interrupt.subscribe(lambda: times.append(board.now()))
    board.watch.execute(lambda address: times.append(board.now())).add("bios", 0x38)
    board.cpu.run(FRAME + 100)
    assert times == ([FRAME + 4, FRAME + 4 + 13] if is_listening else [])


def test_a_breakpoint_stops_once_and_the_next_run_passes_it():
    board, hits = bare("loop: | nop | jr loop"), []
    board.watch.execute(lambda address: hits.append(board.now()) or True).add("bios", START)
    assert [board.cpu.run(5000) for _ in range(3)] == [True] * 3
    board.cpu.enter_routine(START, 0xF000)
    board.cpu.run(5000)
    board.cpu.rewind(board.cpu.snapshot(), 36)
    board.cpu.run(5000)
    assert hits == [0, 18, 36, 36, 36]


def test_a_breakpoint_may_send_the_cpu_elsewhere():
    board = bare("inc a | inc b | halt")
    board.cpu["af"] = board.cpu["bc"] = 0
    board.watch.execute(lambda _: board.cpu.__setitem__("pc", START + 1)).add("bios", START)
    board.cpu.run(2000)
    assert (board.cpu["a"], board.cpu["b"]) == (0, 1)


def test_a_breakpoint_that_takes_time_ends_its_turn():
    board, seen = bare("nop | halt"), []
    board.watch.execute(lambda _: seen.append(board.now()) or board.cpu.skip(7, 0)).add(
        "bios", START
    )
    board.cpu.run(10)
    assert (seen, board.cpu.pc) == ([0, 7], START)


def test_a_run_to_a_frame_ends_with_it_and_keeps_count_of_its_events():
    board = bare("jr $")
    board.traps.skip_waits.hold_off()
    board.cpu.run(frame=1)
    assert (board.cpu.time, board.cpu["r"]) == (-(-FRAME // 13) * 13, -(-FRAME // 13) % 128)
    assert board.cpu.disturbances == 2
    board.cpu.take_interrupt()
    assert board.cpu.disturbances == 3


@pytest.mark.parametrize(
    ("text", "is_spoilt"),
    [("ld a,i", True), ("ld a,r", True), ("ld a,i | nop", False), ("ld a,i | ld d,a", False),
     ("ld a,i | jr $+4 | ld a,i", False)],
)  # fmt: skip
def test_an_interrupt_spoils_the_parity_flag_only_straight_after_ld_a_i(text, is_spoilt):
    board = bare(f"ei | nop | {text} | halt")
    board.watch.execute(lambda _: board.cpu.halted or board.slots.peek(board.cpu.pc) == 0x76).add(
        "bios", START, 20
    )
    board.cpu.run(1000)
    board.cpu.take_interrupt()
    assert board.cpu.registers.flags.parity != is_spoilt


@pytest.mark.parametrize(("offset", "most"), [(38, 1), (39, 1), (40, 1), (41, 1), (42, 2), (43, 2)])
def test_the_core_is_given_only_interrupt_states_that_it_knows(offset, most):
    cpu = bare().cpu
    registers = bytearray(cpu.save()["registers"])
    registers[offset] = most
    cpu.load({"registers": bytes(registers), "time": 0})
    registers[offset] = most + 1
    with pytest.raises(ValueError, match="the interrupt state is not a Z80's"):
        cpu.load({"registers": bytes(registers), "time": 0})


def test_a_core_lets_go_of_its_callbacks():
    callbacks = [lambda *arguments: 0 for _ in range(4)]
    core = Core()
    core.connect_ports(*callbacks[:2])
    core.connect_memory(*callbacks[2:])
    del core
    assert [weakref.getweakrefcount(callback) for callback in callbacks] == [0] * 4
