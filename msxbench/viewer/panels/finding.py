"""Searching the source, memory and VRAM."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import partial
from typing import Any

from msxbench.errors import UsageError
from msxbench.viewer.panels.view import Prompt, View


def _choose(view: View, matches: list[Any], cursor: Any, step: int) -> int:
    """Which of the sorted matches comes next, round the end. Step 0 takes one at the cursor too."""
    index = bisect_right(matches, cursor) if step == 1 else bisect_left(matches, cursor) + step
    index %= len(matches)
    view.remark = f"match {index + 1} of {len(matches)}; N for the next"
    return index


def _ask(view: View, question: str, find: Callable[[str, int], None]) -> None:
    def act(text: str) -> None:
        find(text, 0)
        view.find_again = partial(find, text)

    view.prompt = Prompt(question, act)


def in_source(view: View) -> None:
    def find(text: str, step: int) -> None:
        here = view.focus.span
        spans = list(view.sources.matches(text, here.path if here else None))
        if not spans:
            raise UsageError(f"'{text}' is not in the source")
        order = {path: number for number, path in enumerate(view.sources.files)}
        places = [(order.get(span.path, -1), span.line) for span in spans]
        cursor = (order.get(here.path, -1), here.line) if here else (-1, 0)
        view.jump_to(spans[_choose(view, places, cursor, step)])
        view.found_text = text

    _ask(view, "Find in the source", find)


def pattern_of(text: str) -> bytes:
    """A regular expression for bytes written as `3E ?? C9` or as `"text"`."""
    if quoted := re.fullmatch(r'"([ -~]+)"', text):
        return re.escape(quoted[1].encode())
    digits = "".join(text.split())
    if not re.fullmatch(r"([0-9A-Fa-f]{2}|\?\?)+", digits):
        raise UsageError('write bytes as in 3E ?? C9, or ASCII text as in "SCORE"')
    pairs = re.findall("..", digits)
    return b"".join(b"." if pair == "??" else re.escape(bytes.fromhex(pair)) for pair in pairs)


def in_memory(view: View, space: str = "memory") -> None:
    def find(text: str, step: int) -> None:
        memory = view.memory_of(space)
        # Looking ahead finds the matches that overlap too.
        pattern = re.compile(b"(?=%b)" % pattern_of(text), re.DOTALL)
        addresses = [match.start() for match in pattern.finditer(memory.read(0, len(memory)))]
        if not addresses:
            raise UsageError(f"{text} was not found")
        view.show_byte(space, addresses[_choose(view, addresses, view.memory_at[space], step)])

    name = "VRAM" if space == "vram" else "memory"
    _ask(view, f'Find in {name}: 3E ?? C9 or "text"', find)


def again(view: View, step: int) -> None:
    if not view.find_again:
        raise UsageError("Nothing has been searched for; / finds a text in the source")
    view.find_again(step)
