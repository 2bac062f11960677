"""The V9938's command engine in its place: it shares VRAM with the data port and the sprites.

The engine lags behind. Whatever could tell has it catch up first: an access to the lines that it
works on, a check of sprite tables that it draws on, a change of mode, the end of a frame.
"""

from msxbench.hardware.device import State
from msxbench.hardware.video.access_windows import (
    DISPLAY_OFF,
    SPRITES_OFF,
    SPRITES_ON,
    AccessWindows,
)
from msxbench.hardware.video.beam import TICKS, MovableBeam
from msxbench.hardware.video.canvas import SHAPES, Canvas
from msxbench.hardware.video.commands import ARG, CLR, CMD, HMMC, LMMC, MXC
from msxbench.hardware.video.engine import Engine
from msxbench.hardware.video.history import FrameLog
from msxbench.hardware.video.layout import GRAPHIC7, SPRITE_PATTERNS, ScreenLayout
from msxbench.hardware.video.sprites import SpriteStatus
from msxbench.hardware.video.state import Fields
from msxbench.hardware.video.vram import VideoMemory, from_planar, to_planar, v9938_chip_size
from msxbench.msx.timing import LINE_CYCLES

_FULL_SIZE = 0x08  # VR in R#8
# By register, the bits that matter to a command or to where the bytes of VRAM appear.
COMMAND_BITS = {0: 0x0E, 1: 0x58, 5: 0xFF, 6: 0xFF, 8: 0x0A, 9: 0x82, 11: 0xFF, 18: 0xF0, 25: 0x40}


