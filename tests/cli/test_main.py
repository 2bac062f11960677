"""What every command does with its words, signals and streams."""

import io
import os
import signal
import sys
import warnings
from importlib.metadata import version
from pathlib import Path
from unittest.mock import Mock, call

import pytest

from msxbench.cli import (
    _ending_as_by_ctrl_c,
    main,
    outputs,
)
from msxbench.cli.commands import (
    run,
)
from msxbench.errors import Diagnostic, MsxbenchError, RunError, UsageError
from msxbench.files import is_abandoned
from msxbench.hardware import FORM
from tests.cli.stand_ins import arguments, command


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("explore", {"seconds": 30, "seed": 0, "keep_going": False, "jobs": None}),
        ("explore --seconds 0.5 --jobs 1", {"seconds": 0.5, "jobs": 1}),
        ("check --ignore A,b --ignore c", {"seed": 0, "ignore": ["a", "b", "c"]}),
        ("profile", {"top": 20, "seed": 0}),
        ("trace --hz 50 --model MSX2", {"hz": 50, "model": "msx2"}),
        ("lsp --stdio", {"stdio": True}),
        ("run --hz 60", {"hz": 60}),
        ("disasm a --org 65535", {"org": 0xFFFF}),
        ("disasm a --org 0C000h", {"org": 0xC000}),
        ("disasm a --org $10", {"org": 16}),
    ],
)
def test_arguments(words, expected):
    args = vars(arguments(words))
    assert {name: args[name] for name in expected} == expected


def test_no_command_lists_them_all(capsys):
    assert main([]) == 2
    assert "write source that assembles back" in " ".join(capsys.readouterr().err.split())


def test_the_version_says_whether_it_is_compiled(capsys):
    assert command("--version", capsys) == (0, f"msxbench {version('msxbench')} ({FORM})\n", "")


def test_the_words_are_those_of_the_process_and_only_run_takes_more_after_an_option(monkeypatch):
    monkeypatch.setattr(run, "main", work := Mock(return_value=7))
    monkeypatch.setattr(sys, "argv", ["msxbench", "run", "a.com", "--headless", "b", "c"])
    monkeypatch.setattr("msxbench.cli.gc", collector := Mock())
    assert (main(), work.call_args.args[0].words) == (7, ["b", "c"])
    seldom = call.set_threshold(100_000, 3, 3)
    assert collector.mock_calls == [call.disable(), call.freeze(), seldom, call.enable()]
    for line in "run a.com --headless b -c", "trace a.rom --sprites b":
        with pytest.raises(SystemExit, match="2"):
            main(line.split())


def test_each_kind_of_failure_has_its_message_and_status(monkeypatch, capsys):
    for error, status, text in [
        (RunError([Diagnostic("lost")]), 1, "error: lost\n"),
        (MsxbenchError("no"), 1, "msxbench: error: no\n"),
        (OSError("full"), 1, "msxbench: error: full\n"),
        (UsageError("odd"), 2, "msxbench: error: odd\n"),
        (KeyboardInterrupt(), 130, ""),
    ]:
        monkeypatch.setattr(run, "main", Mock(side_effect=error))
        assert command("run", capsys) == (status, "", text)
    assert warnings.formatwarning("hm", UserWarning, "a.py", 1) == "msxbench: warning: hm\n"


def test_output_that_cannot_be_written_at_the_end_is_an_error(monkeypatch):
    monkeypatch.setattr(run, "main", lambda _: 0)
    monkeypatch.setattr(sys, "stdout", Mock(flush=Mock(side_effect=OSError("full"))))
    assert main(["run"]) == 1


def test_a_kill_counts_once_as_ctrl_c():
    with _ending_as_by_ctrl_c():
        with pytest.raises(KeyboardInterrupt):
            signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None)
        assert signal.getsignal(signal.SIGTERM) is signal.SIG_IGN
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_output_is_dropped_once_its_reader_has_left(monkeypatch):
    reader, writer = os.pipe()
    with io.TextIOWrapper(os.fdopen(writer, "wb"), "ascii") as stream:
        monkeypatch.setattr(sys, "stdout", stream)
        monkeypatch.setattr(sys, "__stdout__", stream)
        stream.write("a")
        outputs.prepare_streams()
        outputs.show("é")
        assert os.read(reader, 99).strip() == b"a\\xe9"
        assert not is_abandoned(sys.stdout.buffer)
        os.close(reader)
        outputs.show("more")
        assert is_abandoned(sys.stdout.buffer)
        monkeypatch.undo()


def test_a_closed_stream_takes_any_text_and_a_prompt_one_stays_prompt(monkeypatch, tmp_path):
    with (tmp_path / "log").open("w", buffering=1) as log, monkeypatch.context() as patch:
        for name, stream in ("stdout", None), ("stderr", log), ("__stderr__", log):
            patch.setattr(sys, name, stream)
        main(["--version"])
        print("at once", file=sys.stderr)
        assert (tmp_path / "log").read_text() == "at once\n"
        sys.stdout.close()
        sys.stderr.close()
        os.fstat(log.fileno())  # which is still open


def test_an_output_may_be_a_device_but_no_other_name_of_an_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").touch()
    os.link("in", "twin")
    outputs.check_outputs(
        {"-o": os.devnull, "--paths": os.devnull, "--picture": "a.PNG"}, ["in", "gone"]
    )
    with pytest.raises(UsageError, match="-o would overwrite twin, which is an input"):
        outputs.check_outputs({"-o": "twin"}, [None, "in"])
