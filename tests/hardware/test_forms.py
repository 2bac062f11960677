"""The compiled hardware and the same source as it is."""

import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import msxbench
from msxbench.cli import main
from msxbench.hardware import FORM
from msxbench.hardware.compiled import changed_source
from msxbench.hardware.video import chip

PACKAGE = Path(msxbench.__file__).parent
PROGRAMS = Path(__file__).parents[2] / "tools" / "benchmark" / "programs"
compiled_only = pytest.mark.skipif(FORM != "compiled", reason="the hardware is not compiled")

STATES = """
import hashlib, sys
from msxbench import Machine
from msxbench.hardware import FORM
print(FORM)
for target in sys.argv[1:]:
    machine, states = Machine(target), hashlib.sha256()
    for keys in [[], ["space"], ["right", "space"], ["up"], ["left"]] * 6:
        machine.held = keys
        machine.run_frames(20)
        states.update(repr(machine.board.save()).encode() + machine.screen().tobytes())
    print(target, states.hexdigest())
"""

POINTERS = """
import hashlib
from msxbench import Machine
from msxbench.analysis.checks import Checker
from msxbench.analysis.checks.pointers.following import Pointers
accessed, accesses = Pointers._accessed, []
def noted(self, access):
    accesses.append(access)
    accessed(self, access)
Pointers._accessed = noted
machine = Machine("shooter")
machine.held = ["space"]
with Checker(machine):
    machine.run_frames(600)
print(len(accesses), hashlib.sha256(repr(accesses).encode()).hexdigest())
"""


def python(code, *arguments, cwd=None, **variables):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.check_output(command, env=os.environ | variables, cwd=cwd, text=True)


def test_version_names_the_form_that_runs(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out.endswith(f" ({FORM})\n")
    assert chip.__file__.endswith(".py") == FORM.startswith("uncompiled: ")


def test_an_edited_or_missing_source_is_noticed():
    checksum = zlib.crc32((PACKAGE / "errors.py").read_bytes())
    assert changed_source({"errors.py": checksum}) is None
    assert changed_source({"errors.py": checksum ^ 1}) == "errors.py"
    assert changed_source({"errors.py": checksum, "gone.py": 0}) == "gone.py"


@compiled_only
@pytest.mark.slow
@pytest.mark.parametrize("name", ["hardware/sound/psg.py", "msx/timing.py"])
def test_an_edit_is_never_shadowed(tmp_path, name):
    shutil.copytree(PACKAGE, tmp_path / "msxbench")
    code = "from msxbench.hardware import FORM, device; print(FORM, device.__file__[-3:] == '.py')"
    assert python(code, cwd=tmp_path) == "compiled False\n"
    with (tmp_path / "msxbench" / name).open("a") as file:
        file.write("\n")
    assert (
        python(code, cwd=tmp_path) == f"uncompiled: {name} has changed since it was compiled True\n"
    )


@compiled_only
@pytest.mark.slow
def test_both_forms_go_through_the_same_states():
    targets = ["shooter", "breakout", "turtle", *map(str, sorted(PROGRAMS.glob("*.asm")))]
    compiled = python(STATES, *targets).splitlines()
    plain = python(STATES, *targets, MSXBENCH_UNCOMPILED="1").splitlines()
    assert (compiled[0], plain[0]) == ("compiled", "uncompiled: MSXBENCH_UNCOMPILED is set")
    assert len(compiled) == 1 + len(targets)
    assert compiled[1:] == plain[1:]


@compiled_only
@pytest.mark.slow
def test_both_forms_follow_pointers_alike():
    compiled = python(POINTERS)
    assert int(compiled.split()[0]) > 100
    assert compiled == python(POINTERS, MSXBENCH_UNCOMPILED="1")
