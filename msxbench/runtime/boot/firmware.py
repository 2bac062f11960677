"""The BIOS: our own, assembled on first use and then kept, or one from a file."""

import os
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msxbench.errors import MsxbenchError, Unsupported
from msxbench.files import BUNDLED, digest, read_file
from msxbench.hardware.board import Board
from msxbench.hardware.memory.banks import Chip
from msxbench.hardware.memory.slots import ALL_WINDOWS
from msxbench.msx.bios import GENERATION_BYTE, HZ_BYTE, MAIN_ROM_SIZE, SUB_ROM_SIZE
from msxbench.msx.memory import BANK_SIZE, PAGE_SIZE, Slot
from msxbench.msx.models import GENERATIONS, MODELS, Model
from msxbench.program import Program
from msxbench.project.targets import assemble
from msxbench.runtime.kept import kept

DI, JP = 0xF3, 0xC3


class Firmware(NamedTuple):
    main: Program
    sub: Program
    is_builtin: bool
    filler: tuple[tuple[str, int, int], ...] = ()  # the chip, offset and size of what is no code

    @property
    def roms(self) -> dict[str, Program]:
        """By the name of their chip."""
        return {"bios": self.main, "subrom": self.sub} if self.sub.data else {"bios": self.main}

    @property
    def sha1(self) -> str:
        return digest(self.main.data + self.sub.data)

    @property
    def generation(self) -> int:
        return self.main.data[GENERATION_BYTE]

    @property
    def hz(self) -> int:
        return 50 if self.main.data[HZ_BYTE] & 0x80 else 60


def builtin(model: Model, hz: int) -> Firmware:
    is_expanded = model.own_slots[0] != Slot(0)
    return _assembled(model.generation, hz, max(model.ram_start, 0x8000), is_expanded)


@cache
def _assembled(generation: int, hz: int, ram_start: int, is_slot_0_expanded: bool) -> Firmware:
    name = f"bios-{generation}-{hz}-{ram_start:04X}-{is_slot_0_expanded:d}"
    return kept(name, lambda: _assemble(generation, hz, ram_start, is_slot_0_expanded))


def _assemble(generation: int, hz: int, ram_start: int, is_slot_0_expanded: bool) -> Firmware:
    msx2 = generation > 0
    defines = {"MSX2": int(msx2), "HZ": hz, "RAM_START": ram_start}
    if generation > 1:
        defines["MSX2_PLUS"] = 1
    if is_slot_0_expanded:
        defines["SLOT_0_EXPANDED"] = 1
    main = assemble(BUNDLED / "bios" / "main.asm", defines=defines)
    main.name = "built-in"
    roms = Firmware(main, assemble(BUNDLED / "bios" / "sub.asm") if msx2 else Program(b""), True)
    filler = tuple(
        (name, placed.offset, placed.size)
        for name, rom in roms.roms.items()
        for placed in rom.placed
        # Anything shorter is a gap in the table of entries.
        if placed.kind == "padding" and placed.offset >= 0 and placed.size > 2
    )
    return roms._replace(filler=filler)


def exchange(board: Board, firmware: Firmware) -> None:
    """Give a board's ROMs other contents of the same size. Watches on them stay where they are."""
    board.parts = board.parts._replace(bios=firmware.main.data, subrom=firmware.sub.data)
    for name, rom in firmware.roms.items():
        chip, fresh = board.chips[name], Chip(name, len(rom.data), rom.data)
        for number in range(chip.count):
            bank = chip[number]
            bank.data = fresh[number].data
            bank.traps.clear()
            board.slots.set_marks(bank, 0, bytes(fresh[number].marks))
            for kind in board.watch.memory:
                board.watch.remark(kind, bank, 0, BANK_SIZE)
    for device in set(board.slots.devices):
        board.slots.update(device, ALL_WINDOWS)


def for_model(model: Model, hz: int, folder: str | os.PathLike[str] | None) -> Firmware:
    """The right one in C-BIOS's folder, or else our own."""
    if folder is None:
        return builtin(model, hz)
    country = "_jp" if hz == 60 else ""
    name = GENERATIONS[model.generation].lower()
    return from_file(Path(folder, f"cbios_main_{name}{country}.rom"))


def from_file(location: str | os.PathLike[str]) -> Firmware:
    """A main ROM, with the sub-ROM after it or beside it."""
    path = Path(location)
    data = read_file(path, MAIN_ROM_SIZE + SUB_ROM_SIZE)
    if len(data) not in (MAIN_ROM_SIZE, MAIN_ROM_SIZE + SUB_ROM_SIZE) or data[0] not in (DI, JP):
        raise MsxbenchError(f"{path} is no MSX BIOS: one has 32 KB and starts with 'di' or 'jp'")
    main, sub = data[:MAIN_ROM_SIZE], data[MAIN_ROM_SIZE:]
    generation = main[GENERATION_BYTE]
    if all(model.generation != generation for model in MODELS.values()):
        raise Unsupported(f"{path} is for a turbo R, which is not emulated")
    if generation and not sub:
        sub = _sub_rom_beside(path)
    logo = path.with_name(f"cbios_logo_{GENERATIONS[generation].lower()}.rom")
    if path.name.startswith("cbios_main") and logo.is_file():
        main += read_file(logo, PAGE_SIZE)
    return Firmware(Program(main, name=path.name), Program(sub), False)


def _sub_rom_beside(path: Path) -> bytes:
    """The sub-ROM in the same folder whose name is most like the main ROM's."""
    found = {
        other.name: data
        for other in sorted(path.parent.iterdir())
        if other.is_file()
        and other.stat().st_size == SUB_ROM_SIZE
        and (data := read_file(other, SUB_ROM_SIZE)).startswith(b"CD")
    }
    if not found:
        raise MsxbenchError(f"{path} is an MSX2 BIOS, and needs its 16 KB sub-ROM in its folder")
    return found[max(found, key=lambda name: SequenceMatcher(None, name, path.name).ratio())]
