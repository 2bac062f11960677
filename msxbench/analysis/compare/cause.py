"""The variables that first went another way, and the lines that wrote them."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from msxbench.analysis.compare.lockstep import Lockstep
from msxbench.analysis.compare.names import Moves
from msxbench.errors import Span
from msxbench.machine import Machine
from msxbench.msx.memory import BANK_SIZE

MOST_PARTINGS = 4


class Store(NamedTuple):
    """A write to a byte. `place` is as in "move+3 (game.asm:21)"."""

    cycle: int
    frame: int
    value: int
    place: str
    span: Span | None


class Parting(NamedTuple):
    """A variable's two values, and each side's write to it, if there was one."""

    name: str
    frame: int
    values: tuple[int, int]
    stores: tuple[Store | None, Store | None]


def partings(start: Callable[[], Lockstep], steps: int) -> list[Parting]:
    """Plays twice more: to find the bytes that part, and then to watch them being written."""
    play = start()
    old, new = play.old.machine, play.new.machine
    moves = Moves(old.program, new.program, old.setup.medium.kind != "cartridge")
    found = _first_steps(play, moves, steps)
    if not found:
        return []
    play = start()
    old_stores = _watch(play.old.machine, list(found))
    new_stores = _watch(play.new.machine, [moves.pairs[was][1] for was in found])
    ranked = []
    for step in range(1, max(found.values()) + 1):
        began = play.old.machine.cycles, play.new.machine.cycles
        play.step()
        for was in (was for was, first in found.items() if first == step):
            name, now = moves.pairs[was]
            stores = _parting_stores(old_stores[was], new_stores[now], began)
            values = play.old.machine.memory[was], play.new.machine.memory[now]
            delays = [s.cycle - at for s, at in zip(stores, began, strict=True) if s]
            order = step, min((delay for delay in delays if delay >= 0), default=0)
            ranked.append((order, Parting(name, play.old.moment.frame, values, stores)))
    firsts: dict[str, Parting] = {}
    for _, parting in sorted(ranked, key=lambda item: item[0]):
        firsts.setdefault(parting.name.partition("+")[0], parting)
    return list(firsts.values())[:MOST_PARTINGS]


def _first_steps(play: Lockstep, moves: Moves, steps: int) -> dict[int, int]:
    """By its old address, the step after which a byte first differs. Half-done work is no guide."""
    before = np.array(list(moves.pairs), np.intp)
    after = np.array([now for _, now in moves.pairs.values()], np.intp)
    at_rest: dict[int, int] = {}
    at_work: dict[int, int] = {}  # serves for programs that never wait
    names: set[str] = set()
    while moves.pairs and play.steps < steps and len(names) < MOST_PARTINGS:
        play.step()
        if not all(side.machine.system.started for side in play.sides):
            continue
        old, new = (bytes(side.machine.memory) for side in play.sides)
        differs = np.frombuffer(old, np.uint8)[before] != np.frombuffer(new, np.uint8)[after]
        parted = [
            was
            for was in before[differs].tolist()
            if not moves.is_same_byte(old, was, new, moves.pairs[was][1])
        ]
        at_work = {was: at_work.get(was, play.steps) for was in parted}
        if play.old.waits and play.new.waits:
            at_rest = at_work | at_rest
            names.update(moves.pairs[was][0].partition("+")[0] for was in parted)
    return at_rest or at_work


def _watch(machine: Machine, addresses: list[int]) -> defaultdict[int, list[Store]]:
    stores: defaultdict[int, list[Store]] = defaultdict(list)
    board, places = machine.board, machine.places

    def note(address: int, value: int) -> None:
        if not machine.system.started:
            return
        where = places.locate(board.cpu.pc - 1 & 0xFFFF)  # the instruction's last byte
        if placed := places.placed_at(where):
            where = places.locate(placed.address)
        store = Store(
            board.now(), machine.frame, value, places.describe(where), places.span_at(where)
        )
        stores[address].append(store)

    watch = board.watch.write(note)
    for address in addresses:  # in whichever bank will be there
        for bank in range(board.chips["ram"].count):
            watch.add("ram", bank * BANK_SIZE + address % BANK_SIZE)
    return stores


def _parting_stores(
    old: list[Store], new: list[Store], began: tuple[int, int]
) -> tuple[Store | None, Store | None]:
    """The first writes of a step that disagree. A side that has none gives its latest."""
    recent = [[s for s in all if s.cycle >= at] for all, at in zip((old, new), began, strict=True)]
    if len(recent[0]) == len(recent[1]):
        for was, now in zip(*recent, strict=True):
            if was.value != now.value:
                return was, now
    return old[-1] if old else None, new[-1] if new else None
