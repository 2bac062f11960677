"""How a dialect is written. The defaults are what most assemblers agree on."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from msxbench.assembler import limits
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax import fields, instructions
from msxbench.assembler.syntax.expressions import Expression, Grammar, Parser
from msxbench.assembler.syntax.instructions import Instruction, Operand
from msxbench.assembler.syntax.protocols import Pass
from msxbench.assembler.syntax.statements import Action, Directive, Kind, Statement
from msxbench.assembler.syntax.symbols import Symbols, Value
from msxbench.errors import UsageError

T = TypeVar("T")

# A Shift-JIS character can end in the backslash byte, which then must not escape a closing quote.
ESCAPED_STRING = r'"(?:[^\x00-\x7f]\\(?="\s*(?:[,;]|$))|[^"\\]|\\.)*+"'
PLAIN_STRING = r'"[^"]*"'
APOSTROPHES = r"(?<![\w'])'(?:[^']|'')*+'"  # not the one in af'

_OPERAND = r"[-+*\w.$#%()[\]]++"
# The groups are the line without its comment, the word, all operands, and each of them.
_SIMPLE_LINE = re.compile(
    rf"(?a)([ \t]++(\w++)(?:[ \t]++(({_OPERAND})(?:, ?({_OPERAND})|))|))[ \t]*+(?:;|$)"
).match
# To some dialects these are no values, `1b` is a label, and ` or equ` begins to define `or`.
_DOUBTFUL = re.compile(
    r"(?:sp|hl)[-+]|\(hl[id]\)|\d+[bf]$|(?:\.?equ|defl|macro)\b|\.[gl]..equ"
).match
_NESTED = re.compile(r"""["'][^,]*,|[({[][^])}]*[,({[]""").search  # a comma that may divide nothing
_IN_NO_INSTRUCTION = Operand("?")


