"""JSON-RPC's and the protocol's rules for every message, and the server's loop."""

import json
from queue import SimpleQueue
from unittest.mock import Mock

import pytest

from msxbench.lsp import editor
from msxbench.lsp.transport import cancelled_in, deliver
from tests.lsp.editing import Editing, opened

SHAPE = "a message is an object with 'jsonrpc' 2.0, a 'method' and perhaps an 'id'"


def frame(**fields):
    return json.dumps({"jsonrpc": "2.0", **fields}).encode()


def error(number, code, message):
    return {"jsonrpc": "2.0", "id": number, "error": {"code": code, "message": message}}


def answers(editing, content):
    editing.received.clear()
    deliver(editing.server.protocol, content)
    return editing.received


def serve(editing, *frames):
    queue = SimpleQueue()
    for each in frames:
        queue.put(each)
    editing.received.clear()
    editing.server.serve(queue)
    return editing.received


@pytest.fixture
def editing(tmp_path):
    return opened(tmp_path, "x: jp x\n")


@pytest.fixture(autouse=True)
def collector(monkeypatch):
    """The loop takes the garbage collector over for good."""
    monkeypatch.setattr(editor, "gc", collector := Mock())
    collector.get_count.return_value = 0, 0, 0
    return collector


def test_what_the_server_says_that_it_can_do(tmp_path):
    can = Editing(tmp_path).received[0]["result"]["capabilities"]
    providers = {name.removesuffix("Provider") for name in can if name.endswith("Provider")}
    assert providers - {"executeCommand"} == {
        *("completion", "hover", "definition", "references", "documentHighlight", "rename"),
        *("documentSymbol", "workspaceSymbol", "codeLens", "inlayHint"),
    }
    assert can["completionProvider"] == {"triggerCharacters": ["."]}
    assert can["textDocumentSync"]["change"] == 2  # incremental


def test_a_malformed_message_is_answered_and_the_server_goes_on(editing):
    wrong_params = error(7, -32602, "wrong 'params' for textDocument/hover")
    for content, expected in [
        ("no header", [error(None, -32700, "no header")]),
        (b"[]", [error(None, -32600, SHAPE)]),
        (b'{"id": "x", "method": "shutdown"}', [error("x", -32600, SHAPE)]),
        (frame(id=7, method=5), [error(7, -32600, SHAPE)]),
        (frame(id=7, method=5, result=1), [error(7, -32600, SHAPE)]),
        (frame(id=7), [error(7, -32600, SHAPE)]),
        (frame(id=[], method="shutdown"), [error(None, -32600, SHAPE)]),
        (frame(id=7, method="textDocument/hover"), [wrong_params]),
        (frame(id=7, method="textDocument/hover", params=1), [wrong_params]),
        (frame(method="$/dance"), []),
        (frame(id=7, error=5), []),  # a response is never answered
    ]:
        assert answers(editing, content) == expected, content
    for content, number, code in [
        (b'{"id": 7, "method": ', 7, -32700),
        (b'{"id": 007, ', 7, -32700),
        (b'{"id": 0, ', 0, -32700),
        (b'{"id": "a-1", ', "a-1", -32700),
        (b"\xff", None, -32700),
        (frame(id=7, method="dance"), 7, -32601),
    ]:
        [answer] = answers(editing, content)
        assert (answer["id"], answer["error"]["code"]) == (number, code), content
    assert editing.definition("a.asm", "jp |x") == ["a.asm:1:1"]


def test_requests_come_between_initialize_and_shutdown(tmp_path):
    editing = Editing(tmp_path, greets=False)
    request = frame(id=2, method="workspace/symbol", params={"query": ""})
    assert answers(editing, request) == [error(2, -32002, "'initialize' must come first")]
    assert answers(editing, frame(method="initialized", params={})) == []
    editing.ask("initialize", capabilities={})
    assert answers(editing, request) == [{"jsonrpc": "2.0", "id": 2, "result": []}]
    editing.send(id=3, method="shutdown")
    assert answers(editing, request) == [error(2, -32600, "the server has been shut down")]
    editing.close = Mock(return_value=None)
    with pytest.raises(SystemExit, match="0"):
        editing.send(method="exit")


