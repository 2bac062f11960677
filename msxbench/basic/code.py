"""A loader as a row of small operations on a stack, so that it can stop after any of them."""

from typing import Any, NamedTuple

from msxbench.basic.listing import BasicLine


class Operation(NamedTuple):
    """It takes `taken` values from the stack, after the `fixed` ones from the source."""

    name: str
    fixed: tuple[Any, ...]
    taken: int
    line: BasicLine


class Code:
    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self.starts: dict[int, int] = {}  # the first operation of each line, by its number
        self.data: list[tuple[int, str]] = []  # each item of DATA, after the number of its line
        self._line: BasicLine

    def begin_line(self, line: BasicLine) -> None:
        self._line = line
        self.starts[line.number] = len(self.operations)

    def add(self, name: str, *fixed: Any, count: int = 0) -> int:
        """Returns the position of the new operation."""
        self.operations.append(Operation(name, fixed, count, self._line))
        return len(self.operations) - 1

    def land_here(self, jump: int) -> None:
        """Make an earlier jump go to the operation that is added next."""
        self.operations[jump] = self.operations[jump]._replace(fixed=(len(self.operations),))
