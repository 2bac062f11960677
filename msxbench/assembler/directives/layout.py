"""Directives that say where bytes go: addresses, phases and output files."""

from msxbench.assembler.directives.control import stray
from msxbench.assembler.directives.data import operands, reserve
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import Image
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax.statements import Directive, Statement


def address_of(asm: Assembly, text: str) -> int:
    address = asm.now(text)
    if asm.dialect.has_long_addresses:
        return address
    if not -0x8000 <= address <= 0xFFFF:
        asm.reports.warn("truncated", f"{address:X}h is not an address", text)
    return address & 0xFFFF


def _org(asm: Assembly, statement: Statement) -> None:
    """Change the address only: the bytes go on where the last ones ended."""
    (text,) = operands(asm, statement, 1)
    asm.emitter.change(address=address_of(asm, text))


def begin_phase(asm: Assembly, address: int) -> None:
    cursor = asm.emitter.cursor
    asm.emitter.move(cursor._replace(address=address, stored_at=cursor.stored_address))


def _phase(asm: Assembly, statement: Statement) -> None:
    (text,) = operands(asm, statement, 1)
    begin_phase(asm, address_of(asm, text))


def _dephase(asm: Assembly, statement: Statement) -> None:
    cursor = asm.emitter.cursor
    if cursor.stored_at is None:
        stray(asm, statement)
    else:
        asm.emitter.move(cursor._replace(address=cursor.stored_at, stored_at=None))


def new_image(asm: Assembly, name: str) -> Image:
    """An empty output file, which takes the place of any earlier one of that name."""
    if len(asm.emitter.images) > 1000:
        raise Problem("the source names more than 1,000 output files", name)
    asm.emitter.images[name] = Image(name, asm.where)
    return asm.emitter.images[name]


def end_of(asm: Assembly, image: Image) -> int:
    """How long an image is so far."""
    asm.spend(len(asm.emitter.segments) // 4)
    return max(
        (s.position + size for s, size in asm.emitter.extents() if s.image is image and size),
        default=0,
    )


def leave_hole(asm: Assembly, count: int) -> None:
    """Pass over addresses and their place in the output, and write nothing there."""
    cursor = asm.emitter.cursor
    asm.emitter.move(cursor._replace(image=None))
    reserve(asm, count)
    asm.emitter.move(cursor.moved(count))


def skip(asm: Assembly, count: int) -> None:
    """Reserve addresses that take no room in the output, as variables in RAM do."""
    position = asm.emitter.cursor.position
    leave_hole(asm, count)
    asm.emitter.change(position=position)


def boundary(asm: Assembly, text: str) -> int:
    """The operand of an `align`. It may pad a MegaROM, and so be past 64 KB."""
    size = asm.now(text)
    if size < 1:
        raise Problem(f"cannot align to {size}", text)
    return size


ORG = Directive(_org)
PHASE = Directive(_phase)
DEPHASE = Directive(_dephase)
