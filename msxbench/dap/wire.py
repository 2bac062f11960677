"""Messages on a byte stream, and checked reading of a request's arguments."""

import json
import re
from collections.abc import Iterator
from io import BufferedIOBase
from typing import Any, NamedTuple, TypeVar

from msxbench.dap.frames import read_frames
from msxbench.errors import UsageError

_KINDS = {bool: "true or false", int: "a whole number", str: "a string", list: "a list"}
_LONGEST_LIST = 1 << 32

Json = dict[str, Any]
T = TypeVar("T")


class Request(NamedTuple):
    """One that has a `problem` can only be refused. Its `seq` is None if even that is unknown."""

    seq: int | None = None
    command: str = ""
    arguments: object = None
    problem: str = ""


def read_requests(stream: BufferedIOBase) -> Iterator[Request]:
    for frame in read_frames(stream):
        yield Request(problem=frame) if isinstance(frame, str) else _parse(frame)


def _parse(content: bytes) -> Request:
    try:
        message = json.loads(content.decode())
    except (ValueError, RecursionError) as error:
        # The client is waiting for an answer, if only we can tell to what.
        seq = re.search(rb'"seq"\s*:\s*(\d{1,9})\b', content)
        command = re.search(rb'"command"\s*:\s*"(\w+)"', content)
        name = command[1].decode() if command else ""
        return Request(int(seq[1]) if seq else None, name, problem=f"this is not JSON: {error}")
    fields = message if isinstance(message, dict) else {}
    number, name = fields.get("seq"), fields.get("command", "")
    # The protocol counts from 1, but nvim-dap has counted from 0.
    number = number if type(number) is int and 0 <= number < 1 << 31 else None
    name = name if isinstance(name, str) else ""
    if number is None or not name or fields.get("type") != "request":
        problem = "a request is an object with a 'seq', a 'command' and the 'type' 'request'"
        return Request(number, name, problem=problem)
    return Request(number, name, fields.get("arguments"))


class Writer:
    def __init__(self, stream: BufferedIOBase) -> None:
        self._stream, self._seq = stream, 0

    def _send(self, message: Json) -> None:
        self._seq += 1
        content = json.dumps({"seq": self._seq, **message}).encode()
        self._stream.write(b"Content-Length: %d\r\n\r\n%b" % (len(content), content))
        self._stream.flush()

    def event(self, name: str, body: Json | None = None) -> None:
        self._send({"type": "event", "event": name} | ({"body": body} if body else {}))

    def respond(self, request: Request, body: Json | None = None, **fields: object) -> None:
        head = {"type": "response", "request_seq": request.seq, "command": request.command}
        self._send(head | {"success": True} | fields | ({} if body is None else {"body": body}))

    def refuse(self, request: Request, text: str, short: str = "", show: bool = False) -> None:
        if request.seq is None:
            self.event("output", {"category": "stderr", "output": f"error: {text}\n"})
            return
        error: Json = {"id": 1, "format": text, "showUser": show}
        if "{" in text:  # which a client would take for the start of a variable
            error |= {"format": "{text}", "variables": {"text": text}}
        self.respond(request, {"error": error}, success=False, message=short or text)


class Arguments:
    """A JSON object from the client. What is missing or of the wrong type raises `UsageError`."""

    def __init__(self, fields: object, name: str = "arguments") -> None:
        if not isinstance(fields, dict | None):
            raise UsageError(f"'{name}' must be an object")
        self.fields: Json = fields or {}

    def optional(self, name: str, kind: type[T]) -> T | None:
        value = self.fields.get(name)
        if value is not None and type(value) is not kind:
            raise UsageError(f"'{name}' must be {_KINDS[kind]}")
        return value

    def get(self, name: str, kind: type[T], default: T | None = None) -> T:
        """Without a `default`, the argument is required."""
        for value in self.optional(name, kind), default:
            if value is not None:
                return value
        raise UsageError(f"'{name}' is missing")

    def count(self, name: str, most: int, default: int | None = None) -> int:
        if not 0 <= (value := self.get(name, int, default)) <= most:
            raise UsageError(f"'{name}' must be from 0 to {most}")
        return value

    def page(self, start: str, count: str) -> slice:
        """The part of a list that two optional arguments ask for. A count of 0 means all."""
        first, most = self.count(start, _LONGEST_LIST, 0), self.count(count, _LONGEST_LIST, 0)
        return slice(first, first + most if most else None)

    def strings(self, name: str) -> list[str]:
        items = self.get(name, list, [])
        if not all(isinstance(item, str) for item in items):
            raise UsageError(f"'{name}' must be a list of strings")
        return items

    def part(self, name: str) -> "Arguments":
        return Arguments(self.fields.get(name), name)

    def parts(self, name: str) -> list["Arguments"]:
        return [Arguments(item, name) for item in self.get(name, list, [])]
