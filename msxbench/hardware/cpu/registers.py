"""The Z80's registers by name, for code that must not know where the core keeps them.

A snapshot is all of the CPU's state as `bytes`, from `Cpu.snapshot()`. It is only to be copied,
compared, given back to the CPU, or read through what is here and in `columns`.
"""

from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from msxbench.hardware.cpu.core import (
    BYTE_REGISTERS,
    HALF_REGISTERS,
    IFF1,
    STATE_SIZE,
    WORD_REGISTERS,
)
from msxbench.isa.registers import CARRY, HALF_CARRY, PARITY, SIGN, SUBTRACT, ZERO

SNAPSHOT_SIZE = STATE_SIZE
FLAGS = {
    "carry": CARRY, "subtract": SUBTRACT, "parity": PARITY, "overflow": PARITY,
    "half": HALF_CARRY, "zero": ZERO, "sign": SIGN,
}  # fmt: skip

_OFFSETS = BYTE_REGISTERS | {name: 2 * index for name, index in WORD_REGISTERS.items()}
SIZES = dict.fromkeys(BYTE_REGISTERS, 1) | dict.fromkeys(WORD_REGISTERS, 2)  # in bytes

# The bits that each register and flag has in `as_bits(snapshot)`. Sets of them combine with `|`.
MASKS: dict[str, int] = {name: (256 ** SIZES[name] - 1) << 8 * at for name, at in _OFFSETS.items()}
MASKS |= {name: bit << 8 * _OFFSETS["f"] for name, bit in FLAGS.items()}
# The same for the registers that `isa.effects` names.
PART_MASKS = {name: 0xFF << 8 * at for name, at in HALF_REGISTERS.items()} | {"sp": MASKS["sp"]}
INTERRUPT_STATE: int = 256**STATE_SIZE - 256**IFF1  # with whether it is halted or after a prefix

Number = TypeVar("Number")  # an int, or a numpy array with one for each call of a sweep


def as_bits(snapshot: bytes | memoryview) -> int:
    return int.from_bytes(snapshot, "little")


def as_snapshot(bits: int) -> bytes:
    return bits.to_bytes(SNAPSHOT_SIZE, "little")


def flag_mask(flags: int) -> int:
    """The mask for some bits of F."""
    return flags << 8 * _OFFSETS["f"]


def value_in(bits: int, name: str) -> int:
    """One register's part of `as_bits(snapshot)`, or of a mask."""
    return (bits & MASKS[name]) >> 8 * _OFFSETS[name]


class SnapshotBytes(Protocol):
    """A snapshot, or `columns.Columns.by_byte()`."""

    def __getitem__(self, offset: int, /) -> Any: ...


class _Named(Generic[Number]):
    __slots__ = ("_state",)

    a: Number
    f: Number
    b: Number
    c: Number
    d: Number
    e: Number
    h: Number
    l: Number  # noqa: E741
    af: Number
    bc: Number
    de: Number
    hl: Number
    ix: Number
    iy: Number
    ixh: Number
    ixl: Number
    iyh: Number
    iyl: Number
    sp: Number
    pc: Number
    i: Number
    r: Number
    alt_af: Number
    alt_bc: Number
    alt_de: Number
    alt_hl: Number

    def __init__(self, state: SnapshotBytes) -> None:
        self._state = state


class Signed(_Named[Number]):
    """The registers read as two's complement."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "<signed registers>"


class Flags:
    """Each flag of F as a `bool`, or in a sweep as an array of them."""

    __slots__ = ("_f",)

    carry: Any
    subtract: Any
    parity: Any
    overflow: Any
    half: Any
    zero: Any
    sign: Any

    def __init__(self, f: Any) -> None:
        self._f = f

    def __repr__(self) -> str:
        return f"Flags({', '.join(f'{name}={getattr(self, name)}' for name in FLAGS)})"


class Registers(_Named[Number]):
    """Every register by its name, unsigned, as it was at one moment.

    `registers.hl` is a pair, `registers.alt_hl` its alternate, `registers.signed.a` a register
    read as two's complement, and `registers.flags.carry` a flag.
    """

    __slots__ = ()

    @property
    def signed(self) -> Signed[Number]:
        """The same registers read as two's complement: `signed.a` is -128 to 127."""
        return Signed(self._state)

    @property
    def flags(self) -> Flags:
        """The bits of F by name: carry, zero, sign, parity or overflow, half and subtract."""
        return Flags(self._state[_OFFSETS["f"]])

    def __str__(self) -> str:
        pairs = ("af", "bc", "de", "hl", "ix", "iy", "sp")
        return " ".join(f"{name}={getattr(self, name):04X}" for name in pairs)

    def __repr__(self) -> str:
        return f"<Registers {self}>"


def _unsigned(at: int, size: int) -> Callable[[_Named[Any]], Any]:
    if size == 1:
        return lambda self: self._state[at]
    return lambda self: self._state[at] | self._state[at + 1] << 8


def _signed(at: int, size: int) -> Callable[[_Named[Any]], Any]:
    read, sign = _unsigned(at, size), 1 << 8 * size - 1
    return lambda self: (read(self) ^ sign) - sign


def _flag(bit: int) -> Callable[[Flags], Any]:
    return lambda self: self._f & bit != 0


for _name, _size in SIZES.items():
    setattr(Registers, _name, property(_unsigned(_OFFSETS[_name], _size)))
    setattr(Signed, _name, property(_signed(_OFFSETS[_name], _size)))
for _name, _bit in FLAGS.items():
    setattr(Flags, _name, property(_flag(_bit)))
