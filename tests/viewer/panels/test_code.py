"""The source, the disassembly and the list of files, of a made-up machine."""

from unittest.mock import Mock

import pytest
from pygame import Rect

from msxbench.debugger import Breakpoint, Line
from msxbench.errors import Span
from msxbench.files import BUNDLED
from msxbench.program import Location
from msxbench.viewer.paint import (
    BLUE,
    CYCLES,
    DIM,
    GREEN,
    RED,
    TEXT,
    VIOLET,
    YELLOW,
)
from msxbench.viewer.panels import code
from msxbench.viewer.panels.code import colored
from msxbench.viewer.panels.page import PRESENT, SELECTED
from msxbench.viewer.panels.sources import Meaning
from msxbench.viewer.panels.view import Focus
from tests.viewer.grid import click, painted, rows, show


def at(offset):
    return Location("cartridge", 0, 0x4000 + offset)


def test_a_line_is_coloured_by_its_parts():
    def parts(line, is_c):
        return [run for run in colored(line, is_c) if run[0].strip(" ,+(;")]

    assert parts('go: ld a,"x"+12 ; why', False) == [
        ("go:", YELLOW), ("ld", BLUE), ("a", TEXT), ('"x"', GREEN), ("12", VIOLET), ("; why", DIM),
    ]  # fmt: skip
    assert parts("f(p->x, 'a'; return 1; // why", True) == [
        ("f", TEXT), ("p->x", TEXT), ("'a'", GREEN), ("return", BLUE), ("1", VIOLET),
        ("// why", DIM),
    ]  # fmt: skip


def test_source_follows_the_cursor_only_when_that_leaves_the_page(view):
    view.session.source_lines.return_value = ["nop"] * 50
    view.session.span, view.session.breakpoints = Span("a", 20), [Mock(span=Span("a", 19), log="")]
    panel = code.SourcePanel(view, Mock())
    view.look_at(Span("a", 21))
    page, spots = show(panel, height=104)
    assert rows(page)[0] == "   19        nop"
    assert [painted(page.surface, fill).y for fill in (PRESENT, SELECTED)] == [40, 56]
    assert Rect(12, 27, 10, 10).contains(painted(page.surface, RED))
    assert painted(page.surface, YELLOW) == (62, 43, 8, 10)
    assert spots[1].place == (10, 24, 56, 16)
    for move, line, top in (3, 24, 19), (-5, 19, 19), (6, 25, 23), (-99, 1, 1), (99, 50, 45):
        panel.move_cursor(move)
        page, _ = show(panel, height=104)
        assert (page.caption, panel.top + 1) == (f"a:{line}", top)
    panel.scroll(-3)
    show(panel, height=104)
    assert panel.top + 1 == 42


@pytest.fixture
def source(view):
    """A panel on line 1 of a.asm, whose lines are in `view.sources.text`."""
    view.sources = Mock(text=["go: ld a,(speed) ; why", " nop"], code=lambda _: {})
    view.sources.lines = lambda _: view.sources.text
    view.session.span, view.session.breakpoints = None, []
    view.look_at(Span("a.asm", 1))
    return code.SourcePanel(view, Mock())


def test_cycles_stand_beside_a_line_and_long_ones_lose_their_second_number(view, source):
    for data, text in ("10fe", " 14/9 "), ("10fe00", "19/14 "), ("10fe" * 8, "  112 "):
        view.sources.code = lambda _, data=data: {1: Mock(code=bytes.fromhex(data))}
        assert show(source)[0].font.texts[1] == (text, 74, 24, CYCLES)


def test_the_marks_in_the_gutter(view, source):
    def gutter(color):
        page, spots = show(source, height=20)  # the row just fits
        click(spots, 65, 24)
        view.session.toggle.assert_called_with(Span("a.asm", 1))
        return (
            painted(page.surface, color),
            page.surface.get_at((17, 32))[:3],
            page.surface.get_at((65, 32))[:3],
        )

    point = Breakpoint("", span=Span("a.asm", 1))
    view.session.breakpoints = [point]
    assert gutter(RED)[1] == RED
    point.log = "a"
    assert gutter(VIOLET)[1] == VIOLET
    point.enabled = False
    assert gutter(VIOLET)[1] == SELECTED
    view.session.span = Span("a.asm", 1)
    assert gutter(YELLOW) == ((62, 27, 8, 10), PRESENT, YELLOW)
    view.session.span, view.caller = None, Mock(span=Span("a.asm", 1))
    assert gutter(YELLOW) == ((62, 27, 8, 10), PRESENT, PRESENT)  # a hollow arrow
    view.is_stopped = False
    assert gutter(YELLOW)[0] is None
    assert show(source, height=19)[1] == []