class CommandUnit:
    def __init__(
        self,
        registers: bytearray,
        beam: MovableBeam,
        memory: VideoMemory,
        sprites: SpriteStatus,
        log: FrameLog,
    ) -> None:
        self._registers, self._beam, self._memory = registers, beam, memory
        self._sprites, self._log = sprites, log
        self._windows = AccessWindows(beam)
        self.engine = Engine(registers, self._windows)
        self.hits_sprites = False  # the command draws on the sprite tables
        self.room = 0  # how many bytes for R#44 can simply join the engine's backlog
        self._misses_vram = False  # the data port's address may not be the byte that it reaches
        self.review()

    def tick(self, cycle: int) -> int:
        return (cycle - self._beam.origin) * TICKS

    def write_idle(self, index: int, value: int) -> None:
        """To R#44 or R#45, while no command runs."""
        if index == CLR:
            self.engine.hand_over_idle(value)
            self._beam.status2_until = 0
        else:
            change, self._registers[ARG] = self._registers[ARG] ^ value, value
            if change & MXC:
                self.review()

    def write(self, index: int, value: int, now: int) -> None:
        """To R#46, or to any of the engine's registers while a command runs."""
        engine, tick = self.engine, self.tick(now)
        self.draw(now)
        if index == CMD and value >> 4 in (LMMC, HMMC):  # they draw a first unit at once
            self.check_sprites(now)
        self._registers[index] = value
        if index == CLR:
            engine.hand_over(bytearray([value]), tick, 0)
        elif index == CMD:
            engine.start(tick)
        else:
            engine.reconsider()
        self.review()

    def review(self) -> None:
        """Work out again who has to wait for the engine."""
        engine, layout = self.engine, self._memory.layout
        command = engine.command
        self.hits_sprites, self.room = False, 0
        if command is not None:
            if layout.sprites_enabled:
                data, patterns = layout.sprite_data_start, layout.sprite_pattern_table
                self.hits_sprites = command.writes(data, layout.sprite_data_stop)
                self.hits_sprites |= command.writes(patterns, patterns + SPRITE_PATTERNS)
            if engine.progress is None and not (self.hits_sprites or self._log.recording):
                self.room = max(0, engine.wanted() - len(engine.backlog) - 1)
        self._misses_vram = layout.reach < 0x20000 or self._registers[ARG] & MXC != 0
        self._memory.awkward = command is not None or self._misses_vram
        self._beam.status2_until = 0

    def follow_recording(self) -> None:
        self.engine.recorder = self._record_command if self._log.recording else None
        self.review()

    def _record_command(self, tick: float, step: float, start: int, stop: int) -> None:
        first, step = tick / TICKS + self._beam.origin, step / TICKS
        if max(first, first + step * (stop - start)) >= self._beam.top:
            self._log.vram.append((first, step, start, self._memory.data[start:stop]))

    def run(self, now: int) -> None:
        if self.hits_sprites:
            self.check_sprites(now)
        self.engine.run((now - self._beam.origin) * TICKS)
        if self.engine.command is None:
            self.review()

    def draw(self, now: int) -> None:
        if self.engine.command is not None:
            self.run(now)
            self.engine.draw()

    def check_sprites(self, now: int) -> None:
        if not self.hits_sprites:
            self._sprites.check(now)
            return
        first = self._beam.top + self._sprites.checked * LINE_CYCLES
        for cycle in range(first, min(now, self._beam.end) + 1, LINE_CYCLES):
            self.engine.run(self.tick(cycle))
            self.engine.draw()
            self._sprites.check(cycle)

    def finish_frame(self) -> None:
        engine = self.engine
        if self.hits_sprites:
            self.check_sprites(self._beam.end)
        engine.run(self._windows.end_of(self.tick(self._beam.end - 1)))
        engine.draw()
        engine.replan()
        self.review()

    def follow(self, index: int, change: int, before: ScreenLayout, now: int) -> None:
        """Some of a register's `COMMAND_BITS` have changed. VRAM was up to date before that."""
        layout = self._memory.layout
        resized = index == 8 and change & _FULL_SIZE
        if resized or layout.planar != before.planar:
            vram = from_planar(self._memory.data) if before.planar else self._memory.data
            if resized:
                vram = v9938_chip_size(vram, large=self._registers[8] & _FULL_SIZE != 0)
            self._memory.rewire(to_planar(vram) if layout.planar else vram, now)
        if resized or layout.mode != before.mode or index == 25:
            self.engine.use(self._canvas())
        self._windows.change(
            self._display_windows(), self.tick(now), self.tick(self._beam.next_setup(now))
        )
        self.engine.replan()
        self.review()

    def _canvas(self) -> Canvas | None:
        layout = self._memory.layout
        if layout.mode in SHAPES:
            return Canvas(self._memory.data, layout.mode, layout.reach)
        if self._registers[25] & COMMAND_BITS[25]:  # a V9958 then takes any screen for screen 8
            return Canvas(self._memory.data, GRAPHIC7, layout.reach)
        return None

    def _display_windows(self) -> int:
        if not self._memory.layout.enabled:
            return DISPLAY_OFF
        return SPRITES_OFF if self._registers[8] & 0x02 else SPRITES_ON

    def is_apart(self, address: int, count: int) -> bool:
        """Whether these accesses are plain ones, which a command could at most wait for."""
        command = self.engine.command
        if self.hits_sprites or self._misses_vram or (address & 0x3FFF) + count > 0x4000:
            return False
        if command is None:
            return True
        stop = address + count
        return command.is_beside(address, stop) or not command.touches(address, stop)

    def take_windows(self, count: int, first: int, step: int) -> None:
        """The CPU accesses VRAM at cycles `first`, `first + step`..., and the command must wait."""
        engine = self.engine
        for at in range(count):
            if engine.progress is None:
                return
            engine.give_way(self.tick(first + at * step))
            if engine.command is None:
                self.review()

    def save(self) -> State:
        return {
            "engine": self.engine.save(),
            "slots_before": self._windows.before,
            "slots_change": self._windows.changes_at,
        }

    def check(self, fields: Fields, registers: bytes) -> None:
        self.engine.check(fields.part("engine"), registers[CMD] >> 4)
        fields.choice("slots_before", DISPLAY_OFF, SPRITES_OFF, SPRITES_ON)
        fields.number("slots_change", 0)

    def load(self, state: State) -> None:
        self._windows.before, self._windows.changes_at = (
            state["slots_before"],
            state["slots_change"],
        )
        self._windows.after = self._display_windows()
        self.engine.load(state["engine"], self._canvas())
        self.review()
