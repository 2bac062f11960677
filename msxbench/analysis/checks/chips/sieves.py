"""The quick tests that are made at each access to a chip. They call their check only for a suspect.

This module is compiled, as a game may use its ports a thousand times in a frame.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from msxbench.hardware.cpu.processor import Cpu
from msxbench.hardware.device import NEVER
from msxbench.hardware.io.ports import Reader, Writer
from msxbench.hardware.sound.psg import MIXER, Psg
from msxbench.hardware.video.chip import Vdp

SLOWEST_ACCESS = 29  # cycles
SLOWEST_WRITE = 27  # until a TMS9918 has stored a byte, and its address may change
V9938_TEXT, V9938_GRAPHICS = 20, 15
EI = 0xFB
STATUS_REGISTER = 15
LINE_INTERRUPT, FRAME_INTERRUPT = 0x10, 0x20  # in R#0 and R#1


class Sieve:
    """Stands in front of the handlers of a port; `wrap_writer` is for `Watches.wrap_writer`."""

    def __init__(self, suspect: Callable[..., Any]) -> None:
        self.suspect = suspect
        self.is_on = True

    def wrap_writer(self, writer: Writer) -> Writer:
        self.writer = writer
        return self.write

    def wrap_reader(self, reader: Reader) -> Reader:
        self.reader = reader
        return self.read

    def write(self, value: int) -> None:
        if self.is_on:
            self.suspect()
        self.writer(value)

    def read(self) -> int:
        if self.is_on:
            self.suspect()
        return self.reader()


class NumberSieve(Sieve):
    """For the PSG's address: a number past 15 is suspect, and so is the next one after it."""

    def write(self, value: int) -> None:
        if value > 15 or self.is_on:
            self.is_on = value > 15
            self.suspect(value)
        self.writer(value)


class MixerSieve(Sieve):
    def __init__(self, psg: Psg, suspect: Callable[[int], None]) -> None:
        super().__init__(suspect)
        self._psg = psg

    def write(self, value: int) -> None:
        if self._psg.selected == MIXER and value >> 6 != 0b10:
            self.suspect(value)
        self.writer(value)


class LatchSieve(Sieve):
    """For the VDP's control port. `here` takes the stack snapshot that is kept as `first`."""

    def __init__(
        self, cpu: Cpu, vdp: Vdp, here: Callable[[], Any], suspect: Callable[[], None]
    ) -> None:
        super().__init__(suspect)
        self._cpu, self._vdp, self._here = cpu, vdp, here
        self.first: Any = None  # at the first of the two writes, if interrupts were on
        self.was_safe = True  # whether a pair with interrupts off has come since the last suspect

    def write(self, value: int) -> None:
        cpu = self._cpu
        if self._vdp.latch is None:
            self.first = self._here() if cpu.interrupts_enabled else None
        elif self.first is not None:
            self.suspect()
        elif not cpu.interrupts_enabled:
            self.was_safe = True
        elif cpu.memory[cpu.pc - 3] != EI:  # `ei` takes effect only after the next instruction
            self.suspect()
        self.writer(value)


