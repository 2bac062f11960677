"""Relocation tables: the places in a block of code that depend on where it is loaded.

The block's labels are values that wait, so all that depends on them ends up among the pass's
fixups. Each of those is worked out once more with the labels shifted, to see if it follows.
"""

from bisect import bisect_right
from collections.abc import Iterator

from msxbench.assembler.directives.control import stray
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax.statements import Statement, Where, position_of, statement_of
from msxbench.assembler.syntax.symbols import Later, Number, Value

_ANY_SHIFT, _SHIFT_BY_PAGES = 0x1357, 0x1300


class _Relocation:
    def __init__(self) -> None:
        self.by_pages: bool | None = None  # so that only high bytes change; None before any block
        self.distance = 0  # by which the code is moved on trial
        self.shift = 0  # which is that during a trial
        self.opened: Where | None = None
        self.edges: list[int] = []  # where in the stream blocks begin and end
        self.phases: list[int] = []  # for each block, how far from its storage it is loaded
        self.tables: dict[int, Where] = {}  # the first of each segment
        self.structures: list[tuple[Later, Where]] = []  # the addresses that some are laid over


def expect_address(asm: Assembly, value: Value) -> None:
    if isinstance(value, Later):
        asm.state(_Relocation).structures.append((value, asm.where))


def _start(asm: Assembly, statement: Statement) -> None:
    state, by_pages = asm.state(_Relocation), statement.rest.lower() == "high"
    if state.opened:
        raise Problem("this is inside another block of relocatable code", statement.word)
    if (statement.rest and not by_pages) or state.by_pages not in (None, by_pages):
        raise Problem("either all blocks say 'high', or none does", statement.word)
    state.by_pages, state.opened = by_pages, asm.where
    state.distance = _SHIFT_BY_PAGES if by_pages else _ANY_SHIFT
    state.edges.append(len(asm.emitter.stream))
    state.phases.append(asm.emitter.address - asm.emitter.cursor.stored_address)
    is_in_phase = asm.emitter.cursor.stored_at is not None

    def relocated(address: int) -> int | Later:
        is_copied = asm.emitter.segments[-1].stored_at is not None and not is_in_phase
        return address if is_copied else Later(lambda: address + state.shift)

    asm.relocated = relocated


def _end(asm: Assembly, statement: Statement) -> None:
    state = asm.state(_Relocation)
    if not state.opened:
        return stray(asm, statement)
    state.opened = asm.relocated = None
    state.edges.append(len(asm.emitter.stream))


def _table(asm: Assembly, statement: Statement) -> None:
    base = asm.now(statement.rest or "0")
    asm.state(_Relocation).tables.setdefault(len(asm.emitter.segments) - 1, asm.where)
    for address in asm.waiting.foresee("relocations", list[int]()):
        asm.emitter.emit((address - base & 0xFFFF).to_bytes(2, "little"))


def finish(asm: Assembly) -> None:
    state = asm.state(_Relocation)
    if state.by_pages is None:
        return
    if state.opened:
        asm.reports.error("this 'relocate_start' has no 'relocate_end'", "", state.opened)
    for later, where in state.structures:
        if _change(asm, state, later) not in (0, state.distance):
            message = "a structure at a part of a relocatable address is not supported"
            asm.reports.error(message, statement_of(where).rest, where)
    addresses = asm.waiting.facts["relocations"] = list(_addresses(asm, state))
    asm.define("relocate_count", len(addresses))
    asm.define("relocate_size", 2 * len(addresses))


def _change(asm: Assembly, state: _Relocation, later: Later) -> Number:
    """How far a value moves when the code does."""
    state.shift = state.distance
    shifted = asm.symbols.guess(later)
    state.shift = 0
    return shifted - asm.symbols.guess(later)


def _addresses(asm: Assembly, state: _Relocation) -> Iterator[int]:
    starts = [segment.start for segment in asm.emitter.segments]
    shift, moving, looks_ahead = state.distance, None, False
    for at, field, later, _, text, where in asm.emitter.fixups:
        block, is_inside = divmod(bisect_right(state.edges, at), 2)
        if not is_inside or field.relative:
            continue
        change = _change(asm, state, later)
        number = bisect_right(starts, at) - 1
        segment = asm.emitter.segments[number]
        address = segment.stored_address + at - segment.start + state.phases[block]
        if change:
            table = state.tables.get(number)
            moving = table if table and position_of(table) <= at else moving
            looks_ahead |= change != shift or asm.symbols.guess(later) > address
        if change == shift and field.size == 2:
            yield address + 1 if state.by_pages else address
        elif state.by_pages and change == shift >> 8 and field.size <= 2 and field.warning:
            yield address
        elif change:
            message = "this depends on where the code is loaded, in a way that no table can mend"
            asm.reports.warn("unrelocatable", message, text, where)
    if moving and looks_ahead and asm.dialect.fixed_passes:
        message = "this table moves the code that it lists, which sjasmplus cannot settle"
        asm.reports.warn("unsettled", message, statement_of(moving).word, moving)


DIRECTIVES = {
    **named("relocate_start", _start),
    **named("relocate_end", _end),
    **named("relocate_table", _table),
}
