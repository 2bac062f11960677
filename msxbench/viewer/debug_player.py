"""The loop and the commands of `msxbench debug`."""

from collections.abc import Callable, Iterable
from functools import partial

from msxbench import saves
from msxbench.debugger import Session, Stop
from msxbench.errors import Span, UsageError, brief
from msxbench.program import Location
from msxbench.viewer import paint
from msxbench.viewer.debug_window import WHILE_PAUSED, DebugWindow
from msxbench.viewer.kept import KeptBreakpoints
from msxbench.viewer.panels import finding, prompts
from msxbench.viewer.panels.view import View
from msxbench.viewer.player import Player
from msxbench.viewer.window import KeyCommand

_RUNNING_KEYS = [
    ("F12", "help"), ("F7", "pause"), ("F6", "rewind"), ("F9", "breakpoint"), ("F8", "frame"),
    ("Shift+F6", "reset"), ("Shift+F7", "save state"), ("Shift+F8", "load state"),
    ("Ctrl+F6", "save the last 30 s"),
]  # fmt: skip
_PAUSED_KEYS = [
    ("F12", "help"), ("F5", "go on"), ("F10", "over"), ("F11", "into"), ("Shift+F11", "out"),
    ("Shift+F10", "back"), ("Shift+F5", "run back"), ("F8", "frame"), ("F9", "breakpoint"),
    ("R", "to cursor"), ("/", "find"), ("W", "watch"), ("X", "watchpoint"), ("M", "memory"),
    ("G", "go to"), ("C", "checks"), ("T", "trails"),
]  # fmt: skip
_PAGE_ROWS, _PAGE_COLUMNS = 20, 16


