"""Text macros, procedure macros, loops and conditions."""

import re
from collections import ChainMap
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple, cast

from msxbench.assembler import limits
from msxbench.assembler.dialects.sjasm.pages import Placement
from msxbench.assembler.directives import control, macros
from msxbench.assembler.directives.data import file_name, named
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Fatal, Problem
from msxbench.assembler.syntax.language import APOSTROPHES, ESCAPED_STRING, Memo
from msxbench.assembler.syntax.statements import Block, Directive, Statement
from msxbench.errors import counted

_ID = r"[A-Za-z_]\w*"
_STRING = f"{ESCAPED_STRING}|{APOSTROPHES}"
_TOKENS = re.compile(rf"(@)?({_STRING})|(@+#|@\d+|{_ID})|\d\w*")
_CALL = re.compile(r"\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*+)\)")
_NAMES_IN = Memo(lambda text: frozenset(re.findall(_ID, text)))
_MOST_ROUNDS = 100_000
_ROUNDS = ("@#", "@@#", "@@@#", "@@@@#")
_SHIELDED = re.compile(r"\s*(?i:x?i?define|undef|assign|(?:else)?ifn?def|i?macro)\s+\w*")


class Overload(NamedTuple):
    block: Block
    named: list[tuple[str, str | None]]  # each with its default
    numbered: range  # how many further arguments it takes
    defaults: list[str]  # of the numbered ones that may be left out
    is_greedy: bool


class _Macros:
    def __init__(self) -> None:
        self.overloads: dict[str, list[Overload]] = {}
        self.functions: dict[tuple[str, int], tuple[list[str], str]] = {}  # defines with arguments
        self.any_case: set[str] = set()
        self.numbered: list[tuple[list[str], dict[str, str]]] = []  # of each macro being expanded
        self.breaking = False
        self.result: str | None = None  # what `exitmacro` has given


def substitute(asm: Assembly, text: str) -> str:
    arguments = asm.frame.arguments
    if arguments:
        text = _with_arguments(text, arguments)
    if asm.defines and (
        asm.state(_Macros).any_case or not asm.defines.keys().isdisjoint(_NAMES_IN[text])
    ):
        shielded = _SHIELDED.match(text)
        start = shielded.end() if shielded else 0
        if shielded and not re.search(r"(?i)^\s*x|assign", shielded[0]):
            start = len(text)  # its text is expanded where it is used
        text = text[:start] + _expand(asm, text[start:], ())
    if "><" in text or "@" in text:
        return re.sub(rf"@({_STRING})|({_STRING})|\s*><\s*", _joined, text)
    return text


def _with_arguments(text: str, arguments: Mapping[str, str]) -> str:
    return _TOKENS.sub(lambda match: _in_token(match, lambda name: arguments.get(name, name)), text)


def _joined(match: re.Match[str]) -> str:
    return re.sub(r"\s*><\s*", "", match[1]) if match[1] else match[2] or ""


def _in_token(match: re.Match[str], replace: Callable[[str], str]) -> str:
    if match[1]:  # a string that asks for it
        return re.sub(rf"@+#|@\d+|{_ID}", lambda inner: replace(inner[0]), match[0])
    return replace(match[3]) if match[3] else match[0]


