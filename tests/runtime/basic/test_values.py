"""Operators and functions, with the results that the MSX-BASIC reference gives."""

import math

import pytest

from msxbench.basic.words import Refused
from msxbench.runtime.basic import values
from msxbench.runtime.basic.values import function, operate


def refusal(work, *arguments):
    with pytest.raises(Refused) as raised:
        work(*arguments)
    return str(raised.value)


def test_operators():
    for left, sign, right, result in [
        (1, "=", 1, -1), (1, "<>", 1, 0), ("A", "<", "B", -1), (2, ">=", 3, 0),
        ("A", "+", "B", "AB"), (0.1, "+", 0.2, 0.3), (1, "/", 3, 0.33333333333333),
        (2, "^", -1, 0.5), (-7, "\\", 2, -3), (-7, "MOD", 3, -1), (6.9, "AND", 3, 2),
        (6, "OR", 3, 7), (6, "XOR", 3, 5), (6, "EQV", 3, -6), (6, "IMP", 3, -5),
        (3e31, "*", 3e31, 9e62), ("x" * 254, "+", "y", "x" * 254 + "y"),
    ]:  # fmt: skip
        assert operate(sign, left, right) == result, (left, sign, right)


def test_operators_that_have_no_result():
    for left, sign, right, message in [
        (1, "/", 0, "1 / 0 has no value"),
        (-1, "^", 0.5, "-1 ^ 0.5 has no value"),
        (-1e63, "+", 0, "-1e+63 + 0 has no value"),
        ("A", "-", 1, "expected a number, not the string 'A'"),
        ("A", "=", 1, "expected a string, not a number"),
        (1, "+", "A", "expected a number, not the string 'A'"),
        (32768, "AND", 1, "expected a number from -32768 to 32767, not 32768"),
        ("x" * 255, "+", "y", "a string has at most 255 characters"),
    ]:
        assert refusal(operate, sign, left, right) == message


def test_functions():
    for name, *arguments, result in [
        ("NOT", 5, -6), ("SGN", -0.5, -1), ("SGN", 0, 0), ("SGN", 0.5, 1), ("INT", -1.5, -2),
        ("FIX", -1.5, -1), ("CSNG", math.pi, 3.14159), ("SQR", 2, 1.4142135623731),
        ("ASC", "AB", 65), ("CHR$", 255, "\xff"), ("LEN", "abc", 3), ("SPACE$", 2, "  "),
        ("STR$", 0, " 0"), ("STR$", 0.25, " .25"), ("STR$", -12, "-12"),
        ("VAL", " - 1 2x", -12), ("VAL", "+&H1F", 31), ("VAL", "x", 0),
        ("HEX$", -2, "FFFE"), ("OCT$", 8, "10"), ("BIN$", 5, "101"),
        ("LEFT$", "ABC", 2, "AB"), ("RIGHT$", "ABC", 2, "BC"), ("RIGHT$", "ABC", 4, "ABC"),
        ("MID$", "LOADER", 1, 3, "LOA"), ("MID$", "LOADER", 5, "ER"),
        ("STRING$", 2, 42, "**"), ("STRING$", 3, "ab", "aaa"),
        ("INSTR", "ABA", "A", 1), ("INSTR", 1, "ABA", "A", 1), ("INSTR", 2, "ABA", "A", 3),
        ("INSTR", 3, "ABA", "A", 3), ("INSTR", "ABA", "C", 0),
    ]:  # fmt: skip
        assert function(name, *arguments) == result, (name, arguments)


def test_functions_that_have_no_result():
    assert refusal(function, "SQR", -1) == "SQR(-1) has no value"
    assert refusal(function, "ASC", "") == "ASC('') has no value"
    assert refusal(function, "MID$", "A", 0) == "expected a number from 1 to 255, not 0"


@pytest.mark.parametrize(
    ("kind", "least", "most"),
    [(values.byte, 0, 255), (values.integer, -32768, 32767), (values.address, -32768, 65535)],
)
def test_whole_numbers_have_their_ranges(kind, least, most):
    assert (kind(least) & 0xFFFF, kind(most + 0.9)) == (least & 0xFFFF, most)
    for value in least - 1, most + 1:
        assert refusal(kind, value) == f"expected a number from {least} to {most}, not {value}"
    assert refusal(kind, None) == "a number is missing"


def test_a_variable_keeps_what_its_type_can():
    kept = [values.as_type(suffix, 1234.56789) for suffix in "%!#"]
    assert (kept, values.as_type("$", "a")) == ([1234, 1234.57, 1234.56789], "a")
