"""From a program and the user's options to a `Setup`: plain settings, each with its reason.

All guessing about the machine ends here. The system that is then built only does what they say.
"""

import hashlib
import os
import pickle
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from msxbench.disks.fat import Volume
from msxbench.disks.sectors import Sectors
from msxbench.errors import MachineWarning, MsxbenchError, UnknownName, UsageError
from msxbench.hardware.board import Board
from msxbench.msx.cartridge import header_offset
from msxbench.msx.mappers import MAPPERS
from msxbench.msx.memory import Slot
from msxbench.msx.models import GENERATIONS, MODELS, MSX1, MSX2, MSX2_PLUS, Model
from msxbench.program import Program
from msxbench.runtime.boot import firmware
from msxbench.runtime.boot.mapper_clues import read_clues
from msxbench.runtime.boot.media import Medium, disk_beside, has_drive, medium_of
from msxbench.runtime.choosing.records import model_of
from msxbench.runtime.choosing.trials import play, trial_board, try_mappers
from msxbench.runtime.dos.starting import has_own_boot_code, loader_needs_msx2_plus
from msxbench.runtime.kept import kept
from msxbench.runtime.system import Setup

_CARTRIDGE_SLOTS = [Slot(1), Slot(2), *(Slot(n, subslot) for n in (1, 2) for subslot in range(4))]
SLOTS = {str(slot): slot for slot in _CARTRIDGE_SLOTS}
TRIAL_FRAMES = 600
_SUBSLOT_FRAMES = 64
_CHOOSES_SLOT = re.compile(rb"\x32\xff\xff|[\xcd\xc3]\x24\x00")  # ld (0FFFFh),a, or ENASLT

# Bytes that an MSX1 program has only by chance, or because it adapts to an MSX2.
_HINTS = re.compile(
    rb"[\xd3\x0e][\x9a\x9b]"  # the palette and register ports
    rb"|\x01[\x9a\x9b]"  # the same, with ld bc
    rb"|\x3e[\x88-\x8e\x90-\x97]\xd3\x99"  # registers 8 to 23; R#15 changes no picture
    rb"|[\xcd\xc3][\x5c\x5f\x6b\x6e\x71\x74\x77]\x01"  # the MSX2's BIOS entries
    rb"|\x3e[\x04-\x08].{0,6}[\xcd\xc3]\x5f\x00"  # CHGMOD to screens 4 to 8
    rb"|[\x3a\x21]\x2d\x00",  # asking which MSX this is
    re.DOTALL,
)
_V9958_HINTS = re.compile(
    rb"\x3e[\x99-\x9b](\xfb?\xd3\x99|\xed\x79)"  # registers 25 to 27
    rb"|[\x01\x0e][\x19-\x1b].{0,4}[\xcd\xc3]\x47\x00"  # the same through WRTVDP
    rb"|\x2e[\x19-\x1b]\xcd|\x3e[\x19-\x1b]\xcd",  # or as the argument of a C function
    re.DOTALL,
)
_DEMAND = re.compile(
    rb"MSX[ -]?2.{0,20}(requir|need|only)|(requir|need|only).{0,20}MSX[ -]?2", re.IGNORECASE
)
_BITMAP_SCREEN = re.compile(rb"\x3e[\x04-\x08](\x32..)?[\xcd\xc3]\x5f\x00", re.DOTALL)


class MachineOptions(NamedTuple):
    """What the user has asked for. None leaves it to the program."""

    model: str | Model | None = None
    hz: int | None = None
    mapper: str | None = None
    bios: str | os.PathLike[str] | None = None
    slot: int | str | None = None
    arguments: str | None = None


