"""What the keys of `msxbench debug` do, what each panel shows, and what a click on it does."""

from itertools import combinations

import pygame
import pytest

from msxbench.debugger import Session
from msxbench.viewer import paint
from msxbench.viewer.debug_player import DebugPlayer
from msxbench.viewer.panels import layout
from msxbench.viewer.panels.page import PRESENT, SELECTED
from msxbench.viewer.panels.prompts import add_breakpoint
from tests.viewer.games import write_game
from tests.viewer.grid import GridFont
from tests.viewer.seat import Seat, line_of, press


class DebugSeat(Seat):
    def area(self, title):
        """Of a panel, which is brought to the front."""
        self.window.raise_panel(title)
        return self.window._place_of(title).area

    def panel(self, title):
        """Its rows; the first has the tabs and the caption."""
        return self.rows(self.area(title))

    def spot(self, title):
        """The first of the tallest places below the tabs that can be clicked."""
        area = self.area(title)
        self.look()
        places = [spot.place for spot in self.window._spots if area.colliderect(spot.place)]
        places = [place for place in places if place.top > area.top]
        return max(places, key=lambda place: place.height)

    def behind(self, wanted, title):
        """The colour behind a text in a panel."""
        area = self.area(title)
        x, y = next(
            (x, y)
            for text, x, y, _ in self.look()
            if text.strip() == wanted and area.collidepoint(x, y)
        )
        return tuple(pygame.display.get_surface().get_at((x, y)))[:3]

    def stops_at(self, text):
        self.until(lambda: self.player.view.is_stopped)
        assert self.player.view.focus.span.line == line_of(text)
        return self.machine.frame

    def asked(self):
        view = self.player.view
        self.until(lambda: all(byte.write or byte.remark != "searching…" for byte in view.bytes))
        return view.subject, [byte.address for byte in view.bytes]


@pytest.fixture
def seat(unseen_display, drawn, tmp_path):
    """Stopped at `call move`, in the sixth pass of the game's loop."""
    session = Session(write_game(tmp_path))
    add_breakpoint(session, f"game.asm:{line_of('call move')} if word(steps) == 5")
    stop = session.run_frames(100)
    with DebugPlayer(session) as player:
        pygame.display.set_mode((1440, 900))
        player.stopped(stop)
        seat = DebugSeat(player, drawn)
        seat.turn()
        seat.look()
        yield seat


def test_stepping_forwards_and_backwards(seat):
    frame = seat.stops_at("call move")
    for key, text in [
        ("F11", "move:"),
        ("F10", "call GTSTCK"),
        ("Shift+F11", "call fire"),
        ("F10", "ld hl,(steps)"),
        ("O", "call fire"),
        ("Shift+F10", "        ret"),
        ("Shift+F5", "call move"),
    ]:
        seat.press(key)
        assert seat.stops_at(text) == frame


def test_the_game_has_the_letters_while_it_runs(seat):
    seat.press("F5", "B")
    assert seat.player.view.prompt is None
    seat.turn(4)
    seat.press("F7")
    seat.stops_at("loop:")


def test_a_reload_keeps_the_place_and_the_breakpoint(seat, tmp_path):
    seat.answer("B", f"game.asm:{line_of('call fire')}")
    seat.press("F5")
    frame, machine = seat.stops_at("call fire"), seat.machine.system
    source = tmp_path / "game.asm"
    source.write_text("\n" + source.read_text())
    seat.until(lambda: seat.machine.system is not machine)
    assert seat.stops_at("ld hl,(steps)") == frame  # whose old number is now that of `call fire`
    seat.press("F5")
    assert seat.stops_at("ld hl,(steps)") == frame + 1


