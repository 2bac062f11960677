"""The pieces from which dialects put their grammars together: operations and number forms."""

import math
import operator
from collections.abc import Callable, Mapping

from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax import advice
from msxbench.assembler.syntax.expressions import Atom, Expression, Operator, Parser
from msxbench.assembler.syntax.symbols import Number

Operation = Callable[..., Number]


def whole(value: Number) -> int:
    if isinstance(value, int) or value.is_integer():
        return int(value)
    raise Problem(f"{value:g} is not a whole number; use round, floor or ceil")


def _divide(left: Number, right: Number) -> Number:
    if not right:
        raise Problem("division by zero")
    if isinstance(left, float) or isinstance(right, float):
        return left / right
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _remainder(left: Number, right: Number) -> Number:
    return left - math.trunc(_divide(left, right)) * right


def _guarded(function: Operation, mask: int = 0, half: int = 0) -> Operation:
    """`function` for whole and real numbers. A whole result wraps around if there is a mask."""

    def operate(*values: Number) -> Number:
        try:
            result = function(*values)
        except TypeError:
            result = function(*map(whole, values))
        except (OverflowError, ValueError):
            raise Problem("this value is too large") from None
        if not isinstance(result, int):
            return result
        if mask:
            return ((result + half) & mask) - half
        if result.bit_length() > 64:
            raise Problem("this value needs more than 64 bits; keep a part of it with '&'")
        return result

    return operate


def operations(
    bits: int = 32, *, signed: bool = True, true: int = -1, wraps: bool = True
) -> dict[str, Operation]:
    """C's operators by their signs, for integers of `bits` bits. Unary minus is "neg"."""
    mask, half = (1 << bits) - 1, 1 << bits - 1 if signed else 0

    def test(function: Callable[..., object]) -> Operation:
        return lambda *values: true if function(*values) else 0

    # A shift count is taken modulo 32, as the processors that assemblers run on take it.
    numeric: dict[str, Operation] = {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "/": _divide,
        "%": _remainder,
        "&": operator.and_,
        "|": operator.or_,
        "^": operator.xor,
        "<<": lambda left, right: left << (right & 31),
        ">>": lambda left, right: left >> (right & 31),
        ">>>": lambda left, right: (left & mask) >> (right & 31),
        "**": lambda left, right: pow(whole(left), right, mask + 1) if right >= 0 else 0,
        "<?": min,
        ">?": max,
        "neg": operator.neg,
        "pos": operator.pos,
        "~": operator.invert,
        "abs": abs,
        "low": lambda value: value & 0xFF,
        "high": lambda value: value >> 8 & 0xFF,
        "u16": lambda value: value & 0xFFFF,
    }
    logical: dict[str, Callable[..., object]] = {
        "<": operator.lt,
        ">": operator.gt,
        "<=": operator.le,
        ">=": operator.ge,
        "==": operator.eq,
        "!=": operator.ne,
        "&&": lambda left, right: left and right,
        "||": lambda left, right: left or right,
        "!": operator.not_,
    }
    cut = mask if wraps else 0
    return {sign: _guarded(function, cut, half) for sign, function in numeric.items()} | {
        sign: test(function) for sign, function in logical.items()
    }


def exact_operations() -> dict[str, Operation]:
    """As `operations`, but a result is never cut to 32 bits. Past 64, it is an error."""

    def count(bits: Number) -> int:
        if bits < 0:
            raise Problem(f"cannot shift by {bits:g}; shift the other way")
        return min(whole(bits), 65)  # no more is needed to empty a value or to make it too large

    def shift_unsigned(left: int, right: Number) -> int:
        return (left & 0xFFFFFFFF if left < 0 else left) >> count(right)

    return operations(wraps=False) | {
        "<<": _guarded(lambda left, right: left << count(right)),
        ">>": _guarded(lambda left, right: left >> count(right)),
        ">>>": _guarded(shift_unsigned),
    }


def ranked(table: dict[str, Operation], *levels: str, start: int = 1) -> dict[str, Operator]:
    """Operators from levels such as "* / mod:%", loosest first. After a colon is the meaning."""
    return {
        sign: (precedence, table[meaning or sign])
        for precedence, level in enumerate(levels, start)
        for sign, _, meaning in (entry.partition(":") for entry in level.split())
    }


REAL_FUNCTIONS = ("cos", "sin", "tan", "atan", "sqrt", "exp", "log", "ceil", "floor", "round")


def within_domain(name: str, function: Callable[..., Number]) -> Operation:
    """The function, with an error of the source for values that it does not take."""

    def operate(*values: Number) -> Number:
        try:
            return function(*values)
        except (ValueError, ArithmeticError):
            shown = ", ".join(f"{value:g}" for value in values)
            raise Problem(f"'{name}' is not defined for {shown}", name) from None

    return operate


def real_function(name: str) -> Operation:
    return within_domain(name, _round if name == "round" else getattr(math, name))


def _round(value: float) -> int:
    """Halves go away from zero, so that a table is as symmetrical as its function."""
    return math.floor(abs(value) + 0.5) * (1 if value >= 0 else -1)


def integer(digits: str, base: int, token: str) -> int:
    """The value of digits that may have ' or _ between them, as a signed 32-bit number."""
    try:
        value = int(digits.replace("'", "").replace("_", ""), base)
    except ValueError:
        raise Problem(f"{quoted(token)} is not a number", token) from None
    if value >> 32:
        raise Problem(f"{quoted(token)} does not fit in 32 bits", token)
    return value - (value >> 31 << 32)


def number(base: int, prefix: int = 0, suffix: int = 0) -> Atom:
    """Reads digits in `base` that stand between so many characters of prefix and suffix."""
    return lambda _, token: integer(token[prefix : len(token) - suffix], base, token)


def affixed(
    prefixes: Mapping[str, int], suffixes: Mapping[str, int]
) -> Callable[[Parser, str], int]:
    """Reads a number that starts with a digit. Prefixes have two characters and suffixes one."""

    def read(_: Parser, token: str) -> int:
        if token.isdecimal() and len(token) < 10:
            return int(token)
        lower = token.lower().replace("$", "")
        if lower[:2] in prefixes and lower[2:] and suffixes.get(lower[-1]) != 16:
            return integer(lower[2:], prefixes[lower[:2]], token)
        if lower[-1] in suffixes:
            return integer(lower[:-1], suffixes[lower[-1]], token)
        return integer(lower, 10, token)

    return read


INTEL_SUFFIXES = {"h": 16, "b": 2, "q": 8, "o": 8, "d": 10}


def characters(parser: Parser, token: str) -> int:
    """A quoted constant, whose first character is the most significant."""
    data = parser.dialect.unquote(token)
    if not 0 < len(data) <= 4:
        message = f"{token[:60]} is not a value: it needs one to four characters"
        raise Problem(message + advice.for_value(token, 4), token)
    return int.from_bytes(data, signed=len(data) == 4)


def symbol(parser: Parser, token: str) -> Expression:
    return parser.dialect.reference(token)


def here(_: Parser, __: str) -> Expression:
    """The address of the statement."""
    return lambda asm: asm.statement_address
