"""`Machine`: an MSX with a program in it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from msxbench.errors import MsxbenchError, RunError, UsageError
from msxbench.hardware.cpu.registers import Registers
from msxbench.hardware.device import NEVER
from msxbench.hardware.events import Event
from msxbench.msx.keys import canonical
from msxbench.msx.models import Model
from msxbench.program import Program
from msxbench.project import targets as project
from msxbench.replay import Replay
from msxbench.runtime.backtrace import read_stack
from msxbench.runtime.calls import functions
from msxbench.runtime.calls.caller import MAX_CYCLES, Caller, Result
from msxbench.runtime.calls.routine import Routine
from msxbench.runtime.choosing.choices import MachineOptions, change, choose
from msxbench.runtime.disk import Disk
from msxbench.runtime.memory import Memory, Pokes, Vram
from msxbench.runtime.observers import on_new_machine
from msxbench.runtime.signals import ctrl_c_between_instructions
from msxbench.runtime.stored.snapshots import Snapshot, Systems
from msxbench.runtime.system import Setup

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from msxbench.hardware.video import Sprite
    from msxbench.render.audio import Sound
    from msxbench.runtime.calls.standins import StandIn

__all__ = ["Machine", "Snapshot"]

Target = str | os.PathLike[str] | bytes | Program | None
TAP_FRAMES = 3  # the BIOS looks at the keyboard every third frame


def whole_frames(count: int) -> int:
    if not hasattr(count, "__index__") or count < 0:
        raise UsageError(f"a number of frames is whole and not negative, unlike {count!r}")
    return count.__index__()


class Machine:
    """An MSX, just switched on. The same program and keys always give the same run.

        m = Machine("game.asm")
        m.run_frames(60)
        m.tap("space")
        assert m.memory["lives"] == 3

    `target` is a `Program`, the bytes or path of a ROM or BLOAD file, a source file, a project
    folder, or the name of a bundled game. With another machine's `setup`, this is one like it.

    `model` is "msx1", "msx2" or a `Model`; `hz` is 50 or 60; `mapper` is a name such as "ascii8".
    What is not given comes from the project file, or else from the program. `bios` is the path of a
    ROM or of C-BIOS's folder. `sram` is what the cartridge has kept. `slot` is 1 or 2, or a subslot
    such as "2-1". `contracts` holds calls to the routines' headers; it is on only under pytest.
    `arguments` is the command line of a DOS program, or the command that a disk is to start.

    Raises `BuildError` if the source has errors, `UsageError` for a wrong option, and
    `Unsupported` for a program that needs what is not emulated.
    """

    program: Program
    """The build that is running."""
    model: str
    """The model's name. `specification` is its record."""
    memory: Memory
    """What the CPU sees, by address or symbol: `m.memory["lives"]`, `m.memory.word("score")`."""
    vram: Vram
    """The video chip's memory, by address."""

    def __init__(
        self,
        target: Target | Setup = None,
        *,
        model: str | Model | None = None,
        hz: int | None = None,
        mapper: str | None = None,
        bios: str | os.PathLike[str] | None = None,
        sram: bytes | None = None,
        slot: int | str | None = None,
        contracts: bool | None = None,
        arguments: str | None = None,
    ) -> None:
        asked = MachineOptions(model, hz, mapper, bios, slot, arguments)
        if isinstance(target, Setup):
            setup = change(target, asked)
        else:
            setup = choose(project.load(target), asked)
        self.contracts = contracts
        self.replay: Replay | None = None
        # A state, a replay or a reset has brought another `system`, `board` and `program`.
        self.on_build_change: Event[[]] = Event()
        self.on_routine: Event[[Routine]] = Event()
        self.on_snapshot: Event[[Snapshot]] = Event()
        self.on_restore: Event[[Snapshot]] = Event()  # after a reset too
        self._sounds: list[Sound] = []
        self._called = False
        self._systems = Systems(setup, asked)
        self._own_caller = Caller(self._systems.own)
        self._use(self._own_caller)
        if sram is not None:
            self.load_sram(sram)
        for observer in on_new_machine:
            observer(self)

    def _use(self, caller: Caller) -> None:
        """Be the system that `caller` works on."""
        self._caller = caller
        self.system = system = caller.system
        setup = system.setup
        self.program, self.specification, self.bios = setup.program, setup.model, setup.bios
        self.model, self.hz, self.mapper = setup.model.name, setup.hz, setup.medium.mapper
        self.board, self.places = system.board, system.places
        self.memory, self.vram = Memory(system), Vram(system)

    def _follow_build(self) -> None:
        system = self._systems.current
        if system is not self.system:
            self._use(self._own_caller if system is self._systems.own else Caller(system))
            for sound in self._open_sounds():
                sound.follow(self.board)
            self.on_build_change.emit()

    @property
    def setup(self) -> Setup:
        """The program, BIOS and settings. Its `reasons` say why each setting was chosen.

        `Machine(m.setup, slot=2)` is a new machine like `m`, but for the options that are given.
        """
        return self.system.setup

    def __repr__(self) -> str:
        return f"<Machine {self.model} with {self.program.name}, at frame {self.frame}>"

    # Running

    def run_frames(self, count: int = 1) -> None:
        """Run to the end of `count` more frames. A frame ends as its interrupt is raised.

        Raises `Unsupported` if the program comes to need what is not emulated.
        """
        last = self.frame + whole_frames(count)
        while self.advance(last):
            pass

    def run_until(
        self, goal: str | int | Callable[[Machine], object], max_frames: int = 600
    ) -> None:
        """Run until the CPU is about to execute a symbol or address, or until `goal(machine)` is
        true at the end of a frame. Raises `RunError` if that takes more than `max_frames`.

            m.run_until("game_over")
            m.run_until(lambda m: m.memory.word("score") > 0)
        """
        last = self.frame + whole_frames(max_frames)
        if callable(goal):
            reached = bool(goal(self))
            while not reached and self.frame < last:
                self.run_frames(1)
                reached = bool(goal(self))
            what = "the condition was not met"
        else:
            reached, start = False, self.cycles

            def at_goal(at: int) -> bool:
                nonlocal reached
                reached = at == address and self.cycles != start  # from the goal, go round again
                reached = reached and not self.places.file_to_load(goal)
                return reached

            with self.board.watch.execute(at_goal) as watch:
                address = self.places.watch_code(watch, goal)
                while self.advance(last) and not reached:
                    pass
            name = repr(goal) if isinstance(goal, str) else f"{goal:04X}h"
            what = f"{name} was not reached"
        if not reached:
            raise RunError([read_stack(self.places).diagnostic(f"{what} in {max_frames} frames")])

    def advance(self, frame: int = NEVER, cycle: int = NEVER, picture: bool = True) -> bool:
        """Run until `frame` frames are finished, or to the first instruction from `cycle` on.

        Returns whether a watch on `board.watch` stopped it sooner. Without `picture`, the last
        frame is not recorded, and `screen()` would miss changes to VRAM in the middle of it.
        """
        system = self.system
        system.require_entry()
        self._called = False
        system.on_run.emit()
        with ctrl_c_between_instructions(self.board.cpu, frame - self.frame > 1) as presses:
            stopped = system.run(frame, cycle, self.replay, picture, presses)
        system.guards.after_run()
        return stopped

    def reset(self) -> None:
        """Switch off and on again, with the machine's own build and BIOS. SRAM is kept."""
        self._restored(self._systems.reset())
        self.play(self.replay)

    @property
    def cycles(self) -> int:
        """MSX T-states since power-on."""
        return self.board.cpu.time

    @property
    def frame(self) -> int:
        """How many frames are finished."""
        return self.board.vdp.frame

    # Keys

    @property
    def held(self) -> frozenset[str]:
        """The keys and joystick lines that are down. Assign names to hold just those."""
        return self.board.keys

    @held.setter
    def held(self, keys: Iterable[str]) -> None:
        self.board.keys = frozenset(map(canonical, [keys] if isinstance(keys, str) else keys))

    def hold(self, *keys: str) -> None:
        """Press keys until `release`, as in `m.hold("left", "joy1-a")`. Raises `UnknownName`."""
        self.held = self.held.union(keys)

    def release(self, *keys: str) -> None:
        """Let go of these keys, or of all."""
        self.held = self.held.difference(map(canonical, keys)) if keys else ()

    def tap(self, *keys: str, frames: int = TAP_FRAMES) -> None:
        """Hold keys for some frames, and then run as many without them."""
        frames = whole_frames(frames)
        self.hold(*keys)
        self.run_frames(frames)
        self.held = self.held.difference(map(canonical, keys))
        self.run_frames(frames)

    def play(self, replay: Replay | str | os.PathLike[str] | None) -> None:
        """From now on, up to its end, take the keys of each frame from a replay or its file.

        If an earlier release recorded it with a bundled game, a machine that has not yet run
        changes to that release's build, so that the keys play the same game.
        """
        if replay is not None and not isinstance(replay, Replay):
            replay = Replay.read(replay)
        if replay is not None and replay.sha1:
            self._systems.follow_replay(replay.sha1)
            if not self.cycles:
                self._systems.current.use_low_stack(bool(replay.stack))
            self._follow_build()
        self.replay = replay

    # Looking and listening

    @property
    def registers(self) -> Registers[int]:
        """The CPU's registers and flags as they are now, such as `.hl`, `.pc` and `.carry`."""
        return self.board.cpu.registers

    @property
    def sprites(self) -> list[Sprite]:
        """All 32, with `x` and `y` where they show on screen, `pattern`, `color` and `visible`."""
        return self.board.vdp.sprites()

    def screen(self) -> NDArray[np.uint8]:
        """The last finished frame as RGB, (height, width, 3); after a `call`, VRAM as it is."""
        from msxbench.render.screen.picture import draw

        return draw(self.board.vdp, live=self._called)

    def screenshot(self, path: str | os.PathLike[str]) -> None:
        """Save `screen()` as a PNG."""
        from msxbench.render.png import write_png

        write_png(path, self.screen())

    def listen(self) -> Sound:
        """Keep sound until the result's `close()`. Its `take()` gives the samples so far."""
        from msxbench.render.audio import Sound

        sound = Sound(self.board)
        self._sounds = [*self._open_sounds(), sound]
        return sound

    def _open_sounds(self) -> list[Sound]:
        return [sound for sound in self._sounds if sound.listening]

    def record_sound(self, frames: int) -> NDArray[np.int16]:
        """Run some frames, and return their sound: mono, at 44,100 samples a second."""
        sound = self.listen()
        try:
            self.run_frames(frames)
            return sound.take()
        finally:
            sound.close()

    # Routines

    def call(
        self,
        routine: str | int,
        /,
        *arguments: Any,
        max_cycles: int = MAX_CYCLES,
        interrupts: bool = False,
        memory: Pokes | None = None,
        **registers: Any,
    ) -> Result:
        """Call a routine on the machine as it stands, with interrupts off.

        Its changes to memory and the chips stay; the CPU goes back to where it was. On a new
        machine the BIOS first runs up to the program's start. `memory` is written before the call.

            assert m.call("multiply", h=6, e=7).hl == 42
            assert m.call("mix", 200, -7).value == 193  # a C function, by its declared types

        Raises `RunError` if the routine has not returned in `max_cycles`, and `ContractError` if
        `contracts` is on and it breaks its header.
        """
        self._called = True
        if memory:
            settled = self.memory.settle(memory)
            if not self.program.declarations:  # the BIOS or a loader would write over it
                self.system.prepare_call(routine)
            for start, data in settled.items():
                self.memory.store(start, data)
        if arguments or self.program.declarations:
            signature = functions.signature_for(self.system, routine, arguments, registers)
            functions.reach_main(self.system, self.memory.before_start)
            if signature:
                values = functions.in_order(routine, signature, arguments, registers)
                return functions.call_function(
                    self._caller, str(routine), signature, values, max_cycles, interrupts
                )
        if self.contracts or self._caller.enforcer:
            self._set_enforcer()
        return self._caller.call(routine, registers, max_cycles, interrupts, memory)

    def _set_enforcer(self) -> None:
        if not self.contracts:
            self._caller.enforcer = None
        elif not self._caller.enforcer:
            from msxbench.runtime.contracts.enforce import Enforcer

            self._caller.enforcer = Enforcer(self._caller)

    def routine(self, routine: str | int, max_cycles: int = MAX_CYCLES) -> Routine:
        """The routine as a pure function: each call starts from the machine's present state.

        `m.routine("multiply")(h=6, e=7)` calls it once, and its `sweep` calls it for many inputs.
        """
        made: Routine
        if self.program.declarations and isinstance(routine, str):
            made = functions.function_of(self.system, routine, max_cycles, self.memory.before_start)
        elif self.contracts:
            from msxbench.runtime.contracts.enforce import routine_with_contract

            made = routine_with_contract(self.system, routine, max_cycles)
        else:
            made = Routine(self.system, routine, max_cycles)
        self.on_routine.emit(made)
        return made

    def replace(self, routine: str | int, function: Callable[..., Any]) -> StandIn:
        """Have Python do a routine's work, in no more time than its `ret`.

        The function's parameters are named after the registers and flags that it wants, or
        `memory`. It returns the registers to set, such as `{"a": 7, "carry": False}`, or None.
        """
        from msxbench.runtime.calls.standins import RoutineStandIn

        return RoutineStandIn(self.system, routine, function).install(self.system)

    def replace_port(
        self,
        port: int,
        read: Callable[[], int] | None = None,
        write: Callable[[int], object] | None = None,
    ) -> StandIn:
        """Have `read()` answer each `in` from a port, or `write(value)` take each `out`."""
        from msxbench.runtime.calls.standins import PortStandIn

        return PortStandIn(port, read, write).install(self.system)

    # The drive

    @property
    def disk(self) -> Disk:
        """Drive A as the program has left it: `m.disk["SCORES.DAT"]`. Raises `UsageError` if the
        machine has no drive.
        """
        return Disk(self.system)

    @property
    def output(self) -> str:
        """What has been printed through MSX-DOS, with "\\n" at the ends of lines."""
        return self.system.drive.output if self.system.drive else ""

    @property
    def exit_code(self) -> int | None:
        """That of a DOS program, or of a batch file's last; None until it has ended."""
        return self.system.drive.exit_code if self.system.drive else None

    def run_to_exit(self, max_frames: int = 600) -> int:
        """Run until a DOS program has ended, and return its exit code. Raises `RunError` if that
        takes more than `max_frames`.
        """
        last = self.frame + whole_frames(max_frames)
        while (code := self.exit_code) is None:
            if self.frame >= last:
                message = f"the program has not ended in {max_frames} frames"
                raise RunError([read_stack(self.places).diagnostic(message)])
            self.run_frames(1)
        return code

    # State

    @property
    def sram(self) -> bytes | None:
        """What the cartridge would keep when switched off, if it has SRAM.

        With a drive, it is what the program has written to its disk, in a form of our own.
        """
        return self.system.sram

    def load_sram(self, sram: bytes) -> None:
        """Fill the cartridge's SRAM. Raises `MsxbenchError` unless the size is right."""
        try:
            self.system.load_sram(bytes(sram))
        except ValueError as error:
            raise MsxbenchError(f"{len(sram)} bytes of SRAM do not fit: {error}") from None

    @property
    def identity(self) -> dict[str, Any]:
        """The program and the machine, as a state or a replay names them."""
        return self.system.identity

    def snapshot(self) -> Snapshot:
        """The whole state, to come back to with `restore`. `msxbench.saves` puts one in a file."""
        snapshot = self._systems.snapshot()
        self.on_snapshot.emit(snapshot)
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        """Go to a snapshot of this or a like machine.

        If it does not fit, this raises `MsxbenchError` and nothing changes.
        """
        self._systems.restore(snapshot)
        self._restored(snapshot)

    def _restored(self, snapshot: Snapshot) -> None:
        self._follow_build()
        self._called = False
        for sound in self._open_sounds():
            sound.skip()
        self.on_restore.emit(snapshot)
