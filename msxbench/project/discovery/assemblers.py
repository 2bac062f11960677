"""What an assembler's command line asks for."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from msxbench.project.discovery.shell import ARGUMENTS


class _Tool(NamedTuple):
    """All but `dialect` are patterns. An option that none fits may change the bytes."""

    name: str
    dialect: str | None  # None leaves it to the marks in the source
    harmless: str = "(?!)"
    include: str = "-I"
    define: str = "-D"
    output: str = "-o"
    ignored_with_value: str = "(?!)"
    output_follows: bool = True  # the word after the source is the output
    other_machine: str = "(?!)"


_TOOLS = (
    _Tool(
        r"sjasmplus.*",
        "sjasmplus",
        harmless=r"--(?:lst|lstlab|sym|exp|sld|msg|fullpath|nologo|color|cleanonerror)(?:=.*)?"
        r"|--outprefix=.*|-W.*",
        include="-[iI]|--inc",
        define="-D|--define",
        output="--raw",
        output_follows=False,
        other_machine="--zxnext.*|--i8080|--lr35902",
    ),
    _Tool(r"sjasm.*", "sjasm", harmless="-[slqvje]+", include="-[iI]"),
    _Tool(
        r"pasmo.*",
        "pasmo",
        harmless=r"-[dv18]|--(?:err|public|w8080|bin|hex)",
        define="-E|--equ",
        ignored_with_value="--name",
        other_machine=r"--(?:tap|tzx|cdt|amsdos|plus3dos|cmd|prl|86).*",
    ),
    _Tool(r"tniasm.*", "tniasm"),
    _Tool(r"gasm80", "gasm80", ignored_with_value="-l|-s", output_follows=False),
    _Tool(r"glass.*|nl\.grauw\.glass\..*", "glass", ignored_with_value="-L"),
    _Tool(r"asmsx.*", "asmsx", harmless="-s|-v+|-d", output_follows=False),
    _Tool(r"zma", "zma", include="(?i:-include|-i)", define="(?!)", output="(?!)"),
    _Tool(
        r"z88dk-z80asm",
        "z88dk",
        harmless=r"-[bvlmsgd]|-mz80|--(?:make-bin|list|map|verbose)|-no-synth|-debug",
        output="-o|--output",
        output_follows=False,
    ),
    _Tool(
        r"(?!sdas|.*(?:d|dis|2|to)asm)(?:.*asm.*|wla-z80|zmac|n80|m80|uz80as|pyz80|\$_)",
        None,
        harmless="-.*",
        output="-o|--output",
        output_follows=False,
    ),
)


@dataclass
class AssemblerCall:
    """Names are as the command line has them. `doubts` are words whose effect we cannot copy."""

    dialect: str | None
    sources: list[str] = field(default_factory=list)
    output: str | None = None
    options: list[str] = field(default_factory=list)
    include: list[str] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    format: str = "raw"
    doubts: list[str] = field(default_factory=list)


def tool_name(word: str) -> str:
    return re.sub(r"\.(?:exe|com|jar|sh|py|bat)$", "", re.split(r"[\\/]", word.lower())[-1])


def is_link(words: list[str]) -> bool:
    """Whether a command links sdas modules."""
    return tool_name(words[0]).startswith(("sdld", "sdcc")) and "-c" not in words


def call_of(words: list[str]) -> AssemblerCall | None:
    """None if the command is not an assembler's, or is for another machine."""
    name, arguments = tool_name(words[0]), words[1:]
    if name == "java":
        for option, distance in ("-jar", 1), ("-cp", 2), ("-classpath", 2):  # a path, then a class
            if option in words[:-distance]:
                return call_of(words[words.index(option) + distance :])
    if name == "z80asm" and {"-b", "--make-bin"} & set(arguments):
        name = "z88dk-z80asm"
    if name == "mdl":
        return _mdl(arguments)
    tool = next((tool for tool in _TOOLS if re.fullmatch(tool.name, name)), None)
    if not tool or any(re.fullmatch(tool.other_machine, word) for word in arguments):
        return None
    return _read(tool, arguments)


def _read(tool: _Tool, arguments: list[str]) -> AssemblerCall:
    call, names, rest = AssemblerCall(tool.dialect), [], iter(arguments)
    with_value = "|".join((tool.include, tool.define, tool.output, tool.ignored_with_value))
    for word in rest:
        if not word.startswith("-"):
            names.append(word)
        elif match := re.fullmatch(f"({with_value})=?(.*)", word):
            _take(call, tool, match[1], match[2] or next(rest, ""))
        elif tool.dialect == "z88dk" and (match := re.fullmatch("(-r|--origin)=?(.*)", word)):
            call.options.append(f"-r{match[2] or next(rest, '')}")
        elif word == "--msx" and tool.dialect == "pasmo":
            call.format = "bload"
        elif not re.fullmatch(tool.harmless, word):
            call.options.append(word)
    if any("." in name and name != ARGUMENTS for name in names):
        names = [name for name in names if name != ARGUMENTS]  # the user need not give any
        call.doubts += [name for name in names[:-1] if re.fullmatch(r"\$\S?", name)]
        names = [name for name in names if not re.fullmatch(r"\$\S?", name)] or names
    if tool.dialect == "asmsx" and "." not in (call.output or "")[-5:]:
        call.output = None  # it adds the suffix that suits the source
    if tool.output_follows:
        call.sources, call.output = names[:1], call.output or "".join(names[1:2]) or None
    elif tool.dialect == "z88dk":  # the dialect takes further modules as options
        call.sources, call.options = names[:1], [*call.options, *names[1:]]
    else:
        call.sources = names
    return call


def _take(call: AssemblerCall, tool: _Tool, option: str, value: str) -> None:
    if re.fullmatch(tool.output, option):
        call.output = value
    elif re.fullmatch(tool.include, option):
        call.include.append(value)
    elif re.fullmatch(tool.define, option):
        name, equals, text = value.partition("=")
        if re.search(r"\$[_*]", value):
            call.doubts.append(f"{option} {name}")
        elif tool.dialect == "pasmo" and not equals:
            call.defines[name] = "0FFFFh"  # pasmo's true
        else:
            call.defines[name] = text


def _mdl(arguments: list[str]) -> AssemblerCall | None:
    """MDL assembles the dialects of others, when it is not asked to optimise."""
    values = dict(pairwise(arguments))
    if "-bin" not in values:
        return None
    call = AssemblerCall(
        values.get("-dialect", "").removesuffix("045") or None, output=values["-bin"]
    )
    for before, word in pairwise(["", *arguments]):
        if before == "-I":
            call.include.append(word)
        elif before == "-equ":
            name, _, value = word.partition("=")
            call.defines[name] = value
        elif word in ("-po", "-so", "-ro", "-do"):
            call.doubts.append(word)
        elif not word.startswith("-") and not before.startswith("-"):
            call.sources.append(word)
    call.sources = call.sources[:1] or arguments[:1]
    return call
