"""Strings in other encodings, and how deep brackets may go."""

import pytest

from msxbench.assembler.dialects import dialect_named
from msxbench.assembler.problems import Problem


def unquoted(data, dialect="glass"):
    return dialect_named(dialect).unquote(f'"{data.decode("utf-8", "surrogateescape")}"')


def test_a_backslash_that_ends_a_shift_jis_character_is_no_escape():
    assert unquoted(b"\x95\\q \x80\\q") == b"\x95\\q \x80\\q"
    for data in b"\x7f\\q", b"\\q\x95", b"\x95a\\q":
        with pytest.raises(Problem, match=r"unknown escape '\\q'"):
            unquoted(data)


@pytest.mark.parametrize("before", ["", "(0)+(0)+"])
def test_an_expression_may_be_100_deep(before):
    most = 98 if before else 99
    read = dialect_named("glass").parse_expression
    assert read(before + "(" * most + "1" + ")" * most) == 1
    with pytest.raises(Problem, match="nested more than 100 deep"):
        read(before + "(" * (most + 1) + "1" + ")" * (most + 1))