def test_a_request_that_is_cancelled_while_it_waits_is_not_worked_on(editing):
    requests = [frame(id=n, method="workspace/symbol", params={"query": "y"}) for n in (7, 8)]
    cancel = frame(method="$/cancelRequest", params={"id": 7})
    assert serve(editing, *requests, cancel, None) == [
        error(7, -32800, "it was cancelled"),
        {"jsonrpc": "2.0", "id": 8, "result": []},
    ]
    other = frame(method="cancelRequest", params={"id": 1})
    assert cancelled_in(["cancelRequest", b"cancelRequest", other, None]) == set()


def change(editing, version, text):
    params = {"textDocument": editing.document("a.asm") | {"version": version}}
    params["contentChanges"] = [{"text": text}]
    return frame(method="textDocument/didChange", params=params)


class Typist(SimpleQueue):
    """Sends each burst of frames once the server waits, and then leaves. None is a pause."""

    def __init__(self, *bursts):
        self._bursts = [*bursts, [None]]

    def get(self, timeout=None):
        if self.empty():
            for each in self._bursts.pop(0) or ():
                self.put(each)
        return super().get(block=False)


def test_fast_typing_costs_one_build(editing):
    editing.received.clear()
    editing.server.serve(Typist([change(editing, n, f" db x{n}\n") for n in (2, 3, 4)]))
    assert [message["params"]["version"] for message in editing.received] == [4]


def test_a_request_is_answered_after_the_errors_of_the_edit_before_it(editing):
    params = {"textDocument": editing.document("a.asm")}
    request = frame(id=5, method="textDocument/documentSymbol", params=params)
    first, second = serve(editing, change(editing, 2, " nop\n"), request, None)
    assert (first["params"]["version"], second["id"], second["result"]) == (2, 5, [])


def test_a_pause_looks_at_the_disk_and_has_the_client_ask_again(tmp_path):
    refresh = {"refreshSupport": True}
    for number, (can, asked) in enumerate(
        [
            ({"codeLens": refresh, "inlayHint": {}}, ["workspace/codeLens/refresh"]),
            ({"inlayHint": refresh, "codeLens": {}}, ["workspace/inlayHint/refresh"]),
        ]
    ):
        files = {"a.asm": ' org 0\n include "b.asm"\n', "b.asm": ""}
        editing = Editing(tmp_path / str(number), files, {"workspace": can}).open("a.asm")
        editing.received.clear()
        editing.server.serve(Typist(None))
        (editing.folder / "b.asm").write_text(" nop\n")
        editing.server.serve(Typist(None))
        assert [message["method"] for message in editing.received] == asked


@pytest.mark.parametrize(
    ("burst", "objects", "collections"),
    [(None, 50_000, 0), (None, 50_001, 1), (["?"], 2_000_000, 0), (["?"], 2_000_001, 1)],
)
def test_garbage_is_collected_in_a_pause_or_when_there_is_much(
    editing, collector, burst, objects, collections
):
    collector.get_count.return_value = objects, 0, 0
    editing.server.serve(Typist(burst))
    assert [call[0] for call in collector.method_calls] == [
        *("disable", "freeze", "get_count"),
        *["collect"] * collections,
    ]


def test_a_fault_is_logged_and_only_a_broken_pipe_ends_the_loop(editing, monkeypatch, caplog):
    monkeypatch.setattr(editor, "deliver", fails := Mock(side_effect=[KeyError, BrokenPipeError]))
    serve(editing, b"1", b"2", b"3", None)
    assert (fails.call_count, caplog.messages) == (2, ["msxbench lsp has a fault"])
