"""What asMSX makes of memory: a ROM, a MegaROM, a BLOAD file or an MSX-DOS program.

While a pass runs, a byte's position is its address, or its place in a MegaROM.
"""

from msxbench.assembler.directives import data, layout
from msxbench.assembler.directives.data import named
from msxbench.assembler.passes.assembly import Assembly, Dialect
from msxbench.assembler.passes.fitting import statement_at
from msxbench.assembler.passes.images import Image, Region
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax import fields
from msxbench.assembler.syntax.statements import Action, Directive, Statement
from msxbench.assembler.syntax.symbols import Later, Value
from msxbench.msx.mappers import MAPPERS
from msxbench.msx.memory import BANK_SIZE, PAGE_SIZE

_MAPPERS = {"konami": 32, "konami-scc": 64, "ascii8": 256, "ascii16": 256}  # and their subpages
_SUFFIXES = {"": ".z80", "rom": ".rom", "megarom": ".rom", "basic": ".bin", "msxdos": ".com"}
_CARTRIDGE_HEADER, _BLOAD_HEADER = 16, 7  # bytes
_ROM_START, _ROM_END = 0x4000, 0xC000


class AsmsxOutput:
    def __init__(self) -> None:
        self.kind = ""  # the directive that has chosen it
        self.name = ""
        self.size = 0  # that `.size` asks for
        self.entry: Value = 0
        self.first, self.last = 0xFFFF, 0  # address
        self.subpages: set[int] = set()
        self.subpage: Region | None = None  # the current one
        self.bload_header: int | None = None  # the number of its segment


def _go_to(asm: Assembly, address: int) -> None:
    output = asm.state(AsmsxOutput)
    position, region = address, output.subpage
    if region and address >= region.address:
        position += region.position - region.address
    elif output.kind == "megarom":
        region = Region("the memory outside the subpages", address, 0, address)
    asm.emitter.change(address=address, position=position, region=region, stored_at=None)


def _pass_over(asm: Assembly, count: int) -> None:
    """Nothing is written there, so it is part of the output only if more bytes follow."""
    cursor = asm.emitter.cursor
    if not 0 <= count <= 0x10000 - cursor.stored_address:
        raise Problem(data.negative_size(count, asm.statement.rest), asm.statement.rest)
    asm.emitter.change(region=None)
    layout.leave_hole(asm, count)
    asm.emitter.change(region=cursor.region)


def _ds(asm: Assembly, statement: Statement) -> None:
    (count,) = data.operands(asm, statement, 1)
    output = asm.state(AsmsxOutput)
    output.first = min(output.first, asm.emitter.cursor.stored_address)
    _pass_over(asm, asm.now(count))


def _variable(size: int) -> Directive:
    def run(asm: Assembly, statement: Statement) -> None:
        data.operands(asm, statement, 0)
        _pass_over(asm, size)

    return Directive(run, kind="space")


def _page(asm: Assembly, statement: Statement) -> None:
    page = asm.now(statement.rest)
    if not 0 <= page <= 3:
        raise Problem(f"there are pages 0 to 3, and no page {page}", statement.rest)
    asm.state(AsmsxOutput).subpage = None
    _go_to(asm, page * PAGE_SIZE)


def _choose(asm: Assembly, kind: str) -> AsmsxOutput:
    output = asm.state(AsmsxOutput)
    if output.kind not in ("", kind):
        message = f"the output has been chosen already, by '.{output.kind}'"
        raise Problem(message, asm.statement.word)
    output.kind = kind
    return output


def _cartridge_header(asm: Assembly, output: AsmsxOutput) -> None:
    asm.emitter.emit(b"AB")
    asm.emitter.emit_value(fields.WORD, Later(lambda: asm.symbols.force(output.entry)))
    asm.emitter.emit(bytes(_CARTRIDGE_HEADER - 4))
    output.entry = output.entry or asm.emitter.address


def _begin_subpage(asm: Assembly, number: int, address: int) -> None:
    output, size = asm.state(AsmsxOutput), MAPPERS[asm.mapper or ""].bank_size
    output.subpages.add(number)
    output.subpage = Region(f"subpage {number}", address, size, number * size, number)
    _go_to(asm, address)


