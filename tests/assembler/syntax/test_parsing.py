"""From a file's text to its statements."""

from pathlib import Path

import pytest

from msxbench.assembler import limits
from msxbench.assembler.dialects import dialect_named
from msxbench.assembler.problems import Fatal
from msxbench.assembler.syntax.parsing import parse_file


def parsed(text):
    return parse_file(Path("a"), text, dialect_named("msxbench"))


def refusal(text):
    with pytest.raises(Fatal) as caught:
        parsed(text)
    return caught.value.span[1:3], caught.value.message.partition(";")[0]


@pytest.mark.parametrize(("text", "numbers"), [(" nop\n", [1, 2]), (" nop : ret\n", [1, 1, 2])])
def test_each_statement_has_the_number_of_its_line(text, numbers):
    assert list(parsed(text).numbers) == numbers


def test_scraps_after_a_ctrl_z_are_dropped_only_within_a_record_of_128_bytes():
    assert [each.word for each in parsed(" nop\n\x1a" + "x" * 127).statements] == ["nop"]
    assert refusal(" nop\n\x1a" + "x" * 128)[0] == (2, "")


@pytest.mark.parametrize("word", ["ret", ".db 1"])
def test_a_statement_after_a_ctrl_z_is_no_scrap(word):
    message = "text follows a Ctrl-Z (1Ah), which ends a file on some systems only"
    assert refusal(f" nop\n\x1a{word}") == ((2, ""), message)


def test_the_first_line_past_a_limit_is_named(monkeypatch):
    monkeypatch.setattr(limits, "STEPS_PER_PASS", 3 * limits.STEPS_TO_READ)
    monkeypatch.setattr(limits, "LINE", 4)
    assert len(parsed(" nop\n" * 3).lines) == 4
    assert refusal(" nop\n" * 4) == ((4, ""), "a has more than 3 lines")
    assert refusal(" nop\n halt") == ((2, ""), "this line is longer than 4 characters")


def test_an_unclosed_comment_is_shown_with_its_line():
    assert refusal("a\nb /*\nc") == ((2, "b /*"), "this comment is never closed")
