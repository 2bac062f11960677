"""ZMA: blind to case, with nested scopes, strings as values, and memory only in `[ ]`."""

import re
from collections.abc import Sequence

from msxbench.assembler.dialects import common
from msxbench.assembler.dialects.zma import values
from msxbench.assembler.dialects.zma.first_pass import FirstPass, check_conditions
from msxbench.assembler.dialects.zma.values import CHARACTER, NAME, CharacterSets, Text
from msxbench.assembler.directives import control, data, includes, layout, macros
from msxbench.assembler.directives.data import named, operands
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax import fields, instructions
from msxbench.assembler.syntax.expressions import Expression
from msxbench.assembler.syntax.instructions import Instruction, Operand
from msxbench.assembler.syntax.language import ESCAPED_STRING
from msxbench.assembler.syntax.statements import Action, Block, Directive, Statement, Where
from msxbench.assembler.syntax.symbols import HIDDEN, Later, Symbols, Value

_STRING = f"{ESCAPED_STRING}|{CHARACTER}"
_TOKENS = re.compile(rf"{_STRING}|\$?\w[\w']*|<<|>>|[!=<>:]=|::|&&|\|\||\$\$|\S")
_DEFINITION = re.compile(rf"\s*({NAME})\s*(:=|=(?!=)|(?<=\s)(?i:equ|macro)\b)").match
_GLOBAL = "::"


class _Blocks:
    def __init__(self) -> None:
        self.scopes: list[Where] = []  # that are open
        self.links: list[tuple[str, ...]] = []  # the names of each `link`


def _org(asm: Assembly, statement: Statement) -> None:
    asm.state(FirstPass).find_address(asm)
    asm.emitter.change(address=layout.address_of(asm, statement.rest))


def _scope(asm: Assembly, statement: Statement) -> None:
    (name,) = operands(asm, statement, 1)
    asm.state(_Blocks).scopes.append(asm.where)
    symbols = asm.symbols
    asm.spend(len(symbols.prefixes))
    symbols.prefixes = (asm.dialect.qualify(symbols, f"{name}."), *symbols.prefixes)


def _endscope(asm: Assembly, statement: Statement) -> None:
    prefixes = asm.symbols.prefixes
    if not prefixes or prefixes[0].endswith(HIDDEN):
        return control.stray(asm, statement)
    asm.state(_Blocks).scopes.pop()
    asm.symbols.prefixes = prefixes[1:]


def _global_constant(asm: Assembly, statement: Statement) -> None:
    name = asm.dialect.qualify(asm.symbols, control.label_of(statement) + _GLOBAL)
    control.define_constant(asm, name, statement.rest)


def _text(asm: Assembly, expression: str) -> str:
    """A name or a message, to which no character set applies."""
    sets = asm.state(CharacterSets)
    sets.is_off = True
    try:
        value = asm.value(expression)
    finally:
        sets.is_off = False
    return values.characters_of(asm.waiting.settle(value)).decode("utf-8", "surrogateescape")


def _file(asm: Assembly, statement: Statement) -> str:
    """A name in quotes keeps its backslashes, which Windows users seldom double."""
    if re.fullmatch(r'"[^"]*"', statement.rest):
        return statement.rest.replace("\\\\", "/")
    return f'"{_text(asm, statement.rest)}"'


def _include(asm: Assembly, statement: Statement) -> None:
    asm.include(data.named_file(asm, _file(asm, statement))[0])


def _binary_link(asm: Assembly, statement: Statement) -> None:
    path, _ = data.named_file(asm, _file(asm, statement), is_data=True)
    asm.emitter.emit(asm.sources.data(path))


def _add_include_path(asm: Assembly, statement: Statement) -> None:
    asm.state(includes.AddedFolders).append(_file(asm, statement)[1:-1].replace("\\", "/"))


def _error(asm: Assembly, statement: Statement) -> None:
    raise Problem(_text(asm, statement.rest), statement.word)


def _bytes(dialect: Dialect, statement: Statement) -> bytes | Action:
    """How long an operand is depends on whether it turns out to be a string."""
    texts = dialect.split(statement.rest.removesuffix(",")) or [""]
    expressions = [dialect.expressions[text] for text in texts]
    if not any(map(callable, expressions)):
        return data.encode_values(dialect, texts, fields.BYTE, strings=False)

    def emit(asm: Assembly, _: Statement) -> None:
        for text, expression in zip(texts, expressions, strict=True):
            value = asm.value(expression)
            if isinstance(value, Later) and asm.waiting.settle(Later(isinstance, value, Text)):
                value = asm.waiting.settle(value)
            if isinstance(value, Text):
                asm.emitter.emit(value.data)
            else:
                asm.emitter.emit_value(fields.BYTE, value, text)

    return emit


