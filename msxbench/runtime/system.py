"""A board with a program in it, from power-on to the program's first instruction."""

import os
import warnings
from collections.abc import Mapping, Sized
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import PurePath
from typing import Any, NamedTuple, Protocol

from msxbench.disks import names
from msxbench.disks.writes import take_writes
from msxbench.errors import MsxbenchError, RunError
from msxbench.files import digest
from msxbench.hardware.board import Board, Parts
from msxbench.hardware.device import NEVER, State
from msxbench.hardware.events import Event
from msxbench.msx.bios import BASIC_RETURN
from msxbench.msx.memory import BANK_SIZE, PAGE_SIZE, Slot
from msxbench.msx.models import Model
from msxbench.program import Location, Program
from msxbench.project.project_file import LOADER_SUFFIXES
from msxbench.replay import Replay
from msxbench.runtime.backtrace import read_stack
from msxbench.runtime.basic.interpreter import Basic, give_stack_of_drive
from msxbench.runtime.boot.firmware import Firmware, exchange
from msxbench.runtime.boot.media import Medium
from msxbench.runtime.dos.drive import Drive
from msxbench.runtime.guards import Guards
from msxbench.runtime.places import Places
from msxbench.runtime.tape import Tape

LONGEST_BOOT = 1200  # frames; a real MSX2 takes about 400


class Setup(NamedTuple):
    """Everything that decides how a system behaves, other than keys and SRAM."""

    program: Program
    medium: Medium
    firmware: Firmware
    model: Model
    hz: int
    slot: Slot = Slot(1)
    bios: str | os.PathLike[str] | None = None  # where the firmware is from, if it is not ours
    reasons: Mapping[str, str] = {}  # for the model, hz, mapper and slot


class SavedObserver(Protocol):
    """An observer whose own state goes into snapshots. It gets None from one made without it."""

    def save(self) -> State: ...

    def load(self, state: State | None) -> None: ...


