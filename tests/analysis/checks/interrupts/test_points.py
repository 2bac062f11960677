"""At which instructions an interrupt is tried, and which instruction of the handler is blamed."""

from types import SimpleNamespace
from unittest.mock import Mock, patch

import numpy as np

from msxbench.analysis.checks.interrupts import clobbers, hooks, paging, settings
from msxbench.analysis.checks.interrupts.sample import Sample
from msxbench.analysis.checks.interrupts.trace import Interruption, Visit
from msxbench.analysis.checks.interrupts.twin import FRAME
from tests.analysis.checks.interrupts.cases import register
from tests.analysis.checks.interrupts.sampling import OWN, at_go, lines_of, own_sample, twin_of
from tests.analysis.checks.running import holds

SLOTS = "ld c,0xA8 | ld de,0xE4F4"  # `out (c),d` empties page 2, and `out (c),e` puts RAM back


def test_a_register_is_changed_by_the_instruction_that_last_had_its_old_value():
    trace = own_sample("exx | ld e,5 | exx | ld e,7 | nop", "nop", "ld e,1 | exx | ld e,2").trace
    entry = Interruption(0, 0, trace.snapshot(0), ())

    def changer(part, start, stop):
        return clobbers._changer(trace, Visit(entry, start, stop, True), part)

    holds(changer, {("e'", 0, 3): 1, ("e", 0, 5): 3, ("e", 4, 5): 4, ("e", 4, 4): None})


def test_a_busy_program_is_tried_at_no_more_than_twelve_points():
    def points(count):
        sample, asked = Mock(), []
        sample.trace.first_at_each_site.return_value = list(range(count))
        sample.is_exposed = asked.append
        clobbers._need_elsewhere(sample, {})
        return asked

    holds(points, {11: list(range(11)), 12: [0, 2, 4, 6, 8, 10], 23: list(range(0, 23, 2))})


def test_a_hook_is_whole_after_the_last_piece_within_twelve_instructions():
    def points(between):
        main = f"ld (0xFD9F),a | ld (0xFDA0),a | {'nop | ' * between} ld (0xFDA1),a"
        asked = []
        with patch.object(hooks, "_comes_back", lambda sample, point: asked.append(point)):
            list(hooks.hook_races(own_sample(main, "nop")))
        return asked[:2]

    holds(points, {11: [1, 14], 12: [1, 2]})


def test_a_hook_that_is_finished_as_the_look_ends_is_tried_at_its_last_instruction():
    sample = Mock(**{"trace.length": 50})
    hooks._comes_back(sample, 60)
    sample.go_to.assert_called_once_with(49)


def test_a_window_is_changed_by_the_last_switch_inside_the_handler():
    trace = own_sample("di | nop | out (c),d | out (c),e | nop", "nop", SLOTS).trace

    def pager(start, stop):
        return paging._last_pager(trace, Visit(None, start, stop, True), 4)

    holds(pager, {(0, 4): 3, (0, 3): 2, (3, 3): 3, (1, 2): 1})


def test_a_handler_that_never_returns_clobbers_no_slot():
    sample = own_sample("halt | ld a,(0x8000)", "out (c),d", SLOTS)
    [visit] = sample.trace.visits
    assert paging._clobber(sample, sample.trace, visit, visit.stop)
    assert not paging._clobber(sample, sample.trace, visit._replace(returns=False), visit.stop)


def test_a_switch_is_tried_at_the_next_open_point_and_at_one_just_before_it():
    def tried(main):
        asked = Mock(return_value=[])
        with patch.object(paging, "_try_after_paging", asked):
            list(paging.paging_mistakes(own_sample(main, "nop", SLOTS)))
        return [call.args[1:] for call in asked.call_args_list]

    holds(tried, {
        "nop | nop | out (c),d | out (c),e": [(2, 3), (2, 2), (3, 4), (3, 3)],
        "nop | di | out (c),d | ei": [(2, 5), (2, 1)], "nop | di | nop | out (c),d | ei": [(3, 6)],
    })  # fmt: skip


def test_a_handler_that_leaves_the_bank_from_before_or_after_the_switch_races_with_it():
    def is_race(left):
        """Each instruction has a layout of its own, which goes by its index. The switch is 5."""
        sample, tried = Mock(), Mock(visits=[Mock()], layout=lambda index: left)
        sample.trace.layout, sample.twin.record.return_value = lambda index: index, tried
        with patch.multiple(paging, entry_of=Mock(), _clobber=Mock(), _reads_shared=Mock()):
            return list(paging._try_after_paging(sample, 5, 6)) == [sample.race.return_value]

    holds(is_race, {4: False, 5: True, 6: True, 7: False})


def test_only_after_a_switch_can_the_handler_miss_its_bank():
    sample = own_sample("nop | out (c),d | nop", "nop", SLOTS)
    for point, count in (1, 0), (2, 1):
        with patch.object(paging, "_missed", return_value=None) as missed:
            assert list(paging._try_after_paging(sample, 1, point)) == []
        assert missed.call_count == count


