"""One build on one machine, with its history: running it on, and jumping about in it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from msxbench.debugger.breakpoints import Breakpoint, Hit, Probes, Stop, stop_for
from msxbench.debugger.history.first_uses import FirstUses
from msxbench.debugger.history.keyframes import History, Keyframe
from msxbench.debugger.history.past import Past, load_since
from msxbench.debugger.history.playhead import MOST_FRAMES, Playhead
from msxbench.debugger.lines import Lines
from msxbench.errors import DiagnosticError, MsxbenchError
from msxbench.hardware.device import NEVER
from msxbench.hardware.video import Sprite
from msxbench.machine import Machine
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Location
from msxbench.replay import MAX_FRAMES, Replay

if TYPE_CHECKING:
    from msxbench.debugger.findings import FindingStops

_FULL_LOAD, _UNKNOWN_LOAD = 250, 255
# A watch on all of memory slows the machine to a few frames a second, so a slice is far shorter.
SLICE_CYCLES = 10_000


class Stopped(Exception):
    """Ends a motion from however deep inside it."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Timeline:
    """History begins where the machine is. `keys` count from power-on, and may reach further."""

    def __init__(self, machine: Machine, keys: Replay, breakpoints: list[Breakpoint]) -> None:
        self.machine, self.system, self.breakpoints = machine, machine.system, breakpoints
        self.cpu, self.vdp = machine.board.cpu, machine.board.vdp
        machine.play(None)
        machine.advance(machine.frame)  # refuses a program that cannot be run
        at_frame_start = not machine.cycles or keys.length <= machine.frame
        self.history = History(Keyframe.of(self.system, at_frame_start, None), keys)
        self.playhead, self.lines = Playhead(self.system, self.history), Lines(self.system)
        self.held = machine.held  # in the frames that have no keys yet
        # The cycle of the last stop, whose breakpoints are behind us.
        self.passed: int | None = None
        # For each step back that led here: the motion undone, the cycle that it led to and the
        # version of history; and with that the cycle that it came from.
        self.steps_back: dict[tuple[str, int, int], int] = {}
        self.findings: FindingStops | None = None
        self._uses: FirstUses | None = None
        self._probes: Probes | None = None
        self._failure: tuple[int, Stop] | None = None  # with its cycle
        self._loads = bytearray()
        self._left_at, self._left_held = machine.cycles, machine.held
        machine.memory.on_write = machine.vram.on_write = self.edited

    @cached_property
    def past(self) -> Past:
        return Past(self.system.setup, self.history)

    @property
    def is_current(self) -> bool:
        """False if someone has run, reset or restored the machine behind our back."""
        return self.cpu.time == self._left_at and self.system is self.machine.system

    @property
    def frames_begun(self) -> int:
        return self.vdp.frame if self.system.at_frame_start else self.vdp.frame + 1

    def _settle(self) -> None:
        self._left_at, self._left_held = self.cpu.time, self.machine.held

    def _arm(self) -> Probes:
        probes = self._probes = self._probes or Probes(self.system, self.breakpoints)
        probes.passed = self.passed
        if self.findings:
            self.findings.is_armed = True
        return probes

    def disarm(self) -> None:
        """Take the breakpoints off the machine, until the next run forwards."""
        if self._probes:
            self._probes.remove()
            self._probes = None
        if self.findings:
            self.findings.is_armed = False

    def check(self, on: bool) -> None:
        """Switch the checks on or off. They slow the machine down, and take a while to import."""
        if on and not self.findings:
            from msxbench.debugger.findings import FindingStops

            self.findings = FindingStops(self.machine)
        elif self.findings and not on:
            self.findings.close()
            self.findings = None

    # Hot reload

    def watch_uses(self) -> None:
        """From power-on, note what a later build needs to know for `take_over`."""
        if not self.cpu.time and self.system.setup.medium.kind == "cartridge":
            self._uses = FirstUses(self.system)

    def close(self) -> None:
        self.disarm()
        if self._uses:
            self._uses.close()

    def take_over(self, old: "Timeline") -> None:
        """From power-on, jump as far into another build's history as this one would repeat it."""
        if not (self._uses and old._uses) or self.system.saved_observers:
            return  # what the checks know depends on the source too
        if self.history.first.state() != old.history.first.state():
            return
        until = old._uses.alike_until(self.system.setup)
        if old.history.edits:  # a reload plays only the keys
            until = min(until, old.history.edits[0].cycle - 1)
        for keyframe in old.history.keyframes[1:]:
            if keyframe.cycle > until or keyframe.frame >= old.vdp.frame or keyframe.observers:
                break
            self.history.append(keyframe)
        if self.history.last.cycle:
            self._uses.take_over(old._uses, self.history.last.cycle)
            self.playhead.load(self.history.last)
            self._settle()

    # Changing the future

    def hold(self, keys: frozenset[str]) -> None:
        """Hold these keys from the next frame to begin, and forget the future."""
        self.held = keys
        if self.frames_begun < self.history.keys.length:
            self.history.keys.truncate(self.frames_begun)
            self.history.cut(self.cpu.time)
            self._forget_future()

    def notice_keys(self) -> None:
        """Take on keys that were pressed on the machine itself."""
        if (held := self.machine.held) != self._left_held:
            self.machine.board.keys = self._left_held
            self.hold(held)

    def edited(self) -> None:
        if self.is_current:
            self.history.add_edit(self.system, self.system.at_frame_start)
            self._forget_future()

    def _forget_future(self) -> None:
        self._failure = None
        del self._loads[self.vdp.frame :]
        if self._uses:
            self._uses.forget_from(self.cpu.time)
        if self.findings:
            self.findings.forget_future()

    # Forwards

    def advance(self, frames: int = 1, cycle: int = NEVER, picture: bool = True) -> None:
        """Run for some frames, to a cycle or to a watch. A breakpoint raises `Stopped`."""
        cpu, vdp, playhead, keys = self.cpu, self.vdp, self.playhead, self.history.keys
        if self._failure and cpu.time >= self._failure[0]:
            raise Stopped(self._failure[1])
        probes, frame, known = self._arm(), vdp.frame, keys.length
        if frame >= MAX_FRAMES:
            raise Stopped(Stop("error", "a session holds a day of play; start it again"))
        frames = min(frames, MAX_FRAMES - frame)
        if frame + frames > known:
            if frame > known:
                keys.record(known, frozenset())
            keys.record(max(frame, known), self.held)
            keys.length = frame + frames
        start, waited, is_whole = cpu.time, cpu.waited, self.system.at_frame_start
        failure = None
        try:
            playhead.record(frame + frames, cycle, picture)
        except MsxbenchError as error:
            diagnostics = tuple(error.diagnostics) if isinstance(error, DiagnosticError) else ()
            failure = Stop("error", str(error), (), diagnostics)
            self._failure = cpu.time, failure
        finally:
            keys.truncate(max(known, self.frames_begun))
            self._settle()
        if is_whole and self.system.at_frame_start and vdp.frame == frame + 1:
            self._keep_load(frame, load_since(cpu, start, waited))
        self.system.guards.after_run()
        hits, finding = probes.take(), self.findings.take() if self.findings else None
        if failure or finding or hits:
            raise Stopped(failure or finding or stop_for(hits))

    def replay(self, frame: int, picture: bool) -> None:
        """Play the recorded keys up to a frame, past any breakpoints."""
        self.playhead.record(frame, picture=picture)
        self._settle()

    # Anywhere

    def seek(self, frame: int | None = None, cycle: int = NEVER) -> None:
        """Jump to the start of a frame or to a cycle, past any breakpoints."""
        self.disarm()
        playhead, last = self.playhead, self.history.last
        self.passed, self.steps_back = None, {}
        for point in self.breakpoints:
            point.last_seen = None
        try:
            if frame is not None and frame > last.frame + MOST_FRAMES:  # keys not yet played
                playhead.load(last)
                with suppress(MsxbenchError):  # the jump will end there too
                    playhead.record(frame, cycle)
            playhead.seek(frame, cycle, picture=True)
            self._notice_entry()
        finally:
            self._settle()

    def seek_start(self) -> None:
        """Jump back to the program's first instruction, or to where history begins if later."""
        now, entry = self.cpu.time, self.entry
        self.seek(cycle=0)
        if not self.system.started:
            with self.machine.board.watch.execute(lambda _: True).add(entry.chip, entry.offset):
                self.playhead.run(cycle=now, picture=True)
            self._notice_entry()
            self._settle()

    def _notice_entry(self) -> None:
        """A run that ends just at the program's first instruction has not yet seen it start."""
        if not self.system.started and self.system.places.next_instruction() == self.entry:
            self.machine.board.watch.at_breakpoint(self.cpu.pc)

    @property
    def entry(self) -> Location:
        medium = self.system.setup.medium
        if entry := self.system.loaders_entry:
            return entry
        if medium.kind != "cartridge":
            return Location.in_ram(medium.entry)
        offset = medium.init - self.machine.board.cartridge.address
        return Location("cartridge", offset % len(medium.rom) // BANK_SIZE, medium.init)

    def search_back(self) -> Iterator[list[Hit]]:
        """Look for the last hit of any breakpoint. Yields often, and at last the answer."""
        points = [point for point in self.breakpoints if point.is_active and not point.log]
        if not points:
            return
        # On a machine of its own, since a front end may look into the past between two turns.
        past, last = Past(self.system.setup, self.history), list[Hit]()
        for keyframe, end in past.stretches(self.cpu.time):
            past.load(keyframe)
            probes = Probes(past.system, points, looks_back=True)
            with suppress(MsxbenchError):  # history ends where the program went wrong
                while past.cpu.time < end:
                    until = min(past.cpu.time + SLICE_CYCLES, end)
                    past.run(cycle=until, last_edit=until < end)
                    last = probes.take() or last
                    yield []
            if last := probes.take() or last:
                yield last
                return
            probes.remove()

    # The last frames

    def _last_frames(self, count: int) -> range:
        return range(max(self.vdp.frame - count, self.history.first.frame + 1), self.vdp.frame)

    def _keep_load(self, frame: int, load: float) -> None:
        self._loads += bytes([_UNKNOWN_LOAD]) * (frame + 1 - len(self._loads))
        self._loads[frame] = round(_FULL_LOAD * load)

    def loads(self, count: int) -> list[float]:
        frames, known = self._last_frames(count), self._loads
        if missing := [n for n in frames if n >= len(known) or known[n] == _UNKNOWN_LOAD]:
            for frame, load in self.past.frames(missing):
                self._keep_load(frame, load)
        return [known[frame] / _FULL_LOAD for frame in frames]

    def sprites(self, count: int) -> list[tuple[int, list[Sprite]]]:
        vdp = self.past.vdp
        return [(vdp.frame, vdp.sprites()) for _ in self.past.frames(self._last_frames(count))]
