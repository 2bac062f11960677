"""Hit counts and log messages: what a breakpoint does once its condition is true."""

import operator
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable

from msxbench.debugger.expressions import ProgramNames
from msxbench.errors import MsxbenchError, UsageError
from msxbench.runtime.system import System

_TESTS: dict[str, Callable[[int, int], bool]] = {
    "": operator.eq, "=": operator.eq, "==": operator.eq,
    ">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le,
    "%": lambda hit, every: hit % every == 0,
}  # fmt: skip
_TEST = re.compile(r"\s*(==?|[<>]=?|%|)\s*([0-9]{1,9})\s*")
_FIELD = re.compile(r"\{((?:[^{}]|\{[^{}]*\})+)\}")  # it may hold a word of memory: {{score}}


def read_hit_test(text: str) -> Callable[[int], bool]:
    """A text such as "5", ">= 5" or "% 5" as a test of a hit's number, which counts from 1."""
    match = _TEST.fullmatch(text)
    if not match or (int(match[2]) == 0 and match[1] not in (">", ">=")):
        raise UsageError("a hit count is written as 5, >= 5, < 5 or % 5, and counts from 1")
    test, number = _TESTS[match[1]], int(match[2])
    return lambda hit: test(hit, number)


class HitCounter:
    """It keeps when each hit was, so that going back in time takes the later ones back."""

    def __init__(self) -> None:
        self._cycles = array("q")

    def add(self, cycle: int) -> None:
        del self._cycles[bisect_left(self._cycles, cycle) :]
        self._cycles.append(cycle)

    def until(self, cycle: int) -> int:
        return bisect_right(self._cycles, cycle)


class LogMessage:
    """A text with expressions in braces, such as "x is {[x]}"."""

    def __init__(self, text: str, names: ProgramNames) -> None:
        pieces = _FIELD.split(text)
        self._texts = pieces[::2]
        self._formulas = [names.read(names.contents(field.strip())) for field in pieces[1::2]]

    def __call__(self, system: System, value: int) -> str:
        message = self._texts[0]
        for formula, text in zip(self._formulas, self._texts[1:], strict=True):
            try:
                message += f"{formula(system, value)}{text}"
            except MsxbenchError as error:
                message += f"<{error}>{text}"
        return message
