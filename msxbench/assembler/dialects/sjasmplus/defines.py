"""Text substitution: defines, arrays of them, the predefined ones and macro arguments."""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any

from msxbench.assembler import limits
from msxbench.assembler.dialects.sjasmplus.labels import Labels
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Fatal, Problem, quoted
from msxbench.assembler.syntax.expressions import Parser
from msxbench.assembler.syntax.language import APOSTROPHES, ESCAPED_STRING, Memo
from msxbench.assembler.syntax.statements import Statement, Where, line_number
from msxbench.errors import counted

ID = r"[A-Za-z_][A-Za-z0-9_.?!#@]*"
_STRING = f"{ESCAPED_STRING}|{APOSTROPHES}"
_WORDS = re.compile(f"({ID}|{_STRING})").split  # words and strings are at the odd indices
_PARTS = re.compile(r"[A-Za-z][A-Za-z0-9.?!#@]*|_+").findall
_ARGUMENT = re.compile(rf"\s*(?:<((?:![!>]|[^>])*+)>)?((?:{_STRING}|[^,])*+)(,?)")
_MOST_PARTS = 16  # of a name that is found within a longer word
_MOST_ROUNDS = 32
_SHIELDS = {  # no define is replaced after these words
    spelling
    for word in ("define", "undefine", "defarray", "ifdef", "ifndef", "macro")
    for spelling in (word, word.upper(), word.title())
}
_GLUE = "\n"  # stands for a lone _ beside a replacement, until nothing else is left to replace
_SPECIAL = "\0"  # the text of an array, or of a define that is worked out at each use


class Defines:
    def __init__(self) -> None:
        self.arrays: dict[str, list[str]] = {}
        self.defined_at: dict[str, Where] = {}
        self.counter = count()
        self.line_shift = 0  # from `#line`
        # One part of each name. Most lines have none of them, which is quick to tell.
        self.clues: set[str] = set()
        self.clues_in_macros: set[str] = set()
        # What lines have come to under the present defines. Each change of those leads on to
        # another such table, so that a later pass finds the same ones again.
        self.results: dict[object, Any] = {}
        self.varies = False  # whether the line in hand may come to something else another time


def _pass(asm: Assembly) -> int:
    """A source that asks gets its three passes, although one would do."""
    number = asm.waiting.foresee("pass", 1)
    asm.waiting.facts["pass"] = min(number + 1, 3)
    asm.state(Labels).keeps_constants = True
    return number


def _warnings(_: Assembly) -> int:
    raise Problem("__WARNINGS__ is not supported: it counts sjasmplus's own messages")


_PREDEFINED: dict[str, Callable[[Assembly], object]] = {
    "__SJASMPLUS__": lambda _: 0x011701,
    "_SJASMPLUS": lambda _: 1,
    "_RELEASE": lambda _: 0,
    **dict.fromkeys(("__VERSION__", "_VERSION"), lambda _: '"1.23.1"'),
    **dict.fromkeys(("__ERRORS__", "_ERRORS"), lambda _: 0),
    **dict.fromkeys(("__WARNINGS__", "_WARNINGS"), _warnings),
    "__DATE__": lambda _: time.strftime('"%Y-%m-%d"'),
    "__TIME__": lambda _: time.strftime('"%H:%M:%S"'),
    "__PASS__": _pass,
    "__INCLUDE_LEVEL__": lambda asm: len(asm.files) - 1,
    "__BASE_FILE__": lambda asm: asm.files[0].name,
    "__FILE__": lambda asm: asm.files[-1].name,
    "__LINE__": lambda asm: line_number(asm.where) + asm.state(Defines).line_shift,
    "__COUNTER__": lambda asm: next(asm.state(Defines).counter),
}
_PREDEFINED_IN = re.compile("|".join(_PREDEFINED).encode()).findall


def predefine(asm: Assembly, source: bytes) -> None:
    """Only what a source mentions, since lines are quicker to run while there is no define."""
    for name in {name.decode() for name in _PREDEFINED_IN(source)} - asm.defines.keys():
        define(asm, name, _SPECIAL)


