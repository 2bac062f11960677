"""The V9938's command engine: runs one command, in step with the beam and the CPU.

It works lazily. Its accesses are timed when someone asks whether it has finished, and VRAM is
changed, many rows at once, only when it has or when someone could see the difference.
"""

from collections.abc import Callable

from msxbench.hardware.device import NEVER, State
from msxbench.hardware.video import commands
from msxbench.hardware.video.access_windows import (
    AccessWindows,
    CommandPace,
    CommandProgress,
)
from msxbench.hardware.video.canvas import Canvas
from msxbench.hardware.video.commands import CLR, CMD, GAPS, KINDS, BlockCommand, Command, Counters
from msxbench.hardware.video.state import Fields
from msxbench.msx.timing import LINE_TICKS

# Status register 2.
COMMAND_EXECUTING = 0x01
BORDER_DETECTED = 0x10
TRANSFER_READY = 0x80

# Told of the bytes that are about to change: the tick of the first, the ticks between them, and
# their addresses.
ChangeRecorder = Callable[[float, float, int, int], None]

_PACES: list[CommandPace | None] = [None] * 48  # by windows and command; they take a while to make


class Engine:
    def __init__(self, registers: bytearray, windows: AccessWindows) -> None:
        self.command: Command | None = None
        self.progress: CommandProgress | None = None  # None too if a command waits for the CPU
        self.counters = Counters()
        self.backlog = bytearray()  # from the CPU for LMMC or HMMC, and not drawn yet
        self.recorder: ChangeRecorder | None = None
        self._registers = registers
        self._windows = windows
        self._paces: list[CommandPace | None] = _PACES
        self._canvas: Canvas | None = None
        self._ready = False
        self._handed_over = False  # the CPU has written R#44 or read S#7 since it was last used
        # Where it will be when it ends or the windows change, unless it is disturbed.
        self._forecast = CommandProgress(0, 0, 0, 0)
        self._has_forecast = False
        self._steps = 1  # accesses for each unit
        self._drawn = 0  # units of the command
        self._drawn_at = 0.0  # the tick that VRAM is up to date with
        self._unit_ticks = 0.0

    def status(self) -> int:
        ready = TRANSFER_READY if self._ready else 0
        found = BORDER_DETECTED if self.counters.found else 0
        return ready | found | (0 if self.command is None else COMMAND_EXECUTING)

    def use(self, canvas: Canvas | None) -> None:
        """Take on a new display mode. Outside screens 5 to 8 there are no commands."""
        self._canvas = canvas
        if canvas is None:
            self._stop()
        self.reconsider()

    def start(self, tick: int) -> None:
        code = self._registers[CMD] >> 4
        if self._canvas is None or code not in KINDS:
            self._stop()
            return
        tick = self._windows.first_from(tick)
        self._begin(True, tick, 0)
        if self.progress is None:
            self._ready = True
            if self._handed_over or code == commands.LMCM:
                self.hand_over(bytearray([self._registers[CLR]]), tick, 0)

    def reconsider(self) -> None:
        """Go on with changed registers. VRAM must be up to date."""
        if self.command is not None:
            tick, step = self._next_access()
            self._begin(False, tick, step)

    def _next_access(self) -> tuple[int, int]:
        if self.progress is None:
            return 0, 0
        return self.progress.tick, self.progress.access % self._steps

    def _begin(self, new: bool, tick: int, step: int) -> None:
        assert self._canvas is not None
        code = self._registers[CMD] >> 4
        self.command = KINDS[code](self._canvas, self._registers, self.counters, new)
        self.progress = None
        if code in GAPS:
            self.progress, self._steps = CommandProgress(tick, 0, step, step), len(GAPS[code][0])
        self._has_forecast, self._drawn, self._drawn_at = False, 0, tick

    def _stop(self) -> None:
        self.command = self.progress = None
        self._registers[CMD] = 0

    def _pace(self, command: Command, tick: int) -> CommandPace:
        windows = self._windows.at(tick)
        pace = self._paces[16 * windows + command.code]
        if pace is None:
            pace = CommandPace(windows, *GAPS[command.code])
            self._paces[16 * windows + command.code] = pace
        return pace

    def busy_until(self) -> int:
        """A tick up to which, unless it is disturbed, the command is sure not to finish."""
        now, command, forecast = self.progress, self.command, self._forecast
        if now is None or command is None:
            return NEVER
        if not self._has_forecast:
            forecast.copy_from(now)
            end = self._windows.end_of(now.tick)
            self._pace(command, now.tick).advance(forecast, command.rows, end)
            self._has_forecast = True
        return forecast.tick

    def wanted(self) -> int:
        """How many bytes LMMC or HMMC has yet to draw."""
        command = self.command
        return command.units_left() if isinstance(command, BlockCommand) and command.receives else 0

    def replan(self) -> None:
        """The windows to come have changed."""
        self._has_forecast = False

    def run(self, limit: int) -> None:
        """Make the accesses before the tick `limit`."""
        progress, command = self.progress, self.command
        while progress is not None and command is not None and progress.tick < limit:
            end = self._windows.end_of(progress.tick)
            if self._has_forecast and self._forecast.tick < limit:
                progress.copy_from(self._forecast)
            else:
                self._pace(command, progress.tick).advance(progress, command.rows, min(end, limit))
            self._has_forecast = False
            if progress.tick >= end or progress.row == len(command.rows):
                self.draw()
            progress = self.progress

    def give_way(self, tick: int) -> None:
        """The CPU accesses VRAM, which takes a window from the command."""
        self.run(tick)
        if self.progress is not None and self.command is not None:
            self._pace(self.command, tick).give_way(self.progress, tick)
            self._has_forecast = False

    def draw(self) -> None:
        """Bring VRAM and the registers up to date with the accesses made."""
        progress, command = self.progress, self.command
        if self.backlog:
            data, self.backlog = self.backlog, bytearray()
            self.hand_over(data, 0, 0)
        if progress is None or command is None:
            return
        if units := progress.done // self._steps - self._drawn:
            self._unit_ticks = (progress.tick - self._drawn_at) / units
            command.canvas.observer = self._record if self.recorder else None
            command.do(units)
            self._drawn += units
            self._drawn_at = progress.tick
        if progress.row == len(command.rows):
            self._stop()

    def hand_over_idle(self, value: int) -> None:
        """No command runs, so the byte waits for the next one."""
        self._registers[CLR], self._handed_over, self._ready = value, True, False

    def hand_over(self, data: bytearray, tick: int, step: int) -> None:
        """The CPU writes these bytes to R#44, `step` ticks apart, or reads one from S#7."""
        command = self.command
        if command is None:
            self.hand_over_idle(data[-1])
            return
        self._registers[CLR], self._handed_over = data[-1], True
        if self.progress is not None:
            self.reconsider()
        else:
            assert isinstance(command, BlockCommand)
            if command.code == commands.LMCM:
                command.send()
                used = 1
            else:
                self._drawn_at, self._unit_ticks = tick - step, step
                command.canvas.observer = self._record if self.recorder else None
                used = command.receive(data)
            self._handed_over = False
            if not command.lines_left:
                self._stop()
            if used < len(data):
                self.hand_over(data[used:], tick + used * step, step)

    def _record(self, start: int, stop: int) -> None:
        """For the picture alone, the units drawn together are taken to be evenly spaced."""
        command = self.command
        assert command is not None and self.recorder is not None
        several = command.code in (commands.LMMV, commands.LMMM, commands.LMMC)
        step = self._unit_ticks * (command.canvas.per_byte if several else 1)
        first = self._drawn_at + self._unit_ticks  # a unit's last access is the write
        if command.tx < 0:
            first += step * (stop - start - 1)
        self.recorder(first, step * command.tx, start, stop)
        self._drawn_at += step * (stop - start)

    def save(self) -> State:
        """VRAM must be up to date."""
        tick, step = self._next_access()
        counters = self.counters
        return {
            "tick": tick,
            "step": step,
            "source_x": counters.source_x,
            "x": counters.x,
            "count": counters.count,
            "found": counters.found,
            "ready": self._ready,
            "handed_over": self._handed_over,
        }

    def check(self, fields: Fields, code: int) -> None:
        """Of a state with this command in R#46."""
        fields.require("registers", code == 0 or code in KINDS)
        fields.number("tick", -LINE_TICKS)  # tick 0 is in the first line
        fields.number("step", 0, len(GAPS[code][0]) - 1 if code in GAPS else 0)
        for name in "source_x", "x", "count":
            fields.number(name, 0, 1023)
        fields.flags("found", "ready", "handed_over")

    def load(self, state: State, canvas: Canvas | None) -> None:
        """The registers must have been loaded."""
        self.counters = Counters(state["source_x"], state["x"], state["count"], state["found"])
        self._ready, self._handed_over = state["ready"], state["handed_over"]
        self._canvas, self.command, self.progress = canvas, None, None
        self.backlog.clear()
        if self._registers[CMD] >> 4 and canvas is not None:
            self._begin(False, state["tick"], state["step"])
