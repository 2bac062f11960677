"""What the keys and the loop of `debug` ask of the session and the window, both stand-ins."""

from unittest.mock import Mock, call

import pytest

from msxbench.debugger import Breakpoint, Stop
from msxbench.errors import Diagnostic, MsxbenchError, Span, UsageError
from msxbench.viewer.debug_player import DebugPlayer
from msxbench.viewer.paint import GREEN, RED, VIOLET, YELLOW
from msxbench.viewer.panels.view import Focus
from msxbench.viewer.window import KeyCommand
from tests.viewer.seat import turns
from tests.viewer.test_player import stand_ins


@pytest.fixture
def debugger(monkeypatch):
    session, window = stand_ins()
    session.first_frame, session.in_past, session.span = 500, False, Span("src/a.asm", 3)
    session.users_caller.return_value, session.breakpoints = None, [Breakpoint(0)]
    session.pause.return_value = Stop("pause")
    window.commands = {
        "The window": [KeyCommand(key, "") for key in ("F12", "Shift+F9", "Shift+F12")]
    }
    monkeypatch.setattr("msxbench.viewer.debug_player.KeptBreakpoints", Mock())
    monkeypatch.setattr("msxbench.viewer.debug_player.DebugWindow", lambda _: window)
    return DebugPlayer(session, watches=["hl"])


def act(debugger, key):
    debugger.window.by_key[key].action()


def test_it_starts_running_with_what_was_kept_and_tells_if_that_cannot_be_saved(debugger):
    view, kept = debugger.view, debugger._kept
    assert (view.watches, debugger.session.breakpoints[0].on_log) == (["hl"], view.note)
    debugger.session.breakpoints, kept.save.side_effect = [Breakpoint(1)], UsageError("full")
    debugger.play(None, turns(1))
    assert kept.mock_calls == [call.load(), call.save()]
    debugger.window.notify.assert_called_once_with("full", RED)
    assert debugger.session.breakpoints[0].on_log == view.note
    assert (debugger.window.state, debugger.window.status, view.is_stopped) == (
        ("RUNNING", GREEN),
        "",
        False,
    )
    assert (debugger.window.footer[1], [frame for frame, _ in view.trails]) == (
        ("F7", "pause"),
        [500],
    )


def test_the_keys_that_work_at_any_time_and_those_that_repeat(debugger):
    always = ["Ctrl+F6", *(f"{shift}F{n}" for shift in ("", "Shift+") for n in range(6, 13))]
    assert sorted(command.key for command in debugger.window.commands["At any time"]) == sorted(
        always
    )
    assert {key for key, command in debugger.window.by_key.items() if command.repeats} == {
        "F8", "F10", "F11", "Shift+F10", "Shift+F11", "O", "I", "Shift+I", "Shift+Left",
        "Shift+Right", "Up", "Down", "Page Up", "Page Down",
    }  # fmt: skip


def test_the_keys_that_move_the_cursor_search_again_and_switch(debugger):
    view, panel = debugger.view, debugger.window.code_panel
    view.find_again = panel.find
    for key in (
        "Up",
        "Down",
        "Page Up",
        "Page Down",
        "Shift+Left",
        "Shift+Right",
        "N",
        "Shift+N",
        "T",
        "L",
    ):
        act(debugger, key)
    assert panel.mock_calls == [
        *map(call.move_cursor, (-1, 1, -20, 20)), *map(call.scroll_sideways, (-16, 16)),
        *map(call.find, (1, -1)),
    ]  # fmt: skip
    assert (view.shows_trails, view.shows_live) == (False, True)
    for on, notice in (False, "Checks are off"), (True, "A finding of check stops the game"):
        act(debugger, "C")
        assert (debugger.session.stop_on_findings, debugger.window.notify.call_args) == (
            on,
            call(notice),
        )


def test_each_stop_tells_the_cycles_since_the_last(debugger):
    view, session = debugger.view, debugger.session
    view.mend_trails = Mock()
    for session.machine.cycles, remark in [
        (5, ""), (1005, "took 1,000 cycles"), (1005, "took 1,000 cycles"),
        (1001, "went back 4 cycles"),
    ]:  # fmt: skip
        act(debugger, "F7")
        assert (view.remark, view.is_stopped, view.focus.span) == (remark, True, session.span)
        debugger.pause()
        act(debugger, "F5")
        assert not debugger.paused
    assert view.mend_trails.call_count == debugger.window.redraw.call_count == 4
    session.machine.system, sources = "another", view.sources
    debugger.jumped()
    assert not view.is_stopped and view.sources is not sources
    assert not debugger.follows_replay(frozenset())
    debugger.pause()
    assert view.remark == ""


