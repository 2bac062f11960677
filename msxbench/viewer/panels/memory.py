"""Memory and VRAM as bytes, who last wrote a byte, and the load of each frame."""

from functools import partial

from pygame import Rect

from msxbench.debugger import StackFrame, Write
from msxbench.errors import brief
from msxbench.viewer import paint
from msxbench.viewer.panels.page import SELECTED, Panel, PanelPage, Point, Runs
from msxbench.viewer.panels.view import SPACE_TITLES, Byte, View

_PRINTABLE = bytes(code if 32 <= code < 127 else ord(".") for code in range(256))
_HIGH_LOADS = ((0.98, paint.RED), (0.8, paint.YELLOW))


class MemoryPanel(Panel):
    def __init__(self, view: View, space: str) -> None:
        super().__init__(view)
        self.title = SPACE_TITLES[space]
        self._space = space
        self._shown: tuple[int, int] | None = None

    def draw(self, page: PanelPage) -> None:
        memory, places = self.view.memory_of(self._space), self.machine.places
        digits = len(f"{len(memory) - 1:X}")
        across = next((count for count in (16, 8) if digits + 3 * count <= page.columns), 4)
        has_text = digits + 4 * across + 2 <= page.columns
        chosen = self.view.memory_at[self._space]
        if self._shown != (chosen, across):
            is_on_show = 0 <= chosen // across - self.top < page.rows
            self.top = self.top if is_on_show and self._shown else chosen // across
            self._shown = chosen, across
        name = "" if self._space == "vram" else places.name_at(places.locate(chosen))
        page.caption = f"{chosen:04X}h {name}".strip()
        for index in self.visible(page, len(memory) // across):
            start = index * across
            data = memory.read(start, across)
            text = "  " + data.translate(_PRINTABLE).decode() if has_text else ""
            address = f"{start:0{digits}X} "
            row = page.row([(address, paint.DIM), (data.hex(" ").upper(), paint.TEXT)])
            page.write([(text, paint.DIM)], page.cells(row, digits + 3 * across, 0).x, row.y)
            cells = page.cells(row, digits + 1, 3 * across - 1)
            page.on_click_at(cells, partial(self._ask, start, 3 * page.font.width))
            if chosen // across == index:
                page.outline(page.cells(row, digits + 1 + 3 * (chosen % across), 2))

    def _ask(self, start: int, cell_width: int, point: Point) -> None:
        address = self.view.memory_at[self._space] = start + point[0] // cell_width
        self.view.ask(f"{self.title} {address:04X}h", [Byte("byte", self._space, address)])


class LastWritePanel(Panel):
    """A byte that was copied, as from a sprite buffer, also has a row for its original."""

    title = "Last write"

    def draw(self, page: PanelPage) -> None:
        view = self.view
        if not view.bytes:
            page.hint("Click a sprite, a tile, a variable or a byte to see the line that wrote it.")
            return
        page.caption = view.subject
        rows: list[tuple[Runs, Write | None]] = []
        widest = max((len(_place(w)) for byte in view.bytes for w in byte.writes), default=0)
        for byte in view.bytes:
            head = [(f"{byte.role:15}", paint.BLUE), (f"{byte.address:04X} ", paint.DIM)]
            if not byte.write:
                rows.append(([*head, (byte.remark, paint.DIM)], None))
            for write in byte.writes:
                if write is not byte.write:
                    head = [(f"{'  copied from':15}{write.where.address:04X} ", paint.DIM)]
                rows.append(([*head, *_described(write, widest, page.columns)], write))
        for index in self.visible(page, len(rows)):
            runs, found = rows[index]
            author = found.author if found else None
            fill = SELECTED if author and view.focus == (author.span, author.where) else None
            row = page.row(runs, partial(view.look_at_write, found) if found else None, fill)
            if found and author and author != found.stack[0]:
                self._instruction(page, row, sum(len(text) for text, _ in runs), found.stack[0])

    def _instruction(self, page: PanelPage, row: Rect, used: int, frame: StackFrame) -> None:
        """The user's line called the BIOS or the library, where this one did the writing."""
        text = f"via {brief(frame.span) or frame.name}"
        column = max(used + 2, page.columns - 24)
        if column + 10 <= page.columns:
            place = page.cells(row, column, len(text))
            page.write([(text, paint.DIM)], *place.topleft)
            page.on_click(place, partial(self.view.look_at, frame.span, frame.where))


def _place(write: Write) -> str:
    author = write.author
    return (brief(author.span) or author.name) if author else "an edit here"


def _described(write: Write, widest: int, columns: int) -> Runs:
    when = f"frame {write.frame}{'' if write.is_last else '+'}"
    code = " ".join(write.span.text.split()) if write.span else ""
    runs = [(f"{write.value:02X} ", paint.TEXT), (f"{_place(write):{widest}}  ", paint.YELLOW)]
    return [*runs, (f"{when:12} " if columns > 70 else "", paint.DIM), (code, paint.TEXT)]


class LoadPanel(Panel):
    """A bar for each frame: the share of it in which the CPU was not waiting."""

    title = "Load"

    def draw(self, page: PanelPage) -> None:
        session, area = self.view.session, page.rest
        width = max(page.font.width // 3, 2)
        loads = session.loads(area.width // width)
        if loads:
            page.caption = f"last frame {loads[-1]:.0%}, worst {max(loads):.0%}"
        for share in 0, 0.5, 1:
            y = area.bottom - 1 - round(share * (area.height - 1))
            page.surface.fill(paint.RAISED, (area.x, y, area.width, 1))
        bars = Rect(area.right - len(loads) * width, area.y, len(loads) * width, area.height)
        for index, load in enumerate(loads):
            height = max(round(load * area.height), 1)
            color = next((color for least, color in _HIGH_LOADS if load > least), paint.GREEN)
            page.surface.fill(color, (bars.x + index * width, area.bottom - height, width, height))
        page.on_click_at(bars, partial(self._go, session.machine.frame - len(loads), width))

    def _go(self, first: int, width: int, point: Point) -> None:
        self.view.wanted_frame = first + point[0] // width