@lru_cache(maxsize=1)  # tests make many machines of one program
def _has_variables_in_page_2(program: Program) -> bool:
    return any(p.kind == "variable" and p.address // PAGE_SIZE == 2 for p in program.placed)


class System:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        program, medium, firmware = setup.program, setup.medium, setup.firmware
        roms = firmware.main.data, firmware.sub.data, medium.rom
        at_vsync = not firmware.is_builtin  # to match openMSX to the cycle
        parts = Parts(setup.model, setup.hz, *roms, medium.mapper, setup.slot, at_vsync)
        self.board = board = Board(parts)
        self.places = Places(board, program, firmware, in_ram=medium.kind != "cartridge")
        self.guards = Guards(board, self.places, firmware, medium, program)
        self.drive: Drive | None = None
        self.basic: Basic | None = None
        if medium.disk is not None:
            self.drive = Drive(board, medium.disk, self.guards.fail)
            self.places.has_drive = True
            self.basic = Basic(self.places, self.drive.dos, program.files)
            self.drive.start_loader = self.basic.start
        self._has_low_stack = medium.has_low_stack
        self.started = False  # whether the BIOS has handed over
        self.waiting = False  # for that, to stop there
        self.at_frame_start = True  # whether the last run has ended with a frame
        self.tape = Tape()
        self._identity: dict[str, Any] | None = None

        self.on_run: Event[[]] = Event()  # `Machine` is about to run
        self.on_keys: Event[[]] = Event()  # the keys are set for this frame and any run with it
        # A callback that returns true stops the run. Running frame by frame costs time.
        self.on_frame_end: Event[[]] = Event()
        # The CPU is at the first instruction of a call: the routine, max_cycles and interrupts.
        self.on_call: Event[[str | int, int, bool]] = Event()
        self.on_copy: Event[[System]] = Event()  # with each copy, and with each copy of those
        self.saved_observers: dict[str, SavedObserver] = {}  # by their name in a state

        board.watch.execute(self._power_on).add("bios", 0).add("ram", 0)
        bank = board.cartridge.banks[medium.init // BANK_SIZE]
        self._init = bank.chip, bank.number * BANK_SIZE + medium.init % BANK_SIZE
        self._init_watch = board.watch.execute(self._enter).add(*self._init)
        # Until it runs, memory looks as it will to the program, so that a test can set it up.
        self._page_in_program()
        self._load()

    def copy(self) -> "System":
        twin = System(self.setup)
        twin.load(self.save())
        for callback in self.on_copy.callbacks:
            twin.on_copy.subscribe(callback)
            callback(twin)
        return twin

    @property
    def identity(self) -> dict[str, Any]:
        """What a state or a replay says of the machine and the program that it belongs to."""
        if self._identity is None:
            setup = self.setup
            self._identity = {
                "rom": setup.program.name,
                "sha1": digest(setup.program.data),
                "model": setup.model.name,
                "hz": setup.hz,
                "mapper": setup.medium.mapper,
                "slot": str(setup.slot),
                "bios": setup.firmware.main.name,
                "bios_sha1": setup.firmware.sha1,
            }
            if self._has_low_stack:
                self._identity["stack"] = "drive"
            is_loader = setup.program.name.lower().endswith(LOADER_SUFFIXES)
            if setup.medium.command and not is_loader:
                self._identity["args"] = setup.medium.command
        return self._identity

    def run(
        self,
        frame: int = NEVER,
        cycle: int = NEVER,
        keys: Replay | None = None,
        picture: bool = False,
        interruptions: Sized = (),
    ) -> bool:
        """Run until `frame` frames are finished, or to the first instruction from `cycle` on.

        Each frame up to the end of `keys` gets its keys from there. With `picture`, the last frame
        is recorded for drawing. It gives up as soon as `interruptions` has an item, and returns
        whether an observer has stopped it.
        """
        board, cpu, vdp = self.board, self.board.cpu, self.board.vdp
        stopped = False
        while not (stopped or interruptions) and vdp.frame < frame and cpu.time < cycle:
            until = frame
            if picture and vdp.frame < frame - 1:
                until = frame - 1
            vdp.record_picture = picture and until == frame
            start, keys_before = cpu.time, board.keys
            if keys is not None and vdp.frame <= keys.length:
                board.keys = keys.keys_at(vdp.frame)
                until = min(until, keys.next_change(vdp.frame) or NEVER)
            for callback in self.on_keys.callbacks:
                callback()
            observers = self.on_frame_end.callbacks
            if observers:
                until = vdp.frame + 1
            try:
                stopped = cpu.run(cycle, until)
            finally:
                if cpu.time == start:
                    board.keys = keys_before  # a frame's keys go down with its first instruction
                else:
                    self.at_frame_start = vdp.frame >= until
            if vdp.frame == until:
                for callback in observers:
                    if callback():
                        stopped = True
        return stopped

    def use_firmware(self, firmware: Firmware) -> None:
        """Change to another build of the built-in BIOS, before loading a state that needs it."""
        if firmware is self.setup.firmware:
            return
        self.setup, self._identity = self.setup._replace(firmware=firmware), None
        exchange(self.board, firmware)
        self.places.use_firmware(firmware)
        self.guards.use_firmware(firmware)

    def use_low_stack(self, is_low: bool) -> None:
        """A lone BLOAD file started as from tape in older states and replays, and still does."""
        is_low = is_low and self.setup.medium.has_low_stack
        if is_low != self._has_low_stack:
            self._has_low_stack, self._identity = is_low, None

    def use_disk(self, image: bytes | None) -> None:
        """Change to the disk that a state was saved with, before loading it."""
        if self.drive and image is not None and image is not self.setup.medium.disk:
            self.setup = self.setup._replace(medium=self.setup.medium._replace(disk=image))
            self.drive.insert(image)

    @property
    def sram(self) -> bytes | None:
        """What outlasts switching off: a cartridge's SRAM, or what was written to the disk."""
        return self.drive.kept() if self.drive else self.board.cartridge.sram

    def load_sram(self, sram: bytes) -> None:
        """Raises `ValueError` if it does not fit."""
        if self.drive:
            take_writes(self.drive.volume, sram)
        else:
            self.board.cartridge.load_sram(sram)

    def keep_sram(self, sram: bytes | None) -> None:
        """Take that of another build, unless this one has another mapper and no room for it."""
        if sram and (self.drive or len(sram) == self.board.cartridge.mapper.sram_size):
            self.load_sram(sram)

    def _power_on(self, address: int) -> None:
        if not self.board.cpu.time:
            self.board.reset_paging()

    def _page_in_program(self) -> None:
        board, medium = self.board, self.setup.medium
        devices = [board.firmware, board.firmware, board.ram, board.ram]
        if medium.kind == "dos":
            devices = [board.ram] * 4
        if medium.kind == "cartridge":
            start, stop = board.cartridge.address, board.cartridge.address + len(medium.rom)
            if start < 0x8000:
                devices[1] = board.cartridge
            reaches_page_2 = stop > 0x8000 or board.cartridge.mapper.registers
            if reaches_page_2 and not _has_variables_in_page_2(self.setup.program):
                devices[2] = board.cartridge
        for address, data in medium.loads:
            last = min(address + len(data) - 1, 0xFFFF)
            for page in range(address // PAGE_SIZE, last // PAGE_SIZE + 1):
                devices[page] = board.ram
        for page, device in enumerate(devices):
            if board.slots.devices[page] is not device:
                board.slots.page_in(device, page)

    def _load(self) -> None:
        for address, data in self.setup.medium.loads:
            self.board.slots.poke(address, data[: 0x10000 - address])

    def _set_started(self, started: bool) -> None:
        # A game's main loop may pass through its first instruction, where a watch would slow it.
        if started != self.started and self.setup.medium.kind == "cartridge":
            if started:
                self._init_watch.discard(*self._init)
            else:
                self._init_watch.add(*self._init)
        self.started = started

    def _enter(self, address: int) -> bool:
        medium, firmware, cpu = self.setup.medium, self.setup.firmware, self.board.cpu
        if address != medium.init:
            return False
        self._set_started(True)
        if medium.kind == "cartridge":
            return self.waiting
        if self.drive and (medium.kind != "bload" or self._has_low_stack):
            self.drive.install()
        if self.drive and medium.kind == "dos":
            # Our BIOS has left RAM alone, with what a test has put there.
            code = None if firmware.is_builtin else self.setup.program.data
            name = names.unpacked(names.packed(PurePath(self.setup.program.name).stem + ".COM"))
            self.drive.shell.start_program(name, code, medium.command)
        elif self.drive and medium.kind == "disk":
            self.drive.boot(medium.command)
        else:
            self._page_in_program()
            if not firmware.is_builtin:  # ours leaves RAM alone
                self._load()
            if self._has_low_stack:
                give_stack_of_drive(self.board)
            cpu["sp"] -= 2
            basic = firmware.main.symbols.get("no_basic", BASIC_RETURN)
            self.board.slots.poke(cpu["sp"], basic.to_bytes(2, "little"))
            cpu["pc"], cpu.interrupts_enabled = medium.entry, True
        cpu.skip(5, 1)
        return self.waiting

    def require_entry(self) -> None:
        if self.setup.medium.kind == "bare":
            raise MsxbenchError(
                f"{self.setup.program.name} is no cartridge: it has no 'AB' header, so its "
                "routines can be called but it cannot be run; begin it with 'cartridge LABEL'"
            )

    def start(self) -> None:
        """Let the BIOS set the machine up, and stop before the program's first instruction."""
        cpu, last = self.board.cpu, self.board.vdp.frame + LONGEST_BOOT
        self.waiting = True
        try:
            while not self.started and cpu.run(frame=last):
                pass
        finally:
            self.waiting = False
        if not self.started:
            message = "the BIOS never started the program"
            raise RunError([read_stack(self.places).diagnostic(message)])
        if not self.drive:
            self._page_in_program()

    def prepare_call(self, routine: str | int) -> None:
        """Start the program, and let its loader run on until the routine is there."""
        if not self.started:
            self.start()
        if self.basic:
            self.basic.bring_in(routine, self.board.vdp.frame + LONGEST_BOOT)

    @cached_property
    def loaders_entry(self) -> Location | None:
        """If a BASIC loader starts the program, the first machine code that it calls.

        If it waits for keys before that, or fails, it is where the CPU waits meanwhile.
        """
        if self.setup.medium.kind != "disk":
            return None
        trial = System(self.setup)
        with suppress(MsxbenchError), warnings.catch_warnings(action="ignore"):
            trial.start()
            if trial.board.cpu.pc != BASIC_RETURN:
                return None
            trial.prepare_call(BASIC_RETURN)
            if trial.basic and trial.basic.has_called:
                return trial.places.next_instruction()
        return Location("bios", BASIC_RETURN // BANK_SIZE, BASIC_RETURN)

    def save(self) -> State:
        observed = {name: observer.save() for name, observer in self.saved_observers.items()}
        if self.drive:
            observed["drive"] = self.drive.save()
        if self.basic:
            observed["basic"] = self.basic.save()
        if self._has_low_stack:
            observed["low_stack"] = {}
        return {**self.board.save(), "started": self.started, **observed}

    def load(self, state: State) -> None:
        self.board.load(state)
        if self.drive:
            self.drive.restore(state.get("drive"))
        if self.basic:
            self.basic.load(state.get("basic"))
        self.use_low_stack("low_stack" in state)
        self._set_started(bool(state.get("started")))
        for name, observer in self.saved_observers.items():
            observer.load(state.get(name))
