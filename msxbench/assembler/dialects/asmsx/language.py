"""asMSX: memory in `[ ]` unless `.zilog` says otherwise, and directives with or without a dot."""

import re
from collections.abc import Callable, Mapping, Sequence

from msxbench.assembler.dialects import common, dialect_named
from msxbench.assembler.dialects.asmsx import names, outputs, values
from msxbench.assembler.dialects.asmsx.values import CHARACTER, LOCAL, NAME, TwoPasses
from msxbench.assembler.directives import control, data, macros
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.source.multiline import UnclosedComment
from msxbench.assembler.syntax import fields, instructions
from msxbench.assembler.syntax.expressions import Expression, apply
from msxbench.assembler.syntax.instructions import Instruction, Operand
from msxbench.assembler.syntax.statements import Action, Block, Directive, Statement
from msxbench.assembler.syntax.symbols import Later, Number, Symbols, Value

_STRING = rf'"[^"\n]*"|(?<![fF]){CHARACTER}'
_COMMENTS = re.compile(
    rf"{_STRING}|;.*|(?P<comment>(?://|--).*|/\*(?s:.*?)\*/|\{{[^}}]*\}})|(?P<open>/\*|\{{)"
)
_DEFINITION = re.compile(rf"\s*({NAME})\s*(=|(?<=\s)\.?(?i:equ)(?=\s))").match
_ZILOG_BRACKETS = str.maketrans("()[]", "[]()")
_INTO_REGISTER = re.compile(r"(?i)([a-ehl])\s*,\s*(r[lr]c?|s[lr][al]|res|set)\b(.*)").fullmatch


def _without_comment(match: re.Match[str]) -> str:
    if match["open"]:
        raise UnclosedComment(match.string[: match.start()].count("\n") + 1)
    return "\n" * match[0].count("\n") if match["comment"] else match[0]


def _data(field: fields.Field) -> Directive:
    """A string in `dw` is not padded."""

    def compile_data(dialect: Dialect, statement: Statement) -> bytes | Action:
        texts = dialect.split(statement.rest) or [""]
        if not re.search(r"""["']|\$(?![\da-fA-F])""", statement.rest):
            return data.encode_values(dialect, texts, field, strings=False)
        strings = [dialect.text_of(text) if text[:1] == '"' else None for text in texts]

        def emit(asm: Assembly, _: Statement) -> None:
            for text, string in zip(texts, strings, strict=True):
                if string is None:
                    asm.emitter.emit_value(field, asm.value(text), text)
                else:
                    asm.emitter.emit(string)

        return emit

    return Directive(compile=compile_data)


def _incbin(asm: Assembly, statement: Statement) -> None:
    match = re.fullmatch(r'("[^"]*")(.*)', statement.rest)
    before, *parts = re.split(r"(?i)\.?\b(skip|size)\s", match[2] if match else "?")
    if not match or before.strip():
        raise Problem('expected a file, as in: "a.bin" skip 7 size 100', statement.rest)
    given = {
        word.lower(): asm.now(text) for word, text in zip(parts[::2], parts[1::2], strict=True)
    }
    path, _ = data.named_file(asm, match[1], is_data=True)
    content, start = asm.sources.data(path), given.get("skip", 0)
    end = start + given["size"] if "size" in given else len(content)
    if not 0 <= start <= end <= len(content):
        raise Problem(f"{path.name} has only {len(content):,} bytes", statement.rest)
    asm.emitter.emit(content[start:end])


def _equ(asm: Assembly, statement: Statement) -> None:
    name, passes = control.label_of(statement), asm.state(TwoPasses)
    passes.is_first, passes.unknown = True, []
    try:
        control.define_constant(asm, name, statement.rest)
    finally:
        passes.is_first = False
    if passes.unknown:
        unknown = passes.unknown[0]
        later = asm.value(unknown)
        message = (
            f"asMSX takes {quoted(unknown)} for the present address here, "
            f"since it is defined further down; move '{name}' below it"
        )
        asm.waiting.defer(lambda: asm.symbols.force(later))
        asm.reports.warn("unsettled", message, unknown)


def _assign(asm: Assembly, statement: Statement) -> None:
    value = asm.waiting.settle(asm.value(statement.rest))
    asm.define(control.label_of(statement), value, variable=True)


