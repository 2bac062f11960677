"""The other processes of `check` and `explore`."""

import signal
import warnings
from types import SimpleNamespace
from unittest.mock import Mock, patch

import pytest

from msxbench.analysis import workers
from msxbench.errors import MachineWarning


@pytest.mark.parametrize(
    ("platform", "threads", "method"),
    [("linux", 1, "fork"), ("linux", 2, "spawn"), ("darwin", 1, "spawn")],
)
def test_workers_are_forks_only_where_that_is_safe(platform, threads, method):
    pool, threading = Mock(), Mock(active_count=lambda: threads)
    system = SimpleNamespace(platform=platform)
    with patch.multiple(workers, ProcessPoolExecutor=pool, threading=threading, sys=system):
        workers.make_pool(3, print)
    count, context, _, arguments = pool.call_args.args
    assert (count, context.get_start_method(), arguments) == (3, method, (print,))


def test_a_worker_leaves_ctrl_c_warnings_and_observers_to_its_parent():
    observers, start, threading = [print], Mock(), Mock()
    with (
        patch.multiple(workers, on_new_machine=observers, threading=threading),
        patch.object(signal, "signal") as handle,
        warnings.catch_warnings(action="error"),
    ):
        workers._become_worker(start)
        warnings.warn("of no interest", MachineWarning, stacklevel=1)
    handle.assert_called_once_with(signal.SIGINT, signal.SIG_IGN)
    threading.Thread.assert_called_once_with(target=workers._end_with_parent, daemon=True)
    assert (observers, start.call_count, threading.Thread().start.call_count) == ([], 1, 1)


def test_a_worker_ends_with_its_parent():
    with patch.multiple(workers, multiprocessing=(processes := Mock()), os=(system := Mock())):
        workers._end_with_parent()
    processes.parent_process().join.assert_called_once_with()
    system._exit.assert_called_once_with(1)


def test_the_cores_are_those_that_the_process_may_use():
    def cores(**functions):
        with patch.object(workers, "os", SimpleNamespace(**functions)):
            return workers.cores()

    assert cores(sched_getaffinity={0: {2, 5, 7}}.get) == 3
    assert (cores(cpu_count=lambda: 4), cores(cpu_count=lambda: None)) == (4, 1)
