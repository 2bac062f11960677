"""A packer for the ZX0 format, version 2, forwards.

The format's own packer tries every offset at every byte, which takes minutes in Python. This one
follows only the few cheapest ways to each byte.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from msxbench.errors import MsxbenchError
from msxbench.files import cache_folder, read_file, replacing, trim_cache

MAX_SIZE = 0x10000
MAX_OFFSET = 255 * 128
END_MARK = 256  # in place of an offset's high part

_INVERTED = "10"  # the digits of an offset's high part
_REVISION = b"1"  # of the search; part of the cache's key, so that all builds give the same bytes
_WAYS = 8  # runs of literals that are followed at once, each after a copy from another offset
_NEAREST = 4  # places of the next two bytes that are tried even if they are no longer than others
_LONG = 128  # a copy of this length is taken without looking for others inside it
_TRIES = 16  # after which a copy of that length ends the search
_CACHED_FROM = 256  # less is packed about as quickly as it is read
_CACHED_FILES = 1000
_BITS = attrgetter("bits")


class _Block(NamedTuple):
    """Literals or a copy, and through `before` all the blocks that lead to it."""

    bits: int  # of all of them
    end: int
    offset: int  # of the last copy so far
    is_copy: bool
    before: _Block | None


_START = _Block(0, 0, 1, True, None)  # as if a copy from offset 1 had come before the data


def _number_bits(number: int) -> int:
    return 2 * number.bit_length() - 1


def _match_length(data: bytes, at: int, offset: int) -> int:
    length, step, most = 0, 1, len(data) - at
    while step:
        start, stop = at + length, at + length + step
        if length + step <= most and data[start:stop] == data[start - offset : stop - offset]:
            length, step = length + step, 2 * step
        else:
            step //= 2
    return length


def _matches(data: bytes, at: int) -> Iterator[tuple[int, int]]:
    """Offsets and lengths of copies: the nearest few, then each that is longer than all nearer."""
    first, found, longest, tries = max(at - MAX_OFFSET, 0), at, 1, 0
    while True:
        wanted = 2 if tries < _NEAREST else longest + 1
        if at + wanted > len(data):
            return
        found = data.rfind(data[at : at + wanted], first, found + wanted - 1)
        if found < 0:
            return
        length = _match_length(data, at, at - found)
        yield at - found, length
        longest, tries = max(longest, length), tries + 1
        if length >= _LONG and tries >= _TRIES:
            return


def _literals(copy: _Block, end: int) -> _Block:
    count = end - copy.end
    return _Block(copy.bits + 1 + _number_bits(count) + 8 * count, end, copy.offset, False, copy)


def _cheapest_blocks(data: bytes) -> list[_Block]:
    copies: dict[int, dict[int, _Block]] = {}  # by their end, then by their offset

    def offer(before: _Block, offset: int, length: int, bits: int) -> None:
        end, bits = before.end + length, before.bits + bits
        rivals = copies.setdefault(end, {})
        if offset not in rivals or bits < rivals[offset].bits:
            rivals[offset] = _Block(bits, end, offset, True, before)

    origins = [_START]  # the copies that literals are running on from
    at = 1
    while True:
        runs = sorted((_literals(origin, at) for origin in origins), key=_BITS)
        arrived = list(copies.pop(at, {}).values())
        best = min([runs[0], *arrived], key=_BITS)
        if at == len(data):
            break
        kept: dict[int, _Block] = {}
        for run in runs:
            if len(kept) < _WAYS and run.offset not in kept and run.before:
                kept[run.offset] = run.before
                if data[at] == data[at - run.offset]:
                    length = _match_length(data, at, run.offset)
                    offer(run, run.offset, length, 1 + _number_bits(length))
        origins = [*kept.values(), *arrived]
        longest = 0
        for offset, length in _matches(data, at):
            bits = 8 + _number_bits((offset + 127) // 128)
            offer(best, offset, length, bits + _number_bits(length - 1))
            longest = max(longest, length)
        at += longest if longest >= _LONG else 1
    blocks = []
    while best.before:
        blocks.append(best)
        best = best.before
    return blocks[::-1]


class _Writer:
    """Bits are gathered in bytes that stand among the whole bytes, where the first is needed."""

    def __init__(self) -> None:
        self.data = bytearray()
        self._room: list[tuple[int, int]] = []  # the place and mask of each bit that is free

    def bits(self, bits: str) -> None:
        for bit in bits:
            if not self._room:
                self._room = [(len(self.data), 1 << shift) for shift in range(8)]
                self.data.append(0)
            at, mask = self._room.pop()
            if bit == "1":
                self.data[at] |= mask


def _number(number: int, digits: str = "01") -> str:
    """Interlaced Elias gamma: a 0 before each binary digit after the first, and a 1 to end."""
    return "".join("0" + digits[int(digit)] for digit in f"{number:b}"[1:]) + "1"


def compress(data: bytes) -> bytes:
    """From 1 to `MAX_SIZE` bytes, packed."""
    writer = _Writer()
    previous = _START
    for block in _cheapest_blocks(data):
        length = block.end - previous.end
        if not block.is_copy:
            if previous.end:
                writer.bits("0")
            writer.bits(_number(length))
            writer.data += data[previous.end : block.end]
        elif block.offset == previous.offset and not previous.is_copy:
            writer.bits("0" + _number(length))
        else:
            high, low = divmod(block.offset - 1, 128)
            count = _number(length - 1)
            writer.bits("1" + _number(high + 1, _INVERTED))
            writer.data.append((127 - low) << 1 | int(count[0]))
            writer.bits(count[1:])
        previous = block
    writer.bits("1" + _number(END_MARK, _INVERTED))
    return bytes(writer.data)


@lru_cache(maxsize=256)
def packed(data: bytes) -> bytes:
    """As `compress`, through the user's cache folder. A build goes on if that cannot be used."""
    if len(data) < _CACHED_FROM:
        return compress(data)
    folder = cache_folder("zx0")
    key = hashlib.sha256(_REVISION + data).hexdigest()

    def seal(result: bytes) -> bytes:
        return hashlib.sha256(key.encode() + result).digest()

    with suppress(MsxbenchError):
        stored = read_file(folder / key, 2 * MAX_SIZE)
        if stored[:32] == seal(stored[32:]):
            return stored[32:]
    result = compress(data)
    with suppress(MsxbenchError, OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / key, durable=False) as stream:
            stream.write(seal(result) + result)
        trim_cache(folder, _CACHED_FILES)
    return result
