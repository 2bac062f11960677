"""The adapter's loop, and what it asks of the game's window."""

from queue import Empty
from unittest.mock import Mock, call

import pytest

from msxbench.dap import adapter, debuggee
from msxbench.dap.inbox import Cancelled, Inbox
from msxbench.dap.wire import Arguments, Request
from msxbench.replay import Replay
from tests.dap.editor import TINY


@pytest.fixture
def window(monkeypatch):
    window = Mock(is_open=True)
    window.poll.return_value = frozenset()
    monkeypatch.setattr("msxbench.viewer.display.has_display", lambda: True)
    monkeypatch.setattr("msxbench.viewer.window.GameWindow", window.open)
    window.open.return_value = window
    return window


def calls(window):
    """Their names, since the last time."""
    names = [name for name, *_ in window.method_calls]
    window.reset_mock()
    return " ".join(names)


def machine_of(editor):
    return editor.link.adapter._session.machine


def test_a_window_is_opened_once_shown_in_each_turn_and_closed_at_the_end(editor, tiny, window):
    editor("launch", program=str(tiny), model="msx1")
    assert calls(window) == "open follow"
    editor.news(turns=1)
    assert (calls(window), window.status) == ("poll show", "Paused")
    editor("configurationDone")
    editor.news(turns=1)
    assert (calls(window), window.status) == ("poll show", "")
    editor("restart")
    assert calls(window) == "follow"
    window.is_open = False
    assert [name for name, _ in editor.news(turns=1)] == ["continued", "exited", "terminated"]
    assert calls(window) == "poll show close"


def test_the_window_can_be_refused(editor, tiny, window):
    editor.start(tiny, window=False)
    assert calls(window) == ""


def test_the_window_follows_each_jump(editor, tiny, window):
    editor.start(tiny)
    calls(window)
    editor.move("next")
    assert calls(window) == "poll"
    editor.move("stepBack")
    assert calls(window) == "follow"
    editor.move("next")
    editor.move("reverseContinue")
    assert calls(window).endswith("poll follow")
    editor("evaluate", expression="rewind 1")
    assert calls(window) == "follow"


def test_the_past_repeats_itself_until_a_key_is_pressed(editor, tiny, window, tmp_path):
    Replay({0: "left"}, 100).write(tmp_path / "keys.replay")
    editor("launch", program=str(tiny), replay="keys.replay", model="msx1")
    editor("configurationDone")
    held = []
    for keys in (), ("up",), ():
        window.poll.return_value = frozenset(keys)
        editor.news(turns=1)
        held.append(machine_of(editor).held)
    assert held == [{"left"}, {"up"}, set()]


def test_the_window_shows_a_reload_a_failed_one_and_a_search(editor, tiny, window):
    editor.start(tiny)
    tiny.write_text(" cartridge start\nstart: db none\n")
    editor.news(turns=1)
    assert "unknown symbol 'none'" in window.error
    tiny.write_text(TINY.replace("ld a,5", "nop\n ld a,5"))
    calls(window)
    editor.news(turns=1)
    assert window.method_calls[:2] == [
        call.show_busy("Reloading: 0%"),
        call.follow(machine_of(editor)),
    ]
    assert window.error == ""
    editor("evaluate", expression="who count")
    window.show_busy.assert_called_with("Searching")


def test_a_reload_forgets_the_steps_before_it(editor, tiny):
    editor.start(tiny).move("next")
    editor.move("next")
    tiny.write_text(TINY.replace("ld a,5", "nop\n ld a,5"))
    editor.event("stopped")
    editor.move("stepBack")
    assert editor.frames()[0]["line"] == 11  # the `ret`, which ran last


def test_a_replay_brings_its_machine_and_its_sram(editor, tmp_path):
    (tmp_path / "a.rom").write_bytes(b"AB\x10\x40".ljust(0x20000, b"\0"))
    keys = Replay()
    keys.identify({"model": "msx1", "hz": 50, "mapper": "ascii8-sram"})
    keys.sram = b"\7" * 0x2000
    keys.write(tmp_path / "keys.replay")
    editor("launch", program="a.rom", replay="keys.replay")
    machine = machine_of(editor)
    assert [machine.identity[name] for name in ("model", "hz")] == ["msx1", 50]
    assert machine.sram == keys.sram


