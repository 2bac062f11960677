"""Our own directives for what an MSX program is: a cartridge and its banks, RAM, a BLOAD file."""

from msxbench.assembler.directives import data, maps, packing
from msxbench.assembler.directives.control import stray
from msxbench.assembler.directives.data import operands, perform
from msxbench.assembler.directives.layout import address_of
from msxbench.assembler.directives.mapper_mark import add_mark
from msxbench.assembler.passes import variables
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import RAM, Region, Segment
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax import fields
from msxbench.assembler.syntax.statements import Directive, Statement, Where
from msxbench.assembler.syntax.symbols import HIDDEN
from msxbench.errors import did_you_mean
from msxbench.msx.cartridge import rom_size
from msxbench.msx.mappers import MAPPERS
from msxbench.msx.memory import WORK_AREA

_BLOAD_END = f"{HIDDEN}bload"
_BANK_COUNT = "__BANKS__"


class MsxLayout:
    def __init__(self) -> None:
        self.banks: dict[int, Segment] = {}  # where each one left off
        self.next_variable = RAM.address
        self.outside_ram: Segment | None = None  # where to go on after `endram`
        self.ram_opened: Where | None = None
        self.bload: Segment | None = None


def _begin(asm: Assembly, statement: Statement) -> None:
    if asm.mapper or asm.state(MsxLayout).bload:
        raise Problem("there is a 'cartridge' or 'bload' already", statement.word)
    image = asm.emitter.cursor.image
    if any(size and segment.image is image for segment, size in asm.emitter.extents()):
        raise Problem(f"'{statement.word}' must come before any code or data", statement.word)
    _outside_ram(asm, statement)


def _outside_ram(asm: Assembly, statement: Statement) -> None:
    if asm.state(MsxLayout).outside_ram:
        raise Problem(f"'{statement.word}' cannot stand inside a 'ram' block", statement.word)


def _cartridge(asm: Assembly, statement: Statement) -> None:
    entry, mapper = operands(asm, statement, 1, 2)
    name = mapper.strip("\"'").lower() or "plain"
    if name not in MAPPERS:
        hint = did_you_mean(name, MAPPERS) or f"; there are {', '.join(MAPPERS)}"
        raise Problem(f"unknown mapper '{name}'{hint}", mapper)
    _begin(asm, statement)
    asm.mapper = name
    if name != "plain":
        asm.defines[f"__{name.upper().replace('-', '_')}__"] = "1"  # as lib/banks.asm asks
    image = asm.emitter.cursor.image or asm.emitter.images[""]
    image.fill, image.exclusive = 0xFF, True
    region = Region("ROM" if name == "plain" else "bank 0", 0x4000, MAPPERS[name].bank_size, 0, 0)
    asm.state(MsxLayout).banks[0] = Segment(0, 0x4000, image, 0, region)
    asm.emitter.move(asm.state(MsxLayout).banks[0])
    asm.emitter.emit(b"AB")
    perform(asm, data.encode_values(asm.dialect, [entry], fields.WORD, strings=False))
    asm.emitter.emit(bytes(12) + MAPPERS[name].signature)


def _bank(asm: Assembly, statement: Statement) -> None:
    number_text, address_text = operands(asm, statement, 1, 2)
    _outside_ram(asm, statement)
    if asm.mapper in (None, "plain"):
        message = "'bank' needs a cartridge with a mapper, such as: cartridge main, \"ascii8\""
        raise Problem(message, statement.word)
    layout, mapper = asm.state(MsxLayout), MAPPERS[asm.mapper or ""]
    number, size, count = asm.now(number_text), mapper.bank_size, mapper.most_banks
    if not 0 <= number < count:
        raise Problem(f"the {asm.mapper} mapper has banks 0 to {count - 1}", number_text)
    _leave_bank(asm)
    usual = 0x4000 + number * size if number * size < 0x8000 else 0x8000
    address = address_of(asm, address_text) if address_text else usual
    if address not in range(0x4000, 0xC000, size):
        windows = ", ".join(f"{window:X}h" for window in range(0x4000, 0xC000, size))
        raise Problem(f"the {asm.mapper} mapper shows a bank at {windows}", address_text)
    region = Region(f"bank {number}", address, size, number * size, number)
    start = Segment(0, address, layout.banks[0].image, number * size, region)
    cursor = layout.banks.setdefault(number, start)
    if address_text and cursor.region != region:
        raise Problem(f"bank {number} was begun at another address", address_text)
    asm.emitter.move(cursor)


def _leave_bank(asm: Assembly) -> None:
    cursor = asm.emitter.cursor
    if cursor.image and cursor.region:
        asm.state(MsxLayout).banks[cursor.region.number] = cursor


