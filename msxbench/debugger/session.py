"""`Session`: a machine that can be stopped, stepped, run backwards and given new code."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from msxbench.assembler.source.finding import recording_inputs
from msxbench.debugger import c_values
from msxbench.debugger.breakpoints import Breakpoint
from msxbench.debugger.control import Control
from msxbench.debugger.disassembly import Disassembler, Line
from msxbench.debugger.expressions import ProgramNames, Variable, contents_text, number_text
from msxbench.debugger.history import writes
from msxbench.debugger.history.past import Past
from msxbench.debugger.lines import SourceLine
from msxbench.debugger.reloading import WatchedFiles, moved
from msxbench.debugger.timeline import Timeline
from msxbench.errors import MsxbenchError, UnknownName, UsageError
from msxbench.hardware.video import Sprite
from msxbench.machine import Machine, Target
from msxbench.program import Location, Program
from msxbench.replay import Replay

if TYPE_CHECKING:
    from msxbench.render.gif import Picture

RELOAD_STRIDE = 60  # frames


class Session(Control):
    """Debugs a `Machine`, or a new one made from a TARGET and `Machine`'s keywords.

        session = Session("game.asm")
        session.break_at("hurt", "[lives] == 0")
        session.resume()
        print(session.stack(), session.last_write("lives"))

    `machine` is the machine, and `stop` says why it stands still. `rebuild` makes the machine for
    `reload`; only a `Machine` or a `Program` needs it given. Raises what `Machine` raises.
    """

    def __init__(
        self,
        target: Machine | Target = None,
        rebuild: Callable[[], Machine] | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(target, Machine):
            if not isinstance(target, bytes | Program):
                rebuild = rebuild or partial(Machine, target, **options)
            target = Machine(target, **options)
        elif options:
            raise UsageError(f"the machine is made already, so it takes no {' or '.join(options)}")
        self._rebuild = rebuild
        super().__init__(target)
        self._built_from = [*target.program.files, *target.program.patterns] if rebuild else []
        self._watched = WatchedFiles(self._built_from)

    # Looking and editing

    def names(self) -> ProgramNames:
        """What the names in an expression mean at the present instruction."""
        return ProgramNames(self.machine.system, self.machine.places.next_instruction())

    def evaluate(self, text: str) -> int:
        """The value of an expression such as "hl", "[lives] == 0" or "word(ix+2) >> 8".

        A symbol is its address, and a variable of C its value.

        Raises `UnknownName` or `UsageError` if it has no value.
        """
        return self.names().read(text)(self.machine.system)

    def show(self, text: str) -> str:
        """An expression's value as text. The name of a variable stands for its contents."""
        names = self.names()
        if typed := names.typed(text.strip()):
            return c_values.text_of(typed.value(self.machine.system))
        if variable := names.variable(text.strip()):
            return contents_text(self.machine.memory.read(variable.address, variable.size))
        formula = names.read(text)
        size = formula.cell.size if formula.cell else 0
        return number_text(formula(self.machine.system), size)

    def assign(self, target: str, value: int | str) -> None:
        """Change a register, a flag, a variable or memory. History keeps the edit."""
        timeline, names = self._now, self.names()
        if typed := names.typed(target.strip()):
            typed.assign(timeline.system, self._c_value(typed, value), target)
        elif cell := names.read(names.contents(target.strip())).cell:
            cell.assign(timeline.system, self.evaluate(value) if isinstance(value, str) else value)
        else:
            raise UsageError(f"'{target}' is no register, flag, variable or place in memory")
        timeline.edited()

    def _c_value(self, typed: c_values.Typed, value: int | str) -> float:
        with suppress(ValueError):
            if typed.type.kind == "float":
                return float(value)
        return self.evaluate(value) if isinstance(value, str) else value

    def code_lines(self, path: str | os.PathLike[str]) -> list[int]:
        """The lines of a file that a breakpoint can stand on."""
        return sorted(self.lines.index.get(self.lines.find_file(path), ()))

    def source_lines(self, path: str) -> Sequence[str]:
        """The text that was assembled from the file of a span, the program's or the BIOS's."""
        setup = self.machine.system.setup
        programs = setup.program, setup.firmware.main, setup.firmware.sub
        return next((program.sources[path] for program in programs if path in program.sources), ())

    def variables(self) -> list[Variable]:
        """The `name`, `address` and `size` of each of the program's variables, by address."""
        return self.names().variables()

    def disassemble(
        self, place: str | int | Location, before: int = 0, count: int = 1
    ) -> list[Line]:
        """`count` lines, of which `before` precede `place`: a label, expression or address.

        A label or a `Location` shows its own bank, whether or not that is paged in.
        """
        if isinstance(place, str):
            place = self.machine.places.in_rom(place) or self.evaluate(place)
        if not isinstance(place, Location):
            place = self.machine.places.locate(self.machine.places.address_of(place))
        return Disassembler(self.machine.system, place).lines(place.address, before, count)

    def loads(self, count: int) -> list[float]:
        """For each of the last frames, the share of it in which the CPU was not waiting."""
        return self._now.loads(count)

    def past_sprites(self, count: int) -> list[tuple[int, list[Sprite]]]:
        """`machine.frame` and `machine.sprites` as they were after each of the last frames."""
        return self._now.sprites(count)

    def past_pictures(self, frames: range) -> Iterator["Picture"]:
        """The picture of each of some frames that have been run."""
        from msxbench.render.screen.picture import draw  # a session needs no numpy otherwise

        past = Past(self.machine.system.setup, self._now.history)
        past.seek(frames.start, picture=True)
        for frame in frames:
            past.run(frame + 1, picture=True)
            yield draw(past.vdp)

    @property
    def is_edited(self) -> bool:
        """Whether a value has been set on the way here, which the keys alone would not repeat."""
        return any(edit.cycle <= self.machine.cycles for edit in self._now.history.edits)

    def last_write(
        self, place: str | int, space: str = "memory", seconds: float = float("inf")
    ) -> writes.Write | None:
        """Who last wrote a byte of "memory" or "vram"; None if nobody has in all of history.

        After `seconds` of searching it settles for the last write that changed the byte.
        """
        return next(filter(None, self.searching(place, space, seconds)), None)

    def searching(
        self, place: str | int, space: str = "memory", seconds: float = float("inf")
    ) -> Iterator[writes.Write | None]:
        """`last_write` a little at a time: None after each part, and at last any answer."""
        timeline = self._now
        if space not in ("memory", "vram"):
            raise UnknownName("space", space, ("memory", "vram"))
        point = Breakpoint(place, space, size=1)
        point.resolve(timeline.system, timeline.lines)
        where = Location("vram", 0, point.address)
        if space == "memory":
            where = self.machine.places.locate(point.address)
            if where.chip not in ("ram", "sram"):
                raise UsageError(f"{point.text} is not in RAM")
        deadline = perf_counter() + seconds
        return writes.search(timeline.past, timeline.lines, where, timeline.cpu.time, deadline)

    # Hot reload

    def _begin_history(self, keys: Replay | None) -> None:
        super()._begin_history(keys)
        if self._rebuild:
            self._timeline.watch_uses()

    @property
    def files(self) -> list[Path]:
        """The files that `reload` builds from."""
        return list(self._watched.stamps)

    def files_changed(self) -> bool:
        """Whether any of `files` has been saved or deleted since the last try to build."""
        return self._watched.changed()

    def reload(self) -> None:
        """Build again, play the same keys, and go on in the same frame with the new code.

        It skips the part of the past in which no changed byte of a cartridge was used.
        If the build or the replay fails, it raises, and the old game goes on.
        """
        for _ in self.reloading():
            pass

    def reloading(self) -> Iterator[float]:
        """`reload` a little at a time, with the share that is done. Meanwhile, only look."""
        if not self._rebuild:
            raise UsageError("this session has no files to build from")
        old, unchanged = self._now, self._watched
        span = self.span if self.stop else None
        self._watched = before = WatchedFiles(self.files)
        try:
            with recording_inputs() as inputs:
                machine = self._rebuild()
        except MsxbenchError:
            # The mistake may be in a new file, or be that there is no such file yet.
            self._watched = WatchedFiles([*self._built_from, *inputs], before)
            raise
        self._built_from = [*machine.program.files, *machine.program.patterns]
        self._watched = WatchedFiles(self._built_from, before)
        keys = old.history.keys.copy()
        machine.system.keep_sram(keys.sram)
        timeline = Timeline(machine, keys, self.breakpoints)
        timeline.check(self.stop_on_findings)
        timeline.watch_uses()
        timeline.take_over(old)
        first, last = machine.frame, old.vdp.frame
        while machine.frame < last:
            try:
                yield (machine.frame - first) / (last - first)
                if self.files_changed():
                    yield from self.reloading()
                    return
            except GeneratorExit:  # given up, so the files still differ from the build that runs
                self._watched = unchanged
                raise
            until = min(machine.frame + RELOAD_STRIDE, last)
            timeline.replay(until, picture=until == last)
        self._cancel()
        old.close()
        self.machine, self._timeline, timeline.held = machine, timeline, old.held
        self._move_breakpoints(old.lines)
        if span and not old.system.at_frame_start:
            self._return_to(moved(SourceLine.of(span), old.lines, timeline.lines))

    def _return_to(self, line: SourceLine) -> None:
        """After a reload, go on to the line at which it stood, if that runs in this frame."""
        frame, others = self.machine.frame, self.breakpoints[:]
        self.remove(*others)
        with suppress(MsxbenchError):
            self._add(Breakpoint(line))
            stop = self.run_frame()
            if stop and stop.breakpoints:
                self._stopped(stop._replace(reason="step", message=""))
            else:
                self.go_to_frame(frame)
        self.breakpoints[:] = others
        self._timeline.disarm()
