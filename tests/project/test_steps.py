"""A project's own commands run with consent, and only when their inputs have changed."""

import io
import os
from pathlib import Path

import pytest

from msxbench import Machine, assemble
from msxbench.assembler.source.finding import recording_inputs
from msxbench.cli import main
from msxbench.debugger import Session
from msxbench.debugger.reloading import WatchedFiles
from msxbench.errors import BuildError, MsxbenchError
from msxbench.project.targets import find_project, run_steps
from msxbench.project.user import User, current_user, serving
from tests.folders import refusal, short, write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the steps are for a POSIX shell")

COPY = "echo >> runs; cat maps/*.txt > data.bin"
ROM = b"AB\x10\x40" + bytes(12) + b"\x18\xfe"


def set_command(command, head='source = "main.asm"'):
    step = f'run = "{command}"\ninputs = ["maps/*.txt"]\noutputs = ["data.bin"]'
    Path("msxbench.toml").write_text(f"{head}\n[[steps]]\n{step}\n")


def runs():
    return len(Path("runs").read_text()) if Path("runs").exists() else 0


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setattr("msxbench.project.steps.data_folder", lambda: tmp_path / "data")
    (tmp_path / "game/maps").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "game")
    Path("maps/a.txt").write_bytes(ROM)
    Path("main.asm").write_text('  org 4000h\n  incbin "data.bin"\n')
    set_command(COPY)


def test_nothing_runs_unasked(capsys):
    assert main(["build"]) == main(["run", "--headless"]) == 1
    assert f"wants to run:\n    {COPY}\n" in capsys.readouterr().err
    with pytest.raises(MsxbenchError, match="say so once with: msxbench build --trust"):
        Machine()
    assert runs() == 0


def test_consent_is_for_one_project_and_its_commands(tmp_path, monkeypatch):
    assert main(["build", "--trust"]) == 0
    assert assemble().data == ROM
    set_command(COPY + " ")
    with pytest.raises(MsxbenchError, match="has changed its commands"):
        assemble()
    assert main(["disasm", "--trust", "-o", os.devnull]) == 0
    assert runs() == 2
    monkeypatch.chdir((tmp_path / "game").rename(tmp_path / "copy"))
    assert main(["build"]) == 1


@pytest.mark.parametrize(("answer", "count"), [("y\n", 1), ("YES\n", 1), ("\n", 0), ("", 0)])
def test_a_yes_at_the_terminal_is_consent(monkeypatch, answer, count):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("msxbench.cli.prepare_streams", lambda: None)
    monkeypatch.setattr("sys.stdin", Terminal(answer))
    monkeypatch.setattr("sys.stderr", Terminal())
    assert (main(["build"]), runs()) == (1 - count, count)


