"""When a program that stays in one place is looked at, and what is said if it is frozen."""

from unittest.mock import patch

import pytest

from msxbench import Machine
from msxbench.analysis.checks.flow import freeze
from msxbench.analysis.checks.flow.freeze import Freezes
from msxbench.analysis.checks.flow.halts import DeadHalts
from msxbench.analysis.checks.flow.stuck import Wait
from msxbench.analysis.checks.interrupts.races import InterruptRaces
from tests.analysis.checks.interrupts.cases import CASES
from tests.analysis.checks.running import (
    checker_of,
    holds,
    line_of,
    machine_for,
    part,
    without_files,
)

CHECKS = [InterruptRaces, Freezes, DeadHalts]
WAITS = "the game freezes: it waits for "
STORM = (
    "the game freezes: {}. The interrupt is never acknowledged, and comes again as soon as it "
    "returns"
)
KEEP_BIT_5 = "keep bit 5 of R#1 set"
SAID = {
    "no ei in the handler": (
        "the game freezes: the handler returns with interrupts off, so no more come",
        "put ei just before the handler's ret or reti",
    ),
    "no acknowledgement": (
        STORM.format("the handler does not read the VDP's status"),
        "put in a,(99h) in it",
    ),
    "a line interrupt that nothing reads": (
        STORM.format("the line interrupt is on, and the handler never reads status register 1"),
        "read it in H.KEYI, or clear bit 4 of R#0",
    ),
    "unhooked": (
        WAITS + "flag to change, but the program's interrupt handler has been unhooked",
        "put a jump to the handler in H.TIMI before waiting",
    ),
    "the VDP's interrupt off": (
        WAITS + "flag to change, but the VDP's interrupt is off, so no handler runs",
        KEEP_BIT_5,
    ),
    "a lock left set": (
        WAITS
        + "flag to change, which the interrupt handler no longer sets, whatever key is pressed",
        "see that the handler gets to the line that sets it",
    ),
    "JIFFY with no BIOS": (
        WAITS + "FC9Eh to change, but the BIOS's handler no longer gets to set it",
        "let the BIOS's handler run, and read the VDP's status itself",
    ),
    "the wrong status register": (
        WAITS + "a bit of the VDP's status, which never comes in status register 1",
        "choose the status register that has it, and then test its bit",
    ),
}


def frozen(machine, frames=20):
    ignore = ["interrupt-race", "interrupt-clobber"][: 2 * (frames > 9)]
    with checker_of(CHECKS, machine, ignore=ignore, stop=lambda one: one.is_fatal) as checker:
        machine.advance(frames, picture=False)
    return [finding for finding in checker.findings if finding.name == "freeze"]


@pytest.mark.parametrize("name", SAID)
def test_each_cause_has_its_words_and_its_mend(name):
    machine = Machine(CASES[name].program(planted=True), model=CASES[name].model)
    [finding] = frozen(machine, 9 if "no ei" in name else 36)
    assert (finding.message, finding.mend) == SAID[name]
    assert line_of(finding).endswith(";!")


def register(number, value):
    return f"ld a,{value} | out (0x99),a | ld a,0x80+{number} | out (0x99),a ; R#{number}"


def test_the_line_that_set_a_register_or_took_the_hook_away_is_blamed():
    def blamed(text, model="msx1"):
        wait = "xor a | ld (0xC000),a | ei | wait: | ld a,(0xC000) | or a | jr z,wait"
        [finding] = frozen(machine_for(f"di | {text} | {wait}", model=model))
        return line_of(finding), finding.message[-32:], without_files(finding.stack)[0]

    line_handler = (
        "ld hl,tick | ld (0xC1FF),hl | ld a,0xC1 | ld i,a | im 2 | jr on | tick: | push af"
    )
    line_handler += f" | {register(15, 1)} | in a,(0x99) | pop af | ei | ret | on:"
    holds(blamed, {
        "nop": ("ld a,(0xC000)", " interrupt handler is not hooked", "at wait"),
        "ld a,0xC9 | ld (0xFD9F),a":
            ("ld a,(0xC000)", " interrupt handler is not hooked", "at wait"),
        "ld hl,0xFD9A | ld (hl),0xC3 | ld (hl),0xC9":
            ("ld (hl),0xC9", "errupt handler has been unhooked", "it waits at wait"),
        "ld hl,0xFD9A | ld (hl),0xC3 | inc hl | ld (hl),0x38 | inc hl | ld (hl),1":
            ("ld a,(0xC000)", "er sets, whatever key is pressed", "at wait"),
        (f"{line_handler} | {register(0, 0x10)} | {register(1, 0x40)}", "msx2"):
            ("out (0x99),a ; R#1", "nd only its line interrupt comes", "it waits at wait"),
        (register(15, 2), "msx2"):
            ("out (0x99),a ; R#15",
             "omes again as soon as it returns", "the main program never gets past wait"),
    })  # fmt: skip


