"""The plain Z80, with plain macros, that means the same in every dialect that reads it.

A source that stays within it needs no second reading. Leaving something out costs only time.
"""

import re
from collections import defaultdict
from functools import lru_cache

from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.syntax.statements import statement_of
from msxbench.assembler.syntax.symbols import HIDDEN

_FOLDED = bytes.maketrans(b"123456789\t", b"000000000 ")

# The patterns see folded lines.
_TEXT = r"[ !#-&(-\[\]-~]"  # printable, but no quote or backslash
_LITERAL = rf"(?<![\w)'.])(?:0+b?|0[0a-f]*h|(?:0x|\$)[0a-f]+|'{_TEXT}')(?![\w'])"
_TERM = r"\.?\w++(?!\.)"
# These operators have the usual order everywhere, and give the same low 16 bits. Signs do not.
_VALUE = rf"(?:{_TERM}(?:[-+*]{_TERM})*+|-\w++)"
_OPERAND = rf"(?:{_VALUE}|af'|\(i[xy][-+]\w+\)|\((?!i[xy][-+]){_VALUE}\))"
_COMMA = "(?:,|(?<= ))"  # before each operand but the first
_PAIR = r"(?:bc|de|hl|i[xy])\b"
_STATEMENTS = [
    rf"(?:ld(?! \(?{_PAIR}[^,]*,{_PAIR}| {_PAIR},\({_PAIR})|(?:add|adc|sbc)(?= (?:a|hl|i[xy]),)"
    rf"|jp|jr|call|in|out|ex|bit|set|res) (?:{_COMMA}{_OPERAND}){{2}}",
    rf"(?:jp|jr|call|ret|djnz|push|pop|inc|dec|sub|and|or|xor|cp|im|rst|org) {_OPERAND}",
    r"(?:rlc?|rrc?|sla|sra|srl) (?:[abcdehl]|\(hl\))",
    r"ret[in]?|nop|halt|[de]i|exx|neg|cpl|daa|[sc]cf|r[lr]c?a|r[lr]d|(?:ld|cp|in)[id]r?|ot[id]r",
    rf'd(?:ef)?b (?:{_COMMA}(?:{_VALUE}|"{_TEXT}+"))+',
    rf"d(?:ef)?w (?:{_COMMA}{_VALUE})+",
    r"d(?:ef)?s \w+(?:-\$)?(?:,\w+)?",
]
_LABEL = r"(?:\.?\w+:| )? ?(?<=[: ])"
_PLAIN_LINE = rf"\w+:? equ {_VALUE}|{_LABEL}(?:{'|'.join(_STATEMENTS)})?|"

# What follows means the same as long as each term fits a word: pasmo has no other numbers.
_WORD = r"(?:(?!nul\b)[a-z_]\w*+|0{1,4}|0[0a-f]{0,3}h|(?:0x|\$)[0a-f]{1,4})"
_ON_WORDS = rf"(?<=[ ,]){_WORD}(?: ?[/&] ?{_WORD}| ?(?:<<|>>) ?0)(?=,|$)"
_BLOCK_LINE = (
    rf" (?:if {_WORD}(?: ?(?:[=!<>]?=|[<>]) ?{_WORD})?|(?:rept|dup) {_WORD})"
    r"|(?: macro \w+|\w+:? macro)(?:[ ,][a-z_]\w*)*| (?:else|endif|endm|endr|edup)"
    rf'|{_LABEL}inc(?:lude|bin) "[\w./-]+"'
)
_CALL = rf'{_LABEL}(\w+)(?: (?:{_COMMA}(?:{_OPERAND}|"[\w ]+"))+)?'
# To glass these are directives, even where a macro has the name.
_NO_MACROS = ("error", "warning", "irp", "proc", "endp", "section")


def folded(text: str) -> str:
    """In lower case, with a space for each tab and 0 for each digit."""
    return text.encode("ascii", "backslashreplace").translate(_FOLDED).lower().decode()


@lru_cache(maxsize=64)
def outline(text: str) -> str:
    """The distinct lines, folded and without comments. That leaves few of them to look at."""
    return "\n".join(set(folded(re.sub(";.*", "", text)).split("\n")))


