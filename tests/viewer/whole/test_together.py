"""The windows' loops, in this process and with no clock."""

import random

import pygame
import pytest

from msxbench import Machine
from msxbench.debugger import Session
from msxbench.viewer.debug_player import DebugPlayer
from msxbench.viewer.panels import view as views
from tests.viewer.games import write_game
from tests.viewer.seat import press, turns

SIZES = [(1440, 900), (1024, 600), (500, 900), (300, 200), (1, 1)]
ANSWERS = ["x", "hl", "0FFFFh", "-1", "99999999", "x = 3", "sp = 0FFFFh", "game.asm:999", "(", "é"]


class Monkey:
    """Stands in for Ctrl-C, and acts each time that it is asked."""

    def __init__(self, player, seed, turns):
        self.player, self.random, self.turns = player, random.Random(seed), turns
        self.panels_seen = set()

    def is_set(self):
        window, choose = self.player.window, self.random.choice
        self.turns -= 1
        self.panels_seen |= {window._front(place).title for place in window._places}
        commands = [command for group in window.commands.values() for command in group]
        roll = self.random.random()
        if window.view.prompt:
            press("Shift")
            pygame.event.post(pygame.Event(pygame.TEXTINPUT, text=choose(ANSWERS)))
            press("Return")
            press("Escape")
        elif roll < 0.03:
            pygame.display.set_mode(choose(SIZES), pygame.RESIZABLE)
        elif roll < 0.15:
            for panel in window._panels.values():
                panel.scroll(choose([-3, 3, 30]))
        elif roll < 0.35:
            unseen = sorted(set(window._panels) - self.panels_seen)
            window.raise_panel(choose(unseen or list(window._panels)))
        elif roll < 0.65 and window._spots:
            place = choose(window._spots).place
            corner = choose([place.topleft, place.center, (place.right - 1, place.bottom - 1)])
            pygame.event.post(pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=corner))
        else:
            press(choose([c.key for c in commands if c.meaning != "quit"]))
        return self.turns < 0


REWRITER = """
        cartridge start
start:  ld b,250
        call wait
        ld (0C000h),a   ; line 5 changes the byte
        call wait
        call wait
        ld (0C000h),a   ; line 8 writes the same again
idle:   halt
        jr idle
wait:   ei
        halt
        djnz wait
        xor a
        ret
"""


def test_a_long_search_goes_in_turns_and_ends_with_the_very_last_write(tmp_path, monkeypatch):
    for name in "_GUESS_SECONDS", "_TURN_SECONDS":
        monkeypatch.setattr(views, name, 0)
    (source := tmp_path / "game.asm").write_text(REWRITER)
    session = Session(source)
    session.run_frames(3000)
    view = views.View(session, session.pause)
    view.ask("a byte", [views.Byte("", "memory", 0xC000)])
    answers = {turn: view.focus.span.line for turn in range(1000) if view.search()}
    first, last = answers
    assert list(answers.values()) == [5, 8] and last - first > 8


def test_trails_show_where_the_new_code_has_led(unseen_display, tmp_path):
    source = write_game(tmp_path)
    session = Session(source)
    session.hold("right")
    session.run_frames(40)
    with DebugPlayer(session) as player:
        player.pause()
        source.write_text(source.read_text().replace("inc (hl)                ; right", "dec (hl)"))
        player.play(None, turns(5))
    path = [sprites[0].x for _, sprites in player.view.trails if sprites]
    end = session.machine.sprites[0].x
    assert end < 90 and path[-10:] == list(range(end + 9, end - 1, -1))


def test_a_byte_from_before_history_is_not_said_to_be_unwritten(tmp_path):
    machine = Machine(write_game(tmp_path))
    machine.run_frames(20)
    view = views.View(Session(machine), lambda: None)
    view.ask("the tile", [tile := views.Byte("name", "vram", 0x1888)])
    while not view.search():
        pass
    assert tile.remark == "nothing has written it since frame 20"


@pytest.mark.slow
@pytest.mark.parametrize("model", ["msx1", "msx2"])
def test_a_monkey_cannot_break_it(model, unseen_display, tmp_path):
    session = Session(write_game(tmp_path), model=model)
    session.run_frames(20)
    with DebugPlayer(session) as player:
        monkey = Monkey(player, model, 120)
        player.play(None, monkey)
    assert monkey.turns < 0
    assert len(monkey.panels_seen) >= 14
