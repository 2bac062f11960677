"""Encoding instructions by the table in `isa`."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, NoReturn, Protocol

from msxbench.assembler.problems import Problem, quoted
from msxbench.assembler.syntax import advice
from msxbench.assembler.syntax.expressions import Expression
from msxbench.assembler.syntax.fields import Field, with_value, with_values
from msxbench.assembler.syntax.statements import Action
from msxbench.isa.table import CONDITIONS, FORMS, Form

_FORMS_OF: dict[str, list[Form]] = {}
for _form in FORMS:
    if _form.canonical:
        _FORMS_OF.setdefault(_form.mnemonic, []).append(_form)
MNEMONICS = frozenset(_FORMS_OF)
_EIGHT_BITS = (*"abcdehl", "ixh", "ixl", "iyh", "iyl")
_PAIRS = ("af", "af'", "bc", "de", "hl", "sp", "ix", "iy")
# These are registers or conditions only where an instruction has them, and else may be symbols.
_AMBIGUOUS = frozenset(("i", "r", "f", *CONDITIONS)) - {"c"}
REGISTERS = {name: name for name in (*_EIGHT_BITS, *_PAIRS, *_AMBIGUOUS)}


class Operand(NamedTuple):
    """`shape` is a register, a condition, "(hl)" and the like, "(ix+d)", "n" or "(n)"."""

    shape: str
    value: Expression = 0
    text: str = ""


NO_OPERAND = Operand("")
Instruction = tuple[str, Sequence[Operand]]
_Hole = tuple[int, int, str | Field]  # which operand, its position, and its field or the name of it
_NO_MEMORY_AT_N = ("bit", "set", "res", "call")  # so brackets around a number only group
_SHAPES = {"nn": "n", "(nn)": "(n)"}


class Spellings(Protocol):
    """What encoding asks of a dialect."""

    fields: Mapping[str, Field]
    brackets_may_group: bool

    def reference(self, name: str) -> Expression: ...

    def rewrite(
        self, mnemonic: str, operands: Sequence[Operand]
    ) -> Sequence[Instruction] | None: ...


@cache
def _encodings(mnemonic: str) -> dict[tuple[str, ...], tuple[bytes, list[_Hole]]]:
    """By the shapes of the operands, of which there are two at least: "" stands for none."""
    encodings: dict[tuple[str, ...], tuple[bytes, list[_Hole]]] = {}
    choices: dict[tuple[str, ...], dict[int, int]] = {}
    for form in _FORMS_OF.get(mnemonic, ()):
        shapes = [*form.operands, "", ""][: max(len(form.operands), 2)]
        holes: list[_Hole] = []
        for operand, at in form.values:
            index = form.operands.index(operand)
            shapes[index] = "n" if operand == "e" else _SHAPES.get(operand, operand)
            holes.append((index, at, "d" if "+" in operand else operand.strip("()")))
        for index, operand in enumerate(form.operands):
            if operand.isdigit():
                shapes[index] = "n"
                opcodes = choices.setdefault(tuple(shapes), {})
                opcodes[int(operand)] = form.code[-1]
                field = Field(1, 0, -1, f"'{mnemonic}'", "", choices=opcodes)
                holes.append((index, len(form.code) - 1, field))
        encodings[tuple(shapes)] = form.code, holes
    return encodings


def _encoding(mnemonic: str, operands: Sequence[Operand]) -> tuple[bytes, list[_Hole]] | None:
    shapes = [operand.shape for operand in operands] + [""] * (2 - len(operands))
    return _encodings(mnemonic).get(tuple(shapes))


def exists(mnemonic: str, operands: Sequence[Operand]) -> bool:
    return _encoding(mnemonic, operands) is not None


def as_written(
    fields: Mapping[str, Field], mnemonic: str, first: Operand, second: Operand
) -> bytes | Action | None:
    """An instruction with at most one value, if it is in the table just as it stands."""
    code, holes = _encodings(mnemonic).get((first.shape, second.shape), (None, ()))
    if not code or len(holes) != 1:
        return None if holes else code
    index, at, field = holes[0]
    _, value, text = second if index else first
    return with_value(code, at, fields[field] if isinstance(field, str) else field, value, text)


def encode(dialect: Spellings, mnemonic: str, *each: Sequence[Operand]) -> bytes | Action:
    """The bytes of one instruction for each list of operands."""
    code, values = b"", []
    for written in each:
        for name, operands in resolve(dialect, mnemonic, written) or _refuse(mnemonic, written):
            encoding = _encoding(name, operands)
            assert encoding
            template, holes = encoding
            for index, at, field in holes:
                _, value, text = operands[index]
                known = dialect.fields[field] if isinstance(field, str) else field
                values.append((len(code) + at, known, value, text))
            code += template
    return with_values(code, values)


def _refuse(mnemonic: str, operands: Sequence[Operand]) -> NoReturn:
    if not operands:
        raise Problem(f"'{mnemonic}' needs an operand", mnemonic)
    texts = [operand.text for operand in operands]
    text = f"{mnemonic} {','.join(texts)}"
    hint = advice.for_instruction(mnemonic, [operand.shape for operand in operands], texts)
    raise Problem(f"the Z80 has no instruction {quoted(text)}{hint}", mnemonic)


def resolve(
    dialect: Spellings, mnemonic: str, operands: Sequence[Operand]
) -> list[Instruction] | None:
    """The instructions of the table that this one stands for, or None if it makes no sense."""
    if exists(mnemonic, operands):
        return [(mnemonic, operands)]
    meant = dialect.rewrite(mnemonic, operands)
    if meant is not None:
        parts = [resolve(dialect, *instruction) for instruction in meant]
        if all(parts):
            return [instruction for part in parts for instruction in part or ()]
    for index in reversed(range(len(operands) if len(operands) <= 3 else 0)):
        shape, value, text = operands[index]
        if shape == "(n)" and text[0] == "(":
            is_last = index == len(operands) - 1
            groups = mnemonic in _NO_MEMORY_AT_N or (is_last and dialect.brackets_may_group)
            other = Operand("n", value, text) if groups else None
        elif shape in _AMBIGUOUS:
            other = Operand("n", dialect.reference(text), text)
        else:
            other = Operand(shape[:3] + "+d)", 0, text) if shape in ("(ix)", "(iy)") else None
        if other:
            return resolve(dialect, mnemonic, [*operands[:index], other, *operands[index + 1 :]])
    return None


def usual_spellings(mnemonic: str, operands: Sequence[Operand]) -> list[Instruction] | None:
    """What most assemblers accept beside Zilog's spelling: `add b`, `cp a,b`, `jp hl`, `in (c)`."""
    shapes = [operand.shape for operand in operands]
    if mnemonic in ("add", "adc", "sbc") and len(shapes) == 1:
        return [(mnemonic, [Operand("a"), *operands])]
    if mnemonic in ("sub", "and", "xor", "or", "cp") and len(shapes) == 2 and shapes[0] == "a":
        return [(mnemonic, operands[1:])]
    if mnemonic == "jp" and shapes in (["hl"], ["ix"], ["iy"]):
        return [("jp", [Operand(f"({shapes[0]})")])]
    if mnemonic == "in" and shapes == ["(c)"]:
        return [("in", [Operand("f"), *operands])]
    if mnemonic == "ex" and shapes == ["af", "af"]:
        return [("ex", [Operand("af"), Operand("af'")])]
    return None
