"""What a run writes as it goes, and the clip of the last half minute."""

import signal
import threading
from pathlib import Path
from unittest.mock import MagicMock, Mock, call

import pytest

from msxbench.errors import UsageError
from msxbench.viewer import capture, clips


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


def test_a_dos_program_is_run_one_frame_past_its_exit():
    machine = Mock(frame=0, exit_code=None)

    def advance(until, picture):
        machine.frame, machine.exit_code = until, 0 if until >= 3 else None

    machine.advance = advance
    capture.run_unseen(machine, 99, capture.Capture(), stop := threading.Event(), to_exit=True)
    assert machine.frame == 4
    stop.set()
    capture.run_unseen(machine, 99, capture.Capture(), stop)
    assert machine.frame == 4


def test_the_first_ctrl_c_is_a_request_and_the_second_interrupts():
    with capture.ctrl_c_as_request():
        pass
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    with capture.ctrl_c_as_request() as pressed:
        signal.raise_signal(signal.SIGINT)
        assert pressed.is_set()
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_a_clip_is_the_last_30_seconds_under_a_name_that_is_free(machine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(clips, "gif_writer", writer := MagicMock())
    machine.frame, machine.hz, done = 1502, 50, []
    session = Mock(machine=machine, first_frame=0, is_edited=False)
    session.past_pictures.return_value = "ab"
    assert (
        clips.save_clip(session, done.append)
        == "Saved game-frame1502.gif and game-frame1502.replay"
    )
    session.past_pictures.assert_called_once_with(range(2, 1502))
    session.keys_so_far().write.assert_called_once_with(Path("game-frame1502.replay"))
    assert (done, writer().__enter__().call_args_list) == ([0, 1 / 1500], [call("a"), call("b")])
    Path("game-frame1502.replay").touch()
    session.is_edited = True
    assert clips.save_clip(session, print).endswith(
        "-2.replay, which lacks the values that you set"
    )
    session.keys_so_far.return_value = None
    assert clips.save_clip(session, print).endswith(
        "-2.gif, but no replay: the state that was loaded has no keys"
    )
    session.first_frame = 1502
    with pytest.raises(UsageError, match="nothing to save yet"):
        clips.save_clip(session, print)