def test_a_long_line_scrolls_as_far_as_its_end_and_shows_whole_under_the_mouse(source):
    for by, columns, text, tip in [
        (0, 35, "go: ld a,(speed) ; why", ""),
        (5, 35, "go: ld a,(speed) ; why", ""),
        (5, 34, "o: ld a,(speed) ; why", "go: ld a,(speed) ; why"),
        (4, 20, "d a,(speed) ; why", "go: ld a,(speed) ; why"),
        (-99, 20, "go: ld a,(speed) ; why", "go: ld a,(speed) ; why"),
    ]:
        source.scroll_sideways(by)
        page, _ = show(source, columns, 20, pointer=(12, 24))
        assert (rows(page)[0][13:], page.tip) == (text, tip)


def test_what_was_found_is_outlined_unless_it_has_scrolled_away(view, source):
    view.found_text = "LD A"
    for by, place in (0, (153, 24, 34, 16)), (4, (121, 24, 34, 16)), (1, None):
        source.scroll_sideways(by)
        assert painted(show(source, 20, 20)[0].surface, YELLOW) == place


def test_a_name_is_underlined_and_explained_under_the_mouse(view, source):
    view.sources.meaning.return_value = Meaning("speed = 3")
    source.scroll_sideways(4)
    page, spots = show(source, 30, 20, pointer=(170, 30))
    assert [spot.place for spot in spots[2:]] == [
        (122, 24, 16, 16),
        (146, 24, 8, 16),
        (170, 24, 40, 16),
    ]
    assert (page.tip, painted(page.surface, TEXT)) == ("speed = 3", (170, 38, 40, 1))
    view.sources.meaning.assert_called_once_with("speed", Span("a.asm", 1))


def test_a_click_on_a_name_goes_to_its_home_and_shows_its_bytes(view, source):
    here, home = Span("a.asm", 1), Span("a.asm", 2)
    _, spots = show(source)
    for meaning, definition, focus, address in [
        (None, None, here, 0xC000), (Meaning(""), here, here, 0xC000),
        (Meaning("", 7), home, home, 7),
    ]:  # fmt: skip
        view.look_at(None)
        view.sources.meaning.return_value, view.sources.definition.return_value = (
            meaning,
            definition,
        )
        click(spots, 122, 24)
        assert (view.focus.span, view.memory_at["memory"]) == (focus, address)
        assert view.remark == ("Backspace goes back" if focus is home else "")
    view.sources.definition.assert_called_with("go", here)


@pytest.fixture
def disassembly(view):
    def disassemble(where, before, count):
        offsets = range(where.address - 0x4000 - before, 999)[:count]
        return [
            Line(at(n), b"\0", "db 0" if n == 2 else "nop", "go" if n == 0 else "", None)
            for n in offsets
        ]

    view.session.disassemble, view.session.breakpoints = disassemble, []
    view.session.machine.places.next_instruction.return_value = at(0)
    return code.DisassemblyPanel(view)


def test_disassembly_stands_in_for_source_and_follows_the_cursor(view, disassembly):
    panel = code.SourcePanel(view, disassembly)
    for offset, first in (3, "       go:"), (4, " 4003  00          5  nop"):
        view.focus = Focus(None, at(offset))
        assert rows(show(panel, height=104)[0])[0] == first
    for scroll, first in (3, " 4006"), (-4, " 4002  00             db 0"), (0, " 4002"):
        panel.scroll(scroll)
        assert rows(show(panel, height=104)[0])[0].startswith(first)
    panel.move_cursor(-1)
    assert view.focus.where == at(3)


def test_disassembly_marks_the_present_the_cursor_and_breakpoints(view, disassembly):
    def marks():
        page, _ = show(disassembly, height=104)
        assert page.caption == "cartridge, bank 0"
        places = [painted(page.surface, color) for color in (PRESENT, SELECTED, RED)]
        return [place and (place.top - 24) // 16 for place in places]

    assert (marks(), view.focus) == ([1, None, None], (None, at(0)))
    view.look_at(None, at(1))
    view.session.breakpoints = [
        Breakpoint(0, "memory", address=0x4001),
        Breakpoint(0, address=0x4002),
    ]
    assert marks() == [1, 2, 3]
    view.is_stopped = False
    assert marks() == [None, 2, 3]
    view.look_at(Span("a.asm", 1))
    assert (marks(), view.focus.where) == ([None, 1, 3], None)


def test_a_click_on_a_file_opens_it(view):
    view.sources.files = ["src/a.asm", library := str(BUNDLED / "lib" / "b.asm")]
    page, spots = show(code.FilesPanel(view))
    assert rows(page) == [f"{'a.asm':20} src", f"{'b.asm':20} library"]
    click(spots, 20, 40)
    assert (view.focus.span, view.wanted_panels) == (Span(library, 1), ["Source"])
    view.sources.files = []
    assert rows(show(code.FilesPanel(view))[0]) == ["This program has no source."]
