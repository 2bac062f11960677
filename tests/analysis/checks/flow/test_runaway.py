"""What counts as code, and how a runaway is traced back."""

from functools import partial

import pytest

from msxbench import Machine
from msxbench.analysis.checks import NAMES, check
from msxbench.analysis.checks.flow.runaway import Runaways
from msxbench.errors import MsxbenchError
from tests.analysis.checks.running import (
    checker_of,
    found,
    holds,
    line_of,
    machine_for,
    program_messages,
    without_files,
)
from tests.analysis.mistakes import IDLE
from tests.sources import build, cartridge, lines

CHECKS = [Runaways]


messages = partial(program_messages, CHECKS)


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


def said(text, **options):
    return [one.message[17:] for one in found([Runaways], text, **options)]


def test_a_message_says_what_is_there():
    holds(said, {
        "ld a,0xE4 | out (0xA8),a | jp 0x9FFF":
            ["into 9FFFh, where there is no memory in the chosen slot"],
        "jp gap || org 0x4100 | gap: | org 0x4101 | nop": ["into padding at 4100h"],
        "jp data+1 || data: | db 1 | db 2": ["into data, at data+1 (4018h)"],
        "jp data+1 || data: | db 1 | dw 2 | jr idle": [],
        "jp data || data: | db 0xC3 | dw idle": [],
        "jp data || data: | db 0xCD | dw idle": ["into data, at data (4017h)"],
    })  # fmt: skip


def test_with_no_source_padding_is_8_bytes_of_ffh_or_128_zeros():
    def count(size, byte):
        return len(said(f"jp pad || pad: | ds {size},{byte} | jr $", bare=True))

    holds(count, {(7, 255): 0, (8, 255): 1, (127, 0): 0, (128, 0): 1})


def test_an_imported_file_is_code_if_it_is_jumped_to(tmp_path):
    (tmp_path / "part.bin").write_bytes(b"\0" * 9 + b"\x18\xfe")

    def count(way):
        return len(said(f'{way} | part: | incbin "{tmp_path}/part.bin"'))

    holds(count, {"jp part": 0, "call part+1": 0, "nop": 1, "ld hl,part | push hl | ret": 1})


def test_the_source_may_show_which_instruction_led_there():
    def origin(text):
        [finding] = found([Runaways], f"{text} || nop | ret | data: | db 1,2 | more: | ret")
        return without_files(finding.stack)[1:2]

    holds(origin, {
        "nop | jp data": ["reached from start+1"], "nop | jr data": ["reached from start+1"],
        "jp data | jp data": [], "ld hl,data | jp (hl) | jp data": [],
        "jp data | call data | jp more": ["reached from start"],
        "nop | inc a | own: | db 1,2": ["reached from start+1"],
    })  # fmt: skip


def test_check_plays_it_again_to_name_a_jump_that_the_source_does_not_show():
    def traced(text):
        machine = machine_for(f"{text} || ret | data: | db 1,2")
        [finding] = check(machine, 4, NAMES.keys() - {"runaway"}, machines=()).findings
        return line_of(finding), without_files(finding.stack)[1:]

    holds(traced, {
        "ld hl,data | jp (hl)": ("db 1,2", ["reached from start+3"]),
        "ld hl,0x7000 | jp (hl)": ("jp (hl)", ["reached from start+3"]),
        "call 0xD000": ("call 0xD000", ["called from start"]),
        "jp data": ("db 1,2", ["reached from start"]),
    })  # fmt: skip


def test_a_refusal_of_the_machine_is_a_runaway_unless_a_call_asked_for_it():
    def explained(text):
        machine = machine_for(text)
        with checker_of([Runaways], machine) as checker, pytest.raises(MsxbenchError) as raised:
            try:
                machine.advance(3, picture=False)
            finally:
                is_explained = checker.explains(raised)
        return is_explained and checker.findings[0].message

    holds(explained, {
        "jp 0x3456": "the program runs to 3456h, where the BIOS has no code", "call 0x3456": False,
        "jp 0x3456 ; check: ignore": False,
        "jp 0x01FF": False, "call 0x159": False,
    })  # fmt: skip


def test_only_the_end_of_the_rom_and_the_bioses_padding_are_refusals():
    machine = Machine(b"AB\x10\x40" + bytes(12) + b"\x18\xfe\x3c\x3c")
    machine.advance(3, picture=False)

    def said(pc):
        machine.board.cpu["pc"] = pc
        with checker_of([Runaways], machine) as checker:
            return checker.explains(MsxbenchError("")) and checker.last.message[17:]

    holds(
        said,
        {0x4014: "to 4014h, past the end of its ROM", 0x4013: False, 0xC000: False, 0x0300: False},
    )


def test_an_instruction_that_falls_into_the_next_bank_is_the_origin():
    [finding] = found([Runaways], "jp last || org 0x5FFF | last: | nop | db 1,2")
    assert without_files(finding.stack)[1] == "reached from last"


def test_variables_are_not_watched_in_a_cartridge_and_code_in_disguise_is_left_alone():
    machine = machine_for("jp part | db 9 | part: | db 0x3E,1 || ram | ds 0x40 | endram")
    with checker_of([Runaways], machine) as checker:
        machine.advance(3, picture=False)
        bank, [runaways] = machine.board.slots.windows[2], checker.checks
        assert [at for at in range(0x10, 0x1A) if runaways._watch.looks_at(bank, at)] == [0x13]
