"""The instructions that a machine has run, as numpy arrays with one element for each."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msxbench.analysis.sites import INTERRUPT, Site, Sites
from msxbench.hardware.board import Board
from msxbench.hardware.cpu.columns import Columns
from msxbench.hardware.cpu.steps import Recorder, Steps

__all__ = ["Executed", "Recording"]


class Executed:
    """A stretch of a run. Taking an interrupt counts as an instruction, of site `INTERRUPT`.

    `site` indexes `sites`, `cycle` is when each began, and `executed["hl"]` is a register before
    each. In a watch's callback, the instruction under way has the index `Recorder.count - 1`.
    """

    def __init__(self, steps: Steps, sites: Sites) -> None:
        self.sites, self.pagings = sites, steps.pagings
        self._columns = Columns.of(steps.states)
        self.site, self.cycle = np.asarray(steps.sites)[:-1], np.asarray(steps.cycles)[:-1]
        self.site[steps.interrupts] = INTERRUPT
        self.kind: NDArray[np.uint8] = np.take(sites.kind, self.site)
        self.start, self.end = steps.cycles[0], steps.cycles[-1]

    def __len__(self) -> int:
        return len(self.site)

    def __iter__(self) -> Iterator[Site]:
        """The location and instruction of each, without the interrupts."""
        return (self.sites[number] for number in self.site.tolist() if number != INTERRUPT)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][:-1]

    def registers(self, indices: NDArray[np.intp] | slice) -> Columns:
        """All the registers before some of the instructions, and last after them all."""
        return self._columns.take(indices)


class Recording(AbstractContextManager["Recording"]):
    """Records every instruction while it is open. A frame takes up to 1 MB, so `take()` often.

        with Recording(machine.board) as recording:
            machine.run_frames(1)
            executed = recording.take()
        location, instruction = executed.sites[executed.site[-1]]

    With `skip_waits`, loops that only wait are still skipped, which leaves a gap in `cycle`.
    """

    def __init__(self, board: Board, skip_waits: bool = False, sites: Sites | None = None) -> None:
        self.sites = sites or Sites()
        self.recorder = Recorder(board, self.sites, skip_waits)

    def take(self) -> Executed:
        """What has run since the last time. Not for use inside a watch's callback."""
        return Executed(self.recorder.take(), self.sites)

    def close(self) -> None:
        self.recorder.close()

    def __exit__(self, *details: object) -> None:
        self.close()
