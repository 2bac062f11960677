"""The model of paged memory (`device`) from which `savebin` takes bytes."""

from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter, itemgetter
from typing import NamedTuple

from msxbench.assembler.directives import data, layout, msx
from msxbench.assembler.directives.data import named, operands
from msxbench.assembler.passes.assembly import Assembly
from msxbench.assembler.passes.fitting import statement_at
from msxbench.assembler.passes.images import Piece, Segment
from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax.statements import Action, Directive, Statement, position_of
from msxbench.assembler.syntax.symbols import Later, Value
from msxbench.errors import counted


class DeviceLayout(NamedTuple):
    page_size: int
    page_count: int
    pages: tuple[int, ...]  # one for each slot, at the start


_MODELS = {
    "noslot64k": DeviceLayout(0x10000, 32, (0,)),
    "zxspectrum48": DeviceLayout(0x4000, 4, (0, 1, 2, 3)),
    **{f"zxspectrum{16 << n}": DeviceLayout(0x4000, 1 << n, (7, 5, 2, 0)) for n in range(3, 10)},
    "zxspectrumnext": DeviceLayout(0x2000, 224, (14, 15, 10, 11, 4, 5, 0, 1)),
    "amstradcpc464": DeviceLayout(0x4000, 4, (0, 1, 2, 3)),
    "amstradcpc6128": DeviceLayout(0x4000, 8, (0, 1, 2, 3)),
    "amstradcpcplus": DeviceLayout(0x4000, 32, (0, 1, 2, 3)),
}

_NO_PAGE = 0x7F80  # what sjasmplus gives as the page of a value that is no address
_NO_DEVICE = 0x7F00  # and as the stored page of a label outside any device
# A ZX Spectrum's colours, system variables and user graphics. Its stack ends at RAMTOP.
_SPECTRUM_AREAS = (0x5800, 0x300), (0x5C00, 0x100), (0xFF58, 0xA8)
_USUAL_RAMTOP = 0x5D5B


class Devices:
    def __init__(self) -> None:
        self.models = dict(_MODELS)
        self.slots: dict[str, int] = {}  # the current one of each device, if not its last
        self.guards: dict[tuple[str, int], str] = {}  # "e"rror, "w"arn, or on to the "n"ext page
        self.preset: dict[str, list[range]] = {}  # the memory of each that does not start as zeros
        self.wraps: list[int] = []  # where in the stream a slot has gone on to its next page
        self.gaps: list[int] = []  # where the stream begins and ends to leave memory as it is


def _model(asm: Assembly) -> DeviceLayout | None:
    """The only device of a source holds for the lines above it too."""
    if not asm.emitter.segments[-1].device and "device" not in asm.waiting.facts:
        name, model = asm.waiting.foresee("device", ("", None))
        if model:
            asm.state(Devices).models[name] = model
            asm.emitter.segments[:] = [
                s._replace(device=name, pages=model.pages) for s in asm.emitter.segments
            ]
    return asm.state(Devices).models.get(asm.emitter.segments[-1].device)


def model_of(asm: Assembly) -> DeviceLayout:
    model = _model(asm)
    if model is None:
        raise Problem(f"'{asm.statement.word}' needs a 'device' before it", asm.statement.word)
    return model


def cursor(asm: Assembly) -> Segment:
    """The cursor, with the pages of a device that may be named only further down."""
    _model(asm)
    return asm.emitter.cursor


