"""Which label an operand was made from, told from its value and the names on its source line."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from msxbench.errors import Span, is_c_source
from msxbench.isa import Instruction, decode
from msxbench.msx.memory import WORK_AREA
from msxbench.program import Extent, Label, Location, Placed, Program
from msxbench.runtime.places import Places

FARTHEST_BASE = 256  # bytes before a table that its operand may point, as in `table-32`
RAM_START = 0xC000  # on every MSX
FULL_NAME = re.compile(r"(?<![\w$#])[A-Za-z_][\w?@.]*")
_NAME = re.compile(r"[A-Za-z_][\w?@]*")
_LOCAL_OPERAND = re.compile(r"\w[\s,(]+\.[a-z_]")
_HIGH_BYTE = re.compile(r"\bhigh?\b|>|/\s*(256|\$100|0x100|0?100h|#100)|\bshr\b", re.IGNORECASE)
HALVES_APART = 12  # bytes of code
# `add a,n`, or `ld a,n` and an addition.
_LOW_HALF = re.compile(rb"(?:\xc6|\x3e(?=.[\x80-\x86\x21\xdd\xfd]))(.)", re.DOTALL)
_WORD_LOADS = b"\x01\x11\x21"
_BYTE_LOADS = b"\x06\x16\x26\x3e\xc6\xce"  # into B, D, H or A, and added to A
_JUMPS_AND_CALLS = b"\xc3\xcd" + bytes([*range(0xC2, 0x100, 8), *range(0xC4, 0x100, 8)])
_WITH_OPERAND = frozenset(_WORD_LOADS + _BYTE_LOADS + _JUMPS_AND_CALLS + b"\x2a\x3a\xdd\xed\xfd")


class Target(NamedTuple):
    """A label with the bytes that are its own."""

    name: str
    extent: Extent

    @property
    def start(self) -> int:
        return self.extent.address

    @property
    def end(self) -> int:
        return self.extent.address + self.extent.size


def names_in(span: Span | None) -> Iterator[str]:
    """The words of a line, and of the lines that use its macro, in lower case."""
    while span:
        text = span.text.partition(";")[0].lower()
        yield from _NAME.findall(text)
        if _LOCAL_OPERAND.search(text):
            return  # the macro's own label: an argument may lie at its address in another bank
        is_macro = span.expansion and span.expansion.what.startswith("macro")
        span = span.expansion.used_at if span.expansion and is_macro else None


def name_as_written(places: Places, address: int, user: Location) -> str:
    """What the line of an instruction calls an address: one of several labels, or an `equ`."""
    program, span = places.owner(user), places.span_at(user)
    if not program or not span:
        return ""
    words = FULL_NAME.findall(span.text.partition(";")[0])
    return next((word for word in words if program.symbols.get(word) == address), "")


def last_word(name: str) -> str:
    """Of a label's full name, the part that every use of it has."""
    words = _NAME.findall(name.lower())
    return words[-1] if words else ""


def equated_variables(program: Program) -> dict[str, Extent]:
    """An `equ` reaches to the next that the code uses. Nothing says where the highest ends."""
    constants = {
        name: value
        for name, value in program.symbols.items()
        if RAM_START <= value < WORK_AREA and name not in program.label_named
    }
    used = _used_as_addresses(program, constants) if constants else {}
    declared = [extent for extent in program.extents.values() if extent.address >= RAM_START]
    starts = sorted({*used.values(), *(extent.address for extent in declared)})
    ends = dict(pairwise(starts))
    return {
        name: Extent(address, -1, ends[address] - address, "variable")
        for name, address in used.items()
        if address in ends and not any(0 <= address - e.address < e.size for e in declared)
    }


def _used_as_addresses(program: Program, constants: dict[str, int]) -> dict[str, int]:
    used: dict[str, int] = {}
    for placed in program.placed:
        if placed.kind == "code" and placed.offset >= 0 and placed.size in (3, 4):
            names = FULL_NAME.findall(placed.span.text.partition(";")[0])
            if named := {name: constants[name] for name in names if name in constants}:
                form = decode(program.data[placed.offset : placed.offset + 4], placed.address).form
                if form.mnemonic == "ld" and form.operands[0] != "sp":
                    used |= named
    return used


