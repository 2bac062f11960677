"""Declarations read from C source. No debug file has a function's order of parameters, its calling
convention or the types of constants, and without --debug there are no types at all.

This is no compiler. It follows typedefs and simple macros, and ignores `#if`.
"""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from msxbench.datatypes import VOID, CField, CType

_COMMENT = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')""", re.S
)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)(?!\(|\w)(.*)", re.DOTALL)
_ASSEMBLY = re.compile(r"\b__asm\b.*?(?:\b__endasm\b|\Z)", re.DOTALL)
_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|\.\.\.|\w+|\S')
_QUALIFIERS = ("const", "volatile", "restrict", "register", "static", "extern", "inline")
_IGNORED = (*_QUALIFIERS, "_Noreturn", "noreturn", "__LIB__")
_INTEGER = re.compile(r"(-?(?:0[xX][\da-fA-F]{1,8}|[1-9]\d{0,9}|0))[uUlL]*")
NESTING = dict.fromkeys("({[", 1) | dict.fromkeys(")}]", -1)  # how a bracket changes the depth
_MOST_WORDS = 5000  # of one declaration
_NUMBERS = {"char", "short", "int", "long", "signed", "unsigned"}
_STANDARD = {
    **{f"int{bits}_t": CType("int", bits // 8, True) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": CType("int", bits // 8) for bits in (8, 16, 32, 64)},
    **dict.fromkeys(("size_t", "uintptr_t"), CType("int", 2)),
    **dict.fromkeys(("bool", "_Bool"), CType("bool", 1)),
    **dict.fromkeys(("float", "double"), CType("float", 4)),
    "void": VOID,
}


class Prototype(NamedTuple):
    """Each is in the words of the source, with macros expanded."""

    result: list[str]
    parameters: list[list[str]]
    attributes: str
    is_definition: bool


def without_comments(text: str) -> str:
    """Lines keep their numbers."""
    return _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)


def _split(words: list[str], separator: str = ",") -> list[list[str]]:
    """At the separators outside brackets."""
    parts: list[list[str]] = [[]]
    depth = 0
    for word in words:
        depth += NESTING.get(word, 0)
        if word == separator and not depth:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def _closing(words: list[str], start: int) -> int:
    """Where the bracket at `start` is closed."""
    depth = 0
    for at in range(start, len(words)):
        depth += NESTING.get(words[at], 0)
        if not depth:
            return at
    return len(words)


def _number(words: list[str]) -> int | None:
    """The value of a sum of products of numbers, perhaps shifted left, as most sizes are."""
    if "(" in words:
        start = words.index("(")
        end = _closing(words, start)
        inner = _number(words[start + 1 : end])
        return None if inner is None else _number([*words[:start], str(inner), *words[end + 1 :]])
    if "<" in words:
        at = words.index("<")
        value, shift = _number(words[:at]), _number(words[at + 2 :])
        if value is None or shift is None or not 0 <= shift < 32:
            return None
        return value << shift
    total = 0
    for term in " ".join(words).replace("- ", "+ -").removeprefix("+").split("+"):
        factors = [_INTEGER.fullmatch(factor.strip()) for factor in term.split("*")]
        if not all(factors):
            return None
        total += math.prod(int(factor[1], 0) for factor in factors if factor)
    return total


def _enumeration(body: list[str], constants: dict[str, list[str]]) -> CType | None:
    """SDCC takes the smallest type that holds all its values. Those go into `constants`."""
    values = [-1]
    for words in filter(None, _split(body)):
        given = [new for word in words[2:] for new in constants.get(word, [word])]
        value = _number(given) if "=" in words else values[-1] + 1
        if value is None:
            return None
        values.append(value)
        constants.setdefault(words[0], [str(value)])
    least, most = min(values[1:], default=0), max(values)
    kinds = (CType("int", size, least < 0) for size in (1, 2, 4))
    return next((k for k in kinds if k.limits[0] <= least and most <= k.limits[1]), None)


class Unit:
    """What a source file and its headers declare, outside functions.

    An array whose length is not written out has the size 0.
    """

    def __init__(
        self, texts: list[str], structures: Mapping[str, CType], signed_char: bool
    ) -> None:
        self.functions: dict[str, list[Prototype]] = {}
        self.variables: dict[str, CType | None] = {}
        self._tags: dict[str, CType | None] = dict(structures)
        self._signed_char = signed_char
        self._typedefs: dict[str, CType | None] = dict(_STANDARD)
        self._macros: dict[str, list[str]] = {}
        texts = [without_comments(text) for text in texts]
        for text in texts:
            for define in filter(None, map(_DEFINE.match, _DIRECTIVE.findall(text))):
                # Of two definitions, one is often empty, for an editor that is not SDCC.
                words = _TOKEN.findall(define[2].replace("\\\n", " "))
                self._macros[define[1]] = self._macros.get(define[1]) or words
        for text in texts:
            with suppress(RecursionError):
                self._read(_TOKEN.findall(_ASSEMBLY.sub(" ", _DIRECTIVE.sub("", text))))

    def _read(self, tokens: list[str]) -> None:
        words: list[str] = []
        at = 0
        while at < len(tokens):
            end = _closing(tokens, at) if tokens[at] == "{" else at
            if tokens[at] == ";":
                self._declare(words, False)
                words = []
            elif tokens[at] != "{" or {"struct", "union", "enum"} & set(words[-2:]):
                words += tokens[at : end + 1]
            elif words[:1] == ["extern"] and words[-1] == '"C"':
                words, end = [], at
            elif "=" not in words:  # the body of a function, and no initial value
                self._declare(words, True)
                words = []
            at = end + 1

    def _expanded(self, words: list[str]) -> list[str]:
        for _ in range(4):
            words = [
                new for word in words[:_MOST_WORDS] for new in self._macros.get(word, [word])[:20]
            ]
        if "__at" in words:
            at = words.index("__at")
            words[at : _closing(words, at + 1) + 1] = []
        return [word for word in words if word not in _IGNORED]

    def _declare(self, words: list[str], is_definition: bool) -> None:
        words = self._expanded(words)
        if words[:1] == ["typedef"]:
            for name, kind in self._declarations(words[1:]):
                self._typedefs[name] = self._typedefs.get(name) or kind
            return
        start = words.index("(") if "(" in words else 0
        if not start or {"=", "[", "{"} & set(words[:start]) or words[start + 1 :][:1] == ["*"]:
            self.variables.update(self._declarations(words))
            return
        end = _closing(words, start)
        inner = words[start + 1 : end]
        parameters = [] if inner in ([], ["void"]) else _split(inner)
        attributes = " ".join([*words[: start - 1], *words[end + 1 :]])
        result = [word for word in words[: start - 1] if not word.startswith("__")]
        prototype = Prototype(result, parameters, attributes, is_definition)
        self.functions.setdefault(words[start - 1], []).append(prototype)

    def parameter(self, words: list[str]) -> tuple[str, CType | None]:
        """The name, if there is one, and the type, if that can be told."""
        name, kind = self._declarations(words)[0]
        if "[" in words or (kind and kind.kind == "array"):
            kind = CType("pointer", 2, target=kind.target if kind else None)
        return name, kind

    def _declarations(self, words: list[str]) -> list[tuple[str, CType | None]]:
        base, rest = self._base(words)
        return [_declarator(base, _split(part, "=")[0]) for part in _split(rest)]

    def _base(self, words: list[str]) -> tuple[CType | None, list[str]]:
        if not words:
            return None, []
        if words[0] in ("struct", "union", "enum"):
            tag = "".join(words[1:2])
            if "{" not in words[1:3]:
                return self._tags.get(tag), words[2:]
            start = words.index("{")
            end = _closing(words, start)
            body = words[start + 1 : end]
            if words[0] == "enum":
                kind = _enumeration(body, self._macros)
            else:
                kind = self._structure(body, words[0])
            self._tags.setdefault(tag, kind)
            return kind, words[end + 1 :]
        count = next((at for at, word in enumerate(words) if word not in _NUMBERS), len(words))
        if not count:
            return self._typedefs.get(words[0]), words[1:]
        words, rest = words[:count], words[count:]
        size = 1 if "char" in words else 2 << words.count("long")
        is_signed = "signed" in words or self._signed_char or size > 1
        return CType("int", size, is_signed and "unsigned" not in words), rest

    def _structure(self, body: list[str], keyword: str) -> CType | None:
        """There is no padding on the Z80. A bit field goes on in a byte only if it fits there."""
        fields, size, bits_used = {}, 0, 8
        for words in filter(None, _split(body, ";")):
            for name, kind in self._declarations(words):
                if not kind or not kind.size or not name:
                    return None
                offset = 0 if keyword == "union" else size
                if kind.bits and offset and bits_used + kind.bits[1] <= 8:
                    offset, kind = offset - 1, kind._replace(bits=(bits_used, kind.bits[1]))
                bits_used = sum(kind.bits) % 8 or 8 if kind.bits else 8
                fields[name] = CField(offset, kind)
                size = max(size, offset + kind.size)
        return CType("struct", size, fields=fields)


def _declarator(kind: CType | None, words: list[str]) -> tuple[str, CType | None]:
    """Such as `*names[4]`, for the type that stands before it."""
    head = words[: words.index("[")] if "[" in words else words
    name = next((word for word in head if word.isidentifier()), "")
    if "(" in head:
        return name, None if "[" in words else CType("pointer", 2, target=VOID)
    if ":" in head:
        width = _number(head[head.index(":") + 1 :])
        if not kind or not width or not 0 < width <= 32:
            return name, None
        return name, kind._replace(size=(width + 7) // 8, bits=(0, width))
    for _ in range(head.count("*")):
        kind = CType("pointer", 2, target=kind)
    for at in reversed(range(len(words))):
        if words[at] == "[" and kind:
            length = max(_number(words[at + 1 : _closing(words, at)]) or 0, 0)
            kind = CType("array", length * kind.size, target=kind) if kind.size else None
    return name, kind