def test_a_replay_brings_the_arguments_of_a_dos_program(editor, tmp_path):
    (tmp_path / "a.com").write_bytes(b"\xc9")
    (tmp_path / "keys.replay").write_text("msxbench replay 1\nargs level2\n")
    editor("launch", program="a.com", replay="keys.replay")
    assert machine_of(editor).identity["args"] == "level2"


def test_options_of_the_assembler_reach_a_folder_and_are_refused_for_a_rom(editor, tiny, tmp_path):
    (tmp_path / "a.rom").write_bytes(b"AB\x10\x40".ljust(16, b"\0"))
    for options in {"dialect": "pasmo"}, {"defines": {"A": 1}}, {"include": ["."]}:
        assert "a.rom" in editor.refusal("launch", program="a.rom", **options)
    (tmp_path / "msxbench.toml").write_text('source = "tiny.asm"')
    tiny.write_text(TINY.replace("ld a,5", "ld a,LIVES"))
    for program in ".", "msxbench.toml":
        editor("restart", arguments={"program": program, "defines": {"LIVES": 9}})
        assert editor.value("[start+1]") == 9


class Requests:
    """A queue with a script: None is a wait in which nothing comes. At its end the client goes."""

    def __init__(self, *script):
        self.script, self.waits = list(script), []

    def get(self, timeout):
        self.waits.append(timeout)
        if self.script and not self.script[0]:
            self.script.pop(0)
            raise Empty
        return self.script.pop(0) if self.script else None

    def get_nowait(self):
        if not self.script:
            raise Empty
        return self.script.pop(0)


def test_the_loop_waits_only_while_the_program_stands_and_ends_with_the_client(editor, tiny):
    editor.start(tiny)
    served = editor.link.adapter
    served.serve(requests := Requests(None, Request(7, "continue"), None, None))
    assert requests.waits == [0.2, 0.2, 0, 0, 0]
    assert served._debuggee is None


def test_the_loop_ends_at_a_disconnect(editor, tiny, window):
    editor.start(tiny)
    editor.link.adapter.serve(requests := Requests(Request(7, "disconnect"), Request(8, "threads")))
    assert (requests.waits, len(requests.script)) == ([0], 1)  # a window needs its turns


def test_requests_that_have_queued_up_get_as_much_time_as_a_turn_took(editor, tiny, monkeypatch):
    editor.start(tiny)("continue", threadId=1)
    served, done, clock = editor.link.adapter, [], Mock()
    seconds = {"turn": 3, "answer": 1}
    clock.monotonic = lambda: 100 + sum(seconds[each] for each in done)
    monkeypatch.setattr(adapter, "time", clock)
    served.turn, served.answer = lambda: done.append("turn"), lambda _: done.append("answer")
    served.serve(Requests(*[Request(1, "threads")] * 5))
    assert " ".join(done) == "answer turn answer answer answer turn answer"


def test_a_standing_program_takes_no_turn_after_a_request(editor):
    editor.link.adapter.turn = turn = Mock()
    editor.link.adapter.serve(Requests(Request(1, "threads"), None))
    assert turn.call_count == 1


def test_a_search_and_a_reload_end_at_a_cancel(editor, tiny):
    editor.start(tiny)
    served, cancel = editor.link.adapter, Request(9, "cancel", {"requestId": 8})
    served._inbox = Inbox(Requests(Request(8, "threads"), cancel))
    assert editor.refusal("evaluate", expression="who count") == "cancelled"
    tiny.write_text(TINY.replace("ld a,5", "nop\n ld a,5"))
    assert editor.news(turns=1) == []
    served._inbox = Inbox(Requests())
    assert editor.event("output")["output"].startswith("Reloaded")


@pytest.mark.parametrize("command", ["disconnect", "terminate"])
def test_a_reload_gives_way_in_time_to_the_end_of_the_session(command, monkeypatch):
    clock = Mock(return_value=5)
    monkeypatch.setattr("msxbench.dap.inbox.monotonic", clock)
    inbox = Inbox(requests := Requests(Request(1, "restart"), Request(2, "threads")))
    inbox.take(0)
    clock.return_value = 7
    inbox.heed_cancel()
    requests.script.append(Request(3, command))
    with pytest.raises(Cancelled, match="the session is ending"):
        inbox.heed_cancel()
    clock.return_value = 6
    inbox.give_way()


def test_a_window_needs_a_display(monkeypatch):
    monkeypatch.setattr("msxbench.viewer.display.has_display", lambda: False)
    assert not debuggee.has_window(Arguments({"window": True}))
