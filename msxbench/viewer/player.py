"""Playing a session in a window: pause, fast forward, rewind, hot reload and save states."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from msxbench import saves
from msxbench.debugger import Session, Stop
from msxbench.errors import DiagnosticError, MsxbenchError
from msxbench.viewer import clips, paint
from msxbench.viewer.capture import Capture
from msxbench.viewer.window import GameWindow, KeyCommand

REWIND = KeyCommand("F6", "hold: rewind")
FAST_FORWARD = KeyCommand("F9", "hold: fast forward")

# The most that is run between two pictures while going fast.
_FAST_FRAMES, _FAST_SECONDS = 10, 0.012
# In pictures shown. A rewind starts slowly, so that a tap goes back only a little.
_SRAM_EVERY, _REWIND_SPEEDS_UP_EVERY = 30, 30
_FASTEST_REWIND = 6


class Player(AbstractContextManager["Player"]):
    """The loop of `msxbench run`. `played` is how many frames take their keys from a replay."""

    def __init__(
        self,
        session: Session,
        window: GameWindow,
        sram: saves.SramFile | None = None,
        capture: Capture | None = None,
        played: int = 0,
        recording: bool = False,
    ) -> None:
        self.session, self.window = session, window
        self.paused = False
        self.failure: MsxbenchError | None = None  # why the machine cannot go on
        self._build_error: MsxbenchError | None = None
        self._sram, self._capture = sram, capture or Capture()
        self._played, self._recording = played, recording
        self._last: int | None = None
        self._stepping = False
        self.rewound = 0  # for how many pictures it has been rewinding
        window.commands = {
            "The game": [
                REWIND,
                KeyCommand("F7", "pause or go on", self.toggle_pause),
                KeyCommand("F8", "one frame on", self.step_frame, repeats=True),
                FAST_FORWARD,
                KeyCommand("Shift+F6", "reset", self.reset),
                KeyCommand("Shift+F7", "save the state", self.save_state),
                KeyCommand("Shift+F8", "load the state", self.load_state),
                KeyCommand("Ctrl+F6", "last 30 s as GIF and replay", self.save_clip),
            ],
            **window.commands,
        }

    def __exit__(self, *details: object) -> None:
        self.window.close()

    def play(self, last: int | None, interrupted: threading.Event) -> None:
        """Until the window is closed, or to frame `last`."""
        window, self._last = self.window, last
        ticks = 0
        while window.is_open and not interrupted.is_set() and not self._is_over():
            keys = window.poll()
            ticks += 1
            if self.session.files_changed():
                self._reload(interrupted)
            if self._sram and ticks % _SRAM_EVERY == 0:
                self._telling_errors(self._sram.flush)  # a failure is tried again, to the very end
            self.rewound = self.rewound + 1 if window.is_held(REWIND.key) else 0
            if self.rewound:
                speed = min(1 + self.rewound // _REWIND_SPEEDS_UP_EVERY, _FASTEST_REWIND)
                self.go_to_frame(self.session.machine.frame - speed)
            elif self._is_running():
                self._run(keys)
            self.prepare()
            window.show()

    def prepare(self) -> None:
        """Tell the window what to show beside the picture."""
        self.window.status = self.status()
        self.window.error = str(self._build_error or self.failure or "")

    def status(self) -> str:
        frame = self.session.machine.frame
        if self.rewound:
            return f"Rewinding: frame {frame}"
        if self.paused or self.failure:
            return f"Paused at frame {frame}"
        return "Fast forward" if self.window.is_held(FAST_FORWARD.key) else ""

    def _is_over(self) -> bool:
        return self._last is not None and self.session.machine.frame >= self._last

    def _is_running(self) -> bool:
        is_held_up = self.paused or self.window.showing_help
        return not self.failure and (self._stepping or not is_held_up)

    def _run(self, keys: frozenset[str]) -> None:
        fast = self.window.is_held(FAST_FORWARD.key)
        deadline = time.perf_counter() + _FAST_SECONDS
        for _ in range(_FAST_FRAMES if fast else 1):
            self.run_frame(keys, aloud=not fast)
            if time.perf_counter() > deadline or self._is_over() or not self._is_running():
                break

    def run_frame(self, keys: frozenset[str], aloud: bool) -> None:
        machine, capture = self.session.machine, self._capture
        sram = machine.sram
        stop = self.session.run_frame(None if self.follows_replay(keys) else keys)
        self._stepping = False
        samples = self.window.take_sound(aloud)
        if capture.sound:
            capture.sound(samples)
        if capture.picture:
            capture.picture(machine.screen())
        if self._sram:
            self._sram.note(sram, machine.sram)
        if stop:
            self.stopped(stop)

    def follows_replay(self, keys: frozenset[str]) -> bool:
        return self.session.machine.frame < self._played

    def stopped(self, stop: Stop) -> None:
        """The window stays open after a failure, since a rewind or an edit may get past it."""
        if stop.reason != "error":
            return
        diagnostics = stop.diagnostics
        self.failure = DiagnosticError(diagnostics) if diagnostics else MsxbenchError(stop.message)
        if self._last is not None:
            raise self.failure
        _report(self.failure)

    def jumped(self) -> None:
        """The machine is at another time, or is another machine."""
        self.failure = None
        self.window.follow(self.session.machine)

    def _reload(self, interrupted: threading.Event) -> None:
        started = time.perf_counter()
        try:
            for done in self.session.reloading():
                self.window.show_busy(f"Reloading: {done:.0%}")
                if interrupted.is_set() or not self.window.is_open:
                    return
        except MsxbenchError as error:
            if str(error) != str(self._build_error):
                _report(error)
            self._build_error = error
            self.window.notify("")  # it may still say that the last reload went well
            return
        self._build_error = None
        self.jumped()
        seconds, frame = time.perf_counter() - started, self.session.machine.frame
        self.window.notify(f"Reloaded at frame {frame} in {seconds:.2f} s", paint.GREEN)

    def _telling_errors(self, act: Callable[[], None]) -> None:
        try:
            act()
        except MsxbenchError as error:
            self.window.notify(str(error), paint.RED)

    # Commands

    def toggle_pause(self) -> None:
        self.paused = not self.paused

    def step_frame(self) -> None:
        self.paused = self._stepping = True

    def go_to_frame(self, frame: int) -> None:
        self.session.go_to_frame(frame)
        self.jumped()

    def reset(self) -> None:
        self.session.reset()
        self._played = 0
        self.jumped()
        self.window.notify("Reset; the recording starts again" if self._recording else "Reset")

    def save_state(self) -> None:
        session = self.session
        path = saves.own_file(session.machine.program, ".state")
        saves.make_folder(path.parent)
        saves.save_state(session.machine, path, session.keys_so_far())
        self.window.notify(f"Saved {path}")

    def save_clip(self) -> None:
        def progress(done: float) -> None:
            self.window.show_busy(f"Saving: {done:.0%}")

        self.window.notify(clips.save_clip(self.session, progress))

    def load_state(self) -> None:
        machine = self.session.machine
        path = saves.own_file(machine.program, ".state")
        if not path.exists():
            raise MsxbenchError("No state has been saved for this game; Shift+F7 saves one")
        if self._recording and saves.read_state(path).keys is None:
            raise MsxbenchError(f"{path} does not hold its keys, which the recording needs")
        self.session.adopt(saves.load_state(machine, path).keys)
        self._played = 0
        self.jumped()
        self.window.notify(f"Loaded the state of frame {machine.frame}")


def _report(error: MsxbenchError) -> None:
    is_whole = isinstance(error, DiagnosticError)
    print(error if is_whole else f"msxbench: error: {error}", file=sys.stderr, flush=True)