def test_the_panels_show_the_machine(seat):
    machine, line = seat.machine, line_of("call move")
    pc, sp, x = machine.registers.pc, machine.registers.sp, machine.program.symbols["x"]
    header = seat.rows()[0]
    assert "PAUSED" in header
    assert f"frame {machine.frame}, vertical blank, cycle {machine.cycles:,}" in header
    for title, *expected in [
        ("Game", "MSX1, 60 Hz, screen 1"),
        ("Source", f"game.asm:{line}", f"{line} 18 call move"),
        ("Disassembly", "cartridge, bank 0", "loop:", f"{pc:04X} CD"),
        ("Files", "game.asm ."),
        ("Registers", "HL 0005", f"PC {pc:04X}", f"SP {sp:04X}", " EI ", "pages bios cart"),
        ("Stack", f"game.asm:{line}", f"{sp:04X} {machine.memory.word(sp):04X}"),
        ("Watch", "+ add a watch (W)", "x 0x64 (100)", "steps 0x0005 (5)"),
        ("Breakpoints", f"× on game.asm:{line} if word(steps) == 5", "+ break at (B)"),
        ("Memory", f"{x:04X}h x", "C000 64 05 00"),
        ("VRAM", "0000 00 00"),
        ("Sprites", "1 on show, at 1B00h", "0 100 100 00 F"),
        ("Patterns", "at 0000h"),
        ("Names", "at 1800h", "20" * 8 + "23" + "20" * 23),
        ("Palette", "fixed", "R2 06 R3 80 R4 00 R5 36 R6 07"),
        ("Load", "last frame"),
        ("Last write", "Click a sprite"),
    ]:
        text = "\n".join(seat.panel(title))
        assert [part for part in expected if part not in text] == [], text


