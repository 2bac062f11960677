"""What the loops and the prompts ask of the session and the window, which are stand-ins here."""

import threading
from unittest.mock import MagicMock, Mock, call

import numpy as np
import pytest

from msxbench.errors import MsxbenchError, UsageError
from msxbench.viewer import capture, paint
from msxbench.viewer.debug_player import DebugPlayer
from msxbench.viewer.panels import prompts
from msxbench.viewer.player import Player
from msxbench.viewer.speaker import SampleQueue, Speaker
from tests.viewer.seat import turns


def stand_ins():
    session = MagicMock(stop=None)
    session.machine.frame, session.machine.cycles = 500, 0
    session.files_changed.return_value = False
    session.run_frame.return_value = None
    return session, Mock(commands={}, showing_help=False, is_held=lambda _: False)


@pytest.fixture
def player(monkeypatch):
    monkeypatch.setattr("msxbench.viewer.player.time", Mock(perf_counter=lambda: 5.0))
    return Player(*stand_ins(), Mock(), capture.Capture(Mock(), Mock()), 501, recording=True)


@pytest.fixture
def debugger(monkeypatch):
    session, window = stand_ins()
    window.by_key = MagicMock()
    monkeypatch.setattr("msxbench.viewer.debug_player.View", MagicMock())
    monkeypatch.setattr("msxbench.viewer.debug_player.KeptBreakpoints", Mock())
    monkeypatch.setattr("msxbench.viewer.debug_player.DebugWindow", lambda _: window)
    player = DebugPlayer(session)
    window.reset_mock()
    return player


def test_a_rewind_speeds_up_and_sram_is_kept_every_30_pictures(player):
    player.window.is_held = lambda key: key == "F6"
    player.play(None, turns(180))
    steps = [500 - made.args[0] for made in player.session.go_to_frame.call_args_list]
    assert steps == [1] * 29 + [2] * 30 + [3] * 30 + [4] * 30 + [5] * 30 + [6] * 31
    assert player._sram.flush.call_count == 6
    assert player.window.follow.call_count == 180
    assert player.window.status == "Rewinding: frame 500"


@pytest.mark.parametrize(("held", "frames", "aloud"), [("", 1, True), ("F9", 10, False)])
def test_each_frame_is_captured_and_fast_ones_are_silent(player, held, frames, aloud):
    player.window.is_held = lambda key: key == held
    player.play(501, turns(1))
    assert player.session.run_frame.call_args_list == [call(None)] * frames
    assert player.window.take_sound.call_args_list == [call(aloud)] * frames
    for sink in *player._capture, player._sram.note:
        assert sink.call_count == frames
    player.play(500, turns(1))
    assert player.window.show.call_count == 1


@pytest.mark.parametrize(
    ("command", "notice"),
    [("reset", "Reset; the recording starts again"), ("load_state", "Loaded the state of frame 0")],
)
def test_a_jump_ends_the_replay_and_the_failure(player, monkeypatch, command, notice):
    monkeypatch.setattr("msxbench.viewer.player.saves", Mock())
    player.failure, player.session.machine.frame = MsxbenchError("old"), 0
    getattr(player, command)()
    assert player.failure is None
    assert not player.follows_replay(frozenset())
    player.window.follow.assert_called_once_with(player.session.machine)
    player.window.notify.assert_called_once_with(notice)


def test_a_failure_is_told_and_ends_only_a_run_of_a_set_length(player, capsys):
    player.session.run_frame.return_value = Mock(reason="error", diagnostics=(), message="lost")
    player.play(None, turns(3))
    assert capsys.readouterr().err == "msxbench: error: lost\n"
    assert (player.window.error, player.window.status) == ("lost", "Paused at frame 500")
    player.jumped()
    with pytest.raises(MsxbenchError, match="lost"):
        player.play(600, turns(1))


def test_a_reload_shows_its_progress_and_sram_its_error(player):
    player.session.reloading.return_value = [0.25, 0.5]
    player._reload(turns(1))
    assert player.window.mock_calls == [call.show_busy(f"Reloading: {n}%") for n in (25, 50)]
    player._reload(turns(2))
    player.window.notify.assert_called_once_with("Reloaded at frame 500 in 0.00 s", paint.GREEN)
    player._sram.flush.side_effect = MsxbenchError("full")
    player._keep_sram()
    player.window.notify.assert_called_with("full", paint.RED)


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


@pytest.mark.parametrize(
    ("key", "rows"), [("Up", -1), ("Down", 1), ("Page Up", -20), ("Page Down", 20)]
)
def test_the_cursor_keys_repeat(debugger, key, rows):
    (command,) = (c for c in debugger.window.commands["While paused"] if c.key == key)
    command.action()
    assert command.repeats
    debugger.window.code_panel.move_cursor.assert_called_once_with(rows)


@pytest.mark.parametrize(
    ("ask", "panel"),
    [(prompts.break_at, "Breakpoints"), (prompts.on_write, "Breakpoints"),
     (prompts.watch, "Watch")],
)  # fmt: skip
def test_an_answer_brings_its_panel_to_the_front(ask, panel):
    view = MagicMock(wanted_panels=[])
    ask(view)
    view.prompt.act("x")
    assert view.wanted_panels == [panel]


@pytest.mark.parametrize(
    ("sinks", "ends"),
    [((), [600, 601]), (("sound",), [*range(30, 601, 30), 601]), (("picture",), range(1, 602))],
)
def test_an_unseen_run_draws_and_listens_only_as_often_as_needed(sinks, ends):
    machine, asked, got = Mock(frame=0), [], []

    def advance(until, picture):
        machine.frame = until
        asked.append((until, picture))

    machine.advance = advance
    wanted = capture.Capture(**dict.fromkeys(sinks, got.append))
    capture.run_unseen(machine, 601, wanted, threading.Event())
    assert asked == [(end, end == 601 or "picture" in sinks) for end in ends]
    assert len(got) == len(ends) * len(sinks)


def test_sound_starts_with_75_ms_in_hand_and_fades_in_and_out():
    queue = SampleQueue()
    queue.put(np.full(3306, 2550, np.int16))
    assert not queue.get(1024).any()
    queue.put(np.full(1, 2550, np.int16))
    assert queue.pace == 1
    ramp = np.arange(256) * 10
    assert np.allclose(queue.get(3051), [*ramp, *[2550] * 2795], atol=1)
    assert np.allclose(queue.get(300), [*ramp[::-1], *[0] * 44], atol=1)


@pytest.mark.parametrize(("more", "pace"), [(3000, 1 + 100 / 3307 / 50), (99_000, 1.005)])
def test_a_queue_that_fills_slows_the_frames_a_little(more, pace):
    queue = SampleQueue()
    queue.put(np.zeros(3308, np.int16))
    queue.get(1)
    queue.put(np.zeros(more, np.int16))
    assert queue.pace == pytest.approx(pace, abs=1e-9)


def test_without_a_sound_device_the_speaker_is_absent(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none-such")
    speaker = Speaker()
    assert not speaker.present
    speaker.close()