def _bring_in(table: Mapping[str, int]) -> Directive:
    def run(asm: Assembly, _: Statement) -> None:
        asm.symbols.constants = {**asm.symbols.constants, **table}

    return Directive(run)


def _zilog(asm: Assembly, statement: Statement) -> None:
    """With a number, it changes only asMSX's warnings."""
    if not statement.rest and "-z" not in asm.dialect.options:
        asm.dialect = dialect_named("asmsx -z")


def _is_defined(asm: Assembly, statement: Statement) -> bool:
    """asMSX asks before it has brought in the names of the BIOS."""
    return statement.rest in asm.symbols.values or statement.rest in asm.dialect.constants


def _printing(show: Callable[[Number], str]) -> Directive:
    def run(asm: Assembly, statement: Statement) -> None:
        value = asm.value(statement.rest)
        asm.waiting.defer(lambda: control.note(asm, show(asm.symbols.force(value))))

    return Directive(run)


def _tape(asm: Assembly, statement: Statement) -> None:
    asm.reports.warn("ignored", "no file for a tape is written", statement.word)


def _rept(asm: Assembly, statement: Statement, block: Block) -> None:
    count = int(statement.rest) if re.fullmatch("[0-9]{1,9}", statement.rest) else None
    for _ in macros.rounds(asm, asm.now(statement.rest) if count is None else count, block):
        macros.expand(asm, block, block.arguments)


def _macro(asm: Assembly, statement: Statement, block: Block) -> None:
    name, parameters = macros.name_and_parameters(statement, _words(statement))

    def call(asm: Assembly, use: Statement) -> None:
        arguments = macros.matched(name, parameters, _words(use), "; a space ends one too")
        macros.expand(asm, block, arguments, name)

    macros.define_macro(asm, name, call)


def _words(statement: Statement) -> list[str]:
    return statement.rest.replace(",", " ").split()


def _check_layout_is_settled(asm: Assembly) -> None:
    """asMSX's labels stay where its first pass, which does not know later names, has put them."""
    labels = asm.emitter.labels
    for _, value, where in asm.waiting.guesses:
        position, _frame, _index, statement = where
        word = statement.word.lower().lstrip(".")
        moves_labels = word in ("ds", "defs", "org", "phase") or (word == "if" and not value)
        if moves_labels and labels and position <= labels[-1][1]:
            message = "this uses a name from further down, so asMSX may misplace the labels below"
            asm.reports.warn("unsettled", f"{message}; define the name above", where=where)


_DIRECTIVES = (
    outputs.DIRECTIVES
    | named("db defb dt deft", _data(fields.BYTE))
    | named("dw defw", _data(fields.WORD))
    | named("equ", Directive(_equ, takes_label=True))
    | named("include", control.INCLUDE)
    | named("incbin", _incbin)
    | named("bios", _bring_in(names.BIOS))
    | named("biosvars", _bring_in(names.BIOS_VARIABLES))
    | named("zilog", _zilog)
    | control.CONDITIONS
    | named("ifdef", control.condition(_is_defined))
    | named("rept", macros.opener(_rept, "rept", "endr"))
    | named("endr", macros.closer("endr"))
    | named("macro", macros.opener(_macro, "macro", "endm", labelled=True))
    | named("endm endmacro", macros.closer("endm"))
    | named("print printdec", _printing(lambda value: f"{value:.10g}"))
    | named("printhex", _printing(lambda value: f"{int(value):X}h"))
    | named("printfix", _printing(lambda value: f"{value / 256:.4f}"))
    | named("printtext printstring", lambda asm, s: control.note(asm, control.message_of(s)))
    | named("cas cassette wav", _tape)
    | named("sinclair", control.refused("it makes a file for another computer"))
)


