"""Which loops only wait."""

import pytest

from msxbench.hardware.cpu.waiting import Rehearsal, is_work
from msxbench.isa import decode
from tests.hardware.bare import START, bare
from tests.sources import lines, machine


def loop_of(body):
    m = machine(lines(f"di | ld hl,0xC000 | xor a | ld (hl),a | loop: | {body} | jr loop"))
    m.run_until("loop")
    before = m.board.save()
    iteration = Rehearsal(m.board.cpu).waiting_loop()
    assert m.board.save() == before
    return iteration


@pytest.mark.parametrize(
    ("body", "instructions", "cycles", "ports", "has_interrupts"),
    [
        ("nop", 2, 5 + 13, set(), False),
        ("ei | cp (hl) | di", 4, 5 + 8 + 5 + 13, set(), True),
        ("push ix | pop ix", 3, 17 + 16 + 13, set(), False),
        ("in a,(0x99) | rlca | ret c", 4, 12 + 5 + 6 + 13, {(0x99, None)}, False),
        ("ld a,8 | out (0xAA),a | in a,(0xA9)", 4, 45, {(0xAA, 8), (0xA9, None)}, False),
    ],
)
def test_a_loop_that_changes_nothing_waits(body, instructions, cycles, ports, has_interrupts):
    found = loop_of(body)
    assert (len(found.addresses), found.cycles) == (instructions, cycles)
    assert (set(found.accesses), found.has_interrupts) == (ports, has_interrupts)


@pytest.mark.parametrize(
    "body",
    [
        *("inc de", "inc (hl) | xor a", "out (0x98),a", "in a,(0x98)", "halt"),
        "ld b,20 | first: | djnz first | jr $",  # it has not come to the wait yet
    ],
)
def test_other_loops_do_not(body):
    assert loop_of(body) is None


@pytest.mark.parametrize(
    ("code", "works"),
    [
        *((code, True) for code in ("77", "3200c0", "d398", "d3a1", "ed79", "edb3", "db98")),
        *((code, False) for code in ("7e", "e5", "cd0040", "d399", "d3a0", "d3aa", "db99", "3c")),
    ],
)
def test_work_is_writing_to_memory_or_a_chip_and_reading_vram(code, works):
    assert is_work(decode(bytes.fromhex(code))) == works


def test_a_rehearsal_forgets_the_ports_that_the_last_one_used():
    board = bare("loop: | out (0x98),a | jr loop | waits: | jr waits")
    rehearsal = Rehearsal(board.cpu)
    assert rehearsal.waiting_loop() is None
    board.cpu["pc"] = START + 4
    assert rehearsal.waiting_loop().addresses == (START + 4,)
