"""A guard on a pointer that is not being followed, and the second look when it goes off."""

from dataclasses import dataclass, field

from msxbench.analysis.checks.memory.past import RecentPast
from msxbench.analysis.checks.memory.rations import Site, site_at, watch_all
from msxbench.analysis.checks.pointers.origins import Target
from msxbench.analysis.checks.pointers.overruns import Rules, is_outside
from msxbench.analysis.checks.pointers.tags import Access, Tag, Way
from msxbench.analysis.checks.pointers.tracker import Tracker

LOOK_BACK, LOOK_AHEAD = 12_000, 30_000  # cycles
LAST_ROUNDS = 2500  # cycles of a long loop that are followed
ONE_INSTRUCTION = 30  # cycles


@dataclass
class Guard:
    """What is known of an instruction that uses pointers, or of the byte after a table."""

    targets: set[Target] = field(default_factory=set)
    makers: set[Site] = field(default_factory=set)  # where the chases began that led here
    users: set[int] = field(default_factory=set)  # PC, as a memory watch sees it
    long_loops: dict[int, tuple[str, Tag]] = field(default_factory=dict)  # by PC, with the pair
    pair: str = ""
    displacement: int = 0
    low: int = 0  # the addresses of the target that it used last
    high: int = 0
    doubts: int = 0


class SecondLook:
    """Follows the pointers that come to a guard, on a second machine, to a little after now."""

    def __init__(self, past: RecentPast, guard: Guard, pc: int, now: int, rules: Rules) -> None:
        self._past, self._guard, self._pc, self._now, self._rules = past, guard, pc, now, rules
        self._found: list[Access] = []
        self.has_seen_end = False  # of the loop

    def outside(
        self, targets: dict[Site, Target], kept: dict[int, tuple[Tag, int]]
    ) -> list[Access]:
        """The access at the guard, if it has left its table, and those of the loop after it."""
        past, now, guard = self._past, self._now, self._guard
        if not (twin := past.twin_at(now - LOOK_BACK)):
            return []
        board, self._cpu = twin.board, twin.board.cpu
        tracker = self._tracker = Tracker(twin, targets, self._accessed, self._ended)
        tracker.kept = dict(kept)
        with board.watch.execute(lambda address: tracker.start()) as makers:
            watch_all(board, makers, guard.makers)
            past.run(twin, now - LAST_ROUNDS)
            with board.watch.execute(self._join_loop) as users:
                for pc in guard.long_loops:
                    users.add(*site_at(board.slots.windows, pc))
                past.run(twin, now + ONE_INSTRUCTION)
        if self._found and self._found[0].tag.way == Way.LOOP and tracker.is_chasing:
            past.run(twin, now + LOOK_AHEAD)
        tracker.stop(is_whole=self._cpu.halted)
        tracker.forget()
        return self._found

    def _join_loop(self, pc: int) -> None:
        if not self._tracker.is_chasing and pc in self._guard.long_loops:
            pair, tag = self._guard.long_loops[pc]
            if tag.target.start <= self._cpu[pair] < tag.target.end:
                self._tracker.adopt(pair, tag)

    def _accessed(self, access: Access) -> None:
        since = self._cpu.now() - self._now
        if since < -ONE_INSTRUCTION or not self._rules.is_candidate(access):
            return
        is_this = access.pc == self._pc and since <= ONE_INSTRUCTION
        is_same = bool(self._found) and access.tag.made_at == self._found[0].tag.made_at
        if is_outside(access) and (is_this or is_same):
            self._found.append(access)
        elif is_this:
            self._guard.targets.add(access.tag.target)

    def _ended(self, is_whole: bool) -> None:
        if self._cpu.now() >= self._now - ONE_INSTRUCTION:
            tracker = self._tracker
            is_dropped = bool(self._found) and self._found[0].tag.made_at not in tracker.cut_off
            goes_on = tracker.paused and not self._cpu.halted
            self.has_seen_end = (is_whole or is_dropped) and not goes_on
            self._cpu.stop()
