"""glass: nested scopes, macros whose arguments are values, and sections inside `ds`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msxbench.assembler.dialects import common
from msxbench.assembler.dialects import glass_sections as sections
from msxbench.assembler.directives import control, data, layout, macros
from msxbench.assembler.directives.data import named, operands
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import Problem
from msxbench.assembler.source.multiline import join_lines
from msxbench.assembler.syntax import arithmetic, fields
from msxbench.assembler.syntax.arithmetic import number, ranked
from msxbench.assembler.syntax.expressions import Atom, Expression, Grammar
from msxbench.assembler.syntax.statements import Action, Block, Directive, Statement
from msxbench.assembler.syntax.symbols import Symbols, Value
from msxbench.errors import counted
from msxbench.isa.table import CONDITIONS

_NAME = r"[A-Za-z_.?@][\w.?@$]*"
# A name in a macro's argument is marked `N` with the number of the scope that it was written in,
# and an argument that must stay one value stands in braces, which never mean indirection.
_MARKED = rf"(?:`\d+`)?{_NAME}"
_STRING = r""""(?:[^"\\]|\\.|"")*+"|(?<![\w'])'(?:[^'\\]|\\.|'')*+'"""
_OPEN_END = r"[,(+*/&|^<>=-]"
_WORDS = re.compile(r"[\w?@$]+").findall
_TOKENS = re.compile(rf"{_STRING}|(?i:af')|[\d#$%]\w+|({_MARKED})|(\$)")


def _grammar() -> Grammar:
    table = arithmetic.operations()
    table |= {"&&": lambda left, right: left and right, "||": lambda left, right: left or right}
    atoms: dict[str, Atom] = {
        _MARKED: arithmetic.symbol,
        r"\d\w*": arithmetic.affixed({"0x": 16}, arithmetic.INTEL_SUFFIXES),
        r"[$#]\w+": number(16, prefix=1),
        r"%\w+": number(2, prefix=1),
        r"\$": arithmetic.here,
        _STRING: arithmetic.characters,
    }
    levels = "||", "&&", "|", "^", "&", "=:== !=", "< <= > >=", "<< >> >>>", "+ -", "* / %"
    unary = ranked(table, "+:pos -:neg ~ !", start=common.TIGHTEST)
    return Grammar(atoms, unary, ranked(table, *levels, start=2), brackets=("()", "{}"), choice=1)


class Macro(NamedTuple):
    block: Block
    parameters: list[tuple[str, str]]  # each with its default
    prefixes: tuple[str, ...]  # of the scopes around its definition


class _Scopes:
    def __init__(self) -> None:
        self.macros: dict[str, Macro] = {}
        self.numbers: dict[tuple[str, ...], int] = {}
        self.numbered: list[tuple[str, ...]] = []
        self.synonyms: dict[str, Sequence[str]] = {}  # constants that are just another name
        self.texts: set[str] = set()  # the last words of the names in `Assembly.defines`
        self.included: set[Path] = set()


def _own_label(asm: Assembly, statement: Statement) -> str:
    return asm.label(statement.label) if statement.label else ""


def _bound(asm: Assembly, text: str) -> str:
    """Text that means, wherever it is put, what `text` means here."""
    scopes, prefixes = asm.state(_Scopes), asm.symbols.prefixes
    if prefixes not in scopes.numbers:
        scopes.numbers[prefixes] = len(scopes.numbered)
        scopes.numbered.append(prefixes)

    def mark(match: re.Match[str]) -> str:
        if match[2]:
            return str(asm.statement_address)
        is_free = match[1] and match[1][0] != "`" and match[1].lower() not in asm.dialect.registers
        return f"`{scopes.numbers[prefixes]}`{match[0]}" if is_free else match[0]

    marked = text if text.lower() in asm.dialect.mnemonics else _TOKENS.sub(mark, text)
    is_whole = _TOKENS.fullmatch(marked) or asm.dialect.inside_brackets(marked) is not None
    is_open = len(asm.dialect.split(marked)) > 1 or re.match(r"(?i)i[xy]\b", marked)
    return marked if is_whole or is_open else f"{{{marked}}}"


