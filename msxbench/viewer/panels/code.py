"""Source, disassembly, and the list of source files."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import pygame
from pygame import Rect

from msxbench.debugger import Breakpoint, Line
from msxbench.debugger.lines import is_same_line
from msxbench.errors import Span, brief, is_c_source, is_library, short_path
from msxbench.isa.decoding import cycles_text
from msxbench.program import Location
from msxbench.viewer import paint
from msxbench.viewer.panels.page import PRESENT, SELECTED, Panel, PanelPage, Runs
from msxbench.viewer.panels.view import Focus, View

_TOKEN = re.compile(
    r"""(?P<comment>;.*)|(?P<text>"[^"]*"|(?<!\w)'[^']*')|(?P<number>[$#%]?\b\d\w*|[$#][\da-fA-F]+\b)"""
    r"|(?P<label>^[\w.@]+:*|[\w.@]+:+)|(?P<word>[\w.@]+)|(?P<other>\s+|.)"
)
_C_TOKEN = re.compile(
    r"""(?P<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*(?:\s.*|/|$))|(?P<text>"(?:\\.|[^"])*"|'(?:\\.|[^'])*')"""
    r"|(?P<number>\b\d\w*)|(?P<keyword>#\s*\w+|\b(?:if|else|for|while|do|switch|case|default|break"
    r"|continue|return|goto|static|const|extern|volatile|typedef|struct|union|enum|sizeof)\b)"
    r"|(?P<word>\w+(?:(?:\.|->)\w+)*)|(?P<other>\s+|.)"
)
_COLORS = {
    "keyword": paint.BLUE,
    "comment": paint.DIM,
    "text": paint.GREEN,
    "number": paint.VIOLET,
    "label": paint.YELLOW,
}
_LONGEST_LINE = 1000
_GUTTER = 7
_CYCLES_COLUMNS = 6


def _tokens(line: str, is_c: bool) -> Iterator[re.Match[str]]:
    return (_C_TOKEN if is_c else _TOKEN).finditer(line[:_LONGEST_LINE])


def _from_column(runs: Runs, column: int) -> Runs:
    rest = []
    for text, color in runs:
        rest.append((text[column:], color))
        column = max(column - len(text), 0)
    return rest


def _cycles_run(code: bytes) -> tuple[str, paint.Color]:
    text = cycles_text(code)
    if len(text) >= _CYCLES_COLUMNS:  # a long line of C, or a macro
        text = text.partition("/")[0]
    return f"{text:>{_CYCLES_COLUMNS - 1}} ", paint.CYCLES


@lru_cache(maxsize=1024)
def colored(line: str, is_c: bool = False) -> Runs:
    """Colours that suit every dialect: the first word that is no label is the operation."""
    runs, has_operation = [], is_c
    for token in _tokens(line, is_c):
        color = _COLORS.get(token.lastgroup or "", paint.TEXT)
        if token.lastgroup == "word" and not has_operation:
            color, has_operation = paint.BLUE, True
        runs.append((token[0], color))
    return runs


class _CodePanel(Panel):
    """A click in the gutter sets a breakpoint; one on the text moves the cursor there."""

    _followed: tuple[Focus | None, int] = None, 0  # at the last drawing, with the number of rows

    def focus_has_moved(self, page: PanelPage) -> bool:
        """Or may have gone out of sight, as the panel has another size."""
        focus, rows = self._followed
        self._followed = self.view.focus, page.rows
        return focus is not self.view.focus or rows != page.rows

    def line(
        self,
        page: PanelPage,
        runs: Runs,
        focus: Focus,
        place: Span | Location,
        is_present: bool,
        is_chosen: bool,
        points: list[Breakpoint],
    ) -> Rect:
        fill = SELECTED if is_chosen else None
        if is_present:
            fill = PRESENT
        row = page.row(runs, partial(self.view.look_at, *focus), fill)
        if row.bottom > page.area.bottom:
            return row
        gutter = Rect(row.x, row.y, _GUTTER * page.font.width, row.height)
        page.on_click(gutter, partial(self.view.session.toggle, place))
        size = page.font.height * 0.28
        for point in points:
            color, middle = paint.VIOLET if point.log else paint.RED, page.left - size / 4
            ring = 0 if point.enabled else 1
            pygame.draw.aacircle(page.surface, color, (middle, row.centery), size, ring)
        if is_present:
            x, y = gutter.right + size / 4, row.centery
            arrow = [(x - size, y - size), (x + size / 2, y), (x - size, y + size)]
            pygame.draw.polygon(page.surface, paint.YELLOW, arrow, 1 if self.view.caller else 0)
        return row


