"""Sharing a fixed effort among watched places: busy ones take turns, and rare ones never rest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msxbench.hardware.memory.banks import BANK_MASK, Bank
from msxbench.hardware.watches import MemoryWatch
from msxbench.msx.memory import BANK_SIZE

if TYPE_CHECKING:
    from msxbench.hardware.board import Board

Site = tuple[str, int]  # a chip, and an offset in it
LONGEST_REST = 3600  # frames


def site_at(windows: Sequence[Bank], address: int) -> Site:
    bank = windows[address >> 13]
    return bank.chip, bank.number * BANK_SIZE + (address & BANK_MASK)


def source_site(windows: Sequence[Bank], address: int) -> Site:
    """As `site_at`, but RAM goes by its address, as it does in the source."""
    return ("ram", address) if windows[address >> 13].is_ram else site_at(windows, address)


def watch_all(board: "Board", watch: MemoryWatch, sites: Iterable[Site]) -> None:
    """Set a watch on many instructions at once. Those in RAM are given by their addresses."""
    masks: dict[tuple[str, int], bytearray] = defaultdict(lambda: bytearray(BANK_SIZE))
    for chip, offset in sites:
        masks[chip, offset // BANK_SIZE][offset & BANK_MASK] = 1
    for (chip, number), mask in masks.items():
        if chip == "ram":
            watch.set_bank(board.ram.banks[number], mask)
        elif number < board.chips[chip].count:
            watch.set_bank(board.chips[chip][number], mask)


class Budget(NamedTuple):
    """Nothing rests until `savings` are spent, and no place until it has spent its `allowance`.

    After that, all of them together get `income` for each frame.
    """

    income: int
    savings: int
    allowance: int


class Rations:
    """Effort is counted, not timed, so every run finds the same."""

    def __init__(self, watches: list[MemoryWatch], budget: Budget) -> None:
        self._watches = watches
        self._income, self._savings = budget.income, budget.savings
        self._allowance = budget.allowance
        self._spent: dict[Site, int] = {}
        self._resting: set[Site] = set()
        self._due: dict[int, list[Site]] = {}
        self._frames = 0  # not the machine's, which go back with a snapshot

    def add(self, site: Site) -> None:
        if site not in self._resting:
            for watch in self._watches:
                watch.add(site[0], site[1])

    def drop(self, site: Site) -> None:
        self._resting.discard(site)
        for watch in self._watches:
            watch.discard(site[0], site[1])

    def spend(self, site: Site, effort: int = 1) -> None:
        self._savings -= effort
        spent: int = self._spent.get(site, 0) + effort
        self._spent[site] = spent
        if spent > self._allowance and self._savings < 0 and site not in self._resting:
            self.drop(site)
            self._resting.add(site)
            self._spent[site] = 0
            rest = min(spent * len(self._resting) // self._income, LONGEST_REST)
            self._due.setdefault(self._frames + 1 + rest, []).append(site)

    def next_frame(self) -> None:
        self._frames += 1
        self._savings = max(self._savings, 0) + self._income // 4
        for site in self._due.pop(self._frames, ()):
            if site in self._resting:
                self._resting.remove(site)
                self.add(site)
