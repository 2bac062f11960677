"""The launched program: its session, its window, and whether it runs."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from msxbench.dap.client import Client
from msxbench.dap.wire import Arguments
from msxbench.debugger import Breakpoint, Session, Stop, Write
from msxbench.errors import MsxbenchError, UsageError
from msxbench.machine import Machine, Target
from msxbench.project import targets
from msxbench.replay import Replay

if TYPE_CHECKING:
    from msxbench.viewer.window import GameWindow

WATCH_SECONDS = 0.2  # between two looks at the files
SEARCH_SECONDS = 5  # for the last writer of a byte


def open_session(arguments: Arguments, client: Client, home: Path) -> Session:
    def path(name: str) -> str | None:
        text = arguments.optional(name, str)
        return client.path_from(text) if text else None

    folder = home / (path("cwd") or "")
    try:
        os.chdir(folder)
    except OSError as error:
        raise MsxbenchError(f"cannot go to {folder}: {error.strerror}") from error
    target, bios, replay_file = path("program"), path("bios"), path("replay")
    keys = Replay.read(replay_file) if replay_file else Replay()
    model = arguments.optional("model", str) or keys.model
    hz = arguments.optional("hz", int) or keys.hz
    mapper = arguments.optional("mapper", str) or keys.mapper
    dialect, defines = arguments.optional("dialect", str), arguments.part("defines").fields
    for name, value in defines.items():
        if not isinstance(value, int | str):
            raise UsageError(f"'{name}' in 'defines' must be a whole number or a string")
    include = [client.path_from(folder) for folder in arguments.strings("include")]

    def build() -> Machine:
        program: Target = target
        if target and _is_source_file(target):
            project = targets.open_project(targets.program_of(target), dialect, defines, include)
            program = targets.with_other_files(project)
        elif dialect or defines or include:  # then it must be a source: a ROM would ignore them
            program = targets.assemble(target, dialect=dialect, defines=defines, include=include)
        return Machine(
            program, model=model, hz=hz, mapper=mapper, bios=bios, arguments=keys.arguments
        )

    machine = build()
    if keys.sram:
        machine.load_sram(keys.sram)
    machine.play(keys)
    return Session(machine, build)


def _is_source_file(target: str) -> bool:
    """An editor names the open file, which may be only a part of the program that is meant."""
    path = Path(target)
    if not path.is_file() or path.suffix.lower() in (".toml", ".c"):
        return False
    try:
        targets.find_project(path)
    except MsxbenchError:  # it is a ROM, or loading it will say what is wrong
        return False
    return True


def has_window(arguments: Arguments) -> bool:
    if not arguments.get("window", bool, True):
        return False
    from msxbench.viewer.display import has_display

    return has_display()


class Debuggee:
    """With a window it runs at the MSX's speed; without, as fast as it can."""

    def __init__(self, session: Session, arguments: Arguments, window: "GameWindow | None") -> None:
        self.session = session
        self.is_running = False
        self._reloads = arguments.get("hotReload", bool, True)
        self._stops_on_entry = arguments.get("stopOnEntry", bool, False)
        self.ignores_breakpoints = arguments.get("noDebug", bool, False)
        self.window = window
        if not window and has_window(arguments):
            from msxbench.viewer.window import GameWindow

            self.window = GameWindow(session.machine)
        self._trail: list[int] = []  # where each of the steps began that led here
        self._entry: Breakpoint | None = None
        self._next_look = 0.0
        self.jumped()

    def start(self) -> None:
        if self._stops_on_entry and not self.ignores_breakpoints:
            self._entry = self.session.goal = self.session.break_at_start()
        self.resume()

    def resume(self, motion: str = "") -> None:
        """Run on, or make one of the session's motions."""
        if motion:
            self.session.begin(motion)
        is_step = motion not in ("", "reverse")
        self._trail = [*self._trail, self.session.machine.cycles] if is_step else []
        self.is_running = True

    def step_back(self, by_instruction: bool) -> Stop:
        """Undo the last step, of whatever kind; if there is none, go to the line that ran last."""
        session = self.session
        if self._trail and not by_instruction:
            session.go_to(self._trail.pop())
            stop = session.pause("step")
        else:
            stop = session.step_back_instruction() if by_instruction else session.step_back()
            self._trail = [cycle for cycle in self._trail if cycle < session.machine.cycles]
        self.jumped()
        return stop

    def go_to_frame(self, frame: int) -> Stop:
        self.session.go_to_frame(frame)
        self._trail.clear()
        self.jumped()
        return self.session.pause()

    def jumped(self) -> None:
        if self.window:
            self.window.follow(self.session.machine)

    def turn(self) -> Stop | None:
        """One frame's worth of running and showing."""
        session, window, stop = self.session, self.window, None
        keys = window.poll() if window else None
        if self.is_running:
            # With no key down, the past repeats itself, so that one gets back to where one was.
            before = session.machine.cycles
            stop = session.run_frame(None if session.in_past and not keys else keys, bool(window))
            if session.machine.cycles < before:
                self.jumped()
        if stop and self._entry in stop.breakpoints:
            stop = Stop("start")
        if window and not stop:
            window.status = "" if self.is_running else "Paused"
            window.show()
        return stop

    def reload_if_changed(
        self, report: Callable[[str, str], None], at_once: bool, give_way: Callable[[], None]
    ) -> bool:
        """Returns whether there is a new build."""
        if not self._reloads or not (at_once or time.monotonic() >= self._next_look):
            return False
        self._next_look = time.monotonic() + WATCH_SECONDS
        if not self.session.files_changed():
            return False
        problem = ""
        try:
            for done in self.session.reloading():
                give_way()
                self._show_busy(f"Reloading: {done:.0%}")
        except MsxbenchError as error:
            problem = str(error)
            report(f"{problem}\nThe old build goes on.", "stderr")
        else:
            report(f"Reloaded at frame {self.session.machine.frame}.", "console")
            self._trail.clear()
            self.jumped()
        if self.window:
            self.window.error = problem
        return not problem

    def last_write(self, address: int, space: str, give_way: Callable[[], None]) -> Write | None:
        for found in self.session.searching(address, space, SEARCH_SECONDS):
            if found:
                return found
            give_way()
            self._show_busy("Searching")
        return None

    def _show_busy(self, text: str) -> None:
        if self.window:
            self.window.show_busy(text)

    def source_files(self) -> list[Path]:
        """Those with instructions in them."""
        placed = self.session.machine.program.placed
        return sorted({Path(one.span.path) for one in placed if one.kind == "code"})