def test_a_yes_in_a_pipe_is_not(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert (main(["build"]), runs()) == (1, 0)


def test_a_command_cannot_hide_a_part_of_itself(capsys):
    set_command("true\\u001b[2K\\rls")
    main(["build"])
    assert "    true\\x1b[2K\\rls\n" in capsys.readouterr().err


def test_a_step_runs_when_an_input_changes_comes_or_goes():
    main(["build", "--trust"])
    assert (assemble().data, runs()) == (ROM, 1)
    Path("maps/b.txt").write_text("b")
    assert (assemble().data, runs()) == (ROM + b"b", 2)
    Path("maps/b.txt").unlink()
    assert (assemble().data, runs()) == (ROM, 3)
    Path("data.bin").unlink()
    assert (assemble().data, runs()) == (ROM, 4)


def test_a_failing_step_shows_its_output_and_is_tried_again():
    set_command(f"{COPY}; echo no such tile >&2; exit 3")
    assert main(["build", "--trust"]) == 1
    with pytest.raises(BuildError, match=r"failed with status 3\n  no such tile"):
        assemble()
    assert runs() == 2


def test_a_step_must_make_its_outputs(capsys):
    set_command("true")
    assert main(["build", "--trust"]) == 1
    assert "the step 'true' did not make data.bin" in capsys.readouterr().err


@pytest.mark.parametrize("head", ['source = "main.asm"', 'program = "data.bin"'])
def test_hot_reload_runs_the_steps(head):
    set_command(COPY, head + "\nhz = 50")
    assert main(["build", "--trust"]) == 0
    session = Session(Machine(), Machine)
    assert session.machine.hz == 50
    Path("maps/a.txt").write_bytes(ROM + b"!")
    assert Path("maps/a.txt").resolve() in session.files
    session.reload()
    assert session.machine.program.data == ROM + b"!"


def set_steps(*steps, head='source = "main.asm"'):
    """Each counts its runs."""
    lines = (f'[[steps]]\nrun = "echo >> runs; {run}"\n{files}\n' for run, files in steps)
    Path("msxbench.toml").write_text(f"{head}\n{''.join(lines)}")
    return find_project(None)


class Trusting(User):
    def consents(self, question):
        return True


def has_run(found):
    before = runs()
    with serving(Trusting()):
        run_steps(found)
    return runs() > before


IN_AND_OUT = 'inputs = ["maps"]\noutputs = ["out/*"]'


@pytest.mark.parametrize(("built", "is_due"), [(99, True), (100, False)])
def test_at_first_a_step_runs_if_its_oldest_output_is_older_than_an_input(built, is_due):
    write({"maps/a.txt": ""}, time=100)
    write({"out/a": ""}, time=built)
    write({"out/b": ""}, time=200)
    found = set_steps(("true", IN_AND_OUT))
    assert [has_run(found), has_run(found)] == [is_due, False]


def test_an_output_is_no_input_of_its_own_step():
    found = set_steps(("echo >> maps/made", 'inputs = ["maps"]\noutputs = ["maps/made"]'))
    assert [has_run(found), has_run(found)] == [True, False]


def test_a_step_with_no_files_always_runs_and_one_with_no_outputs_once():
    for files, again in ("", True), ('inputs = ["maps"]', False):
        found = set_steps((f"true {len(files)}", files))
        assert [has_run(found), has_run(found)] == [True, again]


def test_the_last_step_runs_while_the_program_is_missing():
    found = set_steps(("true", 'inputs = ["maps"]'), head='program = "g.rom"')
    assert [has_run(found), has_run(found)] == [True, True]
    write({"g.rom": ROM})
    assert not has_run(found)


def test_hot_reload_looks_at_the_inputs_and_where_new_ones_may_come(capsys):
    found = set_steps(("true", 'inputs = ["maps\\\\?.txt", "new.txt"]'))
    with recording_inputs() as watched:
        has_run(found)
    assert sorted(map(short, watched)) == ["maps", "maps/a.txt", "new.txt"]
    assert capsys.readouterr().err == "msxbench: running echo >> runs; true\n"


def test_two_stars_reach_any_depth():
    write({"maps/a/b/c.tmx": ""})
    with serving(Trusting()):
        inputs = run_steps(set_steps(("true", 'inputs = ["maps/**/*.tmx"]')))
    assert list(map(short, inputs)) == ["maps/a/b/c.tmx"]
    assert type(current_user()) is User


def test_consent_outlasts_a_step_that_has_nothing_to_do():
    write({"out/a": ""})
    found = set_steps(("true", IN_AND_OUT))
    assert not has_run(found)
    run_steps(found)
    assert "wants to run" in refusal(run_steps, found._replace(file=Path("other.toml")))


def test_the_command_to_consent_with_names_the_folder(monkeypatch):
    monkeypatch.chdir("..")
    assert refusal(assemble, "game") == (
        f"game/msxbench.toml wants to run:\n    {COPY}\nThey can do anything that you can, so none "
        "has run. If you trust the project, say so once with: msxbench build game --trust"
    )


def test_only_a_new_match_of_a_pattern_is_a_change():
    write({"g.rom": ROM, "deep/x/y": ""})
    found = set_steps(
        ("true", 'inputs = ["maps/*.tmx", "a?", "deep", "b"]'), head='program = "g.rom"'
    )
    has_run(found)
    patterns = assemble().patterns
    assert list(map(short, patterns)) == ["maps/*.tmx", "a?", "deep/**/*"]
    watched = WatchedFiles(patterns)
    write({"maps/notes.txt": ""})
    assert not watched.changed()
    write({"maps/two.tmx": ""})
    assert watched.changed()
