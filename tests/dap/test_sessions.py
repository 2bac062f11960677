"""Whole sessions as a user has them, and clients that misbehave."""

import base64
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from msxbench.dap.wire import Request
from tests.dap.editor import NO_DISPLAY
from tests.debugger.game import LINE, NAME, SOURCE


def at(editor):
    return NAME.get(editor.frames()[0]["line"])


def walk(editor, *commands, **arguments):
    return " ".join((editor.move(command, **arguments), at(editor))[1] for command in commands)


def stop_at(editor, source, name, **fields):
    editor.start(source, model="msx1")
    editor.break_at(source, LINE[name], **fields)
    editor.move("continue")
    editor.break_at(source)


def test_breakpoints_steps_and_the_way_back(editor, source):
    editor.start(source)
    assert at(editor) == "start"
    good, bad = editor.break_at(source, LINE["inner1"] - 1, 9999, condition="[turns] == 3")
    assert (good["verified"], good["line"], bad["verified"]) == (True, LINE["inner1"], False)
    stop = editor.move("continue")
    assert (stop["reason"], stop["hitBreakpointIds"]) == ("breakpoint", [good["id"]])
    frames = editor.frames()
    assert [frame["name"] for frame in frames] == ["inner", "outer", "loop"]
    assert frames[2]["source"]["path"] == str(source)
    assert editor("stackTrace", threadId=1, startFrame=1, levels=1)["stackFrames"] == frames[1:2]
    assert walk(editor, "next", "stepOut", "stepOut", "next", "next") == (
        "inner2 outer4 after use1 use2"
    )
    assert walk(editor, *["stepBack"] * 7) == "use1 after outer4 inner2 inner1 inner outer2"
    assert walk(editor, "stepIn", "stepIn") == "inner inner1"
    editor("setFunctionBreakpoints", breakpoints=[{"name": "tick"}])
    assert editor.move("reverseContinue")["reason"] == "function breakpoint"
    assert editor.frames()[-1]["name"] == "loop (interrupted)"
    editor("setFunctionBreakpoints", breakpoints=[])
    assert (editor.move("reverseContinue")["reason"], at(editor)) == ("entry", "start")


def test_variables_and_expressions(editor, source):
    stop_at(editor, source, "inner2", condition="[turns] == 5")
    scopes = {s["name"]: s["variablesReference"] for s in editor("scopes", frameId=1)["scopes"]}
    shown = {
        title: {v["name"]: v for v in editor("variables", variablesReference=number)["variables"]}
        for title, number in scopes.items()
    }
    assert shown["Registers"]["b"]["value"] == "0x07 (7)"
    assert shown["Variables"]["turns"]["value"] == "0x05 (5)"
    assert shown["VDP"]["screen"]["value"] == "1"
    array = shown["Variables"]["buffer"]["variablesReference"]
    page = editor("variables", variablesReference=array, filter="indexed", start=5, count=1)
    assert [(v["name"], v["value"]) for v in page["variables"]] == [("[5]", "0x04 (4)")]
    assert (editor.value("b"), editor.value("hl")) == (7, editor.value("decoy"))
    assert editor("evaluate", expression="turns")["result"] == "0x05 (5) at 0xC000"
    assert (
        f"game.asm:{LINE['buffer']}" in editor("evaluate", expression="who vram(1805h)")["result"]
    )

    editor("setVariable", variablesReference=scopes["Registers"], name="b", value="0x09 (7)")
    assert editor("setExpression", expression="turns", value="b+1")["value"] == "0x0A (10)"
    assert editor("evaluate", expression="b = 2", context="repl")["result"] == "0x02 (2)"
    for text, context in ("b = 3", "hover"), ("b == 3", "repl"), ("b >= 3", "repl"):
        assert editor("evaluate", expression=text, context=context)["result"] == "0x00 (0)"
    assert "looked at" in editor.refusal("setVariable", variablesReference=6, name="R#1", value="0")


def test_data_breakpoints_forwards_and_backwards(editor, source):
    stop_at(editor, source, "total")
    assert editor("dataBreakpointInfo", variablesReference=1, name="hl")["dataId"] is None
    moves, tile, port = (
        editor("dataBreakpointInfo", name=name)["dataId"]
        for name in ("moves", "vram(1805h)", "port 0A9h")
    )
    wanted = [{"dataId": moves}, {"dataId": "memory:1:nowhere"}]
    found = editor("setDataBreakpoints", breakpoints=wanted)["breakpoints"]
    assert [point["verified"] for point in found] == [True, False]
    editor("evaluate", expression="hold right", context="repl")
    assert (editor.move("continue")["reason"], at(editor)) == ("data breakpoint", "slow")
    assert walk(editor, "reverseContinue") == "move"
    editor("setDataBreakpoints", breakpoints=[{"dataId": tile, "condition": "value == 4"}])
    assert editor.move("continue")["text"] == "04h written to VRAM 0x1805"
    editor("setDataBreakpoints", breakpoints=[{"dataId": port, "accessType": "read"}])
    assert "read from port" in editor.move("continue")["text"]


