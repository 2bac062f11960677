"""z80asm: a label has a colon or a dot, so any statement may stand in column 0."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msxbench.assembler.dialects import common
from msxbench.assembler.dialects.z88dk import linker, macros, synthetic
from msxbench.assembler.dialects.z88dk.linker import Linker, early
from msxbench.assembler.dialects.z88dk.macros import NAME, STRING
from msxbench.assembler.directives import control, data, layout
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.source.multiline import join_lines
from msxbench.assembler.syntax import arithmetic, fields
from msxbench.assembler.syntax.arithmetic import number, ranked
from msxbench.assembler.syntax.expressions import Atom, Expression, Grammar, Parser, apply
from msxbench.assembler.syntax.instructions import Operand
from msxbench.assembler.syntax.statements import Action, Directive, Statement
from msxbench.assembler.syntax.symbols import Later, Number, Symbols, Value

_LABEL = rf"(?:{NAME})?@{NAME}|{NAME}"
_HEAD = re.compile(rf"\s*(?:({_LABEL})\s*:|\.\s*({_LABEL}))?\s*((?:#\s*)?{NAME})?").match
_DEFINITION = re.compile(rf"\s*\.?({_LABEL})\s*:?\s*(=|\b(?i:equ|defl|macro)\b(?!\s*:))").match
_ONE_STATEMENT = re.compile(r"""((?:[A-Za-z_]\w*:)?[^;:\\/"']*+)(?:;|$)""").match
_DIVIDERS = re.compile(rf"{STRING}|;|//|[\\:?()]").finditer
_FILE_NAME = re.compile(r'(?i)\s*#?\s*(?:include|binary|incbin)\s*"[^"]*"').match
_VARIABLE = re.compile(rf"(?i)({NAME})(?:\s+ds\.([bwpq])\s+(.+))?").fullmatch
_NUMBER = r"=?(?:0[xX][\da-fA-F]+|\$[\da-fA-F]+|\d[\da-fA-F]*[hH]|\d+)"
_SOURCE = r"[^-].*\.(?i:asm|s|z80)"


def _here(asm: Assembly) -> int:
    return linker.offset(asm) if asm.state(Linker).is_early else asm.statement_address


def _picture(_: Parser, token: str) -> int:
    return arithmetic.integer("0" + token[2:-1].replace("-", "0").replace("#", "1"), 2, token)


def _grammar() -> Grammar:
    atoms: dict[str, Atom] = {
        r"\$[\da-fA-F]+": number(16, prefix=1),
        r"\$|(?i:asmpc)\b": lambda *_: _here,
        _LABEL: arithmetic.symbol,
        r"\d\w*": arithmetic.affixed({"0x": 16, "0b": 2}, {"h": 16, "b": 2, "d": 10}),
        r"[%@][01]+": number(2, prefix=1),
        r'[%@]"[-#]*"': _picture,
        STRING: arithmetic.characters,
    }
    table = arithmetic.operations(64, true=1)
    table["<<"] = lambda left, right: table["*"](left, 1 << (right & 63))
    table[">>"] = lambda left, right: left >> (right & 63)
    comparisons = "=:== == != <>:!= < <= > >="
    levels = "||", "&&", "| ^", "&", comparisons, "<< >>", "+ -", "* / %", "**"
    unary = ranked(table, "+:pos -:neg ! ~", start=common.TIGHTEST)
    return Grammar(atoms, unary, ranked(table, *levels, start=2), brackets=("()", "[]"), choice=1)


def _defc(asm: Assembly, statement: Statement) -> None:
    for text in asm.dialect.split(statement.rest) or [""]:
        match = re.fullmatch(rf"({_LABEL})\s*==?(.*)", text)
        if not match:
            raise Problem("expected a name and a value, as in: lives = 3", text or statement.word)
        control.define_constant(asm, asm.candidates(match[1])[0], match[2].strip())


def _define_as_one(asm: Assembly, statement: Statement) -> None:
    for name in filter(None, asm.dialect.split(statement.rest)):
        asm.define(asm.candidates(name)[0], 1, variable=True)


def _between_braces(asm: Assembly, statement: Statement) -> Iterator[str]:
    """The text of each line of a block."""
    opened, (_, brace, text) = asm.where, statement.rest.partition("{")
    while True:
        inside, closer, _ = text.partition("}")
        if inside.strip():
            yield inside.strip()
        if closer:
            return
        following = asm.next_statement()
        if not following or not (brace or following.text.lstrip()[:1] in ("", "{")):
            raise Problem(f"this '{statement.word}' has no block in {{ }}", statement.word, opened)
        text = following.text
        if not brace:
            _, brace, text = text.partition("{")


def _defgroup(asm: Assembly, statement: Statement) -> None:
    value = 0
    for line in _between_braces(asm, statement):
        for member in filter(None, asm.dialect.split(line)):
            name, _, text = (part.strip() for part in member.partition("="))
            if not re.fullmatch(NAME, name):
                raise Problem(f"expected a name, not {quoted(member)}", member)
            value = early(asm, text) if text else value
            asm.define(asm.candidates(name)[0], value)
            value += 1


def _defvars(asm: Assembly, statement: Statement) -> None:
    link, start = asm.state(Linker), early(asm, statement.rest.partition("{")[0])
    address = link.next_variable if start == -1 else start
    for line in _between_braces(asm, statement):
        match = _VARIABLE(line)
        if not match:
            asm.reports.error("expected a variable, as in: score ds.w 1", line)
            continue
        asm.define(asm.candidates(match[1])[0], address)
        if match[2]:
            address += early(asm, match[3]) * (1 + "bwpq".index(match[2].lower()))
    if start:
        link.next_variable = address


def _big_endian(dialect: Dialect, statement: Statement) -> bytes | Action:
    values = []
    for index, text in enumerate(dialect.split(statement.rest) or [""]):
        word = dialect.expressions[text]
        swapped = apply(lambda value: value >> 8 & 0xFF | value << 8 & 0xFF00, word)
        values.append((2 * index, fields.WORD, swapped, text))
    return fields.with_values(bytes(2 * len(values)), values)


def _assert(asm: Assembly, statement: Statement) -> None:
    text, remark = data.operands(asm, statement, 1, 2)
    if not early(asm, text):
        raise Problem("assertion failed: " + (remark.strip('"') or text), text)


class Z88dk(Dialect):
    name = "z88dk"
    grammar = _grammar()
    head = ""
    string = STRING
    comment = ";|//"
    include_order = ("run", "named", "reading", "main")
    brackets_may_group = has_long_addresses = True
    constants: Mapping[str, Number] = {"__CPU_Z80__": 1, "__CPU_ZILOG__": 1}
    mnemonics = dict(Dialect.mnemonics) | {"sli": "sll", "sls": "sll", "cmp": "cp", "jmp": "jp"}
    fields = dict(Dialect.fields) | {"d": fields.DISPLACEMENT._replace(warning="truncated")}
    lenient = frozenset({"truncated", "address-overflow"})
    known_options = rf"-[bdglmsv]|-m=?z80|-[rf]{_NUMBER}|{_SOURCE}"
    directives = (
        linker.DIRECTIVES
        | macros.DIRECTIVES
        | named("defb defm db dm byte", data.BYTES)
        | named("defw dw word", data.WORDS)
        | named("defp dp ptr", data.TRIPLES)
        | named("defq dq dword", data.DOUBLE_WORDS)
        | named("defdb ddb", Directive(compile=_big_endian))
        | named("binary incbin", data.INCBIN)
        | named("equ =", control.CONSTANT)
        | named("defc dc", _defc)
        | named("define", _define_as_one)
        | named("defgroup", _defgroup)
        | named("defvars", _defvars)
        | named("phase", layout.PHASE)
        | named("dephase", layout.DEPHASE)
        | named("assert", _assert)
        | named("lston lstoff line c_line #", control.NOTHING)
        | named("float setfloat", control.refused("z88dk's real numbers are not read"))
        | named("call_oz call_pkg fpp invoke", control.refused("it is for another computer"))
    )
    substitute = staticmethod(macros.substitute)
    finish = staticmethod(linker.finish)

    def prepare(self, text: str) -> str:
        return join_lines(text, r"([^;]*)\\") if "\\\n" in text else text

    def parse_line(self, line: str) -> Statement:
        """A backslash divides statements, and so does a colon that is of no label or choice."""
        if simple := _ONE_STATEMENT(line):
            return self.parse_statement(simple[1])
        texts, start, open_signs = [], 0, 0
        is_directive, name = line.lstrip().startswith("#"), _FILE_NAME(line)
        for match in _DIVIDERS(line, name.end() if name else 0):
            sign = match[0]
            if sign in (";", "//"):
                line = line[: match.start()]
                break
            if sign in ("?", "("):
                open_signs += 1
            elif sign in (":", ")") and open_signs:
                open_signs -= 1
            elif sign in ("\\", ":") and not is_directive:
                text = line[start : match.start()]
                if sign == "\\" or not re.fullmatch(_LABEL, text.strip()):
                    texts.append(text)
                    start = match.end()
        first, *others = map(self.parse_statement, [*texts, line[start:]])
        first.more = others
        return first

    def parse_statement(self, text: str) -> Statement:
        if match := _DEFINITION(text):
            return self.statement(text, match[1], match[2], text[match.end() :].strip())
        head = _HEAD(text)
        assert head
        word = "".join((head[3] or "").split())
        if text.lstrip().startswith("#") and word.lower() not in self.directives:
            word = "#"  # what a C preprocessor has left
        return self.statement(text, head[1] or head[2] or "", word, text[head.end() :].strip())

    def parse_expression(self, text: str) -> Expression:
        if "**" in text and re.search(r"\*\*[\s\w]*\*\*", text):
            raise Problem("a power of a power is not supported without brackets", text)
        return super().parse_expression(text)

    def instruction(self, mnemonic: str, rest: str) -> bytes | Action:
        operands = self.split(rest)
        if mnemonic == "rst" and re.fullmatch("[1-7]", rest):
            rest = str(8 * int(rest))
        if synthetic.needs_library(mnemonic, operands):
            message = f"z80asm calls its library for '{mnemonic} {rest}', and that is not supported"
            raise Problem(message, rest)
        lines = synthetic.expansion(mnemonic, operands)
        if not lines:
            return super().instruction(mnemonic, rest)
        parts = [self.instruction(*line.partition(" ")[::2]) for line in lines]

        def emit(asm: Assembly, _: Statement) -> None:
            for part in parts:
                data.perform(asm, part)

        return emit

    def parse_operand(self, text: str) -> Operand:
        if text.startswith("["):
            rounded = text.replace("[", "(").replace("]", ")")
            if self.inside_brackets(rounded) is not None:
                return Operand("(n)", self.expressions[text], rounded)
        return super().parse_operand(text)

    def unquote(self, token: str) -> bytes:
        return common.unescaped(token[1:-1], "x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.", "abefnrtv")

    def define_label(self, asm: Assembly, label: str) -> str:
        name = self.qualify(asm.symbols, label)
        asm.place(name)
        asm.state(Linker).offsets[name] = linker.offset(asm)
        if "@" not in label:
            asm.state(Linker).earlier_parent, asm.symbols.parent = asm.symbols.parent, label
        return name

    def qualify(self, symbols: Symbols, label: str) -> str:
        return self.candidates(symbols, label)[0]

    def candidates(self, symbols: Symbols, name: str) -> Sequence[str]:
        full = symbols.parent + name if name.startswith("@") else name
        return [prefix + full for prefix in (*symbols.prefixes, "")]

    def reference(self, name: str) -> Expression:
        usual = super().reference(name)
        assert callable(usual)

        def value(asm: Assembly) -> Value:
            found, link = usual(asm), asm.state(Linker)
            if type(found) is Later and name in asm.symbols.constants:
                return asm.symbols.constants[name]
            if name[0] == "@" and re.fullmatch(NAME, asm.statement.place):
                # z80asm reads a line's operands before its label.
                earlier = asm.candidates(link.earlier_parent + name)[0]
                found = asm.symbols.values.get(earlier, found)
            if not link.is_early:
                return found
            if type(found) is Later and link.is_testing:
                return 0
            return link.offsets.get(asm.candidates(name)[0], found)

        return value

    def start(self, asm: Assembly) -> None:
        given = {name: asm.now(text or "1") for name, text in asm.settings.defines.items()}
        asm.symbols.constants = {**self.constants, **given}
        link = asm.state(Linker)
        for option in self.options:
            if option.startswith("-r"):
                link.origin = asm.now(option[2:].removeprefix("="))
            elif option.startswith("-f"):
                link.filler = asm.now(option[2:].removeprefix("=")) & 0xFF

    def assemble(self, asm: Assembly) -> None:
        linker.assemble(asm, [option for option in self.options if option[0] != "-"])