def _names(asm: Assembly, name: str) -> Sequence[str]:
    prefixes = asm.symbols.prefixes
    if name[0] == "`" and (mark := re.match(r"`(\d{1,8})`", name)):
        numbered, name = asm.state(_Scopes).numbered, name[mark.end() :]
        prefixes = numbered[int(mark[1])] if int(mark[1]) < len(numbered) else ()
    return [*(prefix + name for prefix in prefixes), name]


def _with_synonyms(asm: Assembly, name: str) -> list[str]:
    synonyms = asm.state(_Scopes).synonyms
    return [each for own in _names(asm, name) for each in (own, *synonyms.get(own, ()))]


def _define_text(asm: Assembly, name: str, text: str) -> None:
    """A constant that is no number but a register, a list or a string."""
    asm.defines[name] = text
    asm.state(_Scopes).texts.update(_WORDS(name)[-1:])


def _equ(asm: Assembly, statement: Statement) -> None:
    name, text = asm.dialect.qualify(asm.symbols, control.label_of(statement)), statement.rest
    is_register = re.split(r"[^\w.?@$]", text.lstrip("( "))[0].lower() in asm.dialect.registers
    if is_register or len(asm.dialect.split(text)) > 1 or len(asm.dialect.text_of(text) or "") > 1:
        _define_text(asm, name, _bound(asm, text))
        return
    if asm.dialect.inside_brackets(text) is not None:  # `ld a,name` then reads memory
        _define_text(asm, name, _bound(asm, text))
    if re.fullmatch(_MARKED, text):
        asm.state(_Scopes).synonyms[name] = _names(asm, text)
    control.define_constant(asm, name, text)


def _macro(asm: Assembly, statement: Statement, block: Block) -> None:
    name = asm.dialect.qualify(asm.symbols, control.label_of(statement))
    pairs = [text.partition("=") for text in asm.dialect.split(statement.rest)]
    parameters = [(key.strip(), default.strip()) for key, _, default in pairs]
    known = asm.state(_Scopes).macros
    if name in known:
        raise Problem(f"the macro '{statement.label}' is already defined", statement.label)
    asm.waiting.facts["macro", name] = known[name] = Macro(block, parameters, asm.symbols.prefixes)


def _find_macro(asm: Assembly, word: str) -> Macro | None:
    """A macro may be used above its definition, at the cost of a pass."""
    names, known = _with_synonyms(asm, word), asm.state(_Scopes).macros
    found = next((known[name] for name in names if name in known), None)
    foreseen = (asm.waiting.foresee(("macro", name), None) for name in names)
    return found or next(filter(None, foreseen), None)


def _call(asm: Assembly, macro: Macro, values: list[str], scope: str, word: str) -> None:
    values = [_bound(asm, value) for value in values]
    needed = sum(not default for _, default in macro.parameters)
    if not needed <= len(values) <= len(macro.parameters):
        wanted = counted(len(macro.parameters), "argument")
        raise Problem(f"the macro '{word}' takes {wanted}, not {len(values)}", word)
    with macros.own_scope(asm, scope, macro.prefixes):
        values += [_bound(asm, default) for _, default in macro.parameters[len(values) :]]
        given = {key: value for (key, _), value in zip(macro.parameters, values, strict=True)}
        macros.expand(asm, macro.block, {**macro.block.arguments, **given}, word)


def _repeat(asm: Assembly, name: str, block: Block, each: Iterable[Mapping[str, str]]) -> None:
    for index, arguments in enumerate(each):
        if name:
            asm.place(f"{name}.{index}")
        with macros.own_scope(asm, f"{name}.{index}" if name else ""):
            macros.expand(asm, block, {**block.arguments, **arguments})


def _rept(asm: Assembly, statement: Statement, block: Block) -> None:
    name = _own_label(asm, statement)
    count, counter, first, step = operands(asm, statement, 1, 4)
    start, stride = asm.now(first or "0"), asm.now(step or "1")
    rounds = macros.rounds(asm, asm.now(count), block)
    each = ({counter: f"{{{start + n * stride}}}"} if counter else {} for n in rounds)
    _repeat(asm, name, block, each)


