"""Telling a pointer that has left its table by mistake from one that walks over labels on purpose.

The rules come from reading what real games do: docs/pointers.md lists them.
"""

import re
from bisect import bisect_left, bisect_right
from difflib import SequenceMatcher
from typing import Literal

from msxbench.analysis.checks.pointers.origins import Target, last_word, names_in, origins_of
from msxbench.analysis.checks.pointers.tags import Access, Tag, Way
from msxbench.errors import counted
from msxbench.msx.memory import BANK_SIZE, word_at
from msxbench.program import Location, Placed, Program
from msxbench.runtime.places import Places

FARTHEST = 1024  # bytes from its table, beyond which a pointer is taken to be something else
SMALLEST_WALKED = 3  # a byte or a word is a single value, and the start of a block of variables
NEARBY = 12  # bytes of code around the making of a pointer, where its count is loaded
Verdict = Literal["error", "note", "meant"]
_NUMBER = re.compile(r"\d+")
_NO_THING = re.compile(r"dummy|unused|spare|reserved|padding|(?<![a-z])end(?![a-z])", re.IGNORECASE)
SHORTEST_STEM = 4  # letters that the names of related tables begin with
LIKENESS = 0.7  # or the share of their letters that they have in common
PAGE = 256  # bytes
SMALL_STEP = 4  # bytes past a table that still count as its next element


def is_outside(access: Access) -> bool:
    extent = access.tag.target.extent
    return not 0 <= access.address - extent.address < extent.size


def excess(access: Access) -> int:
    """How far outside it is: 1 for the byte after the end, or before the start."""
    target = access.tag.target
    return max(access.address - target.end + 1, target.start - access.address)


