"""Whole responses and events, as the protocol's specification has them."""

from msxbench.debugger import Session
from tests.dap.editor import TINY

STOPPED = {"threadId": 1, "allThreadsStopped": True}


def source_of(path):
    return {"name": path.name, "path": str(path)}


def test_the_order_of_a_session(editor, tiny):
    can = editor("initialize", adapterID="x")
    assert can["supportsStepBack"] is can["supportsCancelRequest"] is True
    assert [each["filter"] for each in can["exceptionBreakpointFilters"]] == ["check"]
    assert editor.refusal("initialize", adapterID="x") == "'initialize' may be sent only once"
    assert editor.news() == []
    assert editor("launch", program=str(tiny), stopOnEntry=True) is None
    assert editor.news(turns=2) == [("initialized", None)]
    assert editor.value("cycles") == 0
    assert editor.refusal("launch", program=str(tiny)) == "a program has been launched already"
    editor("configurationDone")
    assert editor.event("stopped") == {"reason": "entry"} | STOPPED
    assert editor("threads") == {"threads": [{"id": 1, "name": "Z80"}]}
    assert editor("continue", threadId=1) == {"allThreadsContinued": True}
    assert editor("continue", threadId=1) == {"allThreadsContinued": True}
    assert editor.move("pause") == {"reason": "pause"} | STOPPED
    editor("terminate")
    assert editor.news(turns=1) == [("exited", {"exitCode": 0}), ("terminated", None)]
    editor("disconnect")
    assert editor.news() == []


def test_breakpoints_are_asked_for_without_a_launch_only_after_a_while(editor, tiny, monkeypatch):
    monkeypatch.setattr("msxbench.dap.adapter.PATIENCE", 1000)
    editor("initialize", adapterID="x")
    assert editor.news(turns=2) == []
    editor("launch", program=str(tiny), model="msx1")
    assert editor.news() == [("initialized", None)]


def test_a_step_before_the_configuration_is_done_counts_as_the_start(editor, tiny):
    editor("launch", program=str(tiny))
    editor.move("stepIn", granularity="instruction")
    editor("configurationDone")
    assert (editor.news(turns=1), editor.value("frame")) == ([], 0)


def test_a_restart_may_bring_other_arguments(editor, tiny):
    editor.start(tiny)
    editor("restart", arguments={"program": str(tiny), "hz": 50})
    assert editor.news(turns=12) == [("continued", {"threadId": 1})]
    assert editor.value("cycles") // 71_364 == editor.value("frame") == 12


def test_what_is_said_of_each_kind_of_breakpoint(editor, tiny):
    editor.start(tiny)
    add = {"verified": True, "instructionReference": "0x4017", "source": source_of(tiny), "line": 8}
    failed = {"verified": False, "reason": "failed"}
    assert editor.break_at(tiny, 8, 11, 0) == [
        {"id": 1} | add,
        {"id": 2, "message": "tiny.asm has no instructions from line 11 on"} | failed,
        {"id": 3, "message": "tiny.asm has no instructions from line 0 on"} | failed,
    ]
    for command, wanted, expected in [
        ("setFunctionBreakpoints", {"name": "add"}, {"id": 4} | add),
        ("setInstructionBreakpoints", {"instructionReference": "0x4017"}, {"id": 5} | add),
        ("setDataBreakpoints", {"dataId": "count"}, {"id": 6, "verified": True}),
    ]:
        assert editor(command, breakpoints=[wanted]) == {"breakpoints": [expected]}
    stop = editor.move("continue")
    assert stop.pop("text").startswith("breakpoint at ")
    assert stop == {"reason": "breakpoint", "hitBreakpointIds": [1, 4, 5]} | STOPPED
    written = {"reason": "data breakpoint", "text": "06h written to count"}
    assert editor.move("continue") == written | {"hitBreakpointIds": [6]} | STOPPED
    [point] = editor("setBreakpoints", source=source_of(tiny), lines=[8])["breakpoints"]
    assert point == {"id": 7} | add
    wrong = [{"dataId": "count", "accessType": "reed"}]
    assert "did you mean 'read'" in editor.refusal("setDataBreakpoints", breakpoints=wrong)


def test_a_data_id_has_a_space_and_a_size(editor, tiny):
    editor.start(tiny)
    editor("setDataBreakpoints", breakpoints=[{"dataId": "memory:3:count-2"}])
    assert editor.move("continue")["text"] == "06h written to count-2+2"


def test_each_file_has_its_own_breakpoints(editor, tiny):
    editor.start(tiny)
    editor.break_at(tiny, 8)
    editor.break_at(tiny.with_name("other.asm"))
    assert editor.move("continue")["hitBreakpointIds"] == [1]


def test_an_instruction_breakpoint_before_the_start_is_for_any_bank(editor, tiny):
    editor("setInstructionBreakpoints", breakpoints=[{"instructionReference": "0x4017"}])
    editor("launch", program=str(tiny))
    editor("configurationDone")
    assert editor.event("stopped")["reason"] == "instruction breakpoint"


