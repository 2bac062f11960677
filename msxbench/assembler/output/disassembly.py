"""From an image to source that assembles back to the same bytes.

Code is what the source map calls code, or else what can be reached from the entry and what reads
like a routine. A wrong guess costs only readability: data and code give the same bytes.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msxbench.assembler import limits
from msxbench.assembler.dialects import OURS, dialect_named
from msxbench.isa import Instruction, decode, walk
from msxbench.program import Placed, Program

_INDENT = " " * 8
_DATA = re.compile(rb"(.)\1{15,}|([ !#-\[\]-~]{6,60})", re.DOTALL)
_LONGEST_ROUTINE = 200  # instructions up to its first unconditional jump
# What a source may spend on banks that can be read. The rest of a very large ROM is plain
# hexadecimal, so that the whole stays within the assembler's limits and builds in seconds.
_MOST_LINES = 200_000
_MOST_CHARACTERS = limits.FILE_BYTES - (1 << 20)
_ROW = 64  # bytes in such a line, which takes about _ROW_WIDTH characters
_ROW_WIDTH = 2 * _ROW + 16
_UNLIKELY = {0x00, 0xFF, 0x40, 0x49, 0x52, 0x5B, 0x64, 0x6D, 0x7F}  # nop, rst 38h, ld b,b...


class Stretch(NamedTuple):
    """Bytes of the image that run at consecutive addresses. The first `header` of them are data."""

    offset: int
    size: int
    address: int
    entries: Sequence[int] = ()
    header: int = 0
    name: str = ""  # of the bank, if there are several


class _Reading:
    """What is code in one stretch, and the labels that it needs."""

    def __init__(self, program: Program, stretch: Stretch) -> None:
        self.stretch = stretch
        self.data = program.data[stretch.offset : stretch.offset + stretch.size]
        self.code: dict[int, Instruction] = {}  # by position in the stretch, as all here is
        self.taken = bytearray(b"\1" * stretch.header).ljust(len(self.data), b"\0")
        self.labels: dict[int, str] = {}

    def _decode(self, at: int) -> Instruction | None:
        """The instruction here, if its bytes are free and it would assemble to them."""
        if not 0 <= at < len(self.data) or self.taken[at]:
            return None
        instruction = decode(self.data[at : at + 4], self.stretch.address + at)
        is_free = not any(self.taken[at : at + instruction.size])
        is_relative = instruction.form.mnemonic in ("jr", "djnz")
        wraps = is_relative and abs(instruction.values[0] - instruction.address) > 0x100
        return instruction if is_free and instruction.form.canonical and not wraps else None

    def _take(self, at: int, instruction: Instruction) -> None:
        self.code[at] = instruction
        self.taken[at : at + instruction.size] = b"\1" * instruction.size

    def take_range(self, at: int, end: int) -> None:
        while at < end and (instruction := self._decode(at)):
            self._take(at, instruction)
            at += instruction.size

    def follow(self, start: int) -> None:
        address = self.stretch.address
        for instruction in walk(lambda at: self._decode(at - address), address + start):
            self._take(instruction.address - address, instruction)

    def _is_routine(self, at: int) -> bool:
        for count in range(_LONGEST_ROUTINE):
            instruction = self._decode(at)
            if not instruction or instruction.code[0] in _UNLIKELY:
                return False
            if not instruction.form.falls_through:
                return count >= 2
            at += instruction.size
        return False

    def guess_routines(self) -> None:
        """Routines reached only through a table or a hook lie right after others."""
        at = self.taken.find(0)
        while at >= 0:
            if self._is_routine(at):
                self.follow(at)
            elif (at := self.taken.find(1, at)) < 0:
                return
            at = self.taken.find(0, at)

    def can_label(self, at: int) -> bool:
        is_inside_code = self.taken[at : at + 1] == b"\1" and at >= self.stretch.header
        return 0 <= at < len(self.data) and (at in self.code or not is_inside_code)

    def name_targets(self, is_taken: set[str]) -> None:
        address = self.stretch.address
        used = [*self.stretch.entries, *(word for i in self.code.values() for word in _words(i))]
        for at in (word - address for word in used):
            name = f"{self.stretch.name}{'code' if at in self.code else 'data'}_{address + at:04X}"
            if self.can_label(at) and at not in self.labels and name not in is_taken:
                self.labels[at] = name


def _words(instruction: Instruction) -> Iterator[int]:
    for (operand, _), value in zip(instruction.form.values, instruction.values, strict=True):
        if operand in ("nn", "(nn)", "e"):
            yield value


def _data_lines(data: bytes) -> Iterator[str]:
    at = 0
    for match in (*_DATA.finditer(data), None):
        plain = data[at : match.start() if match else len(data)]
        for row in range(0, len(plain), 16):
            yield "db $" + plain[row : row + 16].hex(",").upper().replace(",", ",$")
        if match:
            at = match.end()
            run, text = match[0], match[2]
            yield f'db "{text.decode()}"' if text else f"ds {len(run)},${run[0]:02X}"


def _usable_name(name: str) -> bool:
    dialect, lower = dialect_named(OURS), name.lower()
    reserved = dialect.registers, dialect.grammar.unary, dialect.grammar.binary, ("exist", "sizeof")
    is_name = re.fullmatch(r"[A-Za-z]\w*(\.\w+)*|_[^\W_]\w*", name, re.ASCII)
    return bool(is_name) and not any(lower in words for words in reserved)


def reachable_code(program: Program, stretch: Stretch) -> list[Instruction]:
    """The instructions that the entries lead to, with no guesses."""
    reading = _Reading(program, stretch)
    for entry in stretch.entries:
        reading.follow(entry - stretch.address)
    return list(reading.code.values())


def _read(program: Program, stretch: Stretch, placed_here: Sequence[Placed]) -> _Reading:
    reading = _Reading(program, stretch)
    for placed in placed_here:
        at = placed.offset - stretch.offset
        if placed.kind == "code" and placed.address == stretch.address + at:
            reading.take_range(at, at + placed.size)
    if not program.placed:
        for entry in stretch.entries:
            reading.follow(entry - stretch.address)
        reading.guess_routines()
    return reading


def _readings(program: Program, stretches: Sequence[Stretch]) -> list[_Reading]:
    """Of the stretches from the first, as many as could fit in a source."""
    offsets = [stretch.offset for stretch in stretches]
    placed_in: list[list[Placed]] = [[] for _ in stretches]
    for placed in program.placed:
        placed_in[max(bisect_right(offsets, placed.offset) - 1, 0)].append(placed)
    readings, instructions = [], 0
    for stretch, placed_here in zip(stretches, placed_in, strict=True):
        if instructions > _MOST_LINES:
            break
        readings.append(_read(program, stretch, placed_here))
        instructions += len(readings[-1].code)
    return readings


def _place_labels(program: Program, readings: list[_Reading]) -> tuple[set[str], dict[int, str]]:
    """Give the program's labels to the readings. Returns all names, and those left over."""
    offsets = [reading.stretch.offset for reading in readings]
    unbanked = [reading for reading in readings if not reading.stretch.name]
    names, outside = set[str](), dict[int, str]()
    for name, address, offset, _ in program.labels:
        if name in names or not _usable_name(name):
            continue
        names.add(name)
        for reading in unbanked if offset < 0 else [readings[bisect_right(offsets, offset) - 1]]:
            at = address - reading.stretch.address
            if (offset < 0 or offset == reading.stretch.offset + at) and reading.can_label(at):
                reading.labels.setdefault(at, name)
                break
        else:
            outside.setdefault(address, name)
    return names, outside


