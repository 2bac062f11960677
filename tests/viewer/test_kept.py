"""Breakpoints and watched expressions last from one run to the next."""

import json

import pytest

from msxbench.debugger import Session
from msxbench.errors import MsxbenchError
from msxbench.program import Location
from msxbench.viewer.kept import KeptBreakpoints
from msxbench.viewer.panels.prompts import add_breakpoint
from tests.viewer.games import write_game
from tests.viewer.seat import line_of


def reopened(path, *given):
    session, watches = Session(path), []
    for text in given:
        add_breakpoint(session, text)
    kept = KeptBreakpoints(session, watches)
    kept.load()
    return session, watches, kept


def test_breakpoints_last_and_follow_their_lines(unseen_display, tmp_path):
    path, line = write_game(tmp_path), line_of("call fire")
    session, watches, kept = reopened(path, "start")
    add_breakpoint(session, f"game.asm:{line} if a == 1 hits >2 log {{a}}")
    session.enable(session.break_at("fire"), False)
    session.watch("steps", 2, access="read")
    watches.append("x")
    kept.save()

    text = path.read_text().replace("start: ", "; new\n nop\nstart: ").replace("fire", "shoot")
    path.write_text(text)
    session, watches, _ = reopened(path)
    first, second, third = session.breakpoints
    assert (first.span.line, first.condition, first.hits) == (line + 2, "a == 1", ">2")
    assert (first.log, second.enabled, watches) == ("{a}", False, ["x"])
    assert "fire" in second.problem
    assert (third.address, third.length, third.access) == (0xC001, 2, "read")


def test_a_kept_breakpoint_that_is_given_again_is_there_once_and_stays(unseen_display, tmp_path):
    path = write_game(tmp_path)
    session, _, kept = reopened(path)
    session.break_at("fire")
    kept.save()
    session, _, kept = reopened(path, "fire")
    session.break_at("move")
    kept.save()
    assert [point.text for point in reopened(path)[0].breakpoints] == ["fire", "move"]


def test_what_the_command_line_gave_is_kept_only_if_it_was_kept_before(unseen_display, tmp_path):
    session = Session(write_game(tmp_path))
    for given, added, expected in (["a"], ["b"], ["b"]), (["b", "c"], ["d"], ["b", "d"]):
        kept = KeptBreakpoints(session, watches := given)
        kept.load()
        watches += added
        kept.save()
        assert json.loads(kept.path.read_text())["watches"] == expected
    assert watches == ["b", "c", "d"]


def test_it_is_written_again_only_if_a_breakpoint_or_its_source_has_changed(
    unseen_display, tmp_path, monkeypatch
):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "new")
    session, _, kept = reopened(write_game(tmp_path))
    for change, is_written in [
        (print, False), (lambda: session.break_at("fire"), True), (session.reload, False),
        (lambda: session.break_at("game.asm:20"), True), (print, False), (session.reload, True),
    ]:  # fmt: skip
        kept.path.unlink(missing_ok=True)
        change()
        kept.save()
        assert kept.path.exists() == is_written


def test_a_place_in_a_bank_that_is_gone_becomes_an_address(unseen_display, tmp_path):
    session, _, kept = reopened(write_game(tmp_path))
    session.break_at(Location("cartridge", 0, 0x4010))
    kept.save()
    stored, count = (
        json.loads(kept.path.read_text()),
        session.machine.board.chips["cartridge"].count,
    )
    stored["breakpoints"] = [stored["breakpoints"][0] | {"bank": bank} for bank in (0, count)]
    kept.path.write_text(json.dumps(stored))
    session.remove(*session.breakpoints)
    kept.load()
    assert [point.place for point in session.breakpoints] == [
        Location("cartridge", 0, 0x4010),
        0x4010,
    ]


def test_a_damaged_file_is_told_and_left_alone(unseen_display, tmp_path):
    _, _, kept = reopened(write_game(tmp_path))
    wrong = [json.dumps({"version": 1, "breakpoints": n, "watches": [1]}) for n in ([1], [])]
    for text in "", "[]", '{"version": 2}', *wrong:
        kept.path.write_text(text)
        with pytest.raises(MsxbenchError, match="are damaged"):
            kept.load()
        kept.save()
        assert kept.path.read_text() == text