class Asmsx(Dialect):
    name = "asmsx"
    grammar = values.grammar()
    head = rf"\s*(?:({NAME}|{LOCAL}):)?\s*(\.?{NAME}\b(?!:))?"
    string = _STRING
    indirection: tuple[str, ...] = ("[]",)
    include_order = ("reading", "run", "named")
    constants: Mapping[str, Number] = {"ASMSX": 0}
    registers = instructions.REGISTERS | {"cc": "c"}
    fields = dict(Dialect.fields) | {"d": fields.BYTE}
    lenient = frozenset({"truncated", "unsettled", "ignored"})
    known_options = "-z|-s|-vv"
    directives = (
        _DIRECTIVES
        | {f".{word}": directive for word, directive in _DIRECTIVES.items()}
        | named("=", Directive(_assign, takes_label=True))
    )
    finish = staticmethod(outputs.finish)

    def __init__(self, options: Sequence[str] = ()) -> None:
        super().__init__(options)
        if "-z" in options:
            self.indirection = ("()",)

    def prepare(self, text: str) -> str:
        if any(opener in text for opener in ("//", "--", "/*", "{")):
            return _COMMENTS.sub(_without_comment, text)
        return text

    def parse_statement(self, text: str) -> Statement:
        return common.split_at_labels(text, self._parse_one)

    def _parse_one(self, text: str) -> Statement:
        if match := _DEFINITION(text):
            return self.statement(text, match[1], match[2], text[match.end() :].strip())
        return super().parse_statement(text)

    def parse_expression(self, text: str) -> Expression:
        if "-z" in self.options:
            text = text.translate(_ZILOG_BRACKETS)
        return super().parse_expression(text)

    def displacement(self, text: str) -> Expression:
        """The sign counts for all that follows it."""
        value = self.expressions[text[1:].strip()]
        return apply(lambda offset: -offset, value) if text[0] == "-" else value

    def instruction(self, mnemonic: str, rest: str) -> bytes | Action:
        if mnemonic == "ld" and (match := _INTO_REGISTER(rest)):
            mnemonic, rest = match[2].lower(), f"{match[3].strip()},{match[1]}"
        return super().instruction(mnemonic, re.sub(r"(?i)(?<=af)\s+'$", "'", rest))

    def rewrite(self, mnemonic: str, operands: Sequence[Operand]) -> Sequence[Instruction] | None:
        shapes = [operand.shape for operand in operands]
        if mnemonic == "ex" and shapes == ["hl", "de"]:
            return [("ex", operands[::-1])]
        if mnemonic == "in" and shapes in (["n"], ["(n)"], ["a", "n"]):
            return [("in", [Operand("a"), operands[-1]._replace(shape="(n)")])]
        if mnemonic == "out" and shapes in (["n"], ["(n)"], ["n", "a"]):
            return [("out", [operands[0]._replace(shape="(n)"), Operand("a")])]
        return instructions.usual_spellings(mnemonic, operands)

    def unquote(self, token: str) -> bytes:
        return token[1:-1].encode("utf-8", "surrogateescape")

    def substitute(self, asm: Assembly, text: str) -> str:
        """A parameter is replaced wherever its letters stand, so it can be part of a label."""
        for parameter, argument in asm.frame.arguments.items():
            asm.spend(text.count(parameter) * len(argument))
            text = text.replace(parameter, argument)
        return text

    def define_label(self, asm: Assembly, label: str) -> str:
        name = self.qualify(asm.symbols, label)
        asm.place(name)
        return name

    def qualify(self, symbols: Symbols, label: str) -> str:
        if label[0] not in "@.":
            symbols.parent, symbols.aliases = label, {}
            return label
        name = symbols.aliases[label] = self.candidates(symbols, label)[0]
        symbols.counts[label] = symbols.counts.get(label, 0) + 1
        symbols.spellings[name] = f"{symbols.parent}.{label.lstrip('@.')}"
        return name

    def candidates(self, symbols: Symbols, name: str) -> Sequence[str]:
        """A local label is the first of its name below the last global one, however far."""
        if name[0] not in "@.":
            return (name,)
        return (symbols.aliases.get(name) or f"{name} {symbols.counts.get(name, 0)}",)

    def reference(self, name: str) -> Expression:
        usual = super().reference(name)
        assert callable(usual)

        def value(asm: Assembly) -> Value:
            found = usual(asm)
            if type(found) is not Later:
                return found
            if name in asm.symbols.constants:
                return asm.symbols.constants[name]
            if asm.state(TwoPasses).is_first:
                asm.state(TwoPasses).unknown.append(name)
                return asm.emitter.address
            return found

        return value

    def link(self, asm: Assembly) -> None:
        outputs.link(asm)
        _check_layout_is_settled(asm)