class TimingSieve(Sieve):
    """For the VDP's data port. Only the first access of a burst that is too fast is a suspect.

    `suspect(gap, least, in_bulk, count)` gives the finding that the others are counted in.
    """

    def __init__(
        self,
        cpu: Cpu,
        vdp: Vdp,
        suspect: Callable[[int, int, bool, int], Any],
        address_too_soon: Callable[[int], None],
    ) -> None:
        super().__init__(suspect)
        self._cpu, self._vdp, self._address_too_soon = cpu, vdp, address_too_soon
        self._last: int = -NEVER
        self._burst_end: int = -NEVER
        self._burst: Any = None
        self._has_written = False  # in the last access

    def forget(self) -> None:
        self._last = self._burst_end = -NEVER

    def write(self, value: int) -> None:
        self._access(True)
        self.writer(value)

    def read(self) -> int:
        self._access(False)
        return self.reader()

    def address_set(self, address: int, for_writing: bool) -> None:
        if not for_writing:
            self._access(False)  # the VDP reads the first byte ahead

    def address_begun(self, value: int) -> None:
        """The first of the two bytes changes a TMS9918's address at once."""
        time = self._cpu.now()
        is_soon = self._has_written and 0 <= time - self._last < SLOWEST_WRITE
        if is_soon and self._least_gap(time) == self._least_gap(self._last) == SLOWEST_ACCESS:
            self._address_too_soon(time - self._last)

    def block(self, first: int, step: int, count: int) -> None:
        """A shortcut is about to make `count` accesses. The CPU makes one more by itself."""
        self._judge(first - self._last, first, True, 1)
        self._last = first + step * (count - 1)
        # No frame ends inside a block, so if the last access is in time, all are.
        if step < SLOWEST_ACCESS and step < self._least_gap(self._last - step):
            if self._burst_end == first:
                self._burst_end = self._last - step
            self._judge(step, self._last, True, self._count_too_fast(first, step))

    def _count_too_fast(self, first: int, step: int) -> int:
        times = range(first, self._last, step)
        return len(times) - bisect_left(times, True, key=lambda time: step < self._least_gap(time))

    def _access(self, is_write: bool) -> None:
        time = self._cpu.now()
        self._judge(time - self._last, time, False, 1)
        self._last, self._has_written = time, is_write

    def _least_gap(self, time: int) -> int:
        vdp = self._vdp
        layout = vdp.layout
        if layout.text:
            return V9938_TEXT  # a TMS9918 needs only 12, but an MSX2 runs MSX1 programs too
        is_drawing = not vdp.in_vertical_blank(time) and layout.enabled
        if not vdp.v9938:
            return SLOWEST_ACCESS if is_drawing else 0
        # Without sprites, a bitmap's access windows are close enough for any instruction.
        if layout.bitmap and not (is_drawing and layout.sprites_enabled):
            return 0
        return V9938_GRAPHICS

    def _judge(self, gap: int, time: int, in_bulk: bool, count: int) -> None:
        if not 0 <= gap < SLOWEST_ACCESS:
            return
        # The VDP is still busy only if it was drawing at both accesses.
        least = self._least_gap(time)
        if gap >= least or gap >= self._least_gap(time - gap):
            return
        if self._burst_end != time - gap:
            self._burst = self.suspect(gap, least, in_bulk, count)
        elif self._burst is not None:
            self._burst.count += count
        self._burst_end = time


class SpriteSieve:
    """For `Vdp.on_address`: the start of an upload to the sprite attribute table is suspect."""

    def __init__(self, vdp: Vdp, suspect: Callable[[int], None]) -> None:
        self._vdp, self._suspect = vdp, suspect

    def address_set(self, address: int, for_writing: bool) -> None:
        if for_writing and 0 <= address - self._vdp.layout.sprite_attribute_table < 128:
            self._suspect(address)


class RegisterSieve(Sieve):
    """For the VDP's control port: a write to R#0, R#1 or R#15 that bears on its interrupt.

    To hear of all writes by `Vdp.on_register` would take a V9938's shortcuts away.
    """

    def __init__(self, vdp: Vdp, suspect: Callable[[int], None]) -> None:
        super().__init__(suspect)
        self._vdp = vdp

    def write(self, value: int) -> None:
        if value >= 0x80:
            latch = self._vdp.latch
            if latch is not None:
                self._test(value & 0x7F if self._vdp.v9938 else value & 7, latch)
        self.writer(value)

    def _test(self, number: int, value: int) -> None:
        if number == STATUS_REGISTER and value != 0:
            self.suspect(number)
        elif number <= 1:
            bit = FRAME_INTERRUPT if number else LINE_INTERRUPT
            if (value ^ self._vdp.registers[number]) & bit:
                self.suspect(number)


class IndirectSieve(RegisterSieve):
    """The same for port 9Bh of a V9938."""

    def write(self, value: int) -> None:
        self._test(self._vdp.registers[17] & 0x3F, value)
        self.writer(value)
