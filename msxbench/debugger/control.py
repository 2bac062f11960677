"""Runs, steps and jumps in time."""

from collections.abc import Iterable
from functools import partial
from time import perf_counter

from msxbench.debugger.breakpoints import Hit, Stop, stop_for
from msxbench.debugger.history.stack import DEEPEST, call_stack
from msxbench.debugger.lines import Lines, is_same_line
from msxbench.debugger.stepping import Motion, Stepper, cycle_before
from msxbench.debugger.stopping import Stopping
from msxbench.debugger.timeline import Stopped, Timeline
from msxbench.errors import Span, UnknownName, UsageError
from msxbench.machine import Machine, whole_frames
from msxbench.msx.keys import key_set
from msxbench.program import Location
from msxbench.replay import Replay
from msxbench.runtime.backtrace import StackFrame
from msxbench.runtime.signals import ctrl_c_between_instructions

MOTIONS = ("into", "over", "out", "instruction", "over-instruction", "reverse")
STEP_FRAMES, RESUME_FRAMES = 600, 3600  # how long a step and `resume` may take by default
SEARCH_SECONDS = 0.012  # of a search backwards in each `run_frame`
_START = Stop("start", "there is nothing before this")


class Control(Stopping):
    """The part of `Session` that moves the machine and says where it stands."""

    def __init__(self, machine: Machine) -> None:
        super().__init__()
        self.machine = machine
        self.stop: Stop | None = None  # why it stands where it does, if not at the end of a frame
        self._motion: Motion | None = None
        self._stack: list[StackFrame] = []
        self._stack_key: object = None
        self._begin_history(machine.replay or (None if machine.cycles else Replay()))

    def __repr__(self) -> str:
        here = self.machine.places.describe(self.machine.places.next_instruction())
        return f"<Session of {self.machine.program.name} in frame {self.machine.frame}, at {here}>"

    @property
    def _now(self) -> Timeline:
        """The timeline, after whatever the user has done to the machine itself."""
        if not self._timeline.is_current:
            self.adopt(None)
        self._timeline.notice_keys()
        return self._timeline

    # Forwards

    def hold(self, *keys: str) -> None:
        """Hold just these keys from the next frame on. This forgets any future."""
        self._now.hold(key_set(keys))

    def run_frame(
        self, keys: Iterable[str] | str | None = None, picture: bool = True
    ) -> Stop | None:
        """Run to the end of the frame, or carry on with what `begin` began.

        Without `keys` it takes those that were recorded, or else those that were held last.
        """
        timeline, frame = self._now, self.machine.frame
        if keys is not None:
            held = key_set(keys)
            if timeline.system.at_frame_start and held != timeline.history.keys.keys_at(frame):
                timeline.hold(held)
            timeline.held = held
        self.stop = None
        try:
            if self._motion:
                next(self._motion)
            else:
                while self.machine.frame == frame:
                    timeline.advance(picture=picture)
        except StopIteration:
            return self._stopped(Stop("step"))
        except Stopped as stopped:
            return self._stopped(stopped.stop)
        return None

    def run_frames(self, count: int, picture: bool = True) -> Stop | None:
        """Run to the end of `count` more frames. Returns a `Stop` only if it stopped sooner."""
        timeline, last = self._now, self.machine.frame + whole_frames(count)
        self._cancel()
        try:
            while (left := last - self.machine.frame) > 0:
                with ctrl_c_between_instructions(timeline.cpu, left > 1):
                    timeline.advance(left, picture=picture)
        except Stopped as stopped:
            return self._stopped(stopped.stop)
        return None

    def resume(self, max_frames: int = RESUME_FRAMES) -> Stop:
        """Run to the next breakpoint or watchpoint; the `Stop` says which, or "limit"."""
        stop = self.run_frames(max_frames)
        return stop or self._stopped(Stop("limit", f"nothing stopped it in {max_frames} frames"))

    def begin(self, motion: str, caller: StackFrame | None = None) -> None:
        """Start one of `MOTIONS`, which `run_frame` carries on until it returns a `Stop`.

        A step "out" goes as far as `caller`, if that frame of the stack is given.
        """
        if motion not in MOTIONS:
            raise UnknownName("motion", motion, MOTIONS)
        timeline = self._now
        stepper = Stepper(timeline.system, timeline.lines, partial(timeline.advance, 1))
        here = motion, timeline.cpu.time, timeline.history.version
        if here in timeline.steps_back:
            # It may have come out of an interrupt handler, which a step would not go back into.
            steps = stepper.run_to(timeline.steps_back.pop(here))
        elif motion == "out":
            frames = [caller] if caller else self.stack()
            returns = [f.stack_address for f in frames if f.stack_address is not None]
            if not returns:
                raise UsageError("there is nothing to step out of: no call led here")
            steps = stepper.out(returns[0])
        elif motion == "reverse":
            steps = self._reverse()
        elif motion.endswith("instruction"):
            steps = stepper.instruction(over=motion != "instruction")
        else:
            steps = stepper.line(self._depth() if motion == "over" else None)
        self._cancel()
        self._motion, timeline.passed = steps, self.machine.cycles

    def pause(self, reason: str = "pause") -> Stop:
        """Stand still here, and give up any motion that has begun."""
        return self._stopped(Stop(reason))

    def _finish(self, motion: str, max_frames: int) -> Stop:
        self.begin(motion)
        last = self.machine.frame + max_frames
        try:
            while not (stop := self.run_frame()):
                if self.machine.frame > last:
                    return self._stopped(Stop("limit", f"it did not end in {max_frames} frames"))
        except BaseException:  # such as Ctrl-C
            self._cancel()
            raise
        return stop

    def step_into(self, max_frames: int = STEP_FRAMES) -> Stop:
        """To the next line that runs, though not into the BIOS."""
        return self._finish("into", max_frames)

    def step_over(self, max_frames: int = STEP_FRAMES) -> Stop:
        """To the next line, over any call or macro on this one."""
        return self._finish("over", max_frames)

    def step_out(self, max_frames: int = STEP_FRAMES) -> Stop:
        """To where the routine returns."""
        return self._finish("out", max_frames)

    def step_instruction(self, max_frames: int = STEP_FRAMES) -> Stop:
        """To the next instruction, into the BIOS too. An `ldir` is one step."""
        return self._finish("instruction", max_frames)

    def _cancel(self) -> None:
        if self._motion:
            self._motion.close()
        self._motion = self.stop = None

    def _stopped(self, stop: Stop) -> Stop:
        self._cancel()
        if self.goal:
            self.remove(self.goal)
            self.goal = None
        self.stop = stop
        if stop.reason in ("breakpoint", "step"):
            self._timeline.passed = self.machine.cycles
        return stop

    # Backwards

    def step_back(self) -> Stop:
        """To the line that ran before this one: the opposite of `step_into`."""
        return self._step_back("into", None)

    def step_back_over(self) -> Stop:
        """The opposite of `step_over`."""
        return self._step_back("over", self._depth())

    def step_back_instruction(self) -> Stop:
        """To the instruction that ran before this one."""
        return self._step_back("instruction", None)

    def _step_back(self, undone: str, depth: int | None) -> Stop:
        timeline, by_line = self._now, undone != "instruction"
        cycle = cycle_before(timeline.past, timeline.lines, timeline.system, by_line, depth)
        if cycle is None:
            return self._stopped(_START)
        self._cancel()
        chain = timeline.steps_back
        chain[undone, cycle, timeline.history.version] = timeline.cpu.time
        timeline.seek(cycle=cycle)
        timeline.steps_back = chain
        return self._stopped(Stop("step"))

    def resume_back(self) -> Stop:
        """Back to the last breakpoint, or to just before the last access that is watched."""
        return self._finish("reverse", 0)

    def _reverse(self) -> Motion:
        timeline, hits, turn = self._timeline, list[Hit](), perf_counter()
        for hits in timeline.search_back():  # noqa: B007
            if perf_counter() - turn > SEARCH_SECONDS:
                yield
                turn = perf_counter()
        step = timeline.past.step_before(hits[-1].cycle + 1) if hits else None
        if step:
            timeline.seek(cycle=step.cycle)
            raise Stopped(stop_for(hits))
        timeline.seek_start()
        raise Stopped(_START)

    def go_to(self, cycle: int) -> None:
        """Jump to an earlier `machine.cycles`, or to a later one that has been reached before."""
        self._cancel()
        self._now.seek(self.last_frame if cycle > self.machine.cycles else None, cycle)

    def go_to_frame(self, frame: int) -> None:
        """Jump to the start of a frame, from `first_frame` to `last_frame`."""
        self._cancel()
        self._now.seek(min(frame, self.last_frame))

    @property
    def first_frame(self) -> int:
        """The earliest frame to which the session can go back."""
        return self._now.history.first.frame

    @property
    def last_frame(self) -> int:
        """The frame up to which the keys are known."""
        return max(self._now.history.keys.length, self.machine.frame)

    @property
    def in_past(self) -> bool:
        """Whether recorded keys lie ahead."""
        return self._now.frames_begun < self._timeline.history.keys.length

    # Where it stands

    def _depth(self) -> int:
        """How many macros deep the line is that stands for the next instruction."""
        lines, where = self._timeline.lines, self.machine.places.next_instruction()
        spans = [point.span for point in (self.stop.breakpoints if self.stop else ()) if point.span]
        for depth, span in enumerate(lines.chain(where)):
            if any(is_same_line(span, other) for other in spans):
                return depth
        level = lines.level(where)
        return max(len(lines.chain(where)) - 1, 0) if level is None else level

    @property
    def span(self) -> Span | None:
        """The line that is about to run, or None where there is no source."""
        chain = self._timeline.lines.chain(self.machine.places.next_instruction())
        return chain[self._depth()] if chain else None

    @property
    def lines(self) -> Lines:
        """The source map of the present build."""
        return self._timeline.lines

    def users_caller(self) -> StackFrame | None:
        """If it stands in the BIOS or the library, the user's line that waits for that to end.

        After a step or at a breakpoint there is none: the user has asked to be where it stands.
        """
        if self.stop and self.stop.reason in ("step", "breakpoint"):
            return None
        places = self.machine.places

        def is_users(where: Location) -> bool:
            return places.is_users(where) and not self.lines.is_foreign(where)

        if is_users(places.next_instruction()):
            return None
        frame = next((frame for frame in self.stack() if is_users(frame.where)), None)
        return frame._replace(span=places.users_span_at(frame.where)) if frame else None

    def stack(self) -> list[StackFrame]:
        """The next instruction and what led to it, innermost first."""
        timeline, depth = self._now, min(self._depth(), DEEPEST)
        key = timeline, timeline.history.version, timeline.cpu.time, depth
        if self._stack_key != key:
            self._stack = call_stack(timeline.past, timeline.system, timeline.lines, depth)
            self._stack_key = key
        return list(self._stack)

    # Starting anew

    def keys_so_far(self) -> Replay | None:
        """The keys from power-on to the present, if they are known."""
        keys = self._now.history.keys.copy()
        keys.truncate(self._timeline.frames_begun)
        keys.identify(self.machine.identity)
        return keys if self._knows_keys else None

    def adopt(self, keys: Replay | None) -> None:
        """Let history begin where the machine now is. `keys` are those that led there, if known."""
        self._cancel()
        checks, self.stop_on_findings = self.stop_on_findings, False
        old = self._timeline
        old.close()
        self._begin_history(keys)
        if old.system is not self.machine.system:  # a state or a reset has brought another build
            self._move_breakpoints(old.lines)
        self.stop_on_findings = checks

    def _begin_history(self, keys: Replay | None) -> None:
        self._knows_keys = keys is not None
        keys = keys.copy() if keys else Replay()
        if not self.machine.cycles:
            keys.sram = self.machine.sram
        self._timeline = Timeline(self.machine, keys, self.breakpoints)

    def reset(self) -> None:
        """Switch off and on again. SRAM is kept, and history begins anew."""
        self.machine.reset()
        self.adopt(Replay())
