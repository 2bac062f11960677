"""Where the beam is: a TMS9918's, which never varies, and a V9938's, which its registers move."""

from functools import cache

from msxbench.hardware.device import NEVER, State
from msxbench.hardware.video.history import adjustment
from msxbench.hardware.video.state import Fields
from msxbench.msx.timing import FRAME_CYCLES, LINE_CYCLES, LINE_TICKS

TICKS = LINE_TICKS // LINE_CYCLES  # of the VDP's clock in a cycle of the CPU's

# Cycles into a line.
LINE_SETUP = 24  # the mode and the blanking bits are taken for the line
LEFT_BORDER = 34  # the display period, and the vertical blank, begin here

# Status register 2.
ODD_FIELD = 0x02
HORIZONTAL_RETRACE = 0x20
VERTICAL_RETRACE = 0x40

LINE_INTERRUPT = 0x10  # IE1 in R#0
# By register, the bits that decide when R#19's line is reached in a picture that has begun.
_MATCH_BITS = {0: LINE_INTERRUPT, 9: 0x80, 18: 0, 19: 0xFF, 23: 0xFF}
_FLAG_GONE = 1570  # ticks after the start of its line, FH drops if the interrupt is off


def top_line(hz: int, lines: int) -> int:
    """How many lines after the vertical sync the picture starts."""
    return (59 if hz == 50 else 32) + (212 - lines) // 2


@cache
def _retrace_by_cycle(start: int, length: int) -> bytes:
    """HR for each cycle of two lines, given the tick at which it rises and for how many."""
    ticks = range(-start, 2 * LINE_TICKS - start, TICKS)
    return bytes(HORIZONTAL_RETRACE if tick % LINE_TICKS < length else 0 for tick in ticks)


