"""What the TMS9918 and the V9938 share: their parts, the data port and status register 0.

Nothing is done line by line. Sprites are checked for all the lines that have passed when someone
could tell: at a status read, before a change to their tables, and at the end of the frame.
Accesses that come too fast for a real chip are carried out all the same.
"""

from collections.abc import Callable

from msxbench.hardware.device import Clock, Device, State
from msxbench.hardware.events import Event
from msxbench.hardware.video.beam import LEFT_BORDER, Beam
from msxbench.hardware.video.history import (
    PALETTE,
    PALETTE_MASKS,
    FrameLog,
    RecordedVram,
    VideoFrame,
)
from msxbench.hardware.video.layout import LAYOUT_REGISTERS, layout_of
from msxbench.hardware.video.sprites import (
    FRAME_FLAG,
    SPRITE_NUMBER,
    Sprite,
    SpriteScanner,
    SpriteStatus,
    list_sprites,
)
from msxbench.hardware.video.state import Fields
from msxbench.hardware.video.vram import VideoMemory
from msxbench.msx.ports import VDP_CONTROL, VDP_DATA

PRESENT = -1  # in the place of a cycle: ask the clock

# By register, the bits that matter to sprites, and those of them that are taken once a line.
_SPRITE_BITS = {0: 0x0E, 1: 0xDB, 5: 0xFF, 6: 0xFF, 8: 0x2A, 11: 0xFF, 23: 0xFF}
_TAKEN_AT_SETUP = {0: 0x0E, 1: 0x58, 8: 0x02}


