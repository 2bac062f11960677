"""The variables and functions of GNU make. What only running something could tell is `UNKNOWN`."""

import posixpath
import re
from collections.abc import Callable

UNKNOWN = "$_"
ASSIGNMENT = re.compile(r"\s*(?:(?:export|override)\s+)*([\w.-]+)\s*(::|[:+?!]?)=(.*)")
_MOST_WORK = 5_000_000  # characters
_DEEPEST = 100
_BRACKET_OR_COMMA = re.compile(r"[(){},]")
_OF_EACH_WORD: dict[str, Callable[[str], str]] = {
    "dir": lambda word: (posixpath.dirname(word) or ".") + "/",
    "notdir": posixpath.basename,
    "basename": lambda word: posixpath.splitext(word)[0],
    "suffix": lambda word: posixpath.splitext(word)[1],
    "abspath": str,
    "realpath": str,
    "strip": str,
}


class TooIntricate(Exception):
    """The variables are circular, or grow without end."""


def stem_of(pattern: str, word: str) -> str | None:
    """What the % of a pattern stands for in a word, or None if the word does not fit."""
    before, percent, after = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    if word.startswith(before) and word[len(before) :].endswith(after):
        return word[len(before) : len(word) - len(after)]
    return None


def _replaced(pattern: str, new: str, text: str) -> str:
    stems = ((word, stem_of(pattern, word)) for word in text.split())
    return " ".join(word if stem is None else new.replace("%", stem, 1) for word, stem in stems)


def _arguments(text: str, start: int) -> tuple[list[str], int]:
    """What stands between the bracket at `start` and its partner, cut at commas; and the end."""
    parts, depth, begin = [], 0, start + 1
    for match in _BRACKET_OR_COMMA.finditer(text, start):
        if match[0] in "({":
            depth += 1
        elif match[0] != ",":
            depth -= 1
        if depth == 0 or (depth == 1 and match[0] == ","):
            parts.append(text[begin : match.start()])
            begin = match.end()
        if depth == 0:
            return parts, begin
    return [*parts, text[begin:]], len(text)


class Variables(dict[str, str]):
    """`wildcard` gives the files that fit a pattern."""

    def __init__(self, wildcard: Callable[[str], list[str]]) -> None:
        self._wildcard = wildcard
        self._work = self._depth = 0

    def assign(self, name: str, kind: str, value: str) -> None:
        """`kind` is what stands before the equals sign."""
        value = value.strip()
        if kind.startswith(":"):
            value = self.expand(value).replace("$", "$$")
        elif kind == "!":
            value = UNKNOWN
        elif kind == "+":
            value = f"{self.get(name, '')} {value}".strip()
        if kind != "?" or name not in self:
            self[name] = value

    def expand(self, text: str) -> str:
        self.spend(100 + len(text))
        self._depth += 1
        pieces, at = [], 0
        while (dollar := text.find("$", at)) >= 0:
            pieces.append(text[at:dollar])
            sign, at = text[dollar + 1 : dollar + 2], dollar + 2
            if sign in ("(", "{"):
                parts, at = _arguments(text, dollar + 1)
                pieces.append(self._reference(parts))
            elif sign in ("$", "_"):
                pieces.append("$" if sign == "$" else UNKNOWN)
            else:
                pieces.append(self._value(sign))
            self.spend(len(pieces[-1]))
        self._depth -= 1
        return "".join(pieces) + text[at:]

    def holds(self, word: str, text: str) -> bool | None:
        """Whether a condition such as `ifeq` holds, or None if it is beyond us."""
        text = text.strip()
        if word.endswith("def"):
            is_defined = self.get(self.expand(text), "") != ""
            return is_defined if word == "ifdef" else not is_defined
        sides = _arguments(text, 0)[0] if text.startswith("(") else []
        sides = [self.expand(side).strip() for side in sides]
        if len(sides) != 2 or "$" in "".join(sides):
            return None
        is_equal = sides[0] == sides[1]
        return is_equal if word == "ifeq" else not is_equal

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK or self._depth > _DEEPEST:
            raise TooIntricate

    def _value(self, name: str) -> str:
        if re.fullmatch(r"[@<^*][DF]", name):
            part = _OF_EACH_WORD["dir" if name[1] == "D" else "notdir"]
            return " ".join(part(word).rstrip("/") for word in self._value(name[0]).split())
        return self.expand(self.get(name, ""))

    def _reference(self, parts: list[str]) -> str:
        if call := re.match(r"([a-z-]+)\s+(.*)", parts[0], re.DOTALL):
            return self._function(call[1], [call[2], *parts[1:]])
        name, _, change = self.expand(",".join(parts)).partition(":")
        old, equals, new = change.partition("=")
        if not equals:
            return self._value(name)
        if "%" not in old:
            old, new = f"%{old}", f"%{new}"
        return self._function_of_values("patsubst", [old, new, self._value(name)])

    def _function(self, name: str, arguments: list[str]) -> str:
        match name, arguments:
            case "foreach", [counter, items, *body]:
                results = []
                for item in self.expand(items).split():
                    self[counter.strip()] = item
                    results.append(self.expand(",".join(body)))
                return " ".join(results)
            case "if", [condition, then, *otherwise]:
                condition = self.expand(condition).strip()
                if "$" in condition:
                    return UNKNOWN
                return self.expand(then if condition else ",".join(otherwise))
            case "call", [function, *values]:
                self.update({str(n): self.expand(value) for n, value in enumerate(values, 1)})
                return self._value(function.strip())
        return self._function_of_values(name, [self.expand(argument) for argument in arguments])

    def _function_of_values(self, name: str, values: list[str]) -> str:
        words = values[-1].split()
        self.spend(len(values[-1]) * sum(map(len, values[:-1])) // 20)
        if name in _OF_EACH_WORD:
            return " ".join(map(_OF_EACH_WORD[name], words))
        match name, values:
            case "subst", [old, new, text]:
                return text.replace(old, new)
            case "patsubst", [old, new, text]:
                return _replaced(old.strip(), new.strip(), text)
            case "addprefix", [prefix, _]:
                return " ".join(prefix + word for word in words)
            case "addsuffix", [suffix, _]:
                return " ".join(word + suffix for word in words)
            case (("filter" | "filter-out"), [patterns, _]):
                fit = {w for w in words for p in patterns.split() if stem_of(p, w) is not None}
                return " ".join(word for word in words if (word in fit) == (name == "filter"))
            case "findstring", [wanted, text] if "$" not in text:
                return wanted if wanted in text else ""
            case "sort", _:
                return " ".join(sorted(set(words)))
            case "firstword", _:
                return "".join(words[:1])
            case "lastword", _:
                return "".join(words[-1:])
            case "wildcard", _:
                return " ".join(file for word in words for file in self._wildcard(word))
            case "shell", ["pwd"]:
                return "."
            case (("info" | "warning"), _):
                return ""
        return UNKNOWN
