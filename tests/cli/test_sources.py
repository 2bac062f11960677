"""Who is asked for consent, and how a TARGET becomes a program."""

import sys
from unittest.mock import Mock

from msxbench.cli import (
    sources,
)
from msxbench.project.user import serving
from tests.cli.stand_ins import arguments, replace


def test_a_choice_is_told_once_and_not_when_quiet(capsys):
    for line, expected in (
        ("build", ("a\n", "msxbench: b\n")),
        ("run", ("", "msxbench: a\nmsxbench: b\n")),
        ("build -q", ("", "")),
    ):
        user = sources.TerminalUser(arguments(line))
        user.tell_choice("a")
        user.tell_choice("a")
        user.tell("b")
        assert capsys.readouterr() == expected


def test_consent_comes_from_trust_or_a_yes_and_never_once_the_program_runs(
    terminal, capsys, monkeypatch
):
    def asked(line):
        return sources.TerminalUser(arguments(line)).consents("make?"), capsys.readouterr().err

    monkeypatch.setattr(sys, "stdin", Mock(readline=lambda: "y"))
    assert asked("run") == (False, "")  # the question would not be seen
    assert asked("run --trust") == (True, "msxbench: make?\n")
    for answer, expected in (" Y\n", True), ("yes\n", True), ("\n", False):
        terminal(answer)
        assert asked("run") == (expected, "make?\nRun these commands? [y/N] ")
    assert asked("init") == (False, "")
    args, project = arguments("run a --trust"), replace(monkeypatch, sources, "project").project
    project.load.return_value.warnings = ["careful"]
    with serving(user := sources.TerminalUser(args)):
        assert sources.load_target(args) is project.load.return_value
    assert (user.consents("make?"), capsys.readouterr().err) == (False, "careful\n")


def test_with_options_the_target_must_be_a_source(monkeypatch):
    project = replace(monkeypatch, sources, "project").project
    sources.load_target(arguments("run a -D X -D Y=2=3 -I lib --dialect pasmo"))
    project.assemble.assert_called_once_with(
        "a", dialect="pasmo", defines={"X": "", "Y": "2=3"}, include=["lib"]
    )
