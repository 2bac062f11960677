"""Lines, labels, operands, data and storage maps."""

import re
from collections.abc import Sequence

from msxbench.assembler.dialects import common
from msxbench.assembler.dialects.sjasm import macros, pages
from msxbench.assembler.dialects.sjasm.pages import Placement
from msxbench.assembler.dialects.sjasmplus import data as family_data
from msxbench.assembler.dialects.sjasmplus import fakes, labels, structs
from msxbench.assembler.dialects.sjasmplus.grammar import ESCAPES, LEVELS
from msxbench.assembler.directives import control, data, layout
from msxbench.assembler.directives.data import file_name, named, operands
from msxbench.assembler.directives.includes import AddedFolders
from msxbench.assembler.directives.macros import closer, repeat_line, unexpanded
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.passes.images import RAM
from msxbench.assembler.problems import Problem
from msxbench.assembler.source.multiline import join_lines, without_block_comments
from msxbench.assembler.syntax import arithmetic, instructions
from msxbench.assembler.syntax.arithmetic import number, ranked
from msxbench.assembler.syntax.expressions import Atom, Expression, Grammar, Parser, apply
from msxbench.assembler.syntax.instructions import Instruction, Operand
from msxbench.assembler.syntax.statements import Action, Directive, Statement
from msxbench.assembler.syntax.symbols import Symbols
from msxbench.isa.table import CONDITIONS

_MOST_FOLDERS = 1000  # of `incdir`, which a loop could add without end
_NAME = r"(?:@|\.@+|@\.)?[A-Za-z_.](?:[\w?]|\.(?!\.))*"
_STEPPED = re.compile(r"([(\[]\s*)(\+\+|--)?(bc|de|hl|ix|iy)(\+\+|--)?(?!\w)", re.IGNORECASE)
# These are seen before labels are, so they work in column 0 too.
_ANYWHERE = re.compile(
    r"(?:else)?if\w*|else|endif|x?i?define|undef|assign|include|i?macro|endm(?:acro)?|(?:end)?(?:repeat|while|struct)"
)


class _State:
    def __init__(self) -> None:
        self.map = 0
        self.outer_maps: list[int] = []
        self.rounds: list[int] = []  # of each `[n]` that is running
        self.characters = list(range(256))


def _round(_: Parser, token: str) -> Expression:
    def value(asm: Assembly) -> int:
        rounds = asm.state(_State).rounds
        if len(token) > len(rounds):
            raise Problem(f"'{token}' stands in no repeated statement", token)
        return rounds[-len(token)]

    return value


def _page_used(parser: Parser, _: str) -> Expression:
    page = parser.expression()
    return lambda asm: pages.used(asm, asm.state(Placement).outputs[-1], asm.now(page))


def _clamped(shift: arithmetic.Operation) -> arithmetic.Operation:
    """Shifting by 32 or more leaves no bit of the value."""
    return lambda value, count: shift(shift(value, 31), 1) if count > 31 else shift(value, count)


def _grammar() -> Grammar:
    table = arithmetic.operations()
    for sign in "<<", ">>", ">>>":
        table[sign] = _clamped(table[sign])
    atoms: dict[str, Atom] = {
        _NAME: arithmetic.symbol,
        fakes.NUMBERED: lambda _, token: labels.temporary(token),
        r"\d\w*": arithmetic.affixed({"0x": 16}, arithmetic.INTEL_SUFFIXES),
        r"[$#]\w+": number(16, prefix=1),
        r"&[hH]\w+": number(16, prefix=2),
        r"&[bB]\w+": number(2, prefix=2),
        r"%\d\w*": number(2, prefix=1),
        r"\$": arithmetic.here,
        "#": lambda *_: lambda asm: asm.state(Placement).parts[-1].page,
        "%+": _round,
        "::": _page_used,
        rf":\s*{_NAME}": lambda _, token: labels.fact("page", token[1:].strip()),
        Dialect.string: arithmetic.characters,
    }
    binary = ranked(table, *LEVELS, "**", start=2) | {":": (1, lambda high, low: high * 256 + low)}
    unary = ranked(table, "! not:! ~ +:pos -:neg low high", start=common.TIGHTEST)
    return Grammar(atoms, unary, binary)


