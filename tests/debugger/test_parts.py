"""Small parts of the debugger, on stand-ins for the machine whose numbers are easy to follow."""

from functools import partial
from itertools import islice
from types import SimpleNamespace as Stub

import pytest

from msxbench.debugger import Session, findings
from msxbench.debugger.expressions import contents_text, number_text
from msxbench.debugger.history import keyframes, playhead
from msxbench.debugger.history.keyframes import History, Keyframe
from msxbench.debugger.history.stack import taking
from msxbench.debugger.stepping import Stepper
from msxbench.errors import UsageError
from msxbench.program import Location
from tests.debugger.game import run_to


def keyframe(frame):
    return Keyframe(100 * frame, frame, True, 0, {}, [], b"", 0)


def history_of(frames):
    history = History(keyframe(frames[0]), None)
    history.keyframes = [keyframe(frame) for frame in frames]
    return history


def test_the_keyframe_to_start_from():
    history = history_of([1, 5, 9])
    assert [history.latest(cycle).frame for cycle in (0, 499, 500, 9999)] == [1, 1, 5, 9]
    assert [history.latest(9999, frame).frame for frame in (5, 6)] == [1, 5]
    assert [k.frame for k in history.before(900)] == [5, 1]
    history.edits = history.keyframes[1:]
    assert [history.edit_after(499).frame, history.edit_after(500).frame] == [5, 9]
    history.cut(500)
    assert (history.last.frame, history.edits, history.version) == (5, [keyframe(5)], 1)
    assert history.edit_after(500) is None


@pytest.mark.parametrize(
    ("frames", "edits", "gone"),
    [
        ([0, 1, 2, 20, 40], [], [1]),
        ([0, 20, 40, 41, 42], [], [41]),
        ([0, 20, 40, 41, 42], [41], [20]),
        ([0, 20, 40], [20], [0]),
        ([0, 10, 20, 21, 40, 41, 42, 60], [], [10, 41]),
    ],
)
def test_thinning_leaves_the_smallest_gaps(frames, edits, gone):
    history = history_of(frames)
    history.edits = [keyframe(frame) for frame in edits]
    history._thin_out()
    assert [k.frame for k in history.keyframes] == [n for n in frames if n not in gone]


def test_a_keyframe_reads_its_bytes_and_counts_its_own():
    block = bytes(keyframes.VRAM_BLOCK)
    old = keyframe(0)._replace(vram=[block, block])
    new = keyframe(1)._replace(vram=[block, b"\1\2"], ram={"3": b"\7\10\11"}, rest=b"abcd")
    assert new.peek(Location("vram", 0, len(block) + 1)) == 2
    assert new.peek(Location("ram", 3, 0xC001)) == 8
    assert new.holds(Location("ram", 3, 0xC000), b"\7\10")
    assert not new.holds(Location("ram", 3, 0xC000), b"\7\11")
    assert new.size_after(old) - keyframe(2).size_after(None) == 2 + 3 + 4


@pytest.mark.parametrize(("seconds", "frames"), [(1e9, [0, 240]), (0, [0, *range(6, 251, 6)])])
def test_keyframes_are_from_6_to_240_frames_apart(monkeypatch, seconds, frames):
    monkeypatch.setattr(playhead, "KEYFRAME_SECONDS", seconds)
    vdp, history = Stub(frame=0), history_of([0])
    history.add = lambda system, at_start: history.keyframes.append(keyframe(vdp.frame))
    system = Stub(board=Stub(cpu=Stub(time=0), vdp=vdp))
    system.run = lambda frame, *others: setattr(vdp, "frame", frame)
    head = playhead.Playhead(system, history)
    for frame in range(1, 251):
        head.record(frame)
    assert [k.frame for k in history.keyframes] == frames


