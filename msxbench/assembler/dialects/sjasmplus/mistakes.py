"""Checks for what sjasmplus takes in silence, and seldom as it was meant."""

import re
from collections.abc import Callable
from contextlib import suppress

from msxbench.assembler.dialects.sjasmplus.defines import ID, NAMES_IN, Defines
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import RAM
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax import advice, instructions
from msxbench.assembler.syntax.instructions import Operand
from msxbench.assembler.syntax.language import Memo
from msxbench.assembler.syntax.statements import Frame, Statement, Where, span_of, statement_of
from msxbench.assembler.syntax.symbols import Value
from msxbench.errors import is_library
from msxbench.files import BUNDLED

# Brackets around one name or number, unless they are a function's, as in `high (table)`.
_LONE_TERMS = re.compile(r"(?:^|[-+*/&|^])\s*\(\s*([\w.@$#]+)\s*\)").findall
_REGISTERS = {name for r in instructions.REGISTERS for name in (r, r.upper())}
_OPERATOR = r"(?:[-+*/%&|^~!<>=]|\b(?i:mod|shl|shr|and|or|xor|not|low|high|abs|u16)\b)"
_COMPOUND = rf"""[\w)$'"]\s*{_OPERATOR}"""
_NAME = rf"(?<![\w.@$#%]){ID}"
_BESIDE_OPERATOR = rf"{_OPERATOR}\s*(?=({_NAME}))|({_NAME})(?=\s*{_OPERATOR})"
_OPERANDS_IN = Memo(lambda text: [m[1] or m[2] for m in re.finditer(_BESIDE_OPERATOR, text)])


class BareLabels(list[tuple[str, str, Where]]):
    """Those without a colon: each as written, its full name, and its statement."""


def check_bare_labels(asm: Assembly) -> None:
    """A macro or directive in column 0 is a label, and does nothing."""
    words = {*asm.dialect.directives, *map(str.lower, asm.macros)}
    for label, name, where in asm.state(BareLabels):
        # `size db 3` is plainly a label, but `dw end` is not.
        if statement_of(where).word.lower() not in ("", "end"):
            continue
        if label in asm.macros or (label.lower() in words and name not in asm.symbols.used):
            _warn_of_label(asm, where)


def check_skipped(asm: Assembly, start: int, end: int) -> None:
    """An `else` in column 0 would be skipped with the branch that it was meant to end."""
    frame = asm.frame
    for index in range(start, end):
        statement = frame.body.statements[index]
        if statement.label.lower() in ("else", "elseif", "endif") and ":" not in statement.text:
            _warn_of_label(asm, (len(asm.emitter.stream), frame, index, statement))


def _warn_of_label(asm: Assembly, where: Where) -> None:
    label = statement_of(where).label
    message = f"'{label}' in column 0 is taken for a label; indent it, or add a colon"
    asm.reports.warn("mnemonic-label", message, label, where)


def refuse_macro_in_column_0(asm: Assembly, statement: Statement) -> None:
    """For a statement that makes no sense as it stands."""
    label = statement.label
    if label in asm.macros and f"{label}:" not in statement.text:
        raise Problem(f"the macro '{label}' in column 0 is taken for a label; indent it", label)


def advice_for_unknown(asm: Assembly, statement: Statement) -> str:
    word = statement.word
    if statement.label.lower() in asm.dialect.mnemonics:
        return ""  # the column is what is wrong
    if not statement.label and re.match(r"(?i)equ\b|=|d[bws]\b", statement.rest):
        return "; the name that a line defines must start in column 0"
    if word == "#":
        return "; a comment starts with ';'"
    frame = asm.frame
    if len(asm.reports) < 10 and any(
        later.role == "macro" and word == (later.label or later.rest.partition(" ")[0])
        for later in frame.body.statements[frame.index :]
    ):
        return "; a macro must be defined above its first use"
    return advice.for_word(word)


def check_jump(asm: Assembly, mnemonic: str, text: str) -> None:
    if text in asm.line:  # and not brackets that a macro has around its parameter
        message = (
            f"'{mnemonic}' cannot go through memory; leave out the brackets, "
            f"or write {quoted('ld hl,' + text)} and 'jp (hl)'"
        )
        asm.reports.warn("brackets", message, text)


def check_brackets(asm: Assembly, text: str, *, is_word: bool) -> None:
    """Brackets around a lone address group nothing, so they were meant to read memory."""
    for term in _LONE_TERMS(text):
        if re.search(rf"\(\s*{re.escape(term)}\s*\)", asm.line):
            _check_term(asm, term, text, is_word)


def _check_term(asm: Assembly, term: str, text: str, is_word: bool) -> None:
    value = asm.value(term)
    is_number = not callable(asm.dialect.expressions[term])
    is_leading_number = is_number and text.rfind("(") == 0
    names = asm.candidates(term)

    def check() -> None:
        address = asm.symbols.force(value)
        if address > 0xFF and not is_word:
            return  # it does not fit, and that error says the same
        definition = asm.symbols.defined_at.get(asm.symbols.find(names) or "")
        is_label = definition and statement_of(definition).place
        if is_leading_number or address >= RAM.address or is_label:
            message = (
                f"'({term})' reads no memory here; leave out the brackets for the number itself, "
                f"or load it first with 'ld {'hl' if is_word else 'a'},({term})'"
            )
            asm.reports.warn("brackets", message, text)

    asm.waiting.defer(check)


