"""z80asm's preprocessor: macros, repeats, and names that stand for text."""

import re

from msxbench.assembler.dialects.z88dk.linker import early
from msxbench.assembler.directives import control, macros
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax.language import ESCAPED_STRING
from msxbench.assembler.syntax.statements import Block, Directive, Statement
from msxbench.assembler.syntax.symbols import Later
from msxbench.errors import counted

NAME = r"[A-Za-z_]\w*"
STRING = rf"{ESCAPED_STRING}|(?<![\w'])'(?:\\[^']*|\\'|[^\\])'"
_WORDS = re.compile(rf"{STRING}|[$\d]\w*|{NAME}")
# The start of a statement that speaks of a name itself, and not of its text.
_NAMING = re.compile(
    rf"(?i)\s*(?:\.?{NAME}:?\s+defl\b|(?:#?\s*(?:el)?ifn?def|#\s*undef|defl)\s+{NAME}|#\s*define.*)"
).match


class _Parameters(dict[str, list[str]]):
    """Of each `#define` that has any."""


def _replaced(text: str, meanings: dict[str, str]) -> str:
    return _WORDS.sub(lambda match: meanings.get(match[0], match[0]), text)


def _with_defines(asm: Assembly, text: str, outer: tuple[str, ...] = ()) -> str:
    parts, at = [], 0
    while match := _WORDS.search(text, at):
        name, end = match[0], match.end()
        meaning = name
        if name in asm.defines and name not in outer:
            meaning = asm.defines[name]
            if parameters := asm.state(_Parameters).get(name):
                given, end = _arguments(asm, text, end, len(parameters))
                meaning = _replaced(meaning, dict(zip(parameters, given, strict=True)))
            asm.spend(1 + len(meaning) // 4)
            meaning = _with_defines(asm, meaning, (*outer, name))
        parts += [text[at : match.start()], meaning]
        at = end
    return "".join(parts) + text[at:]


def _arguments(asm: Assembly, text: str, start: int, count: int) -> tuple[list[str], int]:
    """Those that follow a define's name, with or without brackets, and where they end."""
    inner, end = text[start:].strip(), len(text)
    if inner.startswith("("):
        depth = 0
        for match in re.compile(rf"{STRING}|[()]").finditer(text, start):
            if match[0] == "(":
                depth += 1
            elif match[0] == ")":
                depth -= 1
            if not depth:
                inner, end = text[start : match.start()].strip()[1:], match.end()
                break
    given = asm.dialect.split(inner)
    if len(given) != count:
        raise Problem(f"expected {counted(count, 'argument')}", inner)
    return [_with_defines(asm, each) for each in given], end


def substitute(asm: Assembly, text: str) -> str:
    if asm.frame.arguments:
        text = _replaced(text, dict(asm.frame.arguments))
    naming = _NAMING(text)
    start = naming.end() if naming else 0
    if asm.defines:
        text = text[:start] + _with_defines(asm, text[start:])
    if "##" in text and "define" not in text[:start].lower():
        text = re.sub(rf"({STRING})|\s*##\s*", r"\1", text)
    return text


def _define(asm: Assembly, statement: Statement) -> None:
    """What has a value already becomes a constant, and all else is text."""
    match = re.fullmatch(rf"({NAME})(?:\(([\w\s,]*)\))?\s*(.*)", statement.rest)
    if not match:
        raise Problem("'#define' needs a name", statement.word)
    name, parameters, text = match.groups()
    if parameters is None and _is_constant(asm, _with_defines(asm, text)):
        value = asm.now(_with_defines(asm, text))
        asm.define(asm.dialect.qualify(asm.symbols, name), value, variable=True)
    else:
        asm.defines[name] = text
        asm.state(_Parameters)[name] = asm.dialect.split((parameters or "").strip())


def _is_constant(asm: Assembly, text: str) -> bool:
    try:
        return not re.search(r"(?i)\$(?!\w)|\basmpc\b", text) and type(asm.value(text)) is not Later
    except Problem:
        return False


def _undefine(asm: Assembly, statement: Statement) -> None:
    for name in asm.dialect.split(statement.rest):
        asm.defines.pop(name, None)
        if statement.word.lower() == "undefine":
            asm.symbols.values.pop(asm.candidates(name)[0], None)


def _defl(asm: Assembly, statement: Statement) -> None:
    name, text = statement.label, statement.rest
    if not name:
        name, _, text = (part.strip() for part in text.partition("="))
    asm.defines[name] = _replaced(text, {name: ""})


def _local(asm: Assembly, statement: Statement) -> None:
    fresh = {name: f"{name}__{macros.unique(asm)}" for name in asm.dialect.split(statement.rest)}
    asm.frame.arguments = {**asm.frame.arguments, **fresh}


def _macro(asm: Assembly, statement: Statement, block: Block) -> None:
    name, parameters = macros.name_and_parameters(statement, re.findall(NAME, statement.rest))

    def call(asm: Assembly, use: Statement) -> None:
        inner = asm.dialect.inside_brackets(use.rest)
        given = asm.dialect.split(use.rest if inner is None else inner)
        macros.expand(asm, block, macros.matched(name, parameters, given), name)

    macros.define_macro(asm, name, call)


def _rept(asm: Assembly, statement: Statement, block: Block) -> None:
    count = max(early(asm, statement.rest), 0)
    macros.repeat(asm, block, ({} for _ in macros.rounds(asm, count, block)))


def _repti(asm: Assembly, statement: Statement, block: Block) -> None:
    name, *texts = asm.dialect.split(statement.rest) or [""]
    macros.repeat(asm, block, ({name: text} for text in texts))


def _reptc(asm: Assembly, statement: Statement, block: Block) -> None:
    name, _, text = (part.strip() for part in statement.rest.partition(","))
    characters = asm.dialect.text_of(text)
    if characters is None:
        characters = (str(asm.now(text)) if text[:1].isdigit() else text).encode("ascii", "replace")
    macros.repeat(asm, block, ({name: str(code)} for code in characters))


def _is_defined(asm: Assembly, statement: Statement) -> bool:
    name = statement.rest or " "
    known = asm.candidates(name)[0] in asm.symbols.values or name in asm.symbols.constants
    return known or name in asm.defines or name in asm.macros


def _is_true(asm: Assembly, statement: Statement) -> int:
    return early(asm, statement.rest, is_testing=True)


_WITH_OR_WITHOUT_HASH = {
    **control.CONDITIONS,
    "if": control.condition(_is_true),
    **control.both_ways("ifdef", "ifndef", _is_defined),
    "elif": control.skipped_with_branch(control.alternative(_is_true)),
    "elifdef": control.skipped_with_branch(control.alternative(_is_defined)),
    "elifndef": control.skipped_with_branch(control.alternative(lambda *at: not _is_defined(*at))),
    "include": control.INCLUDE,
}

DIRECTIVES = (
    _WITH_OR_WITHOUT_HASH
    | {f"#{word}": directive for word, directive in _WITH_OR_WITHOUT_HASH.items()}
    | named("#define", _define)
    | named("#undef undefine", _undefine)
    | named("defl", Directive(_defl, takes_label=True))
    | named("local", _local)
    | named("macro", macros.opener(_macro, "macro", "endm", labelled=True))
    | named("endm", macros.closer("endm"))
    | named("exitm", lambda asm, _: macros.leave(asm, macro=False))
    | named("rept", macros.opener(_rept, "rept", "endr"))
    | named("repti", macros.opener(_repti, "rept", "endr"))
    | named("reptc", macros.opener(_reptc, "rept", "endr"))
    | named("endr", macros.closer("endr"))
)