class Memo(dict[str, T]):
    """The results of `function`, so that a whole file can be looked up with one `map`."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self.function = function

    def __missing__(self, key: str) -> T:
        if len(self) >= limits.CACHED_LINES:
            self.clear()
        result = self[key] = self.function(key)
        return result


class Language:
    """A subclass gives the data below, and overrides a method where data is not enough.

    An instance lives across builds and caches by text, so it must hold nothing about one build:
    that belongs in `Assembly.state`.
    """

    name: str
    grammar: Grammar
    directives: Mapping[str, Directive]  # by lower-case word
    head: str  # a pattern for the start of a statement, with groups for the label and the word
    string = f"{ESCAPED_STRING}|{APOSTROPHES}"
    comment = ";"
    separator = ""  # a pattern for what divides statements on one line
    awkward = "\"'"  # a line without these characters has no string, separator or odd comment
    escapes: Mapping[str, int] = {}  # what may follow a backslash between double quotes
    word_pattern = r"[\w.?@]+"  # what a macro's parameter must match in full to be replaced
    indirection: tuple[str, ...] = ("()",)
    brackets_may_group = False  # where no memory can be meant, as in `and (3+4)`
    registers_in_one_case = False  # so that `De` and `Po` can be labels
    # What a Ctrl-Z is if more text follows: outside strings and comments an "error" or a "space",
    # or "unknown" wherever it stands.
    ctrl_z = "error"
    registers: Mapping[str, str] = instructions.REGISTERS
    mnemonics: Mapping[str, str] = {name: name for name in instructions.MNEMONICS}
    fields: Mapping[str, fields.Field] = {
        "n": fields.BYTE,
        "nn": fields.WORD,
        "d": fields.DISPLACEMENT,
        "e": fields.RELATIVE,
    }
    known_options = "(?!)"  # a pattern for the options of its assembler that may follow its name

    def __init__(self, options: Sequence[str] = ()) -> None:
        for option in options:
            if not re.fullmatch(self.known_options, option):
                raise UsageError(f"the {self.name} dialect has no option '{option}'")
        self.options = tuple(options)
        self._head = re.compile(self.head).match
        self._awkward = re.compile(f"[{re.escape(self.awkward)}]").search
        self._plain_mnemonics = Memo(self._plain_mnemonic)
        self._plain_operands = Memo(self._plain_operand)
        self.statements = Memo(self._read_line)
        self.expressions = Memo(self.parse_expression)
        self.operands = Memo(self.parse_operand)
        closers = [word for word in self.directives if re.match("end.|else|edup|dephase", word)]
        self._no_labels = {*self.mnemonics, *closers}
        self._run_first: Action = self._compile_and_run

    # These patterns are slow to compile, and many sources do without them.

    @cached_property
    def _ends(self) -> re.Pattern[str]:
        ends = f"(?P<comment>{self.comment})|(?P<separator>{self.separator or '(?!)'})"
        return re.compile(f"{self.string}|{ends}")

    @cached_property
    def _commas(self) -> re.Pattern[str]:
        return re.compile(rf"{self.string}|[][(){{}},]")

    # Lines

    def prepare(self, text: str) -> str:
        """A file's text with whatever spans lines resolved. Each line keeps its number."""
        return text

    def _read_line(self, line: str) -> Statement:
        """Most lines are instructions of Zilog's table, which all dialects read alike.

        Those are encoded here, in a third of the time that the methods below would take.
        """
        match = _SIMPLE_LINE(line)
        if not match:
            return self.parse_line(line)
        text, word, rest, first, second = match.groups("")
        mnemonic = self._plain_mnemonics[word]
        if not mnemonic:
            return self.parse_line(line)
        if text != line:  # lines that differ only in their comments are read once
            return self.statements[text]
        plain = self._plain_operands
        encoded = instructions.as_written(self.fields, mnemonic, plain[first], plain[second])
        if encoded is None:
            return self.parse_line(line)
        statement = Statement(text, "", word, rest, self._run_first)
        if isinstance(encoded, bytes):
            statement.code = encoded
        else:
            statement.action = encoded
        return statement

    def _plain_mnemonic(self, word: str) -> str | None:
        statement = self.parse_statement(" " + word)
        if statement.word != word or statement.action is not self._run_first:
            return None
        if self.directive(statement) or word.lower() == "rst":  # `rst 1` may be `rst 8`
            return None
        return self.mnemonics.get(word.lower())

    def _plain_operand(self, text: str) -> Operand:
        if not text:
            return instructions.NO_OPERAND
        lower = text.lower()
        if "++" in text or "--" in text or _DOUBTFUL(lower):
            return _IN_NO_INSTRUCTION
        try:
            if text[-1] not in ")]" and lower not in self.registers and "(" not in text:
                return Operand("n", self.parse_expression(text), text)  # as most are
            operand = self.parse_operand(text)
        except Problem:
            return _IN_NO_INSTRUCTION
        # Brackets that only group may be a mistake, or a register in ZMA's `jp (hl)`.
        return _IN_NO_INSTRUCTION if "(" in text and operand.shape == "n" else operand

    def parse_line(self, line: str) -> Statement:
        code, comment, _ = line.partition(";")
        head = self._head(line) if ":" in code else None  # a label's colon divides nothing
        if not self._awkward(code, head.end() if head else 0):
            return self.statements[code.rstrip()] if comment else self.parse_statement(code)
        texts, start = [], 0
        head = head or self._head(line)
        for end in self._ends.finditer(line, head.end() if head else 0):
            if end.lastgroup == "comment":
                line = line[: end.start()]
                break
            if end.lastgroup == "separator":
                texts.append(line[start : end.start()])
                start = end.end()
        first, *others = *texts, line[start:]
        statement = self.parse_statement(first)
        following = [self.parse_statement(" " + text) for text in others]
        statement.more = [*statement.more, *(s for one in following for s in (one, *one.more))]
        return statement

    def parse_statement(self, text: str) -> Statement:
        match = self._head(text)
        if not match:
            return self.statement(text, "", "", text.strip())
        return self.statement(text, match[1] or "", match[2] or "", text[match.end() :].strip())

    def statement(self, text: str, label: str, word: str, rest: str) -> Statement:
        statement = Statement(text, label, word, rest, self._run_first)
        lower = word.lower()
        if not word:
            statement.code = None if rest else b""
        elif lower not in self.mnemonics or lower in self.directives:
            directive = self.directive(statement)
            if directive:
                statement.role = directive.role
            if directive.takes_label if directive else lower not in self.mnemonics:
                statement.place = ""
        return statement

    def directive(self, statement: Statement) -> Directive | None:
        return self.directives.get(statement.word.lower())

    def _compile_and_run(self, asm: Pass, statement: Statement) -> None:
        compiled, statement.kind = self.compile(statement)
        if isinstance(compiled, bytes):
            statement.code = compiled
            asm.emitter.stream.extend(compiled)
        else:
            statement.action = compiled
            compiled(asm, statement)

    def compile(self, statement: Statement) -> tuple[bytes | Action, Kind]:
        """What a statement does, which may depend only on its word and the rest after that."""
        if not statement.word:
            hint = self._column_hint(statement.label)
            raise Problem(f"unexpected {quoted(statement.rest)}{hint}", statement.rest)
        directive = self.directive(statement)
        if directive and directive.compile:
            return directive.compile(self, statement), directive.kind
        if directive and directive.run:
            return directive.run, directive.kind
        mnemonic = self.mnemonics.get(statement.word.lower())
        if not mnemonic:
            return self.unknown, "data"
        return self.instruction(mnemonic, statement.rest), "code"

    def _column_hint(self, label: str) -> str:
        is_known = label.lower() in self.mnemonics or label.lower() in self.directives
        return f"; '{label}' in column 0 is a label, so indent it" if is_known else ""

    def unknown(self, asm: Any, statement: Statement) -> None:
        """Run a statement whose word is no instruction or directive. Only a pass can."""
        raise NotImplementedError

    # Operands

    def split(self, text: str) -> list[str]:
        """The parts of `text` between those commas that are outside strings and brackets."""
        if "," not in text:
            return [text] if text else []
        if not _NESTED(text):
            return [part.strip() for part in text.split(",")]
        parts, start, depth = [], 0, 0
        for match in self._commas.finditer(text):
            sign = match[0]
            if sign == "," and depth <= 0:
                parts.append(text[start : match.start()].strip())
                start = match.end()
            elif sign in "([{":
                depth += 1
            elif sign in ")]}":
                depth -= 1
        return [*parts, text[start:].strip()]

    def instruction(self, mnemonic: str, rest: str) -> bytes | Action:
        """Not called for most of those that stand in Zilog's table: see `_read_line`."""
        operands = self.operands
        return instructions.encode(self, mnemonic, [operands[text] for text in self.split(rest)])

    def rewrite(self, mnemonic: str, operands: Sequence[Operand]) -> Sequence[Instruction] | None:
        """What an instruction that is not in Zilog's table means here, if anything."""
        return instructions.usual_spellings(mnemonic, operands)

    def parse_operand(self, text: str) -> Operand:
        """An override is sure to be asked only about operands that end in a bracket."""
        register = self._register(text)
        if register:
            return Operand(register, 0, text)
        inner = self.inside_brackets(text)
        if inner is None:
            return Operand("n", self.expressions[text], text)
        register = self._register(inner)
        if register in ("bc", "de", "hl", "sp", "ix", "iy", "c"):
            return Operand(f"({register})", 0, text)
        index, offset = self._register(inner[:2]), inner[2:].lstrip()
        if index in ("ix", "iy") and offset[:1] in ("+", "-"):
            return Operand(f"({index}+d)", self.displacement(offset), text)
        return Operand("(n)", self.expressions[inner], text)

    def _register(self, text: str) -> str | None:
        register = self.registers.get((" ".join(text.split()) if " " in text else text).lower())
        is_mixed = register and text.isalpha() and not text.islower() and not text.isupper()
        return None if is_mixed and self.registers_in_one_case else register

    def displacement(self, text: str) -> Expression:
        """The value of what follows the index register, sign included."""
        return self.expressions[text]

    def inside_brackets(self, text: str) -> str | None:
        """What is in the brackets, if they enclose all of `text`: not so in `(3<<8)+7`."""
        if text[:1] + text[-1:] not in self.indirection:
            return None
        depth = 0
        if text[-1] in text[:-1]:
            for match in self._commas.finditer(text[:-1]):
                if match[0] == text[0]:
                    depth += 1
                elif match[0] == text[-1]:
                    depth -= 1
                if not depth:
                    return None
        return text[1:-1].strip()

    def parse_expression(self, text: str) -> Expression:
        return Parser(self, text).whole()

    def text_of(self, operand: str) -> bytes | None:
        """The bytes of an operand that is one string and nothing else."""
        return self.unquote(operand) if re.fullmatch(self.string, operand) else None

    def unquote(self, token: str) -> bytes:
        """A string's bytes, which go out as they stand in the file, whatever its encoding."""
        data = token[1:-1].encode("utf-8", "surrogateescape")
        if token[0] == "'":
            return data.replace(b"''", b"'")
        if self.escapes and b"\\" in data:
            return re.sub(rb"\\(.)", self._unescape, data, flags=re.DOTALL)
        return data

    def _unescape(self, match: re.Match[bytes]) -> bytes:
        value = self.escapes.get(chr(match[1][0]))
        if value is not None:
            return bytes([value])
        if match.start() and match.string[match.start() - 1] >= 0x80:
            return match[0]  # the second byte of a Shift-JIS character
        return self.unknown_escape(match[0])

    def unknown_escape(self, escape: bytes) -> bytes:
        text = escape.decode("latin-1")
        raise Problem(f"unknown escape '{text}' in a string", text)

    # Names

    def qualify(self, symbols: Symbols, label: str) -> str:
        """The full name of a label that is being defined. It may begin a scope for local ones."""
        return label

    def candidates(self, symbols: Symbols, name: str) -> Sequence[str]:
        """The full names that `name` may stand for here, best first."""
        return (name,)

    def is_plain(self, name: str) -> bool:
        """Whether `name` is its only candidate wherever `Symbols.prefixes` is empty."""
        return name[0] not in ".@"

    def reference(self, name: str) -> Expression:
        is_plain = self.is_plain(name)

        def value(asm: Pass) -> Value:
            symbols = asm.symbols
            if not is_plain or symbols.prefixes:
                return symbols.look_up(self.candidates(symbols, name), name, asm.where)
            symbols.used.add(name)
            known = symbols.values.get(name)
            return symbols.look_up((name,), name, asm.where) if known is None else known

        return value
