"""A loader on a board: where it takes over, and its statements for files, memory and code.

While the loader runs, the CPU is parked at the place in the main ROM to which a BLOAD program
returns. Each time that it is about to run an instruction there, we run a statement instead and
let some time pass. So interrupts are served, and a run can stop between any two statements.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property
from pathlib import Path

from msxbench.basic.code import Code
from msxbench.basic.finding import disk_name
from msxbench.basic.listing import is_basic
from msxbench.basic.statements import translate
from msxbench.basic.words import Lacking, Refused
from msxbench.errors import Diagnostic, MsxbenchError, RunError, UnsupportedAt
from msxbench.hardware.board import Board
from msxbench.hardware.device import State
from msxbench.msx import work_area as area
from msxbench.msx.bios import BASIC_RETURN
from msxbench.msx.bload import HEADER, MARK
from msxbench.msx.memory import SUBSLOT_REGISTER, WORK_AREA
from msxbench.runtime.basic import values
from msxbench.runtime.basic.console import BasicConsole
from msxbench.runtime.basic.context import Context, Progress
from msxbench.runtime.basic.flow import Flow
from msxbench.runtime.basic.screen import Screen
from msxbench.runtime.basic.values import Value, address, byte
from msxbench.runtime.dos.context import Dos
from msxbench.runtime.dos.memory import DosMemory
from msxbench.runtime.dos.resident import TOP_OF_BASIC
from msxbench.runtime.places import Load, Places

STATEMENT_CYCLES = 7000  # about 2 ms, which is what a real machine takes for an empty FOR loop
STRING_ROOM = 200
FILE_ROOM = 267  # for each open file, and one more
OWN_STACK = 6  # bytes that BASIC has pushed when it calls a program
_INTEGER, _STRING = 2, 3  # in VALTYP


class Basic:
    """`paths` are the program's files, of which messages name the one that is running."""

    def __init__(self, places: Places, dos: Dos, paths: Sequence[Path]) -> None:
        self._board, self._places = dos.board, places
        self._paths = {disk_name(path.name): str(path) for path in reversed(paths)}
        self._stops_at_code = False
        self._context = context = Context(dos)
        self._flow, self._screen = Flow(context), Screen(context)
        self._parts = self._flow, self._screen, BasicConsole(context), _Memory(context), self
        dos.board.watch.execute(self._step).add("bios", BASIC_RETURN)
        dos.on_load.subscribe(lambda name, _, start, size: places.note_load(name, start, size))

    def start(self, name: str) -> None:
        """Take over the CPU, which must have the main ROM in pages 0 and 1."""
        _lay_out_memory(self._context.dos.memory, STRING_ROOM, self._context.progress.files)
        try:
            if self._context.file(name, ".BAS")[:1] == bytes([MARK]):
                self._use(name, f'10 BLOAD"{name}",R'.encode("latin-1"))
            else:
                self.run(name)
        except Refused as refusal:
            raise MsxbenchError(str(refusal)) from None
        self._board.cpu["pc"] = BASIC_RETURN

    def bring_in(self, routine: str | int, last_frame: int) -> None:
        """Run on to the first machine code that the loader calls with a routine loaded."""
        places, cpu = self._places, self._board.cpu
        self._stops_at_code = True
        try:
            while self._context.progress.file and not self.is_over:
                file = places.file_to_load(routine)
                was_loaded = any(load.file == file for load in places.loads)
                if self._context.progress.has_called and (not file or was_loaded):
                    break
                if not cpu.run(frame=last_frame):
                    break
        finally:
            self._stops_at_code = False
        if file := places.file_to_load(routine):
            message = f"'{routine}' is in {file}, which is not loaded now"
            notes = ("run the machine until it is, with the keys that it takes to get there",)
            raise RunError([self.diagnostic(message)._replace(notes=notes)])

    def save(self) -> State:
        loads = [list(load) for load in self._places.loads]
        return {"progress": deepcopy(vars(self._context.progress)), "loads": loads}

    def load(self, state: State | None) -> None:
        try:
            progress = Progress(**deepcopy(state["progress"])) if state else Progress()
            self._places.restore_loads([Load(*load) for load in state["loads"]] if state else [])
        except (KeyError, TypeError) as error:
            raise ValueError(f"a part of the loader is missing ({error})") from error
        for name, plain in vars(Progress()).items():
            if type(getattr(progress, name)) is not type(plain):
                raise ValueError(f"the loader's {name} is of the wrong type")
        self._context.progress = progress
        self._translate()

    @cached_property
    def _operations(self) -> dict[str, Callable[..., Value | None]]:
        return {
            name: getattr(part, name)
            for part in self._parts
            for name in vars(type(part))
            if callable(getattr(type(part), name)) and not name.startswith("_")
        }

    @property
    def has_called(self) -> bool:
        return self._context.progress.has_called

    @property
    def is_over(self) -> bool:
        return self._context.progress.position >= len(self._context.code.operations)

    def diagnostic(self, message: str) -> Diagnostic:
        """A message about the statement that is running."""
        if not self._context.code.operations:
            return Diagnostic(message)
        line = self._context.code.operations[max(self._context.progress.position - 1, 0)].line
        return Diagnostic(f"in line {line.number}: {message}", line.span)

    def _translate(self) -> None:
        progress = self._context.progress
        data = progress.text.encode("latin-1")
        path = self._paths.get(progress.file, progress.file)
        self._context.code = translate(data, path) if data else Code()

    def _step(self, at: int) -> bool:
        context, cpu = self._context, self._board.cpu
        if not context.progress.file or at != BASIC_RETURN or cpu.pc != at:
            return False
        cpu["sp"] = context.peek_word(area.STKTOP) - OWN_STACK & 0xFFFF
        cpu.interrupts_enabled = True
        while cpu.pc == at and not context.progress.calls:
            if self.is_over:
                self._pass_time(max(self._board.vdp.next_event - cpu.time, 1))
                return self._stops_at_code
            if not self._operate():
                self._pass_time(STATEMENT_CYCLES)
                return False
        if cpu.pc != at:
            if self._places.locate(cpu.pc).chip == "bios":  # such as USR to blank the screen
                return False
            context.progress.has_called = True
            return self._stops_at_code
        self._call(*context.progress.calls.pop(0))
        return False

    def _operate(self) -> bool:
        """Run one operation. Returns whether the next follows at once."""
        progress = self._context.progress
        position = progress.position
        name, fixed, count, _ = self._context.code.operations[position]
        progress.position += 1
        if name == "begin":
            return False
        arguments = [progress.stack.pop() for _ in range(count)][::-1]
        try:
            result = self._operations[name](*fixed, *arguments)
        except Refused as refusal:
            progress.position = position + 1
            diagnostic = self.diagnostic(str(refusal))
            self._context.repeat(*arguments)
            error = UnsupportedAt if isinstance(refusal, Lacking) else RunError
            raise error([diagnostic]) from None
        if result is not None:
            progress.stack.append(result)
        return progress.position != position

    def _pass_time(self, cycles: int) -> None:
        self._board.cpu.skip(cycles, 1)
        self._board.cpu.waited += cycles

    def _call(self, entry: int, registers: dict[str, int]) -> None:
        cpu = self._board.cpu
        self._context.dos.give(**registers)
        cpu["sp"] = self._context.peek_word(area.STKTOP) - OWN_STACK - 2 & 0xFFFF
        self._context.poke_words(cpu["sp"], BASIC_RETURN)
        cpu["pc"] = entry
        cpu.skip(18, 1)

    # Operations

    def run(self, name: Value) -> None:
        data = self._context.file(name, ".BAS")
        if not is_basic(data):
            raise Refused(f"{name!a} is no BASIC program")
        self._use(values.string(name), data)

    def _use(self, name: str, data: bytes) -> None:
        self._context.progress.file = disk_name(name)
        self._context.progress.text = data.decode("latin-1")
        self._translate()
        self.restart(None)

    def restart(self, line: float | None) -> None:
        if line is None:
            self._flow.jump(0)
        else:
            self._flow.goto(line)
        self._context.progress.forget()

    def bload(self, option: str, name: Value, offset: Value | None) -> None:
        context = self._context
        data, shift = context.file(name), address(offset or 0)
        if len(data) < HEADER.size or data[0] != MARK:
            raise Refused(f"{name!a} does not start with FEh, as a BLOAD file does")
        _, first, last, entry = HEADER.unpack_from(data)
        body = data[HEADER.size :][: (last - first & 0xFFFF) + 1]
        start = first + shift & 0xFFFF
        if option == "S":
            self._screen.fill_vram(start, body)
            return
        # Many files give the address after the last byte as their end.
        if len(body) < last - first:
            raise Refused(f"{name!a} is truncated: it has {len(body)} of {last - first + 1} bytes")
        body = body[: SUBSLOT_REGISTER - start]
        context.dos.load(disk_name(values.string(name)), HEADER.size, start, body)
        entry = (entry or first) + shift & 0xFFFF
        context.poke_words(area.SAVENT, entry)
        if option == "R":
            self._call(entry, {})

    def usr(self, number: int, argument: Value) -> None:
        """A number is handed over as an integer, whatever its type."""
        context = self._context
        entry = context.peek_word(area.USRTAB + 2 * number)
        if not entry:
            raise Refused(f"no DEFUSR has given USR{number} an address")
        if isinstance(argument, str):
            context.poke(area.BUF, *argument.encode("latin-1"))
            context.poke(area.DSCTMP, len(argument))
            context.poke_words(area.DSCTMP + 1, area.BUF)
            kind, word = _STRING, area.DSCTMP
        else:
            kind, word = _INTEGER, address(argument)
        context.poke(area.VALTYP, kind)
        context.poke_words(area.DAC + 2, word)
        self._call(entry, {"a": kind, "hl": area.DAC, "de": area.DSCTMP})