def start(asm: Assembly) -> None:
    state = asm.state(Defines)
    state.results = asm.waiting.facts["results"] = asm.waiting.foresee("results", state.results)
    for name, text in asm.settings.defines.items():
        define(asm, name, text or "1")


def _changed(asm: Assembly, name: str, text: str | None) -> None:
    state = asm.state(Defines)
    state.results = state.results.setdefault((name, text), {})


def define(asm: Assembly, name: str, text: str) -> None:
    asm.defines[name] = text
    asm.state(Defines).defined_at[name] = asm.where
    _changed(asm, name, text)
    asm.state(Defines).clues.update(_clues([name]))
    expect_parameters(asm, [name])


def expect_parameters(asm: Assembly, names: Iterable[str]) -> None:
    asm.state(Defines).clues_in_macros.update(_clues(names))
    asm.unaffected.clear()


def _clues(names: Iterable[str]) -> list[str]:
    return [max(_PARTS(name), key=len, default="") for name in names]


def substitute(asm: Assembly, text: str, whole_words: bool) -> str:
    """Replace names, also between the underscores of a word, until none is left."""
    state, arguments = asm.state(Defines), asm.frame.arguments
    key = text, whole_words, *arguments.items()
    result: str | None = state.results.get(key)
    if result is None:
        state.varies = False
        result = _substitute(asm, state, text, whole_words)
        if not state.varies:
            state.results[key] = result
    return result