def facts(asm: Assembly, at: Segment) -> dict[str, int]:
    """What `$$`, `$$$` and `$$$$` say of a place. In a cartridge, a page is a bank."""
    model = asm.state(Devices).models.get(at.device)

    def page(address: int) -> int:
        if not model:
            return max(at.region.number, 0) if at.region else 0
        return at.pages[address // model.page_size] if 0 <= address <= 0xFFFF else _NO_PAGE

    named_page = at.pages[len(model.pages) :] if model and at.stored_at is not None else ()
    return {
        "page": named_page[0] if named_page else page(at.address),
        "current page": named_page[0] if named_page else page(at.stored_address),
        "stored at": at.stored_address,
        "stored page": page(at.stored_address) if model or at.region else _NO_DEVICE,
    }


def fact_here(asm: Assembly, kind: str) -> int:
    emitted = len(asm.emitter.stream) - position_of(asm.where)  # by this statement already
    value = facts(asm, cursor(asm).moved(-emitted))[kind]
    return -1 if (kind, value) == ("stored page", _NO_DEVICE) else value


def _device(asm: Assembly, statement: Statement) -> None:
    written, top = operands(asm, statement, 1, 2)
    name, models = written.lower(), asm.state(Devices).models
    if name == "none":
        asm.waiting.facts["device"] = "", None
        return asm.emitter.change(device="", pages=())
    model = models.get(name) or asm.waiting.foresee(("model", name), None)
    if model is None:
        raise Problem(f"unknown device {quoted(written)}", written)
    if "device" not in asm.waiting.facts and asm.emitter.stream:
        _model(asm)
    is_spectrum, preset = name.removeprefix("zxspectrum").isdigit(), asm.state(Devices).preset
    if name in preset and name in _MODELS:
        # sjasmplus finds one of its own again only by the name in capitals, or else makes another.
        if written != written.upper():
            name += f" {len(preset)}"
        elif asm.emitter.cursor.device.partition(" ")[0] == name:
            name = asm.emitter.cursor.device
    models[name] = model
    if name not in preset:
        ramtop = asm.now(top) if top else _USUAL_RAMTOP
        areas = [*_SPECTRUM_AREAS, (ramtop - 3, 4)] if is_spectrum and ramtop != -1 else []
        parts = (part for area in areas for part in in_pages(model.pages, model.page_size, *area))
        preset[name] = [range(place, place + length) for _, place, length in parts]
    asm.waiting.facts["device"] = ("", None) if "device" in asm.waiting.facts else (name, model)
    pages = next((s.pages for s in reversed(asm.emitter.segments) if s.device == name), model.pages)
    asm.emitter.change(device=name, pages=pages)


def _defdevice(asm: Assembly, statement: Statement) -> None:
    name, *texts = operands(asm, statement, 3, 259)
    size, count = (asm.now(text or "0") for text in texts[:2])
    given = [asm.now(text) for text in texts[2:] if text]
    if not (0x100 <= size <= 0x10000 and 1 <= count <= 1024):
        raise Problem("a device has 1 to 1024 pages, of 100h to 10000h bytes", statement.rest)
    slots = -(-0x10000 // size)
    while len(given) < slots:
        given.append(min(given[-1] + 1 if given else 0, count - 1))
    model, key = DeviceLayout(size, count, tuple(given[:slots])), name.lower()
    asm.waiting.facts["model", key] = asm.state(Devices).models.setdefault(key, model)


def _slot_number(asm: Assembly, value: int) -> int:
    model = model_of(asm)
    if value >= len(model.pages) and not value % model.page_size:
        value //= model.page_size
    if not 0 <= value < len(model.pages):
        raise Problem(f"the device has slots 0 to {len(model.pages) - 1}", asm.statement.rest)
    return value


def _map(asm: Assembly, page: int, slot: int | None = None) -> None:
    """Put a page in a slot; by default in the current one."""
    model, at = model_of(asm), asm.emitter.cursor
    if not 0 <= page < model.page_count:
        raise Problem(f"the device has pages 0 to {model.page_count - 1}", asm.statement.rest)
    if slot is None:
        slot = asm.state(Devices).slots.get(at.device, len(model.pages) - 1)
    asm.emitter.move(at._replace(pages=(*at.pages[:slot], page, *at.pages[slot + 1 :])))


def _if_in_device(run: Action) -> Action:
    def checked(asm: Assembly, statement: Statement) -> None:
        if _model(asm):
            run(asm, statement)
        else:
            message = f"'{statement.word}' needs a 'device' before it"
            asm.reports.warn("no-device", message, statement.word)

    return checked


def _slot(asm: Assembly, statement: Statement) -> None:
    slot = _slot_number(asm, asm.now(statement.rest))
    asm.state(Devices).slots[asm.emitter.cursor.device] = slot


def _mmu(asm: Assembly, statement: Statement) -> None:
    slots, page, address = operands(asm, statement, 2, 3)
    first, _, last = " ".join(slots.split()).rpartition(" ")
    if not first or not (first[-1].isalnum() or first[-1] == ")") or last[0] in "+-*/":
        first, last = slots, ""
    guard = last.lower() if last.lower() in ("e", "w", "n") else ""
    low = _slot_number(asm, asm.now(first))
    high = _slot_number(asm, asm.now(last)) if last and not guard else low
    for slot in range(low, high + 1):
        asm.state(Devices).guards[asm.emitter.cursor.device, slot] = guard
        _map(asm, asm.now(page) + slot - low, slot)
    if guard:
        asm.before_statement = lambda: watch_slot(asm)
    if address:
        asm.emitter.change(address=layout.address_of(asm, address))


def watch_slot(asm: Assembly) -> None:
    """Act on the guard of a slot whose end the last statement has passed."""
    device = asm.state(Devices)
    while model := device.models.get((segment := asm.emitter.segments[-1]).device):
        size = model.page_size
        slot = segment.stored_address // size
        room = (slot + 1) * size - segment.stored_address
        over = len(asm.emitter.stream) - segment.start - room
        guard = device.guards.get((segment.device, slot))
        is_past_memory = not guard and slot >= len(model.pages) - 1  # which has its own warning
        if over < 0 or (guard and guard != "n" and not over) or is_past_memory:
            return
        following = segment.moved(room)._replace(start=segment.start + room)
        if guard == "n":
            pages = list(segment.pages)
            pages[slot] += 1
            device.wraps.append(following.start)
            wrapped = following.moved(-size)
            following = wrapped._replace(position=following.position, pages=tuple(pages))
            if segment.stored_at is not None:
                following = following._replace(address=segment.address + room)
        elif guard:
            message = f"slot {slot} overflows by {counted(over, 'byte')}"
            if guard == "e":
                asm.reports.error(message, where=asm.trail[-1])
            else:
                asm.reports.warn("user", message, where=asm.trail[-1])
        asm.emitter.segments.append(following)
        asm.emitter.base = following.address - following.start


def _org(asm: Assembly, statement: Statement) -> None:
    text, page = operands(asm, statement, 1, 2)
    address = layout.address_of(asm, text)
    if not msx.org(asm, address):
        asm.emitter.change(address=address)
    if page:
        _if_in_device(lambda *_: _map(asm, asm.now(page)))(asm, statement)


def _phase(asm: Assembly, statement: Statement) -> None:
    address, page = operands(asm, statement, 1, 2)
    if asm.emitter.cursor.stored_at is not None:
        message = f"this '{statement.word}' is inside another, where only 'org' sets the address"
        return asm.reports.warn("ignored", message, statement.word)
    layout.begin_phase(asm, layout.address_of(asm, address))
    model = _model(asm) if page or asm.emitter.cursor.pages else None
    if model:  # a page that is named here is kept after those of the slots
        pages = asm.emitter.cursor.pages[: len(model.pages)]
        asm.emitter.change(pages=(*pages, asm.now(page)) if page else pages)


def check_phases(asm: Assembly) -> None:
    for segment, size in asm.emitter.extents():
        is_phased = segment.device and segment.stored_at is not None
        if is_phased and segment.address <= 0xFFFF < segment.address + size - 1:
            message = "in a device, a 'disp' that goes on from FFFFh to 0 is not supported"
            where = statement_at(asm, segment.start + 0x10000 - segment.address)
            asm.reports.error(message, where=where)


def _align(asm: Assembly, statement: Statement) -> None:
    start = len(asm.emitter.stream)
    data.align(asm, statement)
    if "," not in statement.rest:
        step_over(asm, len(asm.emitter.stream) - start)


def step_over(asm: Assembly, count: int) -> None:
    """The last bytes emitted are zeros in an output, but leave a device's memory as it is."""
    if count:
        asm.state(Devices).gaps += len(asm.emitter.stream) - count, len(asm.emitter.stream)


def in_pages(
    pages: tuple[int, ...], size: int, address: int, length: int
) -> Iterator[tuple[int, int, int]]:
    """The parts of a run of addresses: how far in each starts, its place in memory, its length."""
    done = 0
    while done < length:
        slot, offset = divmod((address + done) & 0xFFFF, size)
        part = min(length - done, size - offset)
        yield done, pages[slot] * size + offset, part
        done += part


def stored(asm: Assembly, low: int, length: int) -> list[Piece]:
    """What has been assembled into a stretch of the device's memory, with positions within it."""
    pieces = list(_pieces(asm, low, length))
    for area in asm.state(Devices).preset.get(asm.emitter.cursor.device, ()):
        at, end = max(area.start - low, 0), min(area.stop - low, length)
        for piece in sorted(pieces, key=attrgetter("position")):
            if piece.position <= at:
                at = max(at, piece.position + piece.end - piece.start)
        if at < end:
            message = (
                "this takes unused bytes that sjasmplus fills with a ZX Spectrum's system data, "
                "which is not supported; end the 'device' line in ',-1' to have zeros in both"
            )
            asm.reports.warn("spectrum-memory", message, asm.statement.word)
    return pieces


def _pieces(asm: Assembly, low: int, length: int) -> Iterator[Piece]:
    """Without the bytes of the current statement, which sjasmplus stores when it has them all."""
    size, name = model_of(asm).page_size, asm.emitter.cursor.device
    asm.spend(len(asm.emitter.segments))
    for number, (segment, extent) in enumerate(asm.emitter.extents()):
        if segment.device == name and segment.image:
            for done, place, part in in_pages(segment.pages, size, segment.stored_address, extent):
                shift = segment.start + done - place  # from a place in memory to the stream
                start, end = max(place, low) + shift, min(place + part, low + length) + shift
                end = min(end, position_of(asm.where))
                for first, last in _between_gaps(asm.state(Devices).gaps, start, end):
                    yield Piece(number, first, last, first - shift - low)


def _between_gaps(gaps: list[int], start: int, end: int) -> Iterator[tuple[int, int]]:
    first = bisect_right(gaps, start)
    edges = [start, *gaps[first : bisect_right(gaps, end)], end][first % 2 :]
    return ((low, high) for low, high in zip(edges[::2], edges[1::2], strict=False) if low < high)


def peek(asm: Assembly, address: int, count: int) -> Value:
    """The byte or word at an address, which may still be waiting for a forward reference."""
    if count == 2:
        low, high = peek(asm, address, 1), peek(asm, address + 1, 1)
        return Later(lambda a, b: a | b << 8, low, high)
    size = model_of(asm).page_size
    ((_, place, _),) = in_pages(asm.emitter.cursor.pages, size, address, 1)
    pieces = stored(asm, place, 1)
    if not pieces:
        return 0
    position = pieces[-1].start
    index = bisect_right(asm.emitter.fixups, position, key=itemgetter(0))
    if index:
        at, field, later, origin, *_ = asm.emitter.fixups[index - 1]
        if position < at + field.size:
            choices = field.choices or {}
            return Later(
                lambda v: choices.get(v, int(v) - origin) >> 8 * (position - at) & 0xFF, later
            )
    return asm.emitter.stream[position]


DIRECTIVES = {
    **named("org", _org),
    **named("disp phase textarea", _phase),
    **named("ent endt dephase unphase", layout.DEPHASE),
    **named("device", _device),
    **named("defdevice", _defdevice),
    **named("slot", _if_in_device(_slot)),
    **named("page", _if_in_device(lambda asm, statement: _map(asm, asm.now(statement.rest)))),
    **named("mmu", _if_in_device(_mmu)),
    **named("align", Directive(_align, kind="padding")),
}
