"""Finding, pointing at names, breakpoints that last, the chips' panels, and clips."""

import pygame
from PIL import Image

from msxbench import Machine
from msxbench.render.screen.parts import name_picture
from msxbench.replay import Replay
from msxbench.viewer import clips
from tests.viewer.seat import line_of
from tests.viewer.whole.test_debugging import seat  # noqa: F401

# ruff: noqa: F811 (the fixture is imported)


def cursor(seat):
    return seat.player.view.focus.span.line


def point_at(seat, word):
    area = seat.area("Source")
    x, y = next((x, y) for text, x, y, _ in seat.look() if text == word and area.collidepoint(x, y))
    pygame.event.post(pygame.Event(pygame.MOUSEMOTION, pos=(x + 2, y + 2)))
    seat.turn()


def test_a_search_goes_both_ways_and_round_the_end(seat):
    seat.answer("/", "wrtvrm")
    assert (cursor(seat), "match 3 of 3" in seat.rows()[0]) == (line_of("the square's x"), True)
    seat.press("N")
    assert cursor(seat) == line_of("WRTVRM  equ")
    seat.press("Shift+N", "Shift+N")
    assert cursor(seat) == line_of("the tile")
    seat.answer("/", "nowhere")
    assert "'nowhere' is not in the source" in seat.rows()[-1]


def test_bytes_and_text_are_found_in_memory_and_vram(seat):
    view, symbols = seat.player.view, seat.machine.program.symbols
    seat.answer("Shift+M", "63 ?? 00 0F d0")
    assert view.memory_at["memory"] == symbols["sprite"]
    seat.answer("Shift+V", '"  #  "')
    assert view.memory_at["vram"] == 0x1800 + 4 * 32 + 6
    seat.answer("Shift+M", "123")
    assert "write bytes as in" in seat.rows()[-1]


def test_a_name_shows_its_value_and_a_click_goes_to_it(seat):
    point_at(seat, "steps")
    assert "steps at C001h = 0x0005 (5)" in seat.text()
    point_at(seat, "GTSTCK")
    assert "GTSTCK = 0xD5 (213)" in seat.text()
    seat.click_on("GTSTCK", seat.area("Source"))
    assert cursor(seat) == line_of("GTSTCK  equ")
    seat.press("Backspace")
    assert cursor(seat) == line_of("call GTSTCK")


def test_run_to_the_cursor_tells_its_cycles_and_leaves_no_breakpoint(seat):
    seat.press("Down", "Down", "R")
    seat.stops_at("ld hl,(steps)")
    assert len(seat.session.breakpoints) == 1
    seat.press("F10")
    assert "took 17 cycles" in seat.rows()[0]
    seat.press("Shift+F10")
    assert "went back 17 cycles" in seat.rows()[0]


def test_a_logpoint_writes_in_its_panel(seat):
    seat.answer("B", "fire if [x] hits % 2 log x if {x} hits {steps}")
    frame = seat.machine.frame
    seat.press("F8", "F8", "F8")
    assert seat.panel("Log")[1:] == [f"frame {frame + 1}: x if 100 hits 6"]


def test_in_the_bios_it_shows_the_users_line_and_a_step_finishes_that(seat):
    seat.answer("X", "vram 1B01h")
    seat.press("F5")
    seat.stops_at("the square's x")
    assert seat.machine.registers.pc < 0x4000
    seat.session.remove(*seat.session.breakpoints)
    seat.press("F10")
    assert cursor(seat) == line_of("the square's x") + 1


def test_a_long_line_scrolls_sideways_and_shows_whole_under_the_mouse(seat):
    seat.answer("/", "however")
    point_at(seat, "241")
    assert seat.text().count("cp 241 ; however long a key is held, the square stays in sight") == 2
    seat.press("Shift+Right")
    assert f"{line_of('however')} 8 ; however long" in "\n".join(seat.panel("Source"))


def test_the_map_is_the_screen_without_its_sprites(seat):
    picture, screen = name_picture(seat.machine.board.vdp), seat.machine.screen()
    rows, columns = (picture != screen).any(axis=2).nonzero()
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (100, 107, 100, 107)
    place = seat.spot("Map")
    seat.click(place.x + place.width * 8.5 / 32, place.y + place.height * 4.5 / 24)
    assert seat.asked() == ("the tile at 8, 4", [0x1888])


def test_a_clip_ends_with_the_present_and_its_replay_leads_there(seat, tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "SECONDS", 1)
    session = seat.session
    session.remove(*session.breakpoints)
    session.hold("right")
    session.run_frames(70)
    seat.player.jumped()
    before = seat.machine.cycles, seat.machine.screen()
    for _ in range(2):
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_F6, mod=pygame.KMOD_LCTRL))
        pygame.event.post(pygame.Event(pygame.KEYUP, key=pygame.K_F6, scancode=0))
        seat.turn(2)
    name = f"game-frame{seat.machine.frame}"
    assert (seat.machine.cycles, (tmp_path / f"{name}-2.gif").exists()) == (before[0], True)
    with Image.open(tmp_path / f"{name}.gif") as gif:
        lengths = [gif.seek(number) or gif.info["duration"] for number in range(gif.n_frames)]
        assert gif.convert("RGB").tobytes() == before[1].tobytes()
    assert 990 <= sum(lengths) <= 1020
    again = Machine(tmp_path / "game.asm")
    again.play(keys := Replay.read(tmp_path / f"{name}.replay"))
    again.run_frames(keys.length)
    assert again.memory["x"] == seat.machine.memory["x"] > 160
