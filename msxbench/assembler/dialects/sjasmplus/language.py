"""Lines, operands and the table of directives."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile

from msxbench.assembler.dialects import common, dialect_named
from msxbench.assembler.dialects.sjasmplus import (
    data,
    defines,
    device,
    fakes,
    labels,
    macros,
    outputs,
    relocation,
    structs,
)
from msxbench.assembler.dialects.sjasmplus.grammar import ESCAPES, STRING, STRINGS, grammar
from msxbench.assembler.directives import control, msx
from msxbench.assembler.directives.data import named, perform
from msxbench.assembler.directives.macros import closer, unexpanded
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.problems import WARNINGS, Problem, quoted
from msxbench.assembler.source.multiline import join_lines, without_block_comments
from msxbench.assembler.syntax import instructions
from msxbench.assembler.syntax.instructions import Instruction, Operand
from msxbench.assembler.syntax.statements import Action, Directive, Kind, Statement
from msxbench.isa.decoding import form_of
from msxbench.isa.table import CONDITIONS

_SELDOM_SEVERAL = ("ld", "ex", "in", "out", "bit", "set", "res")  # two operands are always one
_ON_A = ("sub", "and", "xor", "or", "cp")
_OTHER_COMPUTERS = (
    "savesna savetap emptytap tapout tapend savetrd emptytrd inctrd savehob inchob savenex savecdt "
    "savecpcsna savecpr saveamsdos save3dos"
)
_STRICT = {"redefined", "stray-end", "ram-data", "extra-text", "spectrum-memory", "unsettled"}
_TO_DOS = "--dos866"
# How `display` shows a value, which is given in 32 bits and in 8.
_FORMS = {"d": "{0}", "h": "0x{0:04X}", "a": "0x{0:04X}, {0}", "b": "0b{1:08b}", "c": "'{1:c}'"}
_LINE_NUMBER = re.compile(r"#\s*line\s+(\d+)").match


class _Options(list[Dialect]):
    """What `opt push` has saved."""


def _opt(asm: Assembly, statement: Statement) -> None:
    saved, options = asm.state(_Options), list(asm.dialect.options)
    for word in statement.rest.split():
        if word.lower() == "push":
            saved.append(asm.dialect)
        elif word.lower() == "pop":
            options = list(saved.pop().options) if saved else options
        elif word.lower() == "reset":
            options = [option for option in options if option == _TO_DOS]
        elif re.fullmatch(asm.dialect.known_options, word):
            options = list(dict.fromkeys([*options, word]))
        elif not re.fullmatch(r"(?i:list\w+)|-W[\w-]+|--cleanonerror", word):
            raise Problem(f"the option {quoted(word)} is not supported", word)
    _set_options(asm, options)


def _set_options(asm: Assembly, options: Sequence[str]) -> None:
    if tuple(options) != asm.dialect.options:
        asm.dialect = dialect_named(" ".join([asm.dialect.name, *options]))
        body = asm.body(asm.frame.body.path)
        if len(body.statements) == len(asm.frame.body.statements):
            asm.frame.body = body


def _display(asm: Assembly, statement: Statement) -> None:
    parts = asm.dialect.split(statement.rest)
    strings = [asm.dialect.text_of(part) for part in parts]
    values = {
        p: asm.value(p) for p, s in zip(parts, strings, strict=True) if s is None and p[:1] != "/"
    }

    def show() -> None:
        text, form = "", _FORMS["h"]
        for part, string in zip(parts, strings, strict=True):
            if part in values:
                value = int(asm.symbols.force(values[part]))
                text += form.format(value & 0xFFFFFFFF, value & 0xFF)
            elif string is None:
                form = _FORMS.get(part[1:].lower(), form)
            else:
                text += string.decode("utf-8", "replace")
        control.note(asm, text)

    asm.waiting.defer(show)


def _else(asm: Assembly, statement: Statement) -> None:
    frame = asm.frame
    following = frame.find(("if",), ("endif",), ("else",))
    if following is not None:
        asm.spend((following - frame.index) // 16)
        if frame.body.statements[following].role == "else":
            message = "this 'else' is followed by another branch of the same 'if'"
            asm.reports.error(message, statement.word)
    assert control.ELSE.run
    control.ELSE.run(asm, statement)


def _lua(asm: Assembly, statement: Statement) -> None:
    asm.frame.index = (asm.frame.find((), ("endlua",)) or asm.frame.end) + 1
    raise Problem("Lua scripts are not supported", statement.word)


def _encoding(asm: Assembly, statement: Statement) -> None:
    name = statement.rest.strip("\"'").lower()
    if name not in ("win", "dos"):
        raise Problem('the encoding is "WIN" or "DOS"', statement.rest)
    others = [option for option in asm.dialect.options if option != _TO_DOS]
    _set_options(asm, [*others, _TO_DOS] if name == "dos" else others)


def _in_dos_cyrillic(match: re.Match[bytes]) -> bytes:
    if re.search(rb"[^\xa8\xb8\xc0-\xff]", match[0]):
        raise Problem('under encoding "DOS", a string must be saved in Windows-1251')
    return match[0].decode("cp1251").encode("cp866")


def _escapes_in(text: str) -> list[str]:
    """Not counting a backslash that is the second byte of a Shift-JIS character."""
    strings = [string for string in re.findall(STRING, text) if string[0] == '"']
    return [e for string in strings for e in re.findall(r"[^\0-\x7f]\\|(\\.)", string) if e]


def with_warning(compiled: bytes | Action, name: str, message: str, token: str) -> Action:
    def run(asm: Assembly, _: Statement) -> None:
        asm.reports.warn(name, message, token)
        perform(asm, compiled)

    return run


def _not_run(asm: Assembly, statement: Statement) -> None:
    asm.reports.warn("ignored", "a source is not allowed to run other programs", statement.word)


def _self_modified(asm: Assembly, statement: Statement) -> None:
    """`label+1:` and `label+*:` name a byte inside the instruction that follows."""
    label, offset = statement.label[:-2], statement.label[-1]
    name, start = asm.dialect.qualify(asm.symbols, label), len(asm.emitter.stream)
    asm.run_text(f" {statement.word} {statement.rest}")
    code = asm.emitter.stream[start:]
    if offset == "*":
        values = [at for operand, at in form_of(code or b"\0").values if "+" not in operand]
        if not values:
            message = "this instruction has no immediate value for '+*' to name"
            raise Problem(message, statement.label)
        offset = str(values[0])
    asm.place(name, int(offset) - len(code))


DIRECTIVES = {
    **data.DIRECTIVES,
    **device.DIRECTIVES,
    **defines.DIRECTIVES,
    **macros.DIRECTIVES,
    **outputs.DIRECTIVES,
    **relocation.DIRECTIVES,
    **msx.DIRECTIVES,
    **named("equ", Directive(labels.constant, takes_label=True)),
    **named("defl =", Directive(labels.variable, takes_label=True)),
    **control.CONDITIONS,
    **control.both_ways("if", "ifn", control.is_true),
    **control.both_ways("ifdef", "ifndef", defines.is_defined),
    **control.both_ways("ifused", "ifnused", labels.is_used),
    **named("else", control.skipped_with_branch(control.ELSE._replace(run=_else))),
    **named("elseif", control.skipped_with_branch(control.ELSE_IF)),
    **named("include", control.INCLUDE),
    **named("assert", control.ASSERT),
    **named("end", control.END),
    **named("module", labels.module),
    **named("endmodule endmod", labels.end_module),
    **named("struct", structs.define),
    **named("ends", closer("ends")),
    **named("opt", _opt),
    **named("display", _display),
    **named("encoding", _encoding),
    **named("shellexec", _not_run),
    **named("lua", _lua),
    **named("endlua", closer("endlua")),
    # These only feed other tools' debuggers; symbol files are written with --sym.
    **named("labelslist cspectmap bplist setbp setbreakpoint sldopt", control.NOTHING),
    **named("includelua", control.refused("it runs a Lua script")),
    **named(_OTHER_COMPUTERS, control.refused("it is a file format of another computer")),
    **named("nextreg", common.OTHER_PROCESSOR),
}


class Sjasmplus(Dialect):
    name = "sjasmplus"
    grammar = grammar(real=False)
    directives = DIRECTIVES
    head = (
        r"(?:\s*>)?(?:([\w.@!][\w.?!#@]*(?:\+[\d*](?!\w))?):?)?"
        r"\s*((?:@\s*)?[A-Za-z_.][\w.?!#@]*|=|##?(?=\s|$))?"
    )
    string = STRING
    comment = ";|//"
    separator = ":"
    awkward = "\"':/"
    escapes = ESCAPES
    indirection: tuple[str, ...] = ("()", "[]")
    registers_in_one_case = brackets_may_group = last_folder_first = True
    include_order: Sequence[str] = ("reading", "named", "run")
    ctrl_z = "space"
    fixed_passes = 3
    known_options = r"--syntax=[abBfFilLmMsw]+|--(?:reversepop|dirbol|nofakes|longptr|dos866)"
    lenient = frozenset(WARNINGS) - _STRICT
    registers = (
        dict(instructions.REGISTERS)
        | {alias: f"i{r}{h}" for r in "xy" for h in "hl" for alias in (r + h, h + r)}
        | {f"high {pair}": high for pair, (high, _) in fakes.HALVES.items()}
        | {f"low {pair}": low for pair, (_, low) in fakes.HALVES.items()}
        | {"high af": "a"}
    )
    mnemonics = unexpanded(
        {**Dialect.mnemonics, "sli": "sll", "exa": "exa", "exd": "exd", "inf": "inf"}
    )
    constants = {"pi": math.pi}  # noqa: RUF012 (it is never changed)
    qualify = staticmethod(labels.qualify)
    candidates = staticmethod(labels.candidates)
    preview = staticmethod(defines.predefine)

    def __init__(self, options: Sequence[str] = ()) -> None:
        super().__init__(options)
        self.syntax = "".join(option[9:] for option in options if option.startswith("--syntax="))
        self.registers_in_one_case = "i" not in self.syntax
        self._whole_words = "s" in self.syntax
        self.has_long_addresses = "--longptr" in options
        if "B" in self.syntax:
            self.indirection = ("[]",)

    def prepare(self, text: str) -> str:
        """Blank out /* comments */, which nest, and join lines that end in a backslash."""
        if "/*" in text:
            text = without_block_comments(text, rf"{self.string}|;.*|//.*", "/*", "*/")
        if "\\\n" in text:
            text = join_lines(text, rf"((?:{self.string}|(?!//)[^;\\]|\\(?!$))*+(?<=[\t-~]))\\")
        return text

    def statement(self, text: str, label: str, word: str, rest: str) -> Statement:
        if label:
            if "+" in label:
                statement = Statement(text, label, "", "", _self_modified)
                statement.place, statement.rest = "", f"{word} {rest}"
                return statement
            if label in ("endm", "ENDM") and not word:
                return self.parse_statement(" " + text)
            if "--dirbol" in self.options and not text.startswith(label + ":"):
                bare = label.lower().removeprefix(".")
                if (bare in self.directives and bare != "end") or re.fullmatch(r"\.\d+", label):
                    return self.parse_statement(" " + text)
        if "#" in text:
            if number := _LINE_NUMBER(text):
                return Statement(text, "", "", number[1], defines.number_lines)
            known, _, digits = word.partition("#")  # as in `db#10`
            if digits and (known.lower() in self.mnemonics or known.lower() in self.directives):
                word, rest = known, f"#{digits} {rest}".strip()
        if "@" in word:
            word = "".join(word.split())
        return super().statement(text, label, word, rest)

    def directive(self, statement: Statement) -> Directive | None:
        word = statement.word.lower()
        if word[0] == "." and (word[1:].isdigit() or word == "."):
            return macros.REPEAT_STATEMENT
        return self.directives.get(word[1:] if word[0] in ".@" else word)

    def compile(self, statement: Statement) -> tuple[bytes | Action, Kind]:
        compiled, kind = super().compile(statement)
        word = statement.word.lower().removeprefix(".")
        if "\\" in statement.rest and (kind == "code" or word in data.WITH_STRINGS):
            for escape in _escapes_in(statement.rest):
                if escape[1] not in ESCAPES:
                    message = f"'{escape}' is no escape, so it stands for those two characters"
                    return with_warning(compiled, "unknown-escape", message, escape), kind
        return compiled, kind

    def unknown_escape(self, escape: bytes) -> bytes:
        return escape

    def unknown(self, asm: Assembly, statement: Statement) -> None:
        if not structs.instance(asm, statement):
            super().unknown(asm, statement)

    def substitute(self, asm: Assembly, text: str) -> str:
        return defines.substitute(asm, text, self._whole_words)

    def instruction(self, mnemonic: str, rest: str) -> bytes | Action:
        texts = fakes.for_jump(mnemonic, self.split(rest))
        if self.syntax:
            texts = [self._respelt(mnemonic, text) for text in texts]
        if len(texts) < 2 or (len(texts) == 2 and texts[0] and texts[1]):
            operands = [self.operands[text] for text in texts]
            is_one = len(texts) < 2 or mnemonic in _SELDOM_SEVERAL
            if is_one or instructions.exists(mnemonic, operands):
                return self.encode(mnemonic, rest, operands)
        each = self._several(mnemonic, texts)
        if mnemonic == "pop" and "--reversepop" in self.options:
            each.reverse()
        return self.encode(mnemonic, rest, *each)

    def encode(self, mnemonic: str, rest: str, *each: Sequence[Operand]) -> bytes | Action:
        if len(each) > 1 and re.search(r"\$(?!\w)", rest):  # each has its own address
            lines = [f" @{mnemonic} {','.join(o.text for o in operands)}" for operands in each]
            return lambda asm, _: asm.run_text(*lines)
        encoded = instructions.encode(self, mnemonic, *each)
        if len(each) != 2 or mnemonic not in _ON_A:
            return encoded
        texts = self.split(rest)
        if texts[0] not in "aA" or not texts[1]:
            return encoded
        message = f"this is '{mnemonic} a' and then '{mnemonic} {texts[1]}'; leave out the 'a,'"
        return with_warning(encoded, "two-instructions", message, rest)

    def _respelt(self, mnemonic: str, text: str) -> str:
        """An operand under the options that change how memory is written."""
        if "M" in self.syntax and text in ("m", "M") and mnemonic not in fakes.JUMPS:
            return "[hl]"
        if "B" in self.syntax and text[:1] + text[-1:] == "()":
            return f"[{text[1:-1]}]" if mnemonic in ("in", "out") else text
        return text

    def _several(self, mnemonic: str, texts: list[str]) -> list[list[Operand]]:
        """Instructions of one kind may share a mnemonic, as in `push af,bc` and `ld b,c,,d,e`."""
        each, at = list[list[Operand]](), 0
        while at < len(texts):
            ahead = list(takewhile(bool, texts[at : at + 3])) or [""]
            for taken in range(len(ahead), 0, -1):
                operands = [self.operands[text] for text in fakes.for_jump(mnemonic, ahead[:taken])]
                if instructions.resolve(self, mnemonic, operands):
                    break
            else:
                operands = []
            is_first_of_more = taken == 1 and len(ahead) > 1
            if not operands or (is_first_of_more and self._needs_more(mnemonic, operands[0])):
                return [*each, [self.operands[text] for text in ahead]]  # for the message
            each.append(operands)
            at += taken
            if at + 1 < len(texts) and not texts[at]:  # a double comma
                at += 1
        return each

    def _needs_more(self, mnemonic: str, first: Operand) -> bool:
        if mnemonic in ("add", "adc", "sbc"):
            return first.shape == "a"
        return mnemonic in fakes.JUMPS[:-1] and first.shape in CONDITIONS

    def rewrite(self, mnemonic: str, operands: Sequence[Operand]) -> Sequence[Instruction] | None:
        shapes = [operand.shape for operand in operands]
        if (mnemonic, *shapes) in _SHORTHANDS:
            return fakes.lines(_SHORTHANDS[mnemonic, *shapes])
        if mnemonic == "ex" and shapes[1:] == ["(sp)"] != shapes[:1]:
            return [("ex", operands[::-1])]
        if (mnemonic, *shapes) in (("in", "a", "n"), ("out", "n", "a")):
            return [(mnemonic, [o._replace(shape=o.shape.replace("n", "(n)")) for o in operands])]
        meant = fakes.fake(mnemonic, operands)
        if meant or (len(operands) == 2 and mnemonic in _ON_A and "a" not in self.syntax):
            return meant
        return instructions.usual_spellings(mnemonic, operands)

    def text_of(self, operand: str) -> bytes | None:
        return self.unquote(operand) if re.fullmatch(STRINGS, operand) else None

    def unquote(self, token: str) -> bytes:
        text = b"".join(map(self._unquote_one, re.findall(STRING, token)))
        if _TO_DOS in self.options:
            return re.sub(rb"[\x80-\xff]+", _in_dos_cyrillic, text)
        return text

    def _unquote_one(self, token: str) -> bytes:
        if token[-1] not in "ZC":
            return super().unquote(token)
        text = super().unquote(token[:-1])
        return text + b"\0" if token[-1] == "Z" else common.with_end_mark(text)

    def start(self, asm: Assembly) -> None:
        defines.start(asm)
        if self.last_folder_first:
            count = asm.settings.named_folders
            asm.folders[:count] = reversed(asm.folders[:count])

    def finish(self, asm: Assembly) -> None:
        device.watch_slot(asm)
        relocation.finish(asm)
        labels.finish(asm)
        msx.finish(asm)

    def link(self, asm: Assembly) -> None:
        msx.link(asm)
        device.check_phases(asm)


_SHORTHANDS: dict[tuple[str, ...], str] = {
    ("exa",): "ex af af'",
    ("ex", "af"): "ex af af'",
    ("exd",): "ex de hl",
    ("ex", "hl", "de"): "ex de hl",
    ("inf",): "in f (c)",
}