class DisassemblyPanel(_CodePanel):
    title = "Disassembly"
    _first = Location("cartridge", 0, 0x4000)  # the line at the top

    def _line_from(self, where: Location, rows: int) -> Line:
        lines = self.view.session.disassemble(where, max(-rows, 0), abs(rows) + 1)
        return lines[0 if rows < 0 else -1]

    def scroll(self, rows: int) -> None:
        self._first = self._line_from(self._first, rows).where

    def move_cursor(self, rows: int) -> None:
        if where := self.view.focus.where:
            line = self._line_from(where, rows)
            self.view.look_at(line.span, line.where)

    def draw(self, page: PanelPage) -> None:
        view, session = self.view, self.view.session
        present = self.machine.places.next_instruction()
        if not (view.focus.where or view.focus.span):
            view.look_at(None, present)
        chosen, shown = view.focus.where or present, view.caller.where if view.caller else present
        lines = session.disassemble(self._first, 0, page.rows)
        on_show, rows_used = [], 0
        for line in lines:
            rows_used += 2 if line.label else 1
            if rows_used < page.rows:
                on_show.append(line.where)
        if self.focus_has_moved(page) and chosen not in on_show:
            lines = session.disassemble(chosen, page.rows // 4, page.rows)
            self._first = lines[0].where
        points = [point for point in session.breakpoints if point.space == "code"]
        page.caption = f"{lines[0].where.chip}, bank {lines[0].where.bank}"
        for line in lines:
            if line.label:
                page.row([(f"{'':{_GUTTER}}{line.label}:", paint.YELLOW)])
            head = f" {line.where.address:04X}  {line.code.hex().upper():8}"
            code = b"" if line.text.startswith(("db", "dw")) else line.code
            marks = view.is_stopped and line.where == shown, line.where == chosen
            runs = [(head, paint.DIM), _cycles_run(code), *colored(" " + line.text)]
            focus = Focus(line.span, line.where)
            here = [point for point in points if point.is_at(line.where)]
            self.line(page, runs, focus, line.where, *marks, here)


class SourcePanel(_CodePanel):
    """Where the code has no source, its disassembly stands in."""

    title = "Source"

    def __init__(self, view: View, disassembly: DisassemblyPanel) -> None:
        super().__init__(view)
        self._disassembly = disassembly
        self._path = ""
        self._column = 0  # the first on show

    @property
    def _chosen(self) -> Span | None:
        """The build that a save state carries has line numbers, but no text."""
        span = self.view.focus.span
        return span if span and self.view.sources.lines(span.path) else None

    def scroll(self, rows: int) -> None:
        if self._chosen:
            super().scroll(rows)
        else:
            self._disassembly.scroll(rows)

    def scroll_sideways(self, columns: int) -> None:
        self._column = max(self._column + columns, 0)

    def move_cursor(self, rows: int) -> None:
        if span := self._chosen:
            number = min(max(span.line + rows, 1), len(self.view.sources.lines(span.path)))
            self.view.look_at(Span(span.path, number))
        else:
            self._disassembly.move_cursor(rows)

    def draw(self, page: PanelPage) -> None:
        view, session = self.view, self.view.session
        if not (chosen := self._chosen):
            self._disassembly.draw(page)
            return
        path, lines = chosen.path, view.sources.lines(chosen.path)
        is_on_show = path == self._path and 0 <= chosen.line - 1 - self.top < page.rows
        if self.focus_has_moved(page) and not is_on_show:
            self.top = chosen.line - 1 - page.rows // 3
        self._path = path
        page.caption = brief(chosen)
        present = session.span if view.is_stopped else None
        if view.is_stopped and view.caller:
            present = view.caller.span
        visible, code = self.visible(page, len(lines)), view.sources.code(path)
        widest = max((len(lines[index]) for index in visible), default=0)
        room = page.columns - _GUTTER - _CYCLES_COLUMNS
        self._column = min(self._column, max(widest - room, 0))
        for index in visible:
            span, text = Span(path, index + 1), lines[index]
            marks = bool(present and is_same_line(present, span)), span.line == chosen.line
            points = [at for at in session.breakpoints if at.span and is_same_line(at.span, span)]
            cycles = _cycles_run(code[span.line].code if span.line in code else b"")
            shown = _from_column(colored(text, is_c_source(path)), self._column)
            runs = [(f"{span.line:5}  ", paint.DIM), cycles, *shown]
            row = self.line(page, runs, Focus(span), span, *marks, points)
            if row.bottom <= page.area.bottom:
                if len(text) > room:
                    page.on_hover(row, text.strip())
                self._words(page, row, span, text)

    def _words(self, page: PanelPage, row: Rect, span: Span, text: str) -> None:
        """Outline what was searched for, and let the names be pointed at."""
        view, start = self.view, _GUTTER + _CYCLES_COLUMNS - self._column
        if view.found_text and (at := text.lower().find(view.found_text.lower())) >= self._column:
            page.outline(page.cells(row, start + at, len(view.found_text)).inflate(0, -2))
        for token in _tokens(text, is_c_source(span.path)):
            if token.lastgroup not in ("word", "label") or token.start() < self._column:
                continue
            name = token[0].rstrip(":")
            place = page.cells(row, start + token.start(), len(name)).clip(page.area)
            page.on_click(place, partial(self._follow, name, span))
            if place.collidepoint(page.pointer) and (meaning := view.sources.meaning(name, span)):
                page.tip = meaning.text
                page.surface.fill(paint.TEXT, (place.x, place.bottom - 2, place.width, 1))

    def _follow(self, name: str, span: Span) -> None:
        view = self.view
        view.look_at(span)
        meaning = view.sources.meaning(name, span)
        if meaning and meaning.address is not None:
            view.memory_at["memory"] = meaning.address
        home = view.sources.definition(name, span)
        if home and not is_same_line(home, span):
            view.jump_to(home)
            view.remark = "Backspace goes back"


class FilesPanel(Panel):
    title = "Files"

    def draw(self, page: PanelPage) -> None:
        files = self.view.sources.files
        if not files:
            page.hint("This program has no source.")
        for index in self.visible(page, len(files)):
            path = Path(short_path(files[index]))
            runs = [(f"{path.name:20} ", paint.TEXT), (str(path.parent), paint.DIM)]
            if is_library(files[index]):
                runs = [(f"{path.name:20} library", paint.DIM)]
            page.row(runs, partial(self._open, files[index]))

    def _open(self, path: str) -> None:
        self.view.look_at(Span(path, 1))
        self.view.wanted_panels.append(SourcePanel.title)
