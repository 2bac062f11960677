"""overrun, and wrong-bank through a pointer: when to follow pointers, and what to report.

Following is slow, so an instruction that makes a pointer is followed only now and then. That shows
which instructions use the pointer. These get a cheap guard, and when one of them goes where it has
not been seen to go, the last moments are run again on a second machine and followed there.
"""

from collections.abc import Callable
from dataclasses import dataclass

from msxbench.analysis.checks.base import Check
from msxbench.analysis.checks.findings import Finding, FindingKind
from msxbench.analysis.checks.memory.past import RecentPast
from msxbench.analysis.checks.memory.rations import Budget, Rations, Site, site_at, watch_all
from msxbench.analysis.checks.pointers.banks import WrongBanks
from msxbench.analysis.checks.pointers.guards import Guard, SecondLook
from msxbench.analysis.checks.pointers.origins import Target, origins_of
from msxbench.analysis.checks.pointers.overruns import FARTHEST, Rules, excess, is_outside
from msxbench.analysis.checks.pointers.tags import Access, Tag, Way
from msxbench.analysis.checks.pointers.tracker import Tracker
from msxbench.hardware.device import State
from msxbench.hardware.memory.banks import TRAP
from msxbench.isa import effects
from msxbench.runtime.backtrace import StackSnapshot

OVERRUN = FindingKind(
    "overrun",
    "an index, a loop or a copy leaves its table or variable",
    follows_damage=True,
)
CHASES = Budget(income=8, savings=10_000, allowance=100)  # in instructions
GUARDS = Budget(income=10, savings=5000, allowance=64)
FENCES = Budget(income=3, savings=3000, allowance=32)
CHASE_EFFORT = 10  # what starting and ending one costs, in instructions
LONG_LOOP = 16  # rounds, which may be more than one chase can follow
LOOKS_AT_FIRST, FRAMES_A_LOOK = 12, 60  # how often it may look back
MOST_DOUBTS = 3  # times that a guard may ask in vain
WALK_ENDS_AFTER = 20  # frames in which a pointer in a variable has gone no farther


@dataclass
class Walk:
    """A loop that has left its table. It is judged by where it ends."""

    farthest: Access
    snapshot: StackSnapshot
    frame: int