def _expand(asm: Assembly, text: str, active: Collection[str]) -> str:
    """A define is not replaced within its own text."""
    state, result, at = asm.state(_Macros), [], 0

    def plain(name: str) -> str:
        key = name.lower() if name.lower() in state.any_case else name
        if key in active or not asm.defines.get(key):
            return name
        asm.spend(limits.STEPS_TO_READ + len(asm.defines[key]) // 8)
        return _expand(asm, asm.defines[key], (*active, key))

    while match := _TOKENS.search(text, at):
        result.append(text[at : match.start()])
        at, name = match.end(), match[3] or ""
        name = name.lower() if name.lower() in state.any_case else name
        call = _CALL.match(text, at) if name in asm.defines else None
        values = split_arguments(asm, call[1]) if call else []
        if call and name not in active and (name, len(values)) in state.functions:
            parameters, body = state.functions[name, len(values)]
            given = {key: value for key, value in zip(parameters, values, strict=True) if value}
            body = _with_arguments(body, given)
            asm.spend(limits.STEPS_TO_READ + len(body) // 8)
            result.append(_expand(asm, body, (*active, name)))
            at = call.end()
        elif call and name in state.overloads and _has_result(state.overloads[name][0].block):
            result.append(_function_result(asm, name, call[1]))
            at = call.end()
        else:
            result.append(_in_token(match, plain))
    return "".join(result) + text[at:]


def _has_result(block: Block) -> bool:
    statements = block.body.statements[block.start : block.end]
    return any(s.rest and s.word.lower().endswith("exitmacro") for s in statements)


def _function_result(asm: Assembly, name: str, arguments: str) -> str:
    """A macro that is called like a function gives text, and no bytes."""
    state = asm.state(_Macros)
    state.result, parts = None, len(asm.state(Placement).parts)
    with asm.trial():
        asm.macros[name](asm, asm.dialect.statements[f" {name} {arguments}"])
    if len(asm.state(Placement).parts) > parts:
        raise Fatal(f"the macro '{name}' is used for its value, so it cannot begin a part", name)
    if state.result is None:
        raise Problem(f"the macro '{name}' gives no value for these arguments", name)
    return state.result


def _exit(asm: Assembly, statement: Statement) -> None:
    is_evaluated = statement.word[0] in "xX"
    asm.state(_Macros).result = str(asm.now(statement.rest)) if is_evaluated else statement.rest
    macros.leave(asm, macro=True)


def split_arguments(asm: Assembly, text: str) -> list[str]:
    """Braces keep commas in an argument, and are dropped. So are 0.39's angle brackets."""
    if "<" in text:
        text = re.sub(
            rf"({_STRING})|(?:^|(?<=,))\s*<([^<>]*)>", lambda m: m[1] or f"{{{m[2]}}}", text
        )
    parts = asm.dialect.split(text.strip())
    return [re.sub(rf"({_STRING})|[{{}}]", r"\1", part).strip() for part in parts]


def _define(asm: Assembly, statement: Statement) -> None:
    match = re.match(rf"({_ID})(?:\(([^)]*)\))?\s*(.*)", statement.rest)
    if not match:
        raise Problem(f"'{statement.word}' needs a name", statement.word)
    name, state = match[1], asm.state(_Macros)
    if "idef" in statement.word.lower():
        name = name.lower()
        state.any_case.add(name)
    if statement.word.lower() == "assign":
        asm.defines[name] = str(asm.now(statement.rest[len(name) :].strip()))
    elif match[2] is None:
        asm.defines[name] = match[3]
    else:
        parameters = split_arguments(asm, match[2])
        state.functions[name, len(parameters)] = parameters, match[3]
        asm.defines.setdefault(name, "")


def _undef(asm: Assembly, statement: Statement) -> None:
    asm.defines.pop(statement.rest, None)


def _signature(asm: Assembly, block: Block, text: str) -> Overload:
    parameters: list[tuple[str, str | None]] = []
    while match := re.match(rf"({_ID})(\+)?\s*(:)?\s*", text):
        rest = text[match.end() :]
        first = asm.dialect.split(rest)[0] if rest and not match[2] else rest
        parameters.append((match[1], ",".join(split_arguments(asm, first)) if match[3] else None))
        if match[2]:
            return Overload(block, parameters, range(1), [], True)
        text = text[match.end() + len(first) :].lstrip(" \t,")
    match = re.fullmatch(r"(?:(\d{1,3})(?:\.\.(\d{1,3}|\*))?|(\*))?(\+)?\s*(.*)", text)
    assert match
    least = int(match[1] or 0)
    most = 10_000 if "*" in (match[2], match[3]) else int(match[2] or least)
    defaults = [match[5]] if match[4] else split_arguments(asm, match[5])
    return Overload(block, parameters, range(least, most + 1), defaults, bool(match[4]))


def _macro(asm: Assembly, statement: Statement, block: Block) -> None:
    match = re.match(rf"({_ID})\s*", statement.rest)
    name, text = statement.label, statement.rest
    if match and not name:
        name, text = match[1], text[match.end() :]
    if not name:
        raise Problem("'macro' needs a name", statement.word)
    overloads = asm.state(_Macros).overloads.setdefault(name, [])
    overloads.append(_signature(asm, block, text))
    is_recursive = "recursive" in statement.word.lower()
    if _has_result(block):
        asm.defines.setdefault(name, "")  # so that lines are searched for it

    def call(asm: Assembly, statement: Statement) -> None:
        values = split_arguments(asm, statement.rest)
        for macro in overloads:
            bound = _bind(macro, values)
            block, frame = macro.block, asm.frame
            is_inside = block.body is frame.body and block.start < frame.index <= block.end
            if bound is not None and (is_recursive or not is_inside):
                return _run(asm, macro, *bound, name)
        if statement.word.lower() not in asm.dialect.mnemonics:
            given = counted(len(values), "argument")
            raise Problem(f"no macro '{name}' takes {given} here", statement.word)
        asm.run_text(f" @{statement.word} {statement.rest}")

    spellings = (name.lower(), name.upper(), name.title()) if statement.word[0] in "iI" else ()
    asm.macros |= dict.fromkeys((name, *spellings), call)


def _bind(macro: Overload, values: list[str]) -> tuple[dict[str, str], list[str]] | None:
    most = len(macro.named) + macro.numbered.stop - 1
    if macro.is_greedy and len(values) > most > 0:
        values = [*values[: most - 1], ",".join(values[most - 1 :])]
    arguments = {}
    for index, (name, default) in enumerate(macro.named):
        if index >= len(values) and default is None:
            return None
        # An empty default replaces nothing, so that `ifb` sees the parameter's name.
        fallback = "" if default is None else default or name
        arguments[name] = (values[index] if index < len(values) else "") or fallback
    numbered = values[len(macro.named) :]
    if len(numbered) not in macro.numbered:
        return None
    if any(macro.defaults):
        numbered += macro.defaults[len(numbered) - macro.numbered.start :]
    return arguments, numbered


def _number(numbered: list[str], arguments: dict[str, str]) -> None:
    values = [str(len(numbered)), *numbered, *[""] * 9]
    arguments |= {f"@{n}": value for n, value in enumerate(values)}


def _run(
    asm: Assembly, macro: Overload, arguments: dict[str, str], numbered: list[str], name: str
) -> None:
    calls = asm.state(_Macros).numbered
    _number(numbered, arguments)
    calls.append((numbered, arguments))
    with macros.own_labels(asm):
        macros.expand(asm, macro.block, arguments, name)
    calls.pop()


def _rotate(asm: Assembly, statement: Statement) -> None:
    calls = asm.state(_Macros).numbered
    if not calls:
        raise Problem("'rotate' is outside any macro", statement.word)
    numbered, arguments = calls[-1]
    count = asm.now(statement.rest or "1") % max(len(numbered), 1)
    numbered[:] = numbered[count:] + numbered[:count]
    asm.spend(len(numbered))
    _number(numbered, arguments)


def _round(asm: Assembly, block: Block, index: int) -> bool:
    """Run one round of a loop. Returns whether to go on."""
    counters = [str(index), *(block.arguments.get(name, name) for name in _ROUNDS)]
    state, outer = asm.state(_Macros), asm.frame
    with macros.own_labels(asm):
        # Chained rather than copied, since `rotate` changes the macro's arguments meanwhile.
        counted = dict(zip(_ROUNDS, counters, strict=False))
        macros.expand(asm, block, ChainMap(counted, cast("dict[str, str]", block.arguments)))
    is_broken, state.breaking = state.breaking, False
    return not is_broken and outer.index <= outer.end


def _repeat(asm: Assembly, statement: Statement, block: Block) -> None:
    for index in macros.rounds(asm, asm.now(statement.rest), block):
        if not _round(asm, block, index):
            break


def _while(asm: Assembly, statement: Statement, block: Block) -> None:
    written, index = block.body.statements[block.start - 1].text, 0
    while asm.now(asm.dialect.statements[substitute(asm, written)].rest):
        if not _round(asm, block, index):
            break
        index += 1
        if index > _MOST_ROUNDS:
            raise Fatal(f"this 'while' has not ended after {_MOST_ROUNDS:,} rounds", statement.word)


def _break(asm: Assembly, _: Statement) -> None:
    macros.leave(asm, macro=False)
    asm.state(_Macros).breaking = True


def _is_among(asm: Assembly, text: str) -> bool:
    first, *others = split_arguments(asm, text) or [""]
    return first in (others or [""])


_TESTS: dict[str, Callable[[Assembly, str], object]] = {
    "": lambda asm, text: asm.now(text),
    "def": lambda asm, text: text in asm.defines,
    "b": lambda _, text: not text,
    "id": lambda _, text: re.fullmatch(r"[A-Za-z_][\w.]*", text),
    "num": lambda _, text: re.fullmatch(r"[\d$#%]\w*", text),
    "str": lambda _, text: re.fullmatch(_STRING, text),
    "exists": lambda asm, text: asm.sources.find(file_name(text)[0], asm.files[-1].parent),
    **dict.fromkeys(("in", "idn"), _is_among),
    **dict.fromkeys(("ini", "idni"), lambda asm, text: _is_among(asm, text.lower())),
}


def _conditions(name: str, kind: str) -> dict[str, Directive]:
    """`ifNAME` and `elseifNAME`, which hold if a test does, or the opposite if it is not theirs."""

    def test(asm: Assembly, statement: Statement) -> bool:
        written = asm.frame.body.statements[asm.frame.index - 1]
        if statement.role == "else" and kind not in ("", "def") and written is not statement:
            message = f"Sjasm puts no arguments into '{statement.word}'; write 'else' and 'if'"
            raise Problem(message, statement.word)
        return bool(_TESTS[kind](asm, statement.rest)) == (name == kind)

    return {f"if{name}": control.condition(test), f"elseif{name}": control.alternative(test)}


_KINDS = {kind: kind for kind in _TESTS} | {"dif": "idn", "difi": "idni"}
_KINDS |= {f"n{kind}": kind for kind in ("", "def", "b", "id", "num", "str", "exists")}
_MACRO = macros.opener(_macro, "macro", "endmacro", labelled=True)
DIRECTIVES = (
    {word: each for pair in _KINDS.items() for word, each in _conditions(*pair).items()}
    | named("else", control.ELSE)
    | named("endif", control.END_IF)
    | named("define idefine xdefine xidefine assign", _define)
    | named("undef", _undef)
    | named("macro imacro macro.recursive imacro.recursive", _MACRO)
    | named("endmacro endm", macros.closer("endmacro"))
    | named("exitmacro xexitmacro", _exit)
    | named("rotate", _rotate)
    | named("repeat", macros.opener(_repeat, "repeat", "endrepeat"))
    | named("rept", macros.opener(_repeat, "macro", "endmacro"))
    | named("endrepeat", macros.closer("endrepeat"))
    | named("while", macros.opener(_while, "while", "endwhile"))
    | named("endwhile", macros.closer("endwhile"))
    | named("break", _break)
    | named("continue", lambda asm, _: macros.leave(asm, macro=False))
)