def _defs(asm: Assembly, statement: Statement) -> None:
    """It stores a string, and of a number its digits."""
    asm.emitter.emit(values.characters_of(asm.waiting.settle(asm.value(statement.rest))))


def _align(asm: Assembly, statement: Statement) -> None:
    data.reserve(asm, -asm.emitter.address % layout.boundary(asm, statement.rest))


def _chg_char_set(asm: Assembly, statement: Statement) -> None:
    name = _text(asm, statement.rest).encode("utf-8", "surrogateescape")
    asm.state(CharacterSets).name = name.upper()


def _mapping_char(asm: Assembly, statement: Statement) -> None:
    texts = operands(asm, statement, 2, 4)
    first, code = asm.now(texts[0]), asm.now(texts[1])
    last, step = asm.now(texts[2] or texts[0]), asm.now(texts[3] or "1")
    if not (0 <= first <= 0xFF and 0 <= last <= 0xFF):
        raise Problem("a character's code is from 0 to 255", statement.rest)
    table, direction = asm.state(CharacterSets).table(), 1 if first <= last else -1
    for index, character in enumerate(range(first, last + direction, direction)):
        table[character] = code + index * step & 0xFF


def _repeat(asm: Assembly, statement: Statement, block: Block) -> None:
    counter, count = operands(asm, statement, 2)
    for index in macros.rounds(asm, max(asm.now(count), 0), block):
        with macros.own_scope(asm):
            asm.define(asm.dialect.qualify(asm.symbols, counter), index)
            macros.expand(asm, block, block.arguments)


def _link(asm: Assembly, statement: Statement, block: Block) -> None:
    """A block that is assembled only if something uses one of its names."""
    names = tuple(asm.candidates(name)[0] for name in asm.dialect.split(statement.rest or " "))
    asm.state(_Blocks).links.append(names)
    if asm.waiting.foresee(("link", names), False):
        macros.expand(asm, block, block.arguments)


def _as_string(argument: str) -> str:
    """What a parameter with an @ makes of its argument."""
    words = [word[:-1] if word[0] in "'\"" else word.upper() for word in _TOKENS.findall(argument)]
    return '"' + re.sub(r'(?<!\\)"', r'\\"', " ".join(words)) + '"'


def _call(asm: Assembly, statement: Statement, block: Block, parameters: Sequence[str]) -> None:
    given = macros.matched(statement.word, parameters, asm.dialect.split(statement.rest))
    arguments = {
        name.lstrip("@ \t"): _as_string(text) if name.startswith("@") else text
        for name, text in given.items()
    }
    with macros.own_scope(asm):
        macros.expand(asm, block, arguments, statement.word)


def _macro(asm: Assembly, statement: Statement, block: Block) -> None:
    name = control.label_of(statement).lower()
    parameters = asm.dialect.split(statement.rest.lower())
    macros.define_macro(asm, name, lambda asm, use: _call(asm, use, block, parameters))
    asm.waiting.facts["macro", name] = block, parameters


