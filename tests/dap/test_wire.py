"""Messages and arguments, byte for byte."""

import json
from io import BytesIO
from unittest.mock import Mock, call

import pytest

from msxbench.dap import frames
from msxbench.dap.client import Client
from msxbench.dap.memory import read_memory, write_memory
from msxbench.dap.wire import Arguments, Request, Writer, read_requests
from msxbench.debugger import Session
from msxbench.errors import UsageError
from tests.debugger.game import SOURCE

SHAPE = "a request is an object with a 'seq', a 'command' and the 'type' 'request'"
TOO_LONG = Request(problem="Content-Length must be 0 to 16777216")
NO_LENGTH = Request(problem="a message has no Content-Length header")


def framed(**fields):
    content = json.dumps(fields).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(content), content)


def read(data):
    return list(read_requests(BytesIO(data)))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"seq": 0}, Request(0, "go")),
        ({"seq": 2**31 - 1, "arguments": {"a": 1}}, Request(2**31 - 1, "go", {"a": 1})),
        ({"seq": 2**31}, Request(None, "go", problem=SHAPE)),
        ({"seq": -1}, Request(None, "go", problem=SHAPE)),
        ({"seq": True}, Request(None, "go", problem=SHAPE)),
        ({"command": 7}, Request(1, "", problem=SHAPE)),
        ({"type": "event"}, Request(1, "go", problem=SHAPE)),
    ],
)
def test_a_request_is_checked(fields, expected):
    assert read(framed(**{"seq": 1, "type": "request", "command": "go"} | fields)) == [expected]


def test_a_broken_header_is_reported_once():
    good = framed(seq=3, type="request", command="go")
    assert read(b"Content-Length: 16777217\r\n\r\n" + good) == [TOO_LONG, Request(3, "go")]
    assert read(b"\r\n\r\n" + good + b"\r\n") == [NO_LENGTH, Request(3, "go"), NO_LENGTH]
    assert read(b"Content-Length: 16777216\r\n") == []


def test_broken_json_is_answered_by_its_number():
    (request,) = read(b'Content-Length: 25\r\n\r\n{"seq":12,"command":"go",')
    assert request[:2] == (12, "go")
    assert request.problem.startswith("this is not JSON: ")


def test_what_is_sent():
    writer = Writer(stream := BytesIO())
    writer.event("ready")
    writer.respond(Request(5, "go"), {})
    writer.refuse(Request(6, "go"), "no")
    head = {"type": "response", "request_seq": 5, "command": "go"}
    error = {"error": {"id": 1, "format": "no", "showUser": False}}
    assert stream.getvalue() == (
        framed(seq=1, type="event", event="ready")
        + framed(seq=2, **head, success=True, body={})
        + framed(seq=3, **head | {"request_seq": 6}, success=False, message="no", body=error)
    )


def test_a_count_includes_both_its_limits():
    assert [Arguments({"n": n}).count("n", 9) for n in (0, 9)] == [0, 9]
    for n in -1, 10:
        with pytest.raises(UsageError, match="'n' must be from 0 to 9"):
            Arguments({"n": n}).count("n", 9)


def test_memory_at_the_ends_of_its_space():
    session = Session(SOURCE, model="msx1")

    def ask(request, reference, **fields):
        return request(session, Arguments({"memoryReference": reference, **fields}))

    part = {"data": "AQID", "allowPartial": True}  # the bytes 1, 2 and 3
    assert ask(write_memory, "vram:0x3FFD", offset=1, **part) == {"offset": 1, "bytesWritten": 2}
    assert ask(write_memory, "vram:0", **part) == {"offset": 0, "bytesWritten": 3}
    assert ask(write_memory, "vram:0", offset=-1, **part) == {"offset": 0, "bytesWritten": 0}
    assert ask(read_memory, "vram:0x3FFE", count=9) == {"address": "0x3FFE", "data": "AQI="}
    assert ask(read_memory, "vram:0", count=3) == {"address": "0x0000", "data": "AQID"}
    assert ask(read_memory, "vram:0x4001", count=1) == {"address": "0x4001", "data": ""}
    assert ask(read_memory, "0", offset=-1, count=5) == {"address": "-1", "unreadableBytes": 1}
    with pytest.raises(UsageError, match="'data' must be base64"):
        ask(write_memory, "vram:0", data="AQ?ID")


def test_a_partial_write_ends_where_ram_does():
    session = Session(SOURCE, model="msx1")
    part = {"memoryReference": "0x4000", "data": "AQID", "allowPartial": True, "offset": 1}
    assert write_memory(session, Arguments(part)) == {"offset": 0, "bytesWritten": 0}
    part |= {"memoryReference": "0xC000"}
    assert write_memory(session, Arguments(part)) == {"offset": 1, "bytesWritten": 3}


def test_each_message_is_flushed_and_a_brace_in_an_error_stays_text():
    Writer(stream := Mock()).refuse(Request(6, "go"), "{a}", "short", show=True)
    error = {"id": 1, "format": "{text}", "showUser": True, "variables": {"text": "{a}"}}
    head = {"seq": 1, "type": "response", "request_seq": 6, "command": "go", "success": False}
    sent = framed(**head, message="short", body={"error": error})
    assert stream.method_calls == [call.write(sent), call.flush()]


def test_a_client_counts_from_1_with_paths_unless_it_says_otherwise(tmp_path):
    assert Client.of(Arguments({})) == Client(1, 1, uses_uris=False, takes_invalidation=False)
    client = Client.of(Arguments({"linesStartAt1": False, "pathFormat": "uri"}))
    assert (client.line_from(0), client.line_to(1)) == (1, 0)
    path = tmp_path / "a b.asm"
    assert client.path_from(path.as_uri()) == client.path_from(str(path)) == str(path)
    assert Client().path_from("file:a") == "file:a"
    client.path_from(str(tmp_path / "x" / ".." / "c.asm"))
    assert client.source(tmp_path / "c.asm")["path"] == (tmp_path / "c.asm").as_uri()


def test_messages_are_read_ahead_by_a_thread_that_does_not_keep_python_alive(monkeypatch):
    monkeypatch.setattr(frames, "Thread", thread := Mock())
    queue = frames.read_ahead("ab")
    thread.return_value.start.assert_called_once()
    assert thread.call_args.kwargs["daemon"]
    thread.call_args.kwargs["target"]()
    assert [queue.get_nowait() for _ in range(3)] == ["a", "b", None]


def test_the_protocol_has_the_standard_streams_to_itself(monkeypatch):
    system = Mock(dup=lambda number: 10 + number, fdopen=lambda *how: how)
    monkeypatch.setattr(frames, "os", system)
    assert frames.own_streams() == ((10, "rb"), (11, "wb"))
    assert system.dup2.call_args_list == [call(2, 1), call(system.open.return_value, 0)]
