"""The plugin as a user meets it: pytest is run on a project from `msxbench new`."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from msxbench import Machine
from msxbench.cli import main
from msxbench.replay import Replay

pytestmark = pytest.mark.slow  # each starts pytest in another process

TESTS = """
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis.strategies import integers
from msxbench import Machine
from msxbench.testing import as_word, byte, key_sequences, play

@given(value=byte())
def test_passes_afresh(machine, value):
    assert (machine.frame, machine.held, machine.memory[0xD000]) == (0, frozenset(), 0xFF)
    assert machine.call("steer", a=9, b=0).a == 9
    machine.memory[0xD000] = value
    machine.replace("steer", lambda: {"a": 1})
    machine.tap("a")
    machine.hold("b")

@pytest.fixture(scope="module")
def shared(program):
    return Machine(program)

class TestInAClass:
    @pytest.mark.parametrize("frames", [1, 2])
    @given(value=byte())
    def test_passes_with_a_wider_fixture(self, shared, frames, value):
        assert shared.frame == 0
        shared.run_frames(frames)

@pytest.fixture
def pair(program):
    return Machine(program), Machine(program, hz=50)

@given(value=byte())
def test_passes_with_two_machines(pair, value):
    assert pair[1].frame == 0
    pair[1].run_frames(1)

@pytest.fixture
def left(steer, program):
    inside = Machine(program)
    return lambda x: (steer(a=x, b=4).a, inside.frame, inside.run_frames(1))

@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(x=integers(3, 240))
def test_passes_with_a_routine_and_a_machine_inside_a_fixture(left, x):
    assert left(x) == (x - 3, 0, None)

@given(points=byte(), before=integers(0, 1000))
def test_passes_with_memory(add_score, points, before):
    after = add_score(a=points, memory={"score": as_word(before)}).memory
    assert after.word("score") == before + points

@pytest.mark.msx("other.asm", model="msx2", defines={"N": 7})
def test_passes_on_another_program(machine, seven):
    assert (machine.model, seven().a) == ("msx2", 7)

@pytest.mark.msx("other.asm", defines={"N": 7}, contracts=False)
def test_passes_without_contracts(careless):
    careless()

def test_passes_on_the_project_again(program):
    assert "steer" in program.symbols

@pytest.mark.msx("other.asm", defines={"N": 7})
def test_contract(program):
    Machine(program).call("careless")

@pytest.mark.msx("other.asm", defines={"N": 7}, checks=True)
def test_checks(machine):
    machine.run_frames(10)

@given(x=integers(230, 240))
def test_routine(steer, x):
    assert steer(a=x, b=8).a == x + 3

def test_call(machine):
    assert machine.call("steer", a=1, b=4).a == 99

@given(keys=key_sequences("left right", max_frames=100))
def test_keys(machine, keys):
    machine.run_frames(20)
    for _ in play(machine, keys):
        assert machine.memory["basket_x"] > 100

@given(value=byte())
def test_other_fixture(machine, tmp_path, value):
    pass

def test_misspelt(stear):
    pass

def test_golden(machine, golden):
    machine.run_frames(30)
    golden(machine, "start")
"""
FEW_EXAMPLES = """
from hypothesis import settings

settings.register_profile("same", derandomize=True, max_examples=20, database=None)
settings.load_profile("same")
"""
PLAIN = """
import sys
from hypothesis import given
from hypothesis.strategies import integers

@given(x=integers())
def test_passes_untouched_after_others(x):
    assert "msxbench" not in sys._getframe(1).f_code.co_filename
    assert type(sys.modules["msxbench.machine"].__loader__).__name__ == "SourceFileLoader"
"""
OTHER = """ cartridge start
start: ld (start),a
 ei
rest: jr rest
seven: ld a,N
 ret
; clobbers: a
careless: inc b
 ret
