"""The numbered lines of a BASIC file, which was saved as text or in tokens."""

import re
from codecs import BOM_UTF8
from decimal import Decimal
from typing import NamedTuple

from msxbench.basic.keywords import FUNCTION_TOKENS, TOKENS
from msxbench.errors import Diagnostic, DiagnosticError, MsxbenchError, Span, short_path

IN_TOKENS = b"\xff"
LARGEST_FILE = 0x40000  # BASIC has room for 28 KB of tokens
LAST_LINE = 65529
_END_OF_TEXT = b"\x1a"
_NUMBERED = re.compile(r"[ \t]*([0-9]{1,9})[ \t]*(.*)", re.DOTALL)

# The tokens of numbers, and how many bytes follow each.
_OCTAL, _HEX, _LINE, _BYTE, _INTEGER, _SINGLE, _DOUBLE = 0x0B, 0x0C, 0x0E, 0x0F, 0x1C, 0x1D, 0x1F
_SIZES = {_OCTAL: 2, _HEX: 2, _LINE: 2, _BYTE: 1, _INTEGER: 2, _SINGLE: 4, _DOUBLE: 8}
_DIGITS = range(0x11, 0x1B)

# What is kept as it was typed: a string, a remark, the items of DATA, and the name after CALL.
_STRING = re.compile(rb'"[^"\0]*"?')
_AS_TYPED = {
    "REM": re.compile(rb"[^\0]*"),
    "DATA": re.compile(rb'(?:"[^"\0]*"?|[^":\0])*'),
    "CALL": re.compile(rb"[^:(\0]*"),
}
_APOSTROPHE, _ELSE = b":\x8f\xe6", b":\xa1"


class BasicLine(NamedTuple):
    """`text` has one character for each byte of the MSX's character set."""

    number: int
    text: str
    span: Span


def is_basic(data: bytes) -> bool:
    """Whether a file starts as a BASIC program does."""
    if data.startswith(IN_TOKENS):
        return len(data) > 5 and data[2] >= 0x80 and data[1:3] != b"\xff\xff"
    return re.match(rb"\s*[0-9]{1,5}[ \t]*[A-Za-z'?_:]", data.removeprefix(BOM_UTF8)) is not None


def read_lines(data: bytes, path: str) -> list[BasicLine]:
    """In the order of their numbers. As in BASIC, a line replaces one with the same number."""
    if len(data) > LARGEST_FILE:
        raise MsxbenchError(f"{short_path(path)} is larger than {LARGEST_FILE:,} bytes of BASIC")
    lines = _from_tokens(data, path) if data.startswith(IN_TOKENS) else _from_text(data, path)
    by_number = {line.number: line for line in lines}
    return [by_number[number] for number in sorted(by_number)]


def _span(path: str, row: int, text: str) -> Span:
    return Span(path, row, "".join(c if c.isprintable() else " " for c in text))


def _from_text(data: bytes, path: str) -> list[BasicLine]:
    lines = []
    rows = data.removeprefix(BOM_UTF8).partition(_END_OF_TEXT)[0].rstrip(b"\0").splitlines()
    for row, raw in enumerate(rows, 1):
        text = raw.decode("latin-1")
        if not text.strip():
            continue
        span, match = _span(path, row, text), _NUMBERED.fullmatch(text)
        if not match or int(match[1]) > LAST_LINE:
            message = f"a line of BASIC starts with its number, from 0 to {LAST_LINE}"
            raise DiagnosticError([Diagnostic(message, span._replace(text=span.text[:80]))])
        lines.append(BasicLine(int(match[1]), match[2], span))
    return lines


def _from_tokens(data: bytes, path: str) -> list[BasicLine]:
    """Each line is the address of the next, its number, its tokens and a zero."""
    lines: list[BasicLine] = []
    at = len(IN_TOKENS)
    while any(data[at : at + 2]) and data[at:] != _END_OF_TEXT:
        number = int.from_bytes(data[at + 2 : at + 4], "little")
        try:
            text, at = _spell_line(data, at + 4)
        except (IndexError, ArithmeticError):
            raise MsxbenchError(
                f"{short_path(path)} is damaged or cut short in BASIC line {number}"
            ) from None
        lines.append(BasicLine(number, text, _span(path, len(lines) + 1, f"{number} {text}")))
    return lines


def _spell_line(data: bytes, at: int) -> tuple[str, int]:
    """The line as LIST shows it, and where the next one starts."""
    parts = []
    while token := data[at]:
        size = 1
        if string := _STRING.match(data, at):
            text, size = string[0].decode("latin-1"), len(string[0])
        elif token in _SIZES:
            size += _SIZES[token]
            text = _spell_number(token, data[at + 1 : at + size])
        elif token in _DIGITS:
            text = str(_DIGITS.index(token))
        elif data.startswith(_APOSTROPHE, at):
            text, size = "'", len(_APOSTROPHE)
        elif data.startswith(_ELSE, at):
            text, size = "ELSE", len(_ELSE)
        elif token == 0xFF:
            text, size = FUNCTION_TOKENS.get(data[at + 1], "\xff"), 2
        else:
            text = TOKENS.get(token, chr(token))
        at += size
        pattern = _AS_TYPED.get("REM" if text == "'" else text)
        if pattern and (typed := pattern.match(data, at)):
            text, at = text + typed[0].decode("latin-1"), typed.end()
        parts.append(text)
    return "".join(parts), at + 1


def _spell_number(token: int, data: bytes) -> str:
    if token in (_SINGLE, _DOUBLE):
        # An exponent of ten, plus 64, and then two decimal digits to a byte.
        number = Decimal(f"0.{data[1:].hex()}").scaleb((data[0] & 0x7F) - 64)
        return f"{number.normalize():f}{'!' if token == _SINGLE else '#'}"
    value = int.from_bytes(data, "little")
    return {_OCTAL: f"&O{value:o}", _HEX: f"&H{value:X}"}.get(token, str(value))
