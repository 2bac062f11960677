"""Memory references, such as "0xC000" and "vram:0x1B00", and the answers that have them."""

import base64
from itertools import takewhile

from msxbench.dap.client import Client
from msxbench.dap.wire import Arguments, Json
from msxbench.debugger import Line, Session
from msxbench.debugger.lines import BIOS_CHIPS
from msxbench.errors import UsageError
from msxbench.runtime.memory import Bytes

MOST_INSTRUCTIONS = 0x10000
_LARGEST_NUMBER = 1 << 53  # that JavaScript counts exactly
_VRAM = "vram:"
_NO_INSTRUCTION = {"address": "-1", "instruction": "??", "presentationHint": "invalid"}


def reference(address: int) -> str:
    return f"0x{address:04X}"


def locate(session: Session, arguments: Arguments, name: str) -> tuple[Bytes, int]:
    """The address space and the address that a reference and its offset come to."""
    text, machine = arguments.get(name, str), session.machine
    address = session.evaluate(text.removeprefix(_VRAM)) + arguments.get("offset", int, 0)
    return machine.vram if text.startswith(_VRAM) else machine.memory, address


def read_memory(session: Session, arguments: Arguments) -> Json:
    space, start = locate(session, arguments, "memoryReference")
    count = arguments.count("count", _LARGEST_NUMBER)
    if start < 0:
        return {"address": str(start), "unreadableBytes": min(count, -start)}
    size = max(min(count, len(space) - start), 0)
    data = space.read(start, size) if size else b""
    return {"address": reference(start), "data": base64.b64encode(data).decode()}


def write_memory(session: Session, arguments: Arguments) -> Json:
    space, start = locate(session, arguments, "memoryReference")
    try:
        data = base64.b64decode(arguments.get("data", str), validate=True)
    except ValueError as error:
        raise UsageError(f"'data' must be base64: {error}") from None
    if arguments.get("allowPartial", bool, False):
        is_vram, slots = space is session.machine.vram, session.machine.board.slots
        addresses = range(start, min(start + len(data), len(space)) if start >= 0 else start)
        writable = list(takewhile(lambda at: is_vram or slots.is_writable(at), addresses))
        data = data[: len(writable)]
    if data:
        space.write(start, data)
    return {"offset": arguments.get("offset", int, 0) if data else 0, "bytesWritten": len(data)}


def disassemble(session: Session, client: Client, arguments: Arguments) -> Json:
    space, address = locate(session, arguments, "memoryReference")
    if space is session.machine.vram:
        raise UsageError("the Z80 cannot run what is in VRAM")
    first = arguments.get("instructionOffset", int, 0)
    count = arguments.count("instructionCount", MOST_INSTRUCTIONS)
    before, after = (min(max(n, 0), MOST_INSTRUCTIONS) for n in (-first, first + count))
    is_inside = 0 <= address <= 0xFFFF
    lines = session.disassemble(address, before, before + after) if is_inside else []
    start = first + sum(line.where.address < address for line in lines)
    return {
        "instructions": [
            _instruction(client, lines[index]) if 0 <= index < len(lines) else _NO_INSTRUCTION
            for index in range(start, start + count)
        ]
    }


def _instruction(client: Client, line: Line) -> Json:
    result: Json = {
        "address": reference(line.where.address),
        "instructionBytes": line.code.hex(" ").upper(),
        "instruction": line.text,
    }
    if line.label:
        result["symbol"] = line.label
    if line.span:
        result |= client.place(line.span, "location")
    return result


def stack_frames(session: Session, client: Client) -> list[Json]:
    found, caller = [], session.users_caller()
    for number, frame in enumerate(session.stack(), 1):
        result: Json = {"id": number, "name": frame.name, "line": 0, "column": 0}
        result["instructionPointerReference"] = reference(frame.where.address)
        if frame.kind == "interrupt":
            result["name"] += " (interrupted)"
        if frame.where.chip in BIOS_CHIPS:
            result["presentationHint"] = "subtle"
        if caller and (frame.where, frame.span) == (caller.where, caller.span):
            caller = None
        if frame.span:
            result |= client.place(frame.span) | {"column": client.first_column}
            if caller:  # an editor opens the first source that is not played down
                result["source"]["presentationHint"] = "deemphasize"
        found.append(result)
    return found
