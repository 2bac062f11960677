"""Expressions over registers, symbols and memory, read by the assembler's parser."""

import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

from msxbench.assembler.problems import Problem
from msxbench.assembler.syntax import arithmetic
from msxbench.assembler.syntax.expressions import Expression, Grammar, Parser
from msxbench.debugger import c_values
from msxbench.errors import UnknownName, UsageError, is_library
from msxbench.hardware.cpu.registers import FLAGS, SIZES
from msxbench.msx.memory import WORK_AREA
from msxbench.program import Location
from msxbench.runtime.memory import Bytes, Memory, Vram, fitted
from msxbench.runtime.system import System

LONGEST = 400  # characters
REGISTERS = {name: name for name in SIZES}
REGISTERS |= {f"{pair}'": f"alt_{pair}" for pair in ("af", "bc", "de", "hl")}
# As other debuggers have them; `c` and `h` alone are registers.
FLAG_NAMES = {name: name for name in FLAGS} | {"z": "zero", "nf": "subtract"}
FLAG_NAMES |= {f"{name[0]}f": name for name in ("carry", "zero", "sign", "parity", "half")}
POINTERS = ("bc", "de", "hl", "sp", "ix", "iy", "pc")
_NAME = r"[A-Za-z_.@?][\w.@?!]*(?<!!)"
_NUMBER = r"[$#\d]\w*"
# As in an instruction: brackets that group nothing, or a name and a displacement.
_INDIRECT = re.compile(rf"\(\s*(?:({_NAME})(\s*[+-]\s*{_NUMBER})?|{_NUMBER})\s*\)")
_BEFORE_ADDRESS = re.compile(r"(?i)(?:[\[{]|\b(?:byte|peek|word)\s*\()\s*$")
_BEFORE_ARGUMENT = re.compile(r"(?i)(byte|peek|word|vram|signed)\s*$")
_COMPARED = re.compile(rf"(?:^|&&|\|\|)\s*({_NAME})\s*(?:[<>]=?|[=!]?=)\s*\d{{1,4}}\b")


class Inputs(NamedTuple):
    """What an expression is worked out on. `value` is the byte that a watchpoint saw."""

    system: System
    value: int


class NamedValue(NamedTuple):
    name: str
    value: int


class Variable(NamedTuple):
    name: str
    address: int
    size: int


class Cell(NamedTuple):
    """An expression that can be assigned to: a register, a flag, or bytes of RAM or VRAM."""

    space: str
    place: Any  # a name, or an expression for an address
    size: int

    def __call__(self, inputs: Inputs) -> int:
        cpu = inputs.system.board.cpu
        if self.space == "register":
            return cpu[self.place]
        if self.space == "flag":
            return int(cpu["f"] & FLAGS[self.place] != 0)
        space, address = self._bytes(inputs.system), self.address(*inputs)
        low = space[address]
        return low if self.size == 1 else low | space[address + 1 & 0xFFFF] << 8

    def address(self, system: System, value: int = 0) -> int:
        """One that comes from registers or memory wraps round, as it does for the Z80."""
        address = _value(self.place, Inputs(system, value))
        return address & 0xFFFF if self.space == "memory" and callable(self.place) else address

    def _bytes(self, system: System) -> Bytes:
        return Vram(system) if self.space == "vram" else Memory(system)

    def assign(self, system: System, value: int) -> None:
        cpu = system.board.cpu
        if self.space == "register":
            cpu[self.place] = fitted(value, 8 * self.size, self.place)
        elif self.space == "flag":
            bit = FLAGS[self.place]
            cpu["f"] = cpu["f"] | bit if value else cpu["f"] & ~bit
        else:
            value = fitted(value, 8 * self.size, "a byte" if self.size == 1 else "a word")
            self._bytes(system).write(self.address(system), value.to_bytes(self.size, "little"))


def _value(expression: Any, inputs: Any) -> int:
    return int(expression(inputs) if callable(expression) else expression)


def _cell(space: str, size: int, close: str) -> Callable[[Parser, str], Expression]:
    def read(parser: Parser, token: str) -> Expression:
        address = parser.expression()
        parser.expect(close)
        return cast(Expression, Cell(space, address, size))

    return read


def _signed(parser: Parser, token: str) -> Expression:
    inner = parser.expression()
    parser.expect(")")
    half = 0x8000 if isinstance(inner, Cell) and inner.size == 2 else 0x80
    return lambda inputs: (_value(inner, inputs) + half) % (2 * half) - half


