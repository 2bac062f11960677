"""The files that a source names: `output`, parts of a device's memory, Intel HEX and exports."""

from msxbench.assembler import limits
from msxbench.assembler.dialects.sjasmplus import device
from msxbench.assembler.directives import includes, layout
from msxbench.assembler.directives.control import stray
from msxbench.assembler.directives.data import file_name, named
from msxbench.assembler.directives.hex_files import hex_fault, hex_records
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.images import Image
from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax.statements import Statement
from msxbench.assembler.syntax.symbols import Value
from msxbench.errors import counted


class _Hex:
    """The segments from `hexout` to `hexend`."""

    def __init__(self, first: int) -> None:
        self.first = first
        self.end: int | None = None
        self.entry: int | None = None


class _Files:
    def __init__(self) -> None:
        self.hex: _Hex | None = None
        self.exports: list[tuple[str, Value]] = []


def _numbers(asm: Assembly, text: str, least: int, most: int) -> list[int]:
    values = [asm.now(part) for part in asm.dialect.split(text)]
    if not least <= len(values) <= most or not all(0 <= v <= limits.EMITTED_BYTES for v in values):
        raise Problem(f"'{asm.statement.word}' has wrong numbers after its file name", text)
    return values


def _memory(asm: Assembly, image: Image, address: int, length: int) -> None:
    """Fill an image with what is at some addresses, with the pages that are there now."""
    size = device.model_of(asm).page_size
    image.size = max(min(length or 0x10000, 0x10000 - address), 0)
    for done, place, part in device.in_pages(asm.emitter.cursor.pages, size, address, image.size):
        pieces = device.stored(asm, place, part)
        image.pieces += [piece._replace(position=piece.position + done) for piece in pieces]


def _savebin(asm: Assembly, statement: Statement) -> None:
    name, rest = file_name(statement.rest)
    address, length = [*_numbers(asm, rest, 1, 2), 0][:2]
    _memory(asm, layout.new_image(asm, name), address, length)


def _savehex(asm: Assembly, statement: Statement) -> None:
    name, rest = file_name(statement.rest)
    texts = asm.dialect.split(rest)
    address, length = _numbers(asm, ",".join(texts[:2]), 2, 2)
    memory, entry = Image(), asm.now(",".join(texts[2:]) or "-1")
    _memory(asm, memory, address, length)
    image = layout.new_image(asm, name)
    size = device.model_of(asm).page_size
    parts = list(device.in_pages(asm.emitter.cursor.pages, size, address, memory.size))

    def text() -> bytes:
        data = memory.compose(asm.emitter.stream)
        return hex_records([(address + at, data[at : at + n]) for at, _, n in parts], 16, entry)

    image.text = text


def _hexout(asm: Assembly, statement: Statement) -> None:
    """Beside any other output, what follows goes into a file of Intel HEX."""
    image, files = layout.new_image(asm, file_name(statement.rest)[0]), asm.state(_Files)
    asm.emitter.move(asm.emitter.cursor)
    part = _Hex(len(asm.emitter.segments) - 1)
    if files.hex:
        files.hex.end = part.first
    files.hex = part

    def runs() -> list[tuple[int, bytearray]]:
        return [
            (segment.address, asm.emitter.stream[segment.start : segment.start + size])
            for segment, size in list(asm.emitter.extents())[part.first : part.end]
            if segment.image
        ]

    def check() -> None:
        if fault := hex_fault(runs()):
            raise Problem(f"{fault}; give each part a 'hexout' of its own", statement.rest)

    asm.waiting.defer(check)
    image.text = lambda: hex_records(runs(), 16, asm.entry if part.entry is None else part.entry)


def _hexend(asm: Assembly, statement: Statement) -> None:
    files = asm.state(_Files)
    if not files.hex:
        return stray(asm, statement)
    files.hex.entry = asm.now(statement.rest) if statement.rest else None
    files.hex.end, files.hex = len(asm.emitter.segments), None
    asm.emitter.move(asm.emitter.cursor)


