import pytest
from PIL import Image

from msxbench import BuildError, Machine, Unsupported
from msxbench.debugger import Session, reloading
from msxbench.debugger.reloading import CodeLines, WatchedFiles, code_lines, moved_line
from msxbench.errors import MsxbenchError
from tests.debugger.game import LINE, SOURCE, state


@pytest.fixture
def source(tmp_path):
    (path := tmp_path / "game.asm").write_text(SOURCE.read_text())
    return path


@pytest.fixture
def session(source):
    session = Session(source, model="msx1")
    for frame in range(60):
        session.run_frame(["right"] * (frame in (20, 40)), picture=False)
    return session


def edit(source, old, new):
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))


def test_the_new_code_is_played_with_the_same_keys(session, source):
    assert not session.files_changed()
    edit(source, "inc (hl)        ; @move", "inc (hl)\n        inc (hl)")
    assert session.files_changed()
    session.reload()
    assert not session.files_changed()
    assert (session.machine.frame, session.machine.memory["moves"]) == (60, 4)
    plain = Machine(source, model="msx1")
    plain.play(session.keys_so_far())
    plain.run_frames(60)
    assert state(session.machine) == state(plain)
    session.go_to_frame(30)
    assert session.machine.memory["moves"] == 2


def test_breakpoints_and_the_present_line_move_with_the_text(session, source):
    line, watch = session.break_at_line(source, LINE["inner2"]), session.watch("total")
    session.resume()
    edit(source, "outer:  ", "        nop\n        ret\n\nouter:  ")
    edit(source, "turns:  ds 1", "turns:  ds 1\n        ds 9")
    session.reload()
    assert line.span.line == session.span.line == LINE["inner2"] + 4
    assert session.machine.frame == 60
    assert session.resume().breakpoints == (watch,)
    assert session.resume().breakpoints == (line,)


def test_a_breakpoint_whose_symbol_is_gone_waits_for_it(session, source):
    point = session.break_at("slow")
    for old, new in ("slow", "lazy"), ("lazy", "slow"):
        edit(source, old, new)
        session.reload()
        assert bool(point.problem) == (new == "lazy")


@pytest.mark.parametrize(
    ("new", "error"),
    [("ld b,300", BuildError), ("call 0F37Dh", Unsupported), (None, MsxbenchError)],
)
def test_the_old_game_goes_on_after_a_mistake(session, source, new, error):
    machine, text = session.machine, source.read_text()
    edit(source, "ld b,7", new) if new else source.unlink()
    with pytest.raises(error):
        session.reload()
    assert not session.files_changed()
    assert session.run_frame() is None and session.machine is machine and machine.frame == 61
    source.write_text(text)
    assert session.files_changed()
    session.reload()
    assert session.machine.frame == 61


def test_a_file_that_is_being_saved_has_not_yet_changed(session, source, monkeypatch):
    monkeypatch.setattr(reloading, "SAVING_SECONDS", 1000)
    source.write_text("")
    assert not session.files_changed()
    source.unlink()
    assert not session.files_changed()
    monkeypatch.setattr(reloading, "SAVING_SECONDS", 0)
    assert session.files_changed()


def test_a_save_during_a_reload_starts_it_again(session, source):
    session.run_frames(120)
    edit(source, "outer:  ", "        nop\nouter:  ")  # so that all of it is played again
    steps = session.reloading()
    assert [next(steps), next(steps)] == [0, 1 / 3]
    edit(source, "inc (hl)        ; @move", "inc (hl)\n        inc (hl)")
    assert list(steps) == [0, 1 / 3, 2 / 3]
    assert (session.machine.frame, session.machine.memory["moves"]) == (180, 4)


def test_a_picture_is_converted_again_when_it_changes(tmp_path):
    (source := tmp_path / "art.asm").write_text(
        ' cartridge $\ndata: incpng "dot.png", small_sprites\n'
    )
    Image.new("RGB", (8, 8), "white").save(tmp_path / "dot.png")
    session = Session(source)
    assert session.evaluate("[data]") == 0xFF
    Image.new("RGBA", (8, 8)).save(tmp_path / "dot.png")
    session.reload()
    assert session.evaluate("[data]") == 0


def test_an_include_that_is_made_later_is_noticed(session, source):
    source.write_text(source.read_text() + ' include "more.asm"\n')
    with pytest.raises(BuildError):
        session.reload()
    source.with_name("more.asm").write_text(" nop\n")
    assert session.files_changed()
    session.reload()
    assert source.with_name("more.asm") in session.files


def test_a_reload_that_is_given_up_is_still_due(session, source):
    edit(source, "outer:  ", "        nop\nouter:  ")
    steps = session.reloading()
    next(steps)
    steps.close()
    assert session.files_changed()


