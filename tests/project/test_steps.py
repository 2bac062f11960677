"""A project's own commands run with consent, and only when their inputs have changed."""

import io
import os
from pathlib import Path

import pytest

from msxbench import Machine, assemble
from msxbench.cli import main
from msxbench.debugger import Session
from msxbench.errors import BuildError, MsxbenchError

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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('source = "a"\nsteps = ["make"]', "a table of its own"),
        ('source = "a"\n[[steps]]\ninputs = ["a"]', "step 1 needs a command"),
        ('source = "a"\n[[steps]]\nrun = "a"\ninput = ["a"]', "did you mean 'inputs'"),
        ('source = "a"\n[[steps]]\nrun = "a"\ninputs = "a"', "must be a list"),
        ('[[steps]]\nrun = "a"\nsource = "a"', "must stand above"),
        ('source = "a"\nprogram = "b"', "either a 'source'"),
        ('program = "b"\ndialect = "pasmo"', "only loaded"),
        ('program = "b"', "cannot find the program b"),
        ('source = "a"\ntrust = true', "unknown key 'trust'"),
    ],
)
def test_a_wrong_project_file_is_named(text, message):
    Path("msxbench.toml").write_text(text)
    with pytest.raises(MsxbenchError, match=message):
        assemble()
