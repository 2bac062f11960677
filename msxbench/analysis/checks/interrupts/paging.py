"""Banks, slots and the stack: what the handler and the main program each expect to be there."""

from collections.abc import Iterator

import numpy as np

from msxbench.analysis.checks.interrupts.sample import INTERRUPT_CLOBBER, Mistake, Sample
from msxbench.analysis.checks.interrupts.trace import Layout, Trace, Visit
from msxbench.analysis.checks.interrupts.twin import entry_of
from msxbench.analysis.kinds import CALL, LOAD_SP
from msxbench.msx import ports
from msxbench.msx.bios import INTERRUPT_ENTRY
from msxbench.msx.memory import BANK_SIZE, SUBSLOT_REGISTER

PUSHED = 24  # bytes below SP that are looked at after an interrupt


def _named(layout: Layout, window: int) -> str:
    chip, number = layout[window]
    names = {"cartridge": f"the ROM's 8 KB bank {number}", "bios": "the BIOS", "ram": "RAM"}
    return names.get(chip, "an empty slot" if chip == "empty" else f"the {chip}")


def _first_need(sample: Sample, start: int, old: Layout, new: Layout) -> tuple[int, int] | None:
    """The first instruction to use a window that has changed, unless it is chosen afresh."""
    trace, cartridge = sample.trace, sample.twin.board.cartridge
    main, needs = trace.main_from(start), []
    store = trace.store[main]
    chooses_slot = np.isin(trace.port_out[main], ports.PAGING) | (store == SUBSLOT_REGISTER)
    for window in range(8):
        if old[window] == new[window]:
            continue
        uses = (trace.pc[main] >> 13 == window) | (trace.any_load[main] >> 13 == window)
        chooses = chooses_slot.copy()
        if old[window][0] == "ram":
            uses |= store >> 13 == window
        mapper = cartridge.mapper
        for addresses, windows in zip(mapper.registers, mapper.windows, strict=False):
            if window in windows and addresses:
                chooses |= (store >= addresses[0]) & (store <= addresses[-1])
        if uses.any() and not chooses[: uses.argmax()].any():
            needs.append((int(main[uses.argmax()]), window))
    return min(needs, default=None)


def _last_pager(trace: Trace, visit: Visit, window: int) -> int:
    for index in reversed(trace.pagings.tolist()):
        is_inside = visit.start < index <= visit.stop
        if is_inside and trace.layout(index - 1)[window] != trace.layout(index)[window]:
            return int(index) - 1
    return visit.start


