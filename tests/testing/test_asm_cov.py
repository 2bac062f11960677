"""The options of `pytest --asm-cov`, with a stand-in for pytest."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from msxbench import Machine, Program, assemble
from msxbench.program import Label
from msxbench.testing.asm_cov import AsmCov

SOURCE = " org 9000h\nused: or a\n ret nz\n ret\n include 'more.asm'\n"
DEFAULTS = {"source": [], "lcov": "out.info", "fail_under": None, "lines_only": False}


@pytest.fixture
def run(tmp_path):
    """Runs three lines of four. Gives the exit status and what is printed."""
    (tmp_path / "main.asm").write_text(SOURCE)
    (tmp_path / "more.asm").write_text("unused: ret\n")

    def run(machines=None, worker=None, **given):
        options = {f"asm_cov_{name}": value for name, value in (DEFAULTS | given).items()}
        session, printed = SimpleNamespace(exitstatus=0), []
        with ExitStack() as cleanups:
            config = SimpleNamespace(
                option=SimpleNamespace(collectonly=False, **options),
                invocation_params=SimpleNamespace(dir=tmp_path),
                add_cleanup=cleanups.callback,
            )
            plugin = AsmCov(config)
            if worker is not None:
                config.workeroutput = worker
            if machines:
                machines(plugin)
            else:
                Machine(assemble(tmp_path / "main.asm")).call("used", a=0)
        plugin.pytest_sessionfinish(session)

        def say(text, **style):
            printed.append(" ".join([text, *(name for name in style if style[name] is True)]))

        plugin.pytest_terminal_summary(SimpleNamespace(section=say, line=say))
        return session.exitstatus, "\n".join(printed)

    return run


def test_too_little_coverage_fails_the_run(run):
    assert run(fail_under=75)[0] == 0
    status, printed = run(fail_under=75.5)
    assert status == 1 and "FAILED: 75.0% of the lines ran, but 75.5% must red bold" in printed


def test_only_the_sources_that_are_named_count(run, tmp_path):
    status, printed = run(source=["main.asm"], fail_under=100)
    assert status == 0 and "more.asm" not in printed and " 1/2 " in printed
    assert "BRDA" in (tmp_path / "out.info").read_text()


def test_branches_can_be_left_out(run, tmp_path):
    assert "more.asm" in run(lines_only=True)[1]
    assert "BRDA" not in (tmp_path / "out.info").read_text()


def test_a_source_that_is_missing_is_refused(run):
    with pytest.raises(pytest.UsageError, match=r"cannot find .*gone"):
        run(source=[".", "gone"])


def test_a_source_is_never_overwritten(run, tmp_path):
    status, printed = run(lcov="main.asm")
    assert status == 1 and "will not be overwritten" in printed
    assert (tmp_path / "main.asm").read_text() == SOURCE


def test_a_worker_prints_nothing_and_its_lines_count_in_the_controller(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = {}
    assert run(worker=output) == (0, "")
    _, printed = run(
        lambda plugin: plugin.pytest_testnodedown(SimpleNamespace(workeroutput=output))
    )
    assert printed == run()[1]
    assert printed.startswith("assembly coverage\n") and printed.endswith("\nwrote out.info")


def test_a_rom_with_no_source_is_named(run):
    def call_two(plugin):
        rom, labels = (
            b"AB\x10\x40".ljust(16, b"\0") + b"\xc9\xc9",
            [Label("a", 0x4010), Label("b", 0x4011)],
        )
        Machine(Program(rom, name="bare")).call(0x4010)
        Machine(Program(rom, name="named", labels=labels, symbols={"a": 0x4010, "b": 0x4011})).call(
            0x4010
        )

    assert run(call_two)[1].splitlines()[1:] == [
        "no assembly source was run",
        "bare has no source and no symbols",
        "named has no source; 1 of its 2 labels were reached",
    ]