def org(asm: Assembly, address: int) -> bool:
    """Do an `org` if it has a meaning of ours. In a cartridge, an address is a place in the ROM."""
    layout, cursor = asm.state(MsxLayout), asm.emitter.cursor
    if cursor.stored_at is not None:
        return False
    if layout.outside_ram:
        asm.emitter.move(_variables(address))
    elif layout.bload:
        if address < layout.bload.address:
            raise Problem(f"{address:X}h is below the start of the BLOAD file", asm.statement.rest)
        asm.emitter.move(layout.bload.moved(address - layout.bload.address))
    elif asm.mapper:
        _org_in_cartridge(asm, address)
    else:
        return False
    return True


def _org_in_cartridge(asm: Assembly, address: int) -> None:
    last = next(segment for segment in reversed(asm.emitter.segments) if segment.image)
    region = last.region or RAM
    _leave_bank(asm)
    if region.address <= address < region.address + region.size:
        position = region.position + address - region.address
        asm.emitter.move(Segment(0, address, last.image, position, region))
    elif address >= RAM.address:
        asm.emitter.move(_variables(address))
    else:
        advice = "for code that runs elsewhere, use 'phase'"
        raise Problem(f"{address:X}h is outside {region.name}; {advice}", asm.statement.rest)


def _variables(address: int) -> Segment:
    return Segment(0, address, None, 0, RAM if RAM.address <= address < WORK_AREA else None)


def _ram(asm: Assembly, statement: Statement) -> None:
    (address,) = operands(asm, statement, 0, 1)
    _outside_ram(asm, statement)
    layout = asm.state(MsxLayout)
    start = address_of(asm, address) if address else layout.next_variable
    layout.outside_ram, layout.ram_opened = asm.emitter.cursor, asm.where
    asm.emitter.move(_variables(start))


def _endram(asm: Assembly, statement: Statement) -> None:
    layout = asm.state(MsxLayout)
    if not layout.outside_ram:
        return stray(asm, statement)
    # A block elsewhere, such as in SRAM or the BIOS's work area, does not draw later ones there.
    if asm.emitter.cursor.region:
        layout.next_variable = asm.emitter.address
    asm.emitter.move(layout.outside_ram)
    layout.outside_ram = None


def _bload(asm: Assembly, statement: Statement) -> None:
    entry, address = operands(asm, statement, 1, 2)
    start = address_of(asm, address) if address else 0xC000
    _begin(asm, statement)
    asm.emitter.change(address=start - 7 & 0xFFFF)
    last = asm.symbols.look_up((_BLOAD_END,), "", asm.where)
    values = [
        (3, fields.WORD, lambda _: last, ""),
        (5, fields.WORD, asm.dialect.expressions[entry], entry),
    ]
    perform(asm, fields.with_values(b"\xfe" + start.to_bytes(2, "little") + bytes(4), values))
    region = Region("RAM", start, max(WORK_AREA - start, 0), asm.emitter.cursor.position)
    asm.state(MsxLayout).bload = asm.emitter.cursor._replace(address=start, region=region)
    asm.emitter.change(address=start, region=region)


def _reach(segment: Segment, size: int) -> int:
    """How long a ROM must be. A place that is only named counts, but not the end of a full bank."""
    region = segment.region
    is_at_end = region and segment.position >= region.position + region.size
    return segment.position + (size if is_at_end else max(size, 1))


def finish(asm: Assembly) -> None:
    layout = asm.state(MsxLayout)
    if layout.outside_ram:
        asm.reports.error("this 'ram' has no 'endram'", "ram", layout.ram_opened)
    if layout.bload:
        image = layout.bload.image
        end = max(s.position + size for s, size in asm.emitter.extents() if s.image is image)
        asm.define(_BLOAD_END, layout.bload.address + end - layout.bload.position - 1)
    if asm.mapper:
        image = layout.banks[0].image
        assert image
        size = max(_reach(s, size) for s, size in asm.emitter.extents() if s.image is image)
        image.size = rom_size(size, asm.mapper)
        if _BANK_COUNT in asm.symbols.used:
            asm.define(_BANK_COUNT, max(image.size // MAPPERS[asm.mapper].bank_size, 1))
        asm.emitter.usage += [(bank.region, 0) for bank in layout.banks.values() if bank.region]
    packing.finish(asm)


def link(asm: Assembly) -> None:
    first_bank = asm.state(MsxLayout).banks.get(0)
    if first_bank and first_bank.image and asm.mapper and asm.mapper != "plain":
        add_mark(first_bank.image, asm.emitter.stream, asm.mapper)
    variables.check_values(asm)


DIRECTIVES = {
    "cartridge": Directive(_cartridge),
    "bank": Directive(_bank),
    "ram": Directive(_ram, role="ram"),
    "endram": Directive(_endram),
    "bload": Directive(_bload),
    "incpng": data.INCPNG,
    **maps.DIRECTIVES,
    **packing.DIRECTIVES,
}
