"""Lines, operands, expressions and data."""

import re
from collections.abc import Sequence

from msxbench.assembler.dialects import common, dialect_named, is_link_file
from msxbench.assembler.dialects.sdas import link_files, linker, macros
from msxbench.assembler.dialects.sdas.linker import Link
from msxbench.assembler.dialects.sdas.macros import NAME
from msxbench.assembler.directives import control, data
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax import arithmetic, fields, instructions
from msxbench.assembler.syntax.arithmetic import ranked
from msxbench.assembler.syntax.expressions import Atom, Expression, Grammar, Parser, apply
from msxbench.assembler.syntax.fields import Field
from msxbench.assembler.syntax.instructions import Instruction, Operand
from msxbench.assembler.syntax.statements import Action, Directive, Statement
from msxbench.assembler.syntax.symbols import HIDDEN, Later, Symbols, Value
from msxbench.isa.table import SHIFTS

_CHARACTER = r"(?:\\[0-7]{1,3}|\\[bfnrt]|.)"
_QUOTED = rf"""(?<![\w.$])'{_CHARACTER}'?|"{_CHARACTER}{{2}}"?"""
_TEXTS = ".ascii .str .fcc .asciz .strz .ascis .strs"
_TEXT_LINE = re.compile(
    rf"""[^;'"]*?(?i:{"|".join(map(re.escape, _TEXTS.split()))})\s+\^?(\S).*?\1"""
)
_ASSIGNMENT = re.compile(rf"\s*({NAME})(?:\s*(==|=:|=)|\s+(?i:(\.equ|\.gblequ|\.lclequ))\b)")
_TERMS = re.compile(rf"(-\s*)?(?<![\w.$'])({NAME}|\d+\$)").findall
_DOT = r"(?<![\w.$])\.(?![\w.$])"
_INDEXED = re.compile(r"(.+?)\(\s*(i[xy])\s*\)", re.IGNORECASE).fullmatch
_RADIXES = {"b": 2, "%": 2, "o": 8, "q": 8, "&": 8, "d": 10, "#": 10, "h": 16, "x": 16, "$": 16}
_FIELDS = fields.unsigned(32, fields.DISPLACEMENT._replace(high=255, warning="truncated"))


def _unescape(text: str) -> bytes:
    return common.unescaped(text, "[0-7]{1,3}|[bfnrt]", "bfnrt")


def _characters(_: Parser, token: str) -> int:
    return int.from_bytes(_unescape(token[1:])[: 1 if token[0] == "'" else 2], "little")


def _number(parser: Parser, token: str) -> int:
    if token.isdecimal() and len(token) < 10 and not parser.dialect.options:
        return int(token)
    if token[0] in "0$" and token[1:2].lower() in _RADIXES:
        return arithmetic.integer(token[2:], _RADIXES[token[1].lower()], token) & 0xFFFFFFFF
    radixes = [option[-1] for option in parser.dialect.options if option.startswith("--radix=")]
    return arithmetic.integer(token, _RADIXES[radixes[-1]] if radixes else 10, token) & 0xFFFFFFFF


def _high(parser: Parser, _: str) -> Expression:
    """Of an address that the linker gives, `>label+1` is the high byte of all of it."""
    start = parser.at
    operand = parser.expression(common.TIGHTEST)
    text = parser.text[start : parser.at]
    if not (_TERMS(text) and parser.rest[:1] in ("+", "-")):
        return apply(lambda value: value >> 8 & 0xFF, operand)

    def byte(is_linked: object, value: int, more: int) -> int:
        return value + more >> 8 & 0xFF if is_linked else (value >> 8 & 0xFF) + more & 0xFFFFFFFF

    more = parser.continued(0, parser.grammar.binary["+"][0])
    return apply(byte, lambda asm: _addresses_in(asm, text), operand, more)


def _addresses_in(asm: Assembly, text: str) -> Value:
    """How many addresses an expression sums up. In `end-start` there are none left to link."""
    if not callable(asm.dialect.expressions[text]):  # as in a header, which each module includes
        return 0
    assigned, force, terms = asm.state(Link).addresses, asm.symbols.force, []
    for minus, name in _TERMS(text):
        key = asm.candidates(name)[0]
        terms.append((-1 if minus else 1, key, assigned.get(key)))
    return Later(
        lambda: sum(s * force(assigned.get(key, 1) if n is None else n) for s, key, n in terms)
    )


