"""Macros, repeats and conditions."""

import operator
import re
from collections.abc import Callable
from functools import partial

from msxbench.assembler.directives import control, macros
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax.statements import Block, Directive, Statement

NAME = r"[A-Za-z_.$][\w.$]*"
_BEFORE_MADE_UP = 9999  # the labels that sdas makes up count from 10000$
_COUNT = " count"  # among a macro's arguments, how many were given


def substitute(asm: Assembly, text: str) -> str:
    """Parameters are replaced in strings too. An apostrophe joins one to what is beside it."""
    arguments = asm.frame.arguments
    if not any(name in text for name in arguments):
        return text
    names = "|".join(map(re.escape, arguments))
    return re.sub(rf"'?(?<![\w.$])({names})(?![\w.$])'?", lambda match: arguments[match[1]], text)


def _arguments(asm: Assembly, text: str) -> list[str]:
    """They are divided by commas or spaces; ^/so/ keeps those, and \\name is a value in digits."""
    values = []
    for match in re.finditer(r"\^(.)(.*?)\1\s*,?\s*|([^,\s]+)\s*,?\s*|,\s*", text):
        value = match[2] or match[3] or ""
        values.append(str(asm.now(value[1:])) if (match[3] or "")[:1] == "\\" else value)
    return values


def _macro(asm: Assembly, statement: Statement, block: Block) -> None:
    name, *parameters = _arguments(asm, statement.rest) or [""]

    def call(asm: Assembly, statement: Statement) -> None:
        values = _arguments(asm, statement.rest)
        if len(values) > len(parameters):
            raise Problem(f"the macro '{name}' takes at most {len(parameters)} arguments", name)
        arguments = {**block.arguments, _COUNT: str(len(values))}
        for parameter, value in zip(parameters, values + [""] * len(parameters), strict=False):
            if parameter.startswith("?") and not value:
                value = f"{_BEFORE_MADE_UP + macros.unique(asm)}$"
            arguments[parameter.lstrip("?")] = value
        arguments.pop("", None)
        macros.expand(asm, block, arguments, name)

    asm.macros[name] = asm.macros[name.lower()] = asm.macros[name.upper()] = call


def _rept(asm: Assembly, statement: Statement, block: Block) -> None:
    macros.repeat(asm, block, ({} for _ in macros.rounds(asm, _signed(asm, statement.rest), block)))


def _irp(asm: Assembly, statement: Statement, block: Block) -> None:
    parameter, *values = _arguments(asm, statement.rest) or [""]
    if not parameter:
        raise Problem(f"'{statement.word}' needs a name", statement.word)
    each = "".join(values) if statement.word.lower() == ".irpc" else values
    macros.repeat(asm, block, ({parameter: value} for value in each))


def _attribute(value: Callable[[Assembly, str], object]) -> Directive:
    """`.narg name` and the like assign something about a macro's arguments to a name."""

    def run(asm: Assembly, statement: Statement) -> None:
        name, _, rest = statement.rest.partition(",")
        asm.run_text(f"{name} = {value(asm, rest.strip())}")

    return Directive(run)


def _signed(asm: Assembly, text: str) -> int:
    return (asm.now(text) + 0x80000000) % 0x100000000 - 0x80000000


def _is_defined(asm: Assembly, text: str) -> bool:
    own = asm.candidates(text or " ")[0]
    return own in asm.symbols.values or text in asm.settings.defines


def _are_alike(asm: Assembly, text: str) -> bool:
    first, second, *_ = *_arguments(asm, text), "", ""
    return first == second


def _compares(name: str, asm: Assembly, text: str) -> object:
    return getattr(operator, name)(_signed(asm, text), 0)


_TESTS: dict[str, Callable[[Assembly, str], object]] = {
    **{name: partial(_compares, name) for name in ("ne", "eq", "gt", "lt", "ge", "le")},
    "def": _is_defined,
    "ndef": lambda asm, text: not _is_defined(asm, text),
    "b": lambda asm, text: not any(_arguments(asm, text)),
    "nb": lambda asm, text: any(_arguments(asm, text)),
    "idn": _are_alike,
    "dif": lambda asm, text: not _are_alike(asm, text),
}


def _test_and_rest(statement: Statement) -> tuple[str, str]:
    """The kind of test is the end of the word, as in `.ifeq`, or an operand: `.if eq,`."""
    kind = statement.word.lower().removeprefix(".iif").removeprefix(".if")
    match = re.match(r"(\w+)(?:\s*,|\s+(?=[\w^]))\s*", statement.rest)
    if not kind and match and match[1].lower() in _TESTS:
        return match[1].lower(), statement.rest[match.end() :]
    return kind or "ne", statement.rest


def _holds(asm: Assembly, statement: Statement) -> object:
    kind, text = _test_and_rest(statement)
    return _TESTS[kind](asm, text)


def _immediate_if(asm: Assembly, statement: Statement) -> None:
    kind, text = _test_and_rest(statement)
    one = r"(?:\^(.).*?\1|[^,\s]*)" if kind in ("b", "nb") else r"(?:[^,\s]|\s*[-+*/&|]\s*)*"
    match = re.match(rf"{one}(?:\s*,\s*{one})?" if kind in ("idn", "dif") else one, text)
    if match and _TESTS[kind](asm, match[0]):
        asm.run_text(" " + text[match.end() :].lstrip(", \t"))


DIRECTIVES = (
    named(" ".join(f".if{kind}" for kind in ("", *_TESTS)), control.condition(_holds))
    | named(" ".join(f".iif{kind}" for kind in ("", *_TESTS)), _immediate_if)
    | named(".else", control.ELSE)
    | named(".iff .ift .iftf", control.refused("use '.else'")._replace(role="else"))
    | named(".endif", control.END_IF)
    | named(".macro", macros.opener(_macro, "macro", ".endm"))
    | named(".rept", macros.opener(_rept, "macro", ".endm"))
    | named(".irp .irpc", macros.opener(_irp, "macro", ".endm"))
    | named(".endm", macros.closer(".endm"))
    | named(".mexit", lambda asm, _: macros.leave(asm, macro=False))
    | named(".narg", _attribute(lambda asm, _: asm.frame.arguments.get(_COUNT, 0)))
    | named(".nchr", _attribute(lambda asm, text: len("".join(_arguments(asm, text)))))
    | named(".nval", _attribute(lambda asm, text: asm.now(text)))
)
