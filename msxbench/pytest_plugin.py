"""The pytest plugin. Every test run on the computer loads this, so it leaves other tests alone, and
imports the rest of msxbench only once a test asks for a fixture or makes a machine.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from itertools import chain, islice
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from msxbench.runtime.observers import on_new_machine

if TYPE_CHECKING:
    from msxbench.machine import Machine
    from msxbench.program import Program
    from msxbench.runtime.calls.routine import Routine
    from msxbench.testing.bench import Bench

_PROJECT_FILE = "msxbench.toml"
_MACHINE_OPTIONS = ("model", "hz", "mapper", "bios", "sram", "slot")
_SOURCE_OPTIONS = ("dialect", "defines")
_OPTIONS = ("target", "contracts", "checks", "ignore", *_SOURCE_OPTIONS, *_MACHINE_OPTIONS)


class _WithoutRewriting:
    """Finds our modules before pytest does, which would rewrite them all as those of a plugin.

    Where it cannot cache the result, as in a read-only install, that takes a second of every run.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("msxbench.") else None


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    finder = _WithoutRewriting()
    # Just before pytest's own, so that the finder of the compiled hardware keeps its turn.
    homes = [type(each).__module__ for each in sys.meta_path]
    rewriting = "_pytest.assertion.rewrite"
    sys.meta_path.insert(homes.index(rewriting) if rewriting in homes else 0, finder)
    early_config.add_cleanup(lambda: sys.meta_path.remove(finder))


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("msxbench", "testing MSX programs").addoption
    add("--asm-cov", action="store_true", help="measure the coverage of the assembly source")
    add(
        "--asm-cov-source",
        action="append",
        default=[],
        metavar="PATH",
        help="report on this folder or file; may be repeated (default: all but msxbench's lib/)",
    )
    add("--asm-cov-lcov", default="asm-lcov.info", metavar="FILE", help="default: %(default)s")
    add("--asm-cov-fail-under", type=float, metavar="N", help="fail unless N%% of the lines ran")
    add("--asm-cov-lines-only", action="store_true", help="leave out branches, which cost time")
    add("--update-golden", action="store_true", help="make golden screenshots what the tests see")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "msx(target, dialect=, defines=, model=, hz=, mapper=, bios=, sram=, slot=, contracts=True,"
        " checks=False, ignore=()): the program and machine for msxbench's fixtures",
    )
    config.pluginmanager.register(_Run(config), "msxbench-run")
    option = config.option
    if option.asm_cov or option.asm_cov_source or option.asm_cov_fail_under is not None:
        from msxbench.testing.asm_cov import AsmCov

        config.pluginmanager.register(AsmCov(config), "msxbench-coverage")


def _options(item: pytest.Item | None, names: tuple[str, ...] = _OPTIONS) -> dict[str, Any]:
    """What the `msx` marks on a test, its class and its module say; the nearest counts."""
    options: dict[str, Any] = {}
    marks = list(item.iter_markers("msx")) if item else []
    for mark in reversed(marks):
        if mark.args:
            options["target"] = mark.args[0]
        options |= mark.kwargs
    if unknown := options.keys() - _OPTIONS:
        from msxbench.errors import UnknownName

        raise UnknownName("option of the msx mark", min(unknown), _OPTIONS)
    return {name: options[name] for name in names if name in options}


def _is_project(folder: Path) -> bool:
    return (folder / _PROJECT_FILE).is_file()


def _top_folder(item: pytest.Item) -> Path:
    """Where to look for a program that nothing names: in pytest's root, or above a tests folder."""
    root = item.config.rootpath
    return root.parent if root.name.lower() in ("test", "tests") else root


@cache
def _has_assembly(folder: Path) -> bool:
    """A quick look, which spares every other project the search for a program."""
    files = islice(chain(folder.glob("*"), folder.glob("*/*")), 2000)
    return any(file.suffix.lower() in (".asm", ".s", ".z80", ".gen", ".rom") for file in files)


