"""How soon after one access to VRAM the next may come."""

import pytest

from msxbench.analysis.checks import Checker
from msxbench.analysis.checks.chips.vram_timing import VramTiming
from tests.analysis.checks.running import burning_machine, findings_of, holds, line_of
from tests.analysis.mistakes import AT_VRAM

CHECKS = [VramTiming]


# With the MSX's wait state, `out (n),a` takes 12 cycles, `out (c),a` 14, `nop` 5 and `inc hl` 7.
OUT = "out (0x98),a"


IN_PICTURE = f"ei | halt | {AT_VRAM} | ld bc,1000 | call burn | ld c,0x98"


PAIR = "out (0x99),a | out (0x99),a"


def found(text, frames=5, model="msx1", **options):
    return findings_of(CHECKS, burning_machine(text, model), frames, **options)


@pytest.mark.parametrize(
    ("text", "gaps_and_counts"),
    [
        (f"{OUT} | {OUT}", [(12, 1)]),
        (f"{OUT} | {OUT} | {OUT} | {OUT}", [(12, 3)]),
        (f"{OUT} | nop | nop | nop | {OUT}", [(27, 1)]),
        (f"{OUT} | nop | nop | inc hl | {OUT}", []),
        (f"{OUT} | {OUT} | nop | nop | inc hl | {OUT} | nop | {OUT}", [(12, 1), (17, 1)]),
        ("in a,(0x98) | nop | nop | nop | in a,(0x98)", [(27, 1)]),
        ("in a,(0x98) | nop | nop | inc hl | in a,(0x98)", []),
        (f"xor a | {PAIR} | in a,(0x98)", [(12, 1)]),
        (f"ld a,0x58 | {PAIR} | {OUT}", []),
        ("ld hl,0x4000 | ld b,20 | otir", [(23, 19)]),
    ],
)
def test_a_burst_is_one_finding_that_counts_each_early_access(text, gaps_and_counts):
    message = (
        "VRAM is accessed {} cycles after the last time; "
        "in screen 1 the TMS9918 needs 29 while it draws the picture"
    )
    findings = [(finding.message, finding.count) for finding in found(f"{IN_PICTURE} | {text}")]
    assert findings == [(message.format(gap), count) for gap, count in gaps_and_counts]


def test_text_mode_must_suit_the_v9938_too():
    text = f"ld bc,0xF001 | call 0x47 | {IN_PICTURE} | {OUT}"
    assert found(f"{text} | ld a,1 | {OUT}") == []
    (finding,) = found(f"{text} | inc hl | {OUT}")
    assert (
        "19 cycles after the last time; in screen 0 the V9938 of an MSX2 needs 20"
        in finding.message
    )


def test_a_message_says_what_the_chip_needs_and_when():
    def said(screen, model):
        text = f"ld a,{screen} | call 0x5F | {IN_PICTURE} | {OUT} | {OUT}"
        return found(text, 30, model)[0].message.partition("; ")[2]

    holds(said, {
        (1, "msx2"): "in screen 1 the V9938 needs 15",
        (0, "msx2"): "in screen 0 the V9938 needs 20",
        (5, "msx2"): "in screen 5 the V9938 needs 15 while it draws the picture",
        (0, "msx1"): "in screen 0 the V9938 of an MSX2 needs 20, though this machine's TMS9918 "
        "does not",
    })  # fmt: skip


def test_a_loop_that_is_done_in_bulk_is_blamed_at_its_out():
    loop = "ld b,0 | again: | nop | out (152),a | djnz again"
    assert found(f"{IN_PICTURE} | {loop}") == []  # 31 cycles
    loop = "ld hl,0x4000 | ld bc,0x2098 | again: | outi | jp nz,again"
    assert found(f"{IN_PICTURE} | {loop}") == []  # 29 cycles
    [finding] = found(f"{IN_PICTURE} | ld b,50 | again: | out (152),a | djnz again")
    assert (line_of(finding), finding.count) == ("out (152),a", 49)


def test_an_address_that_changes_too_soon_matters_only_on_a_tms9918():
    text = f"{IN_PICTURE} | {OUT} | out (153),a"
    [finding] = found(text)
    assert (line_of(finding), finding.message) == (
        "out (153),a",
        "the VRAM address changes 12 cycles after a byte was written; while it draws the picture "
        "the TMS9918 needs 27, or the byte goes astray",
    )
    assert found(text, 8, "msx2") == []


def test_the_checks_of_the_chips_leave_the_shortcuts_on():
    machine = burning_machine("", "msx2")
    ports = machine.board.ports
    before = ports.inputs.watched | ports.outputs.watched
    with Checker(machine):
        assert ports.inputs.watched | ports.outputs.watched == before