def _module(asm: Assembly, statement: Statement) -> None:
    asm.symbols.prefixes = (statement.rest and f"{statement.rest}.", *asm.symbols.prefixes[:100])


def _end_module(asm: Assembly, statement: Statement) -> None:
    prefixes = asm.symbols.prefixes
    name = f"{statement.rest}." if statement.rest else next(iter(prefixes), None)
    if name not in prefixes:
        return control.stray(asm, statement)
    asm.symbols.prefixes = prefixes[prefixes.index(name) + 1 :]


def _map(asm: Assembly, statement: Statement) -> None:
    state = asm.state(_State)
    state.outer_maps.append(state.map)
    state.map = asm.now(statement.rest)


def _end_map(asm: Assembly, statement: Statement) -> None:
    state = asm.state(_State)
    if not state.outer_maps:
        return control.stray(asm, statement)
    state.map = state.outer_maps.pop()


def _map_align(asm: Assembly, statement: Statement) -> None:
    state = asm.state(_State)
    state.map += -state.map % max(asm.now(statement.rest or "4"), 1)


def _field(asm: Assembly, statement: Statement) -> None:
    """`label # size`. In RAM it is a variable like any other; elsewhere just a number."""
    state, size = asm.state(_State), asm.now(statement.rest or "0")
    label = control.label_of(statement)
    if 0x8000 <= state.map <= state.map + size <= 0x10000:
        cursor = asm.emitter.cursor
        is_in_ram = RAM.address <= state.map <= state.map + size <= RAM.address + RAM.size
        asm.emitter.change(address=state.map, image=None, region=RAM if is_in_ram else None)
        asm.label(label)
        asm.emitter.emit(b"\0", size)
        asm.emitter.move(cursor)
    else:
        asm.define(asm.dialect.qualify(asm.symbols, label), state.map)
    state.map += size


def _repeated(asm: Assembly, statement: Statement) -> None:
    """`[3] nop`."""
    text, _, rest = statement.rest.partition("]")
    count, rounds = asm.now(text), asm.state(_State).rounds
    if "%" not in rest or count < 0:
        return repeat_line(asm, count, rest, text)
    for index in range(count):
        rounds.append(index)
        asm.run_text(" " + rest)
        rounds.pop()


def _strings(asm: Assembly, statement: Statement) -> None:
    """Those that start with a translate their bytes; those that end in z or c end each string."""
    word, table = statement.word.lower().lstrip("@."), asm.state(_State).characters
    parser = Parser(asm.dialect, statement.rest)
    if word == "abytez":
        offset = asm.now(parser.expression())
        table = [code + offset & 0xFF for code in range(256)]
    for text in asm.dialect.split(parser.rest) or [""]:
        string = asm.dialect.text_of(text)
        string = bytes([asm.now(text) & 0xFF]) if string is None else string
        string = string.translate(bytes(table)) if word[0] == "a" else string
        if word in ("dc", "ascc"):
            string = common.with_end_mark(string)
        asm.emitter.emit(string + b"\0" if word[-1] == "z" else string)


def _ascmap(asm: Assembly, statement: Statement) -> None:
    table, word = asm.state(_State).characters, statement.word.lower()
    if "." in word:
        table[:] = range(256) if word.endswith("reset") else bytes(256)
        return
    span, target, step = operands(asm, statement, 2, 3)
    first, _, last = span.partition("..")
    asm.spend(64)
    for index, code in enumerate(range(asm.now(first) & 0xFF, (asm.now(last or first) & 0xFF) + 1)):
        if target.startswith("=>"):
            table[code] = asm.now(target[2:]) + index * asm.now(step or "1") & 0xFF
        else:
            table[code] = asm.now(re.sub(r"(?<!')\$(?!\w)", str(code), target)) & 0xFF


