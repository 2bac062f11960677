"""Moving a machine through its history."""

from contextlib import suppress
from time import perf_counter

from msxbench.debugger.history.keyframes import History, Keyframe
from msxbench.errors import MsxbenchError
from msxbench.hardware.device import NEVER
from msxbench.msx.timing import FRAME_CYCLES
from msxbench.runtime.system import System

# A jump costs the time from one keyframe to the next, so they are spaced by that, within limits.
KEYFRAME_SECONDS = 0.02
FEWEST_FRAMES, MOST_FRAMES = 6, 240
STRIDE = 12  # frames between two looks at the clock


class Playhead:
    """A position is a cycle at which an instruction or an interrupt begins."""

    def __init__(self, system: System, history: History) -> None:
        self.system, self.history = system, history
        self.cpu, self.vdp = system.board.cpu, system.board.vdp
        self.system.at_frame_start = history.first.at_frame_start
        self._seconds = 0.0  # of running since the last keyframe

    def load(self, keyframe: Keyframe) -> None:
        self.system.load(keyframe.state())
        self.system.at_frame_start = keyframe.at_frame_start

    def run(
        self, frame: int = NEVER, cycle: int = NEVER, picture: bool = False, last_edit: bool = True
    ) -> bool:
        """Run with the recorded keys and edits. Returns whether a watch stopped it early."""
        cpu, history, stopped = self.cpu, self.history, False
        while not stopped and self.vdp.frame < frame and cpu.time < cycle:
            edit = history.edit_after(cpu.time) if history.edits else None
            until = min(cycle, edit.cycle) if edit else cycle
            stopped = self.system.run(frame, until, history.keys, picture)
            if edit and cpu.time >= edit.cycle and (last_edit or edit.cycle < cycle):
                self.load(edit)
        return stopped

    def record(self, frame: int, cycle: int = NEVER, picture: bool = False) -> None:
        """`run`, leaving keyframes behind where there are none yet."""
        vdp, history, stopped = self.vdp, self.history, False
        while not stopped and vdp.frame < frame and self.cpu.time < cycle:
            began, until = perf_counter(), min(frame, vdp.frame + STRIDE)
            stopped = self.run(until, cycle, picture and until == frame)
            if (frames := vdp.frame - history.last.frame) > 0:
                self._seconds += perf_counter() - began
                is_due = self._seconds >= KEYFRAME_SECONDS or frames >= MOST_FRAMES
                if is_due and frames >= FEWEST_FRAMES and self.system.at_frame_start:
                    history.add(self.system, True)
                    self._seconds = 0.0

    def seek(self, frame: int | None = None, cycle: int = NEVER, picture: bool = False) -> None:
        """Go to the start of a frame or to a cycle; with `picture`, ready to draw the last frame.

        Each stage goes half of the way and leaves a scratch keyframe, as jumps come in series.
        """
        cpu, vdp, history = self.cpu, self.vdp, self.history
        run_up = 2 * FRAME_CYCLES[50] if picture else 0
        self.load(history.latest(cycle - run_up, frame, len(self.system.saved_observers)))
        frame = NEVER if frame is None else frame
        with suppress(MsxbenchError):  # history ends where the program went wrong
            while vdp.frame < frame and cpu.time < cycle:
                left = min(frame - vdp.frame, (cycle - cpu.time) // FRAME_CYCLES[vdp.hz])
                self.run(vdp.frame + max(left // 2, 1), cycle, picture and left <= 2)
                if self.system.at_frame_start:
                    history.add_scratch(self.system)
