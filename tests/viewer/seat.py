"""A window's loop in this process: keys and clicks go in, and the text that was drawn comes out."""

from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import pygame

from tests.viewer.games import SOURCE


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.splitlines(), 1) if text in line)


def press(name, kinds=(pygame.KEYDOWN, pygame.KEYUP)):
    key = pygame.key.key_code(name.replace("Shift", "left shift").split("+")[-1].lower())
    scancode = getattr(pygame, f"KSCAN_{name.upper()}", 0)
    mod = {"Shift": pygame.KMOD_LSHIFT, "Ctrl": pygame.KMOD_LCTRL}.get(name.rpartition("+")[0], 0)
    for kind in kinds:
        pygame.event.post(pygame.Event(kind, key=key, scancode=scancode, mod=mod))


def turns(count):
    """Stands in for a Ctrl-C that comes after so many turns of the loop."""
    answers = iter([False] * count)
    return SimpleNamespace(is_set=lambda: next(answers, True))


class Seat:
    def __init__(self, player, drawn):
        """`drawn` is a list that gets each text, with its place and colour, as it is drawn."""
        self.player, self.window, self.session = player, player.window, player.session
        self._drawn = drawn
        self._draw, self.window.draw = self.window.draw, lambda _: None  # until someone looks

    @property
    def machine(self):
        return self.session.machine

    def turn(self, count=1):
        self.player.play(None, turns(count))

    def until(self, condition):
        def is_set():
            self._patience -= 1
            assert self._patience, "it never happened"
            return condition()

        self._patience = 500
        self.player.play(None, SimpleNamespace(is_set=is_set))

    def press(self, *keys):
        for key in keys:
            press(key)
            self.turn(2)

    @contextmanager
    def holding(self, key):
        press(key, [pygame.KEYDOWN])
        yield
        press(key, [pygame.KEYUP])
        self.turn()

    def type(self, text):
        press("Shift")
        pygame.event.post(pygame.Event(pygame.TEXTINPUT, text=text))
        self.turn()

    def answer(self, key, text):
        self.press(key)
        self.type(text)
        self.press("Return")

    def look(self):
        """The text on show, as (text, x, y, colour)."""
        self._drawn.clear()
        self.window.redraw()
        with patch.object(self.window, "draw", self._draw):
            self.window.show()
        return list(self._drawn)

    def rows(self, area=None):
        """The rows of text that start in an area, with single spaces."""
        rows = {}
        for text, x, y, _ in sorted(self.look(), key=lambda drawn: (drawn[2], drawn[1])):
            if area is None or area.collidepoint(x, y):
                rows.setdefault(y, []).append(text)
        return [" ".join("".join(parts).split()) for parts in rows.values()]

    def text(self):
        return "\n".join(self.rows())

    def click(self, x, y):
        pygame.event.post(pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=(int(x), int(y))))
        self.turn()

    def click_on(self, wanted, area=None):
        for text, x, y, _ in self.look():
            if text.strip() == wanted and (area is None or area.collidepoint(x, y)):
                return self.click(x + 2, y + 2)
        raise AssertionError(f"{wanted!r} is not on show")
