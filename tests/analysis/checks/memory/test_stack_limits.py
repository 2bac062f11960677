"""The stack check at the ends of memory, and at its own limits."""

from unittest.mock import Mock, call

from msxbench.analysis.checks.memory.stack import StackGrowth
from tests.analysis.checks.memory.test_upkeep import attached
from tests.analysis.checks.running import holds


def test_a_stack_that_starts_at_0_has_its_top_at_the_end_of_memory():
    def lowest(event, sp):
        stacks = attached(StackGrowth, "im 2 | ei | here: | nop", until="here")
        stacks._lowest, stacks._cpu["sp"], stacks._grow = {0x10000: 0x10000}, sp, Mock()
        if event == "frame":
            stacks.end_of_frame()
        else:
            stacks._write(event, 0)
        grown = [(*one.args[:2], one.kwargs["pushed"]) for one in stacks._grow.mock_calls]
        return list(stacks._lowest), grown

    top = 0x10000
    holds(lowest, {
        ("frame", 0): ([top], []), ("frame", 0xFFF0): ([top], [(top, 0xFFF0, False)]),
        (0xFFFE, 0): ([top], [(top, 0xFFFE, True)]), (0xFFFD, 0): ([top], []),
        (0xFFF8, 0xFFF8): ([top], []),
    })  # fmt: skip


def test_a_stack_is_in_ram_if_the_byte_below_its_top_is():
    def is_in_ram(top):
        check = attached(StackGrowth, f"ld sp,{top} | here: | nop", until="here")
        return check._last_load is None

    holds(is_in_ram, {0: True, 1: False, 0x8000: False, 0x8001: True})


def test_growing_judges_only_the_new_bytes_and_an_overflow_goes_on_doing_damage():
    stacks = attached(StackGrowth)
    stacks._lowest, stacks._judge = {0xD000: 0xCFFE}, Mock(return_value="")
    stacks._add, stacks.findings = Mock(), Mock()
    stacks._grow(0xD000, 0xCFFC, None, True)
    assert [one.args[1] for one in stacks._judge.mock_calls] == [0xCFFD, 0xCFFC]
    assert [one.args[1] for one in stacks._add.mock_calls] == [0xCFF4, 0xCFF5]
    stacks._judge.return_value = "overflow"
    for low in 0xCFFA, 0xCFF8:
        stacks._grow(0xD000, low, None, True)
    assert stacks.findings.does_damage.mock_calls == [call(stacks.findings.add())] * 2


def test_each_lost_push_does_damage():
    stacks = attached(StackGrowth)
    stacks.left_ram(0x7000)
    stacks.board.vdp.frame += 2
    stacks.left_ram(0x7000)
    stacks.board.vdp.frame += 2
    assert stacks.findings.damage.count == 2


def test_at_most_256_bytes_are_suspects_and_a_state_has_none():
    stacks = attached(StackGrowth)
    stacks._was_assigned = lambda address, top: True
    for address in range(0xD000, 0xD101):
        stacks._judge(0xE000, address, None, True)
    assert list(stacks._suspects) == [*range(0xD000, 0xD100)]
    assert not stacks._as_variable(0xD000)  # by no instruction, so by an interrupt
    stacks._alibis[0xD001] = 500
    assert not stacks._as_variable(0xD001) and 0xD001 not in stacks._suspects
    stacks.load(None)
    assert stacks._suspects == {}


def test_a_byte_of_another_stack_or_of_a_cleared_block_is_no_variable():
    stacks = attached(StackGrowth)
    stacks.machine.memory[0xD000:0xD020] = bytes(range(16)) + bytes(15) + b"\1"
    stacks._lowest = {0xD008: 0xD004}
    holds(lambda address: stacks._was_assigned(address, 0xE000), {
        0xD003: True, 0xD004: False, 0xD007: False, 0xD008: True,
        0xD016: True, 0xD017: False, 0xD01E: False, 0xD01F: True,
    })  # fmt: skip
