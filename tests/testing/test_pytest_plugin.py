"""The plugin in small runs of pytest within this process."""

import sys
from types import SimpleNamespace

import _hypothesis_pytestplugin
import pytest

from msxbench import pytest_plugin
from msxbench.runtime.observers import on_new_machine

GAME = """ org 4000h
 db "AB"
 dw start
 ds 12
start: jr start
number: ld a,{}
 ret
"""
# They take time, or would reach into the run that this one is part of.
LEFT_OUT = "cacheprovider unraisableexception threadexception faulthandler logging terminalprogress"


class Outcomes(dict):
    """For each test, "passed" or the text of its failure."""

    def pytest_runtest_logreport(self, report):
        if report.failed:
            sections = "".join(f"\n[{name}]\n{text}" for name, text in report.sections)
            self[report.head_line] = report.longreprtext + sections
        elif report.when == "call":
            self[report.head_line] = "passed"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(files, *arguments, root="."):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        monkeypatch.chdir(tmp_path / root)
        options = [f"-pno:{name}" for name in LEFT_OUT.split()]
        options += "--import-mode=importlib", "--assert=plain", "-s", "--tb=short", "--rootdir=."
        outcomes, finders, modules = Outcomes(), sys.meta_path.copy(), set(sys.modules)
        plugins = [
            pytest_plugin,
            _hypothesis_pytestplugin,
            SimpleNamespace(pytest_runtest_logreport=outcomes.pytest_runtest_logreport),
        ]
        outer, on_new_machine[:] = on_new_machine.copy(), []
        try:
            pytest.main([*options, *arguments], plugins)
            assert (on_new_machine, sys.meta_path) == ([], finders)
        finally:
            on_new_machine[:] = outer
            for name in sys.modules.keys() - modules:
                if str(tmp_path) in str(getattr(sys.modules[name], "__spec__", "")):
                    del sys.modules[name]
        return outcomes

    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    return run


MARKS = """
import pytest

@pytest.fixture(scope="session")
def built(program):
    return program.files[0].stem

def test_the_nearest_project(number, built):
    assert (number().a, built) == (1, "one")

@pytest.mark.msx("two.asm", hz=50)
def test_a_file_above_the_test(machine, built):
    assert (machine.call("number").a, machine.hz, built) == (2, 50, "two")

@pytest.mark.msx("three.asm", defines={"N": 3})
def test_defines(number):
    assert number().a == 3

@pytest.mark.msx("turtle")
def test_a_folder_does_not_hide_a_bundled_game(request):
    run = request.config.pluginmanager.getplugin("msxbench-run")
    assert run._target(request.node) == "turtle"

@pytest.mark.msx("shooter")
def test_a_project_does(number):
    assert number().a == 5

@pytest.mark.msx("plain")
def test_a_folder_with_no_project_file(number):
    assert number().a == 4

def test_the_program_is_built_once(program):
    test_the_program_is_built_once.first = program

def test_and_lasts(program):
    assert program is test_the_program_is_built_once.first
"""


def test_marks_and_folders_choose_the_program(run):
    files = {
        "msxbench.toml": 'source = "one.asm"\n',
        "one.asm": GAME.format(1),
        "two.asm": GAME.format(2),
        "three.asm": GAME.format("N"),
        "plain/four.asm": GAME.format(4),
        "turtle/notes.txt": "",
        "shooter/msxbench.toml": 'source = "five.asm"',
        "shooter/five.asm": GAME.format(5),
        "tests/test_it.py": MARKS,
    }
    outcomes = run(files)
    assert outcomes == dict.fromkeys(outcomes, "passed") and len(outcomes) == 8


MISTAKES = """
import pytest
from msxbench import Machine

def test_right(number):
    pass

def test_misspelt(numbre):
    pass

@pytest.mark.msx("bare.rom")
def test_no_symbols(other):
    pass

@pytest.mark.msx(modle="msx2")
def test_option(machine):
    pass

def test_ours(machine):
    machine.call("none")

def test_theirs(machine):
    assert machine.call("number").a == 0

def test_no_machine():
    assert False

def test_golden(machine, golden):
    golden(machine, "title.png")
"""


def test_each_mistake_gets_its_own_message(run, tmp_path):
    files = {"game.asm": GAME.format(1), "tests/test_it.py": MISTAKES}
    files["tests/bare.rom"] = "AB\x10@".ljust(0x4000)
    found = run(files, root="tests")
    assert found["test_right"] == "passed"
    hint = "; did you mean 'number'?"
    assert found["test_misspelt"] == f"'numbre' is neither a fixture nor a label{hint}"
    assert found["test_no_symbols"].endswith("label; bare.rom has no symbol file beside it")
    assert "unknown option of the msx mark 'modle'; did you mean 'model'" in found["test_option"]
    assert 'machine.call("none")' in found["test_ours"] and "places.py" not in found["test_ours"]
    assert "- MSX -" in found["test_theirs"] and "number was called with" in found["test_theirs"]
    assert "MSX" not in found["test_no_machine"]
    assert "no picture in golden/title.png" in found["test_golden"].replace("\\", "/")
    assert "in compare" not in found["test_golden"]
    assert len(list(tmp_path.glob("tests/msxbench-failures/test_golden-*/title.actual.png"))) == 1