class Pointers(Check):
    KINDS = (OVERRUN,)
    STATE_KEY = "pointers"

    def attach(self) -> None:
        board, system = self.board, self.machine.system
        self._cpu, self._windows = board.cpu, board.slots.windows
        self._banks, self._past = self.need(WrongBanks), self.need(RecentPast)
        self._origins = origins_of(self.machine.program)
        self._rules = Rules(self.places, self.machine.program)
        self._targets = {
            self._banks.site_of(placed): target
            for placed, instruction, target in self._origins.uses
            if instruction.target is None and instruction.form.operands[-1] != "(nn)"
        }
        self._tracker = Tracker(system, self._targets, self._accessed, self._chase_ended)
        self._walks: dict[tuple[Site, str], Walk] = {}
        self._guards: dict[Site, Guard] = {}
        self._fences: dict[Site, Guard] = {}
        self._learnt: dict[int, Tag] = {}  # by PC, the last
        self._looks = LOOKS_AT_FIRST * FRAMES_A_LOOK
        self._variables: set[int] = set()  # that hold pointers, and whose readers are watched
        self._meant: set[tuple[Site, Target]] = set()
        self._indexes: dict[tuple[Site, Target], Finding] = {}
        self._makers = self.keep(board.watch.execute(self._made))
        self._chases = Rations([self._makers], CHASES)
        uses = self.keep(board.watch.execute(self._guard))
        self._uses = Rations([uses], GUARDS)
        ends = [self.keep(watch(self._fence)) for watch in (board.watch.read, board.watch.write)]
        self._ends = Rations(ends, FENCES)
        self.keep(system.on_call.subscribe(self._called))
        self.keep(self.findings.on_hang.subscribe(lambda: self._settle(lambda walk: True)))
        self.keep(board.slots.on_poke.subscribe(self._poked))
        if not {OVERRUN.name, "wrong-bank"} <= self.findings.ignored:
            worth = [site for site, target in self._targets.items() if self._is_worth(target)]
            watch_all(board, self._makers, worth)
            self._past.wanted |= bool(worth)

    def _is_worth(self, target: Target) -> bool:
        is_table = target.extent.kind != "routine" and target.extent.size > 1
        return is_table or self._banks.home(target) is not None

    def forget(self) -> None:
        self._walks.clear()
        self._tracker.forget()
        self._indexes.clear()

    def _called(self, routine: str | int, max_cycles: int, interrupts: bool) -> None:
        self._tracker.stop(is_whole=True)
        self._next_turn()

    def _poked(self, start: int, stop: int) -> None:
        for address in [at for at in self._tracker.kept if start <= at <= stop]:
            del self._tracker.kept[address]

    def _next_turn(self) -> None:
        self._looks += 1
        for rations in self._chases, self._uses, self._ends:
            rations.next_frame()

    def end_of_frame(self) -> None:
        self._next_turn()
        if self._walks:
            self._settle_dropped()
            self._settle(lambda walk: self.board.vdp.frame > walk.frame + WALK_ENDS_AFTER)

    def _settle_dropped(self) -> None:
        waiting = self._tracker.still_about()
        self._settle(lambda walk: walk.farthest.tag.made_at not in waiting)

    # Following on the machine itself

    def _made(self, address: int) -> None:
        self._tracker.start()

    def _chase_ended(self, is_whole: bool) -> None:
        tracker = self._tracker
        self._chases.spend(self._watched(tracker.began_at), tracker.steps + CHASE_EFFORT)
        for address in tracker.kept.keys() - self._variables:
            self._watch_readers(address)
        for key in [key for key in self._walks if key[0] in tracker.cut_off]:
            del self._walks[key]
        if self._walks:
            self._settle_dropped()

    def _watch_readers(self, address: int) -> None:
        self._variables.add(address)
        for placed in self._origins.fetches.get(address, ()):
            self._chases.add(self._watched(self._banks.site_of(placed)))

    def _watched(self, site: Site) -> Site:
        """A watch wants a place in RAM by its offset in the chip, and not by its address."""
        return site_at(self._windows, site[1]) if site[0] == "ram" else site

    def _accessed(self, access: Access) -> None:
        tag, target = access.tag, access.tag.target
        address = access.address
        if access.length:
            address = min(max(address, target.start), target.end - 1)
        if access.kind != "write" and self._banks.is_away(target, address):
            self._banks.report(target, address, access.kind, self.inspector.here())
        elif tag.way == Way.FIXED and is_outside(access) and access.kind != "jump":
            self._meant.add((tag.made_at, target))  # the source spells out that it leaves
        elif not self._rules.is_candidate(access) or (tag.made_at, target) in self._meant:
            pass
        elif not is_outside(access):
            if walk := self._walks.get((tag.made_at, access.kind)):  # it has begun again
                self._settle(lambda other: other is walk)
            self._learn(access)
        else:
            self._left(access, self.inspector.here)

    def _is_read_ahead(self, access: Access) -> bool:
        """A loop may end by fetching the element for its next round, which does not come."""
        load = self.inspector.decode(access.pc)
        is_last = self.inspector.decode(load.next_address).form.mnemonic == "djnz"
        return is_last and load.form.mnemonic == "ld" and access.kind == "read"

    def _left(self, access: Access, snapshot: Callable[[], StackSnapshot]) -> None:
        tag, frame = access.tag, self.board.vdp.frame
        # A ring is a buffer that is filled a little at a time.
        is_ring = tag.fetched_at and access.kind == "write" and not access.length
        if tag.way == Way.INDEX or (is_ring and excess(access) <= tag.stride):
            self._report(access, snapshot())
        elif excess(access) <= tag.stride and self._is_read_ahead(access):
            pass
        elif not (walk := self._walks.get((tag.made_at, access.kind))):
            self._walks[tag.made_at, access.kind] = Walk(access, snapshot(), frame)
        elif excess(access) > excess(walk.farthest):
            walk.farthest, walk.frame = access, frame

    def _settle(self, has_ended: Callable[[Walk], bool]) -> None:
        for key, walk in list(self._walks.items()):
            if has_ended(walk):
                del self._walks[key]
                self._report(walk.farthest, walk.snapshot)

    def _report(self, access: Access, snapshot: StackSnapshot) -> None:
        tag, verdict = access.tag, self._rules.judge(access)
        key = tag.made_at, tag.target
        earlier = self._indexes.get(key)
        if earlier and verdict != "error" and self._rules.is_in_relative(access):
            earlier.may_be_meant = True  # it goes on and on, so it was never one too far
        if verdict == "meant":
            self._meant.add(key)
            return
        message, mend = self._rules.describe(access)
        is_note = verdict == "note"
        if is_note and earlier:
            self.findings.again(earlier)
            return
        # Overwritten variables send a pointer anywhere, but hardly one element too far.
        is_own_mistake = tag.way == Way.LOOP and excess(access) <= tag.stride
        finding = self.findings.add(
            OVERRUN._replace(follows_damage=not is_own_mistake),
            snapshot,
            message,
            notes=self._rules.origin(tag),
            group=tag.target.name,
            may_be_meant=is_note,
            mend=mend,
        )
        if finding and tag.way == Way.INDEX and finding.group == tag.target.name:
            self._indexes.setdefault(key, finding)
        is_harmful = access.kind == "write" or self._rules.holds_addresses(tag.target)
        if finding and finding.count == 1 and is_harmful:
            self.findings.does_damage(finding)
        elif finding and not is_note:
            self.findings.gives_bad_pointer(finding)

    # Guards

    def _learn(self, access: Access) -> None:
        tag, target, pc = access.tag, access.tag.target, access.pc
        if self._learnt.get(pc) is tag:
            return
        self._learnt[pc] = tag
        instruction = self.inspector.decode(pc)
        does = effects(instruction.form)
        place = does.store if access.kind == "write" else does.load
        if tag.way == Way.LOOP:
            # The address at which this instruction would first be outside.
            past = target.end + (access.address - target.end) % tag.stride & 0xFFFF
            guards, rations, site = self._fences, self._ends, site_at(self._windows, past)
        else:
            guards, rations, site = self._guards, self._uses, site_at(self._windows, pc)
        if not (guard := guards.get(site)):
            guard = guards[site] = Guard(pair=place[:2])
            guard.displacement = instruction.values[0] if len(place) > 2 else 0
            is_shortcut = guards is self._guards and self.board.slots.marks[pc] & TRAP
            if place and not is_shortcut:
                rations.add(site)
        guard.targets.add(target)
        guard.makers.add(tag.fetched_at or tag.made_at)
        guard.makers.add(self._tracker.began_at)
        guard.users.add(instruction.next_address)
        if tag.way == Way.LOOP and place and target.extent.size >= LONG_LOOP * tag.stride:
            guard.long_loops[pc] = place[:2], tag

    def _guard(self, pc: int) -> None:
        site = site_at(self._windows, pc)
        guard = self._guards[site]
        self._uses.spend(site)
        address = self._cpu[guard.pair] + guard.displacement & 0xFFFF
        if guard.low <= address < guard.high or self._tracker.is_chasing:
            return
        for target in guard.targets:
            if target.start <= address < target.end:
                guard.low, guard.high = target.start, target.end
                return
        is_near = any(one.start - FARTHEST < address < one.end + FARTHEST for one in guard.targets)
        # The last looks are kept for the guards that have never asked in vain.
        if is_near and self._looks > (0 if guard.doubts else -LOOKS_AT_FIRST * FRAMES_A_LOOK):
            self._look_back(guard, self.inspector.here())
            if guard.doubts >= MOST_DOUBTS:
                self._uses.drop(site)

    def _fence(self, address: int, value: int) -> None:
        site = site_at(self._windows, address)
        guard = self._fences[site]
        self._ends.spend(site)
        if self._cpu.pc in guard.users:
            if not self._tracker.is_chasing and self._looks > 0:
                self._look_back(guard, self.inspector.at_access(address))
            # It has been judged, or else this instruction also works on what follows the table.
            self._ends.drop(site)

    def _look_back(self, guard: Guard, snapshot: StackSnapshot) -> None:
        guard.doubts += 1
        self._looks -= FRAMES_A_LOOK
        if not self.findings.is_open:
            return
        second = SecondLook(self._past, guard, snapshot.pc, self._cpu.now(), self._rules)
        found = second.outside(self._targets, self._tracker.kept)
        if not found or (found[0].tag.made_at, found[0].tag.target) in self._meant:
            return
        if found[0].tag.way == Way.INDEX or found[0].tag.fetched_at:
            self._left(found[0], lambda: snapshot)
        elif second.has_seen_end and not (len(found) == 1 and self._is_read_ahead(found[0])):
            self._report(max(found, key=excess), snapshot)

    def save(self) -> State:
        kept = [
            [address, value, tag.target.name, *tag.made_at, int(tag.way), tag.stride, *tag.trail]
            for address, (tag, value) in self._tracker.in_memory().items()
        ]
        return {"kept": kept}

    def load(self, state: State | None) -> None:
        self.forget()
        self._tracker.kept.clear()
        kept = state["kept"] if state else ()
        for address, value, name, chip, offset, way, stride, *trail in kept:
            if name in self._origins.extents and 0 <= address <= 0xFFFF and stride > 0:
                tag = Tag(self._origins.target(name), (chip, offset), Way(way), (*trail,), stride)
                self._tracker.kept[address] = tag, value
                if address not in self._variables:
                    self._watch_readers(address)