class DebugPlayer(Player):
    window: DebugWindow

    def __init__(
        self, session: Session, sram: saves.SramFile | None = None, watches: Iterable[str] = ()
    ) -> None:
        self.view = View(session, self.pause)
        self.view.watches += watches
        super().__init__(session, DebugWindow(self.view), sram)
        self._system = session.machine.system  # a reload, or a state of another build, changes it
        self._is_going_back = False
        self._left_at: int | None = None  # the cycle of the stop before this one
        self._define_commands()
        self._kept = KeptBreakpoints(session, self.view.watches)
        self._telling_errors(self._kept.load)
        self._take_logs()

    def _take_logs(self) -> None:
        for point in self.session.breakpoints:
            point.on_log = self.view.note

    def _define_commands(self) -> None:
        view, window, session = self.view, self.window, self.session

        def step(key: str, meaning: str, motion: str) -> KeyCommand:
            return KeyCommand(key, meaning, partial(self.begin, motion), repeats=True)

        def back(key: str, meaning: str, move: Callable[[], Stop]) -> KeyCommand:
            return KeyCommand(key, meaning, partial(self.step_back, move), repeats=True)

        def cursor(key: str, rows: int) -> KeyCommand:
            return KeyCommand(key, "", lambda: window.code_panel.move_cursor(rows), repeats=True)

        def sideways(key: str, meaning: str, by: int) -> KeyCommand:
            return KeyCommand(key, meaning, lambda: window.code_panel.scroll_sideways(by), True)

        def on_view(key: str, meaning: str, prompt: Callable[[View], None]) -> KeyCommand:
            return KeyCommand(key, meaning, partial(prompt, view))

        of_run = window.by_key
        window.commands = {
            # F9 to F11 are what they are in editors, so what `run` has there moves to letters.
            "At any time": [
                *(of_run[key] for key in ("F6", "F7", "F8")),
                KeyCommand("F9", "breakpoint at the cursor", self.toggle_breakpoint),
                step("F10", "step over", "over"),
                step("F11", "step into", "into"),
                step("Shift+F11", "step out", "out"),
                back("Shift+F10", "step back", session.step_back),
                *(of_run[f"Shift+F{number}"] for number in (6, 7, 8, 9, 12)),
                of_run["Ctrl+F6"],
                of_run["F12"],
            ],
            WHILE_PAUSED: [
                KeyCommand("F5", "go on", self.toggle_pause),
                KeyCommand("Shift+F5", "run back to a breakpoint", partial(self.begin, "reverse")),
                KeyCommand("R", "run to the cursor", self.run_to_cursor),
                back("O", "step back over calls", session.step_back_over),
                step("I", "one instruction on", "instruction"),
                back("Shift+I", "one instruction back", session.step_back_instruction),
                on_view("F", "go to a frame", prompts.go_to_frame),
                on_view("B", "break at a symbol or line", prompts.break_at),
                KeyCommand("E", "breakpoint off or on", self.switch_breakpoint),
                on_view("X", "stop on a write or read", prompts.on_write),
                KeyCommand("C", "stop on findings of check", self.toggle_checks),
                on_view("W", "watch a value", prompts.watch),
                on_view("S", "set a register or variable", prompts.assign),
                on_view("G", "show code at", prompts.show_code),
                on_view("M", "show memory at", prompts.show_memory),
                on_view("V", "show VRAM at", partial(prompts.show_memory, space="vram")),
                on_view("/", "find in the source", finding.in_source),
                on_view("Ctrl+F", "", finding.in_source),
                on_view("Shift+M", "find in memory", finding.in_memory),
                on_view("Shift+V", "find in VRAM", partial(finding.in_memory, space="vram")),
                on_view("N", "next match; Shift: previous", partial(finding.again, step=1)),
                on_view("Shift+N", "", partial(finding.again, step=-1)),
                KeyCommand("Backspace", "back from a jump", view.jump_back),
                sideways("Shift+Right", "the rest of long lines", _PAGE_COLUMNS),
                sideways("Shift+Left", "", -_PAGE_COLUMNS),
                KeyCommand("Home", "show the present line", view.look_at_present),
                KeyCommand("D", "source, disassembly, files", partial(window.next_tab, "Source")),
                KeyCommand("Tab", "next video panel", partial(window.next_tab, "Sprites")),
                KeyCommand("Shift+Tab", "next value panel", partial(window.next_tab, "Watch")),
                KeyCommand("T", "sprite trails", self.toggle_trails),
                KeyCommand("L", "last frame, or VRAM as now", self.toggle_live),
                KeyCommand("J", "cursor, Space, M as joystick", window.toggle_joystick),
                KeyCommand("P", "save a screenshot", window.save_screenshot),
                KeyCommand("Shift+Z", "full screen", window.toggle_full_screen),
                cursor("Up", -1),
                cursor("Down", 1),
                cursor("Page Up", -_PAGE_ROWS),
                cursor("Page Down", _PAGE_ROWS),
            ],
        }

    # The loop

    def prepare(self) -> None:
        view, window = self.view, self.window
        if view.wanted_frame is not None:
            frame, view.wanted_frame, self.paused = view.wanted_frame, None, True
            self.go_to_frame(frame)
        is_stopped = (self.paused or bool(self.failure)) and not self.rewound
        if is_stopped and not view.is_stopped:
            self._arrive()
        view.is_stopped = is_stopped
        if is_stopped and view.search():
            window.redraw()
        self._take_logs()
        self._telling_errors(self._kept.save)
        super().prepare()
        stop = self.session.stop
        window.footer = _PAUSED_KEYS if is_stopped else _RUNNING_KEYS
        window.reason = stop.message.partition("\n")[0] if stop else ""
        if self.failure or (stop and stop.reason == "finding"):
            window.state = "FAILED" if self.failure else "FINDING", paint.RED
            window.error = window.error or "\n".join(map(str, stop.diagnostics if stop else ()))
        elif self.rewound or self._is_going_back:
            window.state = "REWINDING", paint.VIOLET
        else:
            window.state = ("PAUSED", paint.YELLOW) if is_stopped else ("RUNNING", paint.GREEN)

    def status(self) -> str:
        status = super().status()
        span = self.view.focus.span if self.view.is_stopped else None
        return f"{status}, {brief(span)}" if span else status

    def follows_replay(self, keys: frozenset[str]) -> bool:
        """After a step back the past repeats itself, until the user presses a key."""
        return self._is_going_back or (self.session.in_past and not keys)

    def run_frame(self, keys: frozenset[str], aloud: bool) -> None:
        view = self.view
        view.bytes, view.sprite, view.is_stopped = [], None, False
        if self._is_going_back:  # which is not play: it makes no sound, and saves no SRAM
            if stop := self.session.run_frame():
                self.jumped()
                self.stopped(stop)
            return
        super().run_frame(keys, aloud)
        view.note_sprites()

    def stopped(self, stop: Stop) -> None:
        super().stopped(stop)
        self.paused, self._is_going_back = True, False

    def jumped(self) -> None:
        super().jumped()
        self.view.bytes, self.view.is_stopped, self._is_going_back = [], False, False
        if self._system is not self.session.machine.system:
            self._system, self._left_at = self.session.machine.system, None
            self.view.rebuilt()

    def _arrive(self) -> None:
        self.view.arrive()
        now = self.session.machine.cycles
        if now != self._left_at:
            self.view.remark = "" if self._left_at is None else _cycles_text(now - self._left_at)
        self._left_at = now
        self.view.mend_trails()
        self.window.redraw()

    # Commands

    def pause(self) -> None:
        if not self.paused:
            self.stopped(self.session.pause())
            self.view.is_stopped = True
            self._arrive()

    def toggle_pause(self) -> None:
        if self.paused:
            self.paused = False
        else:
            self.pause()

    def begin(self, motion: str) -> None:
        if self.failure and motion != "reverse":
            raise UsageError("It cannot go on from here; step back, rewind or mend the source")
        if motion == "over" and self.view.is_stopped and self.view.caller:
            self.session.begin("out", self.view.caller)  # the line on show is the one to finish
        else:
            self.session.begin(motion)
        self.failure, self.paused, self._is_going_back = None, False, motion == "reverse"

    def step_back(self, move: Callable[[], Stop]) -> None:
        stop = move()
        self.jumped()
        self.stopped(stop)

    def _cursor(self) -> Span | Location:
        span, where = self.view.focus
        if span and not (where and self.window.code_panel.title == "Disassembly"):
            return span
        return where or self.session.machine.places.next_instruction()

    def toggle_breakpoint(self) -> None:
        self.session.toggle(self._cursor())

    def switch_breakpoint(self) -> None:
        if not (points := self.session.breakpoints_at(self._cursor())):
            raise UsageError("There is no breakpoint at the cursor; F9 sets one")
        on = not any(point.enabled for point in points)
        for point in points:
            self.session.enable(point, on)

    def run_to_cursor(self) -> None:
        self.session.stop_once_at(self._cursor())
        self.paused = False

    def toggle_checks(self) -> None:
        self.session.stop_on_findings = on = not self.session.stop_on_findings
        self.window.notify("A finding of check stops the game" if on else "Checks are off")

    def toggle_trails(self) -> None:
        self.view.shows_trails = not self.view.shows_trails

    def toggle_live(self) -> None:
        self.view.shows_live = not self.view.shows_live


def _cycles_text(cycles: int) -> str:
    return f"took {cycles:,} cycles" if cycles >= 0 else f"went back {-cycles:,} cycles"
