"""`msxbench dap` and `msxbench lsp` hand the streams to their servers, and consent to nothing."""

from unittest.mock import Mock, call

from msxbench.cli.commands import (
    dap,
    lsp,
)
from msxbench.project.user import current_user
from tests.cli.stand_ins import command, replace


def serve(requests):
    user = current_user()
    user.tell_choice("chosen")
    assert not user.consents("make?")
    serve.requests = requests


def test_the_debug_adapter_tells_the_editor_of_choices_and_warnings(monkeypatch, capsys):
    work = replace(
        monkeypatch, dap, "own_streams", "read_ahead", "read_requests", "Adapter", "warnings"
    )
    work.own_streams.return_value, work.Adapter().serve = (Mock(), Mock()), serve
    assert command("dap", capsys) == (
        0,
        "",
        "msxbench: this command is for an editor; try 'msxbench debug'\n",
    )
    work.warnings.showwarning("hm")
    assert work.Adapter().say.call_args_list == [call("chosen"), call("warning: hm")]
    assert serve.requests is work.read_ahead()


def test_the_language_server_is_silent(monkeypatch, capsys):
    work = replace(
        monkeypatch, lsp, "own_streams", "read_ahead", "new_server", "StdoutWriter", "logging"
    )
    work.own_streams.return_value, work.new_server().serve = (Mock(), Mock()), serve
    assert command("lsp", capsys) == (
        0,
        "",
        "msxbench: this command is for an editor; try 'msxbench build'\n",
    )
    work.new_server().protocol.set_writer.assert_called_once_with(work.StdoutWriter())
    work.logging.getLogger().setLevel.assert_called_once_with(work.logging.CRITICAL)
    assert serve.requests is work.read_ahead()
