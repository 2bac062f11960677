"""The window that shows a machine: its picture, sound and keys, and the keys that are ours."""

import time
import warnings
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import pygame
from pygame import Rect, Surface
from pygame.event import Event

from msxbench.errors import MsxbenchError
from msxbench.machine import Machine
from msxbench.msx.timing import CPU_HZ, FRAME_CYCLES
from msxbench.render.audio import Samples
from msxbench.render.screen.parts import border_color
from msxbench.viewer import overlays, paint
from msxbench.viewer.capture import screenshot_path
from msxbench.viewer.controls import Controls
from msxbench.viewer.display import Pacer, open_window
from msxbench.viewer.speaker import Speaker

_SIZE = (864, 672)
_NOTICE_SECONDS = 3
_MOST_SKIPPED_PICTURES = 4
_BUSY_SECONDS = 0.15  # between two pictures during a long job


class KeyCommand(NamedTuple):
    """`key` is such as "F7" or "Shift+F7". With no `action`, it acts while it is held."""

    key: str
    meaning: str
    action: Callable[[], object] | None = None
    repeats: bool = False


class GameWindow:
    """Call `poll`, run the machine and call `show`, in a loop, while it `is_open`.

    Its own keys are F6 to F12, which an MSX does not have. There must be a display.
    """

    shows_status = True  # over the picture, as well as in the title

    def __init__(self, machine: Machine, size: tuple[int, int] = _SIZE) -> None:
        open_window(f"{machine.program.name} - msxbench", size)
        self.machine = machine
        self.is_open = True
        self.showing_help = False
        self.status = ""  # stays in a corner, such as "Paused"
        self.error = ""  # stays over the picture
        self.controls = Controls()
        self.commands = {
            "The window": [
                KeyCommand("F10", "save a screenshot", self.save_screenshot),
                KeyCommand("F11", "full screen", self.toggle_full_screen),
                KeyCommand("F12", "show or hide this help", self.toggle_help),
                KeyCommand("Shift+F9", "sound off or on", self.toggle_sound),
                KeyCommand("Shift+F10", "cursor, Space, M as joystick", self.toggle_joystick),
                KeyCommand("Shift+F12", "quit", self.quit),
            ]
        }
        self._held: dict[int, str] = {}  # the command of each key that is down, if it has one
        self._windowed_size = size
        self._notice, self._notice_ink, self._notice_until = "", paint.TEXT, 0.0
        self._muted = False
        self._speaker = Speaker()
        self._sound = machine.listen()
        self._pacer = Pacer()
        self._skipped = 0
        self._drawn: object = None
        self._events = 0
        self._waiting: deque[Event] = deque()
        self._has_acted = False
        self._alive_at = time.monotonic()

    def close(self) -> None:
        self.is_open = False
        self._sound.close()
        self._speaker.close()
        paint.font_of.cache_clear()
        pygame.quit()

    # Input

    def poll(self) -> frozenset[str]:
        """Act on what the user has done, and return the MSX's keys for the next frame.

        Each command has a turn of the loop to itself, so that two steps that come together are two.
        """
        self._waiting.extend(pygame.event.get())
        self._has_acted = False
        while self._waiting and not self._has_acted:
            self._events += 1
            try:
                self.handle(self._waiting.popleft())
            except MsxbenchError as error:
                self.notify(str(error), paint.RED)
        return self.controls.sample()

    def handle(self, event: Event) -> None:
        if event.type == pygame.QUIT:
            self.quit()
        elif event.type == pygame.KEYUP:
            self._held.pop(event.key, None)
        if event.type != pygame.KEYDOWN or self._press(event):
            self.controls.handle(event)

    def _press(self, event: Event) -> bool:
        """Whether the key is the MSX's. One that repeats stays whose it was when it went down."""
        command = self.command_for(event)
        if event.key in self._held:
            # pygame goes on repeating a key while we are too busy to see it go up.
            is_held = self._held[event.key] and not any(
                later.type in (pygame.KEYDOWN, pygame.KEYUP) and later.key == event.key
                for later in self._waiting
            )
            if is_held and command and command.repeats and command.action:
                command.action()
            return False
        self._held[event.key] = command.key if command else ""
        if self.showing_help and event.key == pygame.K_ESCAPE:
            self.toggle_help()
            return False
        if command and command.key.startswith(("Shift+", "Ctrl+")):
            self.controls.let_go(command.key.partition("+")[0].lower())
        if command and command.action:
            self._has_acted = True
            command.action()
        return command is None

    def command_for(self, event: Event) -> KeyCommand | None:
        name = pygame.key.name(event.key).title()
        if event.mod & pygame.KMOD_SHIFT:
            name = f"Shift+{name}"
        if event.mod & pygame.KMOD_CTRL and f"Ctrl+{name}" in self.by_key:
            name = f"Ctrl+{name}"
        return self.by_key.get(name)

    @property
    def by_key(self) -> dict[str, KeyCommand]:
        return {command.key: command for group in self.commands.values() for command in group}

    def is_held(self, key: str) -> bool:
        return key in self._held.values()

    def quit(self) -> None:
        self.is_open = False

    def toggle_help(self) -> None:
        self.showing_help = not self.showing_help

    def toggle_full_screen(self) -> None:
        # pygame's own toggle would change the monitor's mode to the size of the window.
        if pygame.display.is_fullscreen():
            with warnings.catch_warnings(action="ignore"):  # that it has kept the desktop's size
                pygame.display.set_mode(self._windowed_size, pygame.RESIZABLE)
            pygame.display.set_mode(self._windowed_size, pygame.RESIZABLE)
        else:
            self._windowed_size = pygame.display.get_window_size()
            pygame.display.set_mode(pygame.display.get_desktop_sizes()[0], pygame.FULLSCREEN)

    def toggle_sound(self) -> None:
        self._muted = not self._muted
        state = "Sound off" if self._muted else "Sound on"
        self.notify(state if self._speaker.present else "There is no sound device")

    def toggle_joystick(self) -> None:
        self.controls.keys_as_joystick = on = not self.controls.keys_as_joystick
        self.notify(f"Cursor keys, Space and M are {'joystick 1' if on else 'keys again'}")

    def save_screenshot(self) -> None:
        path = screenshot_path(self.machine)
        self.machine.screenshot(path)
        self.notify(f"Saved {path}")

    # Output

    def notify(self, text: str, color: paint.Color = paint.TEXT) -> None:
        self._notice, self._notice_ink = text, color
        self._notice_until = time.monotonic() + _NOTICE_SECONDS + len(text) / 40

    def follow(self, machine: Machine) -> None:
        """Say that the machine has jumped in time, or that there is another."""
        self.machine = machine
        self._sound.close()
        self._sound = machine.listen()
        self.redraw()

    def redraw(self) -> None:
        """A picture is otherwise drawn only if the machine has run or the user has acted."""
        self._drawn = None

    def take_sound(self, aloud: bool = True) -> Samples:
        """The sound made since the last call, which is also played."""
        samples = self._sound.take()
        if aloud and not self._muted and self._speaker.present:
            self._speaker.put(samples)
        return samples

    def show(self) -> None:
        """Play the sound, draw, and wait until the next frame is due."""
        self.take_sound()
        self._alive_at = time.monotonic()
        if self._alive_at > self._notice_until:
            self._notice = ""
        content = self.machine.cycles, self._events, self._notice, self.status, self.error
        if content != self._drawn and not 0 < self._skipped <= _MOST_SKIPPED_PICTURES:
            self._drawn, self._skipped = content, 0
            self._present()
        period = FRAME_CYCLES[self.machine.board.vdp.hz] / CPU_HZ * self._speaker.pace
        # On a slow computer pictures are left out, so that the game and its sound keep their pace.
        self._skipped = 0 if self._pacer.wait(period) else self._skipped + 1

    def show_busy(self, text: str) -> None:
        """Call this often during a long job. All input but quitting waits for the next `poll`."""
        if time.monotonic() - self._alive_at > _BUSY_SECONDS:
            self._waiting.extend(pygame.event.get())
            pressed = [self.command_for(e) for e in self._waiting if e.type == pygame.KEYDOWN]
            is_closed = any(event.type == pygame.QUIT for event in self._waiting)
            if is_closed or any(command and command.action == self.quit for command in pressed):
                self.quit()
            self.status, self._drawn = text, None
            self._present(is_busy=True)
            self._alive_at = time.monotonic()

    def _present(self, is_busy: bool = False) -> None:
        if surface := pygame.display.get_surface():
            self.draw(surface)
            self._draw_overlays(surface, is_busy or self.shows_status)
            pygame.display.flip()
        title = " - ".join(filter(None, [self.machine.program.name, self.status, "msxbench"]))
        if title != pygame.display.get_caption()[0]:
            pygame.display.set_caption(title)

    def draw(self, surface: Surface) -> None:
        self.draw_game(surface, surface.get_rect(), self.machine.screen())

    def draw_game(self, surface: Surface, area: Rect, picture: paint.Picture) -> Rect:
        """Draw the picture within its border, and return where it is."""
        surface.fill(border_color(self.machine.board.vdp), area)
        # Sized for the tallest picture of the model, so that it stays put when the mode changes.
        lines = self.machine.specification.most_lines
        place = paint.fitted((256, lines), area)
        place.inflate_ip(0, place.height * len(picture) // lines - place.height)
        paint.draw_scaled(surface, picture, place)
        return place

    def _draw_overlays(self, surface: Surface, shows_status: bool) -> None:
        area = self.overlay_area(surface)
        above_error = area.copy()
        if self.error:
            above_error.height = overlays.draw_error(surface, area, self.error).top - area.y
        if self._notice:
            overlays.draw_notice(surface, above_error, self._notice, self._notice_ink, bottom=True)
        if self.showing_help:
            first, *others = [
                (title, [(command.key, command.meaning) for command in group if command.meaning])
                for title, group in self.commands.items()
            ]
            overlays.draw_help(surface, [first, overlays.MSX_KEYS, *others])
        if self.status and shows_status:
            overlays.draw_notice(surface, area, self.status, paint.YELLOW, bottom=False)

    def overlay_area(self, surface: Surface) -> Rect:
        return surface.get_rect()
