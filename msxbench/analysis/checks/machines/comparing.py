"""From the reports of the trials to findings: what happens there and not on the home machine."""

from dataclasses import replace

from msxbench.analysis.checks.findings import Finding
from msxbench.analysis.checks.machines.trial import MACHINE_ASSUMPTION, EmptyUse, TrialReport
from msxbench.msx.memory import PAGE_SIZE
from msxbench.msx.models import MODELS
from msxbench.runtime.system import Setup

MEANT_FOR_RAM = 256  # bytes below C000h, from which a program is taken to know that it needs them
OFTEN = 10  # a game is slow if it misses one frame in this many
FIND_RAM = "take the slot of page 3, which is always RAM, from RSLREG, EXPTBL and SLTTBL"


def needs_more_ram(setup: Setup, home: TrialReport, other: TrialReport) -> bool:
    """Whether the program is plainly meant for more RAM than the other machine has."""
    model = MODELS.get(other.variant.model)
    if other.variant.slot or not model:
        return False
    if home.uses_mapper and setup.model.has_memory_mapper and not model.has_memory_mapper:
        return True
    start = model.ram_start
    if start <= setup.model.ram_start:
        return False
    is_declared = any(p.kind == "variable" and p.address < start for p in setup.program.placed)
    is_paged = any(page * PAGE_SIZE < start for page in home.ram_pages)
    is_tested = any(use.is_search and use.verb == "writes" for use in _new_uses(home, other))
    is_refused = is_tested and bool(other.failure) and home.low_ram_bytes > 0
    return is_declared or is_paged or is_refused or home.low_ram_bytes >= MEANT_FOR_RAM


def compare(home: TrialReport, other: TrialReport, first_key: int) -> list[Finding]:
    """`first_key` is the frame from which two machines may be playing different games."""
    if other.variant.slot:
        return _on(other, _from_slot(home, other))
    found = _on(other, _lacks_ram(home, other) or _fails(home, other, first_key))
    if any(use.verb == "writes" and use.paged_by for use in home.uses.values()):
        found += _on(home, _lacks_ram(other, home))  # the slot that it counts on may be the other's
    # A rare miss at home has its frame-overrun already.
    slow_at_home = [one for one in _on(home, _is_slow(other, home)) if not one.is_note]
    return found + slow_at_home + _on(other, _is_slow(home, other))


def _on(report: TrialReport, finding: Finding | None) -> list[Finding]:
    return [replace(finding, count=1, machines=(report.variant,))] if finding else []


def _new_uses(home: TrialReport, other: TrialReport) -> list[EmptyUse]:
    return [use for key, use in other.uses.items() if key not in home.uses]


def _from_slot(home: TrialReport, other: TrialReport) -> Finding | None:
    slot = other.variant.slot or ""
    name = f"subslot {slot}" if "-" in slot else f"slot {slot}"
    use = next((use for use in _new_uses(home, other) if not use.is_search), None)
    if use:
        finding = use.paged_by or use.at
        if not (finding and use.at):
            return None
        notes = (f"that is used at {use.at.place}",) if use.paged_by else ()
        message = (
            f"with the cartridge in {name}, this pages in a slot that is empty, "
            f"and the program {use.verb} {use.address:04X}h there"
        )
        return replace(finding, message=message, stack=(*notes, *finding.stack))
    if other.failed_at and not home.failure:
        message = f"the program works from slot 1, but from {name} it {other.failure}"
        return replace(other.failed_at, message=message)
    return None


def _lacks_ram(good: TrialReport, bad: TrialReport) -> Finding | None:
    """The program uses an empty slot, or tests it for RAM and then looks no further."""
    also_empty = {use.address // PAGE_SIZE for use in good.uses.values() if not use.is_search}
    # The BIOS starts a program with RAM in pages 2 and 3.
    wanted = (good.ram_pages | good.last_ram_pages | {2, 3}) - also_empty
    uses = [use for use in _new_uses(good, bad) if use.address // PAGE_SIZE in wanted]
    unfound = (good.ram_pages | good.last_ram_pages) - bad.ram_pages - bad.last_ram_pages
    blind = [use for use in uses if not use.is_search]
    tests = [use for use in uses if use.verb == "writes" and use.address // PAGE_SIZE in unfound]
    use, model = next(iter(blind + tests), None), MODELS.get(bad.variant.model)
    if not (use and use.at and model):
        return None
    doing = f"the program {use.verb} {use.address:04X}h"
    if use.paged_by or use.address >= model.ram_start:
        message = f"{doing} in a slot that has no RAM if that is in slot {model.ram_slot}"
        mend = FIND_RAM
    else:
        message = f"{doing}, where a machine with {model.ram_size // 1024} KB of RAM has nothing"
        mend = f"keep variables from {model.ram_start:04X}h up, or declare those that lie below"
    if use.paged_by and (use.verb == "runs" or use.address // PAGE_SIZE == 3):
        message = f"this takes the program's own RAM away if that is in slot {model.ram_slot}"
        return replace(use.paged_by, message=message, own_mend=mend)
    notes = (f"that slot is paged in at {use.paged_by.place}",) if use.paged_by else ()
    return replace(use.at, message=message, stack=(*notes, *use.at.stack), own_mend=mend)


def _fails(home: TrialReport, other: TrialReport, first_key: int) -> Finding | None:
    if not other.failed_at or home.failure:
        return None
    return replace(
        other.failed_at,
        message=f"the program runs on {home.variant}, but on {other.variant} it {other.failure}",
        may_be_meant=other.failed_at.frame > first_key,
        own_mend="see what it expects here of the slots, the VDP, or what RAM holds at power-on",
    )


def _is_slow(at_50: TrialReport, at_60: TrialReport) -> Finding | None:
    if at_50.variant.hz >= at_60.variant.hz or at_50.failure or not at_60.overruns:
        return None
    missed, missed_at_50 = (sum(f.count for f in run.overruns) for run in (at_60, at_50))
    if missed_at_50 * OFTEN > missed:
        return None
    return replace(
        max(at_60.overruns, key=lambda finding: finding.count),
        kind=MACHINE_ASSUMPTION,
        message=f"the main loop fits in a frame at 50 Hz, but at 60 Hz it misses {missed} of "
        f"{at_60.frames}: it is still here as the next one begins",
        group="60 Hz",
        may_be_meant=missed * OFTEN < at_60.frames,
        own_mend="do a sixth less work in a frame; 'msxbench profile --hz 60' shows where it goes",
    )
