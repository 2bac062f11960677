"""The debugger's window: a line of status, the panels with their tabs, and a line of keys."""

import os
import re
from functools import partial

import pygame
from pygame import Rect, Surface
from pygame.event import Event

from msxbench.errors import MsxbenchError
from msxbench.viewer import paint
from msxbench.viewer.panels import chips, code, cpu, layout, memory, video
from msxbench.viewer.panels.page import NOWHERE, Panel, PanelPage, Point, Spot
from msxbench.viewer.panels.view import Prompt, View
from msxbench.viewer.window import GameWindow, KeyCommand

WHILE_PAUSED = "While paused"

_SIZE, _LEAST_SIZE = (1440, 900), (360, 360)
# While the game runs, the panels are drawn at every so many pictures.
_PANELS_EVERY = 4
_WHEEL_ROWS, _WHEEL_COLUMNS = 3, 8
_TIP_COLUMNS = 100
# Those that need only the view. `layout.arrange` gives each a place, by its title.
_PLAIN_PANELS = (
    code.FilesPanel, memory.LastWritePanel, memory.LoadPanel,
    cpu.RegistersPanel, cpu.StackPanel, cpu.WatchPanel, cpu.BreakpointsPanel,
    video.SpritesPanel, video.PatternsPanel, video.NamesPanel, video.PalettePanel,
    video.MapPanel, chips.VdpPanel, chips.SoundPanel, cpu.LogPanel,
)  # fmt: skip


