"""Assembling 16,000 lines in each dialect beside pyz80, and rebuilding them beside pasmo."""

import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from msxbench import assemble
from msxbench.assembler.dialects import NAMES, OURS
from tools.benchmark.rows import Figure, Row, best_of, require_same

LINES = 16_000
_ROUTINE = 40  # lines
_BANK = 16_000  # lines after which the address starts again, so that any length fits

# A # marks an immediate value, which only sdas needs.
_STATEMENTS = (
    "ld {r},{r2}",
    "ld {r},#{byte}",
    "ld {pair},#{word}",
    "ld hl,#{routine}",
    "ld a,({variable})",
    "ld ({variable}),a",
    "ld hl,({variable}+1)",
    "ld {r},(ix+{offset})",
    "ld (iy+{offset}),{r}",
    "ld {r},(hl)",
    "ld (hl),{r}",
    "inc {pair}",
    "dec {r}",
    "add hl,{pair}",
    "add a,{r}",
    "and #{byte}",
    "cp #{constant}",
    "or {r}",
    "bit {bit},{r}",
    "push {pair}",
    "pop {pair}",
    "out (152),a",
    "call {routine}",
    "jp {condition},{routine}",
    "jr {condition},{near}",
    "djnz {near}",
    "ret {condition}",
    "db {byte},{byte2},{offset},{constant}",
    "dw {routine},{word}",
)
MACROS = """
set_vdp: macro register,value
        ld a,value
        out (99h),a
        ld a,register+128
        out (99h),a
        endm
copy:   macro source,target,count
        ld hl,source
        ld de,target
        ld bc,count
        ldir
        endm
delay:  macro count
        ld b,count
.again: djnz .again
        endm
border: macro shade
        if shade > 15
        set_vdp 7,shade/16
        else
        set_vdp 7,shade
        endif
        endm
"""


def _lines(total: int, seed: int) -> Iterator[str]:
    """A game's mix of instructions, labels and comments, with references in both directions."""
    pick = random.Random(seed)
    yield from (f"LIMIT_{n}: equ {n}" for n in range(200))
    yield from (f"variable_{n}: equ {0xC000 + 2 * n}" for n in range(400))
    routines = (total - 600) // _ROUTINE
    for number in range(routines):
        yield "\torg 16384" if number * _ROUTINE % _BANK == 0 else ""
        yield f"; Routine number {number}"
        yield f"routine_{number}:"
        for line in range(_ROUTINE - 3):
            statement = pick.choice(_STATEMENTS).format(
                r=pick.choice("abcdehl"),
                r2=pick.choice("abcdehl"),
                pair=pick.choice(("bc", "de", "hl")),
                condition=pick.choice(("z", "nz", "c", "nc")),
                bit=pick.randrange(8),
                offset=pick.randrange(32),
                byte=pick.randrange(256),
                byte2=pick.randrange(256),
                word=pick.randrange(65536),
                constant=f"LIMIT_{pick.randrange(200)}",
                variable=f"variable_{pick.randrange(400)}",
                routine=f"routine_{pick.randrange(routines)}",
                near=f"loop_{number}",
            )
            label = f"loop_{number}:" if line == _ROUTINE // 2 else ""
            comment = f"\t; step {line} of {number}" if pick.random() < 0.25 else ""
            yield f"{label}\t{statement}{comment}"


def source(dialect: str, lines: int = LINES, seed: int = 80) -> str:
    """The same program in any dialect. pyz80 and pasmo both read that of "pasmo"."""
    text = "\n".join(_lines(lines, seed)) + "\n"
    if dialect == "sdas":
        text = re.sub(r"\t(db|dw|org) ", r"\t.\1 ", text).replace(": equ", " =")
        return "\t.area _MAIN (ABS)\n" + re.sub(r"\((i[xy])\+(\d+)\)", r"\2(\1)", text)
    if dialect in ("asmsx", "zma"):
        text = text.replace("(", "[").replace(")", "]").replace(": equ", " equ")
    return text.replace("#", "")


def macro_uses(lines: int, seed: int = 80) -> str:
    """Lines that each use one of `MACROS`."""
    pick, text = random.Random(seed), []
    for number in range(lines):
        uses = (
            f"set_vdp {pick.randrange(8)},{pick.randrange(256)}",
            f"copy part_{pick.randrange(0, lines, 20)},{pick.randrange(65536)},{number}",
            f"delay {pick.randrange(256)}",
            f"border {pick.randrange(256)}",
        )
        label = "" if number % 20 else f"part_{number}:"
        text.append(f"{label}\t{pick.choice(uses)}\n")
    return "".join(text)


def _run(program: str, *arguments: object) -> None:
    path = shutil.which(program, path=Path(sys.executable).parent) or program
    subprocess.run([path, *map(str, arguments)], check=True, capture_output=True)


def _whole_process(folder: Path, dialect: str | None, theirs: float) -> Row:
    path, output = folder / f"{dialect}.asm", folder / "ours.bin"
    path.write_text(source(dialect or OURS))
    named = ["--dialect", dialect] if dialect else []
    ours = best_of(5, lambda: _run("msxbench", "build", path, "-o", output, *named))
    require_same("the bytes", output.read_bytes(), (folder / "pyz80.bin").read_bytes())
    job = f"assemble, whole process, {dialect or 'no dialect named'}"
    return Row(job, LINES / ours, LINES / theirs, "lines/s", "pyz80", 5)


def _rebuild(folder: Path) -> Row:
    path, text, numbers = folder / "edited.asm", source("pasmo"), count()

    def edit_and_build() -> bytes:
        # The new line moves every label after it.
        path.write_text(text.replace("routine_9:\n", f"routine_9:\n\tld de,{next(numbers)}\n"))
        return assemble(path).data

    edit_and_build()
    ours = best_of(9, edit_and_build)
    theirs = best_of(9, lambda: _run("pasmo", path, folder / "pasmo.bin"))
    require_same("the bytes", assemble(path).data, (folder / "pasmo.bin").read_bytes())
    return Row("rebuild after a one-line edit", LINES / ours, LINES / theirs, "lines/s", "pasmo", 1)


def _unmarked_macros(folder: Path) -> Figure:
    path = folder / "macros.asm"
    path.write_text(MACROS + macro_uses(6000))
    words = "msxbench", "build", path, "-o", folder / "ours.bin"
    named = best_of(3, lambda: _run(*words, "--dialect", OURS))
    unnamed = best_of(3, lambda: _run(*words))
    return Figure("6,000 uses of macros, with no dialect named, take", unnamed / named, "× as long")


def rows() -> Iterator[Row | Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "peer.asm").write_text(source("pasmo"))
        arguments = f"--obj={folder / 'pyz80.bin'}", folder / "peer.asm"
        theirs = best_of(5, lambda: _run("pyz80", *arguments))
        for dialect in (None, *NAMES):
            yield _whole_process(folder, dialect, theirs)
        yield _rebuild(folder)
        yield _unmarked_macros(folder)
