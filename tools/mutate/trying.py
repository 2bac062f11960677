"""Trying one mutant with the tests that run its line."""

import importlib.util
from collections import defaultdict
from pathlib import Path

import pytest

from tools.mutate import processes
from tools.mutate.mutants import Mutant
from tools.mutate.reach import Line, Reach

HUNG = "hung or crashed"


class Trials:
    def __init__(
        self,
        items: list[pytest.Item],
        reach: Reach,
        on_import: set[Line],
        seconds: float,
        options: list[str],
    ) -> None:
        self._items = {item.nodeid: item for item in items}
        self._reach, self._on_import = reach, on_import
        self._seconds, self._options = seconds, options
        self._functions = processes.live_functions()
        self._catchers: dict[tuple[Path, str], list[str]] = defaultdict(list)
        self._passes_alone: dict[str, bool] = {}
        longest: dict[Path, float] = defaultdict(float)  # that test may have made the fixtures
        for name, item in self._items.items():
            longest[item.path] = max(longest[item.path], reach.seconds[name])
        self._limits = {name: 1 + 2 * longest[item.path] for name, item in self._items.items()}

    def verdict(self, mutant: Mutant) -> str:
        """Says "caught", "missed", or "not run" if no test comes to its line."""
        lines = [(mutant.path, mutant.node.lineno), (mutant.path, mutant.statement.lineno)]
        tests = self._reach.tests.get(lines[0]) or self._reach.tests.get(lines[1])
        if tests and self._is_caught(mutant, tests, afresh=False):
            return "caught"
        if self._on_import.isdisjoint(lines):
            return "missed" if tests else "not run"
        return "caught" if self._is_caught(mutant, self._near(mutant), afresh=True) else "missed"

    def _near(self, mutant: Mutant) -> set[str]:
        """What runs on import matters to the tests that run its module, or else its folder."""
        reach = self._reach.tests.items()
        in_module = [tests for (path, _), tests in reach if path == mutant.path]
        in_folder = [tests for (path, _), tests in reach if path.parent == mutant.path.parent]
        all_tests = self._items.keys() - self._reach.failing
        return set().union(*in_module) or set().union(*in_folder) or all_tests

    def _is_caught(self, mutant: Mutant, tests: set[str], afresh: bool) -> bool:
        catchers = self._catchers[mutant.path, mutant.function]
        items = self._in_order(tests, mutant.path, catchers)
        while items:
            failed = self._first_failure(mutant, items, afresh)
            if failed not in self._items:
                return failed is not None
            if self._is_sound(failed):
                catchers.append(failed)
                return True
            items.remove(self._items[failed])
        return False

    def _in_order(self, tests: set[str], path: Path, catchers: list[str]) -> list[pytest.Item]:
        """Those that have just caught others, then those named like the module, then the quick."""
        first = [name for name in dict.fromkeys(catchers[::-1]) if name in tests][:3]
        files = defaultdict(list)
        for name in sorted(tests - set(first), key=self._reach.seconds.get):
            files[self._items[name].path].append(name)

        def rank(file: Path) -> tuple[bool, bool, float]:
            mean = sum(map(self._reach.seconds.get, files[file])) / len(files[file])
            return path.stem not in file.stem, path.parts[1] not in file.parts, mean

        names = first + [name for file in sorted(files, key=rank) for name in files[file]]
        return [self._items[name] for name in names]

    def _first_failure(self, mutant: Mutant, items: list[pytest.Item], afresh: bool) -> str | None:
        original = mutant.path.read_bytes()
        source = mutant.source(original)
        plugin = processes.FirstFailure(self._seconds, self._limits)

        def work() -> str | None:
            if afresh:
                return processes.run_afresh(self._within_time(items), plugin, self._options)
            name = str(mutant.path.resolve())
            processes.replace_code(self._functions.get(name, []), compile(source, name, "exec"))
            return processes.run(items, plugin)

        Path(importlib.util.cache_from_source(mutant.path)).unlink(missing_ok=True)
        mutant.path.write_bytes(source)  # for the tests that start another process
        try:
            return processes.forked(work, HUNG)
        finally:
            mutant.path.write_bytes(original)

    def _within_time(self, items: list[pytest.Item]) -> list[pytest.Item]:
        seconds = 0.0
        for count, item in enumerate(items, 1):
            seconds += self._reach.seconds[item.nodeid]
            if seconds > 2 * self._seconds:  # they were slower while their lines were traced
                return items[:count]
        return items

    def _is_sound(self, test: str) -> bool:
        """A test that needs another one to run before it would seem to catch everything."""
        if test not in self._passes_alone:
            plugin = processes.FirstFailure(0, self._limits)
            failed = processes.forked(lambda: processes.run([self._items[test]], plugin), HUNG)
            self._passes_alone[test] = failed is None
        return self._passes_alone[test]
