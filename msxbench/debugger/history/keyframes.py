"""The past of a machine. It is deterministic, so that is its keys and a state now and then."""

import marshal
import zlib
from bisect import bisect_left, bisect_right
from collections import deque
from operator import attrgetter
from typing import NamedTuple

from msxbench.hardware.device import State
from msxbench.hardware.memory.banks import BANK_MASK, BLANK
from msxbench.program import Location
from msxbench.replay import Replay
from msxbench.runtime.system import System

BUDGET = 120 << 20  # bytes
DENSE_FRAMES = 10 * 60 * 60  # over the budget, what is older than this is thinned out first
SCRATCH_KEYFRAMES = 48
VRAM_BLOCK = 0x800
_OVERHEAD = 1500  # bytes of Python's own for a keyframe
_CYCLE, _FRAME = attrgetter("cycle"), attrgetter("frame")


class Keyframe(NamedTuple):
    """A whole state. Blocks of memory that have not changed are shared with the one before."""

    cycle: int
    frame: int
    at_frame_start: bool
    sp: int
    ram: dict[str, bytes]
    vram: list[bytes]
    rest: bytes
    observers: int  # how many observers, such as the checks, have their own state in `rest`

    @classmethod
    def of(cls, system: System, at_frame_start: bool, before: "Keyframe | None") -> "Keyframe":
        state, board = system.save(), system.board
        ram, vram = state["ram"].pop("banks"), state["vdp"].pop("vram")
        starts = range(0, len(vram), VRAM_BLOCK)
        if before is None:
            blocks = [vram[at : at + VRAM_BLOCK] for at in starts]
        else:
            blocks = [
                old if vram.startswith(old, at) else vram[at : at + VRAM_BLOCK]
                for at, old in zip(starts, before.vram, strict=True)
            ]
            ram = ram | {n: old for n, old in before.ram.items() if old == ram.get(n)}
        cpu, observers = board.cpu, len(system.saved_observers)
        rest = zlib.compress(marshal.dumps(state), 1 if observers else 0)
        return cls(cpu.time, board.vdp.frame, at_frame_start, cpu.sp, ram, blocks, rest, observers)

    def state(self) -> State:
        state: State = marshal.loads(zlib.decompress(self.rest))
        state["ram"]["banks"], state["vdp"]["vram"] = self.ram, b"".join(self.vram)
        return state

    def peek(self, where: Location) -> int:
        """A byte of RAM, SRAM or VRAM."""
        if where.chip == "vram":
            return self.vram[where.address // VRAM_BLOCK][where.address % VRAM_BLOCK]
        if where.chip == "sram":
            sram: bytes = self.state()["cartridge"]["sram"]
            return sram[where.address % len(sram)]
        return self.ram.get(str(where.bank), BLANK)[where.address & BANK_MASK]

    def holds(self, where: Location, data: bytes) -> bool:
        """Whether RAM has these bytes, as far as they lie within the bank."""
        start = where.address & BANK_MASK
        return data.startswith(self.ram.get(str(where.bank), BLANK)[start : start + len(data)])

    def size_after(self, before: "Keyframe | None") -> int:
        """The memory that it adds to that of `before`."""
        shared = {*map(id, before.vram), *map(id, before.ram.values())} if before else ()
        own = [len(block) for block in (*self.vram, *self.ram.values()) if id(block) not in shared]
        return sum(own) + len(self.rest) + _OVERHEAD


class History:
    """`keyframes` span all of it. `edits` are those among them that running does not lead to.

    Scratch keyframes are left behind by jumps, so that the next jump nearby is short.
    """

    def __init__(self, first: Keyframe, keys: Replay) -> None:
        self.keys = keys
        self.keyframes = [first]
        self.edits: list[Keyframe] = []
        self.size = first.size_after(None)
        self.version = 0  # changes whenever what was known about some moment stops being true
        self._scratch: deque[Keyframe] = deque(maxlen=SCRATCH_KEYFRAMES)

    @property
    def first(self) -> Keyframe:
        return self.keyframes[0]

    @property
    def last(self) -> Keyframe:
        return self.keyframes[-1]

    def latest(self, cycle: int, frame: int | None = None, observers: int = 0) -> Keyframe:
        """The last keyframe up to `cycle` and before `frame`, or else the first."""
        index = bisect_right(self.keyframes, cycle, key=_CYCLE)
        if frame is not None:
            index = min(index, bisect_left(self.keyframes, frame, key=_FRAME))
        best = self.keyframes[max(index - 1, 0)]
        for other in self._scratch:
            is_in_time = other.cycle <= cycle and (frame is None or other.frame < frame)
            if is_in_time and other.cycle > best.cycle and other.observers >= observers:
                best = other
        return best

    def before(self, cycle: int) -> list[Keyframe]:
        """All keyframes before a cycle, the latest first."""
        both = {k.cycle: k for k in (*self.keyframes, *self._scratch) if k.cycle < cycle}
        return sorted(both.values(), key=_CYCLE, reverse=True)

    def edit_after(self, cycle: int) -> Keyframe | None:
        index = bisect_right(self.edits, cycle, key=_CYCLE)
        return self.edits[index] if index < len(self.edits) else None

    def add_scratch(self, system: System) -> None:
        """Keep the state at the start of a frame for a while."""
        before = self.latest(system.board.cpu.time, observers=len(system.saved_observers))
        if before.cycle != system.board.cpu.time:
            self._scratch.append(Keyframe.of(system, True, before))

    def add(self, system: System, at_frame_start: bool) -> None:
        self.append(Keyframe.of(system, at_frame_start, self.last))

    def append(self, keyframe: Keyframe) -> None:
        self.size += keyframe.size_after(self.last)
        self.keyframes.append(keyframe)
        while self.size > BUDGET and len(self.keyframes) > 2:
            self._thin_out()

    def add_edit(self, system: System, at_frame_start: bool) -> None:
        """The state has been changed from outside, so what followed it no longer does."""
        cycle = system.board.cpu.time
        if cycle == self.first.cycle:
            self.cut(cycle)
            self.keyframes[0] = Keyframe.of(system, at_frame_start, self.first)
        else:
            self.cut(cycle - 1)
            self.add(system, at_frame_start)
            self.edits.append(self.last)

    def cut(self, cycle: int) -> None:
        """Forget the states after `cycle`."""
        self.version += 1
        while self.last.cycle > cycle:
            self.size -= self.keyframes.pop().size_after(self.last)
        self._keep_between(0, cycle)

    def _keep_between(self, start: int, stop: int) -> None:
        self.edits = [edit for edit in self.edits if start <= edit.cycle <= stop]
        scratch = [other for other in self._scratch if start <= other.cycle <= stop]
        self._scratch = deque(scratch, SCRATCH_KEYFRAMES)

    def _thin_out(self) -> None:
        """Drop the keyframes that leave the smallest gaps; failing that, the oldest."""
        keyframes, pinned = self.keyframes, {edit.cycle for edit in self.edits}
        oldest_dense = self.last.frame - DENSE_FRAMES

        def gap(index: int) -> float:
            frames = keyframes[index + 1].frame - keyframes[index - 1].frame
            return frames / (16 if keyframes[index].frame < oldest_dense else 1)

        # Only every other one may go, so that no gap is more than the two that were measured.
        spare = [n for n in range(1, len(keyframes) - 1, 2) if keyframes[n].cycle not in pinned]
        count = len(keyframes) // 8 + 1
        gone = set(sorted(spare, key=gap)[:count] if len(spare) >= count else range(count))
        self.keyframes = kept = [k for n, k in enumerate(keyframes) if n not in gone]
        self.size = sum(map(Keyframe.size_after, kept, [None, *kept]))
        self._keep_between(self.first.cycle, self.last.cycle)
