"""Hooks that are written in pieces, and the instructions at which it pays to look ahead."""

from msxbench.analysis.checks.interrupts.hooks import hook_races
from msxbench.analysis.checks.interrupts.sample import Knowledge
from msxbench.analysis.checks.interrupts.settings import SETTINGS
from msxbench.analysis.checks.interrupts.triggers import suspect_bytes
from tests.analysis.checks.interrupts.sampling import (
    lines_of,
    sample_of,
    told,
)
from tests.analysis.checks.running import holds


def test_triggers_are_instructions_that_may_use_what_the_handler_uses():
    known = Knowledge()
    known.reads[0xC000] = known.writes[0xC102] = True
    known.choosers[SETTINGS[1].name] = None  # the PSG

    def marked(code, is_bios=False):
        return [
            at for at, byte in enumerate(suspect_bytes(bytes.fromhex(code), known, is_bios)) if byte
        ]

    holds(marked, {
        "00 3a00c0 3202c1 3a01c0": [1, 4], "00 ed5b00c0 dd2102c1": [1, 2, 5, 6], "c300c0": [],
        "d3a0 0ea0 01a000 d399 3ea0": [0, 2, 4], "00 31 f9": [1, 2], "00 3e8fd399 3e8fd398": [1],
        "3299fd00 329afd00 32a3fd00 32a4fd": [4, 8], ("d3a0 3a00c0 f9", True): [0],
    })  # fmt: skip


def test_a_hook_must_not_be_written_in_pieces_with_interrupts_on():
    def hook(first, between="", last="ld (0xFDA0),hl", off="nop"):
        main = f"{off} | ld a,0xC3 | ld hl,tick | {first} | {between} | {last} | ei | halt"
        return sample_of(main, start="ld hl,0x3456 | ld (0xFDA0),hl | ld (0xFD9B),hl | ei")

    def blamed(*parts):
        return [(line, message[:6]) for line, message, *_ in told(hook_races, hook(*parts))]

    opcode, timi = "ld (0xFD9F),a", [("ld (0xFDA0),hl", "H.TIMI")]
    holds(blamed, {
        opcode: timi, (opcode, "nop | " * 11): timi, (opcode, "nop | " * 12): [],
        (opcode, "", "ld (0xFDA0),hl", "di"): [], ("ld (0xFDA0),hl", "", opcode): [],
        ("ld (0xFD9A),a", "", "ld (0xFD9B),hl"): [("ld (0xFD9B),hl", "H.KEYI")],
        (opcode, "", "ld (0xFDA3),a"): [],  # it crashes anyway
        (opcode, "ld a,l | ld (0xFDA0),a | ld a,h", "ld (0xFDA1),a"): [("ld (0xFDA0),a", "H.TIMI")],
        (opcode, "ld (0xFDA4),a | ld (0xFD99),a"): timi,
    })  # fmt: skip
    sample = hook(opcode)
    assert lines_of(hook_races, sample) and not lines_of(hook_races, sample)


def test_a_hook_is_tried_whole_even_if_interrupts_are_off_by_then():
    main = "nop | " * 20 + "ld a,0xC3 | ld hl,tick | ld (0xFD9F),a | di | ld (0xFDA0),hl | jr $"
    sample = sample_of(main, start="ld hl,0x3456 | ld (0xFDA0),hl | ei")
    assert lines_of(hook_races, sample) == ["ld (0xFDA0),hl"]
