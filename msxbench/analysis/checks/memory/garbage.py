"""What each instruction does to the bits of the registers that hold garbage."""

from enum import Enum
from typing import Generic, TypeVar

from msxbench.analysis.checks.memory.ram import UnwrittenRam
from msxbench.hardware.cpu.processor import Cpu
from msxbench.isa import Instruction, effects
from msxbench.isa.registers import CARRY, HALVES, PARITY, SIGN, ZERO

_COPIES = ("ldi", "ldd", "ldir", "lddr")
# The flags that each sets from the values. `cpi` is also the quickest way to count BC down.
_COMPARES = {"cp": SIGN | ZERO | PARITY | CARRY, "cpi": SIGN | ZERO, "cpd": SIGN | ZERO}
_LEFT, _RIGHT = ("rlc", "rl", "sla", "sll"), ("rrc", "rr", "sra", "srl")
_SHORT_SHIFTS = ("rlca", "rla", "rrca", "rra")

Source = TypeVar("Source")


class Use(Enum):
    DECISION = "decides a branch"
    ARITHMETIC = "is computed with"
    ADDRESS = "is used as an address"
    OUTPUT = "is sent to a port"
    LOAD = "is loaded"


class Garbage(Generic[Source]):
    """For each register, its garbage bits and where they came from. False when there are none."""

    def __init__(self, cpu: Cpu, ram: UnwrittenRam) -> None:
        self._cpu, self._ram, self._register = cpu, ram, cpu.__getitem__
        self._registers: dict[str, tuple[int, Source | None]] = {}
        # Of the instruction under way:
        self._instruction: Instruction
        self._loaded: Source | None = None
        self._source: Source | None = None  # of the last garbage that it has read

    def __bool__(self) -> bool:
        return bool(self._registers)

    def clear(self) -> None:
        self._registers = {}

    def _get(self, operand: str) -> int:
        """The garbage bits of an operand, 8 or 16 of them."""
        if operand in HALVES:
            high, low = HALVES[operand]
            return self._get(high) << 8 | self._get(low)
        if operand[0] == "(":
            start, source = self._instruction.load_address(self._register) or 0, self._loaded
            is_word = effects(self._instruction.form).width == 2
            bits = self._ram.bits(start) | (self._ram.bits(start + 1) << 8 if is_word else 0)
        else:
            bits, source = self._registers.get(operand, (0, None))
        if bits:
            self._source = source
        return bits

    def _set(self, operand: str, bits: int) -> None:
        if operand in HALVES:
            for name, part in zip(HALVES[operand], bits.to_bytes(2, "big"), strict=True):
                self._set(name, part)
        elif operand[0] == "(":
            start = self._instruction.store_address(self._register) or 0
            for at in range(effects(self._instruction.form).width):
                if part := bits >> 8 * at & 0xFF:
                    self._ram.set_bits(start + at, part)
                    self._ram.storing[start + at] = part
        elif bits:
            self._registers[operand] = bits, self._source
        else:
            self._registers.pop(operand, None)

    def _value(self, operand: str) -> int:
        if operand[0] == "(":
            return self._cpu.memory[self._instruction.load_address(self._register) or 0]
        return self._instruction.values[0] if operand == "n" else self._cpu[operand]

    def apply(
        self, instruction: Instruction, loaded: Source | None
    ) -> tuple[Use | None, Source | None]:
        """Call it before the instruction changes anything. `loaded` stands for what it loads."""
        self._instruction, self._loaded, self._source = instruction, loaded, None
        return self._use(instruction), self._source

    def _use(self, instruction: Instruction) -> Use | None:
        form, does = instruction.form, effects(instruction.form)
        name, operands = form.mnemonic, form.operands
        held = self._registers.keys()
        if not does.load and held.isdisjoint(does.reads) and held.isdisjoint(does.writes):
            return None  # as most instructions of a chase
        if not held.isdisjoint(does.pointers) and any(map(self._get, sorted(does.pointers))):
            return Use.ADDRESS
        if form.flow in ("jump", "call", "return"):
            if form.conditional:
                is_garbage = self._get("b") if name == "djnz" else self._get("f") & does.flags_read
                return Use.DECISION if is_garbage else None
            targets = ["(sp)"] if does.load else sorted(does.reads)
            return Use.ADDRESS if any(map(self._get, targets)) else None
        if does.writes_port:
            return Use.OUTPUT if self._get(operands[1] if operands else "(hl)") else None
        if self._move(name, operands) or self._combine(name, operands):
            return None
        if "f" in does.reads and self._get("f") & CARRY:
            return Use.ARITHMETIC
        inputs = sorted(does.reads - does.cancelled - {"f"})
        if does.load:
            inputs.append("(memory)")
        has_garbage = any(map(self._get, inputs))
        if has_garbage and name not in _COMPARES:
            return Use.DECISION if name.startswith("cp") else Use.ARITHMETIC
        for register in does.writes:
            self._set(register, 0)
        if has_garbage:
            self._set("f", _COMPARES[name])
        return None

    def _move(self, name: str, operands: tuple[str, ...]) -> bool:
        if name == "ld" and operands[0] != "sp":
            self._set(operands[0], self._get(operands[1]))
        elif name in ("push", "pop"):
            target, source = ("(sp)", *operands) if name == "push" else (*operands, "(sp)")
            self._set(target, self._get(source))
        elif name in _COPIES and not self._get("bc"):
            self._set("(de)", self._get("(hl)"))
        elif name == "ex" and operands[0] == "(sp)":
            loaded, origin = self._get("(sp)"), self._source
            self._set("(sp)", self._get(operands[1]))
            self._source = origin
            self._set(operands[1], loaded)
        elif name in ("ex", "exx"):
            goes_to = {source: target for target, source in effects(self._instruction.form).moves}
            self._registers = {goes_to.get(key, key): held for key, held in self._registers.items()}
        else:
            return False
        return True

    def _combine(self, name: str, operands: tuple[str, ...]) -> bool:
        """The instructions after which it can be said bit by bit what is garbage."""
        if name in ("and", "or", "xor"):
            self._logic(name, operands[0])
        elif name == "bit":
            self._set("f", ZERO if self._get(operands[1]) & 1 << int(operands[0]) else 0)
        elif name in ("set", "res"):
            self._set(operands[1], self._get(operands[1]) & ~(1 << int(operands[0])))
        elif name in ("rld", "rrd"):
            a, byte = self._get("a"), self._get("(hl)")
            kept = byte << 4 | a & 15 if name == "rld" else a << 4 | byte >> 4
            self._set("a", a & 0xF0 | (byte >> 4 if name == "rld" else byte & 15))
            self._set("(hl)", kept & 0xFF)
        elif name in _SHORT_SHIFTS:
            self._shift(name[:-1], "a")
        elif name in _LEFT or name in _RIGHT:
            self._shift(name, operands[0])
        elif name in ("add", "inc", "dec") and operands[0] in HALVES:
            # A byte that was loaded as a word has garbage above it, which never comes down.
            bits = self._get(operands[0]) | self._get(operands[-1])
            if bits & 0xFF:
                return False
            self._set(operands[0], 0xFF00 if bits else 0)
            if name == "add":
                self._set("f", CARRY if bits else 0)
        else:
            return name == "cpl"
        return True

    def _logic(self, name: str, operand: str) -> None:
        ours, theirs = self._get("a"), self._get(operand)
        a, b, bits = self._cpu["a"], self._value(operand), ours | theirs
        if name == "and":
            bits, result = bits & (a | ours) & (b | theirs), a & b
        elif name == "or":
            bits, result = bits & (~a | ours) & (~b | theirs), a | b
        else:
            bits, result = 0 if operand == "a" else bits, a ^ b
        self._set("a", bits)
        zero = 0 if result & ~bits else ZERO  # one known 1 settles it
        self._set("f", PARITY | bits & SIGN | zero if bits else 0)

    def _shift(self, name: str, operand: str) -> None:
        carry, bits = self._get("f") & CARRY, self._get(operand)
        out = bits >> 7 if name in _LEFT else bits & 1
        incoming = {"rlc": out, "rrc": out, "rl": carry, "rr": carry, "sra": bits >> 7}.get(name, 0)
        bits = (bits << 1 & 0xFF | incoming) if name in _LEFT else bits >> 1 | incoming << 7
        self._set(operand, bits)
        self._set("f", CARRY if out else 0)