def _irp(asm: Assembly, statement: Statement, block: Block) -> None:
    name = _own_label(asm, statement)
    parameter, *values = asm.dialect.split(statement.rest) or [""]
    _repeat(asm, name, block, [{parameter: _bound(asm, value)} for value in values])


def _proc(asm: Assembly, statement: Statement, block: Block) -> None:
    with macros.own_scope(asm, _own_label(asm, statement)):
        macros.expand(asm, block, block.arguments)


def _section(asm: Assembly, statement: Statement, block: Block) -> None:
    sections.run(asm, statement, block, _with_synonyms(asm, statement.rest or " "))


def _include(asm: Assembly, statement: Statement) -> None:
    text = re.sub(r"^(?:once|ONCE)\s+", "", statement.rest)
    path, _ = data.named_file(asm, text)
    included = asm.state(_Scopes).included
    if text == statement.rest or path not in included:
        included.add(path)
        asm.include(path)


def _end(asm: Assembly, _: Statement) -> None:
    asm.frame.index = asm.frame.end


def _words(dialect: Dialect, statement: Statement) -> bytes | Action:
    """Each character of a string is a word."""
    texts = [
        text
        for part in dialect.split(statement.rest) or [""]
        for text in map(str, dialect.text_of(part) or [part])
    ]
    return data.encode_values(dialect, texts, fields.WORD, strings=False)


def _define_members(asm: Assembly) -> None:
    """Define the names with dots that are used and stand for something else's members.

    Those of a macro itself are offsets, as if it were assembled at address 0.
    """
    scopes, symbols = asm.state(_Scopes), asm.symbols
    pending = [name for name in symbols.used if name not in symbols.values]
    laid_out = set()
    for name in pending:
        asm.spend(len(name))
        for at in (at for at, character in enumerate(name) if character == "."):
            owner, member = name[:at], name[at:]
            if owner in scopes.synonyms and name not in symbols.values:
                names = [other + member for other in scopes.synonyms[owner] if other != owner]
                asm.define(name, symbols.look_up(names or [name], name, symbols.defined_at[owner]))
                pending += names
            elif owner in scopes.macros and owner not in laid_out:
                laid_out.add(owner)
                before = set(symbols.used)
                _lay_out(asm, owner, scopes.macros[owner])
                pending += symbols.used - before


def _lay_out(asm: Assembly, name: str, macro: Macro) -> None:
    with asm.trial():
        asm.emitter.change(address=0, image=None, region=None)
        _call(asm, macro, ["0" for _, default in macro.parameters if not default], name, name)