def give_stack_of_drive(board: Board) -> None:
    """Set up for a lone BLOAD file what BASIC would have on a machine with a drive."""
    memory = DosMemory(board)
    if memory.number(area.BOTTOM) <= 0xC000:
        memory.set_number(area.HIMEM, TOP_OF_BASIC)
        _lay_out_memory(memory, STRING_ROOM, Progress.files)
        board.cpu["sp"] = memory.number(area.STKTOP) - OWN_STACK


def _lay_out_memory(memory: DosMemory, string_room: int, files: int) -> None:
    """Below HIMEM are the buffers of files, below them the strings, and below those the stack."""
    strings_end = memory.number(area.HIMEM) - (files + 1) * FILE_ROOM - 2
    if strings_end - string_room < memory.number(area.BOTTOM) + 2 * OWN_STACK:
        raise Refused("this leaves BASIC no room for its stack")
    memory.set_number(area.MEMSIZ, strings_end)
    memory.set_number(area.STKTOP, strings_end - string_room)


class _Memory:
    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def _string_room(self) -> int:
        return self._context.peek_word(area.MEMSIZ) - self._context.peek_word(area.STKTOP)

    def clear(self, strings: Value | None, top: Value | None = None) -> None:
        room = self._string_room if strings is None else values.whole(strings, 0, 0x7FFF)
        if top is not None:
            self._context.poke_words(area.HIMEM, values.whole(address(top), 0x8000, WORK_AREA))
        _lay_out_memory(self._context.dos.memory, room, self._context.progress.files)
        self._context.progress.forget()

    def set_files(self, count: Value) -> None:
        self._context.progress.files = values.whole(count, 0, 15)
        self.clear(None)

    def get_fre(self, kind: Value) -> int:
        context = self._context
        if isinstance(kind, str):
            return self._string_room
        used = context.peek_word(area.BOTTOM) + len(context.progress.text)
        return max(context.peek_word(area.STKTOP) - used, 0)

    def poke(self, place: Value, value: Value) -> None:
        slots = self._context.board.slots
        if address(place) == SUBSLOT_REGISTER and slots.is_register(SUBSLOT_REGISTER):
            if slots.layout[slots.primary >> 6][byte(value) >> 6] is not self._context.board.ram:
                raise Refused(f"POKE -1,{byte(value)} is for a model with RAM in another subslot")
            slots.secondary[slots.primary >> 6] = byte(value)
            slots.select(slots.primary)
        else:
            self._context.poke(address(place), byte(value))

    def get_peek(self, place: Value) -> int:
        return self._context.peek(address(place))

    def define_usr(self, number: int, entry: Value) -> None:
        self._context.poke_words(area.USRTAB + 2 * number, address(entry))

    def answer_of_usr(self) -> Value:
        context = self._context
        word = context.peek_word(area.DAC + 2)
        if context.peek(area.VALTYP) != _STRING:
            return word - 0x10000 if word > 0x7FFF else word
        start, size = context.peek_word(word + 1 & 0xFFFF), context.peek(word)
        return "".join(chr(context.peek(start + index & 0xFFFF)) for index in range(size))
