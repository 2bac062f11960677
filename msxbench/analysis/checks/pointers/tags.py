"""What is known of a pointer, and of one use of it."""

from enum import IntEnum
from typing import NamedTuple

from msxbench.analysis.checks.memory.rations import Site
from msxbench.analysis.checks.pointers.origins import Target


class Way(IntEnum):
    """How a pointer has come from its label to where it is."""

    FIXED = 0  # by steps that the source spells out
    LOOP = 1
    INDEX = 2


class Tag(NamedTuple):
    """`trail` has the instructions that have moved it: one that comes twice is in a loop."""

    target: Target
    made_at: Site
    way: Way = Way.FIXED
    trail: tuple[int, ...] = ()
    stride: int = 1
    fetched_at: Site | None = None  # where the chase began, if it has lain in a variable

    def moved(self, way: Way, trail: tuple[int, ...], stride: int) -> "Tag":
        """Several times as quick as `_replace`."""
        return Tag(self.target, self.made_at, way, trail, stride, self.fetched_at)


class Access(NamedTuple):
    """`address` is the farthest byte, if it is a block. `kind` is "read", "write" or "jump"."""

    tag: Tag
    pc: int
    address: int
    kind: str
    length: int = 0  # of a block that is moved by one instruction or BIOS call
    pointer: int = 0  # without the displacement of IX or IY