def choose(program: Program, asked: MachineOptions) -> Setup:
    """An option comes first, then what the program's project states, and then a guess."""
    reasons = {}
    for name in "model", "hz", "mapper", "slot":
        if getattr(asked, name):
            reasons[name] = "an option"
        elif getattr(program, name, None):
            reasons[name] = "the project file or the source"
    named = asked.model or program.model
    model = model_of(named) if named else None
    hz, mapper = asked.hz or program.hz, asked.mapper or program.mapper
    if hz not in (None, 50, 60):
        raise UsageError(f"an MSX shows 50 or 60 frames a second, not {hz!r}")
    if mapper is None:
        mapper, reasons["mapper"] = _mapper_needed(program)
    elif mapper not in MAPPERS:
        raise UnknownName("mapper", str(mapper), MAPPERS)
    medium = medium_of(program, mapper)
    if asked.arguments:
        if medium.disk is None:
            raise UsageError(f"{program.name} takes no arguments: it is no DOS program or disk")
        medium = medium._replace(command=asked.arguments)
        if medium.kind == "dos":
            medium = medium._replace(disk=disk_beside(program, asked.arguments))

    if asked.bios is None or os.path.isdir(asked.bios):  # noqa: PTH112
        if model is None:
            model, reasons["model"] = _model_needed(medium)
        roms = firmware.for_model(model, hz or model.hz, asked.bios)
    else:
        roms = firmware.from_file(asked.bios)
    if model is None:
        model = next(one for one in MODELS.values() if one.generation == roms.generation)
        reasons["model"] = "the BIOS"
    if model.generation != roms.generation:
        raise UsageError(
            f"{asked.bios} is the BIOS of an {GENERATIONS[roms.generation]}, "
            f"not an {GENERATIONS[model.generation]}"
        )
    reasons.setdefault("hz", "the model" if roms.is_builtin else "the BIOS")
    reasons.setdefault("slot", "the first that is free")
    _require_ram(program, medium, model)
    slot = _cartridge_slot(model, asked.slot)
    return Setup(program, medium, roms, model, hz or roms.hz, slot, asked.bios, reasons)


def change(setup: Setup, asked: MachineOptions) -> Setup:
    """The same but for what is asked. The BIOS, perhaps an earlier release's, stays if it can."""
    model, slot, bios = model_of(asked.model or setup.model), asked.slot, asked.bios or setup.bios
    if slot is None and setup.slot.primary in model.cartridge_slots:
        slot = str(setup.slot)
    hz, mapper = asked.hz or setup.hz, asked.mapper or setup.medium.mapper
    changed = choose(setup.program, MachineOptions(model, hz, mapper, bios, slot))
    command = setup.medium.command if asked.arguments is None else asked.arguments
    changed = changed._replace(
        medium=changed.medium._replace(disk=setup.medium.disk, command=command)
    )
    if (model, hz) == (setup.model, setup.hz) and asked.bios is None:
        changed = changed._replace(firmware=setup.firmware)
    still = {name: reason for name, reason in setup.reasons.items() if not getattr(asked, name)}
    return changed._replace(reasons={**changed.reasons, **still})


def with_builtin_bios(setup: Setup) -> Setup:
    return setup._replace(firmware=firmware.builtin(setup.model, setup.hz), bios=None)


def _cartridge_slot(model: Model, asked: int | str | None) -> Slot:
    if asked is None:
        return Slot(model.cartridge_slots[0])
    slot = SLOTS.get(str(asked))
    if slot is None:
        raise UsageError(
            f"a cartridge goes in slot 1 or 2, or a subslot such as '2-1', not {asked}"
        )
    if slot.primary not in model.cartridge_slots:
        raise UsageError(f"the model {model.name} has no room for a cartridge in slot {slot}")
    return slot


def _require_ram(program: Program, medium: Medium, model: Model) -> None:
    if medium.disk is not None and model.ram_start > 0xC000:
        raise MsxbenchError(f"the model {model.name} has too little RAM for a disk drive")
    for address, _ in medium.loads:
        if address < model.ram_start:
            raise MsxbenchError(
                f"{program.name} loads at {address:04X}h, "
                f"but the model {model.name} has RAM only from {model.ram_start:04X}h"
            )


