"""What the answers to the window's questions do."""

from functools import partial
from unittest.mock import MagicMock, Mock, call

import pytest

from msxbench.errors import Span, UsageError
from msxbench.viewer.panels import finding, prompts


@pytest.fixture
def session(view):
    view.session.machine.program.symbols = {"go": 1}
    view.session.names().address = view.session.evaluate = lambda text: int(text, 16)
    return view.session


def answer(view, ask, text):
    ask(view)
    view.prompt.act(text)


def terms(condition="", hits="", log=""):
    return {"condition": condition, "hits": hits, "log": log}


def test_a_breakpoint_has_a_place_and_then_its_terms(view, session):
    for text, expected in {
        "go": call("go", **terms()),
        "a.asm:3 IF a if b": call("a.asm:3", **terms("a if b")),
        "4010 if hits hits % 2 log a log hits 3": call(
            0x4010, **terms("hits", "% 2", "a log hits 3")
        ),
    }.items():
        answer(view, prompts.break_at, text)
        assert session.break_at.call_args == expected
    assert view.wanted_panels == ["Breakpoints"] * 3


def test_a_watchpoint_has_an_access_a_space_and_a_range(view, session):
    for text, (place, size, space, access) in {
        "go": ("go", None, "memory", "write"),
        "READ 10 .. 12": (0x10, 3, "memory", "read"),
        "Vram 10..10": (0x10, 1, "vram", "write"),
        "any port go , 20": ("go", 0x20, "port", "any"),
    }.items():
        answer(view, prompts.on_write, f"{text} if a")
        session.watch.assert_called_with(place, size, space=space, access=access, **terms("a"))
    assert view.wanted_panels == ["Breakpoints"] * 4
    with pytest.raises(UsageError, match="the range ends before it starts"):
        answer(view, prompts.on_write, "11..10")


def test_a_watch_is_added_only_if_it_can_be_read(view, session):
    answer(view, prompts.watch, "hl")
    session.names().read.side_effect = UsageError("no")
    with pytest.raises(UsageError):
        answer(view, prompts.watch, "(")
    assert (view.watches, view.wanted_panels) == (["hl"], ["Watch"])


def test_setting_a_value_and_going_to_a_frame(view, session):
    answer(view, prompts.assign, "a = b == 1")
    session.assign.assert_called_once_with("a ", " b == 1")
    with pytest.raises(UsageError, match="write it as in 'hl = 5'"):
        answer(view, prompts.assign, "a")
    session.last_frame = 99
    answer(view, prompts.go_to_frame, "10")
    assert (view.prompt.question, view.wanted_frame) == ("Go to frame (0 to 99)", 0x10)


@pytest.mark.parametrize(
    ("space", "title", "word"), [("memory", "Memory", "memory"), ("vram", "VRAM", "VRAM")]
)
def test_showing_and_finding_bytes(view, session, space, title, word):
    data = b"aaa.\naXa"
    bytes_there = MagicMock(__len__=lambda _: len(data))
    bytes_there.read.side_effect = lambda start, count: data[start : start + count]
    setattr(session.machine, space, bytes_there)
    answer(view, partial(prompts.show_memory, space=space), "1")
    bytes_there.read.assert_called_once_with(1, 1)
    assert (view.prompt.question, view.wanted_panels) == (f"Show {word} at", [title])
    find = partial(finding.in_memory, space=space)
    answer(view, find, "61 ??61")  # at 0 and 5
    assert view.prompt.question == f'Find in {word}: 3E ?? C9 or "text"'
    assert (view.memory_at[space], view.remark) == (5, "match 2 of 2; N for the next")
    answer(view, find, '"aa"')
    for step, address in (1, 1), (1, 0), (-1, 1), (-1, 0):
        finding.again(view, step)
        assert view.memory_at[space] == address
    for text, address in ("2e ??", 3), ('"."', 3), ('"a"', 5), ("61", 5):
        answer(view, find, text)
        assert view.memory_at[space] == address
    for text, message in ("123", "write bytes as in"), ("ff", "ff was not found"):
        with pytest.raises(UsageError, match=message):
            answer(view, find, text)


def test_code_is_shown_in_its_own_bank_or_else_where_the_cpu_sees_it(view, session):
    places = session.machine.places
    places.span_at, places.locate, places.address_of = str.upper, "at {}".format, abs
    for places.in_rom.return_value, text, where in ("bank", "go", "bank"), (None, "10", "at 16"):
        answer(view, prompts.show_code, text)
        assert view.focus == (where.upper(), where)


def test_a_search_of_the_source_goes_through_the_files_and_round_the_end(view):
    with pytest.raises(UsageError, match="Nothing has been searched for"):
        finding.again(view, 1)
    spans = [Span("bios", 1), Span("z", 5), Span("a", 2)]
    view.sources = Mock(files=["z", "a"], matches=Mock(return_value=spans))
    for cursor, found in (None, 0), (Span("bios", 1), 0), (Span("bios", 2), 1), (Span("z", 6), 2):
        view.look_at(cursor)
        answer(view, finding.in_source, "x")
        assert (view.focus.span, view.found_text) == (spans[found], "x")
    view.sources.matches.assert_called_with("x", "z")
    finding.again(view, 1)
    assert (view.focus.span, view.remark) == (spans[0], "match 1 of 3; N for the next")
    view.sources.matches.return_value = []
    with pytest.raises(UsageError, match="'y' is not in the source"):
        answer(view, finding.in_source, "y")
