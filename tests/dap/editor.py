"""A client of `msxbench dap` that checks every message against the protocol's published schema."""

import json
import os
import subprocess
import sys
from collections import deque
from functools import cache
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import pytest

from msxbench.dap.adapter import Adapter
from msxbench.dap.frames import read_ahead
from msxbench.dap.wire import Writer, read_requests

NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "SDL_VIDEODRIVER": ""}
SECONDS, MOST_TURNS = 30, 500
# Its code starts at 4010h: `loop` is 4012h, and `add` 4017h.
TINY = """\
        cartridge start
        ram
count:  ds 1
        endram
start:  ld a,5
loop:   call add
        jr loop
add:    inc a
        ld (count),a
        ret
"""


@cache
def _definitions():
    """debugpy is installed only for the copy of Microsoft's schema that it ships."""
    if not (package := find_spec("debugpy")):
        pytest.skip("not installed: debugpy, which has the protocol's schema")
    schema = next(Path(package.origin).parent.glob("_vendored/*/*/*/debugProtocol.json"))
    return json.loads(schema.read_text())["definitions"]


@cache
def _validator(name):
    schema = {"$ref": f"#/definitions/{name}", "definitions": _definitions()}
    return pytest.importorskip("jsonschema").Draft4Validator(schema)


def validate(message):
    """It is slow, so each message is checked once, whatever its numbers."""
    _validate(json.dumps(message | dict.fromkeys(message.keys() & {"seq", "request_seq"}, 1)))


@cache
def _validate(text):
    message = json.loads(text)
    name = message.get("event") or (message["command"] if message["success"] else "error")
    _validator(name[0].upper() + name[1:] + message["type"].title()).validate(message)


def messages_in(stream):
    """Strictly: anything else in the stream ends up as a failure."""
    while header := stream.readline():
        name, _, length = header.partition(b": ")
        is_good = name == b"Content-Length" and stream.readline() == b"\r\n"
        yield json.loads(stream.read(int(length))) if is_good else header


class InProcess:
    """An adapter that answers at once, and takes turns only while a message is waited for."""

    def __init__(self):
        self.adapter, self.messages = Adapter(Writer(self)), deque()

    def write(self, data):
        self.messages += messages_in(BytesIO(data))

    def flush(self):
        pass

    def send(self, data):
        for request in read_requests(BytesIO(data)):
            self.adapter.answer(request)

    def receive(self):
        for _ in range(MOST_TURNS):
            if self.messages:
                break
            self.adapter.turn()
        return self.messages.popleft()


class Command:
    """The real thing, in a process of its own."""

    def __init__(self, folder, environment):
        command, pipe = [sys.executable, "-m", "msxbench", "dap"], subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, cwd=folder, env=os.environ | environment
        )
        self._messages = read_ahead(messages_in(self.process.stdout))

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def receive(self):
        return self._messages.get(timeout=SECONDS)

    def close(self):
        self.process.stdin.close()
        try:
            assert self.process.wait(SECONDS) == 0
        finally:
            self.process.kill()


class Editor:
    def __init__(self, link):
        self.link, self.events = link, []
        self.seq = self._their_seq = 0

    def write(self, data):
        self.link.send(data)

    def send(self, content):
        self.write(b"Content-Length: %d\r\n\r\n%b" % (len(content), content))

    def _next(self):
        message = self.link.receive()
        validate(message)
        self._their_seq += 1
        assert message["seq"] == self._their_seq
        if message["type"] == "event":
            self.events.append(message)
        return message

    def response(self):
        while (message := self._next())["type"] == "event":
            pass
        return message

    def ask(self, command, arguments):
        self.seq += 1
        request = {"seq": self.seq, "type": "request", "command": command, "arguments": arguments}
        self.send(json.dumps(request).encode())
        response = self.response()
        assert (response["request_seq"], response["command"]) == (self.seq, command)
        return response

    def __call__(self, command, **arguments):
        response = self.ask(command, arguments)
        assert response["success"], response["message"]
        return response.get("body")

    def refusal(self, command, **arguments):
        response = self.ask(command, arguments)
        assert not response["success"]
        return response["message"]

    def event(self, name):
        """The body of the first such event that has not been asked for yet."""
        while not (found := [event for event in self.events if event["event"] == name]):
            assert self._next()["type"] == "event"
        self.events.remove(found[0])
        return found[0].get("body")

    def news(self, turns=0):
        """The name and the body of each event so far, and in some turns, that was not asked for."""
        for _ in range(turns):
            self.link.adapter.turn()
        while self.link.messages:
            self._next()
        events, self.events = self.events, []
        return [(event["event"], event.get("body")) for event in events]

    def start(self, program, **arguments):
        self("initialize", adapterID="msxbench")
        self("launch", program=str(program), **{"stopOnEntry": True, "model": "msx1"} | arguments)
        self.event("initialized")
        self("configurationDone")
        assert self.event("stopped")["reason"] == "entry"
        return self

    def move(self, command, **arguments):
        """Make a request that ends in a stop, which must not come before the response."""
        self(command, threadId=1, **arguments)
        assert not any(event["event"] == "stopped" for event in self.events)
        return self.event("stopped")

    def frames(self):
        return self("stackTrace", threadId=1)["stackFrames"]

    def value(self, expression):
        return int(self("evaluate", expression=expression)["result"].split()[0], 0)

    def break_at(self, path, *lines, **fields):
        wanted = [{"line": line, **fields} for line in lines]
        return self("setBreakpoints", source={"path": str(path)}, breakpoints=wanted)["breakpoints"]
