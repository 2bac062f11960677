"""The V9938 and V9958, with 128 KB of VRAM: their ports, and how their parts work together.

Not emulated: the mouse and light pen, external video, the colour bus and expansion RAM.
"""

from collections.abc import Callable

from msxbench.hardware.device import Clock, State
from msxbench.hardware.video.beam import HORIZONTAL_RETRACE, TICKS, MovableBeam
from msxbench.hardware.video.chip import PRESENT, Vdp
from msxbench.hardware.video.command_unit import COMMAND_BITS, CommandUnit
from msxbench.hardware.video.commands import ARG, CLR, CMD, MXC, SRCH, SX
from msxbench.hardware.video.engine import COMMAND_EXECUTING
from msxbench.hardware.video.history import PALETTE, PALETTE_MASKS, VideoFrame, adjustment
from msxbench.hardware.video.sprites import FRAME_FLAG, MOST_LINES
from msxbench.hardware.video.state import Fields
from msxbench.msx.ports import VDP_CONTROL, VDP_INDIRECT, VDP_PALETTE
from msxbench.msx.timing import LINE_CYCLES

_POWER_ON_PALETTE = bytes.fromhex(
    "0000 0000 1106 3307 1701 2703 5101 2706 7101 7303 6106 6406 1104 6502 5505 7707"
)
# By register, the bits that only a V9958 has, and what they are for.
_V9958_ONLY = {
    25: (0x18, "the V9958's YJK colours (screens 10 to 12)"),
    26: (0x3F, "the V9958's horizontal scroll"),
    27: (0x07, "the V9958's horizontal scroll"),
}