def _unknown_arguments(item: pytest.Function) -> list[str]:
    from msxbench.testing.private import fixture_scopes

    known = {*fixture_scopes(item), "request"}
    return [name for name in item.fixturenames if name not in known]


class _Run:
    """The hooks that keep something from one test to the next."""

    def __init__(self, config: pytest.Config) -> None:
        self._programs: dict[object, Program | str] = {}  # or why there is none
        self._projects: dict[Path, Path | None] = {}  # for each file of tests, the nearest
        self._has_program: bool | None = None  # in a folder with no project file
        self._given_key: object = None  # what the fixture `program` is now
        self._given_request: pytest.FixtureRequest | None = None
        self._item: pytest.Item | None = None
        self._bench: Bench | None = None
        on_new_machine.append(self._adopt)
        config.add_cleanup(lambda: on_new_machine.remove(self._adopt))

    def _adopt(self, machine: Machine) -> None:
        self._needed_bench().adopt(machine, _options(self._item))

    def _needed_bench(self) -> Bench:
        from msxbench.testing.bench import Bench

        self._bench = self._bench or Bench()
        return self._bench

    def _target(self, item: pytest.Item) -> Any:
        """The mark's target, from the test's folder or one above; or else the nearest project."""
        target, path = _options(item).get("target"), item.path
        if target is None:
            if path not in self._projects:
                self._projects[path] = next(filter(_is_project, path.parents), None)
            return self._projects[path]
        if isinstance(target, str | Path):
            near = (at / target for at in path.parents if at.is_relative_to(item.config.rootpath))
            found = [at for at in near if at.exists()]
            named = [at for at in found if at.is_file() or _is_project(at)]
            from msxbench.project.targets import bundled_games

            return next(iter(named if target in bundled_games() else named + found), target)
        return target

    def _finds_program(self, item: pytest.Function) -> bool:
        """Whether a test that asks for an unknown fixture has a program near it."""
        if not _has_assembly(_top_folder(item)) or not _unknown_arguments(item):
            return False
        if self._has_program is None:
            from msxbench.project.discovery.candidates import Survey
            from msxbench.project.discovery.choosing import has_program

            self._has_program = has_program(Survey(_top_folder(item)))
        return self._has_program

    def _program_key(self, item: pytest.Item) -> tuple[Any, str]:
        return self._target(item), repr(_options(item, _SOURCE_OPTIONS))

    def program(self, request: pytest.FixtureRequest) -> Program:
        from msxbench.errors import BuildError, MsxbenchError
        from msxbench.project import targets as project

        assert self._item
        key = target, _ = self._program_key(self._item)
        self._given_key, self._given_request = key, request
        target = target if target is not None else _top_folder(self._item)
        if key not in self._programs:
            settings = _options(self._item, _SOURCE_OPTIONS)
            try:
                built = project.assemble(target, **settings) if settings else project.load(target)
                self._programs[key] = built
            except MsxbenchError as error:
                self._programs[key] = str(error)
                if key[0] is None and not isinstance(error, BuildError):
                    self._programs[key] = (
                        f"{error}\nWith no {_PROJECT_FILE} in this test's folder or above it, name "
                        'the program with pytestmark = pytest.mark.msx("game.asm")'
                    )
        if isinstance(found := self._programs[key], str):
            pytest.fail(found, pytrace=False)
        return found

    def _change_program(self, item: pytest.Item) -> None:
        """Any fixture may use `program`, so it lasts the session. For a test of another program
        it is ended with all that uses it, as pytest ends a fixture whose parameter changes.
        """
        if self._given_request and self._given_key != self._program_key(item):
            from msxbench.testing.private import end_fixture

            request, self._given_request = self._given_request, None
            end_fixture(request)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """An argument that is no fixture may be the name of a routine."""
        self._item = item
        if self._bench:
            self._bench.end_test()
        if not isinstance(item, pytest.Function):
            return
        labels = []
        if item.fixturenames and (self._target(item) is not None or self._finds_program(item)):
            labels = _unknown_arguments(item)
        if labels or "program" in item.fixturenames:
            self._change_program(item)
        for name in labels:
            plugin = f"msxbench-label-{name}"
            if not item.config.pluginmanager.has_plugin(plugin):
                item.config.pluginmanager.register(_label_fixture(name), plugin)

    # First, so that Hypothesis's own plugin sees the settings that we give a test.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        is_ours = item.get_closest_marker("msx") or (self._bench and self._bench.is_for(item))
        if not is_ours:
            return (yield)
        with self._needed_bench().running(item):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if not self._bench or not call.excinfo:
            return (yield)
        from msxbench.errors import MsxbenchError

        if call.excinfo.errisinstance(MsxbenchError) and not item.config.option.fulltrace:
            _end_at_the_users_code(call.excinfo)
        report = yield
        if report.failed and (text := self._bench.report(item)):
            if hasattr(report.longrepr, "addsection"):
                report.longrepr.addsection("MSX", text)  # type: ignore[union-attr]
            else:
                report.sections.append(("MSX", text))
        return report


