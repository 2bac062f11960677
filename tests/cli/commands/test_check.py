"""What `msxbench check` asks of the checks, and how it reports their outcome."""

import shlex
from pathlib import Path
from unittest.mock import ANY, Mock, call

import pytest

from msxbench.cli.commands import (
    check,
)
from msxbench.errors import MsxbenchError
from tests.cli.stand_ins import command, replace


@pytest.fixture
def work(machine, monkeypatch):
    work = replace(
        monkeypatch, check, "check", "Coverage", "kept", "sarif", "write_png", "tqdm", "cores"
    )
    work.kept.folder_of.return_value, work.sarif.return_value = Path("cache/game"), "{}"
    work.Coverage.return_value.files = {"a": Mock(lines={1: True, 2: False, 3: True})}
    work.outcome = work.check.return_value = Mock(
        findings=[], errors=[], machines=[], frames=1000, error=None, was_interrupted=False,
        left_out={"msx2": "no room"},
    )  # fmt: skip
    return work


def finding(text, **fields):
    usual = {"is_note": False, "is_fatal": False, "machines": [], "mend": ""}
    return Mock(__str__=lambda _: text, **usual | fields)


def test_a_clean_game(work, machine, capsys):
    assert command("check --frames 9 --ignore a --seed 3", capsys) == (
        0,
        "Checked 1,000 frames (20.0 s) with random keys (--seed 3), "
        "which ran 2 of 3 lines of code.\nFound no errors.\n",
        "",
    )
    work.check.assert_called_once_with(machine, 9, ["a"], 3, True, None, work.cores(), ANY)
    assert work.Coverage.mock_calls == [call(branches=False), call().watch(machine)]
    assert work.tqdm.call_args == call(total=1, bar_format=ANY, disable=None, leave=False, file=ANY)
    work.check.call_args.args[-1](5, 70)
    bar = work.tqdm().__enter__()
    assert (bar.total, bar.update.call_args, work.tqdm.monitor_interval) == (70, call(5), 0)
    assert not Path("cache").exists()


def test_errors_come_before_notes_each_with_the_command_that_shows_it(work, machine, capsys):
    other = Mock(model="msx2", slot=None, _asdict=lambda: {"model": "msx2"})
    note = finding("note", is_note=True, machines=[other], span=None, where=Mock(address=0x4010))
    outcome, error = work.outcome, finding("error", mend="so")
    outcome.findings, outcome.errors, outcome.machines = (
        [note, error],
        [error],
        [other, Mock(slot="2")],
    )
    work.Coverage().files, keys = {}, Path("cache/game/keys.replay")
    for _ in range(2):
        status, out, _ = command("check -D X -I lib --bios b --machines all -- -a.asm", capsys)
    start, end = (
        "  to see it: msxbench debug ./-a.asm -DX -Ilib",
        f"--replay {shlex.quote(str(keys))}",
    )
    assert (status, out.splitlines()) == (1, [
        "error", "  to mend it: so", f"{start} --check --bios b {end}", "",
        "note", f"{start} --model msx2 --break 0x4010 {end}", "",
        "Played on msx1, and tried on msx2, slot 2.",
        "Not tried on msx2: no room.",
        "Checked 1,000 frames (20.0 s) with random keys (--seed 0).",
        "Found 1 error and 1 note.",
    ])  # fmt: skip
    outcome.replay.write.assert_called_with(keys)
    assert keys.parent.is_dir()
    work.kept.keep_findings.assert_called_with(
        machine.program, work.kept.source_hashes(), [error, note], ANY
    )


def test_the_files_are_written_though_the_findings_cannot_be_kept(work, machine, capsys):
    work.outcome.findings, work.kept.keep_findings.side_effect = [finding("odd")], OSError("full")
    _, out, err = command("check --record r --screenshot s.png", capsys)
    assert "to see it: msxbench debug --check --replay r\n" in out
    assert err == "msxbench: warning: the findings are not kept: full\n"
    work.outcome.replay.write.assert_called_once_with("r")
    work.write_png.assert_called_once_with("s.png", machine.screen())


def test_a_run_that_is_cut_short_says_so_in_both_formats(work, capsys):
    outcome = work.outcome
    for outcome.error, outcome.was_interrupted, status, failure, ending in [
        (None, False, 0, "", ""),
        (MsxbenchError("lost"), False, 1, "lost", " before the program stopped"),
        (None, True, 130, "interrupted", " before Ctrl-C"),
    ]:
        assert command("check --format sarif", capsys)[:2] == (status, "{}\n")
        work.sarif.assert_called_with([], ANY, Path("game.asm"), failure)
        assert command("check", capsys)[1].endswith(f"Found no errors{ending}.\n")
    outcome.was_interrupted, outcome.findings = False, [finding("", is_fatal=True)]
    assert command("check", capsys)[1].endswith("1 note before the program stopped.\n")


@pytest.mark.parametrize("words", ["--machines msx9", "--record game.asm"])
def test_a_mistake_is_told_before_the_work(work, words, capsys):
    assert command(f"check {words}", capsys)[0] in (1, 2)
    assert not work.check.called
