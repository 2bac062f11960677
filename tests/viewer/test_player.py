"""What the loop of `run` asks of the session and the window, which are stand-ins here."""

from unittest.mock import MagicMock, Mock, call

import pytest

from msxbench.errors import MsxbenchError, UsageError
from msxbench.viewer import capture, clips, paint
from msxbench.viewer.player import Player
from msxbench.viewer.window import GameWindow
from tests.viewer.seat import turns


def stand_ins():
    session = MagicMock(stop=None, breakpoints=[])
    session.machine.frame, session.machine.cycles = 500, 0
    session.files_changed.return_value = False
    session.run_frame.return_value = None
    window = Mock(commands={}, showing_help=False, is_held=lambda _: False)
    type(window).by_key = GameWindow.by_key
    return session, window


@pytest.fixture
def player(monkeypatch):
    monkeypatch.setattr("msxbench.viewer.player.time", Mock(perf_counter=lambda: 5.0))
    return Player(*stand_ins(), Mock(), capture.Capture(Mock(), Mock()), 501, recording=True)


def test_a_rewind_speeds_up_and_sram_is_kept_every_30_pictures(player):
    player.window.is_held = lambda key: key == "F6"
    player.play(None, turns(180))
    steps = [500 - made.args[0] for made in player.session.go_to_frame.call_args_list]
    assert steps == [1] * 29 + [2] * 30 + [3] * 30 + [4] * 30 + [5] * 30 + [6] * 31
    assert player._sram.flush.call_count == 6
    assert player.window.follow.call_count == 180
    assert player.window.status == "Rewinding: frame 500"


def test_sram_is_first_kept_at_the_30th_picture(player):
    for pictures, count in (29, 0), (30, 1):
        player.play(None, turns(pictures))
        assert player._sram.flush.call_count == count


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


def test_fast_forward_stops_for_a_picture_when_its_time_is_up_or_the_run_is_over(
    player, monkeypatch
):
    player.window.is_held = lambda key: key == "F9"
    clock = Mock(perf_counter=Mock(side_effect=[0, 0.012, 0.013, 1, 1]))
    monkeypatch.setattr("msxbench.viewer.player.time", clock)
    player.play(None, turns(1))
    assert (player.session.run_frame.call_count, player.window.status) == (2, "Fast forward")
    player.session.run_frame.side_effect = lambda _: setattr(player.session.machine, "frame", 501)
    player.play(501, turns(9))
    assert player.session.run_frame.call_count == 3


def test_a_pause_or_the_help_holds_it_up_and_f8_runs_one_frame(player):
    def frames(*keys):
        player.session.run_frame.reset_mock()
        for key in keys:
            player.window.by_key[key].action()
        player.play(None, turns(2))
        return player.session.run_frame.call_count

    assert [frames("F7"), frames("F8"), frames("F7"), frames("F8"), frames("F7")] == [0, 1, 2, 1, 2]
    player.window.showing_help = True
    assert frames() == 0
    assert [key for key, command in player.window.by_key.items() if command.repeats] == ["F8"]
    with player:
        player.session.machine.frame = 501
        assert not player.follows_replay(frozenset())
    player.window.close.assert_called_once()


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


def test_a_state_is_saved_and_loaded_with_its_keys(player, monkeypatch, tmp_path):
    monkeypatch.setattr("msxbench.viewer.player.saves", saves := Mock())
    session, path = player.session, tmp_path / "a.state"
    saves.own_file.return_value = path
    with pytest.raises(MsxbenchError, match="No state has been saved"):
        player.load_state()
    player.save_state()
    saves.make_folder.assert_called_once_with(tmp_path)
    saves.save_state.assert_called_once_with(session.machine, path, session.keys_so_far())
    player.window.notify.assert_called_once_with(f"Saved {path}")
    path.touch()
    player.load_state()
    session.adopt.assert_called_once_with(saves.load_state().keys)
    saves.read_state().keys = None
    with pytest.raises(MsxbenchError, match="which the recording needs"):
        player.load_state()
    player.reset()
    session.reset.assert_called_once()


def test_a_clip_shows_its_progress(player, monkeypatch):
    monkeypatch.setattr(clips, "save_clip", lambda _, progress: progress(0.5) or "done")
    player.save_clip()
    assert player.window.mock_calls == [call.show_busy("Saving: 50%"), call.notify("done")]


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
    player.play(None, turns(30))
    player.window.notify.assert_called_with("full", paint.RED)


def test_the_same_build_error_is_printed_once_and_shown_until_it_is_mended(player, capsys):
    session = player.session
    session.files_changed.return_value = True
    session.reloading.side_effect = [UsageError("a"), UsageError("a"), UsageError("b"), []]
    player.play(None, turns(3))
    assert capsys.readouterr().err == "msxbench: error: a\nmsxbench: error: b\n"
    assert (player.window.error, player.window.notify.call_args) == ("b", call(""))
    player.play(None, turns(1))
    assert (player.window.error, player.window.follow.call_count) == ("", 1)
