"""Bytes, who wrote them, and the load, of a made-up machine."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from msxbench.debugger import StackFrame, Write
from msxbench.errors import Span
from msxbench.program import Location
from msxbench.viewer import paint
from msxbench.viewer.paint import (
    DIM,
    GREEN,
    RED,
    TEXT,
    YELLOW,
)
from msxbench.viewer.panels import memory
from msxbench.viewer.panels.page import SELECTED
from msxbench.viewer.panels.view import Byte
from tests.viewer.grid import page_of, painted, rows, show


@pytest.mark.parametrize(
    ("columns", "across", "has_text"),
    [(70, 16, True), (69, 16, False), (52, 16, False), (51, 8, True), (38, 8, True),
     (37, 8, False), (28, 8, False), (27, 4, True), (21, 4, False)],
)  # fmt: skip
def test_memory_shows_as_many_bytes_as_fit(columns, across, has_text):
    data = b"\x1f ~\x7f" * 1025
    view, vram = Mock(memory_at={"vram": 0x102}), Mock(__len__=lambda _: len(data))
    vram.read = lambda start, count: data[start : start + count]
    view.memory_of.return_value = vram
    page, spots = page_of(columns)
    memory.MemoryPanel(view, "vram").draw(page)
    assert page.caption == "0102h"
    assert page.font.texts[:3] == [
        ("0100 ", 18, 24, DIM),
        (" ".join(["1F 20 7E 7F"] * (across // 4)), 58, 24, TEXT),
        ("  " + ". ~." * (across // 4) if has_text else "", 50 + 24 * across, 24, DIM),
    ]
    assert painted(page.surface, YELLOW) == (105, 23, 18, 18)
    assert spots[1].place == (58, 40, 24 * across - 8, 16)
    spots[1].action((72, 0))
    assert view.memory_at["vram"] == 0x103 + across
    assert view.ask.call_args.args[0] == f"VRAM {0x103 + across:04X}h"


def test_memory_scrolls_only_if_the_chosen_byte_is_out_of_sight(view):
    machine = view.session.machine
    machine.memory = Mock(__len__=lambda _: 0x10000, read=lambda _, count: bytes(count))
    machine.places.name_at.return_value = "x"
    panel = memory.MemoryPanel(view, "memory")
    for view.memory_at["memory"], top in [
        (0x10, "0010"), (0x2F, "0010"), (0x11, "0010"), (0x18, "0010"),
        (0x30, "0030"), (0x2F, "0028"),
    ]:  # fmt: skip
        page, _ = show(panel)
        assert rows(page)[0].startswith(f"{top} 00")
    assert page.caption == "002Fh x"


@pytest.mark.parametrize(("columns", "when"), [(70, ""), (71, "frame 9+     ")])
def test_a_write_shows_its_line_its_original_and_the_routine_that_did_it(view, columns, when):
    span = Span("a.asm", 3)
    author, routine = Mock(span=span), Mock(span=Span("b.asm", 4))
    common = {"value": 5, "frame": 9, "is_last": False, "span": Mock(text=" ld  a,b")}
    origin = Mock(author=None, origin=None, where=Mock(address=0xC000), **common)
    write = Mock(author=author, origin=origin, stack=[routine], **common)
    view.bytes = [Byte("x", "vram", 1, write), Byte("y", "vram", 2)]
    page, spots = show(memory.LastWritePanel(view), columns)
    assert rows(page) == [
        f"x              0001 05 a.asm:3       {when}ld a,bvia b.asm:4",
        f"  copied from  C000 05 an edit here  {when}ld a,b",
        "y              0002 searching…",
    ]
    assert spots[1].place == (18 + 8 * (58 if when else 46), 24, 88, 16)
    for spot, frame in zip(spots, (author, routine), strict=False):
        spot.action((0, 0))
        assert view.focus.span == frame.span


def test_the_routine_is_named_only_where_there_is_room_and_the_line_on_show_is_marked(view):
    assert rows(show(memory.LastWritePanel(view), 90)[0])[0].startswith("Click a sprite")
    bios = StackFrame("WRTVRM", Location("bios", 0, 0x4D), None, "here")
    own = StackFrame("go", Location("cartridge", 0, 0x4000), Span("a.asm", 3, "ret"), "call")
    view.bytes = [Byte("x", "vram", 1, Write(Location("vram", 0, 1), 5, 9, 0, [bios, own]))]
    for columns, ending, fill in (46, "ret", None), (47, "retvia WRTVRM", (10, 24, 392, 16)):
        page, _ = show(memory.LastWritePanel(view), columns)
        assert rows(page) == [f"x              0001 05 a.asm:3  {ending}"]
        assert painted(page.surface, SELECTED) == fill
        view.look_at(own.span, own.where)


@pytest.mark.parametrize(
    ("load", "color", "height"),
    [(0, GREEN, 1), (0.8, GREEN, 80), (0.81, YELLOW, 81), (0.98, YELLOW, 98), (0.99, RED, 99)],
)
def test_a_bar_of_load(load, color, height):
    session = SimpleNamespace(loads=Mock(return_value=[load] * 3), machine=Mock(frame=50))
    view, (page, spots) = SimpleNamespace(session=session), page_of(20, 108)
    memory.LoadPanel(view).draw(page)
    session.loads.assert_called_once_with(80)
    assert painted(page.surface, color) == (172, 124 - height, 6, height)
    assert [y for y in range(200) if page.surface.get_at((18, y))[:3] == paint.RAISED] == [
        24, 73, 123,
    ]  # fmt: skip
    spots[0].action((4, 0))
    assert view.wanted_frame == 49


def test_the_load_tells_the_last_and_the_worst_and_a_larger_font_has_wider_bars(view):
    view.session.loads.return_value, (page, spots) = [0.9, 0.5, 0.25], page_of(20)
    page.font.width, page.columns = 12, 12
    memory.LoadPanel(view).draw(page)
    assert (page.caption, spots[0].place.width) == ("last frame 25%, worst 90%", 3 * 4)