def _clobber(sample: Sample, trace: Trace, visit: Visit, resumes: int) -> Mistake | None:
    old, new = visit.entry.layout, trace.layout(visit.stop)
    need = _first_need(sample, resumes, old, new) if visit.returns and old != new else None
    if need is None:
        return None
    index, window = need
    what = "bank" if old[window][0] == new[window][0] else "slot"
    message = (
        f"the interrupt handler leaves {_named(new, window)} at {window * BANK_SIZE:04X}h, where "
        f"the interrupted code had {_named(old, window)}"
    )
    mend = f"keep the chosen {what} in a variable, and put it back before the handler returns"
    user = sample.places.describe(sample.trace.where(index))
    notes = (f"the interrupted code needs it at {user}",)
    where = sample.users_line(_last_pager(trace, visit, window), trace)
    return Mistake(INTERRUPT_CLOBBER, where, None, message, mend, notes, (what, window // 2))


def paging_mistakes(sample: Sample) -> Iterator[Mistake]:
    trace = sample.trace
    for visit in trace.visits:
        if report := _clobber(sample, trace, visit, visit.stop):
            yield report
            return
    pagers = np.flatnonzero(np.bincount(trace.pagings)[1:])
    pagers = pagers[trace.is_main[pagers]]
    for pager in trace.first_at_each_site(pagers):
        following = pagers[pagers > pager]
        until = following[0] if len(following) else trace.length
        points = trace.open[(trace.open > pager) & (trace.open <= until)]
        if not len(points):
            continue
        point = int(points[0])
        if sample.is_exposed(point) and sample.is_new("paging", pager, point):
            yield from _try_after_paging(sample, pager, point)
        # The variable that tells the handler what to put back may be set too early, too.
        early = trace.last_open(pager - 2, pager)
        if early is not None and sample.is_exposed(early) and sample.is_new("early", pager, early):
            yield from _try_after_paging(sample, pager, early)


def _try_after_paging(sample: Sample, pager: int, point: int) -> Iterator[Mistake]:
    twin, trace = sample.twin, sample.trace
    sample.go_to(point)
    if not twin.raise_interrupt():
        return
    entry = entry_of(twin.board)
    tried = twin.record(twin.deliver)
    visit = tried.visits[0]
    if clobber := _clobber(sample, tried, visit, point):
        if tried.layout(visit.stop) not in (trace.layout(pager), trace.layout(pager + 1)):
            yield clobber
            return
        message = "an interrupt just after this switch pages the old bank or slot back in"
        mend = "set the variable that the handler goes by first, or switch between di and ei"
        other_side = f"{sample.handler_at(clobber.where)} pages it back"
        race = sample.race(pager, point, message, mend, other_side, "shadow")
        yield race if _reads_shared(sample, tried, pager) else clobber
    elif point > pager and (missed := _missed(sample, tried, entry.layout, pager)):
        index, address = missed
        if address == INTERRUPT_ENTRY and visit.returns:
            return  # each slot has a handler of its own there, as under MSX-DOS
        message = (
            f"this puts {_named(entry.layout, address >> 13)} at {address & -BANK_SIZE:04X}h with "
            "interrupts on, in place of what the handler needs there"
        )
        mend = "keep interrupts off until it is back, or let the handler page in its own"
        other_side = f"{sample.handler_at(trace.where(index))} needs {address:04X}h"
        yield sample.race(pager, point, message, mend, other_side, ("paged out", address >> 14))


def _reads_shared(sample: Sample, tried: Trace, pager: int) -> bool:
    """Whether the handler reads a variable that the main program sets soon after the switch."""
    stores = sample.trace.store[sample.trace.main_from(pager + 1)[:8]]
    return bool(np.isin(stores[stores >= 0], tried.load).any())


def _missed(sample: Sample, tried: Trace, layout: Layout, pager: int) -> tuple[int, int] | None:
    """Where a handler that has come by itself found another bank than the delivered one."""
    trace = sample.trace
    for visit in trace.visits:
        changed = [at for at in range(8) if visit.entry.layout[at] != layout[at]]
        if not visit.returns or trace.site[visit.start]:
            continue
        span = slice(visit.start + 1, visit.stop)
        for usual, found in (trace.pc, tried.pc[1:-1]), (trace.load, tried.load[1:]):
            is_there = np.isin(usual[span] >> 13, changed) & np.isin(usual[span], found)
            if not is_there.any():
                continue
            index = span.start + int(is_there.argmax())
            address = int(usual[index])
            other = 1 + int((found == address).argmax())
            window = address >> 13
            banks = trace.layout(index)[window], tried.layout(other)[window]
            is_this_switch = trace.layout(pager)[window] != layout[window]
            differs = usual is trace.load or trace.instruction(index) != tried.instruction(other)
            if is_this_switch and differs and banks == (visit.entry.layout[window], layout[window]):
                return index, address
    return None


def stack_races(sample: Sample) -> Iterator[Mistake]:
    """SP as a pointer to data: an interrupt pushes its return address and more below it."""
    trace, twin = sample.trace, sample.twin
    kinds = np.take(trace.sites.kind, trace.site)
    moves = np.flatnonzero(trace.is_main & trace.sets_sp & (kinds == LOAD_SP))
    for move in trace.first_at_each_site(moves[:-1]):
        back = int(moves[moves.searchsorted(move) + 1])
        between = trace.main[(trace.main > move) & (trace.main < back)]
        point = trace.last_open(move, back)
        is_restored = trace.sp[back + 1] == trace.sp[move]
        if point is None or not is_restored or CALL in kinds[between]:
            continue
        sp = int(trace.sp[point])
        if 0 <= int(trace.sp[move]) - sp < 256 or not sample.is_new("stack", move, point):
            continue  # room for local variables
        sample.go_to(point)
        below = sample.places.locate(sp - 1 & 0xFFFF)
        if not twin.raise_interrupt():
            continue
        old = bytes(twin.cpu.memory[max(0, sp - PUSHED) : sp])
        returns = twin.deliver()
        loads = trace.any_load[trace.main]
        is_used = sample.places.placed_at(below) or ((loads < sp) & (loads >= sp - 2)).any()
        if below.chip != "ram" and not returns:
            result = "cannot push its return address, and the program crashes"
        elif is_used and old != twin.cpu.memory[max(0, sp - PUSHED) : sp]:
            result = f"pushes registers over {sample.places.name_or_address(below)}"
        else:
            continue
        message = f"SP is used as a pointer with interrupts on, so an interrupt {result}"
        mend = "keep interrupts off until SP is back"
        yield sample.race(
            move, point, message, mend, "the handler uses the stack", ("stack", sp >> 8)
        )
