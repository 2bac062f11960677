"""Hit counts, logpoints, and requests that would take long."""

import json
from pathlib import Path
from queue import SimpleQueue

import pytest

from msxbench.dap.inbox import Cancelled, Inbox
from msxbench.dap.variables import VARIABLES
from msxbench.dap.wire import Request


def test_an_editor_gets_logs_and_hit_counts(editor, tiny):
    editor.start(tiny)
    wanted = [
        {"line": 9, "logMessage": "a is {a}", "hitCondition": ">1"},
        {"line": 10, "hitCondition": "3"},
        {"line": 7, "hitCondition": "often"},
    ]
    reports = editor("setBreakpoints", source={"path": str(tiny)}, breakpoints=wanted)
    assert [report["verified"] for report in reports["breakpoints"]] == [True, True, False]
    editor.move("continue")
    assert editor.value("a") == 8
    said = [event["body"]["output"] for event in editor.events if event["event"] == "output"]
    assert said == ["a is 7\n", "a is 8\n"]


def test_a_long_job_gives_way_to_its_own_cancel_and_in_time_to_any_request(monkeypatch):
    queue = SimpleQueue()
    inbox = Inbox(queue)
    queue.put(Request(1, "evaluate"))
    queue.put(Request(2, "cancel", {"requestId": 9}))
    inbox.take(0)
    inbox.give_way()
    queue.put(Request(3, "cancel", {"requestId": 1}))
    with pytest.raises(Cancelled, match="was cancelled"):
        inbox.give_way()
    assert inbox.take(0).seq == 2
    inbox.give_way()
    monkeypatch.setattr("msxbench.dap.inbox.PATIENCE", -1)
    with pytest.raises(Cancelled, match="another request"):
        inbox.give_way()


def test_a_malformed_request_is_refused_and_the_next_is_answered(editor):
    editor.send(json.dumps({"seq": 7, "type": "request", "command": "cancel"}).encode()[:-1])
    assert not editor.response()["success"]
    assert "'arguments' must be an object" in editor.ask("cancel", [1])["message"]
    assert editor("cancel", requestId=7) is None


def test_a_pause_in_the_library_plays_its_frames_down_and_its_variables_come_last(editor):
    editor.start("shooter")
    editor("setDataBreakpoints", breakpoints=[{"dataId": "buttons_held"}])
    for _ in range(3):
        editor.move("continue")
    sources = [frame["source"] for frame in editor.frames() if "source" in frame]
    first = next(source for source in sources if "presentationHint" not in source)
    assert ("lib" in Path(sources[0]["path"]).parts, "shooter" in first["path"]) == (True, True)
    found = editor("variables", variablesReference=VARIABLES)["variables"]
    names = [variable["name"] for variable in found]
    assert names.index("lives") < names.index("buttons_held")