def _substitute(asm: Assembly, state: Defines, text: str, whole_words: bool) -> str:
    clues = state.clues_in_macros if asm.frame.arguments else state.clues
    parts = _PARTS(text)
    if clues.isdisjoint(parts):
        if state.clues_in_macros.isdisjoint(parts):
            asm.pass_over(text)
        return text
    replaced = _replace(asm, text, whole_words)
    for _ in range(_MOST_ROUNDS):
        if replaced == text and _GLUE in text:
            replaced = re.sub(rf"(?<![ \t])[ \t]*{_GLUE}\s*", "", text)
        if replaced == text:
            return text
        if len(replaced) > limits.LINE:
            raise Fatal(f"this line grows to more than {limits.LINE:,} characters")
        text = replaced
        if not clues.isdisjoint(_PARTS(text)):
            asm.spend(limits.STEPS_TO_READ + len(text) // 8)
            replaced = _replace(asm, text, whole_words)
    raise Problem("a define or macro argument is replaced by itself without end")


def _replace(asm: Assembly, text: str, whole_words: bool) -> str:
    arguments, defines = asm.frame.arguments, asm.defines
    pieces = _WORDS(text)
    for at in range(1, len(pieces), 2):
        word = pieces[at]
        if word in _SHIELDS:
            defines = {}
        if "_" in word and word[0] not in "\"'" and not whole_words:
            value = _replace_parts(asm, word, arguments, defines)
        else:
            value = arguments.get(word, defines.get(word, word))
        if value == word:
            continue
        if value.endswith(_SPECIAL):  # an array, whose index follows
            name = next(n for n in NAMES_IN[word] if word.endswith(n) and n in defines)
            item, rest = _special(asm, name, "".join(pieces[at + 1 :]))
            if item is None:
                continue
            return "".join(pieces[:at]) + value[:-1] + item + _replace(asm, rest, whole_words)
        pieces[at] = value
        for near in at - 2, at + 2:
            is_glue = 0 < near < len(pieces) and pieces[near] == "_"
            if is_glue and pieces[near - 1][-1:].isspace() and pieces[near + 1][:1].isspace():
                pieces[near] = _GLUE
    return "".join(pieces)


def _names_in(word: str) -> dict[str, list[int]]:
    """The names that may be meant within a word, each with the places where it starts."""
    ends = [match.end() for match in re.finditer("_+|[^_]+", word)]
    names = {word: [0]}
    for number, start in enumerate([0, *ends[:-1]]):
        if not start or word[start] != "_":
            for end in ends[number : number + _MOST_PARTS]:
                names.setdefault(word[start:end], []).append(start)
    return names


NAMES_IN = Memo(_names_in)


def _replace_parts(
    asm: Assembly, word: str, arguments: Mapping[str, str], defines: Mapping[str, str]
) -> str:
    """From left to right, and the shortest name first."""
    names = NAMES_IN[word]
    found = [(at, n) for n in names if n in defines or n in arguments for at in names[n]]
    result, at = "", 0
    for start, name in sorted(found):
        value = arguments.get(name, defines.get(name, name))
        is_last = start + len(name) == len(word)
        if start < at or value == name:
            continue
        if value == _SPECIAL and name in _PREDEFINED:
            value = _special(asm, name, "")[0] or ""
        if value != _SPECIAL or is_last:
            result, at = result + word[at:start] + value, start + len(name)
    return result + word[at:]


def _special(asm: Assembly, name: str, text: str) -> tuple[str | None, str]:
    """What a name stands for with the text after it, if that can be told yet, and the rest."""
    asm.state(Defines).varies = True
    if name in _PREDEFINED:
        return str(_PREDEFINED[name](asm)), text
    items = asm.state(Defines).arrays[name]
    parser = Parser(asm.dialect, text)
    if not parser.accept("["):
        raise Problem(f"'{name}' is an array, so it needs an index in [brackets]", name)
    if parser.accept("#]"):
        return str(len(items)), text[parser.at :]
    words = _WORDS(text.partition("]")[0])[1::2]
    if any(n in asm.defines or n in asm.frame.arguments for w in words for n in NAMES_IN[w]):
        return None, text  # the index is for the next round
    index = asm.now(parser.expression())
    parser.expect("]")
    if not 0 <= index < len(items):
        message = f"'{name}' has {counted(len(items), 'item')}, so none numbered {index}"
        raise Problem(message, name)
    return items[index], text[parser.at :]


def split_arguments(text: str) -> list[str]:
    """Arguments end at any comma outside strings, unless they stand in <angle brackets>."""
    if "<" not in text and '"' not in text and "'" not in text:
        return [argument.strip() for argument in text.split(",")] if text else []
    arguments = []
    for match in _ARGUMENT.finditer(text):
        arguments.append(re.sub("!([!>])", r"\1", match[1] or "") + match[2].rstrip())
        if not match[3]:
            break
    return arguments


def name_and_rest(statement: Statement) -> tuple[str, str]:
    match = re.match(rf"\+?\s*(\.*{ID})\s*", statement.rest)
    if not match:
        raise Problem(f"'{statement.word}' needs a name", statement.word)
    return match[1], statement.rest[match.end() :]


def is_defined(asm: Assembly, statement: Statement) -> bool:
    return name_and_rest(statement)[0] in asm.defines


def _define(asm: Assembly, statement: Statement) -> None:
    name, text = name_and_rest(statement)
    if name in asm.defines and statement.rest[0] != "+":
        raise Problem(f"'{name}' is already defined; 'define+' replaces it", name)
    define(asm, name, text)


def _undefine(asm: Assembly, statement: Statement) -> None:
    _changed(asm, statement.rest, None)
    if statement.rest == "*":
        asm.defines.clear()
    elif asm.defines.pop(name_and_rest(statement)[0], None) is None:
        asm.reports.warn("ignored", f"{quoted(statement.rest)} is not defined", statement.rest)


def _defarray(asm: Assembly, statement: Statement) -> None:
    name, text = name_and_rest(statement)
    arrays, adds = asm.state(Defines).arrays, statement.rest[0] == "+"
    if adds and (name not in arrays or asm.defines.get(name) != _SPECIAL):
        raise Problem(f"there is no array '{name}' to add to", name)
    if not adds:
        if name in asm.defines:
            raise Problem(f"'{name}' is already defined", name)
        define(asm, name, _SPECIAL)
        arrays[name] = []
    arrays[name] += split_arguments(text)
    asm.spend(len(text) // 4)


def number_lines(asm: Assembly, statement: Statement) -> None:
    """`#line` changes `__LINE__`. Messages keep to the lines that are really there."""
    here = line_number(asm.where)
    asm.state(Defines).line_shift = asm.now(statement.rest) - here - 1


DIRECTIVES = named("define", _define) | named("undefine", _undefine) | named("defarray", _defarray)
