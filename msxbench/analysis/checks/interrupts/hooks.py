"""The interrupt's hooks, which are code that the main program writes a piece at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from msxbench.analysis.checks.interrupts.sample import Mistake, Sample
from msxbench.msx.work_area import H_KEYI, H_TIMI, HOOK_SIZE

HOOKS = slice(H_KEYI, H_TIMI + HOOK_SIZE)
NEAR_PIECE = 12  # instructions from one write to a hook to the next


def hook_races(sample: Sample) -> Iterator[Mistake]:
    trace = sample.trace
    is_hook = (trace.store >= HOOKS.start) & (trace.store < HOOKS.stop)
    stores = np.flatnonzero(trace.is_main & is_hook).tolist()
    for first, second in pairwise(stores):
        point = trace.last_open(first, second)
        if point is None or second - first > NEAR_PIECE:
            continue
        if not sample.is_new(("hook", int(trace.store[first])), first, point):
            continue
        last = max(store for store in stores if store - second <= NEAR_PIECE)
        if not _comes_back(sample, point) and _comes_back(sample, last + 1):
            name = "H.KEYI" if trace.store[first] < H_TIMI else "H.TIMI"
            message = (
                f"{name} is written a piece at a time with interrupts on, so an interrupt can "
                "run half of it, and the program crashes"
            )
            mend = "write the hook between di and ei"
            yield sample.race(second, point, message, mend, "the BIOS's handler calls it", name)
            return


def _comes_back(sample: Sample, point: int) -> bool:
    sample.go_to(min(point, sample.trace.length - 1))
    sample.twin.cpu.allow_interrupt()
    return sample.twin.deliver()