def test_memory_and_disassembly(editor, source):
    stop_at(editor, source, "copied")

    def read(reference, count, **more):
        body = editor("readMemory", memoryReference=reference, count=count, **more)
        return base64.b64decode(body.get("data", ""))

    assert (read("0x4000", 2), read("copy", 2, offset=3)) == (b"AB", b"xx")
    assert (len(read("0xFFFE", 9)), read("0", 4, offset=-8), read("0x10005", 1)) == (2, b"", b"")
    editor("writeMemory", memoryReference="vram:0x100", data=base64.b64encode(b"hi").decode())
    assert read("vram:0x100", 2) == b"hi"
    assert "ROM" in editor.refusal("writeMemory", memoryReference="0x4020", data="AA==")

    def listing(reference, first, count):
        arguments = {"instructionOffset": first, "instructionCount": count}
        return editor("disassemble", memoryReference=reference, **arguments)["instructions"]

    pc = editor.frames()[0]["instructionPointerReference"]
    lines = listing(pc, -1, 3)
    assert [line["instruction"] for line in lines[:2]] == ["ldir", "ld a,(turns)"]
    assert (lines[1]["address"], lines[1]["line"]) == (pc, LINE["copied"])
    assert listing(pc, 1, 1) == lines[2:] and listing(pc, -9, 1) == listing(pc, -9, 20)[:1]
    assert [line.get("presentationHint") for line in listing("0", -1, 2)] == ["invalid", None]
    assert len(listing("0xFFF0", 0, 400)) == 400
    editor("setInstructionBreakpoints", breakpoints=[{"instructionReference": pc, "offset": 3}])
    assert (editor.move("continue")["reason"], at(editor)) == ("instruction breakpoint", "buffer")


def test_pause_while_running_then_restart_and_disconnect(editor, source):
    editor.start(source)
    editor("continue", threadId=1)
    assert (editor.news(turns=20), editor.refusal("next", threadId=1)) == ([], "notStopped")
    assert editor.move("pause")["reason"] == "pause"
    editor.break_at(source, LINE["count"])
    editor("restart")
    assert editor.event("stopped")["reason"] == "entry"
    assert walk(editor, "continue") == "count" and editor.value("[turns]") == 0
    editor("disconnect")
    editor.event("terminated")


def test_breakpoints_before_the_launch_with_uris_and_lines_from_0(editor, source):
    editor("initialize", adapterID="x", linesStartAt1=False, pathFormat="uri")
    editor.event("initialized")
    [point] = editor.break_at(source.as_uri(), LINE["count"] - 1)
    assert (point["verified"], point["reason"]) == (False, "pending")
    editor("configurationDone")
    editor("launch", program="game.asm", cwd=str(source.parent))
    assert editor.event("breakpoint")["breakpoint"]["verified"]
    assert editor.event("stopped")["hitBreakpointIds"] == [point["id"]]
    top = editor.frames()[0]
    assert (top["line"], top["source"]["path"]) == (LINE["count"] - 1, source.as_uri())
    lines = editor("breakpointLocations", source=top["source"], line=top["line"])
    assert lines == {"breakpoints": [{"line": top["line"]}]}


def test_a_client_may_count_its_requests_from_0(editor, source):
    editor.seq = -1
    assert at(editor.start(source)) == "start"


def test_files_are_named_as_the_client_names_them(editor, source, tmp_path):
    try:
        (link := tmp_path / "link").symlink_to(source.parent)
    except OSError:
        pytest.skip("links are not allowed here")
    editor.start(link / source.name)
    assert editor.frames()[0]["source"]["path"] == str(link / source.name)


def test_a_saved_edit_is_taken_up_and_a_deleted_file_is_an_error(editor, source):
    editor.start(source)
    editor.break_at(source, LINE["inner2"])
    editor.move("continue")
    source.write_text("\n\n" + source.read_text().replace("ld b,7", "ld b,8"))
    assert editor.event("breakpoint")["breakpoint"]["line"] == LINE["inner2"] + 2
    editor.event("stopped")
    assert (editor.value("b"), editor.frames()[0]["line"]) == (8, LINE["inner2"] + 2)
    [file] = editor("loadedSources")["sources"]
    assert "ld b,8" in editor("source", source=file, sourceReference=0)["content"]

    editor.events.clear()
    source.unlink()
    assert "cannot find" in editor.event("output")["output"]
    assert "cannot read" in editor.refusal("source", source=file, sourceReference=0)
    assert "cannot find" in editor.refusal("restart")
    assert editor.move("continue")["reason"] == "breakpoint"