def test_the_badge_the_reason_and_the_error(debugger, capsys):
    window, session, found = debugger.window, debugger.session, (Diagnostic("odd"),)
    for stop, state, error in [
        (Stop("breakpoint", "hit\nmore"), ("PAUSED", YELLOW), ""),
        (Stop("finding", "hit", diagnostics=found), ("FINDING", RED), "error: odd"),
        (Stop("error", "hit"), ("FAILED", RED), "hit"),
    ]:
        session.stop = stop
        debugger.stopped(stop)
        debugger.prepare()
        assert (window.state, window.reason, window.error) == (state, "hit", error)
        assert (window.status, window.footer[1]) == (
            "Paused at frame 500, a.asm:3",
            ("F5", "go on"),
        )
    assert window.redraw.call_count == 1
    session.stop, window.is_held = None, lambda key: key == "F6"
    debugger.play(None, turns(1))
    assert (window.state, debugger.view.is_stopped) == (("REWINDING", VIOLET), False)


def test_a_wanted_frame_pauses_there_and_each_answer_is_drawn(debugger):
    view = debugger.view
    view.wanted_frame, view.search = 7, Mock(side_effect=[False, True])
    for count in 1, 2:
        debugger.prepare()
        assert debugger.window.redraw.call_count == count
    debugger.session.go_to_frame.assert_called_once_with(7)
    assert debugger.paused


def test_a_step_over_finishes_the_users_line_if_that_is_what_shows(debugger):
    view = debugger.view
    for key, view.is_stopped, view.caller, expected in [
        ("F10", True, "line", call("out", "line")), ("F10", False, "line", call("over")),
        ("F10", True, None, call("over")), ("F11", True, "line", call("into")),
    ]:  # fmt: skip
        debugger.paused = True
        act(debugger, key)
        assert (debugger.session.begin.call_args, debugger.paused) == (expected, False)
    debugger.run_frame(frozenset(), True)
    assert not view.is_stopped


def test_the_past_repeats_itself_until_a_key_is_pressed(debugger):
    debugger.session.in_past = True
    assert [debugger.follows_replay(frozenset(keys)) for keys in ("", "a")] == [True, False]


@pytest.mark.parametrize("runs", [False, True])
def test_going_back_ends_paused_and_in_silence(debugger, runs):
    stop = debugger.session.run_frame.return_value = Mock(reason="step")
    if runs:
        debugger.failure = MsxbenchError("lost")
        with pytest.raises(UsageError, match="cannot go on"):
            debugger.begin("over")
        debugger.begin("reverse")
        assert debugger.follows_replay(frozenset("a"))
        debugger.run_frame(frozenset(), True)
    else:
        debugger.step_back(lambda: stop)
    assert debugger.paused
    assert not debugger.follows_replay(frozenset("a"))
    assert debugger.window.mock_calls == [call.follow(debugger.session.machine)]


def test_breakpoints_go_on_the_cursors_line_or_in_the_disassembly_on_its_instruction(debugger):
    session, panel = debugger.session, debugger.window.code_panel
    for debugger.view.focus, panel.title, place in [
        (Focus("line", "byte"), "Source", "line"), (Focus("line", "byte"), "Disassembly", "byte"),
        (Focus("line"), "Disassembly", "line"),
        (Focus(None), "Source", session.machine.places.next_instruction()),
    ]:  # fmt: skip
        act(debugger, "F9")
        session.toggle.assert_called_with(place)
    debugger.paused = True
    act(debugger, "R")
    assert (session.stop_once_at.call_args, debugger.paused) == (call(place), False)
    for states, on in ((True, False), False), ((False, False), True):
        points = session.breakpoints_at.return_value = [Mock(enabled=state) for state in states]
        act(debugger, "E")
        assert session.enable.call_args_list[-2:] == [call(point, on) for point in points]
    session.breakpoints_at.return_value = []
    with pytest.raises(UsageError, match="no breakpoint at the cursor"):
        act(debugger, "E")
