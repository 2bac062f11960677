"""The console calls of MSX-DOS, with the results that its function specification gives."""

import pytest

from msxbench import Machine, Program, RunError, Unsupported
from msxbench.runtime.dos import context
from tests.runtime.dos.rig import BUFFER, FILLER


def test_calls_without_keys_answer_as_cpm_does_in_a_and_hl(dos):
    answers = {0x03: 0x1A, 0x04: 0, 0x05: 0, 0x0B: 0, 0x0C: 0x22, 0x0E: 1, 0x18: 1, 0x19: 0}
    for number, answer in answers.items():
        assert dos(number, "a b hl") == (answer, 0, answer), number
    assert dos(0x06, "a b hl", e=0xFF) == (0, 0, 0)
    assert dos.m.output == ""


@pytest.mark.parametrize(("number", "echo"), [(0x01, "x"), (0x06, ""), (0x07, ""), (0x08, "")])
def test_a_key_is_taken_and_only_call_1_shows_it(dos, number, echo):
    dos.type(b"x")
    assert dos(0x0B) == 0xFF
    assert dos(number, "a hl", e=0xFF) == (ord("x"), ord("x"))
    assert (dos(0x0B), dos.m.output) == (0, echo)


def test_the_buffer_of_keys_goes_round(dos):
    for keys in bytes(range(60, 90)), bytes(range(90, 120)):
        dos.type(keys)
        assert bytes(dos(0x07) for _ in keys) == keys


def test_text_is_kept_and_reaches_the_screen_once(dos):
    dos(0x02, e=ord("A"))
    dos(0x06, e=ord("B"))
    dos(0x09, de="C\x82\r\n$D")
    assert dos.m.output == "ABCé\n"
    assert b" ABC\x82 " in b" " + dos.m.vram[0:80]


def test_a_text_may_end_with_memory_but_needs_its_dollar(dos):
    dos.put(0xFFFD, b"z$")
    dos(0x09, de=0xFFFD)
    assert dos.m.output == "z"
    dos.put(0xFFFD, b"zz")
    dos.put(0, b"$")
    with pytest.raises(Unsupported, match=r"the text at FFFDh, for DOS call 09h, has no '\$' at"):
        dos(0x09, de=0xFFFD)


def test_only_the_end_of_a_long_output_is_kept(dos, monkeypatch):
    monkeypatch.setattr(context, "MOST_TEXT", 3)
    dos(0x09, de="abcde$")
    assert dos.m.output == "cde"
    assert b" cde " in b" " + dos.m.vram[0:80]


@pytest.mark.parametrize(
    ("room", "keys", "stored", "echo"),
    [
        (9, b"ax\bb\r", b"\2ab\r", "ax\b \bb"),
        (9, b"\b\x1f \r", b"\1 \r", " "),
        (2, b"abc\r", b"\2ab", "ab"),
        (9, b"abc\b\r", b"\2ab\r", "abc\b \b"),
    ],
)
def test_a_line_is_typed_into_a_buffer(dos, room, keys, stored, echo):
    dos.put(BUFFER, [room])
    dos.type(keys)
    dos(0x0A, de=BUFFER)
    assert dos.get(BUFFER + 1, len(stored) + 1) == stored + FILLER
    assert dos.m.snapshot().state["drive"]["text"] == echo.encode() + b"\r"


def test_a_call_waits_for_the_rest_of_its_line():
    # ld de,0200h; ld c,0Ah; jp 5
    m = Machine(Program(bytes.fromhex("110002 0e0a c30500"), name="a.com"))
    m.run_until(0x100)
    m.memory[0x200] = 9
    m.tap("a")
    assert (m.exit_code, m.output) == (None, "a")
    m.tap("return")
    assert (m.exit_code, m.memory[0x201:0x204]) == (0, b"\1a\r")


def test_with_no_key_a_call_does_not_return(dos):
    with pytest.raises(RunError, match="did not return"):
        dos.m.call(5, c=0x07, max_cycles=5000)


def test_the_consoles_handle_reads_a_line_in_pieces(dos):
    dos.type(b"abc\r")
    assert dos(0x48, "a hl", b=0, de=BUFFER, hl=2) == (0, 2)
    assert dos(0x48, "a hl", b=0, de=BUFFER + 2, hl=9) == (0, 3)
    assert (dos.get(BUFFER, 6), dos.m.output) == (b"abc\r\n" + FILLER, "abc\n")


def test_the_consoles_handle_takes_lines_of_255_characters(dos):
    dos.m.system.drive.dos.variables.line = b"a" * 254
    dos.type(b"bc\r")
    assert dos(0x48, "hl", b=0, de=BUFFER, hl=300) == 257
    assert dos.get(BUFFER + 253, 4) == b"ab\r\n"
