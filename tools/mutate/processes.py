"""Running tests in a fork of this process, which has already imported and collected them."""

import gc
import os
import pickle
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, FunctionType
from typing import IO, NoReturn

import pytest

GIGABYTE = 1 << 30
_answer: IO[bytes]


def forked(work: Callable[[], object], if_it_dies: object) -> object:
    """What `work` returns or hands to `answer`. Nothing that it does can last."""
    global _answer
    with tempfile.TemporaryFile() as _answer:
        child = os.fork()
        if child == 0:
            os.setsid()
            resource.setrlimit(resource.RLIMIT_DATA, (4 * GIGABYTE, 4 * GIGABYTE))
            resource.setrlimit(resource.RLIMIT_FSIZE, (GIGABYTE, GIGABYTE))
            try:
                answer(work())
            except BaseException:
                traceback.print_exc(file=sys.__stderr__)
                os._exit(1)
        try:
            os.waitpid(child, 0)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
        _answer.seek(0)
        data = _answer.read()
    return pickle.loads(data) if data else if_it_dies


def answer(value: object) -> NoReturn:
    pickle.dump(value, _answer)
    _answer.flush()
    os._exit(0)


def limit_time(seconds: float) -> None:
    """Ends this process after so much more CPU time, or if it waits for much longer."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, 20 + 20 * seconds)


def has_failed(item: pytest.Item, call: pytest.CallInfo) -> bool:
    if call.excinfo is None or item.get_closest_marker("xfail"):
        return False
    return not call.excinfo.errisinstance(pytest.skip.Exception)


class FirstFailure:
    """A plugin that answers with the first test to fail, or with None when the time is used."""

    def __init__(self, seconds: float, limits: dict[str, float]) -> None:
        self._seconds, self._limits = seconds, limits
        self._end: float | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self._end is None:
            self._end = time.process_time() + self._seconds
        elif time.process_time() > self._end:
            answer(None)
        limit_time(self._limits[item.nodeid])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo) -> None:
        if has_failed(item, call):
            answer(item.nodeid)


def run(items: list[pytest.Item], plugin: object) -> None:
    items[0].config.pluginmanager.register(plugin)
    for item, following in zip(items, [*items[1:], None], strict=True):
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)


def run_afresh(items: list[pytest.Item], plugin: object, options: list[str]) -> str | None:
    """Imports the package again, from the files as they are now."""
    for name in list(sys.modules):
        if name.startswith(("msxbench", "tests", "tools.")) and "mutate" not in name:
            del sys.modules[name]
    wanted = {item.nodeid for item in items}

    class Choice:
        def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
            items[:] = [item for item in items if item.nodeid in wanted]

    limit_time(20)
    sys.stderr = sys.stdout  # the log, as many mutants fail on import
    files = dict.fromkeys(str(item.path) for item in items)
    status = pytest.main([*options, *files], plugins=[plugin, Choice()])
    return None if status == pytest.ExitCode.OK else "importing"


def live_functions() -> dict[str, list[FunctionType]]:
    """By the name of their file."""
    functions: dict[str, list[FunctionType]] = {}
    for each in gc.get_objects():
        if type(each) is FunctionType:
            functions.setdefault(each.__code__.co_filename, []).append(each)
    return functions


def replace_code(functions: list[FunctionType], new: CodeType) -> None:
    for code in new.co_consts:
        if isinstance(code, CodeType):
            replace_code(functions, code)
            for function in functions:
                old = function.__code__
                is_same = (old.co_name, old.co_firstlineno) == (code.co_name, code.co_firstlineno)
                if is_same and old.co_freevars == code.co_freevars and old.co_name != "<lambda>":
                    function.__code__ = code
