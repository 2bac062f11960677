"""The programs of the survey. Each has a loop `play`, a routine `new_game` and a byte `lives`."""

import random
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tools.benchmark import assembling

_DISK_GAME = """
        org 100h
        call new_game
play:   ei
        halt
        ld de,block
        ld c,27h                ; read a record
        ld hl,1
        call 5
        or a
        call nz,rewind
        ld hl,80h
        ld bc,8098h
        otir
        jr play
rewind: ld hl,0
        ld (block+33),hl
        ld de,block
        ld c,0fh                ; open
        call 5
        ld hl,128
        ld (block+14),hl
        ret
new_game:
        ld a,3
        ld (lives),a
        ret
lives:  db 0
block:  db 0,"LEVEL7  DAT"
        ds 25
"""


def _new(folder: Path, *options: str) -> None:
    command = [sys.executable, "-m", "msxbench", "new", *options, str(folder)]
    subprocess.run(command, check=True, capture_output=True)


def _with_banks(folder: Path, mapper: str, banks: list[str]) -> None:
    """The small game, and a file for each further bank."""
    _new(folder)
    main = (folder / "main.asm").read_text()
    main = main.replace("cartridge start", f'cartridge start, "{mapper}"')
    for number, text in enumerate(banks, 2):
        (folder / f"bank{number}.asm").write_text(f"\tbank {number}\n\tmodule bank{number}\n{text}")
        main += f'\tinclude "bank{number}.asm"\n\tendmodule\n'
    (folder / "main.asm").write_text(main)


def _code(lines: int, seed: int) -> str:
    return re.sub("\torg .*", "", assembling.source("msxbench", lines, seed))


def _disk(folder: Path) -> None:
    folder.mkdir()
    (folder / "main.asm").write_text(_DISK_GAME)
    (folder / "msxbench.toml").write_text('source = "main.asm"\n')
    for number in range(40):
        (folder / f"level{number}.dat").write_bytes(random.Random(number).randbytes(16_000))


def _four_megabytes(folder: Path) -> None:
    numbers = range(2, 256)
    _with_banks(folder, "ascii16", [f'picture:\tincbin "{number}.bin"\n' for number in numbers])
    for number in numbers:
        (folder / f"{number}.bin").write_bytes(random.Random(number).randbytes(16_000))


def _macros(folder: Path) -> None:
    definitions = "\tendmodule\n" + assembling.MACROS + "\tmodule bank2\n"
    banks = [assembling.macro_uses(1500, seed) for seed in range(8)]
    _with_banks(folder, "ascii16", [definitions + banks[0], *banks[1:]])


GAMES: dict[str, Callable[[Path], None]] = {
    "small": _new,
    "C": lambda folder: _new(folder, "--c"),
    "disk": _disk,
    "4 MB": _four_megabytes,
    "macros": _macros,
    "160,000 lines": lambda folder: _with_banks(
        folder, "ascii16", [_code(4000, seed) for seed in range(40)]
    ),
}
