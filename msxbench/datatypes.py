"""The types of C, and how their values look in Python and in the Z80's memory."""

from __future__ import annotations

import operator
import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from msxbench.errors import UnknownName, UsageError

Kind = Literal["void", "int", "bool", "float", "pointer", "array", "struct", "function"]
_STEP = re.compile(r"\s*(?:\.\s*(\w+)|\[\s*(0[xX][\da-fA-F]+|\d+)\s*\])")


class CType(NamedTuple):
    """`target` is an array's element, what a pointer points to, or what a function returns.

    A union is a "struct" whose fields overlap. A bit field has its first bit and width in `bits`.
    """

    kind: Kind
    size: int
    signed: bool = False
    target: CType | None = None
    fields: Mapping[str, CField] = {}
    bits: tuple[int, int] | None = None

    @property
    def is_whole_number(self) -> bool:
        return self.kind in ("int", "bool", "pointer")

    @property
    def length(self) -> int:
        """The number of an array's elements."""
        return self.size // self.target.size if self.target and self.target.size else 0

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest whole number that it holds."""
        width = self.bits[1] if self.bits else 8 * self.size
        if self.kind == "bool":
            return 0, 1
        return (-(1 << width - 1), (1 << width - 1) - 1) if self.signed else (0, (1 << width) - 1)

    def __str__(self) -> str:
        if self.kind == "int":
            width = self.bits[1] if self.bits else 8 * self.size
            return f"int{width}_t" if self.signed else f"uint{width}_t"
        return f"array of {self.length}" if self.kind == "array" else self.kind


VOID = CType("void", 0)
BYTE = CType("int", 1)


class CField(NamedTuple):
    offset: int
    type: CType


class Struct(dict[str, Any]):
    """A structure's value: a dictionary whose fields can also be read as `enemy.x`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the structure has no field '{name}'") from None


class Signature(NamedTuple):
    """How a function is called. `convention` is 0 or 1, as in `__sdcccall`, or else its name."""

    parameters: Mapping[str, CType]
    result: CType
    convention: Literal[0, 1, "fastcall", "smallc"]
    is_banked: bool = False
    is_variadic: bool = False


class Declarations:
    """What a C program declares. `locals` has each function's variables by their place from IX."""

    def __init__(self) -> None:
        self.statics: set[str] = set()  # the static variables of functions, as `function.name`
        self.locals: dict[str, dict[str, CField]] = {}

    def signature(self, function: str) -> Signature:
        """Raises `UsageError` if that is not known."""
        raise NotImplementedError

    def type_of(self, name: str) -> CType | None:
        """That of a variable or a constant, if it is known."""
        raise NotImplementedError

    def part(self, path: str) -> tuple[str, CField] | None:
        """For such as "enemies[2].x": the variable, and where in it and of what type that is."""
        ends = [match.start() for match in re.finditer(r"[.\[]|$", path)]
        for end in reversed(ends):
            if kind := self.type_of(path[:end]):
                return path[:end], part_of(kind, path, end)
        return None


def part_of(whole: CType, path: str, at: int) -> CField:
    """Follow the fields and indices that `path` has from `at` on."""
    offset, kind = 0, whole
    while at < len(path):
        step = _STEP.match(path, at)
        if not step:
            raise UsageError(f"cannot read '{path}'; write it as in enemies[2].x")
        if step[1] and kind.kind == "struct":
            if step[1] not in kind.fields:
                raise UnknownName("field", step[1], kind.fields)
            distance, kind = kind.fields[step[1]]
        elif step[2] and kind.kind == "array" and kind.target:
            index = int(step[2], 10 if step[2].isdigit() else 16)
            if index >= kind.length:
                raise UsageError(f"'{path[:at]}' has {kind.length} elements, so no [{index}]")
            distance, kind = index * kind.target.size, kind.target
        else:
            raise UsageError(f"'{path[:at]}' is no {'structure' if step[1] else 'array'}")
        offset, at = offset + distance, step.end()
    return CField(offset, kind)


def decode(kind: CType, data: bytes) -> Any:
    """The value that starts `data`: a number, a bool, a list or a `Struct`."""
    if kind.kind == "void":
        return None
    if kind.kind == "float":
        return struct.unpack_from("<f", data)[0]
    if kind.kind == "array" and kind.target:
        size = kind.target.size
        return [decode(kind.target, data[n * size : (n + 1) * size]) for n in range(kind.length)]
    if kind.kind == "struct":
        return Struct({name: decode(of, data[at:]) for name, (at, of) in kind.fields.items()})
    first, width = kind.bits or (0, 8 * kind.size)
    number = int.from_bytes(data[: kind.size], "little") >> first & (1 << width) - 1
    if kind.kind == "bool":
        return bool(number)
    return number - (1 << width) if kind.signed and number >> width - 1 else number


def encode(kind: CType, value: Any, what: str, old: bytes = b"") -> bytes:
    """The bytes of a value. Fields and elements that it leaves out are as in `old`, or zero."""
    data = bytearray(old[: kind.size].ljust(kind.size, b"\0"))
    if kind.kind == "float":
        try:
            return struct.pack("<f", value)
        except (struct.error, OverflowError):
            raise UsageError(f"{what} takes a float of 32 bits, not {value!r}") from None
    if kind.is_whole_number:
        first, width = kind.bits or (0, 8 * kind.size)
        mask = (1 << width) - 1 << first
        number = int.from_bytes(data, "little") & ~mask | whole(kind, value, what) << first & mask
        return number.to_bytes(kind.size, "little")
    if isinstance(value, bytes | bytearray):
        if len(value) > kind.size:
            raise UsageError(f"{len(value)} bytes are more than {what} holds, which is {kind.size}")
        return bytes(value) + data[len(value) :]
    for (at, of), item, name in _parts(kind, value, what):
        data[at : at + of.size] = encode(of, item, name, bytes(data[at : at + of.size]))
    return bytes(data)


def whole(kind: CType, value: Any, what: str) -> int:
    """As with a register, a number may be signed or not, if it fits in the bits."""
    if not hasattr(value, "__index__"):
        raise UsageError(f"{what} takes a whole number, not {value!r}")
    number = operator.index(value)
    least = 0 if kind.kind == "bool" else kind._replace(signed=True).limits[0]
    if not least <= number <= kind._replace(signed=False).limits[1]:
        raise UsageError(f"{number} does not fit in {what}, whose type is {kind}")
    return number


def _parts(kind: CType, value: Any, what: str) -> Sequence[tuple[CField, Any, str]]:
    if kind.kind == "struct" and isinstance(value, Mapping):
        if unknown := [name for name in value if name not in kind.fields]:
            raise UnknownName("field", str(unknown[0]), kind.fields)
        return [(kind.fields[name], item, f"{what}.{name}") for name, item in value.items()]
    if kind.kind == "array" and kind.target and isinstance(value, Iterable):
        items, element = list(value), kind.target
        if len(items) > kind.length:
            raise UsageError(f"{what} has {kind.length} elements, not {len(items)}")
        return [(CField(n * element.size, element), x, f"{what}[{n}]") for n, x in enumerate(items)]
    form = "a dictionary of its fields" if kind.kind == "struct" else "a list"
    raise UsageError(f"{what} takes {form} or bytes, not {value!r}")