def _export(asm: Assembly, statement: Statement) -> None:
    """Add a symbol to NAME.exp, for another source to include."""
    exports, force = asm.state(_Files).exports, asm.symbols.force
    if not exports:
        layout.new_image(asm, asm.settings.source.stem + ".exp").text = lambda: "".join(
            f"{name}: EQU 0x{int(force(value)) & 0xFFFFFFFF:08X}\n" for name, value in exports
        ).encode()
    value = asm.value(statement.rest)
    exports.append((statement.rest, value))
    asm.waiting.defer(lambda: force(value))


def _savedev(asm: Assembly, statement: Statement) -> None:
    name, rest = file_name(statement.rest)
    model = device.model_of(asm)
    page, offset, length = _numbers(asm, rest, 3, 3)
    start = page * model.page_size + offset
    if start + length > model.page_size * model.page_count:
        raise Problem("this reaches past the end of the device's memory", rest)
    image = layout.new_image(asm, name)
    image.size = length
    image.pieces += device.stored(asm, start, length)


def _output(asm: Assembly, statement: Statement) -> None:
    name, mode = file_name(statement.rest)
    if mode.lower() not in ("", "t", "r", "a"):
        raise Problem("the mode of 'output' is t, r or a", mode)
    emitter, is_changed = asm.emitter, mode.lower() in ("r", "a")
    if is_changed and name in emitter.images:
        image = emitter.images[name]
        if layout.end_of(asm, image) <= image.size:  # it has been padded, and may now grow
            image.original, image.size = image.original.ljust(image.size, b"\0"), 0
    else:
        if name in emitter.images and layout.end_of(asm, emitter.images[name]):
            message = f"this drops the bytes that '{name}' has so far; add ',a' to keep them"
            asm.reports.warn("output-again", message, name)
        image = layout.new_image(asm, name)
        if is_changed and (path := includes.find_file(asm, name)):
            image.original = asm.sources.data(path)
    unnamed = emitter.images[""]
    if emitter.cursor.image is unnamed and unnamed.size:  # `size` came first
        _require_size(asm, image, unnamed.size)
        unnamed.size = 0
    end = 0
    if mode.lower() == "a":
        end = max(layout.end_of(asm, image), image.size, len(image.original))
    emitter.move(emitter.cursor._replace(image=image, position=end))


def _outend(asm: Assembly, _: Statement) -> None:
    image = asm.emitter.images[""]
    asm.emitter.change(image=image, position=layout.end_of(asm, image))


def _size(asm: Assembly, statement: Statement) -> None:
    size, image = asm.now(statement.rest), asm.emitter.cursor.image
    if size == -1:  # sjasmplus's own mark for no size
        return
    if not image or not 0 <= size <= limits.EMITTED_BYTES:
        raise Problem(f"an output file cannot have {size} bytes", statement.rest)
    _require_size(asm, image, size)


def _require_size(asm: Assembly, image: Image, size: int) -> None:
    def check() -> None:
        excess = layout.end_of(asm, image) - size
        if excess > 0 and image.size == size:
            message = f"the file is longer than its 'size' by {counted(excess, 'byte')}"
            raise Problem(message, asm.statement.rest)

    image.size = size
    asm.waiting.defer(check)


def _fpos(asm: Assembly, statement: Statement) -> None:
    cursor = asm.emitter.cursor
    origin = cursor.position if statement.rest[:1] in ("+", "-") else 0
    asm.emitter.move(cursor._replace(position=origin + asm.now(statement.rest)))


DIRECTIVES = {
    **named("savebin", _savebin),
    **named("savedev", _savedev),
    **named("savehex", _savehex),
    **named("hexout", _hexout),
    **named("hexend", _hexend),
    **named("export", _export),
    **named("output", _output),
    **named("outend", _outend),
    **named("size", _size),
    **named("fpos", _fpos),
}
