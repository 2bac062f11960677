"""The questions that the window asks in its bottom line, and what the answers do."""

import re

from msxbench.debugger import Session
from msxbench.errors import UsageError
from msxbench.viewer.panels.view import Prompt, View

_CONDITION = re.compile(r"\s+if\s+", re.IGNORECASE)
_HITS = re.compile(r"\s+hits(?=\s*[<>=%]*\s*\d+\s*$)\s+", re.IGNORECASE)
_LOG = re.compile(r"\s+log\s+", re.IGNORECASE)
_ACCESS = re.compile(r"(?:(read|write|any)\s+)?(?:(vram|port)\s+)?(.+)", re.IGNORECASE | re.S)


def _with_terms(text: str) -> tuple[str, dict[str, str]]:
    """The place, and the keywords for what follows it: `if a == 1 hits 5 log b is {b}`."""
    text, *log = _LOG.split(text, maxsplit=1)
    text, *hits = _HITS.split(text, maxsplit=1)
    place, *condition = _CONDITION.split(text, maxsplit=1)
    return place, {"condition": "".join(condition), "hits": "".join(hits), "log": "".join(log)}


def _range(session: Session, text: str) -> tuple[str, int | None]:
    """The start and the size of `first..last` or `first, size`."""
    first, dots, last = text.partition("..")
    if dots:
        names = session.names()
        if (size := names.address(last) - names.address(first) + 1) < 1:
            raise UsageError("the range ends before it starts")
        return first.strip(), size
    first, comma, count = text.partition(",")
    return first.strip(), session.evaluate(count) if comma else None


def _place(session: Session, text: str) -> str | int:
    """A symbol keeps its bank, and moves with a new build; anything else is a number."""
    is_named = text in session.machine.program.symbols or re.fullmatch(r".+:\d+", text)
    return text if is_named else session.names().address(text)


def add_breakpoint(session: Session, text: str) -> None:
    place, terms = _with_terms(text)
    session.break_at(_place(session, place), **terms)


def break_at(view: View) -> None:
    def act(text: str) -> None:
        add_breakpoint(view.session, text)
        view.wanted_panels.append("Breakpoints")

    view.prompt = Prompt(
        "Break at symbol, address or file:line [if condition] [hits 5] [log text]", act
    )


def on_write(view: View) -> None:
    def act(text: str) -> None:
        text, terms = _with_terms(text)
        match = _ACCESS.fullmatch(text)
        assert match  # any text does
        access, space = (match[1] or "write").lower(), (match[2] or "memory").lower()
        first, size = _range(view.session, match[3])
        view.session.watch(_place(view.session, first), size, space=space, access=access, **terms)
        view.wanted_panels.append("Breakpoints")

    view.prompt = Prompt("Stop on [read|any] [vram|port] address[..last] [if condition]", act)


def watch(view: View) -> None:
    def act(text: str) -> None:
        view.session.names().read(text)  # a mistake is told now, while it can be mended
        view.watches.append(text)
        view.wanted_panels.append("Watch")

    view.prompt = Prompt("Watch a variable or an expression", act)


def assign(view: View, start: str = "") -> None:
    def act(text: str) -> None:
        target, sign, value = text.partition("=")
        if not sign:
            raise UsageError("write it as in 'hl = 5', 'lives = 9' or '[0C000h] = 0'")
        view.session.assign(target, value)

    view.prompt = Prompt("Set", act, start)


def show_memory(view: View, space: str = "memory") -> None:
    def act(text: str) -> None:
        address = view.session.names().address(text)
        view.memory_of(space).read(address, 1)  # which refuses one that is out of range
        view.show_byte(space, address)

    view.prompt = Prompt(f"Show {'VRAM' if space == 'vram' else 'memory'} at", act)


def show_code(view: View) -> None:
    def act(text: str) -> None:
        places, place = view.session.machine.places, _place(view.session, text)
        where = places.in_rom(place) or places.locate(places.address_of(place))
        view.look_at(places.span_at(where), where)

    view.prompt = Prompt("Show the code at", act)


def go_to_frame(view: View) -> None:
    def act(text: str) -> None:
        view.wanted_frame = view.session.evaluate(text)

    session = view.session
    view.prompt = Prompt(f"Go to frame ({session.first_frame} to {session.last_frame})", act)