def _label_fixture(name: str) -> ModuleType:
    """A plugin with one fixture: the routine of that name, in whichever program a test has."""

    @pytest.fixture(name=name)
    def label(program: Program, routine: Callable[[str], Routine]) -> Routine:
        from msxbench.errors import did_you_mean

        if name not in program.symbols:
            hint = did_you_mean(name, [*program.symbols, "program", "machine", "routine", "golden"])
            if not program.symbols:
                hint += f"; {program.why_no_symbols}"
            pytest.fail(f"'{name}' is neither a fixture nor a label{hint}", pytrace=False)
        return routine(name)

    plugin = ModuleType(name)
    vars(plugin)["label"] = label
    return plugin


def _end_at_the_users_code(error: pytest.ExceptionInfo[BaseException]) -> None:
    """The message of one of our errors says all. Where we raised it says nothing."""
    ours = Path(__file__).parent
    theirs = error.traceback.filter(lambda entry: ours not in Path(entry.path).parents)
    if theirs:
        error.traceback, link = theirs, error.tb
        while link.tb_next and link.tb_frame is not theirs[-1].frame.raw:
            link = link.tb_next
        link.tb_next = None


@pytest.fixture(scope="session")
def program(request: pytest.FixtureRequest) -> Program:
    """The program under test, assembled once: the nearest project, or the `msx` mark's target."""
    run = request.config.pluginmanager.getplugin("msxbench-run")
    assert isinstance(run, _Run)
    return run.program(request)


def _new_machine(program: Program, item: pytest.Item) -> Machine:
    from msxbench.machine import Machine

    return Machine(program, **_options(item, _MACHINE_OPTIONS))


@pytest.fixture
def machine(program: Program, request: pytest.FixtureRequest) -> Machine:
    """An MSX with the program in it, just switched on. Each example of `@given` gets it afresh."""
    return _new_machine(program, request.node)


@pytest.fixture
def routine(program: Program, request: pytest.FixtureRequest) -> Callable[..., Routine]:
    """`routine("sincos")` is that routine as a pure function, on a machine just switched on."""
    return cache(_new_machine(program, request.node).routine)


@pytest.fixture
def golden(request: pytest.FixtureRequest) -> Callable[..., None]:
    """`golden(machine, "title")` compares the screen with golden/title.png beside the test."""
    from msxbench.testing.bench import FAILURES, file_name
    from msxbench.testing.golden import assert_screen

    def compare(screen: Any, name: str) -> None:
        __tracebackhide__ = True
        assert_screen(
            screen,
            request.path.parent / "golden" / f"{name.removesuffix('.png')}.png",
            failures=request.config.rootpath / FAILURES / file_name(request.node),
            update=request.config.option.update_golden,
        )

    return compare