class DebugWindow(GameWindow):
    shows_status = False

    def __init__(self, view: View) -> None:
        super().__init__(view.session.machine, _SIZE)
        self.view = view
        self.state = ("", paint.TEXT)  # the badge at the top left
        self.reason = ""
        self.footer: list[tuple[str, str]] = []  # keys, and a word for each
        disassembly = code.DisassemblyPanel(view)
        self._source = code.SourcePanel(view, disassembly)
        panels: list[Panel] = [self._source, disassembly, video.GamePanel(view, self.draw_game)]
        panels += [memory.MemoryPanel(view, "memory"), memory.MemoryPanel(view, "vram")]
        panels += [kind(view) for kind in _PLAIN_PANELS]
        self._panels = {panel.title: panel for panel in panels}
        self._raised: list[str] = []  # from front to back
        self._places: list[layout.Pane] = []
        self._spots: list[Spot] = []
        self._canvas = Surface((0, 0))
        self._pictures = 0
        self._takes_text = self._skips_text = False
        self._complaint = ""
        self._pointer = NOWHERE
        self._tip = ""

    # Input

    def poll(self) -> frozenset[str]:
        takes_text = self.view.is_stopped or bool(self.view.prompt)
        if takes_text != self._takes_text:
            self._takes_text = takes_text
            if takes_text:
                pygame.key.start_text_input()
            else:
                pygame.key.stop_text_input()
        return super().poll()

    def handle(self, event: Event) -> None:
        prompt = self.view.prompt
        if event.type == pygame.KEYDOWN:
            self._skips_text = not prompt  # the letter that opens a prompt is not typed into it
        if event.type == pygame.MOUSEMOTION:
            self._pointer = event.pos
        elif event.type in (pygame.WINDOWLEAVE, pygame.KEYDOWN):
            self._pointer = NOWHERE  # a tip would cover the lines that the keys move through
        if prompt and event.type in (pygame.KEYDOWN, pygame.TEXTINPUT):
            self._edit(prompt, event)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._click(event.pos)
        elif event.type == pygame.MOUSEWHEEL:
            for place in self._places:
                if place.area.collidepoint(pygame.mouse.get_pos()):
                    self._turn_wheel(self._front(place), event)
        else:
            super().handle(event)
            if event.type == pygame.KEYDOWN and event.key in (pygame.K_UP, pygame.K_DOWN):
                self.controls.handle(event)  # they move the cursor, but can be held for a step too

    def _turn_wheel(self, panel: Panel, event: Event) -> None:
        if pygame.key.get_mods() & pygame.KMOD_SHIFT:
            panel.scroll_sideways((event.x - event.y) * _WHEEL_COLUMNS)
        else:
            panel.scroll(-event.y * _WHEEL_ROWS)
            panel.scroll_sideways(event.x * _WHEEL_COLUMNS)

    def command_for(self, event: Event) -> KeyCommand | None:
        """While the game runs, every key that an MSX has is the game's."""
        command = super().command_for(event)
        is_games = not self.view.is_stopped and command in self.commands[WHILE_PAUSED]
        return None if is_games else command

    def _click(self, point: Point) -> None:
        self.view.prompt, self._complaint = None, ""
        if self.showing_help:
            self.toggle_help()
            return
        for place, action in reversed(self._spots):
            if place.collidepoint(point):
                action((point[0] - place.x, point[1] - place.y))
                return

    def _edit(self, prompt: Prompt, event: Event) -> None:
        text, self._complaint = prompt.text, ""
        if event.type == pygame.TEXTINPUT:
            text += "" if self._skips_text else event.text
            self._skips_text = False
        elif event.key == pygame.K_BACKSPACE:
            text = text[:-1]
        elif event.key == pygame.K_TAB:
            typed, names = self._completions(text)
            text += os.path.commonprefix(names)[len(typed) :]  # noqa: RUF071 (they are no paths)
        elif event.key in (pygame.K_ESCAPE, pygame.K_RETURN, pygame.K_KP_ENTER):
            try:
                if event.key != pygame.K_ESCAPE and text.strip():
                    prompt.act(text.strip())
                self.view.prompt = None
                return
            except MsxbenchError as error:
                self._complaint = str(error).splitlines()[0]
        self.view.prompt = prompt._replace(text=text)

    def _completions(self, text: str) -> tuple[str, list[str]]:
        """The word that is being typed, and the symbols that start with it."""
        typed = re.split(r"[^\w.]", text)[-1]
        symbols = self.machine.program.symbols if typed else ()
        return typed, sorted(name for name in symbols if name.startswith(typed))

    # Tabs

    def _front(self, place: layout.Pane) -> Panel:
        raised = (title for title in self._raised if title in place.titles)
        return self._panels[next(raised, place.titles[0])]

    def raise_panel(self, title: str) -> None:
        self._raised = [title, *(other for other in self._raised if other != title)]

    def _place_of(self, title: str) -> layout.Pane | None:
        return next((place for place in self._places if title in place.titles), None)

    def next_tab(self, title: str, step: int = 1) -> None:
        """In the place that this panel shares with others."""
        if place := self._place_of(title):
            index = place.titles.index(self._front(place).title) + step
            self.raise_panel(place.titles[index % len(place.titles)])

    @property
    def code_panel(self) -> code.SourcePanel | code.DisassemblyPanel:
        place = self._place_of(code.SourcePanel.title)
        panel = self._front(place) if place else None
        return panel if isinstance(panel, code.DisassemblyPanel) else self._source

    # Drawing

    def draw(self, surface: Surface) -> None:
        for title in self.view.wanted_panels:
            self.raise_panel(title)
        self.view.wanted_panels.clear()
        # A window that is too small for any layout shows the top left of the smallest.
        size = max(surface.width, _LEAST_SIZE[0]), max(surface.height, _LEAST_SIZE[1])
        font = paint.font_near(min(size[0] / 110, size[1] / 68), 11, 26)
        self._pictures += 1
        if size != self._canvas.size:
            self._canvas, self._pictures = Surface(size, 0, surface), 0
        if self.view.is_stopped or self._pictures % _PANELS_EVERY == 0:
            self._draw_all(font)
        elif game := self._place_of(video.GamePanel.title):
            self._draw_place(game, font, [])
        surface.blit(self._canvas)
        if self._tip:
            self._draw_tip(surface, font)

    def _draw_tip(self, surface: Surface, font: paint.Font) -> None:
        columns = min(surface.width // font.width - 4, _TIP_COLUMNS)
        lines = paint.wrapped(" ".join(self._tip.split()), columns, 12)
        runs, (x, y) = [(line, paint.TEXT) for line in lines], self._pointer
        paint.draw_message(surface, font, runs, paint.BLUE, topleft=(x, y + font.height))

    def _draw_all(self, font: paint.Font) -> None:
        area, bar = self._canvas.get_rect(), font.height * 3 // 2
        self._canvas.fill(paint.BACKDROP)
        self._spots, self._tip = [], ""
        between = Rect(layout.GAP, bar, area.width - 2 * layout.GAP, area.height - 2 * bar)
        self._places = layout.arrange(between, font, self.machine.specification.most_lines)
        for place in self._places:
            self._draw_place(place, font, self._spots)
        header, footer = (
            PanelPage(self._canvas, Rect(0, y, area.width, bar), font, self._spots)
            for y in (0, area.height - bar)
        )
        self._draw_header(header)
        if self.view.prompt:
            self._draw_prompt(footer, self.view.prompt)
        else:
            self._draw_keys(footer)

    def _draw_place(self, place: layout.Pane, font: paint.Font, spots: list[Spot]) -> None:
        canvas, panel = self._canvas, self._front(place)
        strip = Rect(place.area.topleft, (place.area.width, font.height * 5 // 4))
        body = Rect(strip.bottomleft, (strip.width, place.area.height - strip.height))
        canvas.fill(paint.PANEL, body)
        canvas.set_clip(body)
        page = PanelPage(canvas, body, font, spots)
        page.pointer = self._pointer
        panel.draw(page)
        self._tip = page.tip or self._tip

        canvas.set_clip(strip)
        canvas.fill(paint.RAISED, strip)
        tabs = [(title, partial(self.raise_panel, title)) for title in place.titles]
        if sum(len(title) + 2 for title in place.titles) * font.width > strip.width:
            before, after = (partial(self.next_tab, panel.title, step) for step in (-1, 1))
            count = f"{place.titles.index(panel.title) + 1} of {len(place.titles)}"
            tabs = [("<", before), (">", after), (panel.title, after), (count, after)]
        tab_page = PanelPage(canvas, strip, font, spots)
        x, y = strip.x, strip.y + font.height // 8
        for title, action in tabs:
            tab = Rect(x, strip.y, (len(title) + 2) * font.width, strip.height)
            if title == panel.title and len(tabs) > 1:
                canvas.fill(paint.BLUE, (tab.x + 2, tab.bottom - 2, tab.width - 4, 2))
            color = paint.TEXT if title == panel.title else paint.DIM
            font.draw(canvas, title, x + font.width, y, color)
            tab_page.on_click(tab, action)
            x = tab.right
        caption_x = strip.right - (len(page.caption) + 1) * font.width
        if caption_x >= x:
            font.draw(canvas, page.caption, caption_x, y, paint.DIM)
        canvas.set_clip(None)

    def _draw_header(self, page: PanelPage) -> None:
        machine, font = self.machine, page.font
        word, color = self.state
        badge = Rect(layout.GAP, page.y, 11 * font.width, font.height)
        pygame.draw.rect(page.surface, color, badge, border_radius=4)
        font.draw(page.surface, word.center(11), *badge.topleft, paint.BACKDROP)
        line = machine.board.vdp.line_at(machine.cycles)
        time = f"frame {machine.frame}"
        if self.view.session.in_past:
            time += f" of {self.view.session.last_frame}"
        if self.view.is_stopped and page.columns > 90:
            beam = "vertical blank" if line < 0 else f"line {line}"
            time += f", {beam}, cycle {machine.cycles:,}"
        x = page.area.right - (len(time) + 1) * font.width
        font.draw(page.surface, time, x, page.y, paint.DIM)
        page.surface.set_clip((0, 0, x - font.width, page.area.height))
        runs = [(f" {machine.program.name}  ", paint.TEXT), (self.reason, color)]
        if self.view.is_stopped and self.view.remark:
            runs += [("  " if self.reason else "", color), (self.view.remark, paint.BLUE)]
        page.write(runs, badge.right, page.y)
        page.surface.set_clip(None)

    def _draw_keys(self, page: PanelPage) -> None:
        """As many as fit, each a button too. The first, which is help, always does."""
        x = page.left
        for key, word in self.footer:
            button = Rect(x, page.y, (len(key) + len(word) + 1) * page.font.width, page.font.height)
            if button.right > page.area.right:
                break
            page.write([(f"{key} ", paint.YELLOW), (word, paint.TEXT)], x, page.y)
            if action := self.by_key[key].action:
                page.on_click(button, action)
            x = button.right + 2 * page.font.width

    def _draw_prompt(self, page: PanelPage, prompt: Prompt) -> None:
        page.surface.fill(paint.RAISED, page.area.inflate(0, -4))
        room = max(page.columns - len(prompt.text) - len(self._complaint) - 6, 0)
        question = prompt.question[:room] + ": "
        typed = prompt.text[-max(page.columns - 4, 1) :]
        x = page.write([(question, paint.YELLOW), (typed, paint.TEXT)], page.left, page.y)
        page.surface.fill(paint.TEXT, (x + 1, page.y, 2, page.font.height))
        names = "  ".join(self._completions(prompt.text)[1][:12])
        after = (self._complaint, paint.RED) if self._complaint else (names, paint.DIM)
        page.write([after], x + 3 * page.font.width, page.y)

    def overlay_area(self, surface: Surface) -> Rect:
        """Over the game, unless that is too small to read an error in."""
        game = self._place_of(video.GamePanel.title)
        return game.area if game and game.area.height > 300 else surface.get_rect().inflate(0, -40)
