"""The game's picture with its sprites' trails, and the tables that the VDP makes it from."""

from collections.abc import Callable
from functools import partial
from math import ceil

import numpy as np
from pygame import Rect, Surface

from msxbench.hardware.video.layout import ScreenLayout
from msxbench.render.screen import parts as screen_parts
from msxbench.render.screen.background import column_at
from msxbench.render.screen.picture import draw
from msxbench.viewer import paint
from msxbench.viewer.panels.chips import screen_text
from msxbench.viewer.panels.page import SELECTED, Panel, PanelPage, Point
from msxbench.viewer.panels.view import TRAIL_FRAMES, Byte, View

_SPRITE_OFFSETS = {"x": 1, "y": 0, "name": 2, "color": 3}


def _ask_about_sprite(view: View, number: int, *more: Byte) -> None:
    entry = view.session.machine.board.vdp.layout.sprite_attribute_table + 4 * number
    asked = [Byte(f"sprite {role}", "vram", entry + at) for role, at in _SPRITE_OFFSETS.items()]
    view.ask(f"sprite {number}", [*asked, *more], number)


def _ask_about_tile(view: View, column: int, row: int) -> None:
    address = _name_address(view.session.machine.board.vdp.layout, column, row)
    view.ask(f"the tile at {column}, {row}", [Byte("name", "vram", address)])


def _names_across(layout: ScreenLayout) -> int:
    return 40 * layout.width // 256 if layout.text else 32


def _name_address(layout: ScreenLayout, column: int, row: int) -> int:
    return layout.name_table + row * _names_across(layout) + column