class V9938(Vdp):
    v9938 = True
    identification = 0  # in S#1
    register_masks = bytes.fromhex(
        "7e7f7fff3fff3fff fbbf0703ffff070f 0fbfffff3f3f3fff 0000000000000000"
        "ff01ff03ff01ff03 ff03ff03ffffff00 0000000000000000 0000000000000000"
    )

    def __init__(self, hz: int, clock: Clock, at_vsync: bool) -> None:
        registers = bytearray(64)
        registers[21:23] = b"\x3b\x05"
        if hz == 50 and not at_vsync:  # it starts at 60 Hz, unless the BIOS's start is skipped
            registers[9] = 0x02
        self._beam = MovableBeam(registers, 60 if at_vsync else hz, at_vsync)
        super().__init__(0x20000, registers, self._beam, clock)
        self._commands = CommandUnit(registers, self._beam, self._memory, self._sprites, self._log)
        self._engine = self._commands.engine
        self._masks: bytes = self.register_masks  # a compiled class is slow to find its own
        self.palette[:] = _POWER_ON_PALETTE
        self._palette_latched = False
        self._status2 = 0  # without HR; good until the beam's `status2_until`

    def outputs(self) -> dict[int, Callable[[int], None]]:
        own = {VDP_PALETTE: self.write_palette, VDP_INDIRECT: self.write_indirect}
        return super().outputs() | own

    # Time

    def advance(self, now: int) -> None:
        beam = self._beam
        while now >= (event := self.next_event):
            raises_flag = beam.reach(event)
            if event == beam.end:
                if self._engine.command is not None:
                    self._commands.finish_frame()
                self._finish_frame()
            if raises_flag:
                self._sprites.status |= FRAME_FLAG
            self.next_event = beam.leave(event)
        self.irq = self._irq_level()

    def _irq_level(self) -> bool:
        return self._beam.line_flag or Vdp._irq_level(self)

    def _check_sprites(self, now: int) -> None:
        self._commands.check_sprites(now)

    def sync(self) -> None:
        now = self._now()
        self._commands.check_sprites(now)
        self._commands.draw(now)

    # Registers and palette

    def write_control(self, value: int) -> None:
        if not self._latched:
            for tell_latch in self.on_latch.callbacks:
                tell_latch(value)
            self._latched = True
            self._latch = value
            return
        self._latched = False
        if value < 0x80:
            address = self.address & 0x1C000 | (value & 0x3F) << 8 | self._latch
            for tell_address in self.on_address.callbacks:
                tell_address(address, value >= 0x40)
            self.address = address
            if value < 0x40:
                self._read_ahead()
        elif value < 0xC0:
            self.write_register(value & 0x3F, self._latch)

    def only_selects(self, port: int, value: int) -> bool:
        return port == VDP_CONTROL and (value == 0x8F or not self._latched)

    def write_palette(self, value: int) -> None:
        for callback in self.on_palette.callbacks:
            callback(self.registers[16], value)
        self._palette_latched = not self._palette_latched
        if self._palette_latched:
            self._latch = value  # the control port's latch, so an interrupt can spoil it
            return
        at = 2 * self.registers[16]
        self.registers[16] = self.registers[16] + 1 & 15
        palette, red_blue, green = self.palette, self._latch & 0x77, value & 7
        if palette[at] != red_blue or palette[at + 1] != green:
            now = self._now()
            self._log.settings += [(now, PALETTE + i, palette[i]) for i in (at, at + 1)]
            palette[at], palette[at + 1] = red_blue, green

    def write_indirect(self, value: int, now: int = PRESENT) -> None:
        self._latch = value
        registers = self.registers
        pointer = registers[17]
        self.write_register(pointer & 0x3F, value, now)
        if pointer < 0x80:
            registers[17] = pointer + 1 & 0x3F

    def write_indirect_block(self, data: bytes, first: int, step: int) -> None:
        """The same as writes to port 9Bh at cycles `first`, `first + step`..."""
        engine, commands = self._engine, self._commands
        if engine.progress is not None and first < self.next_event:
            commands.run(first)
        is_stream = self.registers[17] == 0x80 | CLR and len(data) > 0 and engine.wanted() > 0
        if is_stream and not commands.hits_sprites and not self.on_register.callbacks:
            engine.draw()
            engine.hand_over(bytearray(data), commands.tick(first), step * TICKS)
            commands.review()
            self._latch = data[-1]
        else:
            for at in range(len(data)):
                self.write_indirect(data[at], first + at * step)

    def write_register(self, index: int, value: int, now: int = PRESENT) -> None:
        for tell_register in self.on_register.callbacks:
            tell_register(index, value)
        registers, masked = self.registers, value & self._masks[index]
        if index >= SX:
            if index < CLR and self._engine.command is None:
                registers[index] = masked
            elif index == CLR and self._commands.room:
                self._commands.room -= 1
                registers[CLR] = value
                self._engine.backlog.append(value)
            elif index <= CMD:
                self._write_command_register(index, masked, now)
        elif 14 <= index <= 17:
            if index == 14:
                self.address = masked << 14 | self.address & 0x3FFF
            elif index == 16 and masked != registers[16]:
                self._palette_latched = False
            registers[index] = masked
        elif index > 23 and not self._masks[index]:
            bits, feature = _V9958_ONLY.get(index, (0, None))
            if value & bits:
                self.unsupported = feature
        elif masked != registers[index] or index == 13:
            now = self._now(now)
            if index == 13:
                self._beam.restart_blink(self.frame, now)
            self._change_register(index, masked, now)

    def _write_command_register(self, index: int, value: int, now: int) -> None:
        if index == CMD and self.on_command.callbacks:
            self.on_command.emit(value)
        if index == CMD or self._engine.command is not None:
            self._commands.write(index, value, self._now(now))
        else:
            self._commands.write_idle(index, value)

    def _change_register(self, index: int, value: int, now: int) -> None:
        beam, before, change = self._beam, self.layout, self.registers[index] ^ value
        affects_commands = change & COMMAND_BITS.get(index, 0)
        if affects_commands:
            self._commands.draw(now)
        Vdp._change_register(self, index, value, now)
        if index > 23:
            self._log.settings.append((now, index, value ^ change))
        elif index in (0, 1, 9, 18, 19, 23):
            beam.text = self.layout.text
            if beam.follow(index, change, now):
                self._sprites.check(beam.top)
                self._sprites.checked = MOST_LINES  # it has missed its start, so has no sprites
            if index == 0:
                self._update_irq()
            elif index == 18 and change & 15:
                self._log.settings.append((beam.next_setup(now), index, value ^ change))
            planned, self.next_event = self.next_event, beam.first_event()
            if self.next_event < planned:
                self._clock.wake()
        if affects_commands:
            self._commands.follow(index, change, before, now)

    # VRAM

    def poke(self, address: int, data: bytes) -> None:
        super().poke(address, data)
        self._engine.reconsider()
        self._commands.review()

    def _follow_recording(self) -> None:
        self._commands.follow_recording()

    def _wrap(self, address: int) -> int:
        """Only the V9938's own modes carry into R#14."""
        carry = 1 if self.layout.mode & 0x18 else 0
        bank = self.registers[14] = (address >> 14) + carry & 7
        return bank << 14

    def _tell_write(self, value: int) -> None:
        if not self.registers[ARG] & MXC:
            super()._tell_write(value)

    def _write_byte(self, address: int, value: int) -> None:
        if self._memory.awkward:
            if not self._commands.is_apart(address, 1):
                self._access(value, self._now())
                return
            self._commands.take_windows(1, self._now(), 1)
        Vdp._write_byte(self, address, value)

    def _read_ahead(self) -> int:
        if self._memory.awkward:
            return self._read_block(1, self._now(), 1)[0]
        return Vdp._read_ahead(self)

    def _write_block(self, data: bytes, first: int, step: int) -> None:
        if self._memory.awkward:
            if not self._commands.is_apart(self.address, len(data)):
                for at, value in enumerate(data):
                    self._access(value, self._now(first + at * step))
                return
            self._commands.take_windows(len(data), self._now(first), step)
        Vdp._write_block(self, data, first, step)

    def _read_block(self, count: int, first: int, step: int) -> bytes:
        if self._memory.awkward:
            if not self._commands.is_apart(self.address, count):
                moments = range(first, first + count * step, step)
                return bytes([self._access(None, self._now(now)) for now in moments])
            self._commands.take_windows(count, self._now(first), step)
        return Vdp._read_block(self, count, first, step)

    def _access(self, value: int | None, now: int) -> int:
        """One write, or read if `value` is None, with nothing taken for granted."""
        self._commands.draw(now)
        address, before = self.address, self._buffer
        reached = address % self.layout.reach
        if self.registers[ARG] & MXC:  # expansion RAM, which is not there
            self._buffer = 0xFF if value is None else value
        elif value is None:
            self._buffer = self.vram[reached]
        else:
            self.address = reached
            Vdp._write_block(self, bytes([value]), now, 1)
            if self.registers[CMD] >> 4 == SRCH:
                self._engine.reconsider()
        self._commands.take_windows(1, now, 1)
        self._latched = False
        self.address = address + 1 if ~address & 0x3FFF else self._wrap(address)
        return before

    # Pictures

    def last_frame(self) -> VideoFrame:
        frame = super().last_frame()
        if not self.frame:
            return frame
        blink, odd = self._beam.blinks(self.frame - 1), self.frame % 2 == 1
        return frame._replace(
            lines=self._beam.last_lines, drop=self._beam.last_drop, blink=blink, odd_field=odd
        )

    def present_frame(self) -> VideoFrame:
        lines = 212 if self.registers[9] & 0x80 else 192
        drop = adjustment(self.registers[18] >> 4)
        blink = self._beam.blinks(self.frame)
        return (
            super()
            .present_frame()
            ._replace(lines=lines, drop=drop, blink=blink, v9958=self.identification != 0)
        )

    # Status

    def read_status(self) -> int:
        register = self.registers[15]
        if register == 0:
            return Vdp.read_status(self)
        self._latched = False
        now = self._now()
        value = self._status_at(register, now)
        if register == 1 and self._beam.line_flag:
            self._beam.line_flag = False
            self._update_irq()
        elif register == 5:
            self._sprites.collision = (0, 0)
        elif register == 7:
            self._write_command_register(CLR, value, now)
        return value

    def peek_status(self, register: int = 0) -> int:
        return self._status_at(register, self._now()) if register else super().peek_status()

    def _status_at(self, register: int, now: int) -> int:
        if register == 2:
            if now >= self._beam.status2_until:
                self._renew_status2(now)
            return self._status2 | self._beam.retrace[now % LINE_CYCLES]
        if register == 1:
            return self._beam.line_status(now)[0] | self.identification
        if register > 9:
            return 0xFF
        self._check_sprites(now)
        self._commands.draw(now)
        (x, y), border = self._sprites.collision, self._engine.counters.source_x
        values = x, x >> 8 | 0xFE, y, y >> 8 | 0xFC, self.registers[CLR], border, border >> 8 | 0xFE
        return values[register - 3] & 0xFF

    def _renew_status2(self, now: int) -> None:
        engine, beam = self._engine, self._beam
        if self._commands.tick(now) > engine.busy_until():
            self._commands.run(now)
        flags, until = beam.status(self.frame, now)
        self._status2 = 0x0C | flags | engine.status()
        last_busy = engine.busy_until() // TICKS + beam.origin
        beam.status2_until = min(min(until, self.next_event), last_busy + 1)

    def steady_until(self, port: int, bits: int = 0xFF) -> int:
        register = self.registers[15]
        if port != VDP_CONTROL or self._latched or register > 2:
            return 0
        now = self._now()
        if register == 0:
            if self._commands.hits_sprites:
                return 0
            return min(Vdp.steady_until(self, port), self.next_event)
        if register == 1:
            if self._beam.line_flag:
                return 0
            return min(self._beam.line_status(now)[1], self.next_event)
        self._status_at(2, now)
        if bits & HORIZONTAL_RETRACE:
            return min(self._beam.status2_until, self._beam.retrace_changes(now))
        return self._beam.status2_until

    @property
    def command_running(self) -> bool:
        return bool(self.peek_status(2) & COMMAND_EXECUTING)

    # State

    def save(self) -> State:
        return super().save() | {
            "palette": bytes(self.palette),
            "palette_latched": self._palette_latched,
            "collision_x": self._sprites.collision[0],
            "collision_y": self._sprites.collision[1],
            "unsupported": self.unsupported or "",
            **self._commands.save(),
        }

    def load(self, state: State) -> None:
        super().load(state)
        self.palette[:], self._palette_latched = state["palette"], state["palette_latched"]
        self.unsupported = state["unsupported"] or None
        self._sprites.collision = state["collision_x"], state["collision_y"]
        self._sprites.scanner.scroll = self.registers[23]
        self._beam.text = self.layout.text
        self._beam.plan_retrace()
        self.next_event = self._beam.first_event()
        self._commands.load(state)

    def _check(self, fields: Fields) -> None:
        super()._check(fields)
        registers = fields.data("registers", len(self.registers))
        fields.number("address", registers[14] << 14, registers[14] << 14 | 0x3FFF)
        fields.masked("palette", PALETTE_MASKS)
        fields.flags("palette_latched")
        fields.number("collision_x", 0, 511)
        fields.number("collision_y", 0, 511)
        fields.choice("unsupported", "", *(feature for _, feature in _V9958_ONLY.values()))
        self._commands.check(fields, registers)


class V9958(V9938):
    """The MSX2+'s chip: a V9938 with R#25 to R#27. Its wait line is not emulated."""

    identification = 0x04
    register_masks = V9938.register_masks[:25] + b"\x7f\x3f\x07" + V9938.register_masks[28:]