def test_a_click_on_a_picture_or_a_byte_asks_who_wrote_it(seat):
    def click(title, across, down):
        place = seat.spot(title)
        seat.click(place.x + place.width * across, place.y + place.height * down)
        return seat.asked()

    assert click("Game", 104 / 256, 104 / 192) == (
        "sprite 0",
        [0x1B01, 0x1B00, 0x1B02, 0x1B03, 0x1800 + 13 * 32 + 13],
    )
    seat.stops_at("the square's x")
    assert any(row.startswith("sprite x 1B01 64 game.asm") for row in seat.panel("Last write"))
    assert click("Game", 66 / 256, 34 / 192) == (
        "the picture at 66, 34",
        [0x1800 + 4 * 32 + 8, ord("#") * 8 + 2, 0x2000 + ord("#") // 8],
    )
    seat.stops_at("the tile")
    assert click("Patterns", 3.5 / 32, 1.5 / 8) == ("pattern 23h", [0x23 * 8])
    assert click("Names", 8.5 / 32, 0.5) == ("the tile at 8, 0", [0x1808])
    seat.click_on("x", seat.area("Watch"))
    assert seat.asked() == ("x", [0xC000])
    seat.click_on("100 100 00 F", seat.area("Sprites"))
    assert seat.asked() == ("sprite 0", [0x1B01, 0x1B00, 0x1B02, 0x1B03])
    seat.answer("V", "1B00h")
    _, x, y, _ = next(drawn for drawn in seat.look() if drawn[0].startswith("63 64 00 0F"))
    seat.click(x + 2, y + 2)
    assert seat.asked() == ("VRAM 1B00h", [0x1B00])
    frame = seat.machine.frame
    click("Load", 0.999, 0.5)
    assert seat.machine.frame == frame - 1


def test_breakpoints_and_watches_come_and_go_by_clicks(seat):
    def lines():
        return [point.span.line for point in seat.session.breakpoints]

    seat.click_on(str(line_of("call fire")), seat.area("Source"))
    assert lines() == [line_of("call move"), line_of("call fire")]
    seat.click_on("×", seat.area("Breakpoints"))
    assert lines() == [line_of("call fire")]
    seat.press("Down", "F9")
    assert lines() == []
    seat.answer("W", "hl + 2")
    assert seat.panel("Watch")[1] == "× hl + 2 0x07 (7)"
    seat.click_on("×", seat.area("Watch"))
    assert seat.player.view.watches == []
    seat.answer("X", "read vram 1B00h if a == 1")
    [point] = seat.session.breakpoints
    assert (point.access, point.space, point.condition) == ("read", "vram", "a == 1")


def test_a_prompt_completes_corrects_and_complains(seat):
    seat.press("S")
    seat.type("stx")
    seat.press("Backspace")
    assert seat.rows()[-1] == "Set: ststart steps"
    seat.type("e")
    seat.press("Tab", "Return")
    assert "write it as in 'hl = 5'" in seat.rows()[-1]
    seat.type(" = 9")
    seat.press("Return")
    assert (seat.machine.memory.word("steps"), seat.player.view.prompt) == (9, None)
    seat.click_on("HL", seat.area("Registers"))
    seat.type("7")
    seat.press("Escape")
    assert (seat.machine.registers.hl, seat.player.view.prompt) == (5, None)


def test_the_cursor_moves_by_lines_pages_and_instructions(seat):
    view, line = seat.player.view, line_of("call move")
    for key, expected in ("Page Down", 20), ("Up", 19), ("Page Up", -1), ("Home", 0), ("Down", 1):
        seat.press(key)
        assert view.focus.span.line == line + expected
    assert [seat.behind(str(line + n), "Source") for n in range(3)] == [
        PRESENT,
        SELECTED,
        paint.PANEL,
    ]
    seat.press("Home", "D")
    pc = seat.machine.registers.pc
    for key, expected in ("Down", 3), ("Down", 6), ("Up", 3):  # a `call` has three bytes
        seat.press(key)
        assert view.focus.where.address == pc + expected
    seat.press("F9")
    assert seat.session.breakpoints[-1].locations[0].address == pc + 3
    seat.answer("G", "fire")
    assert view.focus.span.line == line_of("fire:")


def test_a_held_key_repeats_steps_but_not_switches(seat):
    def hold(key):
        for _ in range(3):
            press(key, [pygame.KEYDOWN])
            seat.turn(2)
        press(key, [pygame.KEYUP])

    hold("F10")
    seat.stops_at("one more step")
    hold("O")
    seat.stops_at("call move")
    seat.press("T")
    hold("T")
    hold("L")
    assert (seat.player.view.shows_trails, seat.player.view.shows_live) == (True, True)
    assert seat.panel("Game")[0].endswith("screen 1, live")
    seat.answer("F", "7")
    assert seat.machine.frame == 7
    assert f"frame 7 of {seat.session.last_frame}," in seat.rows()[0]
    press("F5")
    seat.turn()
    headers = [seat.rows()[0] for _ in range(4)]  # the panels are drawn at one picture in four
    [header] = [header for header in headers if "RUNNING" in header]
    assert "cycle" not in header


def test_tabs_take_turns_and_the_wheel_scrolls_three_rows(seat, monkeypatch):
    def front(title):
        return seat.window._front(seat.window._place_of(title)).title

    for key, titles in (
        ("Tab", "Patterns Names Map Palette VDP Sprites"),
        ("Shift+Tab", "Breakpoints Watch"),
    ):
        for title in titles.split():
            seat.press(key)
            assert front(title) == title
    seat.click_on("VRAM")
    seat.look()
    monkeypatch.setattr(pygame.mouse, "get_pos", lambda: seat.area("VRAM").center)
    pygame.event.post(pygame.Event(pygame.MOUSEWHEEL, x=0, y=-1))
    seat.turn()
    assert seat.panel("VRAM")[1].startswith("0030 ")
    _, x, y, _ = next(drawn for drawn in seat.look() if drawn[0] == "0030 ")
    seat.click(x + (5 + 3 * 5) * 8 + 1, y + 2)
    assert seat.asked() == ("VRAM 0035h", [0x35])
    seat.click_on("100 100 00 F")
    assert (seat.behind("0", "Sprites"), seat.behind("1", "Sprites")) == (SELECTED, paint.PANEL)


@pytest.mark.parametrize(("size", "count"), [((1440, 860), 9), ((900, 560), 4), ((500, 860), 3)])
def test_the_panels_fill_the_window_and_each_has_one_place(seat, size, count):
    area = pygame.Rect((4, 20), size)
    places = layout.arrange(area, GridFont(), 192)
    assert len(places) == count
    assert sorted(title for place in places for title in place.titles) == sorted(
        seat.window._panels
    )
    areas = [place.area for place in places]
    assert areas[0].unionall(areas) == area
    with_gaps = [pygame.Rect(a.topleft, (a.width + 4, a.height + 4)) for a in areas]
    assert not any(one.colliderect(other) for one, other in combinations(with_gaps, 2))
    assert sum(a.width * a.height for a in with_gaps) == (size[0] + 4) * (size[1] + 4)
