"""Who last wrote a byte."""

import pytest

from msxbench.errors import UsageError
from msxbench.files import BUNDLED
from tests.debugger.game import LINE

pytestmark = pytest.mark.usefixtures("dense")
TO_VRAM = "xor a| out (99h),a| ld a,40h| out (99h),a"


def test_the_last_writer_of_ram(session):
    session.run_frames(20)
    write = session.last_write("ticks")
    assert (write.span.line, write.frame) == (LINE["ticked"], 19)
    assert session.last_write("copy+17").span.line == LINE["ldir"]
    assert session.last_write("never") is None
    with pytest.raises(UsageError, match="not in RAM"):
        session.last_write("text")


def test_the_last_writer_of_vram_is_traced_through_the_bios_and_a_buffer(session):
    session.run_frames(20)
    write = session.last_write(0x1805, "vram")
    assert write.where[:3] == ("vram", 0, 0x1805)
    assert write.stack[0].where.chip == "bios"
    assert (write.span.line, write.origin.span.line) == (LINE["upload"], LINE["buffer"])
    assert write.value == write.origin.value == session.machine.memory["turns"]


def test_a_write_tells_its_callers_and_what_it_was_copied_from(small):
    code = (
        "di| ld hl,0C000h| ld (hl),9| call send|done: jr $|"
        "send: xor a| out (99h),a| ld a,40h| out (99h),a| ld a,(hl)| nop| out (98h),a| ret"
    )
    session = small(code, "done")
    path, frame = session.span.path, session.machine.frame
    assert str(session.last_write(0, "vram")).splitlines() == [
        f"09h was written to VRAM 0000h in frame {frame} by send ({path}:13)",
        f"  called from start ({path}:5)",
        f"It is a copy: 09h was written to C000h in frame {frame} by start ({path}:4)",
    ]


def chain(write):
    return [write.span.line, *chain(write.origin)] if write else []


def test_a_fill_is_no_copy_and_copies_are_followed_back_twice(small):
    session = small("ld hl,0C000h| ld de,0C001h| ld bc,9| ld (hl),7| ldir|done: jr $", "done")
    assert chain(session.last_write(0xC008)) == [6]
    session = small("ld hl,0C000h| ld de,0C001h| ld (hl),7| ldi| ldi| ldi|done: jr $", "done")
    assert [chain(session.last_write(at)) for at in (0xC002, 0xC003)] == [[6, 5, 4], [7, 6, 5]]


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        ("ld a,(hl)" + "| nop" * 5, [14, 3]),
        ("ld a,(hl)" + "| nop" * 6, [15]),
        ("or (hl)", [9]),
        ("ld a,l", [9]),
    ],
)
def test_a_byte_sent_to_vram_is_a_copy_if_it_was_just_loaded(small, middle, expected):
    session = small(f"ld hl,0C000h| ld (hl),9| {TO_VRAM}| {middle}| out (98h),a|done: jr $", "done")
    assert chain(session.last_write(0, "vram")) == expected


def test_the_author_is_the_users_line_unless_an_interrupt_lies_between(small):
    session = small("ei| ld hl,5| call 004Dh| halt| halt|done: jr $", "done")
    write = session.last_write(5, "vram")
    assert write.span.line == 4
    assert str(write).splitlines()[1:] == [
        f"  at {write.stack[0]}",
        f"  called from {write.author}",
    ]
    write = session.last_write("JIFFY")
    assert (write.author, write.stack[-1].kind) == (write.stack[0], "interrupt")


def test_an_edit_is_the_last_write_only_of_what_it_has_changed(small):
    session = small("ld a,9| ld (0C000h),a| ld (0C001h),a|done: jr $", "done")
    cycle, frame = session.machine.cycles, session.machine.frame
    session.assign("[0C001h]", 5)
    session.step_over()
    assert session.last_write(0xC000).span.line == 3
    write = session.last_write(0xC001)
    assert (write.cycle, write.span) == (cycle, None)
    assert str(write) == f"05h was written to C001h in frame {frame} by an edit in the debugger"


def test_a_search_that_is_out_of_time_still_finds_the_last_change(small, monkeypatch):
    session = small("ei| ld hl,0C000h| ld (hl),9| ld b,20| halt| djnz $-1| ld (hl),9| halt| jr $-1")
    session.run_frames(60)
    assert (
        session.last_write(0xC000, seconds=0).span.line
    ) == 8  # the first 200 frames are searched
    monkeypatch.setattr("msxbench.debugger.history.writes.SETUP_FRAMES", 0)
    hasty, patient = (session.last_write(0xC000, seconds=limit) for limit in (-1, 99))
    assert [(w.span.line, w.is_last) for w in (hasty, patient)] == [(4, False), (8, True)]
    assert str(hasty).endswith(
        "\n  the search ran out of time: the same value may have been written since"
    )


def test_the_last_writer_of_sram(small):
    code = "ld a,1| ld h,80h| call 0024h| ld a,10h| ld (7000h),a| ld (8001h),a|done: jr $"
    write = small(code + "| bank 15,8000h| nop", "done", "ascii8-sram").last_write(0x8001)
    assert (write.where.chip, write.value, write.span.line) == ("sram", 0x10, 7)


def test_a_write_by_the_library_is_the_users(small):
    session = small("call put|done: jr $|put: ld (0C000h),a| ret", "done")
    write = session.last_write(0xC000)
    inner, outer = write.stack
    library = inner._replace(span=inner.span._replace(path=str(BUNDLED / "lib" / "x.asm")))
    assert write._replace(stack=[library, outer]).author == outer


def test_the_last_byte_of_vram_can_be_asked_about(small):
    assert (
        small("ld hl,3FFFh| call 004Dh|done: jr $", "done").last_write(0x3FFF, "vram").span.line
        == 3
    )


def test_a_copy_by_the_same_line_from_another_caller_is_a_fill_too(small):
    code = "ld hl,0C000h| ld de,0C001h| call copy| call copy|done: jr $|copy: ldi| ret"
    assert chain(small(code, "done").last_write(0xC002)) == [7]