class Beam:
    """`top` is the cycle at which line 0 of this picture, or of the coming one, begins.

    `end` is the cycle at which that picture, and so the frame, ends.
    """

    def __init__(self, hz: int, at_vsync: bool) -> None:
        self.hz, self.lines = hz, 192
        height = self.lines * LINE_CYCLES + LEFT_BORDER
        self.top: int = FRAME_CYCLES[hz] - height
        if at_vsync:
            self.top = top_line(hz, self.lines) * LINE_CYCLES
        self.end = self.top + height
        self.last_top: int = self.top - FRAME_CYCLES[hz]
        self._setup = LINE_SETUP

    def line_at(self, cycle: int) -> int:
        if cycle >= self.end:
            cycle -= ((cycle - self.end) // FRAME_CYCLES[self.hz] + 1) * FRAME_CYCLES[self.hz]
        return (cycle - self.top - LEFT_BORDER) // LINE_CYCLES

    def next_setup(self, now: int) -> int:
        """The next cycle at which the mode is taken for a line."""
        return now + LINE_CYCLES - (now - self.top - self._setup) % LINE_CYCLES

    def next_frame(self) -> None:
        self.last_top = self.top
        self.top += FRAME_CYCLES[self.hz]
        self.end += FRAME_CYCLES[self.hz]

    def save(self) -> State:
        return {"hz": self.hz, "top": self.top, "last_top": self.last_top}

    def check(self, fields: Fields) -> None:
        fields.number("top", 0)
        fields.number("last_top", -(1 << 20))  # the frame before the first began before power-on

    def load(self, state: State) -> None:
        self.hz, self.top, self.last_top = state["hz"], state["top"], state["last_top"]
        self.end = self.top + self.lines * LINE_CYCLES + LEFT_BORDER


class MovableBeam(Beam):
    """50 or 60 Hz, 192 or 212 lines, the line interrupt and the retrace flags of a V9938.

    The rate and the top of the picture are settled at the vertical sync before it.
    """

    def __init__(self, registers: bytearray, hz: int, at_vsync: bool) -> None:
        super().__init__(hz, at_vsync)
        self._registers = registers
        self.text = False  # a text screen has wider borders
        self._vsync = self.top - top_line(self.hz, self.lines) * LINE_CYCLES
        self.origin = self._vsync % LINE_CYCLES  # the cycle of tick 0
        self.last_lines = self.lines
        self.last_drop = 0
        self._shift = 0  # pixels to the right; it follows R#18 from the start of the next line
        self._shift_event = NEVER
        self.line_flag = False
        self._line_event = NEVER
        # Lengthening a picture that has just ended raises the frame flag again where it now ends;
        # shortening one that is past line 192 means that the flag is never raised.
        self._second_flag = NEVER
        self._overscan = False
        self.missed_start = False  # the picture's start was moved to where the beam has been
        self._blink_start = 0
        # Programs poll S#2, so the chip keeps all of it but HR until this cycle.
        self.status2_until = 0
        self.retrace = b""  # HR for each cycle of two lines
        self.plan_retrace()

    def reach(self, event: int) -> bool:
        """Come to `first_event()`. The result is whether that raises the frame flag."""
        if event == self._line_event:
            self.line_flag = True
        if event == self._shift_event:
            self._shift_event, self._shift = NEVER, adjustment(self._registers[18])
            self.plan_retrace()
        if event == self._second_flag:
            self._second_flag = NEVER
            return True
        return event == self.end and not self._overscan

    def next_frame(self) -> None:
        self.last_top, self.last_lines = self.top, self.lines
        self.last_drop = (self.top - self._vsync) // LINE_CYCLES - top_line(self.hz, self.lines)
        self._vsync += FRAME_CYCLES[self.hz]
        self._plan_picture(min(self.end, self._vsync - 1))

    def leave(self, event: int) -> int:
        """Go on from an event, and give the cycle of the next."""
        if event == self._line_event or event < self._vsync:
            self._plan_line(event)
        return self.first_event()

    def _plan_picture(self, now: int) -> bool:
        """The result is whether this has moved the picture's start to where the beam has been."""
        registers, missed = self._registers, False
        lines = 212 if registers[9] & 0x80 else 192
        if now < self._vsync:
            self.hz = 50 if registers[9] & 0x02 else 60
        if now < self._vsync or (lines != self.lines and now < self.top + LEFT_BORDER):
            line = top_line(self.hz, lines) + adjustment(registers[18] >> 4)
            self.top = self._vsync + line * LINE_CYCLES
            missed = self.missed_start = self.top + LEFT_BORDER <= now
        end = self.top + lines * LINE_CYCLES + LEFT_BORDER
        self._overscan = end <= now
        if not self._overscan:
            self.lines, self.end = lines, end
        return missed

    def _plan_line(self, now: int) -> None:
        enabled = self._registers[0] & LINE_INTERRUPT
        self._line_event = self._next_match(now, self._right_border()) if enabled else NEVER

    def first_event(self) -> int:
        return min(self.end, self._line_event, self._second_flag, self._shift_event)

    def _right_border(self) -> int:
        """The tick of a line at which the picture ends."""
        return (1254 if self.text else 1282) + 4 * self._shift

    def _next_match(self, now: int, tick: int) -> int:
        """The next cycle, in this frame, at which the beam passes this tick of R#19's line."""
        registers = self._registers
        offset = (registers[19] - registers[23] & 255) * LINE_CYCLES + (tick + TICKS - 1) // TICKS
        if now < self.last_top + offset < self._vsync:
            return self.last_top + offset
        # The line counter runs on past the sync, until the top border.
        match = self.top + offset
        late = match - FRAME_CYCLES[self.hz]
        border = (15 + adjustment(registers[18] >> 4)) * LINE_CYCLES
        if now < late and 0 <= late - self._vsync < border:
            return late
        return match if now < match else NEVER

    def follow(self, index: int, change: int, now: int) -> bool:
        """These bits of a register have changed. The result is that of `_plan_picture`."""
        value, missed = self._registers[index], False
        if index == 9 and change & 0x80:
            end = self.last_top + 212 * LINE_CYCLES + LEFT_BORDER
            self._second_flag = end if value & 0x80 and now < end < self._vsync else NEVER
        if index == 9 or index == 18:
            missed = self._plan_picture(now)
        elif index == 0 and change & ~value & LINE_INTERRUPT:
            self.line_flag = False
        if index == 18 and change & 15:
            self._shift_event = self.next_setup(now)
        elif index <= 1:
            self.plan_retrace()
        if index in _MATCH_BITS and (now < self._vsync or change & _MATCH_BITS[index]):
            self._plan_line(now)
        self.status2_until = 0
        return missed

    def line_status(self, now: int) -> tuple[int, int]:
        """FH in S#1, and the cycle when it next changes by itself."""
        if self._registers[0] & LINE_INTERRUPT:
            return int(self.line_flag), self._line_event
        rise = self._next_match(now, self._right_border())
        fall = self._next_match(now, _FLAG_GONE + 4 * self._shift)
        return (1, fall) if fall < rise else (0, rise)

    def field(self, frame: int, now: int) -> int:
        """Fields are counted as frames are, but from the vertical sync."""
        return frame - 1 if now < self._vsync else frame

    def status(self, frame: int, now: int) -> tuple[int, int]:
        """VR and EO in S#2, and the cycle when they next change."""
        status = 0 if self.field(frame, now) & 1 else ODD_FIELD
        retrace_end = self.top + LEFT_BORDER - LINE_CYCLES
        if now >= retrace_end:
            return status, NEVER
        until = self._vsync if now < self._vsync else retrace_end
        return status | VERTICAL_RETRACE if self._second_flag == NEVER else status, until

    def plan_retrace(self) -> None:
        start = self._right_border() + self.origin * TICKS
        self.retrace = _retrace_by_cycle(start, 404 if self.text else 312)
        self._setup = LINE_SETUP + (4 * self._shift + TICKS - 1) // TICKS
        self.status2_until = 0

    def retrace_changes(self, now: int) -> int:
        cycle = now % LINE_CYCLES
        return now - cycle + self.retrace.index(self.retrace[cycle] ^ HORIZONTAL_RETRACE, cycle)

    def restart_blink(self, frame: int, now: int) -> None:
        self._blink_start = self.field(frame, now)

    def blinks(self, field: int) -> bool:
        on, off = divmod(self._registers[13], 16)
        return on > 0 and (field - self._blink_start) % ((on + off) * 10) < on * 10

    def save(self) -> State:
        return super().save() | {
            "vsync": self._vsync,
            "lines": self.lines,
            "last_lines": self.last_lines,
            "last_drop": self.last_drop,
            "shift": self._shift,
            "shift_event": self._shift_event,
            "line_flag": self.line_flag,
            "line_event": self._line_event,
            "second_flag": self._second_flag,
            "overscan": self._overscan,
            "missed_start": self.missed_start,
            "blink_start": self._blink_start,
        }

    def check(self, fields: Fields) -> None:
        super().check(fields)
        top = fields.number("top", 0)
        fields.number("vsync", top - 100 * LINE_CYCLES, top)
        fields.choice("lines", 192, 212)
        fields.choice("last_lines", 192, 212)
        fields.number("last_drop", -100, 100)
        fields.number("shift", -7, 8)
        for name in "shift_event", "line_event", "second_flag":
            fields.number(name, top - FRAME_CYCLES[50])
        fields.flags("line_flag", "overscan", "missed_start")
        fields.number("blink_start", -1)

    def load(self, state: State) -> None:
        self._vsync, self.origin = state["vsync"], state["vsync"] % LINE_CYCLES
        self.lines, self.last_lines = state["lines"], state["last_lines"]
        self.last_drop, self._blink_start = state["last_drop"], state["blink_start"]
        self._shift, self._shift_event = state["shift"], state["shift_event"]
        self.line_flag, self._line_event = state["line_flag"], state["line_event"]
        self._second_flag, self._overscan = state["second_flag"], state["overscan"]
        self.missed_start = state["missed_start"]
        super().load(state)