@pytest.mark.parametrize(
    ("code", "how"),
    [
        ("00 C9", "return"),
        ("ED 4D", "return"),
        ("ED 45", "return"),
        ("00 E1", "pop"),
        ("00 4D", ""),
        ("ED B0", ""),
    ],
)
def test_what_takes_a_word_off_the_stack(code, how):
    memory = bytes.fromhex(f"{code} 00 00 00")
    board = Stub(cpu=Stub(pc=2, sp=0xF000), slots=Stub(peek=memory.__getitem__))
    assert (taking(board, 0xF000), taking(board, 0xF001)) == (how, "")


def test_a_finding_stops_only_where_it_is_first_made(monkeypatch):
    monkeypatch.setattr(findings, "Checker", lambda machine, stop: None)
    cpu = Stub(time=10, now=lambda: cpu.time)
    stops = findings.FindingStops(Stub(board=Stub(cpu=cpu)))
    finding = Stub(is_note=False, key=1, message="oops", name="stack", diagnostic="here")

    def made_at(cycle):
        cpu.time = cycle
        return stops._wants_stop(finding), stops.take()

    stop = (True, ("finding", "oops [stack]", (), ("here",)))
    assert made_at(10) == (False, None)
    stops.is_armed = True
    assert [made_at(20), made_at(21), made_at(20)] == [stop, (False, None), stop]
    stops.forget_future()
    assert made_at(21) == (False, None)
    cpu.time = 19
    stops.forget_future()
    assert made_at(21) == stop


def test_numbers_as_text():
    cases = {(-1, 0): "-1", (0, 0): "0x00 (0)", (255, 0): "0xFF (255)", (256, 0): "0x0100 (256)"}
    cases |= {(127, 1): "0x7F (127)", (128, 1): "0x80 (128, -128)", (128, 2): "0x0080 (128)"}
    assert {case: number_text(*case) for case in cases} == cases
    assert [contents_text(b"\1\2"), contents_text(b"\1\2\12")] == ["0x0201 (513)", "01 02 0A"]
    assert contents_text(bytes(16)) == "00 " * 15 + "00"
    assert contents_text(bytes(17)) == "00 " * 16 + "..."


def test_a_watchpoint_must_fit_its_space(session):
    for space, size, last in [
        ("memory", 0x10000, "FFFFh"),
        ("vram", 0x4000, "VRAM 3FFFh"),
        ("port", 0x100, "port FFh"),
    ]:
        assert repr(session.watch(size - 1, space=space)) == f"<Watchpoint on {last}>"
        assert session.watch(0, size, space=space).length == size
        for address, length in (size, 1), (-1, 1), (size - 1, 2), (0, 0):
            with pytest.raises(UsageError):
                session.watch(address, length, space=space)


def test_a_breakpoint_added_to_another_stops_the_next_run(session):
    session.watch("never", condition="value == 99")
    session.run_frame()
    run_to(session, "outer")


def test_a_step_out_ends_where_a_popped_return_address_is_jumped_to(tmp_path):
    source = " cartridge s\ns: di\n call sub\nback: nop\n jr $\nsub: pop hl\n jr back\n"
    (tmp_path / "main.asm").write_text(source)
    session = Session(tmp_path / "main.asm", model="msx1")
    session.break_at("sub")
    session.resume(200)
    stepper = Stepper(session.machine.system, None, partial(session._timeline.advance, 1))
    session.remove(*session.breakpoints)
    assert list(islice(stepper._leave(session.evaluate("sp")), 1)) == []
    assert session.evaluate("pc") == session.evaluate("back")


def test_a_step_over_a_macro_passes_the_calls_in_it(tmp_path):
    lines = [" macro twice", " nop", " call sub", " endm", " cartridge s", "s: di", " twice"]
    lines += [" nop", " jr $", "sub: nop", " ret"]
    (tmp_path / "main.asm").write_text("\n".join(lines))
    session = Session(tmp_path / "main.asm", model="msx1")
    session.break_at("main.asm:7")
    session.resume(200)
    session.step_over()
    assert session.span.line == 8
