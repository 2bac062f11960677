"""Writing symbol files for other tools. `project/debug_files.py` reads them."""

from collections.abc import Iterator

from msxbench.assembler.output.usage import bank_size
from msxbench.files import digest
from msxbench.program import Program

STAMP = "; for the program with SHA-1 "


def _banked(program: Program) -> Iterator[tuple[str, int, int]]:
    size = bank_size(program)
    return ((p.name, max(p.offset, 0) // size, p.address) for p in program.labels)


def openmsx(program: Program) -> str:
    # openMSX chooses its parser by the first line, so there is no heading.
    words = {name: v & 0xFFFF for name, v in program.symbols.items() if -0x8000 <= v <= 0xFFFF}
    # It skips comments, so they can tell us which bank is meant.
    in_banks = program.labels if bank_size(program) < 0x10000 else []
    notes = {p.name: f" ; offset {p.offset:06X}h" for p in in_banks if p.offset >= 0}
    lines = []
    for name, value in words.items():
        digits = f"{value:05X}" if value >= 0xA000 else f"{value:04X}"  # it starts with no letter
        lines.append(f"{name}: equ {digits}h{notes.get(name, '')}\n")
    return "".join(lines)


def noice(program: Program) -> str:
    """The one format in which openMSX keeps banks."""
    return "".join(f"DEF {name} 0x{bank << 16 | at:X}\n" for name, bank, at in _banked(program))


def emulicious(program: Program) -> str:
    return "".join(f"{bank:02X}:{at:04X} {name}\n" for name, bank, at in _banked(program))


FORMATS = {"openmsx": openmsx, "noice": noice, "emulicious": emulicious}


def text_of(program: Program, form: str) -> str:
    """A symbol file. A last comment, which other tools skip, says which program it is for."""
    return f"{FORMATS[form](program)}{STAMP}{digest(program.data)}\n"
