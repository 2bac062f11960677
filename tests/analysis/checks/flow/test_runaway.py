"""What counts as code, and how a runaway is traced back."""

import pytest

from msxbench import Machine
from msxbench.analysis.checks.flow.runaway import Runaways
from tests.analysis.checks.running import checker_of
from tests.analysis.mistakes import IDLE
from tests.sources import build, cartridge, lines

CHECKS = [Runaways]


def messages(program, frames=3):
    machine = Machine(program)
    with checker_of(CHECKS, machine, stop=lambda finding: finding.is_fatal) as checker:
        machine.advance(frames, picture=False)
    return [finding.message for finding in checker.findings]


DISGUISES = {
    "nop | db 0,0,0,0,0,0,0,0": None,
    "nop | db 0,0,0,0,0,0,0,0,0": "data, at start+1 (4011h)",
    "nop | db 0,0,0,0 | db 0,0,0,0": None,
    "nop | db 0,0,0,0,0,0,0,0 | db 0": "data, at start+1 (4011h)",
    "nop | skip: | db 0x3E | nop": None,
    "nop | skip: | db 0x3C | nop": "data, at skip (4011h)",
    "jp skip+1 | skip: | db 0x3E,0": "data, at skip+1 (4014h)",
}


@pytest.mark.parametrize(("text", "place"), DISGUISES.items())
def test_a_few_bytes_of_data_may_be_instructions(text, place):
    found = messages(cartridge(lines(f"{text} | {IDLE}")))
    assert found == ([f"the program runs into {place}"] if place else [])


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ("ld (slot+1),a", []),
        ("ld (slot),a", ["the program runs into data, at slot+1 (C011h)"]),
    ],
)
def test_a_program_in_ram_may_put_code_over_its_data(patch, expected):
    text = (
        f"org 0xC000-7 | db 0xFE | dw start,last,start | start: | ld a,0xC9 | {patch} | "
        f"call slot+1 | {IDLE} | ds 4 | slot: | db 1,2,3 | last: | db 4"
    )
    assert messages(build(lines(text)), frames=8) == expected
