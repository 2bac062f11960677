"""Registers, the stack, watched values and breakpoints, of a made-up machine."""

from types import SimpleNamespace
from unittest.mock import Mock, call

import pytest

from msxbench.debugger import Breakpoint, StackFrame, Stop
from msxbench.debugger.expressions import Variable, contents_text
from msxbench.errors import Span, UsageError
from msxbench.viewer.paint import (
    EDGE,
    RED,
    YELLOW,
)
from msxbench.viewer.panels import cpu
from msxbench.viewer.panels.page import SELECTED
from tests.viewer.grid import click, painted, rows, show


def test_registers_stand_in_three_columns_and_a_changed_one_is_yellow(view):
    names = "af bc de hl alt_af alt_bc alt_de alt_hl pc sp ix iy i r"
    values = dict.fromkeys(names.split(), 1)
    view.registers_before = SimpleNamespace(**values | {"alt_af": 2})
    view.session.machine.registers = SimpleNamespace(**values, flags=Mock(zero=False))
    view.session.machine.places.locate = lambda address: Mock(chip=f"{address:04X}h")
    page, spots = show(cpu.RegistersPanel(view), height=104)
    assert rows(page)[::5] == ["AF  0001AF' 0001PC  0001", "pages 0000 4000 8000 C000"]
    assert [text for text in page.font.texts if text[3] == YELLOW] == [("0001", 138, 24, YELLOW)]
    assert [text[0] for text in page.font.texts if text[3] == EDGE] == ["Z "]
    assert spots[2].place == (194, 24, 64, 16)


@pytest.mark.parametrize(
    ("sp", "value", "name", "last"),
    [(0xF000, 0x4000, "a+99", "F01E 4000 a+99"), (0xFFFC, 0x4000, "a+100", "FFFE 4000 "),
     (0xFFFB, 0x3FFF, "a", "FFFD 3FFF ")],
)  # fmt: skip
def test_the_stack_has_16_words_named_only_near_a_label(view, sp, value, name, last):
    machine = view.session.machine
    view.session.stack.return_value, machine.registers.sp = [], sp
    machine.memory.word.return_value, machine.places.name_at.return_value = value, name
    assert rows(show(cpu.StackPanel(view), height=400)[0])[-1] == last


def test_the_calls_come_before_the_words_and_a_click_shows_one(view):
    machine, span = view.session.machine, Span("src/a.asm", 3)
    view.session.stack.return_value = [
        StackFrame("isr", "there", None, "here"),
        StackFrame("main", "here", span, "interrupt"),
    ]
    machine.registers.sp, machine.memory.word.return_value = 0xF000, 1
    _, spots = show(cpu.StackPanel(view))
    click(spots, 20, 40)
    page, _ = show(cpu.StackPanel(view))
    assert rows(page) == ["isr ", "interrupted main a.asm:3", "F000 0001 ", "F002 0001 "]
    assert (view.focus, painted(page.surface, SELECTED)) == ((span, "here"), (10, 40, 336, 16))


@pytest.mark.parametrize(
    ("columns", "address", "name", "size"),
    [(60, 0xC000, "counter".ljust(22), 24), (16, 0xFFFE, "counter ", 2), (14, 0, "count… ", 24),
     (4, 0, "coun… ", 24)],
)  # fmt: skip
def test_a_long_variable_is_cut(view, columns, address, name, size):
    view.session.variables.return_value = [Variable("counter", address, 99)]
    view.session.machine.program = Mock(declarations=None)
    view.session.machine.memory.read = lambda _, count: bytes(count)
    view.watches, view.session.show.return_value = ["a"], "1"
    page, spots = show(cpu.WatchPanel(view), columns)
    assert rows(page)[::2] == ["× a".ljust(len(name)) + "1", name + contents_text(bytes(size))]
    assert spots[0].place == (10, 24, 24, 16)
    spots[-1].action((0, 0))
    assert [byte.address - address for byte in view.bytes] == [0, 1, 2, 3][:size]


def test_a_watch_shows_its_error_and_a_variable_of_c_its_value(view):
    def show_value(text):
        if text == "gone":
            raise UsageError("no such name")
        return "{x = 1}"

    session, view.watches = view.session, ["gone"]
    session.variables.return_value = [Variable("hero", 0xC010, 2), Variable("own", 0xC020, 1)]
    session.names().is_librarys = lambda variable: variable.name == "hero"
    session.show, session.machine.memory.read = show_value, lambda _, count: bytes(count)
    page, spots = show(cpu.WatchPanel(view), 16, pointer=(20, 72))
    assert rows(page) == [
        "× gone  no such name",
        "+ add a watch (W)",
        "own     {x = 1}",
        "hero    {x = 1}",
    ]
    assert (page.font.texts[2][3], page.tip) == (RED, "hero at C010h = {x = 1}")
    for y in 24, 40, 56:
        click(spots, 20, y)
    assert (view.watches, view.prompt.question) == ([], "Watch a variable or an expression")
    assert (view.subject, view.memory_at["memory"]) == ("own", 0xC020)


def test_breakpoints_are_listed_with_their_terms_and_take_clicks(view):
    session, span = view.session, Span("a.asm", 3)
    first, second, _, _ = session.breakpoints = [
        Breakpoint("go", span=span, locations=["here", "there"], condition="a", hits="2", log="b"),
        Breakpoint("x", "vram", "read", length=2, enabled=False, locations=["here"]),
        Breakpoint("y", "memory"),
        Breakpoint("lost", problem="is gone"),
    ]
    session.stop = Stop("watchpoint", breakpoints=(second,))
    page, spots = show(cpu.BreakpointsPanel(view), height=104)
    assert rows(page) == [
        "× on  a.asm:3 if a hits 2 log b ", "× off read VRAM x, 2 bytes ", "× on  write y ",
        "× on  lost is gone", "+ break at (B)", "+ stop on a write (X)",
    ]  # fmt: skip
    assert painted(page.surface, SELECTED) == (10, 40, 336, 16)
    assert [spot.place for spot in spots[1:5]] == [
        (x, y, 24, 16) for y in (24, 40) for x in (10, 34)
    ]
    session.reset_mock()
    for x, y in (33, 24), (34, 24), (57, 40), (58, 24):
        click(spots, x, y)
    assert session.method_calls == [
        call.remove(first),
        call.enable(first, False),
        call.enable(second, True),
    ]
    assert view.focus == (span, "here")
    for y, start in (88, "Break at"), (104, "Stop on"):
        click(spots, 20, y)
        assert view.prompt.question.startswith(start)


def test_the_log_has_the_latest_first_and_comes_to_the_front_once(view):
    assert rows(show(cpu.LogPanel(view), 80)[0])[0].startswith("A breakpoint such as")
    for view.session.machine.frame in 1, 2, 3:
        view.note("hit")
    assert rows(show(cpu.LogPanel(view))[0]) == [f"frame {n}: hit" for n in (3, 2, 1)]
    assert view.wanted_panels == ["Log"]