class Glass(Dialect):
    name = "glass"
    grammar = _grammar()
    head = rf"(?:(?:\s+(?={_NAME}:))?({_NAME}):?)?\s*({_MARKED})?"
    string = _STRING
    escapes: Mapping[str, int] = dict(zip("0atnfre\"'\\", b"\0\a\t\n\f\r\x1b\"'\\", strict=True))
    lenient = frozenset({"truncated", "address-overflow", "stray-end", "mnemonic-label"})
    lazy_constants = True
    include_order = ("written", "named")
    registers_in_one_case = has_long_addresses = True
    directives = (
        named("db", data.BYTES)
        | named("dw", Directive(compile=_words))
        | named("dd", data.DOUBLE_WORDS)
        | named("org", layout.ORG)
        | named("equ", Directive(_equ, takes_label=True))
        | named("include", _include)
        | named("incbin", data.INCBIN)
        | named("if", control.IF)
        | named("else", control.ELSE)
        | named("endif", control.END_IF)
        | named("macro", macros.opener(_macro, "macro", "endm", labelled=True))
        | named("rept", macros.opener(_rept, "macro", "endm", labelled=True))
        | named("irp", macros.opener(_irp, "macro", "endm", labelled=True))
        | named("endm", macros.closer("endm"))
        | named("proc", macros.opener(_proc, "proc", "endp", labelled=True))
        | named("endp", macros.closer("endp"))
        | named("end", _end)
        | named("error", control.ERROR)
        | named("warning", control.WARNING)
        | named("mulub muluw", common.OTHER_PROCESSOR)
        | named("section", macros.opener(_section, "section", "ends"))
        | sections.DIRECTIVES
    )
    link = staticmethod(sections.link)

    def prepare(self, text: str) -> str:
        """An expression that is incomplete at the end of its line goes on in the next."""
        if not re.search(rf"{_OPEN_END}[ \t]*[;\n]", re.sub(r";.*", ";", text)):
            return text
        code = rf"(?:{_STRING}|[^;\s]|\s++(?=[^;]))*+"
        return join_lines(text, rf"({code}(?<={_OPEN_END}))\s*(?:;.*)?")

    def statement(self, text: str, label: str, word: str, rest: str) -> Statement:
        if label and rest.startswith(":"):  # a second label
            return Statement(text, label, "", word + rest, lambda asm, s: asm.run_text(s.rest))
        statement = super().statement(text, label, word, rest)
        if word and not (word.islower() or word.isupper()):  # such as `Add`, which may be a macro
            statement.action, statement.role, statement.place = self.unknown, "", ""
        return statement

    def unknown(self, asm: Assembly, statement: Statement) -> None:
        macro = _find_macro(asm, statement.word)
        if macro:
            values = self.split(statement.rest)
            _call(asm, macro, values, _own_label(asm, statement), statement.word)
        else:
            super().unknown(asm, statement)

    def substitute(self, asm: Assembly, text: str) -> str:
        if not asm.frame.arguments and asm.state(_Scopes).texts.isdisjoint(_WORDS(text)):
            return text
        arguments, head = asm.frame.arguments, self._head(text)
        start = head.end(1) if head and head[1] else 0

        def replace(match: re.Match[str]) -> str:
            if not match[1]:
                return match[0]
            owner, dot, member = match[1].partition(".")
            if owner in arguments:
                return arguments[owner] + dot + member
            names = _names(asm, match[1]) if asm.defines else ()
            first = next((n for n in names if n in asm.defines or n in asm.symbols.values), "")
            return asm.defines.get(first, match[0])

        replaced = _TOKENS.sub(replace, text[start:])
        return text[:start] + (_TOKENS.sub(replace, replaced) if asm.defines else replaced)

    def instruction(self, mnemonic: str, rest: str) -> bytes | Action:
        negated = re.match(r"([{!\s]+)(\w+)\}*", rest) if "!" in rest else None
        if negated and mnemonic in ("jp", "jr", "call", "ret") and negated[2].lower() in CONDITIONS:
            index = CONDITIONS.index(negated[2].lower()) ^ negated[1].count("!") % 2
            rest = CONDITIONS[index] + rest[negated.end() :]
        return super().instruction(mnemonic, rest)

    def unquote(self, token: str) -> bytes:
        inner = re.sub(rf"\\.|{token[0] * 2}", lambda m: "\\" + m[0][1], token[1:-1])
        return super().unquote(f'"{inner}"')

    def qualify(self, symbols: Symbols, label: str) -> str:
        return symbols.prefixes[0] + label if symbols.prefixes else label

    def candidates(self, symbols: Symbols, name: str) -> Sequence[str]:
        return [*(prefix + name for prefix in symbols.prefixes), name]

    def is_plain(self, name: str) -> bool:
        return True

    def reference(self, name: str) -> Expression:
        if name[0] != "`":
            return super().reference(name)

        def value(asm: Assembly) -> Value:
            return asm.symbols.look_up(_names(asm, name), name.rpartition("`")[2], asm.where)

        return value

    def start(self, asm: Assembly) -> None:
        super().start(asm)
        for name, text in asm.waiting.foresee("texts", dict[str, str]()).items():
            _define_text(asm, name, text)

    def finish(self, asm: Assembly) -> None:
        # A register or list that is used above its `equ` has been taken for a symbol.
        is_used_early = not asm.symbols.used.isdisjoint(asm.defines)
        if asm.reports.errors or asm.waiting.foresee("texts", {}) or is_used_early:
            asm.waiting.facts["texts"] = asm.defines
        _define_members(asm)
        sections.finish(asm)