class Vdp(Device):
    """A video chip. Reading its attributes and calling `peek_*` never changes what it will do."""

    v9938 = False  # or a later chip
    register_masks = b""

    def __init__(self, vram_size: int, registers: bytearray, beam: Beam, clock: Clock) -> None:
        self.vram = bytearray(vram_size)  # as the CPU would read it now
        self.registers = registers
        self.palette = bytearray(32)  # V9938: 0RRR0BBB and 00000GGG for each colour
        self.layout = layout_of(bytes(LAYOUT_REGISTERS), self.v9938)
        self.address = 0  # of the next access, R#14 included
        self.frame = 0
        self.irq = False
        self.next_event = beam.end
        self.unsupported: str | None = None  # a feature of a later chip that the program turned on
        self._clock = clock
        self._buffer = 0
        self._latch = 0
        self._latched = False

        self.beam = beam
        self._log = FrameLog()
        self._sprites = SpriteStatus(SpriteScanner(self.vram, self.layout), beam, self.v9938)
        self._memory = VideoMemory(self.vram, beam, self._sprites, self._log)

        # Each event comes just before what it tells of. An address is one that VRAM really has.
        self.on_latch: Event[[int]] = Event()  # the first of two bytes for the control port
        self.on_address: Event[[int, bool]] = Event()  # the address, and whether it is for writing
        self.on_register: Event[[int, int]] = Event()  # its number, and the byte as it was sent
        self.on_missing_register: Event[[int]] = Event()  # a number past 7, sent to a TMS9918
        self.on_palette: Event[[int, int]] = Event()  # the colour's number, and one of its bytes
        self.on_command: Event[[int]] = Event()  # the byte for R#46
        self.on_write: Event[[int, int]] = Event()  # the data port: the address and the byte
        self.on_read: Event[[int, int]] = Event()  # likewise

    # Looking

    @property
    def hz(self) -> int:
        return self.beam.hz

    @property
    def lines(self) -> int:
        return self.beam.lines

    @property
    def screen(self) -> int | None:
        """BASIC's number for the mode, or None in an undocumented one."""
        return self.layout.screen

    @property
    def display_enabled(self) -> bool:
        return self.layout.enabled

    @property
    def latch(self) -> int | None:
        """The first of the two bytes for the control port, while the second is awaited."""
        return self._latch if self._latched else None

    @property
    def command_running(self) -> bool:
        return False

    def line_at(self, cycle: int) -> int:
        """The screen line that the beam is on; negative from the end of a frame to the next."""
        return self.beam.line_at(cycle)

    def in_vertical_blank(self, cycle: int) -> bool:
        return self.beam.line_at(cycle) < 0

    def peek_status(self, register: int = 0) -> int:
        self.sync()
        return self._sprites.status

    def sprites(self) -> list[Sprite]:
        self.sync()
        return list_sprites(self.vram, self.layout, self._sprites.scanner.scroll, self.lines)

    def sync(self) -> None:
        """Bring `vram` and `registers` up to date with a running command."""
        self._check_sprites(self._now())

    def poke(self, address: int, data: bytes) -> None:
        """Write to VRAM from outside the machine."""
        if not 0 <= address <= len(self.vram) - len(data):
            raise ValueError(f"VRAM has addresses 0 to {len(self.vram) - 1:X}h")
        self.sync()
        self.vram[address : address + len(data)] = data
        self._log.recorded = None

    # Pictures

    @property
    def record_picture(self) -> bool:
        """Whether VRAM's changes are kept, so that a frame can be drawn just as it was shown."""
        return self._log.recording

    @record_picture.setter
    def record_picture(self, on: bool) -> None:
        if on != self._log.recording:
            self._log.recording = on
            self._follow_recording()

    def _follow_recording(self) -> None:
        pass

    @property
    def recorded(self) -> RecordedVram | None:
        return self._log.recorded

    @recorded.setter
    def recorded(self, vram: RecordedVram | None) -> None:
        self._log.recorded = vram

    def last_frame(self) -> VideoFrame:
        """The last finished frame. Unless it was recorded, it has today's VRAM."""
        present = self.present_frame()
        return self._log.last_frame(present, self.beam.last_top) if self.frame else present

    def present_frame(self) -> VideoFrame:
        """A frame made from the registers and VRAM as they are now."""
        self.sync()
        settings = bytes(self.registers.ljust(PALETTE, b"\0") + self.palette)
        return VideoFrame(self.v9938, self.lines, self.vram, settings)

    # Time

    def advance(self, now: int) -> None:
        while now >= self.next_event:
            self._finish_frame()
            self._sprites.status |= FRAME_FLAG
            self.next_event = self.beam.end
            self.irq = self._irq_level()

    def _finish_frame(self) -> None:
        self._sprites.check(self.beam.end)
        self._sprites.checked = 0
        self._log.finish_frame(self.vram)
        self.beam.next_frame()
        self.frame += 1

    def _now(self, now: int = PRESENT) -> int:
        """The time of an access, which may be just past an event that the board has not seen."""
        if now == PRESENT:
            now = self._clock.now()
        if now >= self.next_event:
            self.advance(now)
            self._clock.wake()
        return now

    def _check_sprites(self, now: int) -> None:
        self._sprites.check(now)

    # Status and control registers

    def read_status(self) -> int:
        # Any read abandons a half-written address, which is why an interrupt between the two
        # OUTs corrupts it.
        self._latched = False
        self._check_sprites(self._now())
        status = self._sprites.status
        self._sprites.status = status & SPRITE_NUMBER
        self._update_irq()
        return status

    def withdraw_frame_flag(self) -> None:
        """Keep from the program that a frame has ended, as if the CPU had been quick enough."""
        self._sprites.status &= ~FRAME_FLAG
        self._update_irq()

    def _irq_level(self) -> bool:
        return self._sprites.status >= FRAME_FLAG and self.registers[1] & 0x20 != 0

    def _update_irq(self) -> None:
        irq = self._irq_level()
        if irq != self.irq:
            self.irq = irq
            self._clock.wake()

    def steady_until(self, port: int, bits: int = 0xFF) -> int:
        """With `bits`, the promise is only for those bits of the value."""
        if port != VDP_CONTROL or self._latched:
            return 0
        self.sync()
        return self._sprites.steady_until()

    def _change_register(self, index: int, value: int, now: int) -> None:
        old = self.registers[index]
        if (old ^ value) & _SPRITE_BITS.get(index, 0):
            self._check_sprites(now)
            if (old ^ value) & _TAKEN_AT_SETUP.get(index, 0):
                now = self.beam.next_setup(now)
                # Blanking that comes before the picture's start also decides about its first line.
                if index != 1 or now > self.beam.top + LEFT_BORDER:
                    self._check_sprites(now)
        self.registers[index] = value
        if index <= 12 or index == 23:
            self._log.settings.append((now, index, old))
        if index == 23:
            self._sprites.scanner.scroll = value
        elif index < LAYOUT_REGISTERS and index != 7:
            self._lay_out()
            if index == 1:
                self._update_irq()

    def _lay_out(self) -> None:
        self.layout = layout_of(bytes(self.registers[0:LAYOUT_REGISTERS]), self.v9938)
        self._memory.lay_out(self.layout)

    def write_control(self, value: int) -> None:
        raise NotImplementedError

    # The data port

    def inputs(self) -> dict[int, Callable[[], int]]:
        return {VDP_DATA: self.read_data, VDP_CONTROL: self.read_status}

    def outputs(self) -> dict[int, Callable[[int], None]]:
        return {VDP_DATA: self.write_data, VDP_CONTROL: self.write_control}

    def write_data(self, value: int) -> None:
        self._buffer = value  # reads and writes share it
        self._latched = False
        if self.on_write.callbacks:
            self._tell_write(value)
        self._write_byte(self.address, value)

    def _write_byte(self, address: int, value: int) -> None:
        if self.vram[address] != value and self._memory.is_timed(address, address + 1):
            self._memory.write(address, value, self._now())
        self.vram[address] = value
        self.address = address + 1 if ~address & 0x3FFF else self._wrap(address)

    def _tell_write(self, value: int) -> None:
        for callback in self.on_write.callbacks:
            callback(self.address % self.layout.reach, value)

    def _tell_read(self) -> None:
        self.on_read.emit(self._fetched_from() % self.layout.reach, self._buffer)

    def _fetched_from(self) -> int:
        """The chip reads one byte ahead. Only the V9938's own modes leave a bank of 16 KB."""
        if self.layout.mode & 0x18:
            return self.address - 1
        return self.address & ~0x3FFF | self.address - 1 & 0x3FFF

    def read_data(self) -> int:
        if self.on_read.callbacks:
            self._tell_read()
        return self._read_ahead()

    def _read_ahead(self) -> int:
        value = self._buffer
        self._latched = False
        address = self.address
        self._buffer = self.vram[address]
        self.address = address + 1 if ~address & 0x3FFF else self._wrap(address)
        return value

    def _wrap(self, address: int) -> int:
        """The address after the last one of a 16 KB bank."""
        return 0

    def write_block(self, data: bytes, first: int, step: int) -> None:
        """The same as writes to the data port at cycles `first`, `first + step`..."""
        if not self.on_write.callbacks:
            self._write_block(data, first, step)
            return
        for at, value in enumerate(data):
            self._tell_write(value)
            self._write_block(data[at : at + 1], first + at * step, step)

    def _write_block(self, data: bytes, first: int, step: int) -> None:
        if not data:
            return
        address = self.address
        stop, end = address + len(data), (address | 0x3FFF) + 1
        if stop > end:  # the address wraps or carries there
            room = end - address
            Vdp._write_block(self, data[:room], first, step)
            Vdp._write_block(self, data[room:], first + room * step, step)
            return
        if self._memory.is_timed(address, stop):
            self._memory.write_block(address, data, self._now(first), step)
        else:
            self.vram[address:stop] = data
        self.address = stop if stop < end else self._wrap(stop - 1)
        self._buffer, self._latched = data[-1], False

    def read_block(self, count: int, first: int, step: int) -> bytes:
        """The same as reads of the data port at cycles `first`, `first + step`..."""
        if not self.on_read.callbacks:
            return self._read_block(count, first, step)
        data = bytearray()
        for at in range(count):
            self._tell_read()
            data += self._read_block(1, first + at * step, step)
        return bytes(data)

    def _read_block(self, count: int, first: int, step: int) -> bytes:
        data = bytearray([self._buffer])
        while len(data) <= count:
            address = self.address
            stop = min(address + count + 1 - len(data), (address | 0x3FFF) + 1)
            data += self.vram[address:stop]
            self.address = stop if stop & 0x3FFF else self._wrap(stop - 1)
            self._latched = False
        self._buffer = data.pop()
        return bytes(data)

    # State

    def save(self) -> State:
        self.sync()
        return {
            "vram": bytes(self.vram),
            "registers": bytes(self.registers),
            "address": self.address,
            "buffer": self._buffer,
            "latch": self._latch,
            "latched": self._latched,
            "status": self._sprites.status,
            "frame": self.frame,
            "checked": self._sprites.checked,
            "changes": [list(change) for change in self._log.settings],
            "last_changes": [list(change) for change in self._log.last_settings],
            **self.beam.save(),
        }

    def load(self, state: State) -> None:
        self._check(Fields(state))
        self.vram[:], self.registers[:] = state["vram"], state["registers"]
        self.address, self._buffer, self.frame = state["address"], state["buffer"], state["frame"]
        self._latch, self._latched = state["latch"], state["latched"]
        self._sprites.status, self._sprites.checked = state["status"], state["checked"]
        log = self._log
        log.settings = [tuple(change) for change in state["changes"]]
        log.last_settings = [tuple(change) for change in state["last_changes"]]
        log.vram, log.recorded = [], None
        self.beam.load(state)
        self.next_event = self.beam.end
        self.irq = self._irq_level()
        self._lay_out()

    def _check(self, fields: Fields) -> None:
        fields.masked("registers", self.register_masks)
        fields.data("vram", len(self.vram))
        fields.number("address", 0, len(self.vram) - 1)
        for name in "buffer", "latch", "status":
            fields.number(name, 0, 255)
        fields.flags("latched")
        fields.choice("hz", *((50, 60) if self.v9938 else (self.hz,)))
        fields.number("frame", 0)
        fields.number("checked", 0, 213)
        settings = self.register_masks.ljust(PALETTE, b"\0") + PALETTE_MASKS
        fields.changes("changes", settings)
        fields.changes("last_changes", settings)
        self.beam.check(fields)