class Zma(Dialect):
    name = "zma"
    grammar = values.grammar()
    head = rf"\s*(?:({NAME})\s*(?:::|:(?!=)))?\s*({NAME})?"
    string = _STRING
    indirection = ("[]",)
    include_order = ("run", "named", "added")
    has_long_addresses = True
    lenient = frozenset({"truncated", "address-overflow", "redefined", "unsettled"})
    mnemonics = dict(Dialect.mnemonics) | {word: word for word in ("im0", "im1", "im2")}
    known_options = "(?i:-defs|-eall)"
    directives = (
        named("db defb", Directive(compile=_bytes))
        | named("dw defw", data.WORDS)
        | named("dd defd", data.DOUBLE_WORDS)
        | named("ds defs", _defs)
        | named("space", data.SPACE)
        | named("align", Directive(_align, kind="padding"))
        | named("org", _org)
        | named("=", control.CONSTANT)
        | named(":= equ", Directive(_global_constant, takes_label=True))
        | named("scope", _scope)
        | named("endscope", _endscope)
        | control.CONDITIONS
        | named("elseif", control.skipped_with_branch(control.ELSE_IF))
        | named("include", _include)
        | named("add_include_path", _add_include_path)
        | named("binary_link", _binary_link)
        | named("error", _error)
        | named("message", lambda asm, statement: control.note(asm, _text(asm, statement.rest)))
        | named("chg_char_set", _chg_char_set)
        | named("mapping_char", _mapping_char)
        | named("macro", macros.opener(_macro, "macro", "endm", labelled=True))
        | named("repeat", macros.opener(_repeat, "repeat", "endr"))
        | named("link", macros.opener(_link, "link", "endl"))
        | {word: macros.closer(word) for word in ("endm", "endr", "endl")}
        | common.multiplications(by_sp=0xC5)  # as ZMA has it, though the R800's is F3h
    )

    def __init__(self, options: Sequence[str] = ()) -> None:
        if "-defs" in map(str.lower, options):
            self.directives = self.directives | named("ds defs", data.SPACE)
        super().__init__(options)

    def parse_statement(self, text: str) -> Statement:
        if match := _DEFINITION(text):
            return self.statement(text, match[1], match[2], text[match.end() :].strip())
        head = self._head(text)
        assert head
        label, word, rest = head[1] or "", (head[2] or "").lower(), text[head.end() :].strip()
        if label and _GLOBAL in head[0]:
            label += _GLOBAL
        return self.statement(text, label, word, rest)

    def instruction(self, mnemonic: str, rest: str) -> bytes | Action:
        if mnemonic[-1].isdigit():
            mnemonic, rest = "im", mnemonic[-1]
        elif mnemonic == "jp" and re.fullmatch(r"(?i)\(\s*(?:hl|ix|iy)\s*\)", rest):
            rest = rest[1:-1].strip()
        return super().instruction(mnemonic, rest)

    def rewrite(self, mnemonic: str, operands: Sequence[Operand]) -> Sequence[Instruction] | None:
        shapes = [operand.shape for operand in operands]
        if mnemonic == "bit" and len(shapes) == 3 and shapes[2] in "abcdehl":
            return [("bit", operands[:2])]
        if mnemonic == "ld" and re.fullmatch("i[xy][hl] [hl]", " ".join(shapes)):
            return [("ld", [operands[0], Operand(shapes[0][:2] + shapes[1])])]
        return instructions.usual_spellings(mnemonic, operands)

    def unknown(self, asm: Assembly, statement: Statement) -> None:
        """It may be a macro from further down."""
        macro: tuple[Block, list[str]] | None = asm.waiting.foresee(("macro", statement.word), None)
        if not macro:
            return super().unknown(asm, statement)
        if statement.label:
            asm.label(statement.label)
        _call(asm, statement, *macro)

    def substitute(self, asm: Assembly, text: str) -> str:
        arguments = asm.frame.arguments
        return _TOKENS.sub(lambda match: arguments.get(match[0].lower(), match[0]), text)

    def qualify(self, symbols: Symbols, label: str) -> str:
        written = label.removesuffix(_GLOBAL)
        prefix = symbols.prefixes[0] if symbols.prefixes and written == label else ""
        name = prefix + written.lower()
        symbols.spellings.setdefault(name, symbols.spellings.get(prefix, prefix) + written)
        return name

    def define_label(self, asm: Assembly, label: str) -> str:
        name = self.qualify(asm.symbols, label)
        asm.place(name)
        if not asm.state(FirstPass).knows_address(asm):
            asm.state(FirstPass).unplaced.add(name)
        return name

    def candidates(self, symbols: Symbols, name: str) -> Sequence[str]:
        return [prefix + name.lower() for prefix in (*symbols.prefixes, "")]

    def reference(self, name: str) -> Expression:
        """A name that is known from above is meant, even if a nearer scope has it further down."""

        def value(asm: Assembly) -> Value:
            symbols = asm.symbols
            names = self.candidates(symbols, name)
            for each in names:
                symbols.used.add(each)
                if each in symbols.values:
                    if each == names[0] or asm.state(FirstPass).knows(asm, each):
                        return symbols.values[each]
                    break
            return symbols.look_up(names, name, asm.where)

        return value

    def finish(self, asm: Assembly) -> None:
        blocks = asm.state(_Blocks)
        for names in blocks.links:
            asm.waiting.facts["link", names] = not asm.symbols.used.isdisjoint(names)
        for where in blocks.scopes:
            asm.reports.warn("unclosed-block", "this 'scope' has no 'endscope'", "scope", where)

    def link(self, asm: Assembly) -> None:
        check_conditions(asm)
