"""Every Z80 instruction form, the undocumented ones too.

Operands are spelt as in Zilog's manual, in lower case: `n` is a byte, `nn` a word, `e` a relative
target and `d` an index displacement. Numbers that are part of the opcode stand in decimal.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msxbench.isa.registers import CONDITION_FLAGS

Flow = Literal["next", "jump", "call", "return", "repeat", "halt"]

REGISTERS = ("b", "c", "d", "e", "h", "l", "(hl)", "a")
CONDITIONS = tuple(CONDITION_FLAGS)
ARITHMETIC = ("add a", "adc a", "sub", "sbc a", "and", "xor", "or", "cp")
SHIFTS = ("rlc", "rrc", "rl", "rr", "sla", "sra", "sll", "srl")
_VALUE_SIZES = {"n": 1, "(n)": 1, "e": 1, "(ix+d)": 1, "(iy+d)": 1, "nn": 2, "(nn)": 2}


class Form(NamedTuple):
    """One opcode. `code` has zeros where `values`, pairs of operand and position, belong."""

    mnemonic: str
    operands: tuple[str, ...]
    code: bytes
    values: tuple[tuple[str, int], ...]
    t_states: int  # of a bare Z80, when the branch is taken or the block instruction repeats
    t_states_not_taken: int
    m1: int
    flow: Flow
    conditional: bool
    canonical: bool  # false for an opcode that no assembler writes for this text

    @property
    def size(self) -> int:
        return len(self.code)

    @property
    def cycles(self) -> int:
        """T-states on an MSX, which adds a wait state to each M1 cycle."""
        return self.t_states + self.m1

    @property
    def cycles_not_taken(self) -> int:
        return self.t_states_not_taken + self.m1

    @property
    def falls_through(self) -> bool:
        """Whether the next instruction can follow, at once or when a call has returned."""
        return self.conditional or self.flow not in ("jump", "return")

    @property
    def jumps_by_register(self) -> bool:
        return self.flow == "jump" and not self.values

    @property
    def condition(self) -> tuple[int, int] | None:
        """For a branch on a flag: that flag, and the value with which the branch is taken."""
        if self.conditional and self.operands:
            return CONDITION_FLAGS.get(self.operands[0])
        return None

    def __str__(self) -> str:
        return f"{self.mnemonic} {','.join(self.operands)}".rstrip()


_Row = tuple[int, str, int] | tuple[int, str, int, int]  # opcode, text, T-states, if not taken


def _unprefixed() -> Iterator[_Row]:
    for y, name in enumerate(REGISTERS):
        memory = y == 6
        yield 0x04 + 8 * y, f"inc {name}", 11 if memory else 4
        yield 0x05 + 8 * y, f"dec {name}", 11 if memory else 4
        yield 0x06 + 8 * y, f"ld {name} n", 10 if memory else 7
        yield 0x07 + 8 * y, ("rlca", "rrca", "rla", "rra", "daa", "cpl", "scf", "ccf")[y], 4
        for z, source in enumerate(REGISTERS):
            if not y == z == 6:
                yield 0x40 + 8 * y + z, f"ld {name} {source}", 7 if 6 in (y, z) else 4
            yield 0x80 + 8 * y + z, f"{ARITHMETIC[y]} {source}", 7 if z == 6 else 4
        yield 0xC0 + 8 * y, f"ret {CONDITIONS[y]}", 11, 5
        yield 0xC2 + 8 * y, f"jp {CONDITIONS[y]} nn", 10, 10
        yield 0xC4 + 8 * y, f"call {CONDITIONS[y]} nn", 17, 10
        yield 0xC6 + 8 * y, f"{ARITHMETIC[y]} n", 7
        yield 0xC7 + 8 * y, f"rst {8 * y}", 11
    for p, pair in enumerate(("bc", "de", "hl", "sp")):
        yield 0x01 + 16 * p, f"ld {pair} nn", 10
        yield 0x03 + 16 * p, f"inc {pair}", 6
        yield 0x09 + 16 * p, f"add hl {pair}", 11
        yield 0x0B + 16 * p, f"dec {pair}", 6
        yield 0x20 + 8 * p, f"jr {CONDITIONS[p]} e", 12, 7
        yield 0xC1 + 16 * p, f"pop {pair.replace('sp', 'af')}", 10
        yield 0xC5 + 16 * p, f"push {pair.replace('sp', 'af')}", 11
    yield from (
        (0x00, "nop", 4),
        (0x02, "ld (bc) a", 7),
        (0x08, "ex af af'", 4),
        (0x0A, "ld a (bc)", 7),
        (0x10, "djnz e", 13, 8),
        (0x12, "ld (de) a", 7),
        (0x18, "jr e", 12),
        (0x1A, "ld a (de)", 7),
        (0x22, "ld (nn) hl", 16),
        (0x2A, "ld hl (nn)", 16),
        (0x32, "ld (nn) a", 13),
        (0x3A, "ld a (nn)", 13),
        (0x76, "halt", 4),
        (0xC3, "jp nn", 10),
        (0xC9, "ret", 10),
        (0xCD, "call nn", 17),
        (0xD3, "out (n) a", 11),
        (0xD9, "exx", 4),
        (0xDB, "in a (n)", 11),
        (0xE3, "ex (sp) hl", 19),
        (0xE9, "jp (hl)", 4),
        (0xEB, "ex de hl", 4),
        (0xF3, "di", 4),
        (0xF9, "ld sp hl", 6),
        (0xFB, "ei", 4),
    )


def _extended() -> Iterator[_Row]:
    """After EDh. Of several opcodes for one text, the one that assemblers write comes first."""
    yield 0x4D, "reti", 14
    for y, name in enumerate(REGISTERS):
        yield 0x40 + 8 * y, f"in {'f' if y == 6 else name} (c)", 12
        yield 0x41 + 8 * y, f"out (c) {0 if y == 6 else name}", 12
        yield 0x44 + 8 * y, "neg", 8
        yield 0x46 + 8 * y, f"im {(0, 0, 1, 2)[y % 4]}", 8
        if y != 1:
            yield 0x45 + 8 * y, "retn", 14
    for p, pair in enumerate(("bc", "de", "hl", "sp")):
        yield 0x42 + 16 * p, f"sbc hl {pair}", 15
        yield 0x43 + 16 * p, f"ld (nn) {pair}", 20
        yield 0x47 + 8 * p, ("ld i a", "ld r a", "ld a i", "ld a r")[p], 9
        yield 0x4A + 16 * p, f"adc hl {pair}", 15
        yield 0x4B + 16 * p, f"ld {pair} (nn)", 20
        yield 0xA0 + p, ("ldi", "cpi", "ini", "outi")[p], 16
        yield 0xA8 + p, ("ldd", "cpd", "ind", "outd")[p], 16
        yield 0xB0 + p, ("ldir", "cpir", "inir", "otir")[p], 21, 16
        yield 0xB8 + p, ("lddr", "cpdr", "indr", "otdr")[p], 21, 16
    yield 0x67, "rrd", 18
    yield 0x6F, "rld", 18


def _rows() -> Iterator[tuple[bytes, str, int, int]]:
    """Opcode bytes, text, T-states, and T-states when not taken (0 if there is no condition)."""
    for opcode, text, t_states, *not_taken in _unprefixed():
        code = bytes([opcode])
        yield code, text, t_states, sum(not_taken)
        words = text.split()
        if text == "ex de hl" or not {"h", "l", "hl", "(hl)"}.intersection(words):
            continue
        for prefix, index in (b"\xdd", "ix"), (b"\xfd", "iy"):
            if "(hl)" in words and words[0] != "jp":
                # The displacement costs 8, of which `ld (ix+d),n` hides 3 behind its last fetch.
                extra = 9 if words[-1] == "n" else 12
                yield prefix + code, text.replace("(hl)", f"({index}+d)"), t_states + extra, 0
            else:
                swap = {"h": index + "h", "l": index + "l", "hl": index, "(hl)": f"({index})"}
                yield prefix + code, " ".join([swap.get(w, w) for w in words]), t_states + 4, 0
    for opcode, text, t_states, *not_taken in _extended():
        yield bytes([0xED, opcode]), text, t_states, sum(not_taken)
    for row in range(32):
        head = SHIFTS[row] if row < 8 else f"{('bit', 'res', 'set')[row // 8 - 1]} {row % 8}"
        tests = row // 8 == 1
        in_memory = 12 if tests else 15
        for z in (6, 0, 1, 2, 3, 4, 5, 7):
            opcode, name = 8 * row + z, REGISTERS[z]
            yield bytes((0xCB, opcode)), f"{head} {name}", in_memory if z == 6 else 8, 0
            copy = "" if tests or z == 6 else " " + name
            t_states = 20 if tests else 23
            yield bytes((0xDD, 0xCB, 0, opcode)), f"{head} (ix+d){copy}", t_states, 0
            yield bytes((0xFD, 0xCB, 0, opcode)), f"{head} (iy+d){copy}", t_states, 0


_FLOWS: dict[str, Flow] = {
    **dict.fromkeys(("jp", "jr", "djnz"), "jump"),
    **dict.fromkeys(("call", "rst"), "call"),
    **dict.fromkeys(("ret", "reti", "retn"), "return"),
    "halt": "halt",
}


def _forms() -> Iterator[Form]:
    seen = set()
    for code, text, t_states, not_taken in _rows():
        mnemonic, *operands = text.split()
        m1 = 1 if len(code) == 1 else 2
        values: tuple[tuple[str, int], ...] = ()
        for operand in operands:
            if operand not in _VALUE_SIZES or (operand == "e" and mnemonic not in ("jr", "djnz")):
                continue
            if len(code) == 4:
                values = ((operand, 2),)
            else:
                values += ((operand, len(code)),)
                code += bytes(_VALUE_SIZES[operand])
        flow = _FLOWS.get(mnemonic, "repeat" if not_taken else "next")
        timing = t_states, not_taken or t_states, m1
        conditional, canonical = not_taken > 0, text not in seen
        yield Form(mnemonic, tuple(operands), code, values, *timing, flow, conditional, canonical)
        seen.add(text)


FORMS = tuple(_forms())
