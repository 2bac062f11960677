"""SDCC's .cdb file: types, variables, functions and the addresses of lines.

z88dk puts the same records into its map. Where a variable is while it lives in registers is not
read: the file does not say for how long that holds.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msxbench.datatypes import VOID, CField, CType
from msxbench.errors import MsxbenchError, short_path

_NAME = r"(?P<scope>G|[FL][^$]*)\$(?P<name>[^$]+)\$(?P<level>\d+)(?:_\d+)?\$\d+"
_TYPE = r"\(\{(?P<size>-?\d{1,8})\}(?P<chain>[^()]*)\)"
_SYMBOL = re.compile(rf"([FS]):{_NAME}{_TYPE},(?P<space>\w?),(?P<stacked>\d),(?P<at>-?\d{{1,8}}).*")
_MEMBER = re.compile(rf"\(\{{(?P<at>\d{{1,8}})\}}S:S\$(?P<name>[^$]*)\$[^(]*{_TYPE}")
_STRUCTURE = re.compile(r"T:F[^$]*\$([^\[]*)\[(.*)\]")
_LINK = re.compile(r"L:(\S+):([0-9A-Fa-f]{1,8})")
_LINE = re.compile(r"C\$(.+?)\$(\d{1,8})\$")
_LINKED_NAME = re.compile(rf"(?P<end>X?){_NAME}")
_LONGEST_CHAIN = 32


class Symbol(NamedTuple):
    """`scope` is "G", or "F" and a module, or "L" and a module, a dot and a function."""

    scope: str
    name: str
    level: int
    type: CType
    stack: int | None  # its place from IX, if it is on the stack
    in_memory: bool
    module: str


class Cdb:
    def __init__(self) -> None:
        self.symbols: list[Symbol] = []
        self.defined: set[tuple[str, str]] = set()  # the functions, by scope and name
        self.addresses: dict[tuple[str, str], int] = {}
        self.ends: dict[tuple[str, str], int] = {}  # where each function's last instruction is
        self.lines: list[tuple[int, str, int]] = []  # address, file, line
        self.structures: dict[str, CType] = {}


class _Module:
    """The types of one source file. A structure's record may come after its use."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.members: dict[str, str] = {}
        self.records: list[re.Match[str]] = []
        self._fields: dict[str, dict[str, CField]] = {}

    def structure(self, name: str) -> CType:
        members = list(_MEMBER.finditer(self.members.get(name, "")))
        size = max((int(each["at"]) + int(each["size"]) for each in members), default=0)
        if name not in self._fields:
            fields = self._fields[name] = {}  # filled afterwards, as it may point to itself
            for member in members:
                fields[member["name"]] = CField(int(member["at"]), self.type_of(member))
        return CType("struct", size, fields=self._fields[name])

    def type_of(self, record: re.Match[str]) -> CType:
        chain, _, sign = record["chain"].rpartition(":")
        *outer, base = chain.split(",")[-_LONGEST_CHAIN:]
        size = max(int(record["size"]), 0)
        kind = self._base(base, sign == "S", size if not outer else None)
        if base == "SI" and outer and all(link.startswith("DA") for link in outer):
            count = 1
            for link in outer:
                count *= _count(link)
            kind = kind._replace(size=8 if size == 8 * count > 0 else 2)  # long long is SI too
        for link in reversed(outer):
            if link.startswith("DA"):
                kind = CType("array", min(kind.size * _count(link), 1 << 24), target=kind)
            elif link == "DF":
                kind = CType("function", 0, target=kind)
            else:
                kind = CType("pointer", 2, target=kind)
        return kind

    def _base(self, base: str, signed: bool, size: int | None) -> CType:
        if base.startswith("ST"):
            return self.structure(base[2:])
        if bits := re.fullmatch(r"SB(\d{1,2})\$([1-9]\d?)", base):
            first, width = int(bits[1]), int(bits[2])
            return CType("int", (first + width + 7) // 8, signed, bits=(first, width))
        if base in ("", "SX"):
            return CType("bool", 1)
        if base == "SF":
            return CType("float", 4)
        usual = {"SC": 1, "SS": 2, "SI": 2, "SL": 4}.get(base)
        return CType("int", 8 if size == 8 else usual, signed) if usual else VOID


def _count(link: str) -> int:
    digits = re.search(r"\d{1,8}", link)
    return int(digits[0]) if digits else 0


def damaged(path: Path, why: str, line: int = 0) -> MsxbenchError:
    place = f"{short_path(path)}:{line}" if line else short_path(path)
    return MsxbenchError(f"{place} is damaged: {why}; build the program again, or delete that file")


def read_cdb(path: Path, text: str) -> Cdb:
    if not text.endswith(("\n", "\r")):
        raise damaged(path, "it ends in the middle of a line" if text else "it is empty")
    cdb = parse_records(path, text.splitlines())
    if not cdb.addresses:
        raise damaged(path, "it has no addresses")
    return cdb


def parse_records(path: Path, records: Iterable[str], strict: bool = True) -> Cdb:
    cdb, modules = Cdb(), [_Module("")]
    for number, line in enumerate(map(str.strip, records), 1):
        if link := _LINK.fullmatch(line):
            _add_link(cdb, link[1], int(link[2], 16))
        elif symbol := _SYMBOL.fullmatch(line):
            modules[-1].records.append(symbol)
        elif structure := _STRUCTURE.fullmatch(line):
            modules[-1].members[structure[1]] = structure[2]
        elif line.startswith("M:"):
            modules.append(_Module(line[2:]))
        elif line and strict:
            raise damaged(path, "this is no record of a .cdb file", number)
    try:
        for module in modules:
            cdb.structures |= {name: module.structure(name) for name in module.members}
            for record in module.records:
                _add_symbol(cdb, record, module)
    except RecursionError:
        raise damaged(path, "its structures are nested too deeply") from None
    return cdb


def _add_link(cdb: Cdb, name: str, address: int) -> None:
    if line := _LINE.match(name):
        cdb.lines.append((address, line[1], int(line[2])))
    elif symbol := _LINKED_NAME.fullmatch(name):
        table = cdb.ends if symbol["end"] else cdb.addresses
        table[symbol["scope"], symbol["name"]] = address


def _add_symbol(cdb: Cdb, record: re.Match[str], module: _Module) -> None:
    scope, name = record["scope"], record["name"]
    if record[1] == "F":
        cdb.defined.add((scope, name))
    stack = int(record["at"]) if record["stacked"] == "1" else None
    in_memory = stack is None and record["space"] not in ("R", "I")  # registers and ports
    level, kind = int(record["level"]), module.type_of(record)
    cdb.symbols.append(Symbol(scope, name, level, kind, stack, in_memory, module.name))
