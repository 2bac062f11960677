"""What the panels share: the cursor, the trails, and the search for who wrote a byte."""

from collections import deque
from unittest.mock import MagicMock, Mock

import pytest

from msxbench.debugger import StackFrame, Write
from msxbench.errors import Span, UsageError
from msxbench.files import BUNDLED
from msxbench.program import Location
from msxbench.viewer.panels.view import Byte, View


def test_a_new_view_is_at_the_users_first_line_of_code():
    library, data, own = Span(str(BUNDLED / "lib" / "a.asm"), 1), Span("a.asm", 2), Span("a.asm", 3)
    placed = [
        Mock(span=library, kind="code"),
        Mock(span=data, kind="data"),
        Mock(span=own, kind="code"),
    ]
    for count, first in (2, library), (3, own):
        session = MagicMock()
        session.machine.program.placed = placed[:count]
        view = View(session, print)
        assert view.focus.span == first
    assert (view.is_stopped, view.shows_trails, view.shows_live) == (False, True, False)
    assert view.memory_at == {"memory": 0xC000, "vram": 0}
    view.look_at(data)
    view.trails.append((1, []))
    view.rebuilt()
    assert (view.focus.span, len(view.trails)) == (data, 0)


def test_jumps_are_undone_one_by_one(view):
    view.look_at("first", "there")
    view.jump_to("second")
    view.jump_to("third")
    assert view.wanted_panels == ["Source"] * 2
    for focus in ("second", None), ("first", "there"), ("first", "there"):
        view.jump_back()
        assert view.focus == focus


def test_a_stop_shows_the_present_line_or_the_users_caller(view):
    session, before = view.session, view.registers
    session.users_caller.return_value, session.machine.registers = None, "now"
    view.arrive()
    assert view.focus == (session.span, session.machine.places.next_instruction())
    assert (view.registers_before, view.registers) == (before, "now")
    session.users_caller.return_value = Mock(span="line", where="place")
    view.arrive()
    assert view.focus == ("line", "place")


@pytest.mark.parametrize(("frame", "first", "oldest"), [(200, 0, 110), (50, 10, 12)])
def test_trails_are_looked_up_again_only_if_a_recent_frame_is_missing(view, frame, first, oldest):
    view.session.machine.frame, view.session.first_frame = frame, first
    view.session.past_sprites.return_value = [(7, [Mock(visible=False)])]
    view.trails = deque((seen, []) for seen in range(oldest, frame))
    view.mend_trails()
    assert view.trails.popleft() == (oldest, [])
    view.mend_trails()
    assert list(view.trails) == [(7, [])]
    view.session.past_sprites.assert_called_once_with(180)
    view.session.machine.frame = 7
    view.note_sprites()
    assert len(view.trails) == 1


def test_trails_keep_the_visible_sprites_and_forget_the_future(view):
    machine, shown = view.session.machine, Mock(visible=True)
    machine.sprites = [Mock(visible=False), shown]
    for machine.frame in 1, 2, 3, 2:
        view.note_sprites()
    assert list(view.trails) == [(1, [shown]), (2, [shown])]


def test_a_byte_that_nothing_wrote_is_searched_for_briefly_and_then_fully(view):
    view.session.first_frame = 8
    assert view.search() is False
    view.ask("it", [Byte("x", "vram", 1)])
    assert [view.search() for _ in range(3)] == [True, True, False]
    assert [made.args[2] for made in view.session.searching.call_args_list] == [0.1, float("inf")]
    assert view.bytes[0].remark == "nothing has written it since frame 8"
    assert view.wanted_panels == ["Last write"]


def write_at(line, is_last=True, origin=None):
    frame = StackFrame("", Location("cartridge", 0, line), Span("a.asm", line), "here")
    return Write(Location("ram", 0, 0), 0, 0, 0, [frame], origin, is_last)


@pytest.mark.parametrize(("has_moved_on", "line"), [(False, 4), (True, 99)])
def test_the_cursor_goes_to_the_original_of_the_first_byte_unless_the_user_has_moved_on(
    view, has_moved_on, line
):
    answers = [
        write_at(1, origin=write_at(2, is_last=False)),
        write_at(3),
        write_at(1, origin=write_at(4)),
    ]
    view.session.searching.side_effect = [[None, answer] for answer in answers]
    view.ask("it", [Byte("x", "vram", 1), Byte("y", "vram", 2)])
    view._stop.assert_called_once()
    while not view.bytes[1].write:
        view.search()
    assert view.focus.span.line == 2
    if has_moved_on:
        view.look_at(Span("a.asm", 99))
    for _ in range(9):
        view.search()
    assert (view.focus.span.line, view.session.searching.call_count) == (line, 3)


def test_a_search_gives_way_after_20_ms_and_tells_its_error(view, monkeypatch):
    def searching(*_):
        yield from [None] * 3
        raise UsageError("it is not in RAM")

    clock = iter([0, 0.02, 0.021, 1, 1.01])
    monkeypatch.setattr("msxbench.viewer.panels.view.perf_counter", lambda: next(clock))
    view.session.searching = searching
    view.ask("it", [Byte("x", "memory", 1)])
    assert [view.search(), view.search(), view.bytes[0].remark] == [False, True, "it is not in RAM"]
