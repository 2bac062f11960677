"""asMSX's expressions: its own precedence, fixed point, and random numbers."""

import math
import struct

from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax import arithmetic
from msxbench.assembler.syntax.arithmetic import Operation, integer, number, ranked
from msxbench.assembler.syntax.expressions import Atom, Expression, Grammar, Parser

NAME = r"[A-Za-z_]\w*"
LOCAL = r"(?:@@|\.)\w+"
CHARACTER = r"'.'"
_FIRST_SEED = 1
MAPPER_WORDS = ("konami", "konamiscc", "ascii8", "ascii16")


class TwoPasses:
    """asMSX makes two passes, and a constant keeps the value that it had in the first."""

    def __init__(self) -> None:
        self.is_first = False  # while such a value is worked out
        self.unknown: list[str] = []  # the names that it has used above their definition
        self.seeds: list[int] = []  # of `random` in each pass; the second goes on from the first


def _draw(seed: int, limit: int) -> tuple[int, int]:
    """The next seed, and a number below `limit`. The generator is the C standard's sample."""
    while True:
        seed = (seed * 1103515245 + 12345) & 0xFFFFFFFF
        if seed >> 16 & 0xFF < limit:
            return seed, seed >> 16 & 0xFF


def _random(parser: Parser, token: str) -> Expression:
    argument = parser.operand()

    def draw(asm: Assembly) -> int:
        state, limit = asm.state(TwoPasses), asm.now(argument)
        if limit < 1:
            raise Problem("'random' needs a limit of at least 1", token)
        asm.spend(128 // limit)
        state.seeds = state.seeds or [_FIRST_SEED, asm.waiting.foresee("seed", _FIRST_SEED)]
        (state.seeds[0], first), (state.seeds[1], second) = (_draw(s, limit) for s in state.seeds)
        asm.waiting.facts["seed"] = state.seeds[0]
        return first if state.is_first else second

    return draw


def _here(asm: Assembly) -> int:
    """In a list of data it is the address of the item."""
    return asm.statement_address if asm.statement.kind == "code" else asm.emitter.address


def _single(value: float) -> float:
    rounded: float = struct.unpack("f", struct.pack("f", value))[0]
    return rounded


def _functions() -> dict[str, tuple[int, Operation]]:
    same = ("sin", "cos", "tan", "asin", "acos", "atan", "sqrt", "exp")
    of_one: dict[str, Operation] = {name: getattr(math, name) for name in same} | {
        "log": math.log10,
        "ln": math.log,
        "sqr": lambda value: value * value,
        "abs": lambda value: float(abs(int(value))),
        "int": int,
        "fix": lambda value: int(value * 256),
    }
    of_two: dict[str, Operation] = {
        "pow": math.pow,
        "fixmul": lambda left, right: int(_single(_single(left) * _single(right) / 256)),
        "fixdiv": lambda left, right: int(_single(_single(left) / _single(right)) * 256),
    }
    return {
        name: (count, arithmetic.within_domain(name, function))
        for count, functions in ((1, of_one), (2, of_two))
        for name, function in functions.items()
    }


def _number(_: Parser, token: str) -> int:
    lower = token.lower()
    if lower.startswith("0x"):
        return integer(lower[2:], 16, token)
    if base := {"h": 16, "o": 8, "b": 2}.get(lower[-1]):
        return integer(lower[:-1], base, token)
    return integer(lower, 8 if lower[0] == "0" else 10, token)


def grammar() -> Grammar:
    atoms: dict[str, Atom] = {
        r"\d*\.\d+": lambda _, token: float(token),
        r"\d\w*": _number,
        r"[$#][\da-fA-F]+": number(16, prefix=1),
        r"\$": lambda *_: _here,
        r"(?i:pi)\b": lambda *_: math.pi,
        r"(?i:random)(?=\s*\()": _random,
        rf"(?i:{'|'.join(MAPPER_WORDS)})\b": lambda _, token: MAPPER_WORDS.index(token.lower()),
        f"{NAME}|{LOCAL}": arithmetic.symbol,
        CHARACTER: arithmetic.characters,
    }
    table = arithmetic.operations(true=1)
    binary = ranked(table, "+ - | ^", "<< >>", "* / % &", "|| &&")
    binary |= ranked(table, "== != < <= > >=", start=7)
    return Grammar(atoms, ranked(table, "-:neg", "~ !", start=5), binary, functions=_functions())
