"""The two servers, as processes that an editor talks to."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

Message = dict[str, Any]


class Server:
    def __init__(self, command: str) -> None:
        words = [sys.executable, "-m", "msxbench", command]
        no_window = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
        self.process = subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | no_window
        )
        self._spent = 0.0

    def send(self, **message: object) -> None:
        content = json.dumps(message).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(content), content))
        self.process.stdin.flush()

    def wait_for(self, is_wanted: Callable[[Message], object]) -> Message:
        while True:
            headers = list(iter(lambda: self.process.stdout.readline().strip(), b""))
            message = json.loads(self.process.stdout.read(int(headers[0].split()[1])))
            if is_wanted(message):
                return message

    def lap(self) -> float:
        """The CPU time that the server has used since the last call."""
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        before = self._spent
        self._spent = sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
        return self._spent - before

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


def language_server(folder: Path) -> Iterator[tuple[str, float]]:
    main, server, numbers = folder / "main.asm", Server("lsp"), count()
    if not main.exists():
        return server.close()
    text, document = main.read_text(), {"uri": main.as_uri()}
    before = text[: text.index("call new_game") + 6].split("\n")
    position = {"line": len(before) - 1, "character": len(before[-1])}

    def ask(method: str, **params: object) -> None:
        number = next(numbers)
        server.send(jsonrpc="2.0", id=number, method=method, params=params)
        assert server.wait_for(lambda message: message.get("id") == number)["result"], method

    def tell(method: str, **params: object) -> None:
        server.send(jsonrpc="2.0", method=f"textDocument/{method}", params=params)

    ask("initialize", capabilities={}, rootUri=folder.as_uri())
    yield "`lsp`: start", server.lap()
    tell("didOpen", textDocument=document | {"languageId": "asm", "version": 1, "text": text})
    ask("textDocument/hover", textDocument=document, position=position)
    yield "open a file, and hover", server.lap()
    changes = [{"text": text.replace("call new_game", "call new_game\n\tcall nowhere", 1)}]
    tell("didChange", textDocument=document | {"version": 2}, contentChanges=changes)
    server.wait_for(lambda message: message.get("params", {}).get("diagnostics"))
    yield "from an edit to its error", server.lap()
    for method in "definition", "references", "completion":
        context = {"includeDeclaration": True} if method == "references" else {"triggerKind": 1}
        ask(f"textDocument/{method}", textDocument=document, position=position, context=context)
        yield method, server.lap()
    server.close()


def debug_adapter(folder: Path) -> Iterator[tuple[str, float]]:
    server, numbers = Server("dap"), count(1)

    def ask(command: str, **arguments: object) -> Any:
        server.send(seq=next(numbers), type="request", command=command, arguments=arguments)
        response = server.wait_for(lambda message: message["type"] == "response")
        assert response["success"], response
        return response.get("body")

    def move(command: str) -> None:
        server.send(seq=next(numbers), type="request", command=command, arguments={"threadId": 1})
        server.wait_for(lambda message: message.get("event") == "stopped")
        frame = ask("stackTrace", threadId=1)["stackFrames"][0]
        for scope in ask("scopes", frameId=frame["id"])["scopes"]:
            ask("variables", variablesReference=scope["variablesReference"])

    ask("initialize", adapterID="msxbench")
    ask("launch", program=str(folder))
    ask("setFunctionBreakpoints", breakpoints=[{"name": "play"}])
    move("configurationDone")
    yield "`dap`: launch, to a breakpoint", server.lap()
    move("next")
    yield "a step, with all variables", server.lap()
    server.close()
