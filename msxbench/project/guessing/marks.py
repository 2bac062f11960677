"""The ways of writing that give an assembler away."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msxbench.assembler.dialects import DIALECTS, OURS
from msxbench.assembler.syntax.arithmetic import REAL_FUNCTIONS
from msxbench.assembler.syntax.instructions import MNEMONICS

# What a source without marks may be in. The others read memory or lay it out in ways of their own.
UNMARKED = (OURS, "sjasmplus", "sjasm", "sdas", "tniasm", "glass", "pasmo")

ONLY_SQUARE = ("asmsx", "zma")  # in which round brackets read no memory
_ANY = " ".join([*ONLY_SQUARE, *UNMARKED[1:]])

_LABEL = r"[\w.@?!$]+"
BEFORE_WORD = rf"(?:\s*{_LABEL}:+\s*|(?!(?:call|jp|jr|djnz|dw)\s){_LABEL}\s+|\s+)"
# What follows a label, as opposed to the operand of a directive.
_STATEMENTS = "|".join(
    [*sorted(MNEMONICS), "equ|macro|def[bwsl]|d[bwsz]|byte|word|block|inc(?:bin|lude|png)"]
)
_OPERAND = rf"\s+(?!\.?(?:{_STATEMENTS})\b)[^\s:=]"
_NAMES = rf"(?={_OPERAND})\s+{_LABEL}(?:\s*,\s*{_LABEL})*\s*(?:\(.*)?$"
_NOTHING = r"\s*$"
_NO_STRING = r"[^\"']*"
_TERM = r"\s*[\w$#%]+\s*"


class Mark(NamedTuple):
    """A line that matches `pattern` in lower case. It is looked for where one of `clues` stands.

    `dialect` has the names of all that write so, the likeliest first, with spaces between them.
    It counts only in a source that has the mark `needs`, and has not the mark `unless`.
    """

    dialect: str
    clues: list[str]
    pattern: str
    needs: "Mark | None" = None
    unless: "Mark | None" = None
    leads: bool = False  # if so, it counts only above the first instruction of its file
    is_common: bool = False  # if so, it is quicker to look for `needs` first


def _words(
    dialect: str, words: str, after: str = _OPERAND, *, indented: bool = True
) -> Iterator[Mark]:
    """Directives. In column 0 they are labels to most assemblers, and then no marks."""
    before = BEFORE_WORD + ("" if indented else "?")
    return (Mark(dialect, [w], rf"{before}({re.escape(w)}){after}") for w in words.split())


def _alone(dialect: str, words: str) -> Iterator[Mark]:
    return _words(dialect, words, _NOTHING)


def _own_directives() -> Iterator[Mark]:
    for name, registration in DIALECTS.items():
        yield from _words(name, registration.own_directives)
        yield from _alone(name, registration.own_lone_directives)


INSTRUCTION = rf"(?m)^{BEFORE_WORD}(?:ld|jp|jr|call|ret)\b"
# Brackets that can only mean memory or a port.
_ROUND = Mark("", ["("], rf"{_NO_STRING}(\(\s*(?:hl|de|bc|ix|iy)\b|\b(?:ld|out|in\s+a,)\s*\()")
_SQUARE = Mark("", ["["], rf"{BEFORE_WORD}(?:{_STATEMENTS})\s(?:{_NO_STRING},)?\s*(\[)")
_SDAS_OPERAND = Mark("", ["#", ".d"], rf"{_NO_STRING}[\s,](#|\.d[bws]\s)")
_DOUBLE_COLON = Mark("ZMA, M80 or sdas", ["::"], r"(\w+::)")
_ASSIGNMENT = Mark("zma sjasm", [":="], rf"{_LABEL}\s*(:=)")
_NAME_FIRST = Mark("", ["macro"], rf"{_LABEL}:?\s+(\.?macro)\b")
_ENDS, _ENDM = _alone("", "ends endm")
(_SECTION,) = _words("z88dk", "section", _NAMES, indented=False)
(_LOCAL,) = _words("pasmo", "local", _NAMES)
_ASMSX_ALONE = ".bios .rom .basic .megarom .msxdos .search"
_BASIC_HEX = Mark("pasmo sjasm tniasm", ["&h"], rf"{_NO_STRING}[\s,(](&h[\da-f]+)\b")
_IN_BRACKETS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_UNLIKE_ASMSX = [
    (["("], rf"{BEFORE_WORD}ld\s+(?:a|bc|de|hl|i[xy]|sp)\s*,\s*({_IN_BRACKETS})\s*$"),  # a number
    ([" 0", "\t0", ",0"], rf"{_NO_STRING}[\s,](0+[1-7][0-7]+)\b(?!\.)"),  # octal
    (  # another precedence
        ["<<", ">>", "&", "|", "^"],
        rf"{_NO_STRING}[\w)]\s*((?:<<|>>|[&|^]){_TERM}[-+]|[-+]{_TERM}(?:<<|>>|&))",
    ),
    (  # true is 1
        ["<", ">", "==", "!="],
        rf"{BEFORE_WORD}\.?(?:{_STATEMENTS})\s{_NO_STRING}[\w)]\s*([<>]=?|[=!]=)\s*[\w($]",
    ),
]

# The first that is found gives the candidates, and later ones may narrow them. Marks that several
# dialects share come after those that tell.
MARKS = [
    *_own_directives(),
    *_words("sdas", ".area .globl", _NAMES, indented=False),
    Mark("sdas", ["$:"], r"\s*(\d+\$:)"),
    *_alone("asmsx", f"{_ASMSX_ALONE} bios megarom msxdos zilog rom basic search"),
    *_words("asmsx", ".zilog .biosvars", _NOTHING, indented=False),
    *_words("asmsx", ".start .filename .select"),
    *_words("asmsx", "megarom", r"\s+(?:konami|ascii)", indented=False),
    *_words("asmsx", "subpage select", r"\s.*\sat\s", indented=False),
    *_words("asmsx", "printtext printhex printdec"),
    *_words(
        "asmsx",
        ".megarom .subpage .printtext .printhex .printdec .calldos .callbios",
        indented=False,
    ),
    *_words("compass", ".label", r"\s+\d+\s*$"),
    Mark("compass", ["@sym"], r"(\w+@sym)\b", unless=_LOCAL),
    *_words("zma", "scope", _NAMES),
    *_words("zma", "add_include_path binary_link chg_char_set mapping_char"),
    *_alone("zma", "endscope endl"),
    *_words("zma", "defs", r'\s+"[^"]{2}'),
    *_words("sjasmplus", "device defdevice savebin savedev mmu sldopt"),
    *_words("sjasm", "defpage xdefine idefine"),
    *_words("sjasm", "code", r"\s+[@#]"),
    *(
        mark._replace(needs=_NAME_FIRST)
        for mark in _words("asmsx", "endmacro", _NOTHING, indented=False)
    ),
    *_alone("sjasm", "endmacro endrepeat endstruct endwhile endmap"),
    *_words("sjasm", "jp. jr. djnz. ifexists xexitmacro"),
    Mark("sjasm", ["]"], rf"{BEFORE_WORD}?(\[[^]]+\])\s*(?:{_STATEMENTS})\b"),
    *_words("tniasm", "fname", r"\s+[\"']", indented=False),
    *_words("tniasm", "ifexist", indented=False),
    Mark("glass", ["virtual"], rf"{BEFORE_WORD}(ds\s+virtual)\s"),
    Mark("glass", ["macro", "irp", "rept"], rf"{BEFORE_WORD}((?:macro|irp|rept\s[^,]*,)\s*\?\w+)"),
    Mark("glass", ["once"], r"\s+(include\s+once)\s"),
    Mark(
        "sdas sjasmplus sjasm",
        [".db", ".dw", ".byte", ".word"],
        rf"{BEFORE_WORD}?(\.(?:db|dw|byte|word)\s+#-?\d+)\b",
    ),
    Mark(
        "sdas",
        ["#0x", "#_", "#<", "#>", "#("],
        rf"{_NO_STRING}(?:,|\s(?:cp|and|x?or|sub)\s)\s*(#(?:0x|[_<>(])\w+)",
    ),
    *_words("z88dk", "defc defvars", indented=False),
    *_words("z88dk", "xdef xref xlib extern", _NAMES, indented=False),
    *_words("z88dk", "defgroup", r"\s*(?:\{|$)"),
    *_words("m80", "extrn .comment .request .printx .fatal maclib subttl irpc"),
    *_words("m80", "irp ifb ifnb ifidn ifdif", r"\s+(?:\w+\s*,\s*)?<"),
    *_alone("m80", "aseg cseg dseg .z80 .8080 if1 if2 .xlist .sall"),
    Mark("m80", ["aseg", "cseg", ".z80"], r"(aseg|cseg|\.z80)\s*$"),
    *_words("gasm80", "times", r"\s.*\sd[bw]\s"),
    *_words("tniasm", "rb rw forg"),
    *_words("tniasm", "cpu", r"\s+(?:z80|r800|msx)\b"),
    Mark("tniasm", ["org"], r"\s*(org\s[^,]+,\s*(?:\$|0x|(?=\d))[\da-f]{4,5}h?)\s*$"),
    Mark("tniasm", ["|"], rf"{_NO_STRING}(\|\s*(?:ld|push|pop|inc|dec|call|jp|jr|djnz))\s+[\w(\[]"),
    *_words("sjasm", "map"),
    _LOCAL,
    *_words("pasmo sjasm glass sdas", ".error .warning"),
    *_alone("pasmo", ".shift exitm"),
    Mark("glass pasmo", ["proc"], rf"{_LABEL}:?\s+(proc)\s*$"),
    *_alone("pasmo glass", "proc"),
    _SECTION._replace(dialect="glass", needs=_ENDS),
    _SECTION,
    *_words("pasmo glass", "irp"),
    Mark("compass", ["macro"], rf"{_LABEL}:\s+(macro\s+@\w+)", needs=_ENDM, unless=_SQUARE),
    Mark("sjasm", ["&b"], rf"{_NO_STRING}[\s,(](&b[01]{{5,}})\b"),
    Mark("sjasm", ["&b"], rf"{_NO_STRING}[\s,(](&b[01]+)\b", needs=_BASIC_HEX),
    _BASIC_HEX,
    Mark("sdas", ["x)", "y)"], rf"{_NO_STRING}[\s,](-?\d+\s*\(i[xy]\))"),
    *_words("asmsx", ".page", r"\s+[0-3]\s*$", indented=False),
    Mark("asmsx tniasm pasmo sjasm", ["@@"], r"\s*(@@\w+):", unless=_ROUND),
    *(
        mark._replace(leads=True)
        for mark in _words("asmsx", _ASMSX_ALONE, _NOTHING, indented=False)
    ),
    *_words("zma", "repeat", r"\s+[a-z]\s*,"),
    Mark("zma pasmo", ["macro"], rf"{_LABEL}\s+(macro\s+@\w+)", unless=_ROUND),
    _ASSIGNMENT._replace(dialect="zma", needs=_DOUBLE_COLON),
    _ASSIGNMENT._replace(dialect="sjasm", needs=_ROUND),
    _ASSIGNMENT,
    *_words("sjasmplus", "opt"),
    *_words("sjasmplus sjasm", "output"),
    *_alone(f"{OURS} sjasmplus", "exa exd"),  # which pasmo would take for labels
    _DOUBLE_COLON._replace(dialect="zma", needs=_SQUARE, unless=_ROUND),
    _DOUBLE_COLON._replace(dialect="sdas", needs=_SDAS_OPERAND),
    _DOUBLE_COLON,
    *_words("z88dk, M80 or pasmo", "public", _NAMES, indented=False),
    # Where only square brackets read memory, these may well mean what they mean in those two.
    *(
        Mark(_ANY, clues, pattern, needs=_SQUARE, unless=_ROUND, is_common=True)
        for clues, pattern in _UNLIKE_ASMSX
    ),
]

SQUARE_MEMORY = _SQUARE._replace(unless=_ROUND)

# A mark of our own dialect that is slow to look for, and so is left until it matters.
REAL_FUNCTION = Mark(
    OURS,
    [f"{name}(" for name in REAL_FUNCTIONS],
    rf"{_NO_STRING}(?<![\w.])({'|'.join(REAL_FUNCTIONS)})\(",
)

# Too weak to go by, unless none of the usual dialects can read the source.
LAST_RESORT = [
    *_words("z88dk", "binary", r"\s+\"", indented=False),
    *_words("z88dk", "defq defp lib global c_line", indented=False),
    *(
        Mark("asmsx", [word], rf"\s*({re.escape(word)}){after}", unless=_ROUND)
        for words, after in (
            ("rom basic msxdos bios .rom .basic .msxdos .bios", _NOTHING),
            ("start .start", _NAMES),
            ("filename .filename", r'\s+"'),
        )
        for word in words.split()
    ),
    *_words("m80", "title .radix .list entry", r"(?:\s+[^\s:=]|\s*$)"),
    *_words("an Intel 8080 assembler", "mvi lxi lhld shld"),
    *_words("WLA DX", ".memorymap .rombankmap .ramsection", r"\b", indented=False),
    *_words("WLA DX", ".bank", r"\s.*\sslot\s", indented=False),
    *_words("tniASM 1.0", "%include %macro %outfile %def8 %equ", r"\b", indented=False),
]

# What sjasmplus cannot read, and several of the others can.
FREE_LAYOUT = [
    *(
        Mark("", [word], rf"({word}){_OPERAND}")
        for word in ("org", "include", "incbin", "db", "dw", "defb", "defw", "if", "ifdef", "macro")
    ),
    Mark("", [":"], rf"\s+(?!(?:{_STATEMENTS})\b)([\w.]+:)"),
]
# What pasmo and tniASM work out in another order than assemblers that follow C.
OPEN_ORDER = Mark(
    "",
    ["<<", ">>", "^", "-"],
    rf"{_NO_STRING}((?:<<|>>){_TERM}[-+*/]|[-+]{_TERM}(?:<<|>>)|\^"
    rf"|(?:[,(]|\b(?:{_STATEMENTS})\s)\s*-{_TERM}[-+/&|>])",
)