def test_the_variable_of_a_bank_may_be_at_any_address():
    def is_shared(main):
        sample = own_sample(main, "ld a,(0)")
        return paging._reads_shared(sample, sample.trace, 0)

    holds(is_shared, {"nop | ld (0),a": True, "ld (0),a | nop": False, "nop | ld (1),a": False})


def test_a_borrowed_stack_ends_at_the_next_load_of_sp_and_harms_the_24_bytes_below_it():
    def blamed(depth):
        main = "ld sp,buffer+4 | nop | ld sp,0xE000 | ld sp,0xD000"
        sample = own_sample(main, "nop", "ld sp,0xE000")
        twin = sample.twin
        twin.deliver = lambda: twin.board.slots.poke(twin.cpu.sp - depth, b"\x5a")
        return lines_of(paging.stack_races, sample)

    holds(blamed, {0: [], 1: ["ld sp,buffer+4"], 24: ["ld sp,buffer+4"], 25: []})


def test_code_after_a_wait_is_exposed_in_the_wait_or_half_a_frame_before_a_late_interrupt():
    def is_exposed(index, waits, was_waiting=True, is_in_wait=False, first=100):
        """Each instruction takes a cycle. `waits` tells which interrupts end a wait."""
        visits = [Visit(None, start, start + 10, True) for start in (first, 50_000)]
        trace = SimpleNamespace(pc=range(99_999), cycle=range(99_999), visits=visits)
        sample = Sample.__new__(Sample)
        sample.trace, sample.waits, sample._was_waiting = trace, waits, was_waiting
        sample.known = SimpleNamespace(waits=[index] * is_in_wait)
        return sample.is_exposed(index)

    both, first, second, half = (1, 1), (1, 0), (0, 1), 50_000 - FRAME // 2
    holds(is_exposed, {
        (99, both): False, (99, both, False): True, (99, second): True, (100, second): True,
        (100, both, False): False, (60_000, second): False, (60_000, first): True,
        (half, first): False, (half + 1, first): True, (half + 1, both): False,
        (0, both, True, True): True, (109, both, True, True): False, (110, both, True, True): True,
        (20, second, True, False, 0): False, (20, both, False, False, 0): True,
    })  # fmt: skip


def test_the_users_line_is_the_last_call_on_the_same_side_within_400_instructions():
    def line(index, *users):
        """Instruction 450 is the handler's, and 460 is deeper in the stack than the others."""
        each = np.arange(600)
        sample = Sample.__new__(Sample)
        sample.places = SimpleNamespace(is_users=users.__contains__)
        sample.trace = SimpleNamespace(
            where=int, first_at_each_site=list, is_main=each != 450, sp=np.where(each == 460, 8, 9)
        )
        return sample.users_line(index)

    holds(line, {
        (500, 100): 100, (500, 99): 500, (5, 0): 0, (500, 200, 300): 300, (500, 300, 500): 500,
        (500, 450): 500, (500, 460): 500,
    })  # fmt: skip


def test_a_setting_may_be_chosen_by_the_first_instruction_and_used_by_the_second():
    sample = own_sample("out (0xA0),a | out (0xA1),a", "xor a | out (0xA0),a", "ld a,8")
    assert lines_of(settings.setting_races, sample) == ["out (0xA1),a"]


def test_a_handler_that_does_not_return_moves_no_setting():
    sample = Mock(**{"twin.deliver.return_value": False})
    assert not settings._is_moved(sample, Mock(), 0)


def test_a_status_register_is_tried_up_to_the_next_choice_with_three_interrupts():
    main = f"di | {register(15, 2)} | ei | nop | di | {register(15, 0)} | {register(15, 0)}"
    sample = own_sample(main, "nop", model="msx2")
    sample.twin.deliver = Mock(wraps=sample.twin.deliver)
    assert len(list(settings.status_races(sample))) == 1
    assert sample.twin.deliver.call_count == 3


def test_ram_at_address_0_can_be_the_handlers_and_be_waited_for():
    main = "again: | ld a,(0) | inc e | jr again"
    sample = own_sample(main, "ld (0),a", "ld a,0xF7 | out (0xA8),a")
    assert (np.flatnonzero(sample.known.writes).tolist(), len(sample.waits[0])) == ([0], 3)


def test_a_handler_that_calls_the_interrupted_code_is_not_back_yet():
    sample = own_sample("halt | shared: | ret", "call shared")
    assert [visit.stop - visit.start for visit in sample.trace.visits] == [10]


def test_a_handler_that_restarts_the_machine_is_given_up_at_once():
    twin = twin_of(at_go("nop", "jp 0", start=OWN))
    assert (twin.deliver(), twin.cpu.pc) == (False, 0)
