"""The list of checks, their words, and how a new one is added."""

import re
from pathlib import Path

import pytest

from msxbench import Machine
from msxbench.analysis.checks import NAMES, Checker, CheckFailed, check, checker
from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.findings import FindingKind
from msxbench.errors import UnknownName
from tests.analysis.mistakes import CASES, IDLE, VARIABLES
from tests.sources import cartridge, lines


def found(text, model="msx1", frames=8, **options):
    machine = Machine(cartridge(lines(f"{text} | {IDLE} | {VARIABLES}")), model=model)
    with Checker(machine, stop=lambda finding: finding.is_fatal, **options) as attached:
        machine.advance(frames, picture=False)
    return attached.findings


def test_the_manual_lists_every_finding():
    page = (Path(__file__).parents[3] / "docs" / "checks.md").read_text()
    assert set(re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE)) == set(NAMES)
    notes = {name for name, summary in NAMES.items() if summary.endswith("(a note)")}
    assert set(re.findall(r"^\| `([a-z-]+)` \| A note", page, re.MULTILINE)) == notes


class Beeps(Check):
    KINDS = (FindingKind("beep", "the printer is strobed", "note"),)
    STATE_KEY = "beeps"

    def attach(self):
        self.keep(self.board.watch.port_write(0x90, self.strobed))

    def strobed(self, value):
        self.count += 1
        self.findings.add(self.KINDS[0], self.inspector.at_port(), f"strobe {self.count}")

    def save(self):
        return {"count": self.count}

    def load(self, state):
        self.count = state["count"] if state else 0


def test_a_new_check_reports_goes_into_snapshots_and_is_detached(monkeypatch):
    monkeypatch.setattr(checker, "CHECKS", [*checker.CHECKS, Beeps])
    machine = Machine(cartridge(lines("again: | ei | halt | out (0x90),a | jr again")))
    with Checker(machine) as attached:
        machine.run_frames(6)
        snapshot, [first] = machine.snapshot(), attached.findings
        machine.run_frames(3)
        machine.restore(snapshot)
        attached.clear()
        machine.run_frames(1)
    machine.run_frames(3)
    [finding] = attached.findings
    assert (finding.message, finding.count) == (f"strobe {first.count - 3 + 1}", 1)
    attached.assert_clean()
    with pytest.raises(CheckFailed, match=r"note: strobe \d+ \[beep\]"):
        attached.assert_clean(notes=True)


MESSAGES = {
    "otir": "23 cycles after the last time; in screen 1 the TMS9918 needs 29 while it draws",
    "one cycle short": "28 cycles after",
    "V9938 in text mode": "18 cycles after the last time; in screen 0 the V9938 needs 20",
    "V9938 with the display off": "12 cycles after the last time; in screen 2 the V9938 needs 15 [",
    "a branch": "nothing has written counter (C010h), and its value decides a branch",
    "a counter": "its value is computed with",
    "only fetched": "its value is loaded",
    "half a pointer": "pointer+1 (C012h), and its value is used as an address",
    "by the BIOS": "its value is sent to a port",
    "null pointer": "the write to 0005h is lost, as that is in the BIOS's ROM [",
    "small stack": "the stack has grown from C022h into score+1 (C001h)",
    "variables with no declaration": "the stack has grown over the variable at C0F1h",
    "stack in ROM": "the stack has left RAM: SP is 7000h",
    "work area": "the write to F700h is in the BIOS work area",
    "halt": "halt with interrupts off",
    "missing ret": "the program runs into data, at shape",
    "a jump to RAM": "runs into RAM at D000h, which nothing has written",
    "into the padding": "runs into padding at 7000h",
    "into the BIOS": "runs to 3456h, where the BIOS has no code",
    "restart": "jumps to 0000h",
    "port A as output": "set to FFh; its top bits must be 10, and 11 can damage a machine",
    "through WRTPSG": "set to 38h; its top bits must be 10, and 00 stops some machines' joysticks",
    "slot 1": "in slot 2, this pages in a slot that is empty, and the program reads 8100h there",
    "no subslots": "in subslot 2-1",
    "a look at slot 1": "from slot 2 it halts with interrupts off",
    "five sprites": "line 58 has more than 4 sprites, so sprite 4 is cut",
    "slow loop": "the main loop misses a frame",
}


@pytest.mark.parametrize(("key", "words"), MESSAGES.items(), ids=MESSAGES)
def test_a_message_has_the_numbers_and_names(key, words):
    case = CASES[key]
    [finding] = case.findings(planted=True)
    assert words in str(finding)


def test_no_more_than_three_other_places_are_listed():
    for stores, ending in (4, "test.asm:6"), (6, "test.asm:6 and 2 more"):
        [finding] = found("ld (lives),a | " * stores + "jr idle | lives: | db 3")
        also, times = finding.diagnostic.notes[-2:]
        assert also.endswith(ending)
        assert times == f"{stores} times, first in frame 2"


def test_an_outcome_is_clean_only_with_no_errors():
    machine = Machine(CASES["null pointer"].program(planted=True))
    outcome = check(machine, 5)
    assert (outcome.frames, outcome.replay.length, outcome.was_interrupted) == (5, 5, False)
    with pytest.raises(CheckFailed, match="rom-write"):
        outcome.assert_clean()
    machine.reset()
    check(machine, 5, "rom-write").assert_clean()
    with pytest.raises(UnknownName, match="rom-right"):
        check(machine, 5, ["rom-write", "rom-right"])


def test_a_damaged_state_is_refused():
    with Checker(Machine(cartridge(lines(IDLE)))) as attached:
        with pytest.raises(ValueError, match="damaged"):
            attached.load({"stack": {"over": []}})
        with pytest.raises(ValueError, match="not 8 KB"):
            attached.load({"ram": {"started": True, "banks": {"0": b"short"}}})
