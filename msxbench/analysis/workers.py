"""The other processes that `check` and `explore` share their work with."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from msxbench.errors import MachineWarning
from msxbench.runtime.observers import on_new_machine


def cores() -> int:
    """How many this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


def make_pool(workers: int, start: Callable[[], None] | None = None) -> ProcessPoolExecutor:
    """Each process calls `start` first.

    Where that is safe they are forks, which begin with all that has been imported and built.
    """
    context = multiprocessing.get_context("fork" if can_fork() else "spawn")
    return ProcessPoolExecutor(workers, context, _become_worker, (start,))


def _become_worker(start: Callable[[], None] | None) -> None:
    on_new_machine.clear()  # a fork has those of pytest's plugin
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    warnings.simplefilter("ignore", MachineWarning)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if start:
        start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
