"""Watchpoints on VRAM, which the data port and the V9938's commands both reach."""

import pytest


@pytest.mark.parametrize(
    ("access", "message", "line"),
    [("write", "33h written to VRAM 0102h", 13), ("read", "33h read from VRAM 0102h", 20)],
)
def test_a_vram_watchpoint_stops_within_a_block_transfer(small, access, message, line):
    address = "xor a| out (99h),a| ld a,{}| out (99h),a"
    code = (
        f"di| {address.format('41h')}| ld hl,data| ld bc,2098h| nop| nop| nop| nop| otir|"
        f" {address.format(1)}| ld hl,0C000h| ld b,32| inir| jr $|data: db 11h,22h,33h| ds 29"
    )
    session = small(code)
    session.watch(0x102, space="vram", access=access)
    assert session.resume(2).message == message
    assert (session.span.line, session.evaluate("b")) == (line, 29)


def drawing(small, *commands, screen=5):
    """Each command is DX, DY, NX, NY, CLR and CMD. A byte has two pixels, and a line 128 bytes."""
    calls = "".join(f" ld hl,data+{11 * n}| call command|" for n in range(len(commands)))
    data = "".join(f"| dw {x},{y},{w},{h}| db {ink},0,{code}" for x, y, w, h, ink, code in commands)
    command = "command: ld a,36| out (99h),a| ld a,91h| out (99h),a| ld bc,0B9Bh| otir|"
    command += " ld b,0| djnz $| ret"
    mode = f"ld a,{6 if screen == 5 else 0}| out (99h),a| ld a,80h| out (99h),a|"
    mode += " ld a,0| out (99h),a| ld a,81h| out (99h),a"
    return small(f"di| {mode}|{calls}done: jr $|{command}|data:{data}", model="msx2")


def hits(session, address, size):
    session.watch(address, size, space="vram")
    session.break_at("done")
    messages = []
    while (stop := session.resume(3)).reason == "watchpoint":
        assert session.span.text.strip() == "ld b,0"  # just after the `otir`
        messages.append(stop.message)
    return messages


FILL, GLASS, LINE, SEND = 0xC0, 0x88, 0x70, 0xF0  # HMMV, LMMV with TIMP, LINE and HMMC


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ([(10, 200, 4, 1, 0x55, FILL)], ["55h written to VRAM 6404h+1"]),
        ([(10, 200, 4, 1, 0x55, FILL)] * 2, ["55h written to VRAM 6404h+1"] * 2),
        ([(10, 200, 4, 1, 0x55, FILL), (10, 200, 4, 1, 0, GLASS)], ["55h written to VRAM 6404h+1"]),
        ([(14, 200, 4, 1, 0x55, FILL), (8, 199, 4, 1, 0x55, FILL)], []),
        (
            [(8, 200, 2, 1, 0, FILL), (6, 198, 4, 4, 3, LINE)],
            ["00h written to VRAM 6404h", "30h written to VRAM 6404h"],
        ),
        ([(0, 200, 20, 1, 0xFF, SEND)], ["FFh written to VRAM 6404h"]),
        ([(8, 200, 4, 1, 0x55, 0x00)], []),  # STOP
    ],
)
def test_a_command_is_a_write_by_the_instruction_that_starts_it(small, commands, expected):
    assert hits(drawing(small, *commands), 128 * 200 + 4, 3) == expected


def test_a_command_writes_nothing_outside_the_bitmap_screens(small):
    assert hits(drawing(small, (8, 0, 4, 1, 0x55, FILL), screen=1), 0, 100) == []


def test_the_last_writer_may_be_a_command(small):
    session = drawing(small, (10, 200, 4, 1, 0x55, FILL), (10, 200, 4, 1, 0, GLASS))
    session.run_frames(2)
    write = session.last_write(128 * 200 + 5, "vram")
    assert (write.value, write.stack[-1].span.line) == (0x55, 12)
    session.watch(128 * 200 + 6, space="vram")
    assert session.resume_back().message == "55h written to VRAM 6406h"
