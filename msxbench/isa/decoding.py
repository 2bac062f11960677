"""From bytes to instructions."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from msxbench.isa.effects import effects
from msxbench.isa.table import FORMS, Form


class Instruction(NamedTuple):
    """A form with the values of its operands, in the order of `form.values`.

    A displacement is signed, and a relative target is given as the address that it leads to.
    """

    form: Form
    address: int
    code: bytes
    values: tuple[int, ...]

    @property
    def size(self) -> int:
        return len(self.code)

    @property
    def target(self) -> int | None:
        """Where a jump or call goes, if the instruction itself says so."""
        if self.form.mnemonic == "rst":
            return int(self.form.operands[0])
        return self.values[0] if self.values and self.form.flow != "next" else None

    @property
    def next_address(self) -> int:
        return self.address + len(self.code) & 0xFFFF

    def port(self, c: int | None = None) -> int | None:
        """The port that it reads or writes, if any. For `(c)` that is the `c` that you give."""
        where = effects(self.form).port
        if where == "n":
            return self.values[0]
        return c if where == "c" else None

    def load_address(self, register: Callable[[str], int]) -> int | None:
        """Where it loads from, if it does. `register` gives a pair's value before it runs."""
        return self._address(effects(self.form).load, register)

    def store_address(self, register: Callable[[str], int]) -> int | None:
        """The lowest address that it stores to, if it stores."""
        does = effects(self.form)
        if does.sp_change < 0:
            return register("sp") - 2 & 0xFFFF
        return self._address(does.store, register)

    def _address(self, where: str, register: Callable[[str], int]) -> int | None:
        if where == "nn":
            return self.values[0]
        if where in ("ix+d", "iy+d"):
            return register(where[:2]) + self.values[0] & 0xFFFF
        return register(where) if where else None

    def text(self, name_of: Callable[[int], str | None] | None = None) -> str:
        """Source for the instruction. `name_of` may give a name to an address or other word."""
        form = self.form
        if form.mnemonic == "db":
            return "db " + ",".join(f"${byte:02X}" for byte in self.code)
        if form.mnemonic == "rst":
            return f"rst ${self.target:02X}"
        spelt = {}
        for (operand, _), value in zip(form.values, self.values, strict=True):
            if operand.endswith("+d)"):
                spelt[operand] = f"{operand[:3]}{value:+})"
                continue
            if operand in ("n", "(n)"):
                number = f"${value:02X}"
            elif name_of and (name := name_of(value)):
                number = name
            else:
                number = f"${value:04X}"
            spelt[operand] = f"({number})" if operand[0] == "(" else number
        return f"{form.mnemonic} {','.join([spelt.get(o, o) for o in form.operands])}".rstrip()

    def __str__(self) -> str:
        return self.text()


def _idle(*code: int) -> Form:
    """Bytes that do nothing: a prefix that the next opcode ignores, or an unused ED opcode."""
    size = len(code)
    return Form("db", (), bytes(code), (), 4 * size, 4 * size, size, "next", False, False)


def _key(code: bytes | bytearray | memoryview) -> int:
    first = code[0]
    if first not in (0xCB, 0xDD, 0xED, 0xFD):
        return first
    if code[1] == 0xCB and first in (0xDD, 0xFD):
        return first << 16 | code[3]
    return first << 8 | code[1]


@cache
def _by_key() -> dict[int, Form]:
    forms = {0xED00 | opcode: _idle(0xED, opcode) for opcode in range(256)}
    for prefix in 0xDD, 0xFD:
        forms |= dict.fromkeys(range(prefix << 8, prefix + 1 << 8), _idle(prefix))
    return forms | {_key(form.code): form for form in FORMS}


def form_of(code: bytes | bytearray | memoryview) -> Form:
    """The form that `code` starts with. One that is cut off gives a `db` of its first byte."""
    try:
        form = _by_key()[_key(code)]
    except IndexError:
        return _idle(code[0])
    return form if len(form.code) <= len(code) else _idle(code[0])


def decode(code: bytes | bytearray | memoryview, address: int = 0) -> Instruction:
    """The instruction that `code` starts with (four bytes are enough), lying at `address`."""
    form = form_of(code)
    values = []
    for operand, at in form.values:
        value = code[at]
        if "nn" in operand:
            value |= code[at + 1] << 8
        elif operand == "e":
            value = (address + 2 + (value ^ 0x80) - 0x80) & 0xFFFF
        elif "d" in operand:
            value = (value ^ 0x80) - 0x80
        values.append(value)
    return Instruction(form, address, bytes(code[: len(form.code)]), tuple(values))


def forms_in(code: bytes) -> list[Form]:
    """One for each instruction. A statement such as `push af,bc` has several."""
    forms, at = [], 0
    while at < len(code):
        forms.append(form_of(code[at : at + 4]))
        at += forms[-1].size
    return forms


@lru_cache(maxsize=10_000)
def cycles_text(code: bytes) -> str:
    """The MSX cycles of some instructions: with every branch taken, and then with none."""
    forms = forms_in(code)
    taken = sum(form.cycles for form in forms)
    not_taken = sum(form.cycles_not_taken for form in forms)
    return f"{taken}/{not_taken}" if taken != not_taken else str(taken or "")
