"""Registers that a handler leaves changed, and whether the interrupted code still needs them."""

from collections.abc import Iterator

import numpy as np

from msxbench.analysis.checks.interrupts.sample import (
    INTERRUPT_CLOBBER,
    Mistake,
    Sample,
    sites_among,
)
from msxbench.analysis.checks.interrupts.trace import Trace, Visit
from msxbench.hardware.cpu.registers import PART_MASKS
from msxbench.isa import effects
from msxbench.isa.registers import parts_of

LONGEST_NEED = 3000  # instructions for which a changed register is followed
OTHER_POINTS = 12  # at which a busy program might as well have been interrupted
SHORTEST_WORK = 5  # instructions; a shorter loop that only tests a register waits for it
_PAIRS = ("af", "bc", "de", "hl", "ix", "iy", "af'", "bc'", "de'", "hl'")
_PAIR_OF = {part: pair for pair in _PAIRS for part in parts_of(pair)}
_PARTS = {part: PART_MASKS[part].bit_length() // 8 - 1 for part in _PAIR_OF}  # in a snapshot

Changed = dict[str, tuple[str, int]]  # for a register: the one that its value was in, and the bits


def _changed(before: bytes, after: bytes) -> Changed:
    bits = {name: before[at] ^ after[at] for name, at in _PARTS.items()}
    return {name: (name, bits[name]) for name in bits if bits[name]}


def _first_need(trace: Trace, start: int, changed: Changed) -> tuple[int, str] | None:
    """The first instruction that uses one of the values. Copying and saving them is no use."""
    live, pushed = dict(changed), dict[int, tuple[str, int]]()
    for index in trace.main_from(start)[:LONGEST_NEED].tolist():
        if not live and not pushed:
            break
        form = trace.instruction(index).form
        does, sp = effects(form), int(trace.sp[index])
        arriving = {target: live.get(source) for target, source in does.moves}
        if form.mnemonic == "push":
            for at, part in zip((sp - 1, sp - 2), parts_of(form.operands[0]), strict=True):
                pushed.pop(at, None)
                if part in live:
                    pushed[at] = live[part]
        elif form.mnemonic == "pop":
            for at, part in zip((sp + 1, sp), parts_of(form.operands[0]), strict=True):
                arriving[part] = pushed.pop(at, None)
        elif not does.moves:
            for part in sorted((does.reads - does.cancelled) & live.keys()):
                if part != "f" or live[part][1] & does.flags_read:
                    return index, live[part][0]
            if "f" in live and (kept := live["f"][1] & ~does.flags_written):
                arriving["f"] = live["f"][0], kept
        for part in does.writes:
            live.pop(part, None)
        live |= {part: value for part, value in arriving.items() if value}
    return None


def _is_a_signal(trace: Trace, need: int, part: str, changer: int) -> bool:
    """A handler may count in a register of its own, or set one that the program waits for."""
    does = [effects(site.instruction.form) for site in sites_among(trace, trace.main)]
    if trace.instruction(changer).form.mnemonic in ("inc", "dec") and part not in ("f", "f'"):
        return not any(part in one.writes for one in does)
    turns = np.flatnonzero(trace.site[:need] == trace.site[need])
    loop = trace.main_from(int(turns[-1]))[:SHORTEST_WORK] if len(turns) else trace.main[:0]
    again = np.flatnonzero(trace.site[loop] == trace.site[need])
    if len(again) < 2:
        return False
    turn = [effects(trace.instruction(index).form) for index in loop[: again[1]].tolist()]
    scratch = {"a", "f"} - {part}
    return not any(one.writes - scratch or one.load or one.store or one.port for one in turn)


def register_clobbers(sample: Sample) -> Iterator[Mistake]:
    trace = sample.trace
    for visit in trace.visits:
        if not visit.returns:
            continue
        changed = _changed(visit.entry.registers, trace.snapshot(visit.stop))
        if not changed:
            continue
        need = _first_need(trace, visit.stop, changed) or _need_elsewhere(sample, changed)
        if need is None:
            continue
        index, part = need
        changer = _changer(trace, visit, part)
        if changer is None or _is_a_signal(trace, index, part, changer):
            continue
        pair, user = _PAIR_OF[part], sample.places.describe(trace.where(index))
        message = (
            f"the interrupt handler changes {pair.upper()} and does not put it back, so the "
            "interrupted code goes on with a wrong value"
        )
        mend = "push it as the handler starts, and pop it before it returns"
        where = sample.users_line(changer)
        notes = (f"the interrupted code needs it at {user}",)
        yield Mistake(INTERRUPT_CLOBBER, where, None, message, mend, notes, pair)


def _need_elsewhere(sample: Sample, changed: Changed) -> tuple[int, str] | None:
    trace, twin = sample.trace, sample.twin
    points = trace.first_at_each_site(trace.open)
    for point in points[:: len(points) // OTHER_POINTS + 1]:
        if not sample.is_exposed(point) or not sample.is_new(tuple(changed), point, point):
            continue
        if _first_need(trace, point, changed):
            sample.go_to(point)
            before = twin.cpu.snapshot()
            if twin.deliver():
                now = _changed(before, twin.cpu.snapshot())
                both = {part: now[part] for part in now if part in changed}
                if need := _first_need(trace, point, both):
                    return need
    return None


def _changer(trace: Trace, visit: Visit, part: str) -> int | None:
    """The instruction after which the register never again has its old value."""
    at, place = _PARTS[part], part
    for index in range(visit.stop - 1, visit.start - 1, -1):
        form = trace.instruction(index).form
        if form.mnemonic == "exx" or "af'" in form.operands:
            place = dict(effects(form).moves).get(place, place)
        if trace.registers.rows[index, _PARTS[place]] == visit.entry.registers[at]:
            return index
    # An exchange has not been undone.
    values = trace.registers.rows[visit.start : visit.stop, at]
    same = np.flatnonzero(values == visit.entry.registers[at])
    if len(same):
        return visit.start + int(same[-1])
    return visit.start if visit.start < visit.stop else None
