"""The exact backtrace, whose calls may lie many keyframes back."""

from types import SimpleNamespace as Stub

import pytest

from msxbench.debugger.history import stack
from msxbench.debugger.history.stack import last_push, taking

pytestmark = pytest.mark.usefixtures("dense")
IDLE = "idle: halt| jr idle"


def lines(session):
    return [frame.span.line for frame in session.stack()]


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


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("call a1| nop|a1: pop hl| inc hl| push hl|probe: jr $", [7, 2]),  # past its data
        ("call a1| nop|a1: pop hl| ld hl,0| push hl|probe: jr $", [7]),
        ("call a1| ld hl,$| push hl|probe: jr $|a1: ret", [5]),  # a copy of one that was used
        ("call a1|a1: pop hl| inc sp| push hl| dec sp|probe: jr $", [7]),
        ("call a1|a1: inc sp| inc sp| inc sp| push hl| dec sp|probe: jr $", [8]),  # half of it
        ("call a1|a1: inc sp| push hl|probe: jr $", [5]),
        ("call a1|a1: pop hl| dec sp| dec sp| pop hl| push hl|probe: jr $", [8]),  # twice popped
        ("ld hl,probe| push hl|probe: jr $", [4]),  # data that is the next address
        ("ld sp,0E002h| call a1|a1: ld hl,0| ex (sp),hl| ex (sp),hl|probe: jr $", [7, 3]),
        (
            "ld sp,0E002h| call a1|a1: inc sp| inc sp| ld (0E000h),a| dec sp| dec sp|probe: jr $",
            [9, 3],
        ),
    ],
)
def test_what_is_done_to_a_return_address(small, code, expected):
    assert lines(small(code, "probe")) == expected


def test_what_is_known_of_a_call_a_restart_and_an_interrupt(small):
    def push_at(stop, condition=""):
        session = small("ld sp,0E002h| call a1|a1: rst 20h| ei| halt| jr $")
        session.break_at(stop, condition)
        session.resume()
        word = session.machine.places.locate(session.evaluate("sp"))
        push = last_push(session._timeline.past, word, session.machine.cycles)
        return push.kind, push.site.address, push.target.address, push.value

    assert push_at("a1") == ("call", 0x4013, 0x4016, 0x4016)
    assert push_at("DCOMPR", "sp == 0DFFEh") == ("call", 0x4016, 0x20, 0x4017)
    session = small("ld sp,0E002h| ei|wait: halt| jr $", "wait")
    session.break_at(0x38)
    session.resume()
    interrupted = session.stack()[1]
    assert (interrupted.kind, interrupted.where.address) == ("interrupt", 0x4014)
    assert interrupted.stack_address == 0xE000


@pytest.fixture
def followed(monkeypatch):
    """For each stretch of the past that is run: its first frame, and how many words are watched."""
    found, pushes = [], stack._Pushes

    def follow(past, words, keyframe, end):
        found.append((keyframe.frame, len(words)))
        return pushes(past, words, keyframe, end)

    monkeypatch.setattr(stack, "_Pushes", follow)
    return found


def wait(frames):
    return f" ld b,{frames}| halt| djnz $-1"


def test_calls_made_long_ago_are_found_by_running_only_their_stretches(small, followed):
    code = (
        f"ld sp,0E000h| ei|{wait(20)}| call one|one:{wait(24)}| push af| inc sp| call idle|{IDLE}"
    )
    session = small(code)
    session.run_frames(90)
    assert lines(session) == [14, 13, 7]
    assert [count for _, count in followed] == [512, 3, 2]


def test_data_pushed_where_a_return_address_once_was_is_no_frame(small):
    session = small(f"ld sp,0E000h| ei| call sub| ld hl,0| push hl|{IDLE}|sub:{wait(20)}| ret")
    session.run_frames(50)
    assert lines(session) == [7]


def test_a_call_is_found_though_no_keyframe_has_seen_sp_above_it(small):
    session = small(f"ld sp,0E000h| ei| call idle|{IDLE}")
    session.run_frames(40)
    assert lines(session) == [5, 4]


def test_a_routine_that_has_borrowed_sp_keeps_its_callers(small):
    code = "di| call clear| jr start|clear: ld (0C000h),sp| ld sp,0D000h| push hl|probe: push hl|"
    session = small(code + " ld sp,(0C000h)| ret", "probe")
    assert lines(session) == [8, 3]
    session.step_out()
    assert session.span.line == 4


def test_a_stack_that_was_left_without_saving_sp_has_no_callers(small):
    assert lines(small("di| call on|on: ld sp,0D000h| ld (0C000h),sp|probe: jr $", "probe")) == [6]


def test_a_routine_with_a_stack_of_its_own_has_only_the_callers_on_that(small):
    code = "di| call on|on: ld (0C000h),sp| ld sp,0D000h| call probe|probe: jr $"
    assert lines(small(code, "probe")) == [7, 6]


def test_an_interrupt_that_has_lasted_for_long_is_still_a_frame(small):
    code = "di| ld sp,0E000h| ld a,0C3h| ld (0FD9Fh),a| ld hl,hook| ld (0FDA0h),hl| ei| halt|"
    session = small(code + "hook: jr $")
    session.run_frames(40)
    assert [frame.kind for frame in session.stack()] == ["here", "call", "interrupt"]


def test_which_words_may_be_return_addresses(small):
    code = "call $| rst 8| rst 38h| jr $| bank 2,8000h| ds 1FF0h| call $| bank 3,8000h| rst 8"
    system = small(code, mapper="ascii8").machine.system
    system.board.slots.poke(0xC100, b"\xcd\0\0")
    expected = {0x4013: True, 0x4014: True, 0x4015: False, 0x4012: False, 0xC103: True}
    expected |= {0x9FF3: True, 0x5FF3: True, 0xDFF3: False, 0x4001: True, 0xC001: False}
    for word, may in expected.items():
        assert stack._may_follow_call(system, word.to_bytes(2, "little")) == may, hex(word)

    # In a cartridge without a mapper while it is paged out.
    plain = small("call $| jr $").machine.system
    plain.board.slots.page_in(plain.board.ram, 1)
    assert stack._may_follow_call(plain, b"\x13\x40")

    # In the BIOS and the sub-ROM while they are paged out.
    board = Stub(slots=Stub(peek=lambda at: 0), cartridge=system.board.cartridge)
    for main, sub in (b"\0\0\0\0\xcd\0", b""), (b"", b"\0\0\0\0\xcd\0"):
        firmware = Stub(main=Stub(data=main), sub=Stub(data=sub))
        other = Stub(board=board, setup=Stub(firmware=firmware))
        assert [stack._may_follow_call(other, bytes([n, 0])) for n in (6, 7)] == [False, True]


def test_only_a_macro_that_the_session_has_entered_is_a_frame(small):
    session = small("nop| macro one| nop| endm|use: one| jr $", "use")
    assert [frame.kind for frame in session.stack()] == ["here"]


def test_a_stack_at_the_top_of_memory(small):
    assert lines(small("di| ld sp,0| ld a,(0FFFFh)|probe: jr $", "probe")) == [5]