def disassemble(program: Program, stretches: Sequence[Stretch]) -> Iterator[str]:
    """Lines of source in our own dialect."""
    readings = _readings(program, stretches)
    names, outside = _place_labels(program, readings)
    heading = [f"; {program.name!a}, {len(program.data):,} bytes".replace("'", "")]
    heading += [f"{name}: equ ${address:04X}" for address, name in outside.items()]
    yield from heading
    line_count, characters = len(heading), _length(heading)
    done = 0
    for reading in readings:
        reading.name_targets(names)
        lines = list(_stretch_lines(reading, outside))
        line_count, characters = line_count + len(lines), characters + _length(lines)
        rows_left = max(len(program.data) - reading.stretch.offset - len(reading.data), 0) // _ROW
        if line_count > _MOST_LINES or characters + rows_left * _ROW_WIDTH > _MOST_CHARACTERS:
            break
        yield from lines
        done += 1
    if done < len(stretches):
        yield ""
        yield "; The rest is not decoded, as the source would be too large to assemble."
    for stretch in stretches[done:]:
        yield from _origin_lines(stretch)
        data = program.data[stretch.offset : stretch.offset + stretch.size]
        for at in range(0, len(data), _ROW):
            yield f'{_INDENT}dh "{data[at : at + _ROW].hex().upper()}"'


def _length(lines: list[str]) -> int:
    return sum(len(line) + 2 for line in lines)  # an editor may end them with CR and LF


def _origin_lines(stretch: Stretch) -> list[str]:
    comment = f"  ; {stretch.name.rstrip('_')}" if stretch.name else ""
    return ["", f"{_INDENT}org ${stretch.address:04X}{comment}"]


def _stretch_lines(reading: _Reading, outside: dict[int, str]) -> Iterator[str]:
    address, labels = reading.stretch.address, reading.labels

    def name_of(word: int) -> str | None:
        return labels.get(word - address) or outside.get(word)

    yield from _origin_lines(reading.stretch)
    ends = {at + instruction.size for at, instruction in reading.code.items()}
    marks = sorted({0, reading.stretch.header, len(reading.data), *labels, *reading.code, *ends})
    for at, end in pairwise(marks):
        if at in labels:
            yield f"{labels[at]}:"
        if instruction := reading.code.get(at):
            yield f"{_INDENT}{instruction.text(name_of):<31} ; {instruction.address:04X}"
            if not instruction.form.falls_through:
                yield ""
        else:
            yield from (_INDENT + line for line in _data_lines(reading.data[at:end]))
