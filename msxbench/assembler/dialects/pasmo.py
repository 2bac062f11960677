"""pasmo: unsigned 16-bit arithmetic, reserved words, and one image of memory."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msxbench.assembler.dialects import common
from msxbench.assembler.directives import control, data, layout, macros
from msxbench.assembler.directives.data import named, operands
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax import arithmetic, fields
from msxbench.assembler.syntax.arithmetic import ranked
from msxbench.assembler.syntax.expressions import Atom, Expression, Grammar, Parser
from msxbench.assembler.syntax.statements import Block, Directive, Statement
from msxbench.assembler.syntax.symbols import HIDDEN, Symbols

_NAME = r"[A-Za-z_?@.][\w?@.$]*"
_FIELDS = fields.unsigned(16, fields.DISPLACEMENT._replace(high=255))


def _number(base: int, prefix: int) -> Atom:
    """Dollar signs may stand between the digits."""
    return lambda _, token: (
        arithmetic.integer(token[prefix:].replace("$", ""), base, token) & 0xFFFF
    )


_plain = arithmetic.affixed({"0x": 16}, arithmetic.INTEL_SUFFIXES)


def _defined(parser: Parser, token: str) -> Expression:
    name = token.split()[1]
    return lambda asm: 0xFFFF if asm.symbols.find(asm.candidates(name)) else 0


def _grammar() -> Grammar:
    table = arithmetic.operations(16, signed=False, true=0xFFFF)
    atoms: dict[str, Atom] = {
        r"(?i:nul)\b.*": lambda _, token: 0 if token[3:].strip() else 0xFFFF,
        rf"(?i:defined)\s+{_NAME}": _defined,
        _NAME: arithmetic.symbol,
        r"\d[\w$]*": lambda parser, token: _plain(parser, token) & 0xFFFF,
        r"&[hH][\w$]+": _number(16, 2),
        r"&[oO][\w$]+": _number(8, 2),
        r"&[xX][\w$]+": _number(2, 2),
        r"[$#&]\w[\w$]*": _number(16, 1),
        r"%\w[\w$]*": _number(2, 1),
        r"\$": arithmetic.here,
        Dialect.string: arithmetic.characters,
    }
    comparisons = "=:== eq:== != ne:!= < lt:< <= le:<= > gt:> >= ge:>="
    binary = ranked(table, "||", "&&", "| or:| xor:^", "& and:&", start=3)
    binary |= ranked(table, comparisons, "+ -", "* / % mod:% << shl:<< >> shr:>>", start=8)
    # Unary operators bind loosely: -1+2 is -3.
    unary = ranked(table, "high low", start=2) | ranked(table, "not:~ ~ ! +:pos -:neg", start=7)
    return Grammar(atoms, unary, binary, choice=1)


class _Locals:
    def __init__(self) -> None:
        self.outer_aliases: list[dict[str, str]] = []  # for each open `proc`
        self.calls: list[tuple[list[str], list[str], dict[str, str]]] = []


@contextmanager
def _scope(asm: Assembly) -> Iterator[None]:
    """What is made `local` in it ends with it, and so does an `if` that is still open."""
    symbols, conditions = asm.symbols, len(asm.conditions)
    outer, symbols.aliases = symbols.aliases, dict(symbols.aliases)
    yield
    symbols.aliases = outer
    del asm.conditions[conditions:]


def _make_local(asm: Assembly, name: str) -> str:
    key = _fold(asm, name.replace("$", ""))
    asm.symbols.aliases[key] = f"{macros.unique(asm)}{HIDDEN}{key}"
    asm.symbols.prefixes = ("",)  # so that references look at the aliases from now on
    return asm.symbols.aliases[key]


def _local(asm: Assembly, statement: Statement) -> None:
    for name in asm.dialect.split(statement.rest):
        _make_local(asm, name)


def _proc(asm: Assembly, _: Statement) -> None:
    asm.state(_Locals).outer_aliases.append(asm.symbols.aliases)
    asm.symbols.aliases = dict(asm.symbols.aliases)
    asm.spend(len(asm.symbols.aliases))


def _endp(asm: Assembly, statement: Statement) -> None:
    outer = asm.state(_Locals).outer_aliases
    if not outer:
        return control.stray(asm, statement)
    asm.symbols.aliases = outer.pop()


def _fold(asm: Assembly, name: str) -> str:
    return name.upper() if "--nocase" in asm.dialect.options else name


def _macro(asm: Assembly, statement: Statement, block: Block) -> None:
    name, parameters = macros.name_and_parameters(statement, asm.dialect.split(statement.rest))
    name, parameters = _fold(asm, name), [_fold(asm, each) for each in parameters]

    def call(asm: Assembly, statement: Statement) -> None:
        values, calls = asm.dialect.split(statement.rest), asm.state(_Locals).calls
        arguments = dict(zip(parameters, values + [""] * len(parameters), strict=False))
        calls.append((parameters, values, arguments))
        with _scope(asm):
            macros.expand(asm, block, arguments, name)
        calls.pop()

    asm.macros[name] = call


def _shift(asm: Assembly, statement: Statement) -> None:
    calls = asm.state(_Locals).calls
    if not calls:
        raise Problem("'.shift' is outside any macro", statement.word)
    parameters, values, arguments = calls[-1]
    del values[:1]
    arguments.update(zip(parameters, values + [""] * len(parameters), strict=False))


def _rept(asm: Assembly, statement: Statement, block: Block) -> None:
    count, counter, first, step = operands(asm, statement, 1, 4)
    start, stride = asm.now(first or "0"), asm.now(step or "1")
    times = asm.now(count)
    if times >= 0xF000:  # a negative count, in unsigned arithmetic
        times -= 0x10000
    for index in macros.rounds(asm, times, block):
        with _scope(asm):
            if counter:
                value = start + index * stride & 0xFFFF
                asm.define(_make_local(asm, counter), value, variable=True)
            if not macros.expand(asm, block, block.arguments):
                break


def _irp(asm: Assembly, statement: Statement, block: Block) -> None:
    parameter, *values = asm.dialect.split(statement.rest) or [""]
    for value in values:
        with _scope(asm):
            if not macros.expand(asm, block, {**block.arguments, _fold(asm, parameter): value}):
                break


def _org(asm: Assembly, statement: Statement) -> None:
    address = layout.address_of(asm, statement.rest)
    asm.emitter.change(address=address, position=address)
    if statement.label:
        asm.label(statement.label)


def _else(asm: Assembly, statement: Statement) -> None:
    if statement.label:
        asm.reports.error("pasmo does not see an 'else' after a label", statement.label)
    assert control.ELSE.run
    control.ELSE.run(asm, statement)


class Pasmo(Dialect):
    name = "pasmo"
    grammar = _grammar()
    head = rf"(?:\d+\s)?\s*(?:({_NAME})\s*:)?\s*({_NAME})?"
    indirection: tuple[str, ...] = ("()", "[]")
    brackets_may_group = keeps_old_bytes = True
    include_order = ("run", "named")
    fixed_passes = 2
    fields = _FIELDS
    lenient = frozenset({"truncated", "overlap"})
    known_options = "--nocase|--alocal|--bracket|--bin"
    likely_option = "--nocase"
    directives = (
        named("db defb defm", data.values_of(_FIELDS["n"], strings=True))
        | named("dw defw", data.WORDS)
        | named("ds defs", data.SPACE)
        | named("org", Directive(_org, takes_label=True))
        | named("equ", control.CONSTANT)
        | named("defl", control.VARIABLE)
        | named("if", control.IF)
        | named("else", control.ELSE._replace(run=_else))
        | named("endif", control.END_IF)
        | named("include", control.INCLUDE)
        | named("incbin", data.INCBIN)
        | named("end", control.END)
        | named("public", control.NOTHING)
        | named(".error", control.ERROR)
        | named(".warning", control.WARNING)
        | named("macro", macros.opener(_macro, "macro", "endm", labelled=True))
        | named("rept", macros.opener(_rept, "macro", "endm"))
        | named("irp", macros.opener(_irp, "macro", "endm"))
        | named("endm", macros.closer("endm"))
        | named("exitm", lambda asm, _: macros.leave(asm, macro=False))
        | named(".shift", _shift)
        | named("local", _local)
        | named("proc", _proc)
        | named("endp", _endp)
    )

    def __init__(self, options: Sequence[str] = ()) -> None:
        super().__init__(options)
        self._ignores_case = "--nocase" in options
        self._has_automatic_locals = "--alocal" in options
        self._tokens = re.compile(rf"{self.string}|##|[\d$#&%][\w$]*|{_NAME}")
        if "--bracket" in options:
            self.indirection = ("[]",)

    def _is_reserved(self, word: str) -> bool:
        return word.lower() in self.mnemonics or word.lower() in self.directives

    def statement(self, text: str, label: str, word: str, rest: str) -> Statement:
        # Any word that is not reserved may be a label, wherever it stands and without a colon.
        if word and not label and rest and not self._is_reserved(word):
            match = re.match(_NAME, rest)
            if match and self._is_reserved(match[0]):
                label, word, rest = word, match[0], rest[match.end() :].strip()
        is_folded = self._ignores_case and not self._is_reserved(word)
        return super().statement(text, label, word.upper() if is_folded else word, rest)

    def unknown(self, asm: Assembly, statement: Statement) -> None:
        match = re.match(_NAME, statement.rest)
        is_before_macro = match and _fold(asm, match[0]) in asm.macros
        if statement.label or (statement.rest and not is_before_macro):
            return super().unknown(asm, statement)
        written = re.search(re.escape(statement.word), statement.text, re.IGNORECASE)
        asm.label(written[0] if written else statement.word)
        if statement.rest:
            asm.run_text(statement.rest)

    def substitute(self, asm: Assembly, text: str) -> str:
        arguments = asm.frame.arguments
        text = self._tokens.sub(lambda match: arguments.get(_fold(asm, match[0]), match[0]), text)
        return re.sub(rf"({self.string})|\s*##\s*", r"\1", text) if "##" in text else text

    def unquote(self, token: str) -> bytes:
        if token[0] != '"':
            return super().unquote(token)
        return common.unescaped(token[1:-1], "[xX][0-9a-fA-F]{1,2}|[0-7]{1,3}|.", "anrt")

    def _key(self, name: str) -> str:
        return name.replace("$", "").upper() if self._ignores_case else name.replace("$", "")

    def qualify(self, symbols: Symbols, label: str) -> str:
        if self._has_automatic_locals and label[0] != "_":
            symbols.parent = label
        name = self.candidates(symbols, label)[0]
        if self._ignores_case and HIDDEN not in name:
            symbols.spellings[name] = label
        return name

    def candidates(self, symbols: Symbols, name: str) -> Sequence[str]:
        key = self._key(name)
        if self._has_automatic_locals and name[0] == "_" and key not in symbols.aliases:
            return (f"{symbols.parent}{HIDDEN}{key}",)
        return (symbols.aliases.get(key, key),)

    def is_plain(self, name: str) -> bool:
        return self._key(name) == name and name[0] != "_"

    def start(self, asm: Assembly) -> None:
        asm.emitter.images[""].trimmed = asm.emitter.images[""].exclusive = True
        asm.entry = 0  # what --msx writes if no `end` gives one
        super().start(asm)