def check_end(asm: Assembly) -> None:
    """`end` stops the whole build: it closes no routine, block or included file."""
    if asm.conditions and asm.frame.find(("if",), ("endif",)) is not None:
        return  # it is conditional, so the rest is there for the other case
    where: Where | None = asm.where
    while where:
        _, frame, index, _ = where
        for number in range(index + 1, frame.end):
            statement = frame.body.statements[number]
            word = statement.word.lower()
            is_code = word in asm.dialect.mnemonics or word in ("db", "dw", "include", "incbin")
            may_be_prose = statement.label and ":" not in statement.text
            if is_code and not may_be_prose:
                place = span_of((0, frame, number, statement))
                message = f"this ends the whole source, so {place} is left out; remove one of them"
                return asm.reports.warn("after-end", message, asm.statement.word)
        where = frame.used_at


def check_phase_is_closed(asm: Assembly) -> None:
    opened = None
    for segment in reversed(asm.emitter.segments):
        if segment.stored_at is None:
            break
        opened = segment.where
    if opened:
        word = statement_of(opened).word
        asm.reports.warn("unclosed-block", f"this '{word}' has no 'dephase'", word, opened)


def check_register_names(asm: Assembly) -> None:
    """In `ld a,i` the register wins over a symbol `i`. In `db i` or `ld b,i` it cannot."""
    # A structure's member and a local label are never meant by the last word of their name.
    labels = {name for name, *_ in asm.emitter.labels}
    definitions = {
        last: where
        for name, where in asm.symbols.defined_at.items()
        if (last := name.rpartition(".")[2]) in _REGISTERS
        if name == last
        or statement_of(where).role == "dup"
        or (name in labels and statement_of(where).label == last)
    }
    if not definitions:
        return
    ambiguous: dict[Statement, list[str]] = {}
    for where in asm.trail:
        _, frame, _, statement = where
        if statement not in ambiguous:
            ambiguous[statement] = _registers_that_could_be_values(asm, statement)
        for name in ambiguous[statement]:
            definition = definitions.get(name)
            if definition and _is_in_reach(asm, name, definition, frame):
                message = (
                    f"'{name}' is the register here, not the symbol of {span_of(definition)}; "
                    "give the symbol another name"
                )
                asm.reports.warn("register-name", message, statement.rest, where)
                del definitions[name]


def _registers_that_could_be_values(asm: Assembly, statement: Statement) -> list[str]:
    dialect = asm.dialect
    mnemonic = dialect.mnemonics.get(statement.word.lower())
    if not mnemonic or statement.word in asm.macros:
        return []
    *others, last = dialect.split(statement.rest) or [""]
    name = dialect.inside_brackets(last) or last
    if name not in _REGISTERS or not all(o in _REGISTERS or o[:1] == "(" for o in others):
        return []
    try:
        operands = [dialect.operands[text] for text in (*others, last)]
    except Problem:
        return []  # it has been reported
    as_value = [*operands[:-1], Operand("n" if name == last else "(n)", 0, last)]
    as_written = instructions.resolve(dialect, mnemonic, operands) or []
    shapes = {operand.shape for _, parts in as_written for operand in parts}
    is_register = as_written and shapes.isdisjoint(("n", "(n)"))
    return [name] if is_register and instructions.resolve(dialect, mnemonic, as_value) else []


def _is_in_reach(asm: Assembly, name: str, definition: Where, frame: Frame) -> bool:
    """A counter is meant only inside its repeat, and the library never means a user's symbol."""
    if statement_of(definition).role != "dup":
        return not frame.body.path.is_relative_to(BUNDLED / "lib")
    while frame.used_at and not frame.what:
        _, frame, _, opener = frame.used_at
        if opener.role == "dup" and asm.dialect.split(opener.rest)[1:] == [name]:
            return True
    return False


def check_library_label(asm: Assembly, text: str, result: str) -> None:
    """`define WHITE 3` would make `3 equ 15` of a line of the library."""
    if text[:1].isspace() or re.match(ID, result) or not is_library(asm.frame.body.path):
        return
    label = asm.dialect.statements[text].label
    for name in NAMES_IN[label]:
        if name in asm.defines and label.startswith(name):
            raise asm.clash(label, asm.state(Defines).defined_at[name])


def check_arguments(
    asm: Assembly, text: str, result: str, substitute: Callable[[Assembly, str], str]
) -> None:
    """Arguments are text, so `x*2` with `1+1` for x gives 3. See whether brackets would matter."""
    arguments = asm.frame.arguments
    if not arguments or "__COUNTER__" in text:  # a second look would count again
        return
    for name in _OPERANDS_IN[text]:
        if name in arguments and re.search(_COMPOUND, arguments[name]):
            bracketed = re.sub(rf"(?<![\w.]){re.escape(name)}(?![\w.])", f"({name})", text)
            with suppress(Problem):  # then the argument is no value, as `ix+1` is none
                _compare(asm, name, result, substitute(asm, bracketed))


def _compare(asm: Assembly, name: str, as_text: str, as_value: str) -> None:
    dialect, argument = asm.dialect, asm.frame.arguments[name]
    operands = [dialect.split(dialect.statements[line].rest) for line in (as_text, as_value)]
    pairs: list[list[Value]] = []
    for pair in zip(*operands, strict=False):
        if pair[0] != pair[1] and dialect.text_of(pair[0]) is None:
            pairs.append([asm.value(dialect.operands[operand].value) for operand in pair])

    def check() -> None:
        with suppress(Problem):  # the statement itself reports that
            if any(asm.symbols.force(got) != asm.symbols.force(meant) for got, meant in pairs):
                message = (
                    f"'{name}' stands for {quoted(argument)}, of which the operator beside it "
                    f"takes only a part; write '({name})'"
                )
                asm.reports.warn("macro-argument", message, name)

    asm.waiting.defer(check)
