"""Python in the place of a routine or a port."""

import pytest

from msxbench.errors import UsageError
from tests.sources import lines, machine

SOURCE = lines("""
    ei | loop: | halt | call twice | ld (seen),a | jr loop
    twice: | call roll | add a,a | ret
    roll: | ld a,1 | ret
    echo: | in a,(10h) | out (98h),a | ret
    ram | seen: | ds 1 | spare: | ds 1 | endram
""")
both_ways = pytest.mark.parametrize("contracts", [False, True])


@both_ways
def test_a_replaced_routine_is_replaced_in_calls_runs_and_sweeps(contracts):
    m = machine(SOURCE, contracts=contracts)
    m.replace("roll", lambda b, carry: {"a": b + carry})
    assert m.call("twice", b=20, carry=True).a == 42
    assert m.call("roll", b=5, carry=False).a == 5
    assert m.routine("twice").sweep(b=range(3), carry=0).a.tolist() == [0, 2, 4]
    m.replace("roll", lambda: {"a": 8})
    m.run_frames(10)
    assert m.memory["seen"] == 16


def test_it_ends_with_its_block_but_not_for_a_routine_made_there():
    m = machine(SOURCE)
    with m.replace("roll", lambda: {"a": 3}):
        twice = m.routine("twice")
    assert (m.call("twice").a, m.routine("twice")().a, twice().a) == (2, 2, 6)


@both_ways
def test_what_it_writes_to_memory_does_not_outlast_a_pure_call(contracts):
    def count(memory):
        memory["spare"] += 1

    m = machine(SOURCE, contracts=contracts)
    m.memory["spare"] = 0
    m.replace("roll", count)
    twice = m.routine("twice")
    assert [twice().memory["spare"] for _ in range(3)] == [1, 1, 1]


@both_ways
def test_a_replaced_port_hides_the_chip(contracts):
    m, written, answers = machine(SOURCE, contracts=contracts), [], iter([7, -1, 9])
    m.system.start()
    vram = bytes(m.vram)
    m.replace_port(0x10, read=lambda: next(answers))
    m.replace_port(0x98, write=written.append)
    assert (m.call("echo").a, m.call("echo").a, m.routine("echo")().a) == (7, 255, 9)
    assert written == [7, 255, 9]
    assert bytes(m.vram) == vram


def test_the_functions_own_error_reaches_the_test():
    m = machine(SOURCE)
    m.replace_port(0x10, read=lambda: 1 // 0)
    with pytest.raises(ZeroDivisionError):
        m.call("echo")


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda m: m.replace("rol", print), "did you mean 'roll'"),
        (lambda m: m.replace("roll", 5), "with a function"),
        (lambda m: m.replace("roll", lambda cpu: None), "name each parameter"),
        (lambda m: m.replace("roll", lambda: 5) and m.call("twice"), "should return registers"),
        (lambda m: m.replace("roll", lambda: {"a": 256}) and m.call("twice"), "does not fit"),
        (lambda m: m.replace_port(256, read=int), "ports go from"),
        (lambda m: m.replace_port(16), "give read="),
        (lambda m: m.replace_port(16, lambda: None) and m.call("echo"), "whole number"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(UsageError, match=message):
        misuse(machine(SOURCE))


def test_the_bios_starts_up_without_them():
    m, written = machine(SOURCE), []
    m.replace_port(0x98, write=written.append)
    m.replace_port(0xA8, read=lambda: 0)
    m.replace("change_screen", lambda: written.append("screen"))
    m.call("echo")
    assert written == [0xFF]