def _megarom(asm: Assembly, statement: Statement) -> None:
    number = asm.now(statement.rest or "0")
    if not 0 <= number < len(_MAPPERS):
        raise Problem("expected Konami, KonamiSCC, ASCII8 or ASCII16", statement.rest)
    output = _choose(asm, "megarom")
    asm.mapper = list(_MAPPERS)[number]
    _begin_subpage(asm, 0, _ROM_START)
    _cartridge_header(asm, output)


def _subpage_at(asm: Assembly, statement: Statement) -> tuple[str, int]:
    """What stands before `at`, and the address after it."""
    if not asm.mapper:
        raise Problem(f"'{statement.word}' needs a '.megarom' above it", statement.word)
    words = statement.rest.split()
    if "at" not in map(str.lower, words):
        raise Problem("expected a subpage and an address, as in: 1 at 8000h", statement.rest)
    at = [word.lower() for word in words].index("at")
    address = asm.now(" ".join(words[at + 1 :]))
    if not _ROM_START <= address < _ROM_END:
        raise Problem("a subpage's address is from 4000h to BFFFh", words[-1])
    # asMSX rounds it to the subpage's size in kilobytes.
    return " ".join(words[:at]), address - address % (MAPPERS[asm.mapper].bank_size // 1024)


def _subpage(asm: Assembly, statement: Statement) -> None:
    text, address = _subpage_at(asm, statement)
    number, count = asm.now(text), _MAPPERS[asm.mapper or ""]
    if not 0 <= number < count:
        raise Problem(f"the {asm.mapper} mapper has subpages 0 to {count - 1}", text)
    if number in asm.state(AsmsxOutput).subpages:
        raise Problem(f"there is a subpage {number} already", text)
    _begin_subpage(asm, number, address)


def _mapper_register(mapper: str | None, address: int) -> int:
    if mapper == "konami-scc":
        return address + 0x1000
    if mapper == "ascii8":
        return 0x6000 + (address - _ROM_START) // 4
    if mapper == "ascii16":
        return 0x6000 if address == _ROM_START else 0x7000
    if address == _ROM_START:
        raise Problem("the konami mapper always has subpage 0 at 4000h")
    return address


def _select(asm: Assembly, statement: Statement) -> None:
    source, address = _subpage_at(asm, statement)
    store = b"\x32" + _mapper_register(asm.mapper, address).to_bytes(2, "little")
    if source.lower() == "a":
        return asm.emitter.emit(store)
    asm.emitter.emit(b"\xf5")  # push af
    data.perform(asm, asm.dialect.instruction("ld", f"a,{source}"))
    asm.emitter.emit(store + b"\xf1")


def _search(*_: object) -> bytes:
    """Code that puts the cartridge's own slot into page 2."""
    return bytes.fromhex(
        "cd3801 0f 0f e603 4f"  # call RSLREG, and take the slot of page 1
        "21c1fc 85 6f 7e e680 b1 4f"  # add its bit from EXPTBL
        "2c 2c 2c 2c 7e e60c b1"  # and its subslot from SLTTBL
        "2680 cd2400"  # call ENASLT for 8000h
    )


def _around(before: bytes, field: fields.Field, after: bytes) -> Directive:
    """Code with the directive's operand in it."""

    def compile_code(dialect: Dialect, statement: Statement) -> bytes | Action:
        value = len(before), field, dialect.expressions[statement.rest], statement.rest
        return fields.with_values(before + bytes(field.size) + after, [value])

    return Directive(compile=compile_code, kind="code")


def _break(dialect: Dialect, statement: Statement) -> bytes | Action:
    """For blueMSX, which stops at it or at the address that it gives."""
    with_address = _around(b"\x40\x18\x02", fields.WORD, b"").compile
    assert with_address
    return with_address(dialect, statement) if statement.rest else b"\x40\x18\x00"


def _debug(dialect: Dialect, statement: Statement) -> bytes:
    text = dialect.text_of(statement.rest)
    if not text:
        raise Problem(f"'{statement.word}' takes a string", statement.word)
    return bytes([0x52, 0x18, len(text) + 4 & 0xFF]) + text


def _basic(asm: Assembly, _: Statement) -> None:
    output, emitter = _choose(asm, "basic"), asm.emitter
    if output.bload_header is not None:
        return
    cursor, output.bload_header = emitter.cursor, len(emitter.segments)
    emitter.change(address=0, position=0, stored_at=None)
    emitter.emit(b"\xfe")
    emitter.emit_value(fields.WORD, Later(lambda: output.first))
    emitter.emit_value(fields.WORD, Later(lambda: output.last))
    emitter.emit_value(fields.WORD, Later(lambda: asm.symbols.force(output.entry) or output.first))
    emitter.move(cursor)


def _msxdos(asm: Assembly, _: Statement) -> None:
    _choose(asm, "msxdos")
    _go_to(asm, 0x100)


def _start(asm: Assembly, statement: Statement) -> None:
    asm.state(AsmsxOutput).entry = asm.value(statement.rest)


def _size(asm: Assembly, statement: Statement) -> None:
    kilobytes = asm.now(statement.rest)
    if not 0 <= kilobytes <= 4096:
        raise Problem("the size is in kilobytes, up to 4096", statement.rest)
    asm.state(AsmsxOutput).size = kilobytes * 1024


def _filename(asm: Assembly, statement: Statement) -> None:
    asm.state(AsmsxOutput).name = data.file_name(statement.rest)[0]


def _dephase(asm: Assembly, _: Statement) -> None:
    asm.emitter.change(address=asm.emitter.cursor.stored_address, stored_at=None)


def finish(asm: Assembly) -> None:
    output = asm.state(AsmsxOutput)
    for number, (segment, size) in enumerate(asm.emitter.extents()):
        if segment.image and size and number != output.bload_header:
            output.first = min(output.first, segment.position)
            output.last = max(output.last, segment.position + size - 1)


def _file_size(asm: Assembly, output: AsmsxOutput) -> int:
    if output.size:
        return output.size
    if asm.mapper:
        return (max(output.subpages) + 1) * MAPPERS[asm.mapper].bank_size
    if output.kind == "rom":  # asMSX counts one byte too few
        return -((output.first - output.last) // BANK_SIZE) * BANK_SIZE
    return output.last + 1 - output.first


def link(asm: Assembly) -> None:
    """Cut the file out of memory, and give it its name."""
    output, image = asm.state(AsmsxOutput), asm.emitter.images[""]
    header = _BLOAD_HEADER if output.kind == "basic" else 0
    size = _file_size(asm, output)
    end = min(output.first + size, _ROM_END) if output.kind == "rom" else output.first + size
    pieces = [piece for piece in image.pieces if piece.end > piece.start]
    for piece in pieces if output.size or not asm.mapper else ():  # subpages have their limits
        if piece.segment != output.bload_header and piece.position + piece.end - piece.start > end:
            where = statement_at(asm, piece.start + max(end - piece.position, 0))
            message = "these bytes lie past the end of the output"
            asm.reports.error(f"{message}, which has {end - output.first:,}", where=where)
            break
    for index, piece in enumerate(image.pieces):
        if piece.segment != output.bload_header:
            image.pieces[index] = piece._replace(position=piece.position - output.first + header)
    image.size = max(size, 0) + header
    if output.name or output.kind == "msxdos":
        image.name = (output.name or asm.settings.source.stem) + _SUFFIXES[output.kind]
        asm.emitter.images.update({"": Image(), image.name: image})


DIRECTIVES = (
    named("org", lambda asm, statement: _go_to(asm, layout.address_of(asm, statement.rest)))
    | named("page", _page)
    | named("phase", layout.PHASE)
    | named("dephase", _dephase)
    | named("ds defs", Directive(_ds, kind="space"))
    | named("byte", _variable(1))
    | named("word", _variable(2))
    | named("rom", lambda asm, _: _cartridge_header(asm, _choose(asm, "rom")))
    | named("megarom", _megarom)
    | named("basic", _basic)
    | named("msxdos", _msxdos)
    | named("start", _start)
    | named("size", _size)
    | named("filename", _filename)
    | named("subpage", _subpage)
    | named("select", Directive(_select, kind="code"))
    | named("search", Directive(compile=_search, kind="code"))
    # ld iy,[EXPTBL-1] : ld ix,ENTRY : call CALSLT
    | named("callbios", _around(b"\xfd\x2a\xc0\xfc\xdd\x21", fields.WORD, b"\xcd\x1c\x00"))
    | named("calldos", _around(b"\x0e", fields.BYTE, b"\xcd\x05\x00"))
    | named("break breakpoint", Directive(compile=_break, kind="code"))
    | named("debug", Directive(compile=_debug))
)