"""


def run_pytest(folder, *arguments, **variables):
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-rA", "--tb=short", *arguments],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1", "COLUMNS": "200"} | variables,
        timeout=200,
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin") / "私の game"
    main(["new", str(folder)])
    (folder / "tests" / "test_more.py").write_text(TESTS)
    (folder / "tests" / "conftest.py").write_text(FEW_EXAMPLES)
    (folder / "tests" / "test_plain.py").write_text(PLAIN)
    (folder / "other.asm").write_text(OTHER)
    return folder


@pytest.fixture(scope="module")
def output(project):
    return run_pytest(project, "tests/test_more.py", "tests/test_plain.py").stdout


@pytest.fixture
def failure(output):
    parts = re.split(r"^_+ (?:ERROR at setup of )?(\w+) _+$|^=+ .*", output, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def test_examples_start_afresh_and_marks_choose_the_program(output):
    assert len(re.findall(r"^PASSED .*test_passes", output, re.MULTILINE)) == 10, output
    assert "10 passed" in output


def test_a_machine_that_a_test_makes_has_contracts_on(failure):
    assert "other.asm:8: error: 'careless' changes b, f" in failure["test_contract"]
    assert "judge.py" not in failure["test_contract"]


def test_a_mark_turns_the_checks_on(failure):
    assert re.search(r"other.asm:2: error: .*\[rom-write\]", failure["test_checks"])


def test_a_failure_shows_the_last_call_as_source(failure):
    assert "x=238" in failure["test_routine"]
    assert "steer was called with af=EE" in failure["test_routine"]
    assert re.search(r"basket.asm:\d+ .* ld a,BASKET_RIGHT +a=F0", failure["test_routine"])
    assert re.search(r"basket.asm:\d+ .* sub BASKET_SPEED +af=FE", failure["test_call"])


def test_failing_keys_are_shrunk_and_saved_as_a_replay(failure, project):
    assert "keys=['left'] * 7," in failure["test_keys"]
    assert "another way" not in failure["test_keys"]
    assert re.search(r"frame.asm:\d+ .* halt", failure["test_keys"])
    replay = Replay.read(project / re.search(r"--replay '?([^'\n]+)", failure["test_keys"])[1])
    machine = Machine(project)
    machine.play(replay)
    machine.run_frames(replay.length - 1)
    assert machine.memory["basket_x"] == 99


def test_a_fixture_that_we_do_not_reset_is_still_warned_of(failure):
    assert "FailedHealthCheck" in failure["test_other_fixture"]


def test_a_misspelt_routine_gets_a_hint(failure):
    assert "did you mean 'steer'" in failure["test_misspelt"]


@pytest.fixture(scope="module")
def in_workers(project, output):
    """The tests of a new project, with one that fails and one that makes a golden screenshot."""
    pytest.importorskip("xdist")
    assert not (project / "tests" / "golden").exists()
    (project / "tests" / "conftest.py").write_text(FEW_EXAMPLES.replace("=20", "=10"))
    tests = "tests/test_game.py", "tests/test_more.py::test_call", "tests/test_more.py::test_golden"
    options = "-n", "2", "--asm-cov-fail-under", "100", "--update-golden"
    # Three processes start, so plugins that happen to be installed are left out.
    plugins = "-p", "xdist", "-p", "msxbench"
    return run_pytest(
        project, *tests, *options, *plugins, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"
    ).stdout


def test_a_golden_screenshot_is_made_only_on_request(failure, in_workers, project):
    assert "--update-golden" in failure["test_golden"]
    assert list((project / "msxbench-failures").glob("test_golden-*/start.actual.png"))
    machine = Machine(project)
    machine.run_frames(30)
    assert (np.array(Image.open(project / "tests/golden/start.png")) == machine.screen()).all()


def test_a_new_project_passes_and_its_coverage_adds_up_across_workers(in_workers, project):
    assert re.findall(r"^(?:FAILED|ERROR)\S* (\S+)", in_workers, re.MULTILINE) == [
        "tests/test_more.py::test_call"
    ]
    assert "but 100% must" not in in_workers
    assert re.search(r"^total +(\d+)/\1 +100% +\d+/\d+", in_workers, re.MULTILINE)
    sources = re.findall(r"SF:.*\W(\w+\.asm)", (project / "asm-lcov.info").read_text("utf-8"))
    assert sources == ["basket.asm", "main.asm", "star.asm"]


def test_a_worker_hands_on_the_report_of_a_failure(in_workers):
    assert "steer was called with" in in_workers


def test_another_project_loads_next_to_nothing_and_keeps_its_own_fixtures(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys, pytest\n"
        "@pytest.fixture\n"
        "def machine(): return 5\n"
        "def test_it(machine):\n"
        "    assert machine == 5 and not {'numpy', 'z80', 'PIL', 'pygame'} & sys.modules.keys()\n"
        "    assert len([name for name in sys.modules if name.startswith('msxbench')]) <= 6\n"
        "def test_typo(nothing): pass\n"
    )
    output = run_pytest(tmp_path).stdout
    assert "1 passed, 1 error" in output, output
    assert "fixture 'nothing' not found" in output
