"""Playing a small program under just the checks that a test is about, which is quick."""

import re
from unittest.mock import patch

from msxbench import Machine
from msxbench.analysis.checks import Checker, checker
from msxbench.program import Program
from tests.analysis.mistakes import BURN, IDLE
from tests.sources import cartridge, lines


def checker_of(classes, machine, **options):
    with patch.object(checker, "CHECKS", classes):
        return Checker(machine, **options)


def part(attached, check_class):
    return next(check for check in attached.checks if type(check) is check_class)


def machine_for(text, mapper="plain", bare=False, model="msx1", **options):
    """Unless the text has a label `idle`, its first part goes on into a loop of that name.

    `||` ends the first part.
    """
    code, _, rest = text.partition("||")
    source = lines(f"{code} | {'' if 'idle:' in text else IDLE} | {rest}")
    program = cartridge(re.sub(r" +(\w+ equ )", r"\1", source), mapper)
    if bare:
        program = Program(program.data)
    return Machine(program, mapper=mapper, model=model, **options)


def findings_of(classes, machine, frames, **options):
    with checker_of(classes, machine, **options) as attached:
        machine.advance(frames, picture=False)
    return attached.findings


def _is_fatal(finding):
    return finding.is_fatal


def found(classes, text, frames=3, ignore=(), **options):
    """The program starts in frame 2."""
    return findings_of(classes, machine_for(text, **options), frames, ignore=ignore, stop=_is_fatal)


def program_messages(classes, program, frames=3):
    return [one.message for one in findings_of(classes, Machine(program), frames, stop=_is_fatal)]


def burning_machine(text, model="msx1"):
    """Its code may call `burn`, which passes time."""
    return Machine(cartridge(lines(f"{text} | {IDLE} | {BURN}")), model=model)


def messages(classes, text, frames=3, **options):
    return [finding.message for finding in found(classes, text, frames, **options)]


def line_of(finding):
    return finding.span.text.strip()


def without_files(notes):
    """Such as "at start+3", for "at start+3 (test.asm:4)"."""
    return [re.sub(r" \(\S*\.asm:\d+\)|\S*/(?=test\.asm)", "", note) for note in notes]


def holds(function, table):
    """Each key, which is the argument or a tuple of them, gives its value. All rows are tried."""
    results = {key: function(*key) if type(key) is tuple else function(key) for key in table}
    wrong = [f"{key!r}\n  gives {results[key]!r}" for key in table if results[key] != table[key]]
    assert not wrong, "\n".join(wrong)