def _grammar() -> Grammar:
    table = arithmetic.operations(signed=False)
    atoms: dict[str, Atom] = {
        r"\d+\$": arithmetic.symbol,
        r"\d\w*|\$[%&#$]\w+": _number,
        r"\.(?![\w.$])": arithmetic.here,
        NAME: arithmetic.symbol,
        _QUOTED: _characters,
        r"'$": lambda *_: ord(" "),  # whose space has been stripped with those around the operand
        ">": _high,
        "#": lambda parser, _: parser.expression(common.TIGHTEST),
    }
    binary = ranked(table, "|", "&", "^", "<< >>", "+ -", "* / %")
    return Grammar(atoms, ranked(table, "+:pos -:neg ~ <:low", start=common.TIGHTEST), binary)


def _values(field: Field) -> Directive:
    def compile_values(dialect: Dialect, statement: Statement) -> bytes | Action:
        texts = dialect.split(statement.rest) or [""]
        if len(texts) > 1 and "." in statement.rest and re.search(_DOT, statement.rest):
            # The dot moves on with each value.
            return lambda asm, s: asm.run_text(*(f" {s.word} {text}" for text in texts))
        return data.encode_values(dialect, texts, field, strings=False)

    return Directive(compile=compile_values)


def _text(_: Dialect, statement: Statement) -> bytes:
    match = re.fullmatch(r"\^?(.)(.*?)\1", statement.rest)
    if not match:
        raise Problem("expected text between two like characters", statement.rest or statement.word)
    text, ending = _unescape(match[2]), statement.word[-1].lower()
    if ending == "s":
        return common.with_end_mark(text)
    return text + b"\0" if ending == "z" else text


def _space(asm: Assembly, statement: Statement) -> None:
    size = 2 if statement.word.lower() == ".blkw" else 1
    linker.reserve(asm, asm.now(statement.rest or "1") * size)


def _boundary(asm: Assembly, statement: Statement) -> None:
    """Counted from the start of this module's part of the area, which the linker does not align."""
    word, link = statement.word.lower(), asm.state(Link)
    start = link.areas[link.modules[-1].area].start
    size = max(asm.now(statement.rest), 1) if word == ".bndry" else 2
    remainder = 1 if word == ".odd" else 0
    linker.reserve(asm, (remainder + start - asm.emitter.address) % size)


def _assign(asm: Assembly, statement: Statement) -> None:
    name, text = statement.label, statement.rest
    if not name:
        name, _, text = (part.strip() for part in text.partition(","))
    if name == ".":
        distance = asm.now(text) - asm.emitter.address
        if distance >= 0:
            return linker.reserve(asm, distance)
        return linker.go_to(asm, asm.emitter.address + distance)
    if not re.fullmatch(NAME, name):
        raise Problem(f"'{statement.word}' needs a name", statement.word)
    module = asm.state(Link).modules[-1]
    if statement.word.lower() in ("==", ".gblequ"):
        module.globals.add(name)
    asm.state(Link).addresses[module.prefix + name] = _addresses_in(asm, text)
    asm.define(module.prefix + name, asm.value(text), variable=True)


def _radix(asm: Assembly, statement: Statement) -> None:
    letter = statement.rest.lower() or "d"
    if letter not in _RADIXES:
        raise Problem("the radix is b, o, q, d, h or x", statement.rest)
    options = [option for option in asm.dialect.options if not option.startswith("--radix=")]
    asm.dialect = dialect_named(" ".join(["sdas", *options, f"--radix={letter}"]))


def _error(asm: Assembly, statement: Statement) -> None:
    if not statement.rest or asm.now(statement.rest):
        raise Problem(f"'{statement.text.strip()}' is reached", statement.word)


