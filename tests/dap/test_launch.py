import pytest

from msxbench.dap import adapter
from tests.assembler.test_includes import write
from tests.dap.test_sessions import stop_at

MAIN = ' org 4000h\n db "AB"\n dw start\n ds 12\nstart: ld b,LIVES\n include "more.asm"\n'


def test_a_launch_takes_defines_include_folders_and_a_dialect(editor, tmp_path):
    write(tmp_path, {"main.asm": MAIN, "far/more.asm": " ld c,speed\n jr $\n"})
    options = {"defines": {"LIVES": 9, "SPEED": "12h"}, "include": ["far"]}
    assert "main.asm:1" in editor.refusal("launch", program="main.asm", dialect="sdas", **options)
    editor.start("main.asm", dialect="pasmo --nocase", **options)
    editor.move("next")
    editor.move("next")
    assert editor.value("bc") == 0x0912


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"defines": ["A=1"]}, "'defines' must be an object"),
        ({"defines": {"A": [1]}}, "'A' in 'defines' must be a whole number or a string"),
        ({"include": "far"}, "'include' must be a list"),
        ({"include": [1]}, "'include' must be a list of strings"),
        ({"dialect": "pasm"}, "unknown dialect 'pasm'"),
        ({"cwd": "nowhere"}, "cannot go to"),
    ],
)
def test_a_wrong_launch_setting_is_named(editor, source, options, message):
    assert message in editor.refusal("launch", program=str(source), **options)
    assert "no program" in editor.refusal("restart")


@pytest.fixture
def unbuilt(editor, source, monkeypatch):
    """An editor with a window, that has launched a source with a mistake."""
    monkeypatch.setattr(adapter, "has_window", lambda arguments: True)
    source.write_text(" cartridge start\nstart: ld a,what\n jr $\n")
    editor("initialize", adapterID="x")
    assert "what" in editor.refusal("launch", program=str(source), hotReload=False)
    assert "cannot find" in editor.refusal("launch", program="missing.asm")
    editor("launch", program=str(source))
    assert "game.asm:2" in editor.event("output")["output"]
    return editor


def test_a_first_build_that_fails_starts_when_it_is_mended(unbuilt, source):
    unbuilt.event("initialized")
    assert not unbuilt.break_at(source, 3)[0]["verified"]
    unbuilt("configurationDone")
    assert "already" in unbuilt.refusal("launch", program=str(source))
    source.write_text(" cartridge start\nstart: ld a,wrong\n jr $\n")
    assert "wrong" in unbuilt.event("output")["output"]
    source.write_text(" cartridge start\nstart: ld a,5\n jr $\n")
    assert (unbuilt.event("stopped")["reason"], unbuilt.value("a")) == ("breakpoint", 5)


def test_giving_up_on_a_first_build_is_a_failure(unbuilt):
    unbuilt("terminate")
    assert unbuilt.event("exited") == {"exitCode": 1}


def test_the_first_array_opens_and_no_other_reference_does(editor, source):
    source.write_text(" cartridge start\n ram\nrow: ds 3\n endram\nstart: jr $\n")
    editor.start(source)
    number = editor("evaluate", expression="row")["variablesReference"]
    found = editor("variables", variablesReference=number)["variables"]
    assert [entry["evaluateName"] for entry in found] == ["[0xc000]", "[0xc001]", "[0xc002]"]
    for wrong in number - 1, number + 1:
        assert "no variablesReference" in editor.refusal("variables", variablesReference=wrong)


def test_a_second_configuration_done_does_not_set_it_running(editor, source):
    stop_at(editor, source, "count")
    cycles = editor.value("cycles")
    editor("configurationDone")
    assert (editor.news(turns=1), editor.value("cycles")) == ([], cycles)
    frame = editor.value("frame")
    editor("evaluate", expression="rewind 2", context="repl")
    assert editor.value("frame") == frame - 2


def test_the_user_is_shown_warnings_and_a_failed_launch_but_no_other_refusal(editor, source):
    assert editor.ask("launch", {"program": "missing.asm"})["body"]["error"]["showUser"]
    source.write_text(" cartridge start\nstart: jr $\n db 300\n")
    editor.start(source, dialect="sjasmplus")
    assert "game.asm:3" in editor.event("output")["output"]
    assert not editor.ask("evaluate", {"expression": "what"})["body"]["error"]["showUser"]
    assert editor("readMemory", memoryReference="0", count=1)["data"] == "8w=="  # di
