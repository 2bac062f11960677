"""Values inside emitted bytes: how wide they are, and what fits."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msxbench.assembler.syntax.expressions import Evaluator, Expression
from msxbench.assembler.syntax.protocols import Pass
from msxbench.assembler.syntax.statements import Action, Statement


class Field(NamedTuple):
    """`warning` names the warning for a value that is cut to fit; without one, it is an error."""

    size: int
    low: int
    high: int
    what: str
    warning: str = "truncated"
    relative: bool = False  # counted from the address after the field
    choices: Mapping[int, int] | None = None  # the opcode for each value, as of `bit` and `rst`
    modulus: int = 0  # where arithmetic is unsigned, what a negative value has wrapped around


# A byte may be as low as -256, so that the complement of any byte is one too.
BYTE = Field(1, -0x100, 0xFF, "a byte")
WORD = Field(2, -0x10000, 0xFFFF, "a word")
TRIPLE = Field(3, -0x1000000, 0xFFFFFF, "three bytes")
DOUBLE_WORD = Field(4, -0x100000000, 0xFFFFFFFF, "four bytes")
DISPLACEMENT = Field(1, -128, 127, "an index offset (-128 to 127)", warning="")
RELATIVE = Field(1, -128, 127, "a relative jump", warning="", relative=True)


def unsigned(bits: int, displacement: Field = DISPLACEMENT) -> dict[str, Field]:
    """The fields of instructions, for a dialect whose arithmetic has no negative numbers."""
    usual = {"n": BYTE, "nn": WORD, "d": displacement}
    return {name: f._replace(modulus=1 << bits) for name, f in usual.items()} | {"e": RELATIVE}


def complaint(field: Field, value: int) -> str:
    if field.choices is not None:
        return f"{field.what} takes {', '.join(map(str, field.choices))}, not {value}"
    if field.relative:
        reach = "a relative jump reaches from -128 to 127, so use 'jp'"
        return f"the target is {value} bytes away; {reach}"
    return f"{value} does not fit in {field.what}"


def with_values(
    code: bytes, values: Sequence[tuple[int, Field, Expression, str]]
) -> bytes | Action:
    """`code` with values put in, each given as position, field, expression and its text.

    Constants go in once and for all. If nothing else is left, the result is plain bytes.
    """
    template = bytearray(code)
    varying: list[tuple[int, Field, Evaluator, str]] = []
    for at, field, value, text in values:
        size, low, high, _, _, relative, choices, _ = field
        if callable(value):
            varying.append((at, field, value, text))
        elif choices and value in choices:
            template[at] = choices[int(value)]
        elif type(value) is int and low <= value <= high and not relative:
            template[at : at + size] = value.to_bytes(8, "little", signed=True)[:size]
        else:
            varying.append((at, field, _constant(value), text))
    if len(varying) == 1:
        return with_value(bytes(template), *varying[0])
    return _emitting(template, varying) if varying else bytes(template)


def _emitting(fixed: bytearray, varying: Sequence[tuple[int, Field, Evaluator, str]]) -> Action:
    def emit(asm: Pass, _: Statement) -> None:
        emitter = asm.emitter
        start = len(emitter.stream)
        emitter.stream += fixed
        for at, field, expression, text in varying:
            origin = emitter.base + start + at + 1 if field.relative else 0
            emitter.put(start + at, field, expression(asm), origin, text)

    return emit


def with_value(code: bytes, at: int, field: Field, value: Expression, text: str) -> bytes | Action:
    """As `with_values`, for the one value that most statements have, in half the time."""
    if callable(value):
        return _emitting_one(code, at, field, value, text)
    if type(value) is int and 0 <= value <= field.high and not field.relative:
        return code[:at] + value.to_bytes(field.size, "little") + code[at + field.size :]
    return with_values(code, [(at, field, value, text)])


def _emitting_one(code: bytes, at: int, field: Field, expression: Evaluator, text: str) -> Action:
    before, after = code[:at], code[at + field.size :]
    high = -1 if field.relative else field.high

    def emit(asm: Pass, _: Statement) -> None:
        value, stream = expression(asm), asm.emitter.stream
        if type(value) is int and 0 <= value <= high:
            stream += before + value.to_bytes(field.size, "little") + after
        else:
            position = len(stream) + at
            stream += code
            origin = asm.emitter.base + position + 1 if field.relative else 0
            asm.emitter.put(position, field, value, origin, text)

    return emit


def _constant(value: int | float) -> Evaluator:
    return lambda _: value
