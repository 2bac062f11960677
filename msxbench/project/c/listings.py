"""The assembler's listing of one module: a .lst file, or the .rst that the linker makes of it.

SDCC puts each line of C into it as a comment. Addresses in a .lst count from the module's share
of each area, and the bytes that the linker will change are marked.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

# An address, bytes and cycles, then the line's number, which ends in a fixed column.
_HEAD = re.compile(r" *([0-9A-F]{4,8})(?=[ a-zA-Z*]|$)((?:[ a-zG-Z*][0-9A-F]{2})*)")
_FIRST_LINE = re.compile(r"^( {20,}1) ", re.MULTILINE)
_C_LINE = re.compile(r";\s*(\S.*?\.\w+):(\d{1,8}): ?(.*)")
_LABEL = re.compile(r"\s*([\w.$]+):(:?)(.*)")
_DATA = re.compile(r"\.(d[bw]|byte|word|asci[isz]|str[sz]?|fc[bc]|fdb|incbin|3byte|triple)\b", re.I)
_SPACE = re.compile(r"\.(?:ds|blkb|rmb)\s+(0x[\da-f]{1,6}|\d{1,7})\s*(?:;|$)", re.IGNORECASE)
_SDCC = re.compile(r"; Version (\d+)\.(\d+)")


class ListedLine(NamedTuple):
    """Of C. In a module written in assembly, `file` is empty and `number` is the listing's."""

    file: str
    number: int
    text: str


class Listed(NamedTuple):
    area: str
    at: int
    kind: Literal["code", "data", "variable"]
    size: int
    data: list[int | None]  # None for a byte that the linker fills in
    line: ListedLine
    text: str
    reference: tuple[str, int] | None = None  # the operand that it fills in last, and its value


class ListedName(NamedTuple):
    name: str
    area: str
    at: int
    is_global: bool
    function: str  # the one that it starts or lies in, if any
    line: ListedLine


class Listing:
    def __init__(self, path: Path, text: str) -> None:
        self.path, self.module = path, path.stem
        self.statements: list[Listed] = []
        self.names: list[ListedName] = []
        self.absolute: set[str] = set()  # the areas whose addresses are final
        self.is_c = "File Created by SDCC" in text[:1000]
        version = _SDCC.search(text, 0, 1000)
        self.convention: int | None = None
        if stated := re.search(r"\.optsdcc.*sdcccall\(([01])\)", text[:2000]):
            self.convention = int(stated[1])
        elif version and (int(version[1]), int(version[2])) < (4, 2):
            self.convention = 0
        self._area, self._function, self._line = "_CODE", "", ListedLine("", 0, "")
        if first := _FIRST_LINE.search(text):
            column = len(first[1])
            for row in text.splitlines():
                self._read(row[:column].ljust(column), row[column + 1 :])

    def _read(self, head: str, source: str) -> None:
        number = head[-6:].rpartition("]")[2].strip()
        if not number.isdecimal():
            if self.statements and not source and head.startswith(" " * 7):
                self._continue(head)
            return
        if not self.is_c:
            self._line = ListedLine("", int(number), source)
        if source.startswith(";"):
            self._comment(source)
            return
        words = source.split()
        if len(words) > 1 and words[0] == ".area":
            self._area, self._function = words[1].partition("(")[0], ""
            if "ABS" in source.partition("(")[2] or self.path.suffix == ".rst":
                self.absolute.add(self._area)
        elif len(words) > 1 and words[0] == ".module":
            self.module = words[1]
        elif found := _HEAD.match(head[: -len(number)]):
            self._statement(int(found[1], 16), found[2], source)

    def _comment(self, source: str) -> None:
        if source.startswith("; Function "):
            self._function = source[11:].strip()
        elif self.is_c and (line := _C_LINE.match(source[:2000])):
            self._line = ListedLine(line[1], int(line[2]), line[3])

    def _statement(self, at: int, listed: str, source: str) -> None:
        if label := _LABEL.match(source):
            source = label[3]
            if "$" not in label[1]:
                name = ListedName(
                    label[1], self._area, at, bool(label[2]), self._function, self._line
                )
                self.names.append(name)
        source, data = source.strip(), _bytes(listed)
        if space := _SPACE.match(source):
            size = int(space[1], 10 if space[1].isdigit() else 16)
            self.statements.append(Listed(self._area, at, "variable", size, [], self._line, source))
        elif data:
            reference = None
            if len(data) > 2 and data[-2:] == [None, None]:
                operand = re.search(r"(?<![\w$])(_\w+)\)?\s*(?:,|$)", source)
                if operand:
                    reference = operand[1], int(listed[-2:] + listed[-5:-3], 16)
            kind: Literal["code", "data"] = "data" if _DATA.match(source) else "code"
            self.statements.append(
                Listed(self._area, at, kind, len(data), data, self._line, source, reference)
            )

    def _continue(self, head: str) -> None:
        """More bytes of a long string."""
        if more := re.fullmatch(r" +?((?:[ a-zG-Z*][0-9A-F]{2})+) *", head):
            last = self.statements[-1]
            last.data.extend(_bytes(more[1]))
            self.statements[-1] = last._replace(size=len(last.data))

    def bases(
        self, symbols: Mapping[str, int], word_at: Callable[[int], int | None]
    ) -> dict[str, int]:
        """What to add to the addresses of each area.

        Public names tell that. An area of static variables has none, so there it is read from an
        instruction that uses one, as the linker left it.
        """
        bases = dict.fromkeys(self.absolute, 0)
        for name in self.names:
            if name.is_global and name.name in symbols:
                bases[name.area] = symbols[name.name] - name.at
        areas = {name.name: name.area for name in self.names}
        for statement in self.statements:
            if statement.reference and statement.area in bases:
                target, listed = statement.reference
                if target in areas and areas[target] not in bases:
                    linked = word_at(bases[statement.area] + statement.at + statement.size - 2)
                    if linked is not None:
                        bases[areas[target]] = linked - listed & 0xFFFF
        return bases


def _bytes(listed: str) -> list[int | None]:
    return [
        int(listed[at + 1 : at + 3], 16) if listed[at] == " " else None
        for at in range(0, len(listed), 3)
    ]