def _name(parser: Parser, token: str) -> Expression:
    return cast(Expression, cast(Any, parser.dialect).names.meaning(token))


_OPERATIONS = arithmetic.operations(true=1)
_GRAMMAR = Grammar(
    {
        r"\[": _cell("memory", 1, "]"),
        r"\{": _cell("memory", 2, "}"),
        r"(?i:byte|peek)\s*\(": _cell("memory", 1, ")"),
        r"(?i:word)\s*\(": _cell("memory", 2, ")"),
        r"(?i:vram|vpeek)\s*\(": _cell("vram", 1, ")"),
        r"(?i:signed)\s*\(": _signed,
        r"0[xX]\w+|&[hH][\da-fA-F]+\b": arithmetic.number(16, 2),
        r"[$#]\w+": arithmetic.number(16, 1),
        r"\d[\da-fA-F]*[hH]\b": arithmetic.number(16, 0, 1),
        r"0[bB][01]+\b": arithmetic.number(2, 2),
        r"%[01]+": arithmetic.number(2, 1),
        r"[01]+[bB]\b": arithmetic.number(2, 0, 1),
        r"\d\w*": arithmetic.number(10),
        r"'.'": lambda _, token: ord(token[1]),
        rf"(?i:af|bc|de|hl)'|\$|{_NAME}": _name,
    },
    arithmetic.ranked(_OPERATIONS, "-:neg +:pos ~ ! not:! low high", start=20),
    # As in Python, a comparison binds less tightly than a mask: `a & 3 == 1` means what it says.
    arithmetic.ranked(
        _OPERATIONS,
        *("|| or:||", "&& and:&&", "== =:== != <>:!= < > <= >="),
        *("|", "^ xor:^", "&", "<< >>", "+ -", "* / % mod:%"),
    ),
)
_COUNTERS: dict[str, Callable[[Inputs], int]] = {
    "frame": lambda inputs: inputs.system.board.vdp.frame,
    "cycles": lambda inputs: inputs.system.board.cpu.time,
    "value": lambda inputs: inputs.value,
}


class Formula:
    """An expression that has been read. Calling it raises `UsageError` if it has no value."""

    def __init__(self, expression: Any) -> None:
        self._expression = expression
        self.cell = expression if isinstance(expression, Cell) else None

    def __call__(self, system: System, value: int = 0) -> int:
        try:
            return _value(self._expression, Inputs(system, value))
        except Problem as problem:
            raise UsageError(problem.message) from None