class Sdas(Dialect):
    name = "sdas"
    grammar = _grammar()
    head = rf"\s*(?:([\w.$]+\s*::?))?\s*({NAME})?"
    string = _QUOTED
    fields = _FIELDS
    include_order = ("run", "named")
    lenient = frozenset(
        {"truncated", "undeclared-global", "overlap", "address-overflow", "ignored"}
    )
    known_options = r"-[ga]|-b[\w.$]+=\w+|--radix=[boqdhx%&#$]"
    directives = (
        named(".db .byte .fcb", _values(_FIELDS["n"]))
        | named(".dw .word .fdb", _values(_FIELDS["nn"]))
        | named(_TEXTS, Directive(compile=_text))
        | named(".ds .blkb .rmb .rs .blkw", Directive(_space, kind="space"))
        | named(".even .odd .bndry", Directive(_boundary, kind="space"))
        | named("= == =: .equ .gblequ .lclequ", Directive(_assign, kind="space", takes_label=True))
        | named(".include", control.INCLUDE)
        | named(".incbin", data.INCBIN)
        | named(".radix", _radix)
        | named(".error .assume", _error)
        | named(".title .sbttl .list .nlist .page .msg", control.NOTHING)
        | named(".optsdcc .z80 .allow_undocumented", control.NOTHING)
        | named(".hd64 .z180 .ez80 .zxn .r800", control.refused("it chooses another processor"))
        | linker.DIRECTIVES
        | macros.DIRECTIVES
    )
    substitute = staticmethod(macros.substitute)
    finish = staticmethod(linker.finish)
    link = staticmethod(linker.check)

    def parse_line(self, line: str) -> Statement:
        text = _TEXT_LINE.match(line) if ";" in line and "." in line else None
        if text:
            return self.parse_statement(text[0] + line[text.end() :].partition(";")[0])
        return super().parse_line(line)

    def parse_statement(self, text: str) -> Statement:
        return common.split_at_labels(text, self._parse_one)

    def _parse_one(self, text: str) -> Statement:
        if ("=" in text or "equ" in text.lower()) and (match := _ASSIGNMENT.match(text)):
            return self.statement(text, match[1], match[2] or match[3], text[match.end() :].strip())
        return super().parse_statement(text)

    def parse_operand(self, text: str) -> Operand:
        indexed = _INDEXED(text) if text[-1:] == ")" else None
        if indexed:
            return Operand(f"({indexed[2].lower()}+d)", self.expressions[indexed[1]], text)
        return super().parse_operand(text)

    def rewrite(self, mnemonic: str, operands: Sequence[Operand]) -> Sequence[Instruction] | None:
        if mnemonic in SHIFTS and len(operands) == 2 and operands[0].shape == "a":
            return [(mnemonic, operands[1:])]
        if mnemonic == "jp" and [o[:2] for o in operands] in ([("(ix+d)", 0)], [("(iy+d)", 0)]):
            return [(mnemonic, [Operand(operands[0].shape.replace("+d", ""))])]
        return instructions.usual_spellings(mnemonic, operands)

    def qualify(self, symbols: Symbols, label: str) -> str:
        name = label.rstrip(": \t")
        key = self.candidates(symbols, name)[0]
        if not name[0].isdigit():
            symbols.parent = name
        return key

    def define_label(self, asm: Assembly, label: str) -> str:
        if label[-2:] == "::":
            asm.state(Link).modules[-1].globals.add(label.rstrip(": \t"))
        return super().define_label(asm, label)

    def candidates(self, symbols: Symbols, name: str) -> Sequence[str]:
        prefix = symbols.prefixes[0] if symbols.prefixes else ""
        if name[0].isdigit():  # such as 1$, which holds from one ordinary label to the next
            return (f"{prefix}{symbols.parent}{HIDDEN}{name.lstrip('0')}",)
        return prefix + name, name

    def reference(self, name: str) -> Expression:
        def value(asm: Assembly) -> Value:
            result = asm.symbols.look_up(self.candidates(asm.symbols, name), name, asm.where)
            if type(result) is Later and name not in asm.settings.defines:
                asm.state(Link).modules[-1].unresolved.setdefault(name, asm.where)
            return result

        return value

    def start(self, asm: Assembly) -> None:
        asm.emitter.images[""].trimmed = asm.emitter.images[""].exclusive = True
        for name, text in asm.settings.defines.items():
            asm.define(name, asm.value(text or "1"), variable=True)
        for option in self.options:
            if option.startswith("-b"):
                link_files.set_option(asm, option)

    def assemble(self, asm: Assembly) -> None:
        source = asm.settings.source
        if is_link_file(source):
            link_files.run_link_file(asm, source)
        else:
            linker.assemble_module(asm, source)