def test_where_a_line_has_gone():
    """Each letter is a line of code. The old ones are lines 1, 2, 3, and the new 11, 12, 13."""
    for old, new, expected in [
        ("abc", "abc", [11, 12, 13]),
        ("abc", "axbc", [11, 13, 14]),
        ("abc", "ac", [11, 12, 12]),
        ("abcd", "ab", [11, 12, 12, 12]),
        ("abcde", "axye", [11, 12, 13, 13, 14]),
        ("ab", "", [1, 2]),
    ]:
        before = CodeLines(list(range(1, len(old) + 1)), list(old))
        after = CodeLines(list(range(11, len(new) + 11)), list(new))
        assert [moved_line(line, before, after) for line in before.numbers] == expected, new
    assert moved_line(999, before, after) == 999


def test_lines_are_known_by_their_code(small):
    session = small("ld  a,1 ; one| db 0| nop")
    found = code_lines(session.lines, session.lines.find_file("t.asm"))
    assert found == ([2, 4], ["start: ld a,1", "nop"])


@pytest.mark.parametrize("pattern", ["**/*.png", "a/b/?.png"])
def test_a_pattern_changes_with_its_matches(tmp_path, pattern):
    (folder := tmp_path / "[1]" / "a" / "b").mkdir(parents=True)
    watched = WatchedFiles([tmp_path / "[1]" / pattern])
    (folder / "x.txt").touch()
    assert not watched.changed()
    (folder / "x.png").touch()
    assert watched.changed()


def test_a_missing_file_may_turn_up_in_another_case(tmp_path):
    watched = WatchedFiles([tmp_path / "a.asm"])
    (tmp_path / "A.ASM").write_text("nop")
    assert watched.changed()


def test_only_what_an_edit_can_mend_is_waited_for(tmp_path, monkeypatch):
    with pytest.raises(MsxbenchError, match="cannot find"):
        reloading.build_when_mended(lambda: Machine(tmp_path / "a.asm"), print)
    (source := tmp_path / "a.asm").write_text(" db none")
    texts = [" cartridge $", None]
    monkeypatch.setattr(reloading, "SAVING_SECONDS", 0)
    monkeypatch.setattr(
        reloading,
        "sleep",
        lambda _: source.write_text(text) if (text := texts.pop()) else source.unlink(),
    )
    errors = []
    reloading.build_when_mended(lambda: Machine(source, model="msx1"), errors.append)
    assert [isinstance(error, BuildError) for error in errors] == [True, False]


@pytest.fixture
def editable(tmp_path):
    """A session that stands at a place in a source, and a function that reloads it with another."""
    source = tmp_path / "t.asm"

    def save(code):
        source.write_text(f' cartridge start, "ascii8-sram"\nstart: {code}'.replace("|", "\n"))

    def start(code, stop):
        save(code)
        session = Session(source, model="msx1")
        point = session.break_at(stop)
        session.resume()
        session.remove(point)
        return session, lambda other: (save(other), session.reload())

    return start


def test_a_reload_returns_to_its_line_past_other_breakpoints(editable):
    session, reload = editable("nop|here: inc a| jr $", "here")
    point = session.break_at("start")
    reload("nop| nop|here: inc a| jr $")
    assert (session.stop[:2], session.span.line, session.breakpoints) == (("step", ""), 4, [point])


def test_a_reload_stands_at_the_start_of_the_frame_if_its_line_no_longer_runs(editable):
    for change in "jr $", "call 0F37Dh":
        session, reload = editable("nop|here: inc a| jr $", "here")
        frame = session.machine.frame
        reload(f"{change}|here: inc a| jr $")
        assert (session.stop, session.machine.frame) == (None, frame)
        assert session.machine.system.at_frame_start


def test_a_reload_in_a_pause_between_frames_stays_there_with_its_picture(editable):
    session, reload = editable("nop| jr start", "start")
    session.run_frames(1)
    session.pause()
    reload("nop| nop| jr start")
    assert (session.stop, session.machine.system.at_frame_start) == (None, True)
    assert session.machine.board.vdp.record_picture


def test_a_reload_starts_with_the_sram_of_power_on(build):
    def machine(mapper="ascii8-sram"):
        return Machine(build("jr $", mapper), model="msx1")

    for mapper, expected in ("ascii8-sram", b"\7" * 0x2000), ("ascii16-sram", b"\xff" * 0x800):
        (first := machine()).load_sram(b"\7" * 0x2000)
        session = Session(first, rebuild=lambda mapper=mapper: machine(mapper))
        session.reload()
        assert session.machine.sram == expected


def test_the_line_of_a_macro_is_not_taken_for_the_one_of_its_number_in_another_file(tmp_path):
    (tmp_path / "m.asm").write_text(" macro one\n\n inc a\n endm\n")
    (source := tmp_path / "a.asm").write_text(' cartridge $\n include "m.asm"\n one\n')
    lines = Session(source, model="msx1").lines
    assert code_lines(lines, lines.find_file(source)) == ([3], ["one"])