class ProgramNames:
    """The names of a program, as seen from one place in it, where local labels have their scope."""

    def __init__(self, system: System, where: Location | None = None) -> None:
        self._system, self._places, self._program = system, system.places, system.setup.program
        self._label = self._places.name_at(where).partition("+")[0] if where else ""
        self._function = self._label.partition(".")[0]  # if it is C
        self._c_values: dict[str, Callable[[Inputs], int]] = {}

    def typed(self, text: str) -> c_values.Typed | None:
        """The variable of C, or the part of one, that a text such as "enemies[i].x" names now."""
        if not self._program.declarations or text.lower() in REGISTERS:
            return None
        return c_values.locate(self._system, self._function, text)

    def locals(self) -> list[str]:
        """The present C function's variables on the stack, as `function.name`."""
        names = c_values.locals_of(self._system, self._function)
        return [f"{self._function}.{name}" for name in names]

    def _c_value(self, match: re.Match[str]) -> str:
        """A variable of C stands for its value, unless it is where an address belongs."""
        before, path, function = match.string[: match.start()], match["path"], self._function
        if not (found := self.typed(path)):
            return path
        is_address = bool(_BEFORE_ADDRESS.search(before)) or not found.type.is_whole_number
        if is_address and path in self._program.symbols:
            return path
        name = f"?{len(self._c_values)}"
        self._c_values[name] = lambda of: c_values.number(of.system, function, path, is_address)
        return name

    def symbol(self, name: str) -> NamedValue | None:
        """The full name and the value of one of the program's symbols, or of the BIOS's."""
        spellings, scope = [], self._label
        while scope:
            spellings.append(scope + "." + name.removeprefix("."))
            scope = scope.rpartition(".")[0]
        for symbols in self._program.symbols, self._system.setup.firmware.main.symbols:
            for spelling in *spellings, name:
                if spelling in symbols:
                    return NamedValue(spelling, symbols[spelling])
        return None

    def meaning(self, name: str) -> object:
        if name in self._c_values:
            return self._c_values[name]
        lower = "pc" if name == "$" else name.lower()
        if register := REGISTERS.get(lower):
            return Cell("register", register, SIZES[register])
        own = name in self._program.symbols
        if lower in FLAG_NAMES and not own:
            return Cell("flag", FLAG_NAMES[lower], 1)
        if lower in _COUNTERS and not own:
            return _COUNTERS[lower]
        if found := self.symbol(name):
            return found.value
        raise UnknownName("name", name, [*REGISTERS, *FLAGS, *_COUNTERS, *self._program.symbols])

    def variable(self, name: str) -> Variable | None:
        """The variable that a symbol names. Without source, it is taken for a byte."""
        if (typed := self.typed(name)) and typed.address >= 0x8000 and not typed.rom:
            return Variable(name, typed.address, typed.type.size)
        found = self.symbol(name)
        if name.lower() in REGISTERS or not found or not 0x8000 <= found.value <= 0xFFFF:
            return None
        full_name, address = found
        placed = self._places.placed_at(Location.in_ram(address))
        is_label = full_name in self._program.label_named
        if placed and placed.kind in ("variable", "data") and is_label:
            return Variable(name, address, placed.address + placed.size - address)
        is_code = placed and placed.kind == "code"
        return Variable(name, address, 1) if address >= 0xC000 and not is_code else None

    def contents(self, text: str) -> str:
        """For the name of a variable in assembly, an expression for what it holds."""
        variable = None if self.typed(text) else self.variable(text)
        if not variable:
            return text
        return f"{'word' if variable.size == 2 else 'byte'}({variable.address})"

    def read(self, text: str) -> Formula:
        if len(text) > LONGEST:
            raise UsageError(f"an expression has at most {LONGEST} characters")
        plain = c_values.PATH.sub(self._c_value, text) if self._program.declarations else text
        for name in _COMPARED.findall(plain):
            if self.variable(name):
                raise UsageError(f"'{name}' is an address; write [{name}] for what it holds")
        dialect: Any = SimpleNamespace(grammar=_GRAMMAR, names=self)
        try:
            return Formula(Parser(dialect, _INDIRECT.sub(self._indirect, plain)).whole())
        except Problem as problem:
            raise UsageError(problem.message) from None

    def address(self, text: str) -> int:
        """Where a place is. Here a variable of C stands for its address, as a label does."""
        first = c_values.PATH.match(text.strip())
        if first and (typed := self.typed(first["path"])):
            text = f"{typed.address}{text.strip()[first.end() :]}"
        return self.read(text)(self._system)

    def _indirect(self, match: re.Match[str]) -> str:
        name, displacement = match.groups()
        is_argument = _BEFORE_ARGUMENT.search(match.string[: match.start()])
        is_address = not name or name.lower() in POINTERS
        if name and name.lower() not in REGISTERS and (found := self.symbol(name)):
            is_address = not displacement or found.value >= 0x4000
        return f"[{match[0][1:-1]}]" if is_address and not is_argument else match[0]

    def is_librarys(self, variable: Variable) -> bool:
        label = self._program.label_named.get(variable.name)
        return bool(label and label.span and is_library(label.span.path))

    def variables(self) -> list[Variable]:
        """The program's variables, in the order of their addresses."""
        program = self._program
        # Many sources give a variable its address with `equ`.
        names = [
            name
            for name, value in program.symbols.items()
            if name in program.label_named or 0xC000 <= value < WORK_AREA
        ]
        if program.declarations:  # without the linker's names for the same
            names = [label.name for label in program.labels if label.offset < 0 or label.span]
        return sorted(filter(None, map(self.variable, names)), key=lambda found: found.address)


def number_text(value: int, size: int = 0) -> str:
    """Such as "0xFE (254, -2)". `size` is in bytes, if it is known."""
    if value < 0:
        return str(value)
    digits = 2 * size or (2 if value < 0x100 else 4)
    signed = f", {value - 0x100}" if size == 1 and value >= 0x80 else ""
    return f"0x{value:0{digits}X} ({value}{signed})"


def contents_text(data: bytes) -> str:
    if len(data) <= 2:
        return number_text(int.from_bytes(data, "little"), len(data))
    return data[:16].hex(" ").upper() + (" ..." if len(data) > 16 else "")