def _mapper_needed(program: Program) -> tuple[str, str]:
    """The mapper, and the reason for it."""
    if header_offset(program.data) is None or has_drive(program):
        return "plain", "it is no cartridge"
    clues = read_clues(program.data, program.name)
    if len(clues.candidates) == 1:
        return clues.candidates[0], clues.reason
    mapper, is_known = try_mappers(program.data, clues)
    if is_known:
        return mapper, f"{clues.reason}, and a trial run"
    warnings.warn(
        f"the mapper of {program.name} is a guess: {mapper}. If the program goes wrong, name "
        "another with --mapper (mapper= in Python), or in the file's name, as in [ASCII8]",
        MachineWarning,
        stacklevel=4,
    )
    return mapper, "a guess"


@lru_cache(maxsize=8)
def _model_needed(medium: Medium) -> tuple[Model, str]:
    """An MSX1, unless the program shows something that an MSX1 cannot; and the reason."""
    if medium.kind == "disk" and medium.disk:
        volume = Volume(Sectors(medium.disk))
        if not has_own_boot_code(volume) and loader_needs_msx2_plus(volume, medium.command):
            return MSX2_PLUS, "its loader asks for a screen of the MSX2+"
    if medium.kind in ("dos", "disk"):
        start = medium.loads[0][1] if medium.loads else medium.disk or b""
        if _CHOOSES_SLOT.search(start) and _trial(medium, MSX2, _SUBSLOT_FRAMES, _misses_ram):
            return MODELS["msx2-eu"]._replace(hz=60), "it looked for RAM in slot 3-0 in a trial run"
        return MSX2, "most programs on disk are for an MSX2"
    code = b"".join(data for _, data in medium.loads) or medium.rom
    if _V9958_HINTS.search(code) and _trial(medium, MSX2_PLUS, TRIAL_FRAMES, _uses_v9958):
        return MSX2_PLUS, "it used what only an MSX2+ has in a trial run"
    if _BITMAP_SCREEN.search(code):
        return MSX2, "it asks the BIOS for a screen of the MSX2"
    # A small program cannot have much packed away, so its bytes tell.
    if medium.kind == "bare" or (len(code) <= 0x10000 and not _HINTS.search(code)):
        return MSX1, "its bytes do not ask for an MSX2"
    if _trial(medium, MSX2, TRIAL_FRAMES, _uses_msx2):
        return MSX2, "it used what only an MSX2 has in a trial run"
    if b"MSX" in code[16:] and _trial(medium, MSX1, TRIAL_FRAMES // 10, _asks_for_msx2):
        return MSX2, "it asked for an MSX2 on screen in a trial run"
    return MSX1, "it used nothing of an MSX2 in a trial run"


def _trial(medium: Medium, model: Model, frames: int, shows: Callable[[Board], object]) -> bool:
    def run() -> bool:
        with suppress(MsxbenchError):
            return play(trial_board(medium, model), frames, shows)
        return False

    subject = hashlib.sha1(pickle.dumps((medium, model.name, frames, shows.__name__))).digest()
    return kept(f"trial-{subject[0]:02x}", run, subject)  # so that there are at most 256 files


def _misses_ram(board: Board) -> object:
    """Whether it has put slot 3-0 at 8000h, where many an MSX2 has RAM and ours has nothing."""
    primary, secondary = board.slots.primary >> 4 & 3, board.slots.secondary[3] >> 4 & 3
    return (primary, secondary) == (3, 0)


def _uses_v9958(board: Board) -> object:
    """YJK colours, or horizontal scrolling."""
    mode, columns, pixels = board.vdp.registers[25:28]
    return mode & 0x1B or columns or pixels


def _uses_msx2(board: Board) -> object:
    """The V9938's screens, line interrupt, scrolling, commands or memory, or the memory mapper."""
    registers = board.vdp.registers
    has_new_mode, scrolls = registers[0] & 0x1C, registers[23]
    has_command, has_high_vram = any(registers[40:44]), registers[14]
    is_tall = board.vdp.lines != 192
    has_more_ram = len(board.ram.chip) > 8
    return has_new_mode or is_tall or scrolls or has_command or has_high_vram or has_more_ram


def _asks_for_msx2(board: Board) -> object:
    names = board.vdp.layout.name_table
    return _DEMAND.search(board.vdp.vram[names : names + 960])