def test_options_make_golden_pictures_measure_coverage_and_show_our_frames(run, tmp_path):
    files = {"game.asm": GAME.format(1), "test_it.py": MISTAKES}
    found = run(files, "--update-golden", "--asm-cov", "--full-trace", "-k", "golden or test_ours")
    assert found["test_golden"] == "passed" and (tmp_path / "golden" / "title.png").exists()
    assert "places.py" in found["test_ours"]


@pytest.mark.parametrize(
    ("option", "is_measured"),
    [
        ("-q", False),
        ("--asm-cov", True),
        ("--asm-cov-source=.", True),
        ("--asm-cov-fail-under=0", True),
    ],
)
def test_any_of_three_options_measures_coverage(run, tmp_path, option, is_measured):
    run({"game.asm": GAME.format(1), "test_it.py": "def test_it(number): number()"}, option)
    assert (tmp_path / "asm-lcov.info").exists() == is_measured


NEEDS = "def test_program(program): pass\ndef test_unknown(other): pass\n"


def test_with_no_program_near_the_fixture_says_how_to_name_one(run):
    found = run({"test_it.py": NEEDS})
    assert found["test_program"].endswith('with pytestmark = pytest.mark.msx("game.asm")')
    assert "fixture 'other' not found" in found["test_unknown"]


def test_a_source_with_errors_shows_only_those(run):
    found = run({"game.asm": GAME.format("oops"), "test_it.py": NEEDS})
    assert found["test_program"] == found["test_unknown"]
    assert (
        "unknown symbol 'oops'" in found["test_program"]
        and "pytestmark" not in found["test_program"]
    )


EXAMPLES = """
import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis.strategies import integers
from msxbench import Machine

usual = settings.get_profile("default")
two = settings(usual, max_examples=2, database=None, phases=[Phase.generate, Phase.explain])

@pytest.fixture(scope="module")
def shared(program):
    return Machine(program)

@pytest.mark.parametrize("frames", [1])
@two
@given(value=integers())
def test_afresh(shared, routine, frames, value):
    assert shared.frame == 0 and settings.default.deadline is None
    assert settings.default.phases == (Phase.generate,)
    assert HealthCheck.too_slow in settings.default.suppress_health_check
    shared.run_frames(frames)

def test_a_wider_fixture_is_left_as_it_was(shared):
    assert shared.frame == 0
    assert test_afresh._hypothesis_internal_use_settings is two

@two
@given(value=integers())
def test_other_fixture(machine, monkeypatch, value):
    pass

@two
@given(value=integers())
def test_no_fixture_of_ours(value):
    assert settings.default.deadline

@pytest.mark.msx(checks=True)
@two
@given(value=integers())
def test_a_finding(machine, value):
    machine.call("careless")

@pytest.mark.msx(checks=True)
@settings(two, phases=[Phase.explicit], suppress_health_check=list(HealthCheck))
@example(value=1)
@example(value=2)
@given(value=integers())
def test_only_the_failing_example_is_shown(machine, number, value):
    if value == 1:
        number()
    else:
        assert machine.call("careless") is None

@pytest.mark.msx(checks=True)
def test_a_finding_in_a_plain_test(program):
    Machine(program).call("careless")
"""


def test_each_example_starts_afresh_and_is_checked(run):
    game = GAME.format(1) + "careless: ld (start),a\n ret\n"
    found = run({"game.asm": game, "test_it.py": EXAMPLES})
    assert [name for name, text in found.items() if text == "passed"] == [
        "test_afresh[1]",
        "test_a_wider_fixture_is_left_as_it_was",
        "test_no_fixture_of_ours",
    ]
    shown = found["test_only_the_failing_example_is_shown"]
    assert "careless was called" in shown and "number was called" not in shown
    assert "in example" not in shown and "pytest_runtest_call" not in shown
    assert "FailedHealthCheck" in found["test_other_fixture"]
    for name in "test_a_finding", "test_a_finding_in_a_plain_test":
        assert "[rom-write]" in found[name] and "careless was called with" in found[name]


def test_our_modules_are_found_just_before_pytest_would_rewrite_them(monkeypatch):
    rewriting = type("Hook", (), {"__module__": "_pytest.assertion.rewrite"})()
    config = SimpleNamespace(add_cleanup=lambda work: None)
    for finders, place in ([object(), rewriting], 1), ([object()], 0):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "meta_path", finders)
            pytest_plugin.pytest_load_initial_conftests(config)
        ours = finders[place]
        assert ours.find_spec("msxbench.errors", sys.modules["msxbench"].__path__)
        assert ours.find_spec("json", None) is None


def test_only_a_folder_with_assembly_near_its_top_is_searched_for_a_program(tmp_path):
    for name, is_searched in ("a.py", False), ("x/y/a.asm", False), ("x/A.ASM", True):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
        assert pytest_plugin._has_assembly.__wrapped__(tmp_path) == is_searched


def test_a_test_with_no_unknown_argument_starts_no_search(run, monkeypatch):
    monkeypatch.delattr("msxbench.project.discovery.choosing.has_program")
    files = {"game.asm": GAME.format(1), "test_it.py": "def test_it(request): pass"}
    assert run(files) == {"test_it": "passed"}