class Rules:
    def __init__(self, places: Places, program: Program) -> None:
        self._places, self._program, self._origins = places, program, origins_of(program)
        self._starts: dict[bool, list[tuple[int, str]]] = {True: [], False: []}
        for name, extent in self._origins.extents.items():
            if self._origins.target(name).name == name:
                is_variable = extent.offset < 0
                at = extent.address if is_variable else extent.offset
                self._starts[is_variable].append((at, name))
        for starts in self._starts.values():
            starts.sort()

    def location(self, target: Target, address: int) -> Location:
        """Of an address that is counted from a target, whatever is paged in by now."""
        if target.extent.offset < 0 or self._places.locate(address).chip == "ram":
            return self._places.locate(address)
        offset = max(0, target.extent.offset + address - target.start)
        return Location("cartridge", offset // BANK_SIZE, address)

    def _passed(self, access: Access) -> list[Target]:
        """What lies between the target and the access, nearest first, up to what it hit."""
        target = access.tag.target
        is_variable = target.extent.offset < 0
        starts, at = (
            self._starts[is_variable],
            target.start if is_variable else target.extent.offset,
        )
        there = at + access.address - target.start
        if there > at:
            found = starts[bisect_left(starts, (at + 1, "")) : bisect_left(starts, (there + 1, ""))]
        else:
            first = max(0, bisect_right(starts, (there + 1, "")) - 1)
            found = starts[first : bisect_left(starts, (at, ""))][::-1]
        return [Target(name, self._origins.extents[name]) for name in dict(found).values()]

    def is_candidate(self, access: Access) -> bool:
        """Whether leaving its target could be a mistake at all."""
        tag, extent = access.tag, access.tag.target.extent
        if tag.way == Way.FIXED or extent.kind == "routine" or access.kind == "jump":
            return False
        return extent.size >= (2 if tag.way == Way.INDEX else SMALLEST_WALKED)

    def judge(self, access: Access) -> Verdict:
        """For a loop, `access` is the farthest that it has made."""
        verdict, tag = self._judge(access), access.tag
        if tag.target.name not in self._origins.equated:
            return verdict
        # The next `equ` may name a part of this one, so only one element too far says anything.
        if verdict != "error" or excess(access) > max(tag.stride, 2):
            return "meant"
        return "note" if tag.way == Way.INDEX else "error"

    def _judge(self, access: Access) -> Verdict:
        tag, target, over = access.tag, access.tag.target, excess(access)
        passed = self._passed(access)
        if over > FARTHEST or self._is_one_block(access, passed):
            return "meant"
        placed = self._places.placed_at(self.location(target, access.address))
        leaves_data = target.extent.kind == "table" and (not placed or placed.kind != "data")
        if tag.way == Way.INDEX:
            return self._judge_index(access, passed, leaves_data)
        if self._is_counted_by_labels(access):
            return "meant"
        if leaves_data and len(passed) <= 1:
            return "error" if over <= max(tag.stride, target.extent.size) else "note"
        edge = target.start
        if passed:
            edge = passed[-1].end - 1 if access.address > target.start else passed[-1].start
        ends_with_one = abs(edge - access.address) < tag.stride
        is_one_more = over <= max(tag.stride, 2) and 2 * over <= target.extent.size
        if is_one_more:
            is_twin = bool(passed) and passed[0].extent.size == target.extent.size
            return "meant" if is_twin and ends_with_one else "error"
        if ends_with_one or len(passed) > 2 or over > 2 * target.extent.size:
            return "meant"
        if self.is_in_relative(access):  # as one buffer that is borrowed with the next
            return "note"
        if access.kind == "read" and access.length and access.length % PAGE == 0:
            return "note"  # a whole table of VRAM is filled, with whatever follows
        return "error" if access.kind == "write" or access.length else "note"

    def _judge_index(self, access: Access, passed: list[Target], leaves_data: bool) -> Verdict:
        target = access.tag.target
        if leaves_data:
            return "error"
        if passed and _are_related(target, passed[-1]):
            is_like = passed[0].extent.size == target.extent.size
            is_record = passed[0].start == access.pointer < access.address
            if is_like and is_record and target.extent.size > SMALL_STEP:  # the next of several
                return "meant"
            if excess(access) > SMALL_STEP:  # tables of sines and cosines overlap
                return "meant" if target.extent.kind == "table" else "note"
            if target.extent.kind == "table" and passed[0].extent.size >= 2 * target.extent.size:
                return "note"  # as the first quarter of the sines, before the cosines
        if target.extent.size == 2 and (len(passed) != 1 or target.extent.kind == "variable"):
            return "note" if excess(access) == 1 else "meant"
        is_near = len(passed) <= 1 or excess(access) <= target.extent.size
        return "error" if is_near or access.kind == "write" else "note"

    def holds_addresses(self, target: Target) -> bool:
        """Whether it is a table of jumps or of pointers, by its first entry."""
        placed = self._places.placed_at(self.location(target, target.start))
        if not placed or placed.kind != "data":
            return False
        first = word_at(self._program.data, placed.offset)
        return first in self._origins.by_address

    def is_in_relative(self, access: Access) -> bool:
        passed = self._passed(access)
        return bool(passed) and _are_related(access.tag.target, passed[-1])

    def _is_one_block(self, access: Access, passed: list[Target]) -> bool:
        """Whether the labels that it has passed only name the parts of one thing."""
        target = access.tag.target
        if not passed or not passed[-1].start <= access.address < passed[-1].end:
            return False
        if all(_NO_THING.search(name) for name in self._names_of(passed[-1])):
            return True
        if any(other.extent.kind != target.extent.kind for other in passed):
            return False
        if _NUMBER.sub("", passed[0].name).strip("_") == _NUMBER.sub("", target.name).strip("_"):
            return True  # enemy1, enemy2
        if passed[0].name[:-1] == target.name and passed[0].extent.size == target.extent.size:
            return True  # Channel, ChannelB
        is_whole_read = access.kind == "read" and access.address == passed[-1].end - 1
        if is_whole_read and access.length and passed[-1].name.startswith(f"{target.name}_"):
            return True  # stage_text, stage_text_number
        is_walk = target.extent.kind == "table" and access.tag.fetched_at and not access.length
        if is_walk and passed[0].name.startswith(f"{target.name}_"):
            return True  # tiles, tiles_stairs: a list that is read up to its end mark
        # `sprites` and `player_sprite` in one place: the first is for all that follow.
        names = [name for name in self._names_of(target) if not _NO_THING.search(name)]
        return len(names) > 1 and target.name == min(names, key=self._order)

    def _names_of(self, target: Target) -> list[str]:
        return [
            label.name
            for label in self._origins.by_address[target.start]
            if self._origins.extents.get(label.name) == target.extent
            and not label.name.startswith(f"{target.name}.")
        ]

    def _order(self, name: str) -> int:
        label = self._program.label_named.get(name)
        return label.span.line if label and label.span else 0

    def _is_counted_by_labels(self, access: Access) -> bool:
        """Whether a line near the making of the pointer names the place where it ends."""
        for placed in self._statements_near(access.tag):
            for word in names_in(placed.span):
                for label in self._origins.by_word.get(word, ()):
                    is_end = label.address == access.address + 1 and "-" in placed.span.text
                    if is_end and last_word(access.tag.target.name) != word:
                        return True
        return False

    def _statements_near(self, tag: Tag) -> set[Placed]:
        places = [_location(tag.made_at, distance) for distance in range(-NEARBY, NEARBY)]
        return {placed for where in places if (placed := self._program.placed_at(where))}

    def describe(self, access: Access) -> tuple[str, str]:
        """The message, and the mend."""
        tag, target = access.tag, access.tag.target
        where, offset = self.location(target, access.address), access.address - target.start
        placed, name = self._places.placed_at(where), self._places.name_at(where)
        passed = self._passed(access)
        if passed and passed[-1].name in self._origins.equated:
            distance = access.address - passed[-1].start
            there = passed[-1].name + (f"+{distance}" if distance else "")
        elif not placed or placed.kind == "padding" or not name:
            there = f"{access.address:04X}h, where nothing is declared"
        else:
            there = f"the code at {name}" if placed.kind == "code" else name
        walk = "a copy" if access.length else "a loop"
        what = "an index" if tag.way == Way.INDEX else walk
        side = "past the end" if offset > 0 else "before the start"
        effect = "overwrites" if access.kind == "write" else "reads"
        message = (
            f"{what} goes {side} of {target.name}, which has {counted(target.extent.size, 'byte')}:"
            f" at offset {offset} it {effect} {there}"
        )
        mend = "keep the index in range" if tag.way == Way.INDEX else "put the count right"
        return message, f"{mend}, or give {target.name} more bytes"

    def origin(self, tag: Tag) -> tuple[str, ...]:
        made = self._program.placed_at(_location(tag.made_at))
        return (f"the pointer is made from {tag.target.name} at {made.span}",) if made else ()


def _are_related(one: Target, other: Target) -> bool:
    """Such as `ball_x` and `ball_y`, or `sin_table` and `cos_table`."""
    ours, theirs = one.name.lower(), other.name.lower()
    is_alike = SequenceMatcher(None, ours, theirs).ratio() >= LIKENESS
    return is_alike or ours[:SHORTEST_STEM] == theirs[:SHORTEST_STEM]


def _location(site: tuple[str, int], distance: int = 0) -> Location:
    chip, offset = site[0], max(0, site[1] + distance)
    return Location(chip, offset // BANK_SIZE, offset if chip == "ram" else offset % BANK_SIZE)
