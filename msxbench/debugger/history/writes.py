"""Who last wrote a byte of RAM or VRAM."""

from __future__ import annotations

from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

from msxbench.debugger import vram
from msxbench.debugger.history.keyframes import Keyframe
from msxbench.debugger.history.past import Past, PastStep
from msxbench.debugger.history.stack import DEEPEST, call_stack
from msxbench.debugger.lines import BIOS_CHIPS, Lines
from msxbench.errors import Span, is_library
from msxbench.isa import effects
from msxbench.program import Location
from msxbench.runtime.backtrace import StackFrame
from msxbench.runtime.backtrace.frames import WORDING

LONGEST_COPY_LOOP = 6  # instructions from the load of a byte to its store
SETUP_FRAMES = 200  # always searched: a byte that never changed was most likely written then
MOST_COPIES = 2  # that are followed back


class Write(NamedTuple):
    """One write of `value` to `where`. Its `stack` is empty if the user made it by an edit.

    If the instruction only copied the byte from RAM, `origin` is the write that put it there.
    Unless `is_last`, there may have been later writes that left the byte as it was.
    """

    where: Location
    value: int
    frame: int
    cycle: int
    stack: list[StackFrame]
    origin: Write | None = None
    is_last: bool = True

    @property
    def author(self) -> StackFrame | None:
        """The innermost frame outside the BIOS and the bundled library; failing that, the first."""
        for frame in self.stack:
            if frame.kind == "interrupt":
                break
            in_library = frame.span and is_library(frame.span.path)
            if frame.where.chip not in BIOS_CHIPS and not in_library:
                return frame
        return self.stack[0] if self.stack else None

    @property
    def span(self) -> Span | None:
        """The line of `author`."""
        return self.author.span if self.author else None

    def __str__(self) -> str:
        space = "VRAM " if self.where.chip == "vram" else ""
        place = f"{space}{self.where.address:04X}h"
        by = str(self.author or "an edit in the debugger")
        lines = [f"{self.value:02X}h was written to {place} in frame {self.frame} by {by}"]
        if self.stack and self.author is not self.stack[0]:
            lines.append(f"  at {self.stack[0]}")
        lines += [f"  {WORDING[frame.kind]} {frame}" for frame in self.stack[1:]]
        if not self.is_last:
            lines.append("  the search ran out of time: the same value may have been written since")
        if self.origin:
            lines.append(f"It is a copy: {self.origin}")
        return "\n".join(lines)


def search(
    past: Past, lines: Lines, where: Location, before: int, deadline: float, copies: int = 0
) -> Iterator[Write | None]:
    """Yields None after each stretch of history, and last of all the write, if there is one.

    From `deadline` on, by `perf_counter`, only stretches that change the byte are searched.
    """
    history, is_last = past.history, True
    later: Keyframe | None = None
    for keyframe, end in past.stretches(before):
        edit = history.edit_after(end - 1)
        edit = edit if edit and edit.cycle == end else None
        is_unchanged = later is not None and later.peek(where) == keyframe.peek(where)
        later = keyframe
        if is_unchanged and keyframe.frame > SETUP_FRAMES and perf_counter() > deadline:
            is_last = False
            continue
        cycle, value = _last_in_stretch(past, where, keyframe, end)
        if edit and edit.peek(where) != Keyframe.of(past.system, False, edit).peek(where):
            yield Write(where, edit.peek(where), edit.frame, edit.cycle, [], None, is_last)
            return
        if step := past.step_before(cycle):
            source = _copied_from(past, step) if copies < MOST_COPIES else None
            past.seek(cycle=step.cycle)
            frame = past.vdp.frame
            copied = None if source is None else past.system.places.locate(source)
            stack = call_stack(past, past.system, lines, DEEPEST)
            origin = None
            if copied and copied.chip == "ram":
                for origin in search(past, lines, copied, step.cycle, deadline, copies + 1):  # noqa: B007
                    yield None
            if origin and origin.stack[:1] == stack[:1]:  # `ldir` filling memory with one byte
                origin = None
            yield Write(where, value, frame, step.cycle, stack, origin, is_last)
            return
        yield None


def _last_in_stretch(past: Past, where: Location, keyframe: Keyframe, end: int) -> tuple[int, int]:
    """The cycle and the value of the last write. Cycle 0 says that there was none."""
    board, found = past.board, (0, 0)

    def seen(address: int, value: int) -> None:
        nonlocal found
        found = board.cpu.now(), value

    past.load(keyframe)
    if where.chip == "vram":
        watch = vram.watch(board, "write", range(where.address, where.address + 1), seen)
    else:
        watch = board.watch.write(seen).add(where.chip, where.offset)
    with watch:
        past.run_stretch(end)
    return found


def _copied_from(past: Past, step: PastStep) -> int | None:
    """The address that an instruction's byte comes from, if it or a short loop moves a block."""
    form = step.instruction.form
    if form.mnemonic in ("ldi", "ldir", "ldd", "lddr", "outi", "otir", "outd", "otdr"):
        return step.registers.hl
    if (form.mnemonic, form.operands[-1:]) != ("out", ("a",)):
        return None
    cycle = step.cycle
    for _ in range(LONGEST_COPY_LOOP):
        earlier = past.step_before(cycle)
        if earlier is None:
            break
        cycle, done = earlier.cycle, effects(earlier.instruction.form)
        if "a" in done.writes:
            is_load = earlier.instruction.form.mnemonic == "ld" and done.load in ("bc", "de", "hl")
            return int(getattr(earlier.registers, done.load)) if is_load else None
    return None
