"""Reading source text, and the edges of what fits in a value or a region."""

import pytest

from msxbench.assembler import limits
from msxbench.assembler.output.diagnostics import diagnostics_of
from msxbench.assembler.problems import Fatal
from msxbench.assembler.source.multiline import UnclosedComment, join_lines, without_block_comments
from msxbench.assembler.source.reading import Sources
from tests.assembler.building import last_pass


def uncommented(text):
    return without_block_comments(text, r'"[^"]*"|;.*', "/*", "*/")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/**/a", "    a"),
        ("a/* /* */\n*/b", "a        \n  b"),
        ('"/*" ;/*\n/**/x/**/', '"/*" ;/*\n    x    '),
        ("a\n;/*", "a\n;/*"),
    ],
)
def test_block_comments_nest_and_keep_lines_and_columns(text, expected):
    assert uncommented(text) == expected


def test_an_unclosed_comment_has_its_line():
    with pytest.raises(UnclosedComment) as caught:
        uncommented("\n/**/\n/* /* */\n")
    assert caught.value.args == (3,)


def test_joined_lines_leave_the_later_ones_their_numbers():
    assert join_lines("a+\nb+\nc\nd", r"(.*)\+") == "abc\n\n\nd"


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"\xef\xbb\xbfa\r\nb\rc\0\0", "a\nb\nc"),
        (b"\x1a", ""),
        (b"a\n\x1a\x1a \n", "a\n"),
        (b"a\n\x1ajunk\0junk", "a\n"),
        (b' db "\x1a"\n', ' db "\x1a"\n'),
        (b"a" * 4096 + b"\0b", "a" * 4096 + "\0b"),
    ],
    ids=range(6),
)
def test_padding_and_line_ends_are_not_source(tmp_path, data, text):
    (tmp_path / "a").write_bytes(data)
    assert Sources().text(tmp_path / "a") == text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\xfe\xff\0a", "a is saved as UTF-16; save it as UTF-8"),
        (b"a" * 4095 + b"\0b", "a is a binary file, not source text"),
    ],
    ids=["UTF-16", "binary"],
)
def test_what_is_not_text_is_refused(tmp_path, data, message):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(Fatal) as caught:
        Sources().text(tmp_path / "a")
    assert (caught.value.message, caught.value.span.line) == (message, 1)


def test_the_files_together_may_be_four_times_the_largest(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2)
    sources = Sources()
    for name in "abcd":
        (tmp_path / name).write_bytes(b"12")
        assert sources.data(tmp_path / name) == b"12"
    (tmp_path / "e").write_bytes(b"1")
    with pytest.raises(Fatal, match="the files together are larger than 8 bytes"):
        sources.data(tmp_path / "e")


@pytest.mark.parametrize("value", ["{}", "later"])
@pytest.mark.parametrize(
    ("form", "low", "high"),
    [
        ("db {}", -0x100, 0xFF),
        ("dw {}", -0x10000, 0xFFFF),
        ("d24 {}", -0x1000000, 0xFFFFFF),
        ("ld a,(ix+{})", -128, 127),
        ("jr $+2+{}", -128, 127),
    ],
)
def test_a_value_fits_up_to_its_limits_and_no_further(tmp_path, form, low, high, value):
    def complaints(number):
        source = f" org 8000h¦ {form.format(value.format(number))}¦later equ {number}¦"
        return len(diagnostics_of(last_pass(tmp_path, source)))

    assert [complaints(number) for number in (low - 1, low, high, high + 1)] == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("dialect", "source", "line", "message"),
    [
        ("pasmo", " org 0FFFFh¦ nop¦ nop", 3, "the address runs past FFFFh by 1 byte"),
        ("pasmo", " org 0¦ dw 0¦ org 1¦ nop", 4, "these bytes are placed over earlier ones"),
        ("pasmo", " org 1¦ nop¦ org 0¦ nop¦ nop", 5, "these bytes are placed over earlier ones"),
        (
            "msxbench",
            ' cartridge 0,"ascii8"¦ bank 1¦ ds 2000h¦ nop¦ nop',
            4,
            "bank 1 overflows by 2 bytes; it holds 8,192",
        ),
    ],
)
def test_the_first_statement_that_does_not_fit_is_named(tmp_path, dialect, source, line, message):
    (found,) = diagnostics_of(last_pass(tmp_path, source + "¦", dialect))
    assert found.span.line == line
    assert found.message.startswith(message)


def test_a_name_in_another_case_is_found_through_a_parent_folder(tmp_path):
    (tmp_path / "src").mkdir()
    for name in "src/main.asm", "Art.bin":
        (tmp_path / name).touch()
    assert Sources().find("..\\ART.BIN", tmp_path / "src") == (tmp_path / "Art.bin").resolve()
