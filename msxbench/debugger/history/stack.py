"""The exact backtrace, found by asking the past what put each word on the stack.

Nothing is tracked while the game runs, and data that looks like a return address is never taken
for one.
"""

from collections.abc import Iterable
from typing import NamedTuple

from msxbench.debugger.history.keyframes import Keyframe
from msxbench.debugger.history.past import Past
from msxbench.debugger.lines import Lines
from msxbench.hardware.board import Board
from msxbench.isa import decode, form_of
from msxbench.msx.memory import BANK_SIZE
from msxbench.program import Location
from msxbench.runtime.backtrace import StackFrame, frame_at
from msxbench.runtime.backtrace.frames import FrameKind
from msxbench.runtime.backtrace.tracker import is_put_back
from msxbench.runtime.system import System

DEEPEST = 512  # bytes above SP that are looked at
HANDLER_BYTES = 64  # that an interrupt handler may push before it calls anything
_FILLER = 0xFF  # `rst 38h`


def _opcodes(mnemonic: str) -> frozenset[int]:
    """Those without a prefix."""
    return frozenset(op for op in range(256) if form_of(bytes([op, 0, 0, 0])).mnemonic == mnemonic)


_LONG_CALLS, _RESTARTS, _RETURNS = _opcodes("call"), _opcodes("rst"), _opcodes("ret")
_PUSHES, _POPS = _opcodes("push"), _opcodes("pop")


class Push(NamedTuple):
    """A return address as it went on the stack."""

    kind: FrameKind
    cycle: int
    site: Location
    target: Location
    value: int
    in_program: bool  # as opposed to the BIOS's start-up


def taking(board: Board, address: int) -> str:
    """In a watch on reads: whether this one takes a word off the stack, by "return" or by "pop"."""
    cpu, peek = board.cpu, board.slots.peek
    if address != cpu.sp:
        return ""
    opcode, before = peek(cpu.pc - 1 & 0xFFFF), peek(cpu.pc - 2 & 0xFFFF)
    if opcode in _RETURNS or (before == 0xED and form_of(bytes([before, opcode])).flow == "return"):
        return "return"
    return "pop" if opcode in _POPS else ""


class _Pushes:
    """Runs a stretch of the past, and keeps what was last done to some words of the stack."""

    def __init__(self, past: Past, words: Iterable[Location], keyframe: Keyframe, end: int) -> None:
        self.found: dict[int, Push | None] = {}
        self._past, self._board, self._cpu = past, past.board, past.board.cpu
        self._interrupted: dict[int, Location] = {}  # by the cycle
        self._popped: dict[int, Push] = {}
        past.load(keyframe)
        watch = self._board.watch
        with watch.write(self._written) as writes, watch.read(self._read) as reads:
            for word in words:
                writes.add(word.chip, word.offset)
                reads.add(word.chip, word.offset)
            with self._cpu.on_interrupt.subscribe(self._interrupt):
                past.run_stretch(end)

    def _interrupt(self) -> None:
        self._interrupted[self._cpu.time] = self._past.system.places.next_instruction()

    def _read(self, address: int, value: int) -> None:
        if how := taking(self._board, address):
            push, self.found[address] = self.found.get(address), None
            self._popped.pop(address, None)
            if push and how == "pop":
                self._popped[address] = push

    def _written(self, address: int, low: int) -> None:
        cpu, peek, system = self._cpu, self._board.slots.peek, self._past.system
        if address != cpu.sp - 2 & 0xFFFF:  # SP moves once both bytes are written
            return
        pc, value = cpu.pc, low | peek(address + 1 & 0xFFFF) << 8
        code = bytes(peek(pc - n & 0xFFFF) for n in (3, 2, 1))
        size = 3 if code[0] in _LONG_CALLS else 1
        push, locate = self._popped.pop(address, None), system.places.locate
        if cpu.time in self._interrupted:
            site = self._interrupted[cpu.time]
            push = Push("interrupt", cpu.now(), site, site, value, system.started)
        elif value == pc and (size == 3 or code[2] in _RESTARTS):
            site, target = locate(pc - size & 0xFFFF), locate(decode(code[-size:]).target or 0)
            push = Push("call", cpu.now(), site, target, value, system.started)
        elif code[2] not in _PUSHES:
            return
        elif push and not is_put_back(push.value, value):
            push = None
        self.found |= {address - 1: None, address: push, address + 1: None}


def last_push(past: Past, word: Location, before: int) -> Push | None:
    """The call or interrupt whose return address a word of the stack holds at a cycle, if any."""
    for keyframe, end in past.stretches(before):
        found = _Pushes(past, [word], keyframe, end).found
        if word.address in found:
            return found[word.address]
    return None


