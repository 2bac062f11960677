"""interrupt-clobber, interrupt-race and freeze."""

import re

import pytest

from msxbench import Machine
from msxbench.analysis.checks import Checker
from msxbench.analysis.checks.flow.freeze import Freezes
from msxbench.analysis.checks.flow.halts import DeadHalts
from msxbench.analysis.checks.flow.pace import Pace
from msxbench.analysis.checks.interrupts.races import InterruptRaces
from tests.analysis.checks.interrupts.cases import (
    BANKED_CASES,
    CASES,
    CLEAN,
    CLOBBER,
    COUNT,
    FREEZE,
    RACE,
    hooked,
)
from tests.analysis.checks.running import checker_of
from tests.sources import cartridge, lines

FRAMES = 36
OURS = (CLOBBER, RACE, FREEZE)
ALL_CASES = CASES | BANKED_CASES


def machine_of(case, planted=True):
    text = re.sub(r"\{(.*?) / (.*?)\}", lambda both: both[1 if planted else 2], case.text)
    mapper = "ascii8" if case in BANKED_CASES.values() else "plain"
    return Machine(cartridge(lines(text), mapper), model=case.model)


def findings_of(machine, frames=FRAMES):
    checks = [DeadHalts, Pace, InterruptRaces, Freezes]
    with checker_of(
        checks, machine, stop=lambda one: one.name in OURS and not one.is_note
    ) as checker:
        machine.advance(frames, picture=False)
    return [finding for finding in checker.findings if finding.name in OURS]


@pytest.mark.parametrize("name", ALL_CASES)
def test_the_mistake_is_found_at_its_line(name):
    case = ALL_CASES[name]
    finding, *_ = findings_of(machine_of(case))
    assert (finding.name, finding.is_note) == (case.name, False), str(finding)
    assert finding.span.text.endswith(";!"), str(finding)
    assert finding.mend


@pytest.mark.slow
@pytest.mark.parametrize("name", ALL_CASES)
def test_the_mended_twin_is_clean(name):
    assert not [str(finding) for finding in findings_of(machine_of(ALL_CASES[name], False))]


@pytest.mark.parametrize("name", CLEAN)
def test_a_sound_program_is_left_alone(name):
    assert not [str(finding) for finding in findings_of(machine_of(CLEAN[name]))]


@pytest.mark.parametrize("name", ["an alternate", "a word read through a pointer", "unhooked"])
def test_a_bare_rom_needs_no_source(name, tmp_path):
    (rom := tmp_path / "bare.rom").write_bytes(machine_of(CASES[name]).program.data)
    assert [finding.name for finding in findings_of(Machine(rom))] == [CASES[name].name]


def test_a_race_gives_the_values_and_both_sides():
    (finding,) = findings_of(machine_of(CASES["the high byte first"]), 6)
    assert "from 00FFh to 0100h it can be read as 0000h" in finding.message
    assert finding.stack[0].startswith("the handler, at tick+4 ")


def test_a_race_just_after_halt_is_a_note_until_a_frame_is_missed():
    update = "ld hl,(count) | dec hl | dec hl | ld (count),hl"
    burn = "ld a,(0xFC9E) | cp 12 | jr c,quick | ld bc,2500 | burn: | dec bc | ld a,b | or c"
    machine = machine_of(hooked(RACE, f"halt | {burn} | jr nz,burn | quick: | {update}", COUNT))
    with Checker(machine, ignore="frame-overrun") as checker:
        machine.run_frames(8)
        assert [(finding.name, finding.is_note) for finding in checker.findings] == [(RACE, True)]
        machine.run_frames(30)
        assert [(finding.name, finding.is_note) for finding in checker.findings] == [(RACE, False)]


def test_the_machine_stops_at_the_line_and_again_after_going_back():
    machine = machine_of(CASES["a lost tick"])
    with Checker(machine, stop=lambda finding: True) as checker:
        start, stops = machine.snapshot(), []
        for _ in range(2):
            machine.restore(start)
            machine.advance(FRAMES, picture=False)
            stops.append((machine.board.cpu.pc, machine.board.cpu.time))
    assert stops[0] == stops[1]
    assert stops[0][0] == checker.last.where.address


def test_looking_ahead_does_not_change_the_machine():
    watched, alone = (machine_of(CASES["an upload by the BIOS"]) for _ in range(2))
    with Checker(watched) as checker:
        watched.advance(10, picture=False)
    assert RACE in [finding.name for finding in checker.findings]
    alone.advance(10, picture=False)
    assert watched.board.save() == alone.board.save()
