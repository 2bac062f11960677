"""BASIC's numbers and strings, and what is done with them that needs no machine."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from msxbench.basic.words import NUMBER, Refused, number_of

Value = float | str
LONGEST_STRING = 255
LARGEST_NUMBER = 1e63
_LEADING_NUMBER = re.compile(rf"([-+]?)({NUMBER})", re.IGNORECASE)


def number(value: Value | None) -> float:
    if value is None:
        raise Refused("a number is missing")
    if isinstance(value, str):
        raise Refused(f"expected a number, not the string {value!a}")
    return value


def string(value: Value | None) -> str:
    if not isinstance(value, str):
        raise Refused("expected a string, not a number")
    return value


def whole(value: Value | None, least: int, most: int) -> int:
    """BASIC drops the fraction."""
    result = int(number(value))
    if not least <= result <= most:
        raise Refused(f"expected a number from {least} to {most}, not {result}")
    return result


def byte(value: Value | None) -> int:
    return whole(value, 0, 0xFF)


def integer(value: Value | None) -> int:
    return whole(value, -0x8000, 0x7FFF)


def address(value: Value | None) -> int:
    """From 8000h on, an address can be negative or positive."""
    return whole(value, -0x8000, 0xFFFF) & 0xFFFF


def as_type(suffix: str, value: Value) -> Value:
    """What a variable of this type keeps of a value."""
    if suffix == "$":
        return string(value)
    if suffix == "%":
        return integer(value)
    return float(f"{number(value):.6g}") if suffix == "!" else number(value)


def spell(value: float) -> str:
    """With a space where there is no sign."""
    digits = f"{abs(value):.14G}"
    return ("-" if value < 0 else " ") + (digits[1:] if digits.startswith("0.") else digits)


def leading_number(text: str) -> float:
    match = _LEADING_NUMBER.match(text.replace(" ", ""))
    if not match:
        return 0
    return -number_of(match[2]) if match[1] == "-" else number_of(match[2])


_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq, "<>": operator.ne, "<": operator.lt,
    ">": operator.gt, "<=": operator.le, ">=": operator.ge,
}  # fmt: skip
_ON_NUMBERS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": math.pow,
}  # fmt: skip
_ON_INTEGERS: dict[str, Callable[[int, int], int]] = {
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "EQV": lambda left, right: ~(left ^ right),
    "IMP": lambda left, right: ~left | right,
    "\\": lambda left, right: int(left / right),
    "MOD": lambda left, right: int(math.fmod(left, right)),
}


def operate(sign: str, left: Value, right: Value) -> Value:
    if sign in _COMPARISONS:
        right = string(right) if isinstance(left, str) else number(right)
        return -1 if _COMPARISONS[sign](left, right) else 0
    if sign == "+" and isinstance(left, str):
        return _within_limits(left + string(right))
    try:
        if sign in _ON_INTEGERS:
            return _ON_INTEGERS[sign](integer(left), integer(right))
        return _within_limits(_ON_NUMBERS[sign](number(left), number(right)))
    except (ArithmeticError, ValueError):
        raise Refused(f"{number(left):g} {sign} {number(right):g} has no value") from None


def _middle(text: Value, start: Value, size: Value = LONGEST_STRING) -> str:
    return string(text)[whole(start, 1, LONGEST_STRING) - 1 :][: byte(size)]


def _repeated(count: Value, what: Value) -> str:
    return (what[:1] if isinstance(what, str) else chr(byte(what))) * byte(count)


def _position(*values: Value) -> int:
    start = whole(values[0], 1, LONGEST_STRING) if len(values) == 3 else 1
    return string(values[-2]).find(string(values[-1]), start - 1) + 1


_OF_A_NUMBER: dict[str, Callable[[float], Value]] = {
    "-": operator.neg, "ABS": abs, "INT": math.floor, "FIX": math.trunc, "CDBL": float,
    "SQR": math.sqrt, "SIN": math.sin, "COS": math.cos, "TAN": math.tan, "ATN": math.atan,
    "EXP": math.exp, "LOG": math.log, "STR$": spell, "CINT": integer,
}  # fmt: skip


def _sign(value: Value) -> int:
    if number(value) == 0:
        return 0
    return 1 if number(value) > 0 else -1


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "NOT": lambda value: ~integer(value),
    "SGN": _sign,
    "CSNG": lambda value: as_type("!", value),
    "ASC": lambda text: ord(string(text)[0]),
    "CHR$": lambda code: chr(byte(code)),
    "LEN": lambda text: len(string(text)),
    "VAL": lambda text: leading_number(string(text)),
    "HEX$": lambda value: f"{address(value):X}",
    "OCT$": lambda value: f"{address(value):o}",
    "BIN$": lambda value: f"{address(value):b}",
    "SPACE$": lambda count: " " * byte(count),
    "LEFT$": lambda text, size: string(text)[: byte(size)],
    "RIGHT$": lambda text, size: string(text)[max(len(text) - byte(size), 0) :],
    "MID$": _middle,
    "STRING$": _repeated,
    "INSTR": _position,
}


def function(name: str, *values: Value) -> Value:
    try:
        if name in _OF_A_NUMBER:
            return _within_limits(_OF_A_NUMBER[name](number(values[0])))
        return _FUNCTIONS[name](*values)
    except (ArithmeticError, ValueError, IndexError):
        raise Refused(f"{name}({values[0]!a}) has no value") from None


def _within_limits(value: Value) -> Value:
    if isinstance(value, str):
        if len(value) > LONGEST_STRING:
            raise Refused(f"a string has at most {LONGEST_STRING} characters")
        return value
    if abs(value) >= LARGEST_NUMBER:
        raise OverflowError
    return float(f"{value:.14g}")  # BASIC has 14 decimal digits, so ten times .1 is 1
