"""What every dialect's source comes to: statements, in bodies, run through frames."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msxbench.assembler.problems import Problem
from msxbench.errors import Expansion, Span

# An action is given the pass, and a compiler the dialect. Each says for itself what it needs of it.
Action = Callable[[Any, "Statement"], None]
Compiler = Callable[[Any, "Statement"], bytes | Action]
Kind = Literal["code", "data", "padding", "space"]


class Directive(NamedTuple):
    """Either `run`, called each time, or `compile`, called once for bytes or an action.

    `role` is the directive's part in a block, such as "if" or "endm". If `takes_label`, the label
    before it is the directive's to define. "space" is the kind that only reserves addresses.
    """

    run: Action | None = None
    compile: Compiler | None = None
    kind: Kind = "data"
    role: str = ""
    takes_label: bool = False


class Statement:
    """One statement as written. It is shared by all lines with the same text, in every build,
    so it holds nothing that depends on where it stands.
    """

    __slots__ = ("action", "code", "kind", "label", "more", "place", "rest", "role", "text", "word")

    def __init__(self, text: str, label: str, word: str, rest: str, action: Action) -> None:
        self.text = text  # without its comment
        self.label = label
        self.place = label  # the label, unless the action defines it
        self.word = word
        self.rest = rest
        self.action = action
        self.code: bytes | None = None  # the bytes, once they are known never to vary
        self.kind: Kind = "code"
        self.role = ""
        self.more: Sequence[Statement] = ()  # what follows it on the same line


class Body(NamedTuple):
    """A source file: its lines as written, its statements, and each statement's line number."""

    path: Path
    lines: Sequence[str]
    statements: Sequence[Statement]
    numbers: Sequence[int]


class Block(NamedTuple):
    """A run of statements, with the macro arguments that were in force around them."""

    body: Body
    start: int
    end: int
    arguments: Mapping[str, str]


class Frame:
    """A file being read, or a macro or repeat being expanded."""

    __slots__ = ("arguments", "body", "end", "index", "start", "used_at", "what")

    def __init__(self, block: Block, what: str = "", used_at: "Where | None" = None) -> None:
        self.body, self.start, self.end, self.arguments = block
        self.index = self.start  # of the next statement
        self.what = what  # such as "macro 'lookup'"; empty if the lines stand where they are used
        self.used_at = used_at

    def find(
        self, opens: Collection[str], closes: Collection[str], stops: Collection[str] = ()
    ) -> int | None:
        """The index of the next statement of a role in `closes` or `stops`, past nested blocks."""
        statements, depth = self.body.statements, 0
        for index in range(self.index, self.end):
            role = statements[index].role
            if not role:
                continue
            if not depth and (role in closes or role in stops):
                return index
            if role in opens:
                depth += 1
            if role in closes:
                depth -= 1
        return None

    def take_block(self, opens: Collection[str], closes: Sequence[str], word: str) -> Block:
        """Step over the block that `word` has just opened, and return what is in it."""
        start, end = self.index, self.find(opens, closes)
        if end is None:
            self.index = self.end
            labels = {each.label.lower() for each in self.body.statements[start : self.end]}
            hint = "; the one in column 0 is a label, so indent it" if closes[0] in labels else ""
            raise Problem(f"this '{word}' has no '{closes[0]}'{hint}", word)
        self.index = end + 1
        return Block(self.body, start, end, self.arguments)


# One statement as it was run: how many bytes had been emitted before it, its frame, its index in
# the frame's body, and the statement after any substitution. A plain tuple, as one is made a line.
Where = tuple[int, Frame, int, Statement]


def position_of(where: Where) -> int:
    return where[0]


def frame_of(where: Where) -> Frame:
    return where[1]


def statement_of(where: Where) -> Statement:
    return where[3]


def line_number(where: Where) -> int:
    """0 for what stands in no line, such as a define on the command line."""
    _, frame, index, _ = where
    return frame.body.numbers[index] if index >= 0 else 0


def span_of(where: Where, *tokens: str) -> Span:
    """The line of a statement, narrowed to the first of `tokens` that can be found in it."""
    _, frame, index, statement = where
    path, lines, _, numbers = frame.body
    if index < 0 or not numbers[index]:
        return Span(str(path), 0)
    text = lines[numbers[index] - 1]
    for token in tokens:
        if token and token in text:
            # Operands come first, since a token that is also the label is more likely meant there.
            is_operand = token not in (statement.label, statement.word)
            start = max(text.find(statement.rest), 0) if is_operand else 0
            match = re.compile(rf"(?<!\w){re.escape(token[:200])}(?!\w)").search(text, start)
            column = match.start() if match else text.find(token)
            return Span(
                str(path), numbers[index], text, column + 1, len(token), expansion_of(frame)
            )
    return Span(str(path), numbers[index], text, 0, 0, expansion_of(frame))


def expansion_of(frame: Frame) -> Expansion | None:
    while frame.used_at and not frame.what:
        frame = frame_of(frame.used_at)
    return Expansion(frame.what, span_of(frame.used_at)) if frame.used_at else None
