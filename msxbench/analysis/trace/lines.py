"""Writing the lines of a trace. This is compiled, and fills in its digits one by one: formatting
them in Python would take ten times as long as running the instruction.
"""

from collections.abc import Callable
from typing import BinaryIO

from msxbench.hardware.board import Board
from msxbench.hardware.cpu.steps import InstructionObserver, SiteNumbers
from msxbench.hardware.device import Pointer8, Pointer16
from msxbench.hardware.video.chip import Vdp

BLOCK = 1 << 17  # bytes that are written at once, and stay in the processor's cache until then
_HEAD_CYCLES = 10_000  # the frame and the higher digits of the cycle are formatted this seldom
_TAIL = b"AF=0000 BC=0000 DE=0000 HL=0000 IX=0000 IY=0000 SP=0000\n"
_REGISTER_WIDTH = 8
_ZERO, _FIRST_DIGIT, _SECOND_DIGIT = ord("0"), ord("@"), ord("%")
_DIGITS = b"0123456789ABCDEF"


class LineWriter(InstructionObserver):
    """`wording` gives the middle of a site's line. All has been written after `close()`."""

    def __init__(
        self, board: Board, sites: SiteNumbers, wording: Callable[[int], bytes], stream: BinaryIO
    ) -> None:
        super().__init__(board, sites, False)
        self._wording, self._stream = wording, stream
        self._vdp: Vdp = board.vdp
        self._digits: Pointer8 = memoryview(_DIGITS)
        self._af: Pointer16 = board.cpu.view("af")
        self._bc: Pointer16 = board.cpu.view("bc")
        self._de: Pointer16 = board.cpu.view("de")
        self._hl: Pointer16 = board.cpu.view("hl")
        self._ix: Pointer16 = board.cpu.view("ix")
        self._iy: Pointer16 = board.cpu.view("iy")
        self._sp: Pointer16 = board.cpu.view("sp")
        self._templates: list[bytes] = []  # by site: its line without the numbers
        self._head: bytes = b""
        self._frame = self._round_cycle = -1
        self._is_handler = False  # whether the next instruction is an interrupt handler's first
        self._block = bytearray()
        self._size = 0  # of the block, how much is filled

    def close(self) -> None:
        super().close()
        self._flush()

    def note(self, words: bytes, first: int = 0, second: int = 0) -> None:
        """Add to the line of the instruction that is under way. In `words`, each @ stands for a
        hexadecimal digit of the first number, and each % for one of the second.
        """
        if not self._size:
            return
        start = self._size = self._size - 1
        self._add(b"  ")
        self._add(words)
        self._add(b"\n")
        text = self._text
        for at in range(self._size - 1, start, -1):
            if text[at] == _FIRST_DIGIT:
                text[at], first = self._digits[first & 15], first >> 4
            elif text[at] == _SECOND_DIGIT:
                text[at], second = self._digits[second & 15], second >> 4

    def _flush(self) -> None:
        size, self._size = self._size, 0
        self._stream.write(memoryview(self._block)[:size])

    def _add(self, text: bytes) -> None:
        stop = self._size + len(text)
        if stop > len(self._block):
            self._block = self._block + bytes(stop)
            self._text: Pointer8 = memoryview(self._block)
        self._block[self._size : stop] = text
        self._size = stop

    def _interrupt(self) -> None:
        self._is_handler = True

    def _instruction(self, site: int, cycle: int) -> None:
        if self._size > BLOCK:
            self._flush()
        while site >= len(self._templates):
            self._templates.append(self._wording(len(self._templates)) + _TAIL)
        if self._vdp.frame != self._frame or cycle >= self._round_cycle + _HEAD_CYCLES:
            self._frame, self._round_cycle = self._vdp.frame, cycle - cycle % _HEAD_CYCLES
            self._head = b"%7d %12d" % (self._frame, self._round_cycle)
        self._add(self._head)
        self._put_decimal(self._size, cycle - self._round_cycle)
        self._add(self._templates[site])
        end = self._size - 1
        self._put_hex(end - 6 * _REGISTER_WIDTH, self._af[0])
        self._put_hex(end - 5 * _REGISTER_WIDTH, self._bc[0])
        self._put_hex(end - 4 * _REGISTER_WIDTH, self._de[0])
        self._put_hex(end - 3 * _REGISTER_WIDTH, self._hl[0])
        self._put_hex(end - 2 * _REGISTER_WIDTH, self._ix[0])
        self._put_hex(end - _REGISTER_WIDTH, self._iy[0])
        self._put_hex(end, self._sp[0])
        if self._is_handler:
            self._is_handler = False
            self.note(b"interrupt")

    def _put_decimal(self, end: int, number: int) -> None:
        text = self._text
        while number > 0:
            end -= 1
            rest = number // 10
            text[end], number = _ZERO + number - 10 * rest, rest

    def _put_hex(self, end: int, word: int) -> None:
        text, digits = self._text, self._digits
        text[end - 4] = digits[word >> 12]
        text[end - 3] = digits[word >> 8 & 15]
        text[end - 2] = digits[word >> 4 & 15]
        text[end - 1] = digits[word & 15]