def is_common_ground(asm: Assembly) -> bool:
    """Whether the source has only plain lines, and any `org` is above all its labels and bytes."""
    segments, labels = asm.emitter.segments, asm.emitter.labels
    if len(segments) > 2 or segments[-1].start or asm.reports:
        return False
    if labels and labels[0][2] != len(segments) - 1:
        return False
    if not all(re.fullmatch(r"\d{0,4}", value) for value in asm.settings.defines.values()):
        return False
    texts = [asm.sources.text(path) for path, _ in asm.bodies]
    if any("\x1a" in text for text in texts):
        return False
    lines = _less_plain(_tidy("\n".join(map(outline, texts))))
    if not lines:
        return True
    if asm.waiting.guesses or not _are_blocks_or_calls(asm, lines):
        return False
    expanded = {statement.text for _, frame, _, statement in asm.trail if frame.arguments}
    return (
        all(value in range(0x10000) for value in asm.symbols.values.values())
        and _are_blocks_or_calls(asm, _less_plain(_tidy(outline("\n".join(expanded)))))
        and _has_plain_macros(asm)
        and _has_clear_includes(asm)
    )


def _tidy(text: str) -> list[str]:
    text = re.sub(" +", " ", text).replace(", ", ",").replace(" + ", "+").replace(" - ", "-")
    return [line.rstrip(" ") for line in text.split("\n")]


def _with_n_for_numbers(lines: list[str]) -> list[str]:
    """A number of another kind, or pasmo's `nul`, leaves a mark that no pattern takes."""
    return re.sub(r"\b(?:0|nul\b)", "?", re.sub(_LITERAL, "n", "\n".join(lines))).split("\n")


def _less_plain(lines: list[str]) -> list[str]:
    """Those that are more than an instruction, data or a constant."""
    is_plain = re.compile(_PLAIN_LINE).fullmatch
    shapes = _with_n_for_numbers(lines)
    return [line for line, shape in zip(lines, shapes, strict=False) if not is_plain(shape)]


def _are_blocks_or_calls(asm: Assembly, lines: list[str]) -> bool:
    others = [re.sub(_ON_WORDS, "n", line) for line in lines if not re.fullmatch(_BLOCK_LINE, line)]
    others = _less_plain(others)
    if not others:
        return True
    calls = [re.fullmatch(_CALL, shape) for shape in _with_n_for_numbers(others)]
    macros = set(map(folded, asm.macros))
    return all(call and call[1] in macros for call in calls)


def _has_plain_macros(asm: Assembly) -> bool:
    """Whether it makes no difference how arguments are put in, or where labels are local."""
    dialect = asm.dialect
    reserved = {*dialect.mnemonics, *dialect.directives, *_NO_MACROS}
    if not reserved.isdisjoint(map(str.lower, asm.macros)):
        return False
    # That check refuses an argument which would give other bytes as a value than as text.
    if "macro-argument" in asm.settings.severities:
        return False
    reserved.update(dialect.registers)
    frames = {frame for _, frame, _, _ in asm.trail if frame.arguments}
    texts: dict[tuple[str, ...], set[str]] = defaultdict(set)  # by the parameters in force
    for frame in frames:
        texts[tuple(frame.arguments)].update(frame.arguments.values())
        texts[tuple(frame.arguments)].update(
            statement.text for statement in frame.body.statements[frame.start : frame.end]
        )
    for parameters, seen in texts.items():
        for name in parameters:
            if name.lower() in reserved or name in asm.macros or name in asm.symbols.values:
                return False
            # Only our own family replaces a name inside another, or inside a number.
            word = re.escape(name)
            if re.search(rf"[\d_$.]{word}(?![^\W_])|(?<![A-Za-z]){word}_", "\n".join(seen)):
                return False
    return _has_clear_locals(asm, {text for frame in frames for text in frame.arguments.values()})


def _has_clear_locals(asm: Assembly, arguments: set[str]) -> bool:
    """In glass, a macro sees no labels of the one that uses it, but an argument does."""
    inner, outer = set(), []
    for name, _, _, where in asm.emitter.labels:
        if HIDDEN in name:
            inner.add(statement_of(where).label)
        else:
            outer.append(statement_of(where).label)
    if len(set(outer)) < len(outer):  # which glass cannot read
        return True
    return inner.isdisjoint([*outer, *re.findall(r"\.\w+", " ".join(arguments))])


def _has_clear_includes(asm: Assembly) -> bool:
    """Whether each name means just one file, in whatever order folders are searched."""
    folders = {*(path.parent for path, _ in asm.bodies), *asm.folders, *asm.settings.run_folders}
    for statement in {statement_of(where) for where in asm.trail}:
        if statement.word.lower() in ("include", "incbin"):
            name = statement.rest.strip('"')
            found = {path for folder in folders for path in asm.sources.finder.files(name, folder)}
            if len(found) != 1 or not found <= asm.sources.contents.keys():
                return False
    return True
