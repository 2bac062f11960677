"""Instructions that the Z80 lacks and that stand for several real ones, such as `ld hl,de`."""

from collections.abc import Sequence

from msxbench.assembler.syntax.expressions import apply
from msxbench.assembler.syntax.instructions import Instruction, Operand
from msxbench.isa import registers
from msxbench.isa.table import CONDITIONS

JUMPS = ("jp", "jr", "djnz", "call", "ret")
HALVES = {pair: registers.HALVES[pair] for pair in ("bc", "de", "hl", "ix", "iy")}
NUMBERED = r"\d+`[bfBF]"  # how a jump's `1b` is marked, which elsewhere is a binary number
_PLAIN_PAIRS = ("bc", "de", "hl")
_POINTERS = ("(hl)", "(ix+d)", "(iy+d)")


def lines(*texts: str) -> list[Instruction]:
    """Instructions whose operands are only registers, written as in "ex de hl"."""
    return [(words[0], [Operand(word) for word in words[1:]]) for words in map(str.split, texts)]


def fake(mnemonic: str, operands: Sequence[Operand]) -> list[Instruction] | None:
    shapes = [operand.shape for operand in operands]
    if len(shapes) == 1 and shapes[0] in _PLAIN_PAIRS:
        return _shift(mnemonic, *HALVES[shapes[0]])
    if len(shapes) != 2:
        return None
    if mnemonic == "ld":
        return _copy(*shapes) if HALVES.keys() >= {*shapes} else _move_pair(operands, advance=False)
    if mnemonic in ("ldi", "ldd"):
        pair = _move_pair(operands, advance=True) if mnemonic == "ldi" else None
        return pair or _move_and_step(operands, "inc" if mnemonic == "ldi" else "dec")
    if shapes[1] not in (*_PLAIN_PAIRS, "sp"):
        return None
    clear = ["or a"] if mnemonic == "sub" else []
    real = {"add": "add", "adc": "adc", "sbc": "sbc", "sub": "sbc"}.get(mnemonic)
    if real and shapes[0] == "de":
        other = {"de": "hl", "hl": "de"}.get(shapes[1], shapes[1])
        return lines(*clear, "ex de hl", f"{real} hl {other}", "ex de hl")
    return lines(*clear, f"sbc hl {shapes[1]}") if clear and shapes[0] == "hl" else None


def _shift(mnemonic: str, high: str, low: str) -> list[Instruction] | None:
    if mnemonic == "sla" and high == "h":
        return lines("add hl hl")
    if mnemonic in ("rl", "sla", "sll"):
        return lines(f"{mnemonic} {low}", f"rl {high}")
    return lines(f"{mnemonic} {high}", f"rr {low}") if mnemonic in ("rr", "sra", "srl") else None


def _copy(target: str, source: str) -> list[Instruction]:
    if target != source and {target, source} <= {"hl", "ix", "iy"}:
        return lines(f"push {source}", f"pop {target}")
    return lines(*(f"ld {a} {b}" for a, b in zip(HALVES[target], HALVES[source], strict=True)))


def _move_pair(operands: Sequence[Operand], *, advance: bool) -> list[Instruction] | None:
    stores = operands[0].shape in _POINTERS
    memory, pair = operands if stores else operands[::-1]
    pointer = memory.shape[1:3]
    if memory.shape not in _POINTERS or pair.shape not in _PLAIN_PAIRS or pair.shape == pointer:
        return None

    def move(place: Operand, half: str) -> Instruction:
        return "ld", [place, Operand(half)] if stores else [Operand(half), place]

    high, low = HALVES[pair.shape]
    if advance or pointer == "hl":
        last = f"{'inc' if advance else 'dec'} {pointer}"
        return [move(memory, low), *lines(f"inc {pointer}"), move(memory, high), *lines(last)]
    following = memory._replace(value=apply(lambda offset: offset + 1, memory.value))
    return [move(memory, low), move(following, high)]


def _move_and_step(operands: Sequence[Operand], step: str) -> list[Instruction] | None:
    pointers = [o.shape[1:3] for o in operands if o.shape in (*_POINTERS, "(bc)", "(de)")]
    if len(pointers) != 1 or any(operand.shape in HALVES for operand in operands):
        return None
    return [("ld", operands), *lines(f"{step} {pointers[0]}")]


def for_jump(mnemonic: str, texts: list[str]) -> list[str]:
    """A jump's operands, in which `1b` is a numbered label, `s` is `m`, and `!z` is `nz`."""
    if mnemonic not in JUMPS or not texts:
        return texts
    if texts[-1][:-1].isdigit() and texts[-1][-1] in "bfBF":
        texts[-1] = f"{texts[-1][:-1]}`{texts[-1][-1]}"
    if len(texts) == (1 if mnemonic == "ret" else 2):
        name = texts[0].lstrip("! ").lower()
        name = {"s": "m", "ns": "p"}.get(name, name)
        if name in CONDITIONS:
            texts[0] = CONDITIONS[CONDITIONS.index(name) ^ texts[0].count("!") % 2]
    return texts