def test_without_debugging_nothing_stops(editor, tiny):
    editor("launch", program=str(tiny), noDebug=True, stopOnEntry=True, model="msx1")
    assert editor.break_at(tiny, 8)[0]["reason"] == "pending"
    editor("configurationDone")
    assert editor.news(turns=12) == []
    assert editor.value("pc") in range(0x4012, 0x401C)


def test_the_filter_and_the_lines_that_take_breakpoints(editor, tiny):
    where = {"source": source_of(tiny), "line": 6, "endLine": 8}
    assert editor("breakpointLocations", **where) == {"breakpoints": []}
    editor.start(tiny)
    lines = editor("breakpointLocations", **where)
    assert lines == {"breakpoints": [{"line": 6}, {"line": 7}, {"line": 8}]}
    found = editor("setExceptionBreakpoints", filters=["other", "check"])
    assert found == {"breakpoints": [{"verified": False}, {"verified": True}]}
    assert editor.refusal("exceptionInfo", threadId=1) == "the program has not stopped at an error"


def test_what_is_not_emulated_is_an_exception(editor, tiny):
    tiny.write_text(" cartridge start\nstart: call 0F37Dh\n")
    stop = editor.start(tiny).move("continue")
    assert stop == {"reason": "exception", "text": stop["text"]} | STOPPED
    info = {"exceptionId": "error", "description": stop["text"], "breakMode": "always"}
    assert editor("exceptionInfo", threadId=1) == info
    assert editor.news() == [("output", {"category": "stderr", "output": stop["text"] + "\n"})]


def test_the_stack_and_its_scopes(editor, tiny):
    editor.start(tiny).break_at(tiny, 9)
    editor.move("continue")
    frames = [
        {"id": 1, "name": "add", "line": 9, "instructionPointerReference": "0x4018"},
        {"id": 2, "name": "loop", "line": 6, "instructionPointerReference": "0x4012"},
    ]
    frames = [frame | {"source": source_of(tiny), "column": 1} for frame in frames]
    assert editor("stackTrace", threadId=1) == {"stackFrames": frames, "totalFrames": 2}
    assert editor("stackTrace", threadId=1, levels=1)["stackFrames"] == frames[:1]
    assert editor("scopes", frameId=0) == editor("scopes", frameId=2)
    for number in -1, 3:
        assert editor.refusal("scopes", frameId=number) == f"there is no frame {number}"


def test_frames_of_the_bios_are_played_down_until_the_users_line(editor, tiny):
    tiny.write_text(" cartridge start\nstart: call ask\nask: call 009Fh\n")
    editor.start(tiny)("continue", threadId=1)
    editor.news(turns=2)
    editor.move("pause")
    hints = [
        (f.get("presentationHint"), f["source"].get("presentationHint")) for f in editor.frames()
    ]
    assert set(hints[:-2]) == {("subtle", "deemphasize")}
    assert hints[-2:] == [(None, None)] * 2


def test_a_bare_rom_has_a_frame_without_source(editor, tmp_path):
    (tmp_path / "bare.rom").write_bytes(b"AB\x10\x40".ljust(16, b"\0") + b"\x06\x05\x18\xfc")
    editor.start("bare.rom").move("next", granularity="instruction")
    frame = {"id": 1, "name": "4012h", "line": 0, "column": 0}
    assert editor.frames() == [frame | {"instructionPointerReference": "0x4012"}]
    [line] = editor("disassemble", memoryReference="0x4010", instructionCount=1)["instructions"]
    assert line == {"address": "0x4010", "instructionBytes": "06 05", "instruction": "ld b,$05"}


def test_disassembly_and_sources(editor, tiny):
    editor.start(tiny)
    [line] = editor("disassemble", memoryReference="add", instructionCount=1)["instructions"]
    assert line == {
        "address": "0x4017",
        "instructionBytes": "3C",
        "instruction": "inc a",
        "symbol": "add",
        "location": source_of(tiny),
        "line": 8,
    }
    for reference, first, count, addresses in [
        ("add", -2, 1, ["0x4012"]),
        ("add", 2, 1, ["0x401B"]),
        ("0xFFFF", 0, 2, ["0xFFFF", "-1"]),
        ("0x10000", -1, 2, ["-1", "-1"]),
        ("-1", 0, 1, ["-1"]),
    ]:
        where = {"memoryReference": reference, "instructionOffset": first}
        found = editor("disassemble", **where, instructionCount=count)["instructions"]
        assert [line["address"] for line in found] == addresses
    refusal = editor.refusal("disassemble", memoryReference="vram:0", instructionCount=1)
    assert refusal == "the Z80 cannot run what is in VRAM"
    assert editor("loadedSources") == {"sources": [source_of(tiny)]}
    assert editor("source", source=source_of(tiny), sourceReference=0) == {"content": TINY}
    other = source_of(tiny.with_name("other.asm"))
    assert editor.refusal("source", source=other, sourceReference=0).endswith("program's sources")