class GamePanel(Panel):
    title = "Game"

    def __init__(self, view: View, draw_game: Callable[[Surface, Rect, paint.Picture], Rect]):
        super().__init__(view)
        self._draw_game = draw_game

    def draw(self, page: PanelPage) -> None:
        view, machine, vdp = self.view, self.machine, self.machine.board.vdp
        picture = draw(vdp, live=True) if view.shows_live else machine.screen()
        if view.shows_trails and view.trails:
            picture = self._with_trails(picture)
        place = self._draw_game(page.surface, page.area, picture)
        page.on_click_at(place, partial(self._ask, place))
        page.caption = f"{machine.model.upper()}, {vdp.hz} Hz, {screen_text(vdp)}"
        if view.shows_live:
            page.caption += ", live"
        if view.sprite is not None and view.is_stopped and machine.sprites[view.sprite].visible:
            sprite, scale = machine.sprites[view.sprite], place.width / 256
            size = vdp.layout.sprite_height * scale
            page.outline(Rect(place.x + sprite.x * scale, place.y + sprite.y * scale, size, size))

    def _with_trails(self, picture: paint.Picture) -> paint.Picture:
        """A dot where each sprite's middle has been. Lines would jump when sprites take turns."""
        machine = self.machine
        dots = [
            (sprite.x, sprite.y, sprite.color, machine.frame - frame)
            for frame, sprites in self.view.trails
            if 0 < machine.frame - frame < TRAIL_FRAMES
            for sprite in sprites
        ]
        if not dots:
            return picture
        layout = machine.board.vdp.layout
        x, y, color, age = np.array(dots).T
        middle = layout.sprite_height // 2
        x, y = (x + middle) * (picture.shape[1] // 256), y + middle
        inside = (x >= 0) & (x < picture.shape[1]) & (y >= 0) & (y < len(picture))
        x, y, color, age = x[inside], y[inside], color[inside], age[inside]
        ink = screen_parts.colors(machine.board.vdp)[color] * 0.7 + 76
        strength = (1 - age / TRAIL_FRAMES)[:, None]
        picture = picture.copy()
        picture[y, x] = picture[y, x] * (1 - strength) + ink * strength
        return picture

    def _ask(self, place: Rect, point: Point) -> None:
        view, machine, vdp = self.view, self.machine, self.machine.board.vdp
        x, y = point[0] * 256 / place.width, point[1] * vdp.lines // place.height
        sources = screen_parts.sources(vdp, int(x * vdp.layout.width / 256), y)
        behind = [Byte(s.role, "vram", s.address) for s in sources if s.sprite is None]
        # A sprite is hit anywhere in its square, but one that is drawn there comes first.
        size = vdp.layout.sprite_height
        numbers = [source.sprite for source in sources if source.sprite is not None]
        numbers += [
            number
            for number, sprite in enumerate(machine.sprites)
            if sprite.visible and sprite.color and 0 <= x - sprite.x < size
            if 0 <= y - sprite.y < size
        ]
        if numbers:
            _ask_about_sprite(view, numbers[0], *behind[:1])
        elif behind:
            view.ask(f"the picture at {int(x)}, {y}", behind)


class SpritesPanel(Panel):
    title = "Sprites"
    _COLUMNS = 20

    def draw(self, page: PanelPage) -> None:
        view, machine, vdp = self.view, self.machine, self.machine.board.vdp
        if not vdp.layout.sprite_mode:
            page.hint("This screen mode has no sprites.")
            return
        sprites, images = machine.sprites, screen_parts.sprite_images(vdp)
        shown = sum(sprite.visible for sprite in sprites)
        page.caption = f"{shown} on show, at {vdp.layout.sprite_attribute_table:04X}h"
        needed = ceil(len(sprites) / max(page.rows - 1, 1))
        across = max(min((page.columns + 1) // self._COLUMNS, needed), 1)
        pitch = min((page.columns + 1) // across, 30)
        down = ceil(len(sprites) / across)
        page.row([(f" #{'x':>7}{'y':>4} pt c".ljust(pitch) * across, paint.DIM)])
        for index in self.visible(page, down, page.rows - 1):
            row = page.row([])
            for column, number in enumerate(range(index, len(sprites), down)):
                x, y, pattern, color, visible = sprites[number]
                cell = page.cells(row, column * pitch, self._COLUMNS - 1)
                if number == view.sprite:
                    page.surface.fill(SELECTED, cell)
                ink = paint.TEXT if visible else paint.EDGE
                numbers = f"{x:4}{y:4} {pattern:02X} {color:X}"
                page.write([(f"{number:2}   ", paint.DIM), (numbers, ink)], *cell.topleft)
                if visible:
                    square = paint.fitted((16, 16), page.cells(row, column * pitch + 2, 3))
                    paint.draw_scaled(page.surface, images[number], square)
                page.on_click(cell, partial(_ask_about_sprite, view, number))


class PatternsPanel(Panel):
    title = "Patterns"

    def draw(self, page: PanelPage) -> None:
        vdp = self.machine.board.vdp
        place, layout = page.picture(screen_parts.pattern_sheet(vdp)), vdp.layout
        if layout.bitmap:
            page.caption = f"the page at {layout.name_table:05X}h"
        else:
            page.caption = f"at {layout.pattern_table:04X}h"
            page.on_click_at(place, partial(self._ask, place.width / 32))

    def _ask(self, cell: float, point: Point) -> None:
        layout = self.machine.board.vdp.layout
        number = int(point[1] / cell) * 32 + int(point[0] / cell)
        is_banked = layout.screen in (2, 4)
        offset = number * 8 | (-0x2000 if is_banked else -0x800)
        asked = [Byte("pattern", "vram", offset & layout.pattern_mask)]
        subject = f"pattern {number % 256:02X}h"
        if is_banked:
            subject += f", third {number // 256}"
            asked.append(Byte("color", "vram", offset & layout.color_mask))
        self.view.ask(subject, asked)


class NamesPanel(Panel):
    title = "Names"

    def draw(self, page: PanelPage) -> None:
        machine, layout = self.machine, self.machine.board.vdp.layout
        if layout.bitmap:
            page.hint("This screen mode is a bitmap, and has no name table.")
            return
        across = _names_across(layout)
        down = ceil(machine.board.vdp.lines / 8)
        page.caption = f"at {layout.name_table:04X}h"
        area = page.rest
        pitch = area.width // across
        font = paint.font_near((pitch - 3) / 2 / 0.6, 8, page.font.size)
        pitch, height = max(pitch, 2 * font.width + 1), font.size + 2
        names = machine.vram.read(layout.name_table, across * down)
        commonest = max(set(names), key=names.count)
        for y, index in enumerate(self.visible(page, down, area.height // height)):
            row = Rect(area.x, area.y + y * height, across * pitch, height)
            for x, name in enumerate(names[index * across :][:across]):
                color = paint.EDGE if name == commonest else paint.TEXT
                font.draw(page.surface, f"{name:02X}", row.x + x * pitch, row.y, color)
            page.on_click_at(row, partial(self._ask, index, pitch))

    def _ask(self, row: int, pitch: int, point: Point) -> None:
        _ask_about_tile(self.view, point[0] // pitch, row)


class MapPanel(Panel):
    """The name table as a picture: without sprites, and even while the display is off."""

    title = "Map"

    def draw(self, page: PanelPage) -> None:
        vdp = self.machine.board.vdp
        place = page.picture(screen_parts.name_picture(vdp))
        page.caption = f"at {vdp.layout.name_table:04X}h"
        pointer = page.pointer[0] - place.x, page.pointer[1] - place.y
        if place.collidepoint(page.pointer) and (tile := self._tile(place, pointer)):
            address = _name_address(vdp.layout, *tile)
            name = self.machine.vram.read(address, 1)[0]
            page.tip = f"the tile at {tile[0]}, {tile[1]}: {name:02X}h, at {address:04X}h"
        page.on_click_at(place, partial(self._ask, place))

    def _tile(self, place: Rect, point: Point) -> Point | None:
        layout, scale = self.machine.board.vdp.layout, place.width / 256
        x, row = int(point[0] / scale * layout.width / 256), int(point[1] / scale) // 8
        column = column_at(layout, x)
        return (column, row) if not layout.bitmap and 0 <= column < _names_across(layout) else None

    def _ask(self, place: Rect, point: Point) -> None:
        if tile := self._tile(place, point):
            _ask_about_tile(self.view, *tile)


class PalettePanel(Panel):
    """The 16 colours, and the registers that choose the mode and the tables."""

    title = "Palette"

    def draw(self, page: PanelPage) -> None:
        vdp = self.machine.board.vdp
        page.caption = "red, green, blue" if vdp.v9938 else "fixed"
        registers = [f"R{number:<2} {value:02X}" for number, value in enumerate(vdp.registers[:24])]
        across = max(min((page.columns + 2) // 8, 8), 1)
        lines = ["  ".join(registers[at : at + across]) for at in range(0, len(registers), across)]
        area, font = page.rest, page.font
        height = max((area.height - (len(lines) + 1) * font.height) // 2, font.height)
        height, width = min(height, 4 * font.height), area.width // 8
        for number, color in enumerate(screen_parts.colors(vdp).tolist()):
            swatch = Rect(area.x + number % 8 * width, area.y + number // 8 * height, width, height)
            page.surface.fill(color, swatch.inflate(-2, -2))
            ink = paint.BACKDROP if color[0] + 2 * color[1] > 330 else paint.TEXT
            font.draw(page.surface, str(number), swatch.x + 4, swatch.y + 1, ink)
            if vdp.v9938 and height > 2 * font.height:
                red_blue, green = vdp.palette[2 * number : 2 * number + 2]
                levels = f"{red_blue >> 4}{green}{red_blue & 7}"
                font.draw(page.surface, levels, swatch.x + 4, swatch.bottom - font.height - 2, ink)
        page.y += 2 * height + font.height // 2
        for line in lines:
            page.row([(line, paint.TEXT)])
