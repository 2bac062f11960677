"""Which bytes of the work area are the BIOS's own."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.flow.halts import DeadHalts
from msxbench.analysis.checks.memory.work_area import WorkAreaWrites
from tests.analysis.checks import running
from tests.analysis.checks.running import checker_of, holds
from tests.analysis.mistakes import IDLE, VARIABLES
from tests.sources import cartridge, lines

CHECKS = [WorkAreaWrites]


def found(text, model="msx1", frames=8, **options):
    machine = Machine(cartridge(lines(f"{text} | {IDLE} | {VARIABLES}")), model=model)
    with checker_of(CHECKS, machine, stop=lambda finding: finding.is_fatal, **options) as attached:
        machine.advance(frames, picture=False)
    return attached.findings


@pytest.mark.parametrize(
    ("address", "count"),
    [
        *((address, 0) for address in (0xF37F, 0xF39A, 0xF3FB, 0xF41F, 0xF661, 0xFCC5, 0xFD09)),
        *((address, 1) for address in (0xF380, 0xF399, 0xF3FC, 0xF41E, 0xF662, 0xFCC4, 0xFD08)),
    ],
)
def test_the_edges_of_the_work_area(address, count):
    assert len(found(f"ld hl,{address} | ld a,(hl) | ld (hl),a", frames=4)) == count


def lost(text, **options):
    findings = running.found(CHECKS, text, **options)
    return [(finding.message[13:17], finding.count) for finding in findings]


def test_only_the_programs_own_stores_count_while_it_uses_the_bios():
    holds(lost, {
        "ld (0xF380),a": [("F380", 1)], "im 2 | di | ld (0xF380),a | jr $": [],
        "di | ld sp,0xF702 | push hl | jr $": [],
        "di | ld sp,0xF703 | ld (0xF700),a | jr $": [("F700", 1)],
        "di | ld sp,0xF700 | ld (0xF700),a | jr $": [("F700", 1)],
        "di | ld a,0xF7 | out (0xA8),a | ld (0xF700),a | jr $": [],
        "ld hl,0 | ld de,0xF700 | ld bc,2 | call 0x59": [],
        "ld (0xF700),a | ld (0xF704),a | ld (0xF700),a": [("F700", 3)],
        "ld (0xF700),a | ld (0xF705),a": [("F700", 1), ("F705", 1)],
        "ld (0xF700),a | ld (0xF701),a | ld (0xF701),a": [("F700", 2), ("F701", 1)],
    })  # fmt: skip
    assert lost("ld (0xF700),a | ld (0xF780),a", bare=True) == [("F700", 2)]
    far = "ld (0xF700),a | jp far | org 0x4100 | far: | ld (0xF701),a"
    assert lost(far, bare=True) == [("F700", 1), ("F701", 1)]


def test_variables_that_reach_into_it_are_watched_to_their_end():
    def count(size, address):
        blocks = f"ram 0xF37E | ds {size} | endram | ram 0xF380 | ds 0x20 | ds 7 | endram"
        return len(lost(f"ld ({address}),a || {blocks}"))

    holds(count, {(2, 0xF39A): 1, (2, 0xF3A6): 1, (2, 0xF3A7): 0, (1, 0xF39A): 0})


def test_a_sweep_of_16_bytes_is_blamed_for_what_follows():
    def names(size):
        fill = f"ld hl,0xF700 | ld b,{size} | again: | ld (hl),a | inc hl | djnz again | di | halt"
        return [one.name for one in running.found([WorkAreaWrites, DeadHalts], fill)]

    holds(names, {15: ["stack-overflow", "di-halt"], 16: ["stack-overflow"]})
