"""Registers, the stack, watched values and breakpoints."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from msxbench.debugger import StackFrame
from msxbench.debugger.expressions import Variable, contents_text
from msxbench.errors import MsxbenchError, brief
from msxbench.msx.memory import PAGE_SIZE
from msxbench.viewer import paint
from msxbench.viewer.panels import prompts
from msxbench.viewer.panels.page import SELECTED, Panel, PanelPage
from msxbench.viewer.panels.view import Byte

_REGISTER_ROWS = ("af alt_af pc", "bc alt_bc sp", "de alt_de ix", "hl alt_hl iy")
_FLAGS = {"S": "sign", "Z": "zero", "H": "half", "P": "parity", "N": "subtract", "C": "carry"}
_STACK_WORDS = 16
_MOST_BYTES_SHOWN = 24


class RegistersPanel(Panel):
    """What the last step changed is yellow."""

    title = "Registers"

    def draw(self, page: PanelPage) -> None:
        view, machine = self.view, self.machine
        now = machine.registers
        before = view.registers_before if view.is_stopped else now
        for names in _REGISTER_ROWS:
            row = page.row([])
            for column, name in enumerate(names.split()):
                value = getattr(now, name)
                color = paint.TEXT if value == getattr(before, name) else paint.YELLOW
                label = name[4:].upper() + "'" if name.startswith("alt_") else name.upper()
                place = page.cells(row, 11 * column, 8)
                page.write([(f"{label:4}", paint.DIM), (f"{value:04X}", color)], *place.topleft)
                page.on_click(place, partial(prompts.assign, view, f"{name} = "))
        cpu = machine.board.cpu
        flags = [
            (f"{letter} ", paint.GREEN if getattr(now.flags, name) else paint.EDGE)
            for letter, name in _FLAGS.items()
        ]
        interrupts = " EI " if cpu.interrupts_enabled else " DI "
        page.row([*flags, (interrupts, paint.TEXT), (f" I {now.i:02X}  R {now.r:02X}", paint.DIM)])
        pages = (machine.places.locate(address) for address in range(0, 0x10000, PAGE_SIZE))
        page.row([("pages ", paint.DIM), (" ".join(where.chip[:4] for where in pages), paint.TEXT)])
        page.caption = "halted" if cpu.halted else ""


class StackPanel(Panel):
    """The calls that led here, and then the words as they lie in memory."""

    title = "Stack"

    def draw(self, page: PanelPage) -> None:
        machine = self.machine
        frames = self.view.session.stack() if self.view.is_stopped else []
        sp = machine.registers.sp
        words = range(sp, min(sp + 2 * _STACK_WORDS, 0xFFFF), 2)
        for index in self.visible(page, len(frames) + len(words)):
            if index < len(frames):
                self._call(page, frames[index])
            else:
                address = words[index - len(frames)]
                value = machine.memory.word(address)
                name = machine.places.name_at(machine.places.locate(value))
                # Most words are data, and a label that lies far before one would mislead.
                name = name if value >= 0x4000 and len(name.partition("+")[2]) <= 2 else ""
                runs = [(f"{address:04X} ", paint.DIM), (f"{value:04X} ", paint.TEXT)]
                page.row([*runs, (name, paint.DIM)])

    def _call(self, page: PanelPage, frame: StackFrame) -> None:
        kind = {"interrupt": "interrupted ", "macro": "macro in "}.get(frame.kind, "")
        runs = [(kind, paint.VIOLET), (f"{frame.name} ", paint.BLUE)]
        runs += [(brief(frame.span), paint.DIM)]
        fill = SELECTED if self.view.focus == (frame.span, frame.where) else None
        page.row(runs, partial(self.view.look_at, frame.span, frame.where), fill)


class WatchPanel(Panel):
    """The user's expressions, and then every variable in RAM: the library's last."""

    title = "Watch"
    _machine: object = None  # whose variables these are
    _variables: Sequence[Variable] = ()

    def draw(self, page: PanelPage) -> None:
        view, session = self.view, self.view.session
        if self._machine is not session.machine:
            self._machine = session.machine
            self._variables = sorted(session.variables(), key=session.names().is_librarys)
        watches, variables = view.watches, self._variables
        width = max(min(page.columns // 2, 22), 6)
        for index in self.visible(page, len(watches) + 1 + len(variables)):
            if index < len(watches):
                self._watch(page, watches[index], width)
            elif index == len(watches):
                page.row([("+ add a watch (W)", paint.DIM)], partial(prompts.watch, view))
            else:
                name, address, size = variables[index - len(watches) - 1]
                size = min(size, _MOST_BYTES_SHOWN, 0x10000 - address)
                value = contents_text(session.machine.memory.read(address, size))
                if session.machine.program.declarations:
                    with suppress(MsxbenchError):
                        value = session.show(name)
                runs = [(_cut(name, width), paint.BLUE), (value, paint.TEXT)]
                row = page.row(runs, partial(self._ask, name, address, size))
                page.on_hover(row, f"{name} at {address:04X}h = {value}")

    def _watch(self, page: PanelPage, text: str, width: int) -> None:
        try:
            value = self.view.session.show(text), paint.TEXT
        except MsxbenchError as error:  # a new build may lack the name
            value = str(error), paint.RED
        row = page.row([("× ", paint.DIM), (_cut(text, width - 2), paint.YELLOW), value])
        page.on_click(page.cells(row, -1, 3), partial(self.view.watches.remove, text))

    def _ask(self, name: str, address: int, size: int) -> None:
        asked = [Byte(f"+{at}", "memory", address + at) for at in range(min(size, 4))]
        self.view.memory_at["memory"] = address
        self.view.ask(name, asked)


def _cut(text: str, width: int) -> str:
    return text.ljust(width) if len(text) < width else text[: width - 2] + "… "


class BreakpointsPanel(Panel):
    title = "Breakpoints"

    def draw(self, page: PanelPage) -> None:
        view, session = self.view, self.view.session
        points = session.breakpoints
        offers = [("+ break at (B)", prompts.break_at), ("+ stop on a write (X)", prompts.on_write)]
        for index in self.visible(page, len(points) + len(offers)):
            if index >= len(points):
                text, prompt = offers[index - len(points)]
                page.row([(text, paint.DIM)], partial(prompt, view))
                continue
            point = points[index]
            text = brief(point.span) or point.text
            if point.space != "code":
                text = f"{point.access} {point.text}"
                text += f", {point.length} bytes" if point.length > 1 else ""
            runs = [
                ("× ", paint.DIM),
                ("on  ", paint.GREEN) if point.enabled else ("off ", paint.DIM),
                (text, paint.TEXT if point.enabled else paint.DIM),
                (f" if {point.condition}" if point.condition else "", paint.YELLOW),
                (f" hits {point.hits}" if point.hits else "", paint.YELLOW),
                (f" log {point.log}" if point.log else "", paint.VIOLET),
                (f" {point.problem}", paint.RED),
            ]
            is_code = point.space == "code" and point.locations
            row = page.row(
                runs,
                partial(view.look_at, point.span, point.locations[0]) if is_code else None,
                SELECTED if session.stop and point in session.stop.breakpoints else None,
            )
            page.on_click(page.cells(row, -1, 3), partial(session.remove, point))
            page.on_click(page.cells(row, 2, 3), partial(session.enable, point, not point.enabled))


class LogPanel(Panel):
    """What logpoints have said, the latest first."""

    title = "Log"

    def draw(self, page: PanelPage) -> None:
        log = self.view.log
        if not log:
            page.hint("A breakpoint such as 'hurt log lives are {lives}' writes here.")
        for index in self.visible(page, len(log)):
            page.row([(log[-1 - index], paint.TEXT)])
