"""Which tests run which line, and how long they take."""

import gc
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import coverage
import pytest

from tools.mutate import processes

Line = tuple[Path, int]


def tracer(files: list[Path]) -> coverage.Coverage:
    tracing = coverage.Coverage(data_file=None, include=list(map(str, files)), config_file=False)
    tracing.set_option("run:disable_warnings", ["no-data-collected", "already-imported"])
    return tracing


def caches_in(modules: tuple[str, ...]) -> list:
    kind = type(cache(print))
    caches = [each for each in gc.get_objects() if type(each) is kind]
    caches = [each for each in caches if each.__module__.startswith(modules)]
    return [each for each in caches if each.__name__ != "_assembled"]  # the BIOS takes too long


class Reach:
    """A plugin that notes it all, in a run of the source as it is."""

    def __init__(self) -> None:
        self.tests: dict[Line, set[str]] = defaultdict(set)
        self.seconds: dict[str, float] = {}
        self.failing: set[str] = set()

    def measure(self, items: list[pytest.Item], files: list[Path]) -> "Reach":
        modules = tuple(".".join(file.with_suffix("").parts) for file in files)
        self._caches, self._file = caches_in((*modules, "tests")), None
        self._tracing = tracer(files)
        with self._tracing.collect():
            processes.run(items, self)
        users = defaultdict(set)  # a fixture may be made once, for many tests
        for item in items:
            users[item.nodeid].add(item.nodeid)
            for name in item.fixturenames:
                users[name].add(item.nodeid)
        data = self._tracing.get_data()
        for file in files:
            for number, contexts in data.contexts_by_lineno(str(file.resolve())).items():
                for context in contexts:
                    self.tests[file, number] |= users[context] - self.failing
        del self._tracing, self._caches
        return self

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item):
        if item.path != self._file:
            self._file = item.path
            for each in self._caches:
                each.cache_clear()
        self._context = item.nodeid
        self._tracing.switch_context(self._context)
        before = time.process_time()
        result = yield
        self.seconds[item.nodeid] = time.process_time() - before
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef):
        if fixturedef.scope == "function":
            return (yield)
        self._tracing.switch_context(fixturedef.argname)
        try:
            return (yield)
        finally:
            self._tracing.switch_context(self._context)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo) -> None:
        if processes.has_failed(item, call):
            self.failing.add(item.nodeid)
