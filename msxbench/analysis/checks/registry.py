"""All the checks. A new one is a file with a subclass of `Check`, and its entry here."""

from collections.abc import Iterable

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.chips import psg, sprite_overflow, vdp_busy, vdp_latch, vram_timing
from msxbench.analysis.checks.flow import freeze, halts, pace, runaway
from msxbench.analysis.checks.interrupts import races
from msxbench.analysis.checks.machines import parts, vdp
from msxbench.analysis.checks.memory import (
    headers,
    rom_writes,
    stack,
    unchosen,
    uninitialised,
    work_area,
)
from msxbench.analysis.checks.pointers import banks, following
from msxbench.errors import UnknownName

# When two checks watch the same thing, the earlier one is called first.
CHECKS: list[type[Check]] = [
    vram_timing.VramTiming,
    vdp_latch.VdpLatch,
    vdp_busy.VdpBusy,
    psg.PsgDirection,
    banks.WrongBanks,
    following.Pointers,
    unchosen.UnchosenBanks,
    headers.BrokenHeaders,
    runaway.Runaways,
    halts.DeadHalts,
    uninitialised.UninitialisedReads,
    stack.StackGrowth,
    rom_writes.RomWrites,
    work_area.WorkAreaWrites,
    parts.PsgNumbers,
    parts.KonamiSize,
    parts.InterruptsAfterCalslt,
    vdp.VdpDifferences,
    pace.Pace,
    races.InterruptRaces,
    freeze.Freezes,
    sprite_overflow.SpriteOverflow,
]

KINDS = {kind.name: kind for check in CHECKS for kind in check.KINDS}
NOTES = frozenset(name for name, kind in KINDS.items() if kind.severity == "note")
NAMES = {
    name: f"{kind.summary} (a note)" if name in NOTES else kind.summary
    for name, kind in KINDS.items()
}


def known_names(names: Iterable[str] | str) -> frozenset[str]:
    """Raises `UnknownName` unless each is the name of a finding."""
    found = frozenset([names] if isinstance(names, str) else names)
    if unknown := found - KINDS.keys():
        raise UnknownName("check", min(unknown), KINDS)
    return found


def usual_mend(name: str) -> str:
    """For findings of that name; empty if there is none, or if it differs from one to another."""
    return KINDS[name].mend if name in KINDS else ""
