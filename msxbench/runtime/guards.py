"""Naming what a program needs and the machine lacks, where it would else show a black screen."""

import warnings
from contextlib import AbstractContextManager
from typing import NoReturn

from msxbench.errors import (
    Diagnostic,
    DiagnosticError,
    MachineWarning,
    MsxbenchError,
    Unsupported,
    UnsupportedAt,
)
from msxbench.hardware.board import Board
from msxbench.hardware.events import Subscription
from msxbench.msx import bios, ports
from msxbench.msx.memory import BANK_SIZE, BDOS
from msxbench.program import Program
from msxbench.runtime.backtrace import read_stack
from msxbench.runtime.boot.firmware import Firmware
from msxbench.runtime.boot.media import Medium
from msxbench.runtime.places import Places

OVERREAD = 256  # bytes; programs do copy a little more than their last table holds
REAL_BIOS = "give --bios (bios= in Python) the path of a dump of your own MSX's ROM"
_ADVICE = {
    **dict.fromkeys(bios.TURBO_R_ENTRIES, "it needs a turbo R, which is not emulated"),
    **dict.fromkeys(bios.MSX2_PLUS_ENTRIES, "it needs an MSX2+, so use --model msx2+"),
    **dict.fromkeys(bios.MSX2_ENTRIES, "it needs an MSX2, so use --model msx2"),
    **dict.fromkeys(bios.DISK_ENTRIES, "it needs a drive, which only a program on a disk has"),
    **dict.fromkeys(bios.BASIC_ENTRIES, f"it needs BASIC, so {REAL_BIOS}"),
}


class Guards:
    def __init__(
        self, board: Board, places: Places, firmware: Firmware, medium: Medium, program: Program
    ) -> None:
        self._board, self._places, self._medium = board, places, medium
        self._warned: set[str] = set()
        self._fm_register = self._last_read = self._reads_in_a_row = 0
        watch = board.watch
        self._in_firmware: list[Subscription] = []
        self.use_firmware(firmware)
        watch.execute(self._disk_call).add("ram", BDOS)
        tail = -len(medium.rom) % BANK_SIZE  # what its last bank lacks
        if tail:
            watch.execute(self._past_the_end).add("cartridge", len(medium.rom), tail)
        if tail > OVERREAD and not program.placed:
            past = watch.read(self._read_past_the_end)
            past.add("cartridge", len(medium.rom) + OVERREAD, tail - OVERREAD)
        watch.port_write(ports.FM_ADDRESS, self._select_fm)
        watch.port_write(ports.FM_DATA, self._write_fm)
        if not board.parts.model.has_v9938:
            watch.port_write(ports.VDP_INDIRECT, self._needs_v9938)

    def use_firmware(self, firmware: Firmware) -> None:
        while self._in_firmware:
            self._in_firmware.pop().remove()
        if firmware.is_builtin:
            execute = self._board.watch.execute
            basic = execute(self._no_basic).add("bios", firmware.main.symbols["no_basic"])
            missing, stray = execute(self._missing_entry), execute(self._stray)
            for chip, rom in firmware.roms.items():
                missing.add(chip, rom.symbols["unsupported"])
            for stretch in firmware.filler:
                stray.add(*stretch)
            self._in_firmware += basic, missing, stray

    def after_run(self) -> None:
        if feature := self._board.vdp.unsupported:
            self._warn(f"the program uses {feature}; it needs an MSX2+, so use --model msx2+")

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(message, MachineWarning, stacklevel=2)

    def fail(self, message: str, error: type[MsxbenchError] = Unsupported) -> NoReturn:
        """Stop the run. The error leads with the user's line that made the call, if any."""
        callers = read_stack(self._places).callers()
        notes = tuple(callers.lines())
        if callers.span:
            kind = UnsupportedAt if error is Unsupported else DiagnosticError
            raise kind([Diagnostic(message, callers.span, notes=notes)])
        raise error("\n  ".join([message, *notes]))

    def _missing_entry(self, address: int) -> None:
        slots, sp = self._board.slots, self._board.cpu["sp"]
        entry = int.from_bytes(slots.peek_block(sp, sp + 2), "little") - 3 & 0xFFFF
        where = self._places.locate(entry)
        rom = "sub-ROM" if where.chip == "subrom" else "BIOS"
        self._board.cpu.leave_routine()
        self._board.cpu["pc"] = entry
        name = self._places.name_at(where)
        advice = REAL_BIOS if where.chip == "subrom" else _ADVICE.get(entry, REAL_BIOS)
        if entry < bios.INTERRUPT_ENTRY:
            advice = f"a program that has crashed often gets there by 'rst'; else {advice}"
        self.fail(f"the built-in {rom} lacks the entry {name} ({entry:04X}h); {advice}")

    def _no_basic(self, address: int) -> None:
        raise Unsupported(
            "the program has returned to BASIC, which the built-in BIOS does not have; "
            "a game should end in a loop"
        )

    def _stray(self, address: int) -> None:
        what = "BASIC or its mathematics" if address >= bios.BASIC_START else "code of its own"
        hint = "; if it is an MSX2 entry, use --model msx2" if 0x15C <= address < 0x180 else ""
        self.fail(
            f"the program has jumped to {address:04X}h in the BIOS, which is no entry{hint}. "
            f"Either it has crashed, or it needs a real BIOS, which has {what} there: {REAL_BIOS}"
        )

    def _disk_call(self, address: int) -> None:
        if self._board.slots.peek(BDOS) != 0xC3 and address == BDOS:
            self.fail(
                f"the program has come to {BDOS:04X}h, the entry of the disk system (BDOS). "
                "Either it has crashed, or it needs a drive: run it from a disk image"
            )

    def _read_past_the_end(self, address: int, value: int) -> None:
        # Searches of the slots read a byte here and there. A missing table is read in a row.
        self._reads_in_a_row = self._reads_in_a_row + 1 if address == self._last_read + 1 else 0
        self._last_read = address
        if self._reads_in_a_row >= 16:
            self._past_the_end(address)

    def _past_the_end(self, address: int) -> None:
        self.fail(
            f"the program uses {address:04X}h, past the end of its {len(self._medium.rom):,} "
            "bytes: it is truncated, or else must be padded to a multiple of 8 KB",
            MsxbenchError,
        )

    def _select_fm(self, value: int) -> None:
        self._fm_register = value

    def _write_fm(self, value: int) -> None:
        if 0x20 <= self._fm_register <= 0x28 and value & 0x10:  # a note starts
            self._warn("the program plays FM sound (MSX-MUSIC), which is not emulated")

    def _needs_v9938(self, value: int) -> None:
        self._warn("the program uses the MSX2's video chip on an MSX1; try --model msx2")


def quietly() -> AbstractContextManager[None]:
    """For a run on a spare machine: what that meets, the real one reports when it gets there."""
    return warnings.catch_warnings(action="ignore", category=MachineWarning)