def test_a_failed_launch_says_why_and_can_be_tried_again(editor, source):
    editor("initialize", adapterID="x")
    source.write_text(" cartridge start\nstart: ld a,{\n")
    assert "game.asm:2" in editor.refusal("launch", program=str(source))
    assert "cannot find" in editor.refusal("launch", program="missing.rom")
    assert "no program" in editor.refusal("stackTrace", threadId=1)
    source.write_text(" cartridge start\nstart: call 0F37Dh\n")
    editor("launch", program=str(source))
    editor("configurationDone")
    assert editor.event("stopped")["reason"] == "exception"
    assert "disk" in editor("exceptionInfo", threadId=1)["description"]


def test_the_exception_filter_stops_at_what_check_finds(editor, source):
    source.write_text(" cartridge start\nstart: ld (start),a\n jr $\n")
    editor.start(source, hotReload=False)
    editor("setExceptionBreakpoints", filters=["check"])
    assert editor.move("continue")["reason"] == "exception"
    assert editor("exceptionInfo", threadId=1)["exceptionId"] == "rom-write"
    assert "game.asm:2" in editor.event("output")["output"]


def test_malformed_messages_get_errors_and_the_session_lives_on(editor, source):
    stop_at(editor, source, "count")
    for junk in (
        b"nonsense\r\n\r\n",
        b"Content-Length: -1\r\n\r\n{}",
        b"Content-Length: 99999999\r\n",
    ):
        editor.write(junk)
        assert "Content-Length" in editor.event("output")["output"]
        editor("threads")
    for content in b"", b"[1]", b"\xff", b"[" * 5000, b'{"command": "threads"}':
        editor.send(content)
        assert editor.event("output")["category"] == "stderr"
    for content in b'{"seq": 77, "command": "next", ', b'{"seq": 77, "type": "request"}':
        editor.send(content)
        response = editor.response()
        assert (response["request_seq"], response["success"]) == (77, False)
    assert "not supported" in editor.refusal("attach")
    assert not editor.ask("evaluate", [1])["success"]
    assert "did you mean 'turns'" in editor.refusal("evaluate", expression="turn")
    assert "no thread 2" in editor.refusal("next", threadId=2)
    assert walk(editor, "next") == "outer"


def test_no_wrong_argument_reaches_a_fault(editor, source):
    stop_at(editor, source, "count")
    place = {"source": {"path": str(source)}, "sourceReference": 0, "line": 1}
    memory = {"memoryReference": "0xC000", "offset": 0}
    requests = {
        "setBreakpoints": place | {"breakpoints": [], "lines": []},
        "setFunctionBreakpoints": {"breakpoints": []},
        "setDataBreakpoints": {"breakpoints": []},
        "setInstructionBreakpoints": {"breakpoints": []},
        "setExceptionBreakpoints": {"filters": []},
        "dataBreakpointInfo": {"name": "turns", "bytes": 1, "variablesReference": 3},
        "breakpointLocations": place,
        "source": place,
        "scopes": {"frameId": 1},
        "variables": {"variablesReference": 2, "start": 0},
        "setVariable": {"variablesReference": 1, "name": "a", "value": "1"},
        "evaluate": {"expression": "a"},
        "readMemory": memory | {"count": 1},
        "writeMemory": memory | {"data": "AA==", "allowPartial": True},
        "disassemble": memory | {"instructionOffset": 0, "instructionCount": 1},
    }
    odd = {"path": "\0", "line": -(10**30), "name": "", "dataId": "vram:0:\ud800"}
    for command, good in requests.items():
        for name in good:
            for wrong in None, -1, 10**30, "", "\ud800", [None], [odd], odd:
                editor.link.adapter.answer(Request(1, command, good | {name: wrong}))
                response = editor.link.messages.pop()
                assert "a fault" not in response.get("message", ""), (command, name, wrong)


@pytest.mark.needs("node")
@pytest.mark.slow
def test_microsofts_client_drives_a_whole_session():
    package = "@vscode/debugadapter-testsupport"
    if subprocess.run(["node", "-e", f"require('{package}')"], capture_output=True).returncode:
        is_required = os.environ.get("MSXBENCH_REQUIRE_PEERS")
        (pytest.fail if is_required else pytest.skip)(f"not installed: {package} in NODE_PATH")
    script = Path(__file__).with_name("outside_client.js")
    command = shutil.which("msxbench", path=Path(sys.executable).parent)
    done = subprocess.run(
        ["node", script, command, SOURCE, json.dumps(LINE)],
        env=os.environ | NO_DISPLAY,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout) == (0, "finished\n"), done.stderr