class Origins:
    """`uses` are the instructions whose operand comes from a label; `fetches` are those that load
    a pair from memory, by the address of its high byte. `extents` has the `equated` variables too.
    """

    def __init__(self, program: Program) -> None:
        self.equated = equated_variables(program)
        self.extents, self._data = program.extents | self.equated, program.data
        self.by_word: dict[str, list[Label]] = defaultdict(list)
        self.by_address: dict[int, list[Label]] = defaultdict(list)
        equates = [Label(name, extent.address, -1, None) for name, extent in self.equated.items()]
        for label in (*program.labels, *equates):
            self.by_word[last_word(label.name)].append(label)
            self.by_address[label.address].append(label)
        self.uses: list[tuple[Placed, Instruction, Target]] = []
        self.fetches: dict[int, list[Placed]] = defaultdict(list)
        for placed in program.placed if self.extents else ():
            offset, _, size, kind, _ = placed
            is_long_code = kind == "code" and offset >= 0 and size > 1
            if is_long_code and not _WITH_OPERAND.isdisjoint(
                self._data[offset : offset + size - 1]
            ):
                self._read(placed)

    def _read(self, statement: Placed) -> None:
        """A statement can be several instructions: a line of C is."""
        at = 0
        while at < statement.size and statement.offset + at < len(self._data):
            offset, address = statement.offset + at, statement.address + at
            instruction = decode(self._data[offset : offset + 4], address)
            at += instruction.size
            if instruction.code[0] not in _WITH_OPERAND or not instruction.values:
                continue
            placed = Placed(offset, address, instruction.size, "code", statement.span)
            if target := self._target(instruction, placed):
                self.uses.append((placed, instruction, target))
            if instruction.form.operands[1:] == ("(nn)",) and instruction.form.operands[0] != "a":
                self.fetches[instruction.values[0] + 1].append(placed)

    def _target(self, instruction: Instruction, placed: Placed) -> Target | None:
        operands, value = instruction.form.operands, instruction.values[-1]
        if instruction.code[0] in _BYTE_LOADS and is_c_source(placed.span.path):
            return self._of_halves(value, placed)
        if instruction.code[0] in _BYTE_LOADS:
            if not _HIGH_BYTE.search(placed.span.text.partition(";")[0]):
                return None
            labels = [label for label in self._named(placed) if label.address >> 8 == value]
            return self._only(labels)
        if operands[-1] not in ("nn", "(nn)") or operands[0] == "sp":
            return None
        return self.of_word(value, placed)

    def routine_at(self, address: int) -> Target | None:
        """The routine that starts at an address, if only one does in all the banks."""
        labels = self.by_address.get(address, [])
        sized = [label for label in labels if label.name in self.extents]
        return self._only([label for label in sized if self.extents[label.name].kind == "routine"])

    def _of_halves(self, high: int, placed: Placed) -> Target | None:
        """A compiler adds an index to an address a byte at a time, the low one first."""
        before = self._data[max(0, placed.offset - HALVES_APART) : placed.offset]
        lows = {match[1][0] for match in _LOW_HALF.finditer(before)}
        labels = [label for low in lows for label in self.by_address.get(high << 8 | low, ())]
        target = self._only(labels)
        return target if target and target.extent.kind != "routine" else None

    def of_word(self, value: int, placed: Placed) -> Target | None:
        """The label that a word in a statement was made from, if there is no doubt."""
        if is_c_source(placed.span.path):
            return self._only(self.by_address.get(value, []))
        named = self._named(placed)
        if exact := [label for label in named if label.address == value]:
            return self._only(exact)
        if placed.kind != "code":
            return None
        near = [
            label
            for label in named
            if (extent := self.extents.get(label.name))
            and -FARTHEST_BASE <= value - label.address <= extent.size
        ]
        return self._only(near) if len(near) == 1 else None

    def _named(self, placed: Placed) -> list[Label]:
        words = dict.fromkeys(names_in(placed.span))
        return [label for word in words for label in self.by_word.get(word, ())]

    def _only(self, labels: list[Label]) -> Target | None:
        """Labels of one name in several banks leave doubt."""
        labels = [label for label in labels if label.name in self.extents]
        if len({self.extents[label.name][:2] for label in labels}) != 1:
            return None
        return self.target(max(labels, key=lambda label: self.extents[label.name].size).name)

    def target(self, name: str) -> Target:
        """A field, such as `enemies.x`, stands for the whole that it is a part of."""
        extent, parent = self.extents[name], name.rpartition(".")[0]
        whole = self.extents.get(parent)
        if whole and whole.kind == extent.kind and 0 <= extent.address - whole.address < whole.size:
            return self.target(parent)
        return Target(name, extent)


origins_of = lru_cache(maxsize=4)(Origins)  # tests check one program on many machines
