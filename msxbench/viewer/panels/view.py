"""What the panels share: the session, and what the user has chosen to look at."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from msxbench.debugger import Session, StackFrame, Write
from msxbench.errors import MsxbenchError, Span, is_library
from msxbench.hardware.video import Sprite
from msxbench.program import Location
from msxbench.runtime.memory import Memory, Vram
from msxbench.viewer.panels.sources import SourceIndex

TRAIL_FRAMES = 180
SPACE_TITLES = {"memory": "Memory", "vram": "VRAM"}  # of the panels that show their bytes
_LOG_LINES, _JUMPS = 1000, 100
_GUESS_SECONDS = 0.1  # after which a byte gets a first answer, from the writes that changed it
_TURN_SECONDS = 0.02  # of searching between two looks at the keys


class Focus(NamedTuple):
    """A place in the code: a line, an instruction, or both."""

    span: Span | None
    where: Location | None = None


@dataclass
class Byte:
    """A byte that the user has asked about. Its `write` is looked for later."""

    role: str
    space: str
    address: int
    write: Write | None = None
    remark: str = "searching…"

    @property
    def writes(self) -> list[Write]:
        """The write, and then those of the bytes that it was copied from."""
        chain, write = [], self.write
        while write:
            chain.append(write)
            write = write.origin
        return chain


class Prompt(NamedTuple):
    question: str
    act: Callable[[str], object]
    text: str = ""


class View:
    def __init__(self, session: Session, stop: Callable[[], object]) -> None:
        self.session = session
        self.is_stopped = False
        self._stop = stop
        self.focus = Focus(None)
        self.prompt: Prompt | None = None
        self.wanted_panels: list[str] = []  # to be brought to the front
        self.wanted_frame: int | None = None
        self.watches: list[str] = []
        self.memory_at = {"memory": 0xC000, "vram": 0}
        self.subject = ""
        self.sprite: int | None = None
        self.shows_trails, self.shows_live = True, False
        self.trails: deque[tuple[int, list[Sprite]]] = deque(maxlen=TRAIL_FRAMES)
        self.registers_before = self.registers = session.machine.registers
        self.caller: StackFrame | None = None  # shown in place of a line that is not the user's
        self.remark = ""  # in the top line, until the next stop or command
        self.found_text = ""
        self.find_again: Callable[[int], None] | None = None
        self.log: deque[str] = deque(maxlen=_LOG_LINES)
        self._jumps: deque[Focus] = deque(maxlen=_JUMPS)
        self._search: Iterator[bool] = iter(())
        self.rebuilt()

    def rebuilt(self) -> None:
        program = self.session.machine.program
        self.sources = SourceIndex(self.session)
        self.bytes: list[Byte] = []
        self.trails.clear()
        spans = [placed.span for placed in program.placed if placed.kind == "code"]
        if spans and not self.focus.span:
            self.focus = Focus(next((s for s in spans if not is_library(s.path)), spans[0]))

    def look_at(self, span: Span | None, where: Location | None = None) -> None:
        self.focus = Focus(span, where)

    def jump_to(self, span: Span) -> None:
        """Show a line, and remember the way back."""
        self._jumps.append(self.focus)
        self.look_at(span)
        self.wanted_panels.append("Source")

    def memory_of(self, space: str) -> Memory | Vram:
        return self.session.machine.vram if space == "vram" else self.session.machine.memory

    def show_byte(self, space: str, address: int) -> None:
        self.memory_at[space] = address
        self.wanted_panels.append(SPACE_TITLES[space])

    def jump_back(self) -> None:
        if self._jumps:
            self.look_at(*self._jumps.pop())

    def look_at_present(self) -> None:
        if self.caller:
            self.look_at(self.caller.span, self.caller.where)
        else:
            self.look_at(self.session.span, self.session.machine.places.next_instruction())

    def arrive(self) -> None:
        """The machine has stopped."""
        session = self.session
        self.caller = session.users_caller()
        self.look_at_present()
        self.registers_before, self.registers = self.registers, session.machine.registers

    def note(self, message: str) -> None:
        """Take the message of a logpoint."""
        if not self.log:
            self.wanted_panels.append("Log")
        self.log.append(f"frame {self.session.machine.frame}: {message}")

    def note_sprites(self) -> None:
        machine, trails = self.session.machine, self.trails
        while trails and trails[-1][0] >= machine.frame:
            trails.pop()
        trails.append((machine.frame, [sprite for sprite in machine.sprites if sprite.visible]))

    def mend_trails(self) -> None:
        """After a jump or a reload, find in history where the sprites have been."""
        frame = self.session.machine.frame
        first = max(frame - TRAIL_FRAMES // 2, self.session.first_frame + 2)
        if self.shows_trails and {*range(first, frame)} - {seen for seen, _ in self.trails}:
            self.trails.clear()
            for seen, sprites in self.session.past_sprites(TRAIL_FRAMES):
                self.trails.append((seen, [sprite for sprite in sprites if sprite.visible]))

    # Who wrote this?

    def ask(self, subject: str, asked: Sequence[Byte], sprite: int | None = None) -> None:
        self._stop()
        self.subject, self.bytes, self.sprite = subject, list(asked), sprite
        self.wanted_panels.append("Last write")
        self._search = self._answer(self.bytes)

    def search(self) -> bool:
        """Search on for a moment. Returns whether there is a new answer."""
        if not self.bytes:
            return False
        deadline = perf_counter() + _TURN_SECONDS
        for is_answered in self._search:
            if is_answered or perf_counter() > deadline:
                return is_answered
        return False

    def _answer(self, asked: list[Byte]) -> Iterator[bool]:
        """Soon for every byte, and then again with all the time that it takes to be sure."""
        for seconds in _GUESS_SECONDS, float("inf"):
            for byte in asked:
                if byte.write and all(write.is_last for write in byte.writes):
                    continue
                guess = byte.writes[-1].author if byte.write else None
                try:
                    for write in self.session.searching(byte.address, byte.space, seconds):
                        byte.write = write or byte.write
                        yield False
                    first = self.session.first_frame  # a loaded state has no past
                    byte.remark = "nothing has written it"
                    if first:
                        byte.remark += f" since frame {first}"
                except MsxbenchError as error:
                    byte.remark = str(error)
                has_moved_on = guess and self.focus != (guess.span, guess.where)
                if byte is asked[0] and byte.write and not has_moved_on:
                    self.look_at_write(byte.writes[-1])
                yield True

    def look_at_write(self, write: Write) -> None:
        if author := write.author:
            self.look_at(author.span, author.where)
