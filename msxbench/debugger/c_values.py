"""Variables of C as a debugger names them: `score`, `enemies[i].x`, `star->y`.

Locals are found from IX, so only those on the stack of a function that sets it.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from msxbench.datatypes import CField, CType, decode, encode, part_of
from msxbench.errors import UsageError
from msxbench.runtime.memory import Memory
from msxbench.runtime.system import System

_STEP = re.compile(r"(?:\.|->)\w+|\[\s*(\w+)\s*\]")
PATH = re.compile(rf"(?<![\w$#.@'])(?P<path>[A-Za-z_][\w@]*(?:{_STEP.pattern})*)")
_SET_IX = bytes.fromhex("dde5 dd210000 dd39")  # push ix, ld ix,0, add ix,sp
_CALL = b"\xcd"
_MOST_SHOWN = 16  # elements of an array


class Typed(NamedTuple):
    """`rom` has the bytes of a constant, whose bank need not be paged in."""

    address: int
    type: CType
    rom: bytes = b""

    def value(self, system: System) -> Any:
        return decode(self.type, self.rom or Memory(system).read(self.address, self.type.size))

    def assign(self, system: System, value: float, name: str) -> None:
        old = Memory(system).read(self.address, self.type.size)  # a bit field shares its bytes
        Memory(system).write(self.address, encode(self.type, value, name, old))

    @property
    def steps(self) -> list[str]:
        """What can follow its name."""
        kind = self.type
        if kind.kind == "pointer":
            return [f"->{name}" for name in kind.target.fields] if kind.target else []
        return [f".{name}" for name in kind.fields] or [f"[{n}]" for n in range(kind.length)]


def locals_of(system: System, function: str) -> Mapping[str, CField]:
    program = system.setup.program
    found = program.declarations.locals.get(function) if program.declarations else None
    if not found or function not in program.label_named:
        return {}
    start = Memory(system).read(function, len(_SET_IX))
    helper = program.symbols.get("___sdcc_enter_ix", 0).to_bytes(2, "little")
    prologue = next((code for code in (_SET_IX, _CALL + helper) if start.startswith(code)), None)
    distance = system.board.cpu.pc - program.symbols[function]
    return found if prologue and not 0 <= distance < len(prologue) else {}


def _whole(system: System, function: str, path: str) -> tuple[Typed, int] | None:
    """The variable that a path starts with, and where in the path its name ends."""
    declared, memory = system.setup.program.declarations, Memory(system)
    first = re.match(rf"(?:{re.escape(function)}\.)?([\w@]+)", path)
    if not declared or not first:
        return None
    if local := locals_of(system, function).get(first[1]):
        return Typed(system.board.cpu["ix"] + local.offset & 0xFFFF, local.type), first.end()
    two = re.match(r"[\w@]+\.\w+", path)
    names = [(f"{function}.{first[1]}", first.end()), (first[0], first.end())]
    for name, end in [*names, (two[0], two.end())] if two else names:
        if kind := declared.type_of(name):
            rom = memory.read(name, kind.size) if system.places.in_rom(name) else b""
            return Typed(memory.address_of(name), kind, rom), end
    return None


def locate(system: System, function: str, path: str) -> Typed | None:
    """None if it does not start with a variable whose type is known."""
    whole = _whole(system, function, path) if PATH.fullmatch(path) else None
    if not whole:
        return None
    found, at = whole
    while step := _STEP.match(path, at):
        text, kind, index = step[0], found.type, 0
        if step[1]:
            index = number(system, function, step[1], False)
            text = f"[{index}]"
        if kind.kind == "pointer" and kind.target and not text.startswith("."):
            address = found.value(system) + index * kind.target.size & 0xFFFF
            found, text = Typed(address, kind.target), "" if step[1] else f".{text[2:]}"
        offset, kind = part_of(found.type, path[:at] + text, at)
        found = Typed(found.address + offset, kind, found.rom[offset : offset + kind.size])
        at = step.end()
    return found


def number(system: System, function: str, path: str, is_address: bool) -> int:
    if re.fullmatch(r"\d+|0[xX][\da-fA-F]+", path):  # as an index may be
        return int(path, 10 if path.isdigit() else 16)
    found = locate(system, function, path)
    if not found or not (is_address or found.type.is_whole_number):
        raise UsageError(f"'{path}' has no value here; it may be kept in a register")
    return found.address if is_address else int(found.value(system))


def text_of(value: Any) -> str:
    """As C would write it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {text_of(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        more = ", ..." if len(value) > _MOST_SHOWN else ""
        return "[" + ", ".join(map(text_of, value[:_MOST_SHOWN])) + more + "]"
    return f"{value:.7g}" if isinstance(value, float) else str(value).lower()