def _incdir(asm: Assembly, statement: Statement) -> None:
    added = asm.state(AddedFolders)
    added[:] = [file_name(statement.rest)[0].replace("\\", "/"), *added[:_MOST_FOLDERS]]


def _shortest_jump(asm: Assembly, statement: Statement) -> None:
    """`jp.`, `jr.` and `djnz.` are relative where that reaches."""
    *condition, target = asm.dialect.split(statement.rest) or [""]
    is_djnz = statement.word.lower() == "djnz."
    value, origin = asm.value(*fakes.for_jump("jp", [target])), asm.emitter.address + 2
    has_short_form = not condition or condition[0].lower().lstrip("!") in CONDITIONS[:4]
    is_near = apply(lambda address: -128 <= address - origin <= 127, lambda _: value)
    if has_short_form and asm.now(is_near):
        asm.run_text(f" @{'djnz' if is_djnz else 'jr'} {statement.rest}")
    else:
        asm.run_text(*([" dec b", f" @jp nz,{target}"] if is_djnz else [f" @jp {statement.rest}"]))


class Sjasm(Dialect):
    name = "sjasm"
    grammar = _grammar()
    head = r"(?:([\w.@!][\w.@?]*)(?::(?!=))?)?\s*([@.]?[A-Za-z_][\w.]*|:?=|##?|\[)?"
    comment = ";|//"
    separator = r"\\"
    awkward = "\"'/\\"
    escapes = ESCAPES
    include_order = ("reading", "added", "named")
    lenient = frozenset({"mnemonic-label", "address-overflow"})
    indirection = ("()", "[]")
    registers_in_one_case = brackets_may_group = has_long_addresses = True
    mnemonics = unexpanded(dict(Dialect.mnemonics) | {"sli": "sll"})
    directives = (
        {name: family_data.DIRECTIVES[name] for name in ("abyte", "abytec")}
        | named("db defb defm dm byte", data.BYTES)
        | named("dw defw word", data.WORDS)
        | named("dt d24", data.TRIPLES)
        | named("dd defd dword", data.DOUBLE_WORDS)
        | named("ds defs block", data.SPACE)
        | named("dz dc asc ascz ascc abytez", _strings)
        | named("ascmap ascmap.reset ascmap.clear", _ascmap)
        | named("align", data.ALIGN)
        | named("incbin incbin.list incbin.nolist", data.INCBIN)
        | named("equ =", control.CONSTANT)
        | named(":=", control.VARIABLE)
        | named("# field", Directive(_field, kind="space", takes_label=True))
        | named("## mapalign", _map_align)
        | named("map", _map)
        | named("endmap", _end_map)
        | named("module", _module)
        | named("endmodule endmod", _end_module)
        | named("phase textarea", layout.PHASE)
        | named("dephase endt", layout.DEPHASE)
        | named("include", control.INCLUDE)
        | named("incdir", _incdir)
        | named("assert", control.ASSERT)
        | named("error", control.ERROR)
        | named("end", control.END)
        | named("z80 export", control.NOTHING)
        | named("struct", structs.define)
        | named("endstruct ends", closer("ends"))
        | named("[", _repeated)
        | named("jp. jr. djnz.", _shortest_jump)
        | named("update fpos", control.refused("it changes bytes that are already in a file"))
        | named("mulub muluw", common.OTHER_PROCESSOR)
        | macros.DIRECTIVES
        | pages.DIRECTIVES
    )
    substitute = staticmethod(macros.substitute)
    finish = staticmethod(pages.finish)
    link = staticmethod(pages.link)

    def prepare(self, text: str) -> str:
        if "/*" in text:
            text = without_block_comments(text, rf"{self.string}|;.*|//.*", "/*", "*/")
        if re.search(r"\\[ \t]*[;\n]", text):
            text = join_lines(
                text, rf"((?:{self.string}|(?!//)[^;\\]|\\(?!\s*(?:;|$)))*+)\\\s*(?:;.*)?"
            )
        return text

    def parse_line(self, line: str) -> Statement:
        if "\\" in line and re.match(r"(?i)\s*x?i?define\b", line):  # its text may be several lines
            return self.parse_statement(re.sub(rf"({self.string})|(?:;|//).*", r"\1", line))
        return super().parse_line(line)

    def statement(self, text: str, label: str, word: str, rest: str) -> Statement:
        is_directive = label.lower() in self.directives and _ANYWHERE.fullmatch(label.lower())
        if is_directive and not text.startswith(label + ":"):
            return self.parse_statement(" " + text)
        if "><" in text and "><" in re.sub(self.string, "", text):
            return Statement(
                text, "", "", "", lambda asm, _: asm.run_text(self.substitute(asm, text))
            )
        return super().statement(text, label, word, rest)

    def directive(self, statement: Statement) -> Directive | None:
        return self.directives.get(statement.word.lower().lstrip("@."))

    def unknown(self, asm: Assembly, statement: Statement) -> None:
        if not structs.instance(asm, statement):
            super().unknown(asm, statement)

    def instruction(self, mnemonic: str, rest: str) -> bytes | Action:
        match = _STEPPED.search(rest) if "++" in rest or "--" in rest else None
        if match and (match[2] or match[4]):
            step = f" {'inc' if '++' in match[0] else 'dec'} {match[3]}"
            plain = f" @{mnemonic} " + _STEPPED.sub(r"\1\3", rest)
            return lambda asm, _: asm.run_text(*((step, plain) if match[2] else (plain, step)))
        texts = fakes.for_jump(mnemonic, self.split(rest))
        return instructions.encode(self, mnemonic, [self.operands[text] for text in texts])

    def rewrite(self, mnemonic: str, operands: Sequence[Operand]) -> Sequence[Instruction] | None:
        if mnemonic in ("push", "pop") and len(operands) > 1:  # so that the same list undoes a push
            return [(mnemonic, [o]) for o in (operands if mnemonic == "push" else operands[::-1])]
        if mnemonic == "ex" and [operand.shape for operand in operands] in (["af"], ["af'", "af"]):
            return fakes.lines("ex af af'")
        fake = fakes.fake(mnemonic, operands)
        if fake and mnemonic == fake[0][0] == "ld" and operands[0].shape in ("ix", "iy"):
            return fake[::-1]  # the low half first, unlike in sjasmplus
        return fake or instructions.usual_spellings(mnemonic, operands)

    def qualify(self, symbols: Symbols, label: str) -> str:
        if label[0].isdigit():
            return labels.qualify(symbols, label)
        bare = label.removeprefix("!") or "_"
        if bare[0] != "." and not bare.startswith("@.") and label[0] != "!":
            symbols.parent = bare.lstrip("@")
        return self.candidates(symbols, bare)[0]

    def candidates(self, symbols: Symbols, name: str) -> Sequence[str]:
        module, scopes = symbols.prefixes[0] if symbols.prefixes else "", symbols.expansions
        if name[0] == "@" and scopes:  # in a macro, one @ only steps out of it
            name, scopes = name[1:] or "_", ()
        if name[0] == "@":
            return (name[1:],)
        if name[0] != ".":
            return (module + name, name) if module else (name,)
        local = name[1:].lstrip("@")
        scopes = scopes[len(name) - 1 - len(local) :]
        return [*(scope + local for scope in scopes), f"{module}{symbols.parent or '_'}.{local}"]

    def start(self, asm: Assembly) -> None:
        asm.defines.update({name: text or "1" for name, text in asm.settings.defines.items()})
        pages.begin_output(asm, asm.emitter.images[""])
