"""ZMA's expressions, in which a value is a number or a string."""

from __future__ import annotations

import re
from typing import NoReturn

from msxbench.assembler import limits
from msxbench.assembler.dialects import common
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax import arithmetic
from msxbench.assembler.syntax.arithmetic import Operation, integer, ranked
from msxbench.assembler.syntax.expressions import Atom, Expression, Grammar, Parser
from msxbench.assembler.syntax.language import ESCAPED_STRING
from msxbench.assembler.syntax.symbols import Number

NAME = r"[A-Za-z_]\w*"
CHARACTER = r"(?<![\w'])'(?:\\.|.)'"
_ESCAPES = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t"}


class Text(float):
    """A string. It is a float so that it can wait and be a symbol's value as numbers can."""

    data: bytes

    def __new__(cls, data: bytes) -> Text:
        if len(data) > limits.LINE:
            raise Problem(f"this string grows to more than {limits.LINE:,} characters")
        text = super().__new__(cls)
        text.data = data
        return text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and other.data == self.data

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.data)

    def is_integer(self) -> NoReturn:
        raise Problem(f"expected a number, not the string {quoted(self.data.decode('latin-1'))}")


def characters_of(value: Number) -> bytes:
    """A string's bytes, or a number's decimal digits."""
    return value.data if isinstance(value, Text) else str(value).encode()


class CharacterSets:
    """What `mapping_char` has made of the characters of strings."""

    def __init__(self) -> None:
        self.name = b"DEFAULT"
        self.tables: dict[bytes, bytearray] = {}
        self.is_off = False  # while a file's name or a message is worked out

    def table(self) -> bytearray:
        return self.tables.setdefault(self.name, bytearray(range(256)))

    def translate(self, data: bytes) -> bytes:
        return data if self.is_off else data.translate(self.tables.get(self.name))


def unquote(token: str) -> bytes:
    """The byte after a Shift-JIS lead byte is never a backslash that escapes."""

    def unescape(match: re.Match[bytes]) -> bytes:
        return _ESCAPES.get(match[1], match[1]) if match[1] else match[0]

    data = token[1:-1].encode("utf-8", "surrogateescape")
    return re.sub(rb"[\x81-\x9f\xe0-\xfc].|\\(.)", unescape, data, flags=re.DOTALL)


def _string(_: Parser, token: str) -> Expression:
    data = unquote(token)
    return lambda asm: Text(asm.state(CharacterSets).translate(data))


def _character(_: Parser, token: str) -> Expression:
    data = unquote(token)
    if len(data) != 1:
        raise Problem(f"{token} is not a character of one byte", token)
    return lambda asm: asm.state(CharacterSets).translate(data)[0]


def _number(parser: Parser, token: str) -> int:
    lower = token.lower()
    is_hex = lower[0] == "$" or lower[-1] == "h"
    if is_hex and lower[0] != "0" and parser.rest:
        digits = lower.strip("$h")
        raise Problem(f"ZMA reads nothing after {token}; write 0x{digits}", token)
    if is_hex:
        return integer(lower.strip("$h"), 16, token)
    if lower[:2] in ("0x", "0b"):
        return integer(lower[2:], 16 if lower[1] == "x" else 2, token)
    return integer(lower, 8 if lower[0] == "0" else 10, token)


def _only_numbers(function: Operation) -> Operation:
    return lambda *values: function(*map(arithmetic.whole, values))


def _operations() -> dict[str, Operation]:
    table = {sign: _only_numbers(each) for sign, each in arithmetic.operations(true=1).items()}

    def add(left: Number, right: Number) -> Number:
        if isinstance(left, Text) or isinstance(right, Text):
            return Text(characters_of(left) + characters_of(right))
        return table["+"](left, right)

    def multiply(left: Number, right: Number) -> Number:
        if isinstance(right, Text):
            left, right = right, left
        if isinstance(left, Text):
            too_many = limits.LINE // len(left.data or b" ") + 1
            return Text(left.data * min(arithmetic.whole(right), too_many))
        return table["*"](left, right)

    return table | {
        "+": add,
        "*": multiply,
        "==": lambda left, right: int(_key(left) == _key(right)),
        "!=": lambda left, right: int(_key(left) != _key(right)),
    }


def _key(value: Number) -> object:
    return value.data if isinstance(value, Text) else value


def grammar() -> Grammar:
    atoms: dict[str, Atom] = {
        r"\$\$|(?i:file_address)\b": lambda *_: common.file_position,
        r"\$[\da-fA-F_]+|\d\w*": _number,
        r"\$|(?i:code_address)\b": arithmetic.here,
        r"(?i:char_set_name)\b": lambda *_: lambda asm: Text(asm.state(CharacterSets).name),
        NAME: arithmetic.symbol,
        ESCAPED_STRING: _string,
        CHARACTER: _character,
    }
    table = _operations()
    levels = "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"
    unary = ranked(table, "+:pos -:neg ! ~", start=common.TIGHTEST)
    return Grammar(atoms, unary, ranked(table, *levels))
