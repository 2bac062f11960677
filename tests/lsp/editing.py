"""An editor in this process, which talks to the server in the protocol's JSON."""

import json
import re
from pathlib import Path

from pygls.protocol import default_converter
from pygls.uris import to_fs_path

from msxbench.lsp.server import new_server
from msxbench.lsp.transport import deliver

# It takes a while to learn each type of message, so all the servers share one.
CONVERTER = default_converter()


def span(line, start, end, last_line=None):
    """A range of the protocol, which counts from 0."""
    ends = {"start": (line, start), "end": (line if last_line is None else last_line, end)}
    return {name: {"line": at[0], "character": at[1]} for name, at in ends.items()}


def opened(folder, source, dialect="msxbench", **others):
    """An editor on a.asm. The other files have "_" for their dot."""
    files = {name.replace("_", "."): text for name, text in others.items()}
    project = f'source = "a.asm"\ndialect = "{dialect}"\n'
    return Editing(folder, {"a.asm": source, "msxbench.toml": project, **files}).open("a.asm")


class Refused(Exception):
    pass


class Editing:
    def __init__(self, folder, files=None, capabilities=None, greets=True):
        self.folder, self.texts, self.received, self.diagnostics = folder, {}, [], {}
        # At the top of a repository, the search for a file's program ends.
        for name, text in {".git/HEAD": "", **(files or {})}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        self.server = new_server()
        self.server.protocol.set_writer(self, include_headers=False)
        self.server.protocol._converter = CONVERTER
        if greets:
            self.ask("initialize", capabilities=capabilities or {}, rootUri=folder.as_uri())

    def write(self, data):
        message = json.loads(data)
        self.received.append(message)
        if message.get("method") == "textDocument/publishDiagnostics":
            self.diagnostics[self.name(message["params"]["uri"])] = message["params"]["diagnostics"]
        assert message.get("method") != "window/showMessage", message

    def name(self, uri):
        path = Path(to_fs_path(uri))
        return (
            path.relative_to(self.folder).as_posix() if self.folder in path.parents else path.name
        )

    def send(self, **fields):
        deliver(self.server.protocol, json.dumps({"jsonrpc": "2.0", **fields}).encode())

    def ask(self, method, **params):
        self.send(id=1, method=method, params=params)
        reply = self.received[-1]
        if "error" in reply:
            assert reply["error"]["code"] == -32803, reply  # RequestFailed
            raise Refused(reply["error"]["message"])
        return reply["result"]

    def tell(self, method, name, document=None, **params):
        params["textDocument"] = self.document(name) | (document or {})
        self.send(method=f"textDocument/{method}", params=params)
        self.server.catch_up()

    def document(self, name):
        return {"uri": (self.folder / name).as_uri()}

    def text(self, name):
        return self.texts.get(name) or (self.folder / name).read_bytes().decode(errors="replace")

    def open(self, name, text=None):
        self.texts[name] = text or self.text(name)
        self.tell("didOpen", name, {"languageId": "asm", "version": 1, "text": self.texts[name]})
        return self

    def replace(self, name, old, new):
        span = {"start": self.position(name, "|" + old), "end": self.position(name, old + "|")}
        self.texts[name] = self.texts[name].replace(old, new, 1)
        self.tell("didChange", name, {"version": 2}, contentChanges=[{"range": span, "text": new}])

    def pause(self):
        self.server.use_pause()
        self.server.catch_up()

    def save(self, name):
        (self.folder / name).write_text(self.texts[name])
        self.tell("didSave", name)

    def position(self, name, marked):
        """Of the bar in a piece of the file's text."""
        text = self.text(name)
        lines = text[: text.index(marked.replace("|", "")) + marked.index("|")].split("\n")
        return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}

    def about(self, method, name, **params):
        return self.ask(f"textDocument/{method}", textDocument=self.document(name), **params)

    def at(self, method, name, marked, **params):
        return self.about(method, name, position=self.position(name, marked), **params)

    def places(self, locations):
        """Each as file:line:column, counted from 1."""
        starts = [(self.name(each["uri"]), each["range"]["start"]) for each in locations or []]
        return [f"{name}:{at['line'] + 1}:{at['character'] + 1}" for name, at in starts]

    def definition(self, name, marked):
        return self.places(self.at("definition", name, marked))

    def references(self, name, marked):
        context = {"includeDeclaration": False}
        return self.places(self.at("references", name, marked, context=context))

    def hover(self, name, marked):
        found = self.at("hover", name, marked)
        return found and found["contents"]["value"]

    def completions(self, name, marked):
        return {item["label"] for item in self.at("completion", name, marked)["items"]}

    def errors(self, name):
        return [(d["range"]["start"]["line"] + 1, d["message"]) for d in self.diagnostics[name]]

    def renamed(self, name, marked, new):
        """The new text of each file that changes."""
        result = {}
        for uri, edits in self.at("rename", name, marked, newName=new)["changes"].items():
            lines = re.split("(?<=\n)", self.text(self.name(uri)))
            for edit in reversed(edits):
                start, end = edit["range"]["start"], edit["range"]["end"]
                units = lines[start["line"]].encode("utf-16-le")
                before, after = units[: 2 * start["character"]], units[2 * end["character"] :]
                parts = before.decode("utf-16-le"), edit["newText"], after.decode("utf-16-le")
                lines[start["line"]] = "".join(parts)
            result[self.name(uri)] = "".join(lines)
        return result