def live_pushes(past: Past, system: System) -> list[tuple[int, Push]]:
    """The calls and interrupts that have not returned on `system`, innermost first.

    The latest stretch is run for all words. An older one is run only for those that were not yet
    on the stack at its keyframe, or had another value.
    """
    board, started = system.board, system.started
    now, sp = board.cpu.time, board.cpu.sp
    end_of_stack = min(sp + DEEPEST, 0xFFFF)
    words = {
        where: board.slots.peek_block(address, address + 2)
        for address in range(sp, end_of_stack)
        if (where := system.places.locate(address)).chip == "ram"
    }
    stretches = list(past.stretches(now))
    # Above the stack lie variables, which change at any time and would each cost a stretch. So a
    # word must look like a return address, or SP must be seen to have been above it.
    top = max((k.sp for k, _ in stretches if k.sp <= end_of_stack), default=sp)
    wanted = {w for w, word in words.items() if w.address < top or _may_follow_call(system, word)}
    found: dict[int, Push | None] = {}
    for keyframe, end in stretches:
        sp_then = keyframe.sp if keyframe.sp <= end_of_stack else 0
        due = {w for w in wanted if w.address < sp_then or not keyframe.holds(w, words[w])}
        if due or end == now:
            pushes = _Pushes(past, words if end == now else due, keyframe, end)
            # If SP was never seen above a call, an interrupt just before it may have been missed.
            if end != now and any(push and at >= top for at, push in pushes.found.items()):
                above = {w: words[w] for w in words if top <= w.address < top + HANDLER_BYTES}
                pushes.found |= _interrupts(past, above, keyframe, end)
            found = pushes.found | found
            wanted = {where for where in wanted - due if where.address not in found}
    return [
        (at, push)
        for at, push in sorted(found.items())
        if push and at >= sp and (push.in_program or not started)
    ]


def _interrupts(
    past: Past, words: dict[Location, bytes], keyframe: Keyframe, end: int
) -> dict[int, Push]:
    """Those in a stretch that left these words with these values."""
    # Watching busy words is slow, and mostly no interrupt has put such a value there at all.
    cpu, taken = past.board.cpu, set()
    past.load(keyframe)
    with cpu.on_interrupt.subscribe(lambda: taken.add((cpu.sp - 2, cpu.pc.to_bytes(2, "little")))):
        past.run_stretch(end)
    if not any((where.address, word) in taken for where, word in words.items()):
        return {}
    pushes = _Pushes(past, words, keyframe, end)
    return {
        where.address: push
        for where, word in words.items()
        if (push := pushes.found.get(where.address))
        and (push.kind, push.value) == ("interrupt", int.from_bytes(word, "little"))
    }


def _may_follow_call(system: System, word: bytes) -> bool:
    """Whether a call stands before this address, in memory as it is or in any bank of a ROM."""
    setup, board = system.setup, system.board
    for size, opcodes in (3, _LONG_CALLS), (1, _RESTARTS - {_FILLER}):
        at = int.from_bytes(word, "little") - size & 0xFFFF
        seen = {board.slots.peek(at), board.cartridge.banks[at >> 13].data[at % BANK_SIZE]}
        seen.update(setup.firmware.main.data[at : at + 1], setup.firmware.sub.data[at : at + 1])
        if board.cartridge.mapper.windows and 0x4000 <= at < 0xC000:
            seen.update(setup.medium.rom[at % BANK_SIZE :: BANK_SIZE])
        if seen & opcodes:
            return True
    return False


def _with_macros(frame: StackFrame, lines: Lines, depth: int) -> list[StackFrame]:
    """The frames of the first `depth` macros that a routine is inside, and then its own."""
    frames: list[StackFrame] = []
    for span in reversed(lines.chain(frame.where)[: depth + 1]):
        name = span.expansion.what if span.expansion else frame.name
        frames.append(frame._replace(name=name, span=span, kind="macro" if frames else frame.kind))
    return frames or [frame._replace(span=None)]


def call_stack(past: Past, system: System, lines: Lines, depth: int) -> list[StackFrame]:
    """`system` may be the past's own machine, which is then left somewhere else."""
    frames = _with_macros(frame_at(system.places, system.places.next_instruction()), lines, depth)
    now, sp = system.board.cpu.time, system.board.cpu.sp
    pushes = live_pushes(past, system)
    # Fast loops borrow SP as a pointer. Their callers are on the stack that it came from.
    if not pushes and (cycle := past.last_saving_of_sp(now, sp, DEEPEST)):
        past.seek(cycle=cycle)
        pushes = live_pushes(past, past.system)
    for at, push in pushes:
        frames += _with_macros(frame_at(system.places, push.site, push.kind, at), lines, DEEPEST)
    return frames