def test_steps_by_line_and_by_instruction_and_their_undoing(editor, tiny):
    tiny.write_text(TINY.replace("ld a,5", "ld a,5 : nop : nop").replace("loop:  ", "loop: nop :"))
    editor.start(tiny)
    by_instruction = {"granularity": "instruction"}
    for command, arguments, pc in [
        ("stepIn", by_instruction, 0x4012),
        ("next", by_instruction, 0x4013),
        ("stepBack", by_instruction, 0x4012),
        ("stepBack", {}, 0x4010),
        ("stepIn", {}, 0x4014),
        ("next", {}, 0x4018),
        ("stepBack", by_instruction, 0x401E),
        ("stepBack", {}, 0x4014),
        ("stepBack", {}, 0x4010),
    ]:
        assert editor.move(command, **arguments) == {"reason": "step"} | STOPPED
        assert editor.value("pc") == pc, (command, arguments)


def test_an_edit_invalidates_the_views_of_a_client_that_can_take_that(editor, tiny):
    editor("initialize", adapterID="x", supportsInvalidatedEvent=True)
    editor("launch", program=str(tiny))
    editor.news()
    found = editor("setVariable", variablesReference=1, name="hl", value="0xC000 (0)")
    assert found == {
        "value": "0xC000 (49152)",
        "variablesReference": 0,
        "memoryReference": "0xC000",
    }
    assert editor.news() == [("invalidated", {"areas": ["all"]})]


def test_the_commands_of_the_console(editor, tiny):
    def console(text):
        return editor("evaluate", expression=text, context="repl")

    editor.start(tiny)
    assert console("who count")["result"] == "No write to it was found, and it has never changed."
    assert console("hold left none") == {"result": "", "variablesReference": 0}
    console("b = 2")
    assert (editor.news(), editor.value("b")) == ([], 2)
    assert "unknown name 'who'" in editor.refusal("evaluate", expression="who a", context="hover")
    editor.move("next")
    console("rewind 1")
    assert editor.news() == [("stopped", {"reason": "pause"} | STOPPED)]
    cycles = editor.value("cycles")
    editor.move("stepBack")  # and not to where the step before the jump began
    assert editor.value("cycles") <= cycles


def test_a_reload_tells_of_itself_and_of_breakpoints_that_have_moved(editor, tiny):
    editor.start(tiny).break_at(tiny, 5, 8)
    editor.move("next")
    frame = editor.value("frame")
    tiny.write_text(TINY.replace("add: ", "\nadd: "))
    moved = {"id": 2, "verified": True, "instructionReference": "0x4017", "line": 9}
    assert editor.news(turns=2) == [
        ("output", {"category": "console", "output": f"Reloaded at frame {frame}.\n"}),
        ("breakpoint", {"reason": "changed", "breakpoint": moved | {"source": source_of(tiny)}}),
        ("stopped", {"reason": "step"} | STOPPED),
    ]
    tiny.write_text(" cartridge start\nstart: db none\n")
    [(_, said)] = editor.news(turns=2)
    assert (said["category"], said["output"][-23:]) == ("stderr", "The old build goes on.\n")


def test_files_are_looked_at_seldom_but_always_before_breakpoints_are_set(
    editor, tiny, monkeypatch
):
    monkeypatch.setattr("msxbench.dap.debuggee.WATCH_SECONDS", 1000)
    editor.start(tiny)("continue", threadId=1)
    tiny.write_text("\n\n\n" + TINY)
    assert editor.news(turns=1) == []
    assert editor.break_at(tiny, 13)[0]["verified"]
    assert [name for name, _ in editor.news()] == ["output"]


def test_hot_reload_can_be_off(editor, tiny):
    editor.start(tiny, hotReload=False)
    tiny.write_text("\n" + TINY)
    assert editor.news(turns=1) == []


def test_a_fault_of_ours_is_reported_once_and_pauses(editor, tiny, monkeypatch, capsys):
    editor.start(tiny)("continue", threadId=1)
    monkeypatch.setattr(Session, "run_frame", lambda *arguments: 1 // 0)
    fault = "a fault in msxbench: ZeroDivisionError('integer division or modulo by zero')"
    assert editor.news(turns=3) == [
        ("output", {"category": "stderr", "output": f"error: {fault}\n"}),
        ("stopped", {"reason": "pause"} | STOPPED),
    ]
    assert "Traceback" in capsys.readouterr().err
    monkeypatch.setattr(Session, "stack", Session.run_frame)
    assert editor.ask("scopes", {"frameId": 0})["body"] == {
        "error": {"id": 1, "format": fault, "showUser": True}
    }


def test_only_the_protocols_names_are_requests(editor):
    assert editor.refusal("step_in") == "the request 'step_in' is not supported"
    assert editor.refusal("x" * 61) == f"the request '{'x' * 60}' is not supported"


def test_the_stop_on_entry_is_made_once(editor, tiny):
    tiny.write_text(TINY.replace("jr loop", "jr start"))
    editor.start(tiny)("continue", threadId=1)
    assert editor.news(turns=1) == []