def looks(text, frames):
    """The frames at which it looks, which is left undone."""
    machine, times = machine_for(text), []
    attached = checker_of([Freezes], machine, ignore=["interrupt-race", "interrupt-clobber"])
    part(attached, Freezes)._check_wait = lambda start: times.append(machine.frame)
    machine.advance(frames, picture=False)
    return times


def test_it_looks_after_8_frames_in_one_place_and_then_ever_more_seldom():
    assert looks("", 340) == [10, 26, 74, 202, 330]
    two = "again: | ld b,{} | one: | ei | halt | djnz one | jp far | ds {} | far: | ld b,{}"
    two += " | two: | halt | djnz two | jp again"
    assert looks(two.format(12, 41, 12), 60) == [10, 24, 38]  # it grows patient
    assert looks(two.format(12, 40, 12), 60) == [10, 26]  # 48 bytes are one place


def test_a_harmless_wait_is_not_tried_again_for_128_frames():
    machine = machine_for(
        "xor a | ld (0xC000),a | ei | wait: | halt | ld a,(0xC000) | or a | jr z,wait"
    )
    tried = []
    with patch.object(freeze, "is_for_ever", lambda twin, wait: tried.append(machine.frame)):
        checker_of([Freezes], machine, ignore=["interrupt-race", "interrupt-clobber"])
        machine.advance(340, picture=False)
    assert tried == [10, 202, 330]


def test_its_counts_are_saved_and_loaded():
    with checker_of([Freezes], machine_for("")) as checker:
        freezes = part(checker, Freezes)
        assert freezes.save() == {"counts": [0, 0, 8, 8]}
        freezes.load({"counts": [(1 << 32) - 1, 2, 3, 4]})
        assert freezes.save() == {"counts": [(1 << 32) - 1, 2, 3, 4]}
        with pytest.raises(ValueError, match="4294967296"):
            freezes.load({"counts": [1 << 32, 2, 3, 4]})


def looking(text, frames=4):
    machine = machine_for(text)
    checker = checker_of(CHECKS, machine, ignore=["interrupt-race", "interrupt-clobber"])
    machine.advance(frames, picture=False)
    return machine, checker, part(checker, Freezes)


def test_a_storm_is_an_interrupt_that_comes_again_at_once_for_good():
    def is_storm(tick):
        text = "di | ld hl,tick | ld (0xD0FF),hl | ld a,0xD0 | ld i,a | im 2 | ld de,0 | ei"
        machine, checker, freezes = looking(f"{text} || tick: | {tick} | ei | ret")
        return freezes._check_storm(machine.system.save()), len(checker.findings)

    for_a_while = "inc de | ld a,d | cp 60 | jr c,$+4 | in a,(0x99)"
    holds(is_storm, {"nop": (True, 1), "in a,(0x99)": (False, 0), for_a_while: (False, 0)})


def test_more_than_two_interrupts_in_a_frame_keep_the_count_going_wherever_it_is():
    for interrupts, frames in (2, 1), (3, 3):
        _, _, freezes = looking("")
        freezes._place = 0
        freezes._races.interrupts += interrupts
        freezes.end_of_frame()
        assert freezes.save()["counts"][1] == frames


def test_a_handler_without_ei_is_blamed_for_a_hang_within_three_frames():
    for cycles, names in (3 * 71364 - 1, ["freeze"]), (3 * 71364, []):
        machine, checker, freezes = looking("di | jr $")
        freezes._races.return_without_ei = machine.places.locate(0x4010)
        freezes._races.interrupt_time = machine.cycles - cycles
        freezes._hang()
        assert [finding.name for finding in checker.findings] == names


def test_the_cause_goes_by_the_first_variable_or_else_by_the_status_register():
    _, _, freezes = looking("")

    def cause(*variables):
        return freezes._cause(Wait(0, list(variables), [], [], [], []))[0][:32]

    assert (
        cause() == "which never comes in status regi"
        and freezes._cause(Wait(0, *[[]] * 5))[0][-1] == "0"
    )
    assert (cause(0xF380, 0), cause(0xF37F)) == (
        "but the BIOS's handler no longer",
        "but the program's interrupt hand",
    )
