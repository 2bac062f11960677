"""Snapshots, and going to one: in the machine's own build, or in one that it brings along."""

from dataclasses import dataclass, field
from typing import Any

from msxbench.errors import MsxbenchError, UsageError
from msxbench.hardware.device import State
from msxbench.program import Program
from msxbench.runtime.boot.firmware import Firmware
from msxbench.runtime.choosing.choices import MachineOptions
from msxbench.runtime.stored import builds
from msxbench.runtime.system import Setup, System


@dataclass(frozen=True, repr=False)
class Snapshot:
    """A machine's whole state as plain data, and the machine and program that it fits."""

    state: State
    identity: dict[str, Any]
    # The built-in BIOS that it was running, which may be that of another release.
    firmware: Firmware | None = field(default=None, compare=False)
    # What `screen()` needs of the last frame, if VRAM changed while it was drawn.
    picture: Any = field(default=None, compare=False)
    # The build that it was running, if that came from a file: a state's, or an old replay's.
    program: Program | None = field(default=None, compare=False)
    # What observers of `Machine.on_snapshot` want back in `on_restore`. No file keeps it.
    notes: dict[str, Any] = field(default_factory=dict, compare=False)
    # The image under what it had written to its disk. A folder may have changed since.
    disk: bytes | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"<Snapshot of {self.identity['rom']} at frame {self.state['vdp']['frame']}>"


class Systems:
    """A machine's `own` system, and the `current` one, which may run another build of the program.

    A state or a replay can bring such a build along. A reset comes back to the machine's own.
    """

    def __init__(self, setup: Setup, asked: MachineOptions) -> None:
        self._setup, self._asked = setup, asked
        self.own = self.current = System(setup)

    def snapshot(self) -> Snapshot:
        system = self.current
        firmware = system.setup.firmware
        return Snapshot(
            system.save(),
            system.identity,
            firmware if firmware.is_builtin else None,
            system.board.vdp.recorded,
            None if system is self.own else system.setup.program,
            disk=system.setup.medium.disk,
        )

    def reset(self) -> Snapshot:
        """Returns the state at power-on, which it has gone to but for the SRAM."""
        sram = self.current.sram
        self.current = self.own
        self.own.use_firmware(self._setup.firmware)
        state = System(self._setup).save()
        power_on = Snapshot(state, self.own.identity, disk=self._setup.medium.disk)
        _load(self.own, power_on)
        self.own.keep_sram(sram)
        return power_on

    def restore(self, snapshot: Snapshot) -> None:
        """If the snapshot does not fit, nothing changes."""
        theirs = snapshot.identity
        if theirs is self.current.identity:
            _load(self.current, snapshot)
            return
        system = self._system_for(snapshot)
        ours = system.identity
        builds.require_settings(theirs, model=ours["model"], hz=ours["hz"], slot=ours["slot"])
        firmware = builds.firmware_of_state(self._setup.firmware, theirs, snapshot.firmware)
        self._require_no_stand_ins(system)
        picture, disk = system.board.vdp.recorded, system.setup.medium.disk
        before = Snapshot(system.save(), ours, system.setup.firmware, picture, disk=disk)
        try:
            _load(system, snapshot, firmware)
        except ValueError as error:
            _load(system, before, before.firmware)
            raise MsxbenchError(f"this state is damaged: {error}") from None
        self.current = system

    def follow_replay(self, sha1: str) -> None:
        """Before anything has run, change to an earlier release's game if `sha1` names it."""
        board = self.current.board
        if board.cpu.time or sha1 == self.current.identity["sha1"]:
            return
        setup = builds.setup_of_replay(self._setup, sha1, self._asked.mapper)
        if setup:
            system = System(setup)
            self._require_no_stand_ins(system)
            system.keep_sram(board.cartridge.sram)
            system.board.keys = board.keys
            self.current = system

    def _system_for(self, snapshot: Snapshot) -> System:
        theirs, asked = snapshot.identity, self._asked
        for system in self.current, self.own:
            if all(theirs.get(key) == system.identity[key] for key in ("sha1", "mapper")):
                return system
        setup = builds.setup_of_state(self._setup, theirs, snapshot.program, snapshot.firmware)
        # What was left to the program may have changed with it, but not what the user asked for.
        model = self._setup.model.name if asked.model else None
        builds.require_settings(theirs, model=model, hz=asked.hz, mapper=asked.mapper)
        return System(setup)

    def _require_no_stand_ins(self, system: System) -> None:
        if system is self.own or system is self.current:
            return
        from msxbench.runtime.calls.standins import stand_ins

        if stand_ins(self.current):
            raise UsageError(
                f"this needs another build of {system.setup.program.name}, in which nothing is "
                "replaced; load the state or play the replay first, and then call replace or "
                "replace_port"
            )


def _load(system: System, snapshot: Snapshot, firmware: Firmware | None = None) -> None:
    if firmware:
        system.use_firmware(firmware)
    system.use_disk(snapshot.disk)
    system.load(snapshot.state)
    system.board.vdp.recorded = snapshot.picture
